//! Changes a manifest's text, and keeps its comments and layout.

use anyhow::{Context, Result};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Value};

/// Adds `[[feature]]` tables after the features that are there, in whichever way those are written.
pub fn add_features(manifest: &str, tables: &str) -> Result<String> {
    let mut document: DocumentMut = manifest.parse()?;
    let added = || {
        let added = tables.parse::<DocumentMut>()?.remove("feature").and_then(|it| it.into_array_of_tables().ok());
        added.context("there is no feature to add")
    };
    match document.get_mut("feature") {
        Some(Item::Value(features)) => {
            if !features.is_array() {
                *features = Array::from_iter([features.clone().decorated("", "")]).into();
            }
            if let Value::Array(features) = features {
                // Each stands as the last one does, on a line of its own or not.
                let indent = features.iter().last().and_then(|last| last.decor().prefix()?.as_str());
                let indent = indent.and_then(|it| Some(it[it.rfind('\n')?..].to_owned())).unwrap_or(" ".into());
                for table in added()? {
                    features.push_formatted(Value::from(table.into_inline_table()).decorated(&*indent, ""));
                }
            }
            return Ok(document.to_string());
        }
        Some(item @ Item::Table(_)) => {
            let only = std::mem::take(item).into_table().into_iter();
            *item = only.collect::<ArrayOfTables>().into();
        }
        _ => {}
    }
    let text = document.to_string();
    let line_break = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    Ok(format!("{text}{line_break}{tables}"))
}

/// `text` with the line ends that the file had, whose bytes are `old`.
pub fn with_line_ends_of(old: &[u8], text: String) -> String {
    if old.contains(&b'\r') { text.replace('\n', "\r\n") } else { text }
}

pub fn has_features(manifest: &str) -> bool {
    manifest.parse::<DocumentMut>().is_ok_and(|document| document.contains_key("feature"))
}

/// Also for a manifest that has no feature yet, and so cannot be read whole.
pub fn requires_browser(manifest: &str) -> bool {
    let require = |document: DocumentMut| Some(document.get("settings")?.get("require")?.as_str()? == "browser");
    manifest.parse().ok().and_then(require).unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_is_added_however_the_others_are_written() {
        for (before, after) in [
            ("[[feature]] # first\nid = 'a'", "[[feature]] # first\nid = 'a'\n[[feature]]\nid = 'b'\n"),
            ("[feature]\nid = 'a'\n", "[[feature]]\nid = 'a'\n[[feature]]\nid = 'b'\n"),
            ("feature = [{ id = 'a' }] # all\n", "feature = [{ id = 'a' }, { id = 'b' }] # all\n"),
            (
                "feature = [\n  # first\n  { id = 'a' },\n]\n",
                "feature = [\n  # first\n  { id = 'a' },\n  { id = 'b' },\n]\n",
            ),
            ("feature = { id = 'a' }\n", "feature = [{ id = 'a' }, { id = 'b' }]\n"),
        ] {
            assert_eq!(add_features(before, "[[feature]]\nid = 'b'\n").unwrap(), after);
        }
    }
}
