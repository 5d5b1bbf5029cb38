//! Chooses the base, moves it along while nothing is weakened, and holds the work tree against it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Context, Result};

use super::ci;
use super::contract::terms::{FeatureTerms, Terms};
use super::contract::version::{Version, Versions};
use super::contract::{self, Weakening};
use super::fingerprint::Snapshot;
use super::ledger::{Accepted, Autonomous, Ledger};
use crate::git::{self, Repository};
use crate::plan::Plan;
use crate::project::Project;
use crate::verdict::Change;

/// How many of the latest commits to the manifest the base steps through on its way to `HEAD`.
const MAX_STEPS: &str = "--max-count=50";

/// How the work tree stands against the contract.
#[derive(Default)]
pub struct Standing {
    pub base: Option<String>,
    /// Those that nobody has approved.
    pub changes: Vec<Change>,
    pub notes: Vec<String>,
    /// Digests of the test files at the base and now, under which test counts are remembered.
    pub tests: Option<(String, String)>,
}

struct Review<'a> {
    project: &'a Project,
    repository: &'a Repository,
    versions: Versions<'a>,
    ledger: Ledger,
}

/// `named` is `--base`. Only without it, and outside CI, is anything stored.
pub fn review(project: &Project, plan: &Plan, snapshot: &Snapshot, named: Option<&str>) -> Result<Standing> {
    let Some(repository) = &project.repository else {
        anyhow::ensure!(
            named.is_none(),
            "`--base` needs a git repository, and {} is not in one",
            project.root.display()
        );
        return Ok(Standing { notes: vec!["outside git there is no contract to hold".into()], ..Standing::default() });
    };
    let mut review = Review {
        project,
        repository,
        versions: Versions::new(project, repository, snapshot),
        ledger: Ledger::of(project).read(),
    };
    let head = repository.head();
    let (anchors, bound) =
        match (named, head.as_ref().and_then(|(head, _)| ci::anchors(repository, head).filter(|_| named.is_none()))) {
            (Some(named), _) => (vec![resolve(repository, named)?], BTreeMap::new()),
            (None, Some(anchors)) => (anchors?, BTreeMap::new()),
            (None, None) => review.follow(head)?,
        };
    let Some(base) = anchors.first() else {
        return Ok(Standing {
            notes: vec!["there is no commit yet, so no contract to hold".into()],
            ..Standing::default()
        });
    };
    let (at_base, now) = (review.versions.at(base)?, review.versions.work_tree(plan));
    let changes = review.weakenings(&anchors, &bound, &now)?.into_iter().map(Weakening::into_change);
    Ok(Standing {
        changes: changes.filter(|change| !review.ledger.approved.contains(&change.id)).collect(),
        notes: at_base.remark.iter().cloned().collect(),
        tests: plan
            .checks
            .iter()
            .any(|check| check.runs_tests)
            .then(|| anyhow::Ok((contract::test_digest(&at_base, plan)?, contract::test_digest(&now, plan)?)))
            .transpose()?,
        base: Some(base.clone()),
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

/// Keeps the base from being collected as garbage, and stands in if the ledger is lost.
fn pin(project: &Project) -> String {
    format!("refs/worktree/verify/base-{}", project.key())
}

impl Review<'_> {
    /// The stored base, moved as far towards `HEAD` as it can go, and then other accepted commits that `HEAD` holds.
    fn follow(&mut self, head: Option<(String, String)>) -> Result<(Vec<String>, BTreeMap<String, FeatureTerms>)> {
        let Some((head, branch)) = head else {
            let last = self.ledger.bases.last().and_then(|(_, accepted)| self.repository.commit(&accepted.commit));
            drop(Ledger::of(self.project).update(|ledger| ledger.predates_history = last.is_none()));
            return Ok((last.into_iter().collect(), BTreeMap::new()));
        };
        let stored = self.ledger.base_of(&branch).cloned();
        let mut accepted = self.starting_point(&head, &branch);
        let start = accepted.commit.clone();
        let bound = accepted.autonomous.as_ref().map(|it| it.bound.clone()).unwrap_or_default();
        let others = if start == head { vec![] } else { self.merged_in(&start, &head) };
        let mut used = BTreeSet::new();
        for commit in self.steps(&accepted, &head, &others) {
            let (anchors, version) = (self.anchors(&accepted.commit, &others, &commit), self.versions.at(&commit)?);
            let changes = self
                .weakenings(&anchors, &bound, &version)?
                .into_iter()
                .map(|it| it.into_change().id)
                .collect::<BTreeSet<_>>();
            if version.remark.is_none() && changes.is_subset(&self.ledger.approved) {
                accepted = Accepted { commit, autonomous: None };
                used.extend(changes);
            }
        }
        if stored.as_ref() != Some(&accepted) {
            self.store(&branch, &accepted, (others.is_empty() && used.is_empty()).then_some(&start), &used);
        }
        let bound = if accepted.autonomous.is_some() { bound } else { BTreeMap::new() };
        Ok((self.anchors(&accepted.commit, &others, &head), bound))
    }

    fn starting_point(&self, head: &str, branch: &str) -> Accepted {
        let (repository, at) =
            (self.repository, |commit: &str| Accepted { commit: commit.to_owned(), autonomous: None });
        let own = self.ledger.base_of(branch);
        if let Some(own) =
            own.filter(|own| own.commit == head || (branch != "HEAD" && repository.is_ancestor(&own.commit, head)))
        {
            return own.clone();
        }
        let mut known: Vec<_> = self.ledger.bases.iter().rev().map(|(_, accepted)| accepted.clone()).collect();
        if known.is_empty() {
            known.extend(repository.commit(&pin(self.project)).as_deref().map(at));
        }
        let Some(last) = known.first() else {
            let first =
                self.ledger.predates_history.then(|| repository.lines(&["rev-list", "--max-parents=0", "HEAD"]).pop());
            return at(first.flatten().as_deref().unwrap_or(head));
        };
        // A branch that was amended, rebased, reset or renamed has been at its base before.
        let visited = if branch == "HEAD" {
            vec![]
        } else {
            repository.lines(&["rev-list", "--walk-reflogs", "--max-count=500", branch, "--"])
        };
        let own = own.filter(|own| {
            branch != "HEAD"
                && (visited.is_empty() || visited.contains(&own.commit))
                && repository.commit(&own.commit).is_some()
        });
        let existing = repository.lines(&["for-each-ref", "--format=%(refname)", "refs/heads/"]);
        let renamed = self
            .ledger
            .bases
            .iter()
            .rev()
            .find(|(name, it)| name != "HEAD" && !existing.contains(name) && visited.contains(&it.commit));
        if let Some(accepted) = own.or(renamed.map(|(_, accepted)| accepted)) {
            return accepted.clone();
        }
        // Any other starts where it left what was accepted.
        let commits = self.existing(known.iter().map(|accepted| accepted.commit.clone()));
        let fork = repository
            .lines(&[&["merge-base", head], &commits.iter().map(String::as_str).collect::<Vec<_>>()[..]].concat())
            .pop();
        let commit = fork.or(commits.first().cloned()).unwrap_or_else(|| head.to_owned());
        if last.commit == commit { last.clone() } else { at(&commit) }
    }

    fn existing(&self, revisions: impl Iterator<Item = String>) -> Vec<String> {
        let asked: String = revisions.map(|revision| revision + "\n").collect();
        let answers =
            self.repository.with_input(&["cat-file", "--batch-check=%(objectname)"], asked).unwrap_or_default();
        String::from_utf8_lossy(&answers).lines().filter(|line| !line.contains(' ')).map(str::to_owned).collect()
    }

    /// What `head` holds of the remote's default branch and of other branches' bases, beyond `base`.
    fn merged_in(&self, base: &str, head: &str) -> Vec<String> {
        let remote = ["HEAD", "main", "master"].map(|name| format!("refs/remotes/origin/{name}"));
        let mut trusted = self.existing(remote.into_iter());
        trusted.truncate(1);
        trusted.extend(
            self.existing(self.ledger.bases.iter().map(|(_, it)| it.commit.clone()).filter(|commit| commit != base)),
        );
        let arguments =
            [&["merge-base", "--all", head], &trusted.iter().map(String::as_str).collect::<Vec<_>>()[..]].concat();
        let mut forks = if trusted.is_empty() { vec![] } else { self.repository.lines(&arguments) };
        forks.retain(|fork| !self.repository.is_ancestor(fork, base));
        forks
    }

    /// `base`, and those of `others` that `commit` holds and `base` does not.
    fn anchors(&self, base: &str, others: &[String], commit: &str) -> Vec<String> {
        let is_news =
            |other: &&String| self.repository.is_ancestor(other, commit) && !self.repository.is_ancestor(other, base);
        std::iter::once(base.to_owned()).chain(others.iter().filter(is_news).cloned()).collect()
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

    /// A read-only git folder keeps the base where it was, which hides nothing.
    fn store(&mut self, branch: &str, accepted: &Accepted, counts_from: Option<&String>, used: &BTreeSet<String>) {
        let digest = |commit: &str| {
            let version = self.versions.at(commit).ok()?;
            contract::test_digest(&version, version.plan()?).ok()
        };
        let carried = counts_from
            .filter(|from| **from != accepted.commit)
            .and_then(|from| digest(from).zip(digest(&accepted.commit)));
        drop(self.repository.bytes(&["update-ref", &pin(self.project), &accepted.commit]));
        self.ledger.approved.retain(|id| !used.contains(id));
        drop(Ledger::of(self.project).update(|ledger| {
            ledger.set_base(branch, accepted.clone());
            ledger.approved.retain(|id| !used.contains(id));
            // Test files that no run has seen must still give as many tests as the last ones did.
            if let Some((counts, to)) =
                carried.and_then(|(from, to)| Some((ledger.test_counts.get(&from)?.clone(), to)))
                && ledger.test_counts.get(&to).is_none()
            {
                *ledger.test_counts.entry(&to) = counts;
            }
        }));
    }

    /// How `now` is weaker than any of the `anchors`, less what another of them changed in just that way.
    fn weakenings(
        &self,
        anchors: &[String],
        bound: &BTreeMap<String, FeatureTerms>,
        now: &Version,
    ) -> Result<Vec<Weakening>> {
        let versions = anchors.iter().map(|commit| self.versions.at(commit)).collect::<Result<Vec<Rc<Version>>>>()?;
        let mut found = vec![];
        for (position, version) in versions.iter().enumerate() {
            found.push(contract::compare(
                version,
                now,
                if position == 0 { bound } else { const { &BTreeMap::new() } },
            )?);
        }
        let mut standing: Vec<Weakening> = vec![];
        for (own, weakenings) in found.iter().enumerate() {
            let mut excused = BTreeSet::new();
            for other in (0..anchors.len()).filter(|other| *other != own && !weakenings.is_empty()) {
                let Some(fork) = self.repository.merge_base(&anchors[own], &anchors[other]) else { continue };
                let made_there = contract::compare(&*self.versions.at(&fork)?, &versions[other], &BTreeMap::new())?;
                excused.extend(
                    made_there
                        .into_iter()
                        .map(|it| it.topic())
                        .filter(|topic| found[other].iter().all(|it| it.topic() != *topic)),
                );
            }
            excused.extend(standing.iter().map(Weakening::topic));
            standing.extend(weakenings.iter().filter(|it| !excused.contains(&it.topic())).cloned());
        }
        Ok(standing)
    }
}

/// Moves the base as a run would, and runs nothing.
pub fn catch_up(project: &Project) -> Result<()> {
    review(project, &project.plan()?, &Snapshot::take(project, &[], None)?, None).map(drop)
}

/// Holds the base still from now on, or lets it move again.
pub fn set_autonomous(project: &Project, is_autonomous: bool) -> Result<()> {
    update_base(project, |accepted| match &mut accepted.autonomous {
        Some(autonomous) => autonomous.has_ended = !is_autonomous,
        none => *none = is_autonomous.then(Autonomous::default),
    })
}

/// While the base is held still, makes these features part of the contract as they are now.
pub fn bind(project: &Project, plan: &Plan, ids: &BTreeSet<&str>) -> Result<()> {
    update_base(project, |accepted| {
        if let Some(autonomous) = &mut accepted.autonomous {
            autonomous.bound.extend(Terms::of(plan).features.into_iter().filter(|(id, _)| ids.contains(&**id)));
        }
    })
}

fn update_base(project: &Project, change: impl FnOnce(&mut Accepted)) -> Result<()> {
    let Some((_, branch)) = project.repository.as_ref().and_then(Repository::head) else { return Ok(()) };
    Ledger::of(project)
        .update(|ledger| {
            ledger.bases.iter_mut().find(|(name, _)| *name == branch).map(|(_, accepted)| change(accepted))
        })
        .map(drop)
}

/// The checks that ran fewer tests than they did at the base. `counts` has those that passed.
pub fn fallen_counts(ledger: &Ledger, standing: &Standing, counts: &BTreeMap<String, Option<u64>>) -> Vec<Change> {
    let (Some(base), Some((at_base, _))) = (&standing.base, &standing.tests) else { return vec![] };
    let fallen = ledger.test_counts.get(at_base).into_iter().flatten().filter_map(|(check, before)| {
        let now = counts.get(check).filter(|now| now.unwrap_or(0) < *before)?;
        let now = now.map_or("no count that could be read".to_owned(), |now| now.to_string());
        let what = format!("the number of tests fell from {before} to {now}");
        Some(Weakening::new(format!("check {check}"), "count", &what, &what).since(git::short(base)).into_change())
    });
    fallen.filter(|change| !ledger.approved.contains(&change.id)).collect()
}
