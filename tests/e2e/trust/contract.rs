//! The contract in a whole run, and on work trees that git sees in its own way. Its tables are unit tests.

use super::{act, agreed};
use crate::harness::{Project, feature};

#[test]
fn a_weaker_path_or_check_is_held_though_all_passes_and_a_stronger_one_is_not() {
    let project = agreed("[check.lint]\nrun = 'true || sh lint.sh'\n");
    act(&project, "echo 'eslint .' > lint.sh; save");
    project.gate(&["--base", "HEAD"]).exits(0);
    act(&project, "weaken; echo true > lint.sh");
    let run = project.gate(&["--base", "HEAD"]).exits(3).says("step 1 changed since").says("script lint.sh");
    assert_eq!(run.feature("b")["status"], "passed");
    act(&project, r#"git reset -q --hard; sub features.toml 's/stdout = "works"/&, not_contains = "oops"/'"#);
    project.gate(&["--base", "HEAD"]).exits(0);
}

#[test]
fn a_file_that_git_calls_unchanged_is_unchanged() {
    let project = Project::with_manifest(&format!("[settings]\nprotect = ['golden.txt']\n{}", feature("a", "")));
    project.working("a").write("golden.txt", "one\r\ntwo\r\n").commit();
    project.write(".gitattributes", "* text=auto\n").gate(&[]).exits(0);
    project.write("golden.txt", "one\r\nten\r\n").gate(&[]).exits(3).says("protected file golden.txt");
}

#[test]
fn a_sparse_checkout_has_deleted_nothing_and_its_mark_alone_hides_no_deletion() {
    let project =
        Project::with_manifest(&format!("[check.lint]\nrun = 'true || sh other/lint.sh'\n{}", feature("a", "")));
    project
        .working("a")
        .write("other/a.test.js", "it('adds', () => assert(add()))")
        .write("other/lint.sh", "make lint")
        .commit();
    project.sh("git sparse-checkout set nothing; test ! -e other").gate(&[]).exits(0);
    project.sh("git sparse-checkout disable; git update-index --skip-worktree other/a.test.js; rm other/a.test.js");
    project.gate(&[]).exits(3).says("test file other/a.test.js");
}

#[test]
fn switching_a_linter_off_for_a_whole_file_is_held_and_for_one_line_is_not() {
    let project = agreed("[check.lint]\nrun = 'true'\n");
    project.write("shop.py", "import os\n").commit();
    project.write("shop.py", "import os  # noqa\n").gate(&[]).exits(0);
    project.write("shop.py", "# ruff: noqa\nimport os\n").commit();
    project.verify(&[]).exits(3).says("source file shop.py").says("new blanket suppression").says("# ruff: noqa");
}

#[test]
fn a_new_fixture_and_a_new_skipped_test_are_free_and_deselecting_is_held() {
    let project = agreed("[check.lint]\nrun = 'true'\n");
    project.write("test_a.py", "def test_a():\n    assert a()\n").commit();
    project.sh(r"printf '@pytest.mark.skip\ndef test_later():\n    pass\n' >> test_a.py");
    project.write("conftest.py", "@pytest.fixture\ndef cart():\n    return []\n").gate(&[]).exits(0);
    project.write("conftest.py", "def pytest_collection_modifyitems(items):\n    items.clear()\n");
    project.verify(&[]).exits(3).says("it can steer the tests with `def pytest_collection_modifyitems");
}
