//! Searches a page's iframes, since what shows in one is not absent.

use serde_json::{Value, json};

use super::look::Sight;
use super::page::Page;
use super::protocol::{Answer, Question, Seen};
use crate::model::failure::RunError;

/// A page can frame itself.
const DEEPEST: usize = 8;

/// An iframe watches for `never` by itself, but only once it is drawn.
pub async fn check_never(page: &Page) -> Result<(), RunError> {
    if page.watch.state().rules.never.is_empty() {
        return Ok(());
    }
    let tab = page.tab()?;
    let frames = page.watch.state().frames_in(&tab);
    for frame in frames {
        page.call::<()>(&frame, "checkNever", Value::Null).await?;
    }
    Ok(())
}

/// The first of the iframes that `outer` has counted, at any depth, in which the last level of its target matches.
pub async fn first_match(page: &Page, outer: &Sight) -> Result<Option<Sight>, RunError> {
    if outer.frames.len() >= DEEPEST {
        return Ok(None);
    }
    let levels = &outer.question.target;
    let question =
        Question { target: levels.last().cloned().into_iter().collect(), step: None, ..outer.question.clone() };
    for index in 0..outer.matches.frames {
        // A frame that has gone, or has no document yet, shows nothing.
        if page.call(outer.frame(), "holdFrame", json!({ "target": levels, "index": index })).await? != Some(true) {
            continue;
        }
        let Ok(frame) = page.guarded(page.profile.held_frame(outer.frame())).await? else { continue };
        let answer = page.call(&frame, "look", json!({ "question": question, "again": false, "wait": 0 })).await?;
        let Some(Answer { seen: Seen::Matches(matches), .. }) = answer else { continue };
        let frames = outer.frames.iter().cloned().chain([frame]).collect();
        let inner = Sight { matches: *matches, frames, question: question.clone(), unreadable: None };
        let found = if inner.matches.count > 0 { Some(inner) } else { Box::pin(first_match(page, &inner)).await? };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}
