//! Which paths are new, and how often each is challenged.

use super::{findings, rewrite, written_later};
use crate::harness::{Project, path};
use crate::trust::approve;

const COUNTED: &str = "{ run = 'date >> $OUTSIDE/walks' }, { run = 'sh add.sh {{tmp}}' }";

fn sound() -> String {
    path("it", "", &format!("[{COUNTED}, {{ run = 'ls {{{{tmp}}}}', stdout = 'card' }}]"))
}

fn weak(keys: &str) -> String {
    path("it", keys, &format!("[{COUNTED}, {{ run = 'ls', stdout = 'add.sh' }}]"))
}

fn project(manifest: &str) -> Project {
    let project = written_later(manifest);
    project.write("add.sh", "touch $1/card");
    project
}

#[test]
fn a_sound_path_is_challenged_once_whatever_becomes_of_the_code() {
    let project = project(&sound());
    project.gate(&[]).exits(0);
    assert_eq!(project.count("walks"), 3);
    project.write("notes.md", "tidy").commit();
    assert_eq!(findings(&project.gate(&[]).exits(0), "it"), "idle 2 caught");
    assert_eq!(project.count("walks"), 4);
}

#[test]
fn a_miss_stands_until_the_code_changes() {
    let project = project(&sound());
    project.write("add.sh", "touch $OUTSIDE/card").write("features.toml", sound().replace("{{tmp}}", "$OUTSIDE"));
    project.gate(&[]).exits(1).says("missed `idle`");
    project.gate(&[]).exits(1).says("missed `idle`");
    assert_eq!(project.count("walks"), 4);
    project.write("notes.md", "tidy").gate(&[]).exits(1).says("missed `idle`");
    assert_eq!(project.count("walks"), 7);
}

#[test]
fn committing_first_hides_nothing() {
    let project = project(&path("it", "criteria = 'A card can be added'", "[]"));
    project.commit();
    project.gate(&[]).exits(1);
    rewrite(&project, &weak("criteria = 'A card can be added'")).commit();
    project.gate(&[]).exits(1).says("missed `idle`");
    project.write("notes.md", "tidy").commit();
    project.sh("rm -r .verify; git switch -qc other").gate(&[]).exits(1).says("missed `idle`");
    // Nor does a better path that is never committed.
    rewrite(
        &project,
        &weak("criteria = 'A card can be added'").replace("}]", "}, { run = 'ls {{tmp}}', stdout = 'card' }]"),
    );
    project.gate(&[]).exits(0);
    project.sh("git checkout -q features.toml").gate(&[]).exits(1).says("missed `idle`");
}

#[test]
fn an_agreed_path_stands_until_someone_asks() {
    let project = project(&weak(""));
    project.commit();
    assert_eq!(findings(&project.gate(&[]).exits(0), "it"), "");
    project.verify(&["prove", "--all"]).exits(1).says("missed `idle`: without step 2");
    project.gate(&[]).exits(0);
    project.gate(&["--base", "HEAD~"]).exits(1).says("missed `idle`");
}

#[test]
fn a_path_from_the_default_branch_is_agreed() {
    let project = project(&sound());
    project.commit();
    project.gate(&[]).exits(0);
    rewrite(&project, &(sound() + &weak("").replace("\"it\"", "\"theirs\""))).commit();
    project.sh("git remote add origin $OUTSIDE/origin; git update-ref refs/remotes/origin/main HEAD");
    assert_eq!(findings(&project.gate(&[]).exits(0), "theirs"), "");
}

#[test]
fn only_a_person_waives_a_challenge_of_an_agreed_feature() {
    let project = project(&path("it", "criteria = 'It lists'", "[]"));
    project.commit();
    rewrite(&project, &weak("criteria = 'It lists'\nwaive = 'idle'")).gate(&[]).exits(3).says("`waive` changed");
    approve(&project, &[], "y").exits(0);
    project.gate(&[]).exits(0).says("3 steps, waived idle, tree");
    project.commit();
    rewrite(&project, &weak("criteria = 'It lists'"))
        .gate(&[])
        .exits(1)
        .says("missed `idle`")
        .never_says("`waive` changed");
}

#[test]
fn a_miss_in_a_change_that_awaits_approval_is_held_and_still_stands_after_it() {
    let project = project(&sound());
    project.commit();
    let held = rewrite(&project, &weak("")).gate(&[]).exits(3).says("missed `idle`: without step 2");
    assert_eq!(held.feature("it")["status"], "held");
    approve(&project, &[], "y").exits(0);
    assert_eq!(project.gate(&[]).exits(1).says("missed `idle`").feature("it")["status"], "unproven");
}

#[test]
fn pushing_to_the_default_branch_hides_nothing_either() {
    let project = project(&sound());
    project.commit();
    project.sh("git init -q --bare $OUTSIDE/origin; git remote add origin $OUTSIDE/origin; git push -q origin main");
    project.gate(&[]).exits(0);
    rewrite(&project, &(sound() + &weak("").replace("\"it\"", "\"ours\""))).commit();
    assert_eq!(findings(&project.sh("git push -q origin main").gate(&[]).exits(1), "ours"), "idle 2 missed");
}
