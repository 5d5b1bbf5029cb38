//! Where a plan's files come from: the work tree, or a commit.

use std::io;
use std::path::Path;

use crate::manifest::source::MAX_BYTES;
use crate::sys::files;

/// Paths are relative to the manifest's folder.
pub trait Files {
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The names in a folder, sorted; none if it is missing.
    fn list(&self, folder: &str) -> Vec<String>;
}

pub struct WorkTree<'a>(pub &'a Path);

impl Files for WorkTree<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        files::read_up_to(&self.0.join(path), MAX_BYTES)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }
}

/// The work tree, with another text for its manifest.
pub struct WithManifest<'a> {
    pub files: WorkTree<'a>,
    pub name: &'a str,
    pub text: &'a str,
}

impl Files for WithManifest<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if path == self.name { Ok(self.text.into()) } else { self.files.read(path) }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.files.list(folder)
    }
}
