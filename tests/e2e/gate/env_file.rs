//! `env_file`.

use crate::harness::{Project, path};

fn project(tables: &str) -> Project {
    let steps = "[{ run = 'cat', stdin = 'key {{env.SHOP_KEY}}', stdout = { matches = 'key from.the.file' } }]";
    let project = Project::with_manifest(&format!("settings.env_file = '.env'\n{tables}\n{}", path("a", "", steps)));
    project.write(".env", "OTHER=1\nexport SHOP_KEY='from-the-file'\n");
    project
}

#[test]
fn the_file_is_read_and_the_real_environment_wins() {
    project("").verify(&[]).exits(0);
    project("").env("SHOP_KEY", "from-the-shell").verify(&[]).exits(1).says("key ***").never_says("from-the-shell");
}

#[test]
fn its_values_are_masked() {
    let project = project("");
    project.write(".env", "SHOP_KEY=hunter-two").verify(&["-vv"]).exits(1).says("key ***").never_says("hunter-two");
    project.sh("! grep -r hunter-two .verify");
}

#[test]
fn a_missing_file_matters_only_if_the_variable_is_missing_too() {
    let project = project("");
    project.sh("rm .env").verify(&[]).exits(2).says("SHOP_KEY is not set in the environment or in .env");
    project.env("SHOP_KEY", "from.the.file").verify(&[]).exits(0);
}

#[test]
fn a_check_is_not_reused_once_its_value_has_changed() {
    let project = project("[check.lint]\nrun = 'test {{env.MODE}} = strict'\ninputs = ['.gitignore']");
    project.sh("echo MODE=strict >> .env").verify(&[]).exits(0);
    assert_eq!(project.gate(&[]).exits(0).check("lint")["reused"], true);
    assert_eq!(project.sh("echo MODE=lax >> .env").gate(&[]).exits(1).check("lint")["status"], "failed");
}

#[test]
fn an_automatic_commit_leaves_out_the_file_and_copies_of_its_values() {
    let project = project("");
    project.write("features.toml", project.read("features.toml").replace("'.env'", "'local.cfg'")).commit();
    project.sh("mv .env local.cfg; echo from-the-file > notes.txt; echo work > code.txt");
    project.verify(&["checkpoint"]).exits(0);
    let files = project.git(&["ls-files"]);
    assert!(files.contains("code.txt") && !files.contains("local.cfg") && !files.contains("notes.txt"), "{files}");
}
