//! Stands between one walk and its services. It notes what is written and answered, or keeps a write from arriving.

mod stand_in;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use tokio::task::JoinHandle;
use url::Url;

use crate::model::challenge::{Break, Kind};
use crate::model::signature::Signature;
use crate::model::trace::Activity;
use crate::model::write::{Answer, Sent, Write};
use crate::sys::net;

/// A larger answer is passed on unread.
pub const MAX_BODY_BYTES: usize = 8 << 20;
/// Of one walk. A page that writes more is saving as it goes, and its first writes stand for the rest.
const MAX_WRITES: usize = 1000;
/// For the browser to hand over a body that has arrived.
const HANDOVER_LIMIT: Duration = Duration::from_secs(5);

/// What an interceptor is for.
#[derive(Clone)]
pub enum Duty {
    /// It also tells when a service sends a text with one of these signatures.
    Note {
        signatures: Vec<Signature>,
    },
    Break(Break),
}

pub struct Interceptor {
    duty: Duty,
    unique: String,
    /// Those that the run started.
    services: Vec<Url>,
    /// The number of the last action.
    action: Cell<usize>,
    noted: RefCell<Activity>,
    /// How many requests it has followed.
    followed: Cell<usize>,
    writes: Cell<usize>,
    /// The endpoint and the action of each write that was kept from arriving.
    stopped: RefCell<Vec<(String, usize)>>,
    handovers: RefCell<Vec<JoinHandle<()>>>,
}

/// What is to become of a request.
pub enum Fate {
    Arrives,
    /// It arrives, and its answer goes to `Interceptor::note`.
    IsFollowed(Box<Followed>),
    IsAnswered(Answer),
}

pub struct Followed {
    number: usize,
    step: usize,
    is_unprompted: bool,
    sent: Sent,
}

impl Interceptor {
    pub fn new(duty: Duty, unique: &str, services: Vec<Url>) -> Self {
        Self {
            duty,
            unique: unique.to_owned(),
            services,
            action: Cell::new(0),
            noted: RefCell::default(),
            followed: Cell::new(0),
            writes: Cell::new(0),
            stopped: RefCell::default(),
            handovers: RefCell::default(),
        }
    }

    pub fn breaks(&self) -> bool {
        matches!(self.duty, Duty::Break(_))
    }

    /// What is written from now on is put down to this step.
    pub fn begin_action(&self, number: usize) {
        self.action.set(number);
    }

    /// Whether the request is worth reading whole. Any other simply arrives.
    pub fn cares_for(&self, sent: &Sent) -> bool {
        // A server that a command started is on this machine, and is no service.
        let is_own = |url: Url| net::is_loopback(&url) || self.services.iter().any(|it| net::same_server(it, &url));
        let is_wanted = !sent.only_reads() || !self.signatures().is_empty();
        is_wanted && Url::parse(&sent.url).is_ok_and(is_own)
    }

    pub fn decide(&self, sent: Sent, is_unprompted: bool) -> Fate {
        match &self.duty {
            _ if !self.cares_for(&sent) => Fate::Arrives,
            Duty::Note { .. } => {
                let number = self.followed.replace(self.followed.get() + 1);
                Fate::IsFollowed(Box::new(Followed { number, step: self.action.get(), is_unprompted, sent }))
            }
            Duty::Break(broken) => self.stop(broken, &sent).map_or(Fate::Arrives, Fate::IsAnswered),
        }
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
        let Followed { number, step, is_unprompted, sent } = followed;
        let mut noted = self.noted.borrow_mut();
        noted.served.extend(self.served(sent, &answer));
        if !sent.only_reads() && self.writes.replace(self.writes.get() + 1) < MAX_WRITES {
            noted.writes.push(Write {
                number: *number,
                step: *step,
                is_unprompted: *is_unprompted,
                endpoint: sent.endpoint(&self.unique),
                sent: sent.clone(),
                answer,
                unique: self.unique.clone(),
            });
        }
    }

    fn signatures(&self) -> &[Signature] {
        if let Duty::Note { signatures } = &self.duty { signatures } else { &[] }
    }

    /// What a service only says back to a page, it has not kept.
    fn served(&self, sent: &Sent, answer: &Answer) -> Vec<Signature> {
        let body = String::from_utf8_lossy(&answer.body);
        let is_in = |signature: &Signature, text: &str| signature.is_in(text, &self.unique);
        let is_served =
            |signature: &&Signature| is_in(signature, &body) && !is_in(signature, &sent.all_that_it_tells());
        self.signatures().iter().filter(is_served).cloned().collect()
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

    /// Whether the page is dealing with a refusal that the product never gave.
    pub fn is_refusing(&self) -> bool {
        let is_now = |broken: &Break| broken.kind == Kind::Refused && broken.step == self.action.get();
        self.has_stopped_a_write() && matches!(&self.duty, Duty::Break(broken) if is_now(broken))
    }
}

/// Whether a body with these headers can be waited for, and kept.
pub fn has_a_readable_body(answer: &Answer) -> bool {
    let is_a_stream = |kind: &str| ["stream", "ndjson", "grpc", "mixed-replace"].iter().any(|word| kind.contains(word));
    let length = answer.headers.get("content-length").and_then(|length| length.parse::<usize>().ok());
    let may_be_endless = length.is_none() && answer.headers.get("content-type").is_some_and(is_a_stream);
    !(300..400).contains(&answer.status) && !may_be_endless && length.is_none_or(|length| length <= MAX_BODY_BYTES)
}
