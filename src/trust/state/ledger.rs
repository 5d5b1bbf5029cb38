//! What must outlive `.verify/`: accepted bases, approvals, holds, and failures on each fingerprint.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::sealed::Unsealed;
use super::{State, StateFile};
use crate::model::report::Change;
use crate::trust::contract::terms::FeatureTerms;

/// How many fingerprints, and how many states of the test files, are remembered.
const REMEMBERED: usize = 50;

/// One for each manifest, shared by all work trees of its repository.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// By branch, the one used last at the end.
    pub(in crate::trust) bases: Vec<(String, Accepted)>,
    /// The gate ran before there was any commit, so the contract starts at the first.
    pub(in crate::trust) predates_history: bool,
    /// The ids of contract changes that a person accepted, and that the base has not reached.
    pub(in crate::trust) approved: BTreeSet<String>,
    /// For approvals that a base has reached: the commits at which it did.
    pub(in crate::trust) spent: Recent<Vec<String>>,
    /// Why each held feature is held.
    pub holds: BTreeMap<String, String>,
    /// For features marked `approval`.
    pub permits: BTreeMap<String, Permit>,
    /// The features that have failed on each fingerprint.
    failures: Recent<BTreeSet<String>>,
    /// How many tests each check ran, for each state of the test files.
    pub(in crate::trust) test_counts: Recent<BTreeMap<String, u64>>,
    /// Features that both passed and failed on one tree, and have not passed every walk of a run since.
    flaky: BTreeSet<String>,
    /// Holds in files of other keys that a person has released here: the feature, and why it was held.
    released: BTreeSet<(String, String)>,
    /// By feature, the new paths that have been committed or judged, and have had no evidence yet.
    pub(in crate::trust) unseen: BTreeMap<String, Vec<Unseen>>,
    /// Files that may have held anything. They stand in the way of `done` until a person has seen them.
    #[serde(skip)]
    pub damage: Vec<Change>,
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

/// A version of a feature, by the digests of `Marks`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Unseen {
    pub path: String,
    pub whole: String,
    /// Otherwise only its criteria are.
    pub is_path_new: bool,
    /// The last base that did not have it.
    pub since: String,
}

/// Values by key, of which only the latest are kept.
#[derive(Default, Serialize, Deserialize)]
pub struct Recent<T>(VecDeque<(String, T)>);

