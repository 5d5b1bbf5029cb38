//! When a page has settled: a pure function of what was observed, and of the time.

use std::time::{Duration, Instant};

/// For anything that might never end: a stream, a long poll, polling, a timer that sets the next, a picture.
pub const BOUNDED_WAIT: Duration = Duration::from_secs(2);
/// For a read that an action began, which is less often a long poll than one that the page began.
const READ_WAIT: Duration = Duration::from_secs(5);
/// For what does end: the app's own code, and a write that an action began. Nothing is waited for longer.
const PATIENT_WAIT: Duration = Duration::from_secs(10);
/// Fewer calls to one endpoint may be a retry or a second page of results. So many are polling.
const POLLING_CALLS: usize = 3;
/// The browser announces the end of a request, so asking again is only a safety net.
const PAUSE_FOR_NETWORK: Duration = Duration::from_millis(50);
/// Nothing announces that a timer has run or that loading is over.
const PAUSE_FOR_PAGE: Duration = Duration::from_millis(10);

/// How much has to be over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Calm {
    /// Loading, and the requests in flight.
    Requests,
    /// Those, and timers under a second.
    Timers,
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
    /// The document changed while it was being asked, or a request began or ended and may have set more work going.
    pub is_stale: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub method: String,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OpenRequest {
    pub id: String,
    pub call: Call,
    pub role: Role,
    pub started: Instant,
}

/// What a request is to the path, which decides how long it is worth waiting for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A script or a stylesheet of the app's.
    Code,
    /// To the app, after input, and not yet answered.
    Write,
    /// From the app, begun by an action's input, and not yet answered.
    Read,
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
    Sequel,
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

/// `since` is when settling began, or when the last navigation ended.
pub fn decide(seen: &Observation, calm: Calm, since: Instant, now: Instant) -> Decision {
    let waited = now.saturating_duration_since(since);
    if let Some(pending) = overdue_traffic(seen, waited, now) {
        return Decision::GaveUp(pending);
    }
    let (pending, is_overdue) = if seen.is_navigating {
        (Pending::Navigation, false)
    } else if let Some(request) = seen.requests.iter().min_by_key(|request| request.started) {
        (Pending::Request(request.clone()), false)
    } else if let Some(call) = seen.unannounced.first() {
        (Pending::Unannounced(call.clone()), false)
    } else if let Some(committed) = seen.loading_since {
        (Pending::Loading, now >= committed + BOUNDED_WAIT)
    } else if calm == Calm::Timers && seen.timers > 0 {
        (Pending::Timers, waited >= BOUNDED_WAIT)
    } else if seen.is_stale {
        (Pending::Sequel, false)
    } else {
        return Decision::GoOn;
    };
    if is_overdue {
        Decision::GaveUp(pending)
    } else if waited >= PATIENT_WAIT {
        Decision::GaveUp(Pending::Everything)
    } else {
        Decision::Wait(pending)
    }
}

/// These are given up on even while others are waited for, so that their successors are not.
fn overdue_traffic(seen: &Observation, waited: Duration, now: Instant) -> Option<Pending> {
    if let Some(request) = seen.requests.iter().find(|request| now >= request.started + request.role.patience()) {
        return Some(Pending::Request(request.clone()));
    }
    if waited < BOUNDED_WAIT {
        return None;
    }
    let polling = seen.calls.iter().find(|(_, count)| *count >= POLLING_CALLS);
    let polling = polling.map(|(call, _)| Pending::Polling(call.clone()));
    polling.or_else(|| seen.unannounced.first().cloned().map(Pending::Unannounced))
}

/// How long to wait for news before looking again.
pub fn pause(seen: &Observation, pending: &Pending) -> Duration {
    if *pending == Pending::Sequel {
        Duration::ZERO
    } else if seen.timers > 0 || seen.loading_since.is_some() {
        PAUSE_FOR_PAGE
    } else {
        PAUSE_FOR_NETWORK
    }
}

impl Role {
    fn patience(self) -> Duration {
        match self {
            Self::Code | Self::Write => PATIENT_WAIT,
            Self::Read => READ_WAIT,
            Self::Other => BOUNDED_WAIT,
        }
    }
}
