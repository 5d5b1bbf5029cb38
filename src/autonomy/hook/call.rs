//! What any agent's hook is told, and what it can answer.

use std::path::PathBuf;

use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    SessionStart,
    Prompt,
    BeforeTool,
    AfterTool,
    TurnEnd,
    SessionEnd,
}

/// One call of a hook.
pub struct Call {
    pub moment: Moment,
    /// The host's own name for the moment.
    pub event: String,
    pub session: String,
    pub folder: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    pub prompt: String,
    pub tool: String,
    pub tool_input: Value,
    /// The shell command that a tool is about to run.
    pub command: Option<String>,
    /// The turn was aborted, is only planning, or waits for a subagent.
    pub must_not_block: bool,
    pub is_subagent: bool,
    /// An answer to this call can give the agent context.
    pub takes_context: bool,
}

pub enum Reply {
    Nothing,
    /// For the agent.
    Context(String),
    /// For the person.
    Tell(String),
    /// For both.
    Announce(String),
    SendBack(String),
    Deny(String),
}
