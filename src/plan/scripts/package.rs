//! Package scripts, and the tasks that task runners keep in files of data.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::{Lead, Piece, Tree, data, folder_of, folders_up_from, join};

const PACKAGE_RUNNERS: [&str; 12] =
    ["npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "concurrently", "turbo", "lerna", "nx", "--run"];
/// With one of these, a task may be that of any package further down.
const OTHER_PACKAGES: [&str; 18] = [
    "-C",
    "--prefix",
    "--cwd",
    "--dir",
    "-r",
    "--recursive",
    "-F",
    "--filter",
    "-w",
    "--workspace",
    "--workspaces",
    "-ws",
    "--ws",
    "workspace",
    "workspaces",
    "turbo",
    "lerna",
    "nx",
];

/// A table of tasks by name.
struct Table {
    /// The words of which a command that reads it has one.
    runners: &'static [&'static str],
    files: &'static [&'static str],
    keys: &'static [&'static str],
}

const fn table(
    runners: &'static [&'static str],
    files: &'static [&'static str],
    keys: &'static [&'static str],
) -> Table {
    Table { runners, files, keys }
}

const SCRIPTS: [&str; 1] = ["scripts"];
const TABLES: [Table; 17] = [
    table(&PACKAGE_RUNNERS, &["package.json"], &SCRIPTS),
    table(&PACKAGE_RUNNERS, &["package.json"], &["wireit"]),
    table(&["nx", "lerna"], &["project.json"], &["targets"]),
    table(&["nx", "lerna"], &["package.json"], &["nx", "targets"]),
    table(&["nx", "lerna"], &["nx.json"], &["targetDefaults"]),
    table(&["turbo"], &["turbo.json", "turbo.jsonc"], &["tasks"]),
    table(&["turbo"], &["turbo.json"], &["pipeline"]),
    table(&["deno"], &["deno.json", "deno.jsonc"], &["tasks"]),
    table(&["task"], &["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"], &["tasks"]),
    table(&["mise"], &["mise.toml", ".mise.toml"], &["tasks"]),
    table(&["moon"], &["moon.yml"], &["tasks"]),
    table(&["composer"], &["composer.json"], &SCRIPTS),
    table(&["make"], &["Makefile.toml"], &["tasks"]),
    table(&["poe"], &["pyproject.toml"], &["tool", "poe", "tasks"]),
    table(&["pdm"], &["pyproject.toml"], &["tool", "pdm", "scripts"]),
    table(&["hatch"], &["pyproject.toml"], &["tool", "hatch", "envs", "default", "scripts"]),
    table(&["task"], &["pyproject.toml"], &["tool", "taskipy", "tasks"]),
];

pub fn package_scripts(package: &str) -> Option<BTreeMap<String, String>> {
    let package: Value = serde_json::from_str(package).ok()?;
    let scripts = package["scripts"].as_object().into_iter().flatten();
    Some(scripts.filter_map(|(name, script)| Some((name.clone(), script.as_str()?.to_owned()))).collect())
}

pub fn entry(tree: &dyn Tree, file: &str, keys: &[impl AsRef<str>]) -> Result<Option<Value>> {
    let whole = data(file, &tree.text(file)?);
    let mut entry = keys.iter().fold(whole, |data, key| Some(data?.get_mut(key.as_ref())?.take()));
    entry.iter_mut().for_each(Value::sort_all_objects);
    Ok(entry)
}

pub fn leads(tree: &dyn Tree, folder: &str, words: &[String]) -> Result<Vec<Lead>> {
    // Options join their values with `=` or `,`, and `npx` takes `turbo@2`.
    let mut words: Vec<_> = words.iter().flat_map(|word| word.split(['=', ','])).collect();
    // nx writes `web:test` for one project's target.
    if words.iter().any(|word| program(word) == "nx") {
        words.extend(words.clone().into_iter().flat_map(|word| word.split(':').skip(1)));
    }
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&program(word)));
    let mut leads = vec![];
    for table in TABLES.iter().filter(|table| has(table.runners)) {
        // They take the nearest file, here or above.
        let above = folders_up_from(folder).flat_map(|it| table.files.iter().map(move |name| join(it, name)));
        let mut files: Vec<_> = above.into_iter().find(|path| tree.has(path)).into_iter().collect();
        if has(&OTHER_PACKAGES) {
            let is_one = |path: &String| table.files.contains(&path.rsplit('/').next().unwrap_or_default());
            files.extend(tree.paths_below(folder).into_iter().filter(is_one));
        }
        for file in files {
            let tasks = entry(tree, &file, table.keys)?.unwrap_or_default();
            let named =
                tasks.as_object().into_iter().flatten().filter(|(name, _)| words.iter().any(|it| names(it, name)));
            for (name, _) in named {
                // Package managers run `preX` and `postX` along with `X`.
                let around =
                    [format!("pre{name}"), format!("post{name}")].into_iter().filter(|_| table.keys == SCRIPTS);
                leads.extend(around.chain([name.clone()]).map(|name| table.lead(&file, &name, &tasks[&name])));
            }
        }
    }
    // nx runs a project's target in place of the package's script of that name.
    if has(&["nx"]) {
        let overrides: Vec<_> = leads.iter().flat_map(overrides).collect();
        leads.extend(overrides);
    }
    Ok(leads)
}

fn program(word: &str) -> &str {
    word.rsplit('/').next().and_then(|name| name.split('@').next()).unwrap_or(word)
}

impl Table {
    fn lead(&self, file: &str, name: &str, task: &Value) -> Lead {
        let texts = strings(task);
        // Any text in a task may be a command, or the name of a task that it depends on.
        let others = texts.iter().filter(|text| !task.is_string() && !text.contains([' ', '*', '\'']));
        let others = others.map(|name| format!("{} '{}'", self.runners[0], name.trim_start_matches('^')));
        let script = texts.iter().map(|text| (*text).to_owned()).chain(others).collect::<Vec<_>>().join("\n");
        Lead { piece: self.piece(file, name), folder: folder_of(file).to_owned(), script }
    }

    fn piece(&self, file: &str, name: &str) -> Piece {
        let kind = if self.keys == SCRIPTS { "script" } else { "task" };
        let keys = self.keys.iter().copied().chain([name]).map(str::to_owned).collect();
        Piece::Entry { name: format!("{kind} {name}"), file: file.to_owned(), keys }
    }
}

fn overrides(lead: &Lead) -> Vec<Lead> {
    let Piece::Entry { file, keys, .. } = &lead.piece else { return vec![] };
    let [table, name] = &keys[..] else { return vec![] };
    let of_projects = TABLES.iter().filter(|it| table == "scripts" && it.keys.last() == Some(&"targets"));
    let absent = |it: &Table| Lead {
        piece: it.piece(&join(folder_of(file), it.files[0]), name),
        folder: String::new(),
        script: String::new(),
    };
    of_projects.map(absent).collect()
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(entries) => entries.values().flat_map(strings).collect(),
        _ => vec![],
    }
}

/// turbo writes `web#test` for one package's task.
fn names(word: &str, task: &str) -> bool {
    let word = if word == "t" { "test" } else { word.trim_start_matches("npm:") };
    match word.strip_suffix('*') {
        Some(start) => task.starts_with(start.trim_end_matches('*')),
        None => task == word || task.rsplit('#').next() == word.rsplit('#').next(),
    }
}
