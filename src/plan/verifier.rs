//! Verifiers: what a stack's checks are, read from one data file each.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use globset::Glob;
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;

use super::files::Files;
use crate::manifest::source::{Problems, Source};
use crate::model::span::Named;
use crate::model::template::{self, Template};
use crate::plan::scripts::package_scripts;

const FOLDER: &str = "verifiers";
static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/verifiers");

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Verifier {
    #[serde(skip)]
    pub name: String,
    /// Files of which a project of this stack has at least one.
    pub recognise: Vec<String>,
    /// Folders that its tools write.
    pub outputs: Vec<String>,
    /// Folders that hold what was installed for it.
    pub dependencies: Vec<String>,
    /// Folders that its tools keep only to be quicker next time.
    pub caches: Vec<String>,
    /// Commands whose output changes when its tools do.
    pub versions: Vec<String>,
    pub test_files: Vec<String>,
    /// Source files that may hold tests among other code.
    pub files_with_tests: Vec<String>,
    /// Each match is one test, named by its last group.
    pub test_markers: Vec<String>,
    pub runner_config: Vec<String>,
    /// For files that hold other things too: the keys that configure a runner.
    pub runner_sections: BTreeMap<String, Vec<String>>,
    /// For files of settings: the keys that may change. Every other one counts.
    pub runner_settings: BTreeMap<String, Vec<String>>,
    /// For the word in the names of a linter's files and sections: the programs that run it.
    pub linters: BTreeMap<String, Vec<String>>,
    /// Files that list the findings which a linter is to pass over.
    pub suppressions: Vec<String>,
    /// For source files: patterns for what switches a linter or a type checker off in a whole file.
    pub blanket_suppressions: BTreeMap<String, Vec<String>>,
    /// For the names of files that declare dependencies: patterns whose last group is the path of one.
    pub path_dependencies: BTreeMap<String, Vec<String>>,
    pub skip_markers: Vec<String>,
    /// Words for the checks' commands, such as the package manager.
    variable: BTreeMap<String, Vec<Choice>>,
    check: IndexMap<String, Vec<Choice>>,
    /// How `verify init` starts an app of this stack.
    serve: Vec<Choice>,
    /// Files, each with a pattern which shows that the project is a command-line program.
    command_line: BTreeMap<String, String>,
    #[serde(rename = "runner")]
    pub runners: Vec<Runner>,
}

/// Applies if all of its conditions hold. The first choice that applies is taken.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Choice {
    #[serde(alias = "is")]
    run: String,
    /// Globs, of which one must name a file or folder.
    #[serde(default)]
    file: Vec<String>,
    /// A pattern that one of those files must hold.
    contains: Option<String>,
    /// A script that `package.json` must define.
    script: Option<String>,
    /// For `serve`: a command to run first, and files of which one makes the app a web app.
    setup: Option<String>,
    #[serde(default)]
    pages: Vec<String>,
}

impl Runner {
    pub fn patterns(&self) -> [&Vec<String>; 6] {
        [&self.ran, &self.less, &self.none, &self.some, &self.skipped, &self.failed]
    }
}

/// How one test runner reports its count.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    pub name: String,
    /// Each match adds its groups' numbers, or one if it has no groups.
    #[serde(default)]
    pub ran: Vec<String>,
    /// Likewise, for what `ran` counted but did not run.
    #[serde(default)]
    pub less: Vec<String>,
    /// The runner was there, and this line adds nothing.
    #[serde(default)]
    pub none: Vec<String>,
    /// Tests ran, and the runner did not say how many.
    #[serde(default)]
    pub some: Vec<String>,
    /// Tests are being listed one by one, so `some` says nothing more.
    #[serde(default)]
    pub skipped: Vec<String>,
    /// The run had failures, whatever its exit status.
    #[serde(default)]
    pub failed: Vec<String>,
}

/// How to start a project's app.
pub struct Server {
    pub run: String,
    pub setup: Option<String>,
    pub has_pages: bool,
}

/// One check of a verifier, as it applies to this project.
pub struct Found {
    pub name: Named,
    pub kind: String,
    pub run: Option<Template>,
}

pub fn built_in() -> Result<Vec<Verifier>> {
    BUILT_IN.files().map(|file| Verifier::parse(&file.path().to_string_lossy(), file.contents())).collect()
}

