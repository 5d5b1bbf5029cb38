//! Nothing outlives a run, and runs keep out of each other's way.

use std::io::{BufRead, BufReader};

use super::{app, app_with, features};
use crate::harness::{Project, Run, eventually, is_alive, path};

/// Leaves behind an orphan in a session of its own, and waits until that has written down its id.
const ESCAPE: &str = "node escape.js";
const ESCAPE_SCRIPT: &str = "
    const child = require('child_process').spawn('sh', ['-c', process.env.DEAF + ' exec sleep 600'], { detached: true, stdio: 'inherit' });
    require('fs').appendFileSync(process.env.OUTSIDE + '/strays', child.pid + '\\n');
    child.unref();";

fn escaping(project: Project) -> Project {
    project.write("escape.js", ESCAPE_SCRIPT);
    project.env("DEAF", "")
}

fn survivors(project: &Project) -> usize {
    let started = project.mark("strays") + &project.mark("servers");
    started.lines().filter(|line| is_alive(line.split(' ').next().unwrap())).count()
}

/// Every kind of command leaves a stray, and then the path runs `last`.
fn littering(last: &str) -> Project {
    let steps = format!("[{{ run = '{ESCAPE}' }}, {{ run = '{last}' }}, {{ get = '/', contains = 'Notebook' }}]");
    escaping(app(&format!(
        "[check.x]\nrun = '{ESCAPE}'\n[service.web]\nsetup = '{ESCAPE}'\nrun = '{ESCAPE}; node server.js'
        stop = 'echo >> $OUTSIDE/stopped'\n{}",
        path("it", "cleanup = [{ run = 'echo >> $OUTSIDE/cleaned' }]", &steps)
    )))
}

#[test]
fn a_run_that_passes_or_fails_leaves_nothing_running() {
    for (last, code) in [("true", 0), ("false", 1)] {
        let project = littering(last);
        project.gate(&[]).exits(code);
        assert_eq!((project.count("strays"), survivors(&project)), (4, 0));
    }
}

#[test]
fn a_child_that_ignores_term_is_killed() {
    let project = escaping(app_with(&format!("[check.x]\nrun = '{ESCAPE}; sleep 0.2'"))).env("DEAF", "trap '' TERM;");
    project.gate(&[]).exits(0);
    assert_eq!((project.count("strays"), survivors(&project)), (1, 0));
}

#[test]
fn a_check_that_hangs_is_ended_with_its_children() {
    let project = app_with("[check.x]\nrun = 'sleep 600 & echo $! > $OUTSIDE/strays; wait'\ntimeout = '500ms'");
    project.gate(&[]).exits(1).says("timed out after 500ms");
    assert_eq!(survivors(&project), 0);
}

fn interrupted(signal: &str) -> (Project, Run) {
    let project = littering("echo $$ >> $OUTSIDE/strays; sleep 600");
    let run = project.start(&["--junit", "junit.ignored"]);
    eventually("the path is under way", || project.count("strays") == 5);
    project.sh(&format!("kill -{signal} {}", run.id()));
    let run = Run::wait(run);
    assert!(project.read("junit.ignored").contains("<error"));
    (project, run)
}

#[test]
fn a_signal_cleans_up_and_sets_the_exit_code() {
    for (signal, code) in [("HUP", 129), ("INT", 130), ("TERM", 143)] {
        let (project, run) = interrupted(signal);
        run.exits(code);
        assert_eq!((survivors(&project), project.count("cleaned"), project.count("stopped")), (0, 1, 1));
    }
}

#[test]
fn nothing_outlives_kill_9() {
    let (project, _) = interrupted("KILL");
    eventually("all are gone", || survivors(&project) == 0 && project.count("stopped") == 1);
}

#[test]
fn a_second_run_waits_for_the_first() {
    let script = "echo in >> $OUTSIDE/log; until test -e $OUTSIDE/go; do sleep 0.02; done; echo out >> $OUTSIDE/log";
    let project = app(&features([&*format!("{{ run = '{script}; cat a.txt', stdout = 'works' }}")]));
    let first = project.start(&[]);
    eventually("the first is under way", || project.count("log") == 1);
    let mut second = project.start(&[]);
    let mut said = BufReader::new(second.stderr.as_mut().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().contains("waiting for another run")));
    project.sh("touch $OUTSIDE/go");
    Run::wait(first).exits(0);
    Run::wait(second).exits(0);
    assert_eq!(project.mark("log"), "in\nout\nin\nout\n");
}

#[test]
fn a_run_started_by_a_run_is_an_error() {
    app_with("[check.x]\nrun = 'verify'").verify(&[]).exits(1).says("status 2").says("another `verify` run");
}
