//! The requests in flight, and which endpoints have turned out not to be worth waiting for.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::settle::{BOUNDED_WAIT, Call, OpenRequest, Role};
use super::traced::Traced;
use super::transport::Resource;
use crate::model::trace;

/// Parts of the media types of static files.
const STATIC_TYPES: [&str; 7] = ["image/", "font", "audio/", "video/", "text/css", "javascript", "application/wasm"];

#[derive(Clone)]
#[expect(clippy::struct_excessive_bools, reason = "these facts are independent")]
pub struct Request {
    pub frame: String,
    pub call: Call,
    pub kind: Resource,
    pub status: Option<u16>,
    /// It goes to one of the manifest's services.
    pub is_own: bool,
    /// It changes something, and began during or after input to its document.
    pub is_write: bool,
    /// It began while an action's input was being sent.
    pub is_direct: bool,
    pub step: usize,
    pub started: Instant,
    pub answered: Option<Instant>,
    /// Nothing waits for it.
    pub is_background: bool,
}

/// The endpoints that have outlasted a step's timeout on any path of the run.
pub type LongPolls = RefCell<HashSet<String>>;

#[derive(Default)]
pub struct Traffic {
    pub of_the_run: Rc<LongPolls>,
    missing: HashSet<String>,
    in_flight: HashMap<String, Request>,
    /// Scripts that have been asked for and are yet to be announced, with since when.
    foretold: HashMap<String, (Call, Instant)>,
    /// Endpoints that have held a request open, and whether that request has since been answered.
    long_polls: HashMap<String, bool>,
    /// Endpoints that the page calls over and over.
    polled: HashSet<String>,
    /// The first call to each endpoint since settling began, and how many it has had.
    calls: HashMap<String, (Call, usize)>,
    /// Grows whenever a request that matters begins or ends.
    pub changes: u64,
    last_end: Option<Instant>,
    /// Since the last action began.
    pub has_had_a_request: bool,
    /// The number of the last step that was taken on this page.
    pub step: usize,
    pub traced: Traced,
}

/// A request without its query's values, which is where a poll keeps its cursor.
fn endpoint(Call { method, url }: &Call) -> String {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let names = query.split('&').filter_map(|pair| Some(pair.split_once('=')?.0));
    [method, path].into_iter().chain(names).collect::<Vec<_>>().join(" ")
}

impl Request {
    /// Each path's fresh service has a port of its own.
    fn endpoint_in_the_run(&self) -> String {
        let path = self.call.url.splitn(4, '/').nth(3).filter(|_| self.is_own);
        endpoint(&Call { method: self.call.method.clone(), url: path.unwrap_or(&self.call.url).to_owned() })
    }

    /// `mime` is empty if there was no answer.
    fn traced(&self, mime: &str, now: Instant) -> trace::Request {
        let Call { method, url } = self.call.clone();
        let is_static = self.is_static(mime);
        let took = now - self.started;
        trace::Request { step: self.step, method, url, status: self.status, body: None, is_static, took }
    }

    fn is_static(&self, mime: &str) -> bool {
        // Servers give fonts all kinds of types, and a file that has not changed may come with none.
        let path = self.call.url.split('?').next().unwrap_or_default();
        let types = [mime, mime_guess::from_path(path).first_raw().unwrap_or_default()];
        match self.kind {
            Resource::Script | Resource::Stylesheet => true,
            Resource::Document => false,
            Resource::Stream | Resource::Other => {
                STATIC_TYPES.iter().any(|part| types.iter().any(|it| it.contains(part)))
            }
        }
    }
}

impl Traffic {
    /// Whether the page called this endpoint in vain before any input, as a heartbeat does.
    pub fn was_missing_all_along(&mut self, request: &Request) -> bool {
        if !request.is_write {
            self.missing.insert(endpoint(&request.call));
        }
        self.missing.contains(&endpoint(&request.call))
    }

    /// For an action's own write, which is no heartbeat wherever it goes.
    pub fn expect_a_route(&mut self, call: &Call) {
        self.missing.remove(&endpoint(call));
    }

    pub fn begin(&mut self, id: String, mut request: Request) {
        let endpoint = endpoint(&request.call);
        self.has_had_a_request = true;
        self.foretold.remove(&id);
        request.is_background = match request.kind {
            Resource::Stream => true,
            Resource::Other => {
                !request.is_direct && (self.repeats_a_long_poll(&request) || self.polled.contains(&endpoint))
            }
            _ => false,
        };
        if !request.is_background {
            self.changes += 1;
            self.calls.entry(endpoint).or_insert_with(|| (request.call.clone(), 0)).1 += 1;
        }
        self.in_flight.insert(id, request);
    }

    pub fn foretell(&mut self, id: String, url: String) {
        if url.starts_with("http") && !self.in_flight.contains_key(&id) {
            self.foretold.insert(id, (Call { method: "GET".into(), url }, Instant::now()));
        }
    }

    /// Some are never announced.
    pub fn foretold(&self) -> impl Iterator<Item = &Call> {
        self.foretold.values().filter(|(_, since)| since.elapsed() < BOUNDED_WAIT).map(|(call, _)| call)
    }

    fn repeats_a_long_poll(&self, request: &Request) -> bool {
        let own = endpoint(&request.call);
        // While a long poll is open, another call to its endpoint is not its successor.
        let is_the_poll =
            |open: &Request| open.is_background && open.call.url != request.call.url && endpoint(&open.call) == own;
        self.long_polls.contains_key(&own) && !self.in_flight.values().any(is_the_poll)
    }

