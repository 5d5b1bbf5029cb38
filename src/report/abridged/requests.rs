//! The requests that bear on a failure: writes, and those that were refused or never answered.

use url::Url;

use super::choice;
use crate::model::failure::Fault;
use crate::model::page::ConsoleLine;
use crate::model::report::FailureReport;
use crate::model::trace::{Request, Weight};
use crate::report::wording;
use crate::sys::text::cut;

pub(super) const LINES: usize = 6;
const ADDRESS_CHARACTERS: usize = 100;
const BODY_CHARACTERS: usize = 160;

/// A few lines, for a report that has no other account of the failure than its message.
pub fn few(failure: &FailureReport) -> Vec<String> {
    let (lines, weights): (Vec<_>, Vec<_>) = that_matter(failure).into_iter().unzip();
    choice::with_gaps(&lines, &choice::last_heaviest(&weights, LINES))
}

/// A line for each, with its weight. Of those that are alike, the last stands for all.
pub(super) fn that_matter(failure: &FailureReport) -> Vec<(String, u8)> {
    let requests: Vec<_> = failure.requests.iter().filter(|request| request.weight() > Weight::Read).collect();
    let mut lines = vec![];
    for (index, request) in requests.iter().enumerate() {
        let is_alike = |other: &&&Request| other.is_like(request);
        if requests.iter().skip(index + 1).find(is_alike).is_none() {
            let times = requests.iter().filter(is_alike).count();
            lines.push((line(request, times, failure), request.weight() as u8));
        }
    }
    lines
}

fn line(request: &Request, times: usize, failure: &FailureReport) -> String {
    let Request { step, method, url, status, body, .. } = request;
    let address = cut(address(url, failure), ADDRESS_CHARACTERS);
    let answer = status.map_or("got no answer".into(), |status| status.to_string());
    let times = if times > 1 { format!(" ({times} times)") } else { String::new() };
    let body = body.as_deref().map(|body| cut(body, BODY_CHARACTERS));
    let is_told = |body: &String| failure.step == Some(*step) && failure.message.contains(body.trim_end_matches('…'));
    let news = body.filter(|body| !body.is_empty() && !is_told(body));
    let body = news.map(|body| format!(": {body}")).unwrap_or_default();
    format!("step {step}: {method} {address} {answer}{times}{body}")
}

/// Without its origin, if that is where the path began.
fn address<'a>(url: &'a str, failure: &FailureReport) -> &'a str {
    let first = failure.requests.first().and_then(|first| Url::parse(&first.url).ok());
    let path = first.and_then(|first| url.strip_prefix(&first.origin().ascii_serialization()));
    path.filter(|path| path.starts_with('/')).unwrap_or(url)
}

/// How the console tells of it, if it was refused.
pub(super) fn as_a_console_line(request: &Request) -> Option<String> {
    let status = request.status.filter(|_| request.was_refused())?;
    let fault = Fault::RequestAnswered { method: request.method.clone(), url: request.url.clone(), status };
    Some(wording::console_line(&ConsoleLine::Fault(fault)))
}
