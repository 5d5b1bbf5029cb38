//! Arguments, dispatch and the exit code.

mod judge;
mod signals;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::process::keeper;
use crate::verdict::Report;

/// A completion gate: runs the checks, starts the app, walks a user path for every feature,
/// and exits 0 only with evidence.
#[derive(Parser)]
#[command(
    name = "verify",
    version,
    after_help = "\
Exit codes:
  0  done, or partial for a selection
  1  failed: work remains
  2  error: could not judge
  3  held: the rest needs a person"
)]
struct Cli {
    /// The manifest [default: features.toml, here or above]
    #[arg(long, value_name = "PATH", global = true)]
    features: Option<PathBuf>,

    #[command(flatten)]
    judge: judge::Arguments,
}

/// Runs the program.
#[must_use]
pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == keeper::ARGUMENT) {
        return keeper::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let code = match Cli::try_parse() {
        Ok(cli) => judge::run(cli.features.as_deref(), &cli.judge),
        Err(error) => {
            if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
                print_json(&Report::error(error.to_string().trim_start_matches("error: ")));
            }
            drop(error.print());
            if error.use_stderr() { 2 } else { 0 }
        }
    };
    ExitCode::from(code)
}

/// A closed pipe is the reader's choice, and changes no exit code.
fn print(text: &str) {
    drop(anstream::stdout().write_all(text.as_bytes()));
}

fn print_json(value: &impl serde::Serialize) {
    drop(std::io::stdout().write_all((serde_json::to_string_pretty(value).unwrap_or_default() + "\n").as_bytes()));
}

fn print_error(message: &str) {
    let style = crate::report::terminal::colour(crate::verdict::Status::Failed);
    drop(writeln!(anstream::stderr(), "{style}error{style:#}: {}", crate::text::clean(message)));
}
