//! The rules that the loop, the hooks and checkpoints share. They are pure: facts and the time go in, a decision comes out.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::queue::{Queue, Standing};
use super::setback::Setback;
use super::{SEGMENT, Time};
use crate::model::report::{Change, FeatureReport, Report, Status, Verdict};

pub const STRIKES: usize = 3;
const PROVEN_PER_CHECKPOINT: usize = 3;
const GO_CONTEXT_LIMIT: u64 = 100_000;

pub fn fails_checks(report: &Report) -> bool {
    report.checks.iter().any(|check| check.status == Status::Failed)
}

/// What a cycle may have damaged. It is the cycle's fault only if going back to a checkpoint mends it.
pub enum Harm {
    /// The gate can no longer judge.
    Gate,
    Contract(Vec<Change>),
    /// These passed at the last checkpoint.
    Paths(Vec<String>),
    /// They have stayed failing.
    Checks,
}

/// The worst comes first.
pub fn harms(report: &Report, passing: &BTreeSet<String>, inherited: &BTreeSet<String>) -> Vec<Harm> {
    if report.verdict == Verdict::Error {
        return vec![Harm::Gate];
    }
    let weakened: Vec<_> = report.contract.iter().filter(|it| !inherited.contains(&it.id)).cloned().collect();
    let has_no_service = report.services.iter().any(|service| service.status == Status::Failed);
    let is_broken = |it: &&FeatureReport| {
        it.failure.is_some() || (has_no_service && it.status == Status::Blocked && !it.path_passed)
    };
    let broken: Vec<_> = report
        .features
        .iter()
        .filter(|it| passing.contains(&it.id))
        .filter(is_broken)
        .map(|it| it.id.clone())
        .collect();
    let contract = (!weakened.is_empty()).then_some(Harm::Contract(weakened));
    contract.into_iter().chain((!broken.is_empty()).then_some(Harm::Paths(broken))).collect()
}

impl Harm {
    pub fn setback(&self, report: &Report) -> Setback {
        match self {
            Self::Gate => {
                Setback::said(report.reason.clone().unwrap_or_default()).under("the gate could no longer judge")
            }
            Self::Contract(changes) => {
                let changes: Vec<_> = changes.iter().map(|it| format!("{}: {}", it.subject, it.message)).collect();
                Setback::said(changes.join("; ")).under("it weakened the contract")
            }
            Self::Paths(ids) => Setback::of(report, Some(&ids[0])).under(&format!("it broke `{}`", ids.join("`, `"))),
            Self::Checks => Setback::of(report, None).under("the checks stayed failing"),
        }
    }

    /// `restored` is the report of the checkpoint.
    pub fn is_gone_from(&self, restored: &Report) -> bool {
        match self {
            // Never commit a weakening on the word of a gate that could not judge.
            Self::Contract(changes) => changes.iter().any(|change| !restored.contract.contains(change)),
            _ if restored.verdict == Verdict::Error => false,
            Self::Gate => true,
            Self::Paths(ids) => restored.features.iter().any(|it| it.path_passed && ids.contains(&it.id)),
            Self::Checks => !fails_checks(restored),
        }
    }
}

pub struct OwedWork<'a> {
    /// There is none to blame if only a check or the contract is amiss.
    pub feature: Option<&'a str>,
}

/// Why an agent that is not autonomous must not end its turn yet.
pub fn objection<'a>(queue: &Queue<'a>, report: &Report, claim: Option<&str>) -> Option<OwedWork<'a>> {
    let is_owed = |id: &str, standing: &Standing| {
        let has_failed = queue.result(id).is_some_and(|result| result.status.leaves_work());
        has_failed && (*standing == Standing::Regressed || (*standing == Standing::Open && claim == Some(id)))
    };
    let owed =
        queue.features().find(|(feature, standing)| is_owed(&feature.id, standing)).map(|(feature, _)| &*feature.id);
    let is_wider = fails_checks(report) || !report.contract.is_empty();
    (owed.is_some() || is_wider).then_some(OwedWork { feature: owed })
}

/// What stands between a go signal and autonomous mode.
pub fn missing_for_go(queue: &Queue, context: Option<u64>, is_review_wanted: bool) -> Vec<String> {
    let remaining = queue.remaining();
    let held =
        remaining.first().and_then(|(feature, standing)| matches!(standing, Standing::Held(_)).then_some(&feature.id));
    let reasons = [
        queue.plan.autonomy.goal.is_none().then(|| "the manifest has no `goal` under `[autonomy]`".to_owned()),
        (remaining.len() < 3)
            .then(|| format!("it takes at least three open features, and there are {}", remaining.len())),
        held.map(|id| format!("the first feature, `{id}`, is held")),
        context
            .filter(|tokens| *tokens >= GO_CONTEXT_LIMIT)
            .map(|tokens| format!("the context holds {tokens} tokens, and must be under 100K")),
        is_review_wanted.then(|| "one of the last five prompts called for a review".to_owned()),
    ];
    reasons.into_iter().flatten().collect()
}

