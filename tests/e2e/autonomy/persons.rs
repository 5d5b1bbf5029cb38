//! A person works between loops, and none of that is ever undone.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{BUILD, assert_has, bakery, kept, kept_file, run_loop, start_loop};
use crate::harness::{Project, Run, eventually};

fn end_with(project: &Project, signal: &str, child: std::process::Child) {
    project.sh(&format!("kill -{signal} {}", child.id()));
    Run::wait(child);
    // A keeper ends what a killed loop had started, and git finishes what it was doing.
    eventually("git is done", || !project.root.join(".git/index.lock").exists());
}

#[test]
fn a_resumed_loop_starts_from_what_a_person_has_done_even_if_that_breaks_a_feature() {
    for (signal, commit) in
        [("INT", "git add -A; git commit -qm mine"), ("KILL", "git add -A; git commit -qm mine"), ("INT", "")]
    {
        let project = bakery("", "rye bun");
        project.working("rye").commit();
        let first = start_loop(&project, "", "echo >> $OUTSIDE/began; sleep 600");
        eventually("the agent works", || project.count("began") == 1);
        end_with(&project, signal, first);
        let mine =
            project.write("essay", "mine").write("rye.txt", "half rewritten").sh(commit).git(&["rev-parse", "HEAD"]);
        run_loop(&project, "--max-cycles 1", "true").exits(1).says("starts from the tree as it is");
        project.git(&["merge-base", "--is-ancestor", &mine, "HEAD"]);
        assert_eq!([project.read("essay"), project.read("rye.txt")], ["mine", "half rewritten"]);
        assert!(kept(&project, "set-aside").is_empty());
    }
}

/// `rye` is proven, and the loop is killed once its agent has run `script`.
fn killed_after(script: &str) -> Project {
    let project = bakery("", "rye bun");
    project.working("rye").commit();
    let first = start_loop(&project, "", &format!("{script}; echo >> $OUTSIDE/began; sleep 600"));
    eventually("the agent works", || project.count("began") == 1);
    end_with(&project, "KILL", first);
    project
}

#[test]
fn harm_that_a_killed_loop_cannot_place_is_kept_and_listed_for_review() {
    let doubt = "which may be the interrupted agent's or a person's";
    for (harm, exit_code, damage) in [
        ("echo stale > rye.txt", 0, "it broke `rye`"),
        ("sed s/bun.txt/rye.txt/ features.toml > new; mv new features.toml", 3, "it weakened the contract"),
        ("echo KEY=1 > .env; git add -f .env; git commit -qm env", 0, "it committed a secret in .env"),
    ] {
        let project = killed_after(harm);
        let run = run_loop(project.write("essay", "mine"), "", BUILD).exits(exit_code);
        assert_has(run.stdout.split_once("for review:\n").unwrap().1, &[&format!("{doubt} ({damage}")]);
        assert_eq!(project.read("essay"), "mine");
        project.gate(&[]).exits(exit_code);
    }
    run_loop(&killed_after("echo half > dough"), "", BUILD).exits(0).never_says("for review");
}

#[test]
fn commits_that_the_agent_of_a_killed_loop_reset_away_are_kept() {
    let project = killed_after("git reset -q --hard HEAD~");
    run_loop(&project, "", BUILD).exits(0).says("it took commits off the branch, which are kept at refs/verify/");
    assert_eq!(kept_file(&project, "rewritten", "rye.txt"), "works");
}

#[test]
fn what_a_person_commits_between_two_cycles_outlasts_the_second() {
    let once = "test -e essay || { echo mine > essay; git add essay; git commit -qm mine; }";
    let project = bakery(&format!("notify = '{once}'"), "rye bun");
    run_loop(&project, "", &format!("{BUILD}; [ $N != 2 ] || rm rye.txt")).exits(0).says("set aside:");
    assert_eq!(project.git(&["log", "--format=%s", "essay"]), "mine");
}

#[test]
fn a_persons_uncommitted_notes_in_state_md_outlast_a_roll_back() {
    let project = bakery("", "rye bun");
    project.working("rye").commit();
    run_loop(project.write("STATE.md", "my notes\n"), "--max-cycles 1", "rm rye.txt").exits(1).says("set aside:");
    assert!(project.read("STATE.md").starts_with("my notes\n"));
}

/// The agent does harm in most cycles, so that there is always something to undo.
#[test]
fn no_byte_of_a_persons_is_lost_however_loops_are_killed_and_resumed() {
    let agent = "case $((N % 4)) in 0) touch sloppy;; 1) rm -f rye.txt; git commit -qam tidy;; 2) echo junk > rye.txt;; 3) echo $N > bun.txt;; esac";
    for seed in 0..2 {
        let mut random = fastrand::Rng::with_seed(seed);
        let project = bakery(super::LINT, "rye bun tart pie flan loaf");
        project.working("rye").commit();
        let mut files = BTreeMap::<String, String>::new();
        let mut commits = Vec::<String>::new();
        for round in 0..12 {
            let before = project.count("cycles");
            let mut child = start_loop(&project, "", agent);
            let wanted = before + random.usize(1..=2);
            while project.count("cycles") < wanted && child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_millis(5));
            }
            std::thread::sleep(Duration::from_millis(random.u64(0..400)));
            if child.try_wait().unwrap().is_none() {
                end_with(&project, random.choice(["INT", "TERM", "KILL", "KILL"]).unwrap(), child);
            }
            for (name, text) in &files {
                assert_eq!(&project.read(name), text, "seed {seed}, round {round}");
            }
            for commit in &commits {
                project.git(&["merge-base", "--is-ancestor", commit, "HEAD"]);
            }
            if random.u8(0..4) > 0 {
                let name = format!("essay-{}", random.u8(0..3));
                project.write(&name, format!("round {round}")).working("rye");
                files.insert(name, format!("round {round}"));
                commits.extend(random.bool().then(|| project.commit()));
            }
        }
        assert!(!kept(&project, "set-aside").is_empty() && !commits.is_empty(), "seed {seed} undid nothing");
    }
}

/// A check stands in for a person who edits once the agent has gone.
fn edited_while_judged(edits: &str, agent: &str) -> (Project, Run) {
    let person = format!("if test -e $OUTSIDE/gone && mkdir $OUTSIDE/edited; then {edits}; fi");
    let project = bakery(&format!("[check.person]\nrun = '{person}'"), "rye bun");
    project.working("rye").write("notes", "old\n").write("shared", "old\n").commit();
    let run = run_loop(&project, "--max-cycles 1", &format!("{agent}; touch $OUTSIDE/gone"));
    (project, run.exits(1).says("set aside:"))
}

#[test]
fn edits_made_while_the_gate_judges_outlast_the_roll_back_or_are_named() {
    let edits = "echo mine >> notes; echo idea > idea; echo mine >> shared";
    let (project, run) = edited_while_judged(edits, "rm rye.txt; echo agent >> shared");
    assert_eq!(["rye.txt", "notes", "idea"].map(|name| project.read(name)), ["works\n", "old\nmine\n", "idea\n"]);
    let name = &kept(&project, "set-aside")[0];
    run.says(&format!("edits made while the gate judged are now only at {name}: shared"));
    assert_eq!(kept_file(&project, "set-aside", "shared"), "old\nagent\nmine");
}

#[test]
fn harm_that_is_done_while_the_gate_judges_is_undone_all_the_same() {
    let (project, run) = edited_while_judged("echo stale > rye.txt", "touch draft");
    run.says("are now only at").says(": rye.txt");
    assert_eq!(project.read("rye.txt"), "works\n");
}
