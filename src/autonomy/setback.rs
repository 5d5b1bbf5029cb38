//! How a try fell short, and whether an earlier one fell short in the same way.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::report::{FailureReport, Report, Status, TaskReport};

/// Failures that keep differing are no wall, but they are not progress for ever either.
const MAX_TRIES: usize = 12;

pub struct Setback {
    /// For people.
    pub words: String,
    /// What is compared.
    facts: Value,
}

/// Counts tries that end in the same way.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Strikes {
    /// A digest of each.
    endings: Vec<String>,
}

pub fn failed_tasks(report: &Report) -> impl Iterator<Item = (&'static str, &TaskReport, &FailureReport)> {
    let checks = report.checks.iter().map(|check| ("check", check));
    let services = report.services.iter().map(|service| ("service", service));
    checks.chain(services).filter_map(|(kind, task)| Some((kind, task, task.failure.as_ref()?)))
}

impl Setback {
    /// What keeps the feature `id` from being proven, or else the whole run from being done.
    pub fn of(report: &Report, id: Option<&str>) -> Self {
        let feature = report.features.iter().find(|feature| Some(&*feature.id) == id);
        if let Some(FailureReport { step, message, cause, .. }) = feature.and_then(|feature| feature.failure.as_ref()) {
            return Self { words: format!("step {}: {message}", step.unwrap_or(0)), facts: json!([id, step, cause]) };
        }
        let tasks = failed_tasks(report).map(|(kind, task, failure)| {
            // A check fails in one way, and only its output tells one cause from another.
            let output = failure.logs.iter().flat_map(|log| log.lines.clone()).collect::<Vec<_>>().join(" ");
            let words = format!("{kind} `{}`: {} {output}", task.name, failure.message);
            Self { words, facts: json!([kind, task.name, failure.cause, output]) }
        });
        let changes = report.contract.iter().map(|change| format!("{}: {}", change.subject, change.message));
        let own_reason = feature.filter(|it| it.status != Status::Blocked).and_then(|it| it.reason.clone());
        let parts = tasks.chain(changes.chain(own_reason.or(report.reason.clone())).map(Self::said));
        let (words, facts): (Vec<_>, Vec<_>) = parts.map(|part| (part.words, part.facts)).unzip();
        Self { words: words.join("; "), facts: json!([id, facts]) }
    }

    /// For what is no failure of a step or a task, and has only its words.
    pub fn said(words: String) -> Self {
        Self { facts: json!(words), words }
    }

    /// Puts it down to something.
    pub fn under(self, heading: &str) -> Self {
        Self { words: format!("{heading}: {}", self.words), facts: json!([heading, self.facts]) }
    }
}

impl Strikes {
    /// Returns how often it has now ended like this.
    pub fn add(&mut self, setback: &Setback) -> usize {
        let digest = blake3::hash(steady(&setback.facts).to_string().as_bytes()).to_hex()[..12].to_owned();
        self.endings.push(digest.clone());
        self.endings.iter().filter(|earlier| **earlier == digest).count()
    }

    pub fn tries(&self) -> usize {
        self.endings.len()
    }

    pub fn is_exhausted(&self) -> bool {
        self.tries() >= MAX_TRIES
    }
}

/// The product's own text holds ports, times, temporary names and `{{unique}}`, which differ in every walk.
fn steady(facts: &Value) -> Value {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            r"verify-\w+",
            r":\d+:\d+(\.\d+)?",
            r"\b[\d.]+ ?(ms|s|seconds)\b",
            r"\b[a-z][a-z0-9]{9}\b",
            r"\b[0-9a-f-]{7,}\b",
            r"\d{4,}",
        ];
        Regex::new(&format!("(?-u:{})", patterns.join("|"))).expect("the pattern is valid")
    });
    match facts {
        Value::String(text) => VARYING.replace_all(text, "#").into(),
        Value::Number(number) => VARYING.replace_all(number.as_str(), "#").into(),
        Value::Array(items) => items.iter().map(steady).collect(),
        Value::Object(entries) => entries.iter().map(|(key, value)| (key, steady(value))).collect(),
        Value::Null | Value::Bool(_) => facts.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::failure::{Failure, ResponseFailure};

    /// The words are all the same, so only the values can tell these apart.
    fn answered(seen: u16, body: &str) -> Setback {
        let cause = Failure::from(ResponseFailure::WrongStatus { expected: None, seen, body: body.into() });
        let mut report = Report::error("");
        let feature = json!({ "id": "pay", "location": "", "status": "failed", "path_passed": false, "seconds": 0 });
        report.features.push(serde_json::from_value(feature).unwrap());
        report.features[0].failure = Some(FailureReport { cause: Some(cause), step: Some(2), ..Default::default() });
        Setback::of(&report, Some("pay"))
    }

    #[test]
    fn the_same_failure_is_the_same_value_less_ports_times_and_random_texts() {
        let mut strikes = Strikes::default();
        assert_eq!(strikes.add(&answered(500, "no k3j4h5g6f7 at 127.0.0.1:40123 in 1.2s, /tmp/verify-Ab3dEf")), 1);
        assert_eq!(strikes.add(&answered(500, "no qwertyuiop at 127.0.0.1:39877 in 980ms, /tmp/verify-zzZ9aa")), 2);
        assert_eq!(strikes.add(&answered(500, "no such table")), 1);
        assert_eq!(strikes.add(&answered(404, "no such table")), 1);
    }
}
