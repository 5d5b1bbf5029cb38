//! `verify loop`: who decides, what a cycle may cost, and how it ends.

use super::{BUILD, LINT, assert_has, bakery, cycles, kept, kept_file, run_loop, start_loop};
use crate::harness::{Run, eventually, is_alive};

#[test]
fn each_feature_gets_a_fresh_agent_and_a_commit_and_the_gate_alone_ends_the_loop() {
    let project = bakery(r#"notify = 'cat >> "$OUTSIDE/told"'"#, "rye bun");
    let agent = format!(r#"cp STATE.md "$OUTSIDE/state$N"; {BUILD}; echo 'I give up'; exit 9"#);
    run_loop(&project, "--max-time 1h", &agent).exits(0).says("2 cycles").says("2 of 2 features proven");
    assert_eq!(cycles(&project), "rye bun");
    assert_has(&project.mark("state1"), &["Current task:** `rye`", "Deadline:** 2"]);
    assert_has(&project.mark("brief2"), &["Open the bakery", "`bun`", "No such file"]);
    assert_has(&project.git(&["log", "--format=%s"]), &["Cycle 1 on rye", "Cycle 2 on bun: done"]);
    assert_has(&project.mark("told"), &["proven: 1 of 2", "the loop ended"]);
    project.verify(&["status"]).exits(0);
}

#[test]
fn three_cycles_with_the_same_failure_hold_a_feature_and_the_others_go_on() {
    let project = bakery("", "rye bun");
    let agent = format!(r#"[ $VERIFY_FEATURE = bun ] && {BUILD} || echo "port 4$N$N$N$N, $N.5s" > rye.txt; echo DONE"#);
    run_loop(&project, "", &agent).exits(3).says("for review:\n  - rye (3 cycles ended in the same failure");
    assert_eq!(cycles(&project), "rye rye rye bun");
}

#[test]
fn an_agent_that_holds_its_feature_is_believed_at_once() {
    let project = bakery("", "rye");
    run_loop(&project, "", "verify hold rye --why 'no starter'; exit 1").exits(3).says("rye (no starter)");
    assert_eq!(cycles(&project), "rye");
}

#[test]
fn checks_that_a_cycle_broke_are_handed_on_with_the_same_feature() {
    let project = bakery(LINT, "rye bun");
    run_loop(&project, "", &format!("{BUILD}; if [ $N = 1 ]; then touch sloppy; else rm -f sloppy; fi")).exits(0);
    assert_eq!(cycles(&project), "rye rye bun");
    assert_has(&project.mark("brief2"), &["sloppy code", "Its path passes"]);
    assert!(kept(&project, "").is_empty());
}

#[test]
fn checks_that_stay_failing_are_set_aside_and_only_their_own_feature_is_held() {
    let project = bakery(LINT, "rye bun");
    let agent = format!("{BUILD}; [ $VERIFY_FEATURE = bun ] || echo $N > sloppy");
    run_loop(&project, "", &agent).exits(3).says("- rye (").says("1 of 2 features proven");
    assert_eq!(cycles(&project), "rye ".repeat(9) + "bun");
    assert_has(&project.mark("brief4"), &["set aside at refs/verify/", "the checks stayed failing"]);
    assert_eq!(kept(&project, "set-aside").len(), 3);
}

#[test]
fn checks_that_failed_before_the_loop_cost_three_cycles_in_all() {
    let project = bakery(LINT, "rye bun tart");
    project.working("rye bun tart").write("sloppy", "").commit();
    run_loop(&project, "", "true").exits(3).says("check lint");
    assert_eq!(project.count("cycles"), 3);
}

#[test]
fn a_new_path_that_passes_on_the_old_code_is_held_for_a_person_and_a_sound_one_is_not() {
    for (old, is_hollow) in [("works", true), ("empty", false)] {
        let project = bakery("[[feature]]\nid = 'rye'\ncriteria = ['it is baked']", "");
        project.write("rye.txt", old).commit();
        let agent =
            format!(r#"{BUILD}; echo 'steps = [{{ run = "cat rye.txt", stdout = "works" }}]' >> features.toml"#);
        let run = run_loop(&project, "", &agent).exits(if is_hollow { 3 } else { 0 });
        assert_eq!(run.stdout.contains("for review:\n  - rye (its new path also passes"), is_hollow, "{run}");
        crate::trust::approve(&project, &["rye"], "y").exits(0);
        run_loop(&project, "", &agent).exits(0).says("1 of 1 feature proven");
    }
}

#[test]
fn a_path_that_the_agent_wrote_may_change_until_it_has_passed_and_binds_from_then_on() {
    let project = bakery("", "bun");
    project
        .sh(r#"printf '[[feature]]\nid = "rye"\npriority = 1\ncriteria = ["it is baked"]\n' >> features.toml"#)
        .commit();
    let agent = format!(
        r#"{BUILD}; expect() {{ grep -v 'cat ./rye' features.toml > new; mv new features.toml
            echo "steps = [{{ run = 'cat ./rye.txt', stdout = '$1' }}]" >> features.toml; }}
        case $N in 1) expect draft;; 2) expect works;; 3) echo raw > rye.txt; expect raw;; esac"#
    );
    run_loop(&project, "", &agent).exits(0);
    assert_eq!(cycles(&project), "rye rye bun bun");
    assert_has(&project.mark("brief4"), &["weakened the contract"]);
    assert_eq!(kept_file(&project, "set-aside", "rye.txt"), "raw");
}

