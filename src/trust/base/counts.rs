//! A fall in the number of tests, which only a run can show.

use std::collections::BTreeMap;

use super::{ContractStatus, Review};
use crate::model::report::Change;
use crate::sys::git;
use crate::trust::contract::{self, Weakening};
use crate::trust::state::Ledger;

/// The checks that ran fewer tests than they did at the base. `counts` has those that passed.
pub fn fallen_counts(
    ledger: &Ledger,
    standing: &ContractStatus,
    counts: &BTreeMap<String, Option<u64>>,
) -> Vec<Change> {
    let (Some(base), Some((at_base, _))) = (&standing.base, &standing.tests) else { return vec![] };
    let fallen = ledger.test_counts.get(at_base).into_iter().flatten().filter_map(|(check, before)| {
        let now = counts.get(check).filter(|now| now.unwrap_or(0) < *before)?;
        let now = now.map_or("no count that could be read".to_owned(), |now| now.to_string());
        let what = format!("the number of tests fell from {before} to {now}");
        Some(
            Weakening::new(format!("check {check}"), "count", &what, &format!("{what} {at_base}"))
                .since(git::short(base))
                .into_change(),
        )
    });
    fallen.filter(|change| !ledger.approved.contains(&change.id)).collect()
}

impl Review<'_> {
    /// The key under which the counts of `commit`'s test files are remembered.
    pub(super) fn test_digest(&self, commit: &str) -> Option<String> {
        let version = self.versions.at(commit).ok()?;
        contract::test_digest(&version, version.plan()?).ok()
    }
}

/// Test files that no run has seen must still give as many tests as the last ones did.
pub(super) fn carry(ledger: &mut Ledger, from: &str, to: &str) {
    if let (Some(counts), None) = (ledger.test_counts.get(from).cloned(), ledger.test_counts.get(to)) {
        *ledger.test_counts.entry(to) = counts;
    }
}
