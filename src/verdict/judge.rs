//! The judge: a pure function from what happened to the report, and the only maker of evidence.

use std::time::Duration;

use serde_json::Value;

use super::endings::{Ended, Endings, History};
use super::ladder::{self, Objection};
use super::{Intent, Scrutiny, Weakness, given_up};
use crate::manifest::Start;
use crate::model::event::{Event, FailureDetails, Subject, Task};
use crate::model::report::{
    Change, CriterionReport, Evidence, FailureReport, FeatureReport, Report, Status, StepReport, TaskReport,
};
use crate::model::step::{self, Kind};
use crate::model::trace::{Shown, StepTrace};
use crate::plan::path::BoundStep;
use crate::plan::proof::{self, Proof};
use crate::plan::{Feature, Plan, criteria};
use crate::sys::text::{self, plural};

const MOST_WEAKNESSES: usize = 4;
const NOT_REACHED: &str = "the run stopped before it";

/// Everything that the verdict depends on.
pub struct Case<'a> {
    pub plan: &'a Plan,
    pub intents: &'a [Intent],
    pub events: &'a [Event],
    /// By feature.
    pub scrutiny: &'a [Scrutiny],
    /// Some features were left out on purpose, or might have been.
    pub is_selection: bool,
    pub fingerprint: &'a str,
    /// Tracked files that would not stay as they were.
    pub unsettled: &'a [String],
    pub base: Option<&'a str>,
    pub contract: &'a [Change],
    pub notes: &'a [String],
    pub keeps_details: bool,
    pub took: Duration,
    /// Puts a failure into words.
    pub describe: fn(&Plan, Subject, &FailureDetails) -> FailureReport,
    /// Likewise a weakness, with what to do about it, and a step with its values filled in.
    pub advise: fn(&Feature, &Weakness) -> String,
    pub tell: fn(&Value) -> String,
}

struct Judge<'a> {
    case: &'a Case<'a>,
    plan: &'a Plan,
    endings: Endings<'a>,
}

/// A status, and the reason for it where no failure gives one.
type Ruling = (Status, Option<String>);

pub fn judge(case: &Case) -> Report {
    let plan = case.plan;
    let judge = Judge { case, plan, endings: Endings::new(case.events) };
    let checks: Vec<_> = (0..plan.checks.len()).map(|check| judge.task(Task::Check(check))).collect();
    let services: Vec<_> = (0..plan.services.len()).map(|service| judge.task(Task::Service(service))).collect();
    let rulings = judge.rule_on_features(&checks, &services).into_iter().enumerate();
    let notes = judge.uncounted(&checks).chain(given_up::notes(plan, case.events)).chain(case.notes.iter().cloned());
    let report = Report {
        features: rulings.map(|(index, ruling)| judge.feature(index, ruling)).collect(),
        notes: notes.chain(plan.left_out_notes()).collect(),
        unknown_code: judge.unknown_code(),
        fingerprint: Some(case.fingerprint.to_owned()),
        base: case.base.map(str::to_owned),
        contract: case.contract.to_vec(),
        seconds: seconds(case.took),
        checks,
        services,
        ..Report::error("")
    };
    let kept_changing = (!case.unsettled.is_empty()).then(|| {
        let files = text::excerpt(&case.unsettled.join(", "), 300);
        format!("the code kept changing while it was judged: {files}; add what a run writes to .gitignore")
    });
    ladder::conclude(report, [kept_changing.map(Objection::Unsound), case.is_selection.then_some(Objection::Selection)])
}

fn seconds(took: Duration) -> f64 {
    (took.as_secs_f64() * 1000.0).round() / 1000.0
}

