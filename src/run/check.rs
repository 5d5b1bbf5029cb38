//! Runs one check.

use std::time::Instant;

use anyhow::Result;
use tokio::time::timeout;

use super::Context;
use super::test_count::{Count, Counter};
use super::values::{Own, Surroundings, Values};
use crate::event::{Details, Ending, Event, Failure, Halt, Outcome, Recall, Subject};
use crate::manifest::template::Template;
use crate::plan::{Check, Task};
use crate::process::log::Log;
use crate::process::{Exit, Job, Sink};
use crate::{scripts, text};

const SHOWN_LINES: usize = 25;

struct Both(Log, Option<Counter>);

impl Sink for Both {
    fn write(&mut self, chunk: &[u8]) {
        self.0.write(chunk);
        self.1.iter_mut().for_each(|counter| counter.write(chunk));
    }
}

/// Says whether it passed.
pub async fn run(context: &Context<'_>, index: usize) -> Result<bool> {
    let (check, subject, started) = (&context.plan.checks[index], Subject::Task(Task::Check(index)), Instant::now());
    let rerun = match (context.assignment.recall)(index) {
        Recall::Passed { tests } => {
            let details = Details { tests, reused: true, ..Details::default() };
            return Ok(context.end(subject, Ending { outcome: Outcome::Passed, took: started.elapsed(), details }));
        }
        Recall::Run(why) => why,
    };
    context.emit(Event::Started(subject));
    let log = context.log(&format!("check-{}", check.name))?;
    let counter = check.runs_tests.then(|| Counter::new(&context.plan.stacks)).transpose()?;
    let result = execute(context, check, Both(log.clone(), counter.clone())).await;
    let tests = counter.as_ref().map(Counter::count);
    let message = match (result, &tests) {
        (Err(Halt::Error(error)), _) => return Err(error),
        (Err(Halt::Failed(message)), _) => Some(message),
        (Ok(()), _) if counter.is_some_and(|counter| counter.saw_failures()) => {
            Some("it exited with 0, but its runner reported failed tests".to_owned())
        }
        (Ok(()), Some(_)) if only_prints(context, check) => Some("it ran no test: its command only prints".to_owned()),
        (Ok(()), Some(Count::Ran(0))) => Some("it ran no test".to_owned()),
        (Ok(()), Some(Count::Unknown)) => {
            context.emit(Event::Note(format!(
                "check `{}` printed no test count that could be read, so it may have run none",
                check.name
            )));
            None
        }
        (Ok(()), _) => None,
    };
    let failure = message.map(|message| Failure {
        message,
        location: context.plan.location(check.line),
        source: text::excerpt(check.run.as_str(), 200),
        logs: vec![context.log_end("output".into(), &log, 0, SHOWN_LINES)],
        ..Failure::default()
    });
    let mut ending = Ending::new(failure.map_or(Outcome::Passed, Outcome::Failed), started.elapsed());
    ending.details.tests = if let Some(Count::Ran(count)) = tests { Some(count) } else { None };
    ending.details.rerun = rerun.map(|why| text::excerpt(&why, 120));
    Ok(context.end(subject, ending))
}

fn only_prints(context: &Context, check: &Check) -> bool {
    let folder = check.place.dir.as_ref().map_or(Some(String::new()), Template::constant);
    folder.is_some_and(|folder| scripts::only_prints(&context.assignment.root.join(folder), check.run.as_str()))
}

async fn execute(context: &Context<'_>, check: &Check, sink: Both) -> Result<(), Halt> {
    let values = Values { bindings: &check.bindings, own: &Own::new(), instances: &context.instances };
    let surroundings = values.surroundings(&check.place, &Surroundings::at(context.assignment.root))?;
    let job = Job::start(&values.command(&check.run, &surroundings)?.into(), Box::new(sink), None)?;
    let exit = timeout(check.timeout, job.exited()).await;
    job.stop().await;
    match exit {
        Ok(Exit::Code(0)) => Ok(()),
        Ok(exit @ Exit::NotStarted(_)) => Err(anyhow::anyhow!("check `{}` {exit}", check.name).into()),
        Ok(exit) => Err(Halt::Failed(format!("it {exit}"))),
        Err(_) => Err(Halt::Failed(format!("it timed out after {}", text::limit(check.timeout)))),
    }
}
