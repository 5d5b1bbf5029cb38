//! Whether a page has come to rest for good, so that waiting out a timeout would change nothing.

use std::time::Duration;

use serde_json::json;

use super::page::Page;
use super::watch::State;
use crate::model::failure::RunError;

/// For what the browser does for a page and the hooks do not follow, such as decoding a picture or reading a file.
const LEAST_REST: Duration = Duration::from_secs(1);

pub async fn nothing_will_change(page: &Page, within: Duration) -> Result<bool, RunError> {
    if !is_alone_and_silent(&page.watch.state()) {
        return Ok(false);
    }
    let at_rest = page.call(&page.tab()?, "timeAtRest", json!(within.as_millis())).await?;
    Ok(at_rest.map(Duration::from_millis) >= Some(LEAST_REST) && is_alone_and_silent(&page.watch.state()))
}

/// Another tab or a frame may send it a message.
fn is_alone_and_silent(state: &State) -> bool {
    let [tab] = &state.tabs[..] else { return false };
    !state.is_navigating()
        && !state.may_refresh
        && state.frames_in(&tab.id).is_empty()
        && state.traffic.is_silent_for(LEAST_REST)
}
