//! Recognises an agent's work in a live session: `verify try` in a shell, or its tools over MCP.

use serde_json::Value;

use super::call::Call;
use super::gated;
use crate::sys::shell;

/// The MCP server's name in the agents' settings, from which they make its tools' names.
pub const SERVER_NAME: &str = "verify";

/// Whether the call changes what later ones find, as an edit does.
pub fn is_live(call: &Call) -> bool {
    let is_try = |call: &shell::Call| gated::subcommand(&call.words) == Some("try");
    matches!(own_tool(&call.tool), Some("try" | "keep"))
        || call.command.as_ref().is_some_and(|command| shell::calls(command).iter().any(is_try))
}

/// The steps that a call gives to the tool `try`.
pub fn steps(call: &Call) -> Vec<String> {
    let steps = call.tool_input["steps"].as_array().filter(|_| own_tool(&call.tool) == Some("try"));
    steps.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// Claude Code and Codex say `mcp__verify__try`, Gemini `mcp_verify_try`, and Cursor `MCP:try`.
fn own_tool(name: &str) -> Option<&str> {
    let prefixes = [format!("mcp__{SERVER_NAME}__"), format!("mcp_{SERVER_NAME}_"), "MCP:".to_owned()];
    prefixes.iter().find_map(|prefix| name.strip_prefix(prefix))
}
