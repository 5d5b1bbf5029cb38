//! `verify try --keep`.

use super::{ADD, FILL, Notes, OPEN, SEE, SERVICE, WISH};

#[test]
fn what_was_tried_becomes_the_path_word_for_word_and_only_the_gate_proves_it() {
    let notes = Notes::new();
    notes.attempt(&["--keep", "add"]).exits(2).says("nothing to keep");
    notes.attempt(&[OPEN, FILL, ADD]).exits(0);
    notes.attempt(&["--keep", "add"]).exits(0).says("it is still unproven");

    notes.attempt(&["reload = true", SEE]).exits(0).never_says("earlier");
    notes.attempt(&["--keep", "add"]).exits(0).says("kept 5 steps as the feature `add`").never_says("unproven");

    let steps = [OPEN, FILL, ADD, "reload = true", SEE].map(|step| format!("  {{ {step} }},\n")).concat();
    assert_eq!(notes.read("features.toml"), format!("{SERVICE}{WISH}steps = [\n{steps}]\n"));
    notes.verify(&["status"]).exits(1);
    notes.verify(&[]).exits(0).says("E2E: browser, 5 steps, caught");
    notes.attempt(&[OPEN]).exits(0).never_says("earlier");
    assert_eq!(notes.path(), [OPEN]);
}

#[test]
fn a_path_that_goes_on_from_another_has_its_steps_and_keys_but_not_its_claims() {
    let first = "[[feature]]\nid = 'a'\nallow = ['teapot']\ncriteria = ['A']\nsteps = [{ run = 'echo A', stdout = 'A', proves = 1 }]\n";
    let notes = Notes::with(first);

    notes.attempt(&["--from", "a", "run = 'echo B'", "--keep", "b"]).exits(0).says("the new feature `b`");

    let second = "\n[[feature]]\nid = \"b\"\nallow = ['teapot']\nsteps = [\n  { run = 'echo A', stdout = 'A' },\n  { run = 'echo B' },\n]\n";
    assert_eq!(notes.read("features.toml"), format!("{SERVICE}{first}{second}"));
}

#[test]
fn it_names_the_steps_that_it_replaces_and_keeps_the_files_line_ends() {
    let notes = Notes::new();
    let manifest = "[[feature]]\r\nid = 'a'\r\nsteps = [\r\n  { run = 'true' }, # Why\r\n  { run = 'false' },\r\n]\r\n";
    notes.write("features.toml", manifest);

    notes
        .attempt(&["--from", "a:1", "run = 'echo'", "--keep", "a"])
        .exits(0)
        .says("it no longer has { run = 'false' }");

    assert_eq!(notes.read("features.toml"), manifest.replace("false", "echo"));
}

#[test]
fn a_result_that_would_not_be_valid_changes_nothing() {
    let notes = Notes::new();

    notes.attempt(&["run = 'echo A', stdout = 'A', proves = 2"]).exits(0);
    notes.attempt(&["--keep", "add"]).exits(2).says("nothing was changed").says("`proves = 2`");

    assert_eq!(notes.git(&["status", "--short"]), "");
}

#[test]
fn steps_that_were_kept_do_not_replace_another_features_path() {
    let notes =
        Notes::with(&format!("{WISH}[[feature]]\nid = 'greet'\nsteps = [{{ run = 'echo Hi', stdout = 'Hi' }}]\n"));
    notes.attempt(&["run = 'echo A', stdout = 'A'", "--keep", "add"]).exits(0);
    let before = notes.read("features.toml");

    notes.attempt(&["--keep", "greet"]).exits(2).says("these steps were kept as `add`");

    assert_eq!(notes.read("features.toml"), before);
    notes.attempt(&["--keep", "gret"]).exits(0).says("did you mean `greet`?");
}
