//! Breaking a feature on purpose, to learn whether its path would notice.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::write::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The action is left out.
    Idle,
    /// Its writes never arrive, and are answered 503.
    Refused,
    /// Its writes never arrive, and are answered as they were in the first walk.
    Lost,
}

/// What a feature can be excused from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Waiver {
    Idle,
    Refused,
    Lost,
    /// The rule that no stub may fake a success of the product's own.
    Stub,
}

/// One way to break one action.
#[derive(Clone, Debug, PartialEq)]
pub struct Break {
    pub kind: Kind,
    /// The action's number.
    pub step: usize,
    /// The last step that may notice. A path that gets past it has missed.
    pub until: usize,
    /// From the first walk: those that must not arrive.
    pub writes: Vec<Write>,
    /// The service said no to them, so `refused` has it say yes.
    pub was_turned_down: bool,
    /// The assertions on the page that a lost form leads to. They may be about a message that only its server can show.
    pub on_the_next_page: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    Caught,
    Missed,
    /// The path failed before the break, or never made the write.
    Inconclusive,
}

/// A break that was tried. It is part of the JSON report and of stored state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Challenge {
    pub kind: Kind,
    pub step: usize,
    pub result: Finding,
    /// The step that failed, or else the last that was taken.
    pub ended_at: usize,
    /// Such as `POST /cards/*`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub endpoints: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_turned_down: bool,
}

/// What a second reader said of a path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opinion {
    pub accept: bool,
    #[serde(default)]
    pub why: String,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Idle, Self::Refused, Self::Lost];

    pub fn waiver(self) -> Waiver {
        match self {
            Self::Idle => Waiver::Idle,
            Self::Refused => Waiver::Refused,
            Self::Lost => Waiver::Lost,
        }
    }

    pub fn name(self) -> &'static str {
        self.waiver().name()
    }
}

impl Waiver {
    pub const ALL: [Self; 4] = [Self::Idle, Self::Refused, Self::Lost, Self::Stub];

    /// As `waive` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Refused => "refused",
            Self::Lost => "lost",
            Self::Stub => "stub",
        }
    }
}

impl Break {
    pub fn new(kind: Kind, step: usize, until: usize, writes: Vec<Write>) -> Self {
        Self { kind, step, until, writes, was_turned_down: false, on_the_next_page: 0..0 }
    }

    pub fn with_result(&self, result: Finding, ended_at: usize) -> Challenge {
        let Self { kind, step, was_turned_down, .. } = *self;
        Challenge { kind, step, result, ended_at, endpoints: self.endpoints(), was_turned_down }
    }
    /// Those of the action's own writes.
    pub fn endpoints(&self) -> Vec<String> {
        let own = self.writes.iter().filter(|write| write.step == self.step);
        let endpoints: indexmap::IndexSet<_> = own.map(|write| write.endpoint.clone()).collect();
        endpoints.into_iter().collect()
    }
}