/// The built-in stacks, and those beside the manifest, which replace any of the same name.
pub fn load_all(files: &dyn Files) -> Result<Vec<Arc<Verifier>>> {
    let mut verifiers: BTreeMap<_, _> =
        built_in()?.into_iter().map(|verifier| (verifier.name.clone(), verifier)).collect();
    for name in files.list(FOLDER).iter().filter(|name| name.strip_suffix(".toml").is_some()) {
        let path = format!("{FOLDER}/{name}");
        let mut verifier = Verifier::parse(name, &files.read(&path).with_context(|| format!("cannot read {path}"))?)?;
        verifier.validate().with_context(|| format!("in {path}"))?;
        if let Some(built_in) = verifiers.remove(&verifier.name) {
            verifier.keep_test_patterns(built_in);
        }
        verifiers.insert(verifier.name.clone(), verifier);
    }
    Ok(verifiers.into_values().map(Arc::new).collect())
}

/// The checks of the verifiers that a manifest has `listed`.
pub fn checks_for(listed: &[Named], known: &[Arc<Verifier>], files: &dyn Files, problems: &Problems) -> Vec<Found> {
    let mut found = vec![];
    for (position, written @ Named { name, span }) in listed.iter().enumerate() {
        let Some(verifier) = known.iter().find(|verifier| verifier.name == *name) else {
            problems.unknown("verifier", written, known.iter().map(|verifier| &*verifier.name));
            continue;
        };
        if listed[..position].iter().any(|earlier| earlier.name == *name) {
            problems.add(span, format!("verifier `{name}` is listed twice"), None);
        } else if !verifier.recognises(files) {
            let signs = verifier.recognise.join(" or ");
            let help = "for a project in another folder, write `[check.NAME]` with `dir`";
            let message = format!("this is not a {name} project: there is no {signs} beside the manifest");
            problems.add(span, message, Some(help.into()));
        }
        found.extend(verifier.checks(files).map(|(kind, run)| Found {
            name: Named {
                name: if listed.len() > 1 { format!("{name}-{kind}") } else { kind.clone() },
                span: span.clone(),
            },
            kind: kind.clone(),
            run,
        }));
    }
    found
}

impl Verifier {
    fn parse(file: &str, bytes: &[u8]) -> Result<Self> {
        let source = Source::decode(&format!("{FOLDER}/{file}"), bytes)?;
        let problems = Problems::default();
        let verifier = toml::from_str(&source.text).unwrap_or_else(|error: toml::de::Error| {
            problems.add(&error.span().unwrap_or_default(), error.message(), None);
            Self::default()
        });
        problems.finish(&source)?;
        Ok(Self { name: file.trim_end_matches(".toml").to_owned(), ..verifier })
    }

    fn validate(&self) -> Result<()> {
        let choices = || self.check.values().chain(self.variable.values()).flatten().chain(&self.serve);
        let counts = self.runners.iter().flat_map(Runner::patterns).flatten();
        for pattern in counts
            .chain(&self.skip_markers)
            .chain(&self.test_markers)
            .chain(self.command_line.values())
            .chain(self.blanket_suppressions.values().chain(self.path_dependencies.values()).flatten())
            .chain(choices().filter_map(|choice| choice.contains.as_ref()))
        {
            Regex::new(pattern)?;
        }
        let globs = self.recognise.iter().chain(&self.outputs).chain(&self.test_files).chain(&self.runner_config);
        let globs = globs
            .chain(&self.dependencies)
            .chain(&self.caches)
            .chain(&self.files_with_tests)
            .chain(self.command_line.keys())
            .chain(self.runner_sections.keys());
        let globs = globs.chain(self.runner_settings.keys()).chain(&self.suppressions);
        let globs = globs.chain(self.blanket_suppressions.keys()).chain(self.path_dependencies.keys());
        for glob in globs.chain(choices().flat_map(|choice| &choice.file)) {
            Glob::new(glob)?;
        }
        ensure!(
            choices().all(|choice| choice.contains.is_none() || !choice.file.is_empty()),
            "`contains` needs `file`"
        );
        Ok(())
    }

    /// Replacing a built-in stack's commands must not switch off what is known about its tests.
    fn keep_test_patterns(&mut self, built_in: Self) {
        self.test_files.extend(built_in.test_files);
        self.files_with_tests.extend(built_in.files_with_tests);
        self.test_markers.extend(built_in.test_markers);
        self.runner_sections.extend(built_in.runner_sections);
        self.runner_config.extend(built_in.runner_config);
        self.runner_settings.extend(built_in.runner_settings);
        self.linters.extend(built_in.linters);
        self.suppressions.extend(built_in.suppressions);
        self.blanket_suppressions.extend(built_in.blanket_suppressions);
        self.path_dependencies.extend(built_in.path_dependencies);
        self.dependencies.extend(built_in.dependencies);
        self.skip_markers.extend(built_in.skip_markers);
        self.runners.retain(|own| built_in.runners.iter().all(|runner| runner.name != own.name));
        self.runners.extend(built_in.runners);
    }

