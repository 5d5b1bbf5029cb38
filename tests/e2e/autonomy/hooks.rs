//! Every moment of a session, in each host's own words.

use serde_json::{Value, json};

use super::{LINT, assert_has, bakery, run_loop};
use crate::harness::{Project, Run, VERIFY};

const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "cursor"];

/// One conversation. Each method gives what the host would take from the answer, or nothing.
struct Chat<'a> {
    project: &'a Project,
    host: &'a str,
    id: &'a str,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl<'a> Chat<'a> {
    fn open(project: &'a Project, host: &'a str) -> Self {
        let chat = Self { project, host, id: "chat-1" };
        assert_eq!(chat.start(), "");
        chat
    }

    /// `events` are the names that Claude Code and Codex, Gemini, and Cursor have for the moment.
    fn send(&self, events: [&str; 3], mut payload: Value) -> Value {
        let (event, id, folder) = match self.host {
            "cursor" => (events[2], "conversation_id", ("workspace_roots", json!([self.project.root]))),
            host => (events[usize::from(host == "gemini")], "session_id", ("cwd", json!(self.project.root))),
        };
        payload["hook_event_name"] = event.into();
        payload[id] = self.id.into();
        payload[folder.0] = folder.1;
        payload["transcript_path"] = json!(self.project.outside.join("transcript"));
        let mut command = self.project.command(VERIFY, &["hook", self.host]);
        let answer = Run::of(command.current_dir(&self.project.outside), &format!("\u{feff}{payload}")).exits(0).json();
        assert!(answer.get("hookSpecificOutput").is_none_or(|it| it["hookEventName"] == event), "{answer}");
        answer
    }

    fn context(&self, answer: &Value) -> String {
        let for_others = &answer["hookSpecificOutput"]["additionalContext"];
        text(if self.host == "cursor" { &answer["additional_context"] } else { for_others })
    }

    fn start(&self) -> String {
        self.context(&self.send(["SessionStart", "SessionStart", "sessionStart"], json!({})))
    }

    fn say(&self, prompt: &str) -> String {
        let answer = self.send(["UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt"], json!({ "prompt": prompt }));
        if self.host != "cursor" {
            return self.context(&answer);
        }
        assert_eq!(answer, json!({ "continue": true }));
        self.ran("a first look")
    }

    fn denial(&self, command: &str) -> String {
        let payload = match self.host {
            "cursor" => json!({ "command": command }),
            "gemini" => json!({ "tool_name": "run_shell_command", "tool_input": { "command": command } }),
            _ => json!({ "tool_name": "Bash", "tool_input": { "command": command } }),
        };
        self.denial_of(payload)
    }

    fn denial_of(&self, payload: Value) -> String {
        let answer = self.send(["PreToolUse", "BeforeTool", "beforeShellExecution"], payload);
        let specific = &answer["hookSpecificOutput"];
        let (decision, reason) = match self.host {
            "cursor" => (&answer["permission"], &answer["agent_message"]),
            "gemini" => (&answer["decision"], &answer["reason"]),
            _ => (&specific["permissionDecision"], &specific["permissionDecisionReason"]),
        };
        assert!(decision == "deny" || answer == json!({}), "{answer}");
        text(reason)
    }

    fn ran(&self, command: &str) -> String {
        self.called(json!({ "tool_name": "Bash", "tool_input": { "command": command } }))
    }

    fn called(&self, payload: Value) -> String {
        self.context(&self.send(["PostToolUse", "AfterTool", "postToolUse"], payload))
    }

    /// A call of one of `verify mcp`'s tools.
    fn own_tool(&self, tool: &str, input: &Value) -> Value {
        let prefix = match self.host {
            "cursor" => "MCP:",
            "gemini" => "mcp_verify_",
            _ => "mcp__verify__",
        };
        json!({ "tool_name": format!("{prefix}{tool}"), "tool_input": input })
    }

    fn end_turn(&self) -> Value {
        self.send(["Stop", "AfterAgent", "stop"], json!({ "status": "completed" }))
    }

    fn sent_back(&self) -> String {
        let answer = self.end_turn();
        match self.host {
            "cursor" => text(&answer["followup_message"]),
            _ if answer["decision"] == "block" => text(&answer["reason"]),
            _ => String::new(),
        }
    }

    /// As the host's transcript would record it, in a window of 200,000.
    fn fill_context(&self, tokens: u64) {
        let info = json!({ "last_token_usage": { "total_tokens": tokens }, "model_context_window": 200_000 });
        let record = match self.host {
            "codex" => json!({ "type": "event_msg", "payload": { "type": "token_count", "info": info } }),
            _ => {
                json!({ "type": "assistant", "message": { "usage": { "input_tokens": 0, "cache_read_input_tokens": tokens } } })
            }
        };
        std::fs::write(self.project.outside.join("transcript"), format!("{record}\n")).unwrap();
    }
}

