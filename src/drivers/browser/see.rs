//! The assertions `see` and `not_see`.

use std::time::Duration;

use super::claim::{Held, Look};
use super::lasting::Mark;
use super::look::{self, Deadline};
use super::page::Page;
use super::protocol::{self, Matches, Purpose, Question, Single, WrongText};
use super::readable::Readable;
use super::{frames, traits};
use crate::drivers::values::Values;
use crate::model::browser_step::{See, Traits};
use crate::model::failure::{Failure, PageFailure, RunError, Unmet};
use crate::model::page::Found;
use crate::model::target::{Sought, Target};
use crate::model::text::Wanted;
use crate::sys::text::start_of;

/// A `see` step with its variables filled in.
pub struct Expectation {
    target: Sought,
    count: Option<usize>,
    /// `None` if any number of elements may match.
    single: Option<Details>,
    /// Of all matches, in order.
    texts: Vec<Wanted>,
    is_saved: bool,
}

/// What is asked of a single match.
struct Details {
    text: Option<Wanted>,
    value: Option<Wanted>,
    checked: Option<bool>,
    enabled: Option<bool>,
    traits: Traits<Wanted>,
    attribute: Option<String>,
}

impl Expectation {
    pub fn new(see: &See, values: Values) -> Result<Self, Failure> {
        let target = values.target(&see.target)?;
        let details = Details {
            text: values.optional_wanted(see.text.as_ref())?,
            value: values.optional_wanted(see.value.as_ref())?,
            checked: see.checked,
            enabled: see.enabled,
            traits: traits::fill(&see.traits, values)?,
            attribute: values.optional(see.attribute.as_ref())?,
        };
        Ok(Self {
            target,
            count: see.count,
            single: see.needs_single_match().then_some(details),
            texts: see.texts.iter().map(|text| values.wanted(text)).collect::<Result<_, _>>()?,
            is_saved: see.save.is_some(),
        })
    }

    pub fn absence_of(target: Sought) -> Self {
        Self { target, count: Some(0), single: None, texts: vec![], is_saved: false }
    }

    pub fn is_absence(&self) -> bool {
        self.count == Some(0)
    }

    /// Whether this says that what `earlier` found is not there, or the other way round.
    pub fn denies(&self, earlier: &Self) -> bool {
        let (absent, present) = if self.is_absence() { (self, earlier) } else { (earlier, self) };
        let is_the_same = match (&absent.target, &present.target) {
            (Target::Words(Wanted::Plain(part)), Target::Words(Wanted::Plain(whole))) => whole.contains(part),
            (absent, present) => absent == present,
        };
        is_the_same && self.is_absence() != earlier.is_absence()
    }

    /// A count can still grow, and what is saved has to be what the last action makes of it.
    pub fn needs_calm(&self, mark: &Mark) -> bool {
        let may_change_unseen = self.single.as_ref().is_some_and(|details| traits::may_change_unseen(&details.traits));
        self.count.is_some() || may_change_unseen || (self.is_saved && !mark.is_new())
    }

    pub async fn look(&self, page: &Page, deadline: &mut Deadline, step: Option<usize>) -> Result<Look, RunError> {
        let readable = Readable::for_count(self.count);
        let texts = self.texts.iter().map(protocol::wanted).collect();
        let question = Question { texts, step, in_frames: self.is_absence(), readable, ..self.question() };
        let mut sight = match look::look(page, &question, deadline).await? {
            Ok(sight) => sight,
            Err(why) if deadline.has_passed() => {
                return Ok(Look::Failed(self.failure(Unmet::NoDocument(why), deadline.limit)));
            }
            Err(_) => return Ok(Look::NotYet { has_too_many: false }),
        };
        if sight.matches.count == 0 {
            sight = frames::first_match(page, &sight).await?.unwrap_or(sight);
        }
        Ok(match self.judge(&sight.matches) {
            Ok(kept) => Look::Holds(Held {
                kept,
                mark: sight.matches.mark.unwrap_or_default(),
                frame: sight.frame().to_owned(),
                has_frames: sight.matches.frames > 0,
            }),
            Err(mut unmet) if deadline.has_passed() => {
                if let Unmet::Count { found, .. } | Unmet::SeveralMatches(found) = &mut unmet {
                    *found = sight.found(page).await;
                }
                Look::Failed(self.failure(unmet, deadline.limit))
            }
            Err(_) => Look::NotYet { has_too_many: self.count.is_some_and(|count| sight.matches.count > count) },
        })
    }

    fn question(&self) -> Question {
        let Some(details) = &self.single else { return Question::new(&self.target, Purpose::See) };
        Question {
            text: details.text.as_ref().map(protocol::wanted),
            attribute: details.attribute.clone(),
            traits: traits::question(&details.traits),
            ..Question::new(&self.target, if details.is_about_a_control() { Purpose::Inspect } else { Purpose::See })
        }
    }

    /// What was found is left for the caller to fill in, since that takes another question.
    fn judge(&self, matches: &Matches) -> Result<String, Unmet> {
        if !self.count.map_or(matches.count > 0, |count| count == matches.count) {
            return Err(Unmet::Count { expected: self.count, found: Found::default() });
        }
        if let Some(WrongText { index, text }) = &matches.wrong_text {
            let expected = self.texts[*index].clone();
            return Err(Unmet::TextOfMatch { number: index + 1, expected, seen: start_of(text) });
        }
        match (&self.single, &matches.single) {
            (None, _) => Ok(String::new()),
            (Some(_), None) => Err(Unmet::SeveralMatches(Found::default())),
            (Some(details), Some(single)) => details.judge(single),
        }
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
        self.value.is_some()
            || self.checked.is_some()
            || self.enabled.is_some()
            || self.attribute.is_some()
            || !self.traits.is_empty()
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
        traits::judge(&self.traits, &single.traits)?;
        if let Some(name) = &self.attribute {
            return single.attribute.clone().ok_or_else(|| Unmet::NoAttribute { name: name.clone() });
        }
        let own = if single.text.is_empty() { single.values.first() } else { Some(&single.text) };
        Ok(kept.or(own.cloned()).unwrap_or_default())
    }
}