impl<T: Default> Recent<T> {
    pub fn get(&self, key: &str) -> Option<&T> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    /// For a ledger that is not stored again, and so may grow past its limit.
    fn entry_without_eviction(&mut self, key: &str) -> &mut T {
        let index = self.0.iter().position(|(known, _)| known == key).unwrap_or_else(|| {
            self.0.push_back((key.to_owned(), T::default()));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }

    pub fn entry(&mut self, key: &str) -> &mut T {
        let known = self.0.iter().position(|(known, _)| known == key).and_then(|index| self.0.remove(index));
        self.0.truncate(REMEMBERED - 1);
        self.0.push_front(known.unwrap_or_else(|| (key.to_owned(), T::default())));
        &mut self.0[0].1
    }
}

/// Every change to the ledger that is made from outside `trust` is one of these.
impl State<'_> {
    /// This key's ledger, and from those that it cannot authenticate whatever can only make a verdict worse.
    pub fn ledger(self) -> Ledger {
        let (mut ledger, others) = self.open::<Ledger>(StateFile::Ledger).read_with_others();
        for Unsealed { file, value, is_altered, digest } in others {
            if (is_altered || value.is_none()) && !ledger.approved.contains(&digest) {
                ledger.damage.push(Change {
                    subject: format!(
                        "stored state {}",
                        file.strip_prefix(self.project.top()).unwrap_or(&file).display()
                    ),
                    message: "it was edited or damaged, so a hold may be missing from it".into(),
                    id: digest,
                });
            }
            ledger.merge_restrictions_from(value.unwrap_or_default());
        }
        ledger
    }

    /// Says whether it was not held before.
    pub fn hold(self, id: &str, why: String) -> Result<bool> {
        self.change_ledger(|ledger| ledger.holds.insert(id.to_owned(), why).is_none())
    }

    /// Ends a feature's hold, whichever key's ledger has it.
    pub fn release(self, id: &str) -> Result<()> {
        let others = self.open::<Ledger>(StateFile::Ledger).read_with_others().1;
        let holds: BTreeSet<_> = others.into_iter().filter_map(|other| other.value).flat_map(|it| it.holds).collect();
        self.change_ledger(|ledger| {
            ledger.holds.remove(id);
            ledger.released = holds.into_iter().filter(|hold| hold.0 == id || ledger.released.contains(hold)).collect();
        })
    }

    pub fn approve(self, changes: Vec<Change>) -> Result<()> {
        self.change_ledger(|ledger| ledger.approved.extend(changes.into_iter().map(|change| change.id)))
    }

    pub fn set_permit(self, id: &str, permit: Permit) -> Result<()> {
        self.change_ledger(|ledger| drop(ledger.permits.insert(id.to_owned(), permit)))
    }

    /// `is_flaky` if it has passed on that same code too.
    pub fn note_failure(self, id: &str, fingerprint: &str, is_flaky: bool) -> Result<()> {
        self.change_ledger(|ledger| {
            ledger.failures.entry(fingerprint).insert(id.to_owned());
            ledger.flaky.extend(is_flaky.then(|| id.to_owned()));
        })
    }

    pub fn clear_flaky(self, id: &str) -> Result<()> {
        self.change_ledger(|ledger| _ = ledger.flaky.remove(id))
    }

    /// `test_files` is their digest. A check with no count is forgotten.
    pub fn keep_test_counts(self, test_files: &str, counts: BTreeMap<String, Option<u64>>) -> Result<()> {
        self.change_ledger(|ledger| {
            let known = ledger.test_counts.entry(test_files);
            for (check, count) in counts {
                match count {
                    Some(count) => known.insert(check, count),
                    None => known.remove(&check),
                };
            }
        })
    }

    /// Each with its feature's id: those that have had evidence, and those that have not.
    pub fn note_new_paths(self, stood: &[(&str, &Unseen)], unseen: &[(&str, &Unseen)]) -> Result<()> {
        self.change_ledger(|ledger| {
            for (id, stood) in stood {
                ledger.unseen.get_mut(*id).into_iter().for_each(|all| all.retain(|it| it.whole != stood.whole));
            }
            for (id, unseen) in unseen {
                ledger.add_unseen(id, unseen);
            }
            ledger.unseen.retain(|_, all| !all.is_empty());
        })
    }

    pub fn ensure_ledger_is_writable(self) -> Result<()> {
        self.change_ledger(|_| ())
    }

    /// Changes this key's ledger alone.
    pub(in crate::trust) fn change_ledger<R>(self, change: impl FnOnce(&mut Ledger) -> R) -> Result<R> {
        self.open(StateFile::Ledger).update(change)
    }
}

impl Ledger {
    fn merge_restrictions_from(&mut self, other: Self) {
        for hold in other.holds.into_iter().filter(|hold| !self.released.contains(hold)) {
            self.holds.entry(hold.0).or_insert(hold.1);
        }
        self.flaky.extend(other.flaky);
        for (id, all) in &other.unseen {
            for unseen in all {
                self.add_unseen(id, unseen);
            }
        }
        for (fingerprint, ids) in other.failures.0 {
            self.failures.entry_without_eviction(&fingerprint).extend(ids);
        }
        for (files, counts) in other.test_counts.0 {
            let known = self.test_counts.entry_without_eviction(&files);
            for (check, count) in counts {
                known.entry(check).or_insert(count);
            }
        }
    }

    pub(in crate::trust) fn add_unseen(&mut self, id: &str, unseen: &Unseen) {
        let all = self.unseen.entry(id.to_owned()).or_default();
        if all.iter().all(|known| known.whole != unseen.whole) {
            let is_path_new = unseen.is_path_new || all.iter().any(|it| it.is_path_new && it.path == unseen.path);
            all.push(Unseen { is_path_new, ..unseen.clone() });
            all.drain(..all.len().saturating_sub(REMEMBERED));
        }
    }

    pub fn is_approved(&self, change: &Change) -> bool {
        self.approved.contains(&change.id)
    }

    /// Whether an agent works by itself on some branch.
    pub fn has_autonomous_base(&self) -> bool {
        self.bases.iter().any(|(_, accepted)| accepted.autonomous.is_some())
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

    /// Whether one pass of this feature could be luck.
    pub fn is_in_doubt(&self, fingerprint: &str, id: &str) -> bool {
        self.flaky.contains(id) || self.failures.get(fingerprint).is_some_and(|ids| ids.contains(id))
    }
}
