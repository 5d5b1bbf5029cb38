//! The judge: a pure function from what happened to the verdict, and the only maker of evidence.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::event::{Ending, Event, Failure, Outcome, Subject};
use crate::manifest::Start;
use crate::manifest::step::Kind;
use crate::plan::proof::Proof;
use crate::plan::{Feature, Plan, Task};
use crate::text::{self, plural};

/// The version of the JSON report's format.
const FORMAT: u32 = 1;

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

/// Says that a path was walked against one tree. Only `judge` can make one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence(String);

/// What every report is made from. It is also the JSON report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub verdict: Verdict,
    pub exit_code: u8,
    /// Why it is not `done`, where the entries do not say.
    pub reason: Option<String>,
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
    pub tests: Option<u64>,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FeatureReport {
    pub id: String,
    pub title: Option<String>,
    pub location: String,
    pub status: Status,
    pub evidence: Option<Evidence>,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

/// A way in which the contract is weaker than at its base.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub subject: String,
    pub message: String,
}

/// What was decided about a feature before the run.
#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    /// It must pass this many walks.
    Walk(usize),
    Skip,
    Hold(String),
}

/// Everything that the verdict depends on.
pub struct Case<'a> {
    pub plan: &'a Plan,
    pub intents: &'a [Intent],
    pub events: &'a [Event],
    /// Some features were left out on purpose, or might have been.
    pub is_selection: bool,
    pub fingerprint: &'a str,
    /// Tracked files that would not stay as they were.
    pub unsettled: &'a [String],
    pub took: Duration,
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

