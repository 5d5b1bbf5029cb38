//! Work that needs a change to the contract. It waits under a ref, and its feature is held, until a person decides.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::commits::Commits;
use super::cycles;
use super::queue::Claims;
use crate::model::report::Change;
use crate::plan::project::Project;
use crate::trust::state::State;

#[derive(Clone, Serialize, Deserialize)]
pub struct Proposal {
    /// Its ref.
    pub name: String,
    /// Commits that hold the files before the cycle and after it.
    pub start: String,
    pub work: String,
    pub changes: Vec<Change>,
}

impl Proposal {
    /// Deleting its ref turns a proposal down.
    pub fn of(project: &Project, id: &str) -> Option<Self> {
        let proposal = Claims::of(project).read().proposals.remove(id)?;
        project.repository.as_ref()?.commit(&proposal.name).map(|_| proposal)
    }

    /// A line for each file that it changes.
    pub fn outline(&self, project: &Project) -> Result<Vec<String>> {
        Commits::of(project)?.outline_of(&self.start, &self.work)
    }

    /// Brings the work back, and approves exactly its changes. Gives the files that are left with conflicts.
    pub fn accept(self, project: &Project) -> Result<Vec<String>> {
        // A running loop would take the work for its agent's.
        let _no_loop = cycles::lock(project)?;
        let brought = Commits::of(project)?.bring_in(&self.start, &self.work);
        let conflicts = brought.with_context(|| format!("the work could not be brought back from {}", self.name))?;
        State::of(project).approve(self.changes)?;
        Ok(conflicts)
    }
}
