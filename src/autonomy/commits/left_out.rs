//! Decides which new files an automatic commit must leave on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use globset::GlobSet;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::model::template;
use crate::plan::files::{Files, WorkTree};
use crate::plan::project::Project;
use crate::plan::verifier;
use crate::sys::git::{self, IgnoreRules, Repository};
use crate::trust::contract::exact_globs;
use crate::trust::state::{Sealed, State, StateFile};

const MAX_BYTES: u64 = 20_000_000;
/// A shorter value is in too many files by chance.
const SHORTEST_SECRET: usize = 6;
const EXAMPLES: [&str; 8] = ["example", "examples", "sample", "template", "tpl", "dist", "defaults", "schema"];
/// Key stores that hold no text to know them by.
const KEY_STORES: [&str; 4] = ["p12", "pfx", "jks", "keystore"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Secret,
    Installed,
    Large,
    WasIgnored,
    Unreadable,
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
    /// By the last commit. A file that lost its ignore rule stays out until a person commits it.
    pub left_out: LeftOut,
}

impl CommitMemory {
    pub fn of(project: &Project) -> Sealed<Self> {
        State::of(project).open(StateFile::LeftOut)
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
        }
    }
}

/// For one repository, which may be a submodule.
pub struct Filter<'a> {
    repository: &'a Repository,
    /// From the top of the work tree to that repository.
    prefix: PathBuf,
    /// The files that are not new.
    known: &'a BTreeSet<Vec<u8>>,
    dependencies: GlobSet,
    values: Vec<Regex>,
    ignored: BTreeSet<PathBuf>,
    rules: Vec<IgnoreRules>,
}

impl<'a> Filter<'a> {
    pub fn new(project: &Project, repository: &'a Repository, known: &'a BTreeSet<Vec<u8>>) -> Result<Self> {
        let memory = CommitMemory::of(project).read();
        let once_ignored = memory.left_out.into_iter().filter(|(_, why)| *why == Reason::WasIgnored).map(|it| it.0);
        let commits: BTreeSet<_> =
            memory.began_at.as_deref().into_iter().chain(["HEAD"]).filter_map(|it| repository.commit(it)).collect();
        // Work must be kept even while a verifier's file cannot be read.
        let verifiers = verifier::load_all(&WorkTree(&project.root))
            .or_else(|_| verifier::built_in().map(|verifiers| verifiers.into_iter().map(Into::into).collect()))?;
        Ok(Self {
            prefix: repository.top.strip_prefix(project.top())?.to_owned(),
            dependencies: exact_globs(verifiers.iter().flat_map(|verifier| &verifier.dependencies)),
            values: secret_values(project)?,
            ignored: memory.ignored.into_iter().chain(once_ignored).map(PathBuf::from).collect(),
            rules: commits.iter().map(|commit| IgnoreRules::at(repository, commit)).collect::<Result<_>>()?,
            repository,
            known,
        })
    }

    /// Why a new file is left out, and under which name: its own, or its folder's.
    pub fn judge(&self, path: &Path) -> Option<(String, Reason)> {
        let name = |place: &Path| {
            let slash = if place == path { "" } else { "/" };
            format!("{}{slash}", self.prefix.join(place).display())
        };
        let mut places: Vec<_> = path.ancestors().filter(|place| !place.as_os_str().is_empty()).collect();
        places.reverse();
        if let Some(folder) = places.iter().find(|place| self.is_installed(place)) {
            return Some((name(folder), Reason::Installed));
        }
        let was_listed = |place: &&Path| self.ignored.contains(&self.prefix.join(place));
        let matched_a_rule = || self.rules.iter().any(|rules| rules.ignores(path, false)).then_some(path);
        let ignored = places.into_iter().find(was_listed).or_else(matched_a_rule);
        ignored.map(|place| (name(place), Reason::WasIgnored)).or_else(|| Some((name(path), self.judge_content(path)?)))
    }

    /// A folder that the project has committed files in is its own, whatever it is called.
    fn is_installed(&self, folder: &Path) -> bool {
        let start = [folder.as_os_str().as_encoded_bytes(), b"/"].concat();
        let on_disk = self.repository.top.join(folder);
        let has_the_name = folder.file_name().is_some_and(|name| self.dependencies.is_match(name));
        ((has_the_name && on_disk.is_dir()) || on_disk.join("pyvenv.cfg").exists())
            && !self.known.range(start.clone()..).next().is_some_and(|file| file.starts_with(&start))
    }

