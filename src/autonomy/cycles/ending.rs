//! When the loop ends, and what it then tells the person.

use std::time::Duration;

use anyhow::{Result, bail};

use super::Loop;
use crate::autonomy::commits::Commits;
use crate::autonomy::queue::{Claims, Situation};
use crate::autonomy::setback::failed_tasks;
use crate::autonomy::summary;
use crate::autonomy::work_state::WorkState;
use crate::model::report::{Report, Verdict};
use crate::sys::text::{self, excerpt, plural};

const LISTED: usize = 30;

pub struct Ending {
    pub exit_code: u8,
    pub summary: String,
}

impl Loop<'_> {
    /// The exit code, and why. Only the gate's `done` gives 0.
    pub(super) fn reason_to_end(&self, report: &Report) -> Result<Option<(u8, String)>> {
        let reason = report.reason.as_deref().unwrap_or_default();
        let is_out = self.settings.max_cycles.is_some_and(|most| self.tally.cycles >= most)
            || self.time_left() == Some(Duration::ZERO);
        Ok(Some(match report.verdict {
            Verdict::Error => bail!("{reason}"),
            Verdict::Done => (0, "done".into()),
            Verdict::Held => (3, "all that is left is held".into()),
            Verdict::Partial => (3, format!("the verdict can only be partial: {reason}")),
            Verdict::Failed if self.tally.has_given_up_on_checks => {
                (3, "only the checks are left, and they keep failing".into())
            }
            Verdict::Failed if is_out => (1, "out of cycles or time, with work left".into()),
            Verdict::Failed if WorkState::of(self.app.project).read().cycles_must_stop => {
                (1, "stopped by `verify stop`".into())
            }
            Verdict::Failed => return Ok(None),
        }))
    }

    pub(super) fn end(&self, report: &Report, exit_code: u8, why: &str) -> Result<Ending> {
        let situation = Situation::read(self.app.project)?;
        let queue = situation.queue();
        let mut lines = vec![format!(
            "the loop ended after {} in {}: {why}; {} of {} proven",
            plural(self.tally.cycles, "cycle"),
            text::limit(Duration::from_secs(self.started.elapsed().as_secs().max(1))),
            queue.proven(),
            plural(report.features.len(), "feature")
        )];
        let review: Vec<_> = failed_tasks(report)
            .map(|(kind, task, failure)| format!("{kind} {} ({})", task.name, excerpt(&failure.message, 160)))
            .chain((self.tally.refusals > 0).then(|| "the work tree (git refused to commit it)".into()))
            .chain(self.tally.unknown_work.iter().cloned())
            .chain(summary::for_review(&queue, &Claims::of(self.app.project).read()))
            .collect();
        let left_out = Commits::left_out(self.app.project);
        for (heading, items) in
            [("for review", &review), ("set aside", &self.tally.set_aside), ("left on disk, not committed", &left_out)]
        {
            lines.extend((!items.is_empty()).then(|| format!("{heading}:")));
            lines.extend(items.iter().take(LISTED).map(|item| format!("  - {item}")));
            lines.extend((items.len() > LISTED).then(|| format!("  and {} more", items.len() - LISTED)));
        }
        Ok(Ending { exit_code, summary: lines.join("\n") + "\n" })
    }
}
