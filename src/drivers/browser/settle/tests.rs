use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::rules::Decision::{GaveUp, GoOn, Wait};
use super::rules::{self, Call, Calm, Decision, Observation, OpenRequest, Pending, Role, Spent};
use crate::drivers::browser::traffic::{Request, Traffic};
use crate::drivers::browser::transport::Resource;

const LIMIT: Duration = Duration::from_secs(5);

/// Milliseconds after settling began.
fn at(millis: u64) -> Instant {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    *START + Duration::from_millis(millis)
}

fn call(method: &str, path: &str) -> Call {
    Call { method: method.into(), url: format!("http://app{path}") }
}

fn open(role: Role, started: u64) -> OpenRequest {
    OpenRequest { id: format!("{role:?}"), call: call("GET", "/"), role, since: at(started) }
}

fn quiet() -> Observation {
    Observation::default()
}

fn with_requests(requests: &[OpenRequest]) -> Observation {
    Observation { requests: requests.into(), ..quiet() }
}

fn decide(seen: &Observation, now: u64) -> Decision {
    rules::decide(seen, Calm::Soon, LIMIT, Spent::nothing(at(0)), at(now))
}

#[test]
fn each_thing_is_waited_for_until_its_own_limit_and_then_given_up_by_name() {
    let request = |role| (with_requests(&[open(role, 0)]), Pending::Request(open(role, 0)));
    let unannounced = Observation { unannounced: vec![call("GET", "/")], ..quiet() };
    for (limit, (seen, pending)) in [
        (2000, request(Role::Other)),
        (5000, request(Role::Read)),
        (250, request(Role::LongPoll)),
        (10_000, request(Role::Write)),
        (10_000, request(Role::Code)),
        (5000, (unannounced, Pending::Unannounced(call("GET", "/")))),
        (2000, (Observation { timers: 1, ..quiet() }, Pending::Timers)),
        (2000, (Observation { loading_since: Some(at(0)), ..quiet() }, Pending::Loading)),
    ] {
        assert_eq!(decide(&seen, limit - 1), Wait(pending.clone()));
        assert_eq!(decide(&seen, limit), GaveUp(pending));
    }
}

#[test]
fn what_is_decided_when_things_come_together() {
    let write = open(Role::Write, 0);
    let late = open(Role::Other, 1900);
    let calls = |count| Observation { calls: vec![(call("GET", "/feed"), count)], ..quiet() };
    let table = [
        ("nothing to wait for", quiet(), 0, GoOn),
        ("a quiet page is never given up on", quiet(), 60_000, GoOn),
        ("a request has just ended", Observation { is_stale: true, ..quiet() }, 0, Wait(Pending::FollowUp)),
        ("a navigation", Observation { is_navigating: true, timers: 1, ..quiet() }, 3000, Wait(Pending::Navigation)),
        ("a request has its own clock", with_requests(std::slice::from_ref(&late)), 3800, Wait(Pending::Request(late))),
        (
            "timers are not given up on while a request may still set one",
            Observation { timers: 1, ..with_requests(std::slice::from_ref(&write)) },
            4000,
            Wait(Pending::Request(write.clone())),
        ),
        (
            "a long poll is given up on beside a write",
            with_requests(&[write, open(Role::Other, 0)]),
            2000,
            GaveUp(Pending::Request(open(Role::Other, 0))),
        ),
        ("three quick calls are not yet polling", calls(3), 1999, GoOn),
        ("six writes are a batch", Observation { calls: vec![(call("POST", "/"), 6)], ..quiet() }, 5000, GoOn),
        ("two calls never are", calls(2), 5000, GoOn),
        ("three are, after two seconds", calls(3), 2000, GaveUp(Pending::Polling(call("GET", "/feed")))),
        (
            "a chain of requests ends too",
            with_requests(&[open(Role::Other, 14_900)]),
            15_000,
            GaveUp(Pending::Everything),
        ),
        (
            "but not while a write may yet turn out to be a fault",
            with_requests(&[open(Role::Write, 14_900)]),
            15_000,
            Wait(Pending::Request(open(Role::Write, 14_900))),
        ),
    ];
    for (name, seen, now, decision) in table {
        assert_eq!(decide(&seen, now), decision, "{name}");
    }
}

#[test]
fn timers_have_their_own_time_which_counts_what_the_clock_was_moved_by() {
    let seen = Observation { timers: 1, ..quiet() };
    let after_a_write = Spent { quiet_since: at(2500), ..Spent::nothing(at(0)) };
    let hurried = Spent { hurried_in_quiet: Duration::from_secs(4), ..Spent::nothing(at(0)) };
    for (name, calm, spent, now, decision) in [
        ("after a slow write", Calm::Soon, after_a_write, 3000, Wait(Pending::Timers)),
        ("hurried", Calm::Soon, hurried, 10, GaveUp(Pending::Timers)),
        ("hurried on leaving", Calm::Late, hurried, 10, Wait(Pending::Timers)),
    ] {
        assert_eq!(rules::decide(&seen, calm, LIMIT, spent, at(now)), decision, "{name}");
    }
}

#[test]
fn hurried_retries_are_not_taken_for_polling() {
    let spent = Spent { hurried: Duration::from_secs(7), ..Spent::nothing(at(0)) };
    let decide = |count| {
        let seen = Observation { calls: vec![(call("GET", "/"), count)], ..quiet() };
        rules::decide(&seen, Calm::Late, LIMIT, spent, at(50))
    };
    assert_eq!(decide(4), GoOn);
    assert_eq!(decide(8), GaveUp(Pending::Polling(call("GET", "/"))));
}

