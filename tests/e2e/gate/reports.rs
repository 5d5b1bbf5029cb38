//! The terminal, JSON and JUnit reports, and what a run stores.

use super::{WEB, app, app_with, features};
use crate::harness::{Project, feature, path};

#[test]
fn a_failure_says_where_what_was_expected_what_was_seen_and_what_the_service_logged() {
    let run = app(&(WEB.to_owned() + &features(["{ get = '/' },\n{ get = '/broken', status = 201 }"]))).verify(&[]);
    let run = run.exits(1).says("step 2").says("features.toml:7").says("expected: 201").says("seen: 500");
    run.says("| the ledger is locked");
}

#[test]
fn a_service_is_quoted_only_for_what_it_logged_during_the_path() {
    let service = "[service.web]\nrun = 'echo Starting up; exec node server.js'\n";
    let project = app(&(service.to_owned() + &features(["{ get = '/', contains = 'Diary' }"])));
    project.verify(&[]).exits(1).never_says("Starting up");
    assert!(project.read(".verify/run/logs/service-web.log").contains("Starting up"));
}

#[test]
fn every_report_shows_the_writes_and_refusals_before_a_failure() {
    let steps = "{ get = '/visits' }, { post = '/notes', body = 'a' }, { get = '/broken', status = 500 },
        { get = '/', contains = 'Diary' }";
    let project = app(&(WEB.to_owned() + &features([steps]))).env("GITHUB_ACTIONS", "true");
    let run = project.verify(&["--junit", "junit.ignored", "--html", "html.ignored"]).exits(1);
    for text in [&run.stdout, &run.stderr, &project.read("junit.ignored")] {
        assert!(text.contains("step 2: POST /notes 201") && text.contains("step 3: GET /broken 500: "), "{text}");
        assert!(!text.contains("/visits"), "{text}");
    }
    assert!(project.read("html.ignored").contains("visits</code>"));
}

#[test]
fn a_request_that_outlasts_its_step_is_listed_as_unanswered() {
    let project = app(&(WEB.to_owned() + &features(["{ get = '/silent', contains = 'x', timeout = '200ms' }"])));
    project.verify(&[]).exits(1).says("step 1: GET /silent got no answer");
}

#[test]
fn json_is_one_object_whatever_commands_print() {
    let manifest = format!("[check.x]\nrun = 'echo noise'\n{}{}", feature("a", ""), feature("broken", ""));
    let run = app(&manifest).gate(&[]).exits(1);
    let tree = run.json()["fingerprint"].as_str().unwrap()[..8].to_owned();
    assert_eq!(run.feature("a")["evidence"], format!("E2E: command, 1 step, tree {tree}"));
    assert_eq!(run.feature("broken")["failure"]["step"], 1);
    assert_eq!(run.check("x")["reused"], false);
    assert!(run.json()["contract"].is_array());
}

#[test]
fn junit_names_each_case_and_survives_any_output() {
    let manifest = format!(
        "[check.x]\nrun = 'true'\n{}{}",
        feature("a", ""),
        path("<odd>", "", "[{ run = 'cat odd', stdout = 'x' }]")
    );
    let project = app(&manifest);
    project
        .write("odd", b"]]\x1b[1m> ]]]>> <a>&amp \x00\x0b \xef\xbf\xbf \xc3")
        .gate(&["--junit", "out/junit.ignored"])
        .exits(1);
    let xml = project.read("out/junit.ignored");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let child = |case: &str, tag: &str| {
        let case = document.descendants().find(|it| it.has_tag_name("testcase") && it.attribute("name") == Some(case));
        case.unwrap().children().find(|it| it.has_tag_name(tag)).map(|it| it.text().unwrap_or_default().to_owned())
    };
    assert_eq!(child("x", "failure"), None);
    assert!(child("a", "system-out").unwrap().starts_with("E2E:"));
    assert!(child("<odd>", "failure").unwrap().contains("<a>&amp"));
}

#[test]
fn junit_is_red_whenever_the_exit_code_is() {
    for manifest in ["not toml", "[[feature]]\nid = 'vague'", "[[feature]]\nid = 'prose'\ncriteria = ['It sells']"] {
        let project = app(manifest);
        assert_ne!(project.gate(&["--junit", "junit.ignored"]).code, 0);
        let xml = project.read("junit.ignored");
        let document = roxmltree::Document::parse(&xml).unwrap();
        assert!(document.descendants().any(|it| it.has_tag_name("failure") || it.has_tag_name("error")), "{xml}");
    }
}

#[test]
fn a_flood_of_output_gives_a_short_report_and_a_log_of_bounded_size() {
    let project = app_with("[check.x]\nrun = 'seq 3000000; cat a.txt; false'");
    let run = project.gate(&[]).exits(1);
    let log = project.read(run.check("x")["failure"]["logs"][0]["path"].as_str().unwrap());
    assert!(log.starts_with("1\n") && log.ends_with("works\n") && log.len() < 10 << 20);
    assert!(project.verify(&[]).says("| works").stdout.len() < 4000);
}

#[test]
fn many_failures_give_a_short_report() {
    let run = app(&features(["{ file = 'missing', contains = 'x', timeout = '1ms' }"; 200])).verify(&[]).exits(1);
    assert!(run.stdout.len() + run.stderr.len() < 12_000, "{run}");
    run.says("200 failed");
}

#[test]
fn a_run_leaves_the_work_tree_clean() {
    let project = app_with("[check.x]\nrun = 'echo logged'");
    project.commit();
    project.gate(&[]).exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_mistyped_option_leaves_no_earlier_green_report() {
    let project = Project::with_manifest(&feature("a", ""));
    project.working("a").verify(&["--junit", "report.ignored"]).exits(0);
    project.verify(&["--shard", "9/2", "--junit=report.ignored"]).exits(2).says("a shard is K/N");
    assert!(project.read("report.ignored").contains("this run has not finished"));
}
