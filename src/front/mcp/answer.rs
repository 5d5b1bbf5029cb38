//! Turns what a child said into a tool's result.

use std::process::Output;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{CallToolResult, ContentBlock};

use super::call::Call;

/// A failed step or verdict is the answer that was asked for. It is an error only that `verify` could not do its job.
pub fn of(call: &Call, output: &Output, screenshot: Option<Vec<u8>>) -> CallToolResult {
    let has_answered = matches!(output.status.code(), Some(0 | 1 | 3));
    let text = ContentBlock::text(words(call, output, has_answered));
    let image = screenshot.map(|png| ContentBlock::image(BASE64_STANDARD.encode(png), "image/png"));
    let content = std::iter::once(text).chain(image).collect();
    if has_answered { CallToolResult::success(content) } else { CallToolResult::error(content) }
}

pub fn of_error(error: &anyhow::Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(format!("error: {error:#}"))])
}

fn words(call: &Call, output: &Output, has_answered: bool) -> String {
    // Beside a verdict, the gate's stderr is only the progress that led to it.
    let is_progress = has_answered && matches!(call, Call::Verify(_));
    let stderr = if is_progress { &[][..] } else { &output.stderr };
    let words = String::from_utf8_lossy(&[stderr, &output.stdout].concat()).into_owned();
    if words.trim().is_empty() || output.status.code().is_none() {
        return format!("{words}`verify` ended with {}", output.status);
    }
    words
}
