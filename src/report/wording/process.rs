//! The words for the failures of commands, files, checks and services.

use super::mismatch;
use crate::model::failure::{CheckFailure, CommandFailure, FileFailure, ServiceFailure, Unready};
use crate::sys::text::{self, quote};

const STAY_IN_THE_FOREGROUND: &str =
    "`run` must stay in the foreground: leave out `&`, `nohup`, `--detach` and `--daemon`, or move them to `setup`";

pub fn command(failure: &CommandFailure) -> String {
    match failure {
        CommandFailure::WrongExit { expected, seen, last_line } => {
            let said =
                last_line.as_ref().map_or("no output".into(), |line| format!("its last line is {}", quote(line)));
            mismatch(format!("the command {seen}"), format!("status {expected}"), said)
        }
        CommandFailure::TimedOut { limit } => format!("the command timed out after {}", text::limit(*limit)),
    }
}

pub fn file(failure: &FileFailure) -> String {
    match failure {
        FileFailure::Exists { name } => mismatch(format!("{name} exists"), "no such file", "it is there"),
        FileFailure::Missing { name } => mismatch(format!("{name} does not exist"), "a file", "nothing at that path"),
        FileFailure::Unreadable { name, why } => format!("cannot read {name}: {why}"),
    }
}

pub fn check(failure: &CheckFailure) -> String {
    match failure {
        CheckFailure::Ended(exit) => format!("it {exit}"),
        CheckFailure::TimedOut { limit } => format!("it timed out after {}", text::limit(*limit)),
        CheckFailure::HidFailures => "it exited with 0, but its runner reported failed tests".into(),
        CheckFailure::RanNoTest => "it ran no test".into(),
        CheckFailure::OnlyPrints => "it ran no test: its command only prints".into(),
    }
}

pub fn service(failure: &ServiceFailure) -> String {
    let foreground = |has_left: &bool| help(has_left.then(|| STAY_IN_THE_FOREGROUND.into()));
    match failure {
        ServiceFailure::SetupEnded(exit) => format!("its `setup` {exit}"),
        ServiceFailure::SetupTimedOut { limit } => format!("its `setup` timed out after {}", text::limit(*limit)),
        ServiceFailure::NotReady { limit, seen, other_port } => {
            let help = help(other_port.map(use_the_port));
            format!("it was not ready within {}: {}{help}", text::limit(*limit), unready(seen))
        }
        ServiceFailure::EndedUnready { exit, left_the_foreground } => {
            format!("it {exit} before it was ready{}", foreground(left_the_foreground))
        }
        ServiceFailure::Died { exit: Some(exit), left_the_foreground } => {
            format!("it {exit} during the run{}", foreground(left_the_foreground))
        }
        ServiceFailure::Died { exit: None, .. } => "it stopped listening during the run".into(),
        ServiceFailure::StillAnswers => "its port still answers after it was stopped; give it a `stop` command".into(),
        ServiceFailure::AfterRestart(cause) => format!("after a restart, {cause}"),
        ServiceFailure::NotRestarted { name, cause } => format!("service `{name}` did not restart: {cause}"),
        ServiceFailure::NotRunning { name } => format!("service `{name}` is not running"),
        ServiceFailure::AlreadyDead { name } => format!("service `{name}` had already died"),
    }
}

/// For a service that listens on `port`, and not on its own.
pub fn use_the_port(port: u16) -> String {
    format!("it listens on port {port}; make it listen on $PORT, or give the service `port = {port}`")
}

fn help(advice: Option<String>) -> String {
    advice.map(|advice| format!("\nhelp: {advice}")).unwrap_or_default()
}

fn unready(seen: &Unready) -> String {
    match seen {
        Unready::NothingAt { url } => format!("nothing answers at {url}"),
        Unready::NothingListens { port, is_fixed: true } => format!("nothing listens on port {port}"),
        Unready::NothingListens { port, is_fixed: false } => {
            format!("nothing listens on port {port}; it must use $PORT or {{{{port}}}}, or name its `port`")
        }
        Unready::Unanswered { url } => format!("GET {url} has not answered"),
        Unready::Answered { url, status } => format!("GET {url} answered {status}"),
        Unready::RequestFailed { url, why } => format!("GET {url} failed: {why}"),
    }
}
