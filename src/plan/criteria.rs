//! Which assertion claims which of a feature's criteria.

use super::path::BoundStep;
use super::{Feature, proof};
use crate::manifest::source::Problems;
use crate::sys::text::plural;

/// For each criterion, the numbers of the steps that claim it.
pub fn claims(feature: &Feature) -> Vec<Vec<usize>> {
    let mut claims = vec![vec![]; feature.criteria.len()];
    for (bound, number) in feature.steps.iter().zip(1..) {
        if let Some(steps) = bound.step.proves.and_then(|criterion| claims.get_mut(criterion - 1)) {
            steps.push(number);
        }
    }
    if let [lone] = &mut claims[..]
        && lone.is_empty()
    {
        lone.extend(feature.steps.iter().rposition(|bound| proof::asserts(&bound.step)).map(|index| index + 1));
    }
    claims
}

/// The criteria that no assertion claims, each with its number.
pub fn unclaimed(feature: &Feature) -> Vec<(usize, &str)> {
    let all = (1..).zip(&feature.criteria).zip(claims(feature));
    all.filter(|(_, steps)| steps.is_empty()).map(|((number, text), _)| (number, &**text)).collect()
}

/// Refuses a `proves` that could prove nothing.
pub(super) fn check(feature: &Feature, problems: &Problems) {
    let refuse = |bound: &BoundStep, message: String, help: &str| {
        problems.add(&bound.step.span, message, Some(help.to_owned()));
    };
    for bound in feature.cleanup.iter().filter(|bound| bound.step.proves.is_some()) {
        refuse(bound, "a `cleanup` step proves nothing".into(), "move the assertion to `steps`");
    }
    let mut row: Vec<(usize, serde_json::Value)> = vec![];
    for bound in &feature.steps {
        if !proof::only_looks(&bound.step) {
            row.clear();
        }
        let Some(criterion) = bound.step.proves else { continue };
        let keys = bound.keys();
        if criterion > feature.criteria.len() {
            let count = plural(feature.criteria.len(), "item");
            let message = format!("`proves = {criterion}`, and the `criteria` of `{}` have {count}", feature.id);
            refuse(bound, message, "`proves` counts the feature's `criteria` from 1");
        } else if !proof::asserts(&bound.step) {
            let message = "`proves` is on a step that asserts nothing, or is `fleeting`".into();
            refuse(bound, message, "move it to the assertion that shows the result");
        } else if let Some((other, _)) = row.iter().find(|(other, same)| *other != criterion && *same == keys) {
            let message = format!("this assertion has just been made for criterion {other}");
            refuse(bound, message, "give each criterion an assertion of its own");
        }
        row.push((criterion, keys));
    }
}
