//! What `-v` says about a run's events: what was started, and where each step's time went.

use std::cmp::Reverse;
use std::time::Duration;

use tracing::{Level, debug, info};

use crate::model::event::{Ending, Event, Outcome, Subject, Task};
use crate::model::step;
use crate::model::trace::{Awaited, Request, StepTrace, Wait};
use crate::plan::{Feature, Plan};
use crate::sys::text::{elapsed, excerpt};

/// Shorter waits and requests are noise, except to someone who asked for everything.
const WORTH_TELLING: Duration = Duration::from_millis(50);
const SLOWEST_REQUESTS: usize = 3;

pub fn event(plan: &Plan, event: &Event) {
    if !tracing::enabled!(Level::INFO) {
        return;
    }
    match event {
        Event::Started(subject) => info!("{} started", name(plan, *subject)),
        Event::Ended(subject, ending) => info!("{} {}", name(plan, *subject), ended(ending)),
        Event::Step { feature, trace } => {
            for line in step_lines(&plan.features[*feature], trace, tracing::enabled!(Level::DEBUG)) {
                info!("{line}");
            }
        }
        Event::Challenging { feature, kind, step } => {
            info!("{} is challenged: {} at step {step}", name(plan, Subject::Feature(*feature)), kind.name());
        }
        Event::ListensElsewhere { .. } => {}
    }
    debug!("event {}", serde_json::to_string(event).unwrap_or_default());
}

fn name(plan: &Plan, subject: Subject) -> String {
    match subject {
        Subject::Task(task @ Task::Check(_)) => format!("check `{}`", plan.name_of(task)),
        Subject::Task(task @ Task::Service(_)) => format!("service `{}`", plan.name_of(task)),
        Subject::Feature(feature) => format!("feature `{}`", plan.features[feature].id),
    }
}

fn ended(ending: &Ending) -> String {
    match ending.outcome {
        Outcome::Passed if ending.details.reused => "need not run".into(),
        Outcome::Passed => format!("passed in {}", elapsed(ending.took)),
        Outcome::Failed(_) => format!("failed after {}", elapsed(ending.took)),
        Outcome::Blocked(_) => "is blocked".into(),
    }
}

/// The step, and under it its waits, requests and faults.
fn step_lines(feature: &Feature, trace: &StepTrace, tells_all: bool) -> Vec<String> {
    let least = if tells_all { Duration::ZERO } else { WORTH_TELLING };
    let written = feature.step(trace.number).map(|bound| step::inline(&bound.step.written)).unwrap_or_default();
    let ended = if trace.failure.is_some() { "failed after" } else { "took" };
    let head =
        format!("{} step {} {ended} {}: {}", feature.id, trace.number, elapsed(trace.took), excerpt(&written, 120));
    let mut waits: Vec<_> = trace.activity.waits.iter().filter(|wait| wait.gave_up || wait.took >= least).collect();
    waits.sort_by_key(|wait| Reverse(wait.took));
    let mut requests: Vec<_> = trace.activity.requests.iter().filter(|request| request.took >= least).collect();
    if !tells_all {
        requests.sort_by_key(|request| Reverse(request.took));
        requests.truncate(SLOWEST_REQUESTS);
    }
    let faults = trace.activity.faults.iter().map(|fault| format!("page fault: {}", excerpt(&fault.to_string(), 200)));
    let details = waits.into_iter().map(wait).chain(requests.into_iter().map(request)).chain(faults);
    std::iter::once(head).chain(details.map(|line| format!("  {line}"))).collect()
}

fn wait(Wait { awaited, took, gave_up }: &Wait) -> String {
    let what = match awaited {
        Awaited::Browser => "a clean browser".into(),
        Awaited::NextPage => "the next page".into(),
        Awaited::Loading => "the page to load".into(),
        Awaited::Request { method, url } => format!("{method} {}", excerpt(url, 200)),
        Awaited::Polling { method, url } => format!("the end of the polling of {method} {}", excerpt(url, 200)),
        Awaited::Timers => "the page's timers".into(),
        Awaited::Scripts => "the page's scripts".into(),
        Awaited::Calm => "the page to settle".into(),
        Awaited::Target => "the page to be as the step needs it".into(),
        Awaited::Input => "the page to handle the input".into(),
        Awaited::Dialog => "a dialog".into(),
        Awaited::Download => "the download".into(),
        Awaited::Command => "the command".into(),
        Awaited::File => "the file".into(),
        Awaited::Mail => "the mail".into(),
        Awaited::Terminal => "the terminal".into(),
        Awaited::Restart => "the service to restart".into(),
    };
    match (gave_up, took.is_zero()) {
        (true, true) => format!("gave up on {what}"),
        (true, false) => format!("waited {} for {what}, and gave up", elapsed(*took)),
        (false, _) => format!("waited {} for {what}", elapsed(*took)),
    }
}

fn request(Request { method, url, status, took, .. }: &Request) -> String {
    let answer = status.map_or("got no answer".into(), |status| format!("answered {status}"));
    format!("{method} {} {answer} in {}", excerpt(url, 200), elapsed(*took))
}
