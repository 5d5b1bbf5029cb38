//! The apps in `examples/`, each judged in a copy.

use super::in_repository;
use crate::harness::Project;

fn copy_of(example: &str) -> Project {
    let folder = in_repository("examples").join(example);
    let project = Project::new().env("EXAMPLE", folder.to_str().unwrap());
    project.sh(r#"tar -C "$EXAMPLE" --exclude target --exclude .verify -cf - . | tar -xf -"#).commit();
    project
}

#[track_caller]
fn is_done(example: &str) {
    let project = copy_of(example);
    let run = project.gate(&[]).exits(0);
    assert_eq!(run.json()["verdict"], "done", "{run}");
    assert!(run.check("test")["tests"].as_u64() > Some(0), "{run}");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn notes() {
    is_done("notes");
}

#[test]
fn bookmarks_api() {
    is_done("bookmarks-api");
}

#[test]
fn tally() {
    is_done("tally");
}

#[test]
fn broken_notes_fail_while_their_unit_tests_pass() {
    let run = copy_of("notes").env("BROKEN", "1").gate(&[]).exits(1).says("uncaught exception");
    assert_eq!(run.check("test")["status"], "passed");
    assert_eq!(run.feature("add-note")["status"], "failed");
    assert_eq!(run.feature("delete-note")["status"], "blocked");
}

#[test]
fn the_readmes_weak_path_is_caught_in_its_words_and_its_mended_one_stands() {
    let readme = std::fs::read_to_string(in_repository("README.md")).unwrap();
    let block = |kind: &str| readme.split(&format!("```{kind}\n")).nth(1).unwrap().split("```").next().unwrap();
    let project = copy_of("notes").env("NOTES_FILE", "notes.ignored");
    project.sh("git rm -q features.toml; git commit -q --amend -m code");
    let mut run = project.write("features.toml", block("toml")).verify(&[]).exits(1);
    for line in block("console").lines().skip(1) {
        run = run.says(line.trim_end_matches('…'));
    }
    let mended = block("toml").replace(r#"{ see = "Notes" }"#, r#"{ reload = true }, { see = "Milk {{unique}}" }"#);
    project
        .write("features.toml", mended)
        .verify(&[])
        .exits(0)
        .says("E2E: browser, 5 steps, caught idle + refused + lost");
}
