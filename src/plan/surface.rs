//! Decides whether a `type`, `press`, `see` or `not_see` means the page or the terminal: whichever that person used last.

use std::collections::HashMap;
use std::sync::Arc;

use super::path::BoundStep;
use crate::manifest::source::Problems;
use crate::manifest::table::Edit;
use crate::manifest::verbs;
use crate::model::browser_step::{Action, Assertion, BrowserStep};
use crate::model::step::{Kind, Step};
use crate::model::target::Target;
use crate::model::template;
use crate::model::terminal_keys::{self, CursorKeys};
use crate::model::terminal_step::{Sight, TerminalStep};
use crate::sys::shell;

const SCREEN_VERBS: [&str; 4] = ["type", "press", "see", "not_see"];
const SCREEN_KEYS: [&str; 4] = ["count", "save", "timeout", "proves"];

/// What one person has opened so far.
#[derive(Default)]
struct Surfaces {
    has_a_page: bool,
    terminal: Option<Program>,
    is_on_the_terminal: bool,
}

struct Program {
    only_echoes: bool,
    has_exited: bool,
}

struct Mistake {
    message: String,
    help: &'static str,
}

/// Turns the steps that mean a terminal into terminal steps.
pub(super) fn resolve<'a>(path: impl Iterator<Item = &'a mut BoundStep>, problems: &Problems) {
    let mut people: HashMap<String, Surfaces> = HashMap::new();
    let mut person = "user".to_owned();
    for bound in path {
        if matches!(bound.step.kind, Kind::As { .. }) {
            person = template::spell(&bound.keys()["as"]);
        }
        match people.entry(person.clone()).or_default().follow(&bound.step) {
            Ok(None) => {}
            Ok(Some(step)) => bound.step = Arc::new(bound.step.with_kind(Kind::Terminal(step))),
            Err(Mistake { message, help }) => problems.add(&bound.step.span, message, Some(help.into())),
        }
    }
}

impl Surfaces {
    /// Gives what a browser step means on the terminal, if that is where it is taken.
    fn follow(&mut self, step: &Step) -> Result<Option<TerminalStep>, Mistake> {
        match &step.kind {
            Kind::Terminal(TerminalStep::Start { command, .. }) => {
                self.terminal = Some(Program { only_echoes: shell::only_echoes(command.as_str()), has_exited: false });
                self.is_on_the_terminal = true;
            }
            Kind::Terminal(TerminalStep::Exited(_)) => {
                let help = "start the program with a `terminal` step; a `run` step has `exit`";
                self.terminal.as_mut().ok_or_else(|| mistake("`exited` needs a terminal", help))?.has_exited = true;
                self.is_on_the_terminal = true;
            }
            Kind::Browser(BrowserStep::Act { action: Action::Open(_), .. }) => {
                self.has_a_page = true;
                self.is_on_the_terminal = false;
            }
            Kind::Browser(browser_step) if self.is_on_the_terminal => return self.place(step, browser_step),
            _ => {}
        }
        Ok(None)
    }

    fn place(&mut self, step: &Step, browser_step: &BrowserStep) -> Result<Option<TerminalStep>, Mistake> {
        let verbs = verbs::among(|key| step.written.get(key).is_some());
        let (Some(verb), Some(program)) = (verbs.first(), &self.terminal) else { return Ok(None) };
        if SCREEN_VERBS.contains(&verb.name) {
            refuse_keys_of_a_page(step, verb.name)?;
            return program.step_for(browser_step).map(Some);
        }
        let needs_a_page = browser_step.assertion().is_some() || matches!(verb.edit_of(verb.name), Edit::Aim);
        if needs_a_page && !self.has_a_page {
            let help = "a terminal takes `type`, `press`, `see`, `not_see` and `exited`";
            return Err(mistake(format!("`{}` is for a page, and this path is on a terminal", verb.name), help));
        }
        self.is_on_the_terminal = !self.has_a_page;
        Ok(None)
    }
}

impl Program {
    fn step_for(&self, step: &BrowserStep) -> Result<TerminalStep, Mistake> {
        let words = |target: &Target| match target {
            Target::Words(text) => Ok(text.clone()),
            Target::Query(_) => {
                Err(mistake("a terminal has text, and no elements", "give a string, or `{ matches = … }`"))
            }
        };
        match step {
            BrowserStep::Act { .. } if self.has_exited => Err(mistake(
                "the terminal's program has exited, and takes no input",
                "start it again, or `open` a page",
            )),
            BrowserStep::Act { action: Action::Type(text), .. } => Ok(TerminalStep::Type(text.clone())),
            BrowserStep::Act { action: Action::Press(chord), .. } => {
                let sent = chord.constant().map(|chord| terminal_keys::press(&chord, CursorKeys::Normal));
                sent.transpose().map_err(|why| {
                    mistake(why, "it has Control and Alt with a letter, and any of those with an arrow")
                })?;
                Ok(TerminalStep::Press(chord.clone()))
            }
            BrowserStep::Assert { assertion: Assertion::NotSee(target), .. } => words(target).map(TerminalStep::NotSee),
            BrowserStep::Assert { assertion: Assertion::See(see), .. } if see.count == Some(0) => {
                words(&see.target).map(TerminalStep::NotSee)
            }
            BrowserStep::Assert { assertion: Assertion::See(see), .. } => {
                let text = words(&see.target)?;
                Ok(TerminalStep::See(Sight {
                    text,
                    count: see.count,
                    save: see.save.clone(),
                    is_planted: self.only_echoes,
                }))
            }
            _ => Err(mistake("this step is for a page", "`open` one first")),
        }
    }
}

fn refuse_keys_of_a_page(step: &Step, verb: &str) -> Result<(), Mistake> {
    let mut keys = step.written.as_object().into_iter().flat_map(|keys| keys.keys());
    match keys.find(|key| *key != verb && !SCREEN_KEYS.contains(&key.as_str())) {
        Some(key) => Err(mistake(
            format!("`{key}` is for a page, and this step is on a terminal"),
            "there, `see` takes `count` and `save`",
        )),
        None => Ok(()),
    }
}

fn mistake(message: impl Into<String>, help: &'static str) -> Mistake {
    Mistake { message: message.into(), help }
}
