//! Finding, starting and leaving a browser and its driver.

use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use super::site::{Engine, SERVICE, Site, alone};
use crate::harness::{Project, Run, eventually, is_alive, path};

fn shop(engine: Engine) -> Site {
    let mut site = Site::new(engine);
    site.page("<h1>Shop</h1>").passes("shop", "see = 'Shop'");
    site
}

/// Puts a shell script outside the project, and names it in `variable`.
fn with_program(project: Project, variable: &str, script: &str) -> Project {
    let program = project.outside.join("headless-stub");
    // Written by another process, since a file that this one has open for writing cannot be run.
    let writing = ["-c", "cat > \"$0\" && chmod +x \"$0\"", program.to_str().unwrap()];
    Run::of(&mut project.command("sh", &writing), &format!("#!/bin/sh\n{script}\n")).exits(0);
    project.env(variable, program.to_str().unwrap())
}

fn needing_a_browser() -> Project {
    let project = Site::new(Engine::DevTools).project;
    project.write("features.toml", SERVICE.to_owned() + &path("shop", "", "[{ open = '/' }, { see = 'Shop' }]"));
    project
}

/// A driver that gives this answer to every request.
fn driver_answering(status: u16, value: &str) -> Project {
    let server = format!(
        "require('http').createServer((_, response) => response.writeHead({status}, {{ 'content-type': 'application/json' }})\
         .end(JSON.stringify({{ value: {value} }}))).listen(${{1#--port=}}, '127.0.0.1')"
    );
    with_program(needing_a_browser(), "VERIFY_DRIVER_PATH", &format!("exec node -e \"{server}\""))
}

#[test]
fn a_missing_driver_or_browser_is_an_error() {
    for variable in ["VERIFY_DRIVER_PATH", "VERIFY_BROWSER_PATH"] {
        needing_a_browser().env(variable, "/no/such/program").gate(&[]).exits(2).says(variable).says("help: ");
    }
}

#[test]
fn a_driver_that_dies_is_quoted() {
    let project = with_program(needing_a_browser(), "VERIFY_DRIVER_PATH", "echo 'libnss3.so is missing' >&2; exit 127");
    project.gate(&[]).exits(2).says("libnss3.so is missing").says("help: ");
}

#[test]
fn a_driver_of_another_version_is_explained() {
    let refusal = "{ error: 'session not created', stacktrace: '', message: 'This ChromeDriver only supports Chrome version 99' }";
    driver_answering(500, refusal).gate(&[]).exits(2).says("version 99").says("must have the same major version");
}

#[test]
fn a_driver_without_events_cannot_judge() {
    driver_answering(200, "{ sessionId: 'one', capabilities: {} }").gate(&[]).exits(2).says("offers no events");
}

#[test]
fn a_browser_that_does_not_start_is_named() {
    let project = with_program(needing_a_browser(), "VERIFY_BROWSER_PATH", "exit 1");
    alone(|| project.gate(&[])).exits(2).says("could not start a browser").says("headless-stub");
}

#[test]
fn a_running_driver_is_used_and_left_running() {
    let site = shop(Engine::DevTools);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let url = format!("http://127.0.0.1:{port}");
    let mut command = site.project.command("timeout", &["600", "chromedriver", &format!("--port={port}")]);
    let mut driver = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the driver listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    site.judge(&["--webdriver", &url]);
    assert!(is_alive(&driver.id().to_string()));
    site.project.sh(&format!("kill {}", driver.id()));
    driver.wait().unwrap();
    site.project.gate(&["--webdriver", &url]).exits(2).says(&format!("no browser from the driver at {url}"));
}

#[test]
fn a_crashed_tab_fails_its_path_alone() {
    let mut site = shop(Engine::DevTools);
    let small = "exec \"$(command -v chromium-headless-shell chrome-headless-shell chromium google-chrome | head -1)\" \
                 --js-flags=--max-old-space-size=32 \"$@\"";
    site.project = with_program(site.project, "VERIFY_BROWSER_PATH", &format!("exec bash -c '{small}' - \"$@\""));
    site.page("<button onclick='for (const all = []; ; ) all.push(Array(1e4).fill(all))'>Grow</button>")
        .faults("crash", "click = 'Grow'\nsee = 'Grow'", "crashed")
        .judge(&[]);
}

#[test]
fn a_failure_has_a_screenshot_and_the_browser_leaves_nothing_behind() {
    for engine in [Engine::DevTools, Engine::Bidi, Engine::Firefox] {
        let mut site = Site::new(engine);
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path().to_str().unwrap();
        site.project = site.project.env("TMPDIR", folder);
        let run = site.page("<button>Buy</button>").fails("cart", "see = 'Cart'", "did not see").judge(&[]);
        let screenshot = site.project.root.join(run.feature("cart")["failure"]["screenshot"].as_str().unwrap());
        assert!(std::fs::read(screenshot).unwrap().starts_with(b"\x89PNG"));
        run.says(r#"button \"Buy\""#);
        eventually("the profile is removed", || std::fs::read_dir(folder).unwrap().next().is_none());
        Run::of(&mut site.project.command("ps", &["-A", "-ww", "-o", "args="]), "").never_says(folder);
    }
}

#[test]
fn a_browser_that_cannot_sandbox_itself_is_not_blamed_on_its_version() {
    let project =
        with_program(needing_a_browser(), "VERIFY_BROWSER_PATH", "echo 'FATAL: No usable sandbox!' >&2; exit 1");
    project.gate(&[]).exits(2).says("No usable sandbox!").says("user namespaces").never_says("major version");
}

#[test]
fn a_temporary_folder_without_room_is_not_blamed_on_the_browser() {
    needing_a_browser()
        .env("TMPDIR", "/no/such/folder")
        .gate(&[])
        .exits(2)
        .says("set TMPDIR")
        .never_says("major version");
}
