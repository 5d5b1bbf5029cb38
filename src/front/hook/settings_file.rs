//! Edits a file of an agent's settings. One that cannot be understood is left as it is.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::sys::files::write_atomically;

/// Says whether the file had to change. A missing file is an empty one, and one that ends up empty is removed.
pub fn edit_text(path: &Path, edit: impl FnOnce(&str) -> Result<String>) -> Result<bool> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => vec![],
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let untouched = || format!("{} was left as it is", path.display());
    let (old, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    anyhow::ensure!(!is_malformed, "{}: it is not UTF-8", untouched());
    let new = edit(&old).with_context(untouched)?;
    if new == old {
        return Ok(false);
    }
    if new.is_empty() {
        std::fs::remove_file(path)?;
        // This fails, as it should, if the folder holds anything else.
        drop(path.parent().map(std::fs::remove_dir));
    } else {
        write_atomically(path, new.as_bytes())?;
    }
    Ok(true)
}

pub fn edit_json(path: &Path, edit: impl FnOnce(&mut Value) -> Result<()>) -> Result<bool> {
    edit_text(path, |text| {
        let old: Value = if text.trim().is_empty() {
            json!({})
        } else {
            serde_json::from_str(text).context("it is not plain JSON")?
        };
        let mut new = old.clone();
        edit(&mut new)?;
        Ok(if new == old {
            text.to_owned()
        } else if new == json!({}) || new == json!({ "version": 1 }) {
            String::new()
        } else {
            serde_json::to_string_pretty(&new)? + "\n"
        })
    })
}
