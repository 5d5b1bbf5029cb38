//! How commands, files, checks and services fail.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Failure;
use crate::sys::process::Exit;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandFailure {
    WrongExit { expected: i32, seen: Exit, last_line: Option<String> },
    TimedOut { limit: Duration },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileFailure {
    Exists { name: String },
    Missing { name: String },
    Unreadable { name: String, why: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckFailure {
    Ended(Exit),
    TimedOut {
        limit: Duration,
    },
    /// Its runner reported failures, and it exited with 0.
    HidFailures,
    RanNoTest,
    OnlyPrints,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ServiceFailure {
    SetupEnded(Exit),
    SetupTimedOut {
        limit: Duration,
    },
    NotReady {
        limit: Duration,
        seen: Unready,
        other_port: Option<u16>,
    },
    EndedUnready {
        exit: Exit,
        left_the_foreground: bool,
    },
    /// With no `exit`, its command lives on and nothing listens.
    Died {
        exit: Option<Exit>,
        left_the_foreground: bool,
    },
    StillAnswers,
    /// The service's side of a failed `restart`.
    AfterRestart(Box<Failure>),
    /// The step's side of it.
    NotRestarted {
        name: String,
        cause: Box<Failure>,
    },
    NotRunning {
        name: String,
    },
    AlreadyDead {
        name: String,
    },
}

/// The last that was seen of a service that did not become ready.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unready {
    NothingAt { url: String },
    NothingListens { port: u16, is_fixed: bool },
    Unanswered { url: String },
    Answered { url: String, status: u16 },
    RequestFailed { url: String, why: String },
}
