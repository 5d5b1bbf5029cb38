//! Secrets in files that git has already, and in the agent's own commits.

use super::left_out::shop;
use super::{BUILD, kept, kept_file, run_loop};
use crate::harness::Project;

const TOKEN: &str = "sk_live_1234";
const KEY: &str = r"printf -- '-----BEGIN OPENSSH %s KEY-----\nbm90IGEga2V5\n' PRIVATE";

fn configured() -> Project {
    let project = shop();
    project.write("config", "port 1\n").commit();
    project
}

/// All that any ref reaches.
fn history(project: &Project) -> String {
    project.git(&["log", "--all", "--patch", "--text"])
}

#[test]
fn an_edit_that_adds_a_secret_stays_on_disk_and_is_named() {
    for (edit, secret) in [
        ("echo $TOKEN >> config".to_owned(), TOKEN),
        ("echo $TOKEN >> config; git add config".to_owned(), TOKEN),
        (format!("{KEY} >> config"), "bm90IGEga2V5"),
    ] {
        let project = configured();
        project.working("bun").sh(&edit).verify(&["checkpoint"]).exits(0).says("not committed: config (a secret)");
        assert!(project.read("config").contains(secret) && !history(&project).contains(secret), "{edit}");
        assert_eq!(project.git(&["status", "--porcelain"]), "M config");
    }
}

#[test]
fn a_secret_that_the_file_had_already_changes_nothing() {
    let project = configured();
    project.sh(&format!("echo $TOKEN >> config; {KEY} >> config; git commit -qam mine; echo 'port 2' >> config"));
    project.verify(&["checkpoint"]).exits(1).never_says("not committed");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn such_an_edit_outlasts_a_roll_back_and_does_not_keep_the_next_loop_from_starting() {
    for edit in [
        "echo $TOKEN >> config",
        "echo 'port 2' > config; git commit -qam port; echo $TOKEN >> config",
        "git rm -q config; git commit -qm gone; echo $TOKEN > config",
    ] {
        let project = configured();
        let run = run_loop(&project, "--max-cycles 1", &format!("{edit}; rm rye.txt")).exits(1);
        run.says("set aside:").says("- config (a secret)");
        run_loop(&project, "", BUILD).exits(0);
        assert!(project.read("config").contains(TOKEN) && !history(&project).contains(TOKEN), "{edit}");
    }
}

#[test]
fn such_an_edit_that_does_the_harm_itself_is_moved_beside_its_file() {
    let project = configured();
    let run = run_loop(&project, "--max-cycles 1", "echo $TOKEN > rye.txt").exits(1);
    run.says("the edit to rye.txt holds a secret, and is now at rye.txt.set-aside");
    assert_eq!([project.read("rye.txt").trim(), project.read("rye.txt.set-aside").trim()], ["works", TOKEN]);
    assert!(!history(&project).contains(TOKEN));
}

#[test]
fn such_an_edit_stays_in_place_if_the_cause_lies_outside_the_code() {
    let project = configured();
    let supplier = r#"[{ run = 'test ! -e "$OUTSIDE/closed"; cat rye.txt', stdout = 'works' }]"#;
    project.write("features.toml", project.read("features.toml") + &crate::harness::path("supplier", "", supplier));
    project.commit();
    run_loop(&project, "--max-cycles 1", "echo $TOKEN >> config; touch $OUTSIDE/closed").never_says("set aside");
    assert!(project.read("config").contains(TOKEN) && !project.root.join("config.set-aside").exists());
}

#[test]
fn no_ref_reaches_a_secret_that_the_agent_committed_itself() {
    for (commits, place, file) in [
        ("echo $TOKEN > creds; save", "creds", "creds"),
        ("echo $TOKEN >> config; save", "config", "config"),
        (
            "echo $TOKEN > creds; save; git mv creds creds.ignored; git rm -q --cached *.ignored; save",
            "creds",
            "creds.ignored",
        ),
        ("echo $TOKEN > a.ignored; git commit -q --allow-empty -m $TOKEN", "the message of", "a.ignored"),
    ] {
        let project = configured();
        let agent = format!(
            "save() {{ git add -A; git commit -qm work; }}
            case $N in 1) echo idea > idea; save; {commits}; rm rye.txt;; *) {BUILD};; esac"
        );
        run_loop(&project, "", &agent).exits(0).says(&format!("the agent committed a secret in {place}"));
        assert!(project.read(file).contains(TOKEN) && !history(&project).contains(TOKEN), "{commits}");
        assert_eq!(project.git(&["show", &format!("{}^:idea", kept(&project, "set-aside")[0])]), "idea");
    }
}

#[test]
fn nor_does_a_resume_point_or_the_branch_when_the_cycle_is_sound() {
    let project = configured();
    let agent = format!(
        "echo $TOKEN > creds; git add -A; git commit -qm all; echo half > dough
        until git log --all --format=%h -- dough | grep -q .; do sleep 0.05; done; {BUILD}"
    );
    run_loop(&project, "--segment 300ms", &agent).exits(0).says("- creds (a secret)");
    assert!(project.read("creds").contains(TOKEN) && !history(&project).contains(TOKEN));
    assert_eq!(project.git(&["show", "HEAD:dough"]), "half");
}

#[test]
fn nor_does_a_submodules() {
    let project = configured();
    project.with_submodule().commit();
    let agent = "cd lib; echo $TOKEN > creds; echo idea > idea; git add -A
        git -c user.name=a -c user.email=a@example.com commit -qm all; cd ..; git commit -qam lib; rm rye.txt";
    run_loop(&project, "--max-cycles 1", agent).exits(1).says("the agent committed a secret in lib/creds");
    let history = project.git(&["-C", "lib", "log", "--all", "--patch"]);
    assert!(project.read("lib/creds").contains(TOKEN) && !history.contains(TOKEN) && history.contains("idea"));
}

#[test]
fn the_agents_commits_stay_as_they_are_if_they_hold_no_new_secret() {
    let project = configured();
    project.write(".env.ci", "A=1\n").commit();
    let agent = format!(
        "case $N in 1) echo A=2 > .env.ci; git commit -qam edited; rm rye.txt;;
        *) {BUILD}; mv .env.ci .env.test; git add -A; git commit -qm baked;; esac"
    );
    run_loop(&project, "", &agent).exits(0).never_says("secret");
    assert_eq!(kept_file(&project, "set-aside", ".env.ci"), "A=2");
    let subjects = project.git(&["log", "--all", "--format=%s"]);
    assert!(subjects.contains("edited") && subjects.contains("baked"), "{subjects}");
}
