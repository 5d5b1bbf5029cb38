//! The answers that are given in a service's place.

use regex::bytes::{Captures, Regex};
use url::Url;

use crate::model::write::{Answer, Headers, Sent, Write};

/// They describe the bytes that were sent then, and the connection.
const OUTDATED_HEADERS: [&str; 5] =
    ["content-length", "content-encoding", "transfer-encoding", "connection", "keep-alive"];

pub fn unavailable(sent: &Sent) -> Answer {
    if sent.is_a_page {
        made_up(sent, 503, "text/html", "<h1>Service Unavailable</h1>")
    } else {
        made_up(sent, 503, "application/json", r#"{"error":"Service Unavailable"}"#)
    }
}

pub fn accepted(sent: &Sent) -> Answer {
    made_up(sent, 200, "application/json", "{}")
}

/// For the question that a browser asks ahead of a request to another origin.
pub fn allowing(sent: &Sent) -> Answer {
    let allow =
        |what: &str, asked: &str| Some((format!("Access-Control-Allow-{what}"), sent.headers.get(asked)?.to_owned()));
    let headers =
        [allow("Methods", "access-control-request-method"), allow("Headers", "access-control-request-headers")];
    for_any_origin(
        Answer { status: 204, headers: Headers(headers.into_iter().flatten().collect()), body: vec![] },
        sent,
    )
}

fn made_up(sent: &Sent, status: u16, kind: &str, body: &str) -> Answer {
    let headers = Headers(vec![("Content-Type".to_owned(), kind.to_owned())]);
    for_any_origin(Answer { status, headers, body: body.into() }, sent)
}

/// Or a page on another port would see a failed connection, and no answer.
pub fn for_any_origin(mut answer: Answer, sent: &Sent) -> Answer {
    if let Some(origin) = sent.origin().filter(|_| answer.headers.get("access-control-allow-origin").is_none()) {
        let names = answer.headers.0.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(", ");
        answer.headers.0.push(("Access-Control-Allow-Origin".into(), origin));
        answer.headers.0.push(("Access-Control-Allow-Credentials".into(), "true".into()));
        answer.headers.0.push(("Access-Control-Expose-Headers".into(), names));
    }
    answer
}

/// Whether a header is still true of an answer that is given again.
pub fn still_holds(name: &str) -> bool {
    !OUTDATED_HEADERS.contains(&&*name.to_lowercase()) && !name.starts_with(':')
}

/// The answer that `first` got, about this walk's text, ids and ports. A page could tell it from a real one by those.
pub fn as_before(first: &Write, sent: &Sent, unique: &str) -> Answer {
    let mut pairs =
        vec![(first.unique.clone(), unique.to_owned()), (first.unique.to_uppercase(), unique.to_uppercase())];
    let host = |url: &str| Url::parse(url).map(|url| url.authority().to_owned()).unwrap_or_default();
    let origin = |sent: &Sent| sent.origin().as_deref().map(host).unwrap_or_default();
    pairs.extend([(host(&first.sent.url), host(&sent.url)), (origin(&first.sent), origin(sent))]);
    let old_path = first.sent.path();
    pairs.extend(old_path.split('/').map(str::to_owned).zip(sent.path().split('/').map(str::to_owned)));
    pairs.retain(|(old, new)| !old.is_empty() && old != new);

    let swap = replacer(&pairs);
    let kept = first.answer.headers.0.iter().filter(|(name, _)| still_holds(name));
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
