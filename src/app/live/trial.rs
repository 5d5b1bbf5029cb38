//! Plans tried steps as the path of one more feature, so that they mean just what they will mean in the manifest.

use anyhow::{Context, Result, ensure};

use crate::manifest::source::Source;
use crate::manifest::tried;
use crate::model::event::Task;
use crate::plan::files::{Files, WithManifest, WorkTree};
use crate::plan::path::BoundStep;
use crate::plan::project::Project;
use crate::plan::{Feature, Plan};
use crate::sys::text::plural;

const ID: &str = "verify-try";

pub struct Trial {
    /// Its last feature has the steps.
    pub plan: Plan,
    like: Option<usize>,
}

impl Trial {
    /// `like` is the feature whose service, device and other keys apply.
    pub fn plan(project: &Project, like: Option<&str>, steps: &[String]) -> Result<Self> {
        let (_, manifest) = read_manifest(project)?;
        // Which criteria there are is known only when the steps are kept.
        let steps: Vec<_> = steps.iter().map(|step| tried::without_claim(step)).collect();
        let name = &format!("{} with the tried steps", project.manifest);
        let planned = tried::with_feature(&manifest.text, ID, like, &steps).and_then(|text| {
            Plan::load_to_run(&WithManifest { files: WorkTree(&project.root), name, text: &text }, name)
        });
        let mut plan = planned.map_err(|error| own_mistake(project).unwrap_or(error))?;
        plan.source.name.clone_from(&project.manifest);
        plan.hide_secrets();
        let like = like.and_then(|id| plan.index_of(id).ok());
        let feature = plan.features.last_mut().context("the steps were not planned")?;
        // A later step may use any of them.
        feature.services = plan.task_order.iter().filter_map(Task::service).collect();
        Ok(Self { plan, like })
    }

    pub fn index(&self) -> usize {
        self.plan.features.len() - 1
    }

    pub fn feature(&self) -> &Feature {
        &self.plan.features[self.index()]
    }

    pub fn cleanup(&self) -> &[BoundStep] {
        self.like.map_or(&[], |like| &self.plan.features[like].cleanup)
    }
}

/// A mistake of the manifest's own is told in its own name. It needs no feature yet.
fn own_mistake(project: &Project) -> Option<anyhow::Error> {
    let (_, manifest) = read_manifest(project).ok()?;
    let is_toml = manifest.text.parse::<toml::Table>().is_ok();
    project.plan().err().filter(|_| !is_toml || crate::manifest::edit::has_features(&manifest.text))
}

/// Its bytes, and its text.
pub fn read_manifest(project: &Project) -> Result<(Vec<u8>, Source)> {
    let name = &project.manifest;
    let bytes = WorkTree(&project.root).read(name).with_context(|| format!("cannot read {name}"))?;
    let source = Source::decode(name, &bytes)?;
    Ok((bytes, source))
}

/// A feature's first steps as they are written, and a note if a flow makes them more than `count`.
/// Steps are counted as a failure counts them, with flows written out.
pub fn first_steps(project: &Project, id: &str, count: Option<usize>) -> Result<(Vec<String>, Option<String>)> {
    let plan = project.plan()?;
    let feature = plan.feature(id)?;
    ensure!(feature.approval.is_none(), "`{id}` needs a person's approval for each walk");
    let all = feature.steps.len();
    let count = count.unwrap_or(all);
    ensure!(count <= all, "`{id}` has only {}", plural(all, "step"));
    let entries = feature.steps[..count].last().map_or(0, |last| last.entry + 1);
    let taken = feature.steps.partition_point(|bound| bound.entry < entries);
    let note =
        (taken > count).then(|| format!("step {count} is inside a flow, which is walked to its end at step {taken}"));
    let mut steps = tried::steps_of(&plan.source.text, id)?;
    steps.truncate(entries);
    Ok((steps, note))
}
