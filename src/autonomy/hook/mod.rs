//! Answers an agent's hooks. The hosts differ only in `host`; what to say is decided here and in the policy.

mod gated;
pub mod host;
pub mod install;
mod prompt;
mod turn;

use std::time::Duration;

use anyhow::Result;

use self::host::{Call, Host, Moment, Reply};
use self::prompt::Ask;
use super::agent::FEATURE_VARIABLE;
use super::desk::{self, Desk, EVERYONE, LOOP, Run, Session};
use super::policy::{self, Beat, Nudge, Strikes};
use super::queue::{Board, Situation};
use super::{Time, brief, checkpoint, now, transcript};
use crate::gate::Gate;
use crate::project::Project;
use crate::text::excerpt;
use crate::trust::fingerprint::Snapshot;
use crate::trust::record::Record;

/// Starts what sends an agent back. Some hosts submit that as a prompt, and it must not count as a person's.
const SENT_BACK: &str = "[verify] ";
const PROMPTS_AFTER_REVIEW: usize = 5;

/// The part of an answer that needs the gate.
pub enum Slow {
    EndTurn,
    WindDown,
}

pub struct Hook<'a> {
    project: &'a Project,
    host: Host,
    call: &'a Call,
    now: Time,
    desk: Desk,
    session: Session,
    is_in_loop: bool,
}

impl<'a> Hook<'a> {
    pub fn new(project: &'a Project, host: Host, call: &'a Call) -> Self {
        let desk = Desk::of(project).read();
        let session = desk.sessions.get(&call.session).cloned().unwrap_or_default();
        Self {
            project,
            host,
            call,
            now: now(),
            desk,
            session,
            is_in_loop: std::env::var_os(FEATURE_VARIABLE).is_some(),
        }
    }

    /// Answers at once if it can. Most calls end here, and must not pay for a runtime.
    pub fn answer(&mut self) -> Result<Result<Reply, Slow>> {
        if self.call.moment == Moment::BeforeTool {
            return Ok(Ok(self.before_tool()));
        }
        if self.session.seen == 0 && self.call.moment != Moment::TurnEnd && !self.is_in_loop {
            self.session.gated = self.project.autonomy().gated;
            self.session.fingerprint = self.fingerprint().ok();
        }
        let answer = match self.call.moment {
            Moment::SessionStart => {
                Ok(self.recitation().filter(|_| self.run().is_some()).map_or(Reply::Nothing, Reply::Context))
            }
            Moment::Prompt => Ok(self.on_prompt()?),
            Moment::AfterTool if !self.call.is_subagent => self.after_tool(),
            Moment::TurnEnd => self.turn_may_end()?.then_some(Reply::Nothing).ok_or(Slow::EndTurn),
            _ => return Ok(Ok(Reply::Nothing)),
        };
        self.save()?;
        Ok(answer)
    }

    /// Never fails and never outlasts `limit`: at worst the person is told that the work is not verified.
    pub async fn answer_slowly(&mut self, slow: Slow, gate: &Gate<'_>, limit: Duration) -> Reply {
        let answering = async {
            match slow {
                Slow::EndTurn => self.end_turn(gate).await,
                Slow::WindDown => self.wind_down(gate).await,
            }
        };
        let why = match tokio::time::timeout(limit, Box::pin(answering)).await {
            Ok(Ok(reply)) => return reply,
            Ok(Err(error)) => excerpt(&format!("{error:#}"), 400),
            Err(_) => format!("the gate did not finish within the hook's {}; run `verify`", crate::text::limit(limit)),
        };
        Reply::Tell(format!("verify: the work is not verified: {why}"))
    }

    fn save(&mut self) -> Result<()> {
        // Being seen keeps a claim alive, which need not be written at every call.
        if self.session.seen / 300 != self.now / 300 && !self.is_in_loop && self.call.moment != Moment::SessionStart {
            Board::of(self.project).update(|board| board.renew(&self.call.session, self.now))?;
        }
        self.session.seen = self.now;
        Desk::of(self.project).update(|desk| desk.keep_session(&self.call.session, self.session.clone()))
    }

    fn run(&self) -> Option<&Run> {
        if self.is_in_loop { self.desk.runs.get(LOOP) } else { self.desk.run_of(&self.call.session) }
    }

