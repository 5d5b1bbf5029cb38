//! The actions: real input, sent once, when the page and the target are ready for it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use super::look::{Deadline, Sight};
use super::page::{NAVIGATION_LIMIT, Page};
use super::protocol::{self, ActionEnd, Aim, Answer, FillStart, HeldState, Obstacle, Purpose, Question};
use super::settle::Calm;
use super::traffic::BOUNDED_WAIT;
use super::transport::{Destination, Input, Point};
use super::watch::{DialogAnswer, State};
use crate::event::Halt;
use crate::manifest::keys::Key;
use crate::manifest::target::{Query, Sought, Target};
use crate::manifest::text::Wanted;
use crate::text;

const CLICK: [Input; 2] = [Input::Press, Input::Release];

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

/// A target that can take input now.
struct Ready {
    sight: Sight,
    /// In the tab's coordinates.
    point: Point,
    is_native: bool,
    checked: Option<bool>,
}

/// One action on one target, for as long as it may wait.
struct Attempt<'a> {
    verb: &'a str,
    target: &'a Sought,
    question: Question,
    deadline: Deadline,
}

impl<'a> Attempt<'a> {
    fn new(verb: &'a str, target: &'a Sought, purpose: Purpose, limit: Duration) -> Self {
        Self { verb, target, question: Question::new(target, purpose), deadline: Deadline::new(limit) }
    }

    fn failure(&self, expected: &str, seen: impl std::fmt::Display) -> Halt {
        Halt::mismatch(
            format!("could not {} {} within {}", self.verb, self.target, text::limit(self.deadline.limit)),
            expected,
            seen,
        )
    }

    /// For an element that changed between the look and the input, so that nothing was done.
    fn try_again(&self) -> Result<(), Halt> {
        if self.deadline.has_passed() {
            Err(self.failure("a still element", format!("it {}", Obstacle::Moving)))
        } else {
            Ok(())
        }
    }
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
            Act::Back => self.navigate(Destination::Back).await,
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

    async fn navigate(&self, to: Destination<'_>) -> Result<(), Halt> {
        let tab = self.tab()?;
        let ended = |state: &State| state.tabs.last().map(|tab| tab.navigations_ended);
        let before = ended(&self.watch.state());
        if let Err(why) = self.guarded(self.profile.navigate(&tab, to)).await? {
            // The page may have gone somewhere else by itself, or have answered an error with no body.
            let has_begun = { self.watch.state().is_navigating() } || ended(&self.watch.state()) != before;
            if !has_begun {
                return Err(Halt::Failed(format!("the browser could not go there: {}", text::excerpt(&why, 300))));
            }
        }
        let begun = self.watch.until(|state| (state.is_navigating() || ended(state) != before).then_some(()));
        drop(timeout(BOUNDED_WAIT, begun).await);
        self.await_document().await
    }

    /// Waits until the target is one element that is visible, still, enabled and uncovered.
    async fn ready(&self, attempt: &mut Attempt<'_>) -> Result<Ready, Halt> {
        loop {
            let (expected, seen) = match self.look(&attempt.question, &mut attempt.deadline).await? {
                Err(why) => ("a page to act on", why),
                Ok(mut sight) => match (self.aim(&mut sight).await?, sight.matches.single.take()) {
                    (Some(Aim::Point(point)), Some(single)) => {
                        return Ok(Ready { sight, point, is_native: single.native, checked: single.checked });
                    }
                    _ if !attempt.deadline.has_passed() => continue,
                    (Some(Aim::Obstacle(obstacle)), _) => {
                        let example = sight.matches.examples.first().map(ToString::to_string).unwrap_or_default();
                        ("an element that a person could use", format!("{example} {obstacle}"))
                    }
                    _ if sight.matches.count > 1 => {
                        ("a single match; narrow the target with `in` or `nth`", self.describe(&sight).await)
                    }
                    _ => ("a visible match that suits the verb", self.describe(&sight).await),
                },
            };
            if attempt.deadline.has_passed() {
                return Err(attempt.failure(expected, seen));
            }
        }
    }

    /// Carries the point that the innermost frame gave out through the frames around it.
    async fn aim(&self, sight: &mut Sight) -> Result<Option<Aim>, Halt> {
        let Some(single) = &mut sight.matches.single else { return Ok(None) };
        let mut aim = single.point.map(Aim::Point).or(single.obstacle.take().map(Aim::Obstacle));
        for outer in sight.frames.iter().rev().skip(1) {
            if let Some(Aim::Point(point)) = aim {
                aim = self.call(outer, "lift", json!(point)).await?;
            }
        }
        Ok(aim)
    }

    async fn send(&self, inputs: &[Input]) -> Result<(), Halt> {
        let tab = self.tab()?;
        // Input that closes its tab, or replaces its document, may get no acknowledgement.
        self.guarded(self.profile.input(&tab, inputs)).await.map(drop)
    }

