//! Sandboxes, full disks and the environment.

use super::{HOME, WEB, app, app_with, features};
use crate::harness::{Project, Run, path};

fn in_bash(project: &Project, script: &str) -> Run {
    Run::of(&mut project.command("bash", &["-c", script]), "")
}

#[test]
fn a_report_replaces_only_an_earlier_report() {
    let project = app_with("");
    project.write("index.html", "<title>verify: shop</title>").commit();
    for (option, file) in [("--html", "index.html"), ("--junit", "features.toml"), ("--junit", "index.html")] {
        project.verify(&[option, file]).exits(2).says(&format!("{file} is not an earlier report"));
        project.gate(&["merge", "nothing.json", option, file]).exits(2);
    }
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.sh("touch junit.ignored; for _ in 1 2; do verify --junit junit.ignored --html html.ignored; done");
    project.verify(&["--junit", "junit.ignored", "--html", "index.html"]).exits(2);
    assert!(project.read("junit.ignored").contains("<error"));
}

#[test]
fn another_tools_report_is_left_alone_and_one_of_the_first_release_is_replaced() {
    let released = include_str!("../trust/released/junit.xml");
    let pytest = r#"<testsuite name="pytest"><testcase classname="test_a" name="test_adds"/></testsuite>"#;
    let project = app_with("");
    for (option, content) in [
        ("--junit", format!(r#"<?xml version="1.0"?><testsuites>{pytest}</testsuites>"#)),
        ("--junit", pytest.to_owned()),
        ("--junit", "<testsuites/>".to_owned()),
        ("--junit", released.replace("</testsuites>", &format!("{pytest}</testsuites>"))),
        (
            "--html",
            "<!doctype html><meta http-equiv=Content-Security-Policy><title>verify: coverage</title>".to_owned(),
        ),
    ] {
        let run = project.write("out.ignored", &content).verify(&[option, "out.ignored"]);
        run.exits(2).says("out.ignored is not an earlier report");
        assert_eq!(project.read("out.ignored"), content);
    }
    for (option, content) in [("--junit", released), ("--html", include_str!("../trust/released/report.html"))] {
        project.write("out.ignored", content).verify(&[option, "out.ignored"]).exits(0);
        assert_ne!(project.read("out.ignored"), content);
    }
}

#[test]
fn a_report_that_cannot_be_written_is_an_error_and_leaves_no_green_one() {
    let project = app_with("");
    project.verify(&["--junit", "junit.ignored"]).exits(0);
    in_bash(&project, "trap '' XFSZ; ulimit -f 0; verify --junit junit.ignored")
        .exits(2)
        .says("cannot write junit.ignored");
    assert!(!project.root.join("junit.ignored").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error_and_a_closed_pipe_is_none() {
    let project = app_with("");
    for command in ["--json --junit junit.ignored", "", "status --json"] {
        in_bash(&project, &format!("verify {command} > /dev/full")).exits(2).says("cannot write to stdout");
    }
    assert!(project.read("junit.ignored").contains("<error"));
    in_bash(&project, "set -o pipefail; verify --json | true").exits(0);
}

#[test]
fn a_temporary_folder_that_cannot_be_used_is_not_the_products_fault() {
    let project = app(&features(["{ run = 'ls {{tmp}}; cat a.txt', stdout = 'works' }"]));
    project.env("TMPDIR", "/no/such/folder").gate(&[]).exits(2).says("set TMPDIR to another folder");
}

#[test]
fn git_settings_in_the_environment_reach_commands() {
    let project = app(&features(["{ run = 'git config shop.mode', stdout = 'works' }"])).env("GIT_CONFIG_COUNT", "1");
    project.env("GIT_CONFIG_KEY_0", "shop.mode").env("GIT_CONFIG_VALUE_0", "works").gate(&[]).exits(0);
}

/// Forbids the calls that Codex's sandbox does, when it allows no networking.
#[cfg(target_os = "linux")]
fn in_a_sandbox(project: &Project) -> Run {
    let script = "import ctypes, os, platform, struct
# connect, bind, listen, sendto, shutdown, getsockopt and setsockopt
calls = [42, 49, 50, 44, 48, 55, 54] if platform.machine() == 'x86_64' else [203, 200, 201, 206, 210, 209, 208]
rules = [(0x20, 0, 0, 0), *(rule for call in calls for rule in [(0x15, 0, 1, call), (6, 0, 0, 0x50001)]), (6, 0, 0, 0x7fff0000)]
code = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *rule) for rule in rules))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == 0 and prctl(22, 2, struct.pack('HP', len(rules), ctypes.addressof(code)), 0, 0) == 0
os.execvp('verify', ['verify'])";
    Run::of(&mut project.command("python3", &["-c", script]), "")
}

#[test]
#[cfg(target_os = "linux")]
fn in_a_sandbox_without_networking_commands_are_judged_and_a_service_says_what_to_allow() {
    let project = app_with("[check.lint]\nrun = 'sleep 600 & echo $! > $OUTSIDE/stray'");
    in_a_sandbox(&project).exits(0).says("1 of 1 feature proven");
    assert!(!crate::harness::is_alive(&project.mark("stray")));
    in_a_sandbox(&app(&(WEB.to_owned() + &path("it", "", HOME))))
        .exits(2)
        .says("a sandbox must allow local networking");
}
