//! State that cannot be edited unnoticed: each file carries a version and a MAC, whose key is kept outside the project.

use std::fs::File;
use std::io::Write;
use std::marker::PhantomData;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sys::files::write_atomically;

/// Starts every file. The number is the format's version.
const HEADER: &str = "verify-state 1";

/// With nowhere to keep a key, this run's own is used, and the next run believes nothing that it stored.
static KEY: LazyLock<[u8; 32]> = LazyLock::new(|| {
    let mut fresh = [0; 32];
    if getrandom::fill(&mut fresh).is_err() {
        fastrand::fill(&mut fresh);
    }
    let home = || Some(std::env::home_dir()?.join(".local/state"));
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute()).or_else(home);
    // A sandboxed agent often cannot write to its home.
    let shared = std::env::temp_dir().join(format!("verify-{}", nix::unistd::geteuid()));
    state
        .map(|state| state.join("verify"))
        .into_iter()
        .chain([shared])
        .find_map(|folder| key_in(&folder, &fresh).ok())
        .unwrap_or(fresh)
});

/// Reads the key, after storing `fresh` if there is none. Of two processes that race, both get the winner's.
fn key_in(folder: &Path, fresh: &[u8; 32]) -> std::io::Result<[u8; 32]> {
    let path = folder.join("key");
    if !path.exists() {
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(fresh)?;
        drop(file.persist_noclobber(&path));
    }
    // Anyone can make a folder in /tmp, and would then know the key.
    if folder.starts_with(std::env::temp_dir()) && path.metadata()?.uid() != nix::unistd::geteuid().as_raw() {
        return Err(std::io::ErrorKind::PermissionDenied.into());
    }
    Ok(*blake3::hash(&std::fs::read(path)?).as_bytes())
}

/// A short hash that says nothing about `bytes` to someone without the key.
pub fn private_hash(bytes: &[u8]) -> String {
    blake3::keyed_hash(&KEY, bytes).to_hex()[..16].to_owned()
}

fn header(path: &Path, content: &[u8]) -> String {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    format!(
        "{HEADER} {}\n",
        blake3::Hasher::new_keyed(&KEY).update(name).update(b"\0").update(content).finalize().to_hex()
    )
}

/// The first line of a file, and the rest.
fn split(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1))
}

fn read_file(path: &Path) -> Option<Vec<u8>> {
    // Opening a pipe would wait for ever.
    path.is_file().then(|| std::fs::read(path).ok()).flatten()
}

/// The content of `file`, if `verify` wrote it just so, under this key and for the state at `path`.
fn unseal(file: &Path, path: &Path) -> Option<Vec<u8>> {
    let bytes = read_file(file)?;
    let (first_line, content) = split(&bytes);
    (first_line == header(path, content).as_bytes()).then(|| content.to_vec())
}

fn seal(file: &Path, path: &Path, content: &[u8]) -> Result<()> {
    write_atomically(file, &[header(path, content).as_bytes(), content].concat())
}

/// For what costs only time to lose.
pub fn read_bytes(path: &Path) -> Option<Vec<u8>> {
    unseal(path, path)
}

pub fn write_bytes(path: &Path, content: &[u8]) -> Result<()> {
    seal(path, path, content)
}

/// One value, stored as JSON. A missing one, or one that cannot be authenticated, reads as the default.
pub struct Sealed<T> {
    path: PathBuf,
    is_lasting: bool,
    value: PhantomData<T>,
}

/// A file of lasting state that this key does not vouch for.
pub struct Unsealed<T> {
    pub file: PathBuf,
    /// What it says, if it can be read at all.
    pub value: Option<T>,
    /// It bears this key's name, so it has been edited or damaged.
    pub is_altered: bool,
    pub digest: String,
}

fn key_name() -> String {
    private_hash(b"name")[..8].to_owned()
}

impl<T: Default + Serialize + DeserializeOwned> Sealed<T> {
    /// A write replaces whatever is there.
    pub fn replaceable(path: PathBuf) -> Self {
        Self { path, is_lasting: false, value: PhantomData }
    }

    /// Each key has its own file, `PATH.KEY`, and a file that cannot be authenticated is never touched.
    pub fn lasting(path: PathBuf) -> Self {
        Self { path, is_lasting: true, value: PhantomData }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file to write, the file that was read, and the value.
    fn open(&self) -> (PathBuf, Option<PathBuf>, T) {
        let read = |file: &Path| serde_json::from_slice(&unseal(file, &self.path)?).ok();
        let mut own = self.path.clone();
        if self.is_lasting {
            for generation in 1.. {
                let suffix = if generation == 1 { String::new() } else { format!("-{generation}") };
                own = self.path.with_added_extension(key_name() + &suffix);
                match read(&own) {
                    Some(value) => return (own.clone(), Some(own), value),
                    None if own.symlink_metadata().is_err() => break,
                    None => {}
                }
            }
        }
        // Version 0.1.0 kept lasting state there too.
        match read(&self.path) {
            Some(value) => (own, Some(self.path.clone()), value),
            None => (own, None, T::default()),
        }
    }

    pub fn read(&self) -> T {
        self.open().2
    }

    /// The value, and the files beside it that hold the same state under another key, or under none.
    pub fn read_with_others(&self) -> (T, Vec<Unsealed<T>>) {
        let (own, read, value) = self.open();
        let folder = std::fs::read_dir(self.path.parent().unwrap_or(Path::new(".")));
        let unsealed = |file: PathBuf| {
            let key = file.extension().unwrap_or_default().to_str()?;
            let is_a_key = key.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
            if file.with_extension("") != self.path || !is_a_key || file == own || read.as_ref() == Some(&file) {
                return None;
            }
            // Another process may have just moved it to this key's file.
            file.symlink_metadata().ok()?;
            let bytes = read_file(&file).unwrap_or_default();
            let (first_line, content) = split(&bytes);
            let is_this_format = first_line.starts_with(format!("{HEADER} ").as_bytes());
            Some(Unsealed {
                value: serde_json::from_slice(content).ok().filter(|_| is_this_format),
                is_altered: key.starts_with(&key_name()),
                digest: blake3::hash(&bytes).to_hex()[..20].to_owned(),
                file,
            })
        };
        (value, folder.into_iter().flatten().flatten().filter_map(|entry| unsealed(entry.path())).collect())
    }

    /// Reads, changes and writes, while no other process does.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let lock = std::fs::create_dir_all(folder).and_then(|()| File::create(self.path.with_added_extension("lock")));
        let lock = lock.with_context(|| format!("cannot write to {}", folder.display()))?;
        // Some network file systems have no locks.
        drop(lock.lock());
        let (own, read, mut value) = self.open();
        let before = serde_json::to_vec(&value)?;
        let result = change(&mut value);
        let after = serde_json::to_vec(&value)?;
        if after != before {
            seal(&own, &self.path, &after)?;
            read.filter(|read| *read != own).map(std::fs::remove_file).transpose()?;
        }
        Ok(result)
    }
}
