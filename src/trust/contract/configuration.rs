//! Protected files, and the configuration of test runners, linters and type checkers.

use std::collections::BTreeSet;

use anyhow::Result;
use globset::GlobSet;

use super::harmless::{self, Reading, is_a_first_linters};
use super::section::section;
use super::settings_files::only_adds_packages;
use super::version::{Difference, Version};
use super::{Weakening, commands, exact_globs, globs};
use crate::plan::Plan;
use crate::plan::scripts::{data, folder_of, folders_up_from, join};
use crate::plan::verifier::Verifier;

/// The folders whose files the checks work on. In a larger repository, the others belong to other projects.
pub struct Reach(BTreeSet<String>);

impl Reach {
    pub fn of(version: &Version, plan: &Plan) -> Self {
        Self(plan.checks.iter().map(|check| commands::folder_of(version, check)).chain([version.folder()]).collect())
    }

    pub fn holds(&self, path: &str) -> bool {
        self.0.iter().any(|folder| is_in(path, folder))
    }

    /// Tools also read the configuration in the folders above.
    pub fn is_configured_by(&self, path: &str) -> bool {
        let folder = folder_of(path)
            .trim_end_matches(".cargo")
            .trim_end_matches(".config")
            .trim_end_matches(".basedpyright")
            .trim_end_matches('/');
        self.holds(path) || self.0.iter().any(|inner| is_in(inner, folder))
    }
}

fn is_in(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Difference {
    /// `kind` says what the file is.
    pub fn weakening(&self, kind: &str) -> Weakening {
        let what = match (&self.old, &self.new) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "changed",
        };
        Weakening::new(format!("{kind} {}", self.path), "", what, &format!("{:?} {:?}", self.old, self.new))
    }
}

pub fn compare(old: &Version, new: &Version, plan: &Plan) -> Result<Vec<Weakening>> {
    let reach = Reach::of(old, plan);
    let mut found = vec![];
    if !plan.settings.protect.is_empty() {
        let protected = globs(&old.folder(), &plan.settings.protect);
        found.extend(
            old.differences(new, |path| protected.is_match(path))?.iter().map(|it| it.weakening("protected file")),
        );
    }
    let whole = exact_globs(plan.verifiers.iter().flat_map(|verifier| &verifier.runner_config));
    let sections: Vec<_> = plan.verifiers.iter().flat_map(|verifier| &verifier.runner_sections).collect();
    let shared = exact_globs(sections.iter().map(|(glob, _)| glob));
    let differences =
        old.differences(new, |path| (whole.is_match(path) || shared.is_match(path)) && reach.is_configured_by(path))?;
    let paths = || differences.iter().map(|it| &*it.path);
    for (difference, (was, is)) in differences.iter().zip(old.texts(paths())?.iter().zip(new.texts(paths())?)) {
        let path = &*difference.path;
        let is_moved = |other: &Difference| {
            name(&other.path) == name(path) && other.old == difference.new && other.new == difference.old
        };
        // New configuration can only disarm a check that was there, over files that were there.
        let is_in_a_new_folder = !reach.0.contains(folder_of(path))
            && !name(folder_of(path)).starts_with('.')
            && old.paths_in(folder_of(path)).next().is_none();
        if (difference.old.is_none() && (plan.checks.is_empty() || is_in_a_new_folder))
            || differences.iter().any(is_moved)
        {
            continue;
        }
        // Even an empty file takes the place of another.
        let came_or_went = difference.old.is_none() || difference.new.is_none();
        if whole.is_match(path) && (came_or_went || !was.split_whitespace().eq(is.split_whitespace())) {
            found.extend(weakening_by(difference, old, new, plan)?);
        }
        for key in shared.matches(path).into_iter().flat_map(|index| sections[index].1) {
            let [was, is] = [was, &is].map(|text| section(path, text, key));
            let is_harmless = was == is
                || (key == "workspaces" && only_adds_packages(&was, &is))
                || (was.is_null() && is_a_first_linters(old, plan, key, Some(&is))?);
            if !is_harmless {
                found.push(Weakening::new(
                    format!("runner configuration {path}"),
                    key,
                    &format!("`{key}` changed"),
                    &format!("{was} {is}"),
                ));
            }
        }
    }
    found.extend(redefined_stacks(old, new, plan)?);
    if !plan.checks.is_empty() {
        let of_stack = |verifier: &Verifier| -> Vec<String> {
            verifier
                .runner_config
                .iter()
                .chain(verifier.runner_settings.keys())
                .chain(&verifier.suppressions)
                .cloned()
                .collect()
        };
        let configuration = exact_globs(plan.verifiers.iter().flat_map(|verifier| of_stack(verifier)));
        found.extend(hidden(old, new, &folders_with_configuration(old, &reach, plan), &configuration)?);
    }
    Ok(found)
}

