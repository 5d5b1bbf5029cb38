//! What happened in a run. These are facts: the verdict and the reports are made from them.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::challenge;
use super::failure::Failure;
use super::page::Scene;
use super::trace::{Request, StepTrace};

/// By its index in the plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Check(usize),
    Service(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Task(Task),
    Feature(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started(Subject),
    /// The steps of a walk come before its ending.
    Step {
        feature: usize,
        trace: Box<StepTrace>,
    },
    /// A service may end twice: ready, and later dead. A feature ends once for each walk.
    Ended(Subject, Box<Ending>),
    /// A path is about to be walked again, with that step broken.
    Challenging {
        feature: usize,
        kind: challenge::Kind,
        step: usize,
    },
    /// A service that is not ready yet listens on a port other than its own.
    ListensElsewhere {
        service: usize,
        port: u16,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub outcome: Outcome,
    pub took: Duration,
    pub details: Details,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed(Box<FailureDetails>),
    /// Not run, because this did not pass.
    Blocked(Subject),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// How many tests a check ran, if its runner said.
    pub tests: Option<u64>,
    /// A check passed earlier on the same inputs, and did not run.
    pub reused: bool,
    /// Why a check that had passed ran again.
    pub rerun: Option<String>,
    /// The page as a walk left it, where that was asked for.
    pub scene: Scene,
}

/// A failure, with all that someone needs to fix its cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailureDetails {
    pub failure: Failure,
    /// As a `StepTrace` counts it.
    pub step: Option<usize>,
    pub scene: Scene,
    pub logs: Vec<LogEnd>,
    pub prelude: Prelude,
}

/// What went before a path's failure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prelude {
    pub requests: Vec<Request>,
    pub standouts: Standouts,
    /// Only a walk for an HTML report has them.
    pub screens: Vec<Screen>,
}

/// Lines of a page's text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Standouts {
    /// Since the last action in that document.
    pub changed: Vec<String>,
    /// The page styles them as errors.
    pub errors: Vec<String>,
}

/// The page as an action found it, or as an assertion held on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    pub step: usize,
    pub screenshot: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogEnd {
    pub name: String,
    pub path: Option<PathBuf>,
    pub lines: Vec<String>,
}

impl Event {
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Ended(_, ending) if ending.failure().is_some())
    }

    pub fn ending(&self) -> Option<(Subject, &Ending)> {
        match self {
            Self::Ended(subject, ending) => Some((*subject, ending)),
            _ => None,
        }
    }
}

impl Ending {
    pub fn new(outcome: Outcome, took: Duration) -> Self {
        Self { outcome, took, details: Details::default() }
    }

    pub fn has_passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    pub fn failure(&self) -> Option<&FailureDetails> {
        match &self.outcome {
            Outcome::Failed(details) => Some(details),
            _ => None,
        }
    }
}

impl Outcome {
    /// For a failure that no step and no page goes with.
    pub fn failed(failure: Failure, logs: Vec<LogEnd>) -> Self {
        Self::Failed(Box::new(FailureDetails {
            failure,
            step: None,
            scene: Scene::default(),
            logs,
            prelude: Prelude::default(),
        }))
    }
}

impl Task {
    pub fn service(&self) -> Option<usize> {
        if let Self::Service(service) = self { Some(*service) } else { None }
    }
}
