//! Sends one request and receives its answer, by way of the walk's interceptor if it has one.

use reqwest::header::HeaderMap;
use reqwest::{Request, RequestBuilder, StatusCode};
use tokio::time::Instant;
use url::Url;

use super::body;
use super::event_stream::{self, EventStream};
use crate::drivers::StepContext;
use crate::drivers::interceptor::Fate;
use crate::model::failure::{Failure, ResponseFailure};
use crate::model::http_step::{Body, FormPart, HttpStep};
use crate::model::write::{Answer, Headers, Sent};
use crate::sys::net;
use crate::sys::text::excerpt;

pub struct Received {
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// A wrong status is better news than a body that broke off.
    pub body: Result<Vec<u8>, Failure>,
}

pub async fn send(
    request: RequestBuilder,
    step: &HttpStep,
    context: &StepContext<'_>,
    deadline: Instant,
) -> Result<Received, Failure> {
    let no_answer = |error| ResponseFailure::NoAnswer { why: excerpt(&net::cause(&error), 300) };
    let (client, request) = request.build_split();
    let request = request.map_err(no_answer)?;
    let url = request.url().clone();
    let followed = match context.interceptor.map(|it| it.decide_for_a_step(sent(&request, step, context))) {
        Some(Fate::IsAnswered(answer)) => return Ok(Received::from_a_stand_in(url, answer)),
        Some(Fate::IsFollowed(followed)) => Some(followed),
        Some(Fate::Arrives | Fate::IsDropped) | None => None,
    };
    let mut response = client.execute(request).await.map_err(no_answer)?;
    let headers = std::mem::take(response.headers_mut());
    let body = if event_stream::is_asked_for(step, &headers) {
        Box::pin(EventStream { step, values: context.values, headers: &headers, deadline }.read(&mut response)).await
    } else {
        body::read(&mut response, &headers).await
    };
    let status = response.status();
    if let (Some(interceptor), Some(followed), Ok(body)) = (context.interceptor, followed, &body) {
        interceptor.note(&followed, Answer { status: status.as_u16(), headers: listed(&headers), body: body.clone() });
    }
    Ok(Received { url, status, headers, body })
}

impl Received {
    fn from_a_stand_in(url: Url, Answer { status, headers, body }: Answer) -> Self {
        let header = |(name, value): (String, String)| Some((name.try_into().ok()?, value.try_into().ok()?));
        let headers = headers.0.into_iter().filter_map(header).collect();
        Self { url, status: StatusCode::from_u16(status).unwrap_or_default(), headers, body: Ok(body) }
    }
}

fn sent(request: &Request, step: &HttpStep, context: &StepContext) -> Sent {
    let body = match (request.body().map(reqwest::Body::as_bytes), &step.body) {
        (Some(Some(bytes)), _) => String::from_utf8_lossy(bytes).into_owned(),
        // Parts are streamed, so their texts are taken from the step.
        (Some(None), Some(Body::Multipart(parts))) => {
            let text = |(name, part): &(String, FormPart)| match part {
                FormPart::Text(text) => Some(format!("{name}={}&", context.values.string(text).ok()?)),
                FormPart::File(_) => None,
            };
            parts.iter().filter_map(text).collect()
        }
        _ => String::new(),
    };
    let method = request.method().to_string();
    Sent {
        method,
        url: request.url().to_string(),
        is_a_page: false,
        is_data: true,
        headers: listed(request.headers()),
        body,
    }
}

fn listed(headers: &HeaderMap) -> Headers {
    let text = |value: &[u8]| String::from_utf8_lossy(value).into_owned();
    Headers(headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect())
}