fn with_each_host(more: &str, test: impl Fn(&Project, &Chat)) {
    for host in HOSTS {
        let project = bakery(more, "rye bun tart");
        test(&project, &Chat::open(&project, host));
    }
}

#[test]
fn the_first_request_for_work_gets_a_pointer_and_questions_get_nothing() {
    with_each_host("", |_, chat| {
        assert_eq!([chat.say("How does the oven work?"), chat.say("이 코드 설명해줘")], ["", ""]);
        assert_has(&chat.say("Fix the next thing"), &["the next is `rye`"]);
        assert_eq!(chat.say("add another"), "");
    });
}

#[test]
fn after_a_go_signal_the_agent_is_sent_back_until_the_gate_says_done_or_held() {
    with_each_host("", |project, chat| {
        assert_has(&chat.say("Start implementing."), &["autonomous mode has begun", "`rye`"]);
        assert_has(&project.read("STATE.md"), &["Current task:** `rye`"]);
        let reason = chat.sent_back();
        assert_has(&reason, &["`rye`", "No such file"]);
        // Some hosts submit it as a prompt.
        assert_eq!(chat.say(&reason), "");
        project.working("rye");
        assert_has(&chat.sent_back(), &["`bun`"]);
        assert_has(&chat.start(), &["Open the bakery", "`bun`"]);
        project.working("bun").sh("verify hold tart --why 'no plums'");
        assert_eq!(chat.sent_back(), "");
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        project.verify(&["status"]).exits(3);
    });
}

#[test]
fn a_go_signal_says_what_is_missing() {
    let project = Project::with_manifest(&crate::harness::feature("rye", ""));
    let chat = Chat::open(&project, "claude");
    project.sh("verify hold rye --why 'no starter'");
    chat.fill_context(100_000);
    chat.say("I want to review the plan first");
    assert_has(&chat.say("구현 시작"), &["did not start", "`goal`", "three open", "`rye`, is held", "100K", "review"]);
    for _ in 0..4 {
        chat.say("thanks");
    }
    assert!(!chat.say("구현 시작").contains("review"));
    assert_eq!(chat.sent_back(), "");
}

#[test]
fn a_stop_signal_releases_the_claim_and_lets_the_turn_end() {
    with_each_host(LINT, |project, chat| {
        chat.say("구현 시작");
        project.write("sloppy", "");
        assert_has(&chat.say("그만"), &["has ended"]);
        assert_eq!(chat.end_turn(), json!({}));
        project.verify(&["status"]).says("in progress: nothing");
    });
}

#[test]
fn outside_autonomous_mode_only_damage_or_a_claim_sends_the_agent_back() {
    let turns = [
        ("true", ""),
        ("echo notes > notes", ""),
        ("touch sloppy", "sloppy code"),
        ("rm rye.txt", "`rye`"),
        ("grep -v 'cat tart' features.toml > new; mv new features.toml", "contract was weakened"),
        ("verify next; echo notes > notes", "`bun`"),
    ];
    for ((work, wanted), host) in turns.into_iter().zip(HOSTS.into_iter().cycle()) {
        let project = bakery(LINT, "rye bun tart");
        project.working("rye").verify(&["checkpoint"]).exits(1);
        let chat = Chat::open(&project, host);
        chat.say("tidy up");
        project.sh(work);
        let reason = chat.sent_back();
        assert!(reason.contains(wanted) && reason.is_empty() == wanted.is_empty(), "after `{work}`: {reason}");
    }
}

#[test]
fn what_a_person_edits_between_turns_is_not_held_against_the_agent() {
    let project = bakery(LINT, "rye");
    let chat = Chat::open(&project, "claude");
    project.write("sloppy", "");
    chat.say("What does this file do?");
    assert_eq!(chat.end_turn(), json!({}));
}

#[test]
fn a_feature_that_keeps_failing_is_held_and_the_session_goes_on_with_the_others() {
    let project = bakery("", "rye bun tart");
    let chat = Chat::open(&project, "claude");
    chat.say("start implementing");
    assert!((0..3).all(|_| chat.sent_back().contains("Work on feature `rye`")));
    assert_has(&chat.sent_back(), &["`rye` keeps failing, and is now held", "Work on feature `bun`"]);
    project.working("bun tart");
    assert_has(&text(&chat.end_turn()["systemMessage"]), &["proven: 2 of 3", "held: rye (the agent was sent back 3"]);
}

