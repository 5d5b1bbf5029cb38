//! The conditions of `expect`.

use super::{WEB, all_fail, all_pass, app, features};

const DOCUMENT: &str = r#"{"id": 7, "big": 9007199254740993, "price": 1.5, "name": "Ann Lee", "none": null, "text": "7",
    "tags": ["new", "red"], "role": {"type": "admin"}, "rows": [{"n": 1, "s": "ok"}, {"n": 2, "s": "failed"}]}"#;

fn asking(query: &str, expected: &str) -> String {
    let body = DOCUMENT.replace('\n', "");
    let saving = format!("{{ post = '/json', body = '{body}', save = {{ seven = '$.text', name = '$.name' }} }}");
    format!("{saving}, {{ post = '/json', body = '{body}', expect = {{ '{query}' = {expected} }} }}")
}

#[test]
fn each_condition_holds_for_one_value_and_says_why_it_fails_for_the_nearest_other() {
    let cases = [
        (
            "$.id",
            "{ type = 'integer', at_least = 7, at_most = 7.0 }",
            "{ type = 'number', at_most = 6.9 }",
            "at most 6.9",
        ),
        ("$.price", "{ type = 'number' }", "{ type = 'integer' }", "the type integer\n    seen: 1.5"),
        ("$.big", "{ at_most = 9007199254740993 }", "{ at_most = 9007199254740992 }", "at most 9007199254740992"),
        ("$.id", "{ at_least = '{{seven}}' }", "{ at_least = '{{name}}' }", "has no number"),
        ("$.text", "{ not = 7 }", "{ at_least = 1 }", "\"7\" (a string)"),
        ("$.text", "{ not = { type = 'number' } }", "{ not = { at_least = 9 } }", "not a number of at least 9"),
        ("$.name", "{ contains = 'Ann', matches = '^A', length = 7 }", "{ contains = 'An' }", "contains \"An\""),
        ("$.tags", "{ contains = ['red', 'new'] }", "{ contains = ['red', 'old'] }", "contains \"old\""),
        ("$.tags", "{ not = { contains = 'old' } }", "{ not = { contains = 'red' } }", "expected: not a string, list"),
        ("$.none", "{ not = '' }", "{ not = { contains = 'x' } }", "seen: null"),
        ("$.rows", "{ contains = { n = 2 } }", "{ contains = { n = 2, s = 'ok' } }", "is not as expected"),
        ("$.rows[*].s", "{ contains = 'ok', length = 2 }", "{ contains = 'lost' }", "contains \"lost\""),
        ("$.rows[*].s", "{ not = 'lost' }", "{ not = 'failed' }", "not \"failed\""),
        ("$.rows[*].n", "{ at_least = 1, not = { length = 1 } }", "{ at_least = 2 }", "at least 2"),
        ("$.rows[*].n", "{ not = { at_least = 3 } }", "{ not = { at_least = 2 } }", "not a number of at least 2"),
        ("$.role", "{ equals = { type = 'admin' } }", "{ not = { equals = { type = 'admin' } } }", "(an object)"),
        ("$.rows[0]", "{ n = 1, s = 'ok' }", "{ n = 1 }", "(an object)"),
    ];
    let healthy: Vec<_> = cases.iter().map(|(query, expected, ..)| asking(query, expected)).collect();
    all_pass(WEB, &healthy.iter().map(String::as_str).collect::<Vec<_>>());
    let mut broken: Vec<_> = cases.iter().map(|(query, _, expected, why)| (asking(query, expected), *why)).collect();
    broken.push((asking("$.missing", "{ not = 1 }"), "selects nothing"));
    all_fail(WEB, &broken.iter().map(|(steps, why)| (steps.as_str(), *why)).collect::<Vec<_>>());
}

#[test]
fn a_condition_that_could_not_tell_right_from_wrong_is_refused() {
    for (expected, why) in [
        ("{ type = 'admin' }", "{ equals = { … } }"),
        ("{ type = 'strng' }", "did you mean `string`?"),
        ("{ type = 'number', at_lest = 1 }", "did you mean `at_least`?"),
        ("{ at_least = 'one' }", "takes a number or a variable"),
        ("{ contains = '' }", "matches anything"),
        ("{ contains = [] }", "matches anything"),
        ("{ not = { contians = 'x' } }", "holds only conditions"),
        ("{ absent = true, type = 'null' }", "stands alone"),
    ] {
        app(&format!("{WEB}{}", features([&*asking("$.id", expected)]))).verify(&[]).exits(2).says(why).says("^");
    }
}

#[test]
fn the_type_of_the_whole_document_is_no_content() {
    let run = app(&format!("{WEB}{}", features(["{ get = '/mirror', expect = { '$' = { type = 'object' } } }"])));
    run.verify(&[]).exits(1).says("never asserts content");
}
