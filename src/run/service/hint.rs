//! Guesses why a service does not answer where it should.

use crate::process::{Exit, Job};

/// For a command that has ended.
pub fn after_exit(job: &Job, exit: &Exit) -> Option<&'static str> {
    (*exit == Exit::Code(0) || job.lingers()).then_some(
        "`run` must stay in the foreground: leave out `&`, `nohup`, `--detach` and `--daemon`, or move them to `setup`",
    )
}

/// For one that still runs, while nothing listens on its port.
pub fn while_silent(job: &Job, port: u16) -> Option<String> {
    let other = job.listening_ports().into_iter().find(|other| *other != port)?;
    Some(format!("it listens on port {other}; make it listen on $PORT, or give the service `port = {other}`"))
}
