//! Walks a path again with one action broken, and says whether it noticed.

use std::time::Duration;

use anyhow::Result;

use super::session::Next;
use super::walk::{Notes, Walk};
use super::{World, service};
use crate::drivers::interceptor::Duty;
use crate::model::challenge::{Break, Challenge, Finding, Kind};
use crate::model::event::{Event, Outcome};
use crate::model::failure::Failure;
use crate::plan::Feature;

/// After the break, what the path waits for is meant not to come. So a step gets this, and a multiple of the time from
/// the break to that step on the first walk, in place of its whole timeout.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
const SLOWER_BY: u32 = 3;

/// A break, and how long each step of the first walk took.
pub struct Trial<'a> {
    pub feature: usize,
    pub broken: &'a Break,
    pub times: &'a [Duration],
}

/// The ordinary walks are over. Nothing that happens from here on is an event of the run, or can fail it.
pub fn begin(world: &World) {
    world.fall_silent();
}

/// On the services as they are.
pub async fn attempt(world: &World<'_>, trial: &Trial<'_>) -> Result<Challenge> {
    let Break { kind, step, until, .. } = *trial.broken;
    (world.setup.observe)(&Event::Challenging { feature: trial.feature, kind, step });
    let Course { failed_at, was_broken } = Box::pin(rehearse(world, trial.feature, Some(trial))).await?;
    let result = match failed_at {
        _ if !was_broken => Finding::Inconclusive,
        Some(_) => Finding::Caught,
        None => Finding::Missed,
    };
    Ok(Challenge { kind, step, result, ended_at: failed_at.unwrap_or(until), endpoints: trial.broken.endpoints() })
}

/// Gives the services an empty `{{tmp}}` and a new start, and walks what the feature `needs`. Says whether all that worked.
pub async fn start_over(world: &World<'_>, needed: &[usize]) -> Result<bool> {
    if !Box::pin(service::renew(world)).await {
        return Ok(false);
    }
    for feature in needed {
        if !passes_unbroken(world, *feature).await? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub async fn passes_unbroken(world: &World<'_>, feature: usize) -> Result<bool> {
    Ok(Box::pin(rehearse(world, feature, None)).await?.failed_at.is_none())
}

struct Course {
    failed_at: Option<usize>,
    /// It got as far as the break.
    was_broken: bool,
}

const NOT_BEGUN: Course = Course { failed_at: Some(1), was_broken: false };

async fn rehearse(world: &World<'_>, index: usize, trial: Option<&Trial<'_>>) -> Result<Course> {
    let mut walk = Walk::new(world, index, Notes::default()).await?;
    let rehearsing = async {
        if walk.session.start_services().await?.is_some() {
            return Ok(NOT_BEGUN);
        }
        let taking = take_path(&mut walk, &world.plan.features[index], trial);
        let course = world.setup.interrupt.run_until_cancelled(taking).await;
        walk.session.wait_at_most(None);
        // Cleanup is taken as after a failure, when none of its own is explained.
        walk.clean_up(Ok(Outcome::failed(Failure::Interrupted, vec![]))).await?;
        course.unwrap_or(Ok(NOT_BEGUN))
    };
    let course = rehearsing.await;
    walk.session.close(false).await;
    course
}

async fn take_path(walk: &mut Walk<'_>, feature: &Feature, trial: Option<&Trial<'_>>) -> Result<Course> {
    let broken = trial.map(|trial| trial.broken);
    let left_out = broken.filter(|broken| broken.kind == Kind::Idle).map(|broken| broken.step);
    let interceptor = broken.filter(|_| left_out.is_none()).map(|it| walk.session.intercept(Duty::Break(it.clone())));
    let last = broken.map_or(feature.steps.len(), |broken| broken.until);
    let mut failed_at = None;
    for (step, number) in feature.steps.iter().zip(1..=last) {
        let since_the_break = trial.and_then(|trial| trial.times.get(trial.broken.step - 1..number));
        let took = since_the_break.filter(|times| times.len() > 1).map(|times| times.iter().sum::<Duration>());
        walk.session.wait_at_most(took.map(|took| LEAST_PATIENCE + took * SLOWER_BY));
        let next =
            if number == last && last < feature.steps.len() { Next::Pause } else { Next::of(&feature.steps[number..]) };
        let failure = if left_out == Some(number) {
            walk.session.pass_over().await?
        } else {
            walk.take(step, number, next).await?
        };
        if failure.is_some() {
            failed_at = Some(number);
            break;
        }
    }
    let was_broken = match interceptor {
        Some(interceptor) => interceptor.has_stopped_a_write(),
        None => failed_at.is_none() || failed_at > left_out,
    };
    Ok(Course { failed_at, was_broken })
}
