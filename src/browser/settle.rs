//! Waits for navigations to commit, and for the page to settle.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::time::timeout;

use super::page::Page;
use super::protocol::Activity;
use super::traffic::{BOUNDED_WAIT, PATIENT_WAIT};
use super::transport::Resource;
use crate::event::Halt;
use crate::text;

/// How much has to be over.
#[derive(Clone, Copy, PartialEq)]
pub enum Calm {
    /// Loading, and the requests in flight.
    Requests,
    /// Those, and timers under a second.
    Timers,
}

impl Page {
    pub(super) async fn await_navigation(&self) -> Result<(), Halt> {
        let limit = self.navigation_limit.get();
        let committed = self.watch.until(|state| (!state.is_navigating()).then_some(()));
        timeout(limit, committed)
            .await
            .map_err(|_| Halt::Failed(format!("the next page did not arrive within {}", text::limit(limit))))
    }

    /// Waits until the document, or the one that it redirects to, has been parsed and its scripts have run.
    pub(super) async fn await_document(&self) -> Result<(), Halt> {
        let (started, limit) = (Instant::now(), self.navigation_limit.get());
        while started.elapsed() < limit {
            self.await_navigation().await?;
            if self.call(&self.tab()?, "parsed", json!(250)).await? == Some(true) && !self.watch.state().is_navigating()
            {
                return Ok(());
            }
        }
        Err(Halt::Failed(format!("the page did not finish loading within {}", text::limit(limit))))
    }

    pub async fn settle(&self, calm: Calm) -> Result<(), Halt> {
        let mut started = Instant::now();
        let give_up = started + self.navigation_limit.get();
        self.watch.state().traffic.begin_settling();
        while started.elapsed() < PATIENT_WAIT && Instant::now() < give_up {
            if self.watch.state().is_navigating() {
                self.await_navigation().await?;
                started = Instant::now();
            }
            let changes = self.watch.state().traffic.changes;
            let Some(activity) = self.activity().await? else { continue };
            if self.is_calm(&activity, calm, started.elapsed()) {
                // A request that has just ended may have set more work going.
                if self.watch.state().traffic.changes == changes {
                    break;
                }
            } else {
                let has_timers = activity.timers > 0 || activity.state != "complete";
                drop(
                    timeout(Duration::from_millis(if has_timers { 10 } else { 50 }), self.watch.changed.notified())
                        .await,
                );
            }
        }
        Ok(())
    }

    /// What the tab and the iframes that steps have named are doing. `None` while the tab changes documents.
    async fn activity(&self) -> Result<Option<Activity>, Halt> {
        let Some(mut all) = self.call::<Activity>(&self.tab()?, "activity", Value::Null).await? else {
            return Ok(None);
        };
        let frames = self.entered_frames.borrow().clone();
        for frame in frames {
            if let Some(inner) = self.call::<Activity>(&frame, "activity", Value::Null).await? {
                all.requests.extend(inner.requests);
                all.timers += inner.timers;
                all.direct_timers += inner.direct_timers;
            } else {
                self.entered_frames.borrow_mut().remove(&frame);
            }
        }
        Ok(Some(all))
    }

    /// Whether nothing is left to wait for, `waited` into settling.
    pub(super) fn is_calm(&self, activity: &Activity, calm: Calm, waited: Duration) -> bool {
        let mut state = self.watch.state();
        if activity.state == "complete" && !state.is_navigating() {
            // The end of a new tab's first request can go unannounced.
            let tab = state.tabs.last().map(|tab| tab.id.clone()).unwrap_or_default();
            state.traffic.forget(|request| {
                request.kind == Resource::Document && request.frame == tab && request.status.is_some()
            });
        }
        let is_overdue = waited >= BOUNDED_WAIT;
        let mut is_busy = state.traffic.is_busy(waited) || state.is_navigating();
        for request in &activity.requests {
            if state.traffic.is_unannounced(&request.method, &request.url) {
                is_busy = true;
                if is_overdue {
                    state.traffic.give_up_on(&request.method, &request.url);
                }
            }
        }
        let is_young = state.tabs.last().and_then(|tab| tab.committed).is_some_and(|at| at.elapsed() < BOUNDED_WAIT);
        let timers = if self.is_restless.get() { activity.direct_timers } else { activity.timers };
        let awaits_timers = calm == Calm::Timers && timers > 0;
        if awaits_timers && is_overdue && !is_busy {
            self.is_restless.set(true);
        }
        !(is_busy || (is_young && activity.state != "complete") || (awaits_timers && !is_overdue))
    }
}
