//! Follows one person's browser through its events: tabs, navigations, dialogs and page faults.

use std::cell::{RefCell, RefMut};
use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::time::Instant;

use serde::Deserialize;
use tokio::sync::Notify;
use url::Url;

use super::traffic::{Request, Traffic};
use super::transport::{PageEvent, Resource};
use crate::manifest::text::Wanted;
use crate::{net, text};

/// Starts the console messages that come from the page script.
const SIGNAL: &str = "\u{2063}verify ";
const KEPT_NOTES: usize = 200;

/// What counts as a fault on one walk.
#[derive(Clone, Default)]
pub struct Rules {
    pub services: Vec<Url>,
    pub allow: Vec<String>,
    pub never: Vec<Wanted>,
}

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
pub struct State {
    pub rules: Rules,
    /// Oldest first. The last one is current.
    pub tabs: Vec<Tab>,
    pub tabs_opened: u64,
    parents: HashMap<String, String>,
    urls: HashMap<String, String>,
    pub traffic: Traffic,
    /// The first fault, which fails the path.
    pub fault: Option<String>,
    /// Console output and failed requests.
    pub notes: VecDeque<String>,
    /// Cleared when the dialog has been answered.
    pub expected_dialog: Option<DialogAnswer>,
    pub expected_status: Option<u16>,
    /// The status of the last document in any tab.
    pub status: Option<u16>,
    pub download: Option<Result<PathBuf, String>>,
    pub is_sending_input: bool,
    /// A service is down on purpose, so the page cannot be blamed.
    pub is_forgiving: bool,
}

