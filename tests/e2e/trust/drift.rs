//! Files that appear or change while a run goes on.

use super::agreed;
use crate::harness::{Project, feature, path};

/// Stands for anyone who edits while the paths are walked, once `$OUTSIDE/edit` says how.
fn meddling(checks: &str) -> Project {
    let steps = "[{ run = 'sh $OUTSIDE/edit; : > $OUTSIDE/edit; cat a.txt', stdout = 'works' }]";
    let project = Project::with_manifest(&(checks.to_owned() + &path("it", "", steps)));
    project.working("a").sh("touch $OUTSIDE/edit").commit();
    project
}

#[test]
fn a_file_that_appears_is_certified_only_once_the_checks_have_seen_it() {
    let project = meddling("[check.lint]\nrun = 'if grep -s oops ./*.js; then false; fi'\n");
    project
        .sh("echo 'echo fine > good.js' > $OUTSIDE/edit")
        .verify(&[])
        .exits(0)
        .says("checking again, since good.js appeared");
    project.verify(&["status"]).exits(0);
    project
        .sh("echo 'echo oops > late.js' > $OUTSIDE/edit")
        .verify(&[])
        .exits(1)
        .says("check `lint` failed")
        .says("late.js:oops");
    project.verify(&["status"]).exits(1);
}

#[test]
fn an_untracked_file_that_changes_is_certified_only_once_checks_and_paths_have_seen_it() {
    let lint = "[check.lint]\nrun = 'if grep oops new.js; then false; fi'\n";
    for (checks, edit, exit_code, words) in [
        (lint, "echo better > new.js", 0, "running once more, since the run changed new.js"),
        (lint, "echo oops > new.js", 1, "check `lint` failed"),
        ("", "echo broken > a.txt", 1, "broken"),
    ] {
        let steps =
            "[{ run = 'cat a.txt', stdout = 'works' }, { run = 'sh $OUTSIDE/edit; cat features.toml', stdout = 'id' }]";
        let project = Project::with_manifest(&(checks.to_owned() + &path("it", "", steps)));
        project.working("a").write("new.js", "fine").write("../outside/edit", edit);
        project.verify(&[]).exits(exit_code).says(words).never_says("for the code before");
        project.verify(&["status"]).exits(exit_code);
    }
}

#[test]
fn data_that_the_app_writes_in_every_run_is_shown_to_the_checks_and_costs_a_second_walk_only_once() {
    let steps = "[{ run = 'echo row | tee -a rows >> $OUTSIDE/walks; cat a.txt', stdout = 'works' }]";
    let project = Project::with_manifest(&("[check.lint]\nrun = 'true'\n".to_owned() + &path("it", "", steps)));
    project.working("a").write("rows", "");
    for walks in [2, 3] {
        project.verify(&[]).exits(0).says("checking again, since rows changed");
        project.verify(&["status"]).exits(0);
        assert_eq!(project.count("walks"), walks);
    }
}

#[test]
fn a_check_that_makes_a_new_file_each_time_leaves_a_verdict_for_the_code_before() {
    let project = meddling("[check.lint]\nrun = 'mktemp log-XXXXXX'\n");
    project.verify(&[]).exits(0).says("this verdict is for the code before the run changed log-");
    project.verify(&["status"]).exits(1).says("no full run has judged this code");
}

#[test]
fn an_ignored_file_that_changes_after_a_check_takes_its_pass_away() {
    for (edit, why) in [
        ("echo bad > .env", ".env changed during the run"),
        ("echo bad > node_modules/ms.js", "node_modules/ms.js changed during the run"),
        ("rm .env", ".env was removed during the run"),
    ] {
        let project = meddling("[check.lint]\nrun = 'grep -q fine .env; grep -q fine node_modules/ms.js'\n");
        project.write(".env", "fine").write("node_modules/ms.js", "fine");
        project.sh(&format!("echo '{edit}' > $OUTSIDE/edit")).gate(&[]).exits(0);
        assert_eq!(project.gate(&[]).exits(1).check("lint")["rerun"], why);
    }
}

#[test]
fn an_ignored_file_that_changes_under_a_check_takes_its_pass_away() {
    let project = meddling("[check.lint]\nrun = 'grep -q fine .env; sh $OUTSIDE/edit'\n");
    project.write(".env", "fine").sh("echo 'echo bad > .env' > $OUTSIDE/edit").gate(&[]).exits(0);
    assert_eq!(project.gate(&[]).exits(1).check("lint")["rerun"], ".env changed");
}

#[test]
fn what_checks_write_and_what_services_cache_takes_no_pass_away() {
    let project = agreed("");
    let checks = "[check.build]\nrun = 'date > out.ignored'\n[check.lint]\nrun = 'date > lint.ignored'\n";
    let caching = "[{ run = 'mkdir -p __pycache__ node_modules/.vite; date | tee __pycache__/a > node_modules/.vite/b; cat a.txt', stdout = 'works' }]";
    project.write("features.toml", [checks, &feature("a", ""), &feature("b", ""), &path("c", "", caching)].concat());
    // The build had not seen the second check's file, which is then known as that check's own.
    project.sh("verify; verify; touch new; verify");
    let run = project.gate(&[]).exits(0);
    assert_eq!([&run.check("build")["reused"], &run.check("lint")["reused"]], [true, true], "{run}");
}
