//! One try at a target: waiting until it can take input, sending that once, and following what it began.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;

use super::look::{Deadline, Sight};
use super::page::Page;
use super::protocol::{ActionEnd, Aim, Obstacle, Purpose, Question};
use super::traffic::BOUNDED_WAIT;
use super::transport::{Input, Point, Surface};
use super::watch::State;
use crate::event::Halt;
use crate::manifest::target::Sought;
use crate::text;

pub(super) const CLICK: [Input; 2] = [Input::Press, Input::Release];

/// A target that can take input now.
pub(super) struct Ready {
    pub sight: Sight,
    /// In the tab's coordinates.
    pub point: Point,
    pub is_native: bool,
    pub is_open: bool,
    pub checked: Option<bool>,
}

/// One action on one target, for as long as it may wait.
pub(super) struct Attempt<'a> {
    verb: &'a str,
    target: &'a Sought,
    pub question: Question,
    pub deadline: Deadline,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(verb: &'a str, target: &'a Sought, purpose: Purpose, limit: Duration) -> Self {
        Self { verb, target, question: Question::new(target, purpose), deadline: Deadline::new(limit) }
    }

    pub(super) fn failure(&self, expected: &str, seen: impl std::fmt::Display) -> Halt {
        Halt::mismatch(
            format!("could not {} {} within {}", self.verb, self.target, text::limit(self.deadline.limit)),
            expected,
            seen,
        )
    }

    /// For an element that changed between the look and the input, so that nothing was done.
    pub(super) fn try_again(&self) -> Result<(), Halt> {
        if self.deadline.has_passed() {
            Err(self.failure("a still element", format!("it {}", Obstacle::Moving)))
        } else {
            Ok(())
        }
    }
}

impl Page {
    /// Waits until the target is one element that is visible, still, enabled and uncovered.
    pub(super) async fn ready(&self, attempt: &mut Attempt<'_>) -> Result<Ready, Halt> {
        loop {
            let (expected, seen) = match self.look(&attempt.question, &mut attempt.deadline).await? {
                Err(why) => ("a page to act on", why),
                Ok(mut sight) => match (self.aim(&mut sight).await?, sight.matches.single.take()) {
                    (Some(Aim::Point(point)), Some(single)) => {
                        let inner = single.point.unwrap_or(point);
                        let offset = Point { x: point.x - inner.x, y: point.y - inner.y };
                        self.aimed_at.replace(Some(Surface {
                            tab: sight.frames[0].clone(),
                            frame: sight.frame().to_owned(),
                            offset,
                        }));
                        return Ok(Ready {
                            sight,
                            point,
                            is_native: single.native,
                            is_open: single.open,
                            checked: single.checked,
                        });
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

    pub(super) async fn send(&self, inputs: &[Input]) -> Result<(), Halt> {
        let tab = self.tab()?;
        let aimed =
            self.aimed_at.borrow().clone().filter(|it| it.tab == tab && self.watch.state().has_frame(&it.frame));
        let surface = aimed.unwrap_or_else(|| Surface { frame: tab.clone(), tab, offset: Point::default() });
        // Input that closes its tab, or replaces its document, may get no acknowledgement.
        self.guarded(self.profile.input(&surface, inputs)).await.map(drop)
    }

    /// Sends input, and waits for the navigation or the new tab that it began. `false` means that it missed.
    pub(super) async fn with_input(
        &self,
        frame: &str,
        input: impl Future<Output = Result<(), Halt>>,
    ) -> Result<bool, Halt> {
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

    pub(super) async fn press(&self, ready: &Ready, buttons: &[Input]) -> Result<bool, Halt> {
        let inputs = [&[Input::Move(ready.point)], buttons].concat();
        self.with_input(ready.sight.frame(), self.send(&inputs)).await
    }

    pub(super) async fn point(&self, attempt: &mut Attempt<'_>, buttons: &[Input]) -> Result<(), Halt> {
        while !self.press(&self.ready(attempt).await?, buttons).await? {
            attempt.try_again()?;
        }
        Ok(())
    }
}
