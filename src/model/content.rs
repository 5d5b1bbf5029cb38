//! What a step expects of a response body, a command's output or a file, and what it saves from there.

use reqwest::header::HeaderName;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::template::Template;
use super::text::Text;

#[derive(Debug, Default)]
pub struct Output {
    pub contains: Vec<Text>,
    pub not_contains: Vec<Text>,
    /// JSONPath queries, and what each must select.
    pub json: Vec<(Template, Expected)>,
}

#[derive(Debug)]
pub enum Expected {
    Absent,
    /// Something is selected, and it meets each of these. There is at least one.
    All(Vec<Condition>),
}

/// Its values may have variables in them.
#[derive(Debug)]
pub enum Condition {
    Equals(Value),
    Contains(Value),
    Matches(Text),
    Type(JsonType),
    AtLeast(Value),
    AtMost(Value),
    Length(usize),
    Not(Vec<Condition>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JsonType {
    Null,
    Boolean,
    Number,
    Integer,
    String,
    Array,
    Object,
}

impl JsonType {
    pub const NAMED: [(&str, Self); 8] = [
        ("null", Self::Null),
        ("boolean", Self::Boolean),
        ("number", Self::Number),
        ("integer", Self::Integer),
        ("string", Self::String),
        ("array", Self::Array),
        ("list", Self::Array),
        ("object", Self::Object),
    ];
}

impl Expected {
    /// Every document has a root, so its type, or what it is not, says nothing of the product.
    fn asks_for_content(&self, query: &Template) -> bool {
        let is_vague = |condition: &Condition| matches!(condition, Condition::Type(_) | Condition::Not(_));
        match self {
            Self::Absent => false,
            Self::All(conditions) => query.as_str() != "$" || !conditions.iter().all(is_vague),
        }
    }
}

/// Where a saved value comes from.
#[derive(Debug)]
pub enum Capture {
    Json(Template),
    Header(HeaderName),
    /// The output, or the first group of the pattern that it was expected to match.
    Output(Option<Text>),
}

impl Output {
    pub fn is_empty(&self) -> bool {
        self.contains.is_empty() && self.not_contains.is_empty() && self.json.is_empty()
    }

    /// Whether something has to be there, as opposed to missing.
    pub fn asks_for_content(&self) -> bool {
        self.contains.iter().any(|text| !text.asks_for_nothing())
            || self.json.iter().any(|(query, expected)| expected.asks_for_content(query))
    }

    pub fn expectations(&self) -> impl Iterator<Item = &Text> {
        self.contains.iter().chain(&self.not_contains)
    }
}
