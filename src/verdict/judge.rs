//! The judge: a pure function from what happened to the verdict, and the only maker of evidence.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Change, FeatureReport, Report, Status, StepReport, TaskReport, Verdict};
use crate::event::{Ending, Event, Failure, Outcome, Subject};
use crate::manifest::Start;
use crate::manifest::step::{self, Kind};
use crate::plan::proof::Proof;
use crate::plan::{Feature, Plan, Task};
use crate::text::{self, plural};

/// Says that a path was walked against one tree. Only `judge` can make one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence(String);

impl std::fmt::Display for Evidence {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// What was decided about a feature before the run.
#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    /// It must pass this many walks.
    Walk(usize),
    /// A person allowed one walk, and it passed on this very code.
    Stands,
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
    pub base: Option<&'a str>,
    pub contract: &'a [Change],
    pub keeps_details: bool,
    pub took: Duration,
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
            Event::Started(_) | Event::Waiting(_) => {}
        }
    }
    let judge = Judge { case, endings };
    let checks: Vec<_> = (0..plan.checks.len()).map(|check| judge.task(Task::Check(check))).collect();
    let services: Vec<_> = (0..plan.services.len()).map(|service| judge.task(Task::Service(service))).collect();
    let features = judge.features(&checks, &services);
    let statuses =
        || checks.iter().chain(&services).map(|task| task.status).chain(features.iter().map(|feature| feature.status));
    let unknown_code = judge.unknown_code();
    let (verdict, reason) = if !case.unsettled.is_empty() {
        let files = text::excerpt(&case.unsettled.join(", "), 300);
        (
            Verdict::Failed,
            Some(format!("the code kept changing while it was judged: {files}; add what a run writes to .gitignore")),
        )
    } else if statuses().any(Status::leaves_work) {
        (Verdict::Failed, None)
    } else if statuses().any(|status| status == Status::Held) || !case.contract.is_empty() {
        let reason = "the contract is weaker than at its base; undo that, or have a person run `verify approve`";
        (Verdict::Held, (!case.contract.is_empty()).then(|| reason.into()))
    } else if case.is_selection || features.iter().any(|feature| feature.evidence.is_none()) {
        (Verdict::Partial, Some("only a selection was asked for".into()))
    } else if unknown_code.is_some() {
        (Verdict::Partial, unknown_code.clone())
    } else {
        (Verdict::Done, None)
    };
    notes.extend(plan.left_out_notes());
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
        unknown_code,
        base: case.base.map(str::to_owned),
        contract: case.contract.to_vec(),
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

