//! Whether a page has come to rest for good, so that waiting out a timeout would change nothing.

use std::time::Duration;

use serde_json::json;

use super::page::Page;
use super::watch::State;
use crate::model::failure::RunError;

pub async fn nothing_will_change(page: &Page, least_rest: Duration, within: Duration) -> Result<bool, RunError> {
    if !is_alone_and_silent(&page.watch.state(), least_rest) {
        return Ok(false);
    }
    let at_rest = page.call(&page.tab()?, "timeAtRest", json!(within.as_millis())).await?;
    Ok(at_rest.map(Duration::from_millis) >= Some(least_rest) && is_alone_and_silent(&page.watch.state(), least_rest))
}

/// Another tab or a frame may send it a message.
fn is_alone_and_silent(state: &State, least_rest: Duration) -> bool {
    let [tab] = &state.tabs[..] else { return false };
    !state.is_navigating()
        && !state.may_refresh
        && state.frames_in(&tab.id).is_empty()
        && state.traffic.is_silent_for(least_rest)
}
