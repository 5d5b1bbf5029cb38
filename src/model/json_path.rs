//! JSONPath queries.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use bigdecimal::BigDecimal;
use regex::{Captures, Regex};
use serde_json::Value;
use serde_json_path::JsonPath;

/// The parser's time is exponential in a query's depth, and its stack is not guarded.
const MAX_DEPTH: usize = 6;

/// A string, a name or a number in a query.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [r#""(?:[^"\\]|\\.)*""#, r"'(?:[^'\\]|\\.)*'", r"\.[\w&&\D]\w*", r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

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

pub fn select<'a>(query: &str, document: &'a Value) -> Result<Vec<&'a Value>, String> {
    let path = parse(query)?;
    let mut large = BTreeSet::new();
    if unquoted(query).any(|character| character == '?') {
        large.extend(LITERAL.find_iter(query).filter_map(|literal| as_large(literal.as_str())));
        add_large(document, &mut large);
    }
    if large.is_empty() {
        return Ok(path.query(document).all());
    }
    // A filter compares floats. So each large number gets a stand-in that a float holds exactly, in the same order.
    let large: Vec<_> = large.into_iter().collect();
    let stand_in = |number: &str| {
        let rank = i64::try_from(large.binary_search(&as_large(number)?).ok()?).ok()?;
        Some(rank * 4096 + if number.starts_with('-') { -(1 << 61) } else { 1 << 60 })
    };
    let query =
        LITERAL.replace_all(query, |it: &Captures| stand_in(&it[0]).map_or(it[0].to_owned(), |it| it.to_string()));
    let stand_ins = with_numbers(document, &stand_in);
    let places = parse(&query)?.query_located(&stand_ins);
    Ok(places.locations().filter_map(|place| document.pointer(&place.to_json_pointer())).collect())
}

/// From 2^53 on, a float cannot tell neighbouring whole numbers apart.
fn as_large(number: &str) -> Option<BigDecimal> {
    number.parse::<f64>().ok().filter(|float| float.abs() >= 2_f64.powi(53)).and_then(|_| number.parse().ok())
}

fn add_large(value: &Value, large: &mut BTreeSet<BigDecimal>) {
    match value {
        Value::Number(number) => large.extend(as_large(number.as_str())),
        Value::Array(items) => items.iter().for_each(|item| add_large(item, large)),
        Value::Object(entries) => entries.values().for_each(|entry| add_large(entry, large)),
        _ => {}
    }
}

fn with_numbers(value: &Value, replace: &impl Fn(&str) -> Option<i64>) -> Value {
    match value {
        Value::Number(number) => replace(number.as_str()).map_or_else(|| value.clone(), Value::from),
        Value::Array(items) => items.iter().map(|item| with_numbers(item, replace)).collect(),
        Value::Object(entries) => entries.iter().map(|(key, entry)| (key, with_numbers(entry, replace))).collect(),
        _ => value.clone(),
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_tells_large_numbers_apart() {
        let rows = r#"[{"id": 9007199254740992, "n": "a"}, {"id": 9007199254740993, "n": "b"}, {"id": 7, "n": "c"},
            {"id": -9007199254740993, "n": "d"}, {"id": "9007199254740993", "n": "e"}]"#;
        let rows: Value = serde_json::from_str(rows).unwrap();
        for (query, selected) in [
            ("$[?@.id == 9007199254740993].n", r#"["b"]"#),
            ("$[?@.id == 9007199254740994].n", "[]"),
            ("$[?@.id > 9007199254740992].id", "[9007199254740993]"),
            ("$[?@.id < -9007199254740992 || @.id == 7].n", r#"["c","d"]"#),
            ("$[?@.id == $[1].id].n", r#"["b"]"#),
            ("$[?@.id == '9007199254740993' && length(@.n) == 1].n", r#"["e"]"#),
        ] {
            assert_eq!(serde_json::to_string(&select(query, &rows).unwrap()).unwrap(), selected, "{query}");
        }
    }
}
