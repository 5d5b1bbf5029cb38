//! What stands behind a command: package scripts, recipes, task runners' files and script files.

mod package;
mod prints;
mod recipes;
mod script_file;
mod workspace;

use std::collections::BTreeSet;
use std::path::{Component, Path};

use anyhow::Result;

pub use self::package::package_scripts;
pub use self::prints::only_prints;
use self::recipes::{Recipes, Tool};
use crate::sys::shell::{self, Call};

/// A project's files, in a commit or on disk. Paths are from its top.
pub trait Tree {
    fn has(&self, path: &str) -> bool;
    /// Empty if there is no such file.
    fn text(&self, path: &str) -> Result<String>;
    fn paths_below(&self, folder: &str) -> Vec<String>;
}

/// Something that a command runs, or that decides what it runs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Piece {
    /// What those keys lead to in a JSON, YAML or TOML file.
    Entry {
        name: String,
        file: String,
        keys: Vec<String>,
    },
    Recipe {
        name: String,
        call: RecipeCall,
    },
    File(String),
}

/// Where `make` or `just` runs, and on which file if it was told.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecipeCall {
    is_just: bool,
    folder: String,
    file: Option<String>,
}

/// All that `script` reaches from `folder`. A piece that is absent is there too, if adding it would change what runs.
///
/// The `product` is what checks are about, so its scripts are passed over unless they are called to do a check's work.
pub fn trail(tree: &dyn Tree, folder: &str, script: &str, product: &BTreeSet<Piece>) -> Result<BTreeSet<Piece>> {
    let mut reached = BTreeSet::new();
    let mut pending = calls_from(folder, script);
    while let Some((folder, call)) = pending.pop() {
        for Lead { piece, folder, script } in leads(tree, &folder, &call)? {
            let is_the_product = product.contains(&piece) && !script_file::does_a_checks_work(call.command());
            if !is_the_product && reached.insert(piece) {
                pending.extend(calls_from(&folder, &script));
            }
        }
    }
    Ok(reached)
}

/// A piece, and the shell text that it runs in turn.
struct Lead {
    piece: Piece,
    folder: String,
    script: String,
}

fn leads(tree: &dyn Tree, folder: &str, call: &Call) -> Result<Vec<Lead>> {
    let mut leads = package::leads(tree, folder, &call.words)?;
    leads.extend(recipe_leads(tree, folder, &call.words)?);
    leads.extend(script_file::lead(tree, folder, call.command())?);
    Ok(leads)
}

/// Each simple command, with a folder that it may run in.
fn calls_from(start: &str, script: &str) -> Vec<(String, Call)> {
    let mut folder = start.to_owned();
    let mut found = vec![];
    let mut calls = shell::calls(script);
    calls.reverse();
    while let Some(call) = calls.pop() {
        if let [program, to] = call.command()
            && (program == "cd" || program == "pushd")
        {
            folder = join(&folder, to);
        }
        // `sh -c` and `concurrently` take whole commands as their arguments.
        if call.words.iter().any(|word| word == "-c" || word == "concurrently") {
            let is_a_command = |word: &&String| word.contains(' ') && !word.contains("$(") && !word.contains('`');
            calls.extend(call.words.iter().skip(1).filter(is_a_command).flat_map(|word| shell::calls(word)).rev());
        }
        // A `cd` may have ended with its subshell or its line of a recipe, so both folders count.
        found.extend(BTreeSet::from([start, &folder]).into_iter().map(|folder| (folder.to_owned(), call.clone())));
    }
    found
}

