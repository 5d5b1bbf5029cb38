//! Walks new paths against old code. One that passes there does not test its feature.

mod old_code;

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use super::{Gate, Pass, only};
use crate::event::{Event, Failure, Outcome, Subject};
use crate::git;
use crate::manifest::browser_step::{Action, BrowserStep};
use crate::manifest::http_step::{Body, FormPart};
use crate::manifest::step::Kind;
use crate::manifest::template::Template;
use crate::plan::proof::Proof;
use crate::plan::{Check, Feature, Plan, Task};
use crate::run::Keep;
use crate::trust::contract::terms::{FeatureTerms, Terms};
use crate::trust::contract::version::Versions;
use crate::trust::fingerprint::Snapshot;
use crate::trust::ledger::Ledger;
use crate::trust::{base, contract};

#[derive(Default, Serialize)]
pub struct Findings {
    pub base: String,
    /// The old code was built and started, and they failed at one of their steps, as they should.
    pub sound: Vec<String>,
    /// They pass there.
    pub hollow: Vec<String>,
    pub could_not_tell: Vec<Doubt>,
    /// They cannot be walked without a person, or prove nothing anywhere.
    pub not_tried: Vec<String>,
}

#[derive(Serialize)]
pub struct Doubt {
    pub id: String,
    pub why: String,
}

impl Gate<'_> {
    /// Tries the paths written since `revision`, or those of them that `--only` names.
    pub async fn prove(&self, revision: &str) -> Result<Findings> {
        let project = self.project;
        let repository = project.repository.as_ref().context("`verify prove` needs a git repository")?;
        let commit = base::resolve(repository, revision)?;
        let mut plan = project.plan()?;
        let snapshot = Snapshot::take(project, &[], None)?;
        let old = Versions::new(project, repository, &snapshot).at(&commit)?;
        let mut findings = Findings { base: commit.clone(), ..Findings::default() };
        let walks = &self.choose(&plan, &old.plan().map(Terms::of).unwrap_or_default(), &mut findings)?;
        if !walks.contains(&1) {
            return Ok(findings);
        }
        let scratch = tempfile::Builder::new().prefix("verify-prove-").tempdir()?;
        let top = scratch.path().canonicalize()?;
        let dependencies = contract::exact_globs(plan.stacks.iter().flat_map(|stack| &stack.dependencies));
        old_code::check_out(repository, &commit, &top, &dependencies)
            .with_context(|| format!("could not tell, since the code of {} cannot be had", git::short(&commit)))?;
        let root = &top.join(project.folder());
        std::fs::create_dir_all(root)?;
        lend_uploads(&plan, &project.root, root)?;
        // One path's failure must not keep another from being tried.
        plan.features.iter_mut().for_each(|feature| feature.needs.clear());
        let pass = Pass {
            plan: &plan,
            root,
            output: "prove",
            walks,
            keeps: Keep::Nothing,
            starts_all_services: true,
            recall: &only(|check| may_build(&plan, &plan.checks[check])),
            observe: &|_| {},
        };
        let events = self.run(&pass).await?;
        for (index, feature) in plan.features.iter().enumerate().filter(|(index, _)| walks[*index] > 0) {
            match passes_there(&plan, &events, index) {
                Ok(true) => findings.hollow.push(feature.id.clone()),
                Ok(false) => findings.sound.push(feature.id.clone()),
                Err(why) => findings.could_not_tell.push(Doubt { id: feature.id.clone(), why }),
            }
        }
        Ok(findings)
    }

    fn choose(&self, plan: &Plan, old: &Terms, findings: &mut Findings) -> Result<Vec<usize>> {
        let (only, holds) = (&self.options.only, Ledger::read(self.project).holds);
        only.iter().try_for_each(|id| plan.feature(id).map(drop))?;
        let walks = |feature: &Feature| {
            let is_new =
                old.features.get(&feature.id).is_none_or(|was| was.steps != FeatureTerms::of(plan, feature).steps);
            if !is_new || feature.steps.is_empty() || !(only.is_empty() || only.contains(&feature.id)) {
                return 0;
            }
            let can_be_tried =
                feature.approval.is_none() && !holds.contains_key(&feature.id) && feature.proof == Proof::Sound;
            findings.not_tried.extend((!can_be_tried).then(|| feature.id.clone()));
            usize::from(can_be_tried)
        };
        Ok(plan.features.iter().map(walks).collect())
    }
}

/// A build can go by any name. Where there is no other check, the tests may do the building.
fn may_build(plan: &Plan, check: &Check) -> bool {
    let only_looks =
        |check: &Check| ["lint", "typecheck"].iter().any(|kind| check.name.rsplit('-').next() == Some(kind));
    let prepares = |check: &Check| check.builds || !(check.runs_tests || only_looks(check));
    prepares(check) || (check.runs_tests && !plan.checks.iter().any(prepares))
}

/// The error says why its walk tells nothing.
fn passes_there(plan: &Plan, events: &[Event], index: usize) -> Result<bool, String> {
    let feature = &plan.features[index];
    let outcomes = || {
        events.iter().filter_map(|event| match event {
            Event::Ended(subject, ending) => Some((*subject, &ending.outcome)),
            _ => None,
        })
    };
    let own = outcomes().find(|(subject, _)| *subject == Subject::Feature(index)).map(|(_, outcome)| outcome);
    let has_started = |task: Task| {
        outcomes().any(|(subject, outcome)| subject == Subject::Task(task) && matches!(outcome, Outcome::Passed))
    };
    let was_walked = matches!(own, Some(Outcome::Failed(_)));
    let matters = |task: Task| match task {
        Task::Check(check) => !was_walked || !plan.checks[check].runs_tests,
        Task::Service(service) => feature.services.contains(&service) && !(was_walked && has_started(task)),
    };
    let unready = outcomes().find_map(|ending| match ending {
        (Subject::Task(task), Outcome::Failed(failure)) if matters(task) => Some(describe(plan, task, failure)),
        _ => None,
    });
    match (own, unready) {
        (Some(Outcome::Passed), _) => Ok(true),
        // Only its cleanup failed.
        (Some(Outcome::Failed(failure)), _) if failure.step > Some(feature.steps.len()) => Ok(true),
        (_, Some(why)) => Err(why),
        (Some(Outcome::Failed(_)), None) => Ok(false),
        _ => Err("it was not reached".into()),
    }
}

fn describe(plan: &Plan, task: Task, failure: &Failure) -> String {
    let kind = if matches!(task, Task::Check(_)) { "check" } else { "service" };
    let lines = failure.logs.iter().flat_map(|log| &log.lines);
    let log: String = lines.flat_map(|line| ["\n    | ", line]).collect();
    format!("{kind} `{}` fails there: {}{log}", plan.name_of(task), failure.message)
}

/// A file that a path uploads is part of the path, and to lack it says nothing about the old code.
fn lend_uploads(plan: &Plan, from: &Path, to: &Path) -> std::io::Result<()> {
    let mut files = vec![];
    for bound in plan.features.iter().flat_map(Feature::all_steps) {
        match &bound.step.kind {
            Kind::Browser(BrowserStep::Act { action: Action::Upload(_, uploads), .. }) => files.extend(uploads),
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
