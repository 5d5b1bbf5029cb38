//! Adds `verify`'s hooks to an agent's project settings, or takes them out, and keeps everything else.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::host::Host;
use super::settings_file::edit_json;
use crate::autonomy::hook::call::Moment;
use crate::plan::project::Project;

/// What the hosts are told. `verify` stops a little earlier.
const TIMEOUT_SECONDS: u64 = 600;
/// A person who is quitting waits for this one.
const PARTING_SECONDS: u64 = 3;

fn settings_file(project: &Project, host: Host) -> PathBuf {
    let name = if matches!(host, Host::Claude | Host::Gemini) { "settings.json" } else { "hooks.json" };
    project.top().join(format!(".{}", host.name())).join(name)
}

pub fn is_installed(project: &Project, host: Host) -> bool {
    std::fs::read_to_string(settings_file(project, host))
        .is_ok_and(|settings| settings.contains(&format!("verify hook {}", host.name())))
}

fn is_ours(handler: &Value, host: Host) -> bool {
    handler["command"].as_str().is_some_and(|command| command.contains(&format!("verify hook {}", host.name())))
}

/// The manifest, if `verify` has to be told where it is.
pub fn unusual_manifest(project: &Project) -> Option<String> {
    Some(project.manifest_path()).filter(|manifest| manifest != "features.toml")
}

fn entry(project: &Project, host: Host, moment: Moment) -> Value {
    let option = unusual_manifest(project)
        .map(|manifest| format!(" --features '{}'", manifest.replace('\'', r"'\''")))
        .unwrap_or_default();
    let command = format!("verify hook {}{option}", host.name());
    let seconds = if moment == Moment::SessionEnd { PARTING_SECONDS } else { TIMEOUT_SECONDS };
    let handler = match host {
        // `verify` has its own limit, and Cursor's of five turns would end a long run.
        Host::Cursor if moment == Moment::TurnEnd => {
            return json!({ "command": command, "timeout": seconds, "loop_limit": null });
        }
        Host::Cursor => return json!({ "command": command, "timeout": seconds }),
        Host::Gemini => {
            json!({ "name": "verify", "type": "command", "command": command, "timeout": seconds * 1000 })
        }
        Host::Claude | Host::Codex => json!({ "type": "command", "command": command, "timeout": seconds }),
    };
    json!({ "hooks": [handler] })
}

/// Returns the file, and whether it had to change.
pub fn set(project: &Project, host: Host, is_installed: bool) -> Result<(PathBuf, bool)> {
    let path = settings_file(project, host);
    let has_changed = edit_json(&path, |settings| {
        edit(settings, project, host, is_installed).context("its `hooks` are not a table of lists")
    })?;
    Ok((path, has_changed))
}

fn edit(settings: &mut Value, project: &Project, host: Host, is_installed: bool) -> Option<()> {
    let settings = settings.as_object_mut()?;
    if host == Host::Cursor && is_installed {
        settings.entry("version").or_insert(json!(1));
    }
    let hooks = settings.entry("hooks").or_insert(json!({})).as_object_mut()?;
    for (event, moment) in host.events() {
        let entries = hooks.entry(event).or_insert(json!([])).as_array_mut()?;
        let holds_ours = |entry: &Value| {
            is_ours(entry, host) || entry["hooks"].as_array().is_some_and(|it| it.iter().any(|it| is_ours(it, host)))
        };
        if !is_installed {
            entries.retain_mut(|entry| {
                let was_ours = holds_ours(entry);
                entry
                    .get_mut("hooks")
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .for_each(|it| it.retain(|handler| !is_ours(handler, host)));
                !was_ours || entry["hooks"].as_array().is_some_and(|handlers| !handlers.is_empty())
            });
        } else if !entries.iter().any(holds_ours) {
            entries.push(entry(project, host, moment));
        }
        if entries.is_empty() {
            hooks.shift_remove(event);
        }
    }
    if hooks.is_empty() {
        settings.shift_remove("hooks");
    }
    Some(())
}