    /// Sends input, and waits for the navigation or the new tab that it began. `false` means that it missed.
    async fn with_input(&self, frame: &str, input: impl Future<Output = Result<(), Halt>>) -> Result<bool, Halt> {
        let tab = self.tab()?;
        let navigations =
            |state: &State| state.tabs.iter().find(|open| open.id == tab).map(|tab| tab.navigations_started);
        let (navigations_before, tabs_before) = {
            let mut state = self.watch.state();
            state.is_sending_input = true;
            state.tabs.last_mut().into_iter().for_each(|tab| tab.has_had_input = true);
            (navigations(&state), state.tabs_opened)
        };
        input.await?;
        let has_left = navigations(&self.watch.state()) != navigations_before;
        let end = if has_left { None } else { self.call::<ActionEnd>(frame, "end", Value::Null).await? };
        self.watch.state().is_sending_input = false;
        let (missed, activity) = end.map(|end| (end.missed, end.activity)).unwrap_or_default();
        let announced = self.watch.until(|state| {
            let awaits_departure = activity.leaves && frame == tab && navigations(state) == navigations_before;
            let is_new = state.tabs_opened > tabs_before && state.tabs.last().is_some_and(|last| last.id != tab);
            let awaits_tab = if is_new {
                state.tabs.last().is_some_and(|tab| tab.committed.is_none() && tab.navigation.is_none())
            } else {
                activity.opens_tab && state.tabs_opened == tabs_before
            };
            (!awaits_departure && !awaits_tab).then_some(())
        });
        drop(timeout(BOUNDED_WAIT, announced).await);
        self.await_navigation().await?;
        Ok(!missed)
    }

    async fn press(&self, ready: &Ready, buttons: &[Input]) -> Result<bool, Halt> {
        let inputs = [&[Input::Move(ready.point)], buttons].concat();
        self.with_input(ready.sight.frame(), self.send(&inputs)).await
    }

    async fn point(&self, attempt: &mut Attempt<'_>, buttons: &[Input]) -> Result<(), Halt> {
        while !self.press(&self.ready(attempt).await?, buttons).await? {
            attempt.try_again()?;
        }
        Ok(())
    }

    async fn check(&self, mut attempt: Attempt<'_>, on: bool) -> Result<(), Halt> {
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

    async fn fill(&self, mut attempt: Attempt<'_>, text: &str) -> Result<(), Halt> {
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

    async fn select(&self, mut attempt: Attempt<'_>, options: &[Wanted]) -> Result<(), Halt> {
        attempt.question.options = Some(options.iter().map(protocol::wanted).collect());
        loop {
            let ready = self.ready(&mut attempt).await?;
            let mut is_chosen = false;
            if ready.is_native {
                let choosing = async {
                    is_chosen =
                        self.call(ready.sight.frame(), "choose", json!(attempt.question.options)).await? != Some(false);
                    Ok(())
                };
                self.with_input(ready.sight.frame(), choosing).await?;
            } else if self.press(&ready, &CLICK).await? {
                break;
            }
            if is_chosen {
                return Ok(());
            }
            attempt.try_again()?;
        }
        // A list that the page draws itself is opened, and its options are clicked.
        for option in options {
            let (role, name) = (Some("option".to_owned()), Some(option.clone()));
            let option = Target::Query(Box::new(Query { role, name, ..Query::default() }));
            self.point(&mut Attempt::new("choose", &option, Purpose::Click, attempt.deadline.limit), &CLICK).await?;
        }
        Ok(())
    }

    async fn upload(&self, mut attempt: Attempt<'_>, files: &[PathBuf]) -> Result<(), Halt> {
        let ready = loop {
            let ready = self.ready(&mut attempt).await?;
            if ready.is_native || self.press(&ready, &CLICK).await? {
                break ready;
            }
            attempt.try_again()?;
        };
        let frame = ready.sight.frame();
        if !self.held_state(frame, &mut Deadline::new(Duration::ZERO)).await?.is_some_and(|held| held.is_file_input) {
            return Err(attempt
                .failure("a file input, or a button that opens one", "clicking it opened no file input of the page"));
        }
        let choosing = async {
            let refused =
                |why: String| Halt::Failed(format!("the file input refused the files: {}", text::excerpt(&why, 300)));
            self.guarded(self.profile.set_held_files(frame, files)).await?.map_err(refused)
        };
        self.with_input(frame, choosing).await.map(drop)
    }

    async fn drag(&self, mut from: Attempt<'_>, mut to: Attempt<'_>) -> Result<(), Halt> {
        self.ready(&mut to).await?;
        loop {
            let start = self.ready(&mut from).await?;
            // Libraries start a drag only once the pointer has moved a few pixels.
            let nudge = |by: f64| Input::Move(Point { x: start.point.x + by, y: start.point.y + by });
            if self.press(&start, &[Input::Press, nudge(4.0), nudge(8.0)]).await? {
                break;
            }
            self.send(&[Input::Release]).await?;
            from.try_again()?;
        }
        to.deadline = Deadline::new(to.deadline.limit);
        let end = self.ready(&mut to).await?;
        // A drop needs a move over its target after the one that entered it.
        let near = Point { x: end.point.x - 1.0, ..end.point };
        for point in [near, end.point, near] {
            self.send(&[Input::Move(point)]).await?;
            self.call::<()>(end.sight.frame(), "nextFrame", Value::Null).await?;
        }
        self.press(&end, &[Input::Release]).await.map(drop)
    }

    async fn download(&self, mut attempt: Attempt<'_>, to: &Path) -> Result<(), Halt> {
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
