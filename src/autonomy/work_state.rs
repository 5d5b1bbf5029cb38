//! What one work tree's autonomous work remembers between commands.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Time;
use super::commits::{Commits, Point};
use super::policy::Pace;
use super::setback::Strikes;
use crate::plan::project::Project;
use crate::trust::base;
use crate::trust::state::{Sealed, State, StateFile};

/// The owner of a run that `verify start` began, which any session takes part in.
pub const EVERYONE: &str = "*";
pub const LOOP: &str = "loop";
const KEPT_SESSIONS: usize = 30;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkState {
    /// By owner: a session's id, `EVERYONE` or `LOOP`.
    pub runs: BTreeMap<String, Run>,
    pub sessions: BTreeMap<String, Session>,
    pub cycles: Cycles,
    /// Set by `verify stop`.
    pub cycles_must_stop: bool,
    pub checkpoint: Option<LastCheckpoint>,
    /// When the last checkpoint or resume point was recorded.
    pub segment_began: Time,
    /// The proven features that the journal has been told of, or that were proven before an agent began.
    pub accounted_for: BTreeSet<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub started: Time,
    pub deadline: Option<Time>,
    /// The commit, and the number of proven features, that it began with.
    pub commit: Option<String>,
    #[serde(rename = "proven")]
    pub proven_at_start: usize,
    /// The name that `verify start` or the loop claims under.
    pub claimant: Option<String>,
    #[serde(rename = "proved")]
    pub tried_on_old_code: BTreeSet<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LastCheckpoint {
    pub at: Time,
    pub proven: usize,
}

/// One conversation with an agent, as its hooks see it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub seen: Time,
    /// When the claims were last told that it is alive.
    pub renewed: Time,
    /// The code before the changes that this session has yet to answer for.
    pub fingerprint: Option<String>,
    /// As the session found them, so that editing the manifest lifts none.
    pub gated: Vec<String>,
    pub has_pointer: bool,
    pub turn: Turn,
    /// How many more prompts a call for review still counts for.
    pub review_wanted: usize,
    /// For a host that cannot add context when a prompt arrives.
    pub undelivered: Option<String>,
    pub turn_started: Time,
    /// Tool calls in this turn, and how many of them were repeats.
    pub calls: (u64, u64),
    pub tokens_counted: u64,
    pub strikes: Strikes,
    /// The most features that were proven at the end of a turn, since the agent was last let go.
    pub most_proven: usize,
    pub pace: Pace,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Turn {
    /// What changes now is a person's doing.
    #[default]
    Over,
    Open,
    /// The person said stop, or the context is full.
    MayEnd,
}

/// Checks that a cycle broke, and that have failed ever since.
#[derive(Clone, Serialize, Deserialize)]
pub struct BrokenChecks {
    pub culprit: String,
    pub cycles: usize,
}

/// The loop's own memory, which lets it resume.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cycles {
    pub number: usize,
    /// The feature of a cycle that has begun and has not been settled.
    pub unsettled: Option<String>,
    /// The digest of the work tree as a loop left it, if that loop had the time to say.
    pub left_as: Option<String>,
    pub branch: String,
    pub checkpoint: Option<Point>,
    /// What the checkpoint was, until the loop has judged a tree that others may have worked on since.
    pub before_the_break: Option<Point>,
    /// The paths that passed there.
    pub passing: BTreeSet<String>,
    /// The last checkpoint at which every check passed.
    pub green: Option<Point>,
    pub red: Option<BrokenChecks>,
    /// Contract changes that the checkpoint already has.
    pub inherited: BTreeSet<String>,
    pub strikes: BTreeMap<String, Strikes>,
    /// By feature, the changes to the contract that its cycles were set aside for.
    pub refused_changes: BTreeMap<String, BTreeSet<String>>,
    /// The commit at which work on each feature began.
    pub began_at: BTreeMap<String, String>,
    /// What the next brief must say about the last cycle.
    pub news: Option<String>,
}

impl Cycles {
    /// For when a person may have worked here. Going back would take their work along.
    pub fn forget_checkpoints(&mut self) {
        self.checkpoint = None;
        self.green = None;
        self.red = None;
    }
}

impl WorkState {
    pub fn of(project: &Project) -> Sealed<Self> {
        State::of(project).open(StateFile::Work)
    }

    /// A file beside this state, to be locked for `purpose`.
    pub fn lock_file(project: &Project, purpose: &str) -> Result<std::fs::File> {
        let path = Self::of(project).path().with_extension(purpose);
        path.parent().map(std::fs::create_dir_all).transpose()?;
        Ok(std::fs::File::create(&path)?)
    }

    /// The run that `session` is part of.
    pub fn run_of(&self, session: &str) -> Option<&Run> {
        self.runs.get(session).or(self.runs.get(EVERYONE))
    }

    pub fn keep_session(&mut self, id: &str, session: Session) {
        self.sessions.insert(id.to_owned(), session);
        let idle = self.sessions.iter().filter(|(id, _)| !self.runs.contains_key(*id));
        if let Some((oldest, _)) = idle.min_by_key(|(_, it)| it.seen).filter(|_| self.sessions.len() > KEPT_SESSIONS) {
            self.sessions.remove(&oldest.clone());
        }
    }
}

/// Holds the base still, and records that `owner` works by itself from now on.
pub fn begin_run(project: &Project, owner: &str, run: Run) -> Result<()> {
    // The base first catches up with what has been agreed so far.
    base::catch_up(project)?;
    note_ignored(project)?;
    resume_run(project, owner, run)
}

/// A run that is going on has noted it already.
pub fn note_ignored(project: &Project) -> Result<()> {
    let commits = Commits::of(project).ok().filter(|_| WorkState::of(project).read().runs.is_empty());
    commits.map_or(Ok(()), |commits| commits.note_ignored())
}

pub fn resume_run(project: &Project, owner: &str, run: Run) -> Result<()> {
    base::set_autonomous(project, true)?;
    WorkState::of(project).update(|work| drop(work.runs.insert(owner.to_owned(), run)))
}

/// Says whether any run was ended.
pub fn end_runs(project: &Project, is_ended: impl Fn(&str) -> bool) -> Result<bool> {
    let (before, after) = WorkState::of(project).update(|work| {
        let before = work.runs.len();
        work.runs.retain(|owner, _| !is_ended(owner));
        (before, work.runs.len())
    })?;
    if after == 0 && before > 0 {
        base::set_autonomous(project, false)?;
    }
    Ok(after < before)
}
