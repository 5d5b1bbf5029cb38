//! Calls to git.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{process, text};

#[derive(Clone, Debug)]
pub struct Repository {
    /// The top of the work tree.
    pub top: PathBuf,
}

impl Repository {
    /// The repository around `folder`. Git is not asked, since the answer is on the way to every command.
    pub fn around(folder: &Path) -> Option<Self> {
        let is_top = |folder: &&Path| folder.join(".git").is_file() || folder.join(".git/HEAD").exists();
        folder.ancestors().find(is_top).map(|top| Self { top: top.to_owned() })
    }

    pub fn command<A: Into<OsString>>(&self, arguments: impl IntoIterator<Item = A>) -> duct::Expression {
        // Looking must not take a lock that a person's own git command would trip over.
        process::tool("git", arguments).dir(&self.top).env("GIT_OPTIONAL_LOCKS", "0").env("LC_ALL", "C")
    }

    pub fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        finish(&self.command(arguments).stdin_null(), arguments[0])
    }

    /// The paths that `git ls-files` gives with these options, from the top of the work tree.
    pub fn files(&self, options: &[&str]) -> Result<Vec<PathBuf>> {
        let listed = self.bytes(&[&["ls-files", "-z"], options].concat())?;
        Ok(listed
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty())
            .map(|path| OsStr::from_bytes(path).into())
            .collect())
    }
}

/// Runs a git command and returns its output. `name` is for the error.
pub fn finish(command: &duct::Expression, name: &str) -> Result<Vec<u8>> {
    let output =
        command.stdout_capture().stderr_capture().unchecked().run().context("cannot run git; is it installed?")?;
    ensure!(
        output.status.success(),
        "`git {name}` failed: {}",
        text::last_lines(&String::from_utf8_lossy(&output.stderr), 8).join("\n")
    );
    Ok(output.stdout)
}
