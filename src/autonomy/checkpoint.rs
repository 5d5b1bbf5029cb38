//! A checkpoint: judge, write `STATE.md`, commit whatever the verdict, and report.

use std::time::Duration;

use anyhow::Result;

use super::desk::{self, Desk, LastCheckpoint, Run};
use super::journal::{self, Entry};
use super::queue::{Board, Queue, Situation};
use super::vault::Vault;
use super::{now, state_file, summary};
use crate::gate::{Gate, Options};
use crate::process::log::Captured;
use crate::process::{Exit, Job, Orders, Stdin, shell};
use crate::project::Project;
use crate::text;
use crate::trust::ledger::Ledger;
use crate::trust::record::Record;
use crate::verdict::{Report, Verdict};

const NOTIFY_LIMIT: Duration = Duration::from_secs(20);
const LISTED_FILES: usize = 20;

pub struct Checkpoint {
    pub report: Report,
    pub lines: String,
    /// Why the work could not be committed.
    pub refusal: Option<String>,
}

pub async fn take(gate: &Gate<'_>, outlook: Option<&str>) -> Result<Checkpoint> {
    finish(gate, judge(gate).await?, outlook, || Ok(())).await
}

/// The rest of a checkpoint, once the gate has judged. `leave` may end runs, whose paths have been tried by then.
pub async fn finish(
    gate: &Gate<'_>,
    report: Report,
    outlook: Option<&str>,
    leave: impl FnOnce() -> Result<()>,
) -> Result<Checkpoint> {
    prove_for_runs(gate, &report).await?;
    journal::end_segment(gate.project, now())?;
    leave()?;
    let (report, refusal) = record(gate, report, "Checkpoint").await?;
    Ok(Checkpoint { lines: announce(gate, report.verdict, outlook).await, report, refusal })
}

/// A full run. That the gate could not judge is a result here, since the work must be kept all the same.
pub async fn judge(gate: &Gate<'_>) -> Result<Report> {
    let lock = gate.lock().await?;
    match gate.judge(&lock).await {
        Err(error) if gate.interrupt.is_cancelled() => Err(error),
        judged => Ok(judged.unwrap_or_else(|error| Report::error(&format!("{error:#}")))),
    }
}

pub fn proven(report: &Report) -> impl Iterator<Item = &String> {
    report.features.iter().filter(|feature| feature.evidence.is_some()).map(|feature| &feature.id)
}

/// Writes `STATE.md` and commits. Gives the report of what was committed, and why nothing was if git refused.
pub async fn record(gate: &Gate<'_>, mut report: Report, subject: &str) -> Result<(Report, Option<String>)> {
    let (project, at, count) = (gate.project, now(), proven(&report).count());
    Desk::of(project).update(|desk| {
        desk.sessions.values_mut().for_each(|session| session.pace.reset(at, count));
        desk.checkpoint = Some(LastCheckpoint { at, proven: count });
    })?;
    journal::credit(project, proven(&report))?;
    // The work matters more than the notes on it.
    if let Err(error) = write_state_file(project) {
        gate.observer.note(&format!("{error:#}"));
    }
    let total = text::plural(report.features.len(), "feature");
    let message = format!("{subject}: {}, {count} of {total} proven", report.verdict.word());
    let refusal = match Vault::of(project) {
        Ok(vault) => {
            let refusal = vault.commit(&message).await?;
            if refusal.is_none() && Desk::of(project).read().runs.is_empty() {
                vault.forget_ignored()?;
            }
            refusal
        }
        Err(error) => Some(format!("{error:#}")),
    };
    // A commit hook may have reformatted the code that was judged.
    if report.verdict == Verdict::Done && Record::of(project).read().current(project)?.is_none() {
        report = judge(gate).await?;
    }
    Ok((report, refusal))
}

/// Enters autonomous mode. `STATE.md` is written before any work begins.
pub fn start(project: &Project, owner: &str, claimant: Option<String>, queue: &Queue) -> Result<()> {
    // Starting twice must not move the code that new paths are tried on.
    if !Desk::of(project).read().runs.contains_key(owner) {
        let commit = project.repository.as_ref().and_then(|repository| repository.commit("HEAD"));
        let run = Run { started: now(), commit, proven: queue.proven(), claimant, ..Run::default() };
        desk::begin_run(project, owner, run)?;
        journal::disregard_proven(project)?;
    }
    state_file::update(project, queue, now())
}

