//! The JUnit XML report. It has a failure or an error in it whenever the exit code is not 0.

use anyhow::Result;
use junit_report::{Duration, ReportBuilder, TestCase, TestCaseBuilder, TestSuiteBuilder};
use roxmltree::Node;

use super::{terminal, wording};
use crate::model::report::{FailureReport, Report, Status, TaskReport, Verdict};
use crate::sys::text;

pub fn render(report: &Report) -> Result<Vec<u8>> {
    let tasks = |kind: &str, tasks: &[TaskReport]| -> Vec<_> {
        let entry = |it: &TaskReport| {
            case(kind, &it.name, it.status, it.seconds, it.reason.as_deref(), it.failure.as_ref()).build()
        };
        tasks.iter().map(entry).collect()
    };
    let features = report.features.iter().map(|it| {
        let mut case = case("feature", &it.id, it.status, it.seconds, it.reason.as_deref(), it.failure.as_ref());
        let lines: Vec<_> = it.evidence.iter().map(ToString::to_string).chain(wording::criteria(it)).collect();
        if !lines.is_empty() {
            case.set_system_out(&safe(&lines.join("\n")));
        }
        case.build()
    });
    let contract = report
        .contract
        .iter()
        .map(|it| case("contract", &it.subject, Status::Held, 0.0, Some(&it.message), None).build());
    let whole = match (report.verdict, &report.reason) {
        (Verdict::Error, Some(reason)) => Some(TestCase::error("verify", Duration::ZERO, "error", &safe(reason))),
        (Verdict::Failed, Some(reason)) => Some(TestCase::failure("verify", Duration::ZERO, "failed", &safe(reason))),
        _ => None,
    };
    let suites = [
        ("run", whole.into_iter().collect()),
        ("checks", tasks("check", &report.checks)),
        ("services", tasks("service", &report.services)),
        ("features", features.collect()),
        ("contract", contract.collect()),
    ];
    let suites = suites.into_iter().filter(|(_, cases)| !cases.is_empty());
    let mut xml = vec![];
    let suites = suites.map(|(name, cases)| TestSuiteBuilder::new(name).add_testcases(cases).build());
    ReportBuilder::new().add_testsuites(suites).build().write_xml(&mut xml)?;
    Ok(xml)
}

/// Whether `render` wrote this, in this version or an earlier one.
pub fn is_own(xml: &str) -> bool {
    let Ok(document) = roxmltree::Document::parse(xml) else { return false };
    let is_own_suite = |suite: Node| {
        let name = suite.attribute("name").unwrap_or_default();
        let is_own_case = |case: Node| match case.attribute("classname") {
            Some(kind) => name.strip_suffix('s').unwrap_or(name) == kind,
            None => name == "run" && case.attribute("name") == Some("verify"),
        };
        suite.attribute("package") == Some(&format!("testsuite/{name}")) && has_only(suite, is_own_case)
    };
    document.root_element().has_tag_name("testsuites") && has_only(document.root_element(), is_own_suite)
}

fn has_only(parent: Node, is_own: impl Fn(Node) -> bool) -> bool {
    parent.first_element_child().is_some() && parent.children().filter(Node::is_element).all(is_own)
}

fn case(
    kind: &str,
    name: &str,
    status: Status,
    seconds: f64,
    reason: Option<&str>,
    failure: Option<&FailureReport>,
) -> TestCaseBuilder {
    let name = safe(name);
    let time = Duration::seconds_f64(seconds);
    let message = safe(failure.map(|failure| &*failure.message).or(reason).unwrap_or_default());
    let mut case = match status {
        Status::Passed => TestCaseBuilder::success(&name, time),
        Status::Skipped => TestCaseBuilder::skipped(&name),
        _ => TestCaseBuilder::failure(&name, time, status.word(), &message),
    };
    case.set_classname(kind);
    if let Some(failure) = failure {
        case.set_trace(&safe(&terminal::describe(&format!("{kind} `{name}`"), failure, false)));
    }
    case
}

/// The library writes control characters, and the end of a CDATA section, as they are.
fn safe(text: &str) -> String {
    text::clean(text).replace("]]>", "]] >")
}