fn has_only_passed(endings: &[&Ending]) -> bool {
    !endings.is_empty() && endings.iter().all(|ending| matches!(ending.outcome, Outcome::Passed))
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
            Subject::Task(task @ Task::Service(_)) => format!("service `{}` was not up", plan.name_of(task)),
            Subject::Feature(feature) => format!("it needs `{}`, which did not pass", plan.features[feature].id),
        }
    }

    fn task(&self, task: Task) -> TaskReport {
        let endings = self.endings(Subject::Task(task));
        let failure = first_failure(endings);
        let worst = endings.iter().find(|ending| !matches!(ending.outcome, Outcome::Passed)).or(endings.first());
        let (status, reason) = match (worst.map(|ending| &ending.outcome), task) {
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
            reused: endings.iter().any(|ending| ending.details.reused),
            rerun: endings.iter().find_map(|ending| ending.details.rerun.clone()),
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
                // A fresh service is not started for a path that stands from an earlier, approved walk.
                .find(|service| !matches!(services[*service].status, Status::Passed | Status::Skipped))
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
                path_passed: status == Status::Passed
                    || (status == Status::Blocked && feature.proof == Proof::Sound && has_only_passed(endings)),
                steps: self.steps(feature, endings),
                screenshot: endings.last().and_then(|ending| ending.details.screenshot.clone()),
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
            (Intent::Stands, Proof::Sound, None, None) => return (Status::Passed, None),
            _ => (Status::Blocked, NOT_REACHED.into()),
        };
        (status, Some(reason))
    }

    fn steps(&self, feature: &Feature, endings: &[&Ending]) -> Vec<StepReport> {
        let shown = endings.iter().find(|ending| matches!(ending.outcome, Outcome::Failed(_))).or(endings.last());
        let report = |(index, bound): (usize, &crate::plan::path::BoundStep)| StepReport {
            source: text::excerpt(&step::inline(&bound.step.written), 300),
            seconds: shown.and_then(|ending| ending.details.steps.get(index)).copied().map(seconds),
        };
        feature.steps.iter().enumerate().filter(|_| self.case.keeps_details).map(report).collect()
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

    fn unknown_code(&self) -> Option<String> {
        let plan = self.case.plan;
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
            Intent::Stands if !waits => {}
            Intent::Walk(count) if !waits => walks[index] = if feature.steps.is_empty() { 0 } else { count },
            _ => is_held[index] = true,
        }
    }
    walks
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MANIFEST: &str = r#"
        check.build.run = "x"
        check.lint.run = "x"
        service.web.run = "x"
        feature = [
            { id = "a", steps = [{ get = "/", contains = "x" }] },
            { id = "b", needs = ["a"], steps = [{ run = "app", stdout = "x" }] },
            { id = "c", steps = [LAST] },
        ]"#;
    const SUBJECTS: [Subject; 6] = [
        Subject::Task(Task::Check(0)),
        Subject::Task(Task::Check(1)),
        Subject::Task(Task::Service(0)),
        Subject::Feature(0),
        Subject::Feature(1),
        Subject::Feature(2),
    ];

    /// Mostly passes, so that `done` is reached often, and missed by one thing just as often.
    fn endings() -> impl Strategy<Value = Vec<Outcome>> {
        let outcome = prop_oneof![16 => Just(Outcome::Passed), 1 => Just(Outcome::Failed(Failure::default())), 1 => Just(Outcome::Blocked(SUBJECTS[0]))];
        prop_oneof![1 => Just(vec![]), 12 => prop::collection::vec(outcome, 1..3)]
    }

    fn intent() -> impl Strategy<Value = Intent> {
        prop_oneof![16 => Just(Intent::Walk(1)), 2 => Just(Intent::Walk(2)), 1 => Just(Intent::Skip), 1 => Just(Intent::Hold("why".into()))]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 3000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn done_means_that_everything_passed_and_nothing_else_does(
            outcomes in prop::collection::vec(endings(), 6),
            intents in prop::collection::vec(intent(), 3),
            flaws in prop::collection::vec(prop::bool::weighted(0.05), 4),
        ) {
            thread_local!(static PLANS: [Plan; 2] = [r#"{ run = "app", stdout = "x" }"#, r#"{ run = "app" }"#].map(|last| Plan::from_text(&MANIFEST.replace("LAST", last))));
            let ended = |(subject, outcomes): (Subject, &Vec<Outcome>)| -> Vec<_> {
                outcomes.iter().map(|outcome| Event::Ended(subject, Box::new(Ending::new(outcome.clone(), Duration::ZERO)))).collect()
            };
            let events: Vec<_> = SUBJECTS.into_iter().zip(&outcomes).flat_map(ended).collect();
            let (change, file) = ([Change { subject: "x".into(), message: "x".into(), id: "x".into() }], ["x".to_owned()]);
            let (contract, unsettled) = (&change[..usize::from(flaws[0])], &file[..usize::from(flaws[1])]);
            let report = PLANS.with(|plans| {
                let (plan, took) = (&plans[usize::from(flaws[2])], Duration::ZERO);
                judge(&Case { plan, intents: &intents, events: &events, is_selection: flaws[3], fingerprint: "f", unsettled, base: None, contract, keeps_details: false, took })
            });
            let all_passed = outcomes.iter().all(|outcomes| !outcomes.is_empty() && outcomes.iter().all(|it| matches!(it, Outcome::Passed)));
            let all_walked = intents.iter().zip(&outcomes[3..]).all(|(intent, walks)| matches!(intent, Intent::Walk(least) if walks.len() >= *least));
            prop_assert_eq!(report.verdict == Verdict::Done, all_passed && all_walked && !flaws.contains(&true));
            for feature in &report.features {
                prop_assert_eq!(feature.evidence.is_some(), feature.status == Status::Passed);
                prop_assert!(feature.evidence.is_some() || report.verdict != Verdict::Done);
                prop_assert!(feature.evidence.is_some() || feature.status == Status::Skipped || report.exit_code != 0);
            }
        }
    }
}
