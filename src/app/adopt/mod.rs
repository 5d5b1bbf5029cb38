//! Getting started: a first manifest, and imported feature lists.

mod checklist;

pub mod import;
pub mod init;

/// A TOML string on one line, whatever it holds. JSON's escapes are all TOML's too.
fn toml_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}
