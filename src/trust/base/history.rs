//! Finds, in git's history, what has been accepted before: on this branch, on others, and on the remote.

use super::Review;
use crate::trust::state::Accepted;

/// What stands for the branch's name when there is none.
const DETACHED: &str = "HEAD";
/// A remote's default branch is the first of these that it has.
const DEFAULT_BRANCHES: [&str; 4] = ["HEAD", "main", "master", "trunk"];

fn at(commit: &str) -> Accepted {
    Accepted { commit: commit.to_owned(), autonomous: None }
}

impl Review<'_> {
    /// Where the base of `branch` is before it moves.
    pub(super) fn starting_point(&self, head: &str, branch: &str) -> Accepted {
        let leads_here = |own: &&Accepted| {
            own.commit == head || (branch != DETACHED && self.repository.is_ancestor(&own.commit, head))
        };
        let own = self.ledger.base_of(branch).filter(leads_here).or_else(|| self.before_rewriting(branch));
        own.cloned().or_else(|| self.fork_point(head)).unwrap_or_else(|| self.first_base(head))
    }

    /// A branch that was amended, rebased, reset or renamed has been at its base before.
    fn before_rewriting(&self, branch: &str) -> Option<&Accepted> {
        if branch == DETACHED || self.ledger.bases.is_empty() {
            return None;
        }
        let repository = self.repository;
        let visited = repository.lines(&["rev-list", "--walk-reflogs", "--max-count=500", branch, "--"]);
        let own = self.ledger.base_of(branch).filter(|own| {
            (visited.is_empty() || visited.contains(&own.commit)) && repository.commit(&own.commit).is_some()
        });
        own.or_else(|| {
            let branches = repository.lines(&["for-each-ref", "--format=%(refname)", "refs/heads/"]);
            let is_gone = |name: &String| name != DETACHED && !branches.contains(name);
            let renamed = self.ledger.bases.iter().rfind(|(name, it)| is_gone(name) && visited.contains(&it.commit));
            renamed.map(|(_, accepted)| accepted)
        })
    }

    /// A branch that is new to the gate starts where it left what was accepted.
    fn fork_point(&self, head: &str) -> Option<Accepted> {
        let known = self.ledger.bases.iter().rev().map(|(_, accepted)| accepted.commit.clone());
        let known = self.existing(known.chain([self.pin()]));
        let latest = known.first()?;
        let fork = self.with_commits(&["merge-base", head], &known).pop().unwrap_or_else(|| latest.clone());
        // An autonomous session goes along to a branch that it makes.
        let last_used = self.ledger.bases.last().map(|(_, accepted)| accepted).filter(|last| last.commit == fork);
        Some(last_used.cloned().unwrap_or_else(|| at(&fork)))
    }

    /// In a clone, what was committed since the branch left the remote's default one has yet to be accepted.
    fn first_base(&self, head: &str) -> Accepted {
        let root = || self.repository.lines(&["rev-list", "--max-parents=0", head]).pop();
        let fork_from = |others: Vec<String>| {
            if others.is_empty() { None } else { self.with_commits(&["merge-base", head], &others).pop() }
        };
        // A clone of a single branch has no default one.
        let upstream = || self.repository.commit("@{upstream}").into_iter().collect();
        let first = fork_from(self.default_branches()).or_else(|| fork_from(upstream()));
        let first = first.or_else(|| self.ledger.predates_history.then(root).flatten());
        at(first.as_deref().unwrap_or(head))
    }

    /// The last commit of each remote's default branch.
    fn default_branches(&self) -> Vec<String> {
        let default_of = |remote: &String| {
            let names = DEFAULT_BRANCHES.iter().map(|name| format!("refs/remotes/{remote}/{name}"));
            self.existing(names).into_iter().next()
        };
        self.repository.lines(&["remote"]).iter().filter_map(default_of).collect()
    }

    /// The same as they last came from the remotes. What was pushed from here has been judged nowhere else.
    pub(super) fn fetched_default_branches(&self) -> Vec<String> {
        let fetched = |remote: &String| {
            let names = DEFAULT_BRANCHES.iter().map(|name| format!("refs/remotes/{remote}/{name}"));
            let name = names.into_iter().find(|name| self.repository.commit(name).is_some())?;
            let name = self.repository.lines(&["rev-parse", "--symbolic-full-name", &name]).pop()?;
            let moves = self.repository.lines(&["reflog", "show", "--format=%H %gs", &name, "--"]);
            let last_fetch = moves.iter().find(|line| !line.ends_with(" update by push"));
            if moves.is_empty() {
                self.repository.commit(&name)
            } else {
                last_fetch?.split(' ').next().map(str::to_owned)
            }
        };
        self.repository.lines(&["remote"]).iter().filter_map(fetched).collect()
    }

    /// What `head` holds of the remotes' default branches and of other branches' bases, beyond `base`.
    pub(super) fn merged_in(&self, base: &str, head: &str) -> Vec<String> {
        self.reached_from(self.default_branches(), base, head)
    }

    pub(super) fn reached_from(&self, mut trusted: Vec<String>, base: &str, head: &str) -> Vec<String> {
        let bases = self.ledger.bases.iter().map(|(_, accepted)| accepted.commit.clone());
        trusted.extend(self.existing(bases.filter(|commit| commit != base)));
        if trusted.is_empty() {
            return vec![];
        }
        let mut forks = self.with_commits(&["merge-base", "--all", head], &trusted);
        forks.retain(|fork| !self.repository.is_ancestor(fork, base));
        forks
    }

    /// `base`, and those of `others` that `commit` holds and `base` does not.
    pub(super) fn anchors(&self, base: &str, others: &[String], commit: &str) -> Vec<String> {
        let is_news =
            |other: &&String| self.repository.is_ancestor(other, commit) && !self.repository.is_ancestor(other, base);
        std::iter::once(base.to_owned()).chain(others.iter().filter(is_news).cloned()).collect()
    }

    fn with_commits(&self, arguments: &[&str], commits: &[String]) -> Vec<String> {
        self.repository.lines(&arguments.iter().copied().chain(commits.iter().map(String::as_str)).collect::<Vec<_>>())
    }

    /// The ids of those `revisions` that can be read.
    fn existing(&self, revisions: impl Iterator<Item = String>) -> Vec<String> {
        let asked: String = revisions.map(|revision| revision + "\n").collect();
        let answers =
            self.repository.with_input(&["cat-file", "--batch-check=%(objectname)"], asked).unwrap_or_default();
        String::from_utf8_lossy(&answers).lines().filter(|line| !line.contains(' ')).map(str::to_owned).collect()
    }
}