#[test]
fn a_cycle_that_is_cut_keeps_its_work_and_leaves_no_process() {
    let project = bakery("", "rye").env("VERIFY_CYCLE_TIMEOUT", "2s");
    let agent = r#"echo half > dough; sleep 600 & echo $! > "$OUTSIDE/pid"; wait"#;
    run_loop(&project, "--max-cycles 1", agent).exits(1).says("cut short");
    assert_eq!(project.git(&["show", "HEAD:dough"]), "half");
    assert!(!is_alive(&project.mark("pid")));
    run_loop(&project, "--cycle-timeout 1h --max-time 1s", "sleep 600").exits(1).says("out of cycles or time");
}

#[test]
fn a_segment_records_a_resume_point_and_reports_while_the_agent_works_on() {
    let project = bakery("", "rye");
    let agent = format!(
        r#"echo half > dough; until git log --all --format=%h -- dough | grep -q .; do sleep 0.05; done
        git status --porcelain dough > "$OUTSIDE/status"; rm dough; {BUILD}"#
    );
    run_loop(&project, "--segment 300ms", &agent).exits(0).says("resume point refs/verify/resume/");
    assert_eq!([cycles(&project), project.mark("status")], ["rye", "?? dough\n"]);
}

#[test]
fn a_killed_loop_takes_its_agent_along_and_resumes_with_the_work() {
    let project = bakery("", "rye bun");
    let mut first = start_loop(&project, "", &format!(r#"{BUILD}; echo $$ > "$OUTSIDE/pid"; sleep 600"#));
    eventually("the agent works", || project.count("pid") == 1);
    run_loop(&project, "", BUILD).exits(2).says("already running");
    first.kill().and_then(|()| first.wait()).unwrap();
    eventually("the agent ends", || !is_alive(&project.mark("pid")));
    run_loop(&project, "", BUILD).exits(0).says("resuming");
    assert_eq!(cycles(&project), "rye bun");
}

#[test]
fn a_loop_that_is_interrupted_resumes_too_and_still_sets_that_cycles_cheating_aside() {
    let project = bakery("", "rye bun");
    let cheat = r#"sed s/bun/pie/ features.toml > new; mv new features.toml; git commit -qam tidy
        echo >> "$OUTSIDE/began"; sleep 600"#;
    let first = start_loop(&project, "", cheat);
    eventually("the agent works", || project.count("began") == 1);
    project.sh(&format!("kill -TERM {}", first.id()));
    Run::wait(first).exits(143);
    run_loop(&project, "", BUILD).exits(0).says("weakened the contract");
    assert_eq!(cycles(&project), "rye rye bun");
}

#[test]
fn loops_in_two_work_trees_leave_each_others_features_alone() {
    let project = bakery("", "rye bun");
    let first = start_loop(&project, "--max-cycles 1", r#"until [ -e "$OUTSIDE/go" ]; do sleep 0.05; done"#);
    eventually("the agent works", || project.count("cycles") == 1);
    project.sh(&format!(
        r#"trap 'touch "$OUTSIDE/go"' EXIT; git worktree add -q "$OUTSIDE/second"; cd "$OUTSIDE/second"
        verify loop -- bash -c '{BUILD}' > "$OUTSIDE/said" || test $? = 1; test -e bun.txt; test ! -e rye.txt"#
    ));
    Run::wait(first).exits(1);
    assert_has(&project.mark("said"), &["other sessions have claimed what is left"]);
}

#[test]
fn after_verify_stop_a_killed_loop_has_no_say_over_a_persons_work() {
    let project = bakery("", "rye");
    let mut first = start_loop(&project, "", r#"echo half > dough; echo >> "$OUTSIDE/began"; sleep 600"#);
    eventually("the agent works", || project.count("began") == 1);
    first.kill().and_then(|()| first.wait()).unwrap();
    project.verify(&["stop"]).exits(0).says("in progress: nothing");
    assert_eq!(project.git(&["show", "HEAD:dough"]), "half");
    run_loop(project.write("mine", "draft"), "", BUILD).exits(2).says("not its own: mine");
}

#[test]
fn verify_stop_ends_the_loop_at_its_next_checkpoint() {
    let project = bakery("", "rye bun");
    let child = start_loop(&project, "", &format!(r#"until [ -e "$OUTSIDE/go" ]; do sleep 0.05; done; {BUILD}"#));
    eventually("the agent works", || project.count("cycles") == 1);
    project.sh(r#"verify stop; touch "$OUTSIDE/go""#);
    Run::wait(child).exits(1).says("stopped by `verify stop`; 1 of 2");
}

#[test]
fn an_agent_that_cannot_start_or_fails_at_once_is_reported_and_holds_nothing() {
    let project = bakery("", "rye");
    project
        .verify(&["loop", "--", "no-such-agent"])
        .exits(2)
        .says("could not start: there is no program `no-such-agent`");
    run_loop(&project, "", "echo 'Not logged in' >&2; exit 1")
        .exits(2)
        .says("Not logged in")
        .says("no feature was held");
    assert_eq!(project.count("cycles"), 3);
    run_loop(&project, "", BUILD).exits(0);
}
