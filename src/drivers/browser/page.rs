//! One person's browser: talking to it and to the page script, and noticing when the page stops answering.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{sleep, timeout, timeout_at};
use url::Url;

use super::clipboard;
use super::lasting::Standing;
use super::protocol::{self, NOT_INSTALLED, Returned};
use super::session::Session;
use super::transport::{Cookie, Profile, Refusal, Reply};
use super::watch::Watch;
use crate::model::event::Standouts;
use crate::model::failure::{Failure, PageFailure, RunError};
use crate::model::trace::{Activity, Awaited, Wait};
use crate::sys::text;

pub const NAVIGATION_LIMIT: Duration = Duration::from_mins(1);
/// A page may be busy for this long, or for the step's timeout if that is longer, before it counts as frozen.
/// Only time tells a long task from an endless one, and a busy machine takes many seconds to lay a large page out.
const LEAST_PATIENCE: Duration = Duration::from_secs(20);
/// For one call of the page script that keeps saying that it is at work.
const READING_LIMIT: Duration = Duration::from_mins(2);
/// A failure can do without them.
const STANDOUTS_LIMIT: Duration = Duration::from_secs(2);
const CLOSE_LIMIT: Duration = Duration::from_secs(5);

pub struct Page {
    pub(super) session: Rc<Session>,
    pub(super) profile: Box<dyn Profile>,
    pub(super) watch: Rc<Watch>,
    script: String,
    /// The assertions since the last action.
    pub(super) row: RefCell<Vec<Standing>>,
    /// How long a read is waited for.
    pub(super) limit: Cell<Duration>,
    patience: Cell<Duration>,
    pub(super) navigation_limit: Cell<Duration>,
    /// That of the last step.
    pub(super) least_rest: Cell<Option<Duration>>,
    pub(super) is_frozen: Cell<bool>,
    /// All the time that has been put down to some wait.
    waited: Cell<Duration>,
}

impl Page {
    pub(super) fn new(session: Rc<Session>, profile: Box<dyn Profile>, watch: Rc<Watch>, script: String) -> Self {
        Self {
            session,
            profile,
            watch,
            script,
            row: RefCell::default(),
            limit: Cell::new(LEAST_PATIENCE),
            patience: Cell::new(LEAST_PATIENCE),
            navigation_limit: Cell::new(NAVIGATION_LIMIT),
            least_rest: Cell::default(),
            is_frozen: Cell::new(false),
            waited: Cell::default(),
        }
    }

    /// What has failed the path since this was last asked.
    pub fn take_failure(&self) -> Option<Failure> {
        self.watch.state().failure.take()
    }

    /// What has happened since this was last asked. `is_the_end` adds the requests that are still unanswered.
    pub fn take_activity(&self, is_the_end: bool) -> Activity {
        let mut state = self.watch.state();
        let requests = state.traffic.take_requests(is_the_end, Instant::now());
        Activity { requests, ..std::mem::take(&mut state.activity) }
    }

    /// Those of refused requests, for a step that someone will read about.
    pub async fn await_bodies(&self) {
        let Some(due) = self.watch.state().traffic.traced.bodies_are_due() else { return };
        let have_come = self.watch.until(|state| state.traffic.traced.bodies_are_due().is_none().then_some(()));
        drop(timeout_at(due.into(), have_come).await);
    }

    pub async fn standouts(&self) -> Standouts {
        let Some(tab) = self.tab().ok().filter(|_| !self.is_frozen.get()) else { return Standouts::default() };
        let asking = timeout(STANDOUTS_LIMIT, self.call(&tab, "standouts", Value::Null));
        asking.await.ok().and_then(Result::ok).flatten().unwrap_or_default()
    }

    /// Where the current tab's document came from. `None` if another page wrote it.
    pub fn address(&self) -> Option<Url> {
        let state = self.watch.state();
        let url = state.urls.get(&state.tabs.last()?.id).filter(|url| !url.starts_with("about:"))?;
        url.trim_start_matches("blob:").parse().ok()
    }

    pub fn is_alive(&self) -> bool {
        self.session.transport.is_connected() && !self.is_frozen.get()
    }

    pub fn has_opened(&self) -> bool {
        self.watch.state().circumstances.has_opened
    }

    /// While a service restarts, requests to it fail through no fault of the page.
    pub fn forgive(&self, is_forgiving: bool) {
        self.watch.state().is_forgiving = is_forgiving;
    }

