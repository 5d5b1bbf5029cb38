//! The assertions `see` and `not_see`.

use std::time::Duration;

use super::look::{self, Deadline, Sight};
use super::page::Page;
use super::protocol::{self, Age, Matches, Purpose, Question, Single};
use super::settle::{self, Calm};
use crate::drivers::values::Values;
use crate::model::browser_step::See;
use crate::model::failure::{Failure, PageFailure, RunError, Unmet};
use crate::model::page::Found;
use crate::model::target::Sought;
use crate::model::text::Wanted;
use crate::sys::text::start_of;

/// A `see` step with its variables filled in.
pub struct Expectation {
    target: Sought,
    count: Option<usize>,
    /// `None` if any number of elements may match.
    single: Option<Details>,
    /// No other assertion about the page comes next, so this is the state that the path vouches for.
    is_last_look: bool,
}

/// What is asked of a single match.
struct Details {
    text: Option<Wanted>,
    value: Option<Wanted>,
    checked: Option<bool>,
    enabled: Option<bool>,
    attribute: Option<String>,
}

/// An assertion that has to last is looked at again once the page has settled.
#[derive(Clone, Copy, PartialEq)]
pub enum SecondLook {
    NotYet,
    /// The page has settled since the assertion began to hold.
    Due,
    /// It had, and then the assertion stopped holding.
    Failed,
}

/// Gives the value that `save` keeps.
pub async fn see(page: &Page, expectation: &Expectation, limit: Duration) -> Result<String, RunError> {
    let question = expectation.question();
    let mut deadline = Deadline::new(limit);
    let mut second_look = SecondLook::NotYet;
    loop {
        let sight = look::look(page, &question, &mut deadline).await?;
        let judged = match &sight {
            Ok(sight) => expectation.judge(&sight.matches).map(|kept| (kept, expectation.must_outlast(sight))),
            Err(why) => Err(Unmet::NoDocument(why.clone())),
        };
        match judged {
            Ok((_, Some(calm))) if second_look != SecondLook::Due => {
                second_look.settle(page, calm, &mut deadline).await?;
            }
            Ok((kept, _)) => return Ok(kept),
            Err(_) if !deadline.has_passed() => second_look.fail(),
            Err(mut unmet) => {
                if let (Unmet::Count { found, .. } | Unmet::SeveralMatches(found), Ok(sight)) = (&mut unmet, &sight) {
                    *found = sight.found(page).await;
                }
                return Err(expectation.failure(unmet, limit).into());
            }
        }
    }
}

impl Expectation {
    pub fn new(see: &See, values: Values, is_last_look: bool) -> Result<Self, Failure> {
        let target = values.target(&see.target)?;
        let details = Details {
            text: values.optional_wanted(see.text.as_ref())?,
            value: values.optional_wanted(see.value.as_ref())?,
            checked: see.checked,
            enabled: see.enabled,
            attribute: values.optional(see.attribute.as_ref())?,
        };
        Ok(Self { target, count: see.count, single: see.needs_single_match().then_some(details), is_last_look })
    }

    pub fn absence_of(target: Sought) -> Self {
        Self { target, count: Some(0), single: None, is_last_look: false }
    }

    fn question(&self) -> Question {
        let Some(details) = &self.single else { return Question::new(&self.target, Purpose::See) };
        Question {
            text: details.text.as_ref().map(protocol::wanted),
            attribute: details.attribute.clone(),
            ..Question::new(&self.target, if details.is_about_a_control() { Purpose::Inspect } else { Purpose::See })
        }
    }

    /// What was found is left for the caller to fill in, since that takes another question.
    fn judge(&self, matches: &Matches) -> Result<String, Unmet> {
        if !self.count.map_or(matches.count > 0, |count| count == matches.count) {
            return Err(Unmet::Count { expected: self.count, found: Found::default() });
        }
        match (&self.single, &matches.single) {
            (None, _) => Ok(String::new()),
            (Some(_), None) => Err(Unmet::SeveralMatches(Found::default())),
            (Some(details), Some(single)) => details.judge(single),
        }
    }

    /// A count can still grow, and what was there before the last action may yet be taken away by it.
    /// An iframe does not know of actions outside it, so nothing in one counts as new.
    /// What came with the page may be a placeholder for data that is on its way.
    fn must_outlast(&self, sight: &Sight) -> Option<Calm> {
        if self.count.is_some() || sight.matches.age == Age::Old || sight.frames.len() > 1 {
            return Some(Calm::Timers);
        }
        (self.is_last_look && sight.matches.age == Age::Unsure).then_some(Calm::Requests)
    }

    fn failure(&self, unmet: Unmet, limit: Duration) -> PageFailure {
        let target = self.target.clone();
        match self.count {
            Some(0) => PageFailure::StillThere { target, limit, unmet },
            _ => PageFailure::NotSeen { target, limit, unmet },
        }
    }
}

impl Details {
    fn is_about_a_control(&self) -> bool {
        self.value.is_some() || self.checked.is_some() || self.enabled.is_some() || self.attribute.is_some()
    }

    fn judge(&self, single: &Single) -> Result<String, Unmet> {
        let mut kept = single.captured.clone();
        if let Some(expected) = &self.text {
            let unmet = || Unmet::Text { expected: expected.clone(), seen: start_of(&single.text) };
            let captured = single.text_captured.clone().ok_or_else(unmet)?;
            kept = matches!(expected, Wanted::Matches(_)).then_some(captured).or(kept);
        }
        if let Some(expected) = &self.value {
            let unmet =
                || Unmet::Value { expected: expected.clone(), seen: single.values.first().map(|it| start_of(it)) };
            kept = Some(single.values.iter().find_map(|value| expected.find(value)).ok_or_else(unmet)?.to_owned());
        }
        if let Some(expected) = self.checked.filter(|expected| Some(*expected) != single.checked) {
            return Err(Unmet::Checked { expected, seen: single.checked });
        }
        if let Some(expected) = self.enabled.filter(|expected| *expected != single.enabled) {
            return Err(Unmet::Enabled { expected });
        }
        if let Some(name) = &self.attribute {
            return single.attribute.clone().ok_or_else(|| Unmet::NoAttribute { name: name.clone() });
        }
        let own = if single.text.is_empty() { single.values.first() } else { Some(&single.text) };
        Ok(kept.or(own.cloned()).unwrap_or_default())
    }
}

impl SecondLook {
    pub async fn settle(&mut self, page: &Page, calm: Calm, deadline: &mut Deadline) -> Result<(), RunError> {
        // Only the first time is free, so that a page that flickers for ever runs out of time.
        if std::mem::replace(self, Self::Due) == Self::NotYet {
            deadline.excluding(settle::settle(page, calm)).await?;
        } else {
            settle::settle(page, calm).await?;
        }
        deadline.answer_at_once();
        Ok(())
    }

    /// The assertion does not hold now.
    pub fn fail(&mut self) {
        if *self == Self::Due {
            *self = Self::Failed;
        }
    }
}
