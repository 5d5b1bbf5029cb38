//! The requests in flight, and which of them a settling page is still waiting for.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::transport::Resource;

/// How long anything that might never end is waited for.
pub const BOUNDED_WAIT: Duration = Duration::from_secs(2);
/// The same for what does end: the app's own code, and a write that an action began.
pub const PATIENT_WAIT: Duration = Duration::from_secs(10);
/// For a read that an action began, which is less often a long poll than one that the page began.
const READ_WAIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
#[expect(clippy::struct_excessive_bools, reason = "these facts are independent")]
pub struct Request {
    pub frame: String,
    pub method: String,
    pub url: String,
    pub kind: Resource,
    pub status: Option<u16>,
    /// It goes to one of the manifest's services.
    pub is_own: bool,
    /// It began during or after input to its document, rather than while that loaded.
    pub follows_input: bool,
    /// It began while an action's input was being sent.
    pub is_direct: bool,
    pub started: Instant,
    /// Nothing waits for it.
    pub is_background: bool,
}

#[derive(Default)]
pub struct Traffic {
    in_flight: HashMap<String, Request>,
    /// Endpoints that have held a request open, and whether that request has since been answered.
    long_polls: HashMap<String, bool>,
    /// Endpoints that the page calls over and over.
    polled: HashSet<String>,
    /// Calls to each endpoint since settling began.
    calls: HashMap<String, usize>,
    /// Grows whenever a request that matters begins or ends.
    pub changes: u64,
}

/// A request without its query's values, which is where a poll keeps its cursor.
fn endpoint(method: &str, url: &str) -> String {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let names = query.split('&').filter_map(|pair| Some(pair.split_once('=')?.0));
    [method, path].into_iter().chain(names).collect::<Vec<_>>().join(" ")
}

impl Request {
    fn endpoint(&self) -> String {
        endpoint(&self.method, &self.url)
    }

    fn patience(&self) -> Duration {
        let is_write = self.method != "GET" && self.follows_input && self.status.is_none();
        let is_code = matches!(self.kind, Resource::Script | Resource::Stylesheet);
        if self.is_own && (is_write || is_code) {
            PATIENT_WAIT
        } else if self.is_own && self.is_direct && self.status.is_none() {
            READ_WAIT
        } else {
            BOUNDED_WAIT
        }
    }
}

impl Traffic {
    pub fn begin(&mut self, id: String, mut request: Request) {
        let endpoint = request.endpoint();
        // While a long poll is open, another call to its endpoint is not its successor.
        let succeeds_a_long_poll = self.long_polls.contains_key(&endpoint)
            && !self
                .in_flight
                .values()
                .any(|open| open.is_background && open.url != request.url && open.endpoint() == endpoint);
        request.is_background |= request.kind == Resource::Stream
            || (request.kind == Resource::Other
                && (succeeds_a_long_poll || (self.polled.contains(&endpoint) && !request.is_direct)));
        if !request.is_background {
            self.changes += 1;
            *self.calls.entry(endpoint).or_default() += 1;
        }
        self.in_flight.insert(id, request);
    }

    /// The request, the first time that it is answered.
    pub fn answer(&mut self, id: &str, status: u16, mime: &str) -> Option<Request> {
        let request = self.in_flight.get_mut(id).filter(|request| request.status != Some(status))?;
        request.status = Some(status);
        request.is_background |= mime.starts_with("text/event-stream");
        Some(request.clone())
    }

    pub fn end(&mut self, id: &str, succeeded: bool) -> Option<Request> {
        let request = self.in_flight.remove(id)?;
        self.changes += u64::from(!request.is_background);
        if let Some(answered) = self.long_polls.get_mut(&request.endpoint()) {
            *answered = succeeded;
        }
        Some(request)
    }

    /// A browser does not always say that a replaced document's requests are over.
    pub fn forget(&mut self, is_over: impl Fn(&Request) -> bool) {
        self.in_flight.retain(|_, request| !is_over(request));
    }

    /// An endpoint that was slow once, and was not called again, is no long poll.
    pub fn begin_action(&mut self) {
        let open: HashSet<_> = self.in_flight.values().map(Request::endpoint).collect();
        self.long_polls.retain(|endpoint, answered| !*answered || open.contains(endpoint));
    }

    pub fn begin_settling(&mut self) {
        self.calls.clear();
    }

    /// Whether anything is still worth waiting for, `waited` into settling. What is overdue becomes background.
    pub fn is_busy(&mut self, waited: Duration) -> bool {
        if waited >= BOUNDED_WAIT {
            self.polled
                .extend(self.calls.iter().filter(|(_, calls)| **calls >= 3).map(|(endpoint, _)| endpoint.clone()));
        }
        for request in self.in_flight.values_mut().filter(|request| !request.is_background) {
            if request.started.elapsed() >= request.patience() {
                request.is_background = true;
                self.long_polls.insert(request.endpoint(), false);
            }
        }
        self.in_flight.values().any(|request| !request.is_background)
    }

    /// Whether a request that the page says it has made is yet to be announced by the browser.
    pub fn is_unannounced(&self, method: &str, url: &str) -> bool {
        let endpoint = endpoint(method, url);
        url.starts_with("http")
            && !self.long_polls.contains_key(&endpoint)
            && !self.polled.contains(&endpoint)
            && !self.in_flight.values().any(|request| request.url == url)
    }

    /// For a request that the browser never announces, such as one that a service worker holds.
    pub fn give_up_on(&mut self, method: &str, url: &str) {
        self.long_polls.insert(endpoint(method, url), false);
    }
}