fn recipe_leads(tree: &dyn Tree, folder: &str, words: &[String]) -> Result<Vec<Lead>> {
    let Some(start) = words.iter().position(|word| ["make", "gmake", "just"].contains(&&**word)) else {
        return Ok(vec![]);
    };
    let arguments = &words[start + 1..];
    let folder = join(folder, option(arguments, &["-C", "--directory"]).unwrap_or_default());
    let file = option(arguments, &["-f", "--file", "--makefile", "--justfile"]).map(|file| join(&folder, file));
    let call = RecipeCall { is_just: words[start] == "just", folder, file };
    let Some((recipes, folder)) = call.read(tree)? else { return Ok(vec![]) };
    let lead = |name: String| Lead {
        script: recipes.get(&name).map(recipes::Part::script).unwrap_or_default(),
        folder: folder.clone(),
        piece: Piece::Recipe { name, call: call.clone() },
    };
    let mut leads: Vec<_> = recipes.reached_by(arguments).into_iter().map(lead).collect();
    // A file of a target's name makes it up to date, unless it is phony.
    let goals = arguments.iter().filter(|goal| !call.is_just && recipes.get(&format!("target {goal}")).is_some());
    let is_phony =
        |goal: &str| recipes.get("target .PHONY").is_some_and(|it| it.heading.split(' ').any(|name| name == goal));
    let shadows = goals.filter(|goal| !is_phony(goal)).map(|goal| join(&folder, goal)).filter(|path| !tree.has(path));
    leads.extend(shadows.map(|path| Lead { piece: Piece::File(path), folder: String::new(), script: String::new() }));
    Ok(leads)
}

/// The value of the first of these options, given as `-C dir` or `--directory=dir`.
fn option<'a>(arguments: &'a [String], names: &[&str]) -> Option<&'a str> {
    arguments.iter().enumerate().find_map(|(position, argument)| match argument.split_once('=') {
        Some((name, value)) => names.contains(&name).then_some(value),
        None => arguments.get(position + 1).filter(|_| names.contains(&&**argument)).map(String::as_str),
    })
}

impl RecipeCall {
    /// The recipes, and the folder that they run in.
    fn read(&self, tree: &dyn Tree) -> Result<Option<(Recipes, String)>> {
        let tool = if self.is_just { Tool::Just } else { Tool::Make };
        // `just` looks in the folders above too.
        let folders = folders_up_from(&self.folder).take(if self.is_just { usize::MAX } else { 1 });
        let usual = folders.flat_map(|folder| tool.file_names().iter().map(move |name| join(folder, name)));
        let Some(file) = self.file.clone().or_else(|| usual.into_iter().find(|path| tree.has(path))) else {
            return Ok(None);
        };
        let folder = if self.is_just { folder_of(&file) } else { &self.folder };
        Ok(Some((Recipes::read(tree, tool, folder, &file)?, folder.to_owned())))
    }
}

impl Piece {
    /// What a person would call it, and its text. A whole file has none, since it is compared as git sees it.
    pub fn read(&self, tree: &dyn Tree) -> Result<(String, Option<String>)> {
        Ok(match self {
            Self::File(path) => (format!("script {path}"), None),
            Self::Entry { name, file, keys } => {
                let entry = package::entry(tree, file, keys)?;
                (format!("{name} in {file}"), entry.map(|entry| crate::model::template::spell(&entry)))
            }
            Self::Recipe { name, call } => {
                let recipes = call.read(tree)?.map(|(recipes, _)| recipes).unwrap_or_default();
                let part = recipes.get(name);
                let text = part.map(|part| format!("{}\n{}", part.heading, part.body).trim().to_owned());
                (part.map_or(name.clone(), |part| format!("{name} in {}", part.file)), text)
            }
        })
    }
}

/// `path`, taken from `folder`, as git would spell it. Both are relative to the top of the work tree.
pub fn join(folder: &str, path: &str) -> String {
    let mut parts = vec![];
    for part in Path::new(folder).components().chain(Path::new(path).components()) {
        match part {
            Component::Normal(name) => parts.push(name.to_string_lossy()),
            Component::ParentDir => drop(parts.pop()),
            _ => {}
        }
    }
    parts.join("/")
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// That folder, and each above it up to the top.
pub fn folders_up_from(folder: &str) -> impl Iterator<Item = &str> {
    Path::new(folder).ancestors().filter_map(Path::to_str)
}

/// The data in a JSON, YAML or TOML file. `None` for another kind of file, or one that cannot be read.
pub fn data(path: &str, text: &str) -> Option<serde_json::Value> {
    match path.rsplit('.').next()? {
        "json" | "jsonc" => json5::from_str(text).ok(),
        "toml" => toml::from_str(text).ok(),
        "yaml" | "yml" => serde_saphyr::from_str(text).ok(),
        _ => None,
    }
}
