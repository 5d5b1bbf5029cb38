//! Waits for a page to settle: observes it, asks the rules, and remembers what they gave up on.

mod rules;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use serde_json::json;
use tokio::time::timeout;

pub use self::rules::{BOUNDED_WAIT, Call, Calm, OpenRequest, Role};
use self::rules::{Decision, Observation, Pending, Spent};
use super::page::Page;
use super::protocol::Work;
use super::transport::Resource;
use super::watch::State;
use super::{departure, faults};
use crate::model::failure::{Fault, RunError};
use crate::model::trace::{Awaited, Wait};

/// Gives what the page was last doing, unless it never settled.
pub async fn settle(page: &Page, calm: Calm) -> Result<Option<Work>, RunError> {
    let work = await_calm(page, calm).await?;
    if departure::let_go(page).await? { await_calm(page, calm).await } else { Ok(work) }
}

async fn await_calm(page: &Page, calm: Calm) -> Result<Option<Work>, RunError> {
    let mut spent = Spent::nothing(Instant::now());
    // Each navigation starts the wait afresh, and a page may reload for ever.
    let end = spent.since + page.navigation_limit.get() + page.limit.get();
    let mut timers = Timers::Counted;
    page.watch.state().traffic.begin_settling();
    while Instant::now() < end {
        if page.watch.state().is_navigating() {
            page.await_commit().await?;
            spent = Spent::nothing(Instant::now());
            timers = Timers::Counted;
        }
        let asked = Instant::now();
        let changes = page.watch.state().traffic.changes;
        let work = ask(page, calm, timers == Timers::Hurried).await?;
        let hurried = work.as_ref().and_then(|work| work.hurried).map(Duration::from_millis);
        spent.hurried += hurried.unwrap_or_default();
        spent.hurried_in_quiet += hurried.unwrap_or_default();
        let (seen, pending) = loop {
            let seen = match &work {
                Some(work) => observe(&mut page.watch.state(), work, changes, timers),
                None => Observation { is_stale: true, ..Observation::default() },
            };
            match rules::decide(&seen, calm, page.limit.get(), spent, Instant::now()) {
                Decision::GoOn => {
                    page.note_wait(Wait { awaited: Awaited::Scripts, took: asked.elapsed(), gave_up: false });
                    return Ok(work);
                }
                Decision::Wait(pending) => break (seen, pending),
                Decision::GaveUp(Pending::Everything) => {
                    give_up(page, Pending::Everything);
                    return Ok(None);
                }
                Decision::GaveUp(pending) => {
                    if pending == Pending::Timers {
                        timers = Timers::GivenUp;
                    }
                    give_up(page, pending);
                }
            }
        };
        let may_hurry = rules::may_hurry(&seen, &pending);
        // The page declines while it waits for something that only it knows of, such as a frame or a message.
        let was_declined = timers == Timers::Hurried && hurried.is_none();
        if !may_hurry || was_declined {
            pause(page, rules::pause(&seen, &pending)).await;
        }
        if timers != Timers::GivenUp {
            let is_still_quiet = page.watch.state().traffic.changes == changes;
            timers = if may_hurry && is_still_quiet { Timers::Hurried } else { Timers::Counted };
        }
        if matches!(pending, Pending::Request(_)) {
            spent = Spent { quiet_since: Instant::now(), hurried_in_quiet: Duration::ZERO, ..spent };
        }
        page.note_wait(Wait { awaited: pending.into(), took: asked.elapsed(), gave_up: false });
    }
    give_up(page, Pending::Everything);
    Ok(None)
}

/// For a step that has looked in vain: lets the next short timer run, such as a debounce. Says whether one did.
pub async fn hurry_a_timer(page: &Page) -> Result<bool, RunError> {
    let may_hurry = {
        let state = page.watch.state();
        // After a request, a timer may be giving the server time, and that must be real.
        !state.is_navigating() && !state.traffic.has_unanswered() && !state.traffic.has_had_a_request
    };
    Ok(may_hurry && ask(page, Calm::Soon, true).await?.is_some_and(|work| work.hurried.is_some()))
}

/// What is done about the page's timers at the next look.
#[derive(Clone, Copy, PartialEq)]
enum Timers {
    Counted,
    Hurried,
    GivenUp,
}

async fn pause(page: &Page, longest: Duration) {
    if !longest.is_zero() {
        drop(timeout(longest, page.watch.changed.notified()).await);
    }
}

