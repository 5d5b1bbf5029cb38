//! Challenges the paths that have passed, while their services are still up.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::engine::challenge::{self, Trial};
use crate::engine::{World, paths};
use crate::model::challenge::{Break, Challenge, Finding};
use crate::plan::{Feature, Plan};
use crate::verdict::Scrutiny;
use crate::verdict::challenges::{self, Choice};

struct Round<'a> {
    world: &'a World<'a>,
    plan: &'a Plan,
    scrutiny: &'a [Scrutiny],
    /// The features that may be walked again.
    at_home: BTreeSet<usize>,
    /// How often each was to be walked.
    walks: &'a [usize],
    /// By feature.
    choices: BTreeMap<usize, Choice>,
    /// By feature, and by the place of the break in its choice.
    found: RefCell<BTreeMap<(usize, usize), Challenge>>,
}

/// Gives the challenges of each feature that awaited them and has passed.
pub async fn run(
    world: &World<'_>,
    plan: &Plan,
    scrutiny: &[Scrutiny],
    walks: &[usize],
) -> Result<BTreeMap<usize, Vec<Challenge>>> {
    let mut due: Vec<_> = plan
        .walk_order
        .iter()
        .copied()
        .filter(|index| scrutiny.get(*index).is_some_and(|it| it.awaits_challenges))
        .collect();
    if due.is_empty() {
        return Ok(BTreeMap::new());
    }
    let at_home = challenges::at_home(plan, &world.events());
    let choices = challenges::choose(plan, &due, &at_home, &world.events());
    due.retain(|index| choices.contains_key(index));
    let round = Round { world, plan, scrutiny, at_home, walks, choices, found: RefCell::default() };
    challenge::begin(world);
    paths::for_each(world, &due, async |feature| round.try_each(feature).await).await?;
    for feature in &due {
        round.try_again(*feature).await?;
    }
    // What was cut short has found nothing.
    if world.is_winding_down() {
        return Ok(BTreeMap::new());
    }
    Ok(due.into_iter().map(|feature| (feature, round.findings(feature))).collect())
}

impl Round<'_> {
    fn trials(&self, feature: usize) -> impl Iterator<Item = (usize, Trial<'_>)> {
        let choice = &self.choices[&feature];
        choice.breaks.iter().map(move |broken| Trial { feature, broken, times: &choice.times }).enumerate()
    }

    async fn try_each(&self, feature: usize) -> Result<()> {
        let mut can_be_repeated = None;
        for (place, trial) in self.trials(feature) {
            if self.world.is_winding_down() || self.is_excused(feature, trial.broken) {
                continue;
            }
            // A path that fails on any second walk would seem to catch everything.
            if can_be_repeated.is_none() {
                can_be_repeated = Some(challenge::passes_unbroken(self.world, feature).await?);
            }
            let found = if can_be_repeated == Some(true) {
                challenge::attempt(self.world, &trial).await?
            } else {
                trial.broken.with_result(Finding::Inconclusive, trial.broken.step)
            };
            self.found.borrow_mut().insert((feature, place), found);
        }
        Ok(())
    }

    /// What earlier walks have stored can hide a break, or stop the path before it. Services that start anew have none.
    async fn try_again(&self, feature: usize) -> Result<()> {
        let Some(needed) = self.way_to(feature) else { return Ok(()) };
        let mut passes_there = None;
        for (place, trial) in self.trials(feature) {
            let is_open = self.found.borrow().get(&(feature, place)).is_some_and(|it| it.result != Finding::Caught);
            if !is_open || self.is_excused(feature, trial.broken) {
                continue;
            }
            if self.world.is_winding_down() || !challenge::start_over(self.world, &needed).await? {
                return Ok(());
            }
            let found = challenge::attempt(self.world, &trial).await?;
            // It may have failed for want of something else that was there before.
            if found.result == Finding::Caught && passes_there.is_none() {
                let is_ready = challenge::start_over(self.world, &needed).await?;
                passes_there = Some(is_ready && challenge::passes_unbroken(self.world, feature).await?);
            }
            if found.result == Finding::Missed || (found.result == Finding::Caught && passes_there == Some(true)) {
                self.found.borrow_mut().insert((feature, place), found);
            }
        }
        Ok(())
    }

    /// The features to walk before it on new services. `None` if it shares no service, or they may not be walked again.
    fn way_to(&self, feature: usize) -> Option<Vec<usize>> {
        let plan = self.plan;
        let mut needed: BTreeSet<_> = plan.features[feature].needs.iter().copied().collect();
        for index in plan.walk_order.iter().rev() {
            if needed.contains(index) {
                needed.extend(&plan.features[*index].needs);
            }
        }
        let shares_a_service = plan.features[feature].services.iter().any(|service| !plan.services[*service].fresh);
        let may_be_walked = needed.is_subset(&self.at_home);
        (shares_a_service && may_be_walked)
            .then(|| plan.walk_order.iter().copied().filter(|it| needed.contains(it)).collect())
    }

    /// A write needs catching once, and not in every path that makes it on the way.
    fn is_excused(&self, index: usize, broken: &Break) -> bool {
        let features = &self.plan.features;
        let feature = &features[index];
        let choice = &self.choices[&index];
        let found = self.found.borrow();
        let known = || features.iter().zip(self.scrutiny);
        let earlier = known().flat_map(|(its, scrutiny)| scrutiny.challenges.iter().map(move |other| (its, other)));
        let mut all = found.iter().map(|((its, _), other)| (&features[*its], other)).chain(earlier);
        let is_elsewhere = |((_, scrutiny), walks): &((&Feature, &Scrutiny), &usize)| {
            let is_agreed = scrutiny.change.is_none() && !scrutiny.awaits_challenges;
            is_agreed || (**walks == 0 && scrutiny.awaits_challenges)
        };
        all.any(|other| choice.is_covered_by(feature, broken, other))
            || known()
                .zip(self.walks)
                .filter(is_elsewhere)
                .any(|((other, _), _)| choice.is_left_to(feature, broken, other))
    }

    fn findings(&self, feature: usize) -> Vec<Challenge> {
        let finding = |(place, trial): (usize, Trial)| {
            let found = self.found.borrow().get(&(feature, place)).cloned()?;
            (found.result == Finding::Caught || !self.is_excused(feature, trial.broken)).then_some(found)
        };
        self.trials(feature).filter_map(finding).collect()
    }
}
