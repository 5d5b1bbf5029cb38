//! The fingerprint: one hash of the content of a project's tracked and unignored files.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::stamp::Stamp;
use crate::plan::project::{OWN_FOLDER, Project, STATE_FILE};
use crate::sys::git::{self, Repository, as_path};
use crate::trust::state::{State, StateFile};

/// Below this many files, reading them all is as quick as remembering them.
const WORTH_CACHING: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// Sorted by path.
    files: Vec<File>,
    /// Whether any file had to be read.
    #[serde(skip)]
    has_news: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct File {
    /// From the top of the work tree.
    #[serde(with = "serde_bytes")]
    path: Vec<u8>,
    kind: Kind,
    /// `None` if it was written so recently that another write might not change it.
    stamp: Option<Stamp>,
    #[serde(with = "serde_bytes")]
    pub hash: [u8; 32],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Kind {
    Tracked,
    Untracked,
    /// In a submodule, or in another repository inside this one.
    Nested,
}

type Listed = (Vec<u8>, Kind);

/// How one snapshot differs from an earlier one.
#[derive(Default)]
pub struct Drift {
    /// A verdict on the code before says nothing about these.
    pub code: Vec<String>,
    /// Untracked, and changed or removed.
    pub untracked: Vec<String>,
    /// Untracked, and new.
    pub appeared: Vec<String>,
}

impl Drift {
    /// An untracked file is code like any other, unless it is known as `data` that runs write.
    pub fn tell_code_from(&mut self, data: &BTreeSet<String>) {
        self.code.extend(self.untracked.extract_if(.., |file| !data.contains(file)));
    }

    pub fn has_only_data_and_new_files(&self) -> bool {
        self.code.is_empty() && self.untracked_and_new().next().is_some()
    }

    pub fn untracked_and_new(&self) -> impl Iterator<Item = String> {
        self.untracked.iter().chain(&self.appeared).cloned()
    }
}

impl File {
    pub fn path(&self) -> &Path {
        as_path(&self.path)
    }
}

impl Snapshot {
    /// `reports` are left out. Files that have not changed since `earlier`, or else since the last run, are not read.
    pub fn take(project: &Project, reports: &[PathBuf], earlier: Option<&Self>) -> Result<Self> {
        let top = project.top();
        let now = SystemTime::now();
        let mut cached = None;
        // Git looks for new files while the known ones are checked.
        let (listed, (earlier, is_unchanged)) = std::thread::scope(|scope| {
            let listing = scope.spawn(|| list(project, reports));
            let earlier = earlier.unwrap_or_else(|| cached.insert(State::of(project).read_cache(StateFile::Hashes)));
            let check = |file: &File| {
                file.stamp.is_some()
                    && top.join(file.path()).symlink_metadata().ok().map(|it| Stamp::of(&it)) == file.stamp
            };
            let is_unchanged: Vec<_> = in_parallel(&earlier.files, check);
            (listing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), (earlier, is_unchanged))
        });
        let mut files = vec![];
        let mut unknown = vec![];
        let mut known = earlier.files.iter().zip(is_unchanged).peekable();
        for (path, kind) in listed? {
            while known.next_if(|(file, _)| file.path < path).is_some() {}
            match known.next_if(|(file, is_unchanged)| *is_unchanged && file.path == path) {
                Some((file, _)) => files.push(File { path, kind, stamp: file.stamp, hash: file.hash }),
                None => unknown.push((path, kind)),
            }
        }
        let mut has_news = earlier.has_news;
        for read in in_parallel(&unknown, |listed| read(top, listed, now)) {
            has_news |= read.as_ref().is_ok_and(|files| !files.is_empty());
            files.extend(read?);
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { files, has_news })
    }

    /// Keeps the hashes, so that the next snapshot need not read these files again.
    pub fn cache(&self, project: &Project) -> Result<()> {
        if self.has_news && self.files.len() >= WORTH_CACHING {
            State::of(project).write_cache(StateFile::Hashes, self)?;
        }
        Ok(())
    }

    pub fn find(&self, path: &Path) -> Option<&File> {
        self.files
            .binary_search_by(|file| file.path[..].cmp(path.as_os_str().as_bytes()))
            .ok()
            .map(|index| &self.files[index])
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter()
    }

    /// The paths that a commit of everything would hold.
    pub fn committable(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter(|file| file.kind != Kind::Nested).filter_map(|file| str::from_utf8(&file.path).ok())
    }

    pub fn fingerprint(&self) -> String {
        digest(self.files.iter())
    }

    pub fn drift_since(&self, earlier: &Self) -> Drift {
        let changed = earlier.files.iter().filter(|was| self.find(was.path()).is_none_or(|is| is.hash != was.hash));
        let name = |file: &File| file.path().display().to_string();
        let mut drift = Drift::default();
        for file in changed {
            if file.kind == Kind::Tracked { &mut drift.code } else { &mut drift.untracked }.push(name(file));
        }
        for file in self.files.iter().filter(|is| earlier.find(is.path()).is_none()) {
            if file.kind == Kind::Tracked { &mut drift.code } else { &mut drift.appeared }.push(name(file));
        }
        drift
    }
}

