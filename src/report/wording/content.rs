//! The words for the failures of requests, and of what a body, an output or a file holds.

use reqwest::StatusCode;

use super::{mismatch, too_large, wanted};
use crate::model::failure::{ContentFailure, Json, JsonKind, JsonWish, RequestFailure, ResponseFailure, Stream};
use crate::model::statuses::Statuses;
use crate::sys::text::{self, plural, quote};

pub fn request(RequestFailure { method, address, polled_for, cause }: &RequestFailure) -> String {
    let polling = polled_for.map(|limit| format!("after polling for {}, ", text::limit(limit))).unwrap_or_default();
    format!("{method} {address}: {polling}{cause}")
}

pub fn response(failure: &ResponseFailure) -> String {
    match failure {
        ResponseFailure::WrongStatus { expected, seen, body } => {
            let expected = expected.as_ref().unwrap_or(&Statuses::SUCCESS).to_string();
            let status = StatusCode::from_u16(*seen).map_or(seen.to_string(), |status| status.to_string());
            mismatch(format!("it answered {seen}"), expected, format!("{status} {body}").trim_end())
        }
        ResponseFailure::WrongHeader { name, expected, seen } => {
            let absent = || "no such header".to_owned();
            let expected = expected.as_ref().map_or_else(absent, wanted);
            mismatch(
                format!("the header `{name}` is not as expected"),
                expected,
                seen.as_deref().map_or_else(absent, quote),
            )
        }
        ResponseFailure::NoHeaderToSave { name } => format!("there is no header `{name}` to save"),
        ResponseFailure::NotSent { why } => format!("the request cannot be made: {why}"),
        ResponseFailure::NoAnswer { why } => format!("the request failed: {why}"),
        ResponseFailure::TimedOut { limit } => format!("no complete answer within {}", text::limit(*limit)),
        ResponseFailure::BrokeOff { why } => format!("the body broke off: {why}"),
        ResponseFailure::BadEncoding { encoding, why } => {
            format!("the body is not the `{encoding}` that its header says: {why}")
        }
        ResponseFailure::BadRedirect { location } => {
            format!("it redirects to {}, which is not an address", quote(location))
        }
        ResponseFailure::EndlessRedirects { limit } => format!("it redirects more than {limit} times"),
    }
}

pub fn failure(failure: &ContentFailure) -> String {
    match failure {
        ContentFailure::Lacks { stream, expected, seen } => {
            mismatch(format!("{} does not hold the expected text", name(*stream)), wanted(expected), quote(seen))
        }
        ContentFailure::Holds { stream, forbidden, line } => {
            let summary = format!("{} holds text that it must not", name(*stream));
            mismatch(summary, format!("no {}", wanted(forbidden)), quote(line))
        }
        ContentFailure::TooLarge { stream } => too_large(name(*stream)),
        ContentFailure::NotJson { stream, why, seen } => {
            mismatch(format!("{} is not JSON: {why}", name(*stream)), "JSON", quote(seen))
        }
        ContentFailure::NothingSelected { query, expected, document } => {
            mismatch(format!("`{query}` selects nothing"), wish(expected), document)
        }
        ContentFailure::WrongValue { query, expected, seen } => {
            mismatch(format!("`{query}` is not as expected"), wish(expected), json(seen))
        }
    }
}

fn name(stream: Stream) -> &'static str {
    match stream {
        Stream::Body => "the body",
        Stream::Stdout => "stdout",
        Stream::Stderr => "stderr",
        Stream::File => "the file",
    }
}

fn wish(wish: &JsonWish) -> String {
    match wish {
        JsonWish::Nothing => "nothing".into(),
        JsonWish::Value(value) => json(value),
        JsonWish::Matches(pattern) => wanted(pattern),
        JsonWish::Length(length) => format!("a length of {length}"),
        JsonWish::AnythingToSave => "a value to save".into(),
        JsonWish::Contains(part) => format!("a string, list or object that contains {}", json(part)),
        JsonWish::Type(kind) => format!("the type {}", format!("{kind:?}").to_lowercase()),
        JsonWish::AtLeast(least) => format!("a number of at least {least}"),
        JsonWish::AtMost(most) => format!("a number of at most {most}"),
        JsonWish::Not(all) => format!("not {}", all.iter().map(self::wish).collect::<Vec<_>>().join(" with ")),
    }
}

/// With its type, since `3` and `"3"` are easily confused.
fn json(Json { kind, text }: &Json) -> String {
    match kind {
        JsonKind::Null => "null".into(),
        JsonKind::Boolean => format!("{text} (a boolean)"),
        JsonKind::Number => format!("{text} (a number)"),
        JsonKind::String => format!("{text} (a string)"),
        JsonKind::List(length) => format!("{text} (a list of {})", plural(*length, "item")),
        JsonKind::Object => format!("{text} (an object)"),
    }
}
