//! Follows one person's browser through its events: tabs, navigations, dialogs and requests.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use tokio::sync::Notify;

use super::certificates::Strangers;
use super::clipboard::Clipboard;
use super::faults::{self, Rules};
use super::lasting::Lapse;
use super::passwords::Passwords;
use super::settle::Call;
use super::surroundings::Circumstances;
use super::traffic::{Request, Traffic};
use super::transport::{PageEvent, Resource, Surface};
use crate::drivers::interceptor::Interceptor;
use crate::model::failure::{Failure, Fault, PageFailure};
use crate::model::page::ConsoleLine;
use crate::model::trace::Activity;
use crate::sys::text;

#[derive(Clone, Default)]
pub struct DialogAnswer {
    pub accept: bool,
    pub text: Option<String>,
}

#[derive(Default)]
pub struct Watch {
    state: RefCell<State>,
    pub changed: Notify,
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "these facts are independent")]
pub struct State {
    pub rules: Rules,
    /// Oldest first. The last one is current.
    pub tabs: Vec<Tab>,
    pub tabs_opened: u64,
    parents: HashMap<String, String>,
    /// The address of each frame's document.
    pub urls: HashMap<String, String>,
    pub traffic: Traffic,
    pub strangers: Strangers,
    /// What ended each step's assertion, as its document said on leaving.
    pub lapses: HashMap<usize, Lapse>,
    /// The first thing that fails the path.
    pub failure: Option<Failure>,
    /// Console output and faults.
    pub console: VecDeque<ConsoleLine>,
    /// The faults and waits of the step that is being taken.
    pub activity: Activity,
    /// Where the last target was, and so where the focus is.
    pub aimed_at: Option<Surface>,
    /// The iframes that steps have named, which settle along with the tab.
    pub entered_frames: BTreeSet<String>,
    /// Its timers never run out, so only those that input began are waited for.
    pub is_restless: bool,
    /// Cleared when the dialog has been answered.
    pub expected_dialog: Option<DialogAnswer>,
    pub expected_status: Option<u16>,
    /// The status of the last document in any tab.
    pub status: Option<u16>,
    pub download: Option<Result<PathBuf, String>>,
    pub download_name: String,
    pub document_before_action: Option<Document>,
    pub clipboard: Clipboard,
    pub circumstances: Circumstances,
    pub passwords: Passwords,
    pub is_sending_input: bool,
    /// The last action would have left the page with timers still to run.
    pub holds_departure: bool,
    /// A server has told a page to go on to another after a while.
    pub may_refresh: bool,
    /// A service is down on purpose, so the page cannot be blamed.
    pub is_forgiving: bool,
    /// How often the page script has said that it is still reading.
    pub signs_of_reading: u64,
}

/// A tab, and when its document came.
pub type Document = (String, Option<Instant>);

#[derive(Default)]
pub struct Tab {
    pub id: String,
    /// The navigation under way.
    pub navigation: Option<String>,
    pub navigations_started: u64,
    pub navigations_ended: u64,
    /// How often the person has refused to leave.
    pub stays: u64,
    /// When its document came. A new tab has none.
    pub committed: Option<Instant>,
    pub has_had_input: bool,
    /// Its document has been loading for longer than is waited for.
    pub loads_for_ever: bool,
}

impl Watch {
    pub fn new(rules: Rules) -> Self {
        Self { state: RefCell::new(State { rules, ..State::default() }), changed: Notify::new() }
    }

    pub fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    pub fn record(&self, event: PageEvent) {
        self.state().record(event);
        self.changed.notify_waiters();
    }

    /// For a request that has ended. `read` asks the browser, and is called only if the trace wants that body.
    pub fn fetch_body<R>(self: &Rc<Self>, id: String, read: impl FnOnce(&str) -> R)
    where
        R: Future<Output = Option<Vec<u8>>> + 'static,
    {
        if self.state().traffic.traced.awaits_body(&id) {
            let reading = read(&id);
            let watch = self.clone();
            tokio::task::spawn_local(async move { watch.record(PageEvent::Body { id, body: reading.await }) });
        }
    }

    pub fn interceptor(&self) -> Option<Rc<Interceptor>> {
        self.state().rules.interceptor.clone()
    }

    /// A dialog stops the page until it is answered, so even an unexpected one is.
    pub fn answer_dialog(&self, kind: &str, message: &str) -> DialogAnswer {
        let mut state = self.state();
        self.changed.notify_waiters();
        if kind == "beforeunload" && state.expected_dialog.as_ref().is_some_and(|answer| !answer.accept) {
            state.stay();
        }
        state.expected_dialog.take().unwrap_or_else(|| {
            // Leaving is what the step asked for.
            let accept = kind == "beforeunload";
            if !accept {
                faults::add(&mut state, Fault::Dialog { kind: kind.to_owned(), message: text::start_of(message) });
            }
            DialogAnswer { accept, text: None }
        })
    }

    /// Waits until `ready` gives something.
    pub async fn until<T>(&self, ready: impl Fn(&mut State) -> Option<T>) -> T {
        loop {
            if let Some(value) = ready(&mut self.state()) {
                return value;
            }
            self.changed.notified().await;
        }
    }
}

impl State {
    pub fn is_navigating(&self) -> bool {
        self.tabs.last().is_some_and(|tab| tab.navigation.is_some())
    }

