//! The steps about a page's requests: one that answers them, and one that asserts them.

use std::time::Duration;

use reqwest::header::HeaderName;
use serde_json::Value;

use super::content::Output;
use super::template::Template;

#[derive(Debug)]
pub struct StubStep {
    /// Such as `POST /api/pay`.
    pub pattern: Template,
    pub reply: StubReply,
    pub delay: Option<Duration>,
    pub times: Option<usize>,
}

#[derive(Debug)]
pub enum StubReply {
    /// The request arrives, after the `delay`.
    Real,
    Drop,
    Given {
        status: u16,
        headers: Vec<(HeaderName, Template)>,
        body: StubBody,
    },
    /// A file of recorded traffic.
    Har(Template),
}

#[derive(Debug)]
pub enum StubBody {
    Empty,
    Json(Value),
    Text(Template),
    File(Template),
}

#[derive(Debug)]
pub struct RequestStep {
    pub pattern: Template,
    pub count: Option<usize>,
    pub status: Option<u16>,
    /// Of what was sent.
    pub sent: Output,
}
