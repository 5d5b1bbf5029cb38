//! The part of a page's outline that bears on a failure.

use super::choice;
use crate::model::event::Standouts;
use crate::model::failure::{Failure, Hindrance, PageFailure, Unmet};
use crate::model::page::{Found, Miss, Outline, OutlineLine};
use crate::model::report::FailureReport;
use crate::model::target::{Sought, Target};
use crate::model::text::Wanted;
use crate::report::wording;
use crate::sys::words;

const LINES: usize = 12;
/// For a step that was not about the page.
const FEW_LINES: usize = 3;
/// An outline does not say where a dialog or a row ends.
const INSIDE_LINES: usize = 8;
/// Of one kind, so that a word that is in every row leaves room for the rest.
const MOST_ALIKE: usize = 4;

/// Why a line is shown, from the weakest reason to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    IsAside,
    IsMain,
    IsNearby,
    HasTheRole,
    TellsOfTrouble,
    HasChanged,
    IsInside,
    IsTheHeading,
    WasSought,
    IsAnError,
    Alerts,
}

/// What the failed step was looking for, and what it found in its place.
#[derive(Default)]
struct Clues<'a> {
    texts: Vec<Wanted>,
    /// Those of its `in`.
    scopes: Vec<Wanted>,
    role: Option<&'a str>,
}

/// Empty if the whole outline is short enough.
pub fn excerpt(outline: &Outline, failure: &Failure, standouts: &Standouts) -> Vec<String> {
    let room = if matches!(failure, Failure::Page(_) | Failure::Fault(_)) { LINES } else { FEW_LINES };
    if outline.lines.len() <= room {
        return vec![];
    }
    let mut clues = Clues::default();
    if let Failure::Page(failure) = failure {
        clues.gather(failure);
    }
    let lines = telling(&outline.lines);
    let weights: Vec<_> = reasons(&lines, &clues, standouts).into_iter().map(|reason| reason as u8).collect();
    // In the page's own order, with nothing set aside.
    let lines = lines.into_iter().map(|line| OutlineLine { is_aside: false, ..line }).collect();
    let worded = wording::outline(&Outline { lines, ..outline.clone() });
    choice::with_gaps(&worded[1..], &choice::first_heaviest(&weights, room))
}

/// Without icons, and without the label that stands beside a control of the same name.
fn telling(lines: &[OutlineLine]) -> Vec<OutlineLine> {
    let lines: Vec<_> = lines.iter().filter(|line| line.role != "img" || !line.text.is_empty()).collect();
    let is_a_label = |index: usize| {
        let words = lines[index].text.trim_end_matches([' ', '*']);
        let mut neighbours = lines.iter().take(index + 2).skip(index.saturating_sub(1));
        lines[index].role.is_empty() && neighbours.any(|other| !other.role.is_empty() && other.text == words)
    };
    (0..lines.len()).filter(|index| !is_a_label(*index)).map(|index| lines[index].clone()).collect()
}

/// A heading and its lines. A report of an earlier version has no excerpt, and gets the outline's start.
pub(super) fn quote(failure: &FailureReport) -> Option<(String, &[String])> {
    let (address, all) = failure.outline.split_first()?;
    let part = match &failure.outline_excerpt[..] {
        // An outline may have one line that is not the page's.
        [] if all.len() <= LINES + 1 => return Some((format!("page: {address}"), all)),
        [] => &all[..LINES],
        excerpt => excerpt,
    };
    Some((format!("page: {address} (in part; `--json` and `verify look` list all)"), part))
}

