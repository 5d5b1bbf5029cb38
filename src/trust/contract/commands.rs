//! What stands behind a check's command: package scripts, make targets and script files.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::makefile::Makefile;
use super::version::Version;
use super::{Weakening, join};
use crate::plan::stack::package_scripts;
use crate::plan::{Check, Plan};
use crate::text;

const SCRIPT_RUNNERS: [&str; 11] =
    ["npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "concurrently", "turbo", "lerna", "nx"];
/// With one of these, a script may be that of any package further down.
const OTHER_PACKAGES: [&str; 13] = [
    "-C",
    "--prefix",
    "--cwd",
    "--dir",
    "-r",
    "--recursive",
    "--filter",
    "-w",
    "--workspace",
    "--workspaces",
    "workspaces",
    "turbo",
    "lerna",
];
const MAKEFILES: [&str; 5] = ["Makefile", "makefile", "GNUmakefile", "justfile", "Justfile"];
/// Words after which the command proper is still to come.
const PREFIXES: [&str; 16] = [
    "env",
    "exec",
    "time",
    "timeout",
    "nice",
    "npx",
    "uv",
    "poetry",
    "run",
    "cross-env",
    "if",
    "then",
    "else",
    "do",
    "!",
    "{",
];
const INTERPRETERS: [&str; 9] = ["python", "python3", "node", "tsx", "ts-node", "bun", "deno", "ruby", "perl"];
/// A program with one of these in its path is a check. Any other may be the product itself.
const CHECK_NAMES: [&str; 7] = ["check", "lint", "verify", "run-test", "run_test", "runtest", "scripts/test"];

fn words(command: &str) -> impl Iterator<Item = &str> + Clone {
    command.split(|c: char| c.is_whitespace() || "\"'`=()".contains(c)).filter(|word| !word.is_empty())
}

fn simple_commands(script: &str) -> impl Iterator<Item = &str> {
    script.split([';', '&', '|', '\n'])
}

pub fn folder_of(version: &Version, check: &Check) -> String {
    join(&version.folder(), check.place.dir.as_ref().map_or("", |dir| dir.as_str()))
}

pub fn compare(old: &Version, new: &Version, plan: &Plan) -> Result<Vec<Weakening>> {
    let mut found = BTreeMap::new();
    for check in &plan.checks {
        let mut trail = Trail { old, new, pending: vec![], reached: BTreeSet::new(), changes: vec![] };
        trail.leads_to(&folder_of(old, check), check.run.as_str());
        while let Some((folder, command)) = trail.pending.pop() {
            trail.package_scripts(&folder, &command)?;
            trail.recipes(&folder, &command)?;
            trail.script_file(&folder, &command)?;
        }
        for mut change in trail.changes {
            change.message = format!("{} (check `{}` runs it)", change.message, check.name);
            found.entry(change.topic()).or_insert(change);
        }
    }
    Ok(found.into_values().collect())
}

/// Follows one check's command, as it was at the base, through all that it runs.
struct Trail<'a> {
    old: &'a Version<'a>,
    new: &'a Version<'a>,
    /// Simple commands, each after its folder.
    pending: Vec<(String, String)>,
    reached: BTreeSet<String>,
    changes: Vec<Weakening>,
}