#[test]
fn a_change_to_the_contract_ends_a_session_only_once_a_feature_is_held_for_it() {
    let project = bakery(LINT, "rye bun tart");
    let chat = Chat::open(&project, "claude");
    chat.say("start implementing");
    project.working("rye bun tart").write("features.toml", project.read("features.toml").replace("sloppy", "untidy"));
    assert_has(&chat.sent_back(), &["The contract was weakened"]);
    project.verify(&["hold", "rye", "--why", "lint must change"]).exits(0);
    assert_has(&text(&chat.end_turn()["systemMessage"]), &["held: check lint", "rye (lint must change)"]);
}

#[test]
fn after_a_check_fails_alike_three_times_the_person_is_told_that_the_work_is_not_verified() {
    with_each_host(&format!("notify = 'cat >> \"$OUTSIDE/told\"'\n{LINT}"), |project, chat| {
        chat.say("start implementing");
        project.write("sloppy", "");
        assert!((0..3).all(|_| !chat.sent_back().is_empty()));
        let answer = chat.end_turn();
        assert_has(
            &text(&answer[if chat.host == "cursor" { "user_message" } else { "systemMessage" }]),
            &["not verified"],
        );
        assert_has(&project.mark("told"), &["not verified"]);
        assert_eq!(chat.end_turn(), json!({}));
    });
}

#[test]
fn a_claim_made_under_another_name_does_not_keep_a_feature_from_its_own_session() {
    let project = bakery("", "rye bun").env("GEMINI_SESSION_ID", "chat-1");
    project.sh("unset GEMINI_SESSION_ID; verify start --session night; verify next");
    let chat = Chat { project: &project, host: "gemini", id: "chat-1" };
    assert_has(&chat.sent_back(), &["`rye`"]);
    project.working("rye");
    assert_has(&chat.sent_back(), &["`bun`"]);
}

#[test]
fn a_session_that_ends_gives_up_its_claim() {
    for host in HOSTS {
        let project = bakery("", "rye bun tart");
        let chat = Chat::open(&project, host);
        chat.say("start implementing");
        chat.send(["SessionEnd", "SessionEnd", "sessionEnd"], json!({}));
        project.verify(&["next"]).says("`rye`").never_says("Other sessions");
    }
}

#[test]
fn gated_commands_and_approval_are_denied_even_after_the_manifest_is_edited() {
    with_each_host("gated = ['git push*']", |project, chat| {
        project.sh("grep -v gated features.toml > new; mv new features.toml");
        assert_has(&chat.denial("make && git push -f"), &["`git push*` is for a person"]);
        assert_has(&chat.denial("echo y | verify approve rye"), &["`verify approve`"]);
        assert_eq!(chat.denial("git commit -m 'do not git push'"), "");
    });
}

