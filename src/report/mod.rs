//! Ways to show a run. Every one is made from the same `Report`, so none can disagree with the exit code.

mod abridged;
pub mod dossier;
pub mod failure;
pub mod files;
pub mod github;
pub mod html;
pub mod junit;
mod log;
pub mod progress;
pub mod prove;
pub mod terminal;
pub mod tried;
pub mod wording;

use crate::model::report::{Status, Verdict};

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Flaky => "flaky",
            Self::Unproven => "unproven",
            Self::Blocked => "blocked",
            Self::Held => "held",
            Self::Skipped => "skipped",
        }
    }
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Failed => "failed",
            Self::Held => "held",
            Self::Partial => "partial",
            Self::Done => "done",
        }
    }
}
