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

use super::write_atomically;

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

/// The content, if it is as `verify` wrote it. Anything else is set aside.
pub fn read_bytes(path: &Path) -> Option<Vec<u8>> {
    let is_a_file = path.metadata().ok()?.is_file();
    let mut bytes = if is_a_file { std::fs::read(path).unwrap_or_default() } else { vec![] };
    let length = bytes.iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1);
    if bytes[..length] == *header(path, &bytes[length..]).as_bytes() {
        bytes.drain(..length);
        return Some(bytes);
    }
    let aside = path.with_added_extension("set-aside");
    // Renaming does not replace a folder with a file, or a file with a folder.
    drop(std::fs::remove_file(&aside).or_else(|_| std::fs::remove_dir_all(&aside)));
    drop(std::fs::rename(path, aside));
    None
}

pub fn write_bytes(path: &Path, content: &[u8]) -> Result<()> {
    write_atomically(path, &[header(path, content).as_bytes(), content].concat())
}

/// One value, stored as JSON. A missing or damaged one reads as the default.
pub struct Sealed<T> {
    path: PathBuf,
    value: PhantomData<T>,
}

impl<T: Default + Serialize + DeserializeOwned> Sealed<T> {
    pub fn at(path: PathBuf) -> Self {
        Self { path, value: PhantomData }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn read(&self) -> T {
        read_bytes(&self.path).and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn write(&self, value: &T) -> Result<()> {
        write_bytes(&self.path, &serde_json::to_vec(value)?)
    }

    /// Reads, changes and writes, while no other process does.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let lock = std::fs::create_dir_all(folder).and_then(|()| File::create(self.path.with_added_extension("lock")));
        let lock = lock.with_context(|| format!("cannot write to {}", folder.display()))?;
        // Some network file systems have no locks.
        drop(lock.lock());
        let mut value = self.read();
        let before = serde_json::to_vec(&value)?;
        let result = change(&mut value);
        let after = serde_json::to_vec(&value)?;
        if after != before {
            write_bytes(&self.path, &after)?;
        }
        Ok(result)
    }
}
