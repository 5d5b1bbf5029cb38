//! Puts the work tree into an index, less the new files that must stay out of git.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::left_out::{Filter, LeftOut};
use super::secret_files::is_named_as_a_secret;
use crate::plan::project::Project;
use crate::sys::git::{self, Repository};

/// The repository's own index, or a copy of it.
pub struct Index<'a> {
    repository: &'a Repository,
    copy: Option<TempDir>,
}

/// The files that `HEAD` does not have.
#[derive(Default)]
pub struct NewFiles {
    pub taken: Vec<Vec<u8>>,
    pub refused: Vec<Vec<u8>>,
    pub left_out: LeftOut,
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

    /// Says what was left out.
    pub fn stage(&self, project: &Project) -> Result<LeftOut> {
        let new = self.new_files(project)?;
        // An agent may have staged them itself.
        self.git(&["update-index", "--force-remove", "-z", "--stdin"], &new.refused)?;
        self.git(&["add", "--update"], &[])?;
        self.git(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &new.taken)?;
        Ok(new.left_out)
    }

    pub fn new_files(&self, project: &Project) -> Result<NewFiles> {
        let known = self.files_at("HEAD")?;
        let mut listed = self.paths(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        // A repository inside this one is listed as a folder.
        for path in &mut listed {
            path.pop_if(|last| *last == b'/');
        }
        listed.retain(|path| !known.contains(path));
        let mut new = NewFiles::default();
        if listed.is_empty() {
            return Ok(new);
        }
        let filter = Filter::new(project, self.repository, &known)?;
        let gone = LazyCell::new(|| self.gone());
        for path in listed {
            match filter.judge(git::as_path(&path)) {
                Some((name, reason)) if !self.was_moved(&path, &gone) => {
                    new.left_out.insert(name, reason);
                    new.refused.push(path);
                }
                _ => new.taken.push(path),
            }
        }
        Ok(new)
    }

    /// None, before the first commit.
    pub fn files_at(&self, commit: &str) -> Result<BTreeSet<Vec<u8>>> {
        let Some(commit) = self.repository.commit(commit) else { return Ok(BTreeSet::new()) };
        Ok(self.paths(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", &commit])?.into_iter().collect())
    }

    /// The files that `HEAD` has and the work tree has not.
    fn gone(&self) -> Vec<Gone> {
        let deleted = self.paths(&["diff-index", "-z", "--name-only", "--no-renames", "--diff-filter=D", "HEAD"]);
        let deleted = deleted.unwrap_or_default();
        let objects: Vec<_> = deleted.iter().flat_map(|path| [b"HEAD:", &path[..], b"\n"].concat()).collect();
        let answers = self.repository.with_input(&["cat-file", "--batch-check=%(objectsize) %(objectname)"], objects);
        let gone = |(path, line): (&Vec<u8>, &str)| {
            let (size, id) = line.split_once(' ')?;
            Some(Gone { path: git::as_path(path).to_owned(), size: size.parse().ok()?, id: id.to_owned() })
        };
        deleted.iter().zip(String::from_utf8_lossy(&answers.unwrap_or_default()).lines()).filter_map(gone).collect()
    }

    /// A file that was moved is not new, and leaving it out would take it off the branch.
    fn was_moved(&self, path: &[u8], gone: &[Gone]) -> bool {
        let path = git::as_path(path);
        let size = self.repository.top.join(path).metadata().map_or(0, |it| it.len());
        let id = LazyCell::new(|| self.repository.lines(&["hash-object", "--", &path.to_string_lossy()]).concat());
        // Settings are often edited on the way, and then only their name is the same.
        let is_edited = |old: &Gone| old.path.file_name() == path.file_name() && is_named_as_a_secret(&old.path);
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
