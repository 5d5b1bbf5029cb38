//! Commits work, keeps it under `refs/verify/`, and returns to an earlier point without losing any.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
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

/// What became of an attempt to commit.
pub enum Committed {
    Done,
    /// Why git would not, and where the work is kept instead.
    Refused(String),
}

impl<'a> Vault<'a> {
    pub fn of(project: &'a Project) -> Result<Self> {
        let repository = project
            .repository
            .as_ref()
            .context("work is kept in commits, and this is not a git repository\nhelp: run `git init`")?;
        Ok(Self { project, repository })
    }

    /// A signal that cut git short could leave its lock behind, so git gets a process group of its own.
    fn change(&self, arguments: &[&str], index: Option<&std::path::Path>) -> Result<String> {
        let mut command = self.repository.command(arguments).stdin_null().before_spawn(|command| {
            command.process_group(0);
            Ok(())
        });
        if let Some(index) = index {
            command = self.repository.command_with_index(arguments, index);
        }
        Ok(String::from_utf8_lossy(&git::finish(&command, arguments[0])?).trim().to_owned())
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
        let state = std::path::Path::new(&self.project.folder()).join(STATE_FILE);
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

    /// Keeps the work tree as it is under `refs/verify/KIND/`, and disturbs nothing. Returns the ref and the commit.
    pub fn keep(&self, kind: &str, message: &str) -> Result<(String, String)> {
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
        // What cannot be added, such as a nested repository with no commit, is never deleted either.
        drop(self.change(&["add", "--all", "--ignore-errors"], Some(&index)));
        let tree = self.change(&["write-tree"], Some(&index))?;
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
        Ok((self.name(kind, &commit)?, commit))
    }

    pub fn name(&self, kind: &str, commit: &str) -> Result<String> {
        let name = format!(
            "refs/verify/{kind}/{}-{}",
            super::timestamp(super::now()).replace([':', '-'], ""),
            git::short(commit)
        );
        self.change(&["update-ref", &name, commit], None).map(|_| name)
    }

    /// Commits everything that git does not ignore. The repository's hooks run.
    pub async fn commit(&self, message: &str) -> Result<Committed> {
        let attempt = async {
            self.ready_branch()?;
            self.change(&["add", "--all"], None)?;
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
            Ok(()) => Ok(Committed::Done),
            Err(error) => {
                let (name, _) = self.keep("uncommitted", message)?;
                Ok(Committed::Refused(format!(
                    "{error:#}\nthe work is still in the work tree, and a copy is kept at {name}"
                )))
            }
        }
    }

    /// The work tree as it is now.
    pub fn here(&self) -> Result<Point> {
        let head = self.repository.commit("HEAD").context("the repository has no commit yet")?;
        let files = if self.uncommitted()?.is_empty() {
            head.clone()
        } else {
            self.keep("uncommitted", "Work that could not be committed")?.1
        };
        Ok(Point { head, files })
    }

    /// Keeps the work tree, and then returns it and the branch to `point`. Gives the ref, and the way back.
    pub fn set_aside(&self, point: &Point, why: &str) -> Result<(String, Point)> {
        let head = self.repository.commit("HEAD").context("the repository has no commit yet")?;
        let (name, files) = self.keep("set-aside", why)?;
        let aside = Point { head, files };
        self.go(&aside, point).map(|()| (name, aside))
    }

    /// The work tree must be as `from` has kept it.
    pub fn go(&self, from: &Point, to: &Point) -> Result<()> {
        self.change(&["read-tree", "--reset", &to.files], None)?;
        // Only files that differ are written, so that builds stay warm.
        drop(self.change(&["update-index", "-q", "--refresh"], None));
        self.change(&["checkout-index", "--all", "--force"], None)?;
        // The old ignore rules are back, so a file that they ignore is safe even if the cycle un-ignored it.
        let kept = self.repository.bytes(&["ls-tree", "-r", "-z", "--name-only", &from.files])?;
        let kept: BTreeSet<_> = git::records(&kept).collect();
        for path in git::records(&self.repository.bytes(&["ls-files", "-z", "--others", "--exclude-standard"])?)
            .filter(|path| kept.contains(path))
        {
            let path = self.repository.top.join(OsStr::from_bytes(path));
            drop(std::fs::remove_file(&path));
            _ = path
                .ancestors()
                .skip(1)
                .take_while(|folder| *folder != self.repository.top)
                .try_for_each(std::fs::remove_dir);
        }
        self.change(&["reset", "--quiet", "--mixed", &to.head], None).map(drop)
    }
}
