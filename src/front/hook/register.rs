//! Adds `verify mcp` to an agent's project settings, or takes it out. A user's own entry is never touched.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::host::Host;
use super::install::unusual_manifest;
use super::settings_file::{edit_json, edit_text};
use crate::autonomy::FEATURE_VARIABLE;
use crate::autonomy::hook::live::SERVER_NAME;
use crate::plan::project::Project;
use crate::sys::files::LOCKS_VARIABLE;

/// For one call. The gate can take longer than Codex and Gemini would wait, and this is what Claude Code allows.
const CALL_SECONDS: u64 = 30 * 60;
/// Codex hides all but a few variables from a server. With these, it has the session, state and browser of a shell.
const PASSED_VARIABLES: [&str; 9] = [
    FEATURE_VARIABLE,
    LOCKS_VARIABLE,
    "VERIFY_SESSION",
    "VERIFY_BROWSER_PATH",
    "VERIFY_DRIVER_PATH",
    "VERIFY_NO_SANDBOX",
    "XDG_CACHE_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
];
const JSON_KEY: &str = "mcpServers";
const TOML_KEY: &str = "mcp_servers";

pub struct Registration {
    pub path: PathBuf,
    pub has_changed: bool,
    /// The file has another entry by the server's name.
    pub is_users_own: bool,
}

pub fn set(project: &Project, host: Host, is_installed: bool) -> Result<Registration> {
    let path = project.top().join(match host {
        Host::Claude => ".mcp.json",
        Host::Codex => ".codex/config.toml",
        Host::Gemini => ".gemini/settings.json",
        Host::Cursor => ".cursor/mcp.json",
    });
    let entry = entry(project, host);
    let set_in = if host == Host::Codex { set_in_toml } else { set_in_json };
    set_in(&path, &entry, is_installed)
}

fn entry(project: &Project, host: Host) -> Value {
    let manifest = match host {
        // Cursor does not say in which folder it starts a server.
        Host::Cursor => Some(format!("${{workspaceFolder}}/{}", project.manifest_path())),
        _ => unusual_manifest(project),
    };
    let args = manifest.map_or_else(|| json!(["mcp"]), |manifest| json!(["mcp", "--features", manifest]));
    match host {
        Host::Claude | Host::Cursor => json!({ "type": "stdio", "command": "verify", "args": args }),
        Host::Codex => {
            json!({ "command": "verify", "args": args, "tool_timeout_sec": CALL_SECONDS, "env_vars": PASSED_VARIABLES })
        }
        Host::Gemini => json!({ "command": "verify", "args": args, "timeout": CALL_SECONDS * 1000 }),
    }
}

fn set_in_json(path: &Path, entry: &Value, is_installed: bool) -> Result<Registration> {
    let mut is_users_own = false;
    let has_changed = edit_json(path, |settings| {
        let found = settings[JSON_KEY].get(SERVER_NAME);
        is_users_own = found.is_some_and(|found| found != entry);
        if is_users_own || found.is_some() == is_installed {
            return Ok(());
        }
        let settings = settings.as_object_mut().context("it is not a JSON object")?;
        let servers = settings.entry(JSON_KEY).or_insert(json!({})).as_object_mut();
        let servers = servers.with_context(|| format!("its `{JSON_KEY}` are not a table"))?;
        if is_installed {
            servers.insert(SERVER_NAME.into(), entry.clone());
        } else {
            servers.shift_remove(SERVER_NAME);
        }
        if servers.is_empty() {
            settings.shift_remove(JSON_KEY);
        }
        Ok(())
    })?;
    Ok(Registration { path: path.to_owned(), has_changed, is_users_own })
}

/// Adds to the text or cuts from it, so that every other byte stays where it is.
fn set_in_toml(path: &Path, entry: &Value, is_installed: bool) -> Result<Registration> {
    let entry = toml::Value::Table(toml_table(entry)?);
    let mut is_users_own = false;
    let has_changed = edit_text(path, |text| {
        let settings: toml::Table = text.parse().context("it is not TOML")?;
        let found = settings.get(TOML_KEY).and_then(|servers| servers.get(SERVER_NAME));
        let place = place_of_table(text).filter(|_| found == Some(&entry));
        is_users_own = found.is_some() && place.is_none();
        match place {
            Some(place) if !is_installed => Ok(without(text, place)),
            None if is_installed && !is_users_own => with_table(text, &entry),
            _ => Ok(text.to_owned()),
        }
    })?;
    Ok(Registration { path: path.to_owned(), has_changed, is_users_own })
}

/// Through text, since a JSON number that keeps its precision does not serialise as a number.
fn toml_table(entry: &Value) -> Result<toml::Table> {
    let pairs = entry.as_object().into_iter().flatten();
    let lines: Vec<_> = pairs.map(|(key, value)| format!("{key} = {value}")).collect();
    Ok(lines.join("\n").parse()?)
}

fn with_table(text: &str, entry: &toml::Value) -> Result<String> {
    let gap = if text.is_empty() { "" } else { "\n" };
    let new = format!("{text}{gap}[{TOML_KEY}.{SERVER_NAME}]\n{}", toml::to_string(entry)?);
    new.parse::<toml::Table>().with_context(|| format!("no table can be added to its `{TOML_KEY}`"))?;
    Ok(new)
}

/// From the header to the last value.
fn place_of_table(text: &str) -> Option<Range<usize>> {
    let document = toml_edit::Document::parse(text).ok()?;
    let table = document.get(TOML_KEY)?.get(SERVER_NAME)?.as_table().filter(|table| !table.is_dotted())?;
    let end = table.iter().filter_map(|(_, value)| value.span()).map(|span| span.end).max()?;
    Some(table.span()?.start..end)
}

fn without(text: &str, place: Range<usize>) -> String {
    let before = &text[..place.start];
    let after = &text[place.end..];
    let after = after.strip_prefix("\r\n").or(after.strip_prefix('\n')).unwrap_or(after);
    // The gap goes with the table, unless it now parts two others.
    let before = before.strip_suffix('\n').filter(|_| after.is_empty() || after.starts_with('\n')).unwrap_or(before);
    format!("{before}{after}")
}
