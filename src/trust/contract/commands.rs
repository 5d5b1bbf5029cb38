//! What stands behind a check's command: package scripts, make targets and script files.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::version::Version;
use super::{Weakening, join};
use crate::plan::stack::package_scripts;
use crate::plan::{Check, Plan};
use crate::text;

const SCRIPT_RUNNERS: [&str; 11] =
    ["npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "concurrently", "turbo", "lerna", "nx"];
/// With one of these, a script may be that of any package further down.
const OTHER_PACKAGES: [&str; 14] = [
    "cd",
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

fn words(command: &str) -> impl Iterator<Item = &str> {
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
        let folder = folder_of(old, check);
        // It grows by every command that those already in it lead to.
        let mut commands = vec![check.run.as_str().to_owned()];
        let mut changes = recipes(old, new, &folder, &mut commands)?;
        changes.extend(scripts(old, new, &folder, &mut commands)?);
        changes.extend(script_files(old, new, &folder, &commands)?);
        for mut change in changes {
            change.message = format!("{}{}", change.message, format_args!(" (check `{}` runs it)", check.name));
            found.entry(change.topic()).or_insert(change);
        }
    }
    Ok(found.into_values().collect())
}

fn changed(subject: String, was: Option<&str>, is: Option<&str>) -> Option<Weakening> {
    let show = |text: Option<&str>| text.map_or("nothing".into(), |text| text::quote(&text::excerpt(text, 150)));
    let is_same =
        was.map(|it| it.split_whitespace().collect::<Vec<_>>()) == is.map(|it| it.split_whitespace().collect());
    (!is_same).then(|| {
        Weakening::new(subject, "", &format!("changed: from {} to {}", show(was), show(is)), &format!("{was:?} {is:?}"))
    })
}

fn scripts(old: &Version, new: &Version, folder: &str, commands: &mut Vec<String>) -> Result<Vec<Weakening>> {
    let runs_scripts = |command: &&str| words(command).any(|word| SCRIPT_RUNNERS.contains(&word) || word == "--run");
    let (own, mut found) = (join(folder, "package.json"), vec![]);
    let others = old.paths_in(folder).filter(|path| path.ends_with("/package.json") && *path != own);
    for package in std::iter::once(&*own).chain(others) {
        let has = |wanted: &[&str]| commands.iter().any(|command| words(command).any(|word| wanted.contains(&word)));
        if !has(&SCRIPT_RUNNERS) && !has(&["--run"]) || (package != own && !has(&OTHER_PACKAGES)) {
            break;
        }
        let [was, is] = [old.text(package)?, new.text(package)?].map(|text| package_scripts(&text).unwrap_or_default());
        let (mut reached, mut next) = (BTreeSet::new(), 0);
        while let Some(command) = commands.get(next).cloned() {
            next += 1;
            for word in simple_commands(&command).filter(runs_scripts).flat_map(words) {
                let word = if word == "t" { "test" } else { word.trim_start_matches("npm:") };
                let is_named = |name: &&String| {
                    word.strip_suffix('*').map_or(*name == word, |start| name.starts_with(start.trim_end_matches('*')))
                };
                // Package managers run `preX` and `postX` along with `X`.
                for name in was
                    .keys()
                    .filter(is_named)
                    .flat_map(|name| [name.clone(), format!("pre{name}"), format!("post{name}")])
                {
                    if reached.insert(name.clone()) {
                        commands.extend(was.get(&name).cloned());
                        found.extend(changed(
                            format!("script {name} in {package}"),
                            was.get(&name).map(|it| &**it),
                            is.get(&name).map(|it| &**it),
                        ));
                    }
                }
            }
        }
    }
    Ok(found)
}

/// Each rule's line and recipe, by target, in order.
fn rules(makefile: &str) -> Vec<(&str, String)> {
    let mut rules: Vec<(&str, String)> = vec![];
    for line in makefile.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        match (
            line.starts_with([' ', '\t']),
            line.split_once(':').filter(|(name, rest)| !name.contains('=') && !rest.starts_with('=')),
        ) {
            (true, _) => {
                rules.last_mut().into_iter().for_each(|(_, recipe)| *recipe = format!("{recipe}\n{}", line.trim()))
            }
            (false, Some((name, needs))) => {
                rules.push((name.split_whitespace().next().unwrap_or_default(), needs.trim().to_owned()))
            }
            (false, None) => rules.push(("", String::new())),
        }
    }
    rules
}

fn recipes(old: &Version, new: &Version, folder: &str, commands: &mut Vec<String>) -> Result<Vec<Weakening>> {
    let command = commands[0].clone();
    let calls: Vec<_> =
        simple_commands(&command).filter(|call| words(call).any(|word| word == "make" || word == "just")).collect();
    let Some(path) = MAKEFILES.iter().map(|name| join(folder, name)).find(|path| !calls.is_empty() && old.has(path))
    else {
        return Ok(vec![]);
    };
    let texts = [old.text(&path)?, new.text(&path)?];
    let [was, is] = texts.each_ref().map(|text| rules(text));
    // Of two rules for one target, make takes the last.
    let recipe = |rules: &[(&str, String)], target: &str| {
        rules.iter().rfind(|(name, _)| *name == target).map(|(_, recipe)| recipe.clone())
    };
    let mut targets: Vec<_> =
        calls.into_iter().flat_map(words).filter(|word| recipe(&was, word).is_some()).map(str::to_owned).collect();
    if targets.is_empty() {
        targets.extend(
            was.iter()
                .map(|(name, _)| *name)
                .find(|name| !name.is_empty() && !name.starts_with('.'))
                .map(str::to_owned),
        );
    }
    let (mut found, mut reached) = (vec![], BTreeSet::new());
    while let Some(target) = targets.pop() {
        if let Some(agreed) = recipe(&was, &target).filter(|_| reached.insert(target.clone())) {
            targets.extend(agreed.lines().take(1).flat_map(words).map(str::to_owned));
            found.extend(changed(format!("target {target} in {path}"), Some(&agreed), recipe(&is, &target).as_deref()));
            commands.push(agreed);
        }
    }
    Ok(found)
}

/// Shell scripts, and programs that are named as checks are. Any other program may be the product itself.
fn script_files(old: &Version, new: &Version, folder: &str, commands: &[String]) -> Result<Vec<Weakening>> {
    let executed = |command: &str| {
        let mut words = command
            .split_whitespace()
            .map(|word| word.trim_matches(['"', '\'', '@']))
            .filter(|word| !word.starts_with('-') && !word.contains('='));
        let (first, second) = (words.next()?, words.next());
        let is_a_check = |path: &&str| {
            ["check", "lint", "verify", "run-test", "run_test", "runtest"].iter().any(|name| path.contains(name))
        };
        let file = match first {
            "sh" | "bash" | "zsh" | "source" | "." => second,
            "python" | "python3" | "node" | "ruby" | "perl" => {
                second.filter(is_a_check).filter(|path| !path.contains(".test."))
            }
            _ => Some(first).filter(|path| path.contains('/')),
        };
        file.map(|file| join(folder, file)).filter(|path| old.has(path))
    };
    let files: BTreeSet<_> = commands.iter().flat_map(|script| simple_commands(script)).filter_map(executed).collect();
    let differences = if files.is_empty() { vec![] } else { old.differences(new, |path| files.contains(path))? };
    Ok(differences.iter().map(|difference| difference.weakening("script")).collect())
}