/// What the tab and the iframes that steps have named are doing. `None` while the tab changes documents.
async fn ask(page: &Page, calm: Calm, may_hurry: bool) -> Result<Option<Work>, RunError> {
    let is_restless = page.watch.state().is_restless;
    let question = json!({ "isLate": calm == Calm::Late, "isRestless": is_restless, "mayHurry": may_hurry });
    let Some(mut all) = page.call::<Work>(&page.tab()?, "activity", question.clone()).await? else { return Ok(None) };
    let frames = page.watch.state().entered_frames.clone();
    let mut frames_have_late_timers: Option<bool> = None;
    for frame in frames {
        let mut question = question.clone();
        // What the tab's timer has just begun may be in flight.
        question["mayHurry"] = json!(may_hurry && all.hurried.is_none());
        if let Some(inner) = page.call::<Work>(&frame, "activity", question).await? {
            all.requests.extend(inner.requests);
            all.unread.extend(inner.unread);
            all.timers += inner.timers;
            all.has_late_timers |= inner.has_late_timers;
            *frames_have_late_timers.get_or_insert_default() |= inner.has_late_timers;
            all.hurried = all.hurried.or(inner.hurried);
        } else {
            page.watch.state().entered_frames.remove(&frame);
        }
    }
    if let Some(have_some) = frames_have_late_timers {
        page.call::<()>(&page.tab()?, "noteTimersOfFrames", json!(have_some)).await?;
    }
    Ok(Some(all))
}

/// `changes` is the traffic's count from before the page was asked for its `work`.
fn observe(state: &mut State, work: &Work, changes: u64, timers: Timers) -> Observation {
    let is_loaded = work.state == "complete";
    if is_loaded && !state.is_navigating() {
        // The end of a new tab's first request can go unannounced.
        let tab = state.tabs.last().map(|tab| tab.id.clone()).unwrap_or_default();
        state
            .traffic
            .forget(|request| request.kind == Resource::Document && request.frame == tab && request.status.is_some());
    }
    state.traffic.let_lie(&work.unread);
    let loading = state.tabs.last().filter(|tab| !is_loaded && !tab.loads_for_ever);
    Observation {
        is_navigating: state.is_navigating(),
        loading_since: loading.and_then(|tab| tab.committed),
        requests: state.traffic.open_requests(&work.requests),
        unannounced: work
            .requests
            .iter()
            .chain(state.traffic.foretold())
            .filter(|call| state.traffic.is_unannounced(call))
            .cloned()
            .collect(),
        calls: state.traffic.calls(),
        timers: if timers == Timers::GivenUp { 0 } else { work.timers },
        has_unanswered: state.traffic.has_unanswered(),
        is_stale: state.traffic.changes != changes,
    }
}

/// Sees to it that the same thing is not waited for again.
fn give_up(page: &Page, pending: Pending) {
    let mut state = page.watch.state();
    match &pending {
        Pending::Request(request) => {
            state.traffic.take_for_a_long_poll(&request.call, Some(&request.id));
            if request.role == Role::Write {
                let Call { method, url } = request.call.clone();
                let limit = request.role.patience(page.limit.get());
                faults::add(&mut state, Fault::RequestUnanswered { method, url, limit });
            }
        }
        Pending::Unannounced(call) => state.traffic.take_for_a_long_poll(call, None),
        Pending::Polling(call) => state.traffic.take_for_polling(call),
        Pending::Timers => state.is_restless = true,
        Pending::Loading => state.tabs.last_mut().into_iter().for_each(|tab| tab.loads_for_ever = true),
        Pending::Navigation | Pending::FollowUp | Pending::Everything => {}
    }
    state.activity.add_wait(Wait { awaited: pending.into(), took: Duration::ZERO, gave_up: true });
}

impl From<Pending> for Awaited {
    fn from(pending: Pending) -> Self {
        match pending {
            Pending::Navigation => Self::NextPage,
            Pending::Loading => Self::Loading,
            Pending::Request(OpenRequest { call: Call { method, url }, .. })
            | Pending::Unannounced(Call { method, url }) => Self::Request { method, url },
            Pending::Polling(Call { method, url }) => Self::Polling { method, url },
            Pending::Timers => Self::Timers,
            Pending::FollowUp => Self::Scripts,
            Pending::Everything => Self::Calm,
        }
    }
}
