//! What a step expects of a response body, a command's output or a file, and what it saves from there.

use reqwest::header::HeaderName;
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
    Value(Value),
    Matches(Text),
    Absent,
    Length(usize),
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
            || self.json.iter().any(|(_, expected)| !matches!(expected, Expected::Absent))
    }

    pub fn expectations(&self) -> impl Iterator<Item = &Text> {
        self.contains.iter().chain(&self.not_contains)
    }
}
