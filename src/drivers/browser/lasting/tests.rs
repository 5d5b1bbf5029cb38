use super::rules::Kind::{Absence, Address, Presence};
use super::rules::{Cause, Drawn, Kind, Lapse, Mark, Passed, blame};
use crate::model::failure::Ender::{Answer, Departure, Refusal, Script};

/// The action comes at 1000.
fn passed(kind: Kind, added_at: f64, seen_at: f64) -> Passed {
    Passed { kind, mark: Mark { seen_at, added_at, changed_at: added_at, acted_at: 1000.0 }, was_false: false }
}

fn input(waited: f64) -> Cause {
    Cause { at: 1001.0, by_action: true, waited, ..Cause::default() }
}

fn answer(at: f64, waited: f64) -> Cause {
    Cause { at, is_answer: true, ..input(waited) }
}

fn refusal(at: f64, waited: f64) -> Cause {
    Cause { is_refusal: true, ..answer(at, waited) }
}

fn here(cause: Cause) -> Lapse {
    Lapse { cause: Some(cause), has_moved: false }
}

fn away(cause: Cause) -> Lapse {
    Lapse { cause: Some(cause), has_moved: true }
}

#[test]
fn a_timer_may_take_away_what_an_answer_may_not() {
    let new = passed(Presence, 1010.0, 1020.0);
    let old = passed(Presence, 5.0, 1020.0);
    let after_a_timer = |cause| Cause { earlier: 800.0, ..cause };
    let drawing =
        |at| Cause { waited: 9000.0, draws: Some(Drawn { at, is_refusal: true, waited: 0.0 }), ..Cause::default() };
    for (name, own, lapse, ender) in [
        ("a toast", new, here(input(700.0)), None),
        ("a toast that an answer showed", new, here(answer(1005.0, 300.0)), None),
        ("a toast about a refusal", new, here(refusal(1005.0, 3000.0)), None),
        ("a toast that stays until the save is done", new, here(answer(1400.0, 2000.0)), None),
        ("a toast that fades by its styles", new, Lapse::default(), None),
        ("a flicker", new, here(input(20.0)), Some(Script)),
        ("a rollback", new, here(refusal(1400.0, 0.0)), Some(Refusal)),
        ("a rollback that takes its time", new, here(refusal(1400.0, 2000.0)), Some(Refusal)),
        ("a rollback that a loop draws", new, here(drawing(1400.0)), Some(Refusal)),
        ("a toast about a refusal, which a loop sweeps up", new, here(drawing(1005.0)), None),
        ("a list that is fetched again", new, here(answer(1400.0, 300.0)), Some(Answer)),
        ("a list that is polled", new, here(after_a_timer(answer(1900.0, 0.0))), Some(Answer)),
        ("a delayed redirect", new, away(input(600.0)), None),
        ("a delayed redirect by a router", new, away(after_a_timer(answer(1900.0, 0.0))), None),
        ("being thrown out", new, away(answer(1400.0, 0.0)), Some(Answer)),
        ("being thrown out later", new, away(after_a_timer(refusal(1900.0, 0.0))), Some(Refusal)),
        ("a row that the action fades out", old, here(input(300.0)), Some(Script)),
        ("a form that closes after a while", old, here(input(1500.0)), None),
        ("a heading, before a delayed redirect", old, away(input(600.0)), None),
        ("a toast of an earlier action", old, here(Cause { at: 4.0, ..input(700.0) }), None),
        ("an address that the action leaves", passed(Address, 5.0, 1020.0), away(input(600.0)), Some(Script)),
        ("an error that a timer brings", passed(Absence, 0.0, 1020.0), here(input(1500.0)), Some(Script)),
        ("an absence, before a delayed redirect", passed(Absence, 0.0, 1020.0), away(input(1500.0)), None),
    ] {
        assert_eq!(blame(&own, &[], Some(lapse)), ender, "{name}");
    }
}

#[test]
fn an_assertion_may_give_way_only_to_one_that_was_false_until_then() {
    let own = passed(Presence, 1010.0, 1020.0);
    let awaited = |kind| Passed { was_false: true, ..passed(kind, 0.0, 1410.0) };
    for (name, later, lapse, ender) in [
        ("a result", awaited(Presence), Some(here(answer(1400.0, 0.0))), None),
        (
            "a result that came between two looks",
            passed(Presence, 1022.0, 1025.0),
            Some(here(answer(1021.0, 0.0))),
            None,
        ),
        ("an error that was expected", awaited(Presence), Some(here(refusal(1400.0, 0.0))), None),
        ("a spinner that leaves", awaited(Absence), Some(here(answer(1400.0, 0.0))), None),
        ("the next page", awaited(Address), None, None),
        (
            "a heading that was there all along",
            passed(Presence, 5.0, 1025.0),
            Some(here(answer(1021.0, 0.0))),
            Some(Answer),
        ),
        ("a result, and a rollback after it", awaited(Presence), Some(here(refusal(1800.0, 0.0))), Some(Refusal)),
        ("a spinner that leaves with a rollback", awaited(Absence), Some(here(refusal(1400.0, 0.0))), Some(Refusal)),
        ("a page that left without a word", passed(Presence, 5.0, 1025.0), None, Some(Departure)),
    ] {
        assert_eq!(blame(&own, &[later], lapse), ender, "{name}");
    }
}
