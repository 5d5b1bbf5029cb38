//! The assertions: `see`, `not_see`, `url` and `title`.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::json;
use url::Url;

use super::look::{Deadline, Sight};
use super::page::Page;
use super::protocol::{self, Age, Answer, Matches, Purpose, Question, Single, Whereabouts};
use super::settle::Calm;
use crate::event::Halt;
use crate::manifest::target::Sought;
use crate::manifest::text::Wanted;
use crate::text::{self, plural, quote};

/// A `see` step with its variables filled in.
pub struct Expectation {
    pub target: Sought,
    pub count: Option<usize>,
    pub text: Option<Wanted>,
    pub value: Option<Wanted>,
    pub checked: Option<bool>,
    pub enabled: Option<bool>,
    pub attribute: Option<String>,
    pub needs_single_match: bool,
    /// No other assertion about the page comes next, so this is the state that the path vouches for.
    pub is_last_look: bool,
}

/// What was expected, and what was seen if that takes more words than the list of matches.
type Unmet = (String, Option<String>);

impl Expectation {
    pub fn absence_of(target: Sought) -> Self {
        let count = Some(0);
        Self {
            target,
            count,
            text: None,
            value: None,
            checked: None,
            enabled: None,
            attribute: None,
            needs_single_match: false,
            is_last_look: false,
        }
    }

    fn question(&self) -> Question {
        let is_about_a_control =
            self.value.is_some() || self.checked.is_some() || self.enabled.is_some() || self.attribute.is_some();
        let purpose = if is_about_a_control { Purpose::Inspect } else { Purpose::See };
        Question {
            text: self.text.as_ref().map(protocol::wanted),
            attribute: self.attribute.clone(),
            ..Question::new(&self.target, purpose)
        }
    }

    /// Gives the value that `save` keeps.
    fn judge(&self, matches: &Matches) -> Result<String, Unmet> {
        match (self.count, &matches.single) {
            (Some(0), _) if matches.count > 0 => Err(("no visible match".into(), None)),
            (Some(count), _) if count != matches.count => Err((format!("exactly {}", plural(count, "match")), None)),
            (None, _) if matches.count == 0 => Err(("a visible match".into(), None)),
            _ if !self.needs_single_match => Ok(String::new()),
            (_, None) => Err(("a single match; narrow the target with `in` or `nth`".into(), None)),
            (_, Some(single)) => self.judge_single(single).map_err(|(expected, seen)| (expected, Some(seen))),
        }
    }

    fn judge_single(&self, single: &Single) -> Result<String, (String, String)> {
        let mut kept = single.captured.clone();
        if let Some(wanted) = &self.text {
            let captured =
                single.text_captured.clone().ok_or_else(|| (format!("the text {wanted}"), quote(&single.text)))?;
            kept = matches!(wanted, Wanted::Matches(_)).then_some(captured).or(kept);
        }
        if let Some(wanted) = &self.value {
            let seen = || single.values.first().map_or("an element that has no value".into(), |value| quote(value));
            let found = single.values.iter().find_map(|value| wanted.find(value));
            kept = Some(found.ok_or_else(|| (format!("the value {wanted}"), seen()))?.to_owned());
        }
        for (name, wanted, seen) in
            [("checked", self.checked, single.checked), ("enabled", self.enabled, Some(single.enabled))]
        {
            if let Some(wanted) = wanted.filter(|wanted| Some(*wanted) != seen) {
                let seen = seen.map_or("an element that cannot be checked".into(), |seen| format!("{name} = {seen}"));
                return Err((format!("{name} = {wanted}"), seen));
            }
        }
        if let Some(name) = &self.attribute {
            return single
                .attribute
                .clone()
                .ok_or_else(|| (format!("an attribute `{name}`"), "an element without it".into()));
        }
        let own = if single.text.is_empty() { single.values.first() } else { Some(&single.text) };
        Ok(kept.or(own.cloned()).unwrap_or_default())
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
}

/// Whether the page has settled since an assertion began to hold.
#[derive(Clone, Copy, PartialEq)]
enum Settling {
    NotYet,
    Done,
    /// It had, and then the assertion stopped holding.
    Undone,
}

impl Settling {
    fn start_over(&mut self) {
        if *self == Self::Done {
            *self = Self::Undone;
        }
    }
}

impl Page {
    pub async fn see(&self, expectation: &Expectation, limit: Duration) -> Result<String, Halt> {
        let (question, mut deadline, mut settling) = (expectation.question(), Deadline::new(limit), Settling::NotYet);
        loop {
            let sight = self.look(&question, &mut deadline).await?;
            let (expected, seen) = match sight.as_ref().map(|sight| (sight, expectation.judge(&sight.matches))) {
                Ok((sight, Ok(kept))) => {
                    let Some(calm) = expectation.must_outlast(sight).filter(|_| settling != Settling::Done) else {
                        return Ok(kept);
                    };
                    self.settle_for_another_look(calm, &mut settling, &mut deadline).await?;
                    continue;
                }
                _ if !deadline.has_passed() => {
                    settling.start_over();
                    continue;
                }
                Ok((_, Err((expected, Some(seen))))) => (expected, seen),
                Ok((sight, Err((expected, None)))) => (expected, self.describe(sight).await),
                Err(why) => ("a page to look at".into(), why.clone()),
            };
            let (target, limit) = (&expectation.target, text::limit(limit));
            let summary = match expectation.count {
                Some(0) => format!("{target} was still there after {limit}"),
                _ => format!("did not see {target} within {limit}"),
            };
            return Err(Halt::mismatch(summary, expected, seen));
        }
    }

