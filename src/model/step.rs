//! One step of a path, as it was written. `manifest::verbs` says how each is spelt.

use std::time::Duration;

use reqwest::header::HeaderName;
use serde_json::Value;

use super::browser_step::{Assertion, BrowserStep};
use super::command_step::{FileStep, RunStep};
use super::http_step::HttpStep;
use super::mail_step::MailStep;
use super::network_step::{RequestStep, StubStep};
use super::span::{Named, Span};
use super::template::{self, Template};
use super::terminal_step::TerminalStep;
use super::text::Text;
use super::totp::TotpStep;

#[derive(Debug)]
pub struct Step {
    pub kind: Kind,
    pub timeout: Option<Duration>,
    /// The criterion that it claims, counted from 1.
    pub proves: Option<usize>,
    pub span: Span,
    pub variables: Vec<Named>,
    /// The step as it was written, for reports.
    pub written: Value,
}

#[derive(Debug)]
pub enum Kind {
    Browser(BrowserStep),
    Http(Box<HttpStep>),
    Run(Box<RunStep>),
    File(FileStep),
    Stub(Box<StubStep>),
    Request(Box<RequestStep>),
    Mail(Box<MailStep>),
    Terminal(TerminalStep),
    Restart(Named),
    Totp(TotpStep),
    As { person: Template, headers: Vec<(HeaderName, Template)>, basic_auth: Option<Template> },
}

impl Step {
    /// The same words, with another meaning.
    pub fn with_kind(&self, kind: Kind) -> Self {
        Self {
            kind,
            span: self.span.clone(),
            variables: self.variables.clone(),
            written: self.written.clone(),
            ..*self
        }
    }

    /// The names that this step saves.
    pub fn saves(&self) -> Vec<&str> {
        let captures = match &self.kind {
            Kind::Browser(BrowserStep::Assert { assertion: Assertion::See(see), .. }) => {
                return see.save.iter().map(String::as_str).collect();
            }
            Kind::Totp(totp) => return vec![&totp.save],
            Kind::Terminal(TerminalStep::See(sight)) => return sight.save.iter().map(String::as_str).collect(),
            Kind::Mail(mail) => return mail.save.iter().map(|(name, _)| name.as_str()).collect(),
            Kind::Http(request) => &request.save[..],
            Kind::Run(run) => &run.save[..],
            _ => &[],
        };
        captures.iter().map(|(name, _)| name.as_str()).collect()
    }

    pub fn expectations(&self) -> Vec<&Text> {
        match &self.kind {
            Kind::Browser(step) => step.expectations(),
            Kind::Http(request) => request.output.expectations().collect(),
            Kind::Run(run) => run.stdout.expectations().chain(&run.stderr).collect(),
            Kind::Terminal(step) => step.expectation().into_iter().collect(),
            Kind::Mail(mail) => mail.expectations().collect(),
            Kind::File(file) => file.content.expectations().collect(),
            Kind::Request(request) => request.sent.expectations().collect(),
            Kind::Stub(_) | Kind::Restart(_) | Kind::Totp(_) | Kind::As { .. } => vec![],
        }
    }
}

/// `value` in TOML's inline form.
pub fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entry = |(key, value): (&String, _)| {
                let key = if key.chars().all(template::is_name_character) {
                    key.clone()
                } else {
                    Value::from(&**key).to_string()
                };
                format!("{key} = {}", inline(value))
            };
            format!("{{ {} }}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}
