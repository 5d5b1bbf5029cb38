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
fn work_on_a_path_runs_only_the_checks_that_read_the_manifest() {
    let checks = "[check.build]\nrun = 'true'
        [check.declared]\nrun = 'true'\ninputs = ['**']
        [check.words]\nrun = 'sh words.sh'\n";
    let project = Project::with_manifest(&(checks.to_owned() + &feature("a", "")));
    project.write("words.sh", "! grep -rq --exclude-dir='.?*' 'mis[p]elt' .").working("a b").commit();
    project.gate(&[]).exits(0);

    let additions = feature("b", "") + "# A flow\n[flow.read]\nsteps = [{ run = 'cat a.txt' }]\n";
    project.write("features.toml", project.read("features.toml") + &additions);
    project.verify(&["status"]).exits(1);
    let run = project.gate(&[]).exits(0);
    assert_eq!(run.check("build")["reused"], true);
    assert_eq!(run.check("declared")["rerun"], "features.toml changed");
    assert_eq!(run.check("words")["rerun"], "features.toml changed");

    let run = project.sh("echo '# mis''pelt' >> features.toml").gate(&[]).exits(1);
    assert_eq!(run.check("words")["status"], "failed");
}

#[test]
fn any_other_edit_to_the_manifest_runs_a_check_again() {
    let project = agreed("[check.build]\nrun = 'true'\n");
    for table in ["[settings]\ntimeout = '9s'", "[check.lint]\nrun = 'true'"] {
        let run = project.write("features.toml", project.read("features.toml") + table + "\n").gate(&[]);
        assert_eq!(run.check("build")["rerun"], "features.toml changed outside its features and flows", "{table}");
    }
}

#[test]
fn a_check_that_wrote_the_manifest_runs_again_when_that_is_edited() {
    let project = agreed("[check.format]\nrun = 'touch features.*'\n");
    let run = project.sh("verify; echo '# A comment' >> features.toml").gate(&[]);
    assert_eq!(run.check("format")["rerun"], "features.toml changed");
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

#[test]
fn a_link_out_of_the_repository_is_followed_even_round_in_a_circle() {
    let project = agreed("[check.build]\nrun = 'test ! -e node_modules/lib/bad'\n");
    project.sh(r#"mkdir node_modules $OUTSIDE/lib; ln -s $OUTSIDE/lib node_modules; ln -s . $OUTSIDE/lib/self; ln -s "$PWD" $OUTSIDE/lib/app; verify"#);
    assert!(is_reused(&project, "build"));
    let run = project.sh("touch $OUTSIDE/lib/bad").gate(&[]).exits(1);
    assert_eq!(run.check("build")["rerun"], "node_modules/lib/bad changed");
}

#[test]
fn what_a_check_wrote_must_be_as_it_left_it_whatever_its_inputs() {
    for output in ["out.ignored", "out.txt"] {
        let project = agreed(&format!(
            "[check.compile]\nrun = 'test {output} -nt a.txt || cp a.txt {output}'\ninputs = ['a.txt']\n"
        ));
        // A run that finds its output up to date has not written it, and depends on it all the same.
        project.sh("touch -t 200001010000 a.txt; verify --fresh; touch other.ignored");
        assert!(is_reused(&project, "compile"));
        assert_eq!(project.write(output, "forged").gate(&[]).check("compile")["rerun"], format!("{output} changed"));
    }
}

#[test]
fn the_reason_for_running_again_is_among_the_inputs() {
    let project = agreed("[check.lint]\nrun = 'true'\ninputs = ['src/**']\n");
    project.write("src/a.js", "1").sh("verify");
    project.write("src/a.js", "2").write("z.md", "later").verify(&[]).says("ran again: src/a.js changed");
    project.sh("touch src/b.js; verify; rm src/b.js; date > z.md").verify(&[]).says("ran again: src/b.js was removed");
}

#[test]
fn a_check_that_uses_a_service_is_reused_while_that_service_is_the_same() {
    let manifest = "[service.db]\nrun = 'exec python3 -m http.server -b 127.0.0.1 $PORT'\nneeds = []
        [check.query]\nrun = 'test -n {{db.port}}'\nneeds = ['db']
        [check.seed]\nrun = 'touch {{db.tmp}}/rows'\nneeds = ['db']\n";
    let project = Project::with_manifest(&(manifest.to_owned() + &feature("a", "")));
    let run = project.working("a").sh("verify").gate(&[]).exits(0);
    assert_eq!(run.check("query")["reused"], true);
    assert_eq!(run.check("seed")["rerun"], "it uses a service's folder, which is new in each run");
    act(&project, "sub features.toml 's/python3/& -u/'");
    assert_eq!(project.gate(&[]).check("query")["rerun"], "its command changed");
}

#[test]
fn a_cargo_dependency_outside_the_repository_is_followed_through_its_workspace() {
    let check = "[check.build]\nrun = 'cargo check --offline'\ninputs = ['src/**']\n";
    let project = Project::with_manifest(&(check.to_owned() + &feature("a", "")));
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n[dependencies]\n");
    project
        .working("a")
        .write("Cargo.toml", package("shop") + "till = { path = '../outside/ws/till' }")
        .write("../outside/ws/Cargo.toml", "[workspace]\nmembers = ['till']\ndependencies.coin.path = '../coin'")
        .write("../outside/ws/till/Cargo.toml", package("till") + "coin.workspace = true")
        .write("../outside/coin/Cargo.toml", package("coin"))
        .sh("for it in . $OUTSIDE/ws/till $OUTSIDE/coin; do mkdir $it/src; touch $it/src/lib.rs; done; verify");
    assert!(is_reused(project.write("../outside/unrelated", ""), "build"));
    let run = project.write("../outside/coin/src/lib.rs", "broken").gate(&[]).exits(1);
    assert_eq!(run.check("build")["rerun"], format!("{}/coin/src/lib.rs changed", project.outside.display()));
}

#[test]
fn so_is_a_path_dependency_of_every_other_stack() {
    for (file, declaration, sign) in [
        ("go.mod", "module shop\nreplace example.com/lib => ../outside/lib\n", "go.mod"),
        ("go.work", "use (\n\t.\n\t../outside/lib\n)\n", "go.mod"),
        ("package.json", r#"{"dependencies": {"lib": "file:../outside/lib"}}"#, "package.json"),
        ("pyproject.toml", "[tool.uv.sources]\nlib = { path = '../outside/lib', editable = true }", "pyproject.toml"),
        ("requirements-dev.txt", "-e ../outside/lib[extra]\n", "setup.py"),
        ("venv.ignored/lib.dist-info/direct_url.json", r#"{"url": "file://OUTSIDE/lib"}"#, "setup.py"),
    ] {
        let project = agreed("[check.build]\nrun = 'test ! -e $OUTSIDE/lib/bad'\n");
        project.write(file, declaration.replace("OUTSIDE", &project.outside.display().to_string()));
        project.write(&format!("../outside/lib/{sign}"), "").sh("verify");
        assert!(is_reused(&project, "build"), "{file}");
        project.write("../outside/lib/bad", "").gate(&[]).exits(1).says("lib/bad changed");
    }
}
