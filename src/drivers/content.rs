//! Checks a response body, a command's output or a file against a step's expectations.

use std::cell::OnceCell;

use encoding_rs::Encoding;
use serde_json::Value;

use super::conditions::{self, Selected};
use super::values::Values;
use crate::model::content::{Capture, Expected, Output};
use crate::model::failure::{ContentFailure, Failure, InputFailure, JsonWish, Stream};
use crate::model::json_path;
use crate::model::template::Template;
use crate::model::text::{Text, Wanted};
use crate::sys::process::log::MAX_CAPTURE_BYTES;
use crate::sys::text::{excerpt, start_of};

/// Text that the product made.
pub struct Content {
    stream: Stream,
    pub text: String,
    /// A command's output as it was printed, if `text` has had escape codes taken out.
    coloured: Option<String>,
    json: OnceCell<Result<Value, String>>,
}

impl Content {
    pub fn new(stream: Stream, bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<Self, Failure> {
        if bytes.len() > MAX_CAPTURE_BYTES {
            return Err(ContentFailure::TooLarge { stream }.into());
        }
        let text = encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes).0.into_owned();
        Ok(Self { stream, text, coloured: None, json: OnceCell::new() })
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

    pub fn check(&self, expected: &Output, values: Values) -> Result<(), Failure> {
        self.check_contains(&expected.contains, values)?;
        self.check_lacks(&expected.not_contains, values)?;
        expected.json.iter().try_for_each(|(query, expected)| self.check_json(query, expected, values))
    }

    pub fn check_contains(&self, texts: &[Text], values: Values) -> Result<(), Failure> {
        texts.iter().try_for_each(|text| self.find(text, values).map(drop))
    }

    pub fn check_lacks(&self, texts: &[Text], values: Values) -> Result<(), Failure> {
        for text in texts {
            let forbidden = values.wanted(text)?;
            if self.look_for(&forbidden).is_some() {
                let line = self.text.lines().find(|line| forbidden.find(line).is_some()).unwrap_or(&self.text);
                return Err(ContentFailure::Holds { stream: self.stream, forbidden, line: start_of(line) }.into());
            }
        }
        Ok(())
    }

    fn find(&self, text: &Text, values: Values) -> Result<&str, Failure> {
        let expected = values.wanted(text)?;
        self.look_for(&expected)
            .ok_or_else(|| ContentFailure::Lacks { stream: self.stream, expected, seen: start_of(&self.text) }.into())
    }

    fn select(&self, query: &str) -> Result<Vec<&Value>, Failure> {
        let json = self.json.get_or_init(|| serde_json::from_str(&self.text).map_err(|error| error.to_string()));
        let json = json.as_ref().map_err(|why| ContentFailure::NotJson {
            stream: self.stream,
            why: why.clone(),
            seen: start_of(&self.text),
        })?;
        json_path::select(query, json).map_err(|why| InputFailure::BadQuery { query: start_of(query), why }.into())
    }

    fn selected_nothing(&self, query: &str, expected: JsonWish) -> Failure {
        let document = excerpt(&self.text, 400);
        ContentFailure::NothingSelected { query: excerpt(query, 200), expected, document }.into()
    }

    fn check_json(&self, query: &Template, expected: &Expected, values: Values) -> Result<(), Failure> {
        let query = values.json_path(query)?;
        let selected = self.select(&query)?;
        let expected = match expected {
            Expected::Absent if selected.is_empty() => return Ok(()),
            Expected::Absent => JsonWish::Nothing,
            Expected::All(all) => {
                let selected = Selected::new(&selected, json_path::selects_many(&query));
                let Some(unmet) = conditions::first_unmet(all, selected, values)? else { return Ok(()) };
                unmet
            }
        };
        let Some(seen) = as_one(&selected) else { return Err(self.selected_nothing(&query, expected)) };
        Err(ContentFailure::WrongValue { query: excerpt(&query, 200), expected, seen: (&seen).into() }.into())
    }

    /// The value to save. Headers are the caller's to look up.
    pub fn capture(&self, capture: &Capture, values: Values) -> Result<Value, Failure> {
        match capture {
            Capture::Output(Some(pattern)) => Ok(self.find(pattern, values)?.trim().into()),
            Capture::Output(None) | Capture::Header(_) => Ok(self.text.trim().into()),
            Capture::Json(query) => {
                let query = values.json_path(query)?;
                as_one(&self.select(&query)?).ok_or_else(|| self.selected_nothing(&query, JsonWish::AnythingToSave))
            }
        }
    }
}

fn as_one(selected: &[&Value]) -> Option<Value> {
    match selected {
        [] => None,
        [only] => Some((*only).clone()),
        several => Some(several.iter().copied().cloned().collect()),
    }
}
