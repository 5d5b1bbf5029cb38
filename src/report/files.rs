//! Writes the reports that go to files, and nothing else ever over a file.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use regex::Regex;

use super::{html, junit};
use crate::model::report::Report;
use crate::sys::files;

/// A JUnit report is read whole, since another tool may have added its own results to one.
const MAX_JUNIT_BYTES: usize = 256 << 20;
const HTML_HEAD_BYTES: usize = 1024;
const HTML_HEAD: &str =
    r#"(?s)\A<!doctype html>.*content="default-src 'none'; .*<title>verify: (done|failed|held|partial|error)</title>"#;

#[derive(Clone, Copy)]
pub enum Format {
    Junit,
    Html,
}

pub struct ReportFile {
    pub path: PathBuf,
    pub format: Format,
}

impl ReportFile {
    /// A run that is killed must not leave the last one's green report standing.
    pub fn mark_unfinished(&self) -> Result<()> {
        if files::is_stream(&self.path) {
            return Ok(());
        }
        self.write(&Report::error("this run has not finished"), Path::new(""))
    }

    /// `root` is the manifest's folder.
    pub fn write(&self, report: &Report, root: &Path) -> Result<()> {
        let is_a_stream = files::is_stream(&self.path);
        ensure!(
            is_a_stream || self.may_be_replaced(),
            "{} is not an earlier report, and is left as it is\nhelp: give the report another name",
            self.path.display()
        );
        let content = match self.format {
            Format::Junit => junit::render(report),
            Format::Html => html::render(report, root).map(String::into_bytes),
        };
        let written = content.and_then(|content| files::write_atomically(&self.path, &content));
        if written.is_err() && !is_a_stream {
            // Emptying works even on a full disk, or in a folder that is read-only.
            drop(std::fs::File::options().write(true).truncate(true).open(&self.path));
            drop(std::fs::remove_file(&self.path));
        }
        written
    }

    fn may_be_replaced(&self) -> bool {
        let limit = match self.format {
            Format::Junit => MAX_JUNIT_BYTES,
            Format::Html => HTML_HEAD_BYTES,
        };
        let Ok(content) = files::read_up_to(&self.path, limit) else { return !self.path.exists() };
        let content = String::from_utf8_lossy(&content);
        match self.format {
            _ if content.is_empty() => true,
            Format::Junit => junit::is_own(&content),
            Format::Html => Regex::new(HTML_HEAD).is_ok_and(|head| head.is_match(&content)),
        }
    }
}
