//! Where a job's output goes: a masked log file of bounded size, or memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Sink;
use crate::sys::secrets::StreamMask;
use crate::sys::text;

/// A log keeps this much of its start, and `TAIL_BYTES` of its end.
const HEAD_BYTES: usize = 8 << 20;
const TAIL_BYTES: usize = 1 << 20;
const SHOWN_BYTES: usize = 32 << 10;

/// Clones write to the same file, which is completed when the last one is dropped.
#[derive(Clone)]
pub struct Log(Arc<Mutex<LogFile>>);

struct LogFile {
    path: PathBuf,
    file: File,
    mask: StreamMask,
    length: usize,
    tail: VecDeque<u8>,
}

impl Log {
    pub fn create(path: PathBuf) -> io::Result<Self> {
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        let file = File::create(&path)?;
        Ok(Self(Arc::new(Mutex::new(LogFile {
            path,
            file,
            mask: StreamMask::default(),
            length: 0,
            tail: VecDeque::new(),
        }))))
    }

    fn lock(&self) -> MutexGuard<'_, LogFile> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn sink(&self) -> Box<dyn Sink> {
        Box::new(self.clone())
    }

    pub fn path(&self) -> PathBuf {
        self.lock().path.clone()
    }

    pub fn length(&self) -> usize {
        self.lock().length
    }

    /// The last `count` lines of what was written after the log had this `length`.
    pub fn last_lines(&self, length: usize, count: usize) -> Vec<String> {
        let log = self.lock();
        let start = log.tail.len().saturating_sub((log.length - length).min(SHOWN_BYTES));
        text::last_lines(&String::from_utf8_lossy(&log.tail.range(start..).copied().collect::<Vec<_>>()), count)
    }
}

impl Sink for Log {
    fn write(&mut self, chunk: &[u8]) {
        let mut log = self.lock();
        // An empty chunk is the end of a stream.
        let masked = if chunk.is_empty() { log.mask.finish() } else { log.mask.push(chunk) };
        let room = HEAD_BYTES.saturating_sub(log.length).min(masked.len());
        // A full disk loses the log file, and must not change the verdict.
        drop(log.file.write_all(&masked[..room]));
        log.length += masked.len();
        log.tail.extend(&masked);
        let excess = log.tail.len().saturating_sub(TAIL_BYTES);
        log.tail.drain(..excess);
    }
}

impl Drop for LogFile {
    fn drop(&mut self) {
        let unwritten = self.length.saturating_sub(HEAD_BYTES);
        let kept = unwritten.min(self.tail.len());
        if unwritten > kept {
            drop(writeln!(self.file, "\n[verify left out {} bytes here]", unwritten - kept));
        }
        let tail = self.tail.make_contiguous();
        drop(self.file.write_all(&tail[tail.len() - kept..]));
    }
}

/// The most that a step reads of a response, a file or a command's output.
pub const MAX_CAPTURE_BYTES: usize = 32 << 20;

/// Output that a step will check.
#[derive(Clone, Default)]
pub struct Captured(Arc<Mutex<Vec<u8>>>);

impl Captured {
    pub fn sink(&self) -> Box<dyn Sink> {
        Box::new(self.clone())
    }

    /// Holds one byte more than the limit if the output was too large.
    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Sink for Captured {
    fn write(&mut self, chunk: &[u8]) {
        let mut bytes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let room = (MAX_CAPTURE_BYTES + 1 - bytes.len()).min(chunk.len());
        bytes.extend_from_slice(&chunk[..room]);
    }
}
