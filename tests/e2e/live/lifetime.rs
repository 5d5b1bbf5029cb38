//! When a session starts, starts again and ends.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use super::{ADD, FILL, Notes, OPEN, SEE, SERVICE, WISH};
use crate::harness::{Run, VERIFY, eventually, is_alive};

const GET: &str = "get = '/notes.html'";

/// Its process id, if it is there.
fn session_of(notes: &Notes) -> Option<String> {
    let pattern = format!("{}/features.toml live-session", notes.root.canonicalize().unwrap().display());
    let found = notes.command("pgrep", &["-f", &pattern]).output().unwrap().stdout;
    String::from_utf8(found).unwrap().lines().next().map(str::to_owned)
}

#[test]
fn only_a_change_of_code_builds_and_starts_it_again() {
    let build = "[check.build]\nrun = 'echo >> \"$OUTSIDE/built\"'\ninputs = ['*.html']\n[check.lint]\nrun = 'false'\n";
    let notes = Notes::with(&format!("{build}{WISH}"));
    let counts = || (notes.count("built"), notes.count("started"));
    notes.attempt(&[OPEN, FILL, ADD, "run = 'date +%N >> data.txt'"]).exits(0);

    notes.write("features.toml", notes.read("features.toml") + "# A wish\n[[feature]]\nid = 'other'\n");
    notes.attempt(&[SEE]).exits(0).never_says("changed");
    assert_eq!(counts(), (1, 1));

    notes.write("server.mjs", notes.read("server.mjs") + "\n");
    notes.attempt(&[SEE]).exits(0).says("the code has changed (server.mjs)").says("walked 5 earlier steps");
    assert_eq!(counts(), (1, 2));

    notes.write("notes.html", notes.read("notes.html").replace("<h1>Notes", "<h1>Memos"));
    notes.attempt(&["see = 'Memos'", SEE]).exits(0).says("the code has changed (notes.html)");
    assert_eq!(counts(), (2, 3));

    notes.write("features.toml", format!("[settings]\ntimeout = '9s'\n{}", notes.read("features.toml")));
    notes.attempt(&[SEE]).exits(0).says("settings have changed");
}

#[test]
fn steps_that_no_longer_pass_wait_for_the_code_until_another_takes_their_place() {
    let notes = Notes::new();
    let steps = ["run = 'true'", "run = 'cat a.txt', stdout = 'Old'", "run = 'echo'"];
    notes.write("a.txt", "Old").commit();
    notes.attempt(&steps).exits(0);

    notes.write("a.txt", "New");
    notes.attempt(&[]).exits(1).says("walked 1 of 3 earlier steps").says("failed  run = 'cat a.txt'");
    notes.write("a.txt", "Old");
    assert_eq!(notes.path(), steps);

    notes.write("a.txt", "New");
    notes.attempt(&["run = 'ls'"]).exits(0).says("dropped 2 steps, from the one that failed: { run = 'cat a.txt'");
    assert_eq!(notes.path(), ["run = 'true'", "run = 'ls'"]);
}

#[test]
fn a_build_that_fails_is_an_error_and_loses_no_step() {
    let notes = Notes::with(&format!("[check.build]\nrun = '! grep Broken notes.html'\n{WISH}"));
    notes.attempt(&[GET]).exits(0);

    notes.write("notes.html", "Broken");
    notes.attempt(&[GET]).exits(2).says("`build` failed").says("| Broken");
    notes.write("notes.html", "Mended");

    assert_eq!(notes.path(), [GET]);
}

#[test]
fn a_browser_that_is_asked_for_holds_for_later_calls_if_it_started() {
    let notes = Notes::new();
    let agent = "open = '/headers?name=user-agent'";

    notes.attempt(&["--webdriver", "none", agent]).exits(2).says("no browser from the driver");
    notes.attempt(&[agent]).exits(0).says("page /headers");
    notes.attempt(&["--browser", "firefox", "see = 'Firefox'"]).exits(0).says("the browser's options have changed");
    notes.attempt(&["see = 'Firefox'"]).exits(0).never_says("changed");
}

#[test]
fn it_makes_way_for_the_gate_and_then_goes_on() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let notes =
        Notes::with(&format!("port = {port}\n[[feature]]\nid = 'a'\nsteps = [{{ {GET}, contains = 'Notes' }}]\n"));
    notes.attempt(&[OPEN, FILL]).exits(0);

    notes.verify(&[]).exits(0).says("E2E: http");

    notes.attempt(&[ADD, SEE]).exits(0).says("walked 2 earlier steps");
    notes.verify(&["status"]).exits(0);
}

#[test]
fn it_ends_when_told_to_and_when_its_folder_goes() {
    let notes = Notes::new();
    notes.attempt(&[GET]).exits(0);
    notes.attempt(&["--end"]).exits(0).says("the session has ended");
    assert!(!is_alive(&notes.service()));
    notes.attempt(&["--end"]).exits(0).says("no session was running");
    assert!(notes.path().is_empty());

    let [service, session] = [notes.service(), session_of(&notes).unwrap()];
    std::fs::remove_dir_all(&notes.root).unwrap();
    eventually("the session and its service end", || !is_alive(&service) && !is_alive(&session));
}

#[test]
fn each_work_tree_has_its_own_behind_a_private_socket() {
    let notes = Notes::new();
    let other = notes.root.with_file_name("other");
    notes.git(&["worktree", "add", other.to_str().unwrap()]);
    let in_other = |arguments: &[&str]| Run::of(notes.command(VERIFY, arguments).current_dir(&other), "");

    notes.attempt(&["post = '/list?name=a', body = 'Mine'"]).exits(0).says("Stored [Mine]");
    in_other(&["try", "get = '/list?name=a'"]).exits(0).says("Stored []");
    in_other(&["try", "--end"]).exits(0);
    notes.attempt(&["get = '/list?name=a'"]).exits(0).says("Stored [Mine]").never_says("earlier");

    let home = PathBuf::from(format!("/tmp/verify-{}", nix::unistd::Uid::effective()));
    assert_eq!(home.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn one_of_another_binary_or_whose_service_died_is_replaced() {
    let notes = Notes::new();
    let other = notes.root.with_file_name("verify");
    notes.sh(&format!("cp '{VERIFY}' '{}'", other.display()));
    Run::of(&mut notes.command(other.to_str().unwrap(), &["try", GET]), "").exits(0);
    let old = notes.service();

    notes.attempt(&[GET]).exits(0).says("walked 1 earlier step");
    assert!(!is_alive(&old));

    notes.sh(&format!("kill -9 {}", notes.service()));
    notes.attempt(&[GET]).exits(0).says("a service or the browser has stopped");
}

#[test]
fn one_that_is_killed_at_any_moment_is_replaced_and_leaves_nothing() {
    let notes = Notes::new();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    notes.write("features.toml", format!("{SERVICE}port = {port}\n{WISH}"));
    let mut random = fastrand::Rng::with_seed(7);

    for _ in 0..6 {
        let call = notes.start(&["try", "--new", OPEN, FILL, ADD]);
        eventually("a session starts", || session_of(&notes).is_some());
        std::thread::sleep(Duration::from_millis(random.u64(0..1200)));
        notes.sh(&format!("kill -9 {}", session_of(&notes).unwrap()));
        Run::wait(call);
    }

    notes.attempt(&["--new", OPEN, FILL, ADD, SEE]).exits(0);
    notes.attempt(&["--end"]).exits(0);
    let left: Vec<_> = notes.mark("started").lines().filter(|service| is_alive(service)).map(str::to_owned).collect();
    assert!(left.is_empty(), "{left:?}");
}
