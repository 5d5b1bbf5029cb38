//! A path that is still being written: its steps come one at a time, and someone looks at the page between them.

use anyhow::Result;

use super::session::{Glimpse, Next, Session};
use super::{World, service};
use crate::drivers::browser::Page;
use crate::drivers::interceptor::Duties;
use crate::model::event::Outcome;
use crate::model::failure::Failure;
use crate::model::step::Kind;
use crate::model::trace::StepTrace;
use crate::plan::path::BoundStep;
use crate::plan::{Feature, proof};

pub struct LivePath<'a> {
    world: &'a World<'a>,
    session: Session<'a>,
    /// The number of the last step that was taken.
    reached: usize,
}

impl<'a> LivePath<'a> {
    /// `feature` says how steps are taken, and has none itself. If a service does not start, the world's events say so.
    pub async fn begin(world: &'a World<'a>, feature: &'a Feature) -> Result<Self> {
        let mut session = Session::new(world, feature).await?;
        session.start_services().await?;
        // A `request` step may come after any action.
        session.intercept(Duties { sees_all: true, ..Duties::default() });
        Ok(Self { world, session, reached: 0 })
    }

    pub fn unique(&self) -> &str {
        self.session.unique()
    }

    /// The current person's.
    pub fn page(&self) -> Option<&Page> {
        self.session.page()
    }

    /// Whether the services and the browser are still there.
    pub async fn is_alive(&self) -> bool {
        let services = 0..self.world.plan.services.len();
        self.page().is_none_or(Page::is_alive)
            && service::confirm_alive(self.world, self.session.instances(), services).await
    }

    pub fn is_on_a_page(bound: &BoundStep) -> bool {
        matches!(bound.step.kind, Kind::Browser(_) | Kind::Request(_))
    }

    /// Whether the page has settled after `step`. An assertion that follows may be about something that does not stay.
    pub fn pauses_after(step: &BoundStep, rest: &[BoundStep]) -> bool {
        let is_in_its_row = |next: &BoundStep| Self::is_on_a_page(next) && proof::only_looks(&next.step);
        rest.first().is_none_or(|next| Self::is_on_a_page(step) && !is_in_its_row(next))
    }

    /// `rest` are the steps that are known to follow.
    pub async fn take(&mut self, step: &BoundStep, number: usize, rest: &[BoundStep]) -> Result<StepTrace> {
        self.reached = number;
        if !proof::only_looks(&step.step) {
            self.session.forget_logs();
        }
        let next = if Self::pauses_after(step, rest) { Next::Pause } else { Next::of(rest) };
        let glimpse = Glimpse { shown: !matches!(step.step.kind, Kind::Browser(_)), ..Glimpse::default() };
        Box::pin(self.session.step(step, number, next, glimpse)).await
    }

    /// For a failure of the last step. Its logs begin with the last action.
    pub async fn explain(&self, failure: Failure) -> Outcome {
        self.session.explain(failure, self.reached).await
    }

    pub async fn close(mut self, cleanup: &[BoundStep]) {
        for (step, number) in cleanup.iter().zip(self.reached + 1..) {
            if self.session.has_values_for(step) {
                drop(Box::pin(self.session.step(step, number, Next::Other, Glimpse::default())).await);
            }
        }
        self.session.close(false).await;
    }
}
