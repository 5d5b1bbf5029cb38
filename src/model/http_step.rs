//! The steps that make an HTTP request.

use reqwest::Method;
use reqwest::header::HeaderName;
use serde_json::Value;

use super::content::{Capture, Output};
use super::statuses::Statuses;
use super::template::Template;
use super::text::Text;

#[derive(Debug)]
pub struct HttpStep {
    pub method: Method,
    pub url: Template,
    pub body: Option<Body>,
    pub headers: Vec<(HeaderName, Template)>,
    /// `user:password`.
    pub basic_auth: Option<Template>,
    pub status: Option<Statuses>,
    pub output: Output,
    /// `None` means that the header must be absent.
    pub expect_headers: Vec<(HeaderName, Option<Text>)>,
    pub save: Vec<(String, Capture)>,
    pub poll: bool,
}

#[derive(Debug)]
pub enum Body {
    Json(Value),
    Form(Vec<(String, Template)>),
    Multipart(Vec<(String, FormPart)>),
    Text(Template),
}

#[derive(Debug)]
pub enum FormPart {
    Text(Template),
    File(Template),
}
