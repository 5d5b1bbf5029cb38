//! What a page showed: the elements that a target found, why it found none, and the outline of the whole.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::failure::Fault;

/// What a target found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub count: usize,
    /// The first few.
    pub elements: Vec<Element>,
    /// The likely reason, if there are none.
    pub miss: Option<Miss>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Element {
    pub tag: String,
    pub text: String,
    /// The text of the row that it stands in.
    pub row: Option<String>,
    /// One that finds it alone, if it is one of several matches.
    #[serde(default)]
    pub target: Option<Value>,
}

/// What an element is or is not, under its key in a `see`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ElementState {
    Focused,
    Editable,
    Selected,
}

impl ElementState {
    pub const ALL: [Self; 3] = [Self::Focused, Self::Editable, Self::Selected];

    pub fn name(self) -> &'static str {
        match self {
            Self::Focused => "focused",
            Self::Editable => "editable",
            Self::Selected => "selected",
        }
    }
}

/// Why a target found nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Miss {
    NoScope,
    TooFew { count: usize },
    Hidden { tag: String },
    InField { tag: String },
    Near { text: String },
    Split,
    Unsuited,
    HasFrames,
    Covered { tag: String, by: String },
    Faint { tag: String },
    NotLoaded { tag: String, source: String },
}

/// Why a person could not use an element.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Obstacle {
    Disabled,
    Moving,
    Unreachable,
    Readonly,
    Unsuitable,
    Covered { by: String },
    NoOption { options: Vec<String> },
}

/// Why there was no document to look at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoDocument {
    BeingReplaced,
    AwaitsStylesheets,
    SeveralFrames(Vec<Element>),
    SeveralRows(Vec<Element>),
    EmptyFrame,
}

/// The page as a walk left it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub screenshot: Option<PathBuf>,
    pub outline: Option<Outline>,
    /// Oldest first, whether they failed the path or not.
    pub console: Vec<ConsoleLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConsoleLine {
    Printed { level: String, text: String },
    Fault(Fault),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub url: String,
    pub title: String,
    pub lines: Vec<OutlineLine>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OutlineLine {
    /// It is in the navigation, or elsewhere outside the main content.
    pub is_aside: bool,
    pub target: Option<ReadyTarget>,
    /// Empty for plain text.
    pub role: String,
    pub text: String,
    pub value: Option<String>,
    pub checked: Option<bool>,
    pub disabled: bool,
    pub css: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadyTarget {
    pub verb: String,
    pub target: Value,
}

/// Asks for a target that finds what one line of an outline is about.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WantedTarget {
    pub line: usize,
    /// Otherwise it is to act on.
    pub is_to_see: bool,
}
