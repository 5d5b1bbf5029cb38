//! The commits that an agent made itself, which may hold what an automatic commit leaves out.

use anyhow::Result;

use super::Commits;
use super::left_out::{Filter, Reason};
use crate::sys::git;

/// What one commit should not have taken.
struct Slip {
    commit: String,
    /// A file, or the commit's message.
    place: String,
    reason: Reason,
}

impl Commits<'_> {
    /// Where the commits after `since` hold a secret.
    pub fn secrets_committed_since(&self, since: &str) -> Result<Vec<String>> {
        let mut places: Vec<_> = self.secret_slips(since)?.into_iter().map(|slip| slip.place).collect();
        places.sort();
        places.dedup();
        Ok(places)
    }

    /// Takes the commits after `since` off the branch, from the first that holds a secret, and says where it was.
    /// Their work stays in the work tree.
    pub fn uncommit_secrets(&self, since: &str) -> Result<Vec<String>> {
        let mut places = self.secrets_committed_since(since)?;
        let mut last = self.last_commit_without(&self.secret_slips(since)?, since);
        let began_at = self.repository.submodules_at(since)?;
        for (path, submodule) in self.index().submodules()? {
            let Some(inner_since) = began_at.get(&path).and_then(|commit| submodule.commit(commit)) else { continue };
            for place in self.inner(&submodule).uncommit_secrets(&inner_since)? {
                places.push(format!("{}/{place}", path.display()));
                // Any of the commits here may name one that the submodule no longer has.
                last = self.repository.merge_base(since, "HEAD");
            }
        }
        if let Some(last) = last.filter(|_| !places.is_empty()) {
            self.change(&["reset", "--quiet", "--mixed", &last])?;
        }
        Ok(places)
    }

    /// What a kept commit goes on top of: `HEAD`, unless a commit after `since` holds what must be left out.
    pub(super) fn parent_to_keep(&self, since: Option<&str>) -> Result<Option<String>> {
        let Some(since) = since else { return Ok(self.repository.commit("HEAD")) };
        Ok(self.last_commit_without(&self.slips(since)?, since))
    }

    fn last_commit_without(&self, slips: &[Slip], since: &str) -> Option<String> {
        let mut commits: Vec<_> = slips.iter().map(|slip| &slip.commit).collect();
        commits.dedup();
        let parent = |commit: &String| self.repository.commit(&format!("{commit}^"));
        let is_clean = |commit: &String| !commits.iter().any(|slip| self.repository.is_ancestor(slip, commit));
        let mut line = std::iter::successors(self.repository.commit("HEAD"), parent);
        line.find(is_clean).or_else(|| self.repository.commit(since))
    }

    fn secret_slips(&self, since: &str) -> Result<Vec<Slip>> {
        Ok(self.slips(since)?.into_iter().filter(|slip| slip.reason == Reason::Secret).collect())
    }

    /// What a remote has is not the agent's, or is past saving.
    fn slips(&self, since: &str) -> Result<Vec<Slip>> {
        let commits = self.repository.lines(&["rev-list", "HEAD", "--not", since, "--remotes"]);
        if commits.is_empty() {
            return Ok(vec![]);
        }
        let known = self.index().files_at(since)?;
        let filter = Filter::new(self.project, self.repository, &known)?;
        let mut slips = vec![];
        for commit in commits {
            let slip = |(place, reason)| Slip { commit: commit.clone(), place, reason };
            let message = self.repository.bytes(&["rev-list", "--max-count=1", "--format=%B", &commit])?;
            if filter.adds_a_secret("".as_ref(), &[], &message) {
                slips.push(slip((format!("the message of {}", git::short(&commit)), Reason::Secret)));
            }
            slips.extend(self.refused_in(&commit, &filter)?.into_iter().map(slip));
        }
        Ok(slips)
    }

    fn refused_in(&self, commit: &str, filter: &Filter) -> Result<Vec<(String, Reason)>> {
        let mut refused = vec![];
        let mut written = self.repository.written_by(commit)?;
        // There may be tens of thousands, and they need not be read.
        written.retain(|file| {
            let folder = filter.installed_folder(&file.path).filter(|_| file.before.is_none());
            refused.extend(folder.map(|folder| (folder.display().to_string(), Reason::Installed)));
            folder.is_none()
        });
        let ids = written.iter().flat_map(|file| [file.before.clone().unwrap_or_default(), file.after.clone()]);
        let contents = self.repository.contents(&ids.collect::<Vec<_>>())?;
        for (file, [before, after]) in written.iter().zip(contents.as_chunks().0) {
            let Some(after) = after else { continue };
            let reason = filter.judge_committed(&file.path, before.as_deref(), after);
            refused.extend(reason.map(|reason| (file.path.display().to_string(), reason)));
        }
        Ok(refused)
    }
}
