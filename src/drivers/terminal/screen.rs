//! The text on a terminal at one moment, and where a step's text is in it.

use std::ops::Range;

use regex::RegexBuilder;

use crate::model::text::Wanted;
use crate::sys::{text, words};

/// A row that the terminal wrapped is one line with the next.
#[derive(Default)]
pub struct Screen {
    /// As it is laid out.
    drawn: String,
    /// What is searched: the same, with the white space of each line folded.
    text: String,
    /// For each byte of `text`, whether it is part of a word that the program made readable.
    is_own: Vec<bool>,
    /// Where the background changes in `text`.
    seams: Vec<usize>,
}

pub struct Match<'a> {
    pub text: &'a str,
    /// A pattern's first group, or else the whole.
    pub value: &'a str,
    /// Some of it is more than an echo of typing, or text in the colour behind it.
    pub is_own: bool,
}

impl Screen {
    pub fn push(&mut self, character: char, is_own: bool) {
        let is_a_space = character.is_whitespace();
        let character = if is_a_space { ' ' } else { character };
        self.drawn.push(character);
        if !is_a_space || self.text.ends_with(|last: char| !last.is_whitespace()) {
            self.text.push(character);
            self.is_own.resize(self.text.len(), is_own && !is_a_space);
        }
    }

    /// A bar of keys parts its words by colour alone, as in `F10Quit`. A highlight never parts a number.
    pub fn change_background(&mut self, next: char) {
        if !(next.is_numeric() && self.text.ends_with(char::is_numeric)) {
            self.seams.push(self.text.len());
        }
    }

    pub fn end_line(&mut self) {
        for text in [&mut self.drawn, &mut self.text] {
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        self.is_own.resize(self.text.len(), false);
    }

    pub fn is_blank(&self) -> bool {
        !self.is_own.contains(&true)
    }

    pub fn matches(&self, wanted: &Wanted) -> Vec<Match<'_>> {
        let found = |whole: Range<usize>, value: Range<usize>| Match {
            is_own: self.is_own[whole.clone()].contains(&true),
            text: &self.text[whole],
            value: &self.text[value],
        };
        let folded = |text: &str| text.trim().lines().map(words::fold).collect::<Vec<_>>().join("\n");
        let pattern = match wanted {
            Wanted::Plain(text) => {
                return words::find_all(&self.text, &folded(text), &self.seams)
                    .map(|at| found(at.clone(), at))
                    .collect();
            }
            Wanted::Equals(text) => format!("^{}$", regex::escape(&folded(text))),
            Wanted::Matches(pattern) => pattern.as_str().to_owned(),
        };
        let Ok(pattern) = RegexBuilder::new(&pattern).multi_line(true).build() else { return vec![] };
        let groups = pattern.captures_iter(&self.text).map(|groups| (groups.get_match(), groups.get(1)));
        let filled = groups.filter(|(whole, _)| !whole.is_empty());
        filled.map(|(whole, first)| found(whole.range(), first.unwrap_or(whole).range())).collect()
    }

    /// Fit to show, with each run of empty lines as one.
    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<_> =
            text::clean(&self.drawn).trim_matches('\n').lines().map(|line| text::cut(line, 500)).collect();
        lines.dedup_by(|line, above| line.is_empty() && above.is_empty());
        lines
    }
}
