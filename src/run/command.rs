//! Takes a `run` or `file` step.

use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::time::timeout;

use super::expect::Content;
use super::values::{Surroundings, Values};
use crate::event::Halt;
use crate::manifest::command_step::{FileStep, RunStep};
use crate::net::Backoff;
use crate::process::log::{Captured, MAX_CAPTURE_BYTES};
use crate::process::{Exit, Job, Orders, Stdin};
use crate::text::{self, excerpt};

/// A command that has ended, or run out of time.
pub struct Ran {
    /// What it left in the background lives as long as this does.
    pub job: Job,
    exit: Result<Exit, Duration>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

pub async fn run(step: &RunStep, values: Values<'_>, outer: &Surroundings, limit: Duration) -> Result<Ran, Halt> {
    let command = values.command(&step.command, &values.surroundings(&step.place, outer)?)?;
    let stdin = values.optional(step.stdin.as_ref())?.map_or(Stdin::None, Stdin::Text);
    let (stdout, stderr) = (Captured::default(), Captured::default());
    let job = Job::start(&Orders { stdin, ..command.into() }, stdout.sink(), Some(stderr.sink()))?;
    let exit = timeout(limit, job.exited()).await.map_err(|_| limit);
    if exit.is_err() {
        job.stop().await;
    }
    Ok(Ran { job, exit, stdout: stdout.take(), stderr: stderr.take() })
}

impl Ran {
    /// Returns the values to save, in the step's order.
    pub fn check(&self, step: &RunStep, values: Values) -> Result<Vec<Value>, Halt> {
        let expected = step.exit.unwrap_or(0);
        match &self.exit {
            Ok(Exit::Code(code)) if *code == expected => {}
            Ok(exit @ Exit::NotStarted(_)) => return Err(anyhow::anyhow!("a command {exit}").into()),
            Ok(exit) => {
                let said = [&self.stderr, &self.stdout]
                    .into_iter()
                    .find_map(|it| text::last_lines(&String::from_utf8_lossy(it), 1).pop());
                let seen = said.map_or("no output".into(), |line| format!("its last line is {}", text::quote(&line)));
                return Err(Halt::mismatch(format!("the command {exit}"), format!("status {expected}"), seen));
            }
            Err(limit) => return Err(Halt::Failed(format!("the command timed out after {}", text::limit(*limit)))),
        }
        // A flood of output only matters to a step that reads it.
        let content = |name, bytes: &[u8], is_read: bool| {
            Content::new(name, if is_read { bytes } else { &[] }, None).map(Content::without_colour)
        };
        let stdout = content("stdout", &self.stdout, !step.stdout.is_empty() || !step.save.is_empty())?;
        let stderr = content("stderr", &self.stderr, !step.stderr.is_empty() || !step.stdout.not_contains.is_empty())?;
        stdout.check(&step.stdout, values)?;
        stderr.check_contains(&step.stderr, values)?;
        stderr.check_lacks(&step.stdout.not_contains, values)?;
        step.save.iter().map(|(_, capture)| stdout.capture(capture, values)).collect()
    }
}

/// Looks until the file is as the step says, since a service may write it a moment later.
pub async fn check_file(step: &FileStep, values: Values<'_>, dir: &Path, limit: Duration) -> Result<(), Halt> {
    let written = values.string(&step.path)?;
    let (path, name) = (dir.join(&written), excerpt(&written, 200));
    let look = || match (path.exists() || (step.absent && path.is_symlink()), step.absent) {
        (true, true) => Err(Halt::mismatch(format!("{name} exists"), "no such file", "it is there")),
        (false, false) => Err(Halt::mismatch(format!("{name} does not exist"), "a file", "nothing at that path")),
        _ if step.content.is_empty() => Ok(()),
        _ => {
            Content::new("the file", &read_file(&path).map_err(|error| format!("cannot read {name}: {error}"))?, None)?
                .check(&step.content, values)
        }
    };
    let (started, mut backoff) = (Instant::now(), Backoff::up_to(Duration::from_millis(100)));
    loop {
        match look() {
            Err(Halt::Failed(_)) if started.elapsed() < limit => backoff.pause().await,
            result => return result,
        }
    }
}

/// Reads one byte more than the limit from a file that is too large.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = vec![];
    std::fs::File::open(path)?.take(MAX_CAPTURE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
