//! Where things are: the manifest, its repository and `.verify/`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::manifest::settings::Autonomy;
use crate::manifest::source::Source;
use crate::plan::Plan;
use crate::plan::files::{Files, WorkTree};
use crate::sys::git::Repository;

pub const MANIFEST: &str = "features.toml";
pub const STATE_FILE: &str = "STATE.md";
pub const OWN_FOLDER: &str = ".verify";

#[derive(Clone, Debug)]
pub struct Project {
    /// The manifest's folder.
    pub root: PathBuf,
    /// The manifest's file name.
    pub manifest: String,
    pub repository: Option<Repository>,
}

impl Project {
    /// Takes the manifest that was named, or else `features.toml` here or above.
    pub fn find(manifest: Option<&Path>) -> Result<Self> {
        let here = std::env::current_dir().context("cannot read the current folder")?;
        let path = match manifest {
            Some(path) if path.is_dir() => here.join(path).join(MANIFEST),
            Some(path) => here.join(path),
            None => {
                here.ancestors().map(|folder| folder.join(MANIFEST)).find(|path| path.exists()).with_context(|| {
                    format!(
                        "there is no {MANIFEST} in {} or above it\nhelp: write one, or name it with `--features`",
                        here.display()
                    )
                })?
            }
        };
        ensure!(path.exists(), "cannot read {}: there is no such file", manifest.unwrap_or(&path).display());
        let root = path.parent().unwrap_or(&here).canonicalize()?;
        let manifest = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { repository: Repository::around(&root), root, manifest })
    }

    pub fn plan(&self) -> Result<Plan> {
        Plan::load_to_run(&WorkTree(&self.root), &self.manifest)
    }

    /// The manifest's `[autonomy]`, which hooks need quickly, and even while the rest is broken.
    pub fn autonomy(&self) -> Autonomy {
        let source = WorkTree(&self.root)
            .read(&self.manifest)
            .ok()
            .and_then(|bytes| Source::decode(&self.manifest, &bytes).ok());
        source
            .filter(|source| source.text.contains("autonomy"))
            .and_then(|source| Autonomy::alone(&source))
            .unwrap_or_default()
    }

    /// The folder whose files are "this code".
    pub fn top(&self) -> &Path {
        self.repository.as_ref().map_or(&self.root, |repository| &repository.top)
    }

    /// The manifest's folder as git spells it, which is empty at the top.
    pub fn folder(&self) -> String {
        self.root.strip_prefix(self.top()).unwrap_or(&self.root).to_string_lossy().into_owned()
    }

    /// The manifest, from the top of the work tree.
    pub fn manifest_path(&self) -> String {
        Path::new(&self.folder()).join(&self.manifest).to_string_lossy().into_owned()
    }

    /// Tells this manifest's state from that of others in the repository.
    pub fn key(&self) -> String {
        blake3::hash(self.manifest_path().as_bytes()).to_hex()[..8].to_owned()
    }

    /// `.verify/`, made if it is missing.
    pub fn own_folder(&self) -> Result<PathBuf> {
        let folder = self.root.join(OWN_FOLDER);
        let ignore = folder.join(".gitignore");
        if std::fs::read(&ignore).ok().as_deref() != Some(b"*\n") {
            let made = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(ignore, "*\n"));
            made.with_context(|| format!("cannot write to {}", folder.display()))?;
        }
        Ok(folder)
    }
}
