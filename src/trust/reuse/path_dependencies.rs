//! Finds the packages that a project depends on by their path, which may lie outside its repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobSet;
use rayon::prelude::*;
use regex::Regex;

use super::listing::Entry;
use crate::plan::files::{Files, WorkTree};
use crate::plan::verifier::Verifier;
use crate::trust::contract::exact_globs;

pub struct PathDependencies<'a> {
    /// The names of files that declare them.
    names: GlobSet,
    /// For each of those names.
    patterns: Vec<(&'a Verifier, &'a [String])>,
}

impl<'a> PathDependencies<'a> {
    pub fn new(verifiers: &'a [Arc<Verifier>]) -> Self {
        let declared = || verifiers.iter().flat_map(|it| it.path_dependencies.iter().map(move |entry| (&**it, entry)));
        Self {
            names: exact_globs(declared().map(|(_, (name, _))| name)),
            patterns: declared().map(|(verifier, (_, patterns))| (verifier, &patterns[..])).collect(),
        }
    }

    /// What these `files` name. Their paths are from `top`.
    pub fn declared_in(&self, top: &Path, files: &[Entry]) -> BTreeSet<PathBuf> {
        let declares = |path: &&Path| {
            // The thousands of packages that are installed there name nothing that is followed.
            path.file_name().is_some_and(|name| self.names.is_match(name))
                && !path.iter().any(|it| it == "node_modules")
        };
        let declaring: Vec<_> = files.par_iter().map(Entry::path).filter(declares).map(|it| top.join(it)).collect();
        let mut found = BTreeSet::new();
        for (index, (verifier, patterns)) in self.patterns.iter().enumerate() {
            let is_its = |file: &&PathBuf| self.names.matches(file.file_name().unwrap_or_default()).contains(&index);
            let files: Vec<_> = declaring.iter().filter(is_its).collect();
            for pattern in patterns.iter().filter(|_| !files.is_empty()) {
                let Ok(pattern) = Regex::new(&format!("(?m){pattern}")) else { continue };
                let named = files.iter().flat_map(|file| named_in(file, &pattern));
                // Not every path in such a file is a package's.
                found.extend(named.filter(|place| place.is_file() || verifier.recognises(&WorkTree(place))));
            }
        }
        found
    }

    /// The files above a `package` from which it may inherit, as a member of a workspace does.
    pub fn above(&self, package: &Path) -> Vec<PathBuf> {
        let names = WorkTree(package).list("").into_iter().filter(|name| self.names.is_match(name));
        let in_each_folder = |name: String| package.ancestors().skip(1).map(move |folder| folder.join(&name));
        names.flat_map(in_each_folder).filter(|file| file.is_file()).collect()
    }
}

fn named_in(file: &Path, pattern: &Regex) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let folder = file.parent().unwrap_or(file);
    // Cargo takes the paths in `.cargo/config.toml` from the folder around `.cargo`.
    let folder = folder.parent().filter(|_| folder.ends_with(".cargo")).unwrap_or(folder);
    let resolve = |path: &str| {
        let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        folder.join(path).canonicalize().or_else(|_| folder.join(&*decoded).canonicalize()).ok()
    };
    pattern.captures_iter(&text).filter_map(|found| resolve(found.iter().flatten().last()?.as_str())).collect()
}
