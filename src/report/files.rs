//! Writes the reports that go to files, and nothing else ever over a file.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{html, junit};
use crate::model::report::Report;
use crate::sys::files;

/// Both kinds of report show what they are within this many bytes.
const HEAD_BYTES: u64 = 1024;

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
        let mut head = vec![];
        let read = std::fs::File::open(&self.path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
        if read.is_err() {
            return !self.path.exists();
        }
        let head = String::from_utf8_lossy(&head);
        let after_declaration = head.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>"));
        match self.format {
            _ if head.is_empty() => true,
            Format::Junit => after_declaration.map_or(&*head, |(_, rest)| rest).trim_start().starts_with("<testsuite"),
            Format::Html => head.contains("Content-Security-Policy") && head.contains("<title>verify: "),
        }
    }
}
