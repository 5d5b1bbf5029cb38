//! `verify try`: steps are taken one at a time, in a session that stays in the background.
//!
//! The draft holds the steps. The session only holds the state that they lead to, so whenever it has to go, the next
//! one walks them again.

mod call;
mod code;
mod draft;
pub mod keep;
pub mod session;
mod steps;
mod trial;

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

pub use self::call::Browsing;
use self::call::{Answer, Call, Setup};
use self::draft::Draft;
use self::trial::Trial;
use super::App;
use crate::manifest::tried;
use crate::model::tried::Tried;
use crate::plan::project::Project;
use crate::sys::background::Address;
use crate::sys::text::plural;

/// The hidden command that a session runs as.
pub const SESSION_COMMAND: &str = "live-session";

pub enum Start {
    WhereItIs,
    Afresh,
    /// After a feature's path, or after so many of its steps.
    After(String, Option<usize>),
    OneStepBack,
}

pub struct Wish {
    pub start: Start,
    pub steps: Vec<String>,
    pub screenshot: Option<PathBuf>,
    /// `None` leaves it as it is.
    pub browsing: Option<Browsing>,
}

pub fn address(project: &Project) -> Address {
    Address::of(&project.root.join(&project.manifest))
}

/// Calls in one work tree take turns, for as long as this is held.
fn await_turn(project: &Project) -> Result<File> {
    let folder = File::open(project.own_folder()?)?;
    // Some network file systems have no locks.
    drop(folder.lock());
    Ok(folder)
}

/// Says whether there was a session.
pub async fn end(project: &Project) -> bool {
    let was_running = address(project).end().await;
    Draft::forget(project);
    was_running
}

pub async fn try_steps(app: &App<'_>, wish: Wish) -> Result<Tried> {
    let project = app.project;
    let read = |(step, number): (&String, usize)| tried::read(&format!("step {number}"), step);
    let new = wish.steps.iter().zip(1..).map(read).collect::<Result<Vec<_>>>()?;
    let _turn = await_turn(project)?;
    let mut notes = vec![];
    let mut draft = Draft::read(project);
    draft.start(project, &wish.start, &mut notes)?;

    let trial = Trial::plan(project, draft.like.as_deref(), &[&draft.steps[..], &new].concat())?;
    // After an interruption, the next call goes on from here.
    draft.write(project)?;
    // It is remembered only once it has worked.
    draft.browsing = wish.browsing.unwrap_or(draft.browsing);
    let call = Call {
        setup: Setup::of(project, &trial.plan, draft.browsing.clone()),
        like: draft.like.clone(),
        earlier: draft.steps.clone(),
        starts_afresh: matches!(wish.start, Start::Afresh | Start::After(..)),
        steps: new,
        lists_the_page: !matches!(wish.start, Start::OneStepBack) && wish.screenshot.is_none(),
        screenshot: wish.screenshot,
        outputs: app.options.reports.clone(),
    };
    let Some(tried) = app.interrupt.run_until_cancelled(ask(app, &call, &mut notes)).await else {
        address(project).end().await;
        bail!("the run was interrupted");
    };
    let mut tried = tried?;
    notes.append(&mut tried.notes);
    let dropped = draft.follow(&tried.path, &call.steps);
    if !dropped.is_empty() {
        notes.push(format!(
            "dropped {}, from the one that failed: {}",
            plural(dropped.len(), "step"),
            dropped.join(" ")
        ));
    }
    draft.write(project)?;
    Ok(Tried { notes, ..tried })
}

/// Asks the session that is there, or else a new one.
async fn ask(app: &App<'_>, call: &Call, notes: &mut Vec<String>) -> Result<Tried> {
    let project = app.project;
    let address = address(project);
    if let Some(connection) = address.connect().await {
        match call::ask(connection, call, app.observer).await {
            Some(Answer::Outdated(why)) => notes.push(format!("{why}, so the session starts again")),
            Some(answer) => return answer.into_result(),
            None => {}
        }
    }
    let arguments = vec!["--features".into(), project.root.join(&project.manifest).into(), SESSION_COMMAND.into()];
    let connection = address.start(arguments, &project.root).await.context("cannot start a session")?;
    call::ask(connection, call, app.observer).await.context("the session was ended before it answered")?.into_result()
}

impl Draft {
    fn start(&mut self, project: &Project, start: &Start, notes: &mut Vec<String>) -> Result<()> {
        if self.is_over(project) && !matches!(start, Start::OneStepBack) {
            *self = Self::default();
        }
        match start {
            Start::WhereItIs => {}
            Start::Afresh => self.begin(None, vec![]),
            Start::After(id, count) => {
                let (steps, note) = trial::first_steps(project, id, *count)?;
                notes.extend(note);
                self.begin(Some(id), steps);
            }
            Start::OneStepBack => {
                ensure!(!self.steps.is_empty(), "there is no step to undo");
                notes.extend(self.undo().map(|step| format!("dropped {step}")));
            }
        }
        Ok(())
    }
}