    fn fingerprint(&self) -> Result<String> {
        let snapshot = Snapshot::take(self.project, &[], None)?;
        snapshot.cache(self.project).map(|()| snapshot.fingerprint())
    }

    fn proven(&self) -> usize {
        Record::of(self.project)
            .read()
            .report
            .iter()
            .flat_map(|report| &report.features)
            .filter(|it| it.evidence.is_some())
            .count()
    }

    /// An agent's own `verify next` may have used the work tree's name for the session.
    fn claim(&self) -> Option<String> {
        let board = Board::of(self.project).read();
        let names = [self.call.session.clone(), super::queue::session_name(self.project, None)];
        names.iter().find_map(|name| board.claim_of(name, self.now)).map(str::to_owned)
    }

    fn leave_autonomous_mode(&self) -> Result<bool> {
        let own_name = super::queue::session_name(self.project, None);
        Board::of(self.project).update(|board| [&self.call.session, &own_name].map(|name| board.leave(name)))?;
        desk::end_runs(self.project, |owner| owner == self.call.session || owner == EVERYONE)
    }

    fn before_tool(&self) -> Reply {
        let Some(command) = &self.call.command else { return Reply::Nothing };
        match gated::forbidding(command, &[self.session.gated.clone(), self.project.autonomy().gated].concat()) {
            Some(pattern) => Reply::Deny(format!(
                "`{pattern}` is for a person to run. Go on without it, or run `verify hold ID --why \"…\"` if you cannot."
            )),
            None => Reply::Nothing,
        }
    }

    fn on_prompt(&mut self) -> Result<Reply> {
        let prompt = &self.call.prompt;
        if self.is_in_loop || prompt.contains(SENT_BACK) || !transcript::is_from_a_person(prompt) {
            return Ok(Reply::Nothing);
        }
        let (ask, proven, session) = (prompt::classify(prompt), self.proven(), &mut self.session);
        session.pace.reset(self.now, proven);
        (session.strikes, session.may_end, session.turn_started) = (Strikes::default(), ask == Ask::Stop, self.now);
        session.review_wanted = if prompt::calls_for_review(prompt) {
            PROMPTS_AFTER_REVIEW + 1
        } else {
            session.review_wanted.saturating_sub(1)
        };
        let reply = match ask {
            Ask::Stop if self.leave_autonomous_mode()? => {
                Reply::Announce("verify: autonomous mode has ended, and the claim is released.".into())
            }
            Ask::Go => self.go()?,
            Ask::Work if !self.session.has_pointer => self.pointer().map_or(Reply::Nothing, Reply::Context),
            _ => Reply::Nothing,
        };
        if let (Reply::Context(text) | Reply::Announce(text), false) =
            (&reply, self.host.takes_context_at(Moment::Prompt))
        {
            self.session.undelivered = Some(text.clone());
        }
        Ok(reply)
    }

    fn pointer(&mut self) -> Option<String> {
        self.session.has_pointer = true;
        let (situation, board) = (Situation::read(self.project).ok()?, Board::of(self.project).read());
        let queue = situation.queue();
        let next = board.next(&queue, &self.call.session, self.now)?;
        let others = super::summary::other_sessions(&board, &self.call.session, self.now).unwrap_or_default();
        let (id, proven, total) = (&next.id, queue.proven(), queue.plan.features.len());
        Some(format!(
            "verify: {proven} of {total} features are proven, and the next is `{id}`. If that is the work meant, `verify next` prints its brief. {others}"
        ))
    }

    fn go(&mut self) -> Result<Reply> {
        let situation = match Situation::read(self.project) {
            Ok(situation) => situation,
            Err(error) => return Ok(Reply::Announce(format!("verify: autonomous mode did not start: {error:#}"))),
        };
        let (queue, tokens) = (situation.queue(), self.context().map(|(tokens, _)| tokens));
        let missing = policy::missing_for_go(&queue, tokens, self.session.review_wanted > 0);
        if !missing.is_empty() {
            return Ok(Reply::Announce(format!(
                "verify: autonomous mode did not start: {}. `verify start` starts it all the same.",
                missing.join("; ")
            )));
        }
        let feature = Board::of(self.project).update(|board| board.claim(&queue, &self.call.session, self.now))?;
        checkpoint::start(self.project, &self.call.session, &queue)?;
        self.session.has_pointer = true;
        let brief = brief::write(&queue, feature, None);
        Ok(Reply::Context(format!(
            "verify: autonomous mode has begun. Work through the features without asking whether to go on.\n\n{brief}"
        )))
    }

