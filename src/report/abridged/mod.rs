//! One failure in about thirty lines of plain text. The JSON and HTML reports have the rest.

mod choice;
pub mod page;
pub mod requests;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use crate::model::event::LogEnd;
use crate::model::report::FailureReport;

const LINES: usize = 30;
/// Of each part, however long the message is. A brief account has no more of a log.
const LEAST_LINES: usize = 2;
const CONSOLE_LINES: usize = 5;
/// Of a server's log or a console, beyond those that tell of trouble.
const ROUTINE_LINES: usize = 2;
const ALARMS: [&str; 3] = ["console.error", "console.warn", "console.assert"];

/// Lines from the product, under a heading.
struct Part {
    heading: String,
    lines: Vec<String>,
    /// By line. Where there is not room for all, the heaviest are shown, and of those the last.
    weights: Vec<u8>,
    most: usize,
}

/// A brief one leaves out the page, the requests and most of the logs.
pub fn describe(subject: &str, failure: &FailureReport, is_brief: bool) -> String {
    let mut out = account(subject, failure);
    let mut parts = vec![];
    if !is_brief {
        if let Some((heading, lines)) = page::quote(failure) {
            quote(&mut out, &heading, lines);
        }
        parts.extend([requests_of(failure), console_of(failure)]);
        parts.retain(|part| !part.lines.is_empty());
    }
    parts.extend(failure.logs.iter().map(|log| log_of(log, failure)));
    let room = if is_brief { 0 } else { LINES.saturating_sub(out.lines().count() + parts.len()) };
    for (part, share) in parts.iter().zip(shares(&parts, room)) {
        let chosen = choice::last_heaviest(&part.weights, share);
        quote(&mut out, &part.heading, &choice::with_gaps(&part.lines, &chosen));
    }
    out
}

fn account(subject: &str, failure: &FailureReport) -> String {
    let step = failure.step.map(|step| format!(" at step {step}")).unwrap_or_default();
    let (summary, details) = failure.message.split_once('\n').unwrap_or((&failure.message, ""));
    let mut out = format!("{subject} failed{step}: {summary}\n  --> {}: {}\n", failure.location, failure.source);
    for line in details.lines() {
        _ = writeln!(out, "  {line}");
    }
    if let Some(screenshot) = &failure.screenshot {
        _ = writeln!(out, "  screenshot: {}", screenshot.display());
    }
    out
}

fn quote(out: &mut String, heading: &str, lines: &[String]) {
    _ = writeln!(out, "  {heading}");
    // The bar keeps a line of output from being read as a CI system's command.
    for line in lines {
        _ = writeln!(out, "    | {line}");
    }
}

/// Equal shares of the room, with what a short part leaves going to the others.
fn shares(parts: &[Part], room: usize) -> Vec<usize> {
    let at_most = |limit: usize| parts.iter().map(move |part| part.lines.len().min(part.most).min(limit));
    let limit = (LEAST_LINES..=LINES).rfind(|limit| at_most(*limit).sum::<usize>() <= room);
    at_most(limit.unwrap_or(LEAST_LINES)).collect()
}

fn requests_of(failure: &FailureReport) -> Part {
    let (lines, weights) = requests::that_matter(failure).into_iter().unzip();
    Part { heading: "requests:".into(), lines, weights, most: requests::LINES }
}

/// Without what the message or the requests say already.
fn console_of(failure: &FailureReport) -> Part {
    let told: Vec<_> = failure.requests.iter().filter_map(requests::as_a_console_line).collect();
    let is_news = |line: &&String| !told.contains(line) && !failure.message.contains(*line);
    let lines: Vec<_> = failure.console.iter().filter(is_news).cloned().collect();
    let is_routine = |line: &str| line.starts_with("console.") && !ALARMS.iter().any(|level| line.starts_with(level));
    let weights: Vec<_> = lines.iter().map(|line| u8::from(!is_routine(line))).collect();
    let most = worth_showing(&weights).min(CONSOLE_LINES);
    Part { heading: "console and network:".into(), lines, weights, most }
}

/// A check or a service that failed says why at its end. On a path, a server logs each request, and on after its error.
fn log_of(log: &LogEnd, failure: &FailureReport) -> Part {
    let path = log.path.as_ref().map(|path| format!(" {}", path.display())).unwrap_or_default();
    let weights = if failure.step.is_some() { choice::weigh_log(&log.lines) } else { vec![0; log.lines.len()] };
    let most = if failure.outline.is_empty() { LINES } else { worth_showing(&weights) };
    Part { heading: format!("{}:{path}", log.name), lines: log.lines.clone(), weights, most }
}

fn worth_showing(weights: &[u8]) -> usize {
    weights.iter().filter(|weight| **weight > 0).count() + ROUTINE_LINES
}
