//! What went wrong, with what was expected and what was seen. `report::wording` puts it into words.
//!
//! Text from the product is cut to what a report shows, so a failure is small however large its cause was.

mod content;
mod fault;
mod mail;
mod network;
mod page;
mod process;
mod request;
mod terminal;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::content::{ContentFailure, Json, JsonKind, JsonWish, Stream};
pub use self::fault::{Fault, Position};
pub use self::mail::{Arrival, MailFailure, Unfit};
pub use self::network::NetworkFailure;
pub use self::page::{Ender, Hindrance, PageFailure, Unmet};
pub use self::process::{CheckFailure, CommandFailure, FileFailure, ServiceFailure, Unready};
pub use self::request::{RequestFailure, ResponseFailure};
pub use self::terminal::{ScreenProblem, TerminalFailure};
use super::text::TextFlaw;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    Input(InputFailure),
    Page(Box<PageFailure>),
    Fault(Fault),
    Request(Box<RequestFailure>),
    /// Only inside a `Request`, which says what was asked.
    Response(Box<ResponseFailure>),
    Network(Box<NetworkFailure>),
    Content(Box<ContentFailure>),
    Command(CommandFailure),
    File(FileFailure),
    Check(CheckFailure),
    Service(ServiceFailure),
    Interrupted,
    Mail(Box<MailFailure>),
    Terminal(Box<TerminalFailure>),
}

/// With its variables filled in, a step, check or service makes no sense.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputFailure {
    NoTemporaryFolder {
        why: String,
    },
    LaterService {
        variable: String,
    },
    NotSet {
        variable: String,
    },
    NeverSaved {
        variable: String,
    },
    Expectation(TextFlaw),
    BadAddress {
        address: String,
        why: String,
    },
    BadScheme {
        address: String,
    },
    BadQuery {
        query: String,
        why: String,
    },
    BadBound {
        bound: String,
    },
    BadTotpSecret {
        why: String,
    },
    NoSuchDay {
        variable: String,
    },
    BadHeader {
        name: String,
    },
    BadKeys {
        why: String,
    },
    BadCommand {
        why: String,
    },
    BadClock {
        written: String,
    },
    BadCookie {
        name: String,
    },
    /// A browser goes on using those that it had first.
    OtherCredentials {
        person: String,
    },
    NoFolder(PathBuf),
    NoUpload(PathBuf),
    UnreadableUpload {
        path: PathBuf,
        why: String,
    },
    LargeUpload(PathBuf),
}

/// Why a step, a check or the start of a service did not pass.
#[derive(Debug)]
pub enum RunError {
    /// The product did not do what the manifest says. This is a result.
    Failed(Failure),
    /// `verify` could not do its job.
    CannotJudge(anyhow::Error),
}

impl Failure {
    /// The step that it is about, if that is earlier than the one at which it came to light.
    pub fn earlier_step(&self) -> Option<usize> {
        if let Self::Network(failure) = self
            && let NetworkFailure::NeverHit { step, .. } | NetworkFailure::WrongCount { step, .. } = **failure
        {
            return Some(step);
        }
        if let Self::Terminal(failure) = self
            && let ScreenProblem::Appeared { step, .. } = failure.problem
        {
            return Some(step);
        }
        let Self::Page(failure) = self else { return None };
        match **failure {
            PageFailure::Lapsed { step, .. } | PageFailure::NeverInScope { step, .. } => Some(step),
            _ => None,
        }
    }
}

impl RunError {
    /// Leaves only what is not a result as the error.
    pub fn split<T>(result: Result<T, Self>) -> anyhow::Result<Result<T, Failure>> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Failed(failure)) => Ok(Err(failure)),
            Err(Self::CannotJudge(error)) => Err(error),
        }
    }
}

impl From<anyhow::Error> for RunError {
    fn from(error: anyhow::Error) -> Self {
        Self::CannotJudge(error)
    }
}

impl<T> From<T> for RunError
where
    Failure: From<T>,
{
    fn from(failure: T) -> Self {
        Self::Failed(failure.into())
    }
}

impl From<TextFlaw> for Failure {
    fn from(flaw: TextFlaw) -> Self {
        InputFailure::Expectation(flaw).into()
    }
}

macro_rules! kinds_of_failure {
    ($($variant:ident($kind:ty)),+) => {$(
        impl From<$kind> for Failure {
            fn from(failure: $kind) -> Self {
                Self::$variant(failure.into())
            }
        }
    )+};
}

kinds_of_failure!(
    Input(InputFailure),
    Page(PageFailure),
    Fault(Fault),
    Request(RequestFailure),
    Response(ResponseFailure),
    Network(NetworkFailure),
    Content(ContentFailure),
    Command(CommandFailure),
    File(FileFailure),
    Mail(MailFailure),
    Terminal(TerminalFailure),
    Check(CheckFailure),
    Service(ServiceFailure)
);
