//! Stands between one walk and its servers. It notes what is asked and answered, or answers in a server's place.

mod pattern;
mod recording;
mod request;
mod stand_in;
mod stub;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use tokio::task::JoinHandle;
use url::Url;

use self::request::{Made, Requests};
use self::stub::Stub;
use super::StepContext;
use crate::model::challenge::{Break, Kind};
use crate::model::failure::{Failure, Fault, NetworkFailure};
use crate::model::network_step::StubStep;
use crate::model::signature::Signature;
use crate::model::trace::Activity;
use crate::model::write::{Answer, Sent, Write};
use crate::sys::{net, text};

/// A larger answer is passed on unread.
pub const MAX_BODY_BYTES: usize = 8 << 20;
/// Of one walk. A page that writes more is saving as it goes, and its first writes stand for the rest.
const MAX_WRITES: usize = 1000;
/// For the browser to hand over a body that has arrived.
const HANDOVER_LIMIT: Duration = Duration::from_secs(5);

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
    noted: RefCell<Activity>,
    /// How many requests it has followed, and how many writes it has noted.
    followed: Cell<usize>,
    writes: Cell<usize>,
    /// The endpoint and the action of each write that a break kept from arriving.
    stopped: RefCell<Vec<(String, usize)>>,
    stubs: RefCell<Vec<Stub>>,
    /// The addresses whose last request a stub took.
    stubbed: RefCell<HashSet<String>>,
    handovers: RefCell<Vec<JoinHandle<()>>>,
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
            self.noted.borrow_mut().fakes.push(stub.step);
        }
        Some(fate)
    }

    fn fate_of(&self, made: Rc<Made>, is_unprompted: bool) -> Fate {
        let is_about_data = self.is_about_data(&made.sent);
        let broken = self.duties.broken.as_ref().filter(|_| is_about_data);
        if let Some(answer) = broken.and_then(|broken| self.stop(broken, &made.sent)) {
            return Fate::IsAnswered(answer);
        }
        let needs_body = is_about_data && (self.duties.notes_writes || !self.duties.signatures.is_empty());
        if !needs_body && !self.duties.sees_all {
            return Fate::Arrives;
        }
        let number = self.followed.replace(self.followed.get() + 1);
        Fate::IsFollowed(Followed { number, step: self.action.get(), is_unprompted, made, needs_body })
    }

    /// The answer to give in the service's place, if this is one of the writes to break.
    fn stop(&self, broken: &Break, sent: &Sent) -> Option<Answer> {
        let endpoint = sent.endpoint(&self.unique);
        let action = self.action.get();
        let alike: Vec<_> =
            broken.writes.iter().filter(|write| write.step == action && write.goes_to(&endpoint)).collect();
        let call = (alike.first()?.endpoint.clone(), action);
        let earlier = self.stopped.borrow().iter().filter(|stopped| **stopped == call).count();
        // A page that tries again gets the last answer again.
        let first_time = alike[earlier.min(alike.len() - 1)];
        self.stopped.borrow_mut().push(call);
        Some(match broken.kind {
            Kind::Lost => stand_in::as_before(first_time, sent, &self.unique),
            _ if broken.was_turned_down => stand_in::accepted(sent),
            Kind::Idle | Kind::Refused => stand_in::unavailable(sent),
        })
    }

    /// A request may be noted again, once its body has come.
    pub fn note(&self, followed: &Followed, answer: Answer) {
        let Followed { number, step, is_unprompted, ref made, needs_body } = *followed;
        let sent = &made.sent;
        made.status.set(Some(answer.status));
        if !needs_body {
            return;
        }
        let mut noted = self.noted.borrow_mut();
        noted.served.extend(self.served(sent, &answer));
        if !sent.only_reads() && self.writes.replace(self.writes.get() + 1) < MAX_WRITES {
            let endpoint = sent.endpoint(&self.unique);
            noted.writes.push(Write {
                number,
                step,
                is_unprompted,
                endpoint,
                sent: sent.clone(),
                answer,
                unique: self.unique.clone(),
            });
        }
    }

    /// What a service only says back to a page, it has not kept.
    fn served(&self, sent: &Sent, answer: &Answer) -> Vec<Signature> {
        let body = String::from_utf8_lossy(&answer.body);
        let is_in = |signature: &Signature, text: &str| signature.is_in(text, &self.unique);
        let is_served =
            |signature: &&Signature| is_in(signature, &body) && !is_in(signature, &sent.all_that_it_tells());
        self.duties.signatures.iter().filter(is_served).cloned().collect()
    }

    /// For an answer that the page already has, and that `handover` will note.
    pub fn expect(&self, handover: impl Future<Output = ()> + 'static) {
        self.handovers.borrow_mut().push(tokio::task::spawn_local(handover));
    }

    /// What has been noted since this was last asked.
    pub async fn take_activity(&self) -> Activity {
        drop(tokio::time::timeout(HANDOVER_LIMIT, futures_util::future::join_all(self.handovers.take())).await);
        self.noted.take()
    }

    pub fn has_stopped_a_write(&self) -> bool {
        !self.stopped.borrow().is_empty()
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
