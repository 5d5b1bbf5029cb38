//! What a step expects of a response body, a command's output or a file.

use serde_json::Value;
use serde_json_path::JsonPath;

use super::reader::{Node, Table};
use super::template::{self, Template};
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

impl Output {
    /// `contains` is the key for wanted text, which commands call `stdout`.
    pub fn read<'a>(table: &Table<'a>, contains: &'a str) -> Self {
        for node in [contains, "not_contains", "expect"].into_iter().filter_map(|key| table.get(key)) {
            refuse_if_empty(node);
        }
        Self {
            contains: table.list(contains, Text::read),
            not_contains: table.list("not_contains", Text::read),
            json: table.map("expect", |entry| Some((read_query(entry, entry.key)?, Expected::read(entry)?))),
        }
    }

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

pub fn refuse_if_empty(node: Node) {
    if (node.is_list() && node.items().is_empty()) || (node.is_table() && node.entries().is_empty()) {
        node.refuse::<()>(format!("`{}` is empty, so it matches anything", node.key), None);
    }
}

pub fn read_query(node: Node, query: &str) -> Option<Template> {
    let sample = template::fill(query, |_, _| Ok::<_, ()>("1".to_owned())).ok()?;
    // A variable may stand for a name as well as for an index.
    let other_sample = template::fill(query, |_, _| Ok::<_, ()>("a".to_owned())).ok()?;
    match parse_query(&sample).or_else(|_| parse_query(&other_sample)) {
        Ok(_) => Some(Template::new(query)),
        Err(why) => {
            let help = r#"write it in quotes, as "$.items[0].name" or "$['content-type']""#;
            node.refuse(format!("`{}` is not a JSONPath: {why}", crate::text::excerpt(query, 200)), Some(help))
        }
    }
}

/// The parser's time is exponential in a query's depth, and its stack is not guarded.
pub fn parse_query(query: &str) -> Result<JsonPath, String> {
    const MAX_DEPTH: usize = 6;
    let mut depth = 0_usize;
    for bracket in unquoted(query) {
        depth = (depth + usize::from("[(".contains(bracket))).saturating_sub(usize::from("])".contains(bracket)));
        if depth > MAX_DEPTH {
            return Err(format!("its brackets nest deeper than the limit of {MAX_DEPTH}"));
        }
    }
    JsonPath::parse(query).map_err(|error| error.message().to_owned())
}

/// The characters of a query that are not in a string.
pub fn unquoted(query: &str) -> impl Iterator<Item = char> {
    let (mut quote, mut is_escaped) = (None, false);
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

impl Expected {
    fn read(node: Node) -> Option<Self> {
        let entries = if node.is_table() { node.entries() } else { vec![] };
        let [only] = entries[..] else { return node.data().map(Self::Value) };
        match only.key {
            "matches" => Text::read(node).map(Self::Matches),
            "absent" => only.yes().map(|()| Self::Absent),
            "null" => only.yes().map(|()| Self::Value(Value::Null)),
            "length" => only.number(0..=i64::from(u32::MAX)).map(Self::Length),
            "equals" => only.data().map(Self::Value),
            _ => node.data().map(Self::Value),
        }
    }
}
