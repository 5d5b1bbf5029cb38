//! The keeper process: runs one command, reports how it ended, and ends its tree when the lifeline closes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::tree::Tree;
use super::{Command, Exit, News, Orders, Stdin};

pub const ARGUMENT: &str = "--keep-process-tree";
pub const NAME: &str = "e2e-keeper";
pub const STOP_LIMIT: Duration = Duration::from_secs(30);
/// What a keeper can be told once it has its orders.
pub const WAIVE_STOP: u8 = b'w';
pub const END: u8 = b'e';

/// The keeper's whole life. Its stdin is the lifeline, and its stdout and stderr are the job's.
pub fn serve() -> io::Result<()> {
    let lifeline = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut incoming = BufReader::new(lifeline.try_clone()?);
    let mut line = String::new();
    incoming.read_line(&mut line)?;
    let orders: Orders = serde_json::from_str(&line)?;
    let (tell, told) = mpsc::channel();
    let tell_itself = tell.clone();
    std::thread::spawn(move || {
        incoming.bytes().map_while(Result::ok).chain([END]).try_for_each(|word| tell.send(word))
    });

    let mut tree = Tree::adopt_orphans();
    let (open_stdin, _held_open) = io::pipe()?;
    let command = prepare(&orders.command, &tree);
    let command = match orders.stdin {
        Stdin::None => command.stdin_null(),
        Stdin::Open => command.stdin_file(open_stdin),
        Stdin::Text(text) => command.stdin_bytes(text),
    };
    let has_later_duties = orders.stop.is_some() || orders.scratch.is_some();
    let report = move |exit: Exit, tree: &Tree| {
        let lingers = has_later_duties || !tree.is_empty();
        drop((&lifeline).write_all(&serde_json::to_vec(&News { exit, lingers }).unwrap_or_default()));
        // An idle keeper for each finished step would use up a long path's file descriptors.
        if !lingers {
            _ = tell_itself.send(END);
        }
    };
    let waiter = match command.start() {
        Ok(handle) => {
            tree.add_groups(handle.pids());
            let handle = Arc::new(handle);
            let waited = handle.clone();
            let tree = tree.clone();
            Some((handle, std::thread::spawn(move || report(exit_of(waited.wait()), &tree))))
        }
        Err(error) => {
            report(Exit::NotStarted(format!("{}: {error}", orders.command.program.display())), &tree);
            None
        }
    };
    let is_stop_waived = told.iter().take_while(|word| *word != END).count() > 0;
    let stop = orders.stop.filter(|_| !is_stop_waived);
    if let Some(stop) = stop.and_then(|stop| prepare(&stop, &tree).stdin_null().start().ok()) {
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
    // duct keeps the first value that it is given for a name, and here the last one overrides.
    let with_env =
        command.env.iter().rev().fold(bare.env(mark, value), |command, (name, value)| command.env(name, value));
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
