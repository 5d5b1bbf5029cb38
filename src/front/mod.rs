//! Arguments, dispatch and the exit code.

mod adopt;
mod autonomy;
mod hook;
mod install;
mod judge;
mod live;
mod logging;
mod mcp;
mod output;
mod prove;
mod signals;
mod trust;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgAction, CommandFactory, Parser, Subcommand};

use self::judge::{Reports, Running};
use self::output::{print, print_error, print_json};
use self::signals::Ended;
use crate::app::{App, Options};
use crate::manifest;
use crate::model::report::Report;
use crate::plan::project::Project;
use crate::report::progress::Progress;
use crate::sys::process::{keeper, terminal};

const AFTER_HELP: &str = "\
Examples:
  verify init                         Write a first features.toml
  verify try 'open = \"/login\"'        Take a step on the live app
  verify try --keep sign-in           Make the tried steps a feature's path
  verify                              Judge everything
  verify --only checkout --headed     Watch one path being walked
  verify --junit report.xml           Judge in CI
  verify loop -- claude -p            Let an agent work until the gate says done

Exit codes:
  0  done, or partial for a selection
  1  failed: work remains
  2  error: could not judge
  3  held: the rest needs a person";

/// A completion gate: runs the checks, starts the app, walks a user path for every feature, and exits 0 only
/// with evidence
#[derive(Parser)]
#[command(name = "verify", version, after_help = AFTER_HELP)]
struct Cli {
    /// The manifest [default: features.toml, here or above]
    #[arg(long, value_name = "PATH", global = true)]
    features: Option<PathBuf>,

    /// Print one JSON object in place of the report
    #[arg(long, global = true)]
    json: bool,

    /// Log what is started, and what each step waits for; twice, every process, request and event too
    #[arg(long, short, action = ArgAction::Count, global = true)]
    verbose: u8,

    #[command(flatten)]
    judge: judge::Arguments,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Recognise the project and write a first manifest
    Init,
    /// Add the features of a feature_list.json, a prd.json or a Markdown checklist
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    Import { file: PathBuf },
    /// Start the app and list a page's controls, each with a ready target
    #[command(after_help = "Examples:\n  verify look /login\n  verify look /settings --after sign-in")]
    Look(adopt::LookArguments),
    /// Take steps on the live app, see what each changes, and keep them as a path
    #[command(after_help = live::EXAMPLES)]
    Try(live::Arguments),
    #[command(name = crate::app::live::SESSION_COMMAND, hide = true)]
    LiveSession,
    /// Say what is missing for this manifest, and how to install it
    Doctor(Running),
    /// Fetch a headless Chrome and its driver into this user's cache
    #[command(after_help = "VERIFY_DOWNLOAD_URL names a mirror of Chrome for Testing.")]
    Install {
        /// Such as 152.0.7977.54 [default: the stable one]
        #[arg(value_name = "VERSION")]
        release: Option<String>,
    },
    /// Run nothing, and exit as the last full run of this code did
    Status,
    /// At a terminal: accept contract changes, release a hold, or allow one walk
    Approve {
        /// The feature; without it, the contract changes
        id: Option<String>,
    },
    /// Set a feature aside until a person releases it
    #[command(after_help = "Example:\n  verify hold checkout --why \"needs a test key for the payment service\"")]
    Hold {
        id: String,
        /// What a person has to supply or decide
        #[arg(long, value_name = "TEXT")]
        why: String,
    },
    /// Show that paths can fail: on a commit's code, or with their feature broken
    #[command(after_help = "Examples:\n  verify prove --base origin/main\n  verify prove --all")]
    Prove(prove::Arguments),
    /// Claim the first open feature and print its brief
    Next {
        /// Whose claim it is
        #[arg(long, value_name = "NAME")]
        session: Option<String>,
    },
    /// Judge, update STATE.md, and commit the work whatever the verdict
    Checkpoint(Running),
    /// Give an agent one feature after another, until the gate says done
    #[command(
        after_help = "Examples:\n  verify loop --max-time 8h -- claude -p --permission-mode acceptEdits\n  verify loop -- codex exec -"
    )]
    Loop(autonomy::LoopArguments),
    /// Enter autonomous mode, in which the hooks send an agent back until the work is done
    Start {
        /// Who claims the first feature
        #[arg(long, value_name = "NAME")]
        session: Option<String>,
    },
    /// End autonomous mode, or the loop, at a checkpoint
    Stop(Running),
    /// Answer an agent's hook, or install the hooks
    #[command(after_help = "Example:\n  verify hook install claude")]
    Hook(hook::Arguments),
    /// Serve try, keep, verify, next, status and hold to an agent, as MCP tools over stdio
    Mcp,
    /// Figures about autonomous work, from the journal and from transcripts
    Stats {
        /// Claude Code or Codex transcripts
        transcripts: Vec<PathBuf>,
    },
    /// Join the JSON reports of shards into one verdict
    #[command(
        after_help = "Example:\n  verify --shard 1/2 --json > 1.json\n  verify --shard 2/2 --json > 2.json\n  verify merge 1.json 2.json"
    )]
    Merge {
        #[arg(required = true, value_name = "REPORT")]
        shards: Vec<PathBuf>,
        #[command(flatten)]
        reports: Reports,
    },
    /// Print the manifest's JSON Schema, for editors
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Runs the program.
#[must_use]
pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == keeper::ARGUMENT) {
        return keeper::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    if arguments.get(1).is_some_and(|first| first == terminal::ARGUMENT) {
        let Err(error) = terminal::enter(&arguments[2..]);
        print_error(&format!("cannot start a program on a terminal: {error}"));
        return ExitCode::FAILURE;
    }
    let has = |word: &str| arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == word);
    let fail = |message: &str| {
        if has("--json") {
            print_json(&Report::error(message));
        }
        2
    };
    let exit_code = match Cli::try_parse_from(&arguments) {
        Ok(cli) => dispatch(cli).unwrap_or_else(|error| {
            print_error(&format!("{error:#}"));
            fail(&format!("{error:#}"))
        }),
        Err(error) => {
            drop(error.print());
            match arguments.get(1) {
                _ if !error.use_stderr() => 0,
                // To a host, 2 means "keep working", which would never end.
                Some(first) if first == "hook" && arguments.len() > 2 && !has("install") && !has("uninstall") => {
                    print("{}\n");
                    0
                }
                _ => {
                    // Its error is being printed already.
                    drop(Reports::among(&arguments).mark_unfinished());
                    fail(error.to_string().trim_start_matches("error: "))
                }
            }
        }
    };
    if let Some(failure) = output::failure().filter(|_| arguments.get(1).is_none_or(|first| first != "hook")) {
        print_error(failure);
        return ExitCode::from(2);
    }
    ExitCode::from(exit_code)
}

