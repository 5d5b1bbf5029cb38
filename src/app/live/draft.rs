//! The steps that have been tried. They are on disk, so they outlast the session that took them.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Browsing, address};
use crate::manifest::tried;
use crate::plan::project::{OWN_FOLDER, Project};
use crate::sys::files::write_atomically;

pub const IDLE_LIMIT: Duration = Duration::from_mins(10);
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Draft {
    format: u32,
    /// The feature that it started from, whose service, device and `allow` apply.
    pub like: Option<String>,
    pub steps: Vec<String>,
    /// How many of them are that feature's.
    inherited: usize,
    /// How many of them passed when they were last walked. The others wait for the code to be mended.
    passed: usize,
    /// The feature that has them as they are here.
    pub kept_as: Option<String>,
    pub browsing: Browsing,
    used: SystemTime,
}

impl Default for Draft {
    fn default() -> Self {
        Self {
            format: FORMAT,
            like: None,
            steps: vec![],
            inherited: 0,
            passed: 0,
            kept_as: None,
            browsing: Browsing::default(),
            used: SystemTime::now(),
        }
    }
}

fn file(project: &Project) -> PathBuf {
    project.root.join(OWN_FOLDER).join(format!("tried-{}.json", address(project).name))
}

impl Draft {
    pub fn read(project: &Project) -> Self {
        std::fs::read(file(project)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn write(&mut self, project: &Project) -> Result<()> {
        self.used = SystemTime::now();
        project.own_folder()?;
        write_atomically(&file(project), &serde_json::to_vec(self)?)
    }

    pub fn forget(project: &Project) {
        drop(std::fs::remove_file(file(project)));
    }

    /// Whether the next step begins another path. `--keep` can still have this one until then.
    pub fn is_over(&self, project: &Project) -> bool {
        let is_old = self.used.elapsed().is_ok_and(|idle| idle >= IDLE_LIMIT);
        is_old || (self.kept_as.is_some() && !address(project).is_taken())
    }

    pub fn begin(&mut self, like: Option<&str>, steps: Vec<String>) {
        let browsing = std::mem::take(&mut self.browsing);
        *self = Self { like: like.map(str::to_owned), inherited: steps.len(), steps, browsing, ..Self::default() };
    }

    /// Drops the last step, or the one that no longer passes.
    pub fn undo(&mut self) -> Option<String> {
        let index = self.passed.min(self.steps.len().checked_sub(1)?);
        self.inherited -= usize::from(index < self.inherited);
        self.kept_as = None;
        Some(self.steps.remove(index))
    }

    /// Takes on the `path` that a call with these `new` steps has left. Gives the steps that had to make way for it.
    pub fn follow(&mut self, path: &[String], new: &[String]) -> Vec<String> {
        self.passed = path.len();
        let shared = self.steps.iter().zip(path).take_while(|(old, new)| old == new).count();
        if shared == path.len() {
            return vec![];
        }
        self.inherited = self.inherited.min(shared);
        self.kept_as = None;
        let old = std::mem::replace(&mut self.steps, path.to_vec());
        old.into_iter().skip(shared).filter(|step| !new.contains(step)).collect()
    }

    /// The steps that passed, as the feature `id` is to have them.
    pub fn path_for(&self, id: &str) -> Vec<String> {
        let foreign = if self.like.as_deref() == Some(id) { 0 } else { self.inherited };
        let own =
            |(index, step): (usize, &String)| if index < foreign { tried::without_claim(step) } else { step.clone() };
        self.steps.iter().take(self.passed).enumerate().map(own).collect()
    }
}
