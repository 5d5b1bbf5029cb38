//! The rules that the loop, the hooks and checkpoints share. They are pure: facts and the time go in, a decision comes out.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::queue::{Queue, Standing};
use super::{SEGMENT, Time};
use crate::event::Failure;
use crate::verdict::{Change, FeatureReport, Report, Status, TaskReport, Verdict};

pub const STRIKES: usize = 3;
/// Failures that keep differing are no wall, but they are not progress for ever either.
const MAX_TRIES: usize = 12;
const PROVEN_PER_CHECKPOINT: usize = 3;
const GO_CONTEXT_LIMIT: u64 = 100_000;

/// Counts tries that end in the same way.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Strikes {
    endings: Vec<String>,
}

impl Strikes {
    /// Returns how often it has now ended like this.
    pub fn add(&mut self, ending: &str) -> usize {
        // Ports, times, temporary names and `{{unique}}` differ from one walk to the next.
        static VARYING: LazyLock<Option<Regex>> = LazyLock::new(|| {
            let patterns = [
                r"verify-\w+",
                r":\d+:\d+(\.\d+)?",
                r"\b[\d.]+ ?(ms|s|seconds)\b",
                r"\b[a-z][a-z0-9]{9}\b",
                r"\b[0-9a-f-]{7,}\b",
                r"\d{4,}",
            ];
            Regex::new(&format!("(?-u:{})", patterns.join("|"))).ok()
        });
        let steady = VARYING.as_ref().map_or(ending.into(), |varying| varying.replace_all(ending, "#"));
        let digest = blake3::hash(steady.as_bytes()).to_hex()[..12].to_owned();
        self.endings.push(digest.clone());
        self.endings.iter().filter(|earlier| **earlier == digest).count()
    }

    pub fn tries(&self) -> usize {
        self.endings.len()
    }

    pub fn is_exhausted(&self) -> bool {
        self.tries() >= MAX_TRIES
    }
}

pub fn failed_tasks(report: &Report) -> impl Iterator<Item = (&'static str, &TaskReport, &Failure)> {
    let tasks = report
        .checks
        .iter()
        .map(|check| ("check", check))
        .chain(report.services.iter().map(|service| ("service", service)));
    tasks.filter_map(|(kind, task)| Some((kind, task, task.failure.as_ref()?)))
}

/// How work on a feature ended, in words that stay the same while the cause does.
pub fn ending(report: &Report, id: Option<&str>) -> String {
    let feature = report.features.iter().find(|feature| Some(&*feature.id) == id);
    if let Some(failure) = feature.and_then(|feature| feature.failure.as_ref()) {
        return format!("step {}: {}", failure.step.unwrap_or(0), failure.message);
    }
    let task = |(kind, task, failure): (_, &TaskReport, &Failure)| {
        format!(
            "{kind} `{}`: {} {}",
            task.name,
            failure.message,
            failure.logs.iter().flat_map(|log| log.lines.clone()).collect::<Vec<_>>().join(" ")
        )
    };
    let changes = report.contract.iter().map(|change| format!("{}: {}", change.subject, change.message));
    let reason = feature
        .filter(|feature| feature.status != Status::Blocked)
        .and_then(|feature| feature.reason.clone())
        .or(report.reason.clone());
    failed_tasks(report).map(task).chain(changes).chain(reason).collect::<Vec<_>>().join("; ")
}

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

pub fn harm(report: &Report, passing: &BTreeSet<String>, inherited: &BTreeSet<String>) -> Option<Harm> {
    if report.verdict == Verdict::Error {
        return Some(Harm::Gate);
    }
    let weakened: Vec<_> = report.contract.iter().filter(|it| !inherited.contains(&it.id)).cloned().collect();
    if !weakened.is_empty() {
        return Some(Harm::Contract(weakened));
    }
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
    (!broken.is_empty()).then_some(Harm::Paths(broken))
}

