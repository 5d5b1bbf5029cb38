//! The actions on a form's controls: boxes, fields, lists and files.

use std::path::{Path, PathBuf};

use anyhow::Context;
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::attempt::Attempt;
use super::input::{self, CLICK};
use super::look::{Deadline, Sight};
use super::page::Page;
use super::protocol::{self, ActionEnd, Answer, FillStart, HeldState, Purpose};
use crate::model::failure::{Hindrance, PageFailure, RunError};
use crate::model::keys::Key;
use crate::model::target::{Query, Target};
use crate::model::text::Wanted;
use crate::model::trace::Awaited;
use crate::sys::text;

pub async fn check(mut attempt: Attempt<'_>, on: bool) -> Result<(), RunError> {
    let page = attempt.page;
    let frame = loop {
        let ready = attempt.ready().await?;
        if ready.checked == Some(on) {
            return end_without_input(page, &ready.sight).await;
        }
        if attempt.press(&ready, &CLICK).await? {
            break ready.sight.frame().to_owned();
        }
        attempt.try_again()?;
    };
    // A box that has left the page, as under a filter, has no state to wait for.
    let mut deadline = Deadline::new(attempt.deadline.limit);
    while held_state(page, &frame, &mut deadline).await?.is_some_and(|held| held.checked == Some(!on)) {
        if deadline.has_passed() {
            return Err(attempt.failure(Hindrance::Unchanged { checked: on }));
        }
    }
    Ok(())
}

/// The page script takes an action to begin when its target is ready.
async fn end_without_input(page: &Page, sight: &Sight) -> Result<(), RunError> {
    page.call::<ActionEnd>(sight.frame(), "end", Value::Null).await.map(drop)
}

async fn held_state(page: &Page, frame: &str, deadline: &mut Deadline) -> Result<Option<HeldState>, RunError> {
    let asking = page.call::<Answer<_>>(frame, "heldState", deadline.patience(json!({})));
    Ok(page.waiting_for(Awaited::Target, asking).await?.map(|answer| answer.seen))
}

pub async fn fill(mut attempt: Attempt<'_>, text: &str) -> Result<(), RunError> {
    let page = attempt.page;
    loop {
        let ready = attempt.ready().await?;
        let frame = ready.sight.frame();
        let mut start = None;
        let filling = async {
            start = page.call(frame, "beginFill", json!(text)).await?;
            if start == Some(FillStart::Selected) { replace_selection(page, frame, text).await } else { Ok(()) }
        };
        input::follow(page, frame, filling).await?;
        match start {
            Some(FillStart::Selected | FillStart::Set) => return Ok(()),
            Some(FillStart::Rejected) => {
                return Err(attempt.failure(Hindrance::Rejected { value: text::start_of(text) }));
            }
            Some(FillStart::Gone) | None => attempt.try_again()?,
        }
    }
}

async fn replace_selection(page: &Page, frame: &str, text: &str) -> Result<(), RunError> {
    if text.is_empty() {
        return input::send_chord(page, &[Key::DELETE]).await;
    }
    page.command("type", page.profile.insert_text(&page.tab()?, frame, text)).await?;
    // Some pages only listen for keys.
    input::send_chord(page, &[Key::SHIFT]).await
}

pub async fn select(mut attempt: Attempt<'_>, options: &[Wanted]) -> Result<(), RunError> {
    attempt.question.options = Some(options.iter().map(protocol::wanted).collect());
    loop {
        let ready = attempt.ready().await?;
        if ready.is_native {
            if choose_natively(&attempt, ready.sight.frame()).await? {
                return Ok(());
            }
        } else if ready.is_open {
            end_without_input(attempt.page, &ready.sight).await?;
            return click_options(&attempt, &ready.sight, options).await;
        } else if attempt.press(&ready, &CLICK).await? {
            return click_options(&attempt, &ready.sight, options).await;
        }
        attempt.try_again()?;
    }
}

/// `false` means that the list has changed, and nothing was chosen.
async fn choose_natively(attempt: &Attempt<'_>, frame: &str) -> Result<bool, RunError> {
    let mut is_chosen = false;
    let choosing = async {
        is_chosen = attempt.page.call(frame, "choose", json!(attempt.question.options)).await? != Some(false);
        Ok(())
    };
    input::follow(attempt.page, frame, choosing).await?;
    Ok(is_chosen)
}

/// For a list that the page draws itself, whose options may be anywhere in the same frame.
async fn click_options(attempt: &Attempt<'_>, list: &Sight, options: &[Wanted]) -> Result<(), RunError> {
    let levels = &attempt.question.target;
    let way_to_frame = &levels[..levels.len() - list.question.target.len()];
    for option in options {
        let query = Query { role: Some("option".to_owned()), name: Some(option.clone()), ..Query::default() };
        let target = Target::Query(Box::new(query));
        let mut choice = Attempt::new(attempt.page, "choose", target, Purpose::Click, attempt.deadline.limit);
        choice.question.target.splice(..0, way_to_frame.iter().cloned());
        choice.point(&CLICK).await?;
    }
    Ok(())
}

pub async fn upload(mut attempt: Attempt<'_>, files: &[PathBuf]) -> Result<(), RunError> {
    let page = attempt.page;
    let files = &try_join_all(files.iter().map(|file| page.session.share(file))).await?;
    let ready = loop {
        let ready = attempt.ready().await?;
        if ready.is_native || attempt.press(&ready, &CLICK).await? {
            break ready;
        }
        attempt.try_again()?;
    };
    let frame = ready.sight.frame();
    // A page may ask its server something before it opens the chooser.
    let mut deadline = Deadline::new(attempt.deadline.limit);
    while !held_state(page, frame, &mut deadline).await?.is_some_and(|held| held.is_file_input) {
        if deadline.has_passed() {
            return Err(attempt.failure(Hindrance::NoFileInput));
        }
    }
    let choosing = async {
        let reply = page.guarded(page.profile.set_held_files(frame, files)).await?;
        reply.map_err(|why| PageFailure::FilesRefused { why: text::excerpt(&why, 300) }.into())
    };
    input::follow(page, frame, choosing).await.map(drop)
}

pub async fn download(mut attempt: Attempt<'_>, to: &Path) -> Result<(), RunError> {
    let page = attempt.page;
    let folder = tempfile::tempdir().context("cannot make a folder for the download")?;
    page.command("allow downloads", page.profile.allow_downloads(folder.path())).await?;
    page.watch.state().download = None;
    attempt.point(&CLICK).await?;
    let ended = timeout(attempt.deadline.limit, page.watch.until(|state| state.download.take()));
    let file = match page.waiting_for(Awaited::Download, ended).await {
        Ok(Ok(file)) => file,
        Ok(Err(how)) => return Err(attempt.failure(Hindrance::BrokenDownload { how })),
        Err(_) => return Err(attempt.failure(Hindrance::NoDownload)),
    };
    let saved = to.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::copy(file, to));
    saved
        .map(drop)
        .map_err(|error| PageFailure::DownloadNotSaved { path: to.to_owned(), why: error.to_string() }.into())
}
