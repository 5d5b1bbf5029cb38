//! `verify try --keep`: the steps that passed become a feature's path.

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::draft::Draft;
use super::trial::read_manifest;
use crate::app::adopt::first_feature;
use crate::manifest::{Manifest, edit, tried};
use crate::plan::files::{WithManifest, WorkTree};
use crate::plan::project::Project;
use crate::plan::proof::Proof;
use crate::plan::{Plan, criteria};
use crate::sys::files::write_atomically;
use crate::sys::text;

#[derive(Serialize)]
pub struct Kept {
    pub feature: String,
    /// `features.toml:LINE`
    pub location: String,
    pub is_new: bool,
    /// A hint, if a new feature's id may be a slip.
    #[serde(skip)]
    pub similar: Option<String>,
    pub steps: Vec<String>,
    /// Those that the feature had, and has no more.
    pub replaced: Vec<String>,
    /// Why the gate will not take the path as proof, as far as can be told without walking it.
    pub lacks: Vec<String>,
}

pub fn keep(project: &Project, id: &str) -> Result<Kept> {
    let _turn = super::await_turn(project)?;
    let mut draft = Draft::read(project);
    let steps = draft.path_for(id);
    ensure!(!steps.is_empty(), "no step has passed yet, so there is nothing to keep");
    let name = &project.manifest;
    let (bytes, old) = read_manifest(project)?;
    let known = if edit::has_features(&old.text) { Manifest::parse(&old)?.features } else { vec![] };
    let is_new = known.iter().all(|feature| feature.id.name != id);
    let text = if is_new {
        let manifest = first_feature::remove(&old.text, &known);
        tried::with_feature(manifest.as_ref().unwrap_or(&old.text), id, draft.like.as_deref(), &steps)?
    } else {
        tried::with_steps(&old.text, id, &steps)?
    };
    let plan = Plan::load(&WithManifest { files: WorkTree(&project.root), name, text: &text }, name)
        .context("the result would not be valid, so nothing was changed")?;
    let feature = plan.feature(id)?;
    let mut replaced = tried::steps_of(&old.text, id)?;
    replaced.retain(|step| !steps.contains(step));
    if let Some(other) = draft.kept_as.as_ref().filter(|other| *other != id && !replaced.is_empty()) {
        bail!("these steps were kept as `{other}`, and `{id}` has a path of its own, so nothing was changed");
    }
    write_atomically(&project.root.join(name), edit::with_line_ends_of(&bytes, text).as_bytes())?;
    draft.kept_as = Some(id.to_owned());
    draft.write(project)?;

    let unclaimed = criteria::unclaimed(feature).into_iter();
    let mut lacks: Vec<_> =
        unclaimed.map(|(number, text)| format!("no assertion has `proves = {number}`: {text}")).collect();
    if let Proof::Lacking(lack) = feature.proof {
        lacks.push(lack.explain().to_owned());
    }
    let similar = text::suggest(id, known.iter().map(|feature| &*feature.id.name)).filter(|_| is_new);
    Ok(Kept { similar, feature: id.to_owned(), location: plan.location(feature.line), is_new, steps, replaced, lacks })
}
