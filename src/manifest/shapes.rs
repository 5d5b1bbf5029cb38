//! The kinds of value that many keys take.

use std::time::Duration;

use serde_json::{Value, json};

use super::reader::Node;
use super::schema;
use super::table::{Shape, Table};
use crate::model::command_step::Place;
use crate::model::span::Named;
use crate::model::template::{self, Template};
use crate::model::text::Text;

/// Not blank.
pub const STRING: Shape<String> = Shape { read: |node| node.string(), schema: schema::string };

pub const NAME: Shape<Named> = Shape { read: |node| node.named(), schema: schema::string };

/// It may be empty.
pub const VALUE: Shape<Template> = Shape { read: |node| node.template(), schema: schema::scalar };

/// Not blank.
pub const TEMPLATE: Shape<Template> = Shape { read: |node| node.filled_template(), schema: schema::string };

pub const FLAG: Shape<bool> = Shape { read: |node| node.flag(), schema: || json!({ "type": "boolean" }) };

pub const YES: Shape<()> = Shape { read: |node| node.yes(), schema: || json!({ "const": true }) };

pub const DURATION: Shape<Duration> = Shape {
    read: |node| node.duration(),
    schema: || json!({ "type": ["string", "number"], "description": r#""500ms", "5s", "2m", or seconds"# }),
};

pub const GLOB: Shape<String> = Shape { read: read_glob, schema: schema::string };

pub const TEXT: Shape<Text> = Shape { read: read_text, schema: || schema::reference("text") };

/// A string is compared whole, and may be empty.
pub const WHOLE_TEXT: Shape<Text> = Shape {
    read: |node| if node.is_table() { read_text(node) } else { node.template().map(Text::Equals) },
    schema: TEXT.schema,
};

/// The name of a new variable.
pub const VARIABLE: Shape<String> = Shape { read: |node| variable_name(node, node.str()?), schema: schema::string };

const ENVIRONMENT_VARIABLE: Shape<(String, Template)> =
    Shape { read: read_environment_variable, schema: schema::scalar };

/// A whole number from `LEAST` to `MOST`.
pub const fn number<T: TryFrom<i64>, const LEAST: i64, const MOST: i64>() -> Shape<T> {
    Shape { read: |node| node.number(LEAST..=MOST), schema: || schema::integer(LEAST, MOST) }
}

fn read_glob(node: Node) -> Option<String> {
    let glob = node.string()?;
    match globset::Glob::new(&glob) {
        Ok(_) => Some(glob),
        Err(error) => node.refuse(format!("this is not a glob: {}", error.kind()), None),
    }
}

pub fn read_text(node: Node) -> Option<Text> {
    let text = if node.is_table() { node.table(read_text_table)? } else { Text::Plain(node.template()?) };
    flawless(node, text)
}

pub fn flawless(node: Node, text: Text) -> Option<Text> {
    match text.flaw() {
        Some(flaw) => node.refuse(format!("`{}` {flaw}", node.key), None),
        None => Some(text),
    }
}

fn read_text_table(table: &Table) -> Option<Text> {
    let pattern = table.key("matches").about("A regular expression").one(&VALUE);
    let whole = table.key("equals").about("The whole text").one(&VALUE);
    if table.node.has("matches") == table.node.has("equals") {
        let message = format!("`{}` takes a string, `{{ matches = … }}` or `{{ equals = … }}`", table.node.key);
        return table.node.refuse(message, None);
    }
    pattern.map(Text::Matches).or(whole.map(Text::Equals))
}

pub fn text_schema() -> Value {
    let mut table = schema::of_table(read_text_table);
    table["minProperties"] = 1.into();
    table["maxProperties"] = 1.into();
    schema::any_of([schema::scalar(), table])
}

pub fn variable_name(node: Node, name: &str) -> Option<String> {
    if matches!(name, "unique" | "tmp") {
        node.refuse(format!("`{name}` is a built-in variable; choose another name"), None)
    } else if name.is_empty() || !name.chars().all(template::is_name_character) {
        node.refuse(format!("`{name}` cannot name a variable"), Some("use letters, digits, `-` and `_`"))
    } else {
        Some(name.to_owned())
    }
}

/// The keys `dir` and `env`.
pub fn read_place(table: &Table) -> Place {
    let dir = table.key("dir").about("The folder for commands, from the manifest's").one(&TEMPLATE);
    let mut env = table.key("env").about("Environment variables for commands").map(&ENVIRONMENT_VARIABLE);
    env.sort_by(|a, b| a.0.cmp(&b.0));
    Place { dir, env }
}

fn read_environment_variable(entry: Node) -> Option<(String, Template)> {
    if entry.key.is_empty() || entry.key.contains(['=', '\0']) {
        return entry.refuse(format!("`{}` cannot name an environment variable", entry.key), None);
    }
    Some((entry.key.to_owned(), entry.template()?))
}
