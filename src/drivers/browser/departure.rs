//! Lets a page be left that the page script holds back for the sake of its late timers.

use serde_json::Value;

use super::input;
use super::page::Page;
use super::settle::{self, Calm};
use crate::model::failure::RunError;

/// Says whether there was such a departure.
pub async fn let_go(page: &Page) -> Result<bool, RunError> {
    if !std::mem::take(&mut page.watch.state().holds_departure) {
        return Ok(false);
    }
    let tab = page.tab()?;
    Box::pin(settle::settle(page, Calm::Late)).await?;
    // A signal does not say which document it is from.
    let frames = page.watch.state().entered_frames.clone();
    let departing = async {
        for frame in frames.iter().chain([&tab]) {
            page.call::<()>(frame, "depart", Value::Null).await?;
        }
        Ok(())
    };
    Box::pin(input::follow(page, &tab, departing)).await?;
    Ok(true)
}
