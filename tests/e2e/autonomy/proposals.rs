//! Work that needs a change to the contract waits for a person.

use super::{BUILD, LINT, assert_has, bakery, cycles, kept, kept_file, run_loop};
use crate::harness::Project;
use crate::trust::approve;

const CHANGE: &str = "sed 's/sloppy code/untidy code/' features.toml > new; mv new features.toml";
const HOLD: &str = "verify hold rye --why 'lint must be polite'";

/// The work on `rye` does `more` too, and that on `bun` is plain.
fn agent(more: &str) -> String {
    format!("{BUILD}; echo $VERIFY_FEATURE >> menu-$VERIFY_FEATURE; if [ $VERIFY_FEATURE = rye ]; then {more}; fi")
}

fn proposed() -> Project {
    let project = bakery(LINT, "rye bun");
    run_loop(&project, "", &agent(&format!("{CHANGE}; {HOLD}")))
        .exits(3)
        .says("- rye (lint must be polite; `verify approve rye` shows its proposal)")
        .never_says("set aside:");
    project
}

#[test]
fn a_cycle_that_changes_the_contract_and_holds_its_feature_comes_back_on_a_yes() {
    let project = proposed();
    assert_eq!(cycles(&project), "rye bun");
    assert_has(&project.mark("brief1"), &["your work is kept as a proposal for a person"]);
    assert_eq!(kept_file(&project, "proposal", "rye.txt"), "works");
    assert!(!project.root.join("rye.txt").exists() && !project.read("features.toml").contains("untidy"));
    approve(&project, &["rye"], "y")
        .exits(0)
        .says("check lint: `run` changed")
        .says("menu-rye")
        .says("the work is back");
    project.gate(&[]).exits(0);
    project.verify(&["checkpoint"]).exits(0);
    project.sh("sed s/untidy/fine/ features.toml > new; mv new features.toml").gate(&[]).exits(3).says("check lint");
}

#[test]
fn a_no_changes_nothing_and_the_feature_can_be_released_without_its_proposal() {
    let project = proposed();
    approve(&project, &["rye"], "n\nn").exits(1).says("nothing was approved");
    project.gate(&[]).exits(3).says("lint must be polite");
    approve(&project, &["rye"], "n\ny").exits(0).never_says("the work is back");
    run_loop(&project, "", BUILD).exits(0);
    assert!(!project.read("features.toml").contains("untidy"));
}

#[test]
fn the_same_change_twice_is_a_proposal_and_two_different_ones_are_not() {
    let project = bakery(LINT, "rye bun");
    run_loop(&project, "", &agent(CHANGE)).exits(3).says("- rye (two cycles made the same change to the contract");
    assert_eq!(cycles(&project), "rye rye bun");
    approve(&project, &["rye"], "y").exits(0);
    project.gate(&[]).exits(0);

    let project = bakery(LINT, "rye bun");
    let tries = r#"[ $N = 3 ] || { sed "s/sloppy code/try $N/" features.toml > new; mv new features.toml; }"#;
    run_loop(&project, "", &agent(tries)).exits(0);
    assert_eq!([kept(&project, "set-aside").len(), kept(&project, "proposal").len()], [2, 0]);
}

#[test]
fn bringing_work_back_writes_over_nothing_of_a_persons() {
    for (mine, file) in [
        ("echo mine > menu-rye; echo menu-rye >> .git/info/exclude", "menu-rye"),
        ("echo '# mine' >> features.toml", "features.toml"),
    ] {
        let project = proposed();
        approve(project.sh(mine), &["rye"], "y").exits(2).says("could not be brought back").says(file);
        assert_has(&project.read(file), &["mine"]);
        project.gate(&[]).exits(3).says("lint must be polite");
    }
    let project = proposed();
    project.write("menu-rye", "mine\n").commit();
    approve(&project, &["rye"], "y").exits(0).says("resolve its conflicts with later work first, in menu-rye");
    assert_has(&project.read("menu-rye"), &["mine\n", "rye\n"]);
}

#[test]
fn work_inside_a_submodule_comes_back_too() {
    let project = bakery(LINT, "rye");
    project.with_submodule().commit();
    run_loop(&project, "", &agent(&format!("echo idea > lib/idea; {CHANGE}; {HOLD}"))).exits(3);
    approve(&project, &["rye"], "y").exits(0);
    assert_eq!(project.read("lib/idea"), "idea\n");
}