fn dispatch(Cli { features, json, verbose, judge, command }: Cli) -> Result<u8> {
    logging::start(verbose);
    let manifest = features.as_deref();
    let Some(command) = command else { return Ok(judge::run(manifest, &judge, json)) };
    anyhow::ensure!(!judge.is_given(), "a command's options go after its name");
    let project = || Project::find(manifest);
    match command {
        Command::Init => adopt::init(manifest),
        Command::Import { file } => adopt::import(manifest, &file),
        Command::Look(arguments) => adopt::look(&project()?, &arguments, json),
        Command::Try(arguments) => live::run(&project()?, &arguments, json),
        Command::LiveSession => live::be_the_session(&project()?),
        Command::Doctor(running) => adopt::doctor(&project()?, &running),
        Command::Install { release } => install::run(release.as_deref(), json),
        Command::Status => trust::status(&project()?, json),
        Command::Approve { id } => trust::approve(&project()?, id.as_deref()),
        Command::Hold { id, why } => trust::hold(&project()?, &id, &why),
        Command::Prove(arguments) => prove::run(&project()?, &arguments, json),
        Command::Next { session } => autonomy::next(&project()?, session.as_deref(), json),
        Command::Checkpoint(running) => autonomy::checkpoint(&project()?, &running, None),
        Command::Loop(arguments) => autonomy::run_loop(&project()?, arguments),
        Command::Start { session } => autonomy::start(&project()?, session.as_deref()),
        Command::Stop(running) => autonomy::stop(&project()?, &running),
        Command::Hook(arguments) => hook::run(manifest, &arguments),
        Command::Mcp => mcp::run(manifest),
        Command::Stats { transcripts } => autonomy::stats(project(), &transcripts, json),
        Command::Merge { shards, reports } => Ok(judge::merge(&shards, &reports, json)),
        Command::Schema => {
            print_json(&manifest::schema::whole());
            Ok(0)
        }
        Command::Completions { shell } => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Cli::command(), "verify", &mut script);
            print(&String::from_utf8_lossy(&script));
            Ok(0)
        }
    }
}

/// Gives `work` an app, with progress on stderr. A signal ends it with that signal's exit code.
fn with_app(project: &Project, options: &Options, work: impl AsyncFnOnce(&App) -> Result<u8>) -> Result<u8> {
    let observer = &Progress::new();
    match signals::run(async |interrupt| work(&App { project, options, observer, interrupt }).await)? {
        Ended::Naturally(result) => result,
        Ended::BySignal(exit_code) => Ok(exit_code),
    }
}
