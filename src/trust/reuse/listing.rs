//! Lists every file that a check could read, ignored ones too, each with its stamp.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::path_dependencies::PathDependencies;
use crate::plan::project::OWN_FOLDER;
use crate::trust::stamp::Stamp;

/// A link may lead to a whole disk.
pub const MAX_LINKED_FILES: usize = 200_000;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// From the top of the work tree, through any links. That of a file in a path dependency outside is absolute.
    #[serde(with = "serde_bytes")]
    pub path: Vec<u8>,
    pub stamp: Stamp,
    /// The checks that write it.
    pub writers: Vec<String>,
}

impl Entry {
    fn new(path: PathBuf, metadata: &std::fs::Metadata) -> Self {
        Self { path: path.into_os_string().into_encoded_bytes(), stamp: Stamp::of(metadata), writers: vec![] }
    }

    pub fn path(&self) -> &Path {
        Path::new(std::ffi::OsStr::from_bytes(&self.path))
    }
}

#[derive(Default)]
struct Found {
    files: Vec<Entry>,
    /// Each link to a folder, and where it leads.
    links: Vec<(PathBuf, PathBuf)>,
}

struct Lister<'a> {
    left_out: &'a [PathBuf],
    /// Folders that are listed under another name.
    known: &'a [PathBuf],
    room: AtomicUsize,
}

/// Sorted by path. The error is a link or a dependency behind which there are too many files.
pub fn list(top: &Path, left_out: &[PathBuf], dependencies: &PathDependencies) -> Result<Vec<Entry>, PathBuf> {
    let mut fresh = Lister { left_out, known: &[], room: usize::MAX.into() }.folder(top, Path::new(""));
    let mut found = Found::default();
    let mut known = vec![top.to_owned()];
    let mut room = MAX_LINKED_FILES;
    while !fresh.files.is_empty() {
        let mut links = std::mem::take(&mut fresh.links);
        links.sort();
        let mut declared = dependencies.declared_in(top, &fresh.files);
        declared.retain(|package| !package.starts_with(top));
        let inherited: Vec<_> = declared.iter().flat_map(|package| dependencies.above(package)).collect();
        links.extend(declared.into_iter().chain(inherited).map(|place| (place.clone(), place)));
        found = found.merge(std::mem::take(&mut fresh));
        for (link, target) in links {
            if known.iter().any(|folder| target.starts_with(folder)) {
                continue;
            }
            let lister = Lister { left_out, known: &known, room: room.into() };
            fresh = fresh.merge(lister.place(&target, &link));
            room = Some(lister.room.into_inner()).filter(|room| *room > 0).ok_or(link)?;
            known.push(target);
        }
    }
    found.files.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
    // A file that was named by itself may be in a folder that was named later.
    found.files.dedup_by(|a, b| a.path == b.path);
    Ok(found.files)
}

impl Found {
    fn merge(mut self, mut other: Self) -> Self {
        if other.files.len() > self.files.len() {
            std::mem::swap(&mut self, &mut other);
        }
        self.files.append(&mut other.files);
        self.links.append(&mut other.links);
        self
    }
}

impl Lister<'_> {
    fn place(&self, place: &Path, name: &Path) -> Found {
        match place.metadata() {
            Ok(metadata) if metadata.is_file() => {
                Found { files: vec![Entry::new(name.into(), &metadata)], links: vec![] }
            }
            _ => self.folder(place, name),
        }
    }

    /// `name` is what the listing calls the folder.
    fn folder(&self, folder: &Path, name: &Path) -> Found {
        let mut found = Found::default();
        let mut folders = vec![];
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            if self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(1)).is_err() {
                return found;
            }
            let Ok(kind) = entry.file_type() else { continue };
            let file_name = entry.file_name();
            let path = name.join(&file_name);
            if file_name == ".git" || file_name == OWN_FOLDER || self.left_out.contains(&path) {
                continue;
            }
            if kind.is_dir() {
                folders.extend((!self.known.contains(&entry.path())).then(|| (entry.path(), path)));
                continue;
            }
            // A link counts as the file that it leads to, which may be outside the project.
            let target = kind.is_symlink().then(|| std::fs::metadata(entry.path()).ok()).flatten();
            if target.as_ref().is_some_and(std::fs::Metadata::is_dir) {
                found.links.extend(entry.path().canonicalize().map(|target| (path.clone(), target)));
            }
            if let Some(metadata) = target.filter(std::fs::Metadata::is_file).or_else(|| entry.metadata().ok()) {
                found.files.push(Entry::new(path, &metadata));
            }
        }
        let inner = folders.par_iter().map(|(folder, name)| self.folder(folder, name));
        inner.reduce(Found::default, Found::merge).merge(found)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum How {
    Added,
    Changed,
    Removed,
}

/// Calls `note` for each file that differs, with the writers that it had. The others keep theirs.
pub fn compare(old: Vec<Entry>, new: &mut [Entry], mut note: impl FnMut(&mut Entry, How)) {
    let mut old = old.into_iter().peekable();
    for entry in new {
        while let Some(mut gone) = old.next_if(|it| it.path < entry.path) {
            note(&mut gone, How::Removed);
        }
        match old.next_if(|it| it.path == entry.path) {
            None => note(entry, How::Added),
            Some(was) => {
                entry.writers = was.writers;
                if was.stamp != entry.stamp {
                    note(entry, How::Changed);
                }
            }
        }
    }
    old.for_each(|mut gone| note(&mut gone, How::Removed));
}
