//! Reads enough of a makefile or a justfile to tell which targets and variables a command depends on.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use globset::Glob;

use super::{Tree, folder_of, join};

/// These change what every recipe does, though none names them.
const EVERYWHERE: [&str; 8] = [
    "variable SHELL",
    "variable .SHELLFLAGS",
    "variable MAKEFLAGS",
    "variable PATH",
    "variable .DEFAULT_GOAL",
    "target .IGNORE",
    "target .ONESHELL",
    "settings",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Make,
    Just,
}

impl Tool {
    /// In the order in which it looks for them.
    pub fn file_names(self) -> &'static [&'static str] {
        match self {
            Self::Make => &["GNUmakefile", "makefile", "Makefile"],
            Self::Just => &["justfile", "Justfile", "JUSTFILE", ".justfile"],
        }
    }
}

/// A `target NAME` or a `variable NAME`.
#[derive(Default)]
pub struct Part {
    /// The last file that adds to it.
    pub file: String,
    /// What a target needs and takes, and the conditions under which the part is defined.
    pub heading: String,
    pub body: String,
}

#[derive(Default)]
pub struct Recipes {
    parts: BTreeMap<String, Part>,
    default_target: Option<String>,
    files: BTreeSet<String>,
}

/// One file, while it is being read.
struct Reading<'a> {
    path: &'a str,
    /// What its names start with, if it is a module of a justfile.
    module: &'a str,
    /// The parts that an indented line belongs to.
    current: Vec<String>,
    conditions: Vec<String>,
    attributes: String,
    is_in_define: bool,
}

impl Recipes {
    /// With all that the file includes. `folder` is where the tool runs.
    pub fn read(tree: &dyn Tree, tool: Tool, folder: &str, path: &str) -> Result<Self> {
        let mut recipes = Self::default();
        recipes.add_file(tree, tool, folder, path, "")?;
        Ok(recipes)
    }

