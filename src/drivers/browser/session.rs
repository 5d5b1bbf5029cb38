//! Opens a WebDriver session, and connects a transport to it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use fantoccini::{Client, ClientBuilder};
use hyper_rustls::HttpsConnectorBuilder;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::bidi::Bidi;
use super::browser_wide::{Authenticator, BrowserWide};
use super::clipboard::Copiers;
use super::devtools::DevTools;
use super::driver::{self, Driver, Installation};
use super::transport::Transport;
use super::{OPEN_LIMIT, Options, grid};
use crate::manifest::settings::BrowserKind;
use crate::sys::process::log::Log;
use crate::sys::{net, text};

const CHROMIUM_ARGUMENTS: [&str; 12] = [
    // It calls no other host.
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    // Tabs crash where /dev/shm is small.
    "--disable-dev-shm-usage",
    // Several people's tabs run at once, and none may be slowed for being in the background.
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    // `back` loads a document, whose faults can then be seen.
    "--disable-back-forward-cache",
    // A new document keeps its compositor, and the tasks that follow input do not wait for the next frame.
    "--disable-features=RenderDocument,DeferRendererTasksAfterInput",
    "--disable-smooth-scrolling",
    "--mute-audio",
];

/// For the headless shell on Linux. Each frame and each request would otherwise pass through one more process.
const FEWER_PROCESSES: [&str; 2] = ["--in-process-gpu", "--enable-features=NetworkServiceInProcess2"];

pub struct Session {
    pub transport: Box<dyn Transport>,
    pub copiers: Copiers,
    pub wide: BrowserWide,
    authenticator: Authenticator,
    client: Client,
    driver: Option<Driver>,
}

impl Session {
    pub async fn open(options: &Options, wide: BrowserWide) -> Result<Self> {
        let opening = async {
            let (client, driver) = match &options.webdriver {
                Some(url) => (
                    Self::request(url, capabilities(options, wide, None))
                        .await
                        .with_context(|| format!("no browser from the driver at {url}"))?,
                    None,
                ),
                None => Self::start_locally(options, wide).await.map(|(client, driver)| (client, Some(driver)))?,
            };
            match connect(&client, options).await {
                Ok(transport) => {
                    if grid::serves(&client) {
                        tokio::task::spawn_local(grid::keep_alive(client.clone()));
                    }
                    Ok(Self {
                        transport,
                        copiers: Copiers::default(),
                        wide,
                        authenticator: Authenticator::default(),
                        client,
                        driver,
                    })
                }
                Err(error) => {
                    drop(client.close().await);
                    Err(error)
                }
            }
        };
        timeout(OPEN_LIMIT, opening)
            .await
            .map_err(|_| anyhow!("the driver opened no browser within {}", text::limit(OPEN_LIMIT)))?
    }

    async fn start_locally(options: &Options, wide: BrowserWide) -> Result<(Client, Driver)> {
        let mut refusals = vec![];
        for installation in Installation::find_all(options.kind, options.headed)? {
            match Self::start_from(&installation, options, wide).await {
                Ok(started) => return Ok(started),
                Err(error) => refusals.push(format!("{error:#}")),
            }
        }
        bail!(refusals.join("\n"))
    }

    async fn start_from(installation: &Installation, options: &Options, wide: BrowserWide) -> Result<(Client, Driver)> {
        let log = Log::create(options.log.clone())?;
        let driver = Driver::start(options, installation, &log).await?;
        let mut refusals = vec![];
        for (index, browser) in installation.browsers.iter().enumerate() {
            let profile = driver.scratch.join(format!("profile-{index}"));
            match Self::request(&driver.url, capabilities(options, wide, Some((browser, &profile)))).await {
                Ok(client) => {
                    tracing::info!("started {} through {}", browser.display(), installation.driver.display());
                    return Ok((client, driver));
                }
                Err(error) => {
                    refusals.push(format!("{}: {}", browser.display(), text::excerpt(&error.to_string(), 400)));
                }
            }
        }
        let path = installation.driver.display();
        let refusals = refusals.join("\n");
        let advice = driver.explain_refusal(options, installation, &refusals, &log);
        bail!("the driver {path} could not start a browser\n{refusals}\n{advice}")
    }

    async fn request(url: &str, capabilities: Value) -> Result<Client> {
        let builder = HttpsConnectorBuilder::new();
        let builder = if url.starts_with("https") {
            builder.with_provider_and_platform_verifier(net::cryptography())?
        } else {
            // Loading the system's certificates is slow, and fails where there are none.
            let config = rustls::ClientConfig::builder_with_provider(net::cryptography().into())
                .with_safe_default_protocol_versions()?;
            builder.with_tls_config(config.with_root_certificates(rustls::RootCertStore::empty()).with_no_client_auth())
        };
        let mut session = ClientBuilder::new(builder.https_or_http().enable_http1().build());
        session.capabilities(capabilities.as_object().cloned().unwrap_or_default());
        // Without the slash, a Grid's `/wd/hub` would lose its last part.
        session.connect(&format!("{}/", url.trim_end_matches('/'))).await.map_err(|error| anyhow!(net::cause(&error)))
    }

