use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::event::{Ending, Event, Outcome, Subject, Task};
use crate::model::failure::{CheckFailure, Failure};
use crate::model::report::{Change, FailureReport, Report, Status, Verdict};
use crate::model::trace::StepTrace;

const MANIFEST: &str = r#"
    check.build.run = "x"
    check.lint.run = "x"
    service.web.run = "x"
    feature = [
        { id = "a", steps = [{ get = "/", contains = "x" }, { get = "/", contains = "y" }] },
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
const ONE_WALK_EACH: &[Intent] = &[Intent::Walk(1), Intent::Walk(1), Intent::Walk(1)];

thread_local! {
    static SOUND: Plan = Plan::from_text(&MANIFEST.replace("LAST", r#"{ run = "app", stdout = "x" }"#));
    static UNPROVEN: Plan = Plan::from_text(&MANIFEST.replace("LAST", r#"{ run = "app" }"#));
}

fn case<'a>(plan: &'a Plan, intents: &'a [Intent], events: &'a [Event]) -> Case<'a> {
    Case {
        plan,
        intents,
        events,
        scrutiny: vec![Scrutiny::default(); 3].leak(),
        advise: |_, _| "weak".into(),
        tell: |_| String::new(),
        is_selection: false,
        fingerprint: "f",
        unsettled: &[],
        base: None,
        contract: &[],
        notes: &[],
        keeps_details: true,
        took: Duration::ZERO,
        describe: |_, _, details| FailureReport { cause: Some(details.failure.clone()), ..FailureReport::default() },
    }
}

fn ended(subject: Subject, outcome: Outcome) -> Event {
    Event::Ended(subject, Box::new(Ending::new(outcome, Duration::ZERO)))
}

fn failed() -> Outcome {
    Outcome::failed(Failure::Check(CheckFailure::RanNoTest), vec![])
}

/// Everything passes, and the steps of `a` are answered by these servers.
fn served_by(servers: [Option<&str>; 2]) -> Vec<Event> {
    let step = |(server, number): (Option<&str>, usize)| {
        let took = Duration::from_millis(250);
        let trace = StepTrace { number, took, foreign_server: server.map(str::to_owned), ..StepTrace::default() };
        Event::Step { feature: 0, trace: Box::new(trace) }
    };
    servers.into_iter().zip(1..).map(step).chain(SUBJECTS.map(|subject| ended(subject, Outcome::Passed))).collect()
}

fn judged(intents: &[Intent], events: &[Event]) -> Report {
    SOUND.with(|plan| judge(&case(plan, intents, events)))
}

#[test]
fn a_walk_is_foreign_only_if_all_of_its_content_is() {
    let other = Some("https://example.com");
    assert_eq!(judged(ONE_WALK_EACH, &served_by([other, None])).verdict, Verdict::Done);
    let report = judged(ONE_WALK_EACH, &served_by([other, other]));
    assert_eq!(report.verdict, Verdict::Partial);
    assert_eq!(report.reason.unwrap(), "feature `a` was walked at https://example.com, whose code is unknown");
    assert_eq!(merge(&[judged(ONE_WALK_EACH, &served_by([other, other]))]).verdict, Verdict::Failed);
}

#[test]
fn stored_events_give_the_same_report() {
    let mut events = served_by([None, None]);
    events.push(ended(Subject::Feature(2), failed()));
    let stored: Vec<Event> = serde_json::from_str(&serde_json::to_string(&events).unwrap()).unwrap();
    assert_eq!(stored, events);
    let report = judged(ONE_WALK_EACH, &stored);
    assert_eq!(report.features[0].steps[1].seconds, Some(0.25));
    assert_eq!(report.features[2].status, Status::Flaky);
}

#[test]
fn a_later_hold_takes_away_a_pass_and_hides_no_failure() {
    let mut events = served_by([None, None]);
    assert_eq!(with_later_holds(judged(ONE_WALK_EACH, &events), false).exit_code, 0);
    assert_eq!(with_later_holds(judged(ONE_WALK_EACH, &events), true).exit_code, 3);
    events.push(ended(SUBJECTS[1], failed()));
    assert_eq!(with_later_holds(judged(ONE_WALK_EACH, &events), true).exit_code, 1);
}

/// Mostly passes, so that `done` is reached often, and missed by one thing just as often.
fn outcomes() -> impl Strategy<Value = Vec<Vec<Outcome>>> {
    let outcome =
        prop_oneof![16 => Just(Outcome::Passed), 1 => Just(failed()), 1 => Just(Outcome::Blocked(SUBJECTS[0]))];
    prop::collection::vec(prop_oneof![1 => Just(vec![]), 12 => prop::collection::vec(outcome, 1..3)], 6)
}

fn intent() -> impl Strategy<Value = Intent> {
    prop_oneof![
        16 => Just(Intent::Walk(1)),
        2 => Just(Intent::Walk(2)),
        1 => Just(Intent::Skip),
        1 => Just(Intent::Hold("why".into())),
    ]
}

fn events_of(outcomes: &[Vec<Outcome>]) -> Vec<Event> {
    let endings = SUBJECTS.into_iter().zip(outcomes);
    endings.flat_map(|(subject, outcomes)| outcomes.iter().map(move |it| ended(subject, it.clone()))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        cases: 3000,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn done_means_that_everything_passed_and_nothing_else_does(
        outcomes in outcomes(),
        intents in prop::collection::vec(intent(), 3),
        flaws in prop::collection::vec(prop::bool::weighted(0.05), 4),
    ) {
        let events = events_of(&outcomes);
        let change = [Change { subject: "x".into(), message: "x".into(), id: "x".into() }];
        let file = ["x".to_owned()];
        let report = if flaws[0] { &UNPROVEN } else { &SOUND }.with(|plan| judge(&Case {
            contract: &change[..usize::from(flaws[1])],
            unsettled: &file[..usize::from(flaws[2])],
            is_selection: flaws[3],
            ..case(plan, &intents, &events)
        }));
        let all_passed = outcomes.iter().all(|all| !all.is_empty() && all.iter().all(|it| *it == Outcome::Passed));
        let is_walked = |(intent, walks): (&Intent, &Vec<_>)| matches!(intent, Intent::Walk(least) if walks.len() >= *least);
        let all_walked = intents.iter().zip(&outcomes[3..]).all(is_walked);
        prop_assert_eq!(report.verdict == Verdict::Done, all_passed && all_walked && !flaws.contains(&true));
        for feature in &report.features {
            prop_assert_eq!(feature.evidence.is_some(), feature.status == Status::Passed);
            prop_assert!(feature.evidence.is_some() || report.verdict != Verdict::Done);
            prop_assert!(feature.evidence.is_some() || feature.status == Status::Skipped || report.exit_code != 0);
        }
    }

    #[test]
    fn shards_end_as_one_run_would(outcomes in outcomes()) {
        let events = events_of(&outcomes);
        let first = judged(&[Intent::Walk(1), Intent::Walk(1), Intent::Skip], &events);
        let second = judged(&[Intent::Skip, Intent::Skip, Intent::Walk(1)], &events);
        prop_assert_eq!(merge(std::slice::from_ref(&first)).verdict, Verdict::Failed);
        prop_assert_eq!(merge(&[first, second]).verdict, judged(ONE_WALK_EACH, &events).verdict);
    }
}