    fn context(&self) -> Option<(u64, u64)> {
        transcript::context(self.call.transcript.as_ref()?)
    }

    fn after_tool(&mut self) -> Result<Reply, Slow> {
        let mut input = self.call.tool_input.clone();
        input.as_object_mut().map(|input| input.shift_remove("description"));
        let is_on_duty = self.is_in_loop || self.run().is_some() || self.claim().is_some();
        let beat = Beat {
            now: self.now,
            call: &blake3::hash(format!("{}{input}", self.call.tool).as_bytes()).to_hex()[..12],
            is_edit: transcript::is_edit(&self.call.tool),
            proven: if is_on_duty { self.proven() } else { 0 },
            calls_per_recitation: if is_on_duty { self.project.autonomy().effort().calls } else { 1 },
            context: self.context(),
            is_on_duty,
        };
        let nudges = self.session.pace.beat(&beat);
        self.session.calls =
            (self.session.calls.0 + 1, self.session.calls.1 + u64::from(nudges.contains(&Nudge::Repeated)));
        if nudges.contains(&Nudge::WindDown) && self.run().is_some() && !self.is_in_loop {
            return Err(Slow::WindDown);
        }
        let word = |nudge| match nudge {
            Nudge::Recite => self.recitation(),
            Nudge::Checkpoint if self.is_in_loop => None,
            Nudge::Checkpoint => {
                Some("verify: run `verify checkpoint` now, so that this work cannot be lost, and then go on.".into())
            }
            Nudge::Repeated => Some(
                "verify: that is the same call three times. Repeating it will not change the result; try another way."
                    .into(),
            ),
            Nudge::Delegate => {
                Some("verify: the context window is 25% full. Delegate searches and long reads to subagents.".into())
            }
            Nudge::Compact => Some("verify: the context window is 50% full. Compact it at the next pause.".into()),
            Nudge::WindDown => Some(
                "verify: the context window is 75% full. Write down where you are, finish this step and end the turn."
                    .into(),
            ),
        };
        let said: Vec<_> = nudges.into_iter().filter_map(word).collect();
        let said: Vec<_> = self.session.undelivered.take().into_iter().chain(said).collect();
        Ok(if said.is_empty() { Reply::Nothing } else { Reply::Context(said.join("\n")) })
    }

    /// The goal, the starting state, the position and the priority.
    fn recitation(&self) -> Option<String> {
        let situation = (self.run().is_some() || self.is_in_loop || self.claim().is_some())
            .then(|| Situation::read(self.project).ok())??;
        let (queue, total) = (situation.queue(), situation.plan.features.len());
        let goal = excerpt(situation.plan.autonomy.goal.as_deref().unwrap_or("evidence for every feature"), 400);
        let start = self.run().map(|run| format!(" The run began with {} proven.", run.proven)).unwrap_or_default();
        let current = std::env::var(FEATURE_VARIABLE)
            .ok()
            .or(self.claim())
            .filter(|id| queue.ready().any(|feature| feature.id == *id));
        let priority = current
            .or(queue.ready().next().map(|feature| feature.id.clone()))
            .map_or("run `verify`".into(), |id| format!("make `{id}` pass"));
        Some(format!(
            "verify: Goal: {goal}.{start} Now {} of {total} features are proven. Priority: {priority}, without weakening any step or test.",
            queue.proven()
        ))
    }

    async fn wind_down(&mut self, gate: &Gate<'_>) -> Result<Reply> {
        let outlook = "the context window is 75% full, so autonomous mode has ended; go on in a fresh session";
        self.leave_autonomous_mode()?;
        self.session.may_end = true;
        self.save()?;
        let taken = checkpoint::take(gate, Some(outlook)).await?;
        let kept = taken.refusal.unwrap_or_else(|| "A checkpoint is committed.".into());
        Ok(Reply::Announce(format!("verify: {kept} End the turn now.\n{}", taken.lines)))
    }
}
