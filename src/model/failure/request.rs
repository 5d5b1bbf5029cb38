//! How an HTTP step fails.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Failure;
use crate::model::statuses::Statuses;
use crate::model::text::Wanted;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestFailure {
    pub method: String,
    /// From the path on.
    pub address: String,
    pub polled_for: Option<Duration>,
    pub cause: Failure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResponseFailure {
    /// With no `expected`, any 2xx would do.
    WrongStatus {
        expected: Option<Statuses>,
        seen: u16,
        body: String,
    },
    /// `None` stands for no such header.
    WrongHeader {
        name: String,
        expected: Option<Wanted>,
        seen: Option<String>,
    },
    NoHeaderToSave {
        name: String,
    },
    NotSent {
        why: String,
    },
    NoAnswer {
        why: String,
    },
    TimedOut {
        limit: Duration,
    },
    BrokeOff {
        why: String,
    },
    BadEncoding {
        encoding: String,
        why: String,
    },
    BadRedirect {
        location: String,
    },
    EndlessRedirects {
        limit: usize,
    },
}
