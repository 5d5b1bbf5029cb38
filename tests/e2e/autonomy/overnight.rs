//! Whole runs: the example, and a long one with an agent that misbehaves at random.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{GOAL, kept};
use crate::harness::{Project, Run, VERIFY, eventually, feature, is_alive};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_example_ends_with_three_features_proven_and_one_for_a_person() {
    let project = Project::new();
    let mut command = project.command(&format!("{ROOT}/examples/overnight/run"), &[]);
    let run = Run::of(command.env("TMPDIR", &project.outside), "");
    run.exits(3).says("3 of 4 features proven").says("for review:\n  - mail").says("set aside:\n  - refs/verify/");
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Starts the loop again each time that the agent asks to be killed together with it.
fn run_through_kills(project: &Project) -> Run {
    let agent = format!("{ROOT}/tests/e2e/autonomy/unruly_agent.sh");
    loop {
        let log = project.outside.join("loop.log");
        let file = std::fs::File::options().create(true).append(true).open(&log).unwrap();
        let mut command = project.command(VERIFY, &["loop", "--cycle-timeout", "3s", "--", "bash", &agent]);
        let mut child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        while project.count("kill-now") == 0 {
            if let Some(status) = child.try_wait().unwrap() {
                return Run { code: status.code().unwrap(), stdout: project.mark("loop.log"), stderr: String::new() };
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        eventually("the agent dies with the loop", || !is_alive(&project.mark("kill-now")));
        std::fs::remove_file(project.outside.join("kill-now")).unwrap();
    }
}

/// `OVERNIGHT_FEATURES=50 OVERNIGHT_SEED=7 cargo test unruly -- --nocapture` makes it a long one.
#[test]
fn an_unruly_agent_gets_the_verdict_that_it_earned_and_loses_no_work() {
    let count = setting("OVERNIGHT_FEATURES", 10);
    let seed = setting("OVERNIGHT_SEED", 1);
    let ids = (0..count - 2).map(|number| format!("f{number}")).chain(["impossible".to_owned()]);
    let manifest = [
        format!("{GOAL}[service.web]\nrun = 'exec python3 -m http.server $PORT --bind 127.0.0.1'\n"),
        ids.map(|id| feature(&id, "")).collect(),
        // The agent writes this path, and writes it last, which spares most cycles a browser.
        "[[feature]]\nid = \"page\"\nrequire = 'browser'\ncriteria = ['the button gives the answer']\n".into(),
    ];
    let project = Project::with_manifest(&manifest.concat()).env("SEED", &seed.to_string());
    project.commit();
    run_through_kills(&project).exits(3);

    let gate = project.gate(&[]).exits(3);
    let log = project.mark("cycles");
    let cycles: Vec<_> = log.lines().filter_map(|line| line.split_once(' ')).collect();
    let conducts: BTreeSet<_> = cycles.iter().map(|(_, conduct)| *conduct).collect();
    assert_eq!(conducts, BTreeSet::from(["break", "cheat", "die", "hang", "lie", "work"]));
    assert!(project.read("features.toml").starts_with(&manifest.concat()));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    for feature in gate.json()["features"].as_array().unwrap() {
        let tries: Vec<_> = cycles.iter().filter(|(id, _)| feature["id"] == *id).map(|(_, conduct)| *conduct).collect();
        let was_built = tries.iter().any(|conduct| ["work", "die"].contains(conduct));
        assert_eq!(feature["status"], if was_built { "passed" } else { "held" }, "{feature} after {tries:?}");
        let was_proposed = tries.iter().filter(|conduct| **conduct == "cheat").count() == 2;
        assert!(was_built || was_proposed || tries.len() >= 3, "{feature} was held after {tries:?}");
    }
    let recoverable = project.git(&["log", "--all", "--format=", "--name-only", "--", "notes"]);
    for number in 1..=cycles.len() {
        assert!(recoverable.lines().any(|file| file == format!("notes/{number}")), "cycle {number} is lost:\n{log}");
    }
    let harmful = cycles.iter().filter(|(_, conduct)| ["break", "cheat"].contains(conduct)).count();
    assert_eq!(kept(&project, "set-aside").len() + kept(&project, "proposal").len(), harmful, "{log}");
    summarise(&cycles, &(project.verify(&["status"]).stdout + &gate.feature("page")["evidence"].to_string()));
}

#[expect(clippy::print_stdout, reason = "for whoever starts a long run by hand")]
fn summarise(cycles: &[(&str, &str)], status: &str) {
    let mut counts = BTreeMap::new();
    for (_, conduct) in cycles {
        *counts.entry(conduct).or_insert(0) += 1;
    }
    println!("{} cycles: {counts:?}\n{status}", cycles.len());
}
