//! One program on its pseudo-terminal: its process, its input, and its output on the way to the screen.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::task::JoinSet;

use super::emulator::Emulator;
use super::screen::Screen;
use crate::sys::process::log::Captured;
use crate::sys::process::terminal::{Device, Size};
use crate::sys::process::{Command, Exit, Job};

const CHUNK: usize = 4096;
/// Enough to empty the system's buffer, and no more, so that a program which prints for ever holds nothing up.
const DRAIN_READS: usize = 32;

/// Dropping it ends the program, and all that it started.
pub struct Program {
    job: Job,
    device: Device,
    keyboard: Sender,
    line: Arc<Line>,
    /// It reads during other steps too, or the program would stall on its output and its questions.
    reader: JoinSet<io::Result<()>>,
}

/// The terminal's side.
struct Line {
    file: File,
    emulator: Mutex<Emulator>,
}

/// How things stand at one moment.
pub struct Look {
    pub screen: Screen,
    pub exit: Option<Exit>,
    pub written_at: Option<Instant>,
}

impl Program {
    pub fn start(command: Command, size: Size) -> Result<Self> {
        let (device, file) = Device::open(size).context("cannot open a pseudo-terminal")?;
        // To wait on, a terminal is as good as a pipe.
        let keyboard = Sender::from_file_unchecked(file.try_clone()?)?;
        let output = Receiver::from_file_unchecked(file.try_clone()?)?;
        let line = Arc::new(Line { file, emulator: Emulator::new(size).into() });
        let job = Job::start(&device.host(command)?.into(), Captured::default().sink(), None)?;
        let reader = [line.clone().read_on(output)].into_iter().collect();
        Ok(Self { job, device, keyboard, line, reader })
    }

    pub fn look(&self) -> Look {
        // Asked first, so that the screen has all that an ended program wrote.
        let exit = self.job.exit();
        _ = (0..DRAIN_READS).try_for_each(|_| self.line.read());
        let mut emulator = self.emulator();
        emulator.release_a_stale_frame();
        Look { screen: emulator.screen(), exit, written_at: emulator.written_at }
    }

    pub fn emulator(&self) -> MutexGuard<'_, Emulator> {
        self.line.emulator()
    }

    /// Waits for as long as the program leaves its input unread and full.
    pub async fn send(&mut self, key: &str) -> io::Result<()> {
        if self.device.echoes() {
            self.emulator().expect_echo(key);
        }
        self.keyboard.write_all(key.as_bytes()).await
    }

    /// Hangs up first, as closing a window does: a shell heeds nothing else.
    pub async fn stop(self) {
        let Self { job, device, keyboard, line, mut reader } = self;
        reader.shutdown().await;
        drop((device, keyboard, line));
        job.stop().await;
    }
}

impl Line {
    async fn read_on(self: Arc<Self>, output: Receiver) -> io::Result<()> {
        loop {
            output.readable().await?;
            match output.try_io(|| self.read()) {
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
                _ => {}
            }
            tokio::task::yield_now().await;
        }
    }

    fn read(&self) -> io::Result<()> {
        let mut emulator = self.emulator();
        let mut file = &self.file;
        let mut chunk = [0; CHUNK];
        let length = file.read(&mut chunk)?;
        if length == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // A program whose input is full is not waiting for an answer.
        drop(file.write_all(emulator.take_in(&chunk[..length]).as_bytes()));
        Ok(())
    }

    fn emulator(&self) -> MutexGuard<'_, Emulator> {
        self.emulator.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
