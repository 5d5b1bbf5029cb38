//! Goes to another document, and waits until it is there.

use std::time::Instant;

use serde_json::json;
use tokio::time::timeout;

use super::page::Page;
use super::settle::BOUNDED_WAIT;
use super::transport::Destination;
use super::watch::State;
use crate::model::failure::{PageFailure, RunError};
use crate::model::trace::Awaited;
use crate::sys::text;

pub async fn go(page: &Page, to: Destination<'_>) -> Result<(), RunError> {
    page.waiting_for(Awaited::NextPage, begin(page, to)).await?;
    await_document(page).await
}

pub async fn go_back(page: &Page) -> Result<(), RunError> {
    go(page, Destination::Back).await?;
    // A tab's history starts with a blank page, on which every `not_see` would hold.
    let tab = page.tab()?;
    if page.watch.state().urls.get(&tab).is_some_and(|url| url == "about:blank") {
        return Err(PageFailure::NoEarlierPage.into());
    }
    Ok(())
}

async fn begin(page: &Page, to: Destination<'_>) -> Result<(), RunError> {
    let ended = |state: &State| state.tabs.last().map(|tab| tab.navigations_ended);
    let before = ended(&page.watch.state());
    let has_begun = |state: &State| state.is_navigating() || ended(state) != before;
    let refusals = |state: &State| state.tabs.last().map_or(0, |tab| tab.stays);
    let refusals_before = refusals(&page.watch.state());
    let tab = page.tab()?;
    let reply = tokio::select! {
        reply = page.guarded(page.profile.navigate(&tab, to)) => reply?,
        // The command may then never be answered.
        () = page.watch.until(|state| (refusals(state) > refusals_before).then_some(())) => return Ok(()),
    };
    // The page may have gone somewhere else by itself, or have answered an error with no body.
    if let Some(why) = reply.err().filter(|_| !has_begun(&page.watch.state())) {
        return Err(match to {
            Destination::Back => PageFailure::NoEarlierPage.into(),
            Destination::Forward => PageFailure::NoLaterPage.into(),
            _ => PageFailure::CouldNotGo { why: text::excerpt(&why, 300) }.into(),
        });
    }
    drop(timeout(BOUNDED_WAIT, page.watch.until(|state| has_begun(state).then_some(()))).await);
    Ok(())
}

/// Waits until the document, or the one that it redirects to, has been parsed and its scripts have run.
pub async fn await_document(page: &Page) -> Result<(), RunError> {
    let started = Instant::now();
    let limit = page.navigation_limit.get();
    while started.elapsed() < limit {
        page.await_commit().await?;
        let is_parsed = page.waiting_for(Awaited::Loading, page.call(&page.tab()?, "parsed", json!(250))).await?;
        if is_parsed == Some(true) && !page.watch.state().is_navigating() {
            return Ok(());
        }
    }
    Err(PageFailure::StillLoading { limit }.into())
}
