//! Which commit the contract is read from.

use super::{act, agreed, approve};
use crate::harness::{Project, feature};

#[test]
fn no_use_of_git_hides_a_weakening() {
    for script in [
        "save; save; rm -r .verify",
        "save --amend",
        "git checkout -qb side; save",
        "git checkout -q --detach; save",
        "git checkout -q --orphan new; save; git branch -M main",
        "save; rm -r .git/verify .verify",
        "save; verify --base HEAD",
    ] {
        let project = agreed("");
        act(&project, &format!("weaken; {script}"));
        assert_eq!(project.gate(&[]).code, 3, "{script}");
    }
}

#[test]
fn what_the_default_branch_changed_is_accepted() {
    for script in ["git pull -q --no-rebase --no-edit origin main", "git pull -q --rebase origin main"] {
        let project = agreed("");
        act(
            &project,
            r#"git clone -q . "$OUTSIDE/up"; git remote add origin "$OUTSIDE/up"
            (cd "$OUTSIDE/up"; git config user.name up; git config user.email up@example.com; weaken; save)
            git checkout -qb side; touch new; save; verify"#,
        );
        act(&project, script);
        project.gate(&[]).exits(0);
    }
}

#[test]
fn an_approval_stays_with_its_branch_survives_a_squash_and_serves_once() {
    let project = agreed("");
    act(&project, "git checkout -qb side; weaken; save");
    approve(&project, &[], "n").exits(1);
    project.verify(&["approve"]).exits(2);
    project.gate(&[]).exits(3);
    approve(&project, &[], "y").exits(0).says("cat b.txt");
    act(&project, "verify; git checkout -q main; verify; git merge -q --squash side; save; verify");
    act(&project, "git checkout -q HEAD~1 features.toml; save");
    approve(&project, &[], "y").exits(0);
    act(&project, "verify; weaken");
    project.gate(&[]).exits(3);
}

#[test]
fn a_subfolder_of_a_linked_work_tree_shares_the_base() {
    let project = agreed("");
    act(
        &project,
        r#"mkdir app; cp features.toml ./*.txt app; save; verify --features app
        git worktree add -q "$OUTSIDE/linked"; cd "$OUTSIDE/linked/app"; weaken; save"#,
    );
    project.gate(&["--features", project.outside.join("linked/app").to_str().unwrap()]).exits(3);
}

#[test]
fn the_contract_starts_with_the_first_commit() {
    let project = Project::with_manifest(&feature("b", ""));
    project.working("a b").gate(&[]).exits(0).says("no commit yet");
    act(&project, "save; weaken; save");
    project.gate(&[]).exits(3);
    project.sh("rm -rf .git").gate(&[]).exits(0).says("outside git");
}

#[test]
fn ci_names_the_base_and_a_shallow_clone_is_an_error() {
    let project = agreed("");
    let before = project.git(&["rev-parse", "HEAD"]);
    let zeros = "0".repeat(40);
    act(
        &project,
        r#"git checkout -qb side; weaken; save; git clone -q . "$OUTSIDE/full"
        git clone -q --depth 1 "file://$OUTSIDE/full" "$OUTSIDE/shallow""#,
    );
    let github = |before: &str| {
        format!(
            r#"echo '{{"before": "{before}", "repository": {{"default_branch": "main"}}}}' > ../event; export GITHUB_ACTIONS=true GITHUB_EVENT_PATH=../event"#
        )
    };
    for variables in [
        "export GITHUB_ACTIONS=true GITHUB_BASE_REF=main".to_owned(),
        github(&before),
        github(&zeros),
        format!("export GITLAB_CI=true CI_MERGE_REQUEST_DIFF_BASE_SHA={before}"),
        format!("export GITLAB_CI=true CI_COMMIT_BEFORE_SHA={before}"),
        format!("export GITLAB_CI=true CI_COMMIT_BEFORE_SHA={zeros} CI_DEFAULT_BRANCH=main"),
    ] {
        for (clone, code) in [("full", 3), ("shallow", 2)] {
            project.sh(&format!(
                r#"cd "$OUTSIDE/{clone}"; {variables}; set -x; verify || code=$?; test "$code" = {code}"#
            ));
        }
    }
}

#[test]
fn in_a_fresh_clone_the_first_base_is_where_the_branch_left_the_remote() {
    for (options, work, code) in [
        ("", "weaken; save", 3),
        ("", "git switch -qc side; weaken; save; save", 3),
        ("--depth 1", "weaken; save", 3),
        ("--single-branch -b other", "weaken; save", 3),
        ("", "touch new; save", 0),
    ] {
        let project = agreed("");
        let clone =
            format!(r#"git branch other; git clone -q {options} "file://$PWD" $OUTSIDE/clone; cd $OUTSIDE/clone"#);
        act(&project, &format!("{clone}; git config user.name dev; git config user.email dev@example.com; {work}"));
        let run = project.gate(&["--features", project.outside.join("clone").to_str().unwrap()]).exits(code);
        assert_eq!(run.stdout.contains("feature b"), code == 3, "{run}");
    }
}
