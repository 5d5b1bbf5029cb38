//! The session in the background: it builds and starts the app once, and then answers one call after another.

use std::cell::RefCell;

use anyhow::Result;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::call::{Answer, Call, Caller, Setup};
use super::code::Code;
use super::draft::IDLE_LIMIT;
use super::steps::Steps;
use super::trial::Trial;
use crate::app::{App, Run, ensure_no_task_failed};
use crate::engine::live::LivePath;
use crate::engine::{Observer, Recall, World, tasks};
use crate::model::event::Event;
use crate::model::tried::TriedStep;
use crate::plan::Plan;
use crate::plan::project::Project;
use crate::report::progress;
use crate::sys::background::Listener;
use crate::sys::text::plural;
use crate::trust::fingerprint::Snapshot;
use crate::trust::reuse::Reuse;

/// The calls as they come, and whoever waits for an answer.
struct Calls<'a> {
    listener: &'a Listener,
    caller: RefCell<Option<Caller>>,
}

impl Calls<'_> {
    /// `None` once the session has been idle for too long.
    async fn next(&self) -> Option<Call> {
        loop {
            let hearing = async { Caller::hear(self.listener.accept().await?).await };
            if let Ok((caller, call)) = timeout(IDLE_LIMIT, hearing).await.ok()? {
                self.caller.replace(Some(caller));
                return Some(call);
            }
        }
    }

    fn answer(&self, answer: &Answer) {
        self.caller.take().inspect(|caller| caller.tell(answer));
    }
}

impl Observer for Calls<'_> {
    fn begin(&self, _: usize) {}

    fn note(&self, note: &str) {
        self.caller.borrow().iter().for_each(|caller| caller.tell(&Answer::Progress(note.to_owned())));
    }

    fn event(&self, plan: &Plan, event: &Event) {
        progress::news_of_tasks(plan, event).inspect(|news| self.note(news));
    }
}

/// Returns when it has been told to end, is idle or outdated, or has failed. A failed one must not stay, since the
/// remedy may be another `PATH`.
pub async fn serve(project: &Project, listener: &Listener, interrupt: CancellationToken) {
    let calls = &Calls { listener, caller: RefCell::default() };
    let serving = async {
        let Some(call) = interrupt.run_until_cancelled(calls.next()).await.flatten() else { return };
        let options = &call.setup.browsing.clone().options();
        let app = App { project, options, observer: calls, interrupt: interrupt.clone() };
        match Box::pin(start(&app, calls, call)).await {
            Err(error) if !interrupt.is_cancelled() => calls.answer(&Answer::Error(format!("{error:#}"))),
            _ => {}
        }
    };
    let watching = async {
        listener.until_unwanted(&project.root).await;
        interrupt.cancel();
        std::future::pending::<()>().await;
    };
    tokio::select! {
        () = serving => {}
        () = watching => {}
    }
}

async fn start(app: &App<'_>, calls: &Calls<'_>, first: Call) -> Result<()> {
    let project = app.project;
    // It waits for a gate that is running. One that comes later ends the session.
    let lock = app.await_lock(async || ()).await?;
    let trial = &plan(project, &first)?;
    let plan = &trial.plan;
    let before = Snapshot::take(project, &first.outputs, None)?;
    let reuse = Reuse::new(project, plan, &before, &first.outputs, false);
    let recall =
        &|check: usize| if plan.checks[check].builds { reuse.recall(check) } else { Recall::Passed { tests: None } };
    let observe = &|event: &Event| _ = event.ending().map(|(subject, ending)| reuse.note_ending(subject, ending));
    let walks = &(0..plan.features.len()).map(|feature| usize::from(feature == trial.index())).collect::<Vec<_>>();
    let run = Run { plan, root: &project.root, env: &[], output: "try", walks, observe };
    let work = async |world: &World| {
        tasks::start(world, &tasks::Wanted { recall, all_services: true }).await?;
        let after = Snapshot::take(project, &first.outputs, Some(&before))?;
        reuse.finish(&after)?;
        drop(lock);
        let setup = first.setup.clone();
        let mut session = Session { app, calls, world, plan, setup, code: Code::new(project, after) };
        let mut call = Some(first);
        while let Some(first_of_a_path) = call.filter(|_| !app.interrupt.is_cancelled()) {
            ensure_no_task_failed(plan, &world.events())?;
            call = Box::pin(session.follow_a_path(first_of_a_path)).await?;
        }
        Ok(())
    };
    app.in_world(&run, work).await.map(drop)
}

fn plan(project: &Project, call: &Call) -> Result<Trial> {
    Trial::plan(project, call.like.as_deref(), &[&call.earlier[..], &call.steps].concat())
}

struct Session<'a> {
    app: &'a App<'a>,
    calls: &'a Calls<'a>,
    world: &'a World<'a>,
    /// As they were when the world was started.
    plan: &'a Plan,
    setup: Setup,
    code: Code<'a>,
}

impl Session<'_> {
    /// Answers calls for as long as each goes on from the last. Gives the one that starts afresh, if the session is to go on.
    async fn follow_a_path(&mut self, first: Call) -> Result<Option<Call>> {
        let how = Trial::plan(self.app.project, first.like.as_deref(), &[])?;
        let mut steps = Steps::new(self.app.project, LivePath::begin(self.world, how.feature()).await?);
        let interrupt = self.app.interrupt.clone();
        let next = interrupt.run_until_cancelled(Box::pin(self.answer_all(&mut steps, first))).await;
        steps.path.close(how.cleanup()).await;
        next.unwrap_or(Ok(None))
    }

    async fn answer_all(&mut self, steps: &mut Steps<'_>, first: Call) -> Result<Option<Call>> {
        ensure_no_task_failed(self.plan, &self.world.events())?;
        let mut call = first;
        loop {
            let tried = steps.take(&call).await?;
            // In a large work tree, looking takes longer than typing into a field does.
            let stayed_in_the_page = |step: &TriedStep| step.is_on_a_page && step.requests.is_empty();
            if !tried.notes.is_empty() || tried.screenshot.is_some() || !tried.steps.iter().all(stayed_in_the_page) {
                self.code.note_what_was_written()?;
            }
            self.calls.answer(&Answer::Tried(Box::new(tried)));
            let Some(next) = self.calls.next().await else { return Ok(None) };
            if let Some(why) = self.why_outdated(steps, &next).await? {
                self.calls.answer(&Answer::Outdated(why));
                return Ok(None);
            }
            if next.starts_afresh || next.like != call.like || !steps.have_led_to(&next.earlier) {
                return Ok(Some(next));
            }
            call = next;
        }
    }

    async fn why_outdated(&mut self, steps: &Steps<'_>, call: &Call) -> Result<Option<String>> {
        if let Some(why) = self.setup.mismatch(self.plan, &call.setup) {
            return Ok(Some(why));
        }
        Ok(match &self.code.changed_files(&call.outputs)?[..] {
            [] if steps.path.is_alive().await => None,
            [] => Some("a service or the browser has stopped".into()),
            [file] => Some(format!("the code has changed ({file})")),
            [file, others @ ..] => Some(format!("the code has changed ({file} and {})", plural(others.len(), "other"))),
        })
    }
}
