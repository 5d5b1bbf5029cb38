//! The steps that a program on a terminal takes. `plan::surface` makes most of them out of browser steps.

use super::command_step::Place;
use super::template::Template;
use super::text::Text;
use crate::sys::process::terminal::Size;

#[derive(Debug)]
pub enum TerminalStep {
    Start { command: Template, place: Place, size: Size },
    Type(Template),
    Press(Template),
    See(Sight),
    NotSee(Text),
    Exited(i32),
}

#[derive(Debug)]
pub struct Sight {
    pub text: Text,
    pub count: Option<usize>,
    pub save: Option<String>,
    /// The terminal's command only prints what the manifest wrote in it.
    pub is_planted: bool,
}

impl TerminalStep {
    pub fn expectation(&self) -> Option<&Text> {
        match self {
            Self::See(Sight { text, .. }) | Self::NotSee(text) => Some(text),
            Self::Start { .. } | Self::Type(_) | Self::Press(_) | Self::Exited(_) => None,
        }
    }

    pub fn asserts(&self) -> bool {
        matches!(self, Self::See(_) | Self::NotSee(_) | Self::Exited(_))
    }

    pub fn is_input(&self) -> bool {
        matches!(self, Self::Type(_) | Self::Press(_))
    }
}
