//! Walks one feature's path from its first step to its cleanup.

use std::time::Instant;

use anyhow::{Context, Result};

use super::World;
use super::once::Calls;
use super::session::{Glimpse, Next, Session};
use super::trail::Trail;
use crate::drivers::interceptor::Duties;
use crate::model::browser_step::BrowserStep;
use crate::model::event::{Details, Ending, Event, Outcome, Subject};
use crate::model::failure::Failure;
use crate::model::page::Scene;
use crate::model::step::Kind;
use crate::model::trace::StepTrace;
use crate::plan::path::BoundStep;
use crate::plan::{Feature, criteria, depth, proof};

/// What to keep of the page that a path ends on.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Keep {
    #[default]
    Nothing,
    /// If it passed. A failure has its own, and the screen of each step before it.
    Screenshot,
    /// A screenshot, and an outline with a target for each control.
    Targets,
}

/// What a walk writes down, beyond how each step went.
#[derive(Clone, Copy, Default)]
pub struct Notes {
    pub keep: Keep,
    /// Its writes and their answers, for challenges.
    pub writes: bool,
    /// What each step showed, for a reviewer.
    pub shown: bool,
}

pub(super) struct Walk<'a> {
    world: &'a World<'a>,
    index: usize,
    pub feature: &'a Feature,
    notes: Notes,
    /// The number of the last step that was taken.
    reached: usize,
    trail: Trail<'a>,
    pub session: Session<'a>,
    pub calls: Calls<'a>,
}

/// Emits an event for each step. `index` is the feature's.
pub async fn walk(world: &World<'_>, index: usize, notes: Notes) -> Result<Ending> {
    let started = Instant::now();
    let mut walk = Walk::new(world, index, notes).await?;
    let walked = Box::pin(walk.run()).await;
    walk.close(!matches!(walked, Ok((Outcome::Passed, _)))).await;
    let (outcome, scene) = walked?;
    Ok(Ending { outcome, took: started.elapsed(), details: Details { scene, ..Details::default() } })
}

impl<'a> Walk<'a> {
    pub async fn new(world: &'a World<'a>, index: usize, notes: Notes) -> Result<Self> {
        let feature = &world.plan.features[index];
        Ok(Self {
            world,
            index,
            feature,
            notes,
            reached: 0,
            trail: Trail::new(world, index, notes.keep == Keep::Screenshot),
            calls: Calls::new(&world.handovers, feature),
            session: Session::new(world, feature).await?,
        })
    }

    pub async fn close(mut self, has_failed: bool) {
        if !self.world.setup.interrupt.is_cancelled() {
            Box::pin(self.calls.withdraw_what_was_ended(&self.session)).await;
        }
        if !has_failed {
            self.trail.discard_screens();
        }
        self.session.close(has_failed).await;
    }

    async fn run(&mut self) -> Result<(Outcome, Scene)> {
        let keep = self.notes.keep;
        if let Some(service) = self.session.start_services().await? {
            return Ok((Outcome::Blocked(Subject::Task(service)), Scene::default()));
        }
        let signatures = depth::to_be_served(self.feature, &self.world.plan.services);
        self.session.intercept(Duties { notes_writes: self.notes.writes, signatures, ..Duties::default() });
        let outcome = self.world.setup.interrupt.run_until_cancelled(self.take_path()).await;
        let outcome = outcome.unwrap_or_else(|| Ok(Outcome::failed(Failure::Interrupted, vec![])));
        let scene = match (keep, &outcome) {
            (Keep::Targets, _) => self.session.scene(true).await,
            (Keep::Screenshot, Ok(Outcome::Passed)) => self.session.scene(false).await,
            _ => Scene::default(),
        };
        Ok((self.clean_up(outcome).await?, scene))
    }

    async fn take_path(&mut self) -> Result<Outcome> {
        Ok(match self.take_up_to(self.feature.steps.len()).await? {
            Some(failure) => self.explain(failure).await,
            None => Outcome::Passed,
        })
    }

    /// For a failure of the last step that was taken.
    async fn explain(&self, failure: Failure) -> Outcome {
        let mut outcome = self.session.explain(failure, self.reached).await;
        if let Outcome::Failed(details) = &mut outcome {
            details.prelude.requests = self.trail.requests();
            details.prelude.screens = self.trail.screens();
        }
        outcome
    }

