//! The one owner of stored state: which files there are, where each is kept, and how it is sealed.

mod last_run;
mod ledger;
mod sealed;
mod trials;

use std::path::PathBuf;

use anyhow::Result;
use nix::unistd::{AccessFlags, access};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::last_run::LastRun;
pub use self::ledger::{Accepted, Autonomous, Ledger, Permit, Unseen};

pub use self::sealed::{Sealed, private_hash};
use crate::plan::project::{OWN_FOLDER, Project};
use crate::sys::git::Repository;

#[derive(Clone, Copy)]
pub struct State<'a> {
    project: &'a Project,
}

#[derive(Clone, Copy)]
pub enum StateFile {
    Ledger,
    Trials,
    Claims,
    Journal,
    Work,
    LeftOut,
    LastRun,
    Passes,
    Heartbeat,
    Hashes,
}

#[derive(PartialEq)]
enum Home {
    /// In git's folder, where all work trees share it and deleting `.verify/` does not remove it.
    Repository,
    /// There too, but one for each work tree.
    WorkTree,
    /// In `.verify/`, since it costs only time to lose.
    Cache,
}

impl StateFile {
    /// The names are part of the stored format.
    fn name_and_home(self) -> (&'static str, Home) {
        match self {
            Self::Ledger => ("ledger", Home::Repository),
            Self::Trials => ("trials", Home::Repository),
            Self::Claims => ("board", Home::Repository),
            Self::Journal => ("journal", Home::Repository),
            Self::Work => ("desk", Home::WorkTree),
            Self::LeftOut => ("left-out", Home::WorkTree),
            Self::LastRun => ("result", Home::Cache),
            Self::Passes => ("passes", Home::Cache),
            Self::Heartbeat => ("alive", Home::Cache),
            Self::Hashes => ("hashes", Home::Cache),
        }
    }
}

impl<'a> State<'a> {
    pub fn of(project: &'a Project) -> Self {
        Self { project }
    }

    pub fn open<T: Default + Serialize + DeserializeOwned>(self, file: StateFile) -> Sealed<T> {
        match file.name_and_home().1 {
            Home::Cache => Sealed::replaceable(self.path(file)),
            Home::Repository | Home::WorkTree => Sealed::lasting(self.path(file)),
        }
    }

    /// For a cache that is too large for JSON. One that cannot be read is empty.
    pub fn read_cache<T: Default + DeserializeOwned>(self, file: StateFile) -> T {
        sealed::read_bytes(&self.path(file)).and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
    }

    pub fn write_cache(self, file: StateFile, value: &impl Serialize) -> Result<()> {
        self.project.own_folder()?;
        sealed::write_bytes(&self.path(file), &postcard::to_stdvec(value)?)
    }

    pub fn path(self, file: StateFile) -> PathBuf {
        let project = self.project;
        let (name, home) = file.name_and_home();
        let name = match (file, &home) {
            // Every manifest in a folder sees the same files.
            (StateFile::Hashes, _) => name.to_owned(),
            (_, Home::WorkTree) => {
                let top = blake3::hash(project.top().as_os_str().as_encoded_bytes()).to_hex();
                format!("{name}-{}-{}", &top[..8], project.key())
            }
            _ => format!("{name}-{}", project.key()),
        };
        let in_git = project.repository.as_ref().filter(|_| home != Home::Cache).and_then(|it| in_git(it, &name));
        in_git.unwrap_or_else(|| project.root.join(OWN_FOLDER).join(name))
    }
}

/// An agent's sandbox may make git's folder read-only, and then only state that is there already is kept there.
fn in_git(repository: &Repository, name: &str) -> Option<PathBuf> {
    let folder = repository.common_folder();
    let file = folder.join("verify").join(name);
    // State has a lock file beside it, whichever key wrote it.
    let is_there = || file.exists() || file.with_added_extension("lock").exists();
    (access(&folder, AccessFlags::W_OK).is_ok() || is_there()).then_some(file)
}
