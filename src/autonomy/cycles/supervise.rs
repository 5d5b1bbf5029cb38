//! The agent's part of a cycle: it is started, watched, and told apart from one that never got going.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::Loop;
use super::agent::{self, Agent, AgentRun};
use crate::autonomy::journal::{self, Entry};
use crate::autonomy::policy::STRIKES;
use crate::autonomy::queue::Claims;
use crate::autonomy::{checkpoint, now};
use crate::model::report::Verdict;
use crate::sys::process::Exit;
use crate::sys::text::{self, plural};
use crate::trust::fingerprint::Snapshot;
use crate::trust::state::State;

/// An agent that did anything at all has changed one of these.
#[derive(PartialEq)]
struct Progress {
    code: String,
    head: Option<(String, String)>,
    holds: Vec<String>,
}

impl Loop<'_> {
    /// Runs the agent. `false` means that it failed before doing anything, so there is nothing to judge.
    pub(super) async fn run_agent(&mut self, feature: &str, brief: String, limit: Duration) -> Result<bool> {
        let project = self.app.project;
        let started = Instant::now();
        self.respect_changes()?;
        self.open_cycle(feature)?;
        let before = self.progress()?;
        let ran = match Agent::start(project, self.settings, self.state.number, feature, brief) {
            Ok(agent) => self.supervise(agent, feature, limit.min(self.time_left().unwrap_or(limit))).await?,
            Err(error) => {
                AgentRun { exit: Some(Exit::NotStarted(format!("{error}"))), last_lines: vec![], tokens: None }
            }
        };
        if let Some(exit) = ran.exit.as_ref().filter(|exit| **exit != Exit::Code(0))
            && self.progress().is_ok_and(|after| after == before)
        {
            return self.false_start(exit, &ran.last_lines).await.map(|()| false);
        }
        journal::add(project, Entry::Turn { seconds: Some(started.elapsed().as_secs()), tokens: ran.tokens });
        let cut = || format!("it was cut short after {}, and its work was kept", text::elapsed(started.elapsed()));
        self.state.news = ran.exit.is_none().then(cut);
        self.tally.false_starts = 0;
        Ok(true)
    }

    /// From here on, a loop that is killed finds this cycle again.
    fn open_cycle(&mut self, feature: &str) -> Result<()> {
        let project = self.app.project;
        let state = &mut self.state;
        self.tally.cycles += 1;
        state.number += 1;
        state.unsettled = Some(feature.to_owned());
        let checkpoint = state.checkpoint.as_ref().context("there is no checkpoint")?;
        state.began_at.entry(feature.to_owned()).or_insert(checkpoint.files.clone());
        self.save()?;
        checkpoint::write_state_file(project)?;
        let log = agent::log_path(project, self.state.number)?;
        let log = log.strip_prefix(&project.root).unwrap_or(&log).display();
        (self.say)(&format!("cycle {}: `{feature}`, logged to {log}\n", self.state.number));
        Ok(())
    }

    fn progress(&self) -> Result<Progress> {
        let project = self.app.project;
        Ok(Progress {
            code: Snapshot::take(project, &[], None)?.fingerprint(),
            head: self.commits.repository.head(),
            holds: State::of(project).ledger().holds.into_keys().collect(),
        })
    }

    /// Such a failure says nothing about the feature, so it is no strike.
    async fn false_start(&mut self, exit: &Exit, last_lines: &[String]) -> Result<()> {
        self.tally.false_starts += 1;
        // Work that git refused to commit is still the loop's own.
        self.state.unsettled.take_if(|_| self.tally.refusals == 0);
        self.save()?;
        let said: String = last_lines.iter().flat_map(|line| ["\n    | ", line]).collect();
        let is_last = self.tally.false_starts >= STRIKES
            || self.settings.max_cycles == Some(self.tally.cycles)
            || matches!(exit, Exit::NotStarted(_));
        ensure!(
            !is_last,
            "the agent {exit} and changed nothing ({}); no feature was held{said}\n\
             help: see that it is installed, logged in and within its rate limit",
            plural(self.tally.false_starts, "time")
        );
        (self.say)(&format!("the agent {exit} and changed nothing; trying again{said}\n"));
        tokio::time::sleep(Duration::from_secs(self.tally.false_starts as u64)).await;
        Ok(())
    }

    /// Waits for the agent, and records a resume point after each segment.
    async fn supervise(&self, agent: Agent, feature: &str, limit: Duration) -> Result<AgentRun> {
        let project = self.app.project;
        let deadline = tokio::time::Instant::now() + limit;
        loop {
            tokio::select! {
                biased;
                () = self.app.interrupt.cancelled() => {
                    // The tree must be still before the loop notes how it leaves it.
                    agent.finish().await;
                    bail!("the loop was interrupted; starting it again resumes it");
                }
                () = agent.exited() => break,
                () = tokio::time::sleep_until(deadline) => break,
                () = tokio::time::sleep(self.settings.segment) => {}
            }
            let recording = || {
                Claims::of(project).update(|claims| claims.renew(&self.settings.session, now()))?;
                journal::end_segment(project, now())?;
                self.commits.keep_cycle("resume", &format!("Work on {feature} so far"), self.state.checkpoint.as_ref())
            };
            // No trouble with the records is worth ending the agent for.
            let outlook = match recording() {
                Ok(kept) => format!("the agent works on; resume point {}", kept.name),
                Err(error) => format!("no resume point could be recorded: {error:#}"),
            };
            (self.say)(&checkpoint::announce(self.app, Verdict::Failed, Some(&outlook)).await);
        }
        Ok(agent.finish().await)
    }
}
