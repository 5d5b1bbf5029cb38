//! The answers that are given in a service's place.

use regex::bytes::{Captures, Regex};
use url::Url;

use crate::model::write::{Answer, Headers, Sent, Write};

/// They describe the bytes that were sent then, and the connection.
const OUTDATED_HEADERS: [&str; 5] =
    ["content-length", "content-encoding", "transfer-encoding", "connection", "keep-alive"];

pub fn unavailable(sent: &Sent) -> Answer {
    if sent.is_a_form {
        made_up(sent, 503, "text/html", "<h1>Service Unavailable</h1>")
    } else {
        made_up(sent, 503, "application/json", r#"{"error":"Service Unavailable"}"#)
    }
}

pub fn accepted(sent: &Sent) -> Answer {
    made_up(sent, 200, "application/json", "{}")
}

fn made_up(sent: &Sent, status: u16, kind: &str, body: &str) -> Answer {
    let mut headers = vec![("Content-Type".to_owned(), kind.to_owned())];
    // Or a page on another port would see a failed connection, and no answer.
    if let Some(origin) = sent.headers.get("origin") {
        headers.push(("Access-Control-Allow-Origin".into(), origin.into()));
        headers.push(("Access-Control-Allow-Credentials".into(), "true".into()));
    }
    Answer { status, headers: Headers(headers), body: body.into() }
}

/// The answer that `first` got, about this walk's text, ids and ports. A page could tell it from a real one by those.
pub fn as_before(first: &Write, sent: &Sent, unique: &str) -> Answer {
    let mut pairs =
        vec![(first.unique.clone(), unique.to_owned()), (first.unique.to_uppercase(), unique.to_uppercase())];
    let host = |url: &str| Url::parse(url).map(|url| url.authority().to_owned()).unwrap_or_default();
    let origin = |sent: &Sent| sent.headers.get("origin").map(host).unwrap_or_default();
    pairs.extend([(host(&first.sent.url), host(&sent.url)), (origin(&first.sent), origin(sent))]);
    let old_path = first.sent.path();
    pairs.extend(old_path.split('/').map(str::to_owned).zip(sent.path().split('/').map(str::to_owned)));
    pairs.retain(|(old, new)| !old.is_empty() && old != new);

    let swap = replacer(&pairs);
    let kept = first.answer.headers.0.iter().filter(|(name, _)| !OUTDATED_HEADERS.contains(&&*name.to_lowercase()));
    let header =
        |(name, value): &(String, String)| (name.clone(), String::from_utf8_lossy(&swap(value.as_bytes())).into());
    Answer { status: first.answer.status, headers: Headers(kept.map(header).collect()), body: swap(&first.answer.body) }
}

/// Replaces all at once, and a number only where it is whole.
fn replacer(pairs: &[(String, String)]) -> impl Fn(&[u8]) -> Vec<u8> {
    let pattern = |(old, _): &(String, String)| {
        let edge = if old.chars().all(|c| c.is_ascii_digit()) { r"\b" } else { "" };
        format!("{edge}{}{edge}", regex::escape(old))
    };
    let any = Regex::new(&pairs.iter().map(pattern).collect::<Vec<_>>().join("|")).ok();
    let new = |found: &Captures| {
        let pair = pairs.iter().find(|(old, _)| old.as_bytes() == &found[0]);
        pair.map(|(_, new)| new.clone().into_bytes()).unwrap_or_default()
    };
    move |bytes| any.as_ref().map_or_else(|| bytes.to_vec(), |any| any.replace_all(bytes, new).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_answer_speaks_of_this_walk() {
        let sent = |url: &str| Sent { method: "PUT".into(), url: url.into(), ..Sent::default() };
        let headers = [("Location", "http://localhost:81/cards/7"), ("Content-Encoding", "gzip")];
        let answer = Answer {
            status: 200,
            headers: Headers(headers.map(|(name, value)| (name.into(), value.into())).into()),
            body: br#"{"id":7,"size":77,"text":"Milk old1","code":"OLD1"}"#.into(),
        };
        let first =
            Write { sent: sent("http://localhost:81/cards/7"), answer, unique: "old1".into(), ..Write::default() };
        let again = as_before(&first, &sent("http://localhost:82/cards/8"), "new2");
        assert_eq!(String::from_utf8(again.body).unwrap(), r#"{"id":8,"size":77,"text":"Milk new2","code":"NEW2"}"#);
        assert_eq!(again.headers.0, [("Location".into(), "http://localhost:82/cards/8".into())]);
    }
}
