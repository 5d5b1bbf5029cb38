//! Puts the work tree into an index, less the new files and the edits that must stay out of git.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::left_out::{Filter, LeftOut, Reason};
use crate::plan::project::Project;
use crate::sys::git::{self, Repository};
use crate::sys::secrets::files::is_named_as_a_secret;

/// The repository's own index, or a copy of it.
pub struct Index<'a> {
    repository: &'a Repository,
    copy: Option<TempDir>,
}

/// How the work tree differs from a commit, less the edits that git may have.
#[derive(Default)]
pub struct Changes {
    /// New files.
    pub taken: Vec<Vec<u8>>,
    refused: Vec<Vec<u8>>,
    /// Files of that commit which have gained a secret.
    pub withheld: Vec<Vec<u8>>,
    left_out: LeftOut,
}

struct Gone {
    path: PathBuf,
    size: u64,
    id: String,
}

impl<'a> Index<'a> {
    pub fn real(repository: &'a Repository) -> Self {
        Self { repository, copy: None }
    }

    /// A copy of the real index spares git from reading every file.
    pub fn copy(repository: &'a Repository) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let real = repository.git_folder().join("index");
        let copy = folder.path().join("index");
        if let Ok(modified) = real.metadata().and_then(|it| it.modified()) {
            std::fs::copy(real, &copy)?;
            // Its time tells git which entries to doubt.
            std::fs::File::options().write(true).open(copy)?.set_modified(modified)?;
        }
        Ok(Self { repository, copy: Some(folder) })
    }

    /// `paths` go to stdin. A signal that cut git short could leave its lock behind, so it gets a process group.
    pub fn git(&self, arguments: &[&str], paths: &[Vec<u8>]) -> Result<Vec<u8>> {
        let copy = self.copy.as_ref().map(|folder| folder.path().join("index"));
        let input: Vec<_> = paths.iter().flat_map(|path| path.iter().chain(&[0])).copied().collect();
        let command = self.repository.command(arguments).env("GIT_LITERAL_PATHSPECS", "1").stdin_bytes(input);
        let command = command.before_spawn(move |command| {
            command.process_group(0).envs(copy.iter().map(|copy| ("GIT_INDEX_FILE", copy)));
            Ok(())
        });
        git::finish(&command, arguments[0])
    }

    pub fn paths(&self, arguments: &[&str]) -> Result<Vec<Vec<u8>>> {
        Ok(git::records(&self.git(arguments, &[])?).map(<[u8]>::to_vec).collect())
    }

    /// For a commit on top of `parent`. Says what was left out.
    pub fn stage(&self, project: &Project, parent: &str) -> Result<LeftOut> {
        let Changes { taken, refused, withheld, left_out } = self.changes(project, parent)?;
        // An agent may have staged them itself. Out of the index, they are not even read.
        self.git(&["update-index", "--force-remove", "-z", "--stdin"], &[&refused[..], &withheld].concat())?;
        self.git(&["add", "--update"], &[])?;
        self.git(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &taken)?;
        if !withheld.is_empty() {
            self.git(&["reset", "--quiet", parent, "--pathspec-file-nul", "--pathspec-from-file=-"], &withheld)?;
        }
        Ok(left_out)
    }

