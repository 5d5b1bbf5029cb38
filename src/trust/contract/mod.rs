//! Compares two versions of a project, and lists every change that is not on the short list of harmless ones.

mod assertions;
mod blankets;
mod commands;
mod configuration;
mod harmless;
mod new_skips;
mod section;
mod settings_files;
mod steps;
mod term;
pub mod terms;
mod test_files;
#[cfg(test)]
mod tests;
pub mod version;

use std::collections::BTreeMap;

use anyhow::Result;
use globset::{GlobBuilder, GlobSet};

pub use self::commands::texts_behind;
use self::terms::{FeatureTerms, Terms};
pub use self::test_files::digest as test_digest;
use self::version::Version;
use crate::model::report::Change;
use crate::plan::scripts::join;
use crate::sys::text;

#[derive(Clone)]
pub struct Weakening {
    subject: String,
    /// Which part of the subject it is about.
    aspect: String,
    message: String,
    /// Differs for any other change, so that an approval covers this one alone.
    exactly: String,
}

impl Weakening {
    pub fn new(subject: impl Into<String>, aspect: &str, message: &str, exactly: &str) -> Self {
        Self {
            subject: subject.into(),
            aspect: aspect.to_owned(),
            message: message.to_owned(),
            exactly: exactly.to_owned(),
        }
    }

    /// Names the base, before the details that follow a colon.
    pub fn since(mut self, base: &str) -> Self {
        let end = self.message.find(": ").unwrap_or(self.message.len());
        self.message.insert_str(end, &format!(" since {base}"));
        self
    }

    pub fn topic(&self) -> (String, String) {
        (self.subject.clone(), self.aspect.clone())
    }

    pub fn into_change(self) -> Change {
        let id =
            blake3::hash([&*self.subject, &self.aspect, &self.exactly].join("\0").as_bytes()).to_hex()[..20].to_owned();
        Change { subject: text::excerpt(&self.subject, 200), message: text::excerpt(&self.message, 600), id }
    }
}

/// `bound` are features that count as part of `old`.
pub fn compare(old: &Version, new: &Version, bound: &BTreeMap<String, FeatureTerms>) -> Result<Vec<Weakening>> {
    // Without a manifest, nothing had been agreed.
    let Some(old_plan) = old.plan() else { return Ok(vec![]) };
    let mut terms = Terms::of(old_plan);
    terms.features.extend(bound.clone());
    let mut found = terms.weakenings(&new.plan().map(Terms::of).unwrap_or_default());
    found.extend(commands::compare(old, new, old_plan)?);
    found.extend(configuration::compare(old, new, old_plan)?);
    found.extend(settings_files::compare(old, new, old_plan)?);
    found.extend(blankets::compare(old, new, old_plan)?);
    found.extend(test_files::compare(old, new, old_plan)?);
    Ok(found.into_iter().map(|weakening| weakening.since(old.name())).collect())
}

/// As in `.gitignore`, `*` stays within one folder, and a folder's name covers all that is in it.
pub fn globs<'a>(folder: &str, patterns: impl IntoIterator<Item = &'a String>) -> GlobSet {
    let folder = globset::escape(folder);
    let spellings = |pattern: &String| {
        let anywhere = (!pattern.trim_end_matches('/').contains('/') && pattern.contains('*'))
            .then(|| join(&folder, &format!("**/{pattern}")));
        [join(&folder, pattern), join(&folder, &format!("{pattern}/**"))].into_iter().chain(anywhere)
    };
    exact_globs(patterns.into_iter().flat_map(spellings))
}

pub fn exact_globs(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> GlobSet {
    let compiled = patterns
        .into_iter()
        .filter_map(|pattern| GlobBuilder::new(pattern.as_ref()).literal_separator(true).build().ok());
    GlobSet::new(compiled).unwrap_or_default()
}
