//! Runs the agent for one cycle.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Settings;
use crate::autonomy::{FEATURE_VARIABLE, transcript};
use crate::plan::project::Project;
use crate::sys::process::log::Log;
use crate::sys::process::{Command, Exit, Job, Orders, Stdin};

const KEPT_LOGS: usize = 20;

pub struct Agent {
    job: Job,
    log: Log,
}

pub struct AgentRun {
    /// `None` if it was cut short.
    pub exit: Option<Exit>,
    pub last_lines: Vec<String>,
    pub tokens: Option<u64>,
}

pub fn log_path(project: &Project, cycle: usize) -> Result<PathBuf> {
    Ok(project.own_folder()?.join(format!("cycles/{cycle}.log")))
}

impl Agent {
    pub fn start(project: &Project, settings: &Settings, cycle: usize, feature: &str, brief: String) -> Result<Self> {
        let (program, arguments) = settings.command.split_first().context("name the agent's command after `--`")?;
        let program = which::which(program).with_context(|| format!("there is no program `{}`", program.display()))?;
        if let Some(old) = cycle.checked_sub(KEPT_LOGS) {
            drop(std::fs::remove_file(log_path(project, old)?));
        }
        let log = Log::create(log_path(project, cycle)?)?;
        let env = [(FEATURE_VARIABLE, feature), ("VERIFY_SESSION", &settings.session)]
            .map(|(name, value)| (name.into(), value.into()))
            .into();
        let command =
            Command { program: program.into(), arguments: arguments.to_vec(), dir: project.root.clone().into(), env };
        let orders = Orders { stdin: Stdin::Text(brief), grace: Duration::from_secs(5), ..command.into() };
        Ok(Self { job: Job::start(&orders, log.sink(), None)?, log })
    }

    pub async fn exited(&self) {
        self.job.exited().await;
    }

    /// Ends it, with all that it left running.
    pub async fn finish(self) -> AgentRun {
        let exit = self.job.exit();
        self.job.stop().await;
        let path = self.log.path();
        let last_lines = self.log.last_lines(0, 6);
        drop(self);
        AgentRun { exit, last_lines, tokens: transcript::tokens_in_output(&path) }
    }
}
