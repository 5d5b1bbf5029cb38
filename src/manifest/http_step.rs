//! The steps that make an HTTP request.

use reqwest::Method;
use reqwest::header::HeaderName;
use serde_json::Value;

use super::output::{self, Output};
use super::reader::{Node, Table};
use super::step::{read_name, read_status};
use super::template::Template;
use super::text::Text;

pub const VERBS: [&str; 5] = ["get", "post", "put", "patch", "delete"];

#[derive(Debug)]
pub struct HttpStep {
    pub method: Method,
    pub url: Template,
    pub body: Option<Body>,
    pub headers: Vec<(HeaderName, Template)>,
    /// `user:password`.
    pub basic_auth: Option<Template>,
    pub status: Option<u16>,
    pub output: Output,
    /// `None` means that the header must be absent.
    pub expect_headers: Vec<(HeaderName, Option<Text>)>,
    pub save: Vec<(String, Capture)>,
    pub poll: bool,
}

#[derive(Debug)]
pub enum Body {
    Json(Value),
    Form(Vec<(String, Template)>),
    Multipart(Vec<(String, FormPart)>),
    Text(Template),
}

#[derive(Debug)]
pub enum FormPart {
    Text(Template),
    File(Template),
}

/// Where a saved value comes from.
#[derive(Debug)]
pub enum Capture {
    Json(Template),
    Header(HeaderName),
    /// The output, or the first group of the pattern that it was expected to match.
    Output(Option<Text>),
}

impl HttpStep {
    pub fn read(verb: Node, table: &Table) -> Option<Self> {
        let output = Output::read(table, "contains");
        if let Some(node) = table.get("expect_headers") {
            output::refuse_if_empty(node);
        }
        let step = Self {
            method: verb.key.to_uppercase().parse().ok()?,
            url: verb.filled_template().unwrap_or_else(|| Template::new("")),
            body: Body::read(table),
            headers: read_headers(table),
            basic_auth: table.read("basic_auth", read_basic_auth),
            status: table.read("status", read_status),
            expect_headers: table.map("expect_headers", |entry| {
                let absent = || entry.table(|table| table.require("absent", Node::yes));
                let expected = if entry.has("absent") { absent().map(|()| None) } else { Text::read(entry).map(Some) };
                Some((read_header_name(entry, entry.key)?, expected?))
            }),
            save: Capture::read_all(table, &output.contains, true),
            poll: table.read("poll", Node::flag).unwrap_or(false),
            output,
        };
        if step.poll && step.method != Method::GET {
            return verb.refuse("only a `get` can `poll`: repeating this request would change what it tests", None);
        }
        Some(step)
    }
}

pub fn read_headers(table: &Table) -> Vec<(HeaderName, Template)> {
    table.map("headers", |entry| Some((read_header_name(entry, entry.key)?, entry.template()?)))
}

fn read_header_name(node: Node, name: &str) -> Option<HeaderName> {
    name.parse().ok().or_else(|| node.refuse(format!("`{name}` is not a header name"), None))
}

fn read_basic_auth(node: Node) -> Option<Template> {
    let join = |user: Option<Template>, password: Option<Template>| {
        Some(Template::new(format!("{}:{}", user?.as_str(), password?.as_str())))
    };
    match node.items()[..] {
        [user, password] => join(user.template(), password.template()),
        _ if node.is_table() => node.table(|table| {
            let user = table.read("username", Node::template).or_else(|| table.require("user", Node::template));
            join(user, table.require("password", Node::template))
        }),
        _ => node.filled_template(),
    }
}

impl Body {
    fn read(table: &Table) -> Option<Self> {
        let mut given = ["json", "form", "multipart", "body"].map(|key| table.get(key)).into_iter().flatten();
        let node = given.next()?;
        if let Some(second) = given.next() {
            return second.refuse(format!("a request has one body, and this one already has `{}`", node.key), None);
        }
        // A list repeats its field, as a group of checkboxes does.
        let fields = || node.entries().into_iter().flat_map(Node::items);
        match node.key {
            "json" => node.data().map(Self::Json),
            "form" => {
                Some(Self::Form(fields().filter_map(|field| Some((field.key.into(), field.template()?))).collect()))
            }
            "multipart" => Some(Self::Multipart(
                fields().filter_map(|field| Some((field.key.into(), FormPart::read(field)?))).collect(),
            )),
            _ => node.template().map(Self::Text),
        }
    }
}

impl FormPart {
    fn read(node: Node) -> Option<Self> {
        if node.is_table() {
            node.table(|table| table.require("file", Node::filled_template)).map(Self::File)
        } else {
            node.template().map(Self::Text)
        }
    }
}

impl Capture {
    /// Reads `save = "name"` or `save = { name = … }`.
    pub fn read_all(table: &Table, expected: &[Text], has_headers: bool) -> Vec<(String, Self)> {
        let Some(node) = table.get("save") else { return vec![] };
        if !node.is_table() {
            let pattern = expected.iter().find(|text| matches!(text, Text::Matches(_))).cloned();
            return node
                .str()
                .and_then(|name| read_name(node, name))
                .map(|name| (name, Self::Output(pattern)))
                .into_iter()
                .collect();
        }
        let read = |entry: Node| {
            let capture = if entry.has("header") && has_headers {
                entry
                    .table(|table| table.require("header", |name| read_header_name(name, name.str()?)))
                    .map(Self::Header)
            } else if entry.is_table() {
                Text::read(entry).map(|pattern| Self::Output(Some(pattern)))
            } else {
                output::read_query(entry, entry.str()?).map(Self::Json)
            };
            Some((read_name(entry, entry.key)?, capture?))
        };
        node.entries().into_iter().filter_map(read).collect()
    }
}
