//! Chooses how to break a path, from its steps and from what its first walk wrote.

mod purpose;
mod roles;
#[cfg(test)]
mod tests;
mod writes;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use self::roles::Role;
use super::endings::Endings;
use crate::model::challenge::{Break, Challenge, Finding, Kind};
use crate::model::event::{Event, Subject};
use crate::model::trace::StepTrace;
use crate::plan::path::BoundStep;
use crate::plan::{Feature, Plan};

/// The ways to break one path that has passed.
#[derive(Default)]
pub struct Choice {
    pub breaks: Vec<Break>,
    /// How long each step took.
    pub times: Vec<Duration>,
    /// The actions that its end or a criterion is about. The others only lead up to those.
    decisive: Vec<usize>,
}

/// Whether the feature may be walked more often than a person asked for.
pub fn may_be_repeated(plan: &Plan, feature: &Feature) -> bool {
    feature.approval.is_none() && feature.services.iter().all(|service| plan.services[*service].is_started_here())
}

/// The features that have passed, and asked no server of someone else's, where nothing is ours to do again.
pub fn at_home(plan: &Plan, events: &[Event]) -> BTreeSet<usize> {
    let endings = Endings::new(events);
    let has_stayed = |index: &usize| {
        let walk = endings.of(Subject::Feature(*index)).passed_walk();
        walk.is_some_and(|walk| walk.iter().all(|trace| trace.foreign_server.is_none()))
    };
    (0..plan.features.len()).filter(has_stayed).filter(|index| may_be_repeated(plan, &plan.features[*index])).collect()
}

/// For each of `features` that has passed.
pub fn choose(plan: &Plan, features: &[usize], at_home: &BTreeSet<usize>, events: &[Event]) -> BTreeMap<usize, Choice> {
    let endings = Endings::new(events);
    let choice = |index: &usize| {
        let walk = endings.of(Subject::Feature(*index)).passed_walk()?;
        Some((
            *index,
            if at_home.contains(index) { Choice::of(&plan.features[*index], walk) } else { Choice::default() },
        ))
    };
    features.iter().filter_map(choice).collect()
}

impl Choice {
    fn of(feature: &Feature, walk: &[&StepTrace]) -> Self {
        let path = 1..=feature.steps.len();
        // One that was noted twice has its body the second time.
        let noted: BTreeMap<_, _> =
            walk.iter().flat_map(|trace| &trace.activity.writes).map(|it| (it.number, it)).collect();
        let mut writes = purpose::sort(&noted.into_values().collect::<Vec<_>>(), |step| roles::label(feature, step));
        writes.retain(|it| path.contains(&it.write.step));
        let roles = roles::of(feature, &writes);

        // By action, the first assertion that has to depend on it.
        let mut decisive = BTreeMap::new();
        let assertions = path.clone().filter(|number| feature.steps[number - 1].step.proves.is_some());
        for assertion in assertions.chain(roles::last_sight(feature)).chain([feature.steps.len()]) {
            let action = roles[..assertion].iter().rposition(|role| *role != Role::NoAction);
            decisive.extend(
                action.map(|index| index + 1).filter(|it| !decisive.contains_key(it)).map(|it| (it, assertion)),
            );
        }
        let left_out =
            decisive.iter().filter(|(action, assertion)| action < assertion && roles[*action - 1] == Role::Action);
        let mut breaks: Vec<_> = left_out.map(|(step, until)| Break::new(Kind::Idle, *step, *until, vec![])).collect();
        breaks.extend(path.clone().filter_map(|step| writes::refused(feature, step, &writes)));
        breaks.extend(path.filter_map(|step| writes::lost(feature, step, &writes)));
        breaks.retain(|broken| !feature.waive.contains(&broken.kind.waiver()));
        Self { breaks, times: walk.iter().map(|trace| trace.took).collect(), decisive: decisive.into_keys().collect() }
    }

    /// Whether `other`, a challenge of `its` path, has already shown what `broken` would.
    pub fn is_covered_by(&self, feature: &Feature, broken: &Break, (its, other): (&Feature, &Challenge)) -> bool {
        let is_alike =
            other.result == Finding::Caught && other.kind == broken.kind && other.endpoints == broken.endpoints();
        let is_the_same_step =
            its.step(other.step).is_some_and(|theirs| is_shared(&feature.steps[broken.step - 1], theirs));
        broken.kind != Kind::Idle && is_alike && (is_the_same_step || !self.decisive.contains(&broken.step))
    }

    /// Whether it breaks a flow that only leads up to what the path is about, and that a path which is not being challenged calls too.
    pub fn is_left_to(&self, feature: &Feature, broken: &Break, other: &Feature) -> bool {
        let step = &feature.steps[broken.step - 1];
        !self.decisive.contains(&broken.step) && other.steps.iter().any(|theirs| is_shared(step, theirs))
    }
}

/// Two paths have one step only through a flow.
fn is_shared(ours: &BoundStep, theirs: &BoundStep) -> bool {
    Arc::ptr_eq(&ours.step, &theirs.step)
}
