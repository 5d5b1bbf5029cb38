//! `verify checkpoint`, `status`, `start` and `stop`, with `STATE.md` and `notify`.

use super::{assert_has, bakery, kept_file};

#[test]
fn a_checkpoint_commits_whatever_the_verdict_reports_five_lines_and_exits_as_the_gate_did() {
    let project = bakery(r#"notify = 'cat >> "$OUTSIDE/told"'"#, "rye bun tart");
    project.working("rye").sh("verify hold tart --why 'no plums'; verify next --session ann");
    let lines = "proven: 1 of 3 features\nin progress: nothing\nnext: bun\nheld: tart (no plums)\n\
                 now: failed: work goes on with `verify next`\n";
    assert_eq!(project.verify(&["checkpoint"]).exits(1).stdout, lines);
    assert_eq!(project.mark("told"), lines);
    assert_eq!(project.verify(&["status"]).exits(1).stdout, lines);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.working("bun").verify(&["checkpoint"]).exits(3);
}

#[test]
fn work_is_committed_even_if_the_manifest_cannot_be_read_or_notify_fails() {
    let project = bakery("notify = 'exit 9'", "rye");
    project.working("rye").verify(&["checkpoint"]).exits(0).says("`notify` failed");
    project.write("features.toml", "[[feat").verify(&["checkpoint"]).exits(2);
    assert_eq!(project.git(&["show", "HEAD:features.toml"]), "[[feat");
}

#[test]
fn state_md_has_one_block_and_keeps_what_a_person_wrote_around_it() {
    let project = bakery("gated = ['git push*']", "rye bun");
    project.write("STATE.md", "above\n").verify(&["start"]).exits(0);
    let fields =
        ["Open the bakery", "Start:** 2", "Deadline", "Current task:** `rye`", "Next action", "Stop condition"];
    assert_has(&project.read("STATE.md"), &fields);
    project.sh("echo below >> STATE.md").working("rye").verify(&["checkpoint"]).exits(1);
    let state = project.read("STATE.md");
    assert_has(&state, &["Current task:** `bun`", "`git push*`", "failed, 1 of 2 proven"]);
    assert!(
        state.starts_with("above\n") && state.ends_with("below\n") && state.matches("Goal").count() == 1,
        "{state}"
    );
}

#[test]
fn start_claims_only_for_a_named_session_and_stop_ends_at_a_checkpoint() {
    let project = bakery("", "rye bun");
    project.verify(&["stop"]).exits(0).says("neither");
    project.verify(&["start"]).exits(0).says("in progress: nothing");
    project.verify(&["stop"]).exits(0);
    project.verify(&["start", "--session", "ann"]).exits(0).says("rye (ann)");
    project.write("dough", "rising").verify(&["stop"]).exits(0).says("in progress: nothing").says("has ended");
    assert_eq!(project.git(&["show", "HEAD:dough"]), "rising");
    assert_has(&project.read("STATE.md"), &["not in autonomous mode"]);
}

#[test]
fn stop_queues_a_path_that_the_session_wrote_and_that_passes_on_the_old_code() {
    let project = bakery("[[feature]]\nid = 'sign'\ncriteria = ['it shows']", "");
    project.write("sign.txt", "open").commit();
    project.sh(r#"verify start; echo 'steps = [{ run = "cat sign.txt", stdout = "open" }]' >> features.toml"#);
    project.verify(&["stop"]).exits(0).says("may test nothing");
}

#[test]
fn a_checkpoint_that_git_cannot_commit_says_why_and_keeps_a_copy() {
    let obstacles = [
        (
            "printf '#!/bin/sh\\necho too salty; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
            "too salty",
        ),
        ("git config --unset user.email; git config user.useConfigOnly true", "git config user.email"),
        ("git switch -q --detach", "detached"),
        (
            "git switch -qc side; git commit -q --allow-empty -m side; git switch -q main; git merge --no-ff --no-commit side",
            "merge is in progress",
        ),
    ];
    for (obstacle, why) in obstacles {
        let project = bakery("", "rye");
        let head = project.sh(obstacle).git(&["rev-parse", "HEAD"]);
        project.working("rye").verify(&["checkpoint"]).exits(2).says(why);
        assert_eq!(project.git(&["rev-parse", "HEAD"]), head);
        assert_eq!([kept_file(&project, "uncommitted", "rye.txt"), project.read("rye.txt")], ["works", "works\n"]);
    }
}

#[test]
fn code_that_a_commit_hook_rewrote_is_judged_again() {
    let project = bakery("", "rye");
    project.sh(
        "printf '#!/bin/sh\\necho burnt > rye.txt; git add rye.txt' > .git/hooks/pre-commit; chmod +x .git/hooks/*",
    );
    project.working("rye").verify(&["checkpoint"]).exits(1);
}
