//! The words for what a page showed and printed.

use std::fmt::Write;

use serde_json::Value;

use super::short_quote;
use crate::model::page::{ConsoleLine, Outline, OutlineLine, ReadyTarget};
use crate::model::step;
use crate::sys::text::excerpt;

/// The address and the title, and then a line for each thing on the page.
pub fn outline(outline: &Outline) -> Vec<String> {
    let mut lines = vec![format!("{} {}", excerpt(&outline.url, 200), short_quote(&outline.title))];
    if outline.lines.is_empty() {
        lines.push("the page is blank".into());
    }
    // Reports may cut an outline short, so the main content comes first.
    let (aside, main): (Vec<_>, Vec<_>) = outline.lines.iter().partition(|line| line.is_aside);
    lines.extend(main.iter().map(|line| with_target(line)));
    if !aside.is_empty() && !main.is_empty() {
        lines.push("around the main content:".into());
    }
    lines.extend(aside.iter().map(|line| with_target(line)));
    lines
}

pub fn console_line(line: &ConsoleLine) -> String {
    let words = match line {
        ConsoleLine::Printed { level, text } => format!("console.{level}: {text}"),
        ConsoleLine::Fault(fault) => fault.to_string(),
    };
    excerpt(&words, 300)
}

fn with_target(line: &OutlineLine) -> String {
    let Some(ReadyTarget { verb, target }) = &line.target else { return thing(line) };
    format!("{:44}  {verb} = {}", thing(line), spell_target(target))
}

pub(super) fn spell_target(target: &Value) -> String {
    excerpt(&without_variables(&step::inline(target)), 300)
}

/// The page's own braces must not be read as a variable.
pub(super) fn without_variables(text: &str) -> String {
    text.replace("{{", "{{'{{'}}")
}

pub(super) fn thing(line: &OutlineLine) -> String {
    let mut words = match (&*line.role, &*line.text) {
        ("", text) => return format!("text {}", short_quote(text)),
        (role, "") => format!("{} ({})", excerpt(role, 30), excerpt(&line.css, 80)),
        (role, text) => format!("{} {}", excerpt(role, 30), short_quote(text)),
    };
    if let Some(value) = line.value.as_ref().filter(|value| !value.is_empty()) {
        _ = write!(words, " = {}", short_quote(value));
    }
    if line.checked == Some(true) {
        words += " [checked]";
    }
    if line.disabled {
        words += " [disabled]";
    }
    words
}
