//! Drives a real browser: one session for the run, and a clean profile for each person on each path.

mod act;
mod attempt;
mod bidi;
mod browser_wide;
mod certificates;
mod claim;
mod clipboard;
mod clock;
mod controls;
mod departure;
mod devtools;
pub mod downloaded;
mod drag;
pub mod driver;
mod faults;
mod fill;
mod frames;
mod grid;
mod input;
mod lasting;
mod look;
mod navigation;
mod page;
mod passwords;
mod pattern;
mod pixels;
mod protocol;
mod readable;
mod reloaded;
mod rest;
mod scene;
mod screenshot;
mod scroll;
mod see;
mod select;
mod session;
mod settle;
mod socket;
mod source_map;
mod step;
mod storage;
mod surroundings;
mod traced;
mod traffic;
mod traits;
mod transport;
mod watch;
mod whereabouts;

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::sync::Mutex;
use tokio::time::timeout;

use self::browser_wide::BrowserWide;
pub use self::certificates::check_certificates;
use self::clipboard::Clipboard;
pub use self::faults::Rules;
pub use self::page::Page;
pub use self::passwords::use_credentials;
pub use self::scene::{capture as scene, long_outline, outline, save_screenshot, targets};
use self::session::Session;
pub use self::source_map::trace_back;
pub use self::step::{Sequel, finish, has_scope, take};
pub use self::storage::{Storage, read as storage};
use self::traffic::LongPolls;
pub use self::transport::Cookie;
use self::transport::Setup;
use self::watch::Watch;
use crate::manifest::settings::BrowserKind;
use crate::model::surroundings::Device;

const OPEN_LIMIT: Duration = Duration::from_mins(1);

#[derive(Clone)]
pub struct Options {
    pub kind: BrowserKind,
    pub headed: bool,
    /// A service has one of its own.
    pub takes_any_certificate: bool,
    /// A driver that is already running.
    pub webdriver: Option<String>,
    /// How many sessions could be busy at once.
    pub most_sessions: usize,
    /// That of `[settings]`.
    pub device: Device,
    /// Where the driver's output goes.
    pub log: PathBuf,
}

pub struct Browser {
    options: Options,
    sessions: Mutex<Vec<Rc<Session>>>,
    long_polls: Rc<LongPolls>,
    pages_to_come: Cell<usize>,
}

impl Browser {
    /// `pages` is about how many will be asked for.
    pub fn new(options: Options, pages: usize) -> Self {
        Self { options, sessions: Mutex::default(), long_polls: Rc::default(), pages_to_come: pages.into() }
    }

    pub async fn start(&self) -> Result<()> {
        let session = self.session(BrowserWide::of(&self.options.device, self.options.kind)).await?;
        session.transport.prepare(&self.setup(protocol::script(&[])));
        Ok(())
    }

    fn setup(&self, script: String) -> Setup {
        let viewport = self.options.device.viewport.unwrap_or_default();
        Setup { viewport, hooks: protocol::HOOKS, script, has_successor: self.pages_to_come.get() > 0 }
    }

    /// The least busy one. Opens one if there is none, or if all are busy and another is worth having.
    async fn session(&self, wide: BrowserWide) -> Result<Rc<Session>> {
        let mut sessions = self.sessions.lock().await;
        // A page may have taken its browser down.
        sessions.retain(|session| session.transport.is_connected());
        let least_busy =
            sessions.iter().filter(|session| wide.may_use(session)).min_by_key(|session| Rc::strong_count(session));
        if let Some(session) = least_busy {
            let could_spread = Rc::strong_count(session) > 1 && sessions.len() < self.options.most_sessions;
            if !(could_spread && session.has_room_beside(&self.options).await) {
                return Ok(session.clone());
            }
        }
        let session = Rc::new(Box::pin(Session::open(&self.options, wide)).await?);
        sessions.push(session.clone());
        Ok(session)
    }

    pub async fn new_page(&self, rules: Rules, device: &Device) -> Result<Page> {
        let session = self.session(BrowserWide::of(device, self.options.kind)).await?;
        self.pages_to_come.update(|pages| pages.saturating_sub(1));
        let setup = self.setup(protocol::script(&rules.never));
        let watch = Rc::new(Watch::new(rules));
        watch.state().traffic.of_the_run = self.long_polls.clone();
        watch.state().strangers.are_checked_here = self.options.takes_any_certificate;
        watch.state().clipboard = Clipboard::among(session.copiers.clone());

        let opening = async {
            let profile = session.transport.new_profile(&setup, watch.clone()).await;
            let profile =
                profile.map_err(|refusal| anyhow!("the browser could not open a clean profile: {refusal:?}"))?;
            watch.until(|state| state.tabs.first().map(drop)).await;
            anyhow::Ok(profile)
        };
        let profile =
            timeout(OPEN_LIMIT, opening).await.map_err(|_| anyhow!("the browser opened no tab within a minute"))??;
        let viewport = setup.viewport;
        let page = Page::new(session, profile, watch, setup.script);
        let equipped = timeout(OPEN_LIMIT, surroundings::equip(&page, device, viewport)).await;
        if let Err(error) = equipped.map_err(anyhow::Error::from).flatten() {
            page.close().await;
            return Err(error);
        }
        Ok(page)
    }

    pub async fn close(&self) {
        let sessions = std::mem::take(&mut *self.sessions.lock().await);
        futures_util::future::join_all(sessions.iter().map(|session| session.close())).await;
    }
}
