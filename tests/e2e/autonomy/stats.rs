//! `verify stats`, from the journal and from transcripts.

use serde_json::{Value, json};

use super::{BUILD, bakery, run_loop};
use crate::harness::Project;

fn stats_of(records: &[Value]) -> Value {
    let lines: Vec<_> = records.iter().map(Value::to_string).collect();
    let project = Project::new();
    project
        .write("log.jsonl", lines.join("\n") + "\n{\"unfinish")
        .verify(&["stats", "--json", "log.jsonl"])
        .exits(0)
        .json()
}

#[test]
fn a_figure_with_no_data_is_unknown() {
    let project = bakery("", "rye");
    let shown = project.verify(&["stats"]).exits(0).stdout;
    assert!(shown.lines().count() == 8 && shown.lines().all(|line| line.ends_with(" unknown")), "{shown}");
    project.verify(&["stats", "features.toml"]).exits(2).says("not a Claude Code or Codex transcript");
}

#[test]
fn the_journal_counts_what_the_loop_achieved_even_if_the_agent_ran_the_gate_first() {
    let project = bakery("", "old rye bun");
    project.working("old").commit();
    let agent = format!(
        r#"case $N in 3) {BUILD}; verify;; 4) verify hold bun --why 'no yeast';; esac
        echo '{{"usage": {{"input_tokens": 90, "output_tokens": 10}}}}'"#
    );
    run_loop(&project, "", &agent).exits(3);
    let stats = project.verify(&["stats", "--json"]).json();
    let figures = ["turns", "proven", "escalation_rate", "tokens_per_proven_feature", "recovery_rate", "loop_hit_rate"];
    assert_eq!(json!(figures.map(|name| &stats[name])), json!([4, 1, 0.25, 400.0, 0.5, null]));
    assert_eq!(stats["segment_seconds"]["count"], 4);
}

#[test]
fn a_claude_code_transcript_gives_the_tool_calls_between_human_messages() {
    let user = |content: Value| json!({ "type": "user", "message": { "content": content } });
    let call = |id: &str| json!({ "type": "assistant", "message": { "content": [{ "type": "tool_use", "id": id, "name": "Bash", "input": {} }] } });
    let stats = stats_of(&[
        user("Bake".into()),
        call("1"),
        call("1"),
        user(json!([{ "type": "tool_result" }])),
        call("2"),
        user("Stop hook feedback: go on".into()),
        json!({ "type": "user", "isSidechain": true, "message": { "content": "Search" } }),
        call("3"),
        json!({ "type": "attachment", "attachment": { "type": "queued_command", "commandMode": "prompt" } }),
        call("4"),
    ]);
    assert_eq!(stats["run_length_first_prompts"], json!({ "count": 1, "median": 3.0, "longest": 3 }));
    assert_eq!(stats["run_length_later_prompts"], json!({ "count": 1, "median": 1.0, "longest": 1 }));
    assert_eq!(stats["loop_hit_rate"], 0.25);
}

#[test]
fn codex_transcripts_are_read_in_both_history_modes() {
    for prompt in [
        json!({ "type": "user_message", "message": "Bake" }),
        json!({ "type": "item_completed", "item": { "type": "UserMessage" } }),
    ] {
        let item = |payload: Value| json!({ "type": "response_item", "payload": payload });
        let stats = stats_of(&[
            json!({ "type": "event_msg", "payload": prompt }),
            item(json!({ "type": "message", "role": "user" })),
            item(json!({ "type": "function_call", "call_id": "1" })),
            item(json!({ "type": "function_call_output", "call_id": "1" })),
            item(json!({ "type": "custom_tool_call", "call_id": "2" })),
        ]);
        assert_eq!(
            [&stats["run_length_first_prompts"]["longest"], &stats["run_length_later_prompts"]],
            [&json!(2), &Value::Null]
        );
    }
}

#[test]
fn what_a_codex_subagent_was_told_is_no_human_message() {
    let stats = stats_of(&[
        json!({ "type": "session_meta", "payload": { "source": { "subagent": {} } } }),
        json!({ "type": "event_msg", "payload": { "type": "user_message", "message": "Search" } }),
    ]);
    assert_eq!(stats["run_length_first_prompts"], Value::Null);
}
