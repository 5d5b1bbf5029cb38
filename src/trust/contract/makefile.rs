//! Reads enough of a Makefile or justfile to tell which targets and variables a check depends on.

use std::collections::BTreeMap;

/// These change what every recipe does, though none names them.
const EVERYWHERE: [&str; 5] =
    ["variable SHELL", "variable .SHELLFLAGS", "variable MAKEFLAGS", "variable shell", "target .IGNORE"];

#[derive(Default)]
pub struct Makefile {
    /// The text of each `target NAME` and `variable NAME`. A target's first line is what it needs.
    parts: BTreeMap<String, String>,
    default_target: Option<String>,
}

impl Makefile {
    pub fn read(text: &str) -> Self {
        let (mut makefile, mut current) = (Self::default(), vec![]);
        let text = text.replace("\\\n", " ");
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
            let mut content = line;
            if !line.starts_with([' ', '\t']) {
                let Some((names, rest)) = declared(line) else { continue };
                (current, content) = (names, rest);
            }
            for name in &current {
                // A second definition replaces or extends the first, so all of them count.
                makefile.parts.entry(name.clone()).or_default().extend([content.trim(), "\n"]);
            }
            let is_ordinary = |name: &&String| name.starts_with("target ") && !name.starts_with("target .");
            makefile.default_target = makefile.default_target.or_else(|| current.iter().find(is_ordinary).cloned());
        }
        makefile
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.parts.get(name).map(|text| text.trim_end())
    }

    /// The parts that a call with these arguments starts from.
    pub fn entry_points<'a>(&self, arguments: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut names: Vec<_> = self.known("target", arguments).collect();
        if names.is_empty() {
            names.extend(self.default_target.clone());
        }
        names.extend(EVERYWHERE.map(str::to_owned));
        names
    }

    /// The targets that `name` needs, and the variables that it mentions.
    pub fn used_by(&self, name: &str) -> Vec<String> {
        let text = self.get(name).unwrap_or_default();
        let needed = text.lines().take(1).flat_map(str::split_whitespace);
        let mentioned = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        self.known("target", needed).chain(self.known("variable", mentioned)).collect()
    }

    fn known<'a>(&self, kind: &str, words: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
        words.map(move |word| format!("{kind} {word}")).filter(|name| self.parts.contains_key(name))
    }
}

/// The parts that an unindented line starts, and the rest of the line.
fn declared(line: &str) -> Option<(Vec<String>, &str)> {
    let (left, rest) = line.split_at(line.find([':', '='])?);
    if rest.trim_start_matches(':').starts_with('=') {
        let name = left.trim_end_matches(['?', '+', '!']).split_whitespace().last()?;
        return Some((vec![format!("variable {name}")], rest.trim_start_matches([':', '='])));
    }
    let targets = left.split_whitespace().map(|name| format!("target {}", name.trim_start_matches('@')));
    // What follows `#` is help text.
    Some((targets.collect(), rest[1..].split('#').next()?))
}
