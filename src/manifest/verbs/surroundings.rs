//! The verbs that set what a page finds around it.

use serde_json::{Value, json};

use super::http::read_absent;
use super::{Addition, Read, Verb};
use crate::manifest::device::VIEWPORT;
use crate::manifest::reader::Node;
use crate::manifest::schema;
use crate::manifest::shapes::FLAG;
use crate::manifest::table::{Key, Shape, Table};
use crate::model::browser_step::Action;
use crate::model::surroundings::{Clock, Surrounding};
use crate::model::template::Template;

pub const VERBS: &[Verb] = &[
    verb("viewport", r#"Resize the window, as to "390x844""#, |own, _| {
        own.one(&VIEWPORT).map(Surrounding::Viewport).map(Action::Set)
    }),
    verb("offline", "Take the browser off the network, or back on", |own, _| {
        own.one(&FLAG).map(Surrounding::Offline).map(Action::Set)
    }),
    verb("clock", r#"Set the page's clock, or move it on, as by "+31m""#, |own, _| {
        own.one(&CLOCK).map(Surrounding::Clock).map(Action::Set)
    }),
    verb("set_storage", "Put entries in the page's local storage", |own, table| {
        let entries = filled(own.map(&STORED), table, "set_storage");
        let is_of_the_session = table.key("session").about("In its session storage instead").one(&FLAG) == Some(true);
        Some(Action::Set(Surrounding::Storage { entries: entries?, is_of_the_session }))
    }),
    verb("set_cookies", "Set cookies, for the browser and for HTTP steps", |own, table| {
        filled(own.map(&COOKIE), table, "set_cookies").map(Surrounding::Cookies).map(Action::Set)
    }),
];

const CLOCK: Shape<Template> = Shape { read: read_clock, schema: schema::string };

const STORED: Shape<(Template, Option<Value>)> =
    Shape { read: |entry| read_entry(entry, Node::data), schema: || json!({}) };

const COOKIE: Shape<(Template, Option<Template>)> = Shape {
    read: |entry| read_entry(entry, Node::template),
    schema: || schema::any_of([schema::scalar(), schema::of_table(read_absent)]),
};

/// Each could bring about what an agreed step asserts, with no help from the feature.
const fn verb(name: &'static str, about: &'static str, read: fn(Key, &Table) -> Option<Action>) -> Verb {
    Verb { name, about, addition: Addition::Held, read: Read::Action(read) }
}

fn read_clock(node: Node) -> Option<Template> {
    let written = node.template()?;
    match written.constant().map(|text| Clock::parse(&text)) {
        Some(None) => node.refuse(format!("`clock` takes {}", Clock::FORMS), None),
        _ => Some(written),
    }
}

fn read_entry<'a, T>(entry: Node<'a>, read: fn(Node<'a>) -> Option<T>) -> Option<(Template, Option<T>)> {
    let value = if entry.has("absent") { entry.table(read_absent).map(|()| None) } else { read(entry).map(Some) };
    Some((Template::new(entry.key), value?))
}

fn filled<T>(entries: Vec<T>, table: &Table, verb: &str) -> Option<Vec<T>> {
    if table.peek(verb)?.is_empty() { table.refuse(verb, format!("`{verb}` is empty"), None) } else { Some(entries) }
}
