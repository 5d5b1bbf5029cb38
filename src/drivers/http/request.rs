//! Puts one request of an HTTP step together.

use std::path::Path;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, multipart};
use url::Url;

use super::{Exchange, body};
use crate::drivers::StepContext;
use crate::drivers::credentials::Credentials;
use crate::drivers::values::Values;
use crate::model::failure::{Failure, InputFailure, ResponseFailure, RunError};
use crate::model::http_step::{Body, FormPart};
use crate::model::template::Template;
use crate::sys::process::log::MAX_CAPTURE_BYTES;
use crate::sys::{files, net};

/// The step's own request, or one that a redirect asks for.
pub struct Hop {
    pub method: Method,
    pub url: Url,
    pub has_body: bool,
}

/// `first` is the step's own address.
pub fn build(exchange: &Exchange, hop: &Hop, first: &Url) -> Result<RequestBuilder, RunError> {
    let step = exchange.step;
    let values = exchange.context.values;
    let mut request = net::client_for(&hop.url)?.request(hop.method.clone(), hop.url.clone());
    request = request.header(header::ACCEPT_ENCODING, body::ENCODINGS);
    if let Some(body) = step.body.as_ref().filter(|_| hop.has_body) {
        request = with_body(request, body, exchange.context)?;
    }
    let mut headers = HeaderMap::new();
    // Credentials stay with the server that they were meant for.
    if net::same_site(&hop.url, first) {
        headers = exchange.headers.clone();
        headers.extend(fill_headers(&step.headers, values)?);
        if let Some(credentials) = values.optional(step.basic_auth.as_ref())? {
            headers.insert(header::AUTHORIZATION, Credentials::new(&credentials).header());
        }
    }
    let cookies = exchange.jar.header_for(&hop.url);
    if let Some(cookies) = cookies.and_then(|cookies| HeaderValue::from_bytes(cookies.as_bytes()).ok()) {
        headers.entry(header::COOKIE).or_insert(cookies);
    }
    let (client, request) = request.headers(headers).build_split();
    let mut request = request.map_err(|error| ResponseFailure::NotSent { why: net::cause(&error) })?;
    // Some servers answer 411 to a write that does not say its length, even if that is nothing.
    let is_a_write = [Method::POST, Method::PUT, Method::PATCH].contains(&hop.method);
    if is_a_write && request.body().is_none_or(|body| body.as_bytes().is_some_and(<[u8]>::is_empty)) {
        request.headers_mut().entry(header::CONTENT_LENGTH).or_insert(0.into());
    }
    Ok(RequestBuilder::from_parts(client, request))
}

fn with_body(request: RequestBuilder, body: &Body, context: &StepContext) -> Result<RequestBuilder, Failure> {
    let values = context.values;
    let field_name = |name: &str| values.string(&Template::new(name));
    Ok(match body {
        Body::Text(text) => request.body(values.string(text)?),
        Body::Json(data) => {
            request.header(header::CONTENT_TYPE, "application/json").body(values.data(data)?.to_string())
        }
        Body::Form(fields) => {
            let field = |(name, value): &(String, _)| Ok((field_name(name)?, values.string(value)?));
            request.form(&fields.iter().map(field).collect::<Result<Vec<_>, Failure>>()?)
        }
        Body::Multipart(parts) => {
            let mut form = multipart::Form::new();
            for (name, part) in parts {
                let part = match part {
                    FormPart::Text(text) => multipart::Part::text(values.string(text)?),
                    FormPart::File(path) => file_part(&context.root.join(values.string(path)?))?,
                };
                form = form.part(field_name(name)?, part);
            }
            request.multipart(form)
        }
    })
}

fn file_part(path: &Path) -> Result<multipart::Part, InputFailure> {
    let unreadable = |why: String| InputFailure::UnreadableUpload { path: path.to_owned(), why };
    let bytes = files::read_up_to(path, MAX_CAPTURE_BYTES).map_err(|error| unreadable(error.to_string()))?;
    if bytes.len() > MAX_CAPTURE_BYTES {
        return Err(InputFailure::LargeUpload(path.to_owned()));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let kind = mime_guess::from_path(path).first_or_octet_stream();
    multipart::Part::bytes(bytes).file_name(name).mime_str(kind.as_ref()).map_err(|error| unreadable(error.to_string()))
}

pub fn fill_headers(headers: &[(HeaderName, Template)], values: Values) -> Result<HeaderMap, Failure> {
    let fill = |(name, value): &(HeaderName, _)| {
        let value = HeaderValue::from_bytes(values.string(value)?.as_bytes());
        Ok((name.clone(), value.map_err(|_| InputFailure::BadHeader { name: name.to_string() })?))
    };
    headers.iter().map(fill).collect()
}
