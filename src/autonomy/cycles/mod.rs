//! The loop: next feature, a fresh agent, a checkpoint, until the gate says that nothing is left to do.

mod agent;
mod conclude;
mod ending;
mod propose;
mod supervise;
mod unknown_work;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

pub use self::ending::Ending;
use super::commits::Commits;
use super::queue::{Claims, Situation};
use super::setback::Strikes;
use super::work_state::{self, Cycles, LOOP, Run, WorkState};
use super::{brief, checkpoint, journal, now};
use crate::app::App;
use crate::model::report::Report;
use crate::plan::project::Project;
use crate::sys::text::excerpt;

pub struct Settings {
    pub command: Vec<OsString>,
    pub session: String,
    pub max_cycles: Option<usize>,
    pub max_time: Option<Duration>,
    pub cycle_timeout: Option<Duration>,
    pub segment: Duration,
}

struct Loop<'a> {
    app: &'a App<'a>,
    settings: &'a Settings,
    say: &'a dyn Fn(&str),
    commits: Commits<'a>,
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
    /// What was amiss in the tree that it resumed on.
    unknown_work: Vec<String>,
}

/// `say` gets the reports along the way.
pub async fn run(app: &App<'_>, settings: &Settings, say: &dyn Fn(&str)) -> Result<Ending> {
    let project = app.project;
    let commits = Commits::of(app.project)?;
    let _alone = lock(project)?;
    project.own_folder()?;
    WorkState::of(project).update(|work| work.cycles_must_stop = false)?;
    let state = recall(project, &commits)?;
    let mut this = Loop { app, settings, say, commits, state, started: Instant::now(), tally: Tally::default() };
    this.save()?;
    let ending = Box::pin(this.work()).await;
    if this.state.unsettled.is_some() {
        this.state.left_as = this.commits.digest().ok();
        this.save()?;
    }
    // An interrupted loop is as a killed one: it resumes.
    if !app.interrupt.is_cancelled() {
        Claims::of(project).update(|claims| claims.leave(&settings.session))?;
        work_state::end_runs(project, |owner| owner == LOOP)?;
        let told = match &ending {
            Ok(ending) => ending.summary.clone(),
            Err(error) => format!("the loop stopped: {error:#}\n"),
        };
        checkpoint::notify(app, &told).await;
    }
    ending
}

/// Held for as long as a loop runs in this work tree.
pub fn lock(project: &Project) -> Result<std::fs::File> {
    let file = WorkState::lock_file(project, "loop")?;
    ensure!(
        !matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)),
        "a loop is already running in this work tree; `verify stop` ends it"
    );
    Ok(file)
}

/// As much of the last loop's memory as still applies.
fn recall(project: &Project, commits: &Commits) -> Result<Cycles> {
    let branch = commits.ready_branch()?;
    let mut last = WorkState::of(project).read().cycles;
    let left_as = last.left_as.take();
    if last.unsettled.is_some() && last.branch == branch {
        // Only a tree that is just as the loop left it is known to hold nothing but its agent's work.
        if left_as != Some(commits.digest()?) {
            last.before_the_break = last.checkpoint.take().or(last.before_the_break);
            last.forget_checkpoints();
        }
        return Ok(last);
    }
    let theirs = commits.uncommitted()?;
    ensure!(
        theirs.is_empty(),
        "the loop would commit work that is not its own: {}\nhelp: commit or stash it first",
        excerpt(&theirs.join(", "), 300)
    );
    let last_head = last.checkpoint.as_ref().map(|point| point.head.clone());
    if last.branch == branch && last_head == commits.repository.commit("HEAD") {
        return Ok(last);
    }
    // Someone has worked here since, and going back to an old checkpoint would take that with it.
    let Cycles { number, strikes, refused_changes, began_at, .. } = last;
    Ok(Cycles { number, branch, strikes, refused_changes, began_at, ..Cycles::default() })
}

impl Loop<'_> {
    async fn work(&mut self) -> Result<Ending> {
        let project = self.app.project;
        let mut report = self.begin().await?;
        loop {
            if let Some((exit_code, why)) = self.reason_to_end(&report)? {
                return self.end(&report, exit_code, &why);
            }
            let situation = Situation::read(project)?;
            let queue = situation.queue();
            let session = &self.settings.session;
            // Work piled on failing checks would be set aside with them, so the feature that broke them goes on.
            let culprit = self.state.red.as_ref().map(|red| &*red.culprit);
            let claimed = Claims::of(project).update(|claims| claims.claim_first(&queue, session, culprit, now()))?;
            let Some(feature) = claimed else {
                return match queue.ready().next() {
                    Some(_) => self.end(&report, 1, "other sessions have claimed what is left"),
                    None => self.end(&report, 3, "what is left needs a person"),
                };
            };
            let brief = brief::write(&queue, Some(feature), self.state.news.as_deref());
            let limit = self.settings.cycle_timeout.unwrap_or(situation.plan.autonomy.effort().ceiling);
            if self.run_agent(&feature.id, brief, limit).await? {
                report = self.conclude(&feature.id, true).await?;
            }
        }
    }

    async fn begin(&mut self) -> Result<Report> {
        let project = self.app.project;
        let run = Run {
            started: now(),
            deadline: self.settings.max_time.map(|time| now() + time.as_secs()),
            proven_at_start: self.state.passing.len(),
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
            work_state::resume_run(project, LOOP, run)?;
            return self.conclude(&feature, false).await;
        }
        // What a killed loop left standing would keep this one from noting what is ignored now.
        WorkState::of(project).update(|work| work.runs.remove(LOOP))?;
        work_state::begin_run(project, LOOP, run)?;
        let report = checkpoint::judge(self.app).await?;
        journal::disregard_proven(project)?;
        self.respect_changes()?;
        self.mark_checkpoint(&report)?;
        let proven = report.proven().count();
        WorkState::of(project).update(|work| work.runs.get_mut(LOOP).map(|run| run.proven_at_start = proven))?;
        Ok(report)
    }

    /// What has changed since the checkpoint, while no cycle ran, is a person's.
    fn respect_changes(&mut self) -> Result<()> {
        if let Some(checkpoint) = &self.state.checkpoint
            && !self.commits.is_at(checkpoint)?
        {
            self.state.forget_checkpoints();
            self.state.checkpoint = Some(self.commits.here()?);
        }
        Ok(())
    }

    fn save(&self) -> Result<()> {
        WorkState::of(self.app.project).update(|work| work.cycles = self.state.clone())
    }

    fn time_left(&self) -> Option<Duration> {
        self.settings.max_time.map(|most| most.saturating_sub(self.started.elapsed()))
    }
}
