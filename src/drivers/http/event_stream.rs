//! Reads an answer that need never end, for as long as its step has something to wait for.

use std::time::Duration;

use reqwest::header::{self, HeaderMap};
use reqwest::{Method, Response};
use tokio::time::{Instant, timeout_at};

use super::body;
use crate::drivers::values::Values;
use crate::model::content::Capture;
use crate::model::failure::Failure;
use crate::model::http_step::HttpStep;
use crate::sys::process::log::MAX_CAPTURE_BYTES;

/// How long a stream is still read for `not_contains`, once all that was waited for has come.
const AFTERMATH: Duration = Duration::from_millis(500);

pub fn is_asked_for(step: &HttpStep, headers: &HeaderMap) -> bool {
    let kind = headers.get(header::CONTENT_TYPE).and_then(|kind| kind.as_bytes().get(..17));
    step.method == Method::GET && kind.is_some_and(|kind| kind.eq_ignore_ascii_case(b"text/event-stream"))
}

#[derive(PartialEq)]
enum State {
    Open,
    /// Or it has grown past the limit.
    Ended,
}

pub struct EventStream<'a> {
    pub step: &'a HttpStep,
    pub values: Values<'a>,
    pub headers: &'a HeaderMap,
    pub deadline: Instant,
}

impl EventStream<'_> {
    /// At the deadline it gives what has come, so that the failure can show it.
    pub async fn read(&self, response: &mut Response) -> Result<Vec<u8>, Failure> {
        let output = &self.step.output;
        let only_watches = output.contains.is_empty() && !output.not_contains.is_empty();
        let mut bytes = vec![];
        let mut state = if only_watches { State::Open } else { self.wait_for_all(response, &mut bytes).await? };
        if state == State::Open && !output.not_contains.is_empty() {
            let end = if only_watches { self.deadline } else { self.deadline.min(Instant::now() + AFTERMATH) };
            state = read_until(end, response, &mut bytes).await?;
        }
        match state {
            State::Open => Ok(self.whole_lines(&bytes)),
            State::Ended => body::decoded(bytes, self.headers),
        }
    }

    async fn wait_for_all(&self, response: &mut Response, bytes: &mut Vec<u8>) -> Result<State, Failure> {
        loop {
            let looked_at = Instant::now();
            if self.has_all(bytes) || looked_at >= self.deadline {
                return Ok(State::Open);
            }
            // Each look reads everything again, so a long stream gets as much time as the looks take.
            let pause = looked_at.elapsed();
            let Ok(has_more) = timeout_at(self.deadline, body::read_chunk(response, bytes)).await else { continue };
            if !has_more? {
                return Ok(State::Ended);
            }
            match read_until(self.deadline.min(Instant::now() + pause), response, bytes).await {
                Ok(State::Open) => {}
                // The step would have stopped reading before the break.
                Err(_) if self.has_all(bytes) && self.step.output.not_contains.is_empty() => return Ok(State::Open),
                ended => return ended,
            }
        }
    }

    fn has_all(&self, bytes: &[u8]) -> bool {
        let Ok(content) = body::as_text(&self.whole_lines(bytes), self.headers) else { return true };
        let can_be_saved = |(_, capture): &(_, Capture)| {
            !matches!(capture, Capture::Output(Some(_))) || content.capture(capture, self.values).is_ok()
        };
        content.check_contains(&self.step.output.contains, self.values).is_ok()
            && self.step.save.iter().all(can_be_saved)
    }

    /// The start of a line must not pass for all of it, as `4` would for `42`.
    fn whole_lines(&self, bytes: &[u8]) -> Vec<u8> {
        let mut text = body::decoded_so_far(bytes, self.headers);
        if text.len() <= MAX_CAPTURE_BYTES {
            text.truncate(text.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')).map_or(0, |end| end + 1));
        }
        text
    }
}

async fn read_until(end: Instant, response: &mut Response, bytes: &mut Vec<u8>) -> Result<State, Failure> {
    while bytes.len() <= MAX_CAPTURE_BYTES {
        // A stream that is never silent would never run into a timeout.
        if Instant::now() >= end {
            return Ok(State::Open);
        }
        if matches!(timeout_at(end, body::read_chunk(response, bytes)).await.ok().transpose()?, Some(false)) {
            break;
        }
    }
    Ok(State::Ended)
}
