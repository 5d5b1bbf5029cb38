//! The report that every output is made from. It is also the JSON report, and the stored result of the last run.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::challenge::{Challenge, Opinion, Waiver};
use super::event::{LogEnd, Screen};
use super::failure::Failure;
use super::trace::Request;
use crate::sys::text;

/// The version of the JSON report's format.
const FORMAT: u32 = 1;
/// No run takes thirty years.
const MAX_SECONDS: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Error,
    Failed,
    Held,
    Partial,
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Flaky,
    Unproven,
    Blocked,
    Held,
    /// Left out of a selection.
    Skipped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub verdict: Verdict,
    pub exit_code: u8,
    /// Why it is not `done`, where the entries do not say.
    pub reason: Option<String>,
    /// Says what was judged without having been started from this code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown_code: Option<String>,
    pub fingerprint: Option<String>,
    pub base: Option<String>,
    pub checks: Vec<TaskReport>,
    pub services: Vec<TaskReport>,
    pub features: Vec<FeatureReport>,
    pub contract: Vec<Change>,
    pub notes: Vec<String>,
    pub seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskReport {
    pub name: String,
    pub status: Status,
    pub reused: bool,
    /// Why it ran, though it had passed before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    pub tests: Option<u64>,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<FailureReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FeatureReport {
    pub id: String,
    pub title: Option<String>,
    pub location: String,
    pub status: Status,
    pub evidence: Option<Evidence>,
    /// Its own path passed, even if a failed check withholds the evidence.
    pub path_passed: bool,
    #[serde(default)]
    pub criteria: Vec<CriterionReport>,
    #[serde(default)]
    pub challenges: Vec<Challenge>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<Waiver>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Opinion>,
    /// Present if its path or criteria are new since the base.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<PathChange>,
    /// These two are kept only for the HTML report.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<PathBuf>,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<FailureReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepReport {
    pub source: String,
    /// With its values filled in.
    #[serde(default)]
    pub sentence: String,
    /// `None` if it was not completed.
    pub seconds: Option<f64>,
    /// Of the moment at which it proved a criterion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<PathBuf>,
    /// In its place, the start of the body or the output that it checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub printed: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CriterionReport {
    pub text: String,
    /// The assertions that claim it.
    pub steps: Vec<usize>,
}

/// How a path differs from the one that was agreed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PathChange {
    /// The commit that it is compared with.
    pub since: String,
    /// There was no path then.
    pub is_first: bool,
    /// By number.
    pub added: Vec<usize>,
    /// As they were written.
    pub removed: Vec<String>,
}

/// Says that a path was walked against one tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence(String);

/// A failure in words, which are clean and masked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FailureReport {
    /// What the words were made from. It is not part of the format, so a report that was read back has none.
    #[serde(skip)]
    pub cause: Option<Failure>,
    /// Counted from 1, with flows written out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    pub message: String,
    /// `features.toml:LINE`
    pub location: String,
    /// The step or command that failed.
    pub source: String,
    pub screenshot: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outline: Vec<String>,
    /// The part of a long outline that bears on the failure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outline_excerpt: Vec<String>,
    /// Those of its path, less static files that loaded.
    pub requests: Vec<Request>,
    /// Kept only for the HTML report.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub screens: Vec<Screen>,
    /// Console output and network faults.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub console: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogEnd>,
}

/// A way in which the contract is weaker than at its base.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Change {
    pub subject: String,
    pub message: String,
    /// What an approval of exactly this change is stored under.
    pub id: String,
}

impl Change {
    pub fn subject_of_feature(id: &str) -> String {
        format!("feature {id}")
    }
}

impl Evidence {
    /// Only the judge calls this, and a test holds that.
    pub fn grant(how: &str) -> Self {
        Self(format!("E2E: {how}"))
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done | Self::Partial => 0,
            Self::Failed => 1,
            Self::Error => 2,
            Self::Held => 3,
        }
    }
}

impl Status {
    pub fn leaves_work(self) -> bool {
        matches!(self, Self::Failed | Self::Flaky | Self::Unproven | Self::Blocked)
    }
}

impl Report {
    /// Reads a JSON report.
    pub fn parse(json: &str) -> Result<Self> {
        let report: Self = serde_json::from_str(json)?;
        ensure!(
            report.format == FORMAT,
            "it has format {}, and this version of `verify` reads format {FORMAT}",
            report.format
        );
        let steps = report.features.iter().flat_map(|feature| &feature.steps).filter_map(|step| step.seconds);
        let tasks = report.checks.iter().chain(&report.services).map(|task| task.seconds);
        let features = report.features.iter().map(|feature| feature.seconds);
        for seconds in steps.chain(tasks).chain(features).chain([report.seconds]) {
            ensure!((0.0..MAX_SECONDS).contains(&seconds), "it says that something took {seconds:?} seconds");
        }
        Ok(report)
    }

    /// The ids of the features that have evidence.
    pub fn proven(&self) -> impl Iterator<Item = &String> {
        self.features.iter().filter(|feature| feature.evidence.is_some()).map(|feature| &feature.id)
    }

    pub fn statuses(&self) -> impl Iterator<Item = Status> {
        let tasks = self.checks.iter().chain(&self.services).map(|task| task.status);
        tasks.chain(self.features.iter().map(|feature| feature.status))
    }

    /// For a run that could not judge.
    pub fn error(message: &str) -> Self {
        Self {
            format: FORMAT,
            verdict: Verdict::Error,
            exit_code: Verdict::Error.exit_code(),
            reason: Some(text::clean(message)),
            unknown_code: None,
            fingerprint: None,
            base: None,
            checks: vec![],
            services: vec![],
            features: vec![],
            contract: vec![],
            notes: vec![],
            seconds: 0.0,
        }
    }
}
