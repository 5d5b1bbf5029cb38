//! The actions on a form's controls: boxes and files.

use std::path::{Path, PathBuf};

use anyhow::Context;
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::attempt::Attempt;
use super::input::{self, CLICK};
use super::look::{Deadline, Sight};
use super::page::Page;
use super::protocol::{ActionEnd, Answer, HeldState};
use crate::model::failure::{Hindrance, PageFailure, RunError};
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
pub async fn end_without_input(page: &Page, sight: &Sight) -> Result<(), RunError> {
    page.call::<ActionEnd>(sight.frame(), "end", Value::Null).await.map(drop)
}

pub async fn held_state(page: &Page, frame: &str, deadline: &mut Deadline) -> Result<Option<HeldState>, RunError> {
    let asking = page.call::<Answer<_>>(frame, "heldState", deadline.patience(json!({})));
    Ok(page.waiting_for(Awaited::Target, asking).await?.map(|answer| answer.seen))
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

pub async fn download(mut attempt: Attempt<'_>, to: Option<&Path>, name: Option<Wanted>) -> Result<(), RunError> {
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
    let suggested = std::mem::take(&mut page.watch.state().download_name);
    if let Some(expected) = name.filter(|name| name.find(&suggested).is_none()) {
        return Err(PageFailure::WrongFileName { expected, seen: text::start_of(&suggested) }.into());
    }
    let Some(to) = to else { return Ok(()) };
    let saved = to.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::copy(file, to));
    saved
        .map(drop)
        .map_err(|error| PageFailure::DownloadNotSaved { path: to.to_owned(), why: error.to_string() }.into())
}