impl Judge<'_> {
    fn failure_of(&self, subject: Subject) -> Option<FailureReport> {
        self.endings.of(subject).failure().map(|details| (self.case.describe)(self.plan, subject, details))
    }

    fn blocked_by(&self, blocker: Subject) -> String {
        let plan = self.plan;
        match blocker {
            Subject::Task(task @ Task::Check(_)) => format!("check `{}` did not pass", plan.name_of(task)),
            Subject::Task(task @ Task::Service(_)) => format!("service `{}` was not up", plan.name_of(task)),
            Subject::Feature(feature) => format!("it needs `{}`, which did not pass", plan.features[feature].id),
        }
    }

    fn task(&self, task: Task) -> TaskReport {
        let history = self.endings.of(Subject::Task(task));
        let failure = self.failure_of(Subject::Task(task));
        let is_fresh = matches!(task, Task::Service(service) if self.plan.services[service].fresh);
        let (status, reason) = match history.blocker() {
            _ if failure.is_some() => (Status::Failed, None),
            Some(blocker) => (Status::Blocked, Some(self.blocked_by(blocker))),
            None if history.has_only_passed() => (Status::Passed, None),
            None if is_fresh => (Status::Skipped, Some("no path used it".into())),
            None => (Status::Blocked, Some(NOT_REACHED.into())),
        };
        TaskReport {
            name: self.plan.name_of(task).to_owned(),
            reused: history.endings().any(|ending| ending.details.reused),
            rerun: history.endings().find_map(|ending| ending.details.rerun.clone()),
            tests: history.endings().next().and_then(|ending| ending.details.tests),
            seconds: seconds(history.took()),
            status,
            reason,
            failure,
        }
    }

    /// A note for each test check that ran and passed, and gave no count.
    fn uncounted(&self, reports: &[TaskReport]) -> impl Iterator<Item = String> {
        let tests =
            self.plan.checks.iter().zip(reports).filter(|(check, _)| check.runs_tests).map(|(_, report)| report);
        let uncounted = tests.filter(|it| it.status == Status::Passed && !it.reused && it.tests.is_none());
        uncounted
            .map(|it| format!("check `{}` printed no test count that could be read, so it may have run none", it.name))
    }

    fn rule_on_features(&self, checks: &[TaskReport], services: &[TaskReport]) -> Vec<Ruling> {
        let failed_check = checks.iter().position(|check| check.status == Status::Failed);
        let unpassed_check = failed_check.or_else(|| checks.iter().position(|check| check.status != Status::Passed));
        // A fresh service is not started for a path that stands from an earlier, approved walk.
        let is_down = |service: &&usize| !matches!(services[**service].status, Status::Passed | Status::Skipped);
        let mut rulings = vec![(Status::Skipped, None); self.plan.features.len()];
        for index in self.plan.walk_order.iter().copied() {
            let feature = &self.plan.features[index];
            let needed = |is_it: fn(Status) -> bool| feature.needs.iter().copied().find(|it| is_it(rulings[*it].0));
            let down = feature.services.iter().find(is_down).copied().map(Task::Service);
            let task = unpassed_check.map(Task::Check).or(down).map(Subject::Task);
            let blocker = task.or(needed(Status::leaves_work).map(Subject::Feature));
            rulings[index] = self.rule_on(index, blocker, needed(|status| status == Status::Held));
        }
        rulings
    }

    /// The first rule that applies. `Passed` comes last, when nothing else can be said against it.
    fn rule_on(&self, index: usize, blocker: Option<Subject>, held_need: Option<usize>) -> Ruling {
        let because = |status, reason: &str| (status, Some(reason.to_owned()));
        let history = self.endings.of(Subject::Feature(index));
        let proof = self.plan.features[index].proof;
        let walks = match &self.case.intents[index] {
            Intent::Skip => return (Status::Skipped, None),
            Intent::Hold(why) => return because(Status::Held, why),
            Intent::Walk(walks) => (*walks).max(1),
            Intent::Stands => 0,
        };
        if proof == Proof::NothingToGoOn {
            return because(Status::Held, "it has neither steps nor criteria, so a person must say what is wanted");
        }
        if let Some(needed) = held_need {
            return because(Status::Held, &format!("it needs `{}`, which is held", self.plan.features[needed].id));
        }
        if let Proof::Lacking(lack) = proof {
            return because(Status::Unproven, lack.explain());
        }
        if history.failure().is_some() {
            return match history.passes() {
                0 => (Status::Failed, None),
                _ => because(Status::Flaky, "it both passed and failed on this same code"),
            };
        }
        let feature = &self.plan.features[index];
        let scrutiny = &self.case.scrutiny[index];
        let weaknesses = scrutiny.weaknesses(self.plan, feature, history.passed_walk());
        if !weaknesses.is_empty() {
            let advice: Vec<_> =
                weaknesses.iter().take(MOST_WEAKNESSES).map(|it| (self.case.advise)(feature, it)).collect();
            // More work on a path that nobody has agreed to would not finish it.
            let subject = Change::subject_of_feature(&feature.id);
            let awaits_approval = self.case.contract.iter().any(|change| change.subject == subject);
            return because(if awaits_approval { Status::Held } else { Status::Unproven }, &advice.join("\n"));
        }
        if let Some(blocker) = blocker.or(history.blocker()) {
            return because(Status::Blocked, &self.blocked_by(blocker));
        }
        if !self.case.unsettled.is_empty() {
            return because(Status::Blocked, "the code changed while it was walked");
        }
        if history.passes() < walks || scrutiny.awaits_challenges || scrutiny.awaits_review {
            return because(Status::Blocked, NOT_REACHED);
        }
        (Status::Passed, None)
    }

    fn feature(&self, index: usize, (status, reason): Ruling) -> FeatureReport {
        let feature = &self.plan.features[index];
        let history = self.endings.of(Subject::Feature(index));
        let scrutiny = &self.case.scrutiny[index];
        let criterion = |(text, steps): (&String, _)| CriterionReport { text: text::clean(text), steps };
        let is_only_blocked = status == Status::Blocked && feature.proof == Proof::Sound && history.has_only_passed();
        FeatureReport {
            id: feature.id.clone(),
            title: feature.title.as_deref().map(|title| text::excerpt(title, 300)),
            location: self.plan.location(feature.line),
            evidence: (status == Status::Passed).then(|| self.evidence(feature, scrutiny, history.0.len())),
            criteria: feature.criteria.iter().zip(criteria::claims(feature)).map(criterion).collect(),
            challenges: scrutiny.challenges.clone(),
            waived: feature.waive.iter().copied().collect(),
            review: scrutiny.review.clone(),
            changed: scrutiny.change.clone(),
            seconds: seconds(history.took()),
            failure: self.failure_of(Subject::Feature(index)),
            path_passed: status == Status::Passed || is_only_blocked,
            steps: if self.case.keeps_details { steps(feature, history, self.case.tell) } else { vec![] },
            screenshot: history.endings().next_back().and_then(|ending| ending.details.scene.screenshot.clone()),
            status,
            reason,
        }
    }

    fn evidence(&self, feature: &Feature, scrutiny: &Scrutiny, walks: usize) -> Evidence {
        let has = |is_it: fn(&Kind) -> bool| feature.steps.iter().any(|bound| is_it(&bound.step.kind));
        let kinds = [
            ("browser", has(|kind| matches!(kind, Kind::Browser(step) if !step.only_sets_cookies()))),
            ("terminal", has(|kind| matches!(kind, Kind::Terminal(_)))),
            ("http", has(|kind| matches!(kind, Kind::Http(_)))),
            ("command", has(|kind| matches!(kind, Kind::Run(_) | Kind::File(_)))),
            ("mail", has(|kind| matches!(kind, Kind::Mail(_)))),
        ];
        let kinds: Vec<_> = kinds.into_iter().filter_map(|(name, is_used)| is_used.then_some(name)).collect();
        let tree: String = self.case.fingerprint.chars().take(8).collect();
        let mut parts = vec![kinds.join(" + "), plural(feature.steps.len(), "step")];
        parts.extend((walks > 1).then(|| format!("{walks} walks")));
        parts.extend(scrutiny.summary(feature));
        Evidence::grant(&format!("{}, tree {tree}", parts.join(", ")))
    }

    fn unknown_code(&self) -> Option<String> {
        if let Some(service) = self.plan.services.iter().find(|service| matches!(service.written.start, Start::Url(_)))
        {
            return Some(format!("service `{}` was already running, so its code is unknown", service.name()));
        }
        self.plan.features.iter().enumerate().find_map(|(index, feature)| {
            let walks = self.endings.of(Subject::Feature(index)).0;
            let server = walks.iter().find_map(|walk| foreign_server(feature, walk))?;
            Some(format!("feature `{}` was walked at {server}, whose code is unknown", feature.id))
        })
    }
}

