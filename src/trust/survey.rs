//! Stamps what the fingerprint leaves out and a check still depends on: ignored files, and the tools on PATH.

use std::path::{Path, PathBuf};

use globset::GlobSet;
use rayon::prelude::*;

use super::fingerprint::Snapshot;
use super::stamp::Stamp;
use crate::project::OWN_FOLDER;

/// A set of files, summed up so that any change to it shows.
#[derive(Clone, Default)]
pub struct Sum {
    digest: u128,
    /// The one that changed last.
    pub newest: Option<(Stamp, PathBuf)>,
}

impl Sum {
    fn of(path: &Path, stamp: Stamp) -> Self {
        let mut hasher = blake3::Hasher::new();
        stamp.feed(hasher.update(path.as_os_str().as_encoded_bytes()));
        let digest = hasher.finalize().as_bytes().first_chunk().copied().map_or(0, u128::from_le_bytes);
        Self { digest, newest: Some((stamp, path.to_owned())) }
    }

    /// The order does not matter, so folders can be read side by side.
    fn add(&mut self, other: Self) {
        self.digest = self.digest.wrapping_add(other.digest);
        if other.changed() > self.changed() {
            self.newest = other.newest;
        }
    }

    pub fn changed(&self) -> i64 {
        self.newest.as_ref().map_or(0, |(stamp, _)| stamp.changed)
    }

    pub fn digest(&self) -> String {
        format!("{:032x}", self.digest)
    }
}

/// The ignored files of a work tree.
#[derive(Clone, Default)]
pub struct Survey {
    /// Those in folders that a stack's tools write, such as `target/`.
    pub outputs: Sum,
    pub others: Sum,
    /// Those that each set of `inputs` names.
    pub inputs: Vec<Sum>,
}

pub struct Surveyor<'a> {
    pub top: &'a Path,
    /// What these files hold is known, so their stamps do not matter.
    pub snapshot: &'a Snapshot,
    pub left_out: &'a [PathBuf],
    pub output_folders: &'a GlobSet,
    pub inputs: &'a [GlobSet],
    pub includes_outputs: bool,
}

impl Survey {
    fn merge(mut self, other: Self) -> Self {
        self.outputs.add(other.outputs);
        self.others.add(other.others);
        self.inputs.resize(self.inputs.len().max(other.inputs.len()), Sum::default());
        self.inputs.iter_mut().zip(other.inputs).for_each(|(sum, other)| sum.add(other));
        self
    }
}

impl Surveyor<'_> {
    pub fn survey(&self) -> Survey {
        self.folder(Path::new(""), false)
    }

    fn folder(&self, folder: &Path, is_output: bool) -> Survey {
        let (mut survey, mut folders) =
            (Survey { inputs: vec![Sum::default(); self.inputs.len()], ..Survey::default() }, vec![]);
        for entry in std::fs::read_dir(self.top.join(folder)).into_iter().flatten().flatten() {
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            let path = folder.join(&name);
            if name == ".git" || name == OWN_FOLDER {
            } else if kind.is_dir() {
                let is_output = is_output || self.output_folders.is_match(&name);
                folders.extend((self.includes_outputs || !is_output).then_some((path, is_output)));
            } else if (kind.is_symlink() || self.snapshot.find(&path).is_none()) && !self.left_out.contains(&path) {
                // A link counts as what it leads to, which may be outside the project.
                let metadata = if kind.is_symlink() {
                    std::fs::metadata(entry.path()).ok().filter(std::fs::Metadata::is_file)
                } else {
                    None
                };
                let Ok(metadata) = metadata.map_or_else(|| entry.metadata(), Ok) else { continue };
                let sum = Sum::of(&path, Stamp::of(&metadata));
                for (_, inputs) in self.inputs.iter().zip(&mut survey.inputs).filter(|(globs, _)| globs.is_match(&path))
                {
                    inputs.add(sum.clone());
                }
                if is_output { &mut survey.outputs } else { &mut survey.others }.add(sum);
            }
        }
        // A folder's own time is the only trace of a file that was deleted from it.
        if let Some(metadata) = is_output.then(|| self.top.join(folder).metadata().ok()).flatten() {
            survey.outputs.add(Sum { digest: 0, newest: Some((Stamp::of(&metadata), folder.to_owned())) });
        }
        folders
            .par_iter()
            .map(|(path, is_output)| self.folder(path, *is_output))
            .reduce(Survey::default, Survey::merge)
            .merge(survey)
    }
}

/// Every program on PATH outside `top`. A check may reach any of them through a script.
pub fn programs(top: &Path) -> Sum {
    let mut folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .filter_map(|it| it.canonicalize().ok())
        .collect();
    folders.sort();
    folders.dedup();
    // Under WSL, Windows' own folders are on PATH, and are very slow to read.
    folders.retain(|folder| !folder.starts_with(top) && !folder.starts_with("/mnt/c"));
    let mut sum = Sum::default();
    for entry in folders.iter().flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten()) {
        let is_program = |metadata: &std::fs::Metadata| {
            metadata.is_file() && std::os::unix::fs::MetadataExt::mode(metadata) & 0o111 != 0
        };
        if let Some(metadata) = entry.path().metadata().ok().filter(is_program) {
            sum.add(Sum::of(&entry.path(), Stamp::of(&metadata)));
        }
    }
    sum
}
