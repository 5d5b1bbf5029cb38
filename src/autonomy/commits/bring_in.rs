//! Merges work that was kept into the work tree, which has moved on since.

use anyhow::{Context, Result, ensure};

use super::Commits;
use super::stage::Index;
use crate::plan::project::STATE_FILE;
use crate::plan::scripts::join;
use crate::sys::git;

impl Commits<'_> {
    /// Stages what `work` changed since `start`, and gives the files that are left with conflicts.
    pub fn bring_in(&self, start: &str, work: &str) -> Result<Vec<String>> {
        self.ensure_no_operation()?;
        let change = self.as_one_commit(start, work)?;
        // Git would write over an ignored file without a word.
        let tracked = self.index().paths(&["ls-files", "-z"])?;
        for file in self.repository.written_by(&change)? {
            let is_tracked = tracked.iter().any(|path| git::as_path(path).starts_with(&file.path));
            let is_free = is_tracked || self.repository.top.join(&file.path).symlink_metadata().is_err();
            ensure!(is_free, "{} is in the way; move it away", file.path.display());
        }
        let merged = self.change(&["cherry-pick", "--no-commit", &change]);
        let mut conflicts = self.repository.lines(&["diff", "--name-only", "--diff-filter=U"]);
        if conflicts.is_empty() {
            merged?;
        }
        let starts = self.repository.submodules_at(start)?;
        let works = self.repository.submodules_at(work)?;
        for (path, submodule) in self.index().submodules()? {
            if let Some((start, work)) = starts.get(&path).zip(works.get(&path)).filter(|(start, work)| start != work) {
                let inner = self.inner(&submodule).bring_in(start, work);
                let inner = inner.with_context(|| format!("in {}", path.display()))?;
                conflicts.extend(inner.iter().map(|file| format!("{}/{file}", path.display())));
            }
        }
        Ok(conflicts)
    }

    /// A line for each file.
    pub fn outline_of(&self, start: &str, work: &str) -> Result<Vec<String>> {
        let notes = format!(":(top,exclude,literal){}", self.notes());
        Ok(self
            .repository
            .text(&["diff", "--name-status", start, work, "--", &notes])?
            .lines()
            .map(Into::into)
            .collect())
    }

    fn notes(&self) -> String {
        join(&self.project.folder(), STATE_FILE)
    }

    /// Less `STATE.md`, which every checkpoint rewrites, and submodules, whose work is merged inside them.
    fn as_one_commit(&self, start: &str, work: &str) -> Result<String> {
        let index = Index::copy(self.repository)?;
        index.git(&["read-tree", work], &[])?;
        if self.repository.top == self.project.top() {
            index.git(&["reset", "--quiet", start, "--", &self.notes()], &[])?;
        }
        let kept = self.repository.submodules_at(work)?;
        for (path, commit) in self.repository.submodules_at(start)?.iter().filter(|(path, _)| kept.contains_key(*path))
        {
            index.set_submodule(path, commit)?;
        }
        self.commit_tree(&index.write_tree()?, Some(start), "A proposal", &[])
    }
}
