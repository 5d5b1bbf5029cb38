//! Moves the stored base towards `HEAD`, as long as nothing is weakened on the way.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{PinnedFeatures, Review, counts};
use crate::trust::state::{Accepted, Autonomous, Ledger, State, Unseen};

/// How many of the latest commits to the manifest the base steps through on its way to `HEAD`.
const MAX_STEPS: &str = "--max-count=50";

impl Review<'_> {
    /// A branch with no commit, such as a new orphan, keeps the base that was used last.
    pub(super) fn before_any_commit(&self) -> Option<String> {
        let last = self.ledger.bases.last().and_then(|(_, accepted)| self.repository.commit(&accepted.commit));
        let last = last.or_else(|| self.repository.commit(&self.pin()));
        drop(State::of(self.project).change_ledger(|ledger| ledger.predates_history = last.is_none()));
        last
    }

    /// The anchors for `head`, once the base has moved as far as it can.
    pub(super) fn follow(&mut self, head: &str, branch: &str) -> Result<(Vec<String>, PinnedFeatures)> {
        let mut accepted = self.starting_point(head, branch);
        let start = accepted.commit.clone();
        let bound = accepted.autonomous.as_ref().map(|it| it.bound.clone()).unwrap_or_default();
        let others = if start == head { vec![] } else { self.merged_in(&start, head) };
        let mut used = BTreeSet::new();
        for commit in self.steps(&accepted, head, &others) {
            let anchors = self.anchors(&accepted.commit, &others, &commit);
            let version = self.versions.at(&commit)?;
            let weakenings = self.weakenings(&anchors, &bound, &version)?;
            let changes: Vec<_> = weakenings.into_iter().map(|it| it.into_change().id).collect();
            if version.remark.is_none() && changes.iter().all(|id| self.is_approved(id, &accepted.commit)) {
                accepted = Accepted { commit, autonomous: None };
                used.extend(changes);
            }
        }
        if self.ledger.base_of(branch) != Some(&accepted) {
            // What was merged in or approved may have had fewer tests by right.
            let keeps_counts = start != accepted.commit && others.is_empty() && used.is_empty();
            let unseen = self.passed_over(&start, &accepted.commit)?;
            self.store(branch, &accepted, keeps_counts.then_some(&start), &used, &unseen);
        }
        let bound = if accepted.autonomous.is_some() { bound } else { PinnedFeatures::new() };
        Ok((self.anchors(&accepted.commit, &others, head), bound))
    }

    /// The commits to try, oldest first. A feature that was committed and then removed unseen still counts.
    fn steps(&self, accepted: &Accepted, head: &str, others: &[String]) -> Vec<String> {
        match &accepted.autonomous {
            Some(Autonomous { has_ended: false, .. }) => vec![],
            // Its commits are full of drafts, which never bound.
            Some(_) => vec![head.to_owned()],
            None if accepted.commit == head => vec![],
            None => {
                let manifest = format!(":(literal){}", self.project.manifest_path());
                let range = ["rev-list", "--reverse", "--first-parent", MAX_STEPS, head, "--not", &accepted.commit];
                let others = others.iter().map(String::as_str);
                let mut steps = self
                    .repository
                    .lines(&range.into_iter().chain(others).chain(["--", &manifest]).collect::<Vec<_>>());
                steps.retain(|step| step != head && self.repository.is_ancestor(&accepted.commit, step));
                steps.push(head.to_owned());
                steps
            }
        }
    }

    /// The paths that the base reaches on its way from `start` to `end`, so that committing one first hides nothing.
    fn passed_over(&self, start: &str, end: &str) -> Result<BTreeMap<String, Unseen>> {
        if start == end {
            return Ok(BTreeMap::new());
        }
        let others = &self.reached_from(self.fetched_default_branches(), start, end);
        let version = self.versions.at(end)?;
        version.plan().map_or(Ok(BTreeMap::new()), |plan| self.unseen_in(plan, &self.anchors(start, others, end)))
    }

    /// A read-only git folder keeps the base where it was, which hides nothing.
    fn store(
        &mut self,
        branch: &str,
        accepted: &Accepted,
        counts_from: Option<&String>,
        used: &BTreeSet<String>,
        unseen: &BTreeMap<String, Unseen>,
    ) {
        let carried = counts_from.and_then(|from| self.test_digest(from).zip(self.test_digest(&accepted.commit)));
        let change = |ledger: &mut Ledger| {
            ledger.set_base(branch, accepted.clone());
            for (id, unseen) in unseen {
                ledger.add_unseen(id, unseen);
            }
            for id in used {
                ledger.approved.remove(id);
                ledger.spent.entry(id).push(accepted.commit.clone());
            }
            if let Some((from, to)) = &carried {
                counts::carry(ledger, from, to);
            }
        };
        drop(self.repository.bytes(&["update-ref", &self.pin(), &accepted.commit]));
        change(&mut self.ledger);
        drop(State::of(self.project).change_ledger(change));
    }

    /// Keeps the base from being collected as garbage, and stands in if the ledger is lost.
    pub(super) fn pin(&self) -> String {
        format!("refs/worktree/verify/base-{}", self.project.key())
    }
}
