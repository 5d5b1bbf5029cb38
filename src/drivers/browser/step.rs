//! The way in: takes one browser step on a page.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::act::{self, Consequences};
use super::page::Page;
use super::see::{self, Expectation};
use super::settle::{self, Calm};
use super::whereabouts;
use crate::drivers::StepContext;
use crate::model::browser_step::BrowserStep;
use crate::model::failure::RunError;

/// Returns the values to save. Downloads go to `dir`. `is_last_look` if no other assertion about the page comes next.
pub async fn take(
    page: &Page,
    step: &BrowserStep,
    context: &StepContext<'_>,
    dir: &Path,
    is_last_look: bool,
) -> Result<Vec<Value>, RunError> {
    let values = context.values;
    let limit = context.limit();
    let taking = async {
        match step {
            BrowserStep::Act { action, status, dialog } => {
                let expected = Consequences::new(*status, dialog.as_ref(), values)?;
                act::act(page, action, expected, context, dir).await?;
            }
            BrowserStep::See(written) => {
                let expectation = Expectation::new(written, values, is_last_look)?;
                return Ok(vec![see::see(page, &expectation, limit).await?.into()]);
            }
            BrowserStep::NotSee(target) => {
                see::see(page, &Expectation::absence_of(values.target(target)?), limit).await?;
            }
            BrowserStep::Url(address) => whereabouts::expect_url(page, values.wanted_address(address)?, limit).await?,
            BrowserStep::Title(title) => whereabouts::expect_title(page, values.wanted(title)?, limit).await?,
        }
        Ok(vec![])
    };
    page.watch.state().traffic.step = context.number;
    page.until_a_fault(limit, taking).await
}

/// Lets the page finish what it is doing, so that what comes next sees the effects and the faults.
pub async fn finish(page: &Page, limit: Duration) -> Result<(), RunError> {
    page.until_a_fault(limit, settle::settle(page, Calm::Timers)).await
}