    pub fn document(&self) -> Option<Document> {
        self.tabs.last().map(|tab| (tab.id.clone(), tab.committed))
    }

    pub fn has_had_input(&self) -> bool {
        self.tabs.last().is_some_and(|tab| tab.has_had_input)
    }

    pub fn fail(&mut self, failure: impl Into<Failure>) {
        self.failure.get_or_insert(failure.into());
    }

    pub fn has_frame(&self, frame: &str) -> bool {
        self.parents.contains_key(frame)
    }

    /// At any depth.
    pub fn frames_in(&self, tab: &str) -> Vec<String> {
        let is_inside =
            |frame: &&String| std::iter::successors(Some(*frame), |it| self.parents.get(*it)).any(|outer| outer == tab);
        self.parents.keys().filter(is_inside).cloned().collect()
    }

    fn tab(&mut self, id: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    fn record(&mut self, event: PageEvent) {
        match event {
            PageEvent::TabOpened { tab: id } => {
                self.tabs_opened += 1;
                self.tabs.push(Tab { id, ..Tab::default() });
            }
            PageEvent::FrameOpened { frame, parent } => drop(self.parents.insert(frame, parent)),
            PageEvent::Closed { frame } => {
                self.tabs.retain(|tab| tab.id != frame);
                self.forget_requests(&frame, |_| true);
                self.parents.remove(&frame);
            }
            PageEvent::NavigationStarted { frame, id } => {
                if let Some(tab) = self.tab(&frame) {
                    tab.navigation = Some(id);
                    tab.navigations_started += 1;
                }
            }
            PageEvent::Committed { frame, url } => {
                self.forget_requests(&frame, |request| request.kind != Resource::Document || request.frame != frame);
                self.parents.retain(|_, parent| *parent != frame);
                self.end_navigation(&frame, None);
                if let Some(tab) = self.tab(&frame).filter(|_| url != "about:blank") {
                    tab.committed = Some(Instant::now());
                    tab.has_had_input = false;
                    tab.loads_for_ever = false;
                }
                self.urls.insert(frame, url);
            }
            PageEvent::NavigationDropped { frame, id } => self.end_navigation(&frame, Some(&id)),
            PageEvent::MovedWithin { frame } => self.tab(&frame).into_iter().for_each(|tab| tab.navigations_ended += 1),
            PageEvent::Request { id, frame, method, url, kind } => self.begin_request(id, frame, method, &url, kind),
            PageEvent::Response { id, status, mime, headers } => {
                if let Some(request) = self.traffic.answer(&id, status, &mime) {
                    self.may_refresh |= headers.iter().any(|header| header == "refresh");
                    self.strangers.note_answer(&request.call, &self.rules);
                    faults::judge_response(self, &request, status, &mime);
                    // No document follows these, and Firefox does not say that the navigation is over.
                    if request.kind == Resource::Document && matches!(status, 204 | 205) {
                        self.end_navigation(&request.frame, None);
                    }
                }
            }
            PageEvent::RequestEnded { id, error } => {
                if let (Some(request), Some(error)) = (self.traffic.end(&id, error.is_none()), error) {
                    faults::judge_failure(self, &request, &error);
                }
            }
            PageEvent::Body { id, body } => self.traffic.traced.note_body(&id, body.as_deref()),
            PageEvent::Exception { frame, text, place, stack } => {
                faults::judge_exception(self, &frame, &text, place, stack);
            }
            PageEvent::Console { level, text } => faults::judge_console(self, level, &text),
            PageEvent::DownloadBegan(name) => self.download_name = name,
            PageEvent::Download(result) => self.download = Some(result),
            PageEvent::Crashed => self.fail(PageFailure::Crashed),
        }
    }

    /// No browser says that a navigation is over when the person refuses to leave.
    fn stay(&mut self) {
        if let Some(tab) = self.tabs.last_mut() {
            tab.navigation = None;
            tab.navigations_started += 1;
            tab.navigations_ended += 1;
            tab.stays += 1;
        }
    }

    /// With an `id`, only that navigation is over, and a later one goes on.
    fn end_navigation(&mut self, frame: &str, id: Option<&str>) {
        if let Some(tab) = self.tab(frame) {
            let ended = tab.navigation.take_if(|current| id.is_none_or(|id| id == current));
            tab.navigations_ended += u64::from(ended.is_some() || id.is_none());
        }
    }

    fn forget_requests(&mut self, frame: &str, is_over: impl Fn(&Request) -> bool) {
        let parents = &self.parents;
        let is_inside = |request: &Request| {
            std::iter::successors(Some(&request.frame), |it| parents.get(*it)).any(|it| it == frame)
        };
        self.traffic.forget(|request| is_inside(request) && is_over(request));
    }

    fn begin_request(&mut self, id: String, frame: String, method: String, url: &str, kind: Resource) {
        // Only some browsers ask for the icon, and no page depends on it.
        if !url.starts_with("http") || url.ends_with("/favicon.ico") {
            return;
        }
        let call = Call { method, url: url.split('#').next().unwrap_or(url).to_owned() };

        let request = Request {
            is_own: self.rules.is_own(url),
            is_write: self.has_had_input() && call.writes(),
            is_direct: self.is_sending_input,
            call,
            step: self.traffic.step,
            status: None,
            answered: None,
            started: Instant::now(),
            is_background: false,
            frame,
            kind,
        };
        self.traffic.begin(id, request);
    }
}
