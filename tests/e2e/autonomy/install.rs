//! `verify hook install` and `uninstall`.

use serde_json::{Value, json};

use super::bakery;

const FILES: [(&str, &str, &str); 4] = [
    ("claude", ".claude/settings.json", "Stop"),
    ("codex", ".codex/hooks.json", "Stop"),
    ("gemini", ".gemini/settings.json", "AfterAgent"),
    ("cursor", ".cursor/hooks.json", "stop"),
];

#[test]
fn installing_keeps_the_users_settings_is_repeatable_and_can_be_undone() {
    let project = bakery("", "rye");
    for (host, file, event) in FILES {
        let theirs =
            json!({ "version": 1, "theme": "dark", "hooks": { event: [{ "hooks": [{ "command": "chime" }] }] } });
        let settings = || serde_json::from_str::<Value>(&project.read(file)).unwrap();
        project.write(file, theirs.to_string()).verify(&["hook", "install", host]).exits(0);
        project.verify(&["hook", "install", host]).exits(0).says("nothing to change");
        let entry = &settings()["hooks"][event][1];
        let handler = if host == "cursor" { entry } else { &entry["hooks"][0] };
        assert_eq!(handler["command"], format!("verify hook {host}"));
        assert_eq!(handler["timeout"], if host == "gemini" { 600_000 } else { 600 });
        project.verify(&["hook", "uninstall", host]).exits(0);
        assert_eq!(settings(), theirs);
    }
}

#[test]
fn uninstalling_leaves_nothing_where_there_was_nothing() {
    let project = bakery("", "rye");
    for (host, file, _) in FILES {
        project.sh(&format!(
            "verify hook install {host}; test -s {file}; verify hook uninstall {host}; test ! -e .{host}"
        ));
    }
}

#[test]
fn claude_code_is_asked_for_failed_tool_calls_too() {
    bakery("", "rye").sh("verify hook install claude; grep -q PostToolUseFailure .claude/settings.json");
}

#[test]
fn settings_that_cannot_be_understood_are_left_as_they_are() {
    let project = bakery("", "rye");
    for settings in ["{ // mine\n}", r#"{"hooks": []}"#] {
        project
            .write(".gemini/settings.json", settings)
            .verify(&["hook", "install", "gemini"])
            .exits(2)
            .says("left as it is");
        assert_eq!(project.read(".gemini/settings.json"), settings);
    }
}