pub fn digest<'a>(files: impl Iterator<Item = &'a File>) -> String {
    // One long input hashes several times faster than many short ones.
    let mut all = vec![];
    for file in files {
        all.extend_from_slice(&file.path);
        all.push(0);
        all.extend_from_slice(&file.hash);
    }
    blake3::hash(&all).to_hex().to_string()
}

/// Starting threads costs more than a few files do.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < 200 { items.iter().map(work).collect() } else { items.par_iter().map(work).collect() }
}

/// Sorted by path.
fn list(project: &Project, reports: &[PathBuf]) -> Result<Vec<Listed>> {
    let top = project.top();
    let bytes = |path: &Path| path.strip_prefix(top).unwrap_or(path).as_os_str().as_bytes().to_vec();
    let mut listed = project.repository.as_ref().map(list_repository).transpose()?.unwrap_or_default();
    let folder = project.root.strip_prefix(top)?;
    // A project that its repository ignores as a whole is still code.
    if !listed.iter().any(|(path, _)| as_path(path).starts_with(folder)) {
        listed.extend(list_folder(&project.root).map(|path| (bytes(&path), Kind::Untracked)));
    }
    listed.push((bytes(&project.root.join(&project.manifest)), Kind::Untracked));
    listed.sort();
    listed.dedup_by(|later, first| later.0 == first.0);
    let left_out: Vec<_> = reports.iter().chain([&project.root.join(STATE_FILE)]).map(|path| bytes(path)).collect();
    let own = bytes(&project.root.join(OWN_FOLDER).join(""));
    listed.retain(|(path, _)| !left_out.contains(path) && !as_path(path).starts_with(as_path(&own)));
    Ok(listed)
}

fn list_repository(repository: &Repository) -> Result<Vec<Listed>> {
    let output = repository.bytes(&["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"])?;
    // Each record starts with a letter and a space, and `?` marks an untracked file.
    let entry =
        |(tag, path): (&[u8], &[u8])| (path.to_vec(), if tag == b"? " { Kind::Untracked } else { Kind::Tracked });
    Ok(git::records(&output).filter_map(|record| record.split_at_checked(2)).map(entry).collect())
}

fn list_folder(root: &Path) -> impl Iterator<Item = PathBuf> {
    let is_kept =
        |entry: &ignore::DirEntry| ![".git", OWN_FOLDER, "node_modules"].iter().any(|name| entry.file_name() == *name);
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .parents(false)
        .ignore(false)
        .require_git(false)
        .filter_entry(is_kept)
        .build();
    walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir())).map(ignore::DirEntry::into_path)
}

/// One file, none if it is gone, or all those of a repository that stands in its place.
fn read(top: &Path, (path, kind): &Listed, now: SystemTime) -> Result<Vec<File>> {
    let whole = top.join(as_path(path));
    let Ok(metadata) = whole.symlink_metadata() else { return Ok(vec![]) };
    if !metadata.is_dir() {
        let stamp = Some(Stamp::of(&metadata)).filter(|stamp| stamp.reliable_from() < now);
        return Ok(vec![File { path: path.clone(), kind: *kind, stamp, hash: hash_file(&whole, &metadata) }]);
    }
    let mut files = vec![];
    for (inner, _) in Repository::at(&whole).as_ref().map(list_repository).transpose()?.unwrap_or_default() {
        files.extend(read(
            top,
            &(as_path(path).join(as_path(&inner)).into_os_string().into_encoded_bytes(), Kind::Nested),
            now,
        )?);
    }
    Ok(files)
}

fn hash_file(path: &Path, metadata: &Metadata) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    let read = if metadata.is_symlink() {
        std::fs::read_link(path).map(|target| _ = hasher.update(b"link ").update(target.as_os_str().as_bytes()))
    } else if metadata.is_file() {
        hasher.update(if metadata.mode() & 0o100 == 0 { b"file " } else { b"exec " });
        std::fs::File::open(path).and_then(|file| hasher.update_reader(file).map(drop))
    } else {
        Ok(())
    };
    // What cannot be read still counts, by when it last changed.
    if read.is_err() {
        Stamp::of(metadata).feed(&mut hasher);
    }
    hasher.finalize().into()
}
