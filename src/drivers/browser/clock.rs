//! The step `clock`: sets the date of a person's pages, or lets time pass for them.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::page::Page;
use super::settle::{self, Calm};
use super::transport::Emulated;
use super::{protocol, surroundings};
use crate::model::failure::RunError;
use crate::model::surroundings::Clock;

pub async fn set(page: &Page, clock: Clock) -> Result<(), RunError> {
    let before = page.watch.state().circumstances.clock_offset;
    let offset = match clock {
        Clock::At(time) => time.as_millisecond() - Timestamp::now().as_millisecond(),
        Clock::OnBy(span) => before.saturating_add(span.as_millis().try_into().unwrap_or(i64::MAX)),
    };
    page.watch.state().circumstances.clock_offset = offset;
    // First, since a timer may load another document.
    let starting = protocol::call("setDate", &json!({ "offset": offset, "isNewDocument": true }));
    surroundings::emulate(page, "clock", &Emulated::Expression(starting)).await?;
    let frames = open_frames(page);
    if let Clock::OnBy(span) = clock {
        return let_pass(page, frames, span).await;
    }
    for frame in frames {
        page.call::<()>(&frame, "setDate", json!({ "offset": offset, "isNewDocument": false })).await?;
    }
    Ok(())
}

async fn let_pass(page: &Page, frames: Vec<String>, span: Duration) -> Result<(), RunError> {
    // All are told before any runs, so that a document that comes meanwhile is not moved twice.
    for frame in &frames {
        page.call::<()>(frame, "beginPassage", json!(span.as_millis())).await?;
    }
    for frame in &frames {
        while page.call(frame, "passTime", Value::Null).await? == Some(true) {
            // What a timer asked for would have been answered before the next one.
            Box::pin(settle::settle(page, Calm::Soon)).await?;
        }
    }
    Ok(())
}

fn open_frames(page: &Page) -> Vec<String> {
    let state = page.watch.state();
    let tabs = state.tabs.iter().filter(|tab| tab.committed.is_some());
    tabs.flat_map(|tab| [vec![tab.id.clone()], state.frames_in(&tab.id)].concat()).collect()
}
