//! The keeper process: runs one command, reports how it ended, and ends its tree when the lifeline closes.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::sync::Arc;
use std::time::Duration;

use super::tree::Tree;
use super::{Command, Exit, Orders, Stdin};

pub const ARGUMENT: &str = "--keep-process-tree";
pub const NAME: &str = "e2e-keeper";
pub const STOP_LIMIT: Duration = Duration::from_secs(30);

/// The keeper's whole life. Its stdin is the lifeline, and its stdout and stderr are the job's.
pub fn serve() -> io::Result<()> {
    let lifeline = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut incoming = BufReader::new(lifeline.try_clone()?);
    let mut line = String::new();
    incoming.read_line(&mut line)?;
    let orders: Orders = serde_json::from_str(&line)?;
    let mut tree = Tree::adopt_orphans();
    let (open_stdin, _held_open) = io::pipe()?;
    let command = prepare(&orders.command, &tree);
    let command = match orders.stdin {
        Stdin::None => command.stdin_null(),
        Stdin::Open => command.stdin_file(open_stdin),
        Stdin::Text(text) => command.stdin_bytes(text),
    };
    let report = move |exit: Exit| drop((&lifeline).write_all(&serde_json::to_vec(&exit).unwrap_or_default()));
    let waiter = match command.start() {
        Ok(handle) => {
            tree.add_groups(handle.pids());
            let handle = Arc::new(handle);
            let waited = handle.clone();
            Some((handle, std::thread::spawn(move || report(exit_of(waited.wait())))))
        }
        Err(error) => {
            report(Exit::NotStarted(format!("{}: {error}", orders.command.program.display())));
            None
        }
    };
    drop(io::copy(&mut incoming, &mut io::sink()));
    if let Some(stop) = orders.stop.and_then(|stop| prepare(&stop, &tree).stdin_null().start().ok()) {
        tree.add_groups(stop.pids());
        drop(stop.wait_timeout(STOP_LIMIT));
    }
    if let Some((handle, waiter)) = waiter {
        tree.end(orders.grace, || matches!(handle.try_wait(), Ok(None)));
        drop(waiter.join());
    }
    orders.scratch.map_or(Ok(()), std::fs::remove_dir_all)
}

fn prepare(command: &Command, tree: &Tree) -> duct::Expression {
    let bare = duct::cmd(&command.program, &command.arguments).dir(&command.dir);
    let (mark, value) = tree.mark();
    let with_env = command.env.iter().fold(bare.env(mark, value), |command, (name, value)| command.env(name, value));
    with_env.unchecked().before_spawn(|command| {
        command.process_group(0);
        Ok(())
    })
}

fn exit_of(waited: io::Result<&std::process::Output>) -> Exit {
    match waited {
        Ok(output) => {
            output.status.code().map_or_else(|| Exit::Signal(output.status.signal().unwrap_or(9)), Exit::Code)
        }
        Err(error) => Exit::NotStarted(error.to_string()),
    }
}
