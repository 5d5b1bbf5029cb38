//! Strings with `{{variables}}` in them.

use serde_json::Value;

use crate::sys::shell;

#[derive(Clone, Debug, PartialEq)]
pub struct Template(String);

#[derive(Debug, PartialEq)]
pub enum Part<'a> {
    Text(&'a str),
    Variable(&'a str),
}

impl Template {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// One that stands for just this text.
    pub fn literal(text: &str) -> Self {
        Self::new(text.replace("{{", "{{'{{'}}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The text itself, if no variable can change it.
    pub fn constant(&self) -> Option<String> {
        fill(&self.0, |_, _| Err(())).ok()
    }

    /// As a script and the values in it. `value` gives `None` for braces that are plain text.
    pub fn for_shell<E>(&self, value: impl Fn(&str) -> Result<Option<String>, E>) -> Result<Vec<shell::Part>, E> {
        let for_shell = |part| match part {
            Part::Text(text) => Ok(shell::Part::Script(text.to_owned())),
            Part::Variable(variable) => {
                let name = format!("{{{{{variable}}}}}");
                Ok(match value(variable)? {
                    Some(value) => shell::Part::Value { name, value },
                    None => shell::Part::Script(name),
                })
            }
        };
        parts(&self.0).map(for_shell).collect()
    }
}

/// Splits `text`. Braces around anything but a name are text, and `{{'{{'}}` writes two braces.
pub fn parts(mut text: &str) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        if let Some((part, rest)) = placeholder(text) {
            text = rest;
            return Some(part);
        }
        let starts_one = |at: &usize| placeholder(&text[*at..]).is_some();
        let end = text.match_indices('{').map(|(at, _)| at).find(starts_one).unwrap_or(text.len());
        let (plain, rest) = text.split_at(end);
        text = rest;
        (!plain.is_empty()).then_some(Part::Text(plain))
    })
}

fn placeholder(text: &str) -> Option<(Part<'_>, &str)> {
    let inside = text.strip_prefix("{{")?.trim_start_matches(' ');
    let (part, rest) = if let Some(rest) = inside.strip_prefix("'{{'") {
        (Part::Text("{{"), rest)
    } else {
        let (name, rest) = inside.split_at(name_length(inside)?);
        (name.starts_with(is_name_character).then_some(Part::Variable(name))?, rest)
    };
    Some((part, rest.trim_start_matches(' ').strip_prefix("}}")?))
}

/// Only a day has a `+` in its name, so `{{a+b}}` stays text.
fn name_length(text: &str) -> Option<usize> {
    let start = if text.starts_with("today+") { "today+".len() } else { 0 };
    Some(start + text[start..].find(|c| !(is_name_character(c) || c == '.'))?)
}

pub fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}

pub fn variables(text: &str) -> impl Iterator<Item = &str> {
    parts(text).filter_map(|part| if let Part::Variable(name) = part { Some(name) } else { None })
}

/// Replaces each variable by what `value` makes of its name and of the text so far.
pub fn fill<E>(text: &str, mut value: impl FnMut(&str, &str) -> Result<String, E>) -> Result<String, E> {
    let mut filled = String::new();
    for part in parts(text) {
        match part {
            Part::Text(text) => filled.push_str(text),
            Part::Variable(name) => filled.push_str(&value(name, &filled)?),
        }
    }
    Ok(filled)
}

/// Fills every string and key. A string that is one variable and nothing else takes that value's type.
pub fn fill_data<E>(data: &Value, value: &impl Fn(&str) -> Result<Value, E>) -> Result<Value, E> {
    let fill_text = |text| fill(text, |name, _| value(name).map(|value| spell(&value)));
    match data {
        Value::String(text) => match placeholder(text) {
            Some((Part::Variable(name), "")) => value(name),
            _ => fill_text(text).map(Value::from),
        },
        Value::Array(items) => items.iter().map(|item| fill_data(item, value)).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, item)| Ok((fill_text(key)?, fill_data(item, value)?))).collect()
        }
        _ => Ok(data.clone()),
    }
}

/// A value as it reads inside text.
pub fn spell(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
