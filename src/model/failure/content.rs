//! How a body, a command's output or a file is not as expected.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::content::JsonType;
use crate::model::text::Wanted;
use crate::sys::text;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    Body,
    Stdout,
    Stderr,
    File,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContentFailure {
    Lacks { stream: Stream, expected: Wanted, seen: String },
    Holds { stream: Stream, forbidden: Wanted, line: String },
    TooLarge { stream: Stream },
    NotJson { stream: Stream, why: String, seen: String },
    NothingSelected { query: String, expected: JsonWish, document: String },
    WrongValue { query: String, expected: JsonWish, seen: Json },
}

/// What a query was to select.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JsonWish {
    Nothing,
    Value(Json),
    Matches(Wanted),
    Length(usize),
    AnythingToSave,
    Contains(Json),
    Type(JsonType),
    AtLeast(String),
    AtMost(String),
    Not(Vec<JsonWish>),
}

/// The start of a value, and its type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Json {
    pub kind: JsonKind,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JsonKind {
    Null,
    Boolean,
    Number,
    String,
    List(usize),
    Object,
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        let kind = match value {
            Value::Null => JsonKind::Null,
            Value::Bool(_) => JsonKind::Boolean,
            Value::Number(_) => JsonKind::Number,
            Value::String(_) => JsonKind::String,
            Value::Array(items) => JsonKind::List(items.len()),
            Value::Object(_) => JsonKind::Object,
        };
        Self { kind, text: text::excerpt(&value.to_string(), 300) }
    }
}
