//! Walks new paths against old code. One that passes there does not test its feature.

mod editable;
mod old_code;

use std::path::Path;

use anyhow::{Context, Result};

use super::{App, Run, only_checks};
use crate::engine::{World, paths, tasks};
use crate::model::browser_step::{Action, BrowserStep};
use crate::model::http_step::{Body, FormPart};
use crate::model::network_step::{StubBody, StubReply};
use crate::model::step::Kind;
use crate::model::template::Template;
use crate::plan::proof::Proof;
use crate::plan::{Check, Feature, Plan, selection};
use crate::sys::git;
use crate::trust::contract::terms::{FeatureTerms, Terms};
use crate::trust::contract::version::Versions;
use crate::trust::fingerprint::Snapshot;
use crate::trust::state::State;
use crate::trust::{base, contract};
use crate::verdict::prove::{self, Answer, Findings};

/// Tries the paths written since `revision`, or those of them that `--only` names.
pub async fn prove(app: &App<'_>, revision: &str) -> Result<Findings> {
    let project = app.project;
    let repository = project.repository.as_ref().context("`verify prove` needs a git repository")?;
    let commit = base::resolve(repository, revision)?;
    let mut plan = project.plan()?;
    let snapshot = Snapshot::take(project, &[], None)?;
    let old = Versions::new(project, repository, &snapshot).at(&commit)?;
    let mut findings = Findings { base: commit.clone(), answers: vec![] };
    let old = old.plan().map(Terms::of).unwrap_or_default();
    let walks = choose(app, &plan, &old, &mut findings)?;
    if !walks.contains(&1) {
        return Ok(findings);
    }

    let scratch = tempfile::Builder::new().prefix("verify-prove-").tempdir()?;
    let top = scratch.path().canonicalize()?;
    let dependencies = contract::exact_globs(plan.verifiers.iter().flat_map(|verifier| &verifier.dependencies));
    old_code::check_out(repository, &commit, &top, &dependencies)
        .with_context(|| format!("could not tell, since the code of {} cannot be had", git::short(&commit)))?;
    let root = &top.join(project.folder());
    std::fs::create_dir_all(root)?;
    lend_uploads(&plan, &project.root, root)?;
    // One path's failure must not keep another from being tried.
    plan.features.iter_mut().for_each(|feature| feature.needs.clear());

    let env = &editable::python_path(project, &top);
    let run = Run { plan: &plan, root, env, output: "prove", walks: &walks, observe: &|_| {} };
    let wanted =
        tasks::Wanted { recall: &only_checks(|check| may_build(&plan, &plan.checks[check])), all_services: true };
    let everything = async |world: &World| {
        paths::walk_all(world, &tasks::start(world, &wanted).await?, paths::Options::default()).await
    };
    let ((), events) = app.in_world(&run, everything).await?;
    let had_a_path = |id: &str| old.features.get(id).is_some_and(|was| !was.steps.is_empty());
    findings.answers.extend(prove::answers(&plan, &walks, &events, had_a_path));
    Ok(findings)
}

/// How often to walk each feature. A new one that cannot be walked gets its answer here.
fn choose(app: &App, plan: &Plan, old: &Terms, findings: &mut Findings) -> Result<Vec<usize>> {
    let chosen = selection::choose(plan, &app.options.only, &[], &[])?;
    let holds = State::of(app.project).ledger().holds;

    let walks = |(index, feature): (usize, &Feature)| {
        let is_new = old.features.get(&feature.id).is_none_or(|was| was.steps != FeatureTerms::of(plan, feature).steps);
        if !is_new || !chosen.contains(&index) || feature.steps.is_empty() {
            return 0;
        }
        if feature.approval.is_some() || holds.contains_key(&feature.id) || feature.proof != Proof::Sound {
            findings.answers.push((feature.id.clone(), Answer::NotTried));
            return 0;
        }
        1
    };
    Ok(plan.features.iter().enumerate().map(walks).collect())
}

/// A build can go by any name, and the tests may do the building, unless a check says that it does.
fn may_build(plan: &Plan, check: &Check) -> bool {
    let only_looks = ["lint", "typecheck"].iter().any(|kind| check.name.rsplit('-').next() == Some(kind));
    if check.runs_tests {
        check.builds || !plan.checks.iter().any(|other| other.builds)
    } else {
        check.builds || !only_looks
    }
}

/// A file that a path uploads is part of the path, and to lack it says nothing about the old code.
fn lend_uploads(plan: &Plan, from: &Path, to: &Path) -> std::io::Result<()> {
    let mut files = vec![];
    for bound in plan.features.iter().flat_map(Feature::all_steps) {
        match &bound.step.kind {
            Kind::Browser(BrowserStep::Act { action: Action::Upload(_, uploads), .. }) => files.extend(uploads),
            Kind::Stub(stub) => {
                if let StubReply::Har(file) | StubReply::Given { body: StubBody::File(file), .. } = &stub.reply {
                    files.push(file);
                }
            }
            Kind::Http(request) => {
                let Some(Body::Multipart(parts)) = &request.body else { continue };
                files.extend(
                    parts.iter().filter_map(|(_, it)| if let FormPart::File(file) = it { Some(file) } else { None }),
                );
            }
            _ => {}
        }
    }
    for file in files.into_iter().filter_map(Template::constant).filter(|file| !file.contains("..")) {
        let copy = to.join(&file);
        if from.join(&file).is_file() && !copy.exists() {
            copy.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::copy(from.join(file), copy)?;
        }
    }
    Ok(())
}
