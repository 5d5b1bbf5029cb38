//! Writes to stdout and stderr.

use std::io::{self, Write};
use std::sync::OnceLock;

use crate::model::report::Status;
use crate::report::{github, terminal};

static FAILURE: OnceLock<String> = OnceLock::new();

/// Why some of the output never reached stdout.
pub fn failure() -> Option<&'static str> {
    FAILURE.get().map(String::as_str)
}

fn write(mut stream: impl Write, text: &str) {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        // A closed pipe is the reader's choice, and changes no exit code.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            FAILURE.get_or_init(|| format!("cannot write to stdout: {error}"));
        }
        _ => {}
    }
}

pub fn print(text: &str) {
    write(anstream::stdout(), &without_commands(text));
}

/// GitHub's runner takes `##[` for a command anywhere in a line.
pub fn without_commands(text: &str) -> String {
    if github::is_active() { text.replace("##[", "## [") } else { text.to_owned() }
}

pub fn print_json(value: &impl serde::Serialize) {
    let json = serde_json::to_string_pretty(value).unwrap_or_default();
    write(io::stdout(), &(json.replace("##[", "#\\u0023[") + "\n"));
}

pub fn print_error(message: &str) {
    let style = terminal::colour(Status::Failed);
    drop(writeln!(anstream::stderr(), "{style}error{style:#}: {}", crate::sys::text::clean(message)));
}
