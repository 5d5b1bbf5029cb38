//! `require = "stored"` and `"shared"`, which hold for agreed paths too.

use super::{BOARD, rewrite, with_a_browser, written_later};
use crate::harness::{Project, path};

const KEEP: &str = "{ open = '/' }, { fill = 'Card', with = '{{unique}}' }, { click = 'Keep' }";
const RESTART: &str = "{ restart = 'web' }, { reload = true }, SEE";
const AS_BOB: &str = "{ as = 'bob' }, { open = '/' }";

fn agreed(manifest: &str) -> Project {
    let project = written_later(manifest);
    project.commit();
    project
}

fn the_browsers_own_copy_does_not_count(browser: &str) {
    let stored = path("stored", "", &format!("[ADD, {RESTART}]"));
    // The service does send another text with the same unique part.
    let milk = |steps: &str| steps.replace("SEE", super::SEE).replace("{{unique}}", "Milk {{unique}}");
    let kept = path("kept", "", &format!("[ADD, {}, {}]", milk(KEEP), milk(RESTART)));
    let project = agreed(&format!("[settings]\nrequire = ['browser', 'stored']\n{BOARD}{stored}{kept}"));
    let run = with_a_browser(&project, &["--browser", browser]).exits(1);
    assert_eq!(run.feature("stored")["status"], "passed");
    assert_eq!(run.feature("kept")["status"], "unproven");
    run.says("no service sent the text that step 9 saw after the restart");
}

#[test]
fn stored_means_stored_by_the_service_in_chromium() {
    the_browsers_own_copy_does_not_count("chromium");
}

#[test]
fn stored_means_stored_by_the_service_in_firefox() {
    the_browsers_own_copy_does_not_count("firefox");
}

#[test]
fn data_in_memory_cannot_get_round_the_restart() {
    let without = path("without", "require = 'stored'", "[ADD, { reload = true }, SEE]");
    let with = path(
        "with",
        "require = 'stored'",
        &format!("[ADD, {}]", RESTART.replace("SEE", "{ see = '{{unique}}', timeout = 1 }")),
    );
    let run = with_a_browser(&agreed(&format!("{BOARD}{without}{with}")).env("FLAW", "memory"), &[]).exits(1);
    assert_eq!(run.feature("with")["failure"]["step"], 6);
    run.says("give the product a `{{unique}}` text, `restart` its service");
}

#[test]
fn shared_means_that_another_person_sees_it() {
    let shared = path("shared", "require = 'shared'", &format!("[ADD, {AS_BOB}, SEE]"));
    let private = path("private", "require = 'shared'", &format!("[{KEEP}, SEE, {AS_BOB}, {{ see = 'Board' }}]"));
    let run = with_a_browser(&agreed(&format!("{BOARD}{shared}{private}")), &[]).exits(1);
    assert_eq!(run.feature("shared")["status"], "passed");
    assert!(run.feature("private")["reason"].as_str().unwrap().contains("go on `as` another person"));
}

#[test]
fn more_may_be_required_and_less_is_held() {
    let steps = "[{ run = 'touch {{tmp}}/{{unique}}' }, { as = 'bob' }, { run = 'ls {{tmp}}', stdout = '{{unique}}' }]";
    let project = agreed(&path("it", "require = 'stored'", steps));
    rewrite(&project, &path("it", "require = ['shared', 'stored']", steps)).gate(&[]).exits(0);
    rewrite(&project, &path("it", "require = 'shared'", steps)).gate(&[]).exits(3).says("`require` changed");
}