    pub fn judge_content(&self, path: &Path) -> Option<Reason> {
        let file = self.repository.top.join(path);
        // Of a link, git keeps only where it leads.
        let metadata = file.symlink_metadata().ok().filter(|it| !it.is_symlink())?;
        if metadata.is_dir() {
            return Repository::at(&file)?.commit("HEAD").is_none().then_some(Reason::Unreadable);
        } else if is_named_as_a_secret(&path.file_name()?.to_string_lossy()) {
            return Some(Reason::Secret);
        } else if metadata.len() > MAX_BYTES {
            return Some(Reason::Large);
        }
        match metadata.is_file().then(|| std::fs::read(file).ok()).flatten() {
            None => Some(Reason::Unreadable),
            Some(content) if holds_a_private_key(&content) => Some(Reason::Secret),
            Some(content) => self.values.iter().any(|value| value.is_match(&content)).then_some(Reason::Secret),
        }
    }
}

/// The values of the `{{env.NAME}}` that the manifest names, now or as it was committed.
fn secret_values(project: &Project) -> Result<Vec<Regex>> {
    let Some(repository) = &project.repository else { return Ok(vec![]) };
    let committed = repository.contents(&[format!("HEAD:{}", project.manifest_path())])?;
    let manifests = committed.into_iter().flatten().chain(WorkTree(&project.root).read(&project.manifest));
    let mut values = BTreeSet::new();
    for manifest in manifests {
        let text = encoding_rs::UTF_8.decode(&manifest).0;
        let names = template::variables(&text).filter_map(|variable| variable.strip_prefix("env."));
        values.extend(names.filter_map(|name| std::env::var(name).ok()).map(|value| value.trim().to_owned()));
    }
    // What the project's code says already, such as a test user's name, is no secret.
    let is_committed = |value: &String| {
        !value.contains('\n')
            && repository.with_input(&["grep", "--quiet", "--fixed-strings", "-f", "-", "HEAD"], &**value).is_ok()
    };
    let pattern = |value: String| {
        let in_json = serde_json::Value::from(&*value).to_string();
        Regex::new(&[&value, &in_json[1..in_json.len() - 1]].map(regex::escape).join("|"))
    };
    Ok(values
        .into_iter()
        .filter(|it| it.len() >= SHORTEST_SECRET && !is_committed(it))
        .map(pattern)
        .collect::<Result<_, _>>()?)
}

fn is_named_as_a_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    let parts: Vec<_> = name.split(['.', '-', '_']).collect();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_code = ["js", "mjs", "cjs", "ts", "mts", "py", "md"].contains(&extension);
    let is_an_env_file = extension == "env" || (name.starts_with('.') && parts[1] == "env" && !is_code);
    (is_an_env_file && !parts.iter().any(|part| EXAMPLES.contains(part))) || KEY_STORES.contains(&extension)
}

/// Code that only names the header of one has no key after it.
fn holds_a_private_key(content: &[u8]) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])+[A-Za-z0-9+/]",
            r"PuTTY-User-Key-File-\d: ",
            r"AGE-SECRET-KEY-1[A-Z0-9]{20}",
        ];
        Regex::new(&format!("(?-u){}", forms.join("|"))).expect("the pattern is valid")
    });
    KEY.is_match(content)
}

/// What git ignores now. A folder that is ignored as a whole is listed once.
pub fn ignored(repository: &Repository) -> Result<Vec<Vec<u8>>> {
    let status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching"];
    let output = repository.bytes(&status)?;
    Ok(git::records(&output).filter_map(|record| record.strip_prefix(b"!! ")).map(<[u8]>::to_vec).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_their_examples_and_from_code() {
        for name in [".env", ".env.local", ".env.production.local", ".env-prod", "prod.env", ".ENV", "release.jks"] {
            assert!(is_named_as_a_secret(name), "{name}");
        }
        for name in [".env.example", ".env.local.sample", "example.env", "env.ts", ".env.d.ts", ".envelope", "env", "."]
        {
            assert!(!is_named_as_a_secret(name), "{name}");
        }
        let header = ["-----BEGIN RSA", "PRIVATE KEY-----"].join(" ");
        assert!(holds_a_private_key(format!("{header}\r\nMIIE").as_bytes()));
        assert!(holds_a_private_key(format!(r#"{{"private_key": "{header}\nMIIE"}}"#).as_bytes()));
        assert!(!holds_a_private_key(format!("if (pem.startsWith('{header}')) {{").as_bytes()));
        assert!(!holds_a_private_key(b"-----BEGIN PUBLIC KEY-----\nMIIB"));
    }
}
