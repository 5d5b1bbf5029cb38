//! The built-in verifiers on real projects, overrides, and a project's own verifiers.

use super::{app_with, statuses};
use crate::harness::Project;

/// It passes with one test, and fails once `file` has `edit` made to skip that test.
#[track_caller]
fn assert_judges(project: &Project, checks: &str, file: &str, edit: (&str, &str)) {
    let run = project.gate(&[]).exits(0);
    assert_eq!((&*statuses(&run, "checks"), run.check("test")["tests"].as_u64()), (checks, Some(1)));
    project.write(file, project.read(file).replace(edit.0, edit.1)).gate(&[]).exits(1).says("it ran no test");
}

#[test]
fn rust() {
    let project = app_with("verifiers = ['rust']");
    project.write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]");
    project.write("src/lib.rs", "#[test] fn sells() {}").sh("cargo generate-lockfile --offline");
    assert_judges(&project, "build:passed typecheck:passed test:passed", "src/lib.rs", ("fn", "#[ignore] fn"));
}

#[test]
fn node() {
    let project = app_with("verifiers = ['node']").env("npm_config_update_notifier", "false");
    project.write("package.json", r#"{"scripts": {"lint": "node --check server.js", "test": "node --test"}}"#);
    project.write("shop.test.js", "require('node:test').test('sells', () => {})");
    assert_judges(&project, "lint:passed test:passed", "shop.test.js", (".test(", ".skip("));
}

#[test]
fn python() {
    let project = app_with("verifiers = ['python']");
    project.write("test_shop.py", "import unittest\nclass Shop(unittest.TestCase):\n  def test_sells(self): pass");
    assert_judges(&project, "build:passed test:passed", "test_shop.py", ("pass", "self.skipTest('later')"));
    let run = project.write("unused.py", "def (").gate(&[]).exits(1).says("unused.py");
    assert_eq!(run.check("build")["status"], "failed");
}

#[test]
fn go() {
    let source = "package shop\nimport \"testing\"\nfunc TestSells(t *testing.T) {}";
    for folder in [".", "shop"] {
        let project = app_with("verifiers = ['go']");
        let file = format!("{folder}/shop_test.go");
        project.write(&format!("{folder}/go.mod"), "module shop\ngo 1.18").write(&file, source);
        project.write(&format!("{folder}/shop.go"), "package shop");
        if folder != "." {
            project.write("go.work", "go 1.18\nuse ./shop");
        }
        assert_judges(&project, "build:passed typecheck:passed test:passed", &file, ("{}", "{ t.Skip() }"));
    }
}

/// Two stacks of the project's own. The tests of `jam` fail.
fn with_own_stacks(manifest: &str) -> Project {
    let project = app_with(manifest);
    project.write("verifiers/jam.toml", "[[check.test]]\nrun = 'false'").write(
        "verifiers/tea.toml",
        r"recognise = ['*.txt']
        [[check.build]]
        run = 'true'
        [[check.lint]]
        file = ['tea.lint']
        run = 'false'
        [[check.test]]
        run = 'echo brewed ${CUPS:-3} cups | cat'
        [[runner]]
        name = 'kettle'
        ran = ['^brewed (\d+) cups']",
    );
    project
}

#[test]
fn a_folder_adds_a_stack_and_the_report_says_what_was_left_out() {
    let run = with_own_stacks("verifiers = ['tea']").gate(&[]).exits(0).says("left out lint");
    assert_eq!(run.check("test")["tests"], 3);
}

#[test]
fn a_verifier_must_exist_suit_the_project_and_be_sound() {
    app_with("verifiers = ['nod']").verify(&[]).exits(2).says("did you mean `node`?");
    app_with("verifiers = ['rust']").verify(&[]).exits(2).says("no Cargo.toml");
    app_with("").write("verifiers/tea.toml", "\nrecognize = []").verify(&[]).exits(2).says("verifiers/tea.toml:2");
}

#[test]
fn the_manifest_overrides_a_check_or_some_of_its_keys() {
    with_own_stacks("verifiers = ['jam']\n[check.test]\nrun = 'ls'").gate(&[]).exits(0);
    with_own_stacks("verifiers = ['tea']\n[check.test]\nenv = { CUPS = 0 }").gate(&[]).exits(1).says("ran no test");
}

#[test]
fn several_verifiers_keep_all_their_checks() {
    for adjustment in ["", "[check.test]\ntimeout = '20m'", "[check.tea-test]\nrun = 'ls'"] {
        let run = with_own_stacks(&format!("verifiers = ['tea', 'jam']\n{adjustment}")).gate(&[]).exits(1);
        assert_eq!(statuses(&run, "checks"), "tea-build:passed tea-test:passed jam-test:failed");
    }
}

#[test]
fn the_report_says_when_one_check_replaces_several() {
    let project = with_own_stacks("verifiers = ['tea', 'jam']\n[check.test]\nrun = 'ls'");
    project.verify(&[]).exits(0).says("left out tea-test, jam-test: `[check.test]` replaces it");
}

#[test]
fn a_vue_project_is_checked_with_its_own_compiler() {
    let project = app_with("verifiers = ['node']");
    project.write("package.json", r#"{"devDependencies": {"vue-tsc": "3"}}"#);
    project.write("tsconfig.json", r#"{"files": [], "references": [{"path": "./tsconfig.app.json"}]}"#);
    project
        .write("node_modules/.bin/vue-tsc", "#!/bin/sh\necho $@ > $OUTSIDE/arguments")
        .sh("chmod +x node_modules/.bin/*");
    project.gate(&[]).exits(0);
    assert_eq!(project.mark("arguments"), "-b\n");
}
