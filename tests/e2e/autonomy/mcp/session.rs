//! `try` and `keep`, whose session outlives each call but not the server.

use serde_json::json;

use super::client::Client;
use crate::autonomy::assert_has;
use crate::harness::{Project, eventually, is_alive};

const WISH: &str = "# Asked for on Monday\n[[feature]]\nid = 'rye'\ncriteria = ['There is rye']\n";
/// What a `run` step leaves running lives for as long as the session.
const LINGER: &str = "run = 'sleep 3600 & echo $! > $OUTSIDE/pid'";

fn project() -> Project {
    let project = Project::with_manifest(WISH);
    project.working("rye").commit();
    project
}

#[tokio::test]
async fn tried_steps_are_kept_as_a_path_that_the_gate_walks() {
    let project = project();
    let client = Client::of(&project).await;
    let trying = |step: &str| json!({ "steps": [step] });
    client.answer("try", trying("run = 'cat rye.txt', save = 'word'")).await;
    assert_has(&client.answer("try", trying("run = 'cat rye.txt', stdout = 'burnt'")).await, &["burnt", "works"]);
    assert_has(&client.error("try", trying("rnu = 'cat rye.txt'")).await, &["rnu", "`run`"]);
    client.answer("try", trying("run = 'cat rye.txt', stdout = '{{word}}'")).await;
    client.answer("try", trying("run = 'cat rye.txt', stdout = 'works'")).await;
    client.answer("try", trying("run = 'ls features.toml'")).await;
    client.answer("try", json!({ "undo": true })).await;
    client.answer("keep", json!({ "feature": "rye" })).await;
    let kept = project.read("features.toml");
    assert_has(&kept, &["# Asked for on Monday", "{{word}}"]);
    assert!(!kept.contains("burnt") && !kept.contains("ls features.toml"), "{kept}");
    assert_has(&client.answer("verify", json!({})).await, &["E2E:"]);
    client.answer("try", json!({ "from": "rye:1", "steps": ["run = 'cat rye.txt', stdout = '{{word}}'"] })).await;
    assert_eq!(client.close().await, Some(0));
}

async fn client_with_a_session(project: &Project) -> Client {
    let client = Client::of(project).await;
    client.answer("try", json!({ "steps": [LINGER] })).await;
    assert!(is_alive(&project.mark("pid")));
    client
}

#[tokio::test]
async fn the_session_ends_when_stdin_closes() {
    let project = project();
    assert_eq!(client_with_a_session(&project).await.close().await, Some(0));
    eventually("the session ended", || !is_alive(&project.mark("pid")));
}

#[tokio::test]
async fn the_session_ends_on_a_signal() {
    let project = project();
    assert_eq!(client_with_a_session(&project).await.terminate(), Some(143));
    eventually("the session ended", || !is_alive(&project.mark("pid")));
}

#[tokio::test]
async fn a_server_that_tried_nothing_leaves_a_shells_session_alone() {
    let project = project();
    project.verify(&["try", "run = 'cat rye.txt', save = 'word'"]).exits(0);
    let client = Client::of(&project).await;
    client.answer("status", json!({})).await;
    assert_eq!(client.close().await, Some(0));
    project.verify(&["try", "run = 'cat rye.txt', stdout = '{{word}}'"]).exits(0);
    project.verify(&["try", "--end"]).exits(0);
}
