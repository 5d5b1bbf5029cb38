//! Files that must never be seen half written, and the lock that keeps runs apart.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

const ROOM_HELP: &str = "help: make room there, or set TMPDIR to another folder";

/// A pipe or a device must be written to and not replaced. So must stdout, even where it leads to a file.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|stream| path.starts_with(stream))
        || path.metadata().is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

/// On a full disk, programs fail in ways that say nothing of the cause.
pub fn ensure_room_in(folder: &Path) -> Result<()> {
    const PROBE_BYTES: usize = 64 << 10;
    let written = tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&vec![0; PROBE_BYTES]));
    written.map_err(|error| anyhow!("the temporary folder {} cannot be used: {error}\n{ROOM_HELP}", folder.display()))
}

/// Says so if a browser could not keep its profile there.
pub fn lack_of_room_in(folder: &Path) -> Option<String> {
    const BROWSER_BYTES: u128 = 64 << 20;
    let disk = nix::sys::statvfs::statvfs(folder).ok()?;
    let free = u128::from(disk.blocks_available()) * u128::from(disk.fragment_size());
    (free < BROWSER_BYTES)
        .then(|| format!("the temporary folder {} has only {} MiB free\n{ROOM_HELP}", folder.display(), free >> 20))
}

/// Reads one byte more than `limit` from a file that is too large.
pub fn read_up_to(path: &Path, limit: usize) -> std::io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("it is not a regular file"));
    }
    let mut bytes = vec![];
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        if is_stream(path) {
            return File::options().append(true).open(path)?.write_all(bytes);
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let permissions =
            path.metadata().map_or_else(|_| PermissionsExt::from_mode(0o666), |existing| existing.permissions());
        let mut file = tempfile::Builder::new().prefix(".verify-").permissions(permissions).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Lists the folders that the runs above this process have locked.
pub const LOCKS_VARIABLE: &str = "VERIFY_LOCKS";

/// Held until it is dropped, or the process ends in any way.
pub struct Lock {
    _folder: File,
}

impl Lock {
    /// Locks the folder itself, which no clean-up can delete. Gives `None` while another run holds it.
    pub fn try_folder(folder: &Path) -> Result<Option<Self>> {
        let handle = File::open(folder).with_context(|| format!("cannot open {}", folder.display()))?;
        match handle.try_lock() {
            Err(TryLockError::WouldBlock) if is_locked_from_above(folder) => {
                bail!(
                    "`verify` was started by a command of another `verify` run in this folder, and would wait for it for ever"
                )
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            // Some network file systems have no locks, and a run there is better than none.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(Self { _folder: handle })),
        }
    }
}

/// Whether a run in `folder` has started this process.
pub fn is_locked_from_above(folder: &Path) -> bool {
    inherited_locks().contains(&mark(folder))
}

fn inherited_locks() -> String {
    std::env::var(LOCKS_VARIABLE).unwrap_or_default()
}

fn mark(folder: &Path) -> String {
    blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex()[..16].to_owned()
}

/// The value of `LOCKS_VARIABLE` for the commands of a run in `folder`.
pub fn locks_with(folder: &Path) -> String {
    format!("{} {}", inherited_locks(), mark(folder))
}