    fn add_file(&mut self, tree: &dyn Tree, tool: Tool, folder: &str, path: &str, module: &str) -> Result<()> {
        if !tree.has(path) || !self.files.insert(path.to_owned()) {
            return Ok(());
        }
        let mut reading = Reading {
            path,
            module,
            current: vec![],
            conditions: vec![],
            attributes: String::new(),
            is_in_define: false,
        };
        for line in tree.text(path)?.replace("\\\n", " ").lines() {
            let is_recipe = line.starts_with('\t') || (tool == Tool::Just && line.starts_with(' '));
            let line = line.trim();
            let (keyword, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            match (tool, keyword) {
                _ if line.is_empty() || (line.starts_with('#') && !line.starts_with("#!")) => {}
                (Tool::Make, "endef") => reading.is_in_define = false,
                _ if is_recipe || reading.is_in_define => self.extend(&reading, "", line),
                (Tool::Make, "include" | "-include" | "sinclude") => {
                    for included in self.included(tree, folder, rest) {
                        self.add_file(tree, tool, folder, &included, module)?;
                    }
                }
                (Tool::Just, "import" | "import?") => {
                    self.add_file(tree, tool, folder, &join(folder_of(path), unquote(rest)), module)?;
                }
                (Tool::Just, "mod" | "mod?") => {
                    let (name, file) = rest.split_once(' ').unwrap_or((rest, ""));
                    let places = [unquote(file).to_owned(), name.to_owned()].map(|it| join(folder_of(path), &it));
                    let files = places
                        .iter()
                        .flat_map(|it| ["", ".just", "/mod.just", "/justfile"].map(|end| format!("{it}{end}")));
                    if let Some(file) = files.into_iter().find(|file| tree.has(file)) {
                        self.add_file(tree, tool, folder, &file, &format!("{module}{name}::"))?;
                    }
                }
                (Tool::Make, _) => self.add_make_line(&mut reading, line, keyword, rest),
                (Tool::Just, _) => self.add_just_line(&mut reading, line, keyword, rest),
            }
        }
        Ok(())
    }

    fn add_make_line(&mut self, reading: &mut Reading, line: &str, keyword: &str, rest: &str) {
        match keyword {
            "ifeq" | "ifneq" | "ifdef" | "ifndef" => reading.conditions.push(line.to_owned()),
            "else" => reading.conditions.last_mut().into_iter().for_each(|condition| condition.push_str(line)),
            "endif" => drop(reading.conditions.pop()),
            "define" => {
                reading.is_in_define = true;
                self.begin(reading, "variable", rest.split_whitespace().take(1), "", "");
            }
            _ => {
                let Some((left, rest)) = line.find([':', '=']).map(|at| line.split_at(at)) else { return };
                if let Some(value) = rest.trim_start_matches(':').strip_prefix('=') {
                    let name = left.trim_end_matches(['?', '+', '!']).split_whitespace().last();
                    self.begin(reading, "variable", name.into_iter(), "", value);
                } else {
                    // What follows `#` is help text.
                    let rest = rest[1..].split('#').next().unwrap_or_default();
                    let (needs, recipe) = rest.split_once(';').unwrap_or((rest, ""));
                    self.begin(reading, "target", left.split_whitespace(), needs, recipe);
                }
            }
        }
    }

    fn add_just_line(&mut self, reading: &mut Reading, line: &str, keyword: &str, rest: &str) {
        let assignment = line.split_once(":=").filter(|(name, _)| !name.contains([':', '=']));
        match (keyword, assignment) {
            // A comment or a group changes nothing that runs.
            _ if ["[doc", "[group", "[private"].iter().any(|it| line.starts_with(it)) => {}
            _ if line.starts_with('[') => reading.attributes.push_str(line),
            ("set", _) if assignment.is_some() || !line.contains(':') => {
                reading.current = vec!["settings".into()];
                self.extend(reading, rest, "");
            }
            (_, Some((left, value))) => {
                let name = left.split_whitespace().last().into_iter();
                if keyword == "alias" {
                    self.begin(reading, "target", name, value, "");
                } else {
                    self.begin(reading, "variable", name, "", value);
                }
            }
            _ if line.contains(':') => {
                let line = line.trim_start_matches('@');
                let (name, heading) = line.split_at(line.find([' ', ':']).unwrap_or(0));
                let heading = std::mem::take(&mut reading.attributes) + heading.split(" #").next().unwrap_or_default();
                self.begin(reading, "target", [name].into_iter(), &heading, "");
            }
            _ => self.extend(reading, "", line),
        }
    }

    fn begin<'a>(
        &mut self,
        reading: &mut Reading,
        kind: &str,
        names: impl Iterator<Item = &'a str>,
        heading: &str,
        body: &str,
    ) {
        reading.current = names.map(|name| format!("{kind} {}{}", reading.module, with_round_brackets(name))).collect();
        let is_ordinary = |name: &&String| kind == "target" && !name.starts_with("target .") && !name.contains('%');
        self.default_target = self.default_target.take().or_else(|| reading.current.iter().find(is_ordinary).cloned());
        self.extend(reading, heading, body);
    }

    /// A second definition replaces or extends the first, so all of them count.
    fn extend(&mut self, reading: &Reading, heading: &str, body: &str) {
        for name in &reading.current {
            let part = self.parts.entry(name.clone()).or_default();
            reading.path.clone_into(&mut part.file);
            let heading = reading.conditions.iter().map(String::as_str).chain([heading]);
            part.heading.extend(heading.flat_map(str::split_whitespace).flat_map(|word| [word, " "]));
            part.body.extend([body.trim(), "\n"].into_iter().filter(|_| !body.trim().is_empty()));
        }
    }

    /// The files that `include` names. What only make can work out stands for any text.
    fn included(&self, tree: &dyn Tree, folder: &str, names: &str) -> Vec<String> {
        let mut names = names.split('#').next().unwrap_or_default().to_owned();
        // The bound is for a variable that refers to itself.
        for _ in 0..100 {
            let Some(start) = names.rfind('$') else { break };
            let end = names[start..].find([')', '}']).map_or(names.len(), |end| start + end + 1);
            let inside = names[start..end].trim_matches(['$', '(', ')', '{', '}']);
            let known = self.parts.get(&format!("variable {inside}")).map(|part| part.body.trim());
            let value = known.or(inside.strip_prefix("wildcard ")).unwrap_or("*").to_owned();
            names.replace_range(start..end, &value);
        }
        let matching = |name: &str| -> Vec<String> {
            if !name.contains(['*', '?']) {
                return vec![join(folder, name)];
            }
            let pattern = name.strip_prefix("*/").map_or_else(|| join(folder, name), |rest| format!("**/{rest}"));
            let Ok(glob) = Glob::new(&pattern).map(|glob| glob.compile_matcher()) else { return vec![] };
            // Nothing but `*` would be every file.
            let is_meant =
                |path: &String| glob.is_match(path) && (name != "*" || path.rsplit('.').next() == Some("mk"));
            tree.paths_below("").into_iter().filter(is_meant).collect()
        };
        names.split_whitespace().flat_map(matching).collect()
    }

