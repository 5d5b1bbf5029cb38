//! What one call of `verify try` found. Its JSON is what `--json` prints.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::report::FailureReport;
use super::trace::Request;

#[derive(Default, Serialize, Deserialize)]
pub struct Tried {
    pub exit_code: u8,
    pub notes: Vec<String>,
    /// The new steps up to one that failed, and ahead of them any earlier one that no longer passes.
    pub steps: Vec<TriedStep>,
    /// The whole page, if no step was given.
    pub outline: Vec<String>,
    pub screenshot: Option<PathBuf>,
    /// The steps that `--keep` would write.
    pub path: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct TriedStep {
    pub step: String,
    pub is_on_a_page: bool,
    /// Static files that loaded are left out.
    pub requests: Vec<Request>,
    pub faults: Vec<String>,
    /// Of the page, once it has settled. An action shares them with the assertions that follow it, and the last has them.
    pub changes: Vec<String>,
    /// The start of a body, a file, a command's output or a terminal's screen.
    pub output: Vec<String>,
    pub failure: Option<FailureReport>,
}
