//! Tool calls: gated ones are denied, and a long stretch of them is kept on course.

use anyhow::Result;

use super::call::Reply;
use super::{Answer, Hook, Slow, gated, live};
use crate::app::App;
use crate::autonomy::policy::{Nudge, ToolCall};
use crate::autonomy::queue::Situation;
use crate::autonomy::work_state::Turn;
use crate::autonomy::{FEATURE_VARIABLE, transcript};
use crate::sys::text::excerpt;

impl Hook<'_> {
    pub(super) fn before_tool(&self) -> Reply {
        let steps = live::steps(self.call);
        if self.call.command.is_none() && steps.is_empty() {
            return Reply::Nothing;
        }
        let patterns = [self.session.gated.clone(), self.project.autonomy().gated].concat();
        let forbidding = match &self.call.command {
            Some(command) => gated::forbidding(command, &patterns),
            None => gated::forbidding_steps(&steps, &patterns),
        };
        forbidding.map_or(Reply::Nothing, |pattern| Reply::Deny(gated::denial(pattern)))
    }

    pub(super) fn after_tool(&mut self) -> Answer {
        let mut input = self.call.tool_input.clone();
        input.as_object_mut().map(|input| input.shift_remove("description"));
        let is_on_duty = self.is_in_loop || self.autonomous_run().is_some() || self.claim().is_some();
        let tool_call = ToolCall {
            now: self.now,
            call: &blake3::hash(format!("{}{input}", self.call.tool).as_bytes()).to_hex()[..12],
            is_edit: transcript::is_edit(&self.call.tool) || live::is_live(self.call),
            proven: if is_on_duty { self.proven() } else { 0 },
            calls_per_recitation: if is_on_duty { self.project.autonomy().effort().calls } else { 1 },
            context: self.context(),
            is_on_duty,
        };
        let nudges = self.session.pace.note_call(&tool_call);
        self.session.calls =
            (self.session.calls.0 + 1, self.session.calls.1 + u64::from(nudges.contains(&Nudge::Repeated)));
        if nudges.contains(&Nudge::WindDown) && self.autonomous_run().is_some() && !self.is_in_loop {
            return Answer::Later(Slow::WindDown);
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
        Answer::Now(if said.is_empty() { Reply::Nothing } else { Reply::Context(said.join("\n")) })
    }

    /// The goal, the starting state, the position and the priority.
    pub(super) fn recitation(&self) -> Option<String> {
        let situation = (self.autonomous_run().is_some() || self.is_in_loop || self.claim().is_some())
            .then(|| Situation::read(self.project).ok())??;
        let queue = situation.queue();
        let total = situation.plan.features.len();
        let goal = excerpt(situation.plan.autonomy.goal.as_deref().unwrap_or("evidence for every feature"), 400);
        let start = self
            .autonomous_run()
            .map(|run| format!(" The run began with {} proven.", run.proven_at_start))
            .unwrap_or_default();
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

    pub(super) async fn wind_down(&mut self, app: &App<'_>) -> Result<Reply> {
        let outlook = "the context window is 75% full, so autonomous mode has ended; go on in a fresh session";
        self.session.turn = Turn::MayEnd;
        self.save()?;
        let taken = self.leave_at_a_checkpoint(app, None, Some(outlook)).await?;
        let kept = taken.refusal.unwrap_or_else(|| "A checkpoint is committed.".into());
        Ok(Reply::Announce(format!("verify: {kept} End the turn now.\n{}", taken.lines)))
    }
}
