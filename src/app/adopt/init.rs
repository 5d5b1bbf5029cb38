//! Writes a first manifest for the project in a folder.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

use super::parts::{self, Part};
use super::{first_feature, services, toml_string};
use crate::plan::files::WorkTree;
use crate::plan::verifier;

const NO_CHECKS: &str = "# Checks that must pass, such as:\n# [check.test]\n# run = \"make test\"\n";
const NO_SERVICE: &str = r#"
# No server was recognised. If the project has one, say how it starts:
# [service.web]
# run = "./serve --port $PORT"
"#;

pub struct Draft {
    /// The verifiers, settings, checks and services.
    pub head: String,
    pub feature: String,
    /// Each stack that was recognised, with its folder.
    pub stacks: Vec<String>,
    pub has_pages: bool,
}

pub fn draft(folder: &Path) -> Result<Draft> {
    let files = WorkTree(folder);
    let parts = parts::find(&files, &verifier::load_all(&files)?);
    let root = &parts[0];
    let services = services::choose(&parts);
    let has_pages = services.last().is_some_and(|service| service.server.has_pages);
    let checks: String = parts[1..].iter().map(|part| checks_of(part, root)).collect();

    let mut head = String::new();
    if !root.verifiers.is_empty() {
        let names: Vec<_> = root.verifiers.iter().map(|verifier| toml_string(&verifier.name)).collect();
        _ = writeln!(head, "verifiers = [{}]", names.join(", "));
    } else if checks.is_empty() {
        head.push_str(NO_CHECKS);
    }
    // No browser can prove what a command does.
    if has_pages && !root.has_a_command_line() {
        head.push_str("\n[settings]\nrequire = \"browser\"\n");
    }
    head.push_str(&checks);
    head.extend(services.iter().map(ToString::to_string));
    if services.is_empty() {
        head.push_str(NO_SERVICE);
    }

    let steps = if has_pages {
        first_feature::BROWSER_STEPS
    } else if services.is_empty() {
        first_feature::COMMAND_STEPS
    } else {
        first_feature::HTTP_STEPS
    };
    Ok(Draft {
        head: head.trim_start().to_owned(),
        feature: first_feature::text(steps),
        stacks: parts.iter().flat_map(stacks_of).collect(),
        has_pages,
    })
}

fn stacks_of(part: &Part) -> Vec<String> {
    let path = &part.folder.path;
    let place = if path.is_empty() { String::new() } else { format!(" in {path}/") };
    part.verifiers.iter().map(|verifier| format!("{}{place}", verifier.name)).collect()
}

/// `verifiers` apply to the root alone, so a folder's checks are written out, unless the root has the same.
fn checks_of(part: &Part, root: &Part) -> String {
    let mut out = String::new();
    for verifier in &part.verifiers {
        let stack = if part.verifiers.len() > 1 { format!("-{}", verifier.name) } else { String::new() };
        for (kind, run) in verifier.checks(&part.folder) {
            // A script of several lines is nothing to start a manifest with.
            let run = run.filter(|run| !run.as_str().contains('\n') && !root.has_check(&verifier.name, kind));
            let Some(run) = run else { continue };
            _ = writeln!(out, "\n[check.{}{stack}-{kind}]", part.folder.name());
            _ = writeln!(out, "dir = {}", toml_string(&part.folder.path));
            _ = writeln!(out, "run = {}", toml_string(run.as_str()));
            if kind == "test" {
                out.push_str("tests = true\n");
            }
        }
    }
    out
}
