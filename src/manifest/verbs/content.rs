//! The keys that check a body, a command's output or a file, and that save from there.

use reqwest::header::HeaderName;
use serde_json::Value;

use super::expected;
use crate::manifest::reader::Node;
use crate::manifest::schema;
use crate::manifest::shapes::{self, TEXT};
use crate::manifest::table::{Edit, Shape, Table};
use crate::model::content::{Capture, Expected, Output};
use crate::model::json_path;
use crate::model::template::{self, Template};
use crate::model::text::Text;
use crate::sys::text;

const QUERY: Shape<(Template, Expected)> =
    Shape { read: |entry| Some((read_query(entry, entry.key)?, expected::read(entry)?)), schema: expected::schema };

const HEADER_NAME: Shape<HeaderName> = Shape { read: |node| header_name(node, node.str()?), schema: schema::string };

pub const SAVE_FROM_OUTPUT: Shape<Saves> =
    Shape { read: |node| read_saves(node, read_capture), schema: || saves_schema(&schema::reference("text")) };

pub const SAVE_FROM_RESPONSE: Shape<Saves> = Shape {
    read: |node| {
        read_saves(node, |entry| if entry.has("header") { entry.table(read_header) } else { read_capture(entry) })
    },
    schema: || saves_schema(&schema::any_of([schema::reference("text"), schema::of_table(read_header)])),
};

/// `save = "name"`, or `save = { name = … }`.
pub enum Saves {
    Whole(String),
    Parts(Vec<(String, Capture)>),
}

/// `contains` is the key for wanted text, which commands call `stdout`.
pub fn read_output(table: &Table, contains: &'static str) -> Output {
    let queries = table.key("expect").about("JSONPath queries, and what each must select");
    Output {
        contains: read_texts(table, contains),
        not_contains: read_texts(table, "not_contains"),
        json: queries.may(Edit::AddEntries).filled().map(&QUERY),
    }
}

pub fn read_texts(table: &Table, name: &'static str) -> Vec<Text> {
    table.key(name).may(Edit::AddItems).filled().list(&TEXT)
}

/// The key `save`. A lone name takes the first group of a pattern that `output` expects, if there is one.
pub fn read_save(table: &Table, shape: &Shape<Saves>, output: &Output) -> Vec<(String, Capture)> {
    match table.key("save").about("Variables for later steps").may(Edit::AddEntries).one(shape) {
        None => vec![],
        Some(Saves::Parts(captures)) => captures,
        Some(Saves::Whole(name)) => {
            let pattern = output.contains.iter().find(|text| matches!(text, Text::Matches(_)));
            vec![(name, Capture::Output(pattern.cloned()))]
        }
    }
}

fn read_saves(node: Node, read_capture: fn(Node) -> Option<Capture>) -> Option<Saves> {
    if !node.is_table() {
        return shapes::variable_name(node, node.str()?).map(Saves::Whole);
    }
    let read = |entry: Node| {
        let capture = read_capture(entry);
        Some((shapes::variable_name(entry, entry.key)?, capture?))
    };
    Some(Saves::Parts(node.entries().into_iter().filter_map(read).collect()))
}

fn saves_schema(capture: &Value) -> Value {
    schema::any_of([schema::string(), schema::map(capture)])
}

fn read_capture(entry: Node) -> Option<Capture> {
    if entry.is_table() {
        shapes::read_text(entry).map(|pattern| Capture::Output(Some(pattern)))
    } else {
        read_query(entry, entry.str()?).map(Capture::Json)
    }
}

fn read_header(table: &Table) -> Option<Capture> {
    table.key("header").required().one(&HEADER_NAME).map(Capture::Header)
}

pub fn header_name(node: Node, name: &str) -> Option<HeaderName> {
    name.parse().ok().or_else(|| node.refuse(format!("`{name}` is not a header name"), None))
}

fn read_query(node: Node, query: &str) -> Option<Template> {
    let parse_with = |sample: &str| json_path::parse(&template::fill(query, |_, _| Ok::<_, String>(sample.into()))?);
    // A variable may stand for a name as well as for an index.
    match parse_with("1").or_else(|_| parse_with("a")) {
        Ok(_) => Some(Template::new(query)),
        Err(why) => {
            let help = r#"write it in quotes, as "$.items[0].name" or "$['content-type']""#;
            node.refuse(format!("`{}` is not a JSONPath: {why}", text::excerpt(query, 200)), Some(help))
        }
    }
}
