//! The last full run, which `verify status` answers from.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Sealed, State, StateFile};
use crate::model::report::{Report, Verdict};
use crate::plan::project::Project;
use crate::trust::fingerprint::Snapshot;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LastRun {
    /// Kept when the code changes, since its failures are still the latest news.
    pub report: Option<Report>,
    /// Cleared when a run begins, and when a later one fails, so that neither leaves an old pass standing.
    pub stands: bool,
    /// Report files, which are not part of the code.
    pub reports: Vec<PathBuf>,
    /// Features that have had evidence at some time.
    pub ever_proven: BTreeSet<String>,
    /// Untracked files that run after run has written, as an app does its database.
    pub data: BTreeSet<String>,
}

impl LastRun {
    pub fn of(project: &Project) -> Sealed<Self> {
        State::of(project).open(StateFile::LastRun)
    }

    /// Something has failed since, so any better verdict is no longer the news.
    pub fn contradict(&mut self) {
        self.stands &= self.report.as_ref().is_some_and(|last| last.verdict == Verdict::Failed);
    }

    /// The report, if it is about the code as it is now.
    pub fn current(&self, project: &Project) -> Result<Option<&Report>> {
        let Some(report) = self.report.as_ref().filter(|_| self.stands) else { return Ok(None) };
        let snapshot = Snapshot::take(project, &self.reports, None)?;
        // Only a short cut, so a folder that cannot be written to is no error.
        drop(snapshot.cache(project));
        Ok((report.fingerprint == Some(snapshot.fingerprint())).then_some(report))
    }
}
