//! Which of a path's steps are actions, and so can be left out.

use super::purpose::{Label, Purpose, Sorted};
use crate::model::browser_step::{Action, BrowserStep};
use crate::model::step::Kind;
use crate::model::terminal_step::TerminalStep;
use crate::plan::path::BoundStep;
use crate::plan::{Feature, depth, proof};

const SAVING: [&str; 4] = ["save", "add", "create", "publish"];
const SEARCHING: [&str; 4] = ["search", "searchbox", "find", "filter"];

/// How a step stands to the assertions after it.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    NoAction,
    Action,
    /// It checks its own outcome, which is that nothing else changes: a refusal, or a dismissed dialog.
    Complete,
}

/// By step.
pub fn of(feature: &Feature, writes: &[Sorted]) -> Vec<Role> {
    let is_an_error = |status: &Option<u16>| status.is_some_and(|status| status >= 400);
    let mut given = vec![];
    let role = |(bound, number): (&BoundStep, usize)| {
        let mut texts = depth::given(bound);
        texts.retain(|text| !given.contains(text));
        let gives_a_new_text = !texts.is_empty();
        given.extend(texts);
        match &bound.step.kind {
            Kind::Browser(BrowserStep::Act { action, status, dialog }) => match action {
                _ if action.leaves() => Role::NoAction,
                // It ends the typing, which a page may have saved by then.
                Action::Press(key) if key.as_str() == "Tab" && typing_before(feature, number).is_some() => {
                    Role::NoAction
                }
                _ if is_an_error(status) || dialog.as_ref().is_some_and(|dialog| !dialog.accept) => Role::Complete,
                // They look or prepare, and must not stand in for the action whose result is asserted.
                Action::Scroll(_) | Action::Set(_) | Action::Download { .. } => Role::NoAction,
                _ => Role::Action,
            },
            Kind::Http(_) => match writes.iter().find(|it| it.write.step == number).map(|it| it.purpose) {
                None | Some(Purpose::Reads) => Role::NoAction,
                Some(Purpose::WasRejected) => Role::Complete,
                Some(Purpose::SignsInOrOut | Purpose::Changes | Purpose::Stores) => Role::Action,
            },
            Kind::Terminal(step) if step.is_input() => Role::Action,
            Kind::Run(run) if run.exit.is_some_and(|code| code != 0) => Role::Complete,
            Kind::Run(run) if proof::is_housekeeping(&bound.step) => Role::NoAction,
            Kind::Run(run) if gives_a_new_text || (run.stdout.is_empty() && run.stderr.is_empty()) => Role::Action,
            _ => Role::NoAction,
        }
    };
    feature.steps.iter().zip(1..).map(role).collect()
}

/// What the control that step `number` uses is called, or the field that was filled for it.
pub fn label(feature: &Feature, number: usize) -> Label {
    let own = feature.step(number).map(BoundStep::keys).unwrap_or_default();
    let typing =
        typing_before(feature, number).filter(|_| own.get("press").is_some()).map(BoundStep::keys).unwrap_or_default();
    let targets = format!("{} {} {}", own["click"], own["fill"], typing["fill"]).to_lowercase();
    let says = |words: &[&str]| targets.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word));
    match (says(&SAVING), says(&SEARCHING)) {
        (true, false) => Label::Saves,
        (false, true) => Label::Searches,
        _ => Label::Other,
    }
}

fn typing_before(feature: &Feature, number: usize) -> Option<&BoundStep> {
    let types = |bound: &&BoundStep| {
        matches!(bound.step.kind, Kind::Browser(BrowserStep::Act { action: Action::Fill(..) | Action::Type(_), .. }))
    };
    feature.step(number.checked_sub(1)?).filter(types)
}

/// A terminal's path often ends by quitting, and is about what was seen before that.
pub fn last_sight(feature: &Feature) -> Option<usize> {
    let has_quit = |bound: &BoundStep| matches!(bound.step.kind, Kind::Terminal(TerminalStep::Exited(_)));
    let (_, before) = feature.steps.split_last().filter(|(last, _)| has_quit(last))?;
    before.iter().rposition(|bound| proof::asserts(&bound.step) && !has_quit(bound)).map(|index| index + 1)
}