#[test]
fn a_gated_command_is_denied_as_a_step_too() {
    with_each_host("gated = ['git push*']", |_, chat| {
        let trying = |step: &str| chat.denial_of(chat.own_tool("try", &json!({ "steps": [step] })));
        assert_has(&chat.denial(r#"verify try 'run = "git push"'"#), &["`git push*` is for a person"]);
        assert_has(&trying("run = 'git push'"), &["`git push*` is for a person"]);
        assert_eq!(trying("see = 'git push'"), "");
    });
}

#[test]
fn looking_again_after_a_tried_step_or_a_kept_path_is_no_repeated_call() {
    with_each_host("", |_, chat| {
        let call = |tool: &str, input: Value| chat.called(chat.own_tool(tool, &input));
        for round in 1..=3 {
            assert_eq!(call("try", json!({})), "");
            assert_eq!(call("try", json!({ "steps": [format!("click = '{round}'")] })), "");
        }
        for round in 1..=3 {
            assert_eq!(chat.ran("verify try"), "");
            assert_eq!(chat.ran(&format!("verify try 'click = \"{round}\"'")), "");
        }
        for feature in ["rye", "bun", "tart"] {
            assert_eq!(call("keep", json!({ "feature": feature })), "");
            assert_eq!(call("verify", json!({})), "");
        }
        assert_eq!(call("verify", json!({})), "");
        assert_has(&call("verify", json!({})), &["same call three times"]);
    });
}

#[test]
fn the_goal_is_recited_at_the_efforts_count_and_a_repeated_call_is_flagged() {
    with_each_host("effort = 'economy'", |_, chat| {
        chat.say("start implementing");
        let first = if chat.host == "cursor" { 2 } else { 1 };
        assert!((first..25).all(|number| chat.ran(&format!("ls {number}")).is_empty()));
        assert_has(&chat.ran("make"), &["Open the bakery", "began with 0", "0 of 3", "make `rye` pass"]);
        assert_eq!(chat.ran("make"), "");
        assert_has(&chat.ran("make"), &["same call three times"]);
    });
}

#[test]
fn calls_made_side_by_side_are_all_counted_and_a_checkpoint_or_a_message_starts_the_count_again() {
    let project = bakery("effort = 'economy'", "rye bun tart");
    let chat = &Chat::open(&project, "claude");
    let recitations = |count: usize| {
        std::thread::scope(|scope| {
            let calls: Vec<_> =
                (0..count).map(|number| scope.spawn(move || chat.ran(&format!("ls {number}")))).collect();
            calls.into_iter().map(|call| call.join().unwrap()).filter(|said| said.contains("Goal")).count()
        })
    };
    chat.say("start implementing");
    assert_eq!(recitations(15), 0);
    project.verify(&["checkpoint"]).exits(1);
    assert_eq!(recitations(15), 0);
    chat.say("looks fine");
    assert_eq!([recitations(24), recitations(1)], [0, 1]);
}

#[test]
fn three_proven_features_call_for_a_checkpoint() {
    with_each_host("", |project, chat| {
        chat.say("start implementing");
        project.working("rye bun tart").verify(&[]).exits(0);
        assert_has(&chat.ran("verify"), &["run `verify checkpoint`"]);
    });
}

#[test]
fn a_filling_context_brings_advice_and_at_last_a_checkpoint_and_the_end_of_autonomous_mode() {
    for host in ["claude", "codex"] {
        let project = bakery(r#"notify = 'cat >> "$OUTSIDE/told"'"#, "rye bun tart");
        let chat = Chat::open(&project, host);
        chat.say("start implementing");
        project.write("dough", "half");
        for (tokens, advice) in [(50_000, "Delegate"), (100_000, "Compact"), (150_000, "A checkpoint is committed")] {
            chat.fill_context(tokens);
            assert_has(&chat.ran(advice), &[advice]);
        }
        assert_eq!([chat.sent_back(), project.git(&["show", "HEAD:dough"])], ["", "half"]);
        assert_has(&project.mark("told"), &["75% full"]);
    }
}

#[test]
fn at_its_time_limit_a_hook_says_not_verified() {
    let project = bakery("[check.slow]\nrun = 'sleep 600'", "rye bun tart").env("VERIFY_HOOK_TIMEOUT", "200ms");
    let chat = Chat::open(&project, "codex");
    chat.say("start implementing");
    assert_has(&text(&chat.end_turn()["systemMessage"]), &["not verified"]);
}

#[test]
fn a_turn_that_was_aborted_is_only_planning_or_waits_for_a_subagent_may_end() {
    let project = bakery("", "rye");
    project.verify(&["start"]).exits(0);
    let waiting = json!({ "background_tasks": [{ "type": "subagent", "status": "running" }] });
    for (host, payload) in [
        ("cursor", json!({ "status": "aborted" })),
        ("claude", json!({ "permission_mode": "plan" })),
        ("claude", waiting),
    ] {
        assert_eq!(Chat { project: &project, host, id: "chat-1" }.send(["Stop", "", "stop"], payload), json!({}));
    }
}

#[test]
fn inside_the_loop_the_end_of_a_turn_is_left_to_the_loop() {
    let project = bakery(LINT, "rye");
    let agent = r#"touch sloppy; echo '{"hook_event_name": "Stop"}' | verify hook claude > "$OUTSIDE/answer""#;
    run_loop(&project, "--max-cycles 1", agent).exits(1);
    assert_eq!(project.mark("answer"), "{}\n");
}

#[test]
fn a_hook_exits_0_with_one_object_whatever_it_is_given() {
    let project = Project::new();
    for host in HOSTS.into_iter().chain(["misspelt"]) {
        for input in
            ["", "[1]", r#"{"hook_event_name": 7}"#, r#"{"hook_event_name": "Stop", "cwd": "/no/such/folder"}"#]
        {
            assert_eq!(Run::of(&mut project.command(VERIFY, &["hook", host]), input).exits(0).stdout, "{}\n");
        }
    }
}
