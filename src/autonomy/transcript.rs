//! Reads Claude Code and Codex transcripts. Their formats are not stable, so what is not understood is passed over.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::policy::{Nudge, Pace, ToolCall};

const TAIL_BYTES: u64 = 512 << 10;
const USUAL_WINDOW: u64 = 200_000;
const LARGE_WINDOW: u64 = 1_000_000;

/// What hosts put in a user's turn without a person having asked anything.
const NOT_A_PROMPT: [&str; 11] = [
    "<task-notification>",
    "<local-command-",
    "Stop hook feedback:",
    "<bash-",
    "[Request interrupted by user",
    "<command-name>",
    "<command-message>",
    "<hook_prompt",
    "<environment_context>",
    "Caveat: The messages below",
    "<system-reminder>",
];
const CODEX_CALLS: [&str; 6] = [
    "function_call",
    "custom_tool_call",
    "local_shell_call",
    "web_search_call",
    "tool_search_call",
    "image_generation_call",
];

#[derive(Default)]
pub struct Transcript {
    /// The tool calls after each human message.
    pub runs: Vec<u64>,
    pub calls: u64,
    pub repeats: u64,
    pub tokens: Option<u64>,
    /// Whether any record was of a known kind.
    pub is_known: bool,
}

pub fn is_from_a_person(text: &str) -> bool {
    !NOT_A_PROMPT.iter().any(|start| text.trim_start().starts_with(start))
}

pub fn is_edit(tool: &str) -> bool {
    ["edit", "write", "patch", "replace"].iter().any(|word| tool.to_lowercase().contains(word))
        && !tool.contains("Todo")
        && !tool.contains("stdin")
}

fn is_human(record: &Value) -> bool {
    let origin_is_human = |holder: &Value| holder["origin"]["kind"].as_str().map(|kind| kind == "human");
    let content = &record["message"]["content"];
    let payload = &record["payload"];
    match record["type"].as_str() {
        Some("attachment") => {
            let attachment = &record["attachment"];
            attachment["type"] == "queued_command"
                && origin_is_human(attachment).unwrap_or(attachment["commandMode"] == "prompt")
        }
        Some("user") => {
            let blocks = || content.as_array().into_iter().flatten();
            let is_a_result =
                record.get("toolUseResult").is_some() || blocks().any(|block| block["type"] == "tool_result");
            let text = content
                .as_str()
                .or_else(|| blocks().filter_map(|block| block["text"].as_str()).next_back())
                .unwrap_or_default();
            !is_a_result
                && record["isMeta"] != true
                && record["isCompactSummary"] != true
                && origin_is_human(record).unwrap_or_else(|| is_from_a_person(text))
        }
        Some("event_msg") if payload["type"] == "user_message" => {
            is_from_a_person(payload["message"].as_str().unwrap_or_default())
        }
        Some("event_msg") => payload["type"] == "item_completed" && payload["item"]["type"] == "UserMessage",
        _ => false,
    }
}

/// Each call's id, its tool, and its arguments.
fn calls(record: &Value) -> Vec<(&Value, &Value, String)> {
    let payload = &record["payload"];
    if record["type"] == "response_item" && CODEX_CALLS.iter().any(|kind| payload["type"] == *kind) {
        return vec![(
            &payload["call_id"],
            &payload["name"],
            ["arguments", "input", "action"].map(|key| payload[key].to_string()).concat(),
        )];
    }
    let blocks =
        record["message"]["content"].as_array().into_iter().flatten().filter(|block| block["type"] == "tool_use");
    blocks.map(|block| (&block["id"], &block["name"], block["input"].to_string())).collect()
}

fn sum(usage: &Value, keys: &[&str]) -> Option<u64> {
    keys.iter().filter_map(|key| usage[key].as_u64()).reduce(u64::saturating_add)
}

/// Claude Code counts cached input apart. Codex's `cached_input_tokens` is part of `input_tokens`.
const INPUT: [&str; 3] = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

fn all_tokens(usage: &Value) -> Option<u64> {
    sum(usage, &INPUT).map(|input| input.saturating_add(usage["output_tokens"].as_u64().unwrap_or(0)))
}

