//! Walks one feature's path from its first step to its cleanup.

use std::time::Instant;

use anyhow::{Context, Result};

use super::World;
use super::session::{Next, Session};
use crate::model::event::{Details, Ending, Event, Outcome, Subject};
use crate::model::failure::Failure;
use crate::model::page::Scene;
use crate::plan::Feature;
use crate::plan::path::BoundStep;

/// What to keep of the page that a path ends on.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Keep {
    #[default]
    Nothing,
    /// If it passed. A failure has its own.
    Screenshot,
    /// A screenshot, and an outline with a target for each control.
    Targets,
}

struct Walk<'a> {
    world: &'a World<'a>,
    index: usize,
    feature: &'a Feature,
    session: Session<'a>,
}

/// Emits an event for each step. `index` is the feature's.
pub async fn walk(world: &World<'_>, index: usize, keep: Keep) -> Result<Ending> {
    let started = Instant::now();
    let feature = &world.plan.features[index];
    let mut walk = Walk { world, index, feature, session: Session::new(world, feature).await? };
    let walked = Box::pin(walk.run(keep)).await;
    walk.session.close(!matches!(walked, Ok((Outcome::Passed, _)))).await;
    let (outcome, scene) = walked?;
    Ok(Ending { outcome, took: started.elapsed(), details: Details { scene, ..Details::default() } })
}

impl Walk<'_> {
    async fn run(&mut self, keep: Keep) -> Result<(Outcome, Scene)> {
        if let Some(service) = self.session.start_services().await? {
            return Ok((Outcome::Blocked(Subject::Task(service)), Scene::default()));
        }
        let outcome = self.world.setup.interrupt.run_until_cancelled(self.take_path(keep)).await;
        let outcome = outcome.unwrap_or_else(|| Ok(Outcome::failed(Failure::Interrupted, vec![])));
        let scene = match (keep, &outcome) {
            (Keep::Targets, _) => self.session.scene(true).await,
            (Keep::Screenshot, Ok(Outcome::Passed)) => self.session.scene(false).await,
            _ => Scene::default(),
        };
        Ok((self.clean_up(outcome).await?, scene))
    }

    async fn take_path(&mut self, keep: Keep) -> Result<Outcome> {
        let steps = &self.feature.steps;
        for (position, step) in steps.iter().enumerate() {
            let number = position + 1;
            let next = match Next::of(&steps[number..]) {
                Next::End if keep == Keep::Targets => Next::Pause,
                next => next,
            };
            if let Some(failure) = self.take(step, number, next).await? {
                return Ok(self.session.explain(failure, number).await);
            }
        }
        Ok(Outcome::Passed)
    }

    /// Each step is tried, whatever became of the others, unless it needs a value that was never saved.
    async fn clean_up(&mut self, mut outcome: Result<Outcome>) -> Result<Outcome> {
        let feature = self.feature;
        for (step, number) in feature.cleanup.iter().zip(feature.steps.len() + 1..) {
            if !self.session.has_values_for(step) {
                continue;
            }
            match (&outcome, self.take(step, number, Next::End).await) {
                (Ok(Outcome::Passed), Ok(Some(failure))) => outcome = Ok(self.session.explain(failure, number).await),
                (Ok(Outcome::Passed), Err(error)) => outcome = Err(error),
                _ => {}
            }
        }
        outcome
    }

    async fn take(&mut self, step: &BoundStep, number: usize, next: Next) -> Result<Option<Failure>> {
        let trace = Box::pin(self.session.step(step, number, next)).await;
        let trace = trace.with_context(|| format!("feature `{}` could not be walked", self.feature.id))?;
        let failure = trace.failure.clone();
        self.world.emit(Event::Step { feature: self.index, trace: Box::new(trace) });
        Ok(failure)
    }
}
