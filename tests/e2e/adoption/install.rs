//! `verify install`, against a mirror on this machine.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};

use super::ci::block_under;
use super::{STATIC_SERVICE, in_repository};
use crate::harness::{Project, Run, VERIFY, eventually, path};

/// A project that needs a browser, on a machine whose PATH has none.
struct Newcomer {
    project: Project,
    mirror: Child,
    port: String,
}

impl Newcomer {
    fn new() -> Self {
        let project =
            Project::with_manifest(&(STATIC_SERVICE.to_owned() + &path("a", "", "[{ open = '/' }, { see = 'Shop' }]")));
        project.write("index.html", "<h1>Shop</h1>").commit();
        project.sh(r#"mkdir $OUTSIDE/bin $OUTSIDE/cache; ln -s $(command -v bash env git sed) $OUTSIDE/bin
            ln -s "$(python3 -c 'import sys; print(sys.executable)')" $OUTSIDE/bin/python3"#);
        let script = in_repository("tests/e2e/adoption/mirror.py");
        let mut mirror = project.command("python3", &[script.to_str().unwrap()]).spawn().unwrap();
        let port = BufReader::new(mirror.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { project, mirror, port }
    }

    /// `flaw` is what is wrong with the mirror.
    fn command(&self, flaw: &str, program: &str, arguments: &[&str]) -> Command {
        let outside = &self.project.outside;
        let mut command = self.project.command(program, arguments);
        command.env("VERIFY_DOWNLOAD_URL", format!("http://127.0.0.1:{}/{flaw}", self.port));
        command.env("XDG_CACHE_HOME", outside.join("cache")).env("PATH", outside.join("bin"));
        command.env_remove("VERIFY_BROWSER_PATH").env_remove("VERIFY_DRIVER_PATH");
        command
    }

    fn verify(&self, flaw: &str, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(flaw, VERIFY, arguments), "")
    }

    /// What is in the cache, down to the versions.
    fn cached(&self) -> String {
        let listing = "cd $OUTSIDE/cache; test -e verify && echo verify $(ls -A verify/chrome)";
        Run::of(&mut self.project.command("sh", &["-c", listing]), "").stdout.trim().to_owned()
    }
}

impl Drop for Newcomer {
    fn drop(&mut self) {
        drop(self.mirror.kill());
        drop(self.mirror.wait());
    }
}

#[test]
fn a_missing_browser_points_to_it_and_what_it_fetches_is_found() {
    let newcomer = Newcomer::new();
    newcomer.verify("sound", &[]).exits(2).says("run `verify install`");
    newcomer.verify("sound", &["doctor"]).exits(1).says("run `verify install`");
    newcomer.verify("sound", &["install"]).exits(0).says("version  150.0.1.2");
    newcomer.verify("sound", &["doctor"]).exits(0);
    newcomer.verify("sound", &["-v"]).exits(0).says("verify/chrome/150.0.1.2/chrome-headless-shell-");
    newcomer.verify("sound", &["install"]).exits(0).never_says("fetching");
}

#[test]
fn a_cut_download_or_a_bad_archive_leaves_nothing_behind() {
    let newcomer = Newcomer::new();
    for (flaw, why) in [
        ("cut", "the download broke off"),
        ("short", "not a whole zip archive"),
        ("damaged", "checksum"),
        ("empty", "does not hold `chromedriver`"),
        ("missing", "does not exist"),
        ("climbs", "leads outside its folder"),
        ("absolute", "leads outside its folder"),
        ("link", "is a link"),
        ("crashes", "does not run on this machine: Illegal instruction"),
        ("version", "is not a full version"),
        ("platform", "take Chromium and its driver from the system"),
    ] {
        newcomer.verify(flaw, &["install"]).exits(2).says(why);
        assert_eq!(newcomer.cached(), "", "{flaw}");
        assert!(!newcomer.project.outside.join("escaped").exists(), "{flaw}");
    }
}

#[test]
fn an_update_keeps_the_version_before_and_a_failed_one_changes_nothing() {
    let newcomer = Newcomer::new();
    newcomer.verify("sound", &["install", "149.0.0.1"]).exits(0);
    newcomer.verify("cut", &["install"]).exits(2);
    assert_eq!(newcomer.cached(), "verify 149.0.0.1 current");
    newcomer.verify("sound", &["install"]).exits(0);
    assert_eq!(newcomer.verify("moved", &["install", "--json"]).exits(0).json()["version"], "151.0.0.1");
    assert_eq!(newcomer.cached(), "verify 150.0.1.2 151.0.0.1 current");
}

#[test]
fn an_interrupted_install_tidies_up_and_the_next_does_for_a_killed_one() {
    let newcomer = Newcomer::new();
    for (earlier, signal) in ["TERM", "KILL"].into_iter().enumerate() {
        let install = newcomer.command("stalls", VERIFY, &["install"]).spawn().unwrap();
        eventually("the driver is asked for", || {
            newcomer.project.mark("asked").matches("/chromedriver-").count() > earlier
        });
        newcomer.project.sh(&format!("kill -{signal} {}", install.id()));
        Run::wait(install);
        assert_eq!(newcomer.cached().is_empty(), signal == "TERM");
    }
    newcomer.verify("sound", &["install"]).exits(0);
    assert_eq!(newcomer.cached(), "verify 150.0.1.2 current");
}

#[test]
fn missing_libraries_are_explained_and_the_systems_browser_still_serves() {
    let newcomer = Newcomer::new();
    newcomer.verify("libraries", &["install"]).exits(1).says("libnss3.so").says("apt-get satisfy");
    newcomer.verify("libraries", &[]).exits(2).says("libnss3.so").says("apt-get satisfy");
    let mut with_a_browser = newcomer.command("libraries", VERIFY, &[]);
    Run::of(with_a_browser.env("PATH", std::env::var("PATH").unwrap()), "").exits(0);
}

#[test]
fn the_action_installs_a_browser_only_where_there_is_none() {
    let newcomer = Newcomer::new();
    let outside = &newcomer.project.outside;
    newcomer.project.sh(&format!(r#"mkdir -p "$OUTSIDE/verify/bin"; ln -s '{VERIFY}' "$OUTSIDE/verify/bin""#));
    let script = block_under("action.yml", "run: |").join("\n");
    let mut action = newcomer.command("sound", "bash", &["-eo", "pipefail", "-c", &script]);
    action.env("RUNNER_TEMP", outside).env("GITHUB_PATH", outside.join("path")).env("FEATURES", "features.toml");
    Run::of(&mut action, "").exits(0).says("fetching");
    Run::of(&mut action, "").exits(0).never_says("version  ");
}
