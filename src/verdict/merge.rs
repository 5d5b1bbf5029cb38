//! Joins the reports of shards. They are `done` only together, on one fingerprint.

use indexmap::{IndexMap, IndexSet};

use super::ladder::{self, Objection};
use crate::model::report::{FeatureReport, Report, Status, TaskReport, Verdict};
use crate::sys::text::excerpt;

pub fn merge(shards: &[Report]) -> Report {
    let first = shards.first();
    let fingerprint = first.and_then(|first| first.fingerprint.clone());
    let contract: IndexSet<_> = shards.iter().flat_map(|shard| &shard.contract).collect();
    let notes: IndexSet<_> = shards.iter().flat_map(|shard| &shard.notes).collect();
    let joined = Report {
        checks: join(shards.iter().map(|it| &it.checks), |it: &TaskReport| (&it.name, it.status)),
        services: join(shards.iter().map(|it| &it.services), |it: &TaskReport| (&it.name, it.status)),
        features: join(shards.iter().map(|it| &it.features), |it: &FeatureReport| (&it.id, it.status)),
        contract: contract.into_iter().cloned().collect(),
        notes: notes.into_iter().cloned().collect(),
        fingerprint: fingerprint.filter(|first| shards.iter().all(|shard| shard.fingerprint.as_ref() == Some(first))),
        unknown_code: shards.iter().find_map(|shard| shard.unknown_code.clone()),
        base: first.and_then(|first| first.base.clone()),
        seconds: shards.iter().map(|shard| shard.seconds).fold(0.0, f64::max),
        ..Report::error("")
    };
    let objections =
        [worst_shard(shards, &joined), gap(&joined), joined.unknown_code.clone().map(Objection::ForeignPart)];
    let mut report = ladder::conclude(joined, objections);
    // Evidence holds for one tree on which every check passed.
    if report.fingerprint.is_none() || report.checks.iter().any(|check| check.status != Status::Passed) {
        for feature in report.features.iter_mut().filter(|feature| feature.status == Status::Passed) {
            feature.status = Status::Blocked;
            feature.evidence = None;
            feature.reason = Some("the shards do not agree".into());
        }
    }
    report
}

fn worst_shard(shards: &[Report], joined: &Report) -> Option<Objection> {
    let with = |verdict| shards.iter().find(|shard| shard.verdict == verdict);
    if let Some(shard) = with(Verdict::Error) {
        let why = shard.reason.as_deref().unwrap_or_default();
        return Some(Objection::Unsound(format!("a shard could not judge: {why}")));
    }
    if joined.fingerprint.is_none() {
        return Some(Objection::Unsound("the shards judged different code".into()));
    }
    with(Verdict::Failed).map(|shard| shard.reason.clone().map_or(Objection::WorkLeft, Objection::Unsound))
}

fn gap(joined: &Report) -> Option<Objection> {
    let is_unwalked =
        |it: &&FeatureReport| it.evidence.is_none() && matches!(it.status, Status::Skipped | Status::Passed);
    let unwalked: Vec<_> = joined.features.iter().filter(is_unwalked).map(|it| &*it.id).collect();
    let has_gap = !unwalked.is_empty() || joined.features.is_empty();
    has_gap.then(|| Objection::Gap(format!("no shard walked {}", excerpt(&unwalked.join(", "), 300))))
}

/// Of several accounts of one thing, the worst counts, and one that left it out counts least.
fn weight(status: Status) -> u8 {
    match status {
        Status::Skipped => 0,
        Status::Passed => 1,
        Status::Held => 2,
        Status::Blocked => 3,
        Status::Unproven | Status::Flaky | Status::Failed => 4,
    }
}

fn join<'a, T: Clone + 'a>(lists: impl Iterator<Item = &'a Vec<T>>, about: impl Fn(&T) -> (&str, Status)) -> Vec<T> {
    let mut joined = IndexMap::<&str, &T>::new();
    for item in lists.flatten() {
        let (name, status) = about(item);
        let kept = joined.entry(name).or_insert(item);
        if weight(status) > weight(about(kept).1) {
            *kept = item;
        }
    }
    joined.into_values().cloned().collect()
}
