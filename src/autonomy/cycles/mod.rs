//! The loop: next feature, a fresh agent, a checkpoint, until the gate says that nothing is left to do.

mod agent;
mod ending;
mod settle;
mod shift;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

pub use self::ending::Ending;
use super::desk::{self, Cycles, Desk, LOOP, Run};
use super::policy::Strikes;
use super::queue::{Board, Situation};
use super::vault::Vault;
use super::{brief, checkpoint, journal, now};
use crate::gate::Gate;
use crate::project::Project;
use crate::text::excerpt;
use crate::verdict::Report;

pub struct Settings {
    pub command: Vec<OsString>,
    pub session: String,
    pub max_cycles: Option<usize>,
    pub max_time: Option<Duration>,
    pub cycle_timeout: Option<Duration>,
    pub segment: Duration,
}

struct Loop<'a> {
    gate: &'a Gate<'a>,
    settings: &'a Settings,
    say: &'a dyn Fn(&str),
    vault: Vault<'a>,
    state: Cycles,
    started: Instant,
    tally: Tally,
}

/// What this process has seen. A loop that is started again counts afresh.
#[derive(Default)]
struct Tally {
    cycles: usize,
    /// How often in a row the agent failed without doing anything.
    false_starts: usize,
    /// How often in a row git refused to commit.
    refusals: usize,
    check_strikes: Strikes,
    has_given_up_on_checks: bool,
    set_aside: Vec<String>,
}

/// `say` gets the reports along the way.
pub async fn run(gate: &Gate<'_>, settings: &Settings, say: &dyn Fn(&str)) -> Result<Ending> {
    let (project, vault) = (gate.project, Vault::of(gate.project)?);
    let _alone = lock(project)?;
    project.own_folder()?;
    Desk::of(project).update(|desk| desk.cycles_must_stop = false)?;
    let state = recall(project, &vault)?;
    let mut this = Loop { gate, settings, say, vault, state, started: Instant::now(), tally: Tally::default() };
    this.save()?;
    let ending = Box::pin(this.work()).await;
    if this.state.unsettled.is_some() {
        this.state.left_as = this.vault.digest().ok();
        this.save()?;
    }
    // An interrupted loop is as a killed one: it resumes.
    if !gate.interrupt.is_cancelled() {
        Board::of(project).update(|board| board.leave(&settings.session))?;
        desk::end_runs(project, |owner| owner == LOOP)?;
        let told = match &ending {
            Ok(ending) => ending.summary.clone(),
            Err(error) => format!("the loop stopped: {error:#}\n"),
        };
        checkpoint::notify(gate, &told).await;
    }
    ending
}

/// Held for as long as a loop runs in this work tree.
pub fn lock(project: &Project) -> Result<std::fs::File> {
    let file = Desk::lock_file(project, "loop")?;
    ensure!(
        !matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)),
        "a loop is already running in this work tree; `verify stop` ends it"
    );
    Ok(file)
}

/// As much of the last loop's memory as still applies.
fn recall(project: &Project, vault: &Vault) -> Result<Cycles> {
    let branch = vault.ready_branch()?;
    let mut last = Desk::of(project).read().cycles;
    let left_as = last.left_as.take();
    if last.unsettled.is_some() && last.branch == branch {
        // Only a tree that is just as the loop left it is known to hold nothing but its agent's work.
        if left_as != Some(vault.digest()?) {
            last.forget_checkpoints();
        }
        return Ok(last);
    }
    let theirs = vault.uncommitted()?;
    ensure!(
        theirs.is_empty(),
        "the loop would commit work that is not its own: {}\nhelp: commit or stash it first",
        excerpt(&theirs.join(", "), 300)
    );
    let last_head = last.checkpoint.as_ref().map(|point| point.head.clone());
    if last.branch == branch && last_head == vault.repository.commit("HEAD") {
        return Ok(last);
    }
    // Someone has worked here since, and going back to an old checkpoint would take that with it.
    Ok(Cycles { number: last.number, strikes: last.strikes, began_at: last.began_at, branch, ..Cycles::default() })
}

impl Loop<'_> {
    async fn work(&mut self) -> Result<Ending> {
        let project = self.gate.project;
        let mut report = self.begin().await?;
        loop {
            if let Some((exit_code, why)) = self.reason_to_end(&report)? {
                return self.end(&report, exit_code, &why);
            }
            let situation = Situation::read(project)?;
            let (queue, session) = (situation.queue(), &self.settings.session);
            // Work piled on failing checks would be set aside with them, so the feature that broke them goes on.
            let culprit = self.state.red.as_ref().map(|red| &*red.culprit);
            let claimed = Board::of(project).update(|board| board.claim_first(&queue, session, culprit, now()))?;
            let Some(feature) = claimed else {
                return match queue.ready().next() {
                    Some(_) => self.end(&report, 1, "other sessions have claimed what is left"),
                    None => self.end(&report, 3, "what is left needs a person"),
                };
            };
            let brief = brief::write(&queue, Some(feature), self.state.news.as_deref());
            let limit = self.settings.cycle_timeout.unwrap_or(situation.plan.autonomy.effort().ceiling);
            if self.employ(&feature.id, brief, limit).await? {
                report = self.settle(&feature.id, true).await?;
            }
        }
    }

    async fn begin(&mut self) -> Result<Report> {
        let project = self.gate.project;
        let run = Run {
            started: now(),
            deadline: self.settings.max_time.map(|time| now() + time.as_secs()),
            proven: self.state.passing.len(),
            claimant: Some(self.settings.session.clone()),
            ..Run::default()
        };
        if let Some(feature) = self.state.unsettled.clone() {
            (self.say)(&format!("resuming: cycle {} on `{feature}` was cut short\n", self.state.number));
            if self.state.checkpoint.is_none() {
                (self.say)(
                    "someone may have worked here since, so the loop starts from the tree as it is, and undoes none of it\n",
                );
            }
            self.state.news = Some("it was interrupted, and its work was kept".into());
            // The base must not catch up with what that cycle did.
            desk::resume_run(project, LOOP, run)?;
            return self.settle(&feature, false).await;
        }
        // What a killed loop left standing would keep this one from noting what is ignored now.
        Desk::of(project).update(|desk| desk.runs.remove(LOOP))?;
        desk::begin_run(project, LOOP, run)?;
        let report = checkpoint::judge(self.gate).await?;
        journal::disregard_proven(project)?;
        self.respect_changes()?;
        self.mark_checkpoint(&report)?;
        let proven = checkpoint::proven(&report).count();
        Desk::of(project).update(|desk| desk.runs.get_mut(LOOP).map(|run| run.proven = proven))?;
        Ok(report)
    }

    /// What has changed since the checkpoint, while no cycle ran, is a person's.
    fn respect_changes(&mut self) -> Result<()> {
        if let Some(checkpoint) = &self.state.checkpoint
            && !self.vault.is_at(checkpoint)?
        {
            self.state.forget_checkpoints();
            self.state.checkpoint = Some(self.vault.here()?);
        }
        Ok(())
    }

    fn save(&self) -> Result<()> {
        Desk::of(self.gate.project).update(|desk| desk.cycles = self.state.clone())
    }

    fn time_left(&self) -> Option<Duration> {
        self.settings.max_time.map(|most| most.saturating_sub(self.started.elapsed()))
    }
}