    pub fn get(&self, name: &str) -> Option<&Part> {
        self.parts.get(name)
    }

    /// Every part that a call with these arguments reaches.
    pub fn reached_by(&self, arguments: &[String]) -> BTreeSet<String> {
        let in_modules = arguments.windows(2).map(|pair| pair.join("::"));
        let mut open: Vec<_> =
            arguments.iter().cloned().chain(in_modules).flat_map(|it| self.targets_for(&it)).collect();
        if open.is_empty() {
            open.extend(self.default_target.clone());
        }
        open.extend(EVERYWHERE.map(str::to_owned));
        let mut reached = BTreeSet::new();
        while let Some(name) = open.pop() {
            if let (true, Some(part)) = (reached.insert(name.clone()), self.get(&name)) {
                open.extend(self.used_by(&name, part));
            }
        }
        reached
    }

    /// The targets that a part needs, and the variables that it mentions.
    fn used_by(&self, name: &str, part: &Part) -> Vec<String> {
        let module = name.split_once(' ').and_then(|(_, name)| name.rfind("::").map(|end| &name[..end + 2]));
        let module = module.unwrap_or_default();
        // A variable may list what a target needs.
        let needed = if name.starts_with("variable") { &part.body } else { &part.heading };
        // A rule for `$(FILES)` is needed by that very word.
        let whole_words = needed.split_whitespace().filter(|word| word.contains('$'));
        let needed = needed.split([' ', '\n', '(', ')']).map(|word| word.trim_start_matches(':')).chain(whole_words);
        let own_name = name.split_once('$').map_or("", |(_, variable)| variable);
        let mentioned = [&part.heading, &part.body, own_name]
            .into_iter()
            .flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-'));
        let variables =
            mentioned.flat_map(|word| word.split('-').chain([word])).map(|word| format!("variable {module}{word}"));
        let targets = needed.flat_map(|word| self.targets_for(&format!("{module}{word}")));
        variables.filter(|name| self.parts.contains_key(name)).chain(targets).collect()
    }

    /// The target of that name, or else the rules that fit it by a pattern or by a variable.
    fn targets_for(&self, word: &str) -> Vec<String> {
        let name = format!("target {}", with_round_brackets(word));
        if self.parts.contains_key(&name) {
            return vec![name];
        }
        let fits_pattern = |rule: &str| {
            rule.split_once('%').is_some_and(|(start, end)| name.starts_with(start) && name.ends_with(end))
        };
        let fits_variable = |rule: &str| {
            let variable = rule.strip_prefix("target $(").and_then(|rest| rest.strip_suffix(')'));
            let listed = variable.and_then(|variable| self.get(&format!("variable {variable}")));
            listed.is_some_and(|listed| listed.body.split_whitespace().any(|it| it == word))
        };
        self.parts
            .keys()
            .filter(|rule| !word.is_empty() && (fits_pattern(rule) || fits_variable(rule)))
            .cloned()
            .collect()
    }
}

impl Part {
    /// Its commands, as a shell would get them.
    pub fn script(&self) -> String {
        let commands = self.body.lines().map(|line| line.trim_start_matches(['@', '-', '+']));
        commands.collect::<Vec<_>>().join("\n").replace("$(MAKE)", "make").replace("${MAKE}", "make").replace("$$", "$")
    }
}

fn unquote(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// To make, `${NAME}` is `$(NAME)`.
fn with_round_brackets(word: &str) -> String {
    word.replace('{', "(").replace('}', ")")
}
