//! How a browser step fails.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::page::{Element, ElementState, Found, NoDocument, Obstacle};
use crate::model::target::Sought;
use crate::model::text::Wanted;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PageFailure {
    /// `verb` is the manifest's, or `choose` or `drop` for the second half of one.
    CouldNotAct {
        verb: String,
        target: Sought,
        limit: Duration,
        hindrance: Hindrance,
    },
    NotSeen {
        target: Sought,
        limit: Duration,
        unmet: Unmet,
    },
    StillThere {
        target: Sought,
        limit: Duration,
        unmet: Unmet,
    },
    WrongAddress {
        expected: Wanted,
        seen: String,
        limit: Duration,
    },
    WrongTitle {
        expected: Wanted,
        seen: String,
        limit: Duration,
    },
    /// `expected` says whether the last action had to bring another document.
    WrongDocument {
        expected: bool,
    },
    /// `seen` is `None` if the page has copied nothing.
    WrongClipboard {
        expected: Wanted,
        seen: Option<String>,
        limit: Duration,
    },
    WrongFileName {
        expected: Wanted,
        seen: String,
    },
    /// The assertion of `step` held, and did not once the page had settled.
    Lapsed {
        step: usize,
        ender: Ender,
        now: Box<Self>,
    },
    /// The `in` of the absence at `step` matched nothing at any time in the path.
    NeverInScope {
        step: usize,
        target: Sought,
    },
    /// `seen` is `None` if no page was loaded.
    WrongStatus {
        expected: u16,
        seen: Option<u16>,
    },
    NoDialog {
        limit: Duration,
    },
    /// It is among the feature's `never`.
    Forbidden(Wanted),
    NoPage {
        person: String,
    },
    NoEarlierPage,
    NoLaterPage,
    StorageNotSet {
        why: String,
    },
    CouldNotGo {
        why: String,
    },
    NextPageLate {
        limit: Duration,
    },
    StillLoading {
        limit: Duration,
    },
    FilesRefused {
        why: String,
    },
    DownloadNotSaved {
        path: PathBuf,
        why: String,
    },
    BadSelector {
        why: String,
    },
    Unreadable {
        why: String,
    },
    TooLarge {
        limit: Duration,
    },
    LastTabClosed,
    Frozen {
        limit: Duration,
    },
    Crashed,
}

/// What ended an assertion that had to last.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ender {
    Answer,
    Refusal,
    Script,
    Departure,
}

/// What kept an action from being done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hindrance {
    NoDocument(NoDocument),
    NoMatch(Found),
    SeveralMatches(Found),
    Obstructed {
        element: Option<Element>,
        obstacle: Obstacle,
    },
    /// It changed between each look and the input.
    Restless,
    /// A box did not become `checked`.
    Unchanged {
        checked: bool,
    },
    Rejected {
        value: String,
    },
    /// The keys would not have reached it.
    Unfocused,
    /// A slider's keys did not bring it to the value.
    OutOfReach {
        value: String,
        nearest: String,
    },
    NoFileInput,
    NoDownload,
    BrokenDownload {
        how: String,
    },
}

/// The part of a `see` that did not hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unmet {
    NoDocument(NoDocument),
    /// With no `expected`, any number but none would do.
    Count {
        expected: Option<usize>,
        found: Found,
    },
    SeveralMatches(Found),
    Text {
        expected: Wanted,
        seen: String,
    },
    Value {
        expected: Wanted,
        seen: Option<String>,
    },
    Checked {
        expected: bool,
        seen: Option<bool>,
    },
    Enabled {
        expected: bool,
    },
    NoAttribute {
        name: String,
    },
    /// `None` stands for its absence.
    Attribute {
        name: String,
        expected: Option<Wanted>,
        seen: Option<String>,
    },
    Class {
        expected: Wanted,
        seen: String,
    },
    Style {
        name: String,
        expected: Wanted,
        seen: String,
    },
    /// `seen` is `None` for an element that cannot be in that state.
    State {
        state: ElementState,
        expected: bool,
        seen: Option<bool>,
    },
    /// The first of the `texts` that its match, counted from 1, does not have.
    TextOfMatch {
        number: usize,
        expected: Wanted,
        seen: String,
    },
}
