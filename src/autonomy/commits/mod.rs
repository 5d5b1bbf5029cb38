//! Commits work, and keeps copies of it under `refs/verify/`.

mod bring_in;
mod identity;
mod left_out;
mod own_commits;
mod rewind;
mod secret_edits;

mod stage;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use self::left_out::{CommitMemory, LeftOut, Reason};
pub use self::rewind::LaterEdits;
pub use self::secret_edits::Moved;
use self::stage::{Changes, Index};
use crate::plan::project::{Project, STATE_FILE};
use crate::sys::git::{self, Repository};
use crate::sys::process::log::Captured;
use crate::sys::process::{Command, Exit, Job};
use crate::sys::{secrets, text};

/// For the repository's own hooks.
const COMMIT_LIMIT: Duration = Duration::from_mins(8);
const DATES: [&str; 2] = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"];

/// A state that the work tree can return to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Point {
    pub head: String,
    /// A commit that holds the files. It is `head`, unless a hook refused to commit them.
    pub files: String,
}

pub struct Commits<'a> {
    project: &'a Project,
    pub repository: &'a Repository,
}

/// A copy of the work tree, under `refs/verify/`.
pub struct Kept {
    pub name: String,
    commit: String,
}

#[derive(Clone, Copy, Default)]
struct Keeping<'a> {
    /// The commits after this one are the agent's, and are kept only as far as they hold nothing that is left out.
    since: Option<&'a str>,
    /// Whatever going to this commit would write over is kept too, even if git ignores it.
    next: Option<&'a str>,
}

impl Kept {
    pub fn reassurance(&self) -> String {
        format!("the work is still in the work tree, and a copy is kept at {}", self.name)
    }
}

impl<'a> Commits<'a> {
    pub fn of(project: &'a Project) -> Result<Self> {
        let repository = project
            .repository
            .as_ref()
            .context("work is kept in commits, and this is not a git repository\nhelp: run `git init`")?;
        Ok(Self { project, repository })
    }

    fn inner<'b>(&'b self, repository: &'b Repository) -> Commits<'b> {
        Commits { project: self.project, repository }
    }

