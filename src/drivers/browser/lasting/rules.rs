//! Whether an assertion that no longer holds was allowed to end: a pure function of what the page told.
//!
//! Moments are milliseconds since 1970 by the page's real clock, and spans are milliseconds.

use serde::Deserialize;

use crate::drivers::browser::protocol::float;
use crate::model::failure::Ender;

/// What goes sooner than this was a flicker, and nobody could have read it.
const LEAST_TIMER: f64 = 100.0;
/// A library passes an answer through short timers, and an animation, before the page shows it.
const LEAST_TIMER_AFTER_ANSWER: f64 = 500.0;
/// An action that takes away what was there before may let it fade first.
const LEAST_TIMER_FOR_OLD_CONTENT: f64 = 1000.0;

/// When an assertion was seen to hold, and since when its matches had been there.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_field_names, reason = "they are moments")]
pub struct Mark {
    #[serde(deserialize_with = "float")]
    pub seen_at: f64,
    #[serde(deserialize_with = "float")]
    pub added_at: f64,
    /// The same, or later if an attribute around them has changed since.
    #[serde(deserialize_with = "float")]
    pub changed_at: f64,
    /// When the last action on the document began, or zero.
    #[serde(deserialize_with = "float")]
    pub acted_at: f64,
}

/// Why some of the page's code ran: input, an answer or loading, and then perhaps timers.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cause {
    pub at: f64,
    pub is_answer: bool,
    /// The answer was 400 or above, or the request failed.
    pub is_refusal: bool,
    pub by_action: bool,
    /// The delays of the timers since.
    pub waited: f64,
    /// The delays of the timers that led to the request.
    pub earlier: f64,
    /// For a turn of a loop that is older than the action: the answer that came since its last turn.
    pub draws: Option<Drawn>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Drawn {
    pub at: f64,
    pub is_refusal: bool,
    pub waited: f64,
}

/// What took an assertion's matches away.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lapse {
    /// `None` if only time had passed.
    pub cause: Option<Cause>,
    /// The page had gone to another address.
    pub has_moved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Presence,
    /// Also a count that has since grown.
    Absence,
    Address,
}

/// An assertion of the row, as it was when it passed.
#[derive(Clone, Copy, Debug)]
pub struct Passed {
    pub kind: Kind,
    pub mark: Mark,
    /// Its step had to wait for it.
    pub was_false: bool,
}

impl Mark {
    pub fn is_new(&self) -> bool {
        self.acted_at > 0.0 && self.changed_at >= self.acted_at
    }
}

impl Cause {
    /// A loop is no timer of the content's own, if it only drew an answer that came after that content.
    fn behind(self, mark: &Mark) -> Self {
        let Some(Drawn { at, is_refusal, waited }) = self.draws.filter(|drawn| drawn.at > mark.changed_at) else {
            return self;
        };
        Self { at, is_answer: true, is_refusal, by_action: true, waited, ..Self::default() }
    }
}

/// What ended it, unless it was allowed to end. `later` are those after it in its row.
pub fn blame(own: &Passed, later: &[Passed], lapse: Option<Lapse>) -> Option<Ender> {
    let Some(lapse) = lapse else {
        return (!later.iter().any(|later| came_after(own, later))).then_some(Ender::Departure);
    };
    let lapse = Lapse { cause: lapse.cause.map(|cause| cause.behind(&own.mark)), ..lapse };
    if later.iter().any(|later| gave_way(own, later, lapse.cause)) || went_by_a_timer(own, lapse) {
        return None;
    }
    Some(match lapse.cause {
        Some(cause) if cause.is_refusal => Ender::Refusal,
        Some(cause) if cause.is_answer => Ender::Answer,
        _ => Ender::Script,
    })
}

fn came_after(own: &Passed, later: &Passed) -> bool {
    later.was_false || (later.kind != Kind::Absence && later.mark.added_at > own.mark.seen_at)
}

fn gave_way(own: &Passed, later: &Passed, cause: Option<Cause>) -> bool {
    // A spinner leaves with a refusal too, and that is no reason for a row to be rolled back.
    let hides_a_refusal = later.kind == Kind::Absence && cause.is_some_and(|cause| cause.is_refusal);
    came_after(own, later) && cause.is_none_or(|cause| cause.at <= later.mark.seen_at) && !hides_a_refusal
}

fn went_by_a_timer(own: &Passed, Lapse { cause, has_moved }: Lapse) -> bool {
    // A timer takes things away. What one brings, on the same page, is there to be seen.
    if own.kind == Kind::Absence && !has_moved {
        return false;
    }
    let Some(cause) = cause else { return true };
    let is_a_redirect = has_moved && own.kind != Kind::Address;
    // To be sent away from the address that was opened is the work of opening it.
    let is_by_the_step = cause.by_action || own.kind == Kind::Address;
    let is_the_actions_work = is_by_the_step && cause.at >= own.mark.acted_at && !own.mark.is_new();
    let least = if is_the_actions_work && !is_a_redirect { LEAST_TIMER_FOR_OLD_CONTENT } else { LEAST_TIMER };
    let is_a_later_answer = cause.is_answer && cause.at > own.mark.changed_at;
    if !is_a_later_answer {
        return cause.waited >= least;
    }
    // A router fetches the next page before it shows that.
    let is_a_delayed_redirect = has_moved && cause.earlier >= least;
    !cause.is_refusal && (is_a_delayed_redirect || cause.waited >= least.max(LEAST_TIMER_AFTER_ANSWER))
}
