//! A person's message: a pointer to the next feature, or the start or end of autonomous mode.

use anyhow::Result;

use super::ask::{self, Ask};
use super::call::Reply;
use super::{Hook, SENT_BACK};
use crate::autonomy::queue::{Claims, Situation};
use crate::autonomy::setback::Strikes;
use crate::autonomy::work_state::Turn;
use crate::autonomy::{brief, checkpoint, policy, summary, transcript};

const PROMPTS_AFTER_REVIEW: usize = 5;

impl Hook<'_> {
    pub(super) fn on_prompt(&mut self) -> Result<Reply> {
        let prompt = &self.call.prompt;
        if self.is_in_loop || prompt.contains(SENT_BACK) || !transcript::is_from_a_person(prompt) {
            return Ok(Reply::Nothing);
        }
        // What the person has edited between turns is not the agent's to answer for.
        if self.session.turn == Turn::Over && self.session.seen != 0 {
            self.session.fingerprint = self.fingerprint().ok();
        }
        let ask = ask::classify(prompt);
        let proven = self.proven();
        let session = &mut self.session;
        session.pace.reset(self.now, proven);
        session.strikes = Strikes::default();
        session.undelivered = None;
        session.turn_started = self.now;
        session.turn = if ask == Ask::Stop { Turn::MayEnd } else { Turn::Open };
        session.review_wanted = if ask::calls_for_review(prompt) {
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
        if let (Reply::Context(text) | Reply::Announce(text), false) = (&reply, self.call.takes_context) {
            self.session.undelivered = Some(text.clone());
        }
        Ok(reply)
    }

    fn pointer(&mut self) -> Option<String> {
        self.session.has_pointer = true;
        let situation = Situation::read(self.project).ok()?;
        let claims = Claims::of(self.project).read();
        let queue = situation.queue();
        let next = claims.next(&queue, &self.claimant_name(&claims), self.now)?;
        let others = summary::other_sessions(&claims, &self.claimant_name(&claims), self.now).unwrap_or_default();
        let id = &next.id;
        let proven = queue.proven();
        let total = queue.plan.features.len();
        Some(format!(
            "verify: {proven} of {total} features are proven, and the next is `{id}`. If that is the work meant, `verify next` prints its brief. {others}"
        ))
    }

    fn go(&mut self) -> Result<Reply> {
        let situation = match Situation::read(self.project) {
            Ok(situation) => situation,
            Err(error) => return Ok(Reply::Announce(format!("verify: autonomous mode did not start: {error:#}"))),
        };
        let queue = situation.queue();
        let tokens = self.context().map(|(tokens, _)| tokens);
        let missing = policy::missing_for_go(&queue, tokens, self.session.review_wanted > 0);
        if !missing.is_empty() {
            return Ok(Reply::Announce(format!(
                "verify: autonomous mode did not start: {}. `verify start` starts it all the same.",
                missing.join("; ")
            )));
        }
        let feature = self.claim_next(&queue)?;
        checkpoint::start(self.project, &self.call.session, None, &queue)?;
        self.session.has_pointer = true;
        let brief = brief::write(&queue, feature, None);
        Ok(Reply::Context(format!(
            "verify: autonomous mode has begun. Work through the features without asking whether to go on.\n\n{brief}"
        )))
    }
}