/// With a manifest that cannot be read, the block stays as it was.
pub fn write_state_file(project: &Project) -> Result<()> {
    Situation::read(project).map_or(Ok(()), |situation| state_file::update(project, &situation.queue(), now()))
}

/// The five lines, which `notify` gets too.
pub async fn announce(gate: &Gate<'_>, verdict: Verdict, outlook: Option<&str>) -> String {
    let mut lines = match Situation::read(gate.project) {
        Ok(situation) => {
            summary::five_lines(&situation.queue(), &Board::of(gate.project).read(), now(), Some(verdict), outlook)
        }
        Err(error) => {
            let outlook = outlook.map(|outlook| format!("now: {}\n", text::excerpt(outlook, 300))).unwrap_or_default();
            format!("error: {}\n{outlook}", text::excerpt(&format!("{error:#}"), 300))
        }
    };
    let left_out = Vault::left_out(gate.project);
    if !left_out.is_empty() {
        lines = format!(
            "{}; left on disk, not committed: {}\n",
            lines.trim_end(),
            summary::listed(&left_out, LISTED_FILES)
        );
    }
    notify(gate, &lines).await;
    lines
}

/// Gives `message` to the manifest's `notify` command. Its failure is said, and stops nothing.
pub async fn notify(gate: &Gate<'_>, message: &str) {
    let Some(script) = gate.project.autonomy().notify else { return };
    let output = Captured::default();
    let notifying = async {
        let command = shell::command(&script, &gate.project.root, vec![], |_| Ok(None)).map_err(anyhow::Error::msg)?;
        let job =
            Job::start(&Orders { stdin: Stdin::Text(message.to_owned()), ..command.into() }, output.sink(), None)?;
        let exit = tokio::time::timeout(NOTIFY_LIMIT, job.exited()).await?;
        anyhow::ensure!(exit == Exit::Code(0), "it {exit}");
        Ok(())
    };
    if let Err(error) = notifying.await {
        gate.observer.note(&format!(
            "`notify` failed: {error:#} {}",
            text::excerpt(&String::from_utf8_lossy(&output.take()), 200)
        ));
    }
}

/// Tries the paths that autonomous sessions have written, once each, on the code that they began with.
pub async fn prove_for_runs(gate: &Gate<'_>, report: &Report) -> Result<()> {
    for (owner, run) in Desk::of(gate.project).read().runs.into_iter().filter(|(owner, _)| owner != desk::LOOP) {
        for id in proven(report).filter(|id| !run.proved.contains(*id)) {
            if let Some(commit) = &run.commit {
                prove(gate, commit, id).await?;
            }
            Desk::of(gate.project).update(|desk| desk.runs.get_mut(&owner).map(|run| run.proved.insert(id.clone())))?;
        }
    }
    Ok(())
}

/// Queues a feature for review if its path was written since `commit`, and passes there too.
pub async fn prove(gate: &Gate<'_>, commit: &str, id: &str) -> Result<()> {
    let (options, _lock) = (Options { only: vec![id.to_owned()], ..gate.options.clone() }, gate.lock().await?);
    let base = crate::git::short(commit);
    let not_tried = |why: &str| format!("its path could not be tried on {base}: {}", text::excerpt(why, 120));
    let doubt = match (Gate { options: &options, interrupt: gate.interrupt.clone(), ..*gate }).prove(commit).await {
        Err(error) if gate.interrupt.is_cancelled() => return Err(error),
        Err(error) => not_tried(&error.to_string()),
        Ok(findings) => match findings.could_not_tell.first() {
            Some(doubt) => not_tried(&doubt.why),
            None if findings.hollow.is_empty() => return Ok(()),
            None => format!("its new path also passes on {base}, so it may test nothing"),
        },
    };
    Board::of(gate.project).update(|board| drop(board.review.insert(id.to_owned(), doubt)))
}

/// The agent's honest way out, and the loop's after three strikes.
pub fn hold(project: &Project, id: &str, why: &str) -> Result<()> {
    if Ledger::update(project, |ledger| ledger.holds.insert(id.to_owned(), text::excerpt(why, 500)))?.is_none() {
        journal::add(project, Entry::Held { feature: id.to_owned() });
    }
    Ok(())
}
