//! Finds one tool's part of a file that holds other things too.

use regex::Regex;
use serde_json::Value;

use crate::plan::scripts;

/// `key` is a dotted key, an INI section, or an object in code. The result is the same in any layout.
pub fn section(path: &str, text: &str, key: &str) -> Value {
    let words =
        |text: &str| Value::from(text.split_whitespace().collect::<String>().replace('\'', "\"").replace(",}", "}"));
    match path.rsplit('.').next() {
        Some("json" | "toml" | "yaml" | "yml") => {
            let inside = |mut data: Value, part| data.get_mut(part).map(Value::take).unwrap_or_default();
            key.split('.').fold(scripts::data(path, text).unwrap_or_default(), inside)
        }
        Some("cfg" | "ini") => text
            .split_once(&format!("[{key}]"))
            .map(|(_, rest)| words(rest.split("\n[").next().unwrap_or_default()))
            .unwrap_or_default(),
        _ => object_in_code(text, key).map(words).unwrap_or_default(),
    }
}

fn object_in_code<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let opening = Regex::new(&format!(r#"\b{}["']?\s*:\s*\{{"#, regex::escape(key))).ok()?;
    let rest = &text[opening.find(text)?.end()..];
    let mut depth = 1;
    let end = rest.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    });
    Some(&rest[..end.map_or(rest.len(), |end| end + 1)])
}
