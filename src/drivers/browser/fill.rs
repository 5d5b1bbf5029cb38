//! The action `fill`: on a field, an editor, a slider, or a date that is typed in parts.

use std::time::Duration;

use serde_json::json;

use super::attempt::Attempt;
use super::controls::held_state;
use super::input::{self, CLICK};
use super::look::Deadline;
use super::page::Page;
use super::protocol::FillStart;
use super::transport::Input;
use crate::model::failure::{Hindrance, RunError};
use crate::model::keys::Key;
use crate::sys::text;

/// How many presses of an arrow key are sent before the slider is read again.
const MOST_PRESSES: u8 = 25;
/// A slider that has not answered a key by then is at its end.
const SLIDER_PATIENCE: Duration = Duration::from_secs(1);
const SHORTCUT: Key = if cfg!(target_os = "macos") { Key::META } else { Key::CONTROL };

pub async fn fill(mut attempt: Attempt<'_>, text: &str) -> Result<(), RunError> {
    let page = attempt.page;
    loop {
        let ready = attempt.ready().await?;
        let frame = ready.sight.frame();
        if ready.is_editor {
            if attempt.press(&ready, &CLICK).await? {
                return input::follow(page, frame, fill_editor(&attempt, frame, text)).await.map(drop);
            }
        } else {
            let mut is_filled = false;
            let filling = async {
                is_filled = fill_field(&attempt, frame, text).await?;
                Ok(())
            };
            Box::pin(input::follow(page, frame, filling)).await?;
            if is_filled {
                return Ok(());
            }
        }
        attempt.try_again()?;
    }
}

/// `false` means that the field has gone, and nothing was done.
async fn fill_field(attempt: &Attempt<'_>, frame: &str, text: &str) -> Result<bool, RunError> {
    match attempt.page.call(frame, "beginFill", json!(text)).await? {
        Some(FillStart::Selected) => replace_selection(attempt.page, frame, text).await?,
        Some(FillStart::Set) => {}
        Some(FillStart::Slider) => slide(attempt, frame, text).await?,
        Some(FillStart::Segments(parts)) => fill_segments(attempt, frame, text, &parts).await?,
        Some(FillStart::Rejected) => return Err(rejection(attempt, text)),
        Some(FillStart::Unfocused) => return Err(attempt.failure(Hindrance::Unfocused)),
        Some(FillStart::Gone) | None => return Ok(false),
    }
    Ok(true)
}

fn rejection(attempt: &Attempt<'_>, text: &str) -> RunError {
    attempt.failure(Hindrance::Rejected { value: text::start_of(text) })
}

pub async fn replace_selection(page: &Page, frame: &str, text: &str) -> Result<(), RunError> {
    if text.is_empty() {
        return input::send_chord(page, &[Key::DELETE]).await;
    }
    page.command("type", page.profile.insert_text(&page.tab()?, frame, text)).await?;
    // Some pages only listen for keys.
    input::send_chord(page, &[Key::SHIFT]).await
}

/// The click must have given it the focus: that is what shows the box to be this field's editor.
async fn fill_editor(attempt: &Attempt<'_>, frame: &str, text: &str) -> Result<(), RunError> {
    let page = attempt.page;
    let mut deadline = attempt.deadline.rest();
    while !held_state(page, frame, &mut deadline).await?.is_some_and(|held| held.has_focus) {
        if deadline.has_passed() {
            return Err(attempt.failure(Hindrance::Unfocused));
        }
    }
    input::send_chord(page, &[SHORTCUT, Key::Character('a')]).await?;
    // Only the editor knows all of its text, so it has to do the deleting.
    input::send_chord(page, &[Key::DELETE]).await?;
    replace_selection(page, frame, text).await
}

async fn fill_segments(attempt: &Attempt<'_>, frame: &str, text: &str, parts: &[String]) -> Result<(), RunError> {
    let page = attempt.page;
    for (index, part) in parts.iter().enumerate() {
        if page.call(frame, "focusSegment", json!(index)).await? != Some(true) {
            return Err(attempt.failure(Hindrance::Unfocused));
        }
        for character in part.chars() {
            input::send_chord(page, &[Key::typing(character)]).await?;
        }
    }
    let is_taken = page.call(frame, "segmentsShow", json!(parts)).await? != Some(false);
    if is_taken { Ok(()) } else { Err(rejection(attempt, text)) }
}

/// With the arrow keys. The first press tells how far one goes.
async fn slide(attempt: &Attempt<'_>, frame: &str, text: &str) -> Result<(), RunError> {
    let page = attempt.page;
    let wanted: f64 = text.trim().parse().map_err(|_| rejection(attempt, text))?;
    let mut deadline = attempt.deadline.rest();
    let mut at = position(page, frame, &mut deadline).await?.ok_or_else(|| rejection(attempt, text))?;
    let mut stride = None;
    while !is_same(at, wanted) {
        let distance = (wanted - at).abs();
        let fits =
            |presses: &u8| stride.map_or(*presses == 1, |it: f64| f64::from(*presses) * it < distance + it / 2.0);
        let presses = (1..=MOST_PRESSES).rfind(fits).filter(|_| !deadline.has_passed());
        let key = if wanted > at { Key::UP } else { Key::DOWN };
        let out_of_reach = Hindrance::OutOfReach { value: text::start_of(text), nearest: at.to_string() };
        let Some(presses) = presses else { return Err(attempt.failure(out_of_reach)) };
        input::send(page, &[Input::KeyDown(key), Input::KeyUp(key)].repeat(presses.into())).await?;
        let Some(next) = position_after(page, frame, at).await? else { return Err(attempt.failure(out_of_reach)) };
        stride = stride.or(Some((next - at).abs()));
        at = next;
        deadline.count_a_look();
    }
    Ok(())
}

fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() < 1e-9
}

async fn position(page: &Page, frame: &str, deadline: &mut Deadline) -> Result<Option<f64>, RunError> {
    Ok(held_state(page, frame, deadline).await?.and_then(|held| held.position?.parse().ok()))
}

/// `None` if it stays `at` where it was.
async fn position_after(page: &Page, frame: &str, at: f64) -> Result<Option<f64>, RunError> {
    let mut patience = Deadline::new(SLIDER_PATIENCE);
    while !patience.has_passed() {
        if let Some(next) = position(page, frame, &mut patience).await?.filter(|next| !is_same(*next, at)) {
            return Ok(Some(next));
        }
    }
    Ok(None)
}
