//! Decides which weakenings stand, when several commits were accepted and a person has approved some.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Bound, Review};
use crate::trust::contract::version::Version;
use crate::trust::contract::{self, Weakening};

impl Review<'_> {
    /// How `now` is weaker than any of the `anchors`, less what another of them changed in just that way.
    pub(super) fn weakenings(&self, anchors: &[String], bound: &Bound, now: &Version) -> Result<Vec<Weakening>> {
        let mut found = vec![];
        let unbound = Bound::new();
        for (position, anchor) in anchors.iter().enumerate() {
            let bound = if position == 0 { bound } else { &unbound };
            found.push((anchor, contract::compare(&*self.versions.at(anchor)?, now, bound)?));
        }
        let mut standing: Vec<Weakening> = vec![];
        for (own, weakenings) in found.iter().filter(|(_, weakenings)| !weakenings.is_empty()) {
            let mut excused: BTreeSet<_> = standing.iter().map(Weakening::topic).collect();
            for (other, against_other) in found.iter().filter(|(other, _)| other != own) {
                let Some(fork) = self.repository.merge_base(own, other) else { continue };
                let made_there = contract::compare(&*self.versions.at(&fork)?, &*self.versions.at(other)?, &unbound)?;
                let goes_no_further = |topic: &_| against_other.iter().all(|it| it.topic() != *topic);
                excused.extend(made_there.iter().map(Weakening::topic).filter(goes_no_further));
            }
            standing.extend(weakenings.iter().filter(|it| !excused.contains(&it.topic())).cloned());
        }
        Ok(standing)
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