    pub fn changes(&self, project: &Project, parent: &str) -> Result<Changes> {
        let known = self.files_at(parent)?;
        let mut listed = self.paths(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        // A repository inside this one is listed as a folder.
        for path in &mut listed {
            path.pop_if(|last| *last == b'/');
        }
        listed.retain(|path| !known.contains(path));
        let edited = if known.is_empty() { vec![] } else { self.differing(parent, "MT")? };
        let mut changes = Changes::default();
        if listed.is_empty() && edited.is_empty() {
            return Ok(changes);
        }
        let filter = Filter::new(project, self.repository, &known)?;
        let gone = LazyCell::new(|| self.gone(parent));
        for path in listed {
            match filter.judge(git::as_path(&path)) {
                Some((name, reason)) if !self.was_moved(&path, &gone, &filter) => {
                    changes.left_out.insert(name, reason);
                    changes.refused.push(path);
                }
                _ => changes.taken.push(path),
            }
        }
        changes.withheld = self.with_a_new_secret(edited, parent, &filter)?;
        changes.left_out.extend(changes.withheld.iter().map(|path| (filter.name(git::as_path(path)), Reason::Secret)));
        Ok(changes)
    }

    /// Those of `paths` that hold a secret on disk, and do not in `commit`.
    pub fn with_a_new_secret(&self, mut paths: Vec<Vec<u8>>, commit: &str, filter: &Filter) -> Result<Vec<Vec<u8>>> {
        // Few hold any, and only those need be asked of git.
        paths.retain(|path| filter.has_gained_a_secret(git::as_path(path), &[]));
        let objects: Vec<_> = paths.iter().map(|path| format!("{commit}:{}", git::as_path(path).display())).collect();
        let mut committed = self.repository.contents(&objects)?.into_iter();
        paths.retain(|path| {
            filter.has_gained_a_secret(git::as_path(path), &committed.next().flatten().unwrap_or_default())
        });
        Ok(paths)
    }

    /// The files of `commit` that may differ in one of these `ways`, which are git's letters.
    pub fn differing(&self, commit: &str, ways: &str) -> Result<Vec<Vec<u8>>> {
        self.paths(&["diff-index", "-z", "--name-only", "--no-renames", &format!("--diff-filter={ways}"), commit, "--"])
    }

    /// None, before the first commit.
    pub fn files_at(&self, commit: &str) -> Result<BTreeSet<Vec<u8>>> {
        let Some(commit) = self.repository.commit(commit) else { return Ok(BTreeSet::new()) };
        Ok(self.paths(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", &commit])?.into_iter().collect())
    }

    /// The files that `commit` has and the work tree has not.
    fn gone(&self, commit: &str) -> Vec<Gone> {
        let deleted = self.differing(commit, "D").unwrap_or_default();
        let object = |path: &Vec<u8>| [commit.as_bytes(), b":", path, b"\n"].concat();
        let objects: Vec<_> = deleted.iter().flat_map(object).collect();
        let answers = self.repository.with_input(&["cat-file", "--batch-check=%(objectsize) %(objectname)"], objects);
        let gone = |(path, line): (&Vec<u8>, &str)| {
            let (size, id) = line.split_once(' ')?;
            Some(Gone { path: git::as_path(path).to_owned(), size: size.parse().ok()?, id: id.to_owned() })
        };
        deleted.iter().zip(String::from_utf8_lossy(&answers.unwrap_or_default()).lines()).filter_map(gone).collect()
    }

    /// A file that was moved is not new, and leaving it out would take it off the branch.
    fn was_moved(&self, path: &[u8], gone: &[Gone], filter: &Filter) -> bool {
        let path = git::as_path(path);
        let size = self.repository.top.join(path).metadata().map_or(0, |it| it.len());
        let id = LazyCell::new(|| self.repository.lines(&["hash-object", "--", &path.to_string_lossy()]).concat());
        // Settings are often edited on the way, and then only their name is the same.
        let is_edited = |old: &Gone| {
            let content = || self.repository.bytes(&["cat-file", "blob", &old.id]).unwrap_or_default();
            old.path.file_name() == path.file_name()
                && is_named_as_a_secret(&old.path)
                && !filter.has_gained_a_secret(path, &content())
        };
        size > 0 && gone.iter().any(|old| (old.size == size && old.id == *id) || is_edited(old))
    }

    /// Those that are checked out.
    pub fn submodules(&self) -> Result<Vec<(PathBuf, Repository)>> {
        let submodule = |entry: &Vec<u8>| {
            let about = entry.strip_prefix(b"160000 ")?;
            let path = git::as_path(&about[about.iter().position(|byte| *byte == b'\t')? + 1..]);
            Some((path.to_owned(), Repository::at(&self.repository.top.join(path))?))
        };
        Ok(self.paths(&["ls-files", "-z", "--stage"])?.iter().filter_map(submodule).collect())
    }

    pub fn set_submodule(&self, path: &Path, commit: &str) -> Result<()> {
        let entry = [b"160000 ", commit.as_bytes(), b"\t", path.as_os_str().as_encoded_bytes()].concat();
        self.git(&["update-index", "-z", "--index-info"], &[entry]).map(drop)
    }

    pub fn write_tree(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.git(&["write-tree"], &[])?).trim().to_owned())
    }
}