/// Keeps a long stretch of tool calls on course.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pace {
    /// When the counts were last reset, and how many features were proven then.
    since: Time,
    proven: usize,
    calls: u64,
    has_called_for_checkpoint: bool,
    recent_calls: Vec<String>,
    /// The quarters of the context window that have been remarked on.
    quarters: u64,
}

/// One tool call, and how things stand after it.
pub struct ToolCall<'a> {
    pub now: Time,
    pub call: &'a str,
    pub is_edit: bool,
    pub proven: usize,
    pub calls_per_recitation: u64,
    /// The tokens in use, and the size of the window.
    pub context: Option<(u64, u64)>,
    /// The agent works by itself, or on a feature that it claimed.
    pub is_on_duty: bool,
}

#[derive(Debug, PartialEq)]
pub enum Nudge {
    Recite,
    Checkpoint,
    Repeated,
    Delegate,
    Compact,
    WindDown,
}

impl Pace {
    /// For a checkpoint, or a person's message.
    pub fn reset(&mut self, now: Time, proven: usize) {
        *self = Self { since: now, proven, quarters: self.quarters, ..Self::default() };
    }

    pub fn note_call(&mut self, tool_call: &ToolCall) -> Vec<Nudge> {
        if self.since == 0 {
            self.reset(tool_call.now, tool_call.proven);
        }
        let mut nudges = vec![];
        self.calls += 1;
        if tool_call.is_on_duty && self.calls.is_multiple_of(tool_call.calls_per_recitation) {
            nudges.push(Nudge::Recite);
        }
        let is_due =
            tool_call.proven >= self.proven + PROVEN_PER_CHECKPOINT || tool_call.now >= self.since + SEGMENT.as_secs();
        if tool_call.is_on_duty && is_due && !std::mem::replace(&mut self.has_called_for_checkpoint, true) {
            nudges.push(Nudge::Checkpoint);
        }
        // Running the tests again after an edit is not going round in circles.
        self.recent_calls.retain(|earlier| !tool_call.is_edit || earlier == tool_call.call);
        self.recent_calls.push(tool_call.call.to_owned());
        self.recent_calls.drain(..self.recent_calls.len().saturating_sub(8));
        if self.recent_calls.iter().filter(|earlier| *earlier == tool_call.call).count() == STRIKES {
            self.recent_calls.clear();
            nudges.push(Nudge::Repeated);
        }
        if let Some(quarters) =
            tool_call.context.map(|(tokens, window)| (tokens.saturating_mul(4) / window.max(1)).min(3))
        {
            match quarters {
                _ if quarters <= self.quarters => {}
                1 => nudges.push(Nudge::Delegate),
                2 => nudges.push(Nudge::Compact),
                _ => nudges.push(Nudge::WindDown),
            }
            // Compacting frees the window, and the advice then applies again.
            self.quarters = quarters;
        }
        nudges
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tool_call(now: Time, call: &str) -> ToolCall<'_> {
        ToolCall { now, call, is_edit: false, proven: 0, calls_per_recitation: 50, context: None, is_on_duty: true }
    }

    #[test]
    fn a_checkpoint_is_called_for_once_after_35_minutes_and_a_reset_starts_the_clock_again() {
        let mut pace = Pace::default();
        pace.reset(1000, 0);
        assert_eq!(pace.note_call(&tool_call(1000 + 2099, "a")), []);
        assert_eq!(pace.note_call(&tool_call(1000 + 2100, "b")), [Nudge::Checkpoint]);
        assert_eq!(pace.note_call(&tool_call(1000 + 2200, "c")), []);
        pace.reset(4000, 0);
        assert_eq!(pace.note_call(&tool_call(4000 + 2099, "d")), []);
        assert_eq!(pace.note_call(&ToolCall { proven: 3, ..tool_call(4000 + 2099, "e") }), [Nudge::Checkpoint]);
    }

    #[test]
    fn the_same_call_three_times_is_flagged_unless_edits_come_between() {
        let mut pace = Pace::default();
        for edit in ["one", "two", "three"] {
            assert_eq!(pace.note_call(&ToolCall { is_edit: true, ..tool_call(1, edit) }), []);
            assert_eq!(pace.note_call(&tool_call(1, "test")), []);
        }
        assert_eq!(pace.note_call(&tool_call(1, "test")), []);
        assert_eq!(pace.note_call(&tool_call(1, "test")), [Nudge::Repeated]);
    }

    #[test]
    fn each_quarter_of_the_context_is_remarked_on_once() {
        let mut pace = Pace::default();
        let nudges = [24, 25, 30, 50, 75, 99, 10, 26].map(|tokens| {
            pace.note_call(&ToolCall { context: Some((tokens, 100)), ..tool_call(1, &tokens.to_string()) }).pop()
        });
        assert_eq!(
            nudges,
            [
                None,
                Some(Nudge::Delegate),
                None,
                Some(Nudge::Compact),
                Some(Nudge::WindDown),
                None,
                None,
                Some(Nudge::Delegate)
            ]
        );
    }
}
