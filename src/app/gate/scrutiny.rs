//! Decides which paths are to be challenged and reviewed, and remembers what came of it.

use std::collections::BTreeMap;

use crate::app::App;
use crate::engine::{Keep, Notes};
use crate::model::challenge::{Challenge, Finding};
use crate::model::report::{Report, Status};
use crate::plan::proof::Proof;
use crate::plan::{Feature, Plan, criteria};
use crate::trust::base::{ContractStatus, Marks};
use crate::trust::state::State;
use crate::verdict::{Scrutiny, challenges};

/// By feature. `code` is the fingerprint.
pub fn recall(app: &App, plan: &Plan, contract: &ContractStatus, code: &str) -> Vec<Scrutiny> {
    let trials = State::of(app.project).trials();
    let challenges_all = app.options.challenges_all;
    let scrutiny = |feature: &Feature| {
        let id = &feature.id;
        let novelty = contract.novelties.get(id);
        if novelty.is_none() && !trials.knows(id) && !challenges_all {
            return Scrutiny::default();
        }
        let marks = Marks::of(feature);
        let is_path_new = novelty.is_some_and(|novelty| novelty.unseen.is_path_new);
        // An agreed path stands, whatever `verify prove --all` has found of it.
        let counts = |all: &&Vec<Challenge>| is_path_new || all.iter().all(|it| it.result != Finding::Missed);
        let challenges = trials.challenges(id, &marks.path, code).filter(counts).filter(|_| !challenges_all);
        let has_a_reviewer = plan.settings.reviewer.is_some();
        let review = trials.opinion(id, &marks.whole, code).filter(|_| has_a_reviewer);
        // A path that has to change anyway is not worth the time yet.
        let is_ready = feature.proof == Proof::Sound && (novelty.is_none() || criteria::unclaimed(feature).is_empty());
        let is_due = (is_path_new || challenges_all) && challenges::may_be_repeated(plan, feature);
        Scrutiny {
            change: novelty.map(|novelty| novelty.change.clone()),
            awaits_challenges: is_ready && is_due && challenges.is_none(),
            challenges: challenges.cloned().unwrap_or_default(),
            awaits_review: is_ready && novelty.is_some() && has_a_reviewer && review.is_none(),
            review: review.cloned(),
        }
    };
    plan.features.iter().map(scrutiny).collect()
}

pub fn notes(scrutiny: &[Scrutiny], keep: Keep) -> Vec<Notes> {
    scrutiny.iter().map(|it| Notes { keep, writes: it.awaits_challenges, shown: it.awaits_review }).collect()
}

/// State that cannot be written only means that the challenges are paid for again.
pub fn add_challenges(
    app: &App,
    plan: &Plan,
    scrutiny: &mut [Scrutiny],
    found: BTreeMap<usize, Vec<Challenge>>,
    code: &str,
) {
    if found.is_empty() {
        return;
    }
    // A path outside a selection might have caught a flow's write.
    let is_final =
        |found: &[Challenge]| !app.options.is_selection() || found.iter().all(|it| it.result != Finding::Missed);
    let kept = found.iter().filter(|(_, found)| is_final(found)).map(|(index, found)| (&plan.features[*index], found));
    let marked = kept.map(|(feature, found)| (&*feature.id, Marks::of(feature).path, found));
    drop(State::of(app.project).keep_challenges(marked, code));
    for (index, found) in found {
        scrutiny[index].challenges = found;
        scrutiny[index].awaits_challenges = false;
    }
}

/// A new path stays new until it has had evidence, whatever way the base comes by it.
pub fn note_standing(app: &App, plan: &Plan, contract: &ContractStatus, report: &Report) {
    let mut stood = vec![];
    let mut unseen = vec![];
    for (feature, result) in plan.features.iter().zip(&report.features) {
        let Some(novelty) = contract.novelties.get(&feature.id) else { continue };
        if result.evidence.is_some() {
            stood.push((&*feature.id, &novelty.unseen));
        } else if result.status != Status::Skipped && app.options.base.is_none() {
            unseen.push((&*feature.id, &novelty.unseen));
        }
    }
    if !contract.novelties.is_empty() {
        drop(State::of(app.project).note_new_paths(&stood, &unseen));
    }
}
