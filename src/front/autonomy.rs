//! `verify next`, `checkpoint`, `start`, `stop`, `loop` and `stats`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::judge::Running;
use super::{print, print_error, print_json, with_app};
use crate::autonomy::checkpoint::{self, Checkpoint};
use crate::autonomy::queue::{Claims, Situation, known_session, session_name, work_tree_name};
use crate::autonomy::work_state::{self, EVERYONE, WorkState};
use crate::autonomy::{brief, cycles, journal, now, stats, summary};
use crate::manifest::reader::parse_duration;
use crate::plan::project::Project;

#[derive(Args)]
pub struct LoopArguments {
    /// Stop after this many cycles
    #[arg(long, value_name = "N")]
    max_cycles: Option<usize>,

    /// Stop after this long, such as 8h
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    max_time: Option<Duration>,

    /// Cut a cycle after this long, and keep its work [default: by the manifest's `effort`]
    #[arg(long, value_name = "TIME", env = "VERIFY_CYCLE_TIMEOUT", value_parser = parse_duration)]
    cycle_timeout: Option<Duration>,

    /// Record a resume point and report this often
    #[arg(long, value_name = "TIME", default_value = "35m", value_parser = parse_duration)]
    segment: Duration,

    /// The name under which it claims features
    #[arg(long, value_name = "NAME")]
    session: Option<String>,

    #[command(flatten)]
    running: Running,

    /// The agent. It gets the brief on stdin, and the feature's id in `VERIFY_FEATURE`
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn next(project: &Project, session: Option<&str>, json: bool) -> Result<u8> {
    let situation = Situation::read(project)?;
    let session = session_name(project, session);
    let now = now();
    let queue = situation.queue();
    project.own_folder()?;
    let feature = Claims::of(project).update(|claims| claims.claim(&queue, &session, now))?;
    let claims = Claims::of(project).read();
    let brief = feature.map(|feature| brief::write(&queue, Some(feature), None));
    if json {
        let others = claims
            .sessions(now)
            .filter(|(name, _)| *name != session)
            .map(|(name, claim)| json!({ "session": name, "feature": claim }));
        let title = feature.and_then(|it| it.title.as_ref());
        let criteria = feature.map(|it| &it.criteria);
        let others: Vec<_> = others.collect();
        print_json(
            &json!({ "feature": feature.map(|it| &it.id), "title": title, "criteria": criteria, "brief": brief, "session": session, "others": others }),
        );
        return Ok(0);
    }
    let proven = queue.proven();
    let held = queue.held().count();
    let total = queue.plan.features.len();
    print(&brief.unwrap_or_else(|| format!("no feature is open: of {total}, {proven} passed at the last run, {held} are held, and {} are claimed or wait for those\n", total - proven - held)));
    if let Some(others) = summary::other_sessions(&claims, &session, now) {
        print(&format!("\n{others}\n"));
    }
    Ok(0)
}

pub fn checkpoint(project: &Project, running: &Running, outlook: Option<&str>) -> Result<u8> {
    with_app(project, &running.options(), async |app| {
        let taken = Box::pin(checkpoint::take(app, outlook)).await?;
        Ok(if print_checkpoint(&taken) { taken.report.exit_code } else { 2 })
    })
}

/// Says whether the work was committed.
fn print_checkpoint(taken: &Checkpoint) -> bool {
    print(&taken.lines);
    taken.refusal.as_deref().map(print_error).is_none()
}

pub fn start(project: &Project, session: Option<&str>) -> Result<u8> {
    let situation = Situation::read(project)?;
    let session = known_session(session);
    let queue = situation.queue();
    project.own_folder()?;
    // A claim by the person who types this would keep the first feature from their agent.
    if let Some(session) = &session {
        Claims::of(project).update(|claims| claims.claim(&queue, session, now()))?;
    }
    checkpoint::start(project, EVERYONE, session, &queue)?;
    let verdict = situation.last_run.current(project)?.map(|report| report.verdict);
    print(&summary::five_lines(
        &queue,
        &Claims::of(project).read(),
        now(),
        verdict,
        Some("autonomous mode has begun; `verify next` prints the brief"),
    ));
    Ok(0)
}

pub fn stop(project: &Project, running: &Running) -> Result<u8> {
    let Ok(_no_loop) = cycles::lock(project) else {
        // The loop lets go of the base itself, once its cycle is settled.
        WorkState::of(project).update(|work| work.cycles_must_stop = true)?;
        print("the loop will end at the checkpoint after its current cycle\n");
        return Ok(0);
    };
    // From here on the work tree is a person's again, and no later loop may take it for a cycle's.
    let was_cut_short = WorkState::of(project).update(|work| work.cycles.unsettled.take().is_some())?;
    let work = WorkState::of(project).read();
    if work.runs.is_empty() && !was_cut_short {
        print("neither autonomous mode nor a loop is running\n");
        return Ok(0);
    }
    let claimants = work.runs.values().filter_map(|run| run.claimant.clone());
    let names = work.sessions.keys().cloned().chain(claimants).chain([session_name(project, None)]);
    Claims::of(project).update(|claims| names.for_each(|name| claims.leave(&name)))?;
    let leave = || work_state::end_runs(project, |_| true).map(drop);
    with_app(project, &running.options(), async |app| {
        let report = Box::pin(checkpoint::judge(app)).await?;
        let taken = Box::pin(checkpoint::finish(app, report, Some("autonomous mode has ended"), leave)).await?;
        // Stopping succeeded, whatever the verdict is.
        Ok(if print_checkpoint(&taken) || project.repository.is_none() { 0 } else { 2 })
    })
}

pub fn run_loop(project: &Project, arguments: LoopArguments) -> Result<u8> {
    let LoopArguments { max_cycles, max_time, cycle_timeout, segment, session, running, command } = arguments;
    let session = session.unwrap_or_else(|| format!("loop-{}", work_tree_name(project)));
    let settings = cycles::Settings { command, session, max_cycles, max_time, cycle_timeout, segment };
    with_app(project, &running.options(), async |app| {
        let ending = cycles::run(app, &settings, &|report| print(&format!("{report}\n"))).await?;
        print(&ending.summary);
        Ok(ending.exit_code)
    })
}

/// Transcripts can be read without a project.
pub fn stats(project: Result<Project>, transcripts: &[PathBuf], json: bool) -> Result<u8> {
    let journal = match project {
        Err(error) if transcripts.is_empty() => return Err(error),
        project => project.map(|project| journal::read(&project)).unwrap_or_default(),
    };
    let stats = stats::compute(&journal, transcripts)?;
    if json {
        print_json(&stats);
    } else {
        print(&stats.render());
    }
    Ok(0)
}