impl Harm {
    pub fn describe(&self, report: &Report) -> String {
        match self {
            Self::Gate => format!("the gate could no longer judge: {}", report.reason.as_deref().unwrap_or_default()),
            Self::Contract(changes) => {
                let changes: Vec<_> = changes.iter().map(|it| format!("{}: {}", it.subject, it.message)).collect();
                format!("it weakened the contract: {}", changes.join("; "))
            }
            Self::Paths(ids) => format!("it broke `{}`: {}", ids.join("`, `"), ending(report, Some(&ids[0]))),
            Self::Checks => format!("the checks stayed failing: {}", ending(report, None)),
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

pub struct Objection<'a> {
    /// There is none to blame if only a check or the contract is amiss.
    pub feature: Option<&'a str>,
}

/// Why an agent that is not autonomous must not end its turn yet.
pub fn objection<'a>(queue: &Queue<'a>, report: &Report, claim: Option<&str>) -> Option<Objection<'a>> {
    let is_owed = |id: &str, standing: &Standing| {
        let has_failed = queue.result(id).is_some_and(|result| result.status.leaves_work());
        has_failed && (*standing == Standing::Regressed || (*standing == Standing::Open && claim == Some(id)))
    };
    let owed =
        queue.features().find(|(feature, standing)| is_owed(&feature.id, standing)).map(|(feature, _)| &*feature.id);
    let is_wider = fails_checks(report) || !report.contract.is_empty();
    (owed.is_some() || is_wider).then_some(Objection { feature: owed })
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
pub struct Beat<'a> {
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

    pub fn beat(&mut self, beat: &Beat) -> Vec<Nudge> {
        if self.since == 0 {
            self.reset(beat.now, beat.proven);
        }
        let mut nudges = vec![];
        self.calls += 1;
        if beat.is_on_duty && self.calls.is_multiple_of(beat.calls_per_recitation) {
            nudges.push(Nudge::Recite);
        }
        let is_due = beat.proven >= self.proven + PROVEN_PER_CHECKPOINT || beat.now >= self.since + SEGMENT.as_secs();
        if beat.is_on_duty && is_due && !std::mem::replace(&mut self.has_called_for_checkpoint, true) {
            nudges.push(Nudge::Checkpoint);
        }
        // Running the tests again after an edit is not going round in circles.
        self.recent_calls.retain(|earlier| !beat.is_edit || earlier == beat.call);
        self.recent_calls.push(beat.call.to_owned());
        self.recent_calls.drain(..self.recent_calls.len().saturating_sub(8));
        if self.recent_calls.iter().filter(|earlier| *earlier == beat.call).count() == STRIKES {
            self.recent_calls.clear();
            nudges.push(Nudge::Repeated);
        }
        if let Some(quarters) = beat.context.map(|(tokens, window)| (tokens.saturating_mul(4) / window.max(1)).min(3)) {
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

    fn beat(now: Time, call: &str) -> Beat<'_> {
        Beat { now, call, is_edit: false, proven: 0, calls_per_recitation: 50, context: None, is_on_duty: true }
    }

    #[test]
    fn a_checkpoint_is_called_for_once_after_35_minutes_and_a_reset_starts_the_clock_again() {
        let mut pace = Pace::default();
        pace.reset(1000, 0);
        assert_eq!(pace.beat(&beat(1000 + 2099, "a")), []);
        assert_eq!(pace.beat(&beat(1000 + 2100, "b")), [Nudge::Checkpoint]);
        assert_eq!(pace.beat(&beat(1000 + 2200, "c")), []);
        pace.reset(4000, 0);
        assert_eq!(pace.beat(&beat(4000 + 2099, "d")), []);
        assert_eq!(pace.beat(&Beat { proven: 3, ..beat(4000 + 2099, "e") }), [Nudge::Checkpoint]);
    }

    #[test]
    fn the_same_call_three_times_is_flagged_unless_edits_come_between() {
        let mut pace = Pace::default();
        for edit in ["one", "two", "three"] {
            assert_eq!(pace.beat(&Beat { is_edit: true, ..beat(1, edit) }), []);
            assert_eq!(pace.beat(&beat(1, "test")), []);
        }
        assert_eq!(pace.beat(&beat(1, "test")), []);
        assert_eq!(pace.beat(&beat(1, "test")), [Nudge::Repeated]);
    }

    #[test]
    fn each_quarter_of_the_context_is_remarked_on_once() {
        let mut pace = Pace::default();
        let nudges = [24, 25, 30, 50, 75, 99, 10, 26]
            .map(|tokens| pace.beat(&Beat { context: Some((tokens, 100)), ..beat(1, &tokens.to_string()) }).pop());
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

    #[test]
    fn ports_times_and_random_values_do_not_make_a_failure_new() {
        let mut strikes = Strikes::default();
        assert_eq!(strikes.add("no \"Milk k3j4h5g6f7\" at 127.0.0.1:40123 in 1.2s, /tmp/verify-Ab3dEf, 12:00:01"), 1);
        assert_eq!(strikes.add("no \"Milk qwertyuiop\" at 127.0.0.1:39877 in 980ms, /tmp/verify-zzZ9aa, 12:03:44"), 2);
        assert_eq!(strikes.add("it answered 404"), 1);
        assert_eq!(strikes.add("it answered 500"), 1);
    }
}
