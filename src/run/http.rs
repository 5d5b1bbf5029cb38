//! Takes an HTTP step.

use std::path::Path;
use std::time::Duration;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode, multipart};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::body;
use super::cookies::Jar;
use super::values::Values;
use crate::event::Halt;
use crate::manifest::http_step::{Body, Capture, FormPart, HttpStep};
use crate::manifest::template::Template;
use crate::net::{self, Backoff};
use crate::process::log::MAX_CAPTURE_BYTES;
use crate::secrets;
use crate::text::{self, excerpt, quote};

const MAX_REDIRECTS: usize = 20;

pub struct Exchange<'a> {
    pub step: &'a HttpStep,
    pub url: Url,
    pub values: Values<'a>,
    /// The person's default headers.
    pub headers: &'a HeaderMap,
    pub jar: &'a mut Jar,
    /// Where the files of a multipart body are.
    pub root: &'a Path,
}

impl Exchange<'_> {
    /// Returns the address that answered, and the values to save in the step's order.
    pub async fn run(mut self, limit: Duration) -> Result<(Url, Vec<Value>), Halt> {
        let (deadline, mut backoff, mut last) =
            (Instant::now() + limit, Backoff::up_to(Duration::from_millis(250)), None);
        let failure = loop {
            match timeout_at(deadline, self.attempt()).await {
                Ok(Err(Halt::Failed(why))) if self.step.poll => last = Some(why),
                Ok(Err(Halt::Failed(why))) => break why,
                Ok(done) => return done,
                Err(_) => {
                    let limit = text::limit(limit);
                    break last.map_or(format!("no complete answer within {limit}"), |why| {
                        format!("after polling for {limit}, {why}")
                    });
                }
            }
            backoff.pause().await;
        };
        Err(Halt::Failed(format!(
            "{} {}: {failure}",
            self.step.method,
            excerpt(&self.url[url::Position::BeforePath..], 200)
        )))
    }

    async fn attempt(&mut self) -> Result<(Url, Vec<Value>), Halt> {
        let (step, values) = (self.step, self.values);
        let mut response = self.follow_redirects().await?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let is_expected = step.status.map_or(status.is_success(), |expected| expected == status);
        let body = body::read(&mut response, &headers).await;
        if !is_expected {
            let expected = step.status.map_or("any 2xx".into(), |status| status.to_string());
            let body = body.map(|body| excerpt(&body.text, 400)).unwrap_or_default();
            return Err(Halt::mismatch(
                format!("it answered {}", status.as_u16()),
                expected,
                format!("{status} {body}").trim_end(),
            ));
        }
        let body = body?;
        let header = |name: &HeaderName| {
            let values: Vec<_> =
                headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
            (!values.is_empty()).then(|| values.join(", "))
        };
        for (name, expected) in &step.expect_headers {
            let (wanted, seen) = (expected.as_ref().map(|text| values.wanted(text)).transpose()?, header(name));
            if wanted
                .as_ref()
                .map_or(seen.is_some(), |wanted| seen.as_ref().is_none_or(|seen| wanted.find(seen).is_none()))
            {
                let (wanted, seen) = (wanted.map(|it| it.to_string()), seen.as_deref().map(quote));
                let [wanted, seen] = [wanted, seen].map(|it| it.unwrap_or_else(|| "no such header".into()));
                return Err(Halt::mismatch(format!("the header `{name}` is not as expected"), wanted, seen));
            }
        }
        body.check(&step.output, values)?;
        let capture = |(_, capture): &(_, Capture)| match capture {
            Capture::Header(name) => {
                header(name).map(Value::from).ok_or_else(|| format!("there is no header `{name}` to save").into())
            }
            _ => body.capture(capture, values),
        };
        Ok((response.url().clone(), step.save.iter().map(capture).collect::<Result<_, _>>()?))
    }

    /// Done here, and not by the client, so that each hop sends and takes this person's cookies.
    async fn follow_redirects(&mut self) -> Result<Response, Halt> {
        let (mut method, mut url, mut has_body) = (self.step.method.clone(), self.url.clone(), true);
        for _ in 0..=MAX_REDIRECTS {
            let request = self.request(method.clone(), &url, has_body)?;
            let response = request
                .send()
                .await
                .map_err(|error| format!("the request failed: {}", excerpt(&net::cause(&error), 300)))?;
            for cookie in response.headers().get_all(header::SET_COOKIE) {
                self.jar.receive(&String::from_utf8_lossy(cookie.as_bytes()), &url);
            }
            let location =
                response.headers().get(header::LOCATION).map(|value| String::from_utf8_lossy(value.as_bytes()));
            let follows = response.status().is_redirection()
                && !self.step.status.is_some_and(|status| (300..400).contains(&status));
            let Some(location) = location.filter(|_| follows) else { return Ok(response) };
            url = url
                .join(&location)
                .map_err(|_| format!("it redirects to {}, which is not an address", quote(&location)))?;
            let as_a_browser_does = matches!(response.status(), StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND)
                && method == Method::POST;
            if response.status() == StatusCode::SEE_OTHER || as_a_browser_does {
                (method, has_body) = (Method::GET, false);
            }
        }
        Err(Halt::Failed(format!("it redirects more than {MAX_REDIRECTS} times")))
    }

    fn request(&self, method: Method, url: &Url, has_body: bool) -> Result<RequestBuilder, Halt> {
        let carries_a_body = [Method::POST, Method::PUT, Method::PATCH].contains(&method);
        let mut request = net::client_for(url)?.request(method, url.clone());
        request = request.header(header::ACCEPT_ENCODING, body::ENCODINGS);
        if let Some(body) = self.step.body.as_ref().filter(|_| has_body) {
            request = self.with_body(request, body)?;
        }
        let mut headers = HeaderMap::new();
        // Credentials stay with the server that they were meant for.
        if net::same_site(url, &self.url) {
            headers = self.headers.clone();
            headers.extend(fill_headers(&self.step.headers, self.values)?);
            if let Some(credentials) = self.values.optional(self.step.basic_auth.as_ref())? {
                let (user, password) = credentials.split_once(':').unwrap_or((&credentials, ""));
                secrets::hide_if_secret_within(&format!("{user}:{password}"));
                headers.remove(header::AUTHORIZATION);
                request = request.basic_auth(user, Some(password));
            }
        }
        if let Some(cookies) =
            self.jar.header_for(url).and_then(|cookies| HeaderValue::from_bytes(cookies.as_bytes()).ok())
        {
            headers.entry(header::COOKIE).or_insert(cookies);
        }
        let (client, request) = request.headers(headers).build_split();
        let mut request = request.map_err(|error| format!("the request cannot be made: {}", net::cause(&error)))?;
        // Some servers answer 411 to a write that does not say its length, even if that is nothing.
        if carries_a_body && request.body().is_none_or(|body| body.as_bytes().is_some_and(<[u8]>::is_empty)) {
            request.headers_mut().entry(header::CONTENT_LENGTH).or_insert(0.into());
        }
        Ok(RequestBuilder::from_parts(client, request))
    }

    fn with_body(&self, request: RequestBuilder, body: &Body) -> Result<RequestBuilder, String> {
        let values = self.values;
        Ok(match body {
            Body::Text(text) => request.body(values.string(text)?),
            Body::Json(data) => {
                request.header(header::CONTENT_TYPE, "application/json").body(values.data(data)?.to_string())
            }
            Body::Form(fields) => {
                let field =
                    |(name, value): &(String, _)| Ok((values.string(&Template::new(name))?, values.string(value)?));
                request.form(&fields.iter().map(field).collect::<Result<Vec<_>, String>>()?)
            }
            Body::Multipart(parts) => {
                let mut form = multipart::Form::new();
                for (name, part) in parts {
                    let part = match part {
                        FormPart::Text(text) => multipart::Part::text(values.string(text)?),
                        FormPart::File(path) => file_part(&self.root.join(values.string(path)?))?,
                    };
                    form = form.part(values.string(&Template::new(name))?, part);
                }
                request.multipart(form)
            }
        })
    }
}

fn file_part(path: &Path) -> Result<multipart::Part, String> {
    let bytes = super::command::read_file(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    if bytes.len() > MAX_CAPTURE_BYTES {
        return Err(format!("{} is larger than the limit of {} MiB", path.display(), MAX_CAPTURE_BYTES >> 20));
    }
    let part =
        multipart::Part::bytes(bytes).file_name(path.file_name().unwrap_or_default().to_string_lossy().into_owned());
    part.mime_str(mime_guess::from_path(path).first_or_octet_stream().as_ref()).map_err(|error| error.to_string())
}

pub fn fill_headers(headers: &[(HeaderName, Template)], values: Values) -> Result<HeaderMap, String> {
    let fill = |(name, value): &(HeaderName, _)| {
        let value = HeaderValue::from_bytes(values.string(value)?.as_bytes());
        Ok((
            name.clone(),
            value.map_err(|_| format!("the value of header `{name}` holds a line break or a control character"))?,
        ))
    };
    headers.iter().map(fill).collect()
}
