//! A project as it is in one commit, or in the work tree.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::join;
use crate::git::{self, Repository};
use crate::plan::Plan;
use crate::plan::files::{Files, WorkTree};
use crate::project::Project;
use crate::trust::fingerprint::Snapshot;

/// How far back to look for a manifest that can be read.
const EARLIER_MANIFESTS: &str = "--max-count=10";

/// Paths are from the top of the work tree.
pub struct Version<'a> {
    project: &'a Project,
    repository: &'a Repository,
    snapshot: &'a Snapshot,
    commit: Option<String>,
    /// Each file, with its blob's id. In the work tree, ids are worked out when they are asked for.
    files: BTreeMap<String, RefCell<Option<String>>>,
    plan: Option<PlanOf<'a>>,
    /// Why its manifest could not be taken as it is.
    pub remark: Option<String>,
}

enum PlanOf<'a> {
    Commit(Box<Plan>),
    WorkTree(&'a Plan),
}

/// Reads each commit once.
pub struct Versions<'a> {
    project: &'a Project,
    repository: &'a Repository,
    snapshot: &'a Snapshot,
    read: RefCell<HashMap<String, Rc<Version<'a>>>>,
}

/// A file that is not the same in two versions. An id is `None` where the file is absent.
pub struct Difference {
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl<'a> Versions<'a> {
    pub fn new(project: &'a Project, repository: &'a Repository, snapshot: &'a Snapshot) -> Self {
        Self { project, repository, snapshot, read: RefCell::default() }
    }

    fn bare(&self, commit: Option<String>, files: BTreeMap<String, RefCell<Option<String>>>) -> Version<'a> {
        let Self { project, repository, snapshot, .. } = *self;
        Version { project, repository, snapshot, commit, files, plan: None, remark: None }
    }

    pub fn work_tree(&self, plan: &'a Plan) -> Version<'a> {
        let files = self.snapshot.committable().map(|path| (path.to_owned(), RefCell::default())).collect();
        Version { plan: Some(PlanOf::WorkTree(plan)), ..self.bare(None, files) }
    }

    pub fn at(&self, commit: &str) -> Result<Rc<Version<'a>>> {
        if let Some(version) = self.read.borrow().get(commit) {
            return Ok(version.clone());
        }
        let (mut version, manifest) = (self.listed(commit)?, self.project.manifest_path());
        if version.has(&manifest) {
            let mut plan = Plan::load(&version, &self.project.manifest).ok();
            if plan.is_none() {
                let earlier = self.repository.lines(&[
                    "rev-list",
                    EARLIER_MANIFESTS,
                    commit,
                    "--",
                    &format!(":(literal){manifest}"),
                ]);
                plan = earlier
                    .iter()
                    .find_map(|commit| Plan::load(&self.listed(commit).ok()?, &self.project.manifest).ok());
                let instead = if plan.is_some() {
                    "the last valid one before it is the contract"
                } else {
                    "there is no contract to hold"
                };
                version.remark = Some(format!("the manifest at {} is not valid, so {instead}", git::short(commit)));
            }
            version.plan = plan.map(|plan| PlanOf::Commit(Box::new(plan)));
        }
        Ok(self.read.borrow_mut().entry(commit.to_owned()).or_insert(Rc::new(version)).clone())
    }

    fn listed(&self, commit: &str) -> Result<Version<'a>> {
        let output = self.repository.bytes(&["ls-tree", "-r", "-z", "--full-tree", commit]);
        let output = output.with_context(|| {
            format!("the base {} cannot be read; fetch it, or name another with `--base`", git::short(commit))
        })?;
        let file = |record| {
            let (about, path) = str::from_utf8(record).ok()?.split_once('\t')?;
            Some((path.to_owned(), RefCell::new(Some(about.split_once(" blob ")?.1.to_owned()))))
        };
        Ok(self.bare(Some(commit.to_owned()), git::records(&output).filter_map(file).collect()))
    }
}