impl Transcript {
    pub fn read(path: &Path) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut transcript = Self::default();
        let mut seen = HashSet::new();
        let mut usage = BTreeMap::new();
        let mut pace = Pace::default();
        // Codex gives a subagent a file of its own, in which the user is the parent agent.
        let mut is_subagent = false;
        for line in BufReader::new(file).split(b'\n') {
            let line = line.with_context(|| format!("cannot read {}", path.display()))?;
            let Ok(record) = serde_json::from_slice::<Value>(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line))
            else {
                continue;
            };
            transcript.is_known |= ["user", "assistant", "session_meta", "event_msg", "response_item"]
                .iter()
                .any(|kind| record["type"] == *kind);
            // One response is spread over several lines, and a total is repeated as it grows, so the last counts.
            let spent = all_tokens(&record["message"]["usage"])
                .or_else(|| all_tokens(&record["payload"]["info"]["total_token_usage"]));
            usage.extend(spent.map(|tokens| (record["message"]["id"].to_string(), tokens)));
            if record["isSidechain"] == true {
                continue;
            }
            is_subagent |= record["type"] == "session_meta" && record["payload"]["source"].get("subagent").is_some();
            if !is_subagent && is_human(&record) && record["uuid"].as_str().is_none_or(|id| seen.insert(id.to_owned()))
            {
                transcript.runs.push(0);
                pace = Pace::default();
            }
            for (_, tool, arguments) in
                calls(&record).into_iter().filter(|(id, ..)| id.as_str().is_none_or(|id| seen.insert(id.to_owned())))
            {
                let call = &format!("{tool}{arguments}");
                let is_edit = is_edit(tool.as_str().unwrap_or_default());
                let tool_call = ToolCall {
                    now: 1,
                    call,
                    is_edit,
                    proven: 0,
                    calls_per_recitation: 1,
                    context: None,
                    is_on_duty: false,
                };
                transcript.repeats += u64::from(pace.note_call(&tool_call).contains(&Nudge::Repeated));
                transcript.calls += 1;
                transcript.runs.last_mut().into_iter().for_each(|run| *run += 1);
            }
        }
        transcript.tokens = usage.into_values().reduce(u64::saturating_add);
        Ok(transcript)
    }
}

/// The first answer that `find` gives, going back from the end of the file.
fn search_tail<T>(path: &Path, find: impl Fn(&Value) -> Option<T>) -> Option<T> {
    let length = path.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    let mut file = File::open(path).ok()?;
    let mut tail = vec![];
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES))).and_then(|_| file.read_to_end(&mut tail)).ok()?;
    let lines = String::from_utf8_lossy(&tail);
    lines
        .lines()
        .rev()
        .filter(|line| line.contains("usage"))
        .filter_map(|line| serde_json::from_str(line).ok())
        .find_map(|record| find(&record))
}

/// The tokens in the context now, and the size of the window.
pub fn context(path: &Path) -> Option<(u64, u64)> {
    let (tokens, window) = search_tail(path, |record| {
        let message = &record["message"];
        let info = &record["payload"]["info"];
        let claude = sum(&message["usage"], &INPUT)
            .filter(|_| record["isSidechain"] != true && message["model"] != "<synthetic>");
        let codex = || {
            sum(&info["last_token_usage"], &["total_tokens"])
                .map(|tokens| (tokens, info["model_context_window"].as_u64()))
        };
        claude.map(|tokens| (tokens, None)).or_else(codex)
    })?;
    // Claude Code does not record the size of its window.
    let given = std::env::var("VERIFY_CONTEXT_WINDOW").ok().and_then(|size| size.parse().ok());
    Some((tokens, window.or(given).unwrap_or(if tokens > USUAL_WINDOW { LARGE_WINDOW } else { USUAL_WINDOW })))
}

/// From the last line of `claude -p --output-format json` or `codex exec --json`.
pub fn tokens_in_output(path: &Path) -> Option<u64> {
    search_tail(path, |record| all_tokens(&record["usage"]))
}
