//! Annotations and the job summary.

use crate::harness::{Project, Run, feature, path};

fn in_actions(project: Project) -> Project {
    let summary = project.outside.join("summary").display().to_string();
    project.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", &summary)
}

fn commands(run: &Run) -> Vec<&str> {
    run.stdout.lines().chain(run.stderr.lines()).filter(|line| line.trim_start().starts_with("::")).collect()
}

#[test]
fn a_failure_is_annotated_at_its_line_from_the_top_of_the_repository() {
    let project = in_actions(Project::new());
    project
        .write("web, v2/features.toml", feature("good", "") + &feature("bad", ""))
        .write("web, v2/good.txt", "works");
    let run = project.gate(&["--features", "web, v2", "--base", &project.commit()]).exits(1);
    let [annotation] = commands(&run)[..] else { panic!("{run}") };
    assert!(annotation.starts_with("::error file=web%2C v2/features.toml,line=8,title=feature bad failed::"), "{run}");
    let summary = project.mark("summary");
    assert!(summary.starts_with("### verify: failed"), "{summary}");
    assert!(summary.find("| failed | feature bad").unwrap() < summary.find("| passed | feature good | E2E:").unwrap());
}

#[test]
fn the_products_output_is_neither_a_command_nor_markup() {
    let project = in_actions(Project::with_manifest(&path("a", "", "[{ run = 'cat out', stdout = '<b>|@ann' }]")));
    project.write("out", "one\n::warning::two\n<img> | @bob\n");
    let run = project.verify(&["--base", &project.commit()]).exits(1);
    assert_eq!(commands(&run).len(), 1, "{run}");
    let summary = project.mark("summary");
    assert!(!summary.contains(['<', '@']) && summary.trim().lines().count() == 5, "{summary}");
}

#[test]
fn a_pass_has_only_a_summary_and_an_error_is_annotated() {
    let project = in_actions(Project::with_manifest(&feature("a", "")));
    let base = project.working("a").commit();
    assert!(commands(&project.verify(&["--base", &base]).exits(0)).is_empty());
    assert!(project.mark("summary").starts_with("### verify: done"));
    project.write("features.toml", "[[feature").verify(&["--base", &base]).exits(2).says("::error title=verify::");
}

#[test]
fn elsewhere_there_are_no_annotations() {
    assert!(commands(&Project::with_manifest(&feature("a", "")).verify(&[]).exits(1)).is_empty());
}
