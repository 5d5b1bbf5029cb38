//! What must outlive `.verify/`: accepted bases, approvals, holds, and failures on each fingerprint.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::contract::terms::FeatureTerms;
use crate::project::Project;
use crate::store::sealed::Sealed;

/// How many fingerprints, and how many states of the test files, are remembered.
const REMEMBERED: usize = 50;

/// One for each manifest, shared by all work trees of its repository.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// By branch, the one used last at the end.
    pub bases: Vec<(String, Accepted)>,
    /// The gate ran before there was any commit, so the contract starts at the first.
    pub predates_history: bool,
    /// The ids of contract changes that a person accepted, and that the base has not reached.
    pub approved: BTreeSet<String>,
    /// For approvals that a base has reached: the commits at which it did.
    pub spent: Recent<Vec<String>>,
    /// Why each held feature is held.
    pub holds: BTreeMap<String, String>,
    /// For features marked `approval`.
    pub permits: BTreeMap<String, Permit>,
    /// The features that have failed on each fingerprint.
    pub failures: Recent<BTreeSet<String>>,
    /// How many tests each check ran, for each state of the test files.
    pub test_counts: Recent<BTreeMap<String, u64>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Accepted {
    pub commit: String,
    pub autonomous: Option<Autonomous>,
}

/// While an agent works by itself, the base stays where it was.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Autonomous {
    pub has_ended: bool,
    /// The paths that were written meanwhile, as they were when they passed.
    pub bound: BTreeMap<String, FeatureTerms>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Permit {
    /// The path with this digest may be walked once.
    Once(String),
    Spent,
    /// It was walked, and passed, on this fingerprint.
    Passed(String),
}

/// Values by key, of which only the latest are kept.
#[derive(Default, Serialize, Deserialize)]
pub struct Recent<T>(VecDeque<(String, T)>);

impl<T: Default> Recent<T> {
    pub fn get(&self, key: &str) -> Option<&T> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    pub fn entry(&mut self, key: &str) -> &mut T {
        let known = self.0.iter().position(|(known, _)| known == key).and_then(|index| self.0.remove(index));
        self.0.truncate(REMEMBERED - 1);
        self.0.push_front(known.unwrap_or_else(|| (key.to_owned(), T::default())));
        &mut self.0[0].1
    }
}

impl Ledger {
    pub fn of(project: &Project) -> Sealed<Self> {
        Sealed::at(project.lasting_file("ledger"))
    }

    pub fn base_of(&self, branch: &str) -> Option<&Accepted> {
        self.bases.iter().find(|(known, _)| known == branch).map(|(_, accepted)| accepted)
    }

    pub fn set_base(&mut self, branch: &str, accepted: Accepted) {
        self.bases.retain(|(known, _)| known != branch);
        self.bases.push((branch.to_owned(), accepted));
        self.bases.drain(..self.bases.len().saturating_sub(4 * REMEMBERED));
        self.predates_history = false;
    }

    pub fn has_failed(&self, fingerprint: &str, id: &str) -> bool {
        self.failures.get(fingerprint).is_some_and(|ids| ids.contains(id))
    }
}
