//! The end of a turn: lets the agent stop, or sends it back with the brief.

use anyhow::Result;

use super::call::Reply;
use super::{Hook, SENT_BACK};
use crate::app::App;
use crate::autonomy::commits::Commits;
use crate::autonomy::journal::{self, Entry};
use crate::autonomy::policy::{self, STRIKES};
use crate::autonomy::queue::Situation;
use crate::autonomy::setback::{Setback, Strikes, failed_tasks};
use crate::autonomy::transcript::Transcript;
use crate::autonomy::work_state::Turn;
use crate::autonomy::{brief, checkpoint, old_code};
use crate::model::report::{Report, Verdict};
use crate::sys::text::excerpt;
use crate::trust::state::LastRun;

/// Why the turn cannot end.
struct SendBack {
    feature: Option<String>,
    brief: String,
}

impl Hook<'_> {
    /// Whether it may without the gate being asked.
    pub(super) fn turn_may_end(&mut self) -> Result<bool> {
        let (calls, repeats) = std::mem::take(&mut self.session.calls);
        if calls > 0 {
            journal::add(self.project, Entry::Calls { calls, repeats });
        }
        if self.is_in_loop || self.call.must_not_block {
            return Ok(true);
        }
        let may_end = self.session.turn == Turn::MayEnd;
        if self.autonomous_run().is_some() && !may_end {
            return Ok(false);
        }
        let now = self.fingerprint()?;
        // With no earlier sight of the code, only what is uncommitted can be this session's.
        let is_clean =
            || Commits::of(self.project).and_then(|commits| commits.uncommitted()).is_ok_and(|files| files.is_empty());
        let is_unchanged = self.session.fingerprint.as_ref().map_or_else(is_clean, |before| *before == now);
        if is_unchanged || may_end {
            self.session.fingerprint = Some(now);
            self.session.turn = Turn::Over;
        }
        Ok(is_unchanged || may_end)
    }

    pub(super) async fn end_turn(&mut self, app: &App<'_>) -> Result<Reply> {
        let is_autonomous = self.autonomous_run().is_some();
        // A pass that stands for this very code need not be earned again, but a hold since may change it.
        let record = LastRun::of(self.project).read();
        let report =
            match record.current(self.project)?.filter(|report| report.verdict == Verdict::Done && !is_autonomous) {
                Some(report) => report.clone(),
                None => checkpoint::judge(app).await?,
            };
        self.count_turn();
        let report = if is_autonomous { old_code::try_for_runs(app, report).await? } else { report };
        journal::credit(self.project, report.proven())?;
        // The agent may have run the gate itself, so progress is measured from the last end of a turn.
        let proven = report.proven().count();
        if proven > self.session.most_proven {
            self.session.strikes = Strikes::default();
            self.session.most_proven = proven;
        }
        self.send_back_or_let_go(app, report, "The work is not done, so go on.").await
    }

    async fn send_back_or_let_go(&mut self, app: &App<'_>, report: Report, opening: &str) -> Result<Reply> {
        let is_autonomous = self.autonomous_run().is_some();
        let Some(objection) = self.objection(&report, is_autonomous)? else {
            return self.let_go(app, report, None).await;
        };
        let setback = Setback::of(&report, objection.feature.as_deref());
        let same = self.session.strikes.add(&setback);
        if let (Some(feature), STRIKES) = (&objection.feature, same) {
            journal::add(self.project, Entry::Stuck { feature: feature.clone() });
        }
        if same <= STRIKES && !self.session.strikes.is_exhausted() {
            self.save()?;
            return Ok(Reply::SendBack(format!("{SENT_BACK}{opening}\n\n{}", objection.brief)));
        }
        let tries = format!("the agent was sent back {} times, and it still fails", self.session.strikes.tries() - 1);
        let words = excerpt(&setback.words, 200);
        // A failing check or service would stop every other feature too.
        let can_go_on = is_autonomous && failed_tasks(&report).next().is_none();
        if let Some(id) = objection.feature.as_ref().filter(|_| can_go_on) {
            checkpoint::hold(self.project, id, &format!("{tries}: {words}"))?;
            self.session.strikes = Strikes::default();
            let opening = format!("`{id}` keeps failing, and is now held for a person. Leave it, and go on.");
            return Box::pin(self.send_back_or_let_go(app, checkpoint::judge(app).await?, &opening)).await;
        }
        let subject = objection.feature.map(|id| format!("`{id}`: ")).unwrap_or_default();
        self.let_go(app, report, Some(format!("the work is not verified: {tries}: {subject}{words}"))).await
    }

    fn objection(&self, report: &Report, is_autonomous: bool) -> Result<Option<SendBack>> {
        let situation = match Situation::read(self.project) {
            Ok(situation) => situation,
            Err(error) => {
                return Ok(Some(SendBack {
                    feature: None,
                    brief: format!("The manifest cannot be read. Fix this:\n{error:#}"),
                }));
            }
        };
        let queue = situation.queue();
        let feature = match report.verdict {
            // A missing browser or a taken port is not the agent's to fix.
            Verdict::Error => anyhow::bail!("{}", report.reason.as_deref().unwrap_or_default()),
            Verdict::Failed if is_autonomous => {
                let claimed = self.claim_next(&queue)?;
                if claimed.is_none() && policy::objection(&queue, report, None).is_none() {
                    return Ok(None);
                }
                claimed
            }
            // A change to the contract may be what a held feature needs, and a person decides on both.
            Verdict::Held if is_autonomous && !situation.ledger.holds.is_empty() => return Ok(None),
            _ => match policy::objection(&queue, report, self.claim().as_deref()) {
                Some(objection) => objection.feature.and_then(|id| situation.plan.feature(id).ok()),
                None => return Ok(None),
            },
        };
        Ok(Some(SendBack {
            feature: feature.map(|feature| feature.id.clone()),
            brief: brief::write(&queue, feature, None),
        }))
    }

    fn count_turn(&mut self) {
        let total = self.call.transcript.as_ref().and_then(|path| Transcript::read(path).ok()?.tokens);
        let tokens =
            total.map(|total| total.saturating_sub(std::mem::replace(&mut self.session.tokens_counted, total)));
        let started = std::mem::replace(&mut self.session.turn_started, self.now);
        journal::add(
            self.project,
            Entry::Turn { seconds: (started > 0).then(|| self.now.saturating_sub(started)), tokens },
        );
    }

    /// `failure` is why the work is not verified. An autonomous run ends here, at a checkpoint.
    async fn let_go(&mut self, app: &App<'_>, report: Report, failure: Option<String>) -> Result<Reply> {
        self.session.fingerprint = self.fingerprint().ok();
        self.session.strikes = Strikes::default();
        self.session.turn = Turn::Over;
        self.session.most_proven = 0;
        self.save()?;
        let (lines, refusal) = if self.autonomous_run().is_some() {
            let taken = self.leave_at_a_checkpoint(app, Some(report), failure.as_deref()).await?;
            (taken.lines, taken.refusal)
        } else if failure.is_some() {
            (checkpoint::announce(app, report.verdict, failure.as_deref()).await, None)
        } else {
            return Ok(Reply::Nothing);
        };
        Ok(Reply::Tell(format!("verify:\n{lines}{}", refusal.unwrap_or_default())))
    }
}
