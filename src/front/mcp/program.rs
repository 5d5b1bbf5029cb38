//! Runs this program as a child. It has no keeper, which would end the session that `verify try` leaves running.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use duct::unix::HandleExt;
use nix::sys::signal::Signal;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::call::option;
use crate::front::hook::manifest_above;
use crate::sys::process;

pub struct Program {
    path: PathBuf,
    manifest: Option<PathBuf>,
    /// Has a receiver for each running child.
    children: watch::Sender<()>,
}

impl Program {
    pub fn new(manifest: Option<&Path>) -> Result<Self> {
        // Asked for now, since there is no answer once an upgrade has replaced the file.
        let path = std::env::current_exe().context("cannot find `verify` itself")?;
        Ok(Self { path, manifest: manifest.map(Path::to_owned), children: watch::Sender::default() })
    }

    /// The settings name it from the top of the project, and the agent may have been started below that.
    pub fn manifest(&self) -> Option<PathBuf> {
        let named = self.manifest.as_ref()?;
        let found = std::env::current_dir().ok().and_then(|here| manifest_above(&here, named));
        Some(found.unwrap_or_else(|| named.clone()))
    }

    /// A cancelled child gets TERM, on which it cleans up and ends what it has started.
    pub async fn run(&self, arguments: Vec<OsString>, cancelled: &CancellationToken) -> Result<Output> {
        ensure!(!cancelled.is_cancelled(), "the call was cancelled");
        let _running = self.children.subscribe();
        // Files, since a pipe would stay open for as long as anything that the child leaves running.
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        let command = self.command(arguments).stdout_file(stdout.try_clone()?).stderr_file(stderr.try_clone()?);
        let child = Arc::new(command.start().context("cannot start `verify`")?);
        let awaited = child.clone();
        let mut ending = tokio::task::spawn_blocking(move || awaited.wait().map(|output| output.status));
        let status = if let Some(status) = cancelled.run_until_cancelled(&mut ending).await {
            status
        } else {
            child.send_signal(Signal::SIGTERM as i32)?;
            ending.await
        };
        Ok(Output { status: status??, stdout: contents(stdout)?, stderr: contents(stderr)? })
    }

    pub async fn all_ended(&self) {
        self.children.closed().await;
    }

    pub fn end_session(&self) -> Result<()> {
        let command = self.command(vec!["try".into(), "--end".into()]);
        command.stdout_null().run().map(drop).context("cannot end the session")
    }

    fn command(&self, arguments: Vec<OsString>) -> duct::Expression {
        let manifest = self.manifest().map(|path| option("features", path));
        process::tool(&self.path, manifest.into_iter().chain(arguments)).stdin_null().unchecked()
    }
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![];
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