    pub fn recognises(&self, files: &dyn Files) -> bool {
        self.recognise.is_empty() || self.recognise.iter().any(|glob| !matching(glob, files).is_empty())
    }

    /// Whether it is recognised by more than having source files.
    pub fn is_declared(&self, files: &dyn Files) -> bool {
        self.recognise.iter().any(|glob| !glob.starts_with("*.") && !matching(glob, files).is_empty())
    }

    /// Each kind of check, and its command if the project has one.
    pub fn checks(&self, files: &dyn Files) -> impl Iterator<Item = (&String, Option<Template>)> {
        self.check.iter().map(|(kind, choices)| (kind, choose(choices, files).map(|command| self.fill(command, files))))
    }

    pub fn has_a_command_line(&self, files: &dyn Files) -> bool {
        self.command_line
            .iter()
            .any(|(glob, pattern)| matching(glob, files).iter().any(|path| first_group(pattern, path, files).is_some()))
    }

    pub fn server(&self, files: &dyn Files) -> Option<Server> {
        let (choice, (file, name)) = self.serve.iter().find_map(|choice| Some((choice, choice.evidence(files)?)))?;
        let module = file.rsplit_once('.').map_or(&*file, |(stem, _)| stem).replace('/', ".");
        let folder = file.rsplit_once('/').map_or(".".to_owned(), |(folder, _)| format!("./{folder}"));
        let found = [("{{file}}", &file), ("{{folder}}", &folder), ("{{module}}", &module), ("{{name}}", &name)];
        let complete = |command: &str| {
            found.iter().fold(self.fill(command, files).as_str().to_owned(), |command, (word, value)| {
                command.replace(word, value)
            })
        };
        let has_pages = choice.pages.iter().any(|glob| !matching(glob, files).is_empty());
        Some(Server { run: complete(&choice.run), setup: choice.setup.as_deref().map(complete), has_pages })
    }

    fn fill(&self, command: &str, files: &dyn Files) -> Template {
        let word = |name: &str, _: &str| {
            let chosen = self.variable.get(name).and_then(|choices| choose(choices, files));
            Ok::<_, ()>(chosen.map_or_else(|| format!("{{{{{name}}}}}"), str::to_owned))
        };
        Template::new(template::fill(command, word).unwrap_or_default())
    }
}

fn choose<'a>(choices: &'a [Choice], files: &dyn Files) -> Option<&'a str> {
    choices.iter().find(|choice| choice.evidence(files).is_some()).map(|choice| &*choice.run)
}

impl Choice {
    /// If it applies: the file that made it apply, and the first group of `contains`.
    fn evidence(&self, files: &dyn Files) -> Option<(String, String)> {
        let search = |path: String| {
            let Some(pattern) = &self.contains else { return Some((path, String::new())) };
            first_group(pattern, &path, files).map(|name| (path, name))
        };
        let found = if self.file.is_empty() {
            Some(Default::default())
        } else {
            self.file.iter().flat_map(|glob| matching(glob, files)).find_map(search)
        };
        found.filter(|_| self.script.as_ref().is_none_or(|script| defines_script(files, script)))
    }
}

/// `None` unless the file holds the pattern.
fn first_group(pattern: &str, path: &str, files: &dyn Files) -> Option<String> {
    let bytes = files.read(path).ok()?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Some(Regex::new(pattern).ok()?.captures(&text)?.get(1).map_or("", |name| name.as_str()).to_owned())
}

fn defines_script(files: &dyn Files, name: &str) -> bool {
    let Ok(package) = files.read("package.json") else { return false };
    // An unreadable package.json is no reason to leave a check out: running it shows the cause.
    let Some(scripts) = package_scripts(&encoding_rs::UTF_8.decode(&package).0) else { return true };
    // `npm init` writes this placeholder.
    scripts.get(name).is_some_and(|script| !script.contains("Error: no test specified"))
}

/// The paths that `glob` names. A wildcard stays within one folder, and passes over hidden ones.
pub fn matching(glob: &str, files: &dyn Files) -> Vec<String> {
    glob.split('/').fold(vec![String::new()], |folders, part| {
        let matcher = part
            .contains(['*', '?', '[', '{'])
            .then(|| Glob::new(part).ok().map(|glob| glob.compile_matcher()))
            .flatten();
        let is_named = |name: &String| {
            matcher
                .as_ref()
                .map_or(name == part, |it| it.is_match(name) && (!name.starts_with('.') || part.starts_with('.')))
        };
        let inside = |folder: &String| -> Vec<_> {
            files
                .list(folder)
                .into_iter()
                .filter(is_named)
                .map(|name| if folder.is_empty() { name } else { format!("{folder}/{name}") })
                .collect()
        };
        folders.iter().flat_map(inside).collect()
    })
}
