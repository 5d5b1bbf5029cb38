//! Answers that have no body, and those whose body has no end.

use super::{WEB, all_fail, all_pass, app, features};

#[test]
fn head_and_options_are_judged_by_their_headers() {
    all_pass(
        WEB,
        &[
            "{ options = '/mirror', expect = { '$.method' = 'OPTIONS' } }",
            "{ head = '/packed?as=gzip', expect_headers = { Content-Encoding = 'gzip' } }, { get = '/', contains = 'Notebook' }",
            "{ head = '/redirect?to=/', status = 302 }",
        ],
    );
    all_fail(WEB, &[("{ head = '/nothing', status = 204 }", "HEAD /nothing: it answered 404")]);
    let vacuous = features(["{ head = '/', not_contains = 'error' }"]);
    app(&format!("{WEB}{vacuous}")).verify(&[]).exits(2).says("a `head` has no body");
}

#[test]
fn an_event_stream_is_read_until_it_holds_what_is_asked() {
    all_pass(
        WEB,
        &[
            "{ get = '/events', contains = ['hello', 'total 42'], not_contains = 'error' }",
            "{ get = '/events?gzip=1', contains = 'total 42' }",
            "{ get = '/events?ticks=20000', contains = 'total 42', timeout = '1m' }",
            "{ get = '/events', save = { n = { matches = 'total (\\d+)' } } }, { get = '/mirror?n={{n}}', contains = '42' }",
        ],
    );
    all_fail(
        WEB,
        &[
            ("{ get = '/events', contains = 'goodbye', timeout = '1s' }", "seen: \"data: hello"),
            ("{ get = '/events', contains = 'total 4', timeout = '1s' }", "does not hold the expected text"),
            ("{ get = '/events?ends=1', contains = 'goodbye', timeout = '9m' }", "does not hold the expected text"),
            ("{ get = '/events?ends=1', contains = 'total', not_contains = '42' }", "holds text that it must not"),
        ],
    );
}
