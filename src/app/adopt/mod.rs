//! Getting started: a first manifest, and imported feature lists.

mod checklist;
mod parts;
mod ports;
mod services;

pub mod first_feature;
pub mod import;
pub mod init;

use regex::Regex;

/// A TOML string on one line, whatever it holds. JSON's escapes are all TOML's too.
fn toml_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).unwrap_or_else(|error| unreachable!("{error}"))
}
