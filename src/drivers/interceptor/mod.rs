//! Stands between one walk and its servers. It notes what is asked and answered, or answers in a server's place.

mod notes;
mod pattern;
mod recording;
mod request;
mod stand_in;
mod stopped;
mod stub;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use url::Url;

use self::notes::Notes;
use self::request::{Made, Requests};
use self::stopped::Stopped;
use self::stub::Stub;
use super::StepContext;
use crate::model::challenge::{Break, Kind};
use crate::model::failure::{Failure, Fault, NetworkFailure};
use crate::model::network_step::StubStep;
use crate::model::signature::Signature;
use crate::model::write::{Answer, Sent};
use crate::sys::{net, text};

/// A larger answer is passed on unread.
pub const MAX_BODY_BYTES: usize = 8 << 20;

/// What an interceptor is for.
#[derive(Default)]
pub struct Duties {
    pub notes_writes: bool,
    /// It tells when a service sends a text with one of these.
    pub signatures: Vec<Signature>,
    pub broken: Option<Break>,
    /// The path has a `stub` or a `request`, which may be about anything that a page asks for.
    pub sees_all: bool,
}

#[derive(Default)]
pub struct Interceptor {
    pub duties: Duties,
    /// Of the last action in a browser, if it sees all.
    pub requests: Requests,
    unique: String,
    services: Vec<Url>,
    /// The number of the last step that may write.
    action: Cell<usize>,
    pub notes: Notes,
    /// How many requests it has followed.
    followed: Cell<usize>,
    stopped: Stopped,
    stubs: RefCell<Vec<Stub>>,
    /// The addresses whose last request a stub took.
    stubbed: RefCell<HashSet<String>>,
}

/// What is to become of a request.
pub enum Fate {
    Arrives,
    /// It arrives, and its answer goes to `Interceptor::note`.
    IsFollowed(Followed),
    IsAnswered(Answer),
    IsDropped,
}

pub struct Followed {
    number: usize,
    step: usize,
    is_unprompted: bool,
    made: Rc<Made>,
    /// Otherwise its status is enough.
    needs_body: bool,
}

impl Duties {
    pub fn are_none(&self) -> bool {
        !self.notes_writes && self.signatures.is_empty() && !self.may_answer()
    }

    pub fn may_answer(&self) -> bool {
        self.broken.is_some() || self.sees_all
    }
}

impl Interceptor {
    pub fn new(duties: Duties, unique: &str, services: Vec<Url>) -> Self {
        Self { duties, unique: unique.to_owned(), services, ..Self::default() }
    }

    /// What is written from now on is put down to this step.
    pub fn begin_writing(&self, number: usize) {
        self.action.set(number);
    }

    pub fn add_stub(&self, step: &StubStep, context: &StepContext) -> Result<(), Failure> {
        Stub::new(step, context).map(|stub| self.stubs.borrow_mut().push(stub))
    }

    /// For the end of the path. In a broken walk a stub may well go unused, and that is not the path's noticing.
    pub fn refuse_an_unused_stub(&self) -> Result<(), NetworkFailure> {
        let stubs = self.stubs.borrow();
        let unused = stubs.iter().find(|stub| stub.hits.get() == 0 && self.duties.broken.is_none());
        let Some(Stub { step, pattern, .. }) = unused else { return Ok(()) };
        let others = self.requests.latest_of_the_path();
        Err(NetworkFailure::NeverHit { step: *step, pattern: text::excerpt(&pattern.written, 200), others })
    }

    /// Whether a page's request is worth reading whole. Any other simply arrives.
    pub fn cares_for(&self, sent: &Sent) -> bool {
        self.duties.sees_all || self.is_about_data(sent)
    }

    fn is_about_data(&self, sent: &Sent) -> bool {
        sent.is_data && (!sent.only_reads() || !self.duties.signatures.is_empty()) && self.is_own(sent)
    }

    /// A server that a command started is on this machine, and is no service.
    fn is_own(&self, sent: &Sent) -> bool {
        let is_own = |url: Url| net::is_loopback(&url) || self.services.iter().any(|it| net::same_server(it, &url));
        Url::parse(&sent.url).is_ok_and(is_own)
    }

    fn made(&self, sent: Sent) -> Rc<Made> {
        Rc::new(Made { is_own: self.is_own(&sent), sent, status: Cell::new(None) })
    }

