//! How a `stub` or a `request` step fails.

use serde::{Deserialize, Serialize};

use super::Failure;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NetworkFailure {
    /// In each, `others` are requests that the page did make.
    NeverHit {
        step: usize,
        pattern: String,
        others: Vec<String>,
    },
    /// With no `expected`, any number but none would do.
    WrongCount {
        step: usize,
        pattern: String,
        expected: Option<usize>,
        seen: usize,
        others: Vec<String>,
    },
    WrongStatus {
        pattern: String,
        expected: u16,
        seen: Option<u16>,
    },
    WrongBody {
        pattern: String,
        cause: Failure,
    },
}
