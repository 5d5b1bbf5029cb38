//! Waits for a page to settle: observes it, asks the rules, and remembers what they gave up on.

mod rules;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::time::timeout;

pub use self::rules::{BOUNDED_WAIT, Call, Calm, OpenRequest, Role};
use self::rules::{Decision, Observation, Pending};
use super::page::Page;
use super::protocol::Work;
use super::transport::Resource;
use super::watch::State;
use crate::model::failure::RunError;
use crate::model::trace::{Awaited, Wait};

pub async fn settle(page: &Page, mut calm: Calm) -> Result<(), RunError> {
    let mut since = Instant::now();
    // Each navigation starts the wait afresh, and a page may reload for ever.
    let end = since + page.navigation_limit.get();
    page.watch.state().traffic.begin_settling();
    while Instant::now() < end {
        if page.watch.state().is_navigating() {
            page.await_commit().await?;
            since = Instant::now();
        }
        let asked = Instant::now();
        let changes = page.watch.state().traffic.changes;
        let work = ask(page).await?;
        loop {
            let seen = match &work {
                Some(work) => observe(&mut page.watch.state(), work, changes),
                None => Observation { is_stale: true, ..Observation::default() },
            };
            match rules::decide(&seen, calm, since, Instant::now()) {
                Decision::GoOn => {
                    page.note_wait(Wait { awaited: Awaited::Scripts, took: asked.elapsed(), gave_up: false });
                    return Ok(());
                }
                Decision::Wait(pending) => {
                    pause(page, rules::pause(&seen, &pending)).await;
                    page.note_wait(Wait { awaited: pending.into(), took: asked.elapsed(), gave_up: false });
                    break;
                }
                Decision::GaveUp(pending) => {
                    give_up(page, pending.clone());
                    match pending {
                        Pending::Everything => return Ok(()),
                        Pending::Timers => calm = Calm::Requests,
                        _ => {}
                    }
                }
            }
        }
    }
    give_up(page, Pending::Everything);
    Ok(())
}

async fn pause(page: &Page, longest: Duration) {
    if !longest.is_zero() {
        drop(timeout(longest, page.watch.changed.notified()).await);
    }
}

/// What the tab and the iframes that steps have named are doing. `None` while the tab changes documents.
async fn ask(page: &Page) -> Result<Option<Work>, RunError> {
    let Some(mut all) = page.call::<Work>(&page.tab()?, "activity", Value::Null).await? else { return Ok(None) };
    let frames = page.watch.state().entered_frames.clone();
    for frame in frames {
        if let Some(inner) = page.call::<Work>(&frame, "activity", Value::Null).await? {
            all.requests.extend(inner.requests);
            all.timers += inner.timers;
            all.direct_timers += inner.direct_timers;
        } else {
            page.watch.state().entered_frames.remove(&frame);
        }
    }
    Ok(Some(all))
}

/// `changes` is the traffic's count from before the page was asked for its `work`.
fn observe(state: &mut State, work: &Work, changes: u64) -> Observation {
    let is_loaded = work.state == "complete";
    if is_loaded && !state.is_navigating() {
        // The end of a new tab's first request can go unannounced.
        let tab = state.tabs.last().map(|tab| tab.id.clone()).unwrap_or_default();
        state
            .traffic
            .forget(|request| request.kind == Resource::Document && request.frame == tab && request.status.is_some());
    }
    let made = work.requests.iter().map(|request| Call { method: request.method.clone(), url: request.url.clone() });
    let loading = state.tabs.last().filter(|tab| !is_loaded && !tab.loads_for_ever);
    Observation {
        is_navigating: state.is_navigating(),
        loading_since: loading.and_then(|tab| tab.committed),
        requests: state.traffic.open_requests(),
        unannounced: made.filter(|call| state.traffic.is_unannounced(call)).collect(),
        calls: state.traffic.calls(),
        timers: if state.is_restless { work.direct_timers } else { work.timers },
        is_stale: state.traffic.changes != changes,
    }
}

/// Sees to it that the same thing is not waited for again.
fn give_up(page: &Page, pending: Pending) {
    let mut state = page.watch.state();
    match &pending {
        Pending::Request(request) => state.traffic.take_for_a_long_poll(&request.call, Some(&request.id)),
        Pending::Unannounced(call) => state.traffic.take_for_a_long_poll(call, None),
        Pending::Polling(call) => state.traffic.take_for_polling(call),
        Pending::Timers => state.is_restless = true,
        Pending::Loading => state.tabs.last_mut().into_iter().for_each(|tab| tab.loads_for_ever = true),
        Pending::Navigation | Pending::Sequel | Pending::Everything => {}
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
            Pending::Sequel => Self::Scripts,
            Pending::Everything => Self::Calm,
        }
    }
}