impl Trail<'_> {
    fn leads_to(&mut self, start: &str, script: &str) {
        let mut folder = start.to_owned();
        for command in simple_commands(script).filter(|command| !command.trim_start().starts_with('#')) {
            if let ["cd", to] = words(command).collect::<Vec<_>>()[..] {
                folder = join(&folder, to);
            }
            // A `cd` may have ended with its subshell or its line of a recipe, so both folders count.
            let folders = BTreeSet::from([start, &folder]);
            self.pending.extend(folders.into_iter().map(|folder| (folder.to_owned(), command.to_owned())));
        }
    }

    /// Compares one named piece of script, and follows it. Says whether it is new to the trail.
    fn visit(&mut self, folder: &str, subject: String, was: Option<&str>, is: Option<&str>) -> bool {
        let is_new = self.reached.insert(subject.clone());
        if is_new {
            self.leads_to(folder, was.unwrap_or_default());
            self.changes.extend(changed(subject, was, is));
        }
        is_new
    }

    fn package_scripts(&mut self, folder: &str, command: &str) -> Result<()> {
        let has = |wanted: &[&str]| words(command).any(|word| wanted.contains(&word));
        if !has(&SCRIPT_RUNNERS) && !has(&["--run"]) {
            return Ok(());
        }
        let (old, reaches_further) = (self.old, has(&OTHER_PACKAGES));
        let below =
            old.paths_in(folder).take_while(|_| reaches_further).filter_map(|it| it.strip_suffix("/package.json"));
        // Package managers take the nearest `package.json`, here or above.
        let mut above = std::path::Path::new(folder).ancestors().filter_map(|it| it.to_str());
        for folder in above.find(|it| old.has(&join(it, "package.json"))).into_iter().chain(below) {
            let path = join(folder, "package.json");
            let [was, is] =
                [old.text(&path)?, self.new.text(&path)?].map(|it| package_scripts(&it).unwrap_or_default());
            for named in was.keys().filter(|name| words(command).any(|word| names_script(word, name))) {
                // They also run `preX` and `postX` along with `X`.
                for name in [named.clone(), format!("pre{named}"), format!("post{named}")] {
                    let [was, is] = [&was, &is].map(|scripts| scripts.get(&name).map(String::as_str));
                    self.visit(folder, format!("script {name} in {path}"), was, is);
                }
            }
        }
        Ok(())
    }

    fn recipes(&mut self, folder: &str, command: &str) -> Result<()> {
        let mut arguments = words(command).skip_while(|word| !["make", "just", "MAKE"].contains(word)).peekable();
        let inner = arguments.clone().skip_while(|word| *word != "-C").nth(1);
        let folder = &join(folder, inner.unwrap_or_default());
        let path = MAKEFILES.iter().map(|name| join(folder, name)).find(|path| self.old.has(path));
        let (Some(path), Some(_)) = (path, arguments.peek()) else { return Ok(()) };
        let [was, is] = [self.old.text(&path)?, self.new.text(&path)?].map(|text| Makefile::read(&text));
        let mut names = was.entry_points(arguments);
        while let Some(name) = names.pop() {
            if self.visit(folder, format!("{name} in {path}"), was.get(&name), is.get(&name)) {
                names.extend(was.used_by(&name));
            }
        }
        Ok(())
    }

    fn script_file(&mut self, folder: &str, command: &str) -> Result<()> {
        let Some(path) = executed(command).map(|file| join(folder, file)) else { return Ok(()) };
        if self.old.has(&path) && self.reached.insert(path.clone()) {
            let differences = self.old.differences(self.new, |other| other == path)?;
            self.changes.extend(differences.iter().map(|difference| difference.weakening("script")));
            self.leads_to(folder, &self.old.text(&path)?);
        }
        Ok(())
    }
}

fn names_script(word: &str, name: &str) -> bool {
    let word = if word == "t" { "test" } else { word.trim_start_matches("npm:") };
    word.strip_suffix('*').map_or(name == word, |start| name.starts_with(start.trim_end_matches('*')))
}

/// The shell script that `command` runs, or the program if it is named as checks are.
fn executed(command: &str) -> Option<&str> {
    let is_a_prefix = |word: &&str| PREFIXES.contains(word) || word.starts_with(|c: char| c.is_ascii_digit());
    let mut words = command
        .split_whitespace()
        .map(|word| word.trim_matches(['"', '\'', '@', '(', ')']))
        .filter(|word| !word.is_empty() && !word.starts_with('-') && !word.contains('='))
        .skip_while(is_a_prefix);
    let is_a_check = |path: &&str| CHECK_NAMES.iter().any(|name| path.contains(name)) && !path.contains(".test.");
    match words.next()? {
        "sh" | "bash" | "zsh" | "source" | "." => words.find(|word| *word != "pipefail"),
        program if INTERPRETERS.contains(&program) => words.find(|word| *word != "run").filter(is_a_check),
        program => Some(program).filter(|path| path.contains('/')),
    }
}

fn changed(subject: String, was: Option<&str>, is: Option<&str>) -> Option<Weakening> {
    let show = |text: Option<&str>| text.map_or("nothing".into(), |text| text::quote(&text::excerpt(text, 150)));
    let layout_aside = |text: &str| text.replace('\n', " ; ").split_whitespace().collect::<Vec<_>>().join(" ");
    let is_same = was.map(layout_aside) == is.map(layout_aside);
    (!is_same).then(|| {
        Weakening::new(subject, "", &format!("changed: from {} to {}", show(was), show(is)), &format!("{was:?} {is:?}"))
    })
}
