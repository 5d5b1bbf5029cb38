//! Returns the work tree to an earlier point. Whatever is removed or written over has been kept first.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Context, Result, ensure};

use super::{Point, Vault};

impl Vault<'_> {
    /// Keeps the work tree, and then returns it and the branch to `point`. Gives the ref, and the way back.
    pub fn set_aside(&self, point: &Point, why: &str) -> Result<(String, Point)> {
        let head = self.repository.commit("HEAD").context("the repository has no commit yet")?;
        let (in_the_way, ignored) = (self.in_the_way_of(point)?, self.ignored()?);
        let kept = self.keep_with("set-aside", why, &in_the_way)?;
        self.go(&kept.commit, point).with_context(|| kept.reassurance())?;
        self.ignore_again(&ignored)?;
        Ok((kept.name, Point { head, files: kept.commit }))
    }

    /// Undoes `set_aside`, for work that turned out to be innocent.
    pub fn put_back(&self, name: &str, aside: &Point) -> Result<()> {
        let kept = self.keep_with("uncommitted", "A checkpoint, walked again", &self.in_the_way_of(aside)?)?;
        self.go(&kept.commit, aside).with_context(|| format!("the work is kept at {name}"))?;
        // It is in the work tree again, and must not be listed as rejected.
        self.name("resume", &aside.files)?;
        self.change(&["update-ref", "-d", name])
    }

    /// Untracked files, ignored ones too, that lie where `point` has a file or needs a folder.
    fn in_the_way_of(&self, point: &Point) -> Result<Vec<Vec<u8>>> {
        let missing = ["diff-index", "-z", "--name-only", "--no-renames", "--diff-filter=D", &point.files];
        let mut found = BTreeSet::new();
        for path in self.paths(&missing)? {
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
            found.extend(blocking_folder.or(place.symlink_metadata().is_ok().then_some(&path)).map(<[u8]>::to_vec));
        }
        Ok(found.into_iter().collect())
    }

    /// The work tree must be as the commit `from` has kept it.
    fn go(&self, from: &str, to: &Point) -> Result<()> {
        let changed =
            |filter| self.paths(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", filter, from, &to.files]);
        let (added, to_write) = (changed("--diff-filter=D")?, changed("--diff-filter=d")?);
        self.change(&["read-tree", "--reset", &to.files])?;
        // Only files that differ are written: builds stay warm, and edits hidden by `assume-unchanged` stay.
        self.change_paths(&["checkout-index", "--force", "-z", "--stdin"], &to_write)?;
        // The old ignore rules are back, so a file that they ignore is safe even if the cycle un-ignored it.
        let untracked: BTreeSet<_> =
            self.paths(&["ls-files", "-z", "--others", "--exclude-standard"])?.into_iter().collect();
        for path in added.iter().filter(|path| untracked.contains(*path)).map(|path| self.on_disk(path)) {
            drop(std::fs::remove_file(&path));
            let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != self.repository.top);
            drop(folders.try_for_each(std::fs::remove_dir));
        }
        self.change(&["reset", "--quiet", "--mixed", &to.head])
    }

    /// A folder that is ignored as a whole is listed once.
    fn ignored(&self) -> Result<Vec<Vec<u8>>> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching"];
        Ok(self.paths(&status)?.iter().filter_map(|record| record.strip_prefix(b"!! ")).map(<[u8]>::to_vec).collect())
    }

    /// What only the undone work's rules ignored, such as a new `.env`, must not fall into the next commit.
    fn ignore_again(&self, ignored: &[Vec<u8>]) -> Result<()> {
        let untracked = self.paths(&["ls-files", "-z", "--others", "--exclude-standard"])?;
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
