//! A new test that starts out skipped takes nothing away. It is cut out of its file, and so counts for nothing either.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// A file's lines of code, and the lines on which its tests are named.
struct Source<'a> {
    lines: &'a [&'a str],
    tests: Vec<(usize, &'a str)>,
}

/// What the base had.
pub struct Known<'a> {
    pub tests: &'a BTreeSet<&'a str>,
    pub has_the_file: bool,
}

/// `lines` keep their indentation.
pub fn cut_from<'a>(lines: Vec<&'a str>, tests: &[Regex], skips: &[Regex], known: &Known) -> Vec<&'a str> {
    // Focusing on one test skips all the others.
    static FOCUS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"only\b|focus|\bf(it|describe|context)\b").expect("the pattern is valid"));
    let code = lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n");
    let markers = skips.iter().flat_map(|pattern| pattern.find_iter(&code)).filter(|it| !it.is_empty());
    let (focuses, markers): (Vec<_>, Vec<_>) = markers.partition(|marker| FOCUS.is_match(marker.as_str()));
    if markers.is_empty() || !focuses.is_empty() {
        return lines;
    }
    let line_of = |found: &regex::Match| {
        let start = found.end() - found.as_str().trim_start().len();
        code[..start].matches('\n').count()
    };
    let found = tests.iter().flat_map(|pattern| pattern.captures_iter(&code));
    let names = found.filter_map(|found| found.iter().flatten().last());
    let source = Source { lines: &lines, tests: names.map(|name| (line_of(&name), name.as_str())).collect() };
    let whole_file = || (!known.has_the_file && !source.tests.is_empty()).then_some(0..lines.len());
    let is_new = |part: &Range<usize>| source.tests_in(part).all(|name| !known.tests.contains(name));
    let mut cut = BTreeSet::new();
    let mut standing = vec![];
    for line in markers.iter().map(line_of) {
        match source.skipped_from(line).or_else(whole_file).filter(is_new) {
            Some(part) => cut.extend(part),
            None => standing.push(line),
        }
    }
    // A bracket in a string can make a block seem longer than it is.
    cut.retain(|line| !standing.contains(line));
    lines.iter().enumerate().filter(|(number, _)| !cut.contains(number)).map(|(_, line)| *line).collect()
}

impl Source<'_> {
    fn tests_in(&self, part: &Range<usize>) -> impl Iterator<Item = &str> {
        self.tests.iter().filter(|(line, _)| part.contains(line)).map(|(_, name)| *name)
    }

    /// The smallest block around a marker's `line` that has a test in it.
    fn skipped_from(&self, line: usize) -> Option<Range<usize>> {
        let outer = |line: &usize| {
            let depth = self.depth(*line)?;
            let opens = |above: &usize| !self.closes(*above) && self.depth(*above).is_some_and(|it| it < depth);
            (0..*line).rfind(opens)
        };
        let mut blocks = std::iter::successors(Some(line), outer).map(|line| self.block(line));
        blocks.find(|block| self.tests_in(block).next().is_some())
    }

    /// The statement that starts on `line`, with the decorators and attributes around that line.
    fn block(&self, line: usize) -> Range<usize> {
        let is_a_decorator = |line: &usize| ["@", "#["].iter().any(|it| self.lines[*line].trim_start().starts_with(it));
        let start = (0..line).rev().take_while(is_a_decorator).last().unwrap_or(line);
        let mut open_brackets = 0;
        let mut is_decorating = false;
        for number in line..self.lines.len() {
            let is_inside = self.depth(number).is_none_or(|depth| Some(depth) > self.depth(line));
            if open_brackets == 0 {
                if number > line && !is_inside && !is_decorating {
                    return start..number;
                }
                is_decorating = !is_inside && is_a_decorator(&number) && !self.lines[number].contains("fn ");
            }
            let text = self.lines[number];
            open_brackets += text.matches(['(', '[', '{']).count();
            open_brackets = open_brackets.saturating_sub(text.matches([')', ']', '}']).count());
        }
        start..self.lines.len()
    }

    /// None for a blank line.
    fn depth(&self, line: usize) -> Option<usize> {
        self.lines[line].find(|c: char| !c.is_whitespace())
    }

    fn closes(&self, line: usize) -> bool {
        self.lines[line].trim_start().starts_with([')', ']', '}'])
    }
}
