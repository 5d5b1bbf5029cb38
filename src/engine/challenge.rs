//! Walks a path again with one action broken, and says whether it noticed.

use std::time::Duration;

use anyhow::Result;

use super::session::Next;
use super::walk::{Notes, Walk};
use super::{World, service};
use crate::drivers::interceptor::Duties;
use crate::model::browser_step::Action;
use crate::model::challenge::{Break, Challenge, Finding, Kind};
use crate::model::event::Event;
use crate::plan::path::BoundStep;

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
    let broken = trial.broken;
    (world.setup.observe)(&Event::Challenging { feature: trial.feature, kind: broken.kind, step: broken.step });
    let messages = if broken.on_the_next_page.is_empty() {
        Some(vec![])
    } else {
        Box::pin(rehearse(world, trial.feature, async |walk| passing_messages(walk, trial).await)).await?.flatten()
    };
    let mut ending = None;
    if let Some(messages) = &messages {
        ending =
            Box::pin(rehearse(world, trial.feature, async |walk| take_broken(walk, trial, messages).await)).await?;
    }
    let (result, ended_at) = ending.unwrap_or((Finding::Inconclusive, 1));
    Ok(broken.with_result(result, ended_at))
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
    let whole = async |walk: &mut Walk| Ok(walk.take_up_to(walk.feature.steps.len()).await?.is_none());
    Ok(Box::pin(rehearse(world, feature, whole)).await? == Some(true))
}

/// Gives `work` a walk of its own, and cleans up after it. `None` if it could not be done.
async fn rehearse<T>(
    world: &World<'_>,
    index: usize,
    work: impl AsyncFnOnce(&mut Walk) -> Result<T>,
) -> Result<Option<T>> {
    let mut walk = Walk::new(world, index, Notes::default()).await?;
    let rehearsing = async {
        if walk.session.start_services().await?.is_some() {
            return Ok(None);
        }
        walk.session.intercept(Duties::default());
        let result = world.setup.interrupt.run_until_cancelled(work(&mut walk)).await;
        walk.session.wait_at_most(None);
        walk.put_things_back().await?;
        result.transpose()
    };
    let result = rehearsing.await;
    walk.close(false).await;
    result
}

/// The assertions after a form that do not outlast a reload. They are about a message that the server shows once, and
/// so would fail for a lost form whether or not anything was stored. `None` if the path did not get there.
async fn passing_messages(walk: &mut Walk<'_>, trial: &Trial<'_>) -> Result<Option<Vec<usize>>> {
    let form = trial.broken.step;
    walk.calls.shared_before = form;
    if walk.take_up_to(form).await?.is_some()
        || walk.take(&BoundStep::unwritten(Action::Reload), form, Next::Pause).await?.is_some()
    {
        return Ok(None);
    }
    let mut messages = vec![];
    for number in trial.broken.on_the_next_page.clone() {
        walk.session.wait_at_most(trial.patience_at(number));
        messages.extend(walk.take(&walk.feature.steps[number - 1], number, Next::Input).await?.map(|_| number));
    }
    Ok(Some(messages))
}

/// Passes over the `messages`. Gives the step at which it ended too.
async fn take_broken(walk: &mut Walk<'_>, trial: &Trial<'_>, messages: &[usize]) -> Result<(Finding, usize)> {
    let broken = trial.broken;
    let steps = &walk.feature.steps;
    walk.calls.shared_before = broken.step;
    let breaking = Duties { broken: Some(broken.clone()), ..Duties::default() };
    let needs_none = broken.kind == Kind::Idle && !walk.feature.watches_requests();
    let interceptor = walk.session.intercept(if needs_none { Duties::default() } else { breaking });
    let is_broken_by = |number| match broken.kind {
        Kind::Idle => number > broken.step,
        Kind::Refused | Kind::Lost => interceptor.as_ref().is_some_and(|it| it.has_stopped_a_write()),
    };
    for (step, number) in steps.iter().zip(1..=broken.until) {
        walk.session.wait_at_most(trial.patience_at(number));
        let next =
            if number == broken.until && number < steps.len() { Next::Pause } else { Next::of(&steps[number..]) };
        let is_left_out = (broken.kind == Kind::Idle && number == broken.step) || messages.contains(&number);
        let failure = if is_left_out { walk.session.pass_over().await? } else { walk.take(step, number, next).await? };
        if failure.is_some() {
            return Ok((if is_broken_by(number) { Finding::Caught } else { Finding::Inconclusive }, number));
        }
    }
    Ok((if is_broken_by(broken.until) { Finding::Missed } else { Finding::Inconclusive }, broken.until))
}

impl Trial<'_> {
    /// `None` up to the break, where a step has its usual time.
    fn patience_at(&self, number: usize) -> Option<Duration> {
        let since_the_break = self.times.get(self.broken.step - 1..number).filter(|times| times.len() > 1)?;
        Some(LEAST_PATIENCE + since_the_break.iter().sum::<Duration>() * SLOWER_BY)
    }
}
