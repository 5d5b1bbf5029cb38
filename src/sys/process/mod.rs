//! Starts processes and makes sure that they end.
//!
//! Every job runs under a keeper: a second copy of this program that owns the job's process tree and
//! holds one end of a socket, the lifeline. When it is told to, or when the other end closes because
//! `verify` was killed, the keeper ends the whole tree. The socket is only read and written, as a file is:
//! Codex's sandbox forbids `send` and `shutdown`.

pub mod keeper;
pub mod log;
#[cfg(target_os = "linux")]
mod nagle;
mod pump;
pub mod terminal;

mod tree;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;

pub use self::pump::Sink;
use crate::sys::text;

/// What `git rev-parse --local-env-vars` lists, less the settings, which git passes on to other repositories too.
/// A git hook sets these, and a test that inherits them would work on the user's repository in place of its own.
#[rustfmt::skip]
const GIT_LOCAL_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
];

/// A short helper program, such as git, that leaves no children and needs no keeper.
pub fn tool<A: Into<OsString>>(program: impl AsRef<Path>, arguments: impl IntoIterator<Item = A>) -> duct::Expression {
    let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    if arguments != [keeper::ARGUMENT] {
        tracing::debug!("running {}", spell(program.as_ref().as_os_str(), &arguments));
    }
    let command = duct::cmd(program.as_ref().as_os_str(), arguments);
    GIT_LOCAL_VARIABLES.iter().fold(command, |command, name| command.env_remove(name))
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Command {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub dir: OsString,
    pub env: Vec<(OsString, OsString)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub enum Stdin {
    #[default]
    None,
    /// Open and silent: dev servers exit when their input ends.
    Open,
    Text(String),
}

/// What a keeper is asked to do.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Orders {
    pub command: Command,
    pub stdin: Stdin,
    /// Run before the tree is ended.
    pub stop: Option<Command>,
    /// How long the tree gets between TERM and KILL.
    pub grace: Duration,
    /// A folder to remove once the tree is gone.
    pub scratch: Option<OsString>,
}

impl From<Command> for Orders {
    fn from(command: Command) -> Self {
        Self { command, grace: Duration::from_secs(2), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    NotStarted(String),
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(number) => match nix::sys::signal::Signal::try_from(*number) {
                Ok(signal) => write!(f, "was killed by {signal}"),
                Err(_) => write!(f, "was killed by signal {number}"),
            },
            Self::NotStarted(why) => write!(f, "could not start: {why}"),
        }
    }
}

/// What a keeper says when its command has ended.
#[derive(Clone, Serialize, Deserialize)]
struct News {
    exit: Exit,
    /// Something is left to end or to clean up.
    lingers: bool,
}

#[derive(Clone, Default)]
struct Progress {
    news: Option<News>,
    /// Nothing of the tree is left, and all of its output has reached the sinks.
    gone: bool,
}

/// A running command and everything that it starts. Dropping it ends them all.
pub struct Job {
    lifeline: File,
    keeper: u32,
    progress: watch::Receiver<Progress>,
}

static LIVE_JOBS: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

impl Job {
    /// Without a sink for stderr, both streams go to the first one.
    pub fn start(orders: &Orders, stdout: Box<dyn Sink>, stderr: Option<Box<dyn Sink>>) -> anyhow::Result<Self> {
        let Command { program, arguments, dir, .. } = &orders.command;
        tracing::debug!("starting {} in {}", spell(program, arguments), dir.display());
        anyhow::Context::context(Self::spawn(orders, stdout, stderr), "cannot start a process")
    }

    fn spawn(orders: &Orders, stdout: Box<dyn Sink>, stderr: Option<Box<dyn Sink>>) -> io::Result<Self> {
        let (lifeline, keepers_end) = UnixStream::pair()?;
        let lifeline = File::from(OwnedFd::from(lifeline));
        let (out_reader, out_writer) = io::pipe()?;
        let mut streams = vec![(out_reader, stdout)];
        let err_writer = match stderr {
            Some(sink) => {
                let (reader, writer) = io::pipe()?;
                streams.push((reader, sink));
                writer
            }
            None => out_writer.try_clone()?,
        };
        let keeper = tool(own_program()?, [keeper::ARGUMENT])
            .stdin_file(OwnedFd::from(keepers_end))
            .stdout_file(out_writer)
            .stderr_file(err_writer)
            .before_spawn(|command| {
                // Out of reach of a signal to verify's group, and of `pkill verify`.
                command.process_group(0).arg0(keeper::NAME);
                Ok(())
            })
            .unchecked()
            .start()?;
        let (report, progress) = watch::channel(Progress::default());
        let news = lifeline.try_clone()?;
        let keepers_id = keeper.pids()[0];
        *LIVE_JOBS.0.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        std::thread::spawn(move || {
            pump::run(news, streams, |news| report.send_modify(|progress| progress.news = Some(news)));
            drop(keeper.wait());
            report.send_modify(|progress| progress.gone = true);
            *LIVE_JOBS.0.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
            LIVE_JOBS.1.notify_all();
        });
        (&lifeline).write_all(format!("{}\n", serde_json::to_string(orders)?).as_bytes())?;
        Ok(Self { lifeline, keeper: keepers_id, progress })
    }

    /// How the command itself ended, if it has. Its children may live on.
    pub fn exit(&self) -> Option<Exit> {
        let Progress { news, gone } = self.progress.borrow().clone();
        news.map(|news| news.exit).or_else(|| gone.then_some(Exit::Signal(9)))
    }

    /// Whether the command ended and left something running.
    pub fn lingers(&self) -> bool {
        self.progress.borrow().news.as_ref().is_some_and(|news| news.lingers)
    }

    /// Waits for the command itself. All that it printed has then reached the sinks.
    pub async fn exited(&self) -> Exit {
        drop(self.progress.clone().wait_for(|progress| progress.news.is_some() || progress.gone).await);
        self.exit().unwrap_or(Exit::Signal(9))
    }

    /// The TCP ports that its processes listen on, in order.
    pub fn listening_ports(&self) -> BTreeSet<u16> {
        let members = tree::descendants(self.keeper);
        let is_own =
            |it: &listeners::Listener| it.state == listeners::SocketState::Listen && members.contains(&it.process.pid);
        listeners::get_all().into_iter().flatten().filter(is_own).map(|it| it.socket.port()).collect()
    }

    /// Has its server at `port` send each answer at once. Nothing waits for that.
    #[cfg(target_os = "linux")]
    pub fn hasten_answers(&self, port: u16) {
        let keeper = self.keeper;
        std::thread::spawn(move || nagle::turn_off(&tree::descendants(keeper), port));
    }

    /// A keeper that is gone needs no telling.
    fn tell(&self, word: u8) {
        drop((&self.lifeline).write_all(&[word]));
    }

    /// Takes back the `stop` command in its orders.
    pub fn waive_stop(&self) {
        self.tell(keeper::WAIVE_STOP);
    }

    /// Ends the tree, and waits until it is gone.
    pub async fn stop(&self) {
        self.tell(keeper::END);
        drop(self.progress.clone().wait_for(|progress| progress.gone).await);
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.tell(keeper::END);
    }
}

/// Blocks until the trees of all dropped jobs are gone.
pub fn wait_for_all() {
    let live = LIVE_JOBS.0.lock().unwrap_or_else(PoisonError::into_inner);
    drop(LIVE_JOBS.1.wait_timeout_while(live, keeper::STOP_LIMIT * 2, |live| *live > 0));
}

fn spell(program: &OsStr, arguments: &[OsString]) -> String {
    let words: Vec<_> = std::iter::once(program).chain(arguments.iter().map(OsString::as_os_str)).collect();
    text::excerpt(&words.join(OsStr::new(" ")).to_string_lossy(), 300)
}

pub(super) fn own_program() -> io::Result<PathBuf> {
    // This link still works after a build has replaced the binary.
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
