//! Gives a failure its words, and its place in the manifest.

use super::{abridged, wording};
use crate::manifest::Start;
use crate::model::event::{FailureDetails, Subject, Task};
use crate::model::report::FailureReport;
use crate::model::step;
use crate::model::trace::Request;
use crate::plan::{Feature, Plan, Service};
use crate::sys::text;

pub fn describe(plan: &Plan, subject: Subject, details: &FailureDetails) -> FailureReport {
    let FailureDetails { failure, step, scene, logs, prelude } = details;
    let (location, source) = match subject {
        Subject::Task(task) => place_of_task(plan, task),
        Subject::Feature(feature) => place_of_step(plan, &plan.features[feature], *step),
    };
    let is_cleanup = matches!(subject, Subject::Feature(feature) if *step > Some(plan.features[feature].steps.len()));
    let excerpt = scene.outline.as_ref().map(|outline| abridged::page::excerpt(outline, failure, &prelude.standouts));
    FailureReport {
        cause: Some(failure.clone()),
        step: *step,
        message: text::clean(&format!("{}{failure}", if is_cleanup { "in cleanup, " } else { "" })),
        location,
        source: text::excerpt(&source, 200),
        screenshot: scene.screenshot.clone(),
        outline: scene.outline.as_ref().map(wording::outline).unwrap_or_default(),
        outline_excerpt: excerpt.unwrap_or_default(),
        requests: prelude.requests.iter().map(fit_to_show).collect(),
        screens: prelude.screens.clone(),
        console: scene.console.iter().map(wording::console_line).collect(),
        logs: logs.clone(),
    }
}

fn fit_to_show(request: &Request) -> Request {
    Request {
        method: text::excerpt(&request.method, 20),
        url: text::excerpt(&request.url, 300),
        body: request.body.as_deref().map(text::clean),
        ..request.clone()
    }
}

fn place_of_task(plan: &Plan, task: Task) -> (String, String) {
    let (line, command) = match task {
        Task::Check(check) => (plan.checks[check].line, &plan.checks[check].run),
        Task::Service(service) => {
            let Service { line, written, .. } = &plan.services[service];
            match &written.start {
                Start::Run(source) | Start::Url(source) => (*line, source),
                Start::CatchMail => return (plan.location(*line), String::new()),
            }
        }
    };
    (plan.location(line), command.as_str().to_owned())
}

fn place_of_step(plan: &Plan, feature: &Feature, number: Option<usize>) -> (String, String) {
    let Some(bound) = number.and_then(|number| feature.step(number)) else {
        return (plan.location(feature.line), String::new());
    };
    let called = bound.called_at.map(|line| format!(", in a flow called at line {line}")).unwrap_or_default();
    (plan.location(bound.line) + &called, step::inline(&bound.step.written))
}
