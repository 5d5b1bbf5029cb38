//! Each agent's hook protocol, translated to and from the moments that the policy knows.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::autonomy::hook::call::{Call, Moment, Reply};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Cursor,
}

impl Host {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Cursor => "cursor",
        }
    }

    /// The events that are installed, by the host's names for them.
    pub fn events(self) -> Vec<(&'static str, Moment)> {
        let names = match self {
            Self::Claude | Self::Codex => ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"],
            Self::Gemini => ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"],
            Self::Cursor => ["sessionStart", "beforeSubmitPrompt", "beforeShellExecution", "postToolUse", "stop"],
        };
        let moments = [Moment::SessionStart, Moment::Prompt, Moment::BeforeTool, Moment::AfterTool, Moment::TurnEnd];
        // A call that fails, which is the kind that gets repeated, may have an event of its own.
        let more: &[_] = match self {
            Self::Claude => &[("PostToolUseFailure", Moment::AfterTool), ("SessionEnd", Moment::SessionEnd)],
            Self::Codex | Self::Gemini => &[("SessionEnd", Moment::SessionEnd)],
            Self::Cursor => &[("postToolUseFailure", Moment::AfterTool), ("sessionEnd", Moment::SessionEnd)],
        };
        names.into_iter().zip(moments).chain(more.iter().copied()).collect()
    }

    pub fn read(self, input: &Value) -> Option<Call> {
        let text = |keys: &[&str]| {
            keys.iter().find_map(|key| input[key].as_str().filter(|text| !text.is_empty())).map(str::to_owned)
        };
        let event = text(&["hook_event_name"])?;
        let others = [("preToolUse", Moment::BeforeTool)];
        let (_, moment) = self.events().into_iter().chain(others).find(|(name, _)| *name == event)?;
        let tool = text(&["tool_name"]).unwrap_or_default();
        let is_shell =
            tool.is_empty() || ["bash", "shell", "exec"].iter().any(|word| tool.to_lowercase().contains(word));
        let command = [&input["tool_input"]["command"], &input["tool_input"]["cmd"], &input["command"]]
            .into_iter()
            .find_map(|command| match command {
                Value::Array(words) => Some(
                    words
                        .iter()
                        .filter_map(Value::as_str)
                        .map(|word| format!("'{}'", word.replace('\'', r"'\''")))
                        .collect::<Vec<_>>()
                        .join(" "),
                ),
                _ => command.as_str().map(str::to_owned),
            });
        let awaits_subagent = input["background_tasks"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|task| task["type"] == "subagent" && task["status"] == "running");
        Some(Call {
            session: text(&["conversation_id", "session_id"]).unwrap_or_else(|| self.name().into()),
            folder: text(&["cwd"]).or(input["workspace_roots"][0].as_str().map(str::to_owned)).map(PathBuf::from),
            transcript: text(&["transcript_path"]).map(|path| {
                path.strip_prefix("~/")
                    .zip(std::env::home_dir())
                    .map_or(path.clone().into(), |(rest, home)| home.join(rest))
            }),
            prompt: text(&["prompt"]).unwrap_or_default(),
            tool_input: input["tool_input"].clone(),
            command: command.filter(|_| is_shell),
            must_not_block: input["permission_mode"] == "plan"
                || text(&["status"]).is_some_and(|status| status != "completed")
                || awaits_subagent,
            is_subagent: input.get("agent_id").is_some_and(|id| !id.is_null()),
            // Cursor's hook for a prompt can only let it through or stop it.
            takes_context: self != Self::Cursor || moment != Moment::Prompt,
            moment,
            event,
            tool,
        })
    }

    pub fn write(self, call: &Call, reply: Reply) -> Value {
        let context = |text: &str| json!({ "hookEventName": call.event, "additionalContext": text });
        match (self, reply) {
            (Self::Cursor, Reply::SendBack(text)) => json!({ "followup_message": text }),
            (Self::Cursor, Reply::Deny(text)) => {
                json!({ "permission": "deny", "user_message": text, "agent_message": text })
            }
            (Self::Cursor, _) if call.moment == Moment::Prompt => json!({ "continue": true }),
            (Self::Cursor, Reply::Context(text) | Reply::Announce(text)) => json!({ "additional_context": text }),
            (Self::Cursor, Reply::Tell(text)) => json!({ "user_message": text }),
            (_, Reply::Nothing) => json!({}),
            (_, Reply::Context(text)) => json!({ "hookSpecificOutput": context(&text) }),
            (_, Reply::Tell(text)) => json!({ "systemMessage": text }),
            (_, Reply::Announce(text)) => json!({ "systemMessage": text, "hookSpecificOutput": context(&text) }),
            (_, Reply::SendBack(text)) => json!({ "decision": "block", "reason": text }),
            (Self::Gemini, Reply::Deny(text)) => json!({ "decision": "deny", "reason": text }),
            (_, Reply::Deny(text)) => {
                json!({ "hookSpecificOutput": { "hookEventName": call.event, "permissionDecision": "deny", "permissionDecisionReason": text } })
            }
        }
    }
}
