//! Chooses the base, and holds the work tree against it.

mod autonomous;
mod counts;
mod follow;
mod history;
mod novelty;
mod weigh;

use std::collections::BTreeMap;

use anyhow::{Context, Result};

pub use self::autonomous::{pin, set_autonomous};
pub use self::counts::fallen_counts;
pub use self::novelty::{Marks, Novelty};
use super::ci;
use super::contract::terms::FeatureTerms;
use super::contract::version::Versions;
use super::contract::{self, Weakening};
use super::fingerprint::Snapshot;
use super::state::Ledger;
use crate::model::report::Change;
use crate::plan::Plan;
use crate::plan::project::Project;
use crate::sys::git::Repository;
use crate::trust::state::State;

/// Features that bind though no accepted commit has them.
type PinnedFeatures = BTreeMap<String, FeatureTerms>;

/// How the work tree stands against the contract.
#[derive(Default)]
pub struct ContractStatus {
    pub base: Option<String>,
    /// Those that nobody has approved.
    pub changes: Vec<Change>,
    pub notes: Vec<String>,
    /// Digests of the test files at the base and now, under which test counts are remembered.
    pub tests: Option<(String, String)>,
    /// By feature.
    pub novelties: BTreeMap<String, Novelty>,
}

struct Review<'a> {
    project: &'a Project,
    repository: &'a Repository,
    versions: Versions<'a>,
    ledger: Ledger,
}

/// `named` is `--base`. Only without it, and outside CI, is anything stored.
pub fn review(project: &Project, plan: &Plan, snapshot: &Snapshot, named: Option<&str>) -> Result<ContractStatus> {
    let mut ledger = State::of(project).ledger();
    let damage = std::mem::take(&mut ledger.damage);
    let mut standing = review_contract(project, plan, snapshot, named, ledger)?;
    standing.changes.extend(damage);
    Ok(standing)
}

fn review_contract(
    project: &Project,
    plan: &Plan,
    snapshot: &Snapshot,
    named: Option<&str>,
    ledger: Ledger,
) -> Result<ContractStatus> {
    let Some(repository) = &project.repository else {
        anyhow::ensure!(
            named.is_none(),
            "`--base` needs a git repository, and {} is not in one",
            project.root.display()
        );
        return Ok(ContractStatus {
            notes: vec!["outside git there is no contract to hold".into()],
            ..ContractStatus::default()
        });
    };
    let mut review = Review { project, repository, versions: Versions::new(project, repository, snapshot), ledger };
    let (anchors, bound) = review.choose(named)?;
    let Some(base) = anchors.first() else {
        return Ok(ContractStatus {
            notes: vec!["there is no commit yet, so no contract to hold".into()],
            ..ContractStatus::default()
        });
    };
    let at_base = review.versions.at(base)?;
    let now = review.versions.work_tree(plan)?;
    let changes = review.weakenings(&anchors, &bound, &now)?.into_iter().map(Weakening::into_change);
    Ok(ContractStatus {
        changes: changes.filter(|change| !review.is_approved(&change.id, base)).collect(),
        notes: at_base.remark.iter().cloned().collect(),
        tests: plan
            .checks
            .iter()
            .any(|check| check.runs_tests)
            .then(|| anyhow::Ok((contract::test_digest(&at_base, plan)?, contract::test_digest(&now, plan)?)))
            .transpose()?,
        base: Some(base.clone()),
        novelties: review.novelties(&anchors, plan)?,
    })
}

pub fn resolve(repository: &Repository, revision: &str) -> Result<String> {
    let fix = if repository.is_shallow() {
        "this clone is shallow; run `git fetch --unshallow`"
    } else {
        "fetch it, or name another"
    };
    repository
        .commit(revision)
        .with_context(|| format!("the base `{revision}` is not a commit of this repository\nhelp: {fix}"))
}

impl Review<'_> {
    /// The anchors, which are the base and then any other accepted commits that `HEAD` holds.
    fn choose(&mut self, named: Option<&str>) -> Result<(Vec<String>, PinnedFeatures)> {
        if let Some(named) = named {
            return Ok((vec![resolve(self.repository, named)?], PinnedFeatures::new()));
        }
        let Some((head, branch)) = self.repository.head() else {
            return Ok((self.before_any_commit().into_iter().collect(), PinnedFeatures::new()));
        };
        match ci::anchors(self.repository, &head) {
            Some(anchors) => Ok((anchors?, PinnedFeatures::new())),
            None => self.follow(&head, &branch),
        }
    }
}

/// Moves the base as a run would, and runs nothing.
pub fn catch_up(project: &Project) -> Result<()> {
    review(project, &project.plan()?, &Snapshot::take(project, &[], None)?, None).map(drop)
}
