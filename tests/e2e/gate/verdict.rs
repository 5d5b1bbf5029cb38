//! The verdict, the order of paths, and the flags that choose among them.

use super::{app, app_with, meet, statuses};
use crate::harness::{feature, path};

const VAGUE: &str = "[[feature]]\nid = 'vague'\n";

fn logging(id: &str, extra: &str) -> String {
    path(id, extra, &format!("[{{ run = 'echo {id} >> $OUTSIDE/log; cat {id}.txt', stdout = 'works' }}]"))
}

#[test]
fn the_first_verdict_that_applies_is_given() {
    let [good, bad] = [feature("a", ""), feature("broken", "")];
    for (manifest, flags, verdict, code) in [
        (format!("{bad}typo = 1"), &[][..], "error", 2),
        (format!("{good}{bad}{VAGUE}"), &[], "failed", 1),
        (format!("{good}{bad}{VAGUE}"), &["--skip", "broken"], "held", 3),
        (format!("{good}{bad}{VAGUE}"), &["--only", "a"], "partial", 0),
        (good.clone(), &["--only", "a"], "partial", 0),
        (good.clone(), &[], "done", 0),
    ] {
        assert_eq!(app(&manifest).gate(flags).exits(code).json()["verdict"], verdict);
    }
}

#[test]
fn done_lasts_only_while_the_product_works() {
    let project = app_with("");
    project.verify(&[]).exits(0).says("E2E: command, 1 step, tree ");
    project.write("a.txt", "broken").verify(&[]).exits(1).never_says("E2E:");
}

#[test]
fn what_needs_a_person_is_not_walked_and_the_rest_goes_on() {
    let paths = logging("pay", "approval = 'it spends money'") + &logging("b", "needs = ['vague']") + &logging("a", "");
    let project = app(&(paths + VAGUE));
    assert_eq!(statuses(&project.gate(&[]).exits(3), "features"), "pay:held b:held a:passed vague:held");
    assert_eq!(project.mark("log"), "a\n");
}

#[test]
fn paths_run_in_file_order_after_those_that_they_need() {
    let paths = [logging("a", "needs = ['b']"), logging("b", ""), logging("c", ""), logging("d", "needs = ['c']")];
    let project = app(&paths.concat());
    assert_eq!(statuses(&project.gate(&[]).exits(1), "features"), "a:passed b:passed c:failed d:blocked");
    assert_eq!(project.mark("log"), "b\na\nc\n");
}

#[test]
fn parallel_paths_run_side_by_side() {
    let meeting =
        |own, other| path(own, "", &format!("[{{ run = '{}; cat a.txt', stdout = 'works' }}]", meet(own, other)));
    app(&format!("[settings]\nparallel = true\n{}{}", meeting("x", "y"), meeting("y", "x")))
        .gate(&["--jobs", "2"])
        .exits(0);
}

#[test]
fn a_selection_must_name_features_and_leave_one() {
    let project = app(&feature("login", ""));
    project.gate(&["--only", "logn"]).exits(2).says("did you mean `login`?");
    project.gate(&["--skip", "login"]).exits(2);
}

#[test]
fn a_selection_still_runs_the_checks() {
    app_with("[check.x]\nrun = 'false'").gate(&["--only", "a"]).exits(1);
}

#[test]
fn fail_fast_starts_nothing_after_a_failure() {
    let project = app(&(logging("broken", "") + &logging("a", "")));
    assert_eq!(statuses(&project.gate(&["--fail-fast"]).exits(1), "features"), "broken:failed a:blocked");
    assert_eq!(project.mark("log"), "broken\n");
}
