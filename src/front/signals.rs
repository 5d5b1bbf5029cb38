//! Runs asynchronous work so that a signal leads to an orderly end.

use std::time::Duration;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::sys::process;

/// How long paths get for their `cleanup` steps after a signal. A second signal ends the wait.
const CLEANUP_LIMIT: Duration = Duration::from_secs(10);

pub enum Ended<T> {
    Naturally(T),
    /// With the exit code for that signal.
    BySignal(u8),
}

/// Returns once every process that `work` started is gone.
pub fn run<T>(work: impl AsyncFnOnce(CancellationToken) -> T) -> Result<Ended<T>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ended = tokio::task::LocalSet::new().block_on(&runtime, async {
        let mut hangup = signal(SignalKind::hangup())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut next_signal = async || {
            tokio::select! {
                _ = hangup.recv() => 1,
                _ = interrupt.recv() => 2,
                _ = terminate.recv() => 15,
            }
        };
        let token = CancellationToken::new();
        let mut work = Box::pin(work(token.clone()));
        let number = tokio::select! {
            biased;
            number = next_signal() => number,
            value = &mut work => return Ok(Ended::Naturally(value)),
        };
        token.cancel();
        tokio::select! {
            _ = tokio::time::timeout(CLEANUP_LIMIT, work) => {}
            _ = next_signal() => {}
        }
        Ok(Ended::BySignal(128 + number))
    });
    runtime.shutdown_background();
    process::wait_for_all();
    ended
}
