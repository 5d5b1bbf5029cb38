//! JSONPath queries.

use serde_json_path::JsonPath;

/// The parser's time is exponential in a query's depth, and its stack is not guarded.
const MAX_DEPTH: usize = 6;

pub fn parse(query: &str) -> Result<JsonPath, String> {
    let mut depth = 0_usize;
    for character in unquoted(query) {
        match character {
            '[' | '(' => depth += 1,
            ']' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(format!("its brackets nest deeper than the limit of {MAX_DEPTH}"));
        }
    }
    JsonPath::parse(query).map_err(|error| error.message().to_owned())
}

/// Whether the query has a wildcard, filter, slice or union, and so selects a list.
pub fn selects_many(query: &str) -> bool {
    let bare: String = unquoted(query).collect();
    bare.contains(['*', '?', ':', ',']) || bare.contains("..")
}

/// The characters of a query that are not in a string.
fn unquoted(query: &str) -> impl Iterator<Item = char> {
    let mut quote = None;
    let mut is_escaped = false;
    query.chars().filter(move |c| {
        match (quote, *c) {
            (None, '\'' | '"') => quote = Some(*c),
            (None, _) => return true,
            _ if is_escaped => is_escaped = false,
            (_, '\\') => is_escaped = true,
            (Some(open), _) => quote = (open != *c).then_some(open),
        }
        false
    })
}
