//! Finds a browser and its driver on this machine, and starts the driver.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Options;
use super::downloaded::{self, Downloaded};
use crate::manifest::settings::BrowserKind;
use crate::sys::files;
use crate::sys::net::{self, Backoff};
use crate::sys::process::log::Log;
use crate::sys::process::{Command, Job, Orders};

const BROWSER_VARIABLE: &str = "VERIFY_BROWSER_PATH";
const DRIVER_VARIABLE: &str = "VERIFY_DRIVER_PATH";
const NO_SANDBOX_VARIABLE: &str = "VERIFY_NO_SANDBOX";
const START_LIMIT: Duration = Duration::from_secs(30);

const HEADLESS_SHELLS: [&str; 2] = ["chromium-headless-shell", "chrome-headless-shell"];
const CHROMIUMS: [&str; 6] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];
const FIREFOXES: [&str; 4] = [
    "firefox",
    "firefox-esr",
    // The driver does not take a snap's launcher for Firefox.
    "/snap/firefox/current/usr/lib/firefox/firefox",
    "/Applications/Firefox.app/Contents/MacOS/firefox",
];

/// For a machine that Chrome for Testing has no build for.
pub const FROM_THE_SYSTEM: &str = "take Chromium and its driver from the system: `apt-get install chromium-headless-shell \
    chromium-driver` on Debian, `snap install chromium` on Ubuntu, `apk add chromium chromium-chromedriver` on Alpine";

pub struct Installation {
    pub driver: PathBuf,
    /// Best first. The driver may only suit one of them.
    pub browsers: Vec<PathBuf>,
}

fn how_to_install(kind: BrowserKind, headed: bool) -> &'static str {
    match kind {
        BrowserKind::Chromium if headed => {
            "install Google Chrome; `verify install` fetches a driver for its stable version, and no browser with a window"
        }
        BrowserKind::Chromium if downloaded::platform().is_none() => FROM_THE_SYSTEM,
        BrowserKind::Chromium => "run `verify install`, which fetches a headless Chrome and its driver without root",
        BrowserKind::Firefox if cfg!(target_os = "macos") => {
            "`brew install --cask firefox` and `brew install geckodriver`"
        }
        BrowserKind::Firefox => {
            "on Ubuntu, `snap install firefox` brings its driver; elsewhere install Firefox (`firefox-esr` on Debian), and \
             run `cargo install geckodriver`"
        }
    }
}

impl Installation {
    /// Best first, and at least one. What `verify install` fetched was asked for, perhaps since the system's fails.
    pub fn find_all(kind: BrowserKind, headed: bool) -> Result<Vec<Self>> {
        let downloaded = Downloaded::current().filter(|_| kind == BrowserKind::Chromium);
        let own_driver = downloaded.as_ref().map(|it| it.program(downloaded::DRIVER));
        let own_browser = downloaded.filter(|_| !headed).map(|it| it.program(downloaded::BROWSER));
        let (drivers, browsers): (&[&str], Vec<_>) = match kind {
            BrowserKind::Chromium => (
                &["chromedriver", "chromium.chromedriver"],
                HEADLESS_SHELLS.into_iter().filter(|_| !headed).chain(CHROMIUMS).collect(),
            ),
            BrowserKind::Firefox => (&["geckodriver"], FIREFOXES.into()),
        };
        let how = how_to_install(kind, headed);
        let browsers = search(BROWSER_VARIABLE, &browsers, own_browser.as_ref(), how)?;
        let drivers = search(DRIVER_VARIABLE, drivers, own_driver.as_ref(), how)?;
        let (own, others): (Vec<_>, Vec<_>) = browsers.into_iter().partition(|it| Some(it) == own_browser.as_ref());
        let systems_driver = drivers.iter().find(|it| Some(*it) != own_driver.as_ref());
        let own_driver = drivers.iter().find(|it| Some(*it) == own_driver.as_ref());
        let pairs = [(own_driver.or(systems_driver), own), (systems_driver, others.clone()), (own_driver, others)];
        let usable = pairs.into_iter().filter(|(_, browsers)| !browsers.is_empty());
        Ok(usable.filter_map(|(driver, browsers)| Some(Self { driver: driver?.clone(), browsers })).collect())
    }

    /// What to do, if the driver's `log` shows that a program could not be loaded.
    fn lack_of_libraries(&self, log: &str) -> Option<String> {
        let line = log.lines().find(|line| downloaded::is_about_a_library(line))?;
        let named = self.browsers.iter().find(|browser| line.contains(&*browser.to_string_lossy()));
        Some(downloaded::how_to_get_libraries(named.or(self.browsers.first())?))
    }
}

