//! What goes wrong in a page, whichever step is being taken.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::sys::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Exception {
        message: String,
        place: Option<String>,
        /// The file and line that a source map gives. It is looked up once the exception has failed a path.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        original: Option<String>,
        /// Innermost first.
        #[serde(skip)]
        stack: Vec<Position>,
    },
    PageAnswered {
        url: String,
        status: u16,
    },
    RequestAnswered {
        method: String,
        url: String,
        status: u16,
    },
    RequestFailed {
        method: String,
        url: String,
        error: String,
    },
    RequestUnanswered {
        method: String,
        url: String,
        limit: Duration,
    },
    /// The path ended on it.
    Blank {
        url: String,
    },
    /// A script or a stylesheet.
    CodeAnswered {
        url: String,
        status: u16,
    },
    HtmlForStylesheet {
        url: String,
    },
    /// The browser refused a script or a stylesheet that the network had brought.
    CodeRefused {
        url: String,
    },
    Dialog {
        kind: String,
        message: String,
    },
}

/// In a script as it was served, counted from 0.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Position {
    pub url: String,
    #[serde(rename = "lineNumber")]
    pub line: u32,
    #[serde(rename = "columnNumber")]
    pub column: u32,
}

/// These words stand here, and not with those of other failures, since a manifest's `allow` is matched against them.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exception { message, place, original, .. } => match (original, place) {
                (None, None) => write!(f, "uncaught exception: {message}"),
                (Some(place), None) | (None, Some(place)) => write!(f, "uncaught exception: {message} at {place}"),
                (Some(original), Some(place)) => write!(f, "uncaught exception: {message} at {original} ({place})"),
            },
            Self::PageAnswered { url, status } => write!(f, "the page {url} answered {status}"),
            Self::RequestAnswered { method, url, status } => write!(f, "{method} {url} answered {status}"),
            Self::RequestFailed { method, url, error } => write!(f, "{method} {url} failed: {error}"),
            Self::RequestUnanswered { method, url, limit } => {
                write!(f, "{method} {url} was not answered within {}", text::limit(*limit))
            }
            Self::Blank { url } => write!(f, "the path ends on a page with nothing drawn, {url}"),
            Self::CodeAnswered { url, status } => write!(f, "{url} did not load: it answered {status}"),
            Self::HtmlForStylesheet { url } => {
                write!(f, "{url} did not load: the server sent an HTML page in its place")
            }
            Self::CodeRefused { url } => write!(f, "{url} did not load, or something that it imports did not"),
            Self::Dialog { kind, message } => {
                write!(
                    f,
                    "an unexpected {kind} dialog said {}; a step with `dialog` can expect it",
                    text::quote(message)
                )
            }
        }
    }
}

impl Fault {
    pub fn is_about(&self, address: &str) -> bool {
        match self {
            Self::PageAnswered { url, .. }
            | Self::RequestAnswered { url, .. }
            | Self::RequestFailed { url, .. }
            | Self::RequestUnanswered { url, .. }
            | Self::Blank { url }
            | Self::CodeAnswered { url, .. }
            | Self::HtmlForStylesheet { url }
            | Self::CodeRefused { url } => url == address,
            Self::Exception { message, .. } => message.contains(address),
            Self::Dialog { .. } => false,
        }
    }
}
