//! Takes a `run` step.

use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;

use super::StepContext;
use super::content::Content;
use super::values::{Surroundings, Values};
use crate::model::command_step::RunStep;
use crate::model::failure::{CommandFailure, Failure, RunError, Stream};
use crate::sys::process::log::Captured;
use crate::sys::process::{Exit, Job, Orders, Stdin};
use crate::sys::{shell, text};

/// For a step with no `timeout` of its own.
const USUAL_LIMIT: Duration = Duration::from_mins(1);

/// A command that has ended, or run out of time.
pub struct Ran {
    /// What it left in the background lives as long as this does.
    pub job: Job,
    exit: Option<Exit>,
    limit: Duration,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

pub async fn run(step: &RunStep, context: &StepContext<'_>, outer: &Surroundings) -> Result<Ran, RunError> {
    let values = context.values;
    let limit = context.own_limit.unwrap_or(USUAL_LIMIT);
    let command = values.command(&step.command, &values.surroundings(&step.place, outer)?)?;
    let stdin = values.optional(step.stdin.as_ref())?.map_or(Stdin::None, Stdin::Text);
    let stdout = Captured::default();
    let stderr = Captured::default();
    let job = Job::start(&Orders { stdin, ..shell::without_ci(command).into() }, stdout.sink(), Some(stderr.sink()))?;
    let exit = timeout(limit, job.exited()).await.ok();
    match &exit {
        None => job.stop().await,
        Some(exit @ Exit::NotStarted(_)) => return Err(anyhow::anyhow!("a command {exit}").into()),
        Some(_) => {}
    }
    Ok(Ran { job, exit, limit, stdout: stdout.take(), stderr: stderr.take() })
}

impl Ran {
    /// Returns the values to save, in the step's order.
    pub fn check(&self, step: &RunStep, values: Values) -> Result<Vec<Value>, Failure> {
        self.check_exit(step.exit.unwrap_or(0))?;
        // A flood of output only matters to a step that reads it.
        let content = |stream, bytes: &[u8], is_read: bool| {
            Content::new(stream, if is_read { bytes } else { &[] }, None).map(Content::without_colour)
        };
        let reads_stdout = !step.stdout.is_empty() || !step.save.is_empty();
        let reads_stderr = !step.stderr.is_empty() || !step.stdout.not_contains.is_empty();
        let stdout = content(Stream::Stdout, &self.stdout, reads_stdout)?;
        let stderr = content(Stream::Stderr, &self.stderr, reads_stderr)?;
        stdout.check(&step.stdout, values)?;
        stderr.check_contains(&step.stderr, values)?;
        stderr.check_lacks(&step.stdout.not_contains, values)?;
        step.save.iter().map(|(_, capture)| stdout.capture(capture, values)).collect()
    }

    fn check_exit(&self, expected: i32) -> Result<(), CommandFailure> {
        let seen = self.exit.clone().ok_or(CommandFailure::TimedOut { limit: self.limit })?;
        if seen == Exit::Code(expected) {
            return Ok(());
        }
        let last_line_of = |output: &Vec<u8>| text::last_lines(&String::from_utf8_lossy(output), 1).pop();
        let last_line = last_line_of(&self.stderr).or_else(|| last_line_of(&self.stdout));
        Err(CommandFailure::WrongExit { expected, seen, last_line })
    }
}
