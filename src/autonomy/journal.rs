//! The journal: one line for each thing that `verify stats` counts.

use std::io::Write;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Time;
use super::work_state::WorkState;
use crate::plan::project::Project;
use crate::trust::state::{LastRun, State, StateFile};

const FORMAT: u32 = 1;
/// A full journal replaces the one before it, so there are at most two.
const MAX_BYTES: u64 = 4 << 20;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    /// A cycle of the loop, or a turn of a session. What was not measured is `None`.
    Turn {
        seconds: Option<u64>,
        tokens: Option<u64>,
    },
    Calls {
        calls: u64,
        repeats: u64,
    },
    Segment {
        seconds: u64,
    },
    Proven {
        feature: String,
    },
    /// A second try ended as an earlier one did.
    Stuck {
        feature: String,
    },
    Held {
        feature: String,
    },
    /// A person released it.
    Released {
        feature: String,
    },
}

#[derive(Serialize, Deserialize)]
struct Line {
    format: u32,
    at: Time,
    entry: Entry,
}

/// Only statistics depend on it, so a journal that cannot be written stops nothing.
pub fn add(project: &Project, entry: Entry) {
    let path = State::of(project).path(StateFile::Journal);
    if path.metadata().is_ok_and(|it| it.len() > MAX_BYTES) {
        drop(std::fs::rename(&path, path.with_extension("old")));
    }
    let line = serde_json::to_string(&Line { format: FORMAT, at: super::now(), entry }).unwrap_or_default() + "\n";
    drop(path.parent().map(std::fs::create_dir_all));
    drop(
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .and_then(|mut file| file.write_all(line.as_bytes())),
    );
}

/// Notes those of `proven` that are news, even if it was the agent's own run of the gate that first saw them pass.
pub fn credit<'a>(project: &Project, proven: impl Iterator<Item = &'a String>) -> Result<()> {
    WorkState::of(project).update(|work| {
        for feature in proven.filter(|id| work.accounted_for.insert((*id).clone())) {
            add(project, Entry::Proven { feature: feature.clone() });
        }
    })
}

/// What was proven before an agent began is not its achievement.
pub fn disregard_proven(project: &Project) -> Result<()> {
    let earlier = LastRun::of(project).read().ever_proven;
    WorkState::of(project).update(|work| work.accounted_for.extend(earlier))
}

/// For a checkpoint or a resume point. Only autonomous work has segments.
pub fn end_segment(project: &Project, now: Time) -> Result<()> {
    WorkState::of(project).update(|work| {
        let last = std::mem::replace(&mut work.segment_began, now);
        if let Some(started) = work.runs.values().map(|run| run.started).min() {
            add(project, Entry::Segment { seconds: now.saturating_sub(last.max(started)) });
        }
    })
}

pub fn read(project: &Project) -> Vec<Entry> {
    let path = State::of(project).path(StateFile::Journal);
    let bytes = [path.with_extension("old"), path].map(|path| std::fs::read(path).unwrap_or_default()).concat();
    let lines = bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Line>(line).ok());
    lines.filter(|line| line.format == FORMAT).map(|line| line.entry).collect()
}