/// For a file that holds nothing but configuration.
fn weakening_by(file: &Difference, old: &Version, new: &Version, plan: &Plan) -> Result<Option<Weakening>> {
    let settings = data(&file.path, &new.text(&file.path)?);
    if file.old.is_none() && is_a_first_linters(old, plan, name(&file.path), settings.as_ref())? {
        return Ok(None);
    }
    let weakening = file.weakening("runner configuration");
    Ok(match harmless::read(old, new, file)? {
        Reading::Harmless => None,
        Reading::Weakens(how) => Some(Weakening { message: format!("{}: {how}", weakening.message), ..weakening }),
        Reading::Unknown => Some(weakening),
    })
}

/// A stack's file says what a test and a skip look like, so an edit to it could blind the next comparison.
fn redefined_stacks(old: &Version, new: &Version, plan: &Plan) -> Result<Vec<Weakening>> {
    let paths: Vec<_> = plan
        .verifiers
        .iter()
        .map(|verifier| join(&old.folder(), &format!("verifiers/{}.toml", verifier.name)))
        .collect();
    let mut found = vec![];
    for difference in old.differences(new, |path| paths.iter().any(|it| it == path))? {
        let [was, is] = [old.text(&difference.path)?, new.text(&difference.path)?].map(|it| it.parse::<toml::Table>());
        // Its checks are compared as the plan has them.
        let patterns = |verifier: Result<toml::Table, _>| verifier.ok().map(|mut it| (it.remove("check"), it).1);
        if difference.old.is_none() || patterns(was) != patterns(is) {
            found.push(difference.weakening("verifier"));
        }
    }
    Ok(found)
}

/// Where the checks run, and every folder on the way to a test file.
fn folders_with_configuration(old: &Version, reach: &Reach, plan: &Plan) -> BTreeSet<String> {
    let tests = exact_globs(plan.verifiers.iter().flat_map(|verifier| &verifier.test_files));
    let with_tests = old.paths().filter(|path| tests.is_match(path) && reach.holds(path)).map(folder_of);
    let on_the_way = with_tests.flat_map(folders_up_from).filter(|folder| reach.holds(folder)).map(str::to_owned);
    let beside_checks = reach.0.iter().flat_map(|folder| ["", ".cargo", ".config"].map(|inner| join(folder, inner)));
    on_the_way.chain(beside_checks).collect()
}

/// Configuration that git ignores now, and would not have ignored at the base.
fn hidden(old: &Version, new: &Version, folders: &BTreeSet<String>, configuration: &GlobSet) -> Result<Vec<Weakening>> {
    let ignored = folders.iter().flat_map(|folder| new.ignored_in(folder));
    let mut paths: Vec<_> = ignored.filter(|path| configuration.is_match(path)).collect();
    if !paths.is_empty() {
        let rules = old.ignore_rules()?;
        paths.retain(|path| !rules.ignores(path.as_ref(), false));
    }
    let weakening = |path: String| {
        let content = String::from_utf8_lossy(&new.on_disk(&path)).into_owned();
        Weakening::new(format!("runner configuration {path}"), "", "added, and hidden from git", &content)
    };
    Ok(paths.into_iter().map(weakening).collect())
}
