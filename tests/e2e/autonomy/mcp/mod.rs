//! `verify mcp`, as an agent's host uses it.

mod client;
mod session;

use rmcp::service::RequestHandle;
use rmcp::{RoleClient, ServiceError};
use serde_json::json;

use self::client::{Client, call, eventually};
use super::{assert_has, bakery};
use crate::harness::{Project, VERIFY, feature, is_alive, path};

#[tokio::test]
async fn there_are_six_tools_and_none_approves() {
    let project = bakery("", "rye");
    let client = Client::of(&project).await;
    let tools = client.service.list_all_tools().await.unwrap();
    let names: Vec<_> = tools.iter().map(|tool| &*tool.name).collect();
    assert_eq!(names, ["try", "keep", "verify", "next", "status", "hold"]);
    let refusal = client.service.call_tool(call("approve", json!({}))).await.unwrap_err();
    assert!(matches!(refusal, ServiceError::McpError(error) if error.message == "there is no tool `approve`"));
    assert_eq!(client.close().await, Some(0));
}

#[tokio::test]
async fn a_feature_is_claimed_fails_and_passes_and_no_verdict_is_an_error() {
    let project = bakery("", "rye bun");
    let client = Client::of(&project).await;
    assert_has(&client.answer("next", json!({})).await, &["Open the bakery", "rye"]);
    assert_has(&client.answer("verify", json!({})).await, &["cat rye.txt", "failed"]);
    project.working("rye");
    assert_has(&client.answer("verify", json!({ "only": "rye" })).await, &["E2E:", "partial"]);
    assert_has(&client.answer("hold", json!({ "feature": "bun", "why": "no flour" })).await, &["`bun` is held"]);
    assert_has(&client.answer("verify", json!({})).await, &["held", "no flour"]);
    assert_eq!(client.answer("status", json!({})).await, project.verify(&["status"]).exits(3).stdout);
}

#[tokio::test]
async fn arguments_are_data() {
    let project = bakery("", "rye");
    let client = Client::of(&project).await;
    for word in ["approve", "--help"] {
        assert_has(&client.error("verify", json!({ "only": word })).await, &["feature", &format!("`{word}`")]);
        let holding = json!({ "feature": word, "why": "no flour" });
        assert_has(&client.error("hold", holding).await, &["feature", &format!("`{word}`")]);
    }
    client.answer("hold", json!({ "feature": "rye", "why": "--json $HOME" })).await;
    project.verify(&["status"]).says("rye (--json $HOME)");
}

#[tokio::test]
async fn wrong_arguments_are_explained_to_the_model() {
    let project = bakery("", "rye");
    let client = Client::of(&project).await;
    assert_has(&client.error("hold", json!({ "feature": "rye" })).await, &["missing field `why`"]);
    assert_has(&client.error("verify", json!({ "base": "HEAD" })).await, &["unknown field `base`", "`only`"]);
    assert_has(&client.error("try", json!({ "steps": "reload = true" })).await, &["expected a sequence"]);
}

#[tokio::test]
async fn no_step_runs_a_gated_command_or_an_approval() {
    let project = bakery("gated = ['./deploy.sh']", "rye");
    let client = Client::of(&project).await;
    for (step, pattern) in
        [("run = './deploy.sh'", "./deploy.sh"), ("{ terminal = 'verify approve' }", "verify approve")]
    {
        let refusal = client.error("try", json!({ "steps": [step] })).await;
        assert_has(&refusal, &[&format!("`{pattern}` is for a person to run")]);
    }
}

#[tokio::test]
async fn the_server_starts_before_there_is_a_manifest() {
    let project = Project::new();
    let client = Client::of(&project).await;
    assert_has(&client.error("verify", json!({})).await, &["there is no features.toml"]);
    project.write("features.toml", feature("rye", "")).working("rye");
    assert_has(&client.answer("verify", json!({})).await, &["E2E:"]);
}

#[tokio::test]
async fn a_named_manifest_is_found_from_a_folder_below() {
    let project = Project::new();
    project.write("shop/list.toml", feature("rye", "")).write("shop/rye.txt", "works");
    let mut command = project.command(VERIFY, &["mcp", "--features", "shop/list.toml"]);
    let client = Client::start(command.current_dir(project.root.join("shop"))).await;
    assert_has(&client.answer("verify", json!({})).await, &["E2E:"]);
}

#[test]
fn a_client_that_leaves_without_a_word_gets_none() {
    assert_eq!(Project::new().verify(&["mcp"]).exits(0).stdout, "");
}

/// A call of `verify` that is in the middle of a step which never ends.
struct EndlessCall {
    project: Project,
    client: Client,
    request: RequestHandle<RoleClient>,
}

impl EndlessCall {
    async fn begin() -> Self {
        let cleanup = "cleanup = [{ run = 'echo cleaned > $OUTSIDE/cleanup' }]";
        let steps = "[{ run = 'echo $$ > $OUTSIDE/pid; exec sleep 3600', stdout = 'risen', timeout = '1h' }]";
        let project = Project::with_manifest(&path("rye", cleanup, steps));
        let client = Client::of(&project).await;
        let request = client.begin("verify", json!({})).await;
        let pid = project.outside.join("pid");
        eventually("the step began", move || pid.metadata().is_ok_and(|file| file.len() > 0)).await;
        Self { project, client, request }
    }
}

#[track_caller]
fn assert_ended_in_order(project: &Project) {
    assert_eq!(project.mark("cleanup"), "cleaned\n");
    assert!(!is_alive(&project.mark("pid")));
}

#[tokio::test]
async fn a_cancelled_call_cleans_up_and_the_server_goes_on() {
    let EndlessCall { project, client, request } = EndlessCall::begin().await;
    assert_has(&client.answer("status", json!({})).await, &["proven: 0 of 1"]);
    request.cancel(None).await.unwrap();
    let pid = project.mark("pid");
    eventually("the step ended", move || !is_alive(&pid)).await;
    project.write("features.toml", feature("rye", "")).working("rye");
    assert_has(&client.answer("verify", json!({})).await, &["E2E:"]);
    assert_ended_in_order(&project);
}

#[tokio::test]
async fn closing_stdin_ends_a_running_call_before_the_server() {
    let EndlessCall { project, client, .. } = EndlessCall::begin().await;
    assert_eq!(client.close().await, Some(0));
    assert_ended_in_order(&project);
}

#[tokio::test]
async fn a_signal_ends_a_running_call_before_the_server() {
    let EndlessCall { project, client, .. } = EndlessCall::begin().await;
    assert_eq!(client.terminate(), Some(143));
    assert_ended_in_order(&project);
}
