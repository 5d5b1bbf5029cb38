//! Returns the work tree to an earlier point. Whatever is removed or written over has been kept first.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use super::left_out::{self, Filter};
use super::{Commits, Keeping, Point};
use crate::sys::git;

/// Files that were written while the gate judged, and so not by the agent.
pub struct LaterEdits {
    /// The agent's work has left these alone.
    pub alone: Vec<Vec<u8>>,
    /// These hold its edits too.
    pub mixed: Vec<Vec<u8>>,
}

impl Commits<'_> {
    /// Keeps the work tree, and then returns it and the branch to `point`. Gives the ref, and the way back.
    pub fn set_aside(&self, point: &Point, why: &str) -> Result<(String, Point)> {
        let head = self.repository.commit("HEAD").context("the repository has no commit yet")?;
        let ignored = left_out::ignored(self.repository)?;
        let kept = self.keep_as("set-aside", why, Keeping { since: Some(&point.head), next: Some(&point.files) })?;
        self.go(&kept.commit, point).with_context(|| kept.reassurance())?;
        self.ignore_again(&ignored)?;
        Ok((kept.name, Point { head, files: kept.commit }))
    }

    /// Undoes going back to `point`, for work that turned out to be innocent.
    pub fn put_back(&self, name: &str, aside: &Point, point: &Point) -> Result<()> {
        let keeping = Keeping { since: None, next: Some(&aside.files) };
        let kept = self.keep_as("uncommitted", "A checkpoint, walked again", keeping)?;
        self.go(&kept.commit, aside).with_context(|| format!("the work is kept at {name}"))?;
        self.bring_back(&self.later_edits(&point.files, &kept.commit, &aside.files)?.alone, &kept.commit)?;
        // It is in the work tree again, and must not be listed as rejected.
        self.name("resume", &aside.files)?;
        self.forget(name)
    }

    /// The files that were written between two trees. `other` is the tree that has taken their place.
    pub fn later_edits(&self, earlier: &str, later: &str, other: &str) -> Result<LaterEdits> {
        let changed = |to, filter| {
            self.index().paths(&[
                "diff-tree",
                "-r",
                "-z",
                "--name-only",
                "--no-renames",
                "--ignore-submodules",
                filter,
                earlier,
                to,
            ])
        };
        let differs: BTreeSet<_> = changed(other, "--diff-filter=ADMT")?.into_iter().collect();
        // A file cannot come back into a folder whose name is a file's again.
        let clashes = |path: &Vec<u8>| {
            let folders = path.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(end, _)| &path[..end]);
            folders.chain([&path[..]]).any(|name| differs.contains(name))
        };
        let (mixed, alone) = changed(later, "--diff-filter=AM")?.into_iter().partition(clashes);
        Ok(LaterEdits { alone, mixed })
    }

    /// Writes these files into the work tree, as `commit` has them.
    pub fn bring_back(&self, paths: &[Vec<u8>], commit: &str) -> Result<()> {
        if !paths.is_empty() {
            let source = format!("--source={commit}");
            self.index()
                .git(&["restore", "--worktree", &source, "--pathspec-file-nul", "--pathspec-from-file=-"], paths)?;
        }
        Ok(())
    }

    /// Untracked files, ignored ones too, that lie where `commit` has a file or needs a folder.
    pub(super) fn in_the_way_of(&self, commit: &str) -> Result<Vec<Vec<u8>>> {
        let mut found = BTreeSet::new();
        for path in self.index().differing(commit, "D")? {
            let ends = path.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(at, _)| at);
            let blocking_folder = ends
                .map(|end| &path[..end])
                .find(|parent| self.on_disk(parent).symlink_metadata().is_ok_and(|it| !it.is_dir()));
            let place = self.on_disk(&path);
            ensure!(
                !place.join(".git").exists(),
                "{} is now a repository of its own, which going back would delete; move it away",
                place.display()
            );
            if let Some(obstacle) = blocking_folder.or(place.is_dir().then_some(&path)) {
                self.ensure_it_may_be_kept(obstacle)?;
            }
            found.extend(blocking_folder.or(place.symlink_metadata().is_ok().then_some(&path)).map(<[u8]>::to_vec));
        }
        let known = BTreeSet::new();
        let filter = Filter::new(self.project, self.repository, &known)?;
        // These cannot be kept, and so going back leaves them as they are.
        let files = found.iter().filter(|path| !self.on_disk(path).is_dir()).cloned().collect();
        let with_a_secret = self.index().with_a_new_secret(files, commit, &filter)?;
        Ok(found.into_iter().filter(|path| !with_a_secret.contains(path)).collect())
    }

    /// What can neither stay on disk nor go into git needs a person.
    fn ensure_it_may_be_kept(&self, obstacle: &[u8]) -> Result<()> {
        let known = BTreeSet::new();
        let filter = Filter::new(self.project, self.repository, &known)?;
        for entry in ignore::WalkBuilder::new(self.on_disk(obstacle)).standard_filters(false).build().flatten() {
            if let Some(why) = filter.judge_content(entry.path()) {
                bail!("{} ({}) is in the way of going back; move it away", entry.path().display(), why.explain());
            }
        }
        Ok(())
    }

    /// The work tree must be as the commit `from` has kept it.
    fn go(&self, from: &str, to: &Point) -> Result<()> {
        let changed = |filter| {
            self.index().paths(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", filter, from, &to.files])
        };
        let added = changed("--diff-filter=D")?;
        let mut to_write = changed("--diff-filter=d")?;
        let known = self.index().files_at(&to.files)?;
        let filter = Filter::new(self.project, self.repository, &known)?;
        let not_kept = self.index().with_a_new_secret(to_write.clone(), from, &filter)?;
        to_write.retain(|path| !not_kept.contains(path));
        self.change(&["read-tree", "--reset", &to.files])?;
        // Only files that differ are written: builds stay warm, and edits hidden by `assume-unchanged` stay.
        self.index().git(&["checkout-index", "--force", "-z", "--stdin"], &to_write)?;
        // The old ignore rules are back, so a file that they ignore is safe even if the cycle un-ignored it.
        let untracked: BTreeSet<_> =
            self.index().paths(&["ls-files", "-z", "--others", "--exclude-standard"])?.into_iter().collect();
        // An agent may have committed a secret that was lying here, and it stays.
        let may_go = |path: &&Vec<u8>| untracked.contains(*path) && filter.judge(git::as_path(path)).is_none();
        for path in added.iter().filter(may_go).map(|path| self.on_disk(path)) {
            drop(std::fs::remove_file(&path));
            let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != self.repository.top);
            drop(folders.try_for_each(std::fs::remove_dir));
        }
        self.go_in_submodules(from, to)?;
        self.change(&["reset", "--quiet", "--mixed", &to.head])
    }

    fn go_in_submodules(&self, from: &str, to: &Point) -> Result<()> {
        let [kept, heads, files] = [from, &to.head, &to.files].map(|commit| self.repository.submodules_at(commit));
        let kept = kept?;
        let heads = heads?;
        let files = files?;
        for (path, submodule) in self.index().submodules()? {
            let (Some(from), Some(files)) = (kept.get(&path), files.get(&path)) else { continue };
            let to = Point { head: heads.get(&path).unwrap_or(files).clone(), files: files.clone() };
            let inner = self.inner(&submodule);
            let has_moved = submodule.commit("HEAD").as_ref() != Some(&to.head);
            if has_moved {
                // The branch that it is on now may hold a person's commits, so that stays where it is.
                inner.change(&["update-ref", "--no-deref", "HEAD", "HEAD"])?;
            }
            if has_moved || from != files {
                inner.go(from, &to)?;
            }
        }
        Ok(())
    }

    /// What only the undone work's rules ignored, such as a new `.env`, must not fall into the next commit.
    fn ignore_again(&self, ignored: &[Vec<u8>]) -> Result<()> {
        let untracked = self.index().paths(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let is_exposed = |path: &&Vec<u8>| {
            untracked.iter().any(|file| file == *path || (path.ends_with(b"/") && file.starts_with(path)))
        };
        let mut rules = vec![];
        for path in ignored.iter().filter(is_exposed) {
            rules.push(b'/');
            for byte in path {
                rules.extend(b"\\*?[ ".contains(byte).then_some(b'\\').into_iter().chain([*byte]));
            }
            rules.push(b'\n');
        }
        if !rules.is_empty() {
            let mut file = std::fs::File::options().create(true).append(true).open(self.on_disk(b".gitignore"))?;
            file.write_all(&[&b"\n# Left by work that `verify` set aside.\n"[..], &rules].concat())?;
        }
        Ok(())
    }
}
