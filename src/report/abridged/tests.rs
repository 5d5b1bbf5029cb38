use std::time::Duration;

use super::*;
use crate::model::event::Standouts;
use crate::model::failure::{Failure, PageFailure, Unmet};
use crate::model::page::{Found, Miss, Outline, OutlineLine};
use crate::model::target::{Query, Sought, Target};
use crate::model::text::Wanted;
use crate::model::trace::Request;
use crate::report::wording;

fn line(role: &str, text: &str) -> OutlineLine {
    OutlineLine { role: role.into(), text: text.into(), ..OutlineLine::default() }
}

/// A hundred rows, with `extra` in their midst.
fn orders(extra: &[OutlineLine]) -> Outline {
    let row = |number| [line("", &format!("Order {number}")), line("img", ""), line("link", &format!("Edit {number}"))];
    let mut lines = vec![line("heading", "Orders")];
    lines.extend((0..50).flat_map(row).chain(extra.iter().cloned()).chain((50..100).flat_map(row)));
    Outline { url: "http://shop/".into(), title: "Shop".into(), lines }
}

fn words(text: &str) -> Sought {
    Target::Words(Wanted::Plain(text.into()))
}

fn not_seen(target: Sought, miss: Option<Miss>) -> Failure {
    let unmet = Unmet::Count { expected: None, found: Found { miss, ..Found::default() } };
    PageFailure::NotSeen { target, limit: Duration::ZERO, unmet }.into()
}

fn request(step: usize, method: &str, path: &str, status: Option<u16>) -> Request {
    Request { step, method: method.into(), url: format!("http://shop{path}"), status, ..Request::default() }
}

#[test]
fn an_excerpt_has_the_lines_that_bear_on_the_failure() {
    let outline = orders(&[line("", "Shut today"), line("", "Too short")]);
    let none = Standouts::default;
    let plain = || not_seen(words("Saved"), None);
    let in_a_row = Target::Query(Box::new(Query { within: Some(words("Order 77")), ..Query::default() }));
    let near = Some(Miss::Near { text: "Edit 88".into() });
    for (outline, failure, standouts, expected) in [
        (&outline, not_seen(in_a_row, None), none(), "Edit 77"),
        (&outline, not_seen(words("Edti 88"), near), none(), "Edit 88"),
        (&outline, plain(), Standouts { changed: vec!["Shut today".into()], ..none() }, "Shut today"),
        (&outline, plain(), Standouts { errors: vec!["Too short".into()], ..none() }, "Too short"),
        (&orders(&[line("alert", "No stock")]), plain(), none(), "No stock"),
        (&orders(&[line("dialog", "Sure?"), line("button", "Yes")]), plain(), none(), "Yes"),
    ] {
        let excerpt = page::excerpt(outline, &failure, &standouts).join("\n");
        assert!(excerpt.contains(expected) && excerpt.contains("heading"), "{expected} in\n{excerpt}");
    }
}

#[test]
fn a_failure_with_much_of_everything_is_thirty_lines() {
    let outline = orders(&[line("alert", "Could not save")]);
    let mut logged: Vec<_> = (0..40).map(|number| format!("GET /static/{number}.js 200")).collect();
    logged.splice(20..23, ["  in save, orders.py:7", "KeyError: 'sku'", "POST /orders 500"].map(String::from));
    let mut requests = vec![request(1, "GET", "/", Some(200)), request(1, "GET", "/stock", None)];
    requests.extend((1..4).map(|step| request(step, "GET", "/me", Some(401))));
    requests.push(Request { body: Some("no such sku".into()), ..request(3, "POST", "/orders", Some(500)) });
    let mut console = vec!["console.error: Not saved".to_owned(), "POST http://shop/orders answered 500".to_owned()];
    console.extend((0..20).map(|number| format!("console.log: tick {number}")));
    let failure = FailureReport {
        step: Some(4),
        message: "did not see \"Saved\"".into(),
        location: "features.toml:9".into(),
        source: "{ see = \"Saved\" }".into(),
        outline: wording::outline(&outline),
        outline_excerpt: page::excerpt(&outline, &not_seen(words("Saved"), None), &Standouts::default()),
        logs: vec![LogEnd { name: "service `web`".into(), path: None, lines: logged }],
        requests,
        console,
        ..FailureReport::default()
    };
    let described = describe("feature `order`", &failure, false);
    assert!(described.lines().count() <= LINES, "{described}");
    insta::assert_snapshot!(described);
}

#[test]
fn a_report_of_an_earlier_version_shows_the_start_of_its_outline() {
    let stored = serde_json::json!({ "message": "no", "outline": wording::outline(&orders(&[])) });
    let described = describe("feature `order`", &serde_json::from_value(stored).unwrap(), false);
    assert!(described.contains("Order 0") && !described.contains("Order 9"), "{described}");
}
