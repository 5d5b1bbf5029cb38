//! The steps that run a command or read a file.

use super::http_step::Capture;
use super::output::{self, Output};
use super::reader::{Node, Table};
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

impl RunStep {
    pub fn read(verb: Node, table: &Table) -> Option<Self> {
        let stdout = Output::read(table, "stdout");
        if let Some(node) = table.get("stderr") {
            output::refuse_if_empty(node);
        }
        Some(Self {
            stdin: table.read("stdin", Node::template),
            place: Place::read(table),
            exit: table.read("exit", |exit| exit.number(0..=255)),
            stderr: table.list("stderr", Text::read),
            save: Capture::read_all(table, &stdout.contains, false),
            stdout,
            command: verb.filled_template()?,
        })
    }
}

impl Place {
    pub fn read(table: &Table) -> Self {
        let variable = |entry: Node| {
            if entry.key.is_empty() || entry.key.contains(['=', '\0']) {
                return entry.refuse(format!("`{}` cannot name an environment variable", entry.key), None);
            }
            Some((entry.key.to_owned(), entry.template()?))
        };
        let mut env = table.map("env", variable);
        env.sort_by(|a, b| a.0.cmp(&b.0));
        Self { dir: table.read("dir", Node::filled_template), env }
    }
}

impl FileStep {
    pub fn read(verb: Node, table: &Table) -> Option<Self> {
        let (content, absent) = (Output::read(table, "contains"), table.read("absent", Node::flag).unwrap_or(false));
        if absent && !content.is_empty() {
            return table.node.refuse("a file that is `absent` has no content to check", None);
        }
        Some(Self { path: verb.filled_template()?, absent, content })
    }
}
