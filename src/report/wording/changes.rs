//! What has changed between two outlines of a page, each line with a step that is ready to paste.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::outline::{thing, without_variables};
use super::short_quote;
use crate::model::page::{Outline, OutlineLine, ReadyTarget, WantedTarget};
use crate::model::step;
use crate::report::tried::short_address;
use crate::sys::text::{clean, cut, excerpt};

const MOST_NEW: usize = 20;
const MOST_GONE: usize = 4;
/// So much of a text is enough to tell it by.
const ASSERTED_WORDS: usize = 8;
const ASSERTED_CHARACTERS: usize = 60;

pub struct Changes<'a> {
    before: Option<&'a Outline>,
    now: &'a Outline,
    /// The lines of `now` that are worth showing, in order, each with what it was if only its state has changed.
    new: Vec<(usize, Option<&'a OutlineLine>)>,
    gone: Vec<&'a OutlineLine>,
    left_out: usize,
    is_another_page: bool,
}

impl<'a> Changes<'a> {
    pub fn between(before: Option<&'a Outline>, now: &'a Outline) -> Self {
        let old_lines = before.map_or(&[][..], |before| &before.lines);
        let gone = not_in(old_lines, &now.lines).filter(|(index, _)| !tells_nothing(old_lines, *index));
        let mut gone: Vec<_> = gone.map(|(_, line)| line).collect();
        let mut new: Vec<_> = not_in(&now.lines, old_lines).map(|(index, _)| (index, None)).collect();
        new.retain(|(index, _)| !tells_nothing(&now.lines, *index));
        let mut left_out = new.len().saturating_sub(MOST_NEW);
        new.sort_by_key(|(index, _)| rank(&now.lines[*index]));
        new.truncate(MOST_NEW);
        new.sort_by_key(|(index, _)| (now.lines[*index].is_aside, *index));
        let is_another_page = before.is_none_or(|before| page_of(before) != page_of(now));
        // Whoever has gone to another page knows that the last one is gone.
        if is_another_page {
            gone.clear();
        }
        for (index, was) in &mut new {
            let line = &now.lines[*index];
            let same = gone.iter().position(|old| old.role == line.role && name(old) == name(line));
            *was = same.map(|same| gone.remove(same));
        }
        gone.sort_by_key(|line| rank(line));
        left_out += gone.len().saturating_sub(MOST_GONE);
        gone.truncate(MOST_GONE);
        Self { before, now, new, gone, left_out, is_another_page }
    }

    /// One for each new line.
    pub fn wanted_targets(&self) -> Vec<WantedTarget> {
        self.new.iter().map(|(line, was)| WantedTarget { line: *line, is_to_see: was.is_some() }).collect()
    }

    /// `targets` answer `wanted_targets`. `unique` is the path's `{{unique}}` text.
    pub fn lines(&self, targets: &[Option<ReadyTarget>], unique: &str) -> Vec<String> {
        let mut lines = vec![];
        if self.before.is_none_or(|before| before.url != self.now.url) {
            lines.push(format!(
                "page {} {}",
                excerpt(&short_address(&self.now.url), 120),
                short_quote(&self.now.title)
            ));
        }
        let with_step = |sign: char, line: &OutlineLine, step: Option<Value>| {
            let step = step.map(|step| with_variable(&clean(&without_variables(&step::inline(&step))), unique));
            let short = OutlineLine { text: cut(&clean(&line.text), ASSERTED_CHARACTERS), ..line.clone() };
            format!("{sign} {}   {}", thing(&short), step.unwrap_or_default()).trim_end().to_owned()
        };
        for ((index, was), target) in self.new.iter().zip(targets.iter().chain(std::iter::repeat(&None))) {
            let line = &self.now.lines[*index];
            lines.push(match (was, target) {
                (Some(was), _) => with_step('~', line, target.as_ref().map(|it| assertion_of_state(was, line, it))),
                (None, Some(target)) => with_step('+', line, Some(action(target))),
                // On another page all is new, and any text can be asserted as it stands.
                (None, None) if line.role.is_empty() && self.is_another_page && !line.text.contains(unique) => {
                    with_step('+', line, None)
                }
                (None, None) => {
                    with_step('+', line, words_of(line, self.before, unique).map(|it| json!({ "see": it })))
                }
            });
        }
        for line in &self.gone {
            lines.push(with_step('-', line, words_of(line, Some(self.now), unique).map(|it| json!({ "not_see": it }))));
        }
        if self.left_out > 0 {
            lines.push(format!("and {} more; `verify try` with no step lists the page", self.left_out));
        }
        lines
    }
}

