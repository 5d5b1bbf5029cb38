//! Drives a real browser: one session for the run, and a clean profile for each person on each path.

mod act;
mod attempt;
mod bidi;
mod controls;
mod devtools;
pub mod driver;
mod faults;
mod look;
mod page;
mod pattern;
mod protocol;
mod see;
mod session;
mod settle;
mod socket;
mod traffic;
mod transport;
mod watch;
mod wording;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::sync::Mutex;
use tokio::time::timeout;

pub use self::act::{Act, Consequences};
pub use self::faults::Rules;
pub use self::page::Page;
pub use self::see::Expectation;
use self::session::Session;
pub use self::settle::Calm;
pub use self::transport::Cookie;
use self::transport::Setup;
pub use self::watch::DialogAnswer;
use self::watch::Watch;
use crate::manifest::settings::{BrowserKind, Viewport};

#[derive(Clone)]
pub struct Options {
    pub kind: BrowserKind,
    pub headed: bool,
    /// A driver that is already running.
    pub webdriver: Option<String>,
    pub viewport: Viewport,
    /// Where the driver's output goes.
    pub log: PathBuf,
}

pub struct Browser {
    options: Options,
    session: Mutex<Option<Rc<Session>>>,
}

impl Browser {
    pub fn new(options: Options) -> Self {
        Self { options, session: Mutex::default() }
    }

    pub async fn start(&self) -> Result<()> {
        self.session().await.map(drop)
    }

    /// Opens one if there is none, or if a page has taken the last one down.
    async fn session(&self) -> Result<Rc<Session>> {
        let mut current = self.session.lock().await;
        if let Some(session) = current.as_ref().filter(|session| session.transport.is_connected()) {
            return Ok(session.clone());
        }
        Ok(current.insert(Rc::new(Session::open(&self.options).await?)).clone())
    }

    pub async fn new_page(&self, rules: Rules) -> Result<Page> {
        let session = self.session().await?;
        let script = protocol::script(&rules.never);
        let watch = Rc::new(Watch::new(rules));
        let setup = Setup { viewport: self.options.viewport, hooks: protocol::HOOKS, script: &script };
        let opening = async {
            let profile = session.transport.new_profile(&setup, watch.clone()).await;
            let profile =
                profile.map_err(|refusal| anyhow!("the browser could not open a clean profile: {refusal:?}"))?;
            watch.until(|state| state.tabs.first().map(drop)).await;
            anyhow::Ok(profile)
        };
        let profile = timeout(Duration::from_mins(1), opening)
            .await
            .map_err(|_| anyhow!("the browser opened no tab within a minute"))??;
        Ok(Page::new(profile, watch, script))
    }

    pub async fn close(&self) {
        let session = self.session.lock().await.take();
        if let Some(session) = session.and_then(Rc::into_inner) {
            session.close().await;
        }
    }
}