    /// From the first step, until one fails.
    pub async fn take_up_to(&mut self, last: usize) -> Result<Option<Failure>> {
        let steps = &self.feature.steps;
        for (step, number) in steps.iter().zip(1..=last) {
            let next = match Next::of(&steps[number..]) {
                Next::End if self.notes.keep == Keep::Targets => Next::Pause,
                next => next,
            };
            if let Some(failure) = self.take(step, number, next).await? {
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }

    /// For a walk that was cut short on purpose. Nobody will be told, so it must not leave files where the path moved them.
    pub async fn put_things_back(&mut self) -> Result<()> {
        let rest = self.feature.steps.iter().zip(1..).skip(self.reached);
        for (step, number) in rest.filter(|(bound, _)| proof::is_housekeeping(&bound.step)) {
            self.take(step, number, Next::Other).await?;
        }
        // As after a failure, when none of the cleanup's own is explained.
        self.clean_up(Ok(Outcome::failed(Failure::Interrupted, vec![]))).await.map(drop)
    }

    /// Each step is tried, whatever became of the others, unless it needs a value that was never saved.
    async fn clean_up(&mut self, mut outcome: Result<Outcome>) -> Result<Outcome> {
        let feature = self.feature;
        for (step, number) in feature.cleanup.iter().zip(feature.steps.len() + 1..) {
            if !self.session.has_values_for(step) {
                continue;
            }
            match (&outcome, self.take(step, number, Next::End).await) {
                (Ok(Outcome::Passed), Ok(Some(failure))) => outcome = Ok(self.explain(failure).await),
                (Ok(Outcome::Passed), Err(error)) => outcome = Err(error),
                _ => {}
            }
        }
        outcome
    }

    pub async fn take(&mut self, step: &BoundStep, number: usize, next: Next) -> Result<Option<Failure>> {
        self.reached = number;
        let trace = Box::pin(self.trace_of(step, number, next)).await;
        let trace = trace.with_context(|| format!("feature `{}` could not be walked", self.feature.id))?;
        let failure = trace.failure.clone();
        self.trail.note(&trace);
        self.world.emit(Event::Step { feature: self.index, trace: Box::new(trace) });
        Ok(failure)
    }

    async fn trace_of(&mut self, step: &BoundStep, number: usize, next: Next) -> Result<StepTrace> {
        let started = Instant::now();
        if self.calls.stands_in_for(number, &mut self.session).await? {
            return Ok(StepTrace { number, took: started.elapsed(), ..StepTrace::default() });
        }
        let mut trace = Box::pin(self.session.step(step, number, next, self.glimpse(step, number))).await?;
        if trace.failure.is_none() {
            trace.failure = self.calls.hand_over_after(number, &mut self.session).await?;
        }
        if trace.failure.is_some() {
            self.calls.give_up();
        }
        Ok(trace)
    }

    /// A report shows each criterion's moment: a page as a picture, and anything else as its text.
    fn glimpse(&self, bound: &BoundStep, number: usize) -> Glimpse {
        let is_for_a_report = self.notes.keep == Keep::Screenshot;
        let is_proof = is_for_a_report && criteria::claims(self.feature).concat().contains(&number);
        let is_on_a_page = matches!(bound.step.kind, Kind::Browser(_));
        Glimpse {
            values: is_for_a_report || self.notes.shown,
            screenshot: is_proof,
            screen: self.trail.keeps_screens && self.has_time_for_a_screen(bound, number),
            shown: self.notes.shown || (is_proof && !is_on_a_page),
        }
    }

    /// An assertion's is taken after it, when what the next one is about may be going. Cleanup has none.
    fn has_time_for_a_screen(&self, bound: &BoundStep, number: usize) -> bool {
        let steps = &self.feature.steps;
        let is_an_action = matches!(bound.step.kind, Kind::Browser(BrowserStep::Act { .. }));
        let is_fleeting =
            |next: &BoundStep| matches!(next.step.kind, Kind::Browser(BrowserStep::Assert { is_fleeting: true, .. }));
        number <= steps.len() && (is_an_action || !steps.get(number).is_some_and(is_fleeting))
    }
}
