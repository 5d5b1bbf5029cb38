//! `verify hook`. Answering always exits 0 with one JSON object, since hosts read any other code as an order.

mod host;
mod install;
mod register;
mod settings_file;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use self::host::Host;
use super::adopt::SECOND_READER;
use super::print;
use crate::app::Options;
use crate::autonomy::hook::call::{Call, Moment, Reply};
use crate::autonomy::hook::live::SERVER_NAME;
use crate::autonomy::hook::{Answer, Hook};
use crate::manifest::reader::parse_duration;
use crate::plan::project::Project;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, arg_required_else_help = true)]
pub struct Arguments {
    #[command(subcommand)]
    setting: Option<Setting>,

    /// Answer this agent's hook, whose payload is on stdin
    agent: Option<Host>,

    /// Answer "not verified" after this long; keep it under the host's own limit
    #[arg(long, value_name = "TIME", env = "VERIFY_HOOK_TIMEOUT", default_value = "9m", value_parser = parse_duration)]
    time_limit: Duration,
}

#[derive(Subcommand)]
enum Setting {
    /// Add the hooks and the MCP server to the agent's project settings, and keep what is there
    Install { agent: Host },
    /// Take them out again
    Uninstall { agent: Host },
}

pub fn run(manifest: Option<&Path>, arguments: &Arguments) -> Result<u8> {
    let (host, is_installed) = match (&arguments.setting, arguments.agent) {
        (Some(Setting::Install { agent }), _) => (*agent, true),
        (Some(Setting::Uninstall { agent }), _) => (*agent, false),
        (None, host) => {
            print(&format!(
                "{}\n",
                host.and_then(|host| answer(manifest, host, arguments.time_limit)).unwrap_or(json!({}))
            ));
            return Ok(0);
        }
    };
    set(&Project::find(manifest)?, host, is_installed)?;
    if is_installed && host == Host::Codex {
        print("Codex runs a new hook only after a person has trusted it in `/hooks`\n");
    }
    if is_installed {
        print(&format!("{SECOND_READER}\n"));
    }
    if is_installed && which::which("verify").is_err() {
        print("the hooks run `verify`, which is not on PATH\n");
    }
    Ok(0)
}

fn set(project: &Project, host: Host, is_installed: bool) -> Result<()> {
    let report = |path: &Path, has_changed: bool, what: &str| {
        let outcome = if has_changed { "changed" } else { "nothing to change in" };
        print(&format!("{what}: {outcome} {}\n", path.display()));
    };
    let (path, has_changed) = install::set(project, host, is_installed)?;
    report(&path, has_changed, "hooks");
    let server = register::set(project, host, is_installed)?;
    if server.is_users_own {
        print(&format!("MCP server: kept your own entry `{SERVER_NAME}` in {}\n", server.path.display()));
    } else {
        report(&server.path, server.has_changed, "MCP server");
    }
    Ok(())
}

fn answer(manifest: Option<&Path>, mut host: Host, limit: Duration) -> Option<Value> {
    let mut input = vec![];
    std::io::Read::read_to_end(&mut std::io::stdin(), &mut input).ok()?;
    let input: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(&input).0).ok()?;
    // Cursor also runs the hooks in Claude Code's settings.
    let is_borrowed = host == Host::Claude && input.get("cursor_version").is_some();
    let call = host
        .read(&input)
        .or_else(|| is_borrowed.then(|| Host::Cursor.read(&input)).flatten().inspect(|_| host = Host::Cursor))?;
    let project = locate(manifest, &call)?;
    if is_borrowed && install::is_installed(&project, Host::Cursor) {
        return None;
    }
    let replying = std::panic::AssertUnwindSafe(|| reply(&project, &call, limit));
    let reply = std::panic::catch_unwind(replying)
        .unwrap_or_else(|_| Err(anyhow::anyhow!("`verify` crashed")))
        .unwrap_or_else(|error| match call.moment {
            Moment::TurnEnd => Reply::Tell(format!(
                "verify: the work is not verified: {}",
                crate::sys::text::excerpt(&format!("{error:#}"), 400)
            )),
            _ => Reply::Nothing,
        });
    Some(host.write(&call, reply))
}

/// The agent may have moved into a folder below the project, or into another work tree.
fn locate(manifest: Option<&Path>, call: &Call) -> Option<Project> {
    let here = std::env::current_dir().ok();
    let manifest = manifest.unwrap_or(Path::new("features.toml"));
    let found = call.folder.iter().chain(&here).find_map(|folder| manifest_above(folder, manifest))?;
    Project::find(Some(&found)).ok()
}

/// The nearest file at that path from `folder`, or from a folder above it.
pub fn manifest_above(folder: &Path, manifest: &Path) -> Option<PathBuf> {
    folder.ancestors().map(|folder| folder.join(manifest)).find(|path| path.is_file())
}

fn reply(project: &Project, call: &Call, limit: Duration) -> Result<Reply> {
    let mut hook = Hook::new(project, call);
    let slow = match hook.answer()? {
        Answer::Now(reply) => return Ok(reply),
        Answer::Later(slow) => slow,
    };
    let mut reply = Reply::Tell("verify: the work is not verified: the gate was interrupted".into());
    super::with_app(project, &Options::default(), async |app| {
        reply = hook.answer_slowly(slow, app, limit).await;
        Ok(0)
    })?;
    Ok(reply)
}
