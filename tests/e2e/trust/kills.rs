//! Runs that are killed at seeded random moments. `KILLED_RUNS` says how many.

use std::time::Instant;

use super::agreed;
use crate::harness::{Run, eventually, is_alive};

#[test]
fn a_killed_run_leaves_no_process_no_damage_and_no_stale_pass() {
    let project =
        agreed("[check.lint]\nrun = 'echo $$ >> $OUTSIDE/pids; sleep 600 & echo $! >> $OUTSIDE/pids; sleep 0.02'\n");
    let started = Instant::now();
    project.gate(&["--fresh"]).exits(0);
    let whole_run = started.elapsed();
    let mut random = fastrand::Rng::with_seed(11);
    for round in 0..std::env::var("KILLED_RUNS").map_or(20, |count| count.parse().unwrap()) {
        let works = random.bool();
        project.write("b.txt", format!("{} {round}", if works { "works" } else { "broken" })).sh(": > $OUTSIDE/pids");
        let mut run = project.start(&[]);
        std::thread::sleep(whole_run.mul_f64(random.f64() * 1.2));
        run.kill().unwrap();
        Run::wait(run);
        eventually("every process ends", || !project.mark("pids").lines().any(is_alive));
        let status = project.verify(&["status"]);
        assert!(status.code == 1 || (works && status.code == 0), "round {round}: {status}");
    }
    project.working("b").gate(&[]).exits(0);
    project.sh("test -z \"$(find . -name '*.set-aside')\"");
}
