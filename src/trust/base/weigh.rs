//! Decides which weakenings stand, when several commits were accepted and a person has approved some.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{PinnedFeatures, Review};
use crate::trust::contract::version::Version;
use crate::trust::contract::{self, Weakening};

impl Review<'_> {
    /// How `now` is weaker than any of the `anchors`, less what another of them changed in just that way.
    pub(super) fn weakenings(
        &self,
        anchors: &[String],
        bound: &PinnedFeatures,
        now: &Version,
    ) -> Result<Vec<Weakening>> {
        let mut found = vec![];
        let unbound = PinnedFeatures::new();
        for (position, anchor) in anchors.iter().enumerate() {
            let bound = if position == 0 { bound } else { &unbound };
            found.push((anchor, contract::compare(&*self.versions.at(anchor)?, now, bound)?));
        }
        let mut standing: Vec<Weakening> = vec![];
        for (anchor, weakenings) in found.iter().filter(|(_, weakenings)| !weakenings.is_empty()) {
            let mut accepted = BTreeSet::new();
            for (other, against_other) in found.iter().filter(|(other, _)| other != anchor) {
                accepted.extend(self.accepted_on(other, anchor, against_other)?);
            }
            let listed: BTreeSet<_> = standing.iter().map(Weakening::topic).collect();
            let is_news = |it: &&Weakening| !accepted.contains(&it.topic()) && !listed.contains(&it.topic());
            standing.extend(weakenings.iter().filter(is_news).cloned());
        }
        Ok(standing)
    }

    /// The topics that `other` has weakened since it left `anchor`, less those that are now weaker still.
    fn accepted_on(&self, other: &str, anchor: &str, against_other: &[Weakening]) -> Result<Vec<(String, String)>> {
        let Some(fork) = self.repository.merge_base(anchor, other) else { return Ok(vec![]) };
        let made_there =
            contract::compare(&*self.versions.at(&fork)?, &*self.versions.at(other)?, &PinnedFeatures::new())?;
        let goes_no_further = |topic: &_| against_other.iter().all(|it| it.topic() != *topic);
        Ok(made_there.iter().map(Weakening::topic).filter(goes_no_further).collect())
    }

    /// An approval serves once in each line of history: a squash or a cherry-pick needs no new one, a repeat does.
    pub(super) fn is_approved(&self, id: &str, base: &str) -> bool {
        let is_spent_elsewhere = |commits: &Vec<String>| {
            let is_in = |base: &str| commits.iter().any(|commit| self.repository.is_ancestor(commit, base));
            !is_in(base) && self.ledger.bases.iter().rev().any(|(_, other)| is_in(&other.commit))
        };
        self.ledger.approved.contains(id) || self.ledger.spent.get(id).is_some_and(is_spent_elsewhere)
    }
}
