//! Decides which new files, and which edits, an automatic commit must leave on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::GlobSet;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::identity;
use crate::manifest::settings::Settings;
use crate::manifest::source::Source;
use crate::model::template;
use crate::plan::environment::Environment;
use crate::plan::files::{Files, WorkTree};
use crate::plan::project::Project;
use crate::plan::verifier;
use crate::sys::git::{self, IgnoreRules, Repository};
use crate::sys::secrets::files::{gains_a_secret, is_named_as_a_secret};
use crate::trust::contract::exact_globs;
use crate::trust::state::{Sealed, State, StateFile};

const MAX_BYTES: u64 = 20_000_000;
/// A shorter value is in too many files by chance.
const SHORTEST_SECRET: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Secret,
    Installed,
    Large,
    WasIgnored,
    Unreadable,
    OwnRepository,
}

/// By path from the top of the work tree. That of a folder ends in a slash.
pub type LeftOut = BTreeMap<String, Reason>;

/// What one work tree's automatic commits remember.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CommitMemory {
    /// The commit that the run began at, and what git ignored then.
    pub began_at: Option<String>,
    pub ignored: BTreeSet<String>,
    /// The same files and folders, under whatever name they get.
    pub identities: BTreeSet<u64>,
    /// By the last commit. A file that lost its ignore rule stays out until a person commits it.
    pub left_out: LeftOut,
}

impl CommitMemory {
    pub fn of(project: &Project) -> Sealed<Self> {
        State::of(project).open(StateFile::LeftOut)
    }

    pub fn left_out_as(&self, reason: Reason) -> impl Iterator<Item = PathBuf> {
        self.left_out.iter().filter(move |(_, why)| **why == reason).map(|(name, _)| PathBuf::from(name))
    }
}

impl Reason {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Secret => "a secret",
            Self::Installed => "installed",
            Self::Large => "over 20 MB",
            Self::WasIgnored => "it was ignored",
            Self::Unreadable => "git cannot add it",
            Self::OwnRepository => "a repository of its own; remove its `.git`, or make it a submodule",
        }
    }
}

/// The value of an `{{env.NAME}}`.
struct SecretValue {
    pattern: Regex,
    /// What the project's code says already, such as a test user's name, is no secret.
    is_in_the_code: bool,
}

/// For one repository, which may be a submodule.
pub struct Filter<'a> {
    repository: &'a Repository,
    /// From the top of the work tree to that repository.
    prefix: PathBuf,
    /// The files that are not new.
    known: &'a BTreeSet<Vec<u8>>,
    dependencies: GlobSet,
    values: Vec<SecretValue>,
    /// The manifest's, whatever it is called.
    env_file: Option<PathBuf>,
    /// Those that the last commit left out as secrets.
    secrets: BTreeSet<PathBuf>,
    ignored: BTreeSet<PathBuf>,
    identities: BTreeSet<u64>,
    rules: Vec<IgnoreRules>,
}

impl<'a> Filter<'a> {
    pub fn new(project: &Project, repository: &'a Repository, known: &'a BTreeSet<Vec<u8>>) -> Result<Self> {
        let memory = CommitMemory::of(project).read();
        let commits: BTreeSet<_> =
            memory.began_at.as_deref().into_iter().chain(["HEAD"]).filter_map(|it| repository.commit(it)).collect();
        // Work must be kept even while a verifier's file cannot be read.
        let verifiers = verifier::load_all(&WorkTree(&project.root))
            .or_else(|_| verifier::built_in().map(|verifiers| verifiers.into_iter().map(Into::into).collect()))?;
        let manifest = WorkTree(&project.root).read(&project.manifest).unwrap_or_default();
        Ok(Self {
            env_file: env_file_of(project, &manifest).and_then(|name| project.root.join(name).canonicalize().ok()),
            prefix: repository.top.strip_prefix(project.top())?.to_owned(),
            dependencies: exact_globs(verifiers.iter().flat_map(|verifier| &verifier.dependencies)),
            values: secret_values(project, memory.began_at.as_deref())?,
            secrets: memory.left_out_as(Reason::Secret).collect(),
            ignored: memory.ignored.iter().map(PathBuf::from).chain(memory.left_out_as(Reason::WasIgnored)).collect(),
            identities: memory.identities,
            rules: commits.iter().map(|commit| IgnoreRules::at(repository, commit)).collect::<Result<_>>()?,
            repository,
            known,
        })
    }

