//! Typed access to parsed TOML. A wrong value is recorded as a problem and read as `None`.

use std::time::Duration;

use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::source::{Problems, Source};
use super::table::Table;
use crate::model::span::{Named, Span};
use crate::model::template::{self, Template};

const MAX_DURATION: Duration = Duration::from_hours(24 * 30);

/// Parses `source` and gives its top-level table to `read`.
pub fn document<T>(source: &Source, problems: &Problems, read: impl FnOnce(&Table) -> T) -> Option<T> {
    let parsed = DeTable::parse(&source.text).map(|table| Spanned::new(0..0, DeValue::Table(table.into_inner())));
    root(parsed, source, problems, |node| node.table(|table| Some(read(table))))
}

/// For a source that is one value, such as an inline table.
pub fn value<T>(source: &Source, problems: &Problems, read: impl FnOnce(Node) -> Option<T>) -> Option<T> {
    root(DeValue::parse(&source.text), source, problems, read)
}

fn root<T>(
    parsed: Result<Spanned<DeValue>, toml::de::Error>,
    source: &Source,
    problems: &Problems,
    read: impl FnOnce(Node) -> Option<T>,
) -> Option<T> {
    match parsed {
        Ok(root) => read(Node { key: "", key_span: (0, 0), value: &root, problems }),
        Err(error) => {
            let span = error.span().unwrap_or(0..0);
            let line = source.text.lines().nth(source.line(span.start) - 1).unwrap_or_default();
            let help = if line.contains(['“', '”', '‘', '’']) {
                Some("TOML needs straight quotes (\" or ')")
            } else if line.contains('\u{a0}') {
                Some("this line holds a no-break space; type an ordinary one")
            } else if line.starts_with("```") {
                Some("this is a Markdown fence; remove it, and the one at the end")
            } else if error.message().contains("escape") {
                Some("text in 'single quotes' keeps its backslashes as they are")
            } else {
                None
            };
            problems.add(&span, error.message(), help.map(str::to_owned));
            None
        }
    }
}

/// Gives `look` a table with nothing in it, whose problems go nowhere.
pub fn with_empty_table<T>(look: impl FnOnce(Node) -> T) -> T {
    let empty = Spanned::new(0..0, DeValue::Table(DeTable::new()));
    look(Node { key: "", key_span: (0, 0), value: &empty, problems: &Problems::default() })
}

/// A value, and the key that it stands under.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub key: &'a str,
    key_span: (usize, usize),
    value: &'a Spanned<DeValue<'a>>,
    pub problems: &'a Problems,
}

impl<'a> Node<'a> {
    pub fn span(self) -> Span {
        self.value.span()
    }

    pub fn key_name(self) -> Named {
        Named { name: self.key.to_owned(), span: self.key_span.0..self.key_span.1 }
    }

    pub fn refuse<T>(self, message: impl Into<String>, help: Option<&str>) -> Option<T> {
        self.problems.add(&self.span(), message, help.map(str::to_owned));
        None
    }

    pub fn expected<T>(self, what: &str) -> Option<T> {
        let found = self.value.get_ref().type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.refuse(format!("`{}` takes {what}, not {article} {found}", self.key), None)
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_string(self) -> bool {
        self.value.get_ref().is_str()
    }

    fn is_list(self) -> bool {
        self.value.get_ref().is_array()
    }

    /// Of a list or a table.
    pub fn is_empty(self) -> bool {
        match self.value.get_ref() {
            DeValue::Array(items) => items.is_empty(),
            DeValue::Table(entries) => entries.is_empty(),
            _ => false,
        }
    }

    pub fn has(self, key: &str) -> bool {
        self.value.get_ref().get(key).is_some()
    }

    pub fn str(self) -> Option<&'a str> {
        self.value.get_ref().as_str().or_else(|| self.expected("a string"))
    }

    /// A string that is not blank.
    pub fn string(self) -> Option<String> {
        let text = self.str()?;
        if text.trim().is_empty() { self.refuse(format!("`{}` is empty", self.key), None) } else { Some(text.into()) }
    }

    pub fn named(self) -> Option<Named> {
        Some(Named { name: self.string()?, span: self.span() })
    }

    /// Text that may be empty. Numbers, booleans and dates are taken as the text that they spell.
    pub fn template(self) -> Option<Template> {
        if self.is_table() || self.is_list() {
            return self.expected("a string");
        }
        let as_written = self.value.get_ref().as_float().map(|number| number.as_str().to_owned());
        Some(Template::new(as_written.or_else(|| Some(template::spell(&self.data()?)))?))
    }

    pub fn filled_template(self) -> Option<Template> {
        self.string().map(Template::new)
    }

    pub fn flag(self) -> Option<bool> {
        self.value.get_ref().as_bool().or_else(|| self.expected("`true` or `false`"))
    }

