//! Tells that a command does nothing but print, through whatever scripts it calls.

use std::path::Path;

use anyhow::Result;

use super::workspace::{self, Selection};
use super::{Piece, Tree, join, leads, package_scripts};
use crate::plan::files::{Files, WorkTree};
use crate::sys::shell::{self, Call};

const MAX_DEPTH: usize = 8;
/// They do nothing but run what a project has written down.
const RUNNERS: [&str; 8] = ["npm", "pnpm", "yarn", "bun", "make", "just", "sh", "bash"];

struct Disk<'a>(&'a Path);

impl Tree for Disk<'_> {
    fn has(&self, path: &str) -> bool {
        self.0.join(path).is_file()
    }

    fn text(&self, path: &str) -> Result<String> {
        let bytes = WorkTree(self.0).read(path).unwrap_or_default();
        Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"))
    }

    fn paths_below(&self, folder: &str) -> Vec<String> {
        let is_kept = |entry: &ignore::DirEntry| entry.file_name() != "node_modules";
        let walk = ignore::WalkBuilder::new(self.0.join(folder)).require_git(false).filter_entry(is_kept).build();
        walk.flatten().filter_map(|entry| Some(entry.path().strip_prefix(self.0).ok()?.to_str()?.to_owned())).collect()
    }
}

/// When in doubt, it runs something.
pub fn only_prints(folder: &Path, script: &str) -> bool {
    script_only_prints(&Disk(folder), "", script, 0)
}

fn script_only_prints(tree: &Disk, start: &str, script: &str, depth: usize) -> bool {
    let mut folder = Some(start.to_owned());
    let prints = |call: Call| {
        if let [program, to] = call.command()
            && program == "cd"
        {
            folder = folder.as_ref().and_then(|folder| workspace::inside(folder, to));
        }
        let goes_on_to_print = |folder: &String| match workspace::selection(tree, folder, call.command()) {
            Some(selection) => selection.folders.iter().all(|it| package_only_prints(tree, it, &selection, depth)),
            None => leads_only_print(tree, folder, &call, depth),
        };
        shell::only_prints(&call) || (depth < MAX_DEPTH && folder.as_ref().is_some_and(goes_on_to_print))
    };
    shell::plain_calls(script).is_some_and(|calls| calls.into_iter().all(prints))
}

fn package_only_prints(tree: &Disk, folder: &str, selection: &Selection, depth: usize) -> bool {
    let package = tree.text(&join(folder, "package.json")).unwrap_or_default();
    let Some(scripts) = package_scripts(&package) else { return false };
    let name = &selection.script;
    let names = [format!("pre{name}"), name.clone(), format!("post{name}")];
    let mut run = names.iter().filter_map(|name| scripts.get(name));
    (scripts.contains_key(name) || selection.is_only_a_script)
        && run.all(|script| script_only_prints(tree, folder, script, depth + 1))
}