/// The steps of the path that passed in this walk.
fn passed_steps<'a>(feature: &'a Feature, walk: &'a Ended) -> impl Iterator<Item = (&'a BoundStep, &'a StepTrace)> {
    feature.steps.iter().zip(walk.steps.iter().copied()).take_while(|(_, trace)| trace.failure.is_none())
}

/// The last one, if all the content that the walk asserted came from servers that the run did not start.
fn foreign_server<'a>(feature: &'a Feature, walk: &'a Ended) -> Option<&'a String> {
    let assertions = passed_steps(feature, walk).filter(|(bound, _)| proof::asserts_content(&bound.step));
    assertions.map(|(_, trace)| trace.foreign_server.as_ref()).collect::<Option<Vec<_>>>()?.pop()
}

/// With the times of the first walk that failed, or else of the last.
fn steps(feature: &Feature, history: History, tell: fn(&Value) -> String) -> Vec<StepReport> {
    let shown = history.0.iter().find(|walk| walk.ending.failure().is_some()).or(history.0.last());
    let report = |(index, bound): (usize, &BoundStep)| {
        let trace = shown.and_then(|walk| walk.steps.get(index));
        StepReport {
            source: text::excerpt(&step::inline(&bound.step.written), 300),
            sentence: tell(&trace.and_then(|trace| trace.filled.clone()).unwrap_or_else(|| bound.keys())),
            seconds: trace.filter(|trace| trace.failure.is_none()).map(|trace| seconds(trace.took)),
            screenshot: trace.and_then(|trace| trace.screenshot.clone()),
            printed: trace.and_then(|trace| match &trace.shown {
                Some(Shown::Text(printed)) => Some(text::start_of(printed)),
                _ => None,
            }),
        }
    };
    feature.steps.iter().enumerate().map(report).collect()
}
