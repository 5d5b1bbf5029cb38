//! Finds a browser and its driver on this machine, and starts the driver.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Options;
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
const FIREFOXES: [&str; 3] = ["firefox", "firefox-esr", "/Applications/Firefox.app/Contents/MacOS/firefox"];

pub struct Installation {
    pub driver: PathBuf,
    /// Best first. The driver may only suit one of them.
    pub browsers: Vec<PathBuf>,
}

pub fn how_to_install(kind: BrowserKind) -> &'static str {
    match (kind, cfg!(target_os = "macos")) {
        (BrowserKind::Chromium, false) => {
            "on Debian, `apt-get install chromium-headless-shell chromium-driver`; anywhere, `npx @puppeteer/browsers \
             install` gives `chrome-headless-shell@stable` and `chromedriver@stable`"
        }
        (BrowserKind::Chromium, true) => "`brew install --cask google-chrome chromedriver`",
        (BrowserKind::Firefox, false) => {
            "install Firefox (`apt-get install firefox-esr`), and run `cargo install geckodriver`"
        }
        (BrowserKind::Firefox, true) => "`brew install --cask firefox` and `brew install geckodriver`",
    }
}

impl Installation {
    pub fn find(kind: BrowserKind, headed: bool) -> Result<Self> {
        let (drivers, browsers): (&[&str], Vec<_>) = match kind {
            BrowserKind::Chromium => (
                &["chromedriver", "chromium.chromedriver"],
                HEADLESS_SHELLS.into_iter().filter(|_| !headed).chain(CHROMIUMS).collect(),
            ),
            BrowserKind::Firefox => (&["geckodriver"], FIREFOXES.into()),
        };
        let search = |variable: &str, names: &[&str]| -> Result<Vec<PathBuf>> {
            if let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) {
                return Ok(vec![which::which(&path).with_context(|| {
                    format!(
                        "{variable} is {}, which is not a program\nhelp: correct it, or unset it to search PATH",
                        path.display()
                    )
                })?]);
            }
            let found: Vec<_> = names.iter().filter_map(|name| which::which(name).ok()).collect();
            if found.is_empty() {
                let names: Vec<_> = names.iter().copied().filter(|name| !name.starts_with('/')).collect();
                bail!(
                    "a path needs a browser, and there is no `{}` on PATH\nhelp: {}\nhelp: or set {variable}, or pass `--webdriver URL`",
                    names.join("` or `"),
                    how_to_install(kind)
                );
            }
            Ok(found)
        };
        Ok(Self {
            browsers: search(BROWSER_VARIABLE, &browsers)?,
            driver: search(DRIVER_VARIABLE, drivers)?.swap_remove(0),
        })
    }
}

pub struct Driver {
    pub url: String,
    /// For the browser's profile. It is removed with the driver.
    pub scratch: PathBuf,
    pub job: Job,
}

impl Driver {
    pub async fn start(kind: BrowserKind, installation: &Installation, log: &Log) -> Result<Self> {
        let port = net::free_port()?;
        let mut arguments = vec![format!("--port={port}").into()];
        if kind == BrowserKind::Firefox {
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
                bail!(
                    "the driver {} {how}\n{}\nhelp: {}",
                    program.display(),
                    log.last_lines(0, 10).join("\n"),
                    how_to_install(kind)
                );
            }
            backoff.pause().await;
        }
        Ok(Self { url: format!("http://127.0.0.1:{port}"), scratch, job })
    }

    /// What to do about a browser that did not start. `refusals` are the driver's words, and `log` is its log.
    pub fn explain_refusal(&self, options: &Options, refusals: &str, log: &Log) -> String {
        let how = how_to_install(options.kind);
        let is_about_the_sandbox =
            |line: &String| line.to_lowercase().contains("sandbox") || line.contains("namespace");
        if refusals.contains("only supports") {
            format!("help: the driver and the browser must have the same major version: {how}")
        } else if let Some(line) = log.last_lines(0, 200).into_iter().find(is_about_the_sandbox) {
            format!(
                "{line}\nhelp: Chromium's sandbox needs user namespaces, which this user may not create; allow them, or \
                 install `chromium-sandbox`\nhelp: or, for pages that you trust, set {NO_SANDBOX_VARIABLE}=1"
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
