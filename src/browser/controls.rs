//! The actions on a form's controls: boxes, fields, lists and files.

use std::path::{Path, PathBuf};

use anyhow::Context;
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::attempt::{Attempt, CLICK};
use super::look::Deadline;
use super::page::Page;
use super::protocol::{self, ActionEnd, Answer, FillStart, HeldState, Purpose};
use super::transport::Input;
use crate::event::Halt;
use crate::manifest::keys::Key;
use crate::manifest::target::{Query, Target};
use crate::manifest::text::Wanted;
use crate::text;

impl Page {
    pub(super) async fn check(&self, mut attempt: Attempt<'_>, on: bool) -> Result<(), Halt> {
        let frame = loop {
            let ready = self.ready(&mut attempt).await?;
            if ready.checked == Some(on) {
                return self.call::<ActionEnd>(ready.sight.frame(), "end", Value::Null).await.map(drop);
            }
            if self.press(&ready, &CLICK).await? {
                break ready.sight.frame().to_owned();
            }
            attempt.try_again()?;
        };
        // A box that has left the page, as under a filter, has no state to wait for.
        let mut deadline = Deadline::new(attempt.deadline.limit);
        while self.held_state(&frame, &mut deadline).await?.is_some_and(|held| held.checked == Some(!on)) {
            if deadline.has_passed() {
                return Err(attempt.failure(&format!("checked = {on}"), "the click left it as it was"));
            }
        }
        Ok(())
    }

    async fn held_state(&self, frame: &str, deadline: &mut Deadline) -> Result<Option<HeldState>, Halt> {
        Ok(self.call::<Answer<_>>(frame, "heldState", deadline.patience(json!({}))).await?.map(|answer| answer.seen))
    }

    pub(super) async fn fill(&self, mut attempt: Attempt<'_>, text: &str) -> Result<(), Halt> {
        loop {
            let ready = self.ready(&mut attempt).await?;
            let (tab, frame) = (self.tab()?, ready.sight.frame());
            let mut start = None;
            let filling = async {
                start = self.call(frame, "beginFill", json!(text)).await?;
                match start {
                    Some(FillStart::Selected) if text.is_empty() => {
                        self.send(&[Input::KeyDown(Key::DELETE), Input::KeyUp(Key::DELETE)]).await
                    }
                    Some(FillStart::Selected) => {
                        self.command("type", self.profile.insert_text(&tab, frame, text)).await?;
                        // Some pages only listen for keys.
                        self.send(&[Input::KeyDown(Key::SHIFT), Input::KeyUp(Key::SHIFT)]).await
                    }
                    _ => Ok(()),
                }
            };
            self.with_input(frame, filling).await?;
            match start {
                Some(FillStart::Selected | FillStart::Set) => return Ok(()),
                Some(FillStart::Rejected) => {
                    return Err(attempt
                        .failure("a value of the field's type, such as a number or an ISO date", text::quote(text)));
                }
                Some(FillStart::Gone) | None => attempt.try_again()?,
            }
        }
    }

    pub(super) async fn select(&self, mut attempt: Attempt<'_>, options: &[Wanted]) -> Result<(), Halt> {
        attempt.question.options = Some(options.iter().map(protocol::wanted).collect());
        let list = loop {
            let ready = self.ready(&mut attempt).await?;
            let mut is_chosen = false;
            if ready.is_native {
                let choosing = async {
                    is_chosen =
                        self.call(ready.sight.frame(), "choose", json!(attempt.question.options)).await? != Some(false);
                    Ok(())
                };
                self.with_input(ready.sight.frame(), choosing).await?;
            } else if ready.is_open {
                self.call::<ActionEnd>(ready.sight.frame(), "end", Value::Null).await?;
                break ready.sight;
            } else if self.press(&ready, &CLICK).await? {
                break ready.sight;
            }
            if is_chosen {
                return Ok(());
            }
            attempt.try_again()?;
        };
        // A list that the page draws itself is opened, and its options are clicked, anywhere in the same frame.
        let way_to_frame = &attempt.question.target[..attempt.question.target.len() - list.question.target.len()];
        for option in options {
            let (role, name) = (Some("option".to_owned()), Some(option.clone()));
            let option = Target::Query(Box::new(Query { role, name, ..Query::default() }));
            let mut choice = Attempt::new("choose", &option, Purpose::Click, attempt.deadline.limit);
            choice.question.target.splice(..0, way_to_frame.iter().cloned());
            self.point(&mut choice, &CLICK).await?;
        }
        Ok(())
    }

    pub(super) async fn upload(&self, mut attempt: Attempt<'_>, files: &[PathBuf]) -> Result<(), Halt> {
        let files = &try_join_all(files.iter().map(|file| self.session.share(file))).await?;
        let ready = loop {
            let ready = self.ready(&mut attempt).await?;
            if ready.is_native || self.press(&ready, &CLICK).await? {
                break ready;
            }
            attempt.try_again()?;
        };
        let frame = ready.sight.frame();
        // A page may ask its server something before it opens the chooser.
        let mut deadline = Deadline::new(attempt.deadline.limit);
        while !self.held_state(frame, &mut deadline).await?.is_some_and(|held| held.is_file_input) {
            if deadline.has_passed() {
                let seen = "clicking it opened no file input of the page";
                return Err(attempt.failure("a file input, or a button that opens one", seen));
            }
        }
        let choosing = async {
            let refused =
                |why: String| Halt::Failed(format!("the file input refused the files: {}", text::excerpt(&why, 300)));
            self.guarded(self.profile.set_held_files(frame, files)).await?.map_err(refused)
        };
        self.with_input(frame, choosing).await.map(drop)
    }

    pub(super) async fn download(&self, mut attempt: Attempt<'_>, to: &Path) -> Result<(), Halt> {
        let folder = tempfile::tempdir().context("cannot make a folder for the download")?;
        self.command("allow downloads", self.profile.allow_downloads(folder.path())).await?;
        self.watch.state().download = None;
        self.point(&mut attempt, &CLICK).await?;
        let limit = attempt.deadline.limit;
        match timeout(limit, self.watch.until(|state| state.download.take())).await {
            Ok(Ok(file)) => {
                let saved = to.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::copy(file, to));
                saved
                    .map(drop)
                    .map_err(|error| Halt::Failed(format!("cannot save the download as {}: {error}", to.display())))
            }
            Ok(Err(why)) => Err(attempt.failure("a complete download", format!("it was {why}"))),
            Err(_) => Err(attempt.failure("a complete download", "the click gave none")),
        }
    }
}
