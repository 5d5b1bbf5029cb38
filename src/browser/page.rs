//! One person's browser: talking to the page script, and noticing when the page stops answering.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::anyhow;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::protocol::{Outline, Returned};
use super::session::Session;
use super::transport::{Cookie, Profile, Refusal, Reply, Surface};
use super::watch::Watch;
use crate::event::Halt;
use crate::text;

pub const NAVIGATION_LIMIT: Duration = Duration::from_mins(1);
/// A page may be busy for this long, or for the step's timeout if that is longer, before it counts as frozen.
const LEAST_PATIENCE: Duration = Duration::from_secs(5);
/// For a screenshot or an outline, which a failure can do without.
const EVIDENCE_LIMIT: Duration = Duration::from_secs(5);
const NOT_INSTALLED: &str = "missing";

pub struct Page {
    pub(super) session: Rc<Session>,
    pub(super) profile: Box<dyn Profile>,
    pub(super) watch: Rc<Watch>,
    script: String,
    patience: Cell<Duration>,
    pub(super) navigation_limit: Cell<Duration>,
    is_frozen: Cell<bool>,
    /// Its timers never run out, so only those that input began are waited for.
    pub(super) is_restless: Cell<bool>,
    /// Where the last target was, and so where the focus is.
    pub(super) aimed_at: RefCell<Option<Surface>>,
    /// The iframes that steps have named, which settle along with the tab.
    pub(super) entered_frames: RefCell<BTreeSet<String>>,
}

/// What the page looked like when a path ended.
#[derive(Default)]
pub struct Scene {
    pub screenshot: Option<PathBuf>,
    pub outline: Vec<String>,
    pub notes: Vec<String>,
}

impl Page {
    pub(super) fn new(session: Rc<Session>, profile: Box<dyn Profile>, watch: Rc<Watch>, script: String) -> Self {
        let (patience, navigation_limit) = (Cell::new(LEAST_PATIENCE), Cell::new(NAVIGATION_LIMIT));
        Self {
            session,
            profile,
            watch,
            script,
            patience,
            navigation_limit,
            is_frozen: Cell::new(false),
            is_restless: Cell::new(false),
            aimed_at: RefCell::default(),
            entered_frames: RefCell::default(),
        }
    }

    /// Does one step, which a page fault ends at once.
    pub async fn step<T>(&self, wait: Duration, step: impl Future<Output = Result<T, Halt>>) -> Result<T, Halt> {
        self.patience.set(wait.max(LEAST_PATIENCE));
        let result = tokio::select! {
            biased;
            fault = self.watch.until(|state| state.fault.take()) => Err(Halt::Failed(fault)),
            result = step => result,
        };
        self.navigation_limit.set(NAVIGATION_LIMIT);
        self.take_fault().and(result)
    }

    pub fn take_fault(&self) -> Result<(), Halt> {
        self.watch.state().fault.take().map_or(Ok(()), |fault| Err(Halt::Failed(fault)))
    }

    /// A server that a step opens by its address answers for its faults as a service does.
    pub fn count_as_own(&self, url: &url::Url) {
        self.watch.state().rules.services.push(url.clone());
    }

    /// Where the current tab's document came from. `None` if another page wrote it.
    pub fn address(&self) -> Option<url::Url> {
        let state = self.watch.state();
        let url = state.urls.get(&state.tabs.last()?.id).filter(|url| !url.starts_with("about:"))?;
        url.trim_start_matches("blob:").parse().ok()
    }

    /// While a service restarts, requests to it fail through no fault of the page.
    pub fn forgive(&self, is_forgiving: bool) {
        self.watch.state().is_forgiving = is_forgiving;
    }

    pub(super) fn tab(&self) -> Result<String, Halt> {
        self.watch
            .state()
            .tabs
            .last()
            .map(|tab| tab.id.clone())
            .ok_or_else(|| Halt::Failed("the page closed its last tab".into()))
    }

