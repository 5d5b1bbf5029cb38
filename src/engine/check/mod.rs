//! Runs one check.

mod prefixes;
mod test_count;

use std::time::Instant;

use anyhow::{Result, anyhow};
use tokio::time::timeout;

use self::test_count::{Count, Counter};
use super::variables::{AllValues, OwnValues};
use super::{Recall, World};
use crate::model::event::{Details, Ending, Event, Outcome, Subject, Task};
use crate::model::failure::{CheckFailure, RunError};
use crate::model::template::Template;
use crate::plan::{Check, scripts};
use crate::sys::process::log::Log;
use crate::sys::process::{Exit, Job, Sink};
use crate::sys::text;

const SHOWN_LINES: usize = 25;

#[derive(Clone)]
struct Output {
    log: Log,
    counter: Option<Counter>,
}

impl Sink for Output {
    fn write(&mut self, chunk: &[u8]) {
        self.log.write(chunk);
        self.counter.iter_mut().for_each(|counter| counter.write(chunk));
    }
}

/// Says whether it passed.
pub async fn run(world: &World<'_>, index: usize, recall: Recall) -> Result<bool> {
    let started = Instant::now();
    let subject = Subject::Task(Task::Check(index));
    let (outcome, details) = match recall {
        Recall::Passed { tests } => (Outcome::Passed, Details { tests, reused: true, ..Details::default() }),
        Recall::Run(why) => {
            world.emit(Event::Started(subject));
            let (outcome, tests) = run_and_count(world, &world.plan.checks[index]).await?;
            (outcome, Details { tests, rerun: why.map(|why| text::excerpt(&why, 120)), ..Details::default() })
        }
    };
    Ok(world.end(subject, Ending { outcome, took: started.elapsed(), details }))
}

async fn run_and_count(world: &World<'_>, check: &Check) -> Result<(Outcome, Option<u64>)> {
    let output = Output {
        log: world.output.log(&format!("check-{}", check.name))?,
        counter: check.runs_tests.then(|| Counter::new(&world.plan.verifiers)).transpose()?,
    };
    let ended = RunError::split(execute(world, check, output.clone()).await)?;
    let tests = match output.counter.as_ref().map(Counter::count) {
        Some(Count::Ran(count)) => Some(count),
        _ => None,
    };
    let failure = match (ended, &output.counter) {
        (Err(failure), _) => failure,
        (Ok(()), Some(counter)) if counter.saw_failures() => CheckFailure::HidFailures.into(),
        (Ok(()), Some(_)) if only_prints(world, check) => CheckFailure::OnlyPrints.into(),
        (Ok(()), _) if tests == Some(0) => CheckFailure::RanNoTest.into(),
        (Ok(()), _) => return Ok((Outcome::Passed, tests)),
    };
    Ok((Outcome::failed(failure, vec![world.output.log_end("output", &output.log, 0, SHOWN_LINES)]), tests))
}

fn only_prints(world: &World, check: &Check) -> bool {
    let folder = check.place.dir.as_ref().map_or(Some(String::new()), Template::constant);
    folder.is_some_and(|folder| scripts::only_prints(&world.setup.root.join(folder), check.run.as_str()))
}

async fn execute(world: &World<'_>, check: &Check, output: Output) -> Result<(), RunError> {
    let variables =
        AllValues { own: &OwnValues::new(), instances: &world.instances, environment: &world.plan.environment };
    let values = variables.bound_by(&check.bindings);
    let surroundings = values.surroundings(&check.place, &world.surroundings())?;
    let job = Job::start(&values.command(&check.run, &surroundings)?.into(), Box::new(output), None)?;
    let exit = timeout(check.timeout, job.exited()).await;
    job.stop().await;
    match exit {
        Ok(Exit::Code(0)) => Ok(()),
        Ok(exit @ Exit::NotStarted(_)) => Err(anyhow!("check `{}` {exit}", check.name).into()),
        Ok(exit) => Err(CheckFailure::Ended(exit).into()),
        Err(_) => Err(CheckFailure::TimedOut { limit: check.timeout }.into()),
    }
}
