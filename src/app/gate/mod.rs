//! The gate: fingerprint, hold the contract, run the plan, judge, and remember.

mod intent;
mod late_files;
mod recorder;
mod reviewer;
mod scrutiny;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use anyhow::Result;

pub use self::intent::Shard;
use self::recorder::Recorder;
use self::reviewer::Reviewer;
use super::{App, Run, challenge};
use crate::engine::{Keep, World, paths, tasks};
use crate::model::challenge::Challenge;
use crate::model::event::Event;
use crate::model::report::{Report, Verdict};
use crate::report::{failure, wording};
use crate::sys::files::Lock;
use crate::sys::text;
use crate::trust::base;
use crate::trust::fingerprint::{Drift, Snapshot};
use crate::trust::state::{LastRun, State};
use crate::verdict::{self, Case, Scrutiny};

enum Attempt {
    Judged(Box<Report>),
    /// The code changed during the run, and is now this.
    Overtaken(Snapshot),
}

/// What a run did, and the code as it has left it.
struct Ran {
    events: Vec<Event>,
    /// By feature.
    challenges: BTreeMap<usize, Vec<Challenge>>,
    after: Snapshot,
    drift: Drift,
}

pub async fn judge(app: &App<'_>, _: &Lock) -> Result<Report> {
    let started = Instant::now();
    app.project.own_folder()?;
    if app.options.is_for_the_record() {
        LastRun::of(app.project).update(|last| last.stands = false)?;
    }
    let mut before = Snapshot::take(app.project, &app.options.reports, None)?;
    let mut is_last_try = false;
    let mut data = LastRun::of(app.project).read().data;
    loop {
        match attempt(app, &before, &mut data, is_last_try, started).await {
            Ok(Attempt::Judged(report)) => return remember(app, &report).map(|()| *report),
            Ok(Attempt::Overtaken(after)) => {
                before = after;
                is_last_try = true;
            }
            Err(error) if app.interrupt.is_cancelled() => return Err(error),
            Err(error) => {
                let report = Report { fingerprint: Some(before.fingerprint()), ..Report::error(&format!("{error:#}")) };
                drop(remember(app, &report));
                return Err(error);
            }
        }
    }
}

async fn attempt(
    app: &App<'_>,
    before: &Snapshot,
    data: &mut BTreeSet<String>,
    is_last_try: bool,
    started: Instant,
) -> Result<Attempt> {
    let App { project, options, .. } = *app;
    let plan = &project.plan()?;
    let mut contract = base::review(project, plan, before, options.base.as_deref())?;
    let recorder = Recorder::new(project, plan, before, &options.reports, options.fresh);
    let intents = &intent::decide(plan, options, &State::of(project).ledger(), &recorder.fingerprint)?;
    recorder.ensure_permits_can_be_spent(intents)?;

    let mut scrutiny = scrutiny::recall(app, plan, &contract, &recorder.fingerprint);

    let ran = run(app, &recorder, before, Some((&verdict::walks(plan, intents), &scrutiny))).await?;
    let Ran { events, challenges, after, drift } = late_files::settle(app, plan, ran, data).await?;
    // Dev servers and formatters rewrite a file once, and are then content.
    if !drift.code.is_empty() && !is_last_try {
        app.observer.note(&format!("running once more, since the run changed {}", listed(&drift.code)));
        return Ok(Attempt::Overtaken(after));
    }
    let judged = if drift.untracked.is_empty() {
        &after
    } else {
        let files = listed(&drift.untracked);
        let advice = "add what a run writes to .gitignore";
        contract.notes.push(format!("this verdict is for the code before the run changed {files}; {advice}"));
        before
    };

    let fingerprint = &judged.fingerprint();
    recorder.close_walks(fingerprint, &after.fingerprint(), drift.code.is_empty());
    recorder.close_counts(&events, &mut contract, options.base.is_none());
    scrutiny::add_challenges(app, plan, &mut scrutiny, challenges, fingerprint);
    let judge = |scrutiny: &[Scrutiny]| {
        verdict::judge(&Case {
            plan,
            intents,
            events: &events,
            scrutiny,
            is_selection: options.is_selection(),
            fingerprint,
            unsettled: &drift.code,
            base: contract.base.as_deref(),
            contract: &contract.changes,
            notes: &contract.notes,
            keeps_details: options.keeps_details,
            took: started.elapsed(),
            describe: failure::describe,
            advise: wording::advise,
            tell: wording::sentence,
        })
    };
    let mut report = judge(&scrutiny);
    let is_for_review = |index: &usize| {
        report.features[*index].path_passed && scrutiny[*index].awaits_review && !scrutiny[*index].awaits_challenges
    };
    let for_review: Vec<_> = (0..scrutiny.len()).filter(is_for_review).collect();
    if !for_review.is_empty() {
        Reviewer { app, plan, events: &events, code: &after }.ask_about(&for_review, &mut scrutiny).await?;
        report = judge(&scrutiny);
    }
    scrutiny::note_standing(app, plan, &contract, &report);
    if options.base.is_none() && report.contract.is_empty() {
        recorder.bind_passed(&report);
    }
    Ok(Attempt::Judged(Box::new(report)))
}

/// With no `paths`, only the checks are run, and the services that they use.
async fn run(
    app: &App<'_>,
    recorder: &Recorder<'_>,
    before: &Snapshot,
    paths: Option<(&[usize], &[Scrutiny])>,
) -> Result<Ran> {
    let (walks, scrutiny) = paths.unzip();
    let scrutiny = scrutiny.unwrap_or_default();
    let App { project, options, .. } = *app;
    let no_walks = vec![0; recorder.plan.features.len()];
    let run = Run {
        plan: recorder.plan,
        root: &project.root,
        env: &[],
        output: if walks.is_some() { "run" } else { "run/again" },
        walks: walks.unwrap_or(&no_walks),
        observe: &|event| recorder.note(event),
    };
    let wanted = tasks::Wanted { recall: &|check| recorder.reuse.recall(check), all_services: walks.is_some() };
    let notes = &scrutiny::notes(scrutiny, if options.keeps_details { Keep::Screenshot } else { Keep::Nothing });
    let everything = async |world: &World| {
        let readiness = tasks::start(world, &wanted).await?;
        paths::walk_all(world, &readiness, paths::Options { notes, insists: options.repeat.is_some() }).await?;
        challenge::run(world, recorder.plan, scrutiny, run.walks).await
    };
    let (challenges, events) = app.in_world(&run, everything).await?;
    let after = Snapshot::take(project, &options.reports, Some(before))?;
    after.cache(project)?;
    recorder.reuse.finish(&after)?;
    Ok(Ran { events, challenges, drift: after.drift_since(before), after })
}

fn remember(app: &App, report: &Report) -> Result<()> {
    LastRun::of(app.project).update(|last| {
        if app.options.is_for_the_record() {
            last.ever_proven.extend(report.proven().cloned());
            last.report = Some(report.clone());
            last.stands = true;
            last.reports.clone_from(&app.options.reports);
        } else if report.verdict == Verdict::Failed {
            last.contradict();
        }
    })
}

fn listed(files: &[String]) -> String {
    text::excerpt(&files.join(", "), 200)
}
