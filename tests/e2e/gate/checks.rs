//! Checks: their order, their surroundings, and what a failure blocks.

use super::{WEB, app, app_with, meet, statuses};
use crate::harness::{Run, VERIFY, path};

#[test]
fn checks_run_in_order_and_a_failure_hides_no_other() {
    let checks = "[check.lint]\nrun = 'sleep 0.1; echo lint >> $OUTSIDE/log; false | cat'
        [check.types]\nrun = 'echo types >> $OUTSIDE/log; false; true'
        [check.docs]\nrun = 'echo docs >> $OUTSIDE/log'\n";
    let project =
        app(&(checks.to_owned() + &path("a", "", "[{ run = 'tee -a $OUTSIDE/log < a.txt', stdout = 'works' }]")));
    let run = project.gate(&[]).exits(1);
    assert_eq!(statuses(&run, "checks"), "lint:failed types:failed docs:passed");
    assert_eq!(statuses(&run, "features"), "a:blocked");
    assert_eq!(project.mark("log"), "lint\ntypes\ndocs\nworks\n");
}

#[test]
fn nothing_is_started_or_walked_after_a_failed_build() {
    let walk = path("a", "", "[{ run = 'tee $OUTSIDE/log < a.txt', stdout = 'works' }]");
    let project = app(&format!("[check.build]\nrun = 'false'\n{WEB}{walk}"));
    assert_eq!(statuses(&project.gate(&[]).exits(1), "features"), "a:blocked");
    assert_eq!(project.mark("log") + &project.mark("servers"), "");
}

#[test]
fn checks_with_needs_run_side_by_side() {
    let (x, y) = (meet("x", "y"), meet("y", "x"));
    app_with(&format!("[check.x]\nrun = '{x}'\ntimeout = 60\n[check.y]\nrun = '{y}'\nneeds = []")).gate(&[]).exits(0);
}

#[test]
fn jobs_bounds_how_many_run_at_once() {
    let check = "run = 'mkdir $OUTSIDE/busy; sleep 0.1; rmdir $OUTSIDE/busy'\nneeds = []";
    app_with(&format!("[check.x]\n{check}\n[check.y]\n{check}")).gate(&["--jobs", "1"]).exits(0);
}

#[test]
fn a_check_is_blocked_by_one_that_it_needs() {
    let run = app_with("[check.x]\nrun = 'true'\nneeds = ['y']\n[check.y]\nrun = 'false'").gate(&[]).exits(1);
    assert_eq!(statuses(&run, "checks"), "x:blocked y:failed");
}

#[test]
fn a_check_that_is_needed_early_still_waits_for_those_above_it() {
    let checks = "[check.x]\nrun = 'true'\nneeds = ['z']
        [check.y]\nrun = 'sleep 0.1; touch $OUTSIDE/y'\nneeds = []
        [check.z]\nrun = 'test -e $OUTSIDE/y'";
    app_with(checks).gate(&[]).exits(0);
}

#[test]
fn a_check_has_its_folder_and_environment_and_no_input() {
    let script = r#"test -e here -a "$CI$MODE" = truestrict -a -z "$GIT_DIR$GIT_INDEX_FILE$(cat)""#;
    let project = app_with(&format!("[check.x]\nrun = '{script}'\ndir = 'src'\nenv = {{ MODE = 'strict' }}"));
    let mut in_a_hook = project.write("src/here", "").command(VERIFY, &[]);
    let git = project.root.join(".git");
    Run::of(in_a_hook.env("GIT_DIR", &git).env("GIT_INDEX_FILE", git.join("index")), "typed").exits(0);
}

#[test]
fn a_test_check_must_run_a_test() {
    let project = app_with("[check.test]\nrun = 'node --test'");
    project.gate(&[]).exits(1).says("it ran no test");
    project.write("a.test.js", "").gate(&[]).exits(1).says("it ran no test");
    project.write("a.test.js", "require('node:test')('adds', () => {})");
    assert_eq!(project.gate(&[]).exits(0).check("test")["tests"], 1);
}

#[test]
fn failed_tests_fail_a_check_that_swallows_their_exit_status() {
    let project = app_with("[check.test]\nrun = 'node --test || true'");
    project.write("a.test.js", "require('node:test')('adds', () => { throw 1 })");
    project.gate(&[]).exits(1).says("its runner reported failed tests");
}

#[test]
fn any_check_can_say_whether_it_runs_tests() {
    let none = "run = 'echo Ran 0 tests in 0.000s'";
    let run = app_with(&format!("[check.test]\n{none}\ntests = false\n[check.unit]\n{none}\ntests = true")).gate(&[]);
    assert_eq!(statuses(&run, "checks"), "test:passed unit:failed");
}

#[test]
fn the_report_says_when_no_count_could_be_read() {
    app_with("[check.test]\nrun = 'cat a.txt'").verify(&[]).exits(0).says("no test count");
}

#[test]
fn a_test_script_that_only_prints_ran_no_test() {
    let project = app_with("[check.test]\nrun = 'npm test'");
    project.write("package.json", r#"{"scripts": {"test": "echo no tests yet"}}"#);
    project.verify(&[]).exits(1).says("it ran no test: its command only prints");
}

#[test]
fn so_did_that_of_the_one_package_that_a_command_chooses() {
    for (package, exit_code, words) in [("web", 1, "it ran no test: its command only prints"), ("api", 0, "1 test")] {
        let project = app_with(&format!("[check.test]\nrun = 'npm test --workspace {package}'"));
        project
            .write("package.json", r#"{"workspaces": ["web", "api"], "scripts": {"test": "npm test -ws"}}"#)
            .write("web/package.json", r#"{"name": "web", "scripts": {"test": "echo no tests yet"}}"#)
            .write("api/package.json", r#"{"name": "api", "scripts": {"test": "node --test"}}"#)
            .write("api/a.test.js", "require('node:test')('sells', () => {})");
        project.verify(&[]).exits(exit_code).says(words);
    }
}

#[test]
fn a_failure_behind_a_task_runners_prefix_fails_the_check() {
    let project = app_with("[check.test]\nrun = '''(node --test || true) | sed 's/^/web:test: /' '''");
    project.write("a.test.js", "require('node:test')('sells', () => { if (process.env.BROKEN) throw 1 })");
    assert_eq!(project.gate(&[]).exits(0).check("test")["tests"], 1);
    project.env("BROKEN", "1").gate(&[]).exits(1).says("its runner reported failed tests");
}
