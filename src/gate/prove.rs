//! Walks new paths against old code. One that passes there does not test its feature.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::{Gate, Pass, builds_only};
use crate::event::{Event, Failure, Outcome, Subject};
use crate::git::{self, Repository};
use crate::plan::proof::Proof;
use crate::plan::{Plan, Task};
use crate::run::Keep;
use crate::trust::contract::terms::{FeatureTerms, Terms};
use crate::trust::contract::version::Versions;
use crate::trust::fingerprint::Snapshot;
use crate::trust::ledger::Ledger;
use crate::trust::{base, contract};

/// Ignored files up to this size, such as `.env`, go along to the old code.
const MAX_COPIED_BYTES: u64 = 1 << 20;

#[derive(Default, Serialize)]
pub struct Findings {
    pub base: String,
    /// They fail on the old code, as they should.
    pub sound: Vec<String>,
    /// They pass there.
    pub hollow: Vec<String>,
    /// They cannot be walked without a person, or prove nothing anywhere.
    pub not_tried: Vec<String>,
}

impl Gate<'_> {
    /// Tries the paths written since `revision`, or those of them that `--only` names.
    pub async fn prove(&self, revision: &str) -> Result<Findings> {
        let project = self.project;
        let repository = project.repository.as_ref().context("`verify prove` needs a git repository")?;
        let (commit, mut plan) = (base::resolve(repository, revision)?, project.plan()?);
        let snapshot = Snapshot::take(project, &[], None)?;
        let old = Versions::new(project, repository, &snapshot).at(&commit)?;
        let mut findings = Findings { base: commit.clone(), ..Findings::default() };
        let walks = &self.choose(&plan, &old.plan().map(Terms::of).unwrap_or_default(), &mut findings)?;
        if !walks.contains(&1) {
            return Ok(findings);
        }
        let scratch = tempfile::Builder::new().prefix("verify-prove-").tempdir()?;
        let root = scratch.path().canonicalize()?.join(project.folder());
        check_out(repository, &commit, scratch.path(), &plan)?;
        std::fs::create_dir_all(&root)?;
        // One path's failure must not keep another from being tried.
        plan.features.iter_mut().for_each(|feature| feature.needs.clear());
        let had = |task: Task| {
            let is_it = |old: &Plan, other: &Task| {
                std::mem::discriminant(other) == std::mem::discriminant(&task)
                    && old.name_of(*other) == plan.name_of(task)
            };
            old.plan().is_some_and(|old| old.task_order.iter().any(|other| is_it(old, other)))
        };
        let recall = &builds_only(&plan, |check| had(Task::Check(check)));
        let pass =
            Pass { plan: &plan, root: &root, output: "prove", walks, keeps: Keep::Nothing, recall, observe: &|_| {} };
        let events = self.run(&pass).await?;
        for event in &events {
            let Event::Ended(subject, ending) = event else { continue };
            match (subject, &ending.outcome) {
                (Subject::Task(task), Outcome::Failed(failure)) if had(*task) => {
                    bail!("{}", cannot_start(plan.name_of(*task), &commit, failure));
                }
                (Subject::Feature(feature), Outcome::Passed) => {
                    findings.hollow.push(plan.features[*feature].id.clone());
                }
                (Subject::Feature(feature), _) => findings.sound.push(plan.features[*feature].id.clone()),
                _ => {}
            }
        }
        Ok(findings)
    }

    fn choose(&self, plan: &Plan, old: &Terms, findings: &mut Findings) -> Result<Vec<usize>> {
        let (only, holds) = (&self.options.only, Ledger::of(self.project).read().holds);
        only.iter().try_for_each(|id| plan.feature(id).map(drop))?;
        let walks = |feature: &crate::plan::Feature| {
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

fn cannot_start(name: &str, commit: &str, failure: &Failure) -> String {
    let log =
        failure.logs.iter().flat_map(|log| &log.lines).map(|line| ["\n    | ", line].concat()).collect::<String>();
    format!(
        "`{name}` fails on the code of {}, so nothing can be learnt there: {}{log}",
        git::short(commit),
        failure.message
    )
}

/// A clone that borrows the repository's objects, so that nothing of the user's is touched and no hook runs.
fn check_out(repository: &Repository, commit: &str, scratch: &Path, plan: &Plan) -> Result<()> {
    let clone = Repository { top: scratch.to_owned() };
    clone.bytes(&["init", "--quiet", "--template="])?;
    std::fs::write(
        scratch.join(".git/objects/info/alternates"),
        repository.common_folder().join("objects").as_os_str().as_bytes(),
    )?;
    drop(std::fs::copy(repository.common_folder().join("shallow"), scratch.join(".git/shallow")));
    clone.bytes(&["-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit])?;
    let dependencies = contract::exact_globs(plan.stacks.iter().flat_map(|stack| &stack.dependencies));
    let ignored =
        repository.bytes(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
    for path in git::records(&ignored).map(|path| Path::new(OsStr::from_bytes(path)).components().as_path()) {
        let (from, to) = (repository.top.join(path), scratch.join(path));
        // Build outputs stay behind: they are the new code.
        if to.exists() || !to.parent().is_some_and(Path::exists) {
        } else if from.is_dir() && path.file_name().is_some_and(|name| dependencies.is_match(name)) {
            lend(&from, &to)?;
        } else if from.metadata().is_ok_and(|it| {
            it.is_file() && it.len() <= MAX_COPIED_BYTES && std::os::unix::fs::MetadataExt::mode(&it) & 0o111 == 0
        }) {
            std::fs::copy(from, to)?;
        }
    }
    Ok(())
}

/// Links each installed package. Caches are left behind, and a workspace's links lead to the old code.
fn lend(from: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::create_dir(to)?;
    for entry in std::fs::read_dir(from)? {
        let entry = entry?;
        let (name, link) = (entry.file_name(), to.join(entry.file_name()));
        if name.as_bytes().starts_with(b"@") && entry.file_type()?.is_dir() {
            lend(&entry.path(), &link)?;
        } else if ![".cache", ".tmp", ".vite", ".vite-temp"].iter().any(|cache| name == *cache) {
            std::os::unix::fs::symlink(std::fs::read_link(entry.path()).unwrap_or_else(|_| entry.path()), link)?;
        }
    }
    Ok(())
}