    /// For a page's request. The fate is due after the time that is given with it.
    pub fn decide(&self, sent: Sent, is_unprompted: bool) -> (Fate, Duration) {
        let made = self.made(sent);
        let Made { sent, is_own, .. } = &*made;
        let stubs = self.stubs.borrow();
        let covering = |sent: &Sent| stubs.iter().rfind(|stub| stub.covers(sent, *is_own));
        if let Some(method) = sent.headers.get("access-control-request-method") {
            let is_stubbed = covering(&Sent { method: method.into(), ..sent.clone() }).is_some();
            return (
                if is_stubbed { Fate::IsAnswered(stand_in::allowing(sent)) } else { Fate::Arrives },
                Duration::ZERO,
            );
        }
        if self.duties.sees_all {
            self.requests.add(made.clone());
        }
        let stub = covering(sent);
        let stubbed = stub.and_then(|stub| self.hit(stub, &made));
        if stubbed.is_none() {
            self.stubbed.borrow_mut().remove(&sent.url);
        }
        let fate = stubbed.unwrap_or_else(|| self.fate_of(made.clone(), is_unprompted));
        if let Fate::IsAnswered(answer) = &fate {
            made.status.set(Some(answer.status));
        }
        (fate, stub.map(|stub| stub.delay).unwrap_or_default())
    }

    /// For the request of an HTTP step, which no stub takes.
    pub fn decide_for_a_step(&self, sent: Sent) -> Fate {
        self.fate_of(self.made(sent), false)
    }

    /// Whether a stub took the last request to this address.
    pub fn has_stubbed(&self, url: &str) -> bool {
        self.stubbed.borrow().contains(url)
    }

    fn hit(&self, stub: &Stub, made: &Made) -> Option<Fate> {
        let fate = stub.hit(&made.sent, made.is_own)?;
        self.stubbed.borrow_mut().insert(made.sent.url.clone());
        if made.is_own && matches!(&fate, Fate::IsAnswered(answer) if stub::is_a_success(&made.sent, answer)) {
            self.notes.add_fake(stub.step);
        }
        Some(fate)
    }

    fn fate_of(&self, made: Rc<Made>, is_unprompted: bool) -> Fate {
        let is_about_data = self.is_about_data(&made.sent);
        let broken = self.duties.broken.as_ref().filter(|_| is_about_data);
        if let Some(answer) =
            broken.and_then(|broken| self.stopped.stop(broken, &made.sent, self.action.get(), &self.unique))
        {
            return Fate::IsAnswered(answer);
        }
        let needs_body = is_about_data && (self.duties.notes_writes || !self.duties.signatures.is_empty());
        if !needs_body && !self.duties.sees_all {
            return Fate::Arrives;
        }
        let number = self.followed.replace(self.followed.get() + 1);
        Fate::IsFollowed(Followed { number, step: self.action.get(), is_unprompted, made, needs_body })
    }

    /// A request may be noted again, once its body has come.
    pub fn note(&self, followed: &Followed, answer: Answer) {
        followed.made.status.set(Some(answer.status));
        if followed.needs_body {
            self.notes.add(followed, answer, &self.duties.signatures, &self.unique);
        }
    }

    pub fn has_stopped_a_write(&self) -> bool {
        !self.stopped.is_empty()
    }

    /// Whether the fault comes of an answer that the product never gave.
    pub fn has_provoked(&self, fault: &Fault) -> bool {
        let is_now = |broken: &Break| broken.kind == Kind::Refused && broken.step == self.action.get();
        let is_refusing = self.has_stopped_a_write() && self.duties.broken.as_ref().is_some_and(is_now);
        match fault {
            // It tells the person, and so is the page's noticing.
            Fault::Dialog { .. } => false,
            Fault::Exception { .. } | Fault::Blank { .. } => is_refusing,
            _ => is_refusing || self.stubbed.borrow().iter().any(|url| fault.is_about(url)),
        }
    }
}

impl Followed {
    /// Whether the body that goes with these headers is wanted, and can be waited for and kept.
    pub fn wants_body_of(&self, answer: &Answer) -> bool {
        let is_a_stream =
            |kind: &str| ["stream", "ndjson", "grpc", "mixed-replace"].iter().any(|word| kind.contains(word));
        let length = answer.headers.get("content-length").and_then(|length| length.parse::<usize>().ok());
        let may_be_endless = length.is_none() && answer.headers.get("content-type").is_some_and(is_a_stream);
        let is_small = length.is_none_or(|length| length <= MAX_BODY_BYTES);
        self.needs_body && !(300..400).contains(&answer.status) && !may_be_endless && is_small
    }
}

/// Even a sleep of no time lasts until the timer's next tick.
pub async fn hold_back(delay: Duration) {
    if !delay.is_zero() {
        tokio::time::sleep(delay).await;
    }
}
