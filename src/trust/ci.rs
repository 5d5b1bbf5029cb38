//! The base of a run in GitHub Actions or GitLab CI.

use anyhow::{Result, anyhow};
use serde_json::Value;

use crate::sys::git::Repository;

/// What the CI system says that it is building.
#[derive(Default)]
struct Trigger {
    /// For a pull request: ways to name its target, best first.
    target: Vec<String>,
    /// For a push: the branch's previous commit, which is all zeros if it is new.
    before: Option<String>,
    branch: Option<String>,
    default_branch: Option<String>,
    fix: &'static str,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn github() -> Option<Trigger> {
    variable("GITHUB_ACTIONS")?;
    let event = variable("GITHUB_EVENT_PATH")
        .and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok())
        .unwrap_or(Value::Null);
    let field = |pointer| event.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    let branch = variable("GITHUB_BASE_REF")
        .or_else(|| field("/pull_request/base/ref"))
        .map(|branch| format!("refs/remotes/origin/{branch}"));
    Some(Trigger {
        target: [branch, field("/pull_request/base/sha"), field("/merge_group/base_sha")]
            .into_iter()
            .flatten()
            .collect(),
        before: field("/before"),
        branch: variable("GITHUB_REF_NAME").or_else(|| Some(field("/ref")?.strip_prefix("refs/heads/")?.to_owned())),
        default_branch: field("/repository/default_branch"),
        fix: "give actions/checkout `fetch-depth: 0`",
    })
}

fn gitlab() -> Option<Trigger> {
    variable("GITLAB_CI")?;
    let branch = variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").map(|branch| format!("refs/remotes/origin/{branch}"));
    let target = [variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"), branch];
    Some(Trigger {
        target: target.into_iter().flatten().collect(),
        before: variable("CI_COMMIT_BEFORE_SHA"),
        branch: variable("CI_COMMIT_BRANCH").or_else(|| variable("CI_COMMIT_REF_NAME")),
        default_branch: variable("CI_DEFAULT_BRANCH"),
        fix: "set `GIT_DEPTH: 0`, and run `git fetch origin $CI_DEFAULT_BRANCH` first",
    })
}

/// The base, and then the default branch where it may have brought changes in. `None` if CI names no change.
pub fn anchors(repository: &Repository, head: &str) -> Option<Result<Vec<String>>> {
    // A project's own tests may judge scratch repositories while CI's variables are set.
    let workspace = variable("GITHUB_WORKSPACE")
        .or_else(|| variable("CI_PROJECT_DIR"))
        .and_then(|path| std::fs::canonicalize(path).ok());
    if workspace.is_some_and(|workspace| !repository.top.starts_with(workspace)) {
        return None;
    }
    let Trigger { target, before, branch, default_branch, fix } = github().or_else(gitlab)?;
    let unreadable = |what: &str| {
        let clone = if repository.is_shallow() { "this shallow clone" } else { "this clone" };
        anyhow!("the contract's base, {what}, is not in {clone}\nhelp: {fix}; or name a base with `--base REV`")
    };
    let fork_from = |revision: &String| repository.merge_base(head, &repository.commit(revision)?);
    if let Some(first) = target.first() {
        return Some(
            target
                .iter()
                .find_map(fork_from)
                .map(|base| vec![base])
                .ok_or_else(|| unreadable(&format!("the merge base with {first}"))),
        );
    }
    let before = before?;
    let is_default = branch.is_some() && branch == default_branch;
    let names =
        default_branch.clone().map_or_else(|| ["HEAD", "main", "master"].map(str::to_owned).into(), |name| vec![name]);
    let fork = names.iter().filter(|_| !is_default).find_map(|name| fork_from(&format!("refs/remotes/origin/{name}")));
    let is_new = before.bytes().all(|digit| digit == b'0');
    Some(match (repository.commit(&before), fork) {
        // Where the default branch is this very commit, it would excuse everything.
        (Some(before), fork) => Ok([before].into_iter().chain(fork.filter(|fork| fork != head)).collect()),
        // The branch is new, or a forced push has replaced its previous commit.
        (None, Some(fork)) if is_new || !repository.is_shallow() => Ok(vec![fork]),
        (None, None) if is_new && is_default => Ok(vec![head.to_owned()]),
        (None, _) if is_new => Err(unreadable("the default branch")),
        (None, _) => Err(unreadable(&format!("the previous commit {before}"))),
    })
}