impl Version<'_> {
    pub fn name(&self) -> &str {
        self.commit.as_deref().map_or("now", git::short)
    }

    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref().map(|plan| match plan {
            PlanOf::Commit(plan) => &**plan,
            PlanOf::WorkTree(plan) => plan,
        })
    }

    /// The manifest's folder.
    pub fn folder(&self) -> String {
        self.project.folder()
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn paths_in(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.files.range(prefix.clone()..).map(|(path, _)| &**path).take_while(move |path| path.starts_with(&prefix))
    }

    /// The files in `folder` that git ignores. A commit has none.
    pub fn ignored_in(&self, folder: &str) -> Vec<String> {
        let on_disk = if self.commit.is_none() { WorkTree(self.project.top()).list(folder) } else { vec![] };
        on_disk
            .iter()
            .map(|name| join(folder, name))
            .filter(|path| !self.has(path) && self.project.top().join(path).is_file())
            .collect()
    }

    /// What the work tree has at `path`, even if git ignores it.
    pub fn on_disk(&self, path: &str) -> Vec<u8> {
        WorkTree(self.project.top()).read(path).unwrap_or_default()
    }

    /// The blob id of each of these files. Git's own filters apply, and its index, which can be told to lie, is not used.
    pub fn ids<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Result<BTreeMap<&'p str, String>> {
        let entries: Vec<_> = paths.filter_map(|path| Some((path, self.files.get(path)?))).collect();
        let unknown = entries.iter().filter(|(_, id)| id.borrow().is_none());
        let (links, files): (Vec<&(_, _)>, Vec<_>) = unknown
            .partition(|(path, _)| !self.repository.top.join(path).symlink_metadata().is_ok_and(|it| it.is_file()));
        for (path, id) in links {
            let target = std::fs::read_link(self.repository.top.join(path))
                .unwrap_or_default()
                .into_os_string()
                .into_encoded_bytes();
            id.replace(Some(
                String::from_utf8_lossy(&self.repository.with_input(&["hash-object", "--stdin"], target)?)
                    .trim()
                    .to_owned(),
            ));
        }
        if !files.is_empty() {
            let quoted =
                |path: &str| format!("\"{}\"\n", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
            let ids = self.repository.with_input(
                &["hash-object", "--stdin-paths"],
                files.iter().map(|(path, _)| quoted(path)).collect::<String>(),
            )?;
            for ((_, id), hashed) in files.iter().zip(String::from_utf8_lossy(&ids).lines()) {
                id.replace(Some(hashed.to_owned()));
            }
        }
        Ok(entries.into_iter().filter_map(|(path, id)| Some((path, id.borrow().clone()?))).collect())
    }

    pub fn differences(&self, new: &Version, is_watched: impl Fn(&str) -> bool) -> Result<Vec<Difference>> {
        let kept = self.paths().filter(|path| is_watched(path));
        let watched: BTreeSet<_> = kept.chain(new.paths().filter(|path| !self.has(path) && is_watched(path))).collect();
        let (mut old, mut new) = (self.ids(watched.iter().copied())?, new.ids(watched.iter().copied())?);
        let difference =
            |path: &str| Difference { path: path.to_owned(), old: old.remove(path), new: new.remove(path) };
        Ok(watched.into_iter().map(difference).filter(|it| it.old != it.new).collect())
    }

    fn contents<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Result<Vec<Option<Vec<u8>>>> {
        match &self.commit {
            Some(commit) => self.repository.contents(&paths.map(|path| format!("{commit}:{path}")).collect::<Vec<_>>()),
            None => {
                Ok(paths.map(|path| WorkTree(self.project.top()).read(path).ok().filter(|_| self.has(path))).collect())
            }
        }
    }

    /// The text of each file, which is empty if it is absent.
    pub fn texts<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Result<Vec<String>> {
        let decode =
            |bytes: Option<Vec<u8>>| encoding_rs::UTF_8.decode(&bytes.unwrap_or_default()).0.replace("\r\n", "\n");
        Ok(self.contents(paths)?.into_iter().map(decode).collect())
    }

    pub fn text(&self, path: &str) -> Result<String> {
        Ok(if self.has(path) { self.texts([path].into_iter())?.concat() } else { String::new() })
    }
}

/// A verifier also looks at what is installed, such as `.venv/`, and that is taken from the disk.
impl Files for Version<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let path = join(&self.folder(), path);
        let content = if self.has(&path) {
            self.contents([&*path].into_iter()).map_err(io::Error::other)?.pop().flatten()
        } else {
            None
        };
        content.ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let whole = join(&self.folder(), folder);
        let names =
            self.paths_in(&whole).filter_map(|path| path[whole.len()..].trim_start_matches('/').split('/').next());
        let mut names: BTreeSet<_> = names.map(str::to_owned).collect();
        let is_ignored = |name: &String| self.snapshot.find(join(&whole, name).as_ref()).is_none();
        if names.is_empty() && folder != "verifiers" {
            names.extend(WorkTree(&self.project.root).list(folder).into_iter().filter(is_ignored));
        }
        names.into_iter().collect()
    }
}
