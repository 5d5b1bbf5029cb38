//! The way in: takes one browser step on a page, and ends a row of assertions.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::act::{self, Consequences};
use super::claim::Claim;
use super::look::{self, Deadline};
use super::page::Page;
use super::protocol::{Purpose, Question};
use super::settle::Calm;
use super::{frames, lasting};
use crate::drivers::StepContext;
use crate::model::browser_step::BrowserStep;
use crate::model::failure::RunError;
use crate::model::page::NoDocument;
use crate::model::target::Sought;

/// What becomes of a page after a row of assertions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sequel {
    /// It may get more input, so whatever offers to undo something has to be there still.
    Input,
    Departure,
    End,
}

/// Returns the values to save. Downloads go to `dir`. The caller lets the page `finish` before an action.
pub async fn take(
    page: &Page,
    step: &BrowserStep,
    context: &StepContext<'_>,
    dir: &Path,
) -> Result<Vec<Value>, RunError> {
    let values = context.values;
    let limit = context.limit();
    let taking = async {
        match step {
            BrowserStep::Act { action, status, dialog } => {
                let expected = Consequences::new(*status, dialog.as_ref(), values)?;
                act::act(page, action, expected, context, dir).await?;
                Ok(vec![])
            }
            BrowserStep::Assert { assertion, is_fleeting } => {
                let standing = Claim::new(assertion, values)?.wait(page, context.number, limit, *is_fleeting).await?;
                let kept = standing.held.kept.clone();
                page.row.borrow_mut().extend((!is_fleeting).then_some(standing));
                Ok(vec![kept.into()])
            }
        }
    };
    page.watch.state().traffic.step = context.number;
    page.least_rest.set(context.least_rest);
    page.until_a_fault(limit.max(context.usual_limit), Box::pin(taking)).await
}

/// Lets the page finish what it is doing, so that what comes next sees the effects and the faults, and fails if an
/// assertion has not lasted.
pub async fn finish(page: &Page, sequel: Sequel, usual_limit: Duration) -> Result<(), RunError> {
    if page.watch.state().tabs.last().is_some_and(|tab| tab.committed.is_none()) && page.row.borrow().is_empty() {
        return Ok(());
    }
    let longest = page.row.borrow().iter().map(|standing| standing.limit).max();
    let finishing = async {
        let calm = if sequel == Sequel::Input { Calm::Soon } else { Calm::Late };
        let shows_something = lasting::end_row(page, calm).await?;
        frames::check_never(page).await?;
        if sequel == Sequel::End && longest.is_some() && !shows_something {
            lasting::refuse_a_blank_page(page).await?;
        }
        Ok(())
    };
    page.until_a_fault(longest.unwrap_or_default().max(usual_limit), finishing).await
}

/// Whether something matches the target's `in` now.
pub async fn has_scope(page: &Page, target: &Sought, usual_limit: Duration) -> Result<bool, RunError> {
    let question = Question::new(target, Purpose::See);
    let mut deadline = Deadline::new(Duration::ZERO);
    let sight = page.until_a_fault(usual_limit, look::look(page, &question, &mut deadline)).await?;
    Ok(sight.map_or_else(|why| matches!(why, NoDocument::SeveralRows(_)), |sight| sight.matches.has_scope))
}
