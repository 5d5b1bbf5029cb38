//! Holds, approvals, status, luck, test counts and `prove`.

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
    project.sh("for it in .git/verify/ledger-????????; do echo junk > $it; done").gate(&[]).exits(0).says("set aside");
}

/// The seal is spelt out here so that a change to it, or to the fields, fails.
#[test]
fn a_format_1_ledger_still_opens() {
    let content = r#"{"bases":[["refs/heads/old",{"commit":"41d0a7e","autonomous":null}]],"predates_history":false,"approved":["x"],"holds":{"b":"frozen"},"permits":{"c":"spent","d":{"once":"y"}},"failures":[["f",["a"]]],"test_counts":[["t",{"test":3}]]}"#;
    let project = agreed("");
    let key = blake3::hash(&std::fs::read(project.outside.join("state/verify/key")).unwrap());
    let name = format!("ledger-{}", &blake3::hash(b"features.toml").to_hex()[..8]);
    let seal = blake3::keyed_hash(key.as_bytes(), format!("{name}\0{content}").as_bytes());
    project.write(&format!(".git/verify/{name}"), format!("verify-state 1 {seal}\n{content}"));
    project.gate(&[]).exits(3).says("frozen");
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
fn prove_tells_hollow_paths_from_sound_ones_and_walks_no_held_one() {
    let project = agreed("");
    let reads = |id, file| path(id, "", &format!(r#"[{{ run = "cat {file}.txt", stdout = "works" }}]"#));
    let manifest = [project.read("features.toml"), reads("new", "c"), reads("old", "a"), reads("held", "a")].concat();
    project.working("c").write("features.toml", manifest).sh("verify hold held --why later");
    let found = project.verify(&["prove", "--base", "HEAD", "--json"]).exits(1).json();
    assert_eq!([&found["sound"][0], &found["hollow"][0], &found["not_tried"][0]], ["new", "old", "held"]);
}