    fn index(&self) -> Index<'_> {
        Index::real(self.repository)
    }

    fn change(&self, arguments: &[&str]) -> Result<()> {
        self.index().git(arguments, &[]).map(drop)
    }

    fn on_disk(&self, path: &[u8]) -> PathBuf {
        self.repository.top.join(git::as_path(path))
    }

    /// Notes what git ignores as a run begins, so that taking a rule away later lets nothing into a commit.
    pub fn note_ignored(&self) -> Result<()> {
        let ignored = self.ignored()?;
        CommitMemory::of(self.project).update(|memory| {
            let places = ignored.iter().cloned().chain(memory.left_out_as(Reason::WasIgnored));
            let places: Vec<_> = places.map(|path| self.repository.top.join(path)).collect();
            memory.identities = identity::of_all_in(&places);
            memory.ignored = ignored.iter().map(|path| path.to_string_lossy().into_owned()).collect();
            memory.began_at = self.repository.commit("HEAD");
        })
    }

    /// Once no run is left, a person may take a rule away.
    pub fn forget_ignored(&self) -> Result<()> {
        CommitMemory::of(self.project)
            .update(|memory| *memory = CommitMemory { left_out: memory.left_out.clone(), ..CommitMemory::default() })
    }

    fn ignored(&self) -> Result<Vec<PathBuf>> {
        let mut all: Vec<_> =
            left_out::ignored(self.repository)?.iter().map(|path| git::as_path(path).to_owned()).collect();
        for (folder, submodule) in self.index().submodules()? {
            all.extend(self.inner(&submodule).ignored()?.iter().map(|path| folder.join(path)));
        }
        Ok(all)
    }

    /// What the last commit left on disk, each with the reason.
    pub fn left_out(project: &Project) -> Vec<String> {
        CommitMemory::of(project)
            .read()
            .left_out
            .iter()
            .map(|(name, why)| format!("{name} ({})", why.explain()))
            .collect()
    }

    /// The branch, if a commit can be made on it now.
    pub fn ready_branch(&self) -> Result<String> {
        self.ensure_no_operation()?;
        let branch = self.repository.lines(&["symbolic-ref", "--quiet", "HEAD"]).pop();
        let branch = branch.context("HEAD is detached, where commits are easily lost; run `git switch -c NAME`")?;
        ensure!(
            self.has_identity(),
            "git has no identity to commit with; run `git config user.name NAME` and `git config user.email ADDRESS`"
        );
        Ok(branch)
    }

    fn has_identity(&self) -> bool {
        ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].iter().all(|name| self.repository.text(&["var", name]).is_ok())
    }

    fn ensure_no_operation(&self) -> Result<()> {
        let folder = self.repository.git_folder();
        let operations = [
            ("MERGE_HEAD", "merge"),
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ];
        if let Some((_, operation)) = operations.iter().find(|(file, _)| folder.join(file).exists()) {
            bail!("a {operation} is in progress; finish it, or run `git {operation} --abort`");
        }
        ensure!(
            self.repository.bytes(&["ls-files", "--unmerged"])?.is_empty(),
            "the work tree has unresolved merge conflicts; resolve them first"
        );
        for (path, submodule) in self.index().submodules()? {
            self.inner(&submodule).ensure_no_operation().with_context(|| format!("in {}", path.display()))?;
        }
        Ok(())
    }

    /// What a commit would take, apart from `STATE.md`.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        let status =
            ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty"];
        let index = self.index();
        let Changes { taken, withheld, .. } = index.changes(self.project, "HEAD")?;
        let records = index.paths(&status)?;
        let changed = records.iter().filter(|record| !record.starts_with(b"A")).filter_map(|record| record.get(3..));
        let changed = changed.filter(|path| !withheld.iter().any(|other| other == path));
        let mut paths: Vec<_> =
            changed.chain(taken.iter().map(Vec::as_slice)).map(|it| git::as_path(it).to_owned()).collect();
        paths.retain(|path| self.repository.top.join(path) != self.project.root.join(STATE_FILE));
        for (folder, submodule) in index.submodules()? {
            paths.extend(self.inner(&submodule).uncommitted()?.iter().map(|path| folder.join(path)));
        }
        Ok(paths.iter().map(|path| path.display().to_string()).collect())
    }

    /// Keeps the work tree as it is under `refs/verify/KIND/`, and disturbs nothing.
    pub fn keep(&self, kind: &str, message: &str) -> Result<Kept> {
        self.keep_as(kind, message, Keeping::default())
    }

    /// Likewise, for a cycle that began at `point`.
    pub fn keep_cycle(&self, kind: &str, message: &str, point: Option<&Point>) -> Result<Kept> {
        self.keep_as(kind, message, Keeping { since: point.map(|point| &*point.head), next: None })
    }

    /// Gives the ref, if the branch has been reset or rebased away from `point`.
    pub fn keep_if_rewritten(&self, point: &Point) -> Result<Option<String>> {
        let is_rewritten = !self.repository.is_ancestor(&point.head, "HEAD");
        is_rewritten.then(|| self.name("rewritten", &point.head)).transpose()
    }

    fn keep_as(&self, kind: &str, message: &str, keeping: Keeping) -> Result<Kept> {
        let parent = self.parent_to_keep(keeping.since)?;
        let tree = self.tree(Some(kind), parent.as_deref(), keeping)?;
        let commit = self.commit_tree(&tree, parent.as_deref(), &secrets::mask(message), &[])?;
        Ok(Kept { name: self.name(kind, &commit)?, commit })
    }

    /// The work tree, as git's tree. Given a `kind`, what it holds of a submodule gets a ref of that kind there.
    fn tree(&self, kind: Option<&str>, parent: Option<&str>, keeping: Keeping) -> Result<String> {
        let index = Index::copy(self.repository)?;
        index.stage(self.project, parent.unwrap_or("HEAD"))?;
        let in_the_way = keeping.next.map(|next| self.in_the_way_of(next)).transpose()?.unwrap_or_default();
        if !in_the_way.is_empty() {
            index.git(&["add", "--force", "--pathspec-file-nul", "--pathspec-from-file=-"], &in_the_way)?;
        }
        let submodules_at = |commit: Option<&str>| commit.map(|it| self.repository.submodules_at(it)).transpose();
        let first_submodules = submodules_at(keeping.since)?.unwrap_or_default();
        let next_submodules = submodules_at(keeping.next)?.unwrap_or_default();
        for (path, submodule) in index.submodules()? {
            let inner = self.inner(&submodule);
            let since = first_submodules.get(&path).and_then(|since| submodule.commit(since));
            let next = next_submodules.get(&path).and_then(|next| submodule.commit(next));
            let parent = inner.parent_to_keep(since.as_deref())?;
            let tree =
                inner.tree(kind, parent.as_deref(), Keeping { since: since.as_deref(), next: next.as_deref() })?;
            let commit = match parent {
                Some(parent) if inner.tree_of(&parent)? == tree => parent,
                // With a fixed date, the same work gives the same commit, and so the same tree around it.
                _ => inner.commit_tree(&tree, parent.as_deref(), "Work in a submodule", &DATES)?,
            };
            if let Some(kind) = kind.filter(|_| next.as_ref() != Some(&commit)) {
                inner.name(kind, &commit)?;
            }
            index.set_submodule(&path, &commit)?;
        }
        index.write_tree()
    }

    pub fn current_tree(&self) -> Result<String> {
        self.tree(None, None, Keeping::default())
    }

    fn tree_of(&self, commit: &str) -> Result<String> {
        self.repository.text(&["rev-parse", &format!("{commit}^{{tree}}")])
    }

    /// `HEAD` stays where it is.
    fn commit_tree(&self, tree: &str, parent: Option<&str>, message: &str, fixed_dates: &[&str]) -> Result<String> {
        let mut arguments = vec!["-c", "user.name=verify", "-c", "user.email=verify@localhost"];
        arguments.extend(["commit-tree", "--no-gpg-sign", tree, "-m", message]);
        arguments.extend(parent.into_iter().flat_map(|parent| ["-p", parent]));
        let command = self.repository.command(arguments).stdin_null();
        let command = fixed_dates.iter().fold(command, |command, name| command.env(name, "2000-01-01T00:00:00Z"));
        Ok(String::from_utf8_lossy(&git::finish(&command, "commit-tree")?).trim().to_owned())
    }

    pub fn name(&self, kind: &str, commit: &str) -> Result<String> {
        let name = format!(
            "refs/verify/{kind}/{}-{}",
            super::timestamp(super::now()).replace([':', '-'], ""),
            git::short(commit)
        );
        self.change(&["update-ref", &name, commit]).map(|()| name)
    }

    /// For a ref whose commit has another name by now.
    pub fn forget(&self, name: &str) -> Result<()> {
        self.change(&["update-ref", "-d", name])
    }

    /// Commits the work tree. The repository's hooks run. Gives the reason if git refused.
    pub async fn commit(&self, message: &str) -> Result<Option<String>> {
        let mut left_out = LeftOut::new();
        let attempt = async {
            self.ready_branch()?;
            self.commit_with_submodules(message, &mut left_out).await
        };
        match attempt.await {
            Ok(()) => CommitMemory::of(self.project).update(|memory| memory.left_out = left_out).map(|()| None),
            Err(error) => {
                drop(CommitMemory::of(self.project).update(|memory| memory.left_out.append(&mut left_out)));
                Ok(Some(format!("{error:#}\n{}", self.keep("uncommitted", message)?.reassurance())))
            }
        }
    }

    async fn commit_with_submodules(&self, message: &str, left_out: &mut LeftOut) -> Result<()> {
        let index = self.index();
        left_out.append(&mut index.stage(self.project, "HEAD")?);
        for (path, submodule) in index.submodules()? {
            let inner = self.inner(&submodule);
            let before = submodule.commit("HEAD");
            Box::pin(inner.commit_with_submodules(message, left_out))
                .await
                .with_context(|| format!("in {}", path.display()))?;
            let Some(head) = submodule.commit("HEAD") else { continue };
            // A submodule is seldom on a branch, and nothing else there would hold this commit.
            if before.as_ref() != Some(&head) {
                inner.name("submodule", &head)?;
            }
            index.set_submodule(&path, &head)?;
        }
        if self.repository.bytes(&["diff", "--cached", "--name-only", "--ignore-submodules=none"])?.is_empty() {
            return Ok(());
        }
        let arguments =
            self.borrowed_identity().into_iter().chain(["commit", "--quiet", "-m", message].map(Into::into));
        let dir = self.repository.top.clone().into();
        let command =
            Command { program: "git".into(), arguments: arguments.map(Into::into).collect(), dir, env: vec![] };
        let output = Captured::default();
        let job = Job::start(&command.into(), output.sink(), None)?;
        let exit = tokio::time::timeout(COMMIT_LIMIT, job.exited()).await;
        job.stop().await;
        let said = text::last_lines(&String::from_utf8_lossy(&output.take()), 10).join("\n");
        ensure!(exit == Ok(Exit::Code(0)), "git, or one of its hooks, refused the commit: {said}");
        Ok(())
    }

    /// Options for a submodule that has no identity of its own.
    fn borrowed_identity(&self) -> Vec<String> {
        let outer =
            self.project.repository.iter().filter(|outer| outer.top != self.repository.top && !self.has_identity());
        let settings = outer
            .flat_map(|outer| ["user.name", "user.email"].map(|key| (key, outer.lines(&["config", key]).concat())));
        settings.flat_map(|(key, value)| ["-c".to_owned(), format!("{key}={value}")]).collect()
    }

    /// The work tree as it is now.
    pub fn here(&self) -> Result<Point> {
        let head = self.repository.commit("HEAD").context("the repository has no commit yet")?;
        let is_committed = self.current_tree()? == self.tree_of(&head)?;
        let files =
            if is_committed { head.clone() } else { self.keep("uncommitted", "Work that is not committed")?.commit };
        Ok(Point { head, files })
    }

    pub fn is_at(&self, point: &Point) -> Result<bool> {
        Ok(self.repository.commit("HEAD").as_ref() == Some(&point.head)
            && self.current_tree()? == self.tree_of(&point.files)?)
    }

    /// Differs after any commit, and after any edit that going back to a checkpoint would undo.
    pub fn digest(&self) -> Result<String> {
        Ok(format!("{} {}", self.repository.commit("HEAD").unwrap_or_default(), self.current_tree()?))
    }
}
