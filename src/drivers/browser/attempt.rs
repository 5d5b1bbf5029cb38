//! One action on one target: waiting until that can take input, and pressing it once.

use std::time::Duration;

use serde_json::json;

use super::input;
use super::look::{self, Deadline, Sight};
use super::page::Page;
use super::protocol::{Aim, Purpose, Question};
use super::transport::{Input, Point, Surface};
use crate::model::failure::{Hindrance, PageFailure, RunError};
use crate::model::keys::Key;
use crate::model::page::Obstacle;
use crate::model::target::Sought;

pub struct Attempt<'a> {
    pub page: &'a Page,
    verb: &'static str,
    target: Sought,
    pub question: Question,
    pub deadline: Deadline,
}

/// A target that can take input now.
pub struct Ready {
    pub sight: Sight,
    /// In the tab's coordinates.
    pub point: Point,
    /// Where its frame is in the tab.
    pub offset: Point,
    pub is_native: bool,
    pub is_open: bool,
    pub is_editor: bool,
    pub checked: Option<bool>,
}

impl<'a> Attempt<'a> {
    pub fn new(page: &'a Page, verb: &'static str, target: Sought, purpose: Purpose, limit: Duration) -> Self {
        Self { page, verb, question: Question::new(&target, purpose), target, deadline: Deadline::new(limit) }
    }

    pub fn failure(&self, hindrance: Hindrance) -> RunError {
        let target = self.target.clone();
        PageFailure::CouldNotAct { verb: self.verb.into(), target, limit: self.deadline.limit, hindrance }.into()
    }

    /// For an element that changed between the look and the input, so that nothing was done.
    pub fn try_again(&self) -> Result<(), RunError> {
        if self.deadline.has_passed() { Err(self.failure(Hindrance::Restless)) } else { Ok(()) }
    }

    /// Waits until the target is one element that is visible, still, enabled and uncovered.
    pub async fn ready(&mut self) -> Result<Ready, RunError> {
        loop {
            let mut sight = match look::look(self.page, &self.question, &mut self.deadline).await? {
                Ok(sight) => sight,
                Err(why) if self.deadline.has_passed() => return Err(self.failure(Hindrance::NoDocument(why))),
                Err(_) => continue,
            };
            let obstacle = match self.aim(&mut sight).await? {
                Some(Aim::Point(point)) => return Ok(self.take_aim(sight, point)),
                Some(Aim::Obstacle(obstacle)) => Some(obstacle),
                None => None,
            };
            if sight.matches.single.as_ref().is_some_and(|single| single.shuts_list) {
                input::send_chord(self.page, &[Key::ESCAPE]).await?;
            }
            if self.deadline.has_passed() {
                return Err(self.failure(self.hindrance(&sight, obstacle).await));
            }
        }
    }

    /// Carries the point that the innermost frame gave out through the frames around it.
    async fn aim(&self, sight: &mut Sight) -> Result<Option<Aim>, RunError> {
        let Some(single) = &mut sight.matches.single else { return Ok(None) };
        let mut aim = single.point.map(Aim::Point).or(single.obstacle.take().map(Aim::Obstacle));
        for outer in sight.frames.iter().rev().skip(1) {
            if let Some(Aim::Point(point)) = aim {
                aim = self.page.call(outer, "lift", json!(point)).await?;
            }
        }
        Ok(aim)
    }

    fn take_aim(&self, mut sight: Sight, point: Point) -> Ready {
        let single = sight.matches.single.take().unwrap_or_default();
        let inner = single.point.unwrap_or(point);
        let offset = Point { x: point.x - inner.x, y: point.y - inner.y };
        let surface = Surface { tab: sight.frames[0].clone(), frame: sight.frame().to_owned(), offset };
        self.page.watch.state().aimed_at = Some(surface);
        Ready {
            sight,
            point,
            offset,
            is_native: single.native,
            is_open: single.open,
            is_editor: single.editor,
            checked: single.checked,
        }
    }

    async fn hindrance(&self, sight: &Sight, obstacle: Option<Obstacle>) -> Hindrance {
        match obstacle {
            Some(obstacle) => Hindrance::Obstructed { element: sight.matches.examples.first().cloned(), obstacle },
            None if sight.matches.count > 1 => Hindrance::SeveralMatches(sight.found(self.page).await),
            None => Hindrance::NoMatch(sight.found(self.page).await),
        }
    }

    /// Moves the pointer there, and sends `buttons`. `false` means that it missed.
    pub async fn press(&self, ready: &Ready, buttons: &[Input]) -> Result<bool, RunError> {
        let inputs = [&[Input::Move(ready.point)], buttons].concat();
        input::follow(self.page, ready.sight.frame(), input::send(self.page, &inputs)).await
    }

    /// Presses as soon as it can, and aims again if that missed.
    pub async fn point(&mut self, buttons: &[Input]) -> Result<(), RunError> {
        loop {
            let ready = self.ready().await?;
            if self.press(&ready, buttons).await? {
                return Ok(());
            }
            self.try_again()?;
        }
    }
}
