//! Answers an agent's hooks. What to say is decided by the moment's file and the policy.

mod ask;
pub mod call;
pub mod gated;
pub mod live;
mod prompt;
mod tools;
mod turn;

use std::time::Duration;

use anyhow::Result;

use self::call::{Call, Moment, Reply};
use super::checkpoint::{self, Checkpoint};
use super::queue::{self, Claims, Queue};
use super::work_state::{self, EVERYONE, LOOP, Run, Session, WorkState};
use super::{FEATURE_VARIABLE, Time, journal, now, transcript};
use crate::app::App;
use crate::model::report::Report;
use crate::plan::Feature;
use crate::plan::project::Project;
use crate::sys::files;
use crate::sys::text::excerpt;
use crate::trust::fingerprint::Snapshot;
use crate::trust::state::LastRun;

/// Starts what sends an agent back. Some hosts submit that as a prompt, and it must not count as a person's.
const SENT_BACK: &str = "[verify] ";
/// Being seen keeps a claim alive, which need not be written at every call.
const SECONDS_BETWEEN_RENEWALS: u64 = 300;

pub enum Answer {
    Now(Reply),
    Later(Slow),
}

/// The part of an answer that needs the gate.
pub enum Slow {
    EndTurn,
    WindDown,
}

pub struct Hook<'a> {
    project: &'a Project,
    call: &'a Call,
    now: Time,
    work: WorkState,
    session: Session,
    is_in_loop: bool,
    /// Hosts run the hooks of parallel tool calls side by side, and each changes the session.
    lock: Option<std::fs::File>,
}

impl<'a> Hook<'a> {
    pub fn new(project: &'a Project, call: &'a Call) -> Self {
        let lock = (call.moment != Moment::BeforeTool).then(|| WorkState::lock_file(project, "hook").ok()).flatten();
        // Some network file systems have no locks.
        drop(lock.as_ref().map(std::fs::File::lock));
        let work = WorkState::of(project).read();
        let session = work.sessions.get(&call.session).cloned().unwrap_or_default();
        Self {
            project,
            call,
            now: now(),
            work,
            session,
            lock,
            is_in_loop: std::env::var_os(FEATURE_VARIABLE).is_some(),
        }
    }

    /// Answers at once if it can. Most calls end here, and must not pay for a runtime.
    pub fn answer(&mut self) -> Result<Answer> {
        let moment = self.call.moment;
        // An agent that a gate has started, as a reviewer is, has no work to be held to.
        if moment != Moment::BeforeTool && files::is_locked_from_above(&self.project.root) {
            return Ok(Answer::Now(Reply::Nothing));
        }
        if self.session.seen == 0 && matches!(moment, Moment::SessionStart | Moment::Prompt | Moment::AfterTool) {
            self.start_session()?;
        }
        let answer = match moment {
            Moment::BeforeTool => return Ok(Answer::Now(self.before_tool())),
            Moment::AfterTool if self.call.is_subagent => return Ok(Answer::Now(Reply::Nothing)),
            Moment::SessionEnd => return self.end_session().map(|()| Answer::Now(Reply::Nothing)),
            Moment::SessionStart => Answer::Now(
                self.autonomous_run().and_then(|_| self.recitation()).map_or(Reply::Nothing, Reply::Context),
            ),
            Moment::Prompt => Answer::Now(self.on_prompt()?),
            Moment::AfterTool => self.after_tool(),
            Moment::TurnEnd if self.turn_may_end()? => Answer::Now(Reply::Nothing),
            Moment::TurnEnd => Answer::Later(Slow::EndTurn),
        };
        self.save()?;
        // The gate takes minutes, and other sessions' hooks must not wait for it.
        self.lock = None;
        Ok(answer)
    }

    /// Never fails and never outlasts `limit`: at worst the person is told that the work is not verified.
    pub async fn answer_slowly(&mut self, slow: Slow, app: &App<'_>, limit: Duration) -> Reply {
        let answering = async {
            match slow {
                Slow::EndTurn => self.end_turn(app).await,
                Slow::WindDown => self.wind_down(app).await,
            }
        };
        let why = match tokio::time::timeout(limit, Box::pin(answering)).await {
            Ok(Ok(reply)) => return reply,
            Ok(Err(error)) => excerpt(&format!("{error:#}"), 400),
            Err(_) => {
                format!("the gate did not finish within the hook's {}; run `verify`", crate::sys::text::limit(limit))
            }
        };
        Reply::Tell(format!("verify: the work is not verified: {why}"))
    }

