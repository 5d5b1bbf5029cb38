//! A second copy of this program that stays in the background, and the socket at which its own user reaches it.
//!
//! It lives for as long as its socket is there, so any version can end any other by removing that. It and all that it
//! starts hold a lock on the socket's folder, so the lock is free only once nothing of it is left, however it ended.

use std::ffi::OsString;
use std::fs::{DirBuilder, File, TryLockError};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::unistd::{Uid, dup, setsid};
use tokio::net::{UnixListener, UnixStream};
use tokio::time::sleep;

use super::process::{self, keeper};

/// How often it looks whether it is still wanted.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);
const END_LIMIT: Duration = keeper::STOP_LIMIT.saturating_mul(2);

/// Where the one that belongs to a file is reached.
pub struct Address {
    /// Of this user's folders. `TMPDIR` is no use: an agent's host hands its tools another, or none.
    home: PathBuf,
    folder: PathBuf,
    pub name: String,
}

impl Address {
    pub fn of(file: &Path) -> Self {
        let user = Uid::effective();
        let name = format!("{user}-{}", &blake3::hash(file.as_os_str().as_encoded_bytes()).to_hex()[..16]);
        let home = PathBuf::from(format!("/tmp/verify-{user}"));
        Self { folder: home.join(&name), home, name }
    }

    /// Each binary has its own name for it, and so takes another's for gone.
    fn socket(&self) -> io::Result<PathBuf> {
        let binary = process::own_program()?.metadata()?;
        Ok(self.folder.join(format!("{:x}-{:x}-{:x}", binary.ino(), binary.mtime(), binary.mtime_nsec())))
    }

    fn ensure_home_is_private(&self) -> Result<()> {
        let home = self.home.symlink_metadata()?;
        let others_rights = home.mode() & 0o077;
        ensure!(
            home.is_dir() && home.uid() == Uid::effective().as_raw() && others_rights == 0,
            "{} is not a folder that only this user can enter; remove it",
            self.home.display()
        );
        Ok(())
    }

    fn is_occupied(&self) -> bool {
        let is_locked = |folder: File| matches!(folder.try_lock_shared(), Err(TryLockError::WouldBlock));
        self.ensure_home_is_private().is_ok() && File::open(&self.folder).is_ok_and(is_locked)
    }

    /// Whether one was started, and has not been ended. It may have been killed.
    pub fn is_taken(&self) -> bool {
        self.folder.exists()
    }

    pub async fn connect(&self) -> Option<UnixStream> {
        self.ensure_home_is_private().ok()?;
        UnixStream::connect(self.socket().ok()?).await.ok()
    }

    /// Ends whichever is there, and starts one with these `arguments`, in `dir`. It is to call `Listener::inherit`.
    pub async fn start(&self, arguments: Vec<OsString>, dir: &Path) -> Result<UnixStream> {
        self.end().await;
        DirBuilder::new().recursive(true).mode(0o700).create(&self.home)?;
        self.ensure_home_is_private()?;
        std::fs::create_dir(&self.folder)?;
        let lock = File::open(&self.folder)?;
        lock.lock()?;
        let socket = self.socket()?;
        let listener = std::os::unix::net::UnixListener::bind(&socket)
            .with_context(|| format!("cannot listen at {}", socket.display()))?;
        let command = process::tool(std::env::current_exe()?, arguments).dir(dir);
        command.stdin_file(OwnedFd::from(listener)).stdout_file(lock).stderr_null().unchecked().start()?;
        Ok(UnixStream::connect(socket).await?)
    }

    /// Waits until it and all that it started are gone, and says whether there was one.
    pub async fn end(&self) -> bool {
        let was_running = self.is_occupied();
        if self.ensure_home_is_private().is_err() {
            return false;
        }
        for socket in self.folder.read_dir().into_iter().flatten().flatten() {
            drop(std::fs::remove_file(socket.path()));
        }
        let asked = Instant::now();
        while self.is_occupied() && asked.elapsed() < END_LIMIT {
            sleep(Duration::from_millis(5)).await;
        }
        drop(std::fs::remove_dir(&self.folder));
        was_running
    }
}

/// The side of the one in the background.
pub struct Listener {
    socket: std::os::unix::net::UnixListener,
    path: PathBuf,
    lock: File,
}

impl Listener {
    pub fn inherit() -> Result<Self> {
        // Out of reach of the terminal's signals.
        setsid()?;
        let listener = std::os::unix::net::UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
        listener.set_nonblocking(true)?;
        let path = listener.local_addr()?.as_pathname().context("its socket has no name")?.to_owned();
        // Unlike any that Rust opens, this copy is handed down to every process that it starts.
        let lock = File::from(dup(io::stdout())?);
        // Nothing that it starts may keep the socket open after it is killed.
        nix::unistd::dup2_stdin(File::open("/dev/null")?)?;
        Ok(Self { socket: listener, path, lock })
    }

    pub async fn accept(&self) -> io::Result<UnixStream> {
        Ok(UnixListener::from_std(self.socket.try_clone()?)?.accept().await?.0)
    }

    /// Returns once it has been told to end, or the folder that it was started in is no longer at `dir`.
    pub async fn until_unwanted(&self, dir: &Path) {
        let identity = |path: &Path| path.metadata().ok().map(|folder| (folder.dev(), folder.ino()));
        while self.path.exists() && identity(dir) == identity(Path::new(".")) {
            sleep(WATCH_INTERVAL).await;
        }
    }

    /// For when all that it started is gone. A helper of git's, such as its file monitor, may still hold the lock.
    pub fn leave(self) {
        drop(std::fs::remove_file(&self.path));
        drop(self.path.parent().map(std::fs::remove_dir));
        drop(self.lock.unlock());
    }
}
