//! Protected files, and the configuration of test runners, linters and type checkers.

use std::collections::BTreeSet;

use anyhow::Result;
use ignore::gitignore::GitignoreBuilder;
use serde_json::Value;

use super::version::{Difference, Version};
use super::{Weakening, commands, exact_globs, globs, join};
use crate::plan::Plan;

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
    fn is_configured_by(&self, path: &str) -> bool {
        let folder = parent(path).trim_end_matches(".cargo").trim_end_matches(".config").trim_end_matches('/');
        self.holds(path) || self.0.iter().any(|inner| is_in(inner, folder))
    }
}

fn is_in(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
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
    let (reach, mut found) = (Reach::of(old, plan), vec![]);
    if !plan.settings.protect.is_empty() {
        let protected = globs(&old.folder(), &plan.settings.protect);
        found.extend(
            old.differences(new, |path| protected.is_match(path))?.iter().map(|it| it.weakening("protected file")),
        );
    }
    let whole = exact_globs(plan.stacks.iter().flat_map(|stack| &stack.runner_config));
    let sections: Vec<_> = plan.stacks.iter().flat_map(|stack| &stack.runner_sections).collect();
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
        let is_in_a_new_folder = !reach.0.contains(parent(path))
            && !name(parent(path)).starts_with('.')
            && old.paths_in(parent(path)).next().is_none();
        if (difference.old.is_none() && (plan.checks.is_empty() || is_in_a_new_folder))
            || differences.iter().any(is_moved)
        {
            continue;
        }
        if whole.is_match(path) && !was.split_whitespace().eq(is.split_whitespace()) {
            found.push(difference.weakening("runner configuration"));
        }
        for key in shared.matches(path).into_iter().flat_map(|index| sections[index].1) {
            let [was, is] = [was, &is].map(|text| section(path, text, key));
            if was != is {
                found.push(Weakening::new(
                    format!("runner configuration {path}"),
                    key,
                    &format!("`{key}` changed"),
                    &format!("{was} {is}"),
                ));
            }
        }
    }
    for path in newly_ignored(old, new, &reach)?.iter().filter(|path| whole.is_match(path) && !plan.checks.is_empty()) {
        found.push(Weakening::new(format!("runner configuration {path}"), "", "added, and hidden from git", ""));
    }
    Ok(found)
}

/// Files beside the checks that git ignores now, and would not have ignored at the base.
fn newly_ignored(old: &Version, new: &Version, reach: &Reach) -> Result<Vec<String>> {
    let mut found = vec![];
    for folder in &reach.0 {
        let mut ignored = new.ignored_in(folder);
        for above in std::path::Path::new(folder).ancestors().filter_map(|above| above.to_str()) {
            if ignored.is_empty() {
                break;
            }
            let mut rules = GitignoreBuilder::new(above);
            old.text(&join(above, ".gitignore"))?.lines().for_each(|line| drop(rules.add_line(None, line)));
            let rules = rules.build()?;
            ignored.retain(|path| !rules.matched_path_or_any_parents(path, false).is_ignore());
        }
        found.extend(ignored);
    }
    Ok(found)
}

/// One tool's part of a file that holds other things too: a dotted key, an INI section, or an object in code.
fn section(path: &str, text: &str, key: &str) -> Value {
    let at_key = |data: Option<Value>| {
        key.split('.')
            .fold(data.unwrap_or_default(), |mut data, part| data.get_mut(part).map(Value::take).unwrap_or_default())
    };
    let words =
        |text: &str| Value::from(text.split_whitespace().collect::<String>().replace('\'', "\"").replace(",}", "}"));
    match path.rsplit('.').next() {
        Some("json") => at_key(serde_json::from_str(text).ok()),
        Some("toml") => at_key(toml::from_str(text).ok()),
        Some("cfg" | "ini") => text
            .split_once(&format!("[{key}]"))
            .map(|(_, rest)| words(rest.split("\n[").next().unwrap_or_default()))
            .unwrap_or_default(),
        _ => {
            let Some((_, rest)) =
                text.split_once(&format!("{key}: {{")).or_else(|| text.split_once(&format!("{key}:{{")))
            else {
                return Value::Null;
            };
            let mut depth = 1;
            let end = rest.find(|c| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth == 0
            });
            words(&rest[..end.map_or(rest.len(), |end| end + 1)])
        }
    }
}