    /// Notes how a new session finds things.
    fn start_session(&mut self) -> Result<()> {
        self.session.gated = self.project.autonomy().gated;
        if self.is_in_loop {
            return Ok(());
        }
        self.session.fingerprint = self.fingerprint().ok();
        work_state::note_ignored(self.project)?;
        if self.autonomous_run().is_some() { Ok(()) } else { journal::disregard_proven(self.project) }
    }

    /// A session that is gone must not keep its claim, nor hold the base still.
    fn end_session(&self) -> Result<()> {
        Claims::of(self.project).update(|claims| claims.leave(&self.call.session))?;
        work_state::end_runs(self.project, |owner| owner == self.call.session).map(drop)
    }

    fn save(&mut self) -> Result<()> {
        let is_due = self.session.renewed + SECONDS_BETWEEN_RENEWALS <= self.now;
        if is_due && !self.is_in_loop && self.call.moment != Moment::SessionStart {
            Claims::of(self.project).update(|claims| claims.renew(&self.claimant_name(claims), self.now))?;
            self.session.renewed = self.now;
        }
        self.session.seen = self.now;
        WorkState::of(self.project).update(|work| work.keep_session(&self.call.session, self.session.clone()))
    }

    fn autonomous_run(&self) -> Option<&Run> {
        if self.is_in_loop { self.work.runs.get(LOOP) } else { self.work.run_of(&self.call.session) }
    }

    fn fingerprint(&self) -> Result<String> {
        let snapshot = Snapshot::take(self.project, &[], None)?;
        snapshot.cache(self.project).map(|()| snapshot.fingerprint())
    }

    fn proven(&self) -> usize {
        LastRun::of(self.project).read().report.map_or(0, |report| report.proven().count())
    }

    /// The agent's own `verify next` or `verify start` may not have known the host's id for the session.
    fn names(&self) -> Vec<String> {
        let others = [
            std::env::var("VERIFY_SESSION").ok(),
            self.autonomous_run().and_then(|run| run.claimant.clone()),
            Some(queue::work_tree_name(self.project)),
        ];
        std::iter::once(self.call.session.clone()).chain(others.into_iter().flatten()).collect()
    }

    fn claimant_name(&self, claims: &Claims) -> String {
        let with_a_claim = self.names().into_iter().find(|name| claims.claim_of(name, self.now).is_some());
        with_a_claim.unwrap_or_else(|| self.call.session.clone())
    }

    fn claim(&self) -> Option<String> {
        let claims = Claims::of(self.project).read();
        claims.claim_of(&self.claimant_name(&claims), self.now).map(str::to_owned)
    }

    /// A second claim under another of its names would keep that feature from the session itself.
    fn claim_next<'q>(&self, queue: &Queue<'q>) -> Result<Option<&'q Feature>> {
        Claims::of(self.project).update(|claims| {
            let name = self.claimant_name(claims);
            self.names().iter().filter(|other| **other != name).for_each(|other| claims.leave(other));
            claims.claim(queue, &name, self.now)
        })
    }

    fn leave_autonomous_mode(&self) -> Result<bool> {
        Claims::of(self.project).update(|claims| self.names().iter().for_each(|name| claims.leave(name)))?;
        work_state::end_runs(self.project, |owner| owner == self.call.session || owner == EVERYONE)
    }

    /// `judged` spares a run of the gate.
    async fn leave_at_a_checkpoint(
        &self,
        app: &App<'_>,
        judged: Option<Report>,
        outlook: Option<&str>,
    ) -> Result<Checkpoint> {
        let report = match judged {
            Some(report) => report,
            None => checkpoint::judge(app).await?,
        };
        checkpoint::finish(app, report, outlook, || self.leave_autonomous_mode().map(drop)).await
    }

    fn context(&self) -> Option<(u64, u64)> {
        transcript::context(self.call.transcript.as_ref()?)
    }
}
