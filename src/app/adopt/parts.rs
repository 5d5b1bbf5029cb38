//! The parts of a project: its root, and the folders that hold a front end or a back end of their own.

use std::io;
use std::sync::Arc;

use crate::plan::files::Files;
use crate::plan::verifier::{self, Server, Verifier};

const FRONT_ENDS: &str = "{frontend,front-end,front,client,web,webapp,ui}";
const BACK_ENDS: &str = "{backend,back-end,back,server,api}";

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Root,
    Front,
    Back,
}

pub struct Part<'a> {
    pub side: Side,
    pub folder: Folder<'a>,
    pub verifiers: Vec<Arc<Verifier>>,
}

/// The files of a part, as if its folder were the project.
pub struct Folder<'a> {
    project: &'a dyn Files,
    /// Empty for the root.
    pub path: String,
}

/// The root comes first.
pub fn find<'a>(project: &'a dyn Files, known: &[Arc<Verifier>]) -> Vec<Part<'a>> {
    let mut parts = vec![Part::new(Side::Root, Folder { project, path: String::new() }, known)];
    for (side, names) in [(Side::Back, BACK_ENDS), (Side::Front, FRONT_ENDS)] {
        let paths =
            [names.to_owned(), format!("{{apps,packages}}/{names}")].map(|glob| verifier::matching(&glob, project));
        let candidates = paths.into_iter().flatten().map(|path| Part::new(side, Folder { project, path }, known));
        let own = candidates.into_iter().find(|part| part.stands_apart_from(&parts[0]));
        parts.extend(own);
    }
    parts
}

impl<'a> Part<'a> {
    fn new(side: Side, folder: Folder<'a>, known: &[Arc<Verifier>]) -> Self {
        let mut verifiers = known.to_vec();
        verifiers.retain(|verifier| !verifier.recognise.is_empty() && verifier.recognises(&folder));
        // A stray script does not make a project of another stack a Python one.
        let has_own_file =
            |verifier: &Arc<Verifier>| verifier.is_declared(&folder) || verifier.server(&folder).is_some();
        if verifiers.iter().any(has_own_file) {
            verifiers.retain(has_own_file);
        }
        Self { side, folder, verifiers }
    }

    /// A folder that is only a module of the root's server does not.
    fn stands_apart_from(&self, root: &Self) -> bool {
        let is_declared = self.verifiers.iter().any(|verifier| verifier.is_declared(&self.folder));
        let has_own_pages = self.side == Side::Front && self.folder.read("index.html").is_ok();
        let serves = self.server().is_some() || has_own_pages;
        is_declared || (serves && root.server().is_none())
    }

    pub fn server(&self) -> Option<Server> {
        self.verifiers.iter().filter_map(|verifier| verifier.server(&self.folder)).max_by_key(|server| server.has_pages)
    }

    pub fn has_a_command_line(&self) -> bool {
        self.verifiers.iter().any(|verifier| verifier.has_a_command_line(&self.folder))
    }

    /// Whether its verifier of that name finds a command for that kind of check.
    pub fn has_check(&self, stack: &str, kind: &str) -> bool {
        let verifier = self.verifiers.iter().find(|verifier| verifier.name == stack);
        verifier.is_some_and(|verifier| verifier.checks(&self.folder).any(|(own, run)| own == kind && run.is_some()))
    }
}

impl Folder<'_> {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    fn join(&self, path: &str) -> String {
        if self.path.is_empty() { path.to_owned() } else { format!("{}/{path}", self.path) }
    }
}

impl Files for Folder<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.project.read(&self.join(path))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let mut names = self.project.list(&self.join(folder));
        // A workspace keeps one lock file, at its root, and that names the package manager.
        if folder.is_empty() && !names.is_empty() && !names.iter().any(|name| is_a_lock_file(name)) {
            names.extend(self.project.list("").into_iter().filter(|name| is_a_lock_file(name)));
            names.sort();
        }
        names
    }
}

fn is_a_lock_file(name: &str) -> bool {
    name.contains(".lock") || name.contains("-lock.")
}
