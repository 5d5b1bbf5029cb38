//! Commits work, and keeps copies of it under `refs/verify/`.

mod rewind;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::git::{self, Repository};
use crate::process::log::Captured;
use crate::process::{Command, Exit, Job};
use crate::project::{Project, STATE_FILE};
use crate::text;

/// For the repository's own hooks.
const COMMIT_LIMIT: Duration = Duration::from_mins(8);

/// A state that the work tree can return to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Point {
    pub head: String,
    /// A commit that holds the files. It is `head`, unless a hook refused to commit them.
    pub files: String,
}

pub struct Vault<'a> {
    project: &'a Project,
    pub repository: &'a Repository,
}

/// A copy of the work tree, under `refs/verify/`.
pub struct Kept {
    pub name: String,
    commit: String,
}

impl Kept {
    pub fn reassurance(&self) -> String {
        format!("the work is still in the work tree, and a copy is kept at {}", self.name)
    }
}

impl<'a> Vault<'a> {
    pub fn of(project: &'a Project) -> Result<Self> {
        let repository = project
            .repository
            .as_ref()
            .context("work is kept in commits, and this is not a git repository\nhelp: run `git init`")?;
        Ok(Self { project, repository })
    }

    fn change(&self, arguments: &[&str]) -> Result<()> {
        self.change_paths(arguments, &[])
    }

    /// `paths` go to stdin. A signal that cut git short could leave its lock behind, so it gets a process group.
    fn change_paths(&self, arguments: &[&str], paths: &[Vec<u8>]) -> Result<()> {
        let command = self.repository.command(arguments).stdin_bytes(paths.join(&0)).before_spawn(|command| {
            command.process_group(0);
            Ok(())
        });
        git::finish(&command, arguments[0]).map(drop)
    }

    fn paths(&self, arguments: &[&str]) -> Result<Vec<Vec<u8>>> {
        Ok(git::records(&self.repository.bytes(arguments)?).map(<[u8]>::to_vec).collect())
    }

    fn on_disk(&self, path: &[u8]) -> PathBuf {
        self.repository.top.join(OsStr::from_bytes(path))
    }

    /// The branch, if a commit can be made on it now.
    pub fn ready_branch(&self) -> Result<String> {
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
        let branch = self.repository.lines(&["symbolic-ref", "--quiet", "HEAD"]).pop();
        let branch = branch.context("HEAD is detached, where commits are easily lost; run `git switch -c NAME`")?;
        let has_identity =
            ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].iter().all(|name| self.repository.text(&["var", name]).is_ok());
        ensure!(
            has_identity,
            "git has no identity to commit with; run `git config user.name NAME` and `git config user.email ADDRESS`"
        );
        Ok(branch)
    }

    /// What is not committed, apart from `STATE.md`.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        let state = Path::new(&self.project.folder()).join(STATE_FILE);
        let status = self.repository.bytes(&[
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=normal",
            "--ignore-submodules=dirty",
        ])?;
        let paths = git::records(&status)
            .filter_map(|record| record.get(3..))
            .filter(|path| *path != state.as_os_str().as_bytes());
        Ok(paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    }

    /// Keeps the work tree as it is under `refs/verify/KIND/`, and disturbs nothing.
    pub fn keep(&self, kind: &str, message: &str) -> Result<Kept> {
        self.keep_with(kind, message, &[])
    }

    /// `ignored` are kept too, though git ignores them.
    fn keep_with(&self, kind: &str, message: &str, ignored: &[Vec<u8>]) -> Result<Kept> {
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
        // A copy of the real index spares git from reading every file. Its time tells git which entries to doubt.
        let real = self.repository.git_folder().join("index");
        if let Ok(modified) = real
            .metadata()
            .and_then(|it| it.modified())
            .and_then(|modified| std::fs::copy(&real, &index).map(|_| modified))
        {
            std::fs::File::options().write(true).open(&index)?.set_modified(modified)?;
        }
        let in_copy = |arguments: &[&str]| {
            git::finish(
                &self.repository.command_with_index(arguments, &index).env("GIT_LITERAL_PATHSPECS", "1"),
                arguments[0],
            )
        };
        // What cannot be added, such as a nested repository with no commit, is never deleted either.
        if in_copy(&["add", "--all", "--ignore-errors"]).is_err() {
            // But a tracked file can be written over, so each must be in the copy.
            in_copy(&["add", "--update"])?;
        }
        if !ignored.is_empty() {
            let list = scratch.path().join("paths");
            std::fs::write(&list, ignored.join(&0))?;
            in_copy(&["add", "--force", "--pathspec-file-nul", "--pathspec-from-file", &list.to_string_lossy()])?;
        }
        let tree = String::from_utf8_lossy(&in_copy(&["write-tree"])?).trim().to_owned();
        let parent = self.repository.commit("HEAD");
        let mut arguments = vec![
            "-c",
            "user.name=verify",
            "-c",
            "user.email=verify@localhost",
            "commit-tree",
            "--no-gpg-sign",
            &tree,
            "-m",
            message,
        ];
        arguments.extend(parent.iter().flat_map(|parent| ["-p", parent]));
        let commit = self.repository.text(&arguments)?;
        Ok(Kept { name: self.name(kind, &commit)?, commit })
    }

    pub fn name(&self, kind: &str, commit: &str) -> Result<String> {
        let name = format!(
            "refs/verify/{kind}/{}-{}",
            super::timestamp(super::now()).replace([':', '-'], ""),
            git::short(commit)
        );
        self.change(&["update-ref", &name, commit]).map(|()| name)
    }

    /// Commits everything that git does not ignore. The repository's hooks run. Gives the reason if git refused.
    pub async fn commit(&self, message: &str) -> Result<Option<String>> {
        let attempt = async {
            self.ready_branch()?;
            self.change(&["add", "--all"])?;
            if self.repository.bytes(&["diff", "--cached", "--name-only"])?.is_empty() {
                return Ok(());
            }
            let arguments = ["commit", "--quiet", "-m", message].map(Into::into).into();
            let (command, output) = (
                Command { program: "git".into(), arguments, dir: self.repository.top.clone().into(), env: vec![] },
                Captured::default(),
            );
            let job = Job::start(&command.into(), output.sink(), None)?;
            let exit = tokio::time::timeout(COMMIT_LIMIT, job.exited()).await;
            job.stop().await;
            let said = text::last_lines(&String::from_utf8_lossy(&output.take()), 10).join("\n");
            ensure!(exit == Ok(Exit::Code(0)), "git, or one of its hooks, refused the commit: {said}");
            Ok(())
        };
        match attempt.await {
            Ok(()) => Ok(None),
            Err(error) => Ok(Some(format!("{error:#}\n{}", self.keep("uncommitted", message)?.reassurance()))),
        }
    }

    /// The work tree as it is now.
    pub fn here(&self) -> Result<Point> {
        let head = self.repository.commit("HEAD").context("the repository has no commit yet")?;
        let files = if self.uncommitted()?.is_empty() {
            head.clone()
        } else {
            self.keep("uncommitted", "Work that could not be committed")?.commit
        };
        Ok(Point { head, files })
    }
}