pub struct Tab {
    pub id: String,
    /// The navigation under way.
    pub navigation: Option<String>,
    pub navigations_started: u64,
    pub navigations_ended: u64,
    /// When its document came. A new tab has none.
    pub committed: Option<Instant>,
    pub has_had_input: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Signal {
    Never(usize),
    Unloaded(String),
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

    /// A dialog stops the page until it is answered, so even an unexpected one is.
    pub fn answer_dialog(&self, kind: &str, message: &str) -> DialogAnswer {
        let mut state = self.state();
        self.changed.notify_waiters();
        state.expected_dialog.take().unwrap_or_else(|| {
            // Leaving is what the step asked for.
            let accept = kind == "beforeunload";
            if !accept {
                state.add_fault(&format!(
                    "an unexpected {kind} dialog said {}; a step with `dialog` can expect it",
                    text::quote(message)
                ));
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

    fn tab(&mut self, id: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    fn record(&mut self, event: PageEvent) {
        match event {
            PageEvent::TabOpened { tab: id } => {
                self.tabs_opened += 1;
                let (navigation, committed) = (None, None);
                self.tabs.push(Tab {
                    id,
                    navigation,
                    navigations_started: 0,
                    navigations_ended: 0,
                    committed,
                    has_had_input: false,
                });
            }
            PageEvent::FrameOpened { frame, parent } => drop(self.parents.insert(frame, parent)),
            PageEvent::Closed { frame } => {
                self.tabs.retain(|tab| tab.id != frame);
                self.forget_requests(&frame, |_| true);
            }
            PageEvent::NavigationStarted { frame, id } => {
                if let Some(tab) = self.tab(&frame) {
                    tab.navigation = Some(id);
                    tab.navigations_started += 1;
                }
            }
            PageEvent::Committed { frame, url } => {
                self.forget_requests(&frame, |request| request.kind != Resource::Document || request.frame != frame);
                self.end_navigation(&frame, None);
                if let Some(tab) = self.tab(&frame).filter(|_| url != "about:blank") {
                    (tab.committed, tab.has_had_input) = (Some(Instant::now()), false);
                }
                self.urls.insert(frame, url);
            }
            PageEvent::NavigationDropped { frame, id } => self.end_navigation(&frame, Some(&id)),
            PageEvent::MovedWithin { frame } => self.tab(&frame).into_iter().for_each(|tab| tab.navigations_ended += 1),
            PageEvent::Request { id, frame, method, url, kind } => self.begin_request(id, frame, method, &url, kind),
            PageEvent::Response { id, status, mime } => {
                if let Some(request) = self.traffic.answer(&id, status, &mime) {
                    self.judge_response(&request, status, &mime);
                }
            }
            PageEvent::RequestEnded { id, error } => {
                if let (Some(request), Some(error)) = (self.traffic.end(&id, error.is_none()), error) {
                    self.judge_failure(&request, &error);
                }
            }
            PageEvent::Exception { frame, text, place } => self.judge_exception(&frame, &text, place.as_deref()),
            PageEvent::Console { level, text } => match text.strip_prefix(SIGNAL).map(serde_json::from_str) {
                Some(Ok(signal)) => self.judge_signal(signal),
                _ => self.note(&format!("console.{level}: {text}")),
            },
            PageEvent::Download(result) => self.download = Some(result),
            PageEvent::Crashed => drop(self.fault.get_or_insert_with(|| "the tab crashed".into())),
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
        let request = Request {
            is_own: self.is_own(url),
            follows_input: self.tabs.last().is_some_and(|tab| tab.has_had_input),
            is_direct: self.is_sending_input,
            url: url.split('#').next().unwrap_or(url).to_owned(),
            status: None,
            started: Instant::now(),
            is_background: false,
            frame,
            method,
            kind,
        };
        self.traffic.begin(id, request);
    }

    fn is_own(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.rules.services.iter().any(|service| net::same_server(service, &url)))
    }

    fn is_page(&self, request: &Request) -> bool {
        request.kind == Resource::Document && self.tabs.iter().any(|tab| tab.id == request.frame)
    }

    fn judge_response(&mut self, request: &Request, status: u16, mime: &str) {
        let Request { method, url, .. } = request;
        let is_code = matches!(request.kind, Resource::Script | Resource::Stylesheet);
        if self.is_page(request) && !matches!(status, 301..=303 | 307 | 308) {
            self.status = Some(status);
            if status >= 400 && self.expected_status != Some(status) {
                self.add_fault(&format!("the page {url} answered {status}"));
            }
        } else if request.is_own && is_code && status >= 400 {
            self.add_fault(&format!("{url} did not load: it answered {status}"));
        } else if request.is_own && request.kind == Resource::Stylesheet && status == 200 && mime == "text/html" {
            self.add_fault(&format!("{url} did not load: the server sent an HTML page in its place"));
        } else if request.is_own && status >= 500 {
            self.add_fault(&format!("{method} {url} answered {status}"));
        } else if status >= 400 {
            self.note(&format!("{method} {url} answered {status}"));
        }
    }

    fn judge_failure(&mut self, request: &Request, error: &str) {
        let is_cancelled = ["ABORTED", "CANCELLED", "CANCELED"].iter().any(|word| error.to_uppercase().contains(word));
        let is_page = self.is_page(request);
        // The browser's own refusal of an image, or a miss in its cache, is no failed connection.
        let is_browsers =
            request.kind == Resource::Other && (error.contains("BLOCKED_BY_ORB") || error.contains("ERR_CACHE_"));
        let is_judged = request.status.is_some_and(|status| status >= 400);
        let message = format!("{} {} failed: {error}", request.method, request.url);
        if is_cancelled || is_judged {
        } else if is_page || (request.is_own && !is_browsers) {
            self.add_fault(&message);
        } else {
            self.note(&message);
        }
    }

    fn judge_exception(&mut self, frame: &str, text: &str, place: Option<&str>) {
        let first_line = text.lines().next().unwrap_or_default();
        let place =
            place.filter(|place| !place.starts_with(':')).map(|place| format!(" at {place}")).unwrap_or_default();
        let message = format!("uncaught exception: {}{place}", first_line.trim_start_matches("Uncaught "));
        let is_foreign = self.urls.get(frame).is_some_and(|url| url.starts_with("http") && !self.is_own(url));
        // Leaving a page cancels its requests, which its code then sees as errors.
        let is_cancelled = self.is_navigating()
            && ["Failed to fetch", "NetworkError", "AbortError"].iter().any(|it| text.contains(it));
        let is_allowed = self.rules.allow.iter().any(|allowed| text.contains(allowed));
        if is_foreign || is_cancelled || is_allowed { self.note(&message) } else { self.add_fault(&message) }
    }

    fn judge_signal(&mut self, signal: Signal) {
        match signal {
            Signal::Never(index) => {
                if let Some(text) = self.rules.never.get(index) {
                    self.fault.get_or_insert_with(|| format!("the page showed {text}, which `never` forbids"));
                }
            }
            Signal::Unloaded(url) if self.is_own(&url) && !self.is_navigating() => {
                // The network's account of it, if there is one, says more.
                if !self.notes.iter().any(|note| note.contains(&url)) {
                    self.add_fault(&format!("{url} did not load, or something that it imports did not"));
                }
            }
            Signal::Unloaded(_) => {}
        }
    }

    fn add_fault(&mut self, message: &str) {
        self.note(message);
        if !self.is_forgiving && !self.rules.allow.iter().any(|allowed| message.contains(allowed)) {
            self.fault.get_or_insert_with(|| format!("page fault: {}", text::excerpt(message, 500)));
        }
    }

    fn note(&mut self, message: &str) {
        let message = text::excerpt(message, 300);
        if self.notes.back() != Some(&message) {
            self.notes.push_back(message);
        }
        if self.notes.len() > KEPT_NOTES {
            self.notes.pop_front();
        }
    }
}