    pub async fn has_room_beside(&self, options: &Options) -> bool {
        // Only one of Firefox's windows has the focus, so paths that share a browser would disturb each other.
        let Some(url) = &options.webdriver else { return options.kind == BrowserKind::Firefox };
        grid::serves(&self.client)
            && grid::has_a_free_slot(url, if options.kind == BrowserKind::Firefox { "firefox" } else { "chrome" }).await
    }

    pub async fn renew_authenticator(&self) -> Result<()> {
        self.authenticator.renew(&self.client).await
    }

    /// Where the browser finds this file of ours.
    pub async fn share(&self, file: &Path) -> Result<PathBuf> {
        if !grid::serves(&self.client) {
            return Ok(file.to_owned());
        }
        let sending = timeout(OPEN_LIMIT, grid::send_file(&self.client, file));
        sending
            .await
            .map_err(anyhow::Error::from)
            .flatten()
            .with_context(|| format!("cannot send {} to the Grid", file.display()))
    }

    pub async fn close(&self) {
        match &self.driver {
            Some(driver) => {
                // The client would send its own goodbye to a driver that is gone.
                drop(self.client.persist().await);
                driver.job.stop().await;
            }
            None => drop(timeout(Duration::from_secs(10), self.client.clone().close()).await),
        }
    }
}

fn prefers_devtools(options: &Options) -> bool {
    // A remote browser's DevTools address means something only on its own machine.
    let is_here =
        options.webdriver.as_ref().is_none_or(|url| url::Url::parse(url).is_ok_and(|url| net::is_loopback(&url)));
    options.kind == BrowserKind::Chromium
        && is_here
        && std::env::var_os("VERIFY_TRANSPORT").is_none_or(|name| name != "bidi")
}

async fn connect(client: &Client, options: &Options) -> Result<Box<dyn Transport>> {
    let granted = Value::from(client.capabilities().cloned().unwrap_or_default());
    let mut why = String::new();
    if let Some(address) = granted["goog:chromeOptions"]["debuggerAddress"]
        .as_str()
        .filter(|_| prefers_devtools(options) && !grid::serves(client))
    {
        match DevTools::connect(address).await {
            Ok(devtools) => return Ok(Box::new(devtools)),
            Err(error) => why = format!(" (its DevTools socket: {error:#})"),
        }
    }
    match granted["webSocketUrl"].as_str() {
        Some(socket) => {
            if let Some(nearer) = options.webdriver.as_ref().and_then(|url| grid::socket_by_way_of(url, socket)) {
                match Bidi::connect(nearer.as_str()).await {
                    Ok(bidi) => return Ok(Box::new(bidi)),
                    Err(error) => tracing::info!("{error:#}"),
                }
            }
            Ok(Box::new(Bidi::connect(socket).await?))
        }
        None => bail!(
            "the driver offers no events{why}, so page faults would go unseen; use a browser and driver with WebDriver BiDi"
        ),
    }
}

/// `local` is the browser's program and a folder for its profile.
fn capabilities(options: &Options, wide: BrowserWide, local: Option<(&Path, &Path)>) -> Value {
    // Chromium's BiDi takes a while to start, and a browser on this machine has its DevTools socket.
    let wants_bidi = local.is_none() || !prefers_devtools(options);
    // Unless it is named, the driver itself agrees to leave a page.
    let prompts = json!({ "default": "ignore", "beforeUnload": "ignore" });
    let mut all = json!({ "webSocketUrl": wants_bidi, "pageLoadStrategy": "none", "unhandledPromptBehavior": prompts });
    all["acceptInsecureCerts"] = options.takes_any_certificate.into();
    let (key, mut own) = match options.kind {
        BrowserKind::Chromium => {
            let mut arguments: Vec<_> = CHROMIUM_ARGUMENTS.map(str::to_owned).into();
            arguments.extend((!options.headed).then(|| "--headless".into()));
            arguments.extend((!driver::uses_sandbox()).then(|| "--no-sandbox".into()));
            arguments.extend(local.map(|(_, profile)| format!("--user-data-dir={}", profile.display())));
            // Under any other name, the driver waits for a first tab that the shell never opens.
            let is_shell = local
                .and_then(|(browser, _)| browser.file_name()?.to_str())
                .is_some_and(|name| name.contains("headless"));
            if is_shell && cfg!(target_os = "linux") {
                arguments.extend(FEWER_PROCESSES.map(str::to_owned));
            }
            all["browserName"] = if is_shell { "chrome-headless-shell" } else { "chrome" }.into();
            ("goog:chromeOptions", json!({ "args": arguments }))
        }
        BrowserKind::Firefox => {
            all["browserName"] = "firefox".into();
            let mut preferences = json!({
                "browser.sessionhistory.max_total_viewers": 0,
                "general.smoothScroll": false,
                // Reading the clipboard would wait for a click on a menu of the browser's.
                "dom.events.testing.asyncClipboard": true,
                // Firefox does not count what `fill` inserts as a person's doing.
                "dom.require_user_interaction_for_beforeunload": false,
            });
            wide.add_preferences(&mut preferences);
            (
                "moz:firefoxOptions",
                json!({ "args": if options.headed { vec![] } else { vec!["-headless"] }, "prefs": preferences }),
            )
        }
    };
    if let Some((browser, _)) = local {
        own["binary"] = browser.to_string_lossy().into();
    }
    all[key] = own;
    all
}
