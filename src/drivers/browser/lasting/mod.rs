//! An assertion must last: once the page has settled, each one since the last action is looked at again.

mod rules;
#[cfg(test)]
mod tests;

use std::time::Duration;

use serde_json::{Value, json};

use self::rules::{Kind, Passed};
pub use self::rules::{Lapse, Mark};
use super::claim::{Claim, Held, Look};
use super::faults;
use super::look::Deadline;
use super::page::Page;
use super::protocol::Work;
use super::settle::{self, Calm};
use crate::model::failure::{Ender, Fault, PageFailure, RunError};

/// An assertion that has passed, and whose row is not over.
pub struct Standing {
    pub step: usize,
    pub limit: Duration,
    /// What its step left of the `limit`, which is how long it may take to hold again.
    pub unused: Duration,
    pub claim: Claim,
    pub held: Held,
    pub was_false: bool,
}

/// Lets the page settle, and fails if an assertion has ended that was not allowed to.
/// Gives whether something that an assertion found is still there.
pub async fn end_row(page: &Page, calm: Calm) -> Result<bool, RunError> {
    let row = page.row.take();
    let mut ended = vec![false; row.len()];
    // In two stages, so that a delayed redirect does not hide a rollback.
    let work = settle::settle(page, Calm::Soon).await?;
    look_again(page, &row, &mut ended, work.as_ref()).await?;
    if calm == Calm::Late && work.is_none_or(|work| work.has_late_timers) {
        let work = settle::settle(page, Calm::Late).await?;
        look_again(page, &row, &mut ended, work.as_ref()).await?;
    }
    Ok(row.iter().zip(ended).any(|(standing, has_ended)| {
        standing.passed().kind == Kind::Presence && standing.claim.is_about_content() && !has_ended
    }))
}

/// For the end of a path: an absence holds on an empty page too, and so does a toast that has left.
pub async fn refuse_a_blank_page(page: &Page) -> Result<(), RunError> {
    if page.call(&page.tab()?, "isBlank", Value::Null).await? == Some(true) {
        let url = page.address().map(String::from).unwrap_or_default();
        faults::add(&mut page.watch.state(), Fault::Blank { url });
    }
    Ok(())
}

async fn look_again(page: &Page, row: &[Standing], ended: &mut [bool], work: Option<&Work>) -> Result<(), RunError> {
    let tab = page.tab()?;
    for (index, standing) in row.iter().enumerate() {
        let Held { mark, frame, has_frames, .. } = &standing.held;
        let is_untouched = *frame == tab && !has_frames && work.is_some_and(|work| work.last_change < mark.seen_at);
        if !ended[index] && !is_untouched {
            ended[index] = !standing.still_holds(page, &row[index + 1..]).await?;
        }
    }
    Ok(())
}

impl Standing {
    fn passed(&self) -> Passed {
        let kind = match &self.claim {
            Claim::Url(_) => Kind::Address,
            Claim::Sight(expectation) if expectation.is_absence() => Kind::Absence,
            Claim::Sight(_) | Claim::Title(_) | Claim::Clipboard(_) | Claim::Reloaded(true) => Kind::Presence,
            Claim::Reloaded(false) => Kind::Absence,
        };
        Passed { kind, mark: self.held.mark, was_false: self.was_false }
    }

    /// `false` if it has ended, and was allowed to.
    async fn still_holds(&self, page: &Page, later: &[Self]) -> Result<bool, RunError> {
        if later.iter().any(|later| later.claim.denies(&self.claim)) {
            return Ok(false);
        }
        let mut deadline = Deadline::resumed(self.limit, self.unused);
        let mut ender = None;
        loop {
            let (failure, has_grown) = match self.claim.look(page, &mut deadline, None).await? {
                Look::Holds(_) => return Ok(true),
                Look::NotYet { has_too_many } => (None, has_too_many),
                Look::Failed(failure) => (Some(failure), false),
            };
            if ender.is_none() {
                ender = self.blame(page, later, has_grown).await?;
            }
            let Some(ender) = ender else { return Ok(false) };
            if let Some(now) = failure {
                return Err(PageFailure::Lapsed { step: self.step, ender, now: Box::new(now) }.into());
            }
        }
    }

    async fn blame(&self, page: &Page, later: &[Self], has_grown: bool) -> Result<Option<Ender>, RunError> {
        match self.claim {
            // Whatever the next document shows is new, and so would excuse it.
            Claim::Reloaded(_) => return Ok(Some(Ender::Departure)),
            Claim::Clipboard(_) => {
                let gave_way = later.iter().any(|later| matches!(later.claim, Claim::Clipboard(_)));
                return Ok((!gave_way).then_some(Ender::Script));
            }
            _ => {}
        }
        let told = page.call::<Option<Lapse>>(&self.held.frame, "lapseOf", json!(self.step)).await?.flatten();
        let lapse = told.or_else(|| page.watch.state().lapses.get(&self.step).copied());
        let own = if has_grown { Passed { kind: Kind::Absence, ..self.passed() } } else { self.passed() };
        let later: Vec<_> = later.iter().map(Self::passed).collect();
        Ok(rules::blame(&own, &later, lapse))
    }
}
