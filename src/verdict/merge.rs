//! Joins the reports of shards. They are `done` only together, on one fingerprint.

use super::{FeatureReport, Report, Status, TaskReport, Verdict};
use crate::text::excerpt;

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
    let mut joined = indexmap::IndexMap::<&str, &T>::new();
    for item in lists.flatten() {
        let (name, status) = about(item);
        let kept = joined.entry(name).or_insert(item);
        if weight(status) > weight(about(kept).1) {
            *kept = item;
        }
    }
    joined.into_values().cloned().collect()
}

pub fn merge(shards: &[Report]) -> Report {
    let checks = join(shards.iter().map(|it| &it.checks), |it: &TaskReport| (&it.name, it.status));
    let services = join(shards.iter().map(|it| &it.services), |it: &TaskReport| (&it.name, it.status));
    let mut features = join(shards.iter().map(|it| &it.features), |it: &FeatureReport| (&it.id, it.status));
    let (mut contract, mut notes) = (vec![], vec![]);
    for shard in shards {
        contract.extend(shard.contract.iter().filter(|it| !contract.contains(*it)).cloned().collect::<Vec<_>>());
        notes.extend(shard.notes.iter().filter(|it| !notes.contains(*it)).cloned().collect::<Vec<_>>());
    }
    let fingerprint = shards
        .first()
        .and_then(|first| first.fingerprint.clone())
        .filter(|first| shards.iter().all(|it| it.fingerprint.as_ref() == Some(first)));
    let uncovered: Vec<_> = features
        .iter()
        .filter(|it| it.evidence.is_none() && matches!(it.status, Status::Skipped | Status::Passed))
        .map(|it| &*it.id)
        .collect();
    let with = |verdict| shards.iter().find(|shard| shard.verdict == verdict);
    let statuses = || checks.iter().chain(&services).map(|it| it.status).chain(features.iter().map(|it| it.status));
    let unknown_code = shards.iter().find_map(|shard| shard.unknown_code.clone());
    let (verdict, reason) = if let Some(shard) = with(Verdict::Error) {
        (Verdict::Failed, Some(format!("a shard could not judge: {}", shard.reason.as_deref().unwrap_or_default())))
    } else if fingerprint.is_none() {
        (Verdict::Failed, Some("the shards judged different code".into()))
    } else if with(Verdict::Failed).is_some() || statuses().any(Status::leaves_work) {
        (Verdict::Failed, with(Verdict::Failed).and_then(|shard| shard.reason.clone()))
    } else if !uncovered.is_empty() || features.is_empty() {
        (Verdict::Failed, Some(format!("no shard walked {}", excerpt(&uncovered.join(", "), 300))))
    } else if !contract.is_empty() || statuses().any(|status| status == Status::Held) {
        (Verdict::Held, with(Verdict::Held).and_then(|shard| shard.reason.clone()))
    } else if unknown_code.is_some() {
        (Verdict::Failed, unknown_code.clone())
    } else {
        (Verdict::Done, None)
    };
    // Evidence holds for one tree on which every check passed.
    if fingerprint.is_none() || checks.iter().any(|check| check.status != Status::Passed) {
        for feature in features.iter_mut().filter(|feature| feature.status == Status::Passed) {
            (feature.status, feature.evidence, feature.reason) =
                (Status::Blocked, None, Some("the shards do not agree".into()));
        }
    }
    let (base, seconds) =
        (shards.first().and_then(|it| it.base.clone()), shards.iter().map(|it| it.seconds).fold(0.0, f64::max));
    Report {
        verdict,
        exit_code: verdict.exit_code(),
        reason,
        unknown_code,
        fingerprint,
        base,
        checks,
        services,
        features,
        contract,
        notes,
        seconds,
        ..Report::error("")
    }
}