    /// The request, the first time that it is answered.
    pub fn answer(&mut self, id: &str, status: u16, mime: &str) -> Option<Request> {
        let request = self.in_flight.get_mut(id).filter(|request| request.status != Some(status))?;
        request.status = Some(status);
        request.answered = Some(Instant::now());
        // The reply to a write may be streamed, and still ends.
        request.is_background |= mime.starts_with("text/event-stream") && !request.is_write;
        let request = request.clone();
        self.traced.add(id, request.traced(mime, Instant::now()));
        Some(request)
    }

    pub fn end(&mut self, id: &str, succeeded: bool) -> Option<Request> {
        if !succeeded {
            self.traced.note_body(id, None);
        }
        let request = self.remove(id)?;
        self.changes += u64::from(!request.is_background);
        if let Some(answered) = self.long_polls.get_mut(&endpoint(&request.call)) {
            *answered = succeeded;
        }
        Some(request)
    }

    /// A browser does not always say that a replaced document's requests are over.
    pub fn forget(&mut self, is_over: impl Fn(&Request) -> bool) {
        let over: Vec<_> = self.in_flight.iter().filter(|(_, it)| is_over(it)).map(|(id, _)| id.clone()).collect();
        for id in over {
            self.traced.note_body(&id, None);
            self.remove(&id);
        }
    }

    fn remove(&mut self, id: &str) -> Option<Request> {
        let request = self.in_flight.remove(id)?;
        self.last_end = Some(Instant::now());
        if request.status.is_none() {
            self.traced.add(id, request.traced("", Instant::now()));
        }
        Some(request)
    }

    pub fn take_requests(&mut self, is_the_end: bool, now: Instant) -> Vec<trace::Request> {
        let mut unanswered: Vec<_> = self.in_flight.values().filter(|it| is_the_end && it.status.is_none()).collect();
        unanswered.sort_by_key(|request| request.started);
        let unanswered = unanswered.into_iter().map(|request| request.traced("", now));
        self.traced.take(is_the_end, now).into_iter().chain(unanswered).collect()
    }

    /// An endpoint that was slow once, and was not called again, is no long poll.
    pub fn begin_action(&mut self) {
        self.has_had_a_request = false;
        let open: HashSet<_> = self.in_flight.values().map(|request| endpoint(&request.call)).collect();
        self.long_polls.retain(|endpoint, answered| !*answered || open.contains(endpoint));
    }

    pub fn begin_settling(&mut self) {
        self.calls.clear();
    }

    /// Those that nothing has been given up on. `made` are the ones that the page's scripts are waiting for.
    pub fn open_requests(&self, made: &[Call]) -> Vec<OpenRequest> {
        let open = |(id, request): (&String, &Request)| OpenRequest {
            id: id.clone(),
            call: request.call.clone(),
            role: self.role_of(request, made),
            since: request.answered.unwrap_or(request.started),
        };
        self.in_flight.iter().filter(|(_, request)| !request.is_background).map(open).collect()
    }

    fn role_of(&self, request: &Request, made: &[Call]) -> Role {
        if request.is_own && matches!(request.kind, Resource::Script | Resource::Stylesheet) {
            Role::Code
        } else if request.is_own && request.is_write && request.status.is_none() {
            Role::Write
        } else if !request.is_direct && self.of_the_run.borrow().contains(&request.endpoint_in_the_run()) {
            Role::LongPoll
        } else if request.is_own || made.contains(&request.call) {
            Role::Read
        } else {
            Role::Other
        }
    }

    /// Whether nothing is in flight, and nothing has been for so long.
    pub fn is_silent_for(&self, time: Duration) -> bool {
        self.in_flight.is_empty() && self.last_end.is_none_or(|end| end.elapsed() >= time)
    }

    /// Whether anything is unanswered, even if nothing waits for it.
    pub fn has_unanswered(&self) -> bool {
        self.in_flight.values().any(|request| request.status.is_none())
    }

    pub fn calls(&self) -> Vec<(Call, usize)> {
        self.calls.iter().filter(|(endpoint, _)| !self.polled.contains(*endpoint)).map(|(_, it)| it.clone()).collect()
    }

    /// Whether a request that the page says it has made is yet to be announced by the browser.
    pub fn is_unannounced(&self, call: &Call) -> bool {
        let endpoint = endpoint(call);
        call.url.starts_with("http")
            && !self.long_polls.contains_key(&endpoint)
            && !self.polled.contains(&endpoint)
            && !self.in_flight.values().any(|request| request.call.url == call.url)
    }

    /// A request that the browser never announces, such as one that a service worker holds, has no `id`.
    pub fn take_for_a_long_poll(&mut self, call: &Call, id: Option<&str>) {
        let request = id.and_then(|id| self.in_flight.get_mut(id));
        // A body that goes on says nothing about how long its endpoint takes to answer.
        if request.as_ref().is_none_or(|request| request.status.is_none()) {
            self.long_polls.insert(endpoint(call), false);
            self.of_the_run.borrow_mut().extend(request.as_ref().map(|request| request.endpoint_in_the_run()));
        }
        if let Some(request) = request {
            request.is_background = true;
        }
    }

    /// Nothing waits for a body that the page does not read.
    pub fn let_lie(&mut self, unread: &[String]) {
        for request in self.in_flight.values_mut() {
            request.is_background |= request.status.is_some() && unread.contains(&request.call.url);
        }
    }

    pub fn take_for_polling(&mut self, call: &Call) {
        self.polled.insert(endpoint(call));
    }
}
