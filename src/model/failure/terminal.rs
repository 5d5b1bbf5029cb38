//! How a step on a terminal fails.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::text::Wanted;
use crate::sys::process::Exit;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TerminalFailure {
    pub problem: ScreenProblem,
    /// Its lines, as they were then.
    pub screen: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScreenProblem {
    /// With no `count`, any number but none would do. `exit` is set if the program is over.
    Unseen {
        expected: Wanted,
        count: Option<usize>,
        seen: usize,
        limit: Duration,
        exit: Option<Exit>,
    },
    /// It is there only as the terminal's echo of what was typed, or in the colour behind it.
    NotShownByTheProgram {
        expected: Wanted,
    },
    StillShown {
        forbidden: Wanted,
        limit: Duration,
    },
    /// What that `step` found absent has come since.
    Appeared {
        forbidden: Wanted,
        step: usize,
    },
    Never {
        forbidden: Wanted,
    },
    Blank {
        limit: Duration,
    },
    /// Before input, or badly with no step to expect that.
    Over(Exit),
    TakesNoInput {
        limit: Duration,
    },
    StillRunning {
        expected: i32,
        limit: Duration,
    },
    OtherExit {
        expected: i32,
        seen: Exit,
    },
    NoTerminal,
}
