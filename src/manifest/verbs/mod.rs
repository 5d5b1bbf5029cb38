//! The definition of every verb. Parsing, the schema and the contract's view of a step all follow from it.

mod browser;
mod command;
mod content;
mod expected;
mod http;
mod mail;
mod network;
mod see;
mod surroundings;
mod terminal;
mod totp;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde_json::{Value, json};

use super::reader::Node;
use super::schema;
use super::shapes::{self, DURATION, NAME};
use super::table::{self, Definition, Edit, Key, Shape, Table};
use crate::model::browser_step::{Action, Assertion};
use crate::model::span::Named;
use crate::model::step::{Kind, Step};
use crate::sys::text;

pub const ENTRY: Shape<Entry> = Shape { read: read_entry, schema: || schema::reference("step") };

const ARGUMENT: Shape<Argument> = Shape { read: read_argument, schema: || json!({}) };

const CRITERION: Shape<usize> = Shape { read: read_criterion, schema: NUMBER.schema };
const NUMBER: Shape<usize> = shapes::number::<_, 1, 10_000>();

const FLOW: Verb = Verb { name: "flow", about: "Take a flow's steps", addition: Addition::Held, read: Read::Call };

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

pub struct Verb {
    pub name: &'static str,
    about: &'static str,
    pub addition: Addition,
    read: Read,
}

/// Whether a step may be put ahead of an agreed one. One that could plant what that asserts may not.
#[derive(Clone, Copy)]
pub enum Addition {
    Free,
    /// A person could do it, as long as it stays on the path's sites.
    InTheBrowser,
    IfItAsserts,
    IfItOnlyReads,
    Held,
}

/// Each function gets the verb's own key, and the step's table for any others.
#[derive(Clone, Copy)]
enum Read {
    Action(fn(Key, &Table) -> Option<Action>),
    Assertion(fn(Key, &Table) -> Option<Assertion>),
    Other(fn(Key, &Table) -> Option<Kind>),
    Call,
}

pub fn all() -> impl Iterator<Item = &'static Verb> {
    browser::VERBS
        .iter()
        .chain(surroundings::VERBS)
        .chain(network::VERBS)
        .chain(http::VERBS)
        .chain(command::VERBS)
        .chain(totp::VERBS)
        .chain(mail::VERBS)
        .chain(terminal::VERBS)
        .chain([&FLOW])
}

/// The verbs among a step's keys. A key that an earlier verb takes is none, as `file` beside `upload`.
pub fn among(has_key: impl Fn(&str) -> bool) -> Vec<&'static Verb> {
    let mut found: Vec<&Verb> = vec![];
    for verb in all().filter(|verb| has_key(verb.name)) {
        if found.iter().all(|earlier| earlier.key(verb.name).is_none()) {
            found.push(verb);
        }
    }
    found
}

impl Verb {
    /// Every key that its steps take, its own first.
    pub fn keys(&self) -> &'static [Definition] {
        static KEYS: LazyLock<HashMap<&str, Vec<Definition>>> =
            LazyLock::new(|| all().map(|verb| (verb.name, table::definitions(|table| verb.read(table)))).collect());
        &KEYS[self.name]
    }

    pub fn edit_of(&self, key: &str) -> Edit {
        self.key(key).map_or(Edit::Nothing, |definition| definition.edit)
    }

    fn key(&self, name: &str) -> Option<&'static Definition> {
        self.keys().iter().find(|definition| definition.name == name)
    }

    fn read(&self, table: &Table) -> Option<Entry> {
        let own = table.key(self.name).about(self.about).required();
        let kind = match self.read {
            Read::Action(read) => browser::with_consequences(read(own, table), table).map(Kind::Browser),
            Read::Assertion(read) => browser::with_lifespan(read(own, table), table).map(Kind::Browser),
            Read::Other(read) => read(own, table),
            Read::Call => return read_call(own, table),
        };
        let timeout = table.key("timeout").one(&DURATION);
        let proves = table.key("proves").about("The criterion that this assertion proves, from 1").one(&CRITERION);
        Some(Entry::Step(Arc::new(Step {
            kind: kind?,
            timeout,
            proves,
            span: table.peek(self.name)?.key_name().span,
            variables: table.node.variables(),
            written: table.node.data()?,
        })))
    }
}

fn read_entry(node: Node) -> Option<Entry> {
    if !node.is_table() {
        return node.refuse("a step is a table, such as `{ open = \"/\" }`", Some("prose belongs in `criteria`"));
    }
    let entries = node.entries();
    let mut verbs = among(|name| entries.iter().any(|entry| entry.key == name));
    verbs.sort_by_key(|verb| entries.iter().position(|entry| entry.key == verb.name));
    match verbs[..] {
        [verb] => node.table(|table| verb.read(table)),
        [first, second, ..] => {
            let message = format!("a step has one verb, and this one has `{}` and `{}`", first.name, second.name);
            node.refuse(message, Some("make two steps of it"))
        }
        [] => refuse_without_verb(node),
    }
}

fn refuse_without_verb(step: Node) -> Option<Entry> {
    let entries = step.entries();
    let Some(first) = entries.first() else { return step.refuse("this step is empty", None) };
    if matches!(first.key, "sleep" | "wait" | "pause") {
        let help = "`see` what you are waiting for; every step waits, up to its `timeout`";
        return step.refuse("there is no sleep step", Some(help));
    }
    let names = || all().map(|verb| verb.name);
    let misspelt = entries.iter().find(|entry| text::suggest(entry.key, names()).is_some());
    step.problems.unknown("verb", &misspelt.unwrap_or(first).key_name(), names());
    None
}

fn read_call(own: Key, table: &Table) -> Option<Entry> {
    let flow = own.one(&NAME);
    let with = table.key("with").about("The flow's arguments").map(&ARGUMENT);
    let timeout = table.key("timeout").one(&DURATION);
    Some(Entry::Call { flow: flow?, with, timeout })
}

fn read_criterion(node: Node) -> Option<usize> {
    if node.items().len() > 1 {
        return node.refuse("an assertion proves one criterion at most", Some("give each an assertion of its own"));
    }
    (NUMBER.read)(node)
}

fn read_argument(entry: Node) -> Option<Argument> {
    let name = shapes::variable_name(entry, entry.key)?;
    Some(Argument { name, value: entry.data()?, variables: entry.variables() })
}

const STATUS: Shape<u16> = shapes::number::<_, 100, 599>();

/// The key `status`, of a page or of a response. To expect a success is to ask for more, and to expect an error is not.
fn read_status<T>(table: &Table, about: &'static str, shape: &Shape<T>) -> Option<T> {
    let is_a_success = Edit::AddIf(|status, _| status.as_u64().is_some_and(|status| (200..300).contains(&status)));
    table.key("status").about(about).may(is_a_success).one(shape)
}
