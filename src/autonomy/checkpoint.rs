//! A checkpoint: judge, write `STATE.md`, commit whatever the verdict, and report.

use std::time::Duration;

use anyhow::Result;

use super::desk::{self, Desk, LastCheckpoint, Run};
use super::journal::{self, Entry};
use super::queue::{Board, Queue, Situation};
use super::vault::{Committed, Vault};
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

pub struct Checkpoint {
    pub report: Report,
    pub lines: String,
    /// Why the work could not be committed.
    pub refusal: Option<String>,
}

/// A full run. That the gate could not judge is a result here, since the work must be kept all the same.
pub async fn judge(gate: &Gate<'_>) -> Result<Report> {
    let before = Record::of(gate.project).read().ever_proven;
    let lock = gate.lock().await?;
    let report = match gate.judge(&lock).await {
        Err(error) if gate.interrupt.is_cancelled() => return Err(error),
        judged => judged.unwrap_or_else(|error| Report::error(&format!("{error:#}"))),
    };
    let is_new = |feature: &&crate::verdict::FeatureReport| feature.evidence.is_some() && !before.contains(&feature.id);
    report
        .features
        .iter()
        .filter(is_new)
        .for_each(|feature| journal::add(gate.project, Entry::Proven { feature: feature.id.clone() }));
    Ok(report)
}

pub async fn take(gate: &Gate<'_>, outlook: Option<&str>) -> Result<Checkpoint> {
    Vault::of(gate.project)?;
    let report = judge(gate).await?;
    prove_for_runs(gate, &report).await?;
    let mut checkpoint = record(gate, report, None).await?;
    checkpoint.lines = announce(gate, &checkpoint.report, outlook).await;
    Ok(checkpoint)
}

/// Writes `STATE.md` and commits. `subject` starts the commit's message.
pub async fn record(gate: &Gate<'_>, mut report: Report, subject: Option<&str>) -> Result<Checkpoint> {
    let (project, at) = (gate.project, now());
    let proven = report.features.iter().filter(|feature| feature.evidence.is_some()).count();
    let since = Desk::of(project).update(|desk| {
        desk.sessions.values_mut().for_each(|session| session.pace.reset(at, proven));
        let last = desk.checkpoint.replace(LastCheckpoint { at, proven }).map(|last| last.at);
        desk.runs.values().map(|run| run.started).min().map(|started| last.unwrap_or(0).max(started))
    })?;
    since.into_iter().for_each(|since| journal::add(project, Entry::Segment { seconds: at.saturating_sub(since) }));
    write_state_file(project)?;
    let message = format!(
        "{}: {}, {proven} of {} proven",
        subject.unwrap_or("Checkpoint"),
        report.verdict.word(),
        text::plural(report.features.len(), "feature")
    );
    let refusal = match Vault::of(project)?.commit(&message).await? {
        Committed::Done => None,
        Committed::Refused(why) => Some(why),
    };
    // A commit hook may have reformatted the code that was judged.
    if report.verdict == Verdict::Done && Record::of(project).read().current(project)?.is_none() {
        report = judge(gate).await?;
    }
    Ok(Checkpoint { report, lines: String::new(), refusal })
}

/// Enters autonomous mode. `STATE.md` is written before any work begins.
pub fn start(project: &Project, owner: &str, queue: &Queue) -> Result<()> {
    let commit = project.repository.as_ref().and_then(|repository| repository.commit("HEAD"));
    desk::begin_run(project, owner, Run { started: now(), commit, proven: queue.proven(), ..Run::default() })?;
    state_file::update(project, queue, now())
}

/// With a manifest that cannot be read, the block stays as it was.
pub fn write_state_file(project: &Project) -> Result<()> {
    Situation::read(project).map_or(Ok(()), |situation| state_file::update(project, &situation.queue(), now()))
}

/// The five lines, which `notify` gets too.
pub async fn announce(gate: &Gate<'_>, report: &Report, outlook: Option<&str>) -> String {
    let lines = match Situation::read(gate.project) {
        Ok(situation) => summary::five_lines(
            &situation.queue(),
            &Board::of(gate.project).read(),
            now(),
            Some(report.verdict),
            outlook,
        ),
        Err(error) => format!("now: error: {}\n", text::excerpt(&format!("{error:#}"), 300)),
    };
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
        let passed = report
            .features
            .iter()
            .filter(|it| it.evidence.is_some() && !run.proved.contains(&it.id))
            .map(|it| it.id.clone());
        let ids: Vec<_> = passed.collect();
        if let Some(commit) = &run.commit {
            prove(gate, commit, &ids).await?;
        }
        Desk::of(gate.project)
            .update(|desk| desk.runs.get_mut(&owner).into_iter().for_each(|run| run.proved.extend(ids.clone())))?;
    }
    Ok(())
}

/// Queues for review those of these paths that were written since `commit`, and pass there too.
pub async fn prove(gate: &Gate<'_>, commit: &str, ids: &[String]) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let (options, _lock) = (Options { only: ids.to_vec(), ..gate.options.clone() }, gate.lock().await?);
    let base = crate::git::short(commit);
    let doubts: Vec<_> =
        match (Gate { options: &options, interrupt: gate.interrupt.clone(), ..*gate }).prove(commit).await {
            Err(error) if gate.interrupt.is_cancelled() => return Err(error),
            Err(error) => ids
                .iter()
                .map(|id| {
                    (
                        id.clone(),
                        format!("its path could not be tried on {base}: {}", text::excerpt(&error.to_string(), 120)),
                    )
                })
                .collect(),
            Ok(findings) => findings
                .hollow
                .into_iter()
                .map(|id| (id, format!("its new path also passes on {base}, so it may test nothing")))
                .collect(),
        };
    Board::of(gate.project).update(|board| board.review.extend(doubts))
}

/// The agent's honest way out, and the loop's after three strikes.
pub fn hold(project: &Project, id: &str, why: &str) -> Result<()> {
    if Ledger::of(project).update(|ledger| ledger.holds.insert(id.to_owned(), text::excerpt(why, 500)))?.is_none() {
        journal::add(project, Entry::Held { feature: id.to_owned() });
    }
    Ok(())
}
