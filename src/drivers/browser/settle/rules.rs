//! When a page has settled: a pure function of what was observed, and of the time.

use std::time::{Duration, Instant};

use serde::Deserialize;

/// For what might never end and is seldom the app's data: polling, a timer that sets the next, another host's picture.
pub const BOUNDED_WAIT: Duration = Duration::from_secs(2);
/// For what does end: the app's own code, and a write that an action began. A longer timeout takes its place.
const PATIENT_WAIT: Duration = Duration::from_secs(10);
/// For an endpoint that another path took for a long poll, since it may have been slow only that once.
const GRACE: Duration = Duration::from_millis(250);
/// Fewer calls to one endpoint may be a retry or a second page of results. So many are polling.
const POLLING_CALLS: usize = 3;
/// So many are polling sooner, counting the pauses that were hurried.
const MANY_READS: usize = 8;
const MANY_WRITES: usize = 30;
/// The browser announces the end of a request, so asking again is only a safety net.
const PAUSE_FOR_NETWORK: Duration = Duration::from_millis(50);
/// Nothing announces that a timer has run or that loading is over.
const PAUSE_FOR_PAGE: Duration = Duration::from_millis(10);

/// Which timers have to have run, beside loading and the requests in flight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Calm {
    /// Those under a second, and short animations.
    Soon,
    /// Also those of up to five seconds that actions began.
    Late,
}

/// How long settling has taken so far.
#[derive(Clone, Copy, Debug)]
pub struct Spent {
    /// When it began, or when the last navigation ended.
    pub since: Instant,
    /// When a request was last waited for. What follows one gets its own time.
    pub quiet_since: Instant,
    /// How far the page's clock has been put forward since each of these.
    pub hurried: Duration,
    pub hurried_in_quiet: Duration,
}

impl Spent {
    pub fn nothing(now: Instant) -> Self {
        Self { since: now, quiet_since: now, hurried: Duration::ZERO, hurried_in_quiet: Duration::ZERO }
    }
}

/// One look at what a page is doing, less all that has been given up on.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub is_navigating: bool,
    /// When the document came, if it is still loading.
    pub loading_since: Option<Instant>,
    pub requests: Vec<OpenRequest>,
    /// Those that the page says it has made, and that the browser has not announced.
    pub unannounced: Vec<Call>,
    /// One call for each endpoint, and how many it has had since settling began.
    pub calls: Vec<(Call, usize)>,
    pub timers: usize,
    /// A request is in flight, perhaps one that was given up on.
    pub has_unanswered: bool,
    /// The document changed while it was being asked, or a request began or ended and may have set more work going.
    pub is_stale: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Call {
    pub method: String,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OpenRequest {
    pub id: String,
    pub call: Call,
    pub role: Role,
    /// When it began, or when its answer did.
    pub since: Instant,
}

/// What a request is to the path, which decides how long it is worth waiting for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A script or a stylesheet of the app's.
    Code,
    /// To the app, after input, and not yet answered.
    Write,
    /// Anything else from the app, or that a script of the page's waits for.
    Read,
    /// One of those, to an endpoint that has outlasted a timeout before.
    LongPoll,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pending {
    Navigation,
    Loading,
    Request(OpenRequest),
    Unannounced(Call),
    Polling(Call),
    Timers,
    /// What a request that has just ended may lead to.
    FollowUp,
    /// On a page where one thing always follows another.
    Everything,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    GoOn,
    Wait(Pending),
    /// The caller leaves it out of the next observation.
    GaveUp(Pending),
}

/// `limit` is the step's timeout.
pub fn decide(seen: &Observation, calm: Calm, limit: Duration, spent: Spent, now: Instant) -> Decision {
    if let Some(pending) = overdue_traffic(seen, limit, spent, now) {
        return Decision::GaveUp(pending);
    }
    let (pending, is_overdue) = if seen.is_navigating {
        (Pending::Navigation, false)
    } else if let Some(request) = seen.requests.iter().min_by_key(|request| request.since) {
        (Pending::Request(request.clone()), false)
    } else if let Some(call) = seen.unannounced.first() {
        (Pending::Unannounced(call.clone()), now >= spent.quiet_since + limit)
    } else if let Some(committed) = seen.loading_since {
        (Pending::Loading, now >= committed + BOUNDED_WAIT)
    } else if seen.timers > 0 {
        let longest = if calm == Calm::Late { PATIENT_WAIT } else { BOUNDED_WAIT };
        (Pending::Timers, now + spent.hurried_in_quiet >= spent.quiet_since + longest)
    } else if seen.is_stale {
        (Pending::FollowUp, false)
    } else {
        return Decision::GoOn;
    };
    // A write has its own limit, at which it is a fault.
    let is_writing = seen.requests.iter().any(|request| request.role == Role::Write);
    if is_overdue {
        Decision::GaveUp(pending)
    } else if now >= spent.since + limit + PATIENT_WAIT && !is_writing {
        Decision::GaveUp(Pending::Everything)
    } else {
        Decision::Wait(pending)
    }
}

/// These are given up on even while others are waited for, so that their successors are not.
fn overdue_traffic(seen: &Observation, limit: Duration, spent: Spent, now: Instant) -> Option<Pending> {
    if let Some(request) = seen.requests.iter().find(|request| now >= request.since + request.role.patience(limit)) {
        return Some(Pending::Request(request.clone()));
    }
    let waited = now.saturating_duration_since(spent.since);
    let is_polled = |(call, count): &&(Call, usize)| {
        // Writes to one endpoint are more often a batch, or an app that has no other.
        let (time, many) = if call.writes() { (PATIENT_WAIT, MANY_WRITES) } else { (BOUNDED_WAIT, MANY_READS) };
        (*count >= POLLING_CALLS && waited >= time) || (*count >= many && waited + spent.hurried >= BOUNDED_WAIT)
    };
    seen.calls.iter().find(is_polled).map(|(call, _)| Pending::Polling(call.clone()))
}

/// Whether the page's clock may be put forward. A timer may be a request's timeout, so none must be in flight.
pub fn may_hurry(seen: &Observation, pending: &Pending) -> bool {
    *pending == Pending::Timers && !seen.has_unanswered && !seen.is_stale
}

/// How long to wait for news before looking again.
pub fn pause(seen: &Observation, pending: &Pending) -> Duration {
    if *pending == Pending::FollowUp || (*pending == Pending::Timers && seen.is_stale) {
        Duration::ZERO
    } else if seen.timers > 0 || seen.loading_since.is_some() {
        PAUSE_FOR_PAGE
    } else {
        PAUSE_FOR_NETWORK
    }
}

impl Role {
    pub fn patience(self, limit: Duration) -> Duration {
        match self {
            Self::Code | Self::Write => PATIENT_WAIT.max(limit),
            Self::Read => limit.max(BOUNDED_WAIT),
            Self::LongPoll => GRACE,
            Self::Other => BOUNDED_WAIT,
        }
    }
}

impl Call {
    pub fn writes(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }
}
