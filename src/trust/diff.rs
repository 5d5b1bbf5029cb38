//! How the code differs from a commit's, file by file, for someone to read.

use anyhow::Result;
use similar::TextDiff;

use super::contract::version::Versions;
use super::fingerprint::Snapshot;
use crate::plan::Plan;
use crate::plan::project::{Project, STATE_FILE};
use crate::sys::secrets::files::is_named_as_a_secret;

/// A larger file was made by a tool.
const MAX_BYTES: u64 = 1 << 20;
const DIFF_LIMIT: std::time::Duration = std::time::Duration::from_secs(1);

pub struct ChangedFile {
    pub path: String,
    /// In the unified format. `None` for a file that is a secret, or that no person wrote.
    pub patch: Option<String>,
}

/// Less the manifest and `STATE.md`, which are not the product.
pub fn since(project: &Project, plan: &Plan, snapshot: &Snapshot, commit: &str) -> Result<Vec<ChangedFile>> {
    let Some(repository) = &project.repository else { return Ok(vec![]) };
    let versions = Versions::new(project, repository, snapshot);
    let old = versions.at(commit)?;
    let new = versions.work_tree(plan)?;
    let manifest = project.manifest_path();
    let differences = old.differences(&new, |path| path != manifest && !path.ends_with(STATE_FILE))?;
    let is_small = |path: &str| project.top().join(path).metadata().map_or(true, |it| it.len() <= MAX_BYTES);
    let (readable, others): (Vec<_>, Vec<_>) = differences
        .iter()
        .map(|it| &*it.path)
        .partition(|path| is_small(path) && !is_generated(path) && !is_named_as_a_secret(path.as_ref()));
    let texts = old.texts(readable.iter().copied())?.into_iter().zip(new.texts(readable.iter().copied())?);
    let changed = |(path, (old, new)): (&&str, (String, String))| {
        let is_shown = !old.contains('\0') && !new.contains('\0');
        let patch = || TextDiff::configure().timeout(DIFF_LIMIT).diff_lines(&old, &new).unified_diff().to_string();
        ChangedFile { path: (*path).to_owned(), patch: is_shown.then(patch) }
    };
    let unread = others.into_iter().map(|path| ChangedFile { path: path.to_owned(), patch: None });
    Ok(readable.iter().zip(texts).map(changed).chain(unread).collect())
}

fn is_generated(path: &str) -> bool {
    [".lock", "-lock.json", "-lock.yaml", ".sum", ".min.js", ".min.css", ".map", ".svg"]
        .iter()
        .any(|end| path.ends_with(end))
}