/// What was tried with one text has to be kept with the variable.
pub fn with_variable(text: &str, unique: &str) -> String {
    text.replace(unique, "{{unique}}")
}

/// Of lines that are alike, as many as `others` lack.
fn not_in<'a>(lines: &'a [OutlineLine], others: &'a [OutlineLine]) -> impl Iterator<Item = (usize, &'a OutlineLine)> {
    let key = |line: &'a OutlineLine| (&line.role, name(line), &line.value, line.checked, line.disabled);
    let mut counts: HashMap<_, isize> = HashMap::new();
    for line in others {
        *counts.entry(key(line)).or_default() += 1;
    }
    lines.iter().enumerate().filter(move |(_, line)| {
        let count = counts.entry(key(line)).or_default();
        *count -= 1;
        *count < 0
    })
}

/// An icon, a frame for messages, or a label, whose words its control has as well.
fn tells_nothing(lines: &[OutlineLine], index: usize) -> bool {
    let line = &lines[index];
    let mut neighbours = lines.iter().skip(index.saturating_sub(1)).take(3);
    match &*line.role {
        "img" | "status" | "alert" => line.text.is_empty(),
        "" => neighbours.any(|it| !it.role.is_empty() && it.text == line.text),
        _ => false,
    }
}

/// A tag's classes come and go with the focus.
fn name(line: &OutlineLine) -> &str {
    if line.text.is_empty() { line.css.split(['.', ' ', '>']).next().unwrap_or_default() } else { &line.text }
}

fn page_of(outline: &Outline) -> &str {
    outline.url.split(['?', '#']).next().unwrap_or_default()
}

/// Lower is shown sooner.
fn rank(line: &OutlineLine) -> (bool, u8) {
    let kind = match &*line.role {
        "alert" | "status" | "dialog" | "alertdialog" | "heading" => 0,
        "" | "link" | "img" => 2,
        _ => 1,
    };
    (line.is_aside, kind)
}

/// The start of its text, unless the `other` page has that too, since it would then prove nothing.
fn words_of(line: &OutlineLine, other: Option<&Outline>, unique: &str) -> Option<String> {
    let is_text = ["", "heading", "alert", "status", "link", "button"].contains(&&*line.role);
    let text = clean(&line.text);
    let mut words: Vec<_> = text.split_whitespace().take(ASSERTED_WORDS).collect();
    while words.len() > 1 && words.join(" ").chars().count() > ASSERTED_CHARACTERS {
        words.pop();
    }
    let start: String = words.join(" ").chars().take(ASSERTED_CHARACTERS * 2).collect();
    let words = if text.contains(unique) && !start.contains(unique) { unique.to_owned() } else { start };
    let is_on_both = other.is_some_and(|other| other.lines.iter().any(|it| it.text.contains(&words)));
    (is_text && !words.is_empty() && !is_on_both).then_some(words)
}

fn action(ReadyTarget { verb, target }: &ReadyTarget) -> Value {
    match &**verb {
        "fill" => json!({ verb: target, "with": "…" }),
        "select" => json!({ verb: target, "option": "…" }),
        "upload" => json!({ verb: target, "file": "…" }),
        _ => json!({ verb: target }),
    }
}

fn assertion_of_state(was: &OutlineLine, line: &OutlineLine, ready: &ReadyTarget) -> Value {
    let mut step = json!({ "see": ready.target });
    if was.value != line.value {
        step["value"] = json!(line.value.as_deref().map(|value| excerpt(value, 200)).unwrap_or_default());
    }
    if was.checked != line.checked {
        step["checked"] = json!(line.checked == Some(true));
    }
    if was.disabled != line.disabled {
        step["enabled"] = json!(!line.disabled);
    }
    step
}
