//! The actions: real input, sent once, when the page and the target are ready for it.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use super::attempt::{Attempt, CLICK};
use super::look::Deadline;
use super::page::{NAVIGATION_LIMIT, Page};
use super::protocol::Purpose;
use super::settle::Calm;
use super::traffic::BOUNDED_WAIT;
use super::transport::{Destination, Input, Point};
use super::watch::{DialogAnswer, State};
use crate::event::Halt;
use crate::manifest::keys::Key;
use crate::manifest::target::Sought;
use crate::manifest::text::Wanted;
use crate::text;

const NO_EARLIER_PAGE: &str = "there is no earlier page to go back to";

/// An action with its variables filled in.
pub enum Act {
    Open(Url),
    Reload,
    Back,
    Click(Sought),
    DoubleClick(Sought),
    Hover(Sought),
    Check(Sought, bool),
    Fill(Sought, String),
    /// Each item is pressed together, and then released.
    Keys(Vec<Vec<Key>>),
    Select(Sought, Vec<Wanted>),
    Upload(Sought, Vec<PathBuf>),
    Drag(Sought, Sought),
    Download(Sought, PathBuf),
}

/// What a step says will come of its action.
pub struct Consequences {
    pub status: Option<u16>,
    pub dialog: Option<DialogAnswer>,
}

impl Page {
    /// `own_limit` is the step's own `timeout`, which also bounds its navigation.
    pub async fn act(
        &self,
        act: &Act,
        expected: Consequences,
        limit: Duration,
        own_limit: Option<Duration>,
    ) -> Result<(), Halt> {
        let leaves = matches!(act, Act::Open(_) | Act::Reload | Act::Back);
        let (has_document, has_had_input) =
            self.watch.state().tabs.last().map_or((false, false), |tab| (tab.committed.is_some(), tab.has_had_input));
        if has_document {
            // Some pages come alive in a timer, and would miss the first input.
            self.settle(if leaves || !has_had_input { Calm::Timers } else { Calm::Requests }).await?;
        }
        self.navigation_limit.set(own_limit.filter(|_| leaves).unwrap_or(NAVIGATION_LIMIT.max(limit)));
        let Consequences { status, dialog } = expected;
        {
            let mut state = self.watch.state();
            (state.expected_status, state.expected_dialog, state.status) = (status, dialog, None);
            state.traffic.begin_action();
        }
        self.perform(act, limit).await?;
        if timeout(limit, self.watch.until(|state| state.expected_dialog.is_none().then_some(()))).await.is_err() {
            self.watch.state().expected_dialog = None;
            return Err(Halt::mismatch(
                "no dialog opened",
                "an alert, confirm or prompt",
                format!("none within {}", text::limit(limit)),
            ));
        }
        let Some(status) = status else { return Ok(()) };
        match timeout(limit, self.watch.until(|state| state.status)).await {
            Ok(seen) if seen == status => self.await_document().await,
            Ok(seen) => Err(Halt::mismatch("the page answered with another status", status, seen)),
            Err(_) => Err(Halt::mismatch("no page was loaded", format!("a page that answers {status}"), "none")),
        }
    }

