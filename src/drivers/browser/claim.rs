//! An assertion about the page with its variables filled in, and waiting for it to hold.

use std::time::Duration;

use tokio::time::timeout;

use super::lasting::{Mark, Standing};
use super::look::Deadline;
use super::page::Page;
use super::see::Expectation;
use super::settle::{self, Calm};
use super::{clipboard, reloaded, whereabouts};
use crate::drivers::values::Values;
use crate::model::browser_step::Assertion;
use crate::model::failure::{Failure, PageFailure, RunError};
use crate::model::text::Wanted;
use crate::model::trace::Awaited;

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

pub enum Claim {
    Sight(Box<Expectation>),
    Url(Wanted),
    Title(Wanted),
    Reloaded(bool),
    Clipboard(Wanted),
}

/// What one look at the page gave.
pub enum Look {
    Holds(Held),
    NotYet {
        has_too_many: bool,
    },
    /// The time is up.
    Failed(PageFailure),
}

pub struct Held {
    /// The value that `save` keeps.
    pub kept: String,
    pub mark: Mark,
    /// Where it was seen.
    pub frame: String,
    /// Iframes were searched as well.
    pub has_frames: bool,
}

/// An assertion that could pass too early is looked at again once the page has settled.
#[derive(Clone, Copy, PartialEq)]
enum SecondLook {
    NotYet,
    Due,
    /// It was due, and the assertion no longer held.
    Failed,
}

impl Look {
    /// For what is no part of a document, so that the page script cannot wait for it to change.
    pub async fn from_outside(
        page: &Page,
        deadline: &mut Deadline,
        failure: Option<PageFailure>,
    ) -> Result<Self, RunError> {
        deadline.count_a_look();
        Ok(match failure {
            None => {
                Self::Holds(Held { kept: String::new(), mark: Mark::default(), frame: page.tab()?, has_frames: false })
            }
            Some(failure) if deadline.has_passed() => Self::Failed(failure),
            Some(_) => {
                drop(page.waiting_for(Awaited::Target, timeout(BETWEEN_LOOKS, page.watch.changed.notified())).await);
                Self::NotYet { has_too_many: false }
            }
        })
    }
}

impl Claim {
    pub fn new(assertion: &Assertion, values: Values) -> Result<Self, Failure> {
        Ok(match assertion {
            Assertion::See(see) => Self::Sight(Box::new(Expectation::new(see, values)?)),
            Assertion::NotSee(target) => Self::Sight(Box::new(Expectation::absence_of(values.target(target)?))),
            Assertion::Url(address) => Self::Url(values.wanted_address(address)?),
            Assertion::Title(title) => Self::Title(values.wanted(title)?),
            Assertion::Reloaded(expected) => Self::Reloaded(*expected),
            Assertion::Clipboard(text) => Self::Clipboard(values.wanted(text)?),
        })
    }

    pub fn is_about_content(&self) -> bool {
        matches!(self, Self::Sight(_))
    }

    /// Whether both cannot hold at once, so that the path means the earlier one to end.
    pub fn denies(&self, earlier: &Self) -> bool {
        matches!((self, earlier), (Self::Sight(own), Self::Sight(earlier)) if own.denies(earlier))
    }

    /// With a `step`, the page follows what is found.
    pub async fn look(&self, page: &Page, deadline: &mut Deadline, step: Option<usize>) -> Result<Look, RunError> {
        match self {
            Self::Sight(expectation) => expectation.look(page, deadline, step).await,
            Self::Url(expected) => whereabouts::look_at_url(page, expected, deadline, step).await,
            Self::Title(expected) => whereabouts::look_at_title(page, expected, deadline, step).await,
            Self::Reloaded(expected) => reloaded::look(page, *expected, deadline).await,
            Self::Clipboard(expected) => clipboard::look(page, expected, deadline).await,
        }
    }

    /// Looks until it holds. One that `is_fleeting` never waits for the page to settle.
    pub async fn wait(
        self,
        page: &Page,
        step: usize,
        limit: Duration,
        is_fleeting: bool,
    ) -> Result<Standing, RunError> {
        let mut deadline = Deadline::new(limit);
        let mut second_look = SecondLook::NotYet;
        let mut was_false = false;
        loop {
            match self.look(page, &mut deadline, Some(step)).await? {
                Look::Holds(held) if is_fleeting || second_look == SecondLook::Due || !self.needs_calm(&held) => {
                    return Ok(Standing { step, limit, unused: deadline.unused(), claim: self, held, was_false });
                }
                Look::Holds(_) => {
                    let settling = settle::settle(page, Calm::Soon);
                    // Only the first time is free, so that a page that flickers for ever runs out of time.
                    match second_look {
                        SecondLook::NotYet => deadline.excluding(settling).await?,
                        _ => settling.await?,
                    };
                    second_look = SecondLook::Due;
                    deadline.answer_at_once();
                }
                Look::NotYet { .. } => {
                    was_false = true;
                    if second_look == SecondLook::Due {
                        second_look = SecondLook::Failed;
                    }
                }
                Look::Failed(failure) => return Err(failure.into()),
            }
        }
    }

    fn needs_calm(&self, held: &Held) -> bool {
        match self {
            Self::Sight(expectation) => expectation.needs_calm(&held.mark),
            Self::Reloaded(expected) => !expected,
            Self::Url(_) | Self::Title(_) | Self::Clipboard(_) => false,
        }
    }
}