    /// Awaits the browser's reply. The inner error is a refusal, which often only means "ask again".
    pub(super) async fn guarded<T>(&self, reply: impl Future<Output = Reply<T>>) -> Result<Result<T, String>, Halt> {
        let mut reply = std::pin::pin!(reply);
        let tab = self.tab()?;
        loop {
            let navigations = || self.watch.state().tabs.last().map(|tab| tab.navigations_ended);
            let before = navigations();
            let closed = self.watch.until(|state| state.tabs.iter().all(|open| open.id != tab).then_some(()));
            tokio::select! {
                biased;
                reply = &mut reply => return match reply {
                    Ok(value) => Ok(Ok(value)),
                    Err(Refusal::Command(why)) => Ok(Err(why)),
                    Err(Refusal::Disconnected) => Err(anyhow!("the browser closed while a path was being walked").into()),
                },
                () = closed => return Ok(Err("the tab closed".into())),
                () = sleep(self.patience.get()) => {}
            }
            // A browser holds commands back while it waits for the next document.
            if !self.watch.state().is_navigating() && navigations() == before {
                self.is_frozen.set(true);
                return Err(Halt::Failed(format!(
                    "page fault: the page is frozen; it did not answer for {}",
                    text::limit(self.patience.get())
                )));
            }
            self.await_navigation().await?;
        }
    }

    /// Like `guarded`, for a command that has no reason to be refused.
    pub(super) async fn command<T>(&self, what: &str, reply: impl Future<Output = Reply<T>>) -> Result<T, Halt> {
        self.guarded(reply).await?.map_err(|why| anyhow!("the browser could not {what}: {why}").into())
    }

    /// Calls the page script. `None` means that the document went away.
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        frame: &str,
        name: &str,
        argument: Value,
    ) -> Result<Option<T>, Halt> {
        let expression = format!(
            "globalThis.__verify?.document === document ? __verify.call({}, {argument}) : '{NOT_INSTALLED}'",
            json!(name)
        );
        let mut reply = self.guarded(self.profile.evaluate(frame, &expression)).await?;
        // Blank tabs and error pages get no preloaded script.
        if reply.as_deref() == Ok(NOT_INSTALLED) {
            reply = self.guarded(self.profile.evaluate(frame, &format!("{}\n{expression}", self.script))).await?;
        }
        let Ok(reply) = reply else {
            sleep(Duration::from_millis(5)).await;
            return Ok(None);
        };
        match serde_json::from_str(&reply) {
            Ok(Returned::Ok(value)) => Ok(Some(value)),
            Ok(Returned::Error(error)) if error.contains("selector") => {
                Err(Halt::Failed(format!("the target's `css` is not a selector: {}", text::excerpt(&error, 300))))
            }
            // The script cannot read a document that is being taken apart, or one that is not HTML.
            Ok(Returned::Error(error)) => {
                Err(Halt::Failed(format!("the page could not be read: {}", text::excerpt(&error, 300))))
            }
            Err(error) => Err(anyhow!("the page script's answer to `{name}` is unreadable: {error}").into()),
        }
    }

    pub async fn cookies(&self) -> Result<Vec<Cookie>, Halt> {
        self.command("list its cookies", self.profile.cookies()).await
    }

    pub async fn set_cookie(&self, cookie: &Cookie) -> Result<(), Halt> {
        // A browser refuses some cookies, here as it would in a response.
        self.guarded(self.profile.set_cookie(cookie)).await.map(drop)
    }

    async fn outline(&self, has_targets: bool) -> Option<Outline> {
        let tab = self.tab().ok()?;
        timeout(EVIDENCE_LIMIT, self.call(&tab, "outline", json!(has_targets))).await.ok()?.ok()?
    }

    /// Saves a screenshot at `path`, if the page can still be drawn.
    pub async fn screenshot(&self, path: &Path) -> Option<()> {
        let picture = timeout(EVIDENCE_LIMIT, super::screenshot::take(self)).await.ok()??;
        std::fs::create_dir_all(path.parent()?).ok()?;
        std::fs::write(path, picture).ok()
    }

    /// `has_targets` gives each control of the outline a target that finds it.
    pub async fn scene(&self, screenshot: &Path, has_targets: bool) -> Scene {
        let mut scene = Scene::default();
        if !self.is_frozen.get() {
            // A fault can come before there is anything to see.
            drop(timeout(Duration::from_secs(1), self.await_document()).await);
            let started = Instant::now();
            while scene.outline.is_empty() && started.elapsed() < Duration::from_millis(500) {
                scene.outline = self.outline(has_targets).await.map(|outline| outline.to_lines()).unwrap_or_default();
                sleep(Duration::from_millis(if scene.outline.is_empty() { 20 } else { 0 })).await;
            }
            scene.screenshot = self.screenshot(screenshot).await.map(|()| screenshot.to_owned());
        }
        scene.notes = self.watch.state().notes.iter().cloned().collect();
        scene
    }

    pub async fn close(&self) {
        drop(timeout(EVIDENCE_LIMIT, self.profile.close()).await);
    }
}
