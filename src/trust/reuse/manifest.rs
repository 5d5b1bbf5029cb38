//! How much of the manifest a check depends on. Most never read it, so work on a path need not run them again.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::plan::project::Project;
use crate::plan::{Check, Plan};
use crate::trust::contract;
use crate::trust::contract::version::{Version, Versions};
use crate::trust::fingerprint::Snapshot;
use crate::trust::state::private_hash;

/// Commands that read every file of a tree, or every TOML file.
static SWEEPS: LazyLock<Regex> = LazyLock::new(|| {
    let spelling = "typos|codespell|cspell|misspell";
    let layout = "taplo|tombi|toml-sort|dprint|treefmt|editorconfig-checker|eclint";
    let secrets = "gitleaks|trufflehog|detect-secrets|secretlint";
    let runners = "pre-commit|prek|lefthook";
    let git = r"git\s+(grep|diff|status|ls-files)";
    // With no folder, these search the whole tree.
    let search = r"\b(rg|ag|ack)\s|\bgrep\s+([^\n|;&]*\s)?(-\w*[rR]|--recursive)|\bfind\s+(\./?($|\s)|-)";
    let everything = r"\s(\./)?\*($|[\s|;&)])";
    let pattern = format!(r"\b({spelling}|{layout}|{secrets}|{runners}|{git})\b|{search}|{everything}|\*\.toml");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Differs when anything but a feature, a flow, a comment or the layout does.
pub fn digest_without_paths(plan: &Plan) -> String {
    let text = &plan.source.text;
    let rest = text.parse::<toml::Table>().map(|mut tables| {
        tables.retain(|key, _| key != "feature" && key != "flow");
        serde_json::json!(tables).to_string()
    });
    private_hash(rest.as_ref().unwrap_or(text).as_bytes())
}

/// For each check, whether its command shows that it reads the manifest. `inputs` can say so for any other.
pub fn evident_readers(project: &Project, plan: &Plan, snapshot: &Snapshot) -> Vec<bool> {
    let repository = project.repository.as_ref().filter(|_| !plan.checks.is_empty());
    let code = repository.map(|repository| Versions::new(project, repository, snapshot).work_tree(plan));
    let Ok(code) = code.transpose() else { return vec![true; plan.checks.len()] };
    let reads = |check| scripts_of(check, code.as_ref()).map(|all| all.iter().any(|it| reads(it, &project.manifest)));
    plan.checks.iter().map(|check| reads(check).unwrap_or(true)).collect()
}

fn scripts_of(check: &Check, code: Option<&Version>) -> Result<Vec<String>> {
    code.map_or_else(|| Ok(vec![check.run.as_str().to_owned()]), |code| contract::texts_behind(code, check))
}

fn reads(script: &str, manifest: &str) -> bool {
    let mut lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.any(|line| line.contains(manifest) || SWEEPS.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_reads_the_manifest_if_it_names_it_or_sweeps_the_tree() {
        for (script, does) in [
            ("wc -l features.toml", true),
            ("cargo fmt --check && typos", true),
            ("uvx pre-commit run --all-files", true),
            ("git diff --check", true),
            ("! grep -rn TODO .", true),
            ("find . -size +1M", true),
            ("lint *.toml", true),
            ("! grep -rn TODO", true),
            ("! rg TODO", true),
            ("wc -l *", true),
            ("! grep -n TODO src/main.c", false),
            ("eslint .", false),
            ("go build -ldflags \"-X main.commit=$(git rev-parse HEAD)\"", false),
            ("# features.toml runs this\npytest", false),
        ] {
            assert_eq!(reads(script, "features.toml"), does, "{script}");
        }
    }
}
