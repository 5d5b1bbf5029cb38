//! One step of a path: its verb, and what every kind of step shares.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::HeaderName;
use serde_json::Value;

use super::browser_step::{self, BrowserStep};
use super::command_step::{FileStep, RunStep};
use super::http_step::{self, HttpStep};
use super::reader::{Node, Table};
use super::source::{Named, Span};
use super::template::{self, Template};
use super::text::Text;

#[derive(Debug)]
pub struct Step {
    pub kind: Kind,
    pub timeout: Option<Duration>,
    pub span: Span,
    pub variables: Vec<Named>,
    /// The step as it was written, for reports.
    pub written: Value,
}

#[derive(Debug)]
pub enum Kind {
    Browser(BrowserStep),
    Http(Box<HttpStep>),
    Run(Box<RunStep>),
    File(FileStep),
    Restart(Named),
    As { person: Template, headers: Vec<(HeaderName, Template)> },
}

/// An item of a `steps` list.
#[derive(Debug)]
pub enum Entry {
    Step(Arc<Step>),
    /// Its `timeout` serves the flow's steps that have none.
    Call {
        flow: Named,
        with: Vec<Argument>,
        timeout: Option<Duration>,
    },
}

#[derive(Debug)]
pub struct Argument {
    pub name: String,
    pub value: Value,
    pub variables: Vec<Named>,
}

fn verbs() -> impl Iterator<Item = &'static str> {
    browser_step::VERBS.into_iter().chain(http_step::VERBS).chain(["run", "file", "restart", "as", "flow"])
}

impl Entry {
    pub fn read(node: Node) -> Option<Self> {
        if !node.is_table() {
            return node.refuse("a step is a table, such as `{ open = \"/\" }`", Some("prose belongs in `criteria`"));
        }
        let verb = find_verb(node)?;
        node.table(|table| {
            table.get(verb.key);
            let timeout = table.read("timeout", Node::duration);
            let kind = match verb.key {
                "flow" => return Self::read_call(verb, table, timeout),
                "run" => Kind::Run(Box::new(RunStep::read(verb, table)?)),
                "file" => Kind::File(FileStep::read(verb, table)?),
                "restart" => Kind::Restart(verb.named()?),
                "as" => Kind::As { headers: http_step::read_headers(table), person: verb.filled_template()? },
                key if http_step::VERBS.contains(&key) => Kind::Http(Box::new(HttpStep::read(verb, table)?)),
                _ => Kind::Browser(BrowserStep::read(verb, table)?),
            };
            let (span, variables) = (verb.key_name().span, node.variables());
            Some(Self::Step(Arc::new(Step { kind, timeout, span, variables, written: node.data()? })))
        })
    }

    fn read_call(verb: Node, table: &Table, timeout: Option<Duration>) -> Option<Self> {
        let argument = |entry: Node| {
            Some(Argument { name: read_name(entry, entry.key)?, value: entry.data()?, variables: entry.variables() })
        };
        let with = table.map("with", argument);
        Some(Self::Call { flow: verb.named()?, with, timeout })
    }
}

fn find_verb(step: Node) -> Option<Node> {
    let entries = step.entries();
    let is_verb = |key| verbs().any(|verb| verb == key) && !(key == "file" && step.has("upload"));
    let mut found = entries.iter().filter(|entry| is_verb(entry.key));
    match (found.next(), found.next(), entries.first()) {
        (Some(verb), None, _) => Some(*verb),
        (Some(first), Some(second), _) => step.refuse(
            format!("a step has one verb, and this one has `{}` and `{}`", first.key, second.key),
            Some("make two steps of it"),
        ),
        (None, _, None) => step.refuse("this step is empty", None),
        (None, _, Some(first)) if matches!(first.key, "sleep" | "wait" | "pause") => step.refuse(
            "there is no sleep step",
            Some("`see` what you are waiting for; every step waits, up to its `timeout`"),
        ),
        (None, _, Some(first)) => {
            let misspelt = entries.iter().find(|entry| crate::text::suggest(entry.key, verbs()).is_some());
            step.problems.unknown("verb", &misspelt.unwrap_or(first).key_name(), verbs());
            None
        }
    }
}

pub fn read_status(node: Node) -> Option<u16> {
    node.number(100..=599)
}

/// The name of a new variable.
pub fn read_name(node: Node, name: &str) -> Option<String> {
    if matches!(name, "unique" | "tmp") {
        node.refuse(format!("`{name}` is a built-in variable; choose another name"), None)
    } else if name.is_empty() || !name.chars().all(template::is_name_character) {
        node.refuse(format!("`{name}` cannot name a variable"), Some("use letters, digits, `-` and `_`"))
    } else {
        Some(name.to_owned())
    }
}

impl Step {
    /// The names that this step saves.
    pub fn saves(&self) -> Vec<&str> {
        let captures = match &self.kind {
            Kind::Browser(BrowserStep::See(see)) => return see.save.iter().map(String::as_str).collect(),
            Kind::Http(request) => &request.save[..],
            Kind::Run(run) => &run.save[..],
            _ => &[],
        };
        captures.iter().map(|(name, _)| name.as_str()).collect()
    }

    pub fn expectations(&self) -> Vec<&Text> {
        match &self.kind {
            Kind::Browser(step) => step.expectations(),
            Kind::Http(request) => request.output.expectations().collect(),
            Kind::Run(run) => run.stdout.expectations().chain(&run.stderr).collect(),
            Kind::File(file) => file.content.expectations().collect(),
            Kind::Restart(_) | Kind::As { .. } => vec![],
        }
    }
}

/// `value` in TOML's inline form.
pub fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entry = |(key, value): (&String, _)| {
                let key = if key.chars().all(template::is_name_character) {
                    key.clone()
                } else {
                    Value::from(&**key).to_string()
                };
                format!("{key} = {}", inline(value))
            };
            format!("{{ {} }}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}
