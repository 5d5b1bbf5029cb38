//! What a query of `expect` must select: a value, or a table of conditions.

use serde_json::{Value, json};

use crate::manifest::reader::Node;
use crate::manifest::schema;
use crate::manifest::shapes::{self, VALUE, YES};
use crate::manifest::table::{self, Shape, Table};
use crate::model::content::{Condition, Expected, JsonType};
use crate::model::template::{self, Template};
use crate::model::text::Text;
use crate::sys::text;

const AS_AN_OBJECT: &str = "to compare with an object that has such keys, write `{ equals = { … } }`";

const ANY: Shape<Value> = Shape { read: |node| node.data(), schema: || json!({}) };
const TYPE: Shape<JsonType> = Shape { read: read_type, schema: || schema::choice(&JsonType::NAMED) };
const BOUND: Shape<Value> = Shape { read: read_bound, schema: || json!({ "type": ["number", "string"] }) };
const PART: Shape<Value> = Shape { read: read_part, schema: ANY.schema };
const PATTERN: Shape<Text> = Shape { read: read_pattern, schema: VALUE.schema };
const OPPOSITE: Shape<Vec<Condition>> = Shape { read: read_opposite, schema: ANY.schema };

pub fn read(node: Node) -> Option<Expected> {
    if node.has("absent") && node.entries().len() == 1 {
        return node.entries()[0].yes().map(|()| Expected::Absent);
    }
    read_value_or_conditions(node).map(Expected::All)
}

/// Any value is allowed, and an editor offers the conditions.
pub fn schema() -> Value {
    schema::any_of([schema::of_table(read_conditions), json!({})])
}

fn read_value_or_conditions(node: Node) -> Option<Vec<Condition>> {
    if has_conditions(node) { node.table(read_conditions) } else { Some(vec![Condition::Equals(node.data()?)]) }
}

/// A table with any other key is an object to compare with, unless that key is a misspelt bound.
fn has_conditions(node: Node) -> bool {
    if !node.is_table() || node.is_empty() {
        return false;
    }
    let known = table::definitions(read_conditions);
    let is_known = |key: &str| known.iter().any(|definition| definition.name == key);
    let is_nearly_a_bound = |key: &str| key.starts_with("at") && text::suggest(key, ["at_least", "at_most"]).is_some();
    node.entries().iter().all(|entry| is_known(entry.key) || is_nearly_a_bound(entry.key))
}

fn read_conditions(table: &Table) -> Option<Vec<Condition>> {
    let length = shapes::number::<_, 0, 0xffff_ffff>();
    let single = [
        table.key("type").one(&TYPE).map(Condition::Type),
        table.key("equals").about("A value, even one that looks like conditions").one(&ANY).map(Condition::Equals),
        table.key("null").one(&YES).map(|()| Condition::Equals(Value::Null)),
        table.key("at_least").one(&BOUND).map(Condition::AtLeast),
        table.key("at_most").one(&BOUND).map(Condition::AtMost),
        table.key("length").one(&length).map(Condition::Length),
        table.key("matches").about("A regular expression").one(&PATTERN).map(Condition::Matches),
        table.key("not").about("A value, or conditions").one(&OPPOSITE).map(Condition::Not),
    ];
    let parts = table.key("contains").about("Text, items of a list, or entries of an object").filled().list(&PART);
    if table.key("absent").one(&YES).is_some() {
        return table.refuse(
            "absent",
            "`absent` stands alone",
            Some("anything else already fails if nothing is there"),
        );
    }
    Some(single.into_iter().flatten().chain(parts.into_iter().map(Condition::Contains)).collect())
}

fn read_type(node: Node) -> Option<JsonType> {
    let written = template::spell(&node.data()?);
    let names = JsonType::NAMED.map(|(name, _)| name);
    let found = JsonType::NAMED.into_iter().find(|(name, _)| *name == written);
    found.map(|(_, kind)| kind).or_else(|| {
        let message = format!("`{}` is none of the types {}", text::excerpt(&written, 100), names.join(", "));
        node.refuse(message, Some(&text::suggest(&written, names).unwrap_or(AS_AN_OBJECT.into())))
    })
}

fn read_bound(node: Node) -> Option<Value> {
    let bound = node.data()?;
    let has_a_variable = bound.as_str().is_some_and(|text| template::variables(text).next().is_some());
    if bound.is_number() || has_a_variable { Some(bound) } else { node.expected("a number or a variable") }
}

fn read_pattern(node: Node) -> Option<Text> {
    shapes::flawless(node, Text::Matches(node.template()?))
}

fn read_part(node: Node) -> Option<Value> {
    let part = node.data()?;
    if let Some(text) = part.as_str() {
        shapes::flawless(node, Text::Plain(Template::new(text)))?;
    }
    if node.is_empty() {
        return node.refuse("`contains` is empty, so it matches anything", None);
    }
    if node.has("matches") && node.entries().len() == 1 {
        return node.refuse("`contains` takes a value", Some("write `matches` in its place"));
    }
    Some(part)
}

/// A misspelt condition would be an object that nothing equals, and so would always pass.
fn read_opposite(node: Node) -> Option<Vec<Condition>> {
    if node.is_table() && !node.is_empty() && !has_conditions(node) {
        return node.refuse("a table under `not` holds only conditions", Some(AS_AN_OBJECT));
    }
    read_value_or_conditions(node)
}
