//! Decides which of a page's mishaps fail the path, and which are only noted.

use serde::Deserialize;
use url::Url;

use super::traffic::Request;
use super::transport::Resource;
use super::watch::State;
use crate::manifest::text::Wanted;
use crate::{net, text};

/// Starts the console messages that come from the page script.
const SIGNAL: &str = "\u{2063}verify ";
const KEPT_NOTES: usize = 200;

/// What counts as a fault on one walk.
#[derive(Clone, Default)]
pub struct Rules {
    pub services: Vec<Url>,
    pub allow: Vec<String>,
    pub never: Vec<Wanted>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Signal {
    Never(usize),
    Unloaded(String),
}

impl State {
    pub(super) fn is_own(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.rules.services.iter().any(|service| net::same_server(service, &url)))
    }

    fn is_page(&self, request: &Request) -> bool {
        request.kind == Resource::Document && self.tabs.iter().any(|tab| tab.id == request.frame)
    }

    pub(super) fn judge_response(&mut self, request: &Request, status: u16, mime: &str) {
        let Request { method, url, .. } = request;
        let is_code = matches!(request.kind, Resource::Script | Resource::Stylesheet);
        if self.is_page(request) && !matches!(status, 301..=303 | 307 | 308) {
            self.status = Some(status);
            if status >= 400 && self.expected_status != Some(status) {
                self.add_fault(&format!("the page {url} answered {status}"));
            }
        } else if request.is_own && is_code && status >= 400 {
            self.add_fault(&format!("{url} did not load: it answered {status}"));
        } else if request.is_own && request.kind == Resource::Stylesheet && status == 200 && mime == "text/html" {
            self.add_fault(&format!("{url} did not load: the server sent an HTML page in its place"));
        } else if request.is_own && status >= 500 {
            self.add_fault(&format!("{method} {url} answered {status}"));
        } else if status >= 400 {
            self.note(&format!("{method} {url} answered {status}"));
        }
    }

    pub(super) fn judge_failure(&mut self, request: &Request, error: &str) {
        let is_cancelled = ["ABORTED", "CANCELLED", "CANCELED"].iter().any(|word| error.to_uppercase().contains(word));
        let is_page = self.is_page(request);
        // The browser's own refusal of an image, or a miss in its cache, is no failed connection.
        let is_browsers =
            request.kind == Resource::Other && (error.contains("BLOCKED_BY_ORB") || error.contains("ERR_CACHE_"));
        let is_judged = request.status.is_some_and(|status| status >= 400);
        let message = format!("{} {} failed: {error}", request.method, request.url);
        if is_cancelled || is_judged {
        } else if is_page || (request.is_own && !is_browsers) {
            self.add_fault(&message);
        } else {
            self.note(&message);
        }
    }

    pub(super) fn judge_exception(&mut self, frame: &str, text: &str, place: Option<&str>) {
        let first_line = text.lines().next().unwrap_or_default();
        let place =
            place.filter(|place| !place.starts_with(':')).map(|place| format!(" at {place}")).unwrap_or_default();
        let message = format!("uncaught exception: {}{place}", first_line.trim_start_matches("Uncaught "));
        let is_foreign = self.urls.get(frame).is_some_and(|url| url.starts_with("http") && !self.is_own(url));
        // Leaving a page cancels its requests, which its code then sees as errors.
        let is_cancelled = self.is_navigating()
            && ["Failed to fetch", "NetworkError", "AbortError"].iter().any(|it| text.contains(it));
        let is_allowed = self.rules.allow.iter().any(|allowed| text.contains(allowed));
        if is_foreign || is_cancelled || is_allowed { self.note(&message) } else { self.add_fault(&message) }
    }

    pub(super) fn judge_console(&mut self, level: &str, text: &str) {
        match text.strip_prefix(SIGNAL).map(serde_json::from_str) {
            Some(Ok(signal)) => self.judge_signal(signal),
            _ => self.note(&format!("console.{level}: {text}")),
        }
    }

    fn judge_signal(&mut self, signal: Signal) {
        match signal {
            Signal::Never(index) => {
                if let Some(text) = self.rules.never.get(index) {
                    self.fault.get_or_insert_with(|| format!("the page showed {text}, which `never` forbids"));
                }
            }
            Signal::Unloaded(url) if self.is_own(&url) && !self.is_navigating() => {
                // The network's account of it, if there is one, says more.
                if !self.notes.iter().any(|note| note.contains(&url)) {
                    self.add_fault(&format!("{url} did not load, or something that it imports did not"));
                }
            }
            Signal::Unloaded(_) => {}
        }
    }

    pub(super) fn add_fault(&mut self, message: &str) {
        self.note(message);
        if !self.is_forgiving && !self.rules.allow.iter().any(|allowed| message.contains(allowed)) {
            self.fault.get_or_insert_with(|| format!("page fault: {}", text::excerpt(message, 500)));
        }
    }

    fn note(&mut self, message: &str) {
        let message = text::excerpt(message, 300);
        self.notes.retain(|earlier| *earlier != message);
        self.notes.push_back(message);
        if self.notes.len() > KEPT_NOTES {
            self.notes.pop_front();
        }
    }
}
