//! The fingerprint: one hash of the content of a project's tracked and unignored files.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use rayon::prelude::*;

use crate::git::Repository;
use crate::project::{OWN_FOLDER, Project};

pub const STATE_FILE: &str = "STATE.md";

pub struct Snapshot {
    /// Sorted by path.
    files: Vec<File>,
}

struct File {
    /// From the top of the work tree.
    path: PathBuf,
    is_tracked: bool,
    /// `None` if it was written so recently that another write might not change its times.
    stamp: Option<Stamp>,
    hash: blake3::Hash,
}

/// Changes whenever a file does. The change time is in it, which no program can set back.
#[derive(Clone, Copy, PartialEq)]
struct Stamp([i64; 6]);

/// How one snapshot differs from an earlier one. New untracked files are a run's output, and are not listed.
#[derive(Default)]
pub struct Drift {
    pub tracked: Vec<String>,
    pub untracked: Vec<String>,
}

impl Snapshot {
    /// `reports` are left out. Files that have not changed since `earlier` are not read again.
    pub fn take(project: &Project, reports: &[PathBuf], earlier: Option<&Self>) -> Result<Self> {
        let (top, now) = (project.top(), SystemTime::now());
        let mut listed = vec![];
        if let Some(repository) = &project.repository {
            list_repository(repository, Path::new(""), &mut listed)?;
        }
        let folder = project.root.strip_prefix(top)?;
        // A project that its repository ignores as a whole is still code.
        if !listed.iter().any(|(path, _)| path.starts_with(folder)) {
            listed.extend(list_folder(&project.root).map(|path| (folder.join(path), false)));
        }
        listed.push((folder.join(&project.manifest), false));
        listed.sort_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()).then(b.1.cmp(&a.1)));
        listed.dedup_by(|later, first| later.0 == first.0);
        let state = project.root.join(STATE_FILE);
        let left_out: BTreeSet<_> =
            reports.iter().chain([&state]).filter_map(|path| path.strip_prefix(top).ok()).collect();
        let read = |(path, is_tracked): (PathBuf, bool)| {
            if left_out.contains(&*path) || path.iter().any(|part| part == OWN_FOLDER) {
                return None;
            }
            let whole = top.join(&path);
            let metadata = whole.symlink_metadata().ok().filter(|metadata| !metadata.is_dir())?;
            let stamp = Stamp::of(&metadata, now);
            let known =
                earlier.and_then(|earlier| earlier.find(&path)).filter(|file| stamp.is_some() && file.stamp == stamp);
            Some(File {
                hash: known.map_or_else(|| hash_file(&whole, &metadata), |file| file.hash),
                path,
                is_tracked,
                stamp,
            })
        };
        Ok(Self { files: listed.into_par_iter().with_min_len(64).filter_map(read).collect() })
    }

    fn find(&self, path: &Path) -> Option<&File> {
        self.files
            .binary_search_by(|file| file.path.as_os_str().cmp(path.as_os_str()))
            .ok()
            .map(|index| &self.files[index])
    }

    pub fn fingerprint(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for file in &self.files {
            hasher.update(file.path.as_os_str().as_encoded_bytes()).update(b"\0").update(file.hash.as_bytes());
        }
        hasher.finalize().to_hex().to_string()
    }

    pub fn drift_since(&self, earlier: &Self) -> Drift {
        let changed = earlier.files.iter().filter(|was| self.find(&was.path).is_none_or(|is| is.hash != was.hash));
        let added = self.files.iter().filter(|is| is.is_tracked && earlier.find(&is.path).is_none());
        let mut drift = Drift::default();
        for file in changed.chain(added) {
            if file.is_tracked { &mut drift.tracked } else { &mut drift.untracked }
                .push(file.path.display().to_string());
        }
        drift
    }
}

impl Stamp {
    fn of(metadata: &Metadata, now: SystemTime) -> Option<Self> {
        let changed = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
        let tick = if changed.subsec_nanos() == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) };
        let (size, inode) = (metadata.size().cast_signed(), metadata.ino().cast_signed());
        (SystemTime::UNIX_EPOCH + changed + tick < now).then(|| {
            Self([size, inode, metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()])
        })
    }
}

/// Adds each file, and whether it is tracked. Submodules and nested repositories are followed.
fn list_repository(repository: &Repository, prefix: &Path, listed: &mut Vec<(PathBuf, bool)>) -> Result<()> {
    // Each entry starts with a letter and a space, and `?` marks an untracked one.
    for entry in repository.files(&["-t", "--cached", "--others", "--exclude-standard"])? {
        let (tag, path) = entry.as_os_str().as_encoded_bytes().split_at(2);
        let path = Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path));
        let top = repository.top.join(path);
        if path.extension().is_none() && top.join(".git").exists() && !top.is_symlink() {
            list_repository(&Repository { top }, &prefix.join(path), listed)?;
        } else {
            listed.push((prefix.join(path), tag != b"? "));
        }
    }
    Ok(())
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
    walk.flatten().filter_map(move |entry| entry.path().strip_prefix(root).ok().map(Path::to_owned))
}

fn hash_file(path: &Path, metadata: &Metadata) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    let read = if metadata.is_symlink() {
        std::fs::read_link(path).map(|target| _ = hasher.update(b"link ").update(target.as_os_str().as_encoded_bytes()))
    } else if metadata.is_file() {
        hasher.update(if metadata.mode() & 0o100 == 0 { b"file " } else { b"exec " });
        std::fs::File::open(path).and_then(|file| hasher.update_reader(file).map(drop))
    } else {
        Ok(())
    };
    // What cannot be read still counts, by when it last changed.
    if read.is_err() {
        hasher.update(&metadata.ctime().to_le_bytes()).update(&metadata.ctime_nsec().to_le_bytes());
    }
    hasher.finalize()
}