    async fn settle_for_another_look(
        &self,
        calm: Calm,
        settling: &mut Settling,
        deadline: &mut Deadline,
    ) -> Result<(), Halt> {
        // Only the first time is free, so that a page that flickers for ever runs out of time.
        if std::mem::replace(settling, Settling::Done) == Settling::NotYet {
            deadline.excluding(self.settle(calm)).await?;
        } else {
            self.settle(calm).await?;
        }
        deadline.answer_at_once();
        Ok(())
    }

    pub async fn expect_url(&self, wanted: &Wanted, limit: Duration) -> Result<(), Halt> {
        let holds = |place: &Whereabouts| Url::parse(&place.url).is_ok_and(|url| is_at(&url, wanted));
        self.expect_place(None, limit, holds).await?.map_err(|place| {
            Halt::mismatch(
                format!("the address was not right within {}", text::limit(limit)),
                wanted,
                quote(&place.url),
            )
        })
    }

    pub async fn expect_title(&self, wanted: &Wanted, limit: Duration) -> Result<(), Halt> {
        self.expect_place(Some(wanted), limit, |place| place.title_matches).await?.map_err(|place| {
            Halt::mismatch(
                format!("the title was not right within {}", text::limit(limit)),
                wanted,
                quote(&place.title),
            )
        })
    }

    async fn expect_place(
        &self,
        title: Option<&Wanted>,
        limit: Duration,
        holds: impl Fn(&Whereabouts) -> bool,
    ) -> Result<Result<(), Whereabouts>, Halt> {
        let (mut deadline, mut last, mut settling) = (Deadline::new(limit), Whereabouts::default(), Settling::NotYet);
        while settling == Settling::Done || !deadline.has_passed() {
            self.await_navigation().await?;
            let patience = deadline.patience(json!({ "title": title.map(protocol::wanted) }));
            let Some(Answer { seen }) = self.call::<Answer<Whereabouts>>(&self.tab()?, "where", patience).await? else {
                settling.start_over();
                continue;
            };
            if holds(&seen) && (settling == Settling::Done || !seen.is_old) {
                return Ok(Ok(()));
            } else if holds(&seen) {
                self.settle_for_another_look(Calm::Timers, &mut settling, &mut deadline).await?;
            } else {
                settling.start_over();
            }
            last = seen;
        }
        Ok(Err(last))
    }
}

/// Compares the path, and the origin, query and fragment where `wanted` gives them.
fn is_at(url: &Url, wanted: &Wanted) -> bool {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let text = match wanted {
        Wanted::Plain(text) | Wanted::Equals(text) => text,
        Wanted::Matches(pattern) => {
            return [url.path(), &url[url::Position::BeforePath..], url.as_str()]
                .iter()
                .any(|it| pattern.is_match(&decoded(it)));
        }
    };
    let base = if text.starts_with(['?', '#']) { Ok(url.clone()) } else { url.join("/") };
    let Ok(expected) = base.and_then(|base| base.join(text)) else { return false };
    let pairs = |url: &Url| {
        let mut pairs: Vec<_> = url.query_pairs().into_owned().collect();
        pairs.sort();
        pairs
    };
    crate::net::same_site(url, &expected)
        && decoded(url.path()) == decoded(expected.path())
        && (expected.query().is_none() || pairs(url) == pairs(&expected))
        && expected.fragment().is_none_or(|fragment| decoded(fragment) == decoded(url.fragment().unwrap_or_default()))
}
