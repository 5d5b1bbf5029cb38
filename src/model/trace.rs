//! What taking one step was like: its requests, its faults and where its time went.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::failure::{Failure, Fault};
use super::page::Outline;
use super::signature::Signature;
use super::write::Write;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepTrace {
    /// Counted from 1, with flows written out. Cleanup follows on from the path.
    pub number: usize,
    pub took: Duration,
    pub failure: Option<Failure>,
    /// The server that gave its page or its response, if this run did not start that.
    pub foreign_server: Option<String>,
    pub activity: Activity,
    /// The step as it was written, with its values filled in. Only a walk that keeps details has it.
    pub filled: Option<Value>,
    /// After an assertion that proves a criterion, on such a walk.
    pub screenshot: Option<PathBuf>,
    /// Only a walk that a reviewer will read about has it.
    pub shown: Option<Shown>,
}

/// What the product showed after a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    Page(Outline),
    /// The start of a body, or of what a command printed.
    Text(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// Those that were answered or given up during the step. An earlier one may have begun them.
    pub requests: Vec<Request>,
    /// Those that `allow` tolerates too.
    pub faults: Vec<Fault>,
    pub waits: Vec<Wait>,
    /// The rest is known only on a walk whose requests are intercepted.
    pub writes: Vec<Write>,
    /// The texts that `require` is about, and that a service sent.
    pub served: Vec<Signature>,
    /// The steps whose stubs have faked a success of the product's own.
    pub fakes: Vec<usize>,
}

/// A failure's are part of the JSON report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The number of the step that began it.
    pub step: usize,
    pub method: String,
    pub url: String,
    /// `None` if it got no answer.
    pub status: Option<u16>,
    /// The start of the answer, masked, if the status is 400 or above and the browser handed it over.
    #[serde(default)]
    pub body: Option<String>,
    /// A page asked for it as a script, a style, a font or a picture.
    #[serde(skip)]
    pub is_static: bool,
    #[serde(skip)]
    pub took: Duration,
}

/// How much a request may have to do with a failure, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Read,
    /// Leaving a page cancels these.
    UnansweredRead,
    RefusedRead,
    Write,
    FailedWrite,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub awaited: Awaited,
    pub took: Duration,
    /// The step went on without it.
    pub gave_up: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Awaited {
    /// A clean profile, and the browser itself if it had not started.
    Browser,
    NextPage,
    Loading,
    Request {
        method: String,
        url: String,
    },
    /// Calls to one endpoint, each following the last.
    Polling {
        method: String,
        url: String,
    },
    Timers,
    /// The tasks that the page had queued.
    Scripts,
    /// The end of all that, on a page where something always follows.
    Calm,
    /// The page, to be as the step needs it.
    Target,
    /// The page, to handle input.
    Input,
    Dialog,
    Download,
    Command,
    File,
    Restart,
    Mail,
    Terminal,
}

impl Request {
    pub fn is_a_write(&self) -> bool {
        !matches!(&*self.method, "GET" | "HEAD" | "OPTIONS")
    }

    pub fn was_refused(&self) -> bool {
        self.status >= Some(400)
    }

    /// A static file that loaded.
    pub fn is_noise(&self) -> bool {
        self.is_static && self.weight() == Weight::Read
    }

    /// It asked the same, and got the same status.
    pub fn is_like(&self, other: &Self) -> bool {
        self.method == other.method && self.url == other.url && self.status == other.status
    }

    pub fn weight(&self) -> Weight {
        match (self.is_a_write(), self.status) {
            (true, Some(..400)) => Weight::Write,
            (true, _) => Weight::FailedWrite,
            (false, Some(..400)) => Weight::Read,
            (false, Some(_)) => Weight::RefusedRead,
            (false, None) => Weight::UnansweredRead,
        }
    }
}

impl Activity {
    pub fn add(&mut self, more: Self) {
        self.requests.extend(more.requests);
        self.faults.extend(more.faults);
        self.writes.extend(more.writes);
        self.served.extend(more.served);
        self.fakes.extend(more.fakes);
        more.waits.into_iter().for_each(|wait| self.add_wait(wait));
    }

    /// Waits for the same thing add up.
    pub fn add_wait(&mut self, wait: Wait) {
        match self.waits.iter_mut().find(|earlier| earlier.awaited == wait.awaited) {
            Some(earlier) => {
                earlier.took += wait.took;
                earlier.gave_up |= wait.gave_up;
            }
            None => self.waits.push(wait),
        }
    }
}
