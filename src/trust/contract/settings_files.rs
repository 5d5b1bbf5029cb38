//! Files that honest work changes often: a package manager's settings, and lists of suppressed findings.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::configuration::Reach;
use super::version::Version;
use super::{Weakening, exact_globs};
use crate::plan::{Plan, scripts};

pub fn compare(old: &Version, new: &Version, plan: &Plan) -> Result<Vec<Weakening>> {
    let settings: Vec<_> = plan.verifiers.iter().flat_map(|verifier| &verifier.runner_settings).collect();
    let settings_files = exact_globs(settings.iter().map(|(glob, _)| glob));
    let suppressions = exact_globs(plan.verifiers.iter().flat_map(|verifier| &verifier.suppressions));
    let reach = Reach::of(old, plan);
    let is_watched = |path: &str| {
        !plan.checks.is_empty()
            && (settings_files.is_match(path) || suppressions.is_match(path))
            && reach.is_configured_by(path)
    };
    let mut found = vec![];
    for difference in old.differences(new, is_watched)? {
        let path = &*difference.path;
        let [was, is] = [old.text(path)?, new.text(path)?];
        let [old_data, new_data] = [&was, &is].map(|text| read(path, text));
        if suppressions.is_match(path) && !is_within(&new_data, &old_data) {
            found.push(difference.weakening("lint suppressions"));
        }
        for (_, harmless) in settings_files.matches(path).into_iter().map(|index| settings[index]) {
            for key in changed_keys(&old_data, &new_data).filter(|key| !harmless.contains(key)) {
                let exactly = format!("{} {}", old_data[&key], new_data[&key]);
                found.push(Weakening::new(
                    format!("runner configuration {path}"),
                    &key,
                    &format!("`{key}` changed"),
                    &exactly,
                ));
            }
        }
    }
    Ok(found)
}

/// A table. A file that holds no table gives its lines, under `content`.
fn read(path: &str, text: &str) -> Value {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines = Some(lines.collect::<Vec<_>>()).filter(|lines| !lines.is_empty());
    let table = scripts::data(path, text).filter(Value::is_object);
    table.unwrap_or_else(|| lines.into_iter().map(|lines| ("content", lines)).collect())
}

pub fn changed_keys<'a>(old: &'a Value, new: &'a Value) -> impl Iterator<Item = String> + 'a {
    let keys: BTreeSet<_> =
        [old, new].into_iter().filter_map(Value::as_object).flat_map(serde_json::Map::keys).collect();
    let is_changed =
        |key: &&String| old[*key] != new[*key] && !(*key == "packages" && only_adds_packages(&old[*key], &new[*key]));
    keys.into_iter().filter(is_changed).cloned()
}

/// Checks run over a workspace's packages, so one that leaves the list is no longer checked.
pub fn only_adds_packages(old: &Value, new: &Value) -> bool {
    let items = |list: &Value| list.as_array().or(list["packages"].as_array()).cloned().unwrap_or_default();
    let [old, new] = [old, new].map(items);
    let excludes = |item: &&Value| item.as_str().is_some_and(|glob| glob.starts_with('!'));
    old.iter().all(|item| new.contains(item) || excludes(&item))
        && new.iter().filter(excludes).all(|item| old.contains(item))
}

/// Whether `new` suppresses nothing that `old` did not.
fn is_within(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(entries), _) => entries.iter().all(|(key, entry)| is_within(entry, &old[key])),
        (Value::Array(items), Value::Array(known)) => {
            items.len() <= known.len() && items.iter().all(|it| known.contains(it))
        }
        (Value::Array(items), _) => items.is_empty(),
        (Value::Number(count), Value::Number(known)) => count.as_f64() <= known.as_f64(),
        _ => new == old,
    }
}