impl std::fmt::Display for Evidence {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Report {
    /// For a run that could not judge.
    pub fn error(message: &str) -> Self {
        Self {
            format: FORMAT,
            verdict: Verdict::Error,
            exit_code: Verdict::Error.exit_code(),
            reason: Some(text::clean(message)),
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

struct Judge<'a> {
    case: &'a Case<'a>,
    endings: HashMap<Subject, Vec<&'a Ending>>,
}

pub fn judge(case: &Case) -> Report {
    let (plan, mut endings, mut notes) = (case.plan, HashMap::<_, Vec<_>>::new(), vec![]);
    for event in case.events {
        match event {
            Event::Ended(subject, ending) => endings.entry(*subject).or_default().push(&**ending),
            Event::Note(note) => notes.push(note.clone()),
            Event::Started(_) => {}
        }
    }
    let judge = Judge { case, endings };
    let checks: Vec<_> = (0..plan.checks.len()).map(|check| judge.task(Task::Check(check))).collect();
    let services: Vec<_> = (0..plan.services.len()).map(|service| judge.task(Task::Service(service))).collect();
    let features = judge.features(&checks, &services);
    let statuses =
        || checks.iter().chain(&services).map(|task| task.status).chain(features.iter().map(|feature| feature.status));
    let (verdict, reason) = if !case.unsettled.is_empty() {
        let files = text::excerpt(&case.unsettled.join(", "), 300);
        (
            Verdict::Failed,
            Some(format!("the code kept changing while it was judged: {files}; add what a run writes to .gitignore")),
        )
    } else if statuses().any(Status::leaves_work) {
        (Verdict::Failed, None)
    } else if statuses().any(|status| status == Status::Held) {
        (Verdict::Held, None)
    } else if let Some(why) = judge.why_partial(&features) {
        (Verdict::Partial, Some(why))
    } else {
        (Verdict::Done, None)
    };
    notes.extend(plan.left_out.iter().map(|why| format!("left out {why}")));
    let (fingerprint, seconds) = (Some(case.fingerprint.to_owned()), seconds(case.took));
    Report {
        verdict,
        exit_code: verdict.exit_code(),
        reason,
        fingerprint,
        checks,
        services,
        features,
        notes,
        seconds,
        ..Report::error("")
    }
}

fn seconds(took: Duration) -> f64 {
    (took.as_secs_f64() * 1000.0).round() / 1000.0
}

fn first_failure(endings: &[&Ending]) -> Option<Failure> {
    endings
        .iter()
        .find_map(|ending| if let Outcome::Failed(failure) = &ending.outcome { Some(failure.clone()) } else { None })
}

const NOT_REACHED: &str = "the run stopped before it";

impl Judge<'_> {
    fn endings(&self, subject: Subject) -> &[&Ending] {
        self.endings.get(&subject).map_or(&[], Vec::as_slice)
    }

    fn blocked_by(&self, blocker: Subject) -> String {
        let plan = self.case.plan;
        match blocker {
            Subject::Task(task @ Task::Check(_)) => format!("check `{}` did not pass", plan.name_of(task)),
            Subject::Task(task @ Task::Service(_)) => format!("service `{}` did not run", plan.name_of(task)),
            Subject::Feature(feature) => format!("it needs `{}`, which did not pass", plan.features[feature].id),
        }
    }

    fn task(&self, task: Task) -> TaskReport {
        let endings = self.endings(Subject::Task(task));
        let failure = first_failure(endings);
        let (status, reason) = match (endings.first().map(|ending| &ending.outcome), task) {
            _ if failure.is_some() => (Status::Failed, None),
            (Some(Outcome::Blocked(blocker)), _) => (Status::Blocked, Some(self.blocked_by(*blocker))),
            (Some(_), _) => (Status::Passed, None),
            (None, Task::Service(service)) if self.case.plan.services[service].fresh => {
                (Status::Skipped, Some("no path used it".into()))
            }
            (None, _) => (Status::Blocked, Some(NOT_REACHED.into())),
        };
        TaskReport {
            name: self.case.plan.name_of(task).to_owned(),
            reused: false,
            tests: endings.first().and_then(|ending| ending.details.tests),
            seconds: seconds(endings.iter().map(|ending| ending.took).sum()),
            status,
            reason,
            failure,
        }
    }

    fn features(&self, checks: &[TaskReport], services: &[TaskReport]) -> Vec<FeatureReport> {
        let plan = self.case.plan;
        let failed_check = checks.iter().position(|check| check.status == Status::Failed);
        let failed_check =
            failed_check.or_else(|| checks.iter().position(|check| check.status != Status::Passed)).map(Task::Check);
        let mut decided = vec![(Status::Skipped, None); plan.features.len()];
        for index in plan.walk_order.iter().copied() {
            let feature = &plan.features[index];
            let down = feature
                .services
                .iter()
                .copied()
                .find(|service| services[*service].status != Status::Passed)
                .map(Task::Service);
            let needed =
                |is_it: fn(Status) -> bool| feature.needs.iter().copied().find(|needed| is_it(decided[*needed].0));
            let blocker =
                failed_check.or(down).map(Subject::Task).or(needed(Status::leaves_work).map(Subject::Feature));
            decided[index] = self.status_of(index, blocker, needed(|status| status == Status::Held));
        }
        let report = |((index, feature), (status, reason)): ((usize, &Feature), (Status, Option<String>))| {
            let endings = self.endings(Subject::Feature(index));
            FeatureReport {
                id: feature.id.clone(),
                title: feature.title.as_deref().map(|title| text::excerpt(title, 300)),
                location: plan.location(feature.line),
                evidence: (status == Status::Passed).then(|| self.evidence(feature, endings.len())),
                seconds: seconds(endings.iter().map(|ending| ending.took).sum()),
                failure: first_failure(endings),
                status,
                reason,
            }
        };
        plan.features.iter().enumerate().zip(decided).map(report).collect()
    }

    /// The first rule that applies. `Passed` comes last, when nothing else can be said against it.
    fn status_of(&self, index: usize, blocker: Option<Subject>, held_need: Option<usize>) -> (Status, Option<String>) {
        let (feature, endings) = (&self.case.plan.features[index], self.endings(Subject::Feature(index)));
        let passes = endings.iter().filter(|ending| matches!(ending.outcome, Outcome::Passed)).count();
        let has_failed = endings.iter().any(|ending| matches!(ending.outcome, Outcome::Failed(_)));
        let stopped_by =
            endings.iter().find_map(|ending| if let Outcome::Blocked(by) = ending.outcome { Some(by) } else { None });
        let (status, reason) = match (&self.case.intents[index], feature.proof, held_need, blocker.or(stopped_by)) {
            (Intent::Skip, ..) => return (Status::Skipped, None),
            (Intent::Hold(why), ..) => (Status::Held, why.clone()),
            (_, Proof::NothingToGoOn, ..) => {
                (Status::Held, "it has neither steps nor criteria, so a person must say what is wanted".into())
            }
            (_, _, Some(needed), _) => {
                (Status::Held, format!("it needs `{}`, which is held", self.case.plan.features[needed].id))
            }
            (_, Proof::Lacking(lack), ..) => (Status::Unproven, lack.explain().into()),
            _ if has_failed && passes > 0 => (Status::Flaky, "it both passed and failed on this same code".into()),
            _ if has_failed => return (Status::Failed, None),
            (.., Some(blocker)) => (Status::Blocked, self.blocked_by(blocker)),
            _ if !self.case.unsettled.is_empty() => (Status::Blocked, "the code changed while it was walked".into()),
            (Intent::Walk(walks), Proof::Sound, None, None) if passes >= (*walks).max(1) => {
                return (Status::Passed, None);
            }
            _ => (Status::Blocked, NOT_REACHED.into()),
        };
        (status, Some(reason))
    }

    fn evidence(&self, feature: &Feature, walks: usize) -> Evidence {
        let has = |is_it: fn(&Kind) -> bool| feature.steps.iter().any(|bound| is_it(&bound.step.kind));
        let kinds = [
            ("browser", has(|kind| matches!(kind, Kind::Browser(_)))),
            ("http", has(|kind| matches!(kind, Kind::Http(_)))),
            ("command", has(|kind| matches!(kind, Kind::Run(_) | Kind::File(_)))),
        ];
        let kinds: Vec<_> = kinds.into_iter().filter_map(|(name, is_used)| is_used.then_some(name)).collect();
        let walks = if walks > 1 { format!(", {walks} walks") } else { String::new() };
        let tree: String = self.case.fingerprint.chars().take(8).collect();
        Evidence(format!("E2E: {}, {}{walks}, tree {tree}", kinds.join(" + "), plural(feature.steps.len(), "step")))
    }

    fn why_partial(&self, features: &[FeatureReport]) -> Option<String> {
        let plan = self.case.plan;
        if self.case.is_selection || features.iter().any(|feature| feature.evidence.is_none()) {
            return Some("only a selection was asked for".into());
        }
        if let Some(service) = plan.services.iter().find(|service| matches!(service.written.start, Start::Url(_))) {
            return Some(format!("service `{}` was already running, so its code is unknown", service.name()));
        }
        plan.features.iter().enumerate().find_map(|(index, feature)| {
            let address =
                self.endings(Subject::Feature(index)).iter().find_map(|ending| ending.details.foreign.as_ref())?;
            Some(format!("feature `{}` was walked at {address}, whose code is unknown", feature.id))
        })
    }
}

/// How often to walk each feature. One that is held, or that needs a held one, is not walked.
pub fn walks(plan: &Plan, intents: &[Intent]) -> Vec<usize> {
    let (mut walks, mut is_held) = (vec![0; intents.len()], vec![false; intents.len()]);
    for index in plan.walk_order.iter().copied() {
        let feature = &plan.features[index];
        let waits = feature.proof == Proof::NothingToGoOn || feature.needs.iter().any(|needed| is_held[*needed]);
        match intents[index] {
            Intent::Skip => {}
            Intent::Walk(count) if !waits => walks[index] = if feature.steps.is_empty() { 0 } else { count },
            _ => is_held[index] = true,
        }
    }
    walks
}
