//! The first configuration of a linter, which weakens nothing unless a check has been running it with its defaults.

use anyhow::Result;
use serde_json::Value;

use crate::plan::Plan;
use crate::trust::contract::section::section;
use crate::trust::contract::version::Version;
use crate::trust::contract::{commands, exact_globs};

/// They run whichever linters their own files name.
const UMBRELLAS: [&str; 8] = ["pre-commit", "prek", "lefthook", "lint-staged", "tox", "hatch", "trunk", "qlty"];

/// Whether adding a file or a section of this `name`, with these `settings`, is harmless.
pub fn is_a_first_linters(old: &Version, plan: &Plan, name: &str, settings: Option<&Value>) -> Result<bool> {
    let mut linters = plan.verifiers.iter().flat_map(|verifier| &verifier.linters);
    let Some((linter, programs)) = linters.find(|(linter, _)| name.contains(*linter)) else { return Ok(false) };
    if is_configured(old, plan, linter)? {
        return Ok(false);
    }
    let words = commands::words_behind_checks(old, plan)?;
    let is_run = programs.iter().map(String::as_str).chain(UMBRELLAS).any(|program| words.contains(program));
    Ok(!is_run || settings.is_some_and(|settings| only_asks_more("", settings)))
}

fn is_configured(version: &Version, plan: &Plan, linter: &str) -> Result<bool> {
    let whole = exact_globs(plan.verifiers.iter().flat_map(|verifier| &verifier.runner_config));
    let is_its_file =
        |path: &str| path.rsplit('/').next().is_some_and(|it| it.contains(linter)) && whole.is_match(path);
    if version.paths().any(is_its_file) {
        return Ok(true);
    }
    for (glob, keys) in plan.verifiers.iter().flat_map(|verifier| &verifier.runner_sections) {
        let files = exact_globs([glob]);
        for key in keys.iter().filter(|key| key.contains(linter)) {
            for path in version.paths().filter(|path| files.is_match(path)) {
                if !section(path, &version.text(path)?, key).is_null() {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}

fn only_asks_more(key: &str, value: &Value) -> bool {
    let has = |rule: &str| value.as_array().is_some_and(|rules| rules.iter().any(|it| it == rule));
    match (key, value) {
        (_, Value::Object(entries)) => entries.iter().all(|(key, value)| only_asks_more(key, value)),
        (
            "$schema" | "extend-select" | "line-length" | "target-version" | "python_version" | "priority" | "msrv",
            _,
        ) => true,
        // These hold ruff's defaults.
        ("select", _) => has("ALL") || (has("E") && has("F")),
        (_, Value::Bool(true)) => ["strict", "disallow_", "warn_", "check_"].iter().any(|start| key.starts_with(start)),
        (_, Value::String(level)) => ["warn", "error", "deny", "forbid", "strict"].contains(&&**level),
        _ => false,
    }
}