#[test]
fn the_clock_is_never_moved_while_a_request_is_in_flight_or_may_be() {
    let timers = || Observation { timers: 1, ..quiet() };
    assert!(rules::may_hurry(&timers(), &Pending::Timers));
    assert!(!rules::may_hurry(&Observation { has_unanswered: true, ..timers() }, &Pending::Timers));
    assert!(!rules::may_hurry(&Observation { is_stale: true, ..timers() }, &Pending::Timers));
    assert!(!rules::may_hurry(&timers(), &Pending::Loading));
}

#[test]
fn loading_is_timed_from_the_document_and_not_from_the_step() {
    let seen = Observation { loading_since: Some(at(0)), ..quiet() };
    assert_eq!(rules::decide(&seen, Calm::Soon, LIMIT, Spent::nothing(at(1990)), at(2000)), GaveUp(Pending::Loading));
}

fn request(method: &str, path: &str) -> Request {
    Request {
        frame: "tab".into(),
        call: call(method, path),
        kind: Resource::Other,
        status: None,
        is_own: true,
        is_write: false,
        is_direct: false,
        step: 1,
        started: at(0),
        answered: None,
        is_background: false,
    }
}

/// What the request is to the rules, if they see it at all.
fn role_in(traffic: &mut Traffic, request: Request) -> Option<Role> {
    traffic.begin("new".into(), request);
    let role = traffic.open_requests(&[]).iter().find(|open| open.id == "new").map(|open| open.role);
    traffic.forget(|open| !open.is_background);
    role
}

#[test]
fn a_request_is_worth_more_the_more_it_is_the_paths_own() {
    let write = || Request { is_write: true, ..request("POST", "/") };
    for (name, request, role) in [
        ("a save", write(), Some(Role::Write)),
        ("another host's", Request { is_own: false, ..write() }, Some(Role::Other)),
        ("a save whose answer has begun", Request { status: Some(200), ..write() }, Some(Role::Read)),
        ("what the page asks for", request("GET", "/"), Some(Role::Read)),
        ("a script", Request { kind: Resource::Script, ..request("GET", "/") }, Some(Role::Code)),
        ("an event stream", Request { kind: Resource::Stream, ..request("GET", "/") }, None),
    ] {
        assert_eq!(role_in(&mut Traffic::default(), request), role, "{name}");
    }
}

#[test]
fn a_long_poll_costs_one_wait_and_a_request_that_was_only_slow_is_waited_for_again() {
    let mut traffic = Traffic::default();
    traffic.begin("1".into(), request("GET", "/poll?after=1"));
    traffic.take_for_a_long_poll(&call("GET", "/poll?after=1"), Some("1"));
    assert_eq!(traffic.open_requests(&[]), []);
    traffic.end("1", true);
    assert_eq!(role_in(&mut traffic, request("GET", "/poll?after=2")), None);
    traffic.end("new", true);
    traffic.begin_action();
    assert_eq!(role_in(&mut traffic, request("GET", "/poll?after=3")), Some(Role::LongPoll));
    assert_eq!(role_in(&mut traffic, Request { is_direct: true, ..request("GET", "/poll?after=4") }), Some(Role::Read));
}

#[test]
fn a_long_poll_is_known_to_the_runs_other_paths_whatever_their_port() {
    let mut first = Traffic::default();
    first.begin("1".into(), request("GET", "/poll"));
    first.take_for_a_long_poll(&call("GET", "/poll"), Some("1"));
    let mut second = Traffic::default();
    second.of_the_run = first.of_the_run.clone();
    assert_eq!(role_in(&mut second, request("GET", ":81/poll")), Some(Role::LongPoll));
    assert_eq!(role_in(&mut second, request("GET", ":81/list")), Some(Role::Read));
}

#[test]
fn only_a_write_to_an_endpoint_that_was_not_missing_all_along_is_news() {
    let mut traffic = Traffic::default();
    let write = |path| Request { is_write: true, ..request("POST", path) };
    assert!(traffic.was_missing_all_along(&request("POST", "/beat")));
    assert!(traffic.was_missing_all_along(&write("/beat")));
    assert!(traffic.was_missing_all_along(&request("GET", "/notes")));
    assert!(!traffic.was_missing_all_along(&write("/notes")));
}

#[test]
fn a_polled_endpoint_is_still_waited_for_when_an_action_calls_it() {
    let mut traffic = Traffic::default();
    traffic.take_for_polling(&call("GET", "/feed?at=1"));
    assert_eq!(role_in(&mut traffic, request("GET", "/feed?at=2")), None);
    assert_eq!(role_in(&mut traffic, Request { is_direct: true, ..request("GET", "/feed?at=3") }), Some(Role::Read));
    assert_eq!(traffic.calls(), []);
}

#[test]
fn each_request_is_traced_once_with_the_step_that_began_it() {
    let mut traffic = Traffic::default();
    for (id, step) in [("answered", 1), ("failed", 2), ("open", 3)] {
        traffic.begin(id.into(), Request { step, ..request("GET", "/") });
    }
    traffic.answer("answered", 201, "");
    traffic.end("answered", true);
    traffic.end("failed", false);
    let mut take = |is_the_end| -> Vec<_> {
        traffic.take_requests(is_the_end, at(0)).iter().map(|request| (request.step, request.status)).collect()
    };
    assert_eq!(take(false), [(1, Some(201)), (2, None)]);
    assert_eq!(take(true), [(3, None)]);
}
