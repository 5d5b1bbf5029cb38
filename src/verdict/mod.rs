//! Pure functions from what happened to a verdict. The gate, `merge`, `status` and `prove` all end on one ladder.

pub mod challenges;
mod endings;
mod given_up;
mod judge;
mod ladder;
mod merge;
pub mod prove;
mod scrutiny;
#[cfg(test)]
mod tests;

pub use self::endings::passed_walk;
pub use self::judge::{Case, judge};
pub use self::ladder::with_later_holds;
pub use self::merge::merge;
pub use self::scrutiny::{Scrutiny, Weakness};
use crate::plan::Plan;
use crate::plan::proof::Proof;

/// What was decided about a feature before the run.
#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    /// It must pass this many walks.
    Walk(usize),
    /// A person allowed one walk, and it passed on this very code.
    Stands,
    Skip,
    Hold(String),
}

/// How often to walk each feature. One that is held, or that needs a held one, is not walked.
pub fn walks(plan: &Plan, intents: &[Intent]) -> Vec<usize> {
    let mut walks = vec![0; intents.len()];
    let mut is_held = vec![false; intents.len()];
    for index in plan.walk_order.iter().copied() {
        let feature = &plan.features[index];
        let waits = feature.proof == Proof::NothingToGoOn || feature.needs.iter().any(|needed| is_held[*needed]);
        match intents[index] {
            Intent::Skip => {}
            Intent::Stands if !waits => {}
            Intent::Walk(count) if !waits => walks[index] = if feature.steps.is_empty() { 0 } else { count },
            _ => is_held[index] = true,
        }
    }
    walks
}