    /// Why a new file is left out, and under which name: its own, or its folder's.
    pub fn judge(&self, path: &Path) -> Option<(String, Reason)> {
        let installed = self.installed_folder(path).map(|folder| (folder, Reason::Installed));
        let ignored = || Some((self.ignored_place(path)?, Reason::WasIgnored));
        let (place, reason) = installed.or_else(ignored).or_else(|| Some((path, self.judge_content(path)?)))?;
        let slash = if place == path { "" } else { "/" };
        Some((format!("{}{slash}", self.name(place)), reason))
    }

    /// From the top of the work tree.
    pub fn name(&self, path: &Path) -> String {
        self.prefix.join(path).display().to_string()
    }

    /// Why an automatic commit would not have written `after` there. `before` is none for a new file.
    pub fn judge_committed(&self, path: &Path, before: Option<&[u8]>, after: &[u8]) -> Option<Reason> {
        let is_new = before.is_none();
        if (is_new && is_named_as_a_secret(path)) || self.adds_a_secret(path, before.unwrap_or_default(), after) {
            Some(Reason::Secret)
        } else if is_new && after.len() as u64 > MAX_BYTES {
            Some(Reason::Large)
        } else {
            self.ignored_place(path).filter(|_| is_new).map(|_| Reason::WasIgnored)
        }
    }

    pub fn installed_folder<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        outermost(path, |place| self.is_installed(place))
    }

    fn ignored_place<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let was_listed = |place: &Path| self.ignored.contains(&self.prefix.join(place));
        let was_moved = |place: &Path| {
            identity::of(&self.repository.top.join(place)).is_some_and(|it| self.identities.contains(&it))
        };
        let matched_a_rule = || self.rules.iter().any(|rules| rules.ignores(path, false)).then_some(path);
        outermost(path, |place| was_listed(place) || was_moved(place)).or_else(matched_a_rule)
    }

    /// A folder that the project has committed files in is its own, whatever it is called.
    fn is_installed(&self, folder: &Path) -> bool {
        let start = [folder.as_os_str().as_encoded_bytes(), b"/"].concat();
        let on_disk = self.repository.top.join(folder);
        let has_the_name = folder.file_name().is_some_and(|name| self.dependencies.is_match(name));
        // `venv` is also a likely name for a package, which has neither of an environment's folders.
        let is_a_package = folder.ends_with("venv") && !on_disk.join("bin").exists() && !on_disk.join("lib").exists();
        ((has_the_name && on_disk.is_dir() && !is_a_package) || on_disk.join("pyvenv.cfg").exists())
            && !self.known.range(start.clone()..).next().is_some_and(|file| file.starts_with(&start))
    }

    pub fn judge_content(&self, path: &Path) -> Option<Reason> {
        let file = self.repository.top.join(path);
        // Of a link, git keeps only where it leads.
        let metadata = file.symlink_metadata().ok().filter(|it| !it.is_symlink())?;
        if metadata.is_dir() {
            // Git would keep the name of a commit, and none of the files.
            return Repository::at(&file).filter(|_| !self.is_a_submodule(path)).map(|_| Reason::OwnRepository);
        } else if is_named_as_a_secret(path) || self.env_file.as_ref() == Some(&file) {
            return Some(Reason::Secret);
        } else if metadata.len() > MAX_BYTES {
            return Some(Reason::Large);
        }
        let Some(content) = metadata.is_file().then(|| std::fs::read(file).ok()).flatten() else {
            return Some(Reason::Unreadable);
        };
        self.adds_a_secret(path, &[], &content).then_some(Reason::Secret)
    }

    /// Whether the file on disk holds a secret that it did not hold `before`.
    pub fn has_gained_a_secret(&self, path: &Path, before: &[u8]) -> bool {
        let file = self.repository.top.join(path);
        let is_a_file = file.symlink_metadata().is_ok_and(|it| it.is_file());
        is_a_file && std::fs::read(file).is_ok_and(|content| self.adds_a_secret(path, before, &content))
    }

    pub fn adds_a_secret(&self, path: &Path, before: &[u8], after: &[u8]) -> bool {
        // A commit of another file may be what put the value into the code.
        let was_a_secret = self.secrets.contains(&self.prefix.join(path));
        let mut values = self.values.iter().filter(|value| was_a_secret || !value.is_in_the_code);
        gains_a_secret(path, before, after)
            || values.any(|value| value.pattern.is_match(after) && !value.pattern.is_match(before))
    }

    fn is_a_submodule(&self, path: &Path) -> bool {
        let listed = self.repository.lines(&["config", "--file", ".gitmodules", "--get-regexp", r"\.path$"]);
        let is_listed = listed.iter().any(|line| line.ends_with(&format!(".path {}", path.display())));
        is_listed && Repository::at(&self.repository.top.join(path)).is_some_and(|it| it.commit("HEAD").is_some())
    }
}

