//! The shell in `action.yml` and in the GitLab snippet, run as those systems run it.

use serde_json::json;

use super::in_repository;
use crate::harness::{Project, Run, VERIFY, feature};

/// The lines that are indented under the last `heading` of a YAML text.
pub(super) fn block_under(file: &str, heading: &str) -> Vec<String> {
    let text = std::fs::read_to_string(in_repository(file)).unwrap();
    let (before, after) = text.rsplit_once(&format!(" {heading}\n")).unwrap();
    let indent = format!("{}   ", before.rsplit('\n').next().unwrap());
    after.lines().map_while(|line| line.strip_prefix(&indent)).map(str::to_owned).collect()
}

/// A branch that has dropped a feature, and the commit that it left.
fn weakened_branch() -> (Project, String) {
    let project = Project::with_manifest(&(feature("kept", "") + &feature("dropped", "")));
    let base = project.working("kept dropped").commit();
    project.sh("git update-ref refs/remotes/origin/main HEAD; git checkout -qb change");
    project.write("features.toml", feature("kept", "")).commit();
    (project, base)
}

fn bash(project: &Project, script: &str, env: &[(&str, &str)]) -> Run {
    let mut command = project.command("bash", &["-eo", "pipefail", "-c", script]);
    Run::of(command.env("CI", "true").envs(env.iter().copied()), "")
}

#[test]
fn the_action_holds_a_weakened_contract_unless_the_label_started_the_run() {
    let (project, base) = weakened_branch();
    project.sh(&format!(r#"mkdir -p "$OUTSIDE/verify/bin"; ln -s '{VERIFY}' "$OUTSIDE/verify/bin""#));
    let outside = project.outside.to_str().unwrap();
    let event = json!({ "pull_request": { "base": { "sha": base, "ref": "main" } } });
    std::fs::write(project.outside.join("event"), event.to_string()).unwrap();
    let action = |arguments, is_accepted| {
        let env = [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_EVENT_NAME", "pull_request"),
            ("GITHUB_BASE_REF", "main"),
            ("GITHUB_EVENT_PATH", &format!("{outside}/event")),
            ("GITHUB_PATH", &format!("{outside}/path")),
            ("RUNNER_TEMP", outside),
            ("FEATURES", "features.toml"),
            ("ARGUMENTS", arguments),
            ("IS_ACCEPTED", is_accepted),
        ];
        bash(&project, &block_under("action.yml", "run: |").join("\n"), &env)
    };
    action("", "false").exits(3).says("dropped").says("::error");
    action("--html a.ignored\n  --junit *.ignored ", "true").exits(0);
    assert!(project.read("a.ignored").contains("Done") && project.read("*.ignored").contains("<testcase"));
    assert!(project.mark("path").contains("verify/bin"));
    action("--base origin/main", "true").exits(0);
}

#[test]
fn the_actions_cache_key_follows_the_sources() {
    let action = std::fs::read_to_string(in_repository("action.yml")).unwrap();
    let script = action.lines().find(|line| line.contains("digest=")).unwrap().split_once("run: ").unwrap().1;
    let project = Project::new();
    project.write("Cargo.toml", "").write("verifiers/go.toml", "");
    let output = project.outside.join("output");
    let env = [("GITHUB_ACTION_PATH", project.root.to_str().unwrap()), ("GITHUB_OUTPUT", output.to_str().unwrap())];
    for source in ["one", "one", "two"] {
        bash(project.write("src/main.rs", source), script, &env).exits(0);
    }
    let output = project.mark("output");
    let keys: Vec<_> = output.lines().collect();
    assert!(keys[0] == keys[1] && keys[1] != keys[2], "{output}");
}

#[test]
fn the_action_builds_with_its_own_toolchain_and_away_from_the_project() {
    let action = std::fs::read_to_string(in_repository("action.yml")).unwrap();
    let (_, step) = action.split_once("working-directory: ${{ runner.temp }}\n      run: |\n").unwrap();
    let script = format!("rustup() {{ echo rustup \"$@\"; }}\n{}", step.split("\n\n").next().unwrap());
    let env = [("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR")), ("RUNNER_TEMP", "/tmp")];
    let version = env!("CARGO_PKG_RUST_VERSION");
    (bash(&Project::new(), &script, &env).exits(0))
        .says(&format!("rustup toolchain install {version} "))
        .says(&format!("rustup run {version} cargo install"));
}

#[test]
fn the_gitlab_job_holds_a_weakened_contract_unless_it_has_the_label() {
    let script: Vec<_> = block_under("docs/ci.md", "script:").iter().map(|line| line.replacen("- ", "", 1)).collect();
    let job = |name, value| {
        let (project, base) = weakened_branch();
        let env = [
            ("GITLAB_CI", "true"),
            ("CI_DEFAULT_BRANCH", "main"),
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base),
            (name, value),
        ];
        let run = bash(&project, &script.join("\n"), &env);
        assert!(project.read("report.xml").contains("kept") && project.read("report.html").contains("kept"), "{run}");
        run
    };
    job("CI_MERGE_REQUEST_LABELS", "").exits(3).says("dropped");
    job("CI_MERGE_REQUEST_LABELS", "no-contract-change").exits(3);
    job("CI_MERGE_REQUEST_LABELS", "bug,contract-change").exits(0);
    job("CI_COMMIT_BRANCH", "main").exits(0);
}

/// GitHub evaluates the expression, so only its text can be held here.
#[test]
fn a_merge_queue_runs_the_job_and_takes_a_change_that_was_accepted_on_its_pull_request() {
    let [action, page] = ["action.yml", "docs/ci.md"].map(|file| std::fs::read_to_string(in_repository(file)).unwrap());
    assert!(action.contains("IS_ACCEPTED: ${{ github.event_name == 'merge_group' ||"));
    assert!(page.contains("\n  merge_group:\n"));
}
