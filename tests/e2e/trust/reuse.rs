//! When a passed check stands, and when it runs again.

use super::{act, agreed};
use crate::harness::{Project, Run, eventually, feature};

fn is_reused(project: &Project, check: &str) -> bool {
    project.gate(&[]).check(check)["reused"] == true
}

#[test]
fn reuse_hits_in_a_rust_project() {
    let project =
        Project::with_manifest(&format!("[check.build]\nrun = 'cargo build --offline'\n{}", feature("a", "")));
    project.write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n").write("src/lib.rs", "");
    project.working("a").gate(&[]).exits(0);
    assert!(is_reused(&project, "build"));
    assert!(!is_reused(project.sh("rm -r target"), "build"));
}

#[test]
fn reuse_hits_in_a_node_project_and_misses_for_every_input() {
    let project = agreed("[check.lint]\nrun = 'mkdir -p node_modules/.cache; date > node_modules/.cache/lint'\n");
    project.sh("echo {} > package.json; mkdir $OUTSIDE/bin; verify");
    let search_path = format!("{}/bin:{}", project.outside.display(), std::env::var("PATH").unwrap());
    let project = project.env("PATH", &search_path);
    project.gate(&[]).exits(0);
    for change in [
        "touch new",
        "touch .env",
        "touch node_modules/ms.js",
        "touch $OUTSIDE/bin/tool; chmod +x $OUTSIDE/bin/tool",
        "sub features.toml s/date/pwd/",
    ] {
        assert!(is_reused(&project, "lint"), "before {change}");
        act(&project, change);
        assert!(!is_reused(&project, "lint"), "{change}");
    }
    project.env("MODE", "other").gate(&[]).says("$MODE changed");
}

#[test]
fn inputs_narrow_the_files_unless_they_match_none() {
    let project =
        agreed("[check.lint]\nrun = 'true'\ninputs = ['a.*']\n[check.typo]\nrun = 'true'\ninputs = ['scr/**']\n");
    assert!(is_reused(project.write("new", ""), "lint"));
    assert!(!is_reused(project.write("a.ignored", ""), "lint"));
    assert!(!is_reused(&project, "typo"));
}

#[test]
fn a_killed_run_resumes_after_its_last_passed_check() {
    let waits = "echo >> $OUTSIDE/began; test -e $OUTSIDE/go || sleep 600";
    let checks = format!("[check.first]\nrun = 'true'\n[check.second]\nrun = '{waits}'\n");
    let project = Project::with_manifest(&(checks + &feature("a", "")));
    let mut run = project.working("a").start(&[]);
    eventually("the second check begins", || project.count("began") == 1);
    run.kill().unwrap();
    Run::wait(run);
    assert!(is_reused(project.sh("touch $OUTSIDE/go"), "first"));
}
