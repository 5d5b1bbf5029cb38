//! The folder for one run's logs and screenshots.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::model::event::LogEnd;
use crate::sys::process::log::Log;

pub struct OutputFolder<'a> {
    pub path: &'a Path,
    /// The manifest's folder.
    pub root: &'a Path,
}

impl OutputFolder<'_> {
    pub fn screenshot(&self, feature: &str) -> PathBuf {
        self.file("screenshots", feature, "png")
    }

    pub fn step_screenshot(&self, feature: &str, number: usize) -> PathBuf {
        self.file(&format!("screenshots/step-{number}"), feature, "png")
    }

    /// The folder of a walk's screens.
    pub fn screens(&self, feature: &str) -> PathBuf {
        self.file("screenshots", feature, "steps")
    }

    pub fn screen(&self, feature: &str, number: usize) -> PathBuf {
        self.screens(feature).join(format!("{number}.png"))
    }

    pub fn log(&self, name: &str) -> Result<Log> {
        let path = self.file("logs", name, "log");
        Log::create(path.clone()).with_context(|| format!("cannot write {}", path.display()))
    }

    /// The last `lines` of what was written after the log had the length `since`.
    pub fn log_end(&self, name: &str, log: &Log, since: usize, lines: usize) -> LogEnd {
        LogEnd { name: name.to_owned(), path: Some(self.relative(&log.path())), lines: log.last_lines(since, lines) }
    }

    /// As reports give it.
    pub fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.root).unwrap_or(path).to_owned()
    }

    /// Users choose the names, and two that differ must not share a file, even where case is ignored.
    fn file(&self, folder: &str, name: &str, extension: &str) -> PathBuf {
        let safe: String =
            name.chars().take(50).map(|c| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' }).collect();
        let is_exact = safe == name && safe == safe.to_lowercase() && !safe.starts_with('.');
        let stem = if is_exact {
            safe
        } else {
            format!("{}-{}", safe.trim_start_matches('.'), &blake3::hash(name.as_bytes()).to_hex()[..6])
        };
        self.path.join(folder).join(format!("{stem}.{extension}"))
    }
}
