//! `--shard` and `verify merge`.

use crate::harness::{Project, Run, feature};

fn project(head: &str, extra_of_c: &str) -> Project {
    let project =
        Project::with_manifest(&[head, &feature("a", ""), &feature("b", ""), &feature("c", extra_of_c)].concat());
    project.working("a b c");
    project
}

/// Runs one shard of two, and gives the path of its report.
fn shard(project: &Project, number: u8) -> String {
    let report = project.outside.join(format!("{number}.json"));
    std::fs::write(&report, project.gate(&["--fresh", "--shard", &format!("{number}/2")]).stdout).unwrap();
    report.display().to_string()
}

fn merge_both(project: &Project) -> Run {
    project.gate(&["merge", &shard(project, 1), &shard(project, 2)])
}

#[test]
fn shards_are_done_only_together() {
    let project = project("", "");
    let first = shard(&project, 1);
    let second = shard(&project, 2);
    assert!(project.mark("1.json").contains("partial"));
    project.gate(&["merge", &first, &first]).exits(1).says("no shard walked b");
    let merged = project.gate(&["merge", &second, &first, "--junit", "all.ignored"]).exits(0);
    assert_eq!(merged.json()["verdict"], "done");
    assert_eq!(project.read("all.ignored").matches("<testcase").count(), 3);
}

#[test]
fn shards_of_different_code_prove_nothing() {
    let project = project("", "");
    let first = shard(&project, 1);
    let second = shard(project.write("new.txt", ""), 2);
    project.gate(&["merge", &first, &second]).exits(1).says("different code").never_says("E2E:");
}

#[test]
fn one_shards_failure_or_hold_is_the_verdict() {
    let failing = project("", "");
    assert_eq!(merge_both(failing.write("b.txt", "broken")).exits(1).feature("b")["status"], "failed");
    assert_eq!(merge_both(&project("", "approval = 'It costs money'")).exits(3).feature("c")["status"], "held");
    let passes_once = project("[check.once]\nrun = 'mkdir \"$OUTSIDE/once\"'\n", "");
    assert_eq!(merge_both(&passes_once).exits(1).never_says("E2E:").check("once")["status"], "failed");
}

#[test]
fn a_feature_that_needs_one_of_another_shard_is_still_covered() {
    merge_both(&project("", "needs = 'b'")).exits(0);
}

#[test]
fn what_is_no_report_or_no_shard_is_an_error() {
    let project = project("", "");
    project.write("other.ignored", r#"{"verdict": "done"}"#);
    project.gate(&["merge", &shard(&project, 1), "other.ignored"]).exits(2).says("is not a report");
    for bad in ["0/2", "3/2", "half"] {
        project.verify(&["--shard", bad]).exits(2);
    }
}

#[test]
fn a_report_with_a_time_that_cannot_be_is_refused() {
    let project = project("", "");
    let mut report = project.gate(&[]).json();
    for seconds in [-1.0, 1e300] {
        report["seconds"] = seconds.into();
        project.write("shard.ignored", report.to_string());
        project.verify(&["merge", "shard.ignored"]).exits(2).says("it says that something took");
    }
}
