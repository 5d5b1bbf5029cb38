//! A project as it is in one commit, or in the work tree.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::rc::Rc;

use anyhow::{Context, Result};

use crate::plan::Plan;
use crate::plan::files::{Files, WorkTree};
use crate::plan::project::Project;
use crate::plan::scripts::{Tree, join};
use crate::sys::git::{self, IgnoreRules, Repository};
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
    /// Those that a sparse checkout leaves out. They are as `HEAD` has them.
    left_out: BTreeSet<String>,
    texts: RefCell<HashMap<String, String>>,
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
        Version {
            project,
            repository,
            snapshot,
            commit,
            files,
            left_out: BTreeSet::new(),
            texts: RefCell::default(),
            plan: None,
            remark: None,
        }
    }

    pub fn work_tree(&self, plan: &'a Plan) -> Result<Version<'a>> {
        let files = self.snapshot.committable().map(|path| (path.to_owned(), RefCell::default())).collect();
        let mut version = Version { plan: Some(PlanOf::WorkTree(plan)), ..self.bare(None, files) };
        let mut skipped = self.skipped()?;
        skipped.retain(|path| !version.has(path));
        if !skipped.is_empty() {
            let files = self.listed("HEAD")?.files.into_iter();
            version.files.extend(files.filter(|(path, _)| skipped.contains(path)));
            version.left_out = skipped;
        }
        Ok(version)
    }

    /// The files that a sparse checkout does not write. Outside one, the same mark is only a way to hide a deletion.
    fn skipped(&self) -> Result<BTreeSet<String>> {
        let repository = self.repository;
        let is_sparse = repository.git_folder().join("info/sparse-checkout").exists()
            && repository.lines(&["config", "--bool", "core.sparseCheckout"]) == ["true"];
        let listed = if is_sparse { repository.bytes(&["ls-files", "-z", "-t"])? } else { vec![] };
        let skipped = git::records(&listed).filter_map(|record| record.strip_prefix(b"S "));
        Ok(skipped.map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    }

    pub fn at(&self, commit: &str) -> Result<Rc<Version<'a>>> {
        if let Some(version) = self.read.borrow().get(commit) {
            return Ok(version.clone());
        }
        let mut version = self.listed(commit)?;
        let manifest = self.project.manifest_path();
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
        let paths: Vec<_> = files.iter().map(|(path, _)| *path).collect();
        for ((_, id), hashed) in files.iter().zip(self.hash(&paths, &[])?) {
            id.replace(Some(hashed));
        }
        // Git leaves the line ends of a file alone if it was committed with CRLF, whatever its attributes say now.
        let with_returns: Vec<_> = paths.into_iter().filter(|path| self.on_disk(path).contains(&b'\r')).collect();
        let at_head = self.contents_at("HEAD", with_returns.iter().copied())?;
        let is_as_committed =
            |(path, committed): (&'p str, Option<Vec<u8>>)| (committed? == self.on_disk(path)).then_some(path);
        let unconverted: Vec<_> = with_returns.into_iter().zip(at_head).filter_map(is_as_committed).collect();
        for (path, hashed) in unconverted.iter().zip(self.hash(&unconverted, &["--no-filters"])?) {
            self.files[*path].replace(Some(hashed));
        }
        Ok(entries.into_iter().filter_map(|(path, id)| Some((path, id.borrow().clone()?))).collect())
    }

    fn hash(&self, paths: &[&str], options: &[&str]) -> Result<Vec<String>> {
        if paths.is_empty() {
            return Ok(vec![]);
        }
        let quoted =
            |path: &&str| format!("\"{}\"\n", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
        let arguments = [&["hash-object", "--stdin-paths"], options].concat();
        let ids = self.repository.with_input(&arguments, paths.iter().map(quoted).collect::<String>())?;
        Ok(String::from_utf8_lossy(&ids).lines().map(str::to_owned).collect())
    }

    pub fn ignore_rules(&self) -> Result<IgnoreRules> {
        IgnoreRules::at(self.repository, self.commit.as_deref().unwrap_or("HEAD"))
    }

    pub fn differences(&self, new: &Version, is_watched: impl Fn(&str) -> bool) -> Result<Vec<Difference>> {
        let kept = self.paths().filter(|path| is_watched(path));
        let watched: BTreeSet<_> = kept.chain(new.paths().filter(|path| !self.has(path) && is_watched(path))).collect();
        let mut old = self.ids(watched.iter().copied())?;
        let mut new = new.ids(watched.iter().copied())?;
        let difference =
            |path: &str| Difference { path: path.to_owned(), old: old.remove(path), new: new.remove(path) };
        Ok(watched.into_iter().map(difference).filter(|it| it.old != it.new).collect())
    }

    /// For when reading every watched file would take too long. Git says which may have been written to.
    pub fn differences_among_many(&self, new: &Version, is_watched: impl Fn(&str) -> bool) -> Result<Vec<Difference>> {
        let (Some(commit), None) = (&self.commit, &new.commit) else { return self.differences(new, is_watched) };
        if !self.paths().any(&is_watched) {
            return Ok(vec![]);
        }
        let written = self.repository.bytes(&["diff-index", "-z", "--name-only", "--no-renames", commit, "--"])?;
        let listed = self.repository.bytes(&["ls-files", "-z", "-v"])?;
        // Any other letter marks a file that git was told not to look at.
        let unwatched = git::records(&listed).filter(|it| !it.starts_with(b"H")).filter_map(|it| it.get(2..));
        let doubted: BTreeSet<_> = git::records(&written).chain(unwatched).collect();
        self.differences(new, |path| (doubted.contains(path.as_bytes()) || !self.has(path)) && is_watched(path))
    }

    fn contents<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Result<Vec<Option<Vec<u8>>>> {
        if let Some(commit) = &self.commit {
            return self.contents_at(commit, paths);
        }
        let content = |path: &str| {
            if self.left_out.contains(path) {
                return Ok(self.contents_at("HEAD", [path].into_iter())?.pop().flatten());
            }
            Ok(WorkTree(self.project.top()).read(path).ok().filter(|_| self.has(path)))
        };
        paths.map(content).collect()
    }

    fn contents_at<'p>(&self, commit: &str, paths: impl Iterator<Item = &'p str>) -> Result<Vec<Option<Vec<u8>>>> {
        self.repository.contents(&paths.map(|path| format!("{commit}:{path}")).collect::<Vec<_>>())
    }

    /// The text of each file, which is empty if it is absent.
    pub fn texts<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Result<Vec<String>> {
        let decode =
            |bytes: Option<Vec<u8>>| encoding_rs::UTF_8.decode(&bytes.unwrap_or_default()).0.replace("\r\n", "\n");
        Ok(self.contents(paths)?.into_iter().map(decode).collect())
    }

    pub fn text(&self, path: &str) -> Result<String> {
        if self.has(path) && !self.texts.borrow().contains_key(path) {
            self.texts.borrow_mut().insert(path.to_owned(), self.texts([path].into_iter())?.concat());
        }
        Ok(self.texts.borrow().get(path).cloned().unwrap_or_default())
    }
}

impl Tree for Version<'_> {
    fn has(&self, path: &str) -> bool {
        self.has(path)
    }

    fn text(&self, path: &str) -> Result<String> {
        self.text(path)
    }

    fn paths_below(&self, folder: &str) -> Vec<String> {
        self.paths_in(folder).map(str::to_owned).collect()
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
