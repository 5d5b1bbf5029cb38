//! A checkpoint: judge, write `STATE.md`, commit whatever the verdict, and report.

use std::time::Duration;

use anyhow::Result;

use super::commits::Commits;
use super::journal::{self, Entry};
use super::queue::{Claims, Queue, Situation};
use super::work_state::{self, LastCheckpoint, Run, WorkState};
use super::{now, old_code, state_file, summary};
use crate::app::{App, gate};
use crate::model::report::{Report, Verdict};
use crate::model::template::Template;
use crate::plan::project::Project;
use crate::sys::process::log::Captured;
use crate::sys::process::{Exit, Job, Orders, Stdin};
use crate::sys::{shell, text};
use crate::trust::state::{LastRun, State};

const NOTIFY_LIMIT: Duration = Duration::from_secs(20);
const LISTED_FILES: usize = 20;

pub struct Checkpoint {
    pub report: Report,
    pub lines: String,
    /// Why the work could not be committed.
    pub refusal: Option<String>,
}

pub async fn take(app: &App<'_>, outlook: Option<&str>) -> Result<Checkpoint> {
    finish(app, judge(app).await?, outlook, || Ok(())).await
}

/// The rest of a checkpoint, once the gate has judged. `leave` may end runs, whose paths have been tried by then.
pub async fn finish(
    app: &App<'_>,
    report: Report,
    outlook: Option<&str>,
    leave: impl FnOnce() -> Result<()>,
) -> Result<Checkpoint> {
    let report = old_code::try_for_runs(app, report).await?;
    journal::end_segment(app.project, now())?;
    leave()?;
    let (report, refusal) = record(app, report, "Checkpoint").await?;
    Ok(Checkpoint { lines: announce(app, report.verdict, outlook).await, report, refusal })
}

/// A full run. That the gate could not judge is a result here, since the work must be kept all the same.
pub async fn judge(app: &App<'_>) -> Result<Report> {
    let lock = app.lock().await?;
    match gate::judge(app, &lock).await {
        Err(error) if app.interrupt.is_cancelled() => Err(error),
        judged => Ok(judged.unwrap_or_else(|error| Report::error(&format!("{error:#}")))),
    }
}

/// Writes `STATE.md` and commits. Gives the report of what was committed, and why nothing was if git refused.
pub async fn record(app: &App<'_>, mut report: Report, subject: &str) -> Result<(Report, Option<String>)> {
    let project = app.project;
    let at = now();
    let count = report.proven().count();
    WorkState::of(project).update(|work| {
        work.sessions.values_mut().for_each(|session| session.pace.reset(at, count));
        work.checkpoint = Some(LastCheckpoint { at, proven: count });
    })?;
    journal::credit(project, report.proven())?;
    // The work matters more than the notes on it.
    if let Err(error) = write_state_file(project) {
        app.observer.note(&format!("{error:#}"));
    }
    let total = text::plural(report.features.len(), "feature");
    let message = format!("{subject}: {}, {count} of {total} proven", report.verdict.word());
    let refusal = match Commits::of(project) {
        Ok(commits) => {
            let refusal = commits.commit(&message).await?;
            if refusal.is_none() && WorkState::of(project).read().runs.is_empty() {
                commits.forget_ignored()?;
            }
            refusal
        }
        Err(error) => Some(format!("{error:#}")),
    };
    // A commit hook may have reformatted the code that was judged.
    if report.verdict == Verdict::Done && LastRun::of(project).read().current(project)?.is_none() {
        report = judge(app).await?;
    }
    Ok((report, refusal))
}

/// Enters autonomous mode. `STATE.md` is written before any work begins.
pub fn start(project: &Project, owner: &str, claimant: Option<String>, queue: &Queue) -> Result<()> {
    // Starting twice must not move the code that new paths are tried on.
    if !WorkState::of(project).read().runs.contains_key(owner) {
        let commit = project.repository.as_ref().and_then(|repository| repository.commit("HEAD"));
        let run = Run { started: now(), commit, proven_at_start: queue.proven(), claimant, ..Run::default() };
        work_state::begin_run(project, owner, run)?;
        journal::disregard_proven(project)?;
    }
    state_file::update(project, queue, now())
}

/// With a manifest that cannot be read, the block stays as it was.
pub fn write_state_file(project: &Project) -> Result<()> {
    Situation::read(project).map_or(Ok(()), |situation| state_file::update(project, &situation.queue(), now()))
}

/// The five lines, which `notify` gets too.
pub async fn announce(app: &App<'_>, verdict: Verdict, outlook: Option<&str>) -> String {
    let mut lines = match Situation::read(app.project) {
        Ok(situation) => {
            summary::five_lines(&situation.queue(), &Claims::of(app.project).read(), now(), Some(verdict), outlook)
        }
        Err(error) => {
            let outlook = outlook.map(|outlook| format!("now: {}\n", text::excerpt(outlook, 300))).unwrap_or_default();
            format!("error: {}\n{outlook}", text::excerpt(&format!("{error:#}"), 300))
        }
    };
    let left_out = Commits::left_out(app.project);
    if !left_out.is_empty() {
        lines = format!(
            "{}; left on disk, not committed: {}\n",
            lines.trim_end(),
            summary::listed(&left_out, LISTED_FILES)
        );
    }
    notify(app, &lines).await;
    lines
}

/// Gives `message` to the manifest's `notify` command. Its failure is said, and stops nothing.
pub async fn notify(app: &App<'_>, message: &str) {
    let Some(script) = app.project.autonomy().notify else { return };
    let output = Captured::default();
    let notifying = async {
        let parts = Template::new(script).for_shell(|_| anyhow::Ok(None))?;
        let command = shell::command(parts, &app.project.root, vec![]).map_err(anyhow::Error::msg)?;
        let job =
            Job::start(&Orders { stdin: Stdin::Text(message.to_owned()), ..command.into() }, output.sink(), None)?;
        let exit = tokio::time::timeout(NOTIFY_LIMIT, job.exited()).await?;
        anyhow::ensure!(exit == Exit::Code(0), "it {exit}");
        Ok(())
    };
    if let Err(error) = notifying.await {
        app.observer.note(&format!(
            "`notify` failed: {error:#} {}",
            text::excerpt(&String::from_utf8_lossy(&output.take()), 200)
        ));
    }
}

/// The agent's honest way out, and the loop's after three strikes.
pub fn hold(project: &Project, id: &str, why: &str) -> Result<()> {
    if State::of(project).hold(id, text::excerpt(why, 500))? {
        journal::add(project, Entry::Held { feature: id.to_owned() });
    }
    Ok(())
}
