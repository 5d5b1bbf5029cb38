//! How a `mail` step fails.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::text::Wanted;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MailFailure {
    /// `arrived` is some of the `count` mails that came during the walk.
    Missing {
        to: String,
        subject: Option<Wanted>,
        limit: Duration,
        arrived: Vec<Arrival>,
        count: usize,
    },
    Holds {
        to: String,
        forbidden: Wanted,
        line: String,
    },
    SeveralLinks {
        link: Wanted,
        addresses: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    pub to: String,
    pub subject: String,
    pub unfit: Unfit,
}

/// Why a mail is not the one that a step waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unfit {
    Recipient,
    Taken { step: usize },
    Subject,
    Lacks { expected: Wanted, seen: String },
    NoLink { expected: Wanted, seen: Vec<String> },
}