/// The strongest that each line has.
fn reasons(lines: &[OutlineLine], clues: &Clues, standouts: &Standouts) -> Vec<Reason> {
    let is_among = |line: &OutlineLine, texts: &[String]| !line.text.is_empty() && texts.contains(&line.text);
    let has_changed = |line: &OutlineLine| is_among(line, &standouts.changed);
    let is_trouble = |line: &OutlineLine| line.role.is_empty() && choice::tells_of_trouble(&line.text);
    let is_an_error = |line: &OutlineLine| is_among(line, &standouts.errors) || (is_trouble(line) && has_changed(line));
    let is_an_alert = |line: &OutlineLine| matches!(&*line.role, "alert" | "status") && !line.text.is_empty();
    let showing = |texts: &[Wanted]| -> Vec<_> {
        texts.iter().flat_map(|text| first_few(lines, |line| shows(line, text))).collect()
    };

    let heading = lines.iter().position(|line| line.role == "heading" && !line.is_aside);
    let dialogs = first_few(lines, |line| matches!(&*line.role, "dialog" | "alertdialog"));
    let errors = first_few(lines, is_an_error);
    let sought = showing(&clues.texts);
    let scopes = showing(&clues.scopes);
    let inside = dialogs.iter().chain(scopes.first()).flat_map(|start| start + 1..=start + INSIDE_LINES);
    let nearby = sought.iter().chain(&errors).flat_map(|index| index.saturating_sub(2)..=index + 2);
    let given = [
        (Reason::IsNearby, nearby.collect()),
        (Reason::HasTheRole, first_few(lines, |line| clues.role == Some(&line.role))),
        (Reason::TellsOfTrouble, first_few(lines, is_trouble)),
        (Reason::HasChanged, first_few(lines, has_changed)),
        (Reason::IsInside, inside.collect()),
        (Reason::IsTheHeading, Vec::from_iter(heading)),
        (Reason::WasSought, [sought, scopes].concat()),
        (Reason::IsAnError, errors),
        (Reason::Alerts, [dialogs, first_few(lines, is_an_alert)].concat()),
    ];
    let strongest = |(index, line): (usize, &OutlineLine)| {
        let reasons = given.iter().filter(|(_, indexes)| indexes.contains(&index)).map(|(reason, _)| *reason);
        reasons.max().unwrap_or(if line.is_aside { Reason::IsAside } else { Reason::IsMain })
    };
    lines.iter().enumerate().map(strongest).collect()
}

/// Those of the main content come first.
fn first_few(lines: &[OutlineLine], is_it: impl Fn(&OutlineLine) -> bool) -> Vec<usize> {
    let mut indexes: Vec<_> = (0..lines.len()).filter(|index| is_it(&lines[*index])).collect();
    indexes.sort_by_key(|index| lines[*index].is_aside);
    indexes.truncate(MOST_ALIKE);
    indexes
}

fn shows(line: &OutlineLine, wanted: &Wanted) -> bool {
    let shows = |text: &String| match wanted {
        Wanted::Plain(part) | Wanted::Equals(part) => words::contains(text, part),
        Wanted::Matches(pattern) => pattern.is_match(text),
    };
    std::iter::once(&line.text).chain(&line.value).filter(|text| !text.is_empty()).any(shows)
}

/// Less those of its `in`.
fn texts_of(target: &Sought) -> Vec<Wanted> {
    match target {
        Target::Words(text) => vec![text.clone()],
        Target::Query(query) => {
            [&query.name, &query.label, &query.placeholder, &query.text].into_iter().flatten().cloned().collect()
        }
    }
}

impl<'a> Clues<'a> {
    fn gather(&mut self, failure: &'a PageFailure) {
        match failure {
            PageFailure::CouldNotAct { target, hindrance, .. } => {
                self.add_target(target);
                match hindrance {
                    Hindrance::NoMatch(found) | Hindrance::SeveralMatches(found) => self.add_found(found),
                    Hindrance::Obstructed { element: Some(element), .. } => self.add_text(&element.text),
                    _ => {}
                }
            }
            PageFailure::NotSeen { target, unmet, .. } | PageFailure::StillThere { target, unmet, .. } => {
                self.add_target(target);
                match unmet {
                    Unmet::Count { found, .. } | Unmet::SeveralMatches(found) => self.add_found(found),
                    Unmet::Text { seen, .. } | Unmet::TextOfMatch { seen, .. } => self.add_text(seen),
                    _ => {}
                }
            }
            PageFailure::NeverInScope { target, .. } => self.add_target(target),
            PageFailure::Forbidden(text) => self.texts.push(text.clone()),
            PageFailure::Lapsed { now, .. } => self.gather(now),
            _ => {}
        }
    }

    fn add_target(&mut self, target: &'a Sought) {
        self.texts.extend(texts_of(target));
        self.scopes.extend(std::iter::successors(target.scope(), |scope| scope.scope()).flat_map(texts_of));
        if let Target::Query(query) = target {
            self.role = query.role.as_deref();
        }
    }

    fn add_found(&mut self, found: &Found) {
        if let Some(Miss::Near { text }) = &found.miss {
            self.add_text(text);
        }
        found.elements.iter().take(1).for_each(|element| self.add_text(&element.text));
    }

    /// Its first line, since each is a line of its own in an outline.
    fn add_text(&mut self, text: &str) {
        let first = text.lines().next().map(|line| line.trim_matches(['…', ' ']));
        self.texts.extend(first.filter(|line| !line.is_empty()).map(|line| Wanted::Plain(line.to_owned())));
    }
}
