//! A `stub` step with its values filled in, and the answers that it gives.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::pattern::Pattern;
use super::recording::Recording;
use super::{Fate, MAX_BODY_BYTES, stand_in};
use crate::drivers::StepContext;
use crate::model::failure::{Failure, InputFailure};
use crate::model::network_step::{StubBody, StubReply, StubStep};
use crate::model::write::{Answer, Headers, Sent};
use crate::sys::files;

const MAX_RECORDING_BYTES: usize = 256 << 20;
/// The keys under which an error's own details may be lists and tables.
const ERROR_KEYS: [&str; 8] = ["error", "message", "msg", "detail", "title", "code", "reason", "violation"];

pub struct Stub {
    pub step: usize,
    pub pattern: Pattern,
    pub delay: Duration,
    reply: Reply,
    times: Option<usize>,
    pub hits: Cell<usize>,
}

enum Reply {
    Real,
    Drop,
    Given(Answer),
    Recorded(Recording),
}

impl Stub {
    pub fn new(step: &StubStep, context: &StepContext) -> Result<Self, Failure> {
        let values = context.values;
        let reply = match &step.reply {
            StubReply::Real => Reply::Real,
            StubReply::Drop => Reply::Drop,
            StubReply::Har(file) => {
                let path = context.root.join(values.string(file)?);
                Reply::Recorded(Recording::parse(&read(&path, MAX_RECORDING_BYTES)?, &path)?)
            }
            StubReply::Given { status, headers, body } => {
                let (kind, body) = content(body, context)?;
                let header =
                    |(name, value): &(reqwest::header::HeaderName, _)| Ok((name.to_string(), values.string(value)?));
                let mut headers = Headers(headers.iter().map(header).collect::<Result<_, Failure>>()?);
                if headers.get("content-type").is_none() {
                    headers.0.push(("content-type".into(), kind));
                }
                Reply::Given(Answer { status: *status, headers, body })
            }
        };
        let pattern = Pattern::new(&values.string(&step.pattern)?);
        let delay = step.delay.unwrap_or_default();
        Ok(Self { step: context.number, pattern, delay, reply, times: step.times, hits: Cell::new(0) })
    }

    /// Whether it would take the request.
    pub fn covers(&self, sent: &Sent, is_own: bool) -> bool {
        let is_recorded = !matches!(&self.reply, Reply::Recorded(recording) if !recording.has(sent, is_own));
        self.times.is_none_or(|times| self.hits.get() < times) && self.pattern.matches(sent, is_own) && is_recorded
    }

    /// `None` if the request is only held back.
    pub fn hit(&self, sent: &Sent, is_own: bool) -> Option<Fate> {
        self.hits.update(|hits| hits + 1);
        let answer = match &self.reply {
            Reply::Real => return None,
            Reply::Drop => return Some(Fate::IsDropped),
            Reply::Given(answer) => answer.clone(),
            Reply::Recorded(recording) => recording.answer(sent, is_own)?,
        };
        Some(Fate::IsAnswered(stand_in::for_any_origin(answer, sent)))
    }
}

/// Whether the answer gives a page what a working service would. An error's status can be put on any data.
pub fn is_a_success(sent: &Sent, answer: &Answer) -> bool {
    let is_about_an_error = |key: &String| ERROR_KEYS.iter().any(|word| key.to_lowercase().contains(word));
    let is_data = |value: &Value| {
        value.as_array().is_some_and(|it| !it.is_empty()) || value.as_object().is_some_and(|it| !it.is_empty())
    };
    let has_data = match serde_json::from_slice(&answer.body) {
        Ok(Value::Object(entries)) if entries.keys().any(is_about_an_error) => {
            entries.iter().any(|(key, value)| !is_about_an_error(key) && is_data(value))
        }
        Ok(other) => is_data(&other),
        // The manifest would be writing the page itself.
        Err(_) => sent.is_a_page && !answer.body.is_empty(),
    };
    answer.status < 400 || (sent.only_reads() && has_data)
}

/// With its type.
fn content(body: &StubBody, context: &StepContext) -> Result<(String, Vec<u8>), Failure> {
    let text = "text/plain; charset=utf-8".to_owned();
    Ok(match body {
        StubBody::Empty => (text, vec![]),
        StubBody::Text(body) => (text, context.values.string(body)?.into_bytes()),
        StubBody::Json(data) => ("application/json".into(), context.values.data(data)?.to_string().into_bytes()),
        StubBody::File(file) => {
            let path = context.root.join(context.values.string(file)?);
            (mime_guess::from_path(&path).first_or_octet_stream().to_string(), read(&path, 4 * MAX_BODY_BYTES)?)
        }
    })
}

pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, InputFailure> {
    let unreadable = |why: String| InputFailure::UnreadableUpload { path: path.to_owned(), why };
    let bytes = files::read_up_to(path, limit).map_err(|error| unreadable(error.to_string()))?;
    if bytes.len() > limit {
        Err(unreadable(format!("it is larger than the limit of {} MiB", limit >> 20)))
    } else {
        Ok(bytes)
    }
}
