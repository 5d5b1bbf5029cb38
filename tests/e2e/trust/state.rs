//! Holds, approvals, status, luck and test counts.

use super::{act, agreed, approve};
use crate::harness::{Project, path};

#[test]
fn a_hold_lasts_until_a_person_releases_it() {
    let project = agreed("");
    project.verify(&["hold", "b", "--why", "no key"]).exits(0);
    project.verify(&["status"]).exits(3);
    project.sh("rm -r .verify").gate(&[]).exits(3).says("no key");
    approve(&project, &["b"], "y").exits(0);
    project.gate(&[]).exits(0);
}

#[test]
fn an_approved_path_is_walked_once() {
    let steps = r#"[{ run = "echo >> $OUTSIDE/paid; cat a.txt", stdout = "works" }]"#;
    let project = Project::with_manifest(&path("pay", "approval = 'it costs money'", steps));
    project.working("a").gate(&[]).exits(3);
    approve(&project, &["pay"], "y").exits(0);
    project.sh("verify; verify; touch new").gate(&[]).exits(3);
    assert_eq!(project.count("paid"), 1);
}

#[test]
fn status_believes_neither_stale_nor_damaged_state() {
    let project = agreed("");
    project.sh("verify status; touch new").verify(&["status"]).exits(1);
    act(&project, "rm new; verify status; sub .verify/result-???????? s/E2E/e2e/");
    project.verify(&["status"]).exits(1);
}

#[test]
fn luck_is_not_evidence() {
    let steps =
        r#"[{ run = "echo >> $OUTSIDE/n; test $(( $(wc -l < $OUTSIDE/n) % 2 )) = 0; cat a.txt", stdout = "works" }]"#;
    let project = Project::with_manifest(&path("a", "", steps));
    project.working("a").gate(&[]).exits(1);
    assert_eq!(project.sh("rm -r .verify").gate(&[]).exits(1).feature("a")["status"], "flaky");
    assert_eq!(project.write("new", "").gate(&["--repeat", "2"]).exits(1).feature("a")["status"], "flaky");
}

#[test]
fn a_fall_in_the_number_of_tests_is_held_even_once_committed() {
    let project = agreed("[check.test]\nrun = 'echo \"Ran $(ls *.txt | wc -l) tests in 1s\"'\n");
    act(&project, "touch c.txt; save; verify; rm c.txt; save");
    project.gate(&[]).exits(3).says("fell from 3 to 2");
    approve(&project, &[], "y").exits(0);
    project.gate(&[]).exits(0);
}

#[test]
fn a_flaky_feature_needs_three_walks_whatever_is_edited_until_it_passes_them_all() {
    let steps = r#"[{ run = "echo >> $OUTSIDE/n; test $(wc -l < $OUTSIDE/n) -ne $(cat $OUTSIDE/bad); cat a.txt", stdout = "works" }]"#;
    let project = Project::with_manifest(&path("a", "", steps));
    project.working("a").sh("echo 2 > $OUTSIDE/bad").gate(&["--repeat", "2"]).exits(1);
    assert_eq!(project.sh("touch one; echo 5 > $OUTSIDE/bad").gate(&[]).exits(1).feature("a")["status"], "flaky");
    project.sh("touch two").gate(&[]).exits(0).says("3 walks");
    project.sh("touch three").gate(&[]).exits(0).never_says("walks");
}

#[test]
fn an_approved_path_on_a_fresh_service_stays_proven() {
    let service = "[service.web]\nrun = 'exec python3 -m http.server -b 127.0.0.1 $PORT'\nfresh = true\n";
    let project = Project::with_manifest(
        &(service.to_owned() + &path("pay", "approval = 'it costs'", "[{ get = '/a.txt', contains = 'works' }]")),
    );
    approve(project.working("a"), &["pay"], "y").exits(0);
    let run = project.sh("verify").gate(&[]).exits(0);
    assert_eq!(run.entry("services", "name", "web")["status"], "skipped");
}
