//! Finds the paths that are new since the base. One that the base has moved past stays new until it has stood.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};
use similar::{Algorithm, DiffTag};

use super::Review;
use crate::model::report::PathChange;
use crate::model::step::inline;
use crate::plan::path::BoundStep;
use crate::plan::{Feature, Plan};
use crate::sys::text;
use crate::trust::state::Unseen;

/// A feature whose path or criteria are new.
pub struct Novelty {
    pub unseen: Unseen,
    pub change: PathChange,
}

/// Digests of a feature.
#[derive(PartialEq)]
pub struct Marks {
    /// Of all that its challenges depend on.
    pub path: String,
    /// Of that and of its criteria.
    pub whole: String,
}

impl Marks {
    pub fn of(feature: &Feature) -> Self {
        let digest = |value: Value| blake3::hash(value.to_string().as_bytes()).to_hex()[..20].to_owned();
        let path = digest(json!([feature.steps.iter().map(spelt).collect::<Value>(), feature.waive]));
        Self { whole: digest(json!([path, feature.criteria])), path }
    }
}

fn spelt(bound: &BoundStep) -> String {
    let mut keys = bound.keys();
    if let Some(criterion) = bound.step.proves {
        keys["proves"] = criterion.into();
    }
    inline(&keys)
}

impl Review<'_> {
    /// By id. The first of the `anchors` is the base.
    pub(super) fn novelties(&self, anchors: &[String], plan: &Plan) -> Result<BTreeMap<String, Novelty>> {
        let mut unseen = self.unseen_in(plan, anchors)?;
        for feature in &plan.features {
            let Some(earlier) = self.ledger.unseen.get(&feature.id) else { continue };
            let marks = Marks::of(feature);
            if let Some(first) = earlier.iter().find(|it| it.whole == marks.whole) {
                unseen.insert(feature.id.clone(), first.clone());
            }
            // New criteria do not excuse a path that has yet to stand.
            if let Some(own) = unseen.get_mut(&feature.id) {
                own.is_path_new |= earlier.iter().any(|it| it.is_path_new && it.path == marks.path);
            }
        }
        let novelty = |feature: &Feature| {
            let unseen = unseen.remove(&feature.id)?;
            let since = self.repository_has(unseen.since.clone()).or(anchors.first().cloned())?;
            Some((feature.id.clone(), Novelty { unseen, change: self.change(feature, since) }))
        };
        Ok(plan.features.iter().filter_map(novelty).collect())
    }

    /// The features of `plan` that none of the `anchors` has as they are there.
    pub(super) fn unseen_in(&self, plan: &Plan, anchors: &[String]) -> Result<BTreeMap<String, Unseen>> {
        let versions: Vec<_> = anchors.iter().map(|anchor| self.versions.at(anchor)).collect::<Result<_>>()?;
        let agreed: Vec<_> = versions.iter().filter_map(|version| version.plan()).collect();
        if agreed.iter().any(|agreed| agreed.source.text == plan.source.text) {
            return Ok(BTreeMap::new());
        }
        let mut known = BTreeMap::<&str, Vec<_>>::new();
        for feature in agreed.iter().flat_map(|agreed| &agreed.features) {
            known.entry(&feature.id).or_default().push(Marks::of(feature));
        }
        let unseen = |feature: &Feature| {
            let marks = Marks::of(feature);
            let known = known.get(&*feature.id).map_or(&[][..], Vec::as_slice);
            let is_path_new = known.iter().all(|agreed| agreed.path != marks.path);
            let since = anchors.first().filter(|_| !feature.steps.is_empty() && !known.contains(&marks))?.clone();
            Some((feature.id.clone(), Unseen { path: marks.path, whole: marks.whole, is_path_new, since }))
        };
        Ok(plan.features.iter().filter_map(unseen).collect())
    }

    /// A commit that was rebased away may have been collected.
    fn repository_has(&self, commit: String) -> Option<String> {
        self.versions.at(&commit).is_ok().then_some(commit)
    }

    fn change(&self, feature: &Feature, since: String) -> PathChange {
        let version = self.versions.at(&since).ok();
        let agreed =
            version.as_ref().and_then(|version| version.plan()?.features.iter().find(|it| it.id == feature.id));
        let old: Vec<_> = agreed.iter().flat_map(|agreed| &agreed.steps).map(spelt).collect();
        let new: Vec<_> = feature.steps.iter().map(spelt).collect();
        let mut change = PathChange { since, is_first: old.is_empty(), ..PathChange::default() };
        let edits = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
        for edit in edits.iter().filter(|edit| edit.tag() != DiffTag::Equal) {
            change.added.extend(edit.new_range().map(|index| index + 1));
            change.removed.extend(old[edit.old_range()].iter().map(|step| text::excerpt(step, 300)));
        }
        change
    }
}