    async fn perform(&self, act: &Act, limit: Duration) -> Result<(), Halt> {
        let attempt = |verb, target, purpose| Attempt::new(verb, target, purpose, limit);
        match act {
            Act::Open(url) => self.navigate(Destination::Url(url.as_str())).await,
            Act::Reload => self.navigate(Destination::Reload).await,
            Act::Back => self.go_back().await,
            Act::Click(target) => self.point(&mut attempt("click", target, Purpose::Click), &CLICK).await,
            Act::DoubleClick(target) => {
                self.point(&mut attempt("double-click", target, Purpose::Click), &CLICK.repeat(2)).await
            }
            Act::Hover(target) => self.point(&mut attempt("hover over", target, Purpose::Hover), &[]).await,
            Act::Check(target, on) => {
                self.check(attempt(if *on { "check" } else { "uncheck" }, target, Purpose::Check), *on).await
            }
            Act::Fill(target, text) => self.fill(attempt("fill", target, Purpose::Fill), text).await,
            Act::Select(target, options) => self.select(attempt("select in", target, Purpose::Select), options).await,
            Act::Upload(target, files) => self.upload(attempt("upload to", target, Purpose::Upload), files).await,
            Act::Drag(from, to) => {
                self.drag(attempt("drag", from, Purpose::Click), attempt("drop on", to, Purpose::Drop)).await
            }
            Act::Download(target, to) => self.download(attempt("download", target, Purpose::Click), to).await,
            Act::Keys(chords) => {
                let tab = self.tab()?;
                self.call::<()>(&tab, "begin", Value::Null).await?;
                let strokes = |keys: &Vec<Key>| -> Vec<_> {
                    keys.iter()
                        .copied()
                        .map(Input::KeyDown)
                        .chain(keys.iter().rev().copied().map(Input::KeyUp))
                        .collect()
                };
                // One at a time, so that the page can answer each, as by moving the focus.
                let typing = async {
                    for keys in chords {
                        self.send(&strokes(keys)).await?;
                    }
                    Ok(())
                };
                self.with_input(&tab, typing).await.map(drop)
            }
        }
    }

    async fn go_back(&self) -> Result<(), Halt> {
        self.navigate(Destination::Back).await?;
        // A tab's history starts with a blank page, on which every `not_see` would hold.
        let tab = self.tab()?;
        if self.watch.state().urls.get(&tab).is_some_and(|url| url == "about:blank") {
            return Err(Halt::Failed(NO_EARLIER_PAGE.into()));
        }
        Ok(())
    }

    async fn navigate(&self, to: Destination<'_>) -> Result<(), Halt> {
        let tab = self.tab()?;
        let ended = |state: &State| state.tabs.last().map(|tab| tab.navigations_ended);
        let before = ended(&self.watch.state());
        if let Err(why) = self.guarded(self.profile.navigate(&tab, to)).await? {
            // The page may have gone somewhere else by itself, or have answered an error with no body.
            let has_begun = { self.watch.state().is_navigating() } || ended(&self.watch.state()) != before;
            if !has_begun && matches!(to, Destination::Back) {
                return Err(Halt::Failed(NO_EARLIER_PAGE.into()));
            } else if !has_begun {
                return Err(Halt::Failed(format!("the browser could not go there: {}", text::excerpt(&why, 300))));
            }
        }
        let begun = self.watch.until(|state| (state.is_navigating() || ended(state) != before).then_some(()));
        drop(timeout(BOUNDED_WAIT, begun).await);
        self.await_document().await
    }

    async fn drag(&self, mut from: Attempt<'_>, mut to: Attempt<'_>) -> Result<(), Halt> {
        self.ready(&mut to).await?;
        loop {
            let start = self.ready(&mut from).await?;
            // Libraries start a drag only once the pointer has moved a few pixels.
            let nudge = |by: f64| Input::Move(Point { x: start.point.x + by, y: start.point.y + by });
            if self.press(&start, &[Input::Press, nudge(4.0), nudge(8.0)]).await? {
                self.call::<()>(start.sight.frame(), "pickUp", Value::Null).await?;
                break;
            }
            self.send(&[Input::Release]).await?;
            from.try_again()?;
        }
        to.deadline = Deadline::new(to.deadline.limit);
        let end = self.ready(&mut to).await?;
        // A drop needs a move over its target after the one that entered it.
        let near = Point { x: end.point.x - 1.0, ..end.point };
        for (point, is_last) in [(near, false), (end.point, false), (near, true)] {
            self.send(&[Input::Move(point)]).await?;
            self.call::<()>(end.sight.frame(), "carry", json!(is_last)).await?;
        }
        self.press(&end, &[Input::Release]).await.map(drop)
    }
}