/// The first of a file's folders, or else the file, that `is_it`.
fn outermost(path: &Path, is_it: impl Fn(&Path) -> bool) -> Option<&Path> {
    let places: Vec<_> = path.ancestors().filter(|place| !place.as_os_str().is_empty()).collect();
    places.into_iter().rfind(|place| is_it(place))
}

/// Those that the manifest names, now or as it was committed. "The code" is that which the run `began_at`.
fn secret_values(project: &Project, began_at: Option<&str>) -> Result<Vec<SecretValue>> {
    let Some(repository) = &project.repository else { return Ok(vec![]) };
    let manifest_at = |commit| format!("{commit}:{}", project.manifest_path());
    let committed = repository.contents(&began_at.into_iter().chain(["HEAD"]).map(manifest_at).collect::<Vec<_>>())?;
    let manifests = committed.into_iter().flatten().chain(WorkTree(&project.root).read(&project.manifest));
    let mut values = BTreeSet::new();
    for manifest in manifests {
        let text = encoding_rs::UTF_8.decode(&manifest).0;
        let env_file = env_file_of(project, &manifest);
        // Work must be kept even while that file cannot be read.
        let environment = Environment::load(&WorkTree(&project.root), env_file.as_deref()).unwrap_or_default();
        let names = template::variables(&text).filter_map(|variable| variable.strip_prefix("env."));
        values.extend(names.flat_map(|name| environment.secrets(name)).map(|value| value.trim().to_owned()));
    }
    let search = ["grep", "--quiet", "--fixed-strings", "-f", "-", began_at.unwrap_or("HEAD")];
    let secret = |value: String| {
        let in_json = serde_json::Value::from(&*value).to_string();
        let spellings = [&value, &in_json[1..in_json.len() - 1]].map(regex::escape).join("|");
        // A password that is a plain word, such as `postgres`, is the start of other words too.
        let end = if value.chars().all(|c| c.is_ascii_lowercase()) { "(?-u:[^a-z]|$)" } else { "" };
        Ok(SecretValue {
            pattern: Regex::new(&format!("(?:{spellings}){end}"))?,
            is_in_the_code: !value.contains('\n') && repository.with_input(&search, value).is_ok(),
        })
    };
    values.into_iter().filter(|value| value.len() >= SHORTEST_SECRET).map(secret).collect()
}

fn env_file_of(project: &Project, manifest: &[u8]) -> Option<String> {
    Settings::env_file_alone(&Source::decode(&project.manifest, manifest).ok()?)
}

/// What git ignores now. A folder that is ignored as a whole is listed once.
pub fn ignored(repository: &Repository) -> Result<Vec<Vec<u8>>> {
    let status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching"];
    let output = repository.bytes(&status)?;
    Ok(git::records(&output).filter_map(|record| record.strip_prefix(b"!! ")).map(<[u8]>::to_vec).collect())
}
