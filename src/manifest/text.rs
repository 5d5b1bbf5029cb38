//! Text that a step expects: as written in the manifest, and with its variables filled in.

use std::fmt;

use regex::Regex;

use super::reader::Node;
use super::template::{self, Template};
use crate::{text, words};

#[derive(Clone, Debug)]
pub enum Text {
    Plain(Template),
    Equals(Template),
    Matches(Template),
}

#[derive(Clone, Debug)]
pub enum Wanted {
    Plain(String),
    Equals(String),
    Matches(Regex),
}

impl Text {
    pub fn read(node: Node) -> Option<Self> {
        let text = if node.is_table() {
            node.table(|table| match (table.get("matches"), table.get("equals")) {
                (Some(pattern), None) => pattern.template().map(Self::Matches),
                (None, Some(text)) => text.template().map(Self::Equals),
                _ => node
                    .refuse(format!("`{}` takes a string, `{{ matches = … }}` or `{{ equals = … }}`", node.key), None),
            })?
        } else {
            Self::Plain(node.template()?)
        };
        if text.needs_several_characters() {
            return Some(text);
        }
        match text.fill(|_| Ok("1".to_owned())) {
            Ok(_) => Some(text),
            Err(why) => node.refuse(format!("`{}` {why}", node.key), None),
        }
    }

    /// For a field's `value`, which is compared whole and may be empty.
    pub fn read_whole(node: Node) -> Option<Self> {
        if node.is_table() { Self::read(node) } else { node.template().map(Self::Equals) }
    }

    /// Whether this asks for nothing to be there, as `{ equals = "" }` does.
    pub fn asks_for_nothing(&self) -> bool {
        if self.needs_several_characters() {
            return false;
        }
        match self.fill(|_| Ok("1".to_owned())) {
            Ok(Wanted::Equals(text)) => text.trim().is_empty(),
            Ok(Wanted::Matches(pattern)) => pattern.is_match(""),
            _ => false,
        }
    }

    /// Settles most patterns without compiling them, which would be most of the time that planning takes.
    fn needs_several_characters(&self) -> bool {
        let Self::Matches(pattern) = self else { return false };
        let tree = template::fill(pattern.as_str(), |_, _| Ok::<_, ()>("1".to_owned()))
            .ok()
            .and_then(|it| regex_syntax::parse(&it).ok());
        tree.is_some_and(|tree| tree.properties().minimum_len().is_some_and(|length| length > 1))
    }

    /// Fails, with the rest of a sentence, if the result could not tell right from wrong.
    pub fn fill(&self, value: impl Fn(&str) -> Result<String, String>) -> Result<Wanted, String> {
        let plain = |text: &Template| template::fill(text.as_str(), |name, _| value(name));
        match self {
            Self::Equals(text) => plain(text).map(Wanted::Equals),
            Self::Plain(text) => {
                let text = plain(text)?;
                let unseen =
                    |c: char| c.is_whitespace() || matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}');
                if text.chars().all(unseen) {
                    Err("is empty, so it matches anything".into())
                } else {
                    Ok(Wanted::Plain(text))
                }
            }
            Self::Matches(pattern) => {
                let pattern = template::fill(pattern.as_str(), |name, _| value(name).map(|text| regex::escape(&text)))?;
                let pattern = Regex::new(&pattern).map_err(|error| {
                    let error = error.to_string();
                    let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                    format!("is not a regular expression: {cause}")
                })?;
                if ["x", "7", "한", "Q z-9 went wrong."].iter().all(|anything| pattern.is_match(anything)) {
                    return Err("is empty or matches anything".into());
                }
                Ok(Wanted::Matches(pattern))
            }
        }
    }
}

impl Wanted {
    /// The part of `output` that satisfies this: a pattern's first group, if it has one.
    pub fn find<'a>(&self, output: &'a str) -> Option<&'a str> {
        // A command's last line break is not part of what it says.
        let said = output.trim_end_matches(['\n', '\r']);
        match self {
            // A colour code runs into the word after it.
            Self::Plain(text) if text.contains('\x1b') => output.contains(text).then_some(output),
            Self::Plain(text) => words::contains(output, text).then_some(output),
            Self::Equals(text) => (said == text.trim_end_matches(['\n', '\r'])).then_some(output),
            Self::Matches(pattern) => {
                let groups = pattern.captures(output).or_else(|| pattern.captures(said))?;
                groups.get(1).or(groups.get(0)).map(|group| group.as_str())
            }
        }
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Plain(text) => f.write_str(&text::quote(text)),
            Self::Equals(text) => write!(f, "exactly {}", text::quote(text)),
            Self::Matches(pattern) => write!(f, "/{}/", text::excerpt(pattern.as_str(), 300)),
        }
    }
}
