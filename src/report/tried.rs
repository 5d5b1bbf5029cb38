//! The words for tried steps. Whoever reads them pays for each byte, so all that repeats or runs on is cut.

use std::fmt::Write;

use url::{Position, Url};

use super::terminal::colour;
use crate::model::report::{FailureReport, Status};
use crate::model::trace::{Request, Shown, StepTrace};
use crate::model::tried::{Tried, TriedStep};
use crate::sys::net;
use crate::sys::text::{clean, cut, excerpt};

const KEPT_REQUESTS: usize = 50;
const SHOWN_REQUESTS: usize = 5;
const FAULTS: usize = 3;
/// A terminal's screen fits.
const OUTPUT_LINES: usize = 30;
const OUTPUT_CHARACTERS: usize = 1200;
const LOG_LINES: usize = 8;

pub fn begin(step: &str) -> TriedStep {
    TriedStep { step: clean(step), ..TriedStep::default() }
}

pub fn add_request(step: &mut TriedStep, request: &Request) {
    let request = Request { url: excerpt(&request.url, 300), ..request.clone() };
    if step.requests.len() < KEPT_REQUESTS && !step.requests.iter().any(|earlier| earlier.is_like(&request)) {
        step.requests.push(request);
    }
}

pub fn add_trace(step: &mut TriedStep, trace: &StepTrace) {
    let said = trace.failure.as_ref().map(ToString::to_string).unwrap_or_default();
    let faults = trace.activity.faults.iter().map(ToString::to_string).filter(|fault| !said.contains(fault));
    step.faults.extend(faults.map(|fault| excerpt(&fault, 200)));
    step.faults.truncate(FAULTS);
    if let Some(Shown::Text(text)) = &trace.shown {
        step.output =
            cut(clean(text).trim_end(), OUTPUT_CHARACTERS).lines().take(OUTPUT_LINES).map(str::to_owned).collect();
    }
}

pub fn render(tried: &Tried) -> String {
    let mut out = String::new();
    for note in &tried.notes {
        _ = writeln!(out, "note: {}", clean(note));
    }
    for step in &tried.steps {
        write_step(&mut out, step);
    }
    for line in &tried.outline {
        _ = writeln!(out, "{line}");
    }
    if let Some(file) = &tried.screenshot {
        _ = writeln!(out, "screenshot: {}", file.display());
    }
    out
}

fn write_step(out: &mut String, step: &TriedStep) {
    let (status, word) = if step.failure.is_some() { (Status::Failed, "failed") } else { (Status::Passed, "ok") };
    let style = colour(status);
    let keys = step.step.strip_prefix('{').and_then(|keys| keys.strip_suffix('}')).unwrap_or(&step.step);
    let line = format!("{style}{word}{style:#}  {}   {}", excerpt(keys.trim(), 120), requests(&step.requests));
    _ = writeln!(out, "{}", line.trim_end());
    // An HTTP step's body is its output, or part of its failure.
    let is_a_pages = |request: &&Request| request.body.is_some() && step.is_on_a_page;
    for request in step.requests.iter().filter(is_a_pages).take(FAULTS) {
        _ = writeln!(
            out,
            "  {}: {}",
            request_words(request),
            excerpt(request.body.as_deref().unwrap_or_default(), 200)
        );
    }
    for fault in &step.faults {
        _ = writeln!(out, "  fault: {fault}");
    }
    quote(out, &step.output);
    if let Some(failure) = &step.failure {
        write_failure(out, failure, step);
    }
    for line in &step.changes {
        _ = writeln!(out, "{line}");
    }
}

fn write_failure(out: &mut String, failure: &FailureReport, step: &TriedStep) {
    if !failure.location.is_empty() {
        _ = writeln!(out, "  --> {}: {}", failure.location, failure.source);
    }
    for line in failure.message.lines() {
        _ = writeln!(out, "  {line}");
    }
    if let Some(file) = failure.screenshot.as_ref().filter(|_| step.is_on_a_page) {
        _ = writeln!(out, "  screenshot: {}", file.display());
    }
    for log in failure.logs.iter().filter(|log| step.output.is_empty() || log.name.starts_with("service")) {
        _ = writeln!(out, "  {}:", log.name);
        quote(out, &log.lines[log.lines.len().saturating_sub(LOG_LINES)..]);
    }
}

fn quote(out: &mut String, lines: &[String]) {
    for line in lines {
        _ = writeln!(out, "  | {line}");
    }
}

/// Those that matter most, in their order.
fn requests(all: &[Request]) -> String {
    let mut chosen: Vec<_> = all.iter().enumerate().collect();
    chosen.sort_by_key(|(_, request)| std::cmp::Reverse(request.weight()));
    chosen.truncate(SHOWN_REQUESTS);
    chosen.sort_by_key(|(index, _)| *index);
    let more = (all.len() > chosen.len()).then(|| format!("and {} more", all.len() - chosen.len()));
    chosen.iter().map(|(_, request)| request_words(request)).chain(more).collect::<Vec<_>>().join(", ")
}

fn request_words(request: &Request) -> String {
    let status = request.status.map_or("unanswered".into(), |status| status.to_string());
    format!("{} {} {status}", request.method, cut(&short_address(&request.url), 60))
}

/// Without the origin, if that is on this machine.
pub fn short_address(url: &str) -> String {
    let local = Url::parse(url).ok().filter(net::is_loopback);
    local.map_or_else(|| url.to_owned(), |url| url[Position::BeforePath..].to_owned())
}