    /// For keys such as `reload`, where `false` would mean nothing.
    pub fn yes(self) -> Option<()> {
        if self.flag()? { Some(()) } else { self.refuse(format!("`{}` can only be `true`", self.key), None) }
    }

    pub fn number<T: TryFrom<i64>>(self, range: std::ops::RangeInclusive<i64>) -> Option<T> {
        let Ok(number) = template::spell(&self.data()?).parse::<i64>() else { return self.expected("a whole number") };
        let fitting = range.contains(&number).then(|| T::try_from(number).ok()).flatten();
        fitting
            .or_else(|| self.refuse(format!("`{}` must be from {} to {}", self.key, range.start(), range.end()), None))
    }

    pub fn duration(self) -> Option<Duration> {
        match parse_duration(&template::spell(&self.data()?)) {
            Ok(duration) => Some(duration),
            Err(why) => self.refuse(format!("`{}` {why}", self.key), Some(r#"write "500ms", "5s" or "2m""#)),
        }
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Option<T> {
        let name = self.named()?;
        let chosen = choices.iter().find(|(choice, _)| *choice == name.name);
        if chosen.is_none() {
            self.problems.unknown(self.key, &name, choices.iter().map(|(choice, _)| *choice));
        }
        chosen.map(|(_, value)| *value)
    }

    /// The items of a list. Any other value is a list of one.
    pub fn items(self) -> Vec<Self> {
        match self.value.get_ref() {
            DeValue::Array(items) => items.iter().map(|value| Self { value, ..self }).collect(),
            _ => vec![self],
        }
    }

    /// The entries of a table whose keys the user chooses.
    pub fn entries(self) -> Vec<Self> {
        let Some(table) = self.value.get_ref().as_table().or_else(|| self.expected("a table")) else { return vec![] };
        let entry = |(key, value): (&'a Spanned<toml::de::DeString<'a>>, _)| Self {
            key: key.get_ref(),
            key_span: (key.span().start, key.span().end),
            value,
            ..self
        };
        table.iter().map(entry).collect()
    }

    /// Reads a table, and refuses every key that `read` did not ask for.
    pub fn table<T>(self, read: impl FnOnce(&Table<'a>) -> Option<T>) -> Option<T> {
        if !self.is_table() {
            return self.expected("a table");
        }
        let table = Table::new(self);
        let value = read(&table);
        table.refuse_unknown_keys();
        value
    }

    pub fn data(self) -> Option<Value> {
        match self.value.get_ref() {
            DeValue::String(text) => Some(text.as_ref().into()),
            DeValue::Boolean(flag) => Some((*flag).into()),
            DeValue::Datetime(date) => Some(date.to_string().into()),
            DeValue::Integer(number) if number.radix() == 10 => self.exact_number(number.as_str()),
            DeValue::Integer(number) => (i64::from_str_radix(number.as_str(), number.radix()).ok().map(Value::from))
                .or_else(|| self.refuse("this number is too large", None)),
            DeValue::Float(number) => self.exact_number(number.as_str()),
            DeValue::Array(_) => self.items().into_iter().map(Self::data).collect(),
            DeValue::Table(_) => self.entries().iter().map(|entry| Some((entry.key, entry.data()?))).collect(),
        }
    }

    /// Spelt as a float is wherever that loses no digit, so that `1.50` and `1.5` are one term of the contract.
    fn exact_number(self, digits: &str) -> Option<Value> {
        let Ok(exact) = digits.trim_start_matches('+').parse::<serde_json::Number>() else {
            return self.refuse("this number is not finite", None);
        };
        let decimal = |number: &serde_json::Number| number.as_str().parse::<bigdecimal::BigDecimal>().ok();
        let float = exact.as_f64().filter(|_| exact.is_f64()).and_then(serde_json::Number::from_f64);
        Some(float.filter(|float| decimal(float) == decimal(&exact)).unwrap_or(exact).into())
    }

    /// Every `{{variable}}` in this value's strings and keys.
    pub fn variables(self) -> Vec<Named> {
        let used_in = |text, span: Span| {
            template::variables(text).map(move |name| Named { name: name.to_owned(), span: span.clone() })
        };
        match self.value.get_ref() {
            DeValue::String(text) => used_in(text, self.span()).collect(),
            DeValue::Array(_) => self.items().into_iter().flat_map(Self::variables).collect(),
            DeValue::Table(_) => (self.entries().into_iter())
                .flat_map(|entry| used_in(entry.key, entry.key_name().span).chain(entry.variables()))
                .collect(),
            _ => vec![],
        }
    }
}

/// `"500ms"`, `"5s"`, `"2m"`, or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    match seconds.or_else(|| humantime::parse_duration(text.trim()).ok()) {
        None => Err("is not a duration"),
        Some(Duration::ZERO) => Err("must be more than zero"),
        Some(duration) if duration > MAX_DURATION => Err("is longer than the limit of 30 days"),
        Some(duration) => Ok(duration),
    }
}
