//! Takes an HTTP step.

mod body;
mod cookies;
mod event_stream;
mod request;
mod transfer;

use std::time::Duration;

use reqwest::header::{self, HeaderMap, HeaderName};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};
use url::Url;

pub use self::cookies::Jar;
use self::request::Hop;
pub use self::request::fill_headers;
use self::transfer::Received;
use super::{StepContext, refusal};
use crate::model::content::Capture;
use crate::model::failure::{Failure, RequestFailure, ResponseFailure, RunError};
use crate::model::http_step::HttpStep;
use crate::model::statuses::Statuses;
use crate::model::trace::Request;
use crate::sys::net::Backoff;
use crate::sys::text::{excerpt, start_of};

const MAX_REDIRECTS: usize = 20;

pub struct Exchange<'a> {
    pub step: &'a HttpStep,
    pub context: &'a StepContext<'a>,
    /// The person's default headers, and their cookies.
    pub headers: &'a HeaderMap,
    pub jar: &'a mut Jar,
    /// Gets each request that is made.
    pub requests: &'a mut Vec<Request>,
}

pub struct Answer {
    /// Where any redirects ended.
    pub url: Url,
    /// In the step's order.
    pub saved: Vec<Value>,
    pub body: String,
}

impl Exchange<'_> {
    pub async fn run(mut self) -> Result<Answer, RunError> {
        let url = self.context.address(&self.step.url)?;
        let limit = self.context.limit();
        let deadline = Instant::now() + limit;
        let mut backoff = Backoff::up_to(Duration::from_millis(250));
        let mut last_poll = None;
        let (cause, polled_for) = loop {
            match timeout_at(deadline, self.attempt(&url, deadline)).await {
                Ok(Err(RunError::Failed(failure))) if self.step.poll => last_poll = Some((failure, Some(limit))),
                Ok(Err(RunError::Failed(failure))) => break (failure, None),
                Ok(done) => return done,
                Err(_) => {
                    // The last poll was cut short, which is no news about the server.
                    self.requests.pop_if(|last| last_poll.is_some() && last.status.is_none());
                    break last_poll.unwrap_or_else(|| (ResponseFailure::TimedOut { limit }.into(), None));
                }
            }
            backoff.pause().await;
        };
        let address = excerpt(&url[url::Position::BeforePath..], 200);
        Err(RequestFailure { method: self.step.method.to_string(), address, polled_for, cause }.into())
    }

    async fn attempt(&mut self, url: &Url, deadline: Instant) -> Result<Answer, RunError> {
        let step = self.step;
        let values = self.context.values;
        let Received { url, status, headers, body } = self.follow_redirects(url, deadline).await?;
        let body = body.and_then(|bytes| body::as_text(&bytes, &headers));
        if !step.status.as_ref().unwrap_or(&Statuses::SUCCESS).accepts(status.as_u16()) {
            let body = body.ok().and_then(|body| refusal::start_of(body.text.as_bytes())).unwrap_or_default();
            return Err(
                ResponseFailure::WrongStatus { expected: step.status.clone(), seen: status.as_u16(), body }.into()
            );
        }
        let body = body?;
        self.check_headers(&headers)?;
        body.check(&step.output, values)?;
        let capture = |(_, capture): &(_, Capture)| match capture {
            Capture::Header(name) => header_value(&headers, name)
                .map(Value::from)
                .ok_or_else(|| ResponseFailure::NoHeaderToSave { name: name.to_string() }.into()),
            _ => body.capture(capture, values),
        };
        let saved = step.save.iter().map(capture).collect::<Result<_, _>>()?;
        Ok(Answer { url, saved, body: body.text })
    }

    fn check_headers(&self, headers: &HeaderMap) -> Result<(), Failure> {
        for (name, expected) in &self.step.expect_headers {
            let expected = self.context.values.optional_wanted(expected.as_ref())?;
            let seen = header_value(headers, name);
            match (&expected, &seen) {
                (None, None) => {}
                (Some(expected), Some(seen)) if expected.find(seen).is_some() => {}
                _ => {
                    let seen = seen.as_deref().map(start_of);
                    return Err(ResponseFailure::WrongHeader { name: name.to_string(), expected, seen }.into());
                }
            }
        }
        Ok(())
    }

    /// Done here, and not by the client, so that each hop sends and takes this person's cookies.
    async fn follow_redirects(&mut self, first: &Url, deadline: Instant) -> Result<Received, RunError> {
        let wants_a_redirect = self.step.status.as_ref().is_some_and(Statuses::accepts_a_redirect);
        let mut hop = Hop { method: self.step.method.clone(), url: first.clone(), has_body: true };
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(&hop, first, deadline).await?;
            let status = response.status;
            let location = response.headers.get(header::LOCATION);
            let Some(location) = location.filter(|_| status.is_redirection() && !wants_a_redirect) else {
                return Ok(response);
            };
            let location = String::from_utf8_lossy(location.as_bytes());
            hop.url =
                hop.url.join(&location).map_err(|_| ResponseFailure::BadRedirect { location: start_of(&location) })?;
            let as_a_browser_does =
                matches!(status, StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND) && hop.method == Method::POST;
            if (status == StatusCode::SEE_OTHER && hop.method != Method::HEAD) || as_a_browser_does {
                hop.method = Method::GET;
                hop.has_body = false;
            }
        }
        Err(ResponseFailure::EndlessRedirects { limit: MAX_REDIRECTS }.into())
    }

    async fn send(&mut self, hop: &Hop, first: &Url, deadline: Instant) -> Result<Received, RunError> {
        let request = request::build(self, hop, first)?;
        let started = Instant::now();
        // Noted first, since the deadline may end this call at any point.
        let index = self.requests.len();
        self.requests.push(Request {
            step: self.context.number,
            method: hop.method.to_string(),
            url: hop.url.to_string(),
            took: deadline - started,
            ..Request::default()
        });
        let response = transfer::send(request, self.step, self.context, deadline).await;
        let traced = &mut self.requests[index];
        traced.took = started.elapsed();
        let response = response?;
        traced.status = Some(response.status.as_u16());
        traced.body = response.body.as_deref().ok().filter(|_| traced.was_refused()).and_then(refusal::start_of);
        for cookie in response.headers.get_all(header::SET_COOKIE) {
            self.jar.receive(&String::from_utf8_lossy(cookie.as_bytes()), &hop.url);
        }
        Ok(response)
    }
}

fn header_value(headers: &HeaderMap, name: &HeaderName) -> Option<String> {
    let values: Vec<_> = headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
    (!values.is_empty()).then(|| values.join(", "))
}
