//! A TOML file's text, and the diagnostics that point into it.

use std::cell::RefCell;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Result, bail, ensure};

use crate::model::span::{Named, Span};
use crate::sys::text;

pub const MAX_BYTES: usize = 16 << 20;
const MAX_PROBLEMS: usize = 10;

#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self> {
        ensure!(bytes.len() <= MAX_BYTES, "{name} is larger than the limit of {} MiB", MAX_BYTES >> 20);
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        // A line break inside a string must not depend on the editor that saved the file.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let source = Self { name: name.to_owned(), text, line_starts };
        if let Some(at) = source.text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
            bail!("{name}:{} is not UTF-8 text; save the file as UTF-8", source.line(at));
        }
        Ok(source)
    }

    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }
}

#[derive(PartialEq)]
struct Problem {
    span: Span,
    message: String,
    help: Option<String>,
}

/// Collects mistakes, so that one run shows several.
#[derive(Default)]
pub struct Problems(RefCell<Vec<Problem>>);

impl Problems {
    pub fn add(&self, span: &Span, message: impl Into<String>, help: Option<String>) {
        let problem = Problem { span: span.clone(), message: message.into(), help };
        if !self.is_full() && !self.0.borrow().contains(&problem) {
            self.0.borrow_mut().push(problem);
        }
    }

    pub fn unknown<'a>(&self, kind: &str, name: &Named, known: impl IntoIterator<Item = &'a str>) {
        if self.is_full() {
            return;
        }
        let known: Vec<_> = known.into_iter().collect();
        let help = text::suggest(&name.name, known.iter().copied())
            .or_else(|| (1..=60).contains(&known.len()).then(|| format!("expected one of `{}`", known.join("`, `"))));
        self.add(&name.span, format!("unknown {kind} `{}`", text::excerpt(&name.name, 80)), help);
    }

    pub fn is_full(&self) -> bool {
        self.0.borrow().len() >= MAX_PROBLEMS
    }

    /// Fails with every problem rendered against `source`.
    pub fn finish(self, source: &Source) -> Result<()> {
        let mut problems = self.0.into_inner();
        problems.sort_by_key(|problem| problem.span.start);
        let rendered: Vec<_> = problems.iter().map(|problem| problem.render(source)).collect();
        // Whoever shows the error adds the first "error: ".
        ensure!(rendered.is_empty(), "{}", rendered.join("\n\n").trim_start_matches("error: "));
        Ok(())
    }
}

impl Problem {
    fn render(&self, source: &Source) -> String {
        let start = source.text.floor_char_boundary(self.span.start);
        let line_end = source.text[start..].find('\n').map_or(source.text.len(), |length| start + length);
        let end = source.text.floor_char_boundary(self.span.end.clamp(start, line_end).min(start + 120));
        let snippet =
            Snippet::source(&source.text).path(&source.name).annotation(AnnotationKind::Primary.span(start..end));
        let help = self.help.as_ref().map(|help| Level::HELP.message(help));
        Renderer::plain().render(&[Level::ERROR.primary_title(&self.message).element(snippet).elements(help)])
    }
}
