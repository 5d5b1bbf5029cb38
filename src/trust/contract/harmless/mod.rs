//! Edits to configuration that are understood well enough to be let through.

mod conftest;
mod first_linter;
mod tsconfig;

use anyhow::Result;

pub use self::first_linter::is_a_first_linters;
use super::version::{Difference, Version};

pub enum Reading {
    Harmless,
    /// With what in it weakens a check.
    Weakens(String),
    /// Nothing is known of such a file, so any change counts.
    Unknown,
}

pub fn read(old: &Version, new: &Version, file: &Difference) -> Result<Reading> {
    let name = file.path.rsplit('/').next().unwrap_or_default();
    if name == "conftest.py" {
        Ok(conftest::read(&old.text(&file.path)?, &new.text(&file.path)?))
    } else if name.starts_with("tsconfig") {
        tsconfig::read(old, new, file)
    } else {
        Ok(Reading::Unknown)
    }
}
