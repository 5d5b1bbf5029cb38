//! Lays out the code of a commit in a scratch folder, with what is installed and configured in the work tree.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use globset::GlobSet;

use crate::sys::git::{self, Repository};

/// Ignored files up to this size, such as `.env`, go along to the old code.
const MAX_COPIED_BYTES: u64 = 1 << 20;
/// The checkout is whole and plain, however the user's own is set up.
const PLAIN: [&str; 6] = [
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
];

/// A clone that borrows the repository's objects, so that nothing of the user's is touched and no hook runs.
pub fn check_out(repository: &Repository, commit: &str, scratch: &Path, dependencies: &GlobSet) -> Result<()> {
    let clone = Repository { top: scratch.to_owned() };
    let format = repository.text(&["rev-parse", "--show-object-format"])?;
    clone.bytes(&["init", "--quiet", "--template=", &format!("--object-format={format}")])?;
    let objects = repository.common_folder().join("objects");
    std::fs::write(scratch.join(".git/objects/info/alternates"), objects.as_os_str().as_bytes())?;
    drop(std::fs::copy(repository.common_folder().join("shallow"), scratch.join(".git/shallow")));
    // The repository itself writes the files, since only it can fetch what a partial clone lacks, and has its filters.
    let work_tree = format!("--work-tree={}", scratch.display());
    let settings = PLAIN.into_iter().flat_map(|setting| ["-c", setting]);
    let arguments: Vec<_> = settings.chain([&*work_tree, "read-tree", "--reset", "-u", commit]).collect();
    git::finish(&repository.command_with_index(&arguments, &scratch.join(".git/index")), "read-tree")?;
    ensure!(clone.bytes(&["ls-files", "--deleted"])?.is_empty(), "git could not write all of its files");
    std::fs::write(scratch.join(".git/HEAD"), format!("{commit}\n"))?;

    for (path, commit) in repository.submodules_at(commit)? {
        let place = repository.top.join(&path);
        // One that was never checked out is missing from the new code too.
        if place.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            continue;
        }
        let missing = || format!("its submodule {} is not here at {}", path.display(), git::short(&commit));
        let submodule = Repository::at(&place).filter(|it| it.commit(&commit).is_some()).with_context(missing)?;
        check_out(&submodule, &commit, &scratch.join(&path), dependencies)?;
    }
    lend_ignored(repository, scratch, dependencies)
}

fn lend_ignored(repository: &Repository, scratch: &Path, dependencies: &GlobSet) -> Result<()> {
    let ignored =
        repository.bytes(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
    let is_a_setting = |it: std::fs::Metadata| it.is_file() && it.len() <= MAX_COPIED_BYTES && it.mode() & 0o111 == 0;
    for path in git::records(&ignored).map(|path| git::as_path(path).components().as_path()) {
        let from = repository.top.join(path);
        let to = scratch.join(path);
        // Build outputs stay behind: they are the new code.
        if to.exists() || !to.parent().is_some_and(Path::exists) {
        } else if from.is_dir() && path.file_name().is_some_and(|name| dependencies.is_match(name)) {
            lend_packages(&from, &to)?;
        } else if from.metadata().is_ok_and(is_a_setting) {
            std::fs::copy(from, &to)?;
            // If it is an output after all, `make` must not take it to be up to date.
            std::fs::File::open(to)?.set_modified(SystemTime::UNIX_EPOCH)?;
        }
    }
    Ok(())
}

/// Links each installed package. Caches are left behind, and a workspace's links lead to the old code.
fn lend_packages(from: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::create_dir(to)?;
    for entry in std::fs::read_dir(from)? {
        let entry = entry?;
        let name = entry.file_name();
        let link = to.join(entry.file_name());
        if name.as_bytes().starts_with(b"@") && entry.file_type()?.is_dir() {
            lend_packages(&entry.path(), &link)?;
        } else if ![".cache", ".tmp", ".vite", ".vite-temp"].iter().any(|cache| name == *cache) {
            let target = std::fs::read_link(entry.path()).unwrap_or_else(|_| entry.path());
            // A relative link that leaves the repository leads nowhere from here.
            let leaves = !to.join(&target).exists() && entry.path().exists();
            std::os::unix::fs::symlink(if leaves && is_outside(&entry.path()) { entry.path() } else { target }, link)?;
        }
    }
    Ok(())
}

fn is_outside(link: &Path) -> bool {
    let top = link.parent().and_then(Repository::around).map(|repository| repository.top);
    link.canonicalize().is_ok_and(|target| top.is_some_and(|top| !target.starts_with(top)))
}
