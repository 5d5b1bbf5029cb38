//! Text that a step expects: as written in the manifest, and with its variables filled in.

use std::fmt;
use std::sync::OnceLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::template::{self, Template};
use crate::sys::words;

#[derive(Clone, Debug)]
pub enum Text {
    Plain(Template),
    Equals(Template),
    Matches(Template),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    Plain(String),
    Equals(String),
    Matches(Pattern),
}

/// A regular expression. As data it is only its source.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Pattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

/// Why a text could not tell right from wrong. It reads as the rest of a sentence about that text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextFlaw {
    Empty,
    BadPattern(String),
    MatchesAnything,
}

impl fmt::Display for TextFlaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("is empty, so it matches anything"),
            Self::BadPattern(cause) => write!(f, "is not a regular expression: {cause}"),
            Self::MatchesAnything => f.write_str("is empty or matches anything"),
        }
    }
}

impl Text {
    pub fn fill<E: From<TextFlaw>>(&self, value: impl Fn(&str) -> Result<String, E>) -> Result<Wanted, E> {
        let plain = |text: &Template| template::fill(text.as_str(), |name, _| value(name));
        match self {
            Self::Equals(text) => plain(text).map(Wanted::Equals),
            Self::Plain(text) => {
                let text = plain(text)?;
                if text.chars().all(is_unseen) { Err(TextFlaw::Empty.into()) } else { Ok(Wanted::Plain(text)) }
            }
            Self::Matches(pattern) => {
                let source = template::fill(pattern.as_str(), |name, _| value(name).map(|text| regex::escape(&text)))?;
                Ok(Wanted::Matches(Pattern::new(source)?))
            }
        }
    }

    /// What is wrong with it, whatever its variables will hold.
    pub fn flaw(&self) -> Option<TextFlaw> {
        if self.needs_several_characters() { None } else { self.sample().err() }
    }

    /// Whether this asks for nothing to be there, as `{ equals = "" }` does.
    pub fn asks_for_nothing(&self) -> bool {
        if self.needs_several_characters() {
            return false;
        }
        match self.sample() {
            Ok(Wanted::Equals(text)) => text.trim().is_empty(),
            Ok(Wanted::Matches(pattern)) => pattern.is_match(""),
            _ => false,
        }
    }

    fn sample(&self) -> Result<Wanted, TextFlaw> {
        self.fill(|_| Ok("1".to_owned()))
    }

    /// Settles most patterns without compiling them, which would be most of the time that planning takes.
    fn needs_several_characters(&self) -> bool {
        let Self::Matches(pattern) = self else { return false };
        let sample = template::fill(pattern.as_str(), |_, _| Ok::<_, ()>("1".to_owned())).unwrap_or_default();
        let least = regex_syntax::parse(&sample).ok().and_then(|tree| tree.properties().minimum_len());
        least.is_some_and(|length| length > 1)
    }
}

fn is_unseen(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}')
}

impl Wanted {
    /// With its white space folded, for a text of which the same is true.
    pub fn folded(&self) -> Self {
        match self {
            Self::Plain(text) => Self::Plain(words::fold(text)),
            Self::Equals(text) => Self::Equals(words::fold(text)),
            Self::Matches(_) => self.clone(),
        }
    }

    /// The part of `output` that satisfies this: a pattern's first group, if it has one.
    pub fn find<'a>(&self, output: &'a str) -> Option<&'a str> {
        // A command's last line break is not part of what it says.
        let said = output.trim_end_matches(['\n', '\r']);
        match self {
            // A colour code runs into the word after it.
            Self::Plain(text) if text.contains('\x1b') => output.contains(text).then_some(output),
            Self::Plain(text) => words::contains(output, text).then_some(output),
            Self::Equals(text) => (said == text.trim_end_matches(['\n', '\r'])).then_some(output),
            Self::Matches(pattern) => pattern.find(output).or_else(|| pattern.find(said)),
        }
    }
}

impl Pattern {
    pub fn new(source: String) -> Result<Self, TextFlaw> {
        let regex = Regex::new(&source).map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default();
            TextFlaw::BadPattern(cause.trim_start_matches("error: ").to_owned())
        })?;
        if ["x", "7", "한", "Q z-9 went wrong."].iter().all(|anything| regex.is_match(anything)) {
            return Err(TextFlaw::MatchesAnything);
        }
        Ok(Self { source, compiled: Some(regex).into() })
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    fn find<'a>(&self, text: &'a str) -> Option<&'a str> {
        let regex = self.compiled.get_or_init(|| Regex::new(&self.source).ok()).as_ref()?;
        let groups = regex.captures(text)?;
        groups.get(1).or(groups.get(0)).map(|group| group.as_str())
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}
