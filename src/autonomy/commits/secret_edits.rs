//! Edits that put a secret into a tracked file. Git has no copy of them, so going back never writes over one.

use std::path::PathBuf;

use anyhow::Result;

use super::{Commits, Point};
use crate::sys::git;
use crate::sys::secrets::files::SET_ASIDE;

/// A file that has made room for its last committed version.
pub struct Moved {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl Commits<'_> {
    /// For when such an edit does harm itself. The work tree must be at `point` in all else.
    pub fn move_secret_edits_aside(&self, point: &Point) -> Result<Vec<Moved>> {
        let edited = self.index().changes(self.project, &point.files)?.withheld;
        let mut moved = vec![];
        for path in &edited {
            let from = git::as_path(path).to_owned();
            let mut to = from.with_added_extension(SET_ASIDE);
            while self.repository.top.join(&to).symlink_metadata().is_ok() {
                to.add_extension(SET_ASIDE);
            }
            std::fs::rename(self.repository.top.join(&from), self.repository.top.join(&to))?;
            moved.push(Moved { from, to });
        }
        self.bring_back(&edited, &point.files)?;
        Ok(moved)
    }

    /// What has been written in a file's place meanwhile stays, and so does its copy.
    pub fn move_back(&self, moved: &[Moved], point: &Point) -> Result<()> {
        for Moved { from, to } in moved {
            let arguments = ["diff", "--quiet", &point.files, "--", &from.to_string_lossy()];
            if self.index().git(&arguments, &[]).is_ok() {
                std::fs::rename(self.repository.top.join(to), self.repository.top.join(from))?;
            }
        }
        Ok(())
    }
}
