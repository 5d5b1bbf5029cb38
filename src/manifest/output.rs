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
    match JsonPath::parse(&sample).or_else(|_| JsonPath::parse(&other_sample)) {
        Ok(_) => Some(Template::new(query)),
        Err(error) => {
            let help = r#"write it in quotes, as "$.items[0].name" or "$['content-type']""#;
            node.refuse(format!("`{query}` is not a JSONPath: {}", error.message()), Some(help))
        }
    }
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
