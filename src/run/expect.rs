//! Checks a response body, a command's output or a file against a step's expectations.

use std::cell::OnceCell;

use bigdecimal::BigDecimal;
use serde_json::Value;

use super::values::Values;
use crate::event::Halt;
use crate::manifest::http_step::Capture;
use crate::manifest::output::{self, Expected, Output};
use crate::manifest::template::{self, Template};
use crate::manifest::text::{Text, Wanted};
use crate::process::log::MAX_CAPTURE_BYTES;
use crate::text::{excerpt, plural, quote};

/// Text that the product made.
pub struct Content {
    /// What a message calls it, such as "the body".
    name: &'static str,
    pub text: String,
    /// A command's output as it was printed, if `text` has had escape codes taken out.
    coloured: Option<String>,
    json: OnceCell<Result<Value, String>>,
}

impl Content {
    pub fn new(
        name: &'static str,
        bytes: &[u8],
        encoding: Option<&'static encoding_rs::Encoding>,
    ) -> Result<Self, Halt> {
        if bytes.len() > MAX_CAPTURE_BYTES {
            return Err(Halt::Failed(format!("{name} is larger than the limit of {} MiB", MAX_CAPTURE_BYTES >> 20)));
        }
        Ok(Self {
            name,
            text: encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes).0.into_owned(),
            coloured: None,
            json: OnceCell::new(),
        })
    }

    /// Colour is not part of what a command says, though a step may still ask about the codes themselves.
    pub fn without_colour(mut self) -> Self {
        if self.text.contains('\x1b') {
            let plain = anstream::adapter::strip_str(&self.text).to_string();
            self.coloured = Some(std::mem::replace(&mut self.text, plain));
        }
        self
    }

    fn look_for(&self, wanted: &Wanted) -> Option<&str> {
        // The digits and letters of a colour code must not pass for output.
        let names_a_code = match wanted {
            Wanted::Plain(text) | Wanted::Equals(text) => text.contains('\x1b'),
            Wanted::Matches(pattern) => ["\x1b", r"\x1b", r"\u001b", r"\x{1b}"]
                .iter()
                .any(|code| pattern.as_str().to_lowercase().contains(code)),
        };
        wanted.find(self.coloured.as_deref().filter(|_| names_a_code).unwrap_or(&self.text))
    }

    pub fn check(&self, expected: &Output, values: Values) -> Result<(), Halt> {
        self.check_contains(&expected.contains, values)?;
        self.check_lacks(&expected.not_contains, values)?;
        expected.json.iter().try_for_each(|(query, expected)| self.check_json(query, expected, values))
    }

    pub fn check_contains(&self, texts: &[Text], values: Values) -> Result<(), Halt> {
        texts.iter().try_for_each(|text| self.find(text, values).map(drop))
    }

    pub fn check_lacks(&self, texts: &[Text], values: Values) -> Result<(), Halt> {
        for text in texts {
            let wanted = values.wanted(text)?;
            if self.look_for(&wanted).is_some() {
                let line = self.text.lines().find(|line| wanted.find(line).is_some()).unwrap_or(&self.text);
                return Err(Halt::mismatch(
                    format!("{} holds text that it must not", self.name),
                    format!("no {wanted}"),
                    quote(line),
                ));
            }
        }
        Ok(())
    }

    fn find(&self, text: &Text, values: Values) -> Result<&str, Halt> {
        let wanted = values.wanted(text)?;
        self.look_for(&wanted).ok_or_else(|| {
            Halt::mismatch(format!("{} does not hold the expected text", self.name), &wanted, quote(&self.text))
        })
    }

    fn select(&self, query: &str) -> Result<Vec<&Value>, Halt> {
        let json = self.json.get_or_init(|| serde_json::from_str(&self.text).map_err(|error| error.to_string()));
        let json = json.as_ref().map_err(|error| {
            Halt::mismatch(format!("{} is not JSON: {error}", self.name), "JSON", quote(&self.text))
        })?;
        let path = output::parse_query(query).map_err(|why| format!("{} is not a JSONPath: {why}", quote(query)))?;
        Ok(path.query(json).all())
    }

    fn selected_nothing(&self, query: &str, expected: &str) -> Halt {
        Halt::mismatch(format!("`{}` selects nothing", excerpt(query, 200)), expected, excerpt(&self.text, 400))
    }

    fn check_json(&self, query: &Template, expected: &Expected, values: Values) -> Result<(), Halt> {
        let query = values.json_path(query)?;
        let selected = self.select(&query)?;
        let as_list = || selected.iter().copied().cloned().collect::<Value>();
        let (holds, wanted) = match expected {
            Expected::Absent => (selected.is_empty(), "nothing".to_owned()),
            Expected::Value(value) => {
                let value = values.data(value)?;
                let holds = selected.iter().all(|seen| same(seen, &value))
                    || (selects_many(&query) && same(&as_list(), &value));
                (holds, if holds && !selected.is_empty() { String::new() } else { show(&value) })
            }
            Expected::Matches(pattern) => {
                let pattern = values.wanted(pattern)?;
                (
                    selected.iter().all(|seen| !seen.is_null() && pattern.find(&template::spell(seen)).is_some()),
                    pattern.to_string(),
                )
            }
            Expected::Length(length) => {
                let seen = if selects_many(&query) {
                    Some(selected.len())
                } else {
                    selected.first().and_then(|only| length_of(only))
                };
                (seen == Some(*length), format!("a length of {length}"))
            }
        };
        if selected.is_empty() && !matches!(expected, Expected::Absent) {
            return Err(self.selected_nothing(&query, &wanted));
        }
        if holds {
            return Ok(());
        }
        let seen = if let [only] = selected[..] { show(only) } else { show(&as_list()) };
        Err(Halt::mismatch(format!("`{}` is not as expected", excerpt(&query, 200)), wanted, seen))
    }

    /// The value to save. Headers are the caller's to look up.
    pub fn capture(&self, capture: &Capture, values: Values) -> Result<Value, Halt> {
        match capture {
            Capture::Output(Some(pattern)) => Ok(self.find(pattern, values)?.trim().into()),
            Capture::Output(None) | Capture::Header(_) => Ok(self.text.trim().into()),
            Capture::Json(query) => {
                let query = values.json_path(query)?;
                match &self.select(&query)?[..] {
                    [] => Err(self.selected_nothing(&query, "a value to save")),
                    [only] => Ok((*only).clone()),
                    several => Ok(several.iter().copied().cloned().collect()),
                }
            }
        }
    }
}

/// Whether the query has a wildcard, filter, slice or union, and so selects a list.
fn selects_many(query: &str) -> bool {
    let bare: String = output::unquoted(query).collect();
    bare.contains(['*', '?', ':', ',']) || bare.contains("..")
}

fn length_of(value: &Value) -> Option<usize> {
    match value {
        Value::Array(items) => Some(items.len()),
        Value::Object(entries) => Some(entries.len()),
        Value::String(text) => Some(text.chars().count()),
        _ => None,
    }
}

/// JSON has one kind of number, so `7` is `7.0`, and it has no limit of precision.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a != b => {
            let [a, b] = [a, b].map(|number| number.as_str().parse::<BigDecimal>().ok());
            a.is_some() && a == b
        }
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

fn show(value: &Value) -> String {
    let kind = match value {
        Value::Null => return "null".into(),
        Value::Bool(_) => "a boolean".into(),
        Value::Number(_) => "a number".into(),
        Value::String(_) => "a string".into(),
        Value::Array(items) => format!("a list of {}", plural(items.len(), "item")),
        Value::Object(_) => "an object".into(),
    };
    format!("{} ({kind})", excerpt(&value.to_string(), 300))
}
