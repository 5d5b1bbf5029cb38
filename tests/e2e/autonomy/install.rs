//! `verify hook install` and `uninstall`.

use serde_json::{Value, json};

use super::bakery;

const FILES: [(&str, &str, &str); 4] = [
    ("claude", ".claude/settings.json", "Stop"),
    ("codex", ".codex/hooks.json", "Stop"),
    ("gemini", ".gemini/settings.json", "AfterAgent"),
    ("cursor", ".cursor/hooks.json", "stop"),
];

const JSON_SERVER_FILES: [(&str, &str); 3] =
    [("claude", ".mcp.json"), ("gemini", ".gemini/settings.json"), ("cursor", ".cursor/mcp.json")];
const CODEX_SERVER_FILE: &str = ".codex/config.toml";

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
            "verify hook install {host}; test -s {file}; verify hook uninstall {host}; test ! -e .{host}; test ! -e .mcp.json"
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

#[test]
fn the_mcp_server_comes_and_goes_beside_the_users_servers() {
    let project = bakery("", "rye");
    for (host, file) in JSON_SERVER_FILES {
        let theirs = json!({ "mcpServers": { "oven": { "command": "oven" } }, "theme": "dark" });
        let settings = || serde_json::from_str::<Value>(&project.read(file)).unwrap();
        project.write(file, theirs.to_string()).verify(&["hook", "install", host]).exits(0).says("MCP server: changed");
        project.verify(&["hook", "install", host]).exits(0).says("MCP server: nothing to change");
        let entry = &settings()["mcpServers"]["verify"];
        assert_eq!(entry["command"], "verify");
        assert_eq!(entry["args"][0], "mcp");
        project.verify(&["hook", "uninstall", host]).exits(0);
        assert_eq!(settings(), theirs);
    }
}

#[test]
fn codexs_settings_keep_every_byte() {
    let project = bakery("", "rye");
    let commented = "# Mine\nmodel = 'big'  # for now\n\n[mcp_servers.oven]\ncommand = 'oven'\n# args = ['hot']\n";
    for theirs in [commented, "model = 'big'", "# Mine\r\nmcp_servers.oven.command = 'oven'\r\n"] {
        project.write(CODEX_SERVER_FILE, theirs).verify(&["hook", "install", "codex"]).exits(0);
        project.verify(&["hook", "install", "codex"]).exits(0).says("MCP server: nothing to change");
        let text = project.read(CODEX_SERVER_FILE);
        assert!(text.starts_with(theirs), "{text}");
        let settings: toml::Table = text.parse().unwrap();
        assert_eq!(settings["mcp_servers"]["verify"]["tool_timeout_sec"], 1800.into());
        project.verify(&["hook", "uninstall", "codex"]).exits(0);
        assert_eq!(project.read(CODEX_SERVER_FILE), theirs);
    }
}

#[test]
fn what_was_written_after_the_servers_table_stays() {
    let project = bakery("", "rye");
    project.write(CODEX_SERVER_FILE, "model = 'big'\n").verify(&["hook", "install", "codex"]).exits(0);
    let later = "\n# Hot\n[mcp_servers.oven]\ncommand = 'oven'\n";
    project.write(CODEX_SERVER_FILE, project.read(CODEX_SERVER_FILE) + later);
    project.verify(&["hook", "uninstall", "codex"]).exits(0);
    assert_eq!(project.read(CODEX_SERVER_FILE), format!("model = 'big'\n{later}"));
}

#[test]
fn a_users_own_entry_is_neither_replaced_nor_removed() {
    let project = bakery("", "rye");
    let in_json = r#"{"mcpServers": {"verify": {"command": "bin/verify", "args": ["mcp"]}}}"#;
    let in_toml = "[mcp_servers.verify]\ncommand = 'bin/verify'\nargs = ['mcp']\n";
    for (host, file, theirs) in [("claude", ".mcp.json", in_json), ("codex", CODEX_SERVER_FILE, in_toml)] {
        project.write(file, theirs);
        for action in ["install", "uninstall"] {
            project.verify(&["hook", action, host]).exits(0).says("kept your own entry `verify`");
            assert_eq!(project.read(file), theirs);
        }
    }
}

#[test]
fn server_settings_that_cannot_be_added_to_are_left_as_they_are() {
    let project = bakery("", "rye");
    for (host, file, theirs, why) in [
        ("claude", ".mcp.json", r#"{"mcpServers": []}"#, "its `mcpServers` are not a table"),
        ("codex", CODEX_SERVER_FILE, "model = ", "it is not TOML"),
        ("codex", CODEX_SERVER_FILE, "mcp_servers = {}", "no table can be added to its `mcp_servers`"),
    ] {
        project.write(file, theirs).verify(&["hook", "install", host]).exits(2).says("left as it is").says(why);
        assert_eq!(project.read(file), theirs);
    }
}

#[test]
fn the_server_is_told_of_a_manifest_that_is_not_at_the_top() {
    let project = bakery("", "rye");
    project.sh("mkdir shop; mv features.toml shop; cd shop; verify hook install claude; verify hook install cursor");
    for (file, manifest) in
        [(".mcp.json", "shop/features.toml"), (".cursor/mcp.json", "${workspaceFolder}/shop/features.toml")]
    {
        let settings: Value = serde_json::from_str(&project.read(file)).unwrap();
        assert_eq!(settings["mcpServers"]["verify"]["args"], json!(["mcp", "--features", manifest]));
    }
}