/// The program that `variable` names, or else those on PATH and the one that was `downloaded`.
fn search(variable: &str, names: &[&str], downloaded: Option<&PathBuf>, how: &str) -> Result<Vec<PathBuf>> {
    if let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) {
        return Ok(vec![which::which(&path).with_context(|| {
            format!(
                "{variable} is {}, which is not a program\nhelp: correct it, or unset it to search PATH",
                path.display()
            )
        })?]);
    }
    let found: Vec<_> = names.iter().filter_map(|name| which::which(name).ok()).chain(downloaded.cloned()).collect();
    if found.is_empty() {
        let names: Vec<_> = names.iter().copied().filter(|name| !name.starts_with('/')).collect();
        bail!(
            "a path needs a browser, and there is no `{}` on PATH\nhelp: {how}\nhelp: or set {variable}, or pass `--webdriver URL`",
            names.join("` or `")
        );
    }
    Ok(found)
}

pub struct Driver {
    pub url: String,
    /// For the browser's profile. It is removed with the driver.
    pub scratch: PathBuf,
    pub job: Job,
}

impl Driver {
    pub async fn start(options: &Options, installation: &Installation, log: &Log) -> Result<Self> {
        let port = net::free_port()?;
        let mut arguments = vec![format!("--port={port}").into()];
        if options.kind == BrowserKind::Firefox {
            arguments.push(format!("--websocket-port={}", net::free_port()?).into());
        } else {
            // Only the browser's own words say why it did not start.
            arguments.push("--enable-chrome-logs".into());
        }
        let parent = scratch_parent(installation);
        files::ensure_room_in(&parent)?;
        let scratch = tempfile::Builder::new().prefix("verify-").tempdir_in(parent)?.keep();
        let program = &installation.driver;
        let env = vec![("TMPDIR".into(), scratch.clone().into())];
        let command = Command { program: program.into(), arguments, dir: scratch.clone().into(), env };
        // A browser with a throwaway profile has nothing to save.
        let orders =
            Orders { command, scratch: Some(scratch.clone().into()), grace: Duration::ZERO, ..Orders::default() };
        let job = Job::start(&orders, log.sink(), None)?;
        let started = Instant::now();
        let mut backoff = Backoff::up_to(Duration::from_millis(50));
        while !net::accepts("127.0.0.1", port).await {
            let silent = (started.elapsed() > START_LIMIT).then(|| "did not open its port".to_owned());
            if let Some(how) = job.exit().map(|exit| exit.to_string()).or(silent) {
                let said = log.last_lines(0, 10).join("\n");
                let install = || format!("help: {}", how_to_install(options.kind, options.headed));
                let help = installation.lack_of_libraries(&said).unwrap_or_else(install);
                bail!("the driver {} {how}\n{said}\n{help}", program.display());
            }
            backoff.pause().await;
        }
        Ok(Self { url: format!("http://127.0.0.1:{port}"), scratch, job })
    }

    /// What to do about a browser that did not start. `refusals` are the driver's words, and `log` is its log.
    pub fn explain_refusal(&self, options: &Options, installation: &Installation, refusals: &str, log: &Log) -> String {
        let how = how_to_install(options.kind, options.headed);
        let lines = log.last_lines(0, 200);
        let is_about_the_sandbox =
            |line: &&String| line.to_lowercase().contains("sandbox") || line.contains("namespace");
        if refusals.contains("only supports") {
            format!("help: the driver and the browser must have the same major version: {how}")
        } else if let Some(help) = installation.lack_of_libraries(&lines.join("\n")) {
            help
        } else if let Some(line) = lines.iter().find(is_about_the_sandbox) {
            format!(
                "{line}\nhelp: Chromium's sandbox needs user namespaces, which this user may not create; allow them, or \
                 install `chromium-sandbox`\nhelp: on Ubuntu, AppArmor forbids them to a downloaded browser, unless \
                 `sysctl kernel.apparmor_restrict_unprivileged_userns=0` is run as root\nhelp: or, for pages that you trust, set {NO_SANDBOX_VARIABLE}=1"
            )
        } else if let Some(lack) = self.scratch.parent().and_then(files::lack_of_room_in) {
            lack
        } else if options.headed {
            format!("help: `--headed` needs a display, and a browser and driver of the same major version: {how}")
        } else {
            format!("help: install a browser and a driver of the same major version: {how}")
        }
    }
}

/// Chromium refuses to sandbox itself as root.
pub fn uses_sandbox() -> bool {
    !nix::unistd::geteuid().is_root() && std::env::var_os(NO_SANDBOX_VARIABLE).is_none_or(|value| value != "1")
}

/// A snap cannot see the system's folder for temporary files.
fn scratch_parent(installation: &Installation) -> PathBuf {
    let is_snap = |name: &&str| {
        Path::new("/snap/bin").join(name).exists()
            && installation.browsers.first().is_some_and(|it| it.to_string_lossy().contains(*name))
    };
    let snap_folder = ["chromium", "firefox"].into_iter().find(is_snap).zip(std::env::home_dir());
    snap_folder
        .map(|(name, home)| home.join("snap").join(name).join("common"))
        .filter(|folder| std::fs::create_dir_all(folder).is_ok())
        .unwrap_or_else(std::env::temp_dir)
}
