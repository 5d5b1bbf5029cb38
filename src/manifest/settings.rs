//! The `[settings]` and `[autonomy]` tables.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Serialize;

use super::reader::{self};
use super::schema;
use super::shapes::{DURATION, FLAG, GLOB, STRING};
use super::source::{Problems, Source};
use super::table::{Shape, Table};
use crate::model::surroundings::Device;

pub const SETTINGS: Shape<Settings> =
    Shape { read: |node| node.table(|table| Some(Settings::read(table))), schema: || schema::of_table(Settings::read) };

pub const AUTONOMY: Shape<Autonomy> =
    Shape { read: |node| node.table(|table| Some(Autonomy::read(table))), schema: || schema::of_table(Autonomy::read) };

const BROWSERS: [(&str, BrowserKind); 3] =
    [("chromium", BrowserKind::Chromium), ("chrome", BrowserKind::Chromium), ("firefox", BrowserKind::Firefox)];
const BROWSER: Shape<BrowserKind> = Shape { read: |node| node.choice(&BROWSERS), schema: || schema::choice(&BROWSERS) };

const REQUIREMENTS: [(&str, Option<Requirement>); 4] = [
    ("browser", Some(Requirement::Browser)),
    ("stored", Some(Requirement::Stored)),
    ("shared", Some(Requirement::Shared)),
    ("any", None),
];
const REQUIREMENT: Shape<Option<Requirement>> =
    Shape { read: |node| node.choice(&REQUIREMENTS), schema: || schema::choice(&REQUIREMENTS) };

const EFFORT: Shape<Effort> = Shape {
    read: |node| node.choice(&EFFORTS.map(|effort| (effort.name, effort))),
    schema: || schema::choice(&EFFORTS.map(|effort| (effort.name, effort))),
};

#[derive(Clone, Debug)]
pub struct Settings {
    /// How long a step waits.
    pub timeout: Duration,
    pub parallel: bool,
    pub require: BTreeSet<Requirement>,
    /// A command that is asked about each new path.
    pub reviewer: Option<String>,
    pub browser: BrowserKind,
    pub device: Device,
    pub protect: Vec<String>,
    pub env_file: Option<String>,
}

/// What a path must do, beyond asserting content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Requirement {
    Browser,
    Stored,
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum BrowserKind {
    #[value(alias = "chrome")]
    Chromium,
    Firefox,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(5),
            parallel: false,
            require: BTreeSet::new(),
            reviewer: None,
            browser: BrowserKind::Chromium,
            device: Device::default(),
            protect: vec![],
            env_file: None,
        }
    }
}

impl Settings {
    fn read(table: &Table) -> Self {
        let usual = Self::default();
        Self {
            timeout: table.key("timeout").about("How long a step waits (5s)").one(&DURATION).unwrap_or(usual.timeout),
            parallel: table.key("parallel").about("Walk paths side by side").one(&FLAG).unwrap_or(usual.parallel),
            require: read_require(table).unwrap_or(usual.require),
            reviewer: table
                .key("reviewer")
                .about("A command that may refuse a new path, such as `claude -p`")
                .one(&STRING),
            browser: table.key("browser").one(&BROWSER).unwrap_or(usual.browser),
            device: Device::read(table),
            protect: table.key("protect").about("Globs of files that are part of the contract").list(&GLOB),
            env_file: read_env_file(table),
        }
    }

    /// Reads that key, whatever is wrong with the others.
    pub fn env_file_alone(source: &Source) -> Option<String> {
        reader::document(source, &Problems::default(), |top| top.peek("settings")?.table(read_env_file))?
    }
}

fn read_env_file(table: &Table) -> Option<String> {
    table.key("env_file").about("A file of NAME=value lines, for `{{env.NAME}}`").one(&STRING)
}

/// The key `require`, if the table has it.
pub fn read_require(table: &Table) -> Option<BTreeSet<Requirement>> {
    let words = table.key("require").about("What a path must do to prove a feature").list(&REQUIREMENT);
    table.node.has("require").then(|| words.into_iter().flatten().collect())
}

#[derive(Clone, Debug, Default)]
pub struct Autonomy {
    pub goal: Option<String>,
    pub effort: Option<Effort>,
    /// Patterns of commands that an agent may not run.
    pub gated: Vec<String>,
    /// A command that gets each report on stdin.
    pub notify: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub name: &'static str,
    /// The longest that one cycle may take.
    pub ceiling: Duration,
    /// The tool calls between two recitations of the goal.
    pub calls: u64,
}

const fn effort(name: &'static str, minutes: u64, calls: u64) -> Effort {
    Effort { name, ceiling: Duration::from_mins(minutes), calls }
}

const EFFORTS: [Effort; 5] = [
    effort("economy", 30, 25),
    effort("power", 120, 50),
    effort("turbo", 240, 100),
    effort("long", 480, 100),
    effort("marathon", 1440, 100),
];

impl Autonomy {
    fn read(table: &Table) -> Self {
        Self {
            goal: table.key("goal").one(&STRING),
            effort: table.key("effort").one(&EFFORT),
            gated: table.key("gated").about("Patterns of commands that an agent may not run").list(&STRING),
            notify: table.key("notify").about("A command that gets each report on stdin").one(&STRING),
        }
    }

    /// Reads this table, whatever is wrong with the others.
    pub fn alone(source: &Source) -> Option<Self> {
        reader::document(source, &Problems::default(), |top| top.key("autonomy").one(&AUTONOMY))?
    }

    pub fn effort(&self) -> Effort {
        self.effort.unwrap_or(EFFORTS[1])
    }
}
