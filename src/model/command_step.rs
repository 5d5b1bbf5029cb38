//! The steps that run a command or read a file.

use super::content::{Capture, Output};
use super::template::Template;
use super::text::Text;

#[derive(Debug)]
pub struct RunStep {
    pub command: Template,
    pub stdin: Option<Template>,
    pub place: Place,
    pub exit: Option<i32>,
    pub stdout: Output,
    pub stderr: Vec<Text>,
    pub save: Vec<(String, Capture)>,
}

/// The `dir` and `env` of a command.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    pub dir: Option<Template>,
    pub env: Vec<(String, Template)>,
}

#[derive(Debug)]
pub struct FileStep {
    pub path: Template,
    pub absent: bool,
    pub content: Output,
}
