//! The manifest's JSON Schema, for editors. It is made from the keys that the readers ask for.

use serde_json::{Map, Value, json};

use super::table::{self, Definition, Holds, Table};
use super::{Manifest, shapes, target, verbs};

pub fn whole() -> Value {
    let mut schema = json!({ "$schema": "https://json-schema.org/draft/2020-12/schema", "title": "verify manifest" });
    for (keyword, rule) in of_table(Manifest::read).as_object().into_iter().flatten() {
        schema[keyword] = rule.clone();
    }
    schema["required"] = json!(["feature"]);
    schema["properties"]["feature"]["minItems"] = 1.into();
    schema["$defs"] = json!({
        "text": shapes::text_schema(),
        "target": target::schema(),
        "step": any_of(verbs::all().map(|verb| of_keys(verb.keys()))),
    });
    schema
}

/// One of the `$defs`.
pub fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/$defs/{name}") })
}

pub fn any_of(choices: impl IntoIterator<Item = Value>) -> Value {
    json!({ "anyOf": choices.into_iter().collect::<Value>() })
}

pub fn string() -> Value {
    json!({ "type": "string" })
}

/// Numbers and booleans are taken as the text that they spell.
pub fn scalar() -> Value {
    json!({ "type": ["string", "number", "boolean"] })
}

pub fn integer(least: i64, most: i64) -> Value {
    json!({ "type": "integer", "minimum": least, "maximum": most })
}

pub fn choice<T>(choices: &[(&str, T)]) -> Value {
    json!({ "enum": choices.iter().map(|(name, _)| name).collect::<Vec<_>>() })
}

pub fn one_or_list(item: &Value) -> Value {
    any_of([json!({ "type": "array", "items": item }), item.clone()])
}

pub fn map(entry: &Value) -> Value {
    json!({ "type": "object", "additionalProperties": entry })
}

pub fn of_table<T>(read: impl FnOnce(&Table) -> T) -> Value {
    of_keys(&table::definitions(read))
}

fn of_keys(keys: &[Definition]) -> Value {
    let properties: Map<_, _> = keys.iter().map(|key| (key.name.to_owned(), of_key(key))).collect();
    let required: Vec<_> = keys.iter().filter(|key| key.is_required).map(|key| key.name).collect();
    let mut schema = json!({ "type": "object", "properties": properties, "additionalProperties": false });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

fn of_key(key: &Definition) -> Value {
    let value = (key.schema)();
    let mut schema = match key.holds {
        Holds::One => value,
        Holds::List => one_or_list(&value),
        Holds::Tables => json!({ "type": "array", "items": value }),
        Holds::Map => map(&value),
    };
    if let Some(about) = key.about {
        schema["description"] = about.into();
    }
    schema
}