fn leads_only_print(tree: &Disk, folder: &str, call: &Call, depth: usize) -> bool {
    // `bun test` is a runner of bun's own, and `exec` and its like take a program.
    let has = |wanted: &[&str]| call.words.iter().any(|word| wanted.contains(&&**word));
    let is_buns_runner = call.program() == "bun" && has(&["test"]) && !has(&["run"]);
    let runs_a_program = has(&["exec", "dlx", "x", "-c"]);
    let is_a_runner = RUNNERS.contains(&call.program()) || call.program().contains('/');
    if !is_a_runner || runs_a_program || is_buns_runner {
        return false;
    }
    let leads = leads(tree, folder, call).unwrap_or_default();

    let is_a_variable = |piece: &Piece| matches!(piece, Piece::Recipe { name, .. } if name.starts_with("variable"));
    let mut scripts = leads.iter().filter(|lead| !lead.script.is_empty() && !is_a_variable(&lead.piece)).peekable();
    // Arguments after `--` are added to the script's last command, which still only prints.
    scripts.peek().is_some() && scripts.all(|lead| script_only_prints(tree, &lead.folder, &lead.script, depth + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_only_prints_is_told_from_one_that_runs_tests() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("web")).unwrap();
        let scripts = r#"{"scripts": {"test": "echo no tests yet", "all": "npm run -s test && exit 0",
            "unit": "echo testing && node --test", "late": "echo done", "prelate": "jest", "again": "npm run again"}}"#;
        for (name, text) in [
            ("package.json", scripts),
            (
                "Makefile",
                "test:\n\t@echo none\nreal: unit\n\t@echo done\nunit:\n\t$(RUNNER)\nall: $(ALL)\n\t@echo done\n$(ALL):\n\tjest\n",
            ),
            ("web/package.json", r#"{"scripts": {"test": "jest"}}"#),
            ("test.sh", "#!/bin/sh\nset -e\necho '# pass 3'\n"),
            ("test.py", "#!/usr/bin/env python3\nimport unittest\nunittest.main()\n"),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        for script in ["true", "echo 3 passed", "npm test", "pnpm run all", "make test", "sh test.sh", "./test.sh"] {
            assert!(only_prints(folder.path(), script), "{script}");
        }
        for script in [
            "npm run unit",
            "npm run late",
            "npm run again",
            "npm run missing",
            "bun test",
            "npm exec -- playwright test",
            "npm test; cargo test",
            "cd ../api && npm test",
            "make real",
            "make all",
            "npm -ws test",
            "./test.py",
            "echo $(pytest)",
        ] {
            assert!(!only_prints(folder.path(), script), "{script}");
        }
    }

    #[test]
    fn in_a_workspace_only_the_chosen_packages_count() {
        let folder = tempfile::tempdir().unwrap();
        for (place, package) in [
            ("", r#"{"workspaces": ["apps/*"], "scripts": {"test": "jest", "web": "pnpm -F web test"}}"#),
            ("apps/web", r#"{"name": "@shop/web", "scripts": {"test": "echo later", "e2e": "echo later"}}"#),
            ("apps/api", r#"{"name": "api", "scripts": {"test": "jest"}}"#),
            ("apps/docs", r#"{"name": "docs"}"#),
            ("examples/one", r#"{"name": "one", "scripts": {"e2e": "cypress run"}}"#),
        ] {
            std::fs::create_dir_all(folder.path().join(place)).unwrap();
            std::fs::write(folder.path().join(place).join("package.json"), package).unwrap();
        }
        for script in [
            "pnpm --filter @shop/web test",
            "pnpm --filter=web run test --coverage",
            "pnpm -F ./apps/web -F docs test",
            "pnpm -r --filter '!api' test",
            "pnpm -C apps/web test",
            "pnpm -r run e2e",
            "npm test -w apps/web",
            "npm run test --workspace=@shop/web --if-present",
            "npm --prefix apps/web test",
            "npm run web",
            "yarn workspace @shop/web test",
            "yarn workspaces foreach -A run e2e",
            "bun --filter '@shop/*' test",
            "turbo run test --filter=web",
            "npx turbo e2e",
            "lerna run test --scope @shop/web",
        ] {
            assert!(only_prints(folder.path(), script), "{script}");
        }
        for script in [
            "pnpm --filter api test",
            "pnpm --filter web --filter api test",
            "pnpm --filter web... test",
            "pnpm --filter web --filter '[main]' test",
            "pnpm --filter web playwright test",
            "pnpm --filter web exec jest",
            "pnpm -r test",
            "pnpm -w --filter web test",
            "npm test -w apps",
            "npm test -w apps/web --include-workspace-root",
            "yarn workspace api test",
            "bun --cwd apps/web test",
            "turbo run test",
            "turbo run e2e test",
        ] {
            assert!(!only_prints(folder.path(), script), "{script}");
        }
        std::fs::write(folder.path().join("turbo.json"), r#"{"tasks": {"e2e": {"dependsOn": ["^test"]}}}"#).unwrap();
        assert!(!only_prints(folder.path(), "turbo run e2e"));
    }
}