    pub async fn cookies(&self) -> Result<Vec<Cookie>, RunError> {
        self.command("list its cookies", self.profile.cookies()).await
    }

    pub async fn set_cookie(&self, cookie: &Cookie) -> Result<(), RunError> {
        // A browser refuses some cookies, here as it would in a response.
        self.guarded(self.profile.set_cookie(cookie)).await.map(drop)
    }

    pub async fn close(&self) {
        drop(timeout(CLOSE_LIMIT, clipboard::leave(self)).await);
        drop(timeout(CLOSE_LIMIT, self.profile.close()).await);
    }

    /// Does `work`, which a page fault ends at once.
    pub(super) async fn until_a_fault<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, RunError>>,
    ) -> Result<T, RunError> {
        self.limit.set(limit);
        self.patience.set(limit.max(LEAST_PATIENCE));
        let result = tokio::select! {
            biased;
            failure = self.watch.until(|state| state.failure.take()) => Err(failure.into()),
            result = work => result,
        };
        self.navigation_limit.set(NAVIGATION_LIMIT);
        self.take_failure().map_or(result, |failure| Err(failure.into()))
    }

    /// Puts the time that `work` takes down to `awaited`, less any that is put down to something else meanwhile.
    pub(super) async fn waiting_for<T>(&self, awaited: Awaited, work: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let before = self.waited.get();
        let result = work.await;
        let took = started.elapsed().saturating_sub(self.waited.get().saturating_sub(before));
        self.note_wait(Wait { awaited, took, gave_up: false });
        result
    }

    pub(super) fn note_wait(&self, wait: Wait) {
        self.waited.update(|waited| waited + wait.took);
        self.watch.state().activity.add_wait(wait);
    }

    pub(super) fn tab(&self) -> Result<String, Failure> {
        self.watch.state().tabs.last().map(|tab| tab.id.clone()).ok_or_else(|| PageFailure::LastTabClosed.into())
    }

    /// Waits until no navigation is under way.
    pub(super) async fn await_commit(&self) -> Result<(), PageFailure> {
        if !self.watch.state().is_navigating() {
            return Ok(());
        }
        let limit = self.navigation_limit.get();
        let committed = self.watch.until(|state| (!state.is_navigating()).then_some(()));
        let committed = self.waiting_for(Awaited::NextPage, timeout(limit, committed)).await;
        committed.map_err(|_| PageFailure::NextPageLate { limit })
    }

    /// Awaits the browser's reply. The inner error is a refusal, which often only means "ask again".
    pub(super) async fn guarded<T>(
        &self,
        reply: impl Future<Output = Reply<T>>,
    ) -> Result<Result<T, String>, RunError> {
        let mut reply = std::pin::pin!(reply);
        let tab = self.tab()?;
        let asked = Instant::now();
        loop {
            let signs_before = self.watch.state().signs_of_reading;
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
            if self.watch.state().is_navigating() || navigations() != before {
                self.await_commit().await?;
                continue;
            }
            let is_being_read = self.watch.state().signs_of_reading != signs_before;
            if is_being_read && asked.elapsed() < READING_LIMIT {
                continue;
            }
            self.is_frozen.set(true);
            let failure = if is_being_read {
                PageFailure::TooLarge { limit: READING_LIMIT }
            } else {
                PageFailure::Frozen { limit: self.patience.get() }
            };
            return Err(failure.into());
        }
    }

    /// Like `guarded`, for a command that has no reason to be refused.
    pub(super) async fn command<T>(&self, what: &str, reply: impl Future<Output = Reply<T>>) -> Result<T, RunError> {
        self.guarded(reply).await?.map_err(|why| anyhow!("the browser could not {what}: {why}").into())
    }

    /// Calls the page script. `None` means that the document went away.
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        frame: &str,
        name: &str,
        argument: Value,
    ) -> Result<Option<T>, RunError> {
        let expression = protocol::call(name, &argument);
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
            Ok(Returned::BadSelector(why)) => Err(PageFailure::BadSelector { why: text::excerpt(&why, 300) }.into()),
            // The script cannot read a document that is being taken apart, or one that is not HTML.
            Ok(Returned::Error(why)) => Err(PageFailure::Unreadable { why: text::excerpt(&why, 300) }.into()),
            Err(error) => Err(anyhow!("the page script's answer to `{name}` is unreadable: {error}").into()),
        }
    }
}
