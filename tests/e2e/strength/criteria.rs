//! Every criterion has its own assertion.

use serde_json::json;

use super::{findings, rewrite, written_later};
use crate::harness::path;

const TWO: &str = "criteria = ['A card is added', 'A card is removed']";
const ADDS: &str = "{ run = 'touch {{tmp}}/card' }, { run = 'ls {{tmp}}', stdout = 'card', proves = 1 }";
const REMOVES: &str =
    "{ run = 'unlink {{tmp}}/card; touch {{tmp}}/gone' }, { run = 'ls {{tmp}}', stdout = 'gone', proves = 2 }";

#[test]
fn an_unclaimed_criterion_is_named() {
    let project = written_later(&path("it", TWO, &format!("[{ADDS}]")));
    project.verify(&[]).exits(1).says("no assertion proves criterion 2, \"A card is removed\"");
    rewrite(&project, &path("it", TWO, &format!("[{ADDS}, {REMOVES}]")));
    let run = project.gate(&["--junit", "junit.ignored"]).exits(0);
    let claims = json!([{ "text": "A card is added", "steps": [2] }, { "text": "A card is removed", "steps": [4] }]);
    assert_eq!(run.feature("it")["criteria"], claims);
    assert_eq!(findings(&run, "it"), "idle 1 caught, idle 3 caught");
    assert!(project.read("junit.ignored").contains("criterion 2 (step 4): A card is removed"));
}

#[test]
fn a_criterions_own_assertion_must_notice_and_not_a_later_step() {
    let hollow = ADDS.replace("ls {{tmp}}', stdout = 'card'", "ls', stdout = 'board.mjs'");
    let run = written_later(&path("it", TWO, &format!("[{hollow}, {REMOVES}]"))).gate(&[]).exits(1);
    assert_eq!(findings(&run, "it"), "idle 1 missed, idle 3 caught");
}

#[test]
fn a_new_criterion_reopens_an_agreed_feature_even_once_it_is_committed() {
    let steps = format!("[{}]", ADDS.replace(", proves = 1", ""));
    let project = written_later(&path("it", "criteria = 'A card is added'", &steps));
    project.commit();
    assert_eq!(project.gate(&[]).exits(0).feature("it")["criteria"][0]["steps"], json!([2]));
    rewrite(&project, &path("it", TWO, &steps)).commit();
    project.gate(&[]).exits(1).says("A card is removed");
    rewrite(&project, &path("it", TWO, &format!("[{ADDS}, {REMOVES}]"))).gate(&[]).exits(0);
}

#[test]
fn criteria_that_were_agreed_without_claims_stand() {
    let project = written_later(&path("it", TWO, "[{ run = 'ls', stdout = 'board.mjs' }]"));
    project.commit();
    assert_eq!(project.gate(&[]).exits(0).feature("it")["criteria"][1]["steps"], json!([]));
}

#[test]
fn a_claim_that_could_prove_nothing_is_refused() {
    let look = "file = 'board.mjs', contains = 'Board'";
    for (steps, why) in [
        (format!("{{ {look}, proves = 3 }}"), "`proves = 3`, and the `criteria` of `it` have 2 items"),
        (format!("{{ {look}, proves = [1, 2] }}"), "an assertion proves one criterion at most"),
        (format!("{{ run = 'ls', proves = 1 }}, {{ {look} }}"), "`proves` is on a step that asserts nothing"),
        (format!("{{ {look}, proves = 1 }}, {{ {look}, proves = 2 }}"), "has just been made for criterion 1"),
    ] {
        written_later(&path("it", TWO, &format!("[{steps}]"))).verify(&[]).exits(2).says(why);
    }
}
