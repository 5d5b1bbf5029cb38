//! Puts the page's observations into words.

use std::fmt::{self, Write};

use super::protocol::{Example, Matches, Miss, Obstacle, Outline, OutlineLine, ReadyTarget};
use crate::manifest::step;
use crate::text::{excerpt, plural, quote};

fn short_quote(text: &str) -> String {
    quote(&excerpt(text, 100))
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Disabled => f.write_str("is disabled"),
            Self::Moving => f.write_str("keeps moving or being replaced"),
            Self::Unreachable => f.write_str("cannot be scrolled into view"),
            Self::Readonly => f.write_str("is read-only"),
            Self::Unsuitable => f.write_str("is not the kind of control that this verb works on"),
            Self::Covered { by } => write!(f, "is covered by {}", excerpt(by, 120)),
            Self::NoOption { options } => {
                write!(
                    f,
                    "only offers {}",
                    options.iter().map(|option| short_quote(option)).collect::<Vec<_>>().join(", ")
                )
            }
        }
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoScope => f.write_str("nothing visible matches the `in` part"),
            Self::TooFew { count } => write!(f, "without `nth` there are only {}", plural(*count, "match")),
            Self::Hidden { tag } => write!(f, "it is in the page, at {}, but a person cannot see it", excerpt(tag, 80)),
            Self::InField { tag } => {
                write!(f, "it is only in the field {}; `value` checks a field's content", excerpt(tag, 80))
            }
            Self::Near { text } => write!(f, "the nearest is {}", quote(text)),
            Self::Split => f.write_str("the words are there, but in separate blocks; `see` each by itself"),
            Self::Unsuited => f.write_str(
                "those words are there, but name no control that suits the verb; try `{ role = …, in = … }`",
            ),
            Self::HasFrames => f.write_str("the page has an iframe, which is searched only when `in` names it"),
        }
    }
}

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&excerpt(&self.tag, 80))?;
        if !self.text.is_empty() {
            write!(f, " {}", short_quote(&self.text))?;
        }
        self.row
            .iter()
            .filter(|row| **row != self.text)
            .try_for_each(|row| write!(f, " in the row {}", short_quote(row)))
    }
}

impl fmt::Display for Matches {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.examples[..] {
            [] => f.write_str("no visible match"),
            [only] => write!(f, "1 match: {only}"),
            examples => write!(f, "{} matches:{}", self.count, list(examples, self.count)),
        }
    }
}

pub fn list(examples: &[Example], count: usize) -> String {
    let mut lines = String::new();
    for (index, example) in examples.iter().enumerate() {
        _ = write!(lines, "\n          {}. {example}", index + 1);
    }
    if count > examples.len() {
        _ = write!(lines, "\n          and {} more", count - examples.len());
    }
    lines
}

impl Outline {
    pub fn to_lines(&self) -> Vec<String> {
        let head = format!("{} {}", excerpt(&self.url, 200), short_quote(&self.title));
        // Reports may cut an outline short, so the main content comes first.
        let (aside, main): (Vec<_>, Vec<_>) = self.lines.iter().partition(|line| line.is_aside);
        let line = |line: &OutlineLine| match &line.target {
            Some(ReadyTarget { verb, target }) => {
                format!(
                    "{:44}  {verb} = {}",
                    line.to_string(),
                    excerpt(&step::inline(target).replace("{{", "{{'{{'}}"), 300)
                )
            }
            None => line.to_string(),
        };
        let divider = (!aside.is_empty() && !main.is_empty()).then(|| "around the main content:".to_owned());
        let blank = self.lines.is_empty().then(|| "the page is blank".to_owned());
        [head]
            .into_iter()
            .chain(blank)
            .chain(main.into_iter().map(line))
            .chain(divider)
            .chain(aside.into_iter().map(line))
            .collect()
    }
}

impl fmt::Display for OutlineLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&*self.role, &*self.text) {
            ("", text) => return write!(f, "text {}", short_quote(text)),
            (role, "") => write!(f, "{} ({})", excerpt(role, 30), excerpt(&self.css, 80))?,
            (role, text) => write!(f, "{} {}", excerpt(role, 30), short_quote(text))?,
        }
        self.value
            .iter()
            .filter(|value| !value.is_empty())
            .try_for_each(|value| write!(f, " = {}", short_quote(value)))?;
        let states = [(self.checked == Some(true), " [checked]"), (self.disabled, " [disabled]")];
        states.iter().filter(|(holds, _)| *holds).try_for_each(|(_, state)| f.write_str(state))
    }
}
