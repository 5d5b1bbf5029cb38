//! The verbs about a page's requests.

use serde_json::json;

use super::content;
use super::http::HEADER;
use super::{Addition, Read, Verb};
use crate::manifest::reader::Node;
use crate::manifest::schema;
use crate::manifest::shapes::{self, DURATION, TEMPLATE, VALUE, YES};
use crate::manifest::table::{Edit, Key, Shape, Table};
use crate::model::network_step::{RequestStep, StubBody, StubReply, StubStep};
use crate::model::step::Kind;
use crate::model::template::Template;

pub const VERBS: &[Verb] = &[
    Verb {
        name: "stub",
        about: "From here on, answer these requests of the page's",
        addition: Addition::Held,
        read: Read::Other(read_stub),
    },
    Verb {
        name: "request",
        about: "The last action made this request",
        addition: Addition::Free,
        read: Read::Other(read_request),
    },
];

const PATTERN: Shape<Template> = Shape { read: read_pattern, schema: schema::string };
const STATUS: Shape<u16> = shapes::number::<_, 200, 599>();

const BODIES: [(&str, Shape<StubBody>); 3] = [
    ("json", Shape { read: |node| node.data().map(StubBody::Json), schema: || json!({}) }),
    ("body", Shape { read: |node| (VALUE.read)(node).map(StubBody::Text), schema: schema::scalar }),
    ("file", Shape { read: |node| (TEMPLATE.read)(node).map(StubBody::File), schema: schema::string }),
];
/// Each says all of what is to be answered.
const REPLIES: [&str; 5] = ["json", "body", "file", "har", "drop"];

fn read_pattern(node: Node) -> Option<Template> {
    let pattern = node.filled_template()?;
    let words: Vec<_> = pattern.as_str().split_whitespace().collect();
    let is_a_method = |word: &str| word.chars().all(|c| c.is_ascii_alphabetic());
    let is_an_address = |word: &str| word.starts_with(['/', '*']) || word.starts_with("{{") || word.contains("://");
    match words[..] {
        [address, ..] if is_an_address(address) => Some(pattern),
        [method, address, ..] if is_a_method(method) && is_an_address(address) => Some(pattern),
        _ => node.refuse(
            format!("`{}` takes an address, with a method before it or none", node.key),
            Some(r#"such as "POST /api/pay", "/api/orders/*" or "https://maps.example.com/*""#),
        ),
    }
}

fn read_stub(own: Key, table: &Table) -> Option<Kind> {
    let pattern = own.one(&PATTERN);
    let status = table.key("status").about("Default: 200").one(&STATUS);
    let body = BODIES.iter().filter_map(|(name, shape)| table.key(name).one(shape)).last();
    let headers = table.key("headers").map(&HEADER);
    let har = table.key("har").about("A file of recorded traffic to answer from").one(&TEMPLATE);
    let drops = table.key("drop").about("The connection fails").one(&YES);
    let delay = table.key("delay").about("Alone, it holds the real request back").one(&DURATION);
    let times = table.key("times").about("How many requests it answers").one(&shapes::number::<_, 1, 1_000_000>());

    let is_whole = har.is_some() || drops.is_some();
    let mut given =
        REPLIES.iter().chain(if is_whole { &["status", "headers"][..] } else { &[] }).filter_map(|key| table.peek(key));
    if let (Some(first), Some(second)) = (given.next(), given.next()) {
        return second.refuse(format!("a stub has one answer, and this one already has `{}`", first.key), None);
    }
    let reply = match (har, drops) {
        (Some(file), _) => StubReply::Har(file),
        (_, Some(())) => StubReply::Drop,
        _ if delay.is_some() && status.is_none() && body.is_none() && headers.is_empty() => StubReply::Real,
        _ => StubReply::Given { status: status.unwrap_or(200), headers, body: body.unwrap_or(StubBody::Empty) },
    };
    Some(Kind::Stub(Box::new(StubStep { pattern: pattern?, reply, delay, times })))
}

fn read_request(own: Key, table: &Table) -> Option<Kind> {
    let pattern = own.one(&PATTERN);
    let count = table.key("count").may(Edit::AddIf(|count, _| count != 0)).one(&shapes::number::<_, 0, 1_000_000>());
    let status = table.key("status").about("What it was answered").may(Edit::Add).one(&STATUS);
    let sent = content::read_output(table, "contains");
    if count == Some(0) && (status.is_some() || !sent.is_empty()) {
        return table.refuse("count", "a request that is not made has no status and no body to check", None);
    }
    Some(Kind::Request(Box::new(RequestStep { pattern: pattern?, count, status, sent })))
}
