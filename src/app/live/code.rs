//! Notices when the code is no longer what the session has built and started.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use crate::plan::project::Project;
use crate::trust::fingerprint::{Drift, Snapshot};

pub struct Code<'a> {
    project: &'a Project,
    snapshot: Snapshot,
    /// What has changed while steps were being taken, and so is the app's data.
    data: BTreeSet<String>,
    /// Tracked files that changed then.
    edited: Vec<String>,
}

impl<'a> Code<'a> {
    pub fn new(project: &'a Project, snapshot: Snapshot) -> Self {
        Self { project, snapshot, data: BTreeSet::from([project.manifest_path()]), edited: vec![] }
    }

    /// For before a call's steps. `outputs` are no code.
    pub fn changed_files(&mut self, outputs: &[PathBuf]) -> Result<Vec<String>> {
        let outputs = outputs.iter().filter_map(|path| path.strip_prefix(self.project.top()).ok());
        self.data.extend(outputs.map(|path| path.display().to_string()));
        let drift = self.look()?;
        let changed = self.edited.drain(..).chain(drift.untracked_and_new()).chain(drift.code.iter().cloned());
        Ok(changed.filter(|file| !self.data.contains(file)).collect())
    }

    /// For after them.
    pub fn note_what_was_written(&mut self) -> Result<()> {
        let drift = self.look()?;
        self.data.extend(drift.untracked_and_new());
        self.edited = drift.code;
        Ok(())
    }

    fn look(&mut self) -> Result<Drift> {
        let now = Snapshot::take(self.project, &[], Some(&self.snapshot))?;
        let drift = now.drift_since(&self.snapshot);
        self.snapshot = now;
        Ok(drift)
    }
}
