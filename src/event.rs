//! What happened in a run. These are facts: the verdict and the reports are made from them.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::plan::Task;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Task(Task),
    Feature(usize),
}

#[derive(Clone, Debug)]
pub enum Event {
    Started(Subject),
    /// A service may end twice: ready, and later dead. A feature ends once for each walk.
    Ended(Subject, Box<Ending>),
    Note(String),
    /// For whoever watches the run, and not for its report.
    Waiting(String),
}

#[derive(Clone, Debug)]
pub struct Ending {
    pub outcome: Outcome,
    pub took: Duration,
    pub details: Details,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Passed,
    Failed(Failure),
    /// Not run, because this did not pass.
    Blocked(Subject),
}

#[derive(Clone, Debug, Default)]
pub struct Details {
    /// How many tests a check ran, if its runner said.
    pub tests: Option<u64>,
    /// A check passed earlier on the same inputs, and did not run.
    pub reused: bool,
    /// Why a check that had passed ran again.
    pub rerun: Option<String>,
    /// The time of each step that a walk completed.
    pub steps: Vec<Duration>,
    /// The page as a walk left it, where that was asked for.
    pub screenshot: Option<PathBuf>,
    pub outline: Vec<String>,
    /// An address that a walk judged, where `verify` had not started the code.
    pub foreign: Option<String>,
}

/// What is known of a check before it runs.
pub enum Recall {
    Passed {
        tests: Option<u64>,
    },
    /// With the reason, if it had passed before.
    Run(Option<String>),
}

impl Event {
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Ended(_, ending) if matches!(ending.outcome, Outcome::Failed(_)))
    }
}

impl Ending {
    pub fn new(outcome: Outcome, took: Duration) -> Self {
        Self { outcome, took, details: Details::default() }
    }
}

/// All that someone needs to fix the cause. Its text is clean and masked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// Counted from 1, with flows written out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    pub message: String,
    /// `features.toml:LINE`
    pub location: String,
    /// The step or command that failed.
    pub source: String,
    pub screenshot: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outline: Vec<String>,
    /// Console output and network faults.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub console: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogEnd>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogEnd {
    pub name: String,
    pub path: Option<PathBuf>,
    pub lines: Vec<String>,
}

/// Why a step did not complete.
#[derive(Debug)]
pub enum Halt {
    /// The product did not do what the step says.
    Failed(String),
    /// `verify` could not do its job.
    Error(anyhow::Error),
}

impl Halt {
    pub fn mismatch(summary: impl fmt::Display, expected: impl fmt::Display, seen: impl fmt::Display) -> Self {
        Self::Failed(format!("{summary}\nexpected: {expected}\n    seen: {seen}"))
    }
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Self {
        Self::Error(error)
    }
}

impl From<String> for Halt {
    fn from(message: String) -> Self {
        Self::Failed(message)
    }
}
