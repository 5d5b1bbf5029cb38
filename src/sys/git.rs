//! Calls to git.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::sys::{process, text};

#[derive(Clone, Debug)]
pub struct Repository {
    /// The top of the work tree.
    pub top: PathBuf,
}

/// A file that a commit added, changed or moved, with the ids of its content.
pub struct Written {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: String,
}

impl Repository {
    /// The repository around `folder`. Git is not asked, since the answer is on the way to every command.
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    pub fn at(top: &Path) -> Option<Self> {
        (top.join(".git").is_file() || top.join(".git/HEAD").exists()).then(|| Self { top: top.to_owned() })
    }

    /// This work tree's own git folder, as gitrepository-layout(5) describes it.
    pub fn git_folder(&self) -> PathBuf {
        let entry = self.top.join(".git");
        let link = std::fs::read_to_string(&entry).unwrap_or_default();
        link.strip_prefix("gitdir:").map_or(entry, |folder| self.top.join(folder.trim()))
    }

    /// The git folder that all work trees share.
    pub fn common_folder(&self) -> PathBuf {
        let own = self.git_folder();
        std::fs::read_to_string(own.join("commondir")).map_or_else(|_| own.clone(), |folder| own.join(folder.trim()))
    }

    pub fn command<A: Into<OsString>>(&self, arguments: impl IntoIterator<Item = A>) -> duct::Expression {
        let git = process::tool("git", arguments).dir(&self.top).env("LC_ALL", "C");
        // Looking takes no lock that a person's own git would trip over, and `git replace` rewrites no base.
        git.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_REPLACE_OBJECTS", "1")
    }

    /// Works on another index, and leaves the real one alone.
    pub fn command_with_index(&self, arguments: &[&str], index: &Path) -> duct::Expression {
        let index = index.to_owned();
        // This comes after the removal of git's local variables, which `env` would not.
        self.command(arguments).stdin_null().before_spawn(move |command| {
            command.env("GIT_INDEX_FILE", &index);
            Ok(())
        })
    }

    pub fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        finish(&self.command(arguments).stdin_null(), arguments[0])
    }

    pub fn with_input(&self, arguments: &[&str], input: impl Into<Vec<u8>>) -> Result<Vec<u8>> {
        finish(&self.command(arguments).stdin_bytes(input), arguments[0])
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim().to_owned())
    }

    /// For a question to which git's failure means "none".
    pub fn lines(&self, arguments: &[&str]) -> Vec<String> {
        self.text(arguments).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// The full id of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.lines(&["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).pop()
    }

    /// The commit at `HEAD` and the branch's full name, which is `HEAD` if there is none. A new repository has neither.
    pub fn head(&self) -> Option<(String, String)> {
        let [commit, branch, ..] = &self.lines(&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"])[..] else {
            return None;
        };
        Some((commit.clone(), branch.clone()))
    }

    pub fn merge_base(&self, a: &str, b: &str) -> Option<String> {
        if a == b { Some(a.to_owned()) } else { self.lines(&["merge-base", a, b]).pop() }
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.merge_base(older, newer).as_deref() == Some(older)
    }

    pub fn is_shallow(&self) -> bool {
        self.common_folder().join("shallow").exists()
    }

    /// Each submodule that `commit` has, with the commit that it has it at.
    pub fn submodules_at(&self, commit: &str) -> Result<BTreeMap<PathBuf, String>> {
        let submodule = |record: &[u8]| {
            let record = record.strip_prefix(b"160000 commit ")?;
            let (id, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
            Some((as_path(&path[1..]).to_owned(), String::from_utf8_lossy(id).into_owned()))
        };
        // `-d` leaves the files out, and lists submodules with the folders.
        Ok(records(&self.bytes(&["ls-tree", "-r", "-d", "-z", "--full-tree", commit])?).filter_map(submodule).collect())
    }

    /// Of a merge, only the files that differ from every parent's.
    pub fn written_by(&self, commit: &str) -> Result<Vec<Written>> {
        let output = self.bytes(&["diff-tree", "-r", "-c", "-z", "--raw", "--root", "-M", "--no-commit-id", commit])?;
        let mut records = records(&output);
        let mut written = vec![];
        // A colon for each parent, the modes, the ids, and a status. A file that was moved has two paths.
        while let Some(about) = records.next().map(String::from_utf8_lossy) {
            let parents = about.matches(':').count();
            let fields: Vec<_> = about.split(' ').skip(parents + 1).collect();
            let [before, .., after, status] = fields[..] else { continue };
            let Some(path) = records.nth(usize::from(parents == 1 && status.starts_with('R'))) else { break };
            let existing = |id: &str| id.contains(|digit| digit != '0').then(|| id.to_owned());
            if let Some(after) = existing(after) {
                written.push(Written { path: as_path(path).to_owned(), before: existing(before), after });
            }
        }
        Ok(written)
    }

    /// The content of each object, such as `COMMIT:PATH`, that exists.
    pub fn contents(&self, objects: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
        if objects.is_empty() {
            return Ok(vec![]);
        }
        let names: String = objects.iter().flat_map(|name| name.chars().filter(|c| *c != '\n').chain(['\n'])).collect();
        let output = self.with_input(&["cat-file", "--batch", "--follow-symlinks"], names)?;
        let mut rest = &output[..];
        let mut next = |_| {
            let (header, body) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
            let header = String::from_utf8_lossy(header);
            let size = header.split_whitespace().last().and_then(|size| size.parse::<usize>().ok());
            rest = body.get(size.map_or(0, |size| size + 1)..)?;
            size.filter(|_| header.contains(" blob ")).map(|size| body[..size].to_vec())
        };
        Ok(objects.iter().map(&mut next).collect())
    }
}

/// The records of output that was asked for with `-z`.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// What the `.gitignore` files of one commit say.
#[derive(Default)]
pub struct IgnoreRules(BTreeMap<PathBuf, Gitignore>);

impl IgnoreRules {
    pub fn at(repository: &Repository, commit: &str) -> Result<Self> {
        let listed = repository.bytes(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit])?;
        let files: Vec<_> = records(&listed).map(as_path).filter(|path| path.ends_with(".gitignore")).collect();
        let objects: Vec<_> = files.iter().map(|path| format!("{commit}:{}", path.display())).collect();
        let mut all = BTreeMap::new();
        for (file, content) in files.into_iter().zip(repository.contents(&objects)?) {
            let folder = file.parent().unwrap_or(file);
            let mut rules = GitignoreBuilder::new(folder);
            for line in encoding_rs::UTF_8.decode(&content.unwrap_or_default()).0.lines() {
                // Git passes over a line that it cannot read too.
                drop(rules.add_line(None, line));
            }
            all.insert(folder.to_owned(), rules.build()?);
        }
        Ok(Self(all))
    }

    pub fn ignores(&self, path: &Path, is_a_folder: bool) -> bool {
        // The nearest file that has a say decides.
        let answer = |folder| Some(self.0.get(folder)?.matched_path_or_any_parents(path, is_a_folder));
        path.ancestors().skip(1).filter_map(answer).find(|answer| !answer.is_none()).is_some_and(|it| it.is_ignore())
    }
}

/// As people write a commit's id.
pub fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

/// Runs a git command and returns its output. `name` is for the error.
pub fn finish(command: &duct::Expression, name: &str) -> Result<Vec<u8>> {
    let output =
        command.stdout_capture().stderr_capture().unchecked().run().context("cannot run git; is it installed?")?;
    let said =
        || text::last_lines(&String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()), 12).join("\n");
    ensure!(output.status.success(), "`git {name}` failed: {}", said());
    Ok(output.stdout)
}
