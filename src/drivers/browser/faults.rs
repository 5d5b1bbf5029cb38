//! Decides which of a page's mishaps fail the path, and which are only noted.

use std::rc::Rc;

use serde::Deserialize;
use url::Url;

use super::lasting::Lapse;
use super::settle::Call;
use super::traffic::Request;
use super::transport::Resource;
use super::watch::State;
use crate::drivers::interceptor::Interceptor;
use crate::model::failure::{Fault, PageFailure, Position};
use crate::model::page::ConsoleLine;
use crate::model::text::Wanted;
use crate::sys::{net, text};

/// Starts the console messages that come from the page script.
const SIGNAL: &str = "\u{2063}verify ";
const KEPT_LINES: usize = 200;

/// What counts as a fault on one walk.
#[derive(Clone, Default)]
pub struct Rules {
    pub services: Vec<Url>,
    pub allow: Vec<String>,
    pub never: Vec<Wanted>,
    pub interceptor: Option<Rc<Interceptor>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Signal {
    Never(usize),
    Unloaded(String),
    Left(Vec<(usize, Lapse)>),
    /// Only the page can tell an action's write from a heartbeat to the same endpoint.
    Writes(Call),
    /// With the text, once the browser has taken one from a script.
    Copied(Option<String>),
    Stored(Result<(), String>),
    Reading,
    HoldsDeparture,
}

impl Rules {
    pub fn is_own(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.services.iter().any(|service| net::same_server(service, &url)))
    }

    fn allows(&self, message: &str) -> bool {
        self.allow.iter().any(|allowed| message.contains(allowed))
    }
}

fn is_page(state: &State, request: &Request) -> bool {
    request.kind == Resource::Document && state.tabs.iter().any(|tab| tab.id == request.frame)
}

pub fn judge_response(state: &mut State, request: &Request, status: u16, mime: &str) {
    let Call { method, url } = request.call.clone();
    let is_code = matches!(request.kind, Resource::Script | Resource::Stylesheet);
    if is_page(state, request) && !matches!(status, 301..=303 | 307 | 308) {
        state.status = Some(status);
        if status >= 400 && state.expected_status != Some(status) {
            add(state, Fault::PageAnswered { url, status });
        }
    } else if request.is_own && is_code && status >= 400 {
        add(state, Fault::CodeAnswered { url, status });
    } else if request.is_own && request.kind == Resource::Stylesheet && status == 200 && mime == "text/html" {
        add(state, Fault::HtmlForStylesheet { url });
    } else if request.is_own
        && (status >= 500 || (matches!(status, 404 | 405) && !state.traffic.was_missing_all_along(request)))
    {
        add(state, Fault::RequestAnswered { method, url, status });
    } else if status >= 400 {
        note(state, ConsoleLine::Fault(Fault::RequestAnswered { method, url, status }));
    }
}

pub fn judge_failure(state: &mut State, request: &Request, error: &str) {
    let is_cancelled = ["ABORTED", "CANCELLED", "CANCELED"].iter().any(|word| error.to_uppercase().contains(word));
    let is_judged = request.status.is_some_and(|status| status >= 400);
    if is_cancelled || is_judged {
        return;
    }
    // The browser's own refusal of an image, or a miss in its cache, is no failed connection.
    let is_browsers =
        request.kind == Resource::Other && (error.contains("BLOCKED_BY_ORB") || error.contains("ERR_CACHE_"));
    let Call { method, url } = request.call.clone();
    // The page calls a service that nobody started, or one on the wrong port.
    let is_unheard = error.contains("CONNECTION_REFUSED") && Url::parse(&url).is_ok_and(|url| net::is_loopback(&url));
    // The news of one that failed for being offline may come when the page is online again.
    let is_cut_off = state.circumstances.is_offline
        || ["ERR_INTERNET_DISCONNECTED", "NS_ERROR_OFFLINE"].iter().any(|it| error.contains(it));
    let fault = Fault::RequestFailed { method, url, error: error.to_owned() };
    if is_page(state, request) || (!is_cut_off && (is_unheard || (request.is_own && !is_browsers))) {
        add(state, fault);
    } else {
        note(state, ConsoleLine::Fault(fault));
    }
}

/// `thrown` is the whole of it, with its stack.
pub fn judge_exception(state: &mut State, frame: &str, thrown: &str, place: Option<String>, stack: Vec<Position>) {
    let first_line = thrown.lines().next().unwrap_or_default();
    let fault = Fault::Exception {
        message: text::excerpt(first_line.trim_start_matches("Uncaught "), 500),
        place: place.filter(|place| !place.starts_with(':')),
        original: None,
        stack,
    };
    let is_foreign = state.urls.get(frame).is_some_and(|url| url.starts_with("http") && !state.rules.is_own(url));
    // Leaving a page cancels its requests, which its code then sees as errors.
    let is_cancelled =
        state.is_navigating() && ["Failed to fetch", "NetworkError", "AbortError"].iter().any(|it| thrown.contains(it));
    if is_foreign || is_cancelled {
        note(state, ConsoleLine::Fault(fault));
    } else if state.rules.allows(thrown) {
        record(state, fault);
    } else {
        add(state, fault);
    }
}

pub fn judge_console(state: &mut State, level: String, printed: &str) {
    match printed.strip_prefix(SIGNAL).map(serde_json::from_str) {
        Some(Ok(Signal::Never(index))) => {
            if let Some(forbidden) = state.rules.never.get(index).cloned() {
                state.fail(PageFailure::Forbidden(forbidden));
            }
        }
        Some(Ok(Signal::Left(lapses))) => state.lapses.extend(lapses),
        Some(Ok(Signal::Writes(call))) => state.traffic.expect_a_route(&call),
        Some(Ok(Signal::Copied(text))) => state.clipboard.note_copy(text),
        Some(Ok(Signal::Stored(outcome))) => state.circumstances.storage.outcome = Some(outcome),
        Some(Ok(Signal::HoldsDeparture)) => state.holds_departure = true,
        Some(Ok(Signal::Reading)) => state.signs_of_reading += 1,
        Some(Ok(Signal::Unloaded(url))) => judge_unloaded(state, url),
        _ => note(state, ConsoleLine::Printed { level, text: text::excerpt(printed, 300) }),
    }
}

fn judge_unloaded(state: &mut State, url: String) {
    // The network's account of it, if there is one, says more.
    let is_known = state.console.iter().any(|line| matches!(line, ConsoleLine::Fault(fault) if fault.is_about(&url)));
    if state.rules.is_own(&url) && !state.is_navigating() && !is_known && !state.circumstances.is_offline {
        add(state, Fault::CodeRefused { url });
    }
}

pub fn add(state: &mut State, fault: Fault) {
    let is_provoked = state.rules.interceptor.as_ref().is_some_and(|it| it.has_provoked(&fault));
    if !state.is_forgiving && !is_provoked && !state.rules.allows(&fault.to_string()) {
        state.fail(fault.clone());
    }
    record(state, fault);
}

fn record(state: &mut State, fault: Fault) {
    if state.activity.faults.len() < KEPT_LINES {
        state.activity.faults.push(fault.clone());
    }
    note(state, ConsoleLine::Fault(fault));
}

fn note(state: &mut State, line: ConsoleLine) {
    state.console.retain(|earlier| *earlier != line);
    state.console.push_back(line);
    if state.console.len() > KEPT_LINES {
        state.console.pop_front();
    }
}
