//! `verify next`: the order of work, claims and the brief.

use serde_json::Value;

use super::{GOAL, assert_has, bakery};
use crate::harness::{Project, Run, VERIFY, feature, path};

fn claim(project: &Project, session: &str) -> Value {
    project.verify(&["next", "--json", "--session", session]).exits(0).json()["feature"].clone()
}

#[test]
fn regressions_come_first_then_priority_then_file_order_and_never_what_is_held_or_waits() {
    let features = [
        ("plain", ""),
        ("later", ""),
        ("second", "priority = 2"),
        ("first", "priority = 1"),
        ("waits", "priority = 1\nneeds = ['plain']"),
        ("held", "priority = 1"),
        ("risky", "priority = 1\napproval = 'it sends mail'"),
        ("broke", ""),
    ];
    let project = Project::with_manifest(&features.map(|(id, extra)| feature(id, extra)).concat());
    project.working("broke").verify(&[]).exits(1);
    project.sh("rm broke.txt; verify hold held --why 'no oven'").verify(&[]).exits(1);
    let order = ["a", "b", "c", "d", "e", "f"].map(|session| claim(&project, session));
    assert_eq!(Value::from(order.to_vec()), serde_json::json!(["broke", "first", "second", "plain", "later", null]));
}

#[test]
fn a_session_keeps_its_claim_until_the_feature_is_proven() {
    let project = bakery("", "rye bun");
    assert_eq!([claim(&project, "ann"), claim(&project, "ann")], ["rye", "rye"]);
    project.working("rye").verify(&[]).exits(1);
    assert_eq!(claim(&project, "ann"), "bun");
}

#[test]
fn claims_are_atomic_across_processes_and_work_trees() {
    let project = bakery("", "a b c d e f");
    project.sh(r#"git worktree add -q "$OUTSIDE/second""#);
    let folders = [project.root.clone(), project.outside.join("second")];
    let start = |number: usize| {
        let session = number.to_string();
        project.command(VERIFY, &["next", "--json", "--session", &session]).current_dir(&folders[number % 2]).spawn()
    };
    let children: Vec<_> = (0..10).map(|number| start(number).unwrap()).collect();
    let answers = children.into_iter().map(|child| Run::wait(child).exits(0).json());
    let mut claimed: Vec<_> = answers.filter_map(|it| it["feature"].as_str().map(str::to_owned)).collect();
    claimed.sort();
    assert_eq!(claimed.concat(), "abcdef");
}

#[test]
fn other_sessions_are_named_even_without_a_claim_and_a_lone_one_hears_of_none() {
    let project = bakery("", "rye");
    project.verify(&["next", "--session", "ann"]).never_says("Other sessions");
    project.verify(&["next", "--session", "bob"]).says("no feature is open").says("ann (rye)");
    project.verify(&["next", "--session", "ann"]).says("bob (no claim)");
}

#[test]
fn the_brief_has_the_goal_the_criteria_the_path_the_failure_and_the_way_out() {
    let rye = feature("rye", "title = 'Rye bread'\ncriteria = ['it is dark']");
    let project = Project::with_manifest(&format!("{GOAL}{rye}[[feature]]\nid = 'bun'\ncriteria = ['it is round']"));
    project.verify(&[]).exits(1);
    let brief = project.verify(&["next", "--session", "ann"]).stdout;
    assert_has(
        &brief,
        &["Open the bakery", "Rye bread", "it is dark", "cat rye.txt", "No such file", "verify hold rye"],
    );
    project.verify(&["next", "--session", "bob"]).says("it is round").says("verify try --keep bun");
}

#[test]
fn the_brief_stays_small_whatever_the_manifest_and_the_logs_hold() {
    for word in ["flour ", "밀가루 "] {
        let long = word.repeat(400);
        let steps = format!("{{ run = 'yes {long} | head -300; exit 1', stdout = '{long}' }},").repeat(40);
        let extra = format!("title = '{long}'\ncriteria = [{}]", format!("'{long}',").repeat(40));
        let checks = ["a", "b", "c"].map(|name| format!("[check.{name}]\nrun = 'yes {long} | head -300; exit 1'\n"));
        let rye = path("rye", &extra, &format!("[{steps}]"));
        let project = Project::with_manifest(&format!("[autonomy]\ngoal = '{long}'\n{}{rye}", checks.concat()));
        project.verify(&[]).exits(1);
        let brief = project.verify(&["next"]).says("verify hold rye").says("feature `rye`").stdout;
        // That is 2,000 tokens of three bytes; English takes about four.
        assert!(brief.len() < 6000, "{} bytes:\n{brief}", brief.len());
    }
}
