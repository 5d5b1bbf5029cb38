//! HTTP steps.

use super::{WEB, all_fail, all_pass};

#[test]
fn a_request_carries_its_method_body_and_headers() {
    all_pass(
        WEB,
        &[
            "{ put = '/mirror', body = 'plain', expect = { '$.method' = 'PUT', '$.body' = 'plain' } }",
            "{ delete = '/mirror', headers = { X-Id = 7 }, expect = { '$.method' = 'DELETE', '$.headers[\"x-id\"]' = '7' } }",
            "{ patch = '/mirror', json = [1], contains = ['PATCH', 'application/json'], expect = { '$.body' = '[1]' } }",
            "{ post = '/mirror', form = { q = 'a&b c', tag = [1, 2] }, expect = { '$.body' = 'q=a%26b+c&tag=1&tag=2' } }",
            "{ post = '/mirror', multipart = { note = 'hi', doc = { file = 'a.txt' } }, contains = ['a.txt', 'works', 'hi'] }",
            "{ get = '/mirror', basic_auth = 'ann:pw', expect = { '$.headers.authorization' = 'Basic YW5uOnB3' } }",
            "{ run = 'echo \"a&b #c\"', save = 'q' }, { get = '/mirror?q={{q}}', expect = { '$.query.q' = 'a&b #c' } }",
        ],
    );
}

#[test]
fn an_answer_is_checked_by_status_text_and_headers() {
    all_pass(
        WEB,
        &[
            "{ post = '/notes', status = 201, expect_headers = { location = '/notes', x-debug = { absent = true } } }",
            "{ get = '/nothing', status = 404, contains = 'no such', not_contains = 'Notebook' }",
            "{ get = '/nothing', status = '4xx', contains = 'no such' }",
            "{ post = '/notes', status = [201, 204] }",
            "{ get = '/redirect?to=/mirror', status = ['3xx', 401], expect_headers = { Location = '/mirror' } }",
            "{ get = '/latin1', contains = 'café' }",
        ],
    );
    all_fail(
        WEB,
        &[
            ("{ get = '/broken', contains = 'Notebook' }", "answered 500"),
            ("{ get = '/', status = 201 }", "answered 200"),
            ("{ get = '/broken', status = ['4xx', 503], contains = 'Notebook' }", "any 4xx or 503"),
            ("{ get = '/', contains = ['Notebook', 'notebook'] }", "\"notebook\""),
            ("{ get = '/', not_contains = 'Notebook' }", "must not"),
            ("{ get = '/', expect_headers = { etag = 'v1' } }", "no such header"),
            ("{ get = '/', expect = { '$.x' = { absent = true } } }", "is not JSON"),
        ],
    );
}

fn expecting(expectation: &str) -> String {
    format!(r#"{{ post = '/json', body = '{{"id":7,"tags":["a","b"],"gone":null}}', expect = {{ {expectation} }} }}"#)
}

#[test]
fn json_is_compared_by_type_and_selecting_nothing_fails() {
    let holds = "'$.id' = 7.0, '$.tags' = { length = 2 }, '$.tags[*]' = ['a', 'b'], '$.tags[0]' = { matches = '^a$' },
        '$.name' = { absent = true }, '$.gone' = { null = true }";
    all_pass(WEB, &[&expecting(holds)]);
    let cases = [
        ("'$.id' = '7'", "7 (a number)"),
        ("'$.name' = 'x'", "selects nothing"),
        ("'$.name[*]' = { length = 0 }", "selects nothing"),
        ("'$.tags' = { length = 3 }", "a length of 3"),
        ("'$.tags[*]' = 'a'", "not as expected"),
        ("'$.gone' = { absent = true }", "null"),
    ]
    .map(|(expectation, words)| (expecting(expectation), words));
    all_fail(WEB, &cases.each_ref().map(|(steps, words)| (&**steps, *words)));
}

#[test]
fn values_are_saved_from_json_headers_and_patterns() {
    all_pass(
        WEB,
        &[
            "{ post = '/notes', body = 'milk', save = { id = '$.id', next = { header = 'Location' } } },
             { get = '{{next}}', expect = { '$[-{{id}}]' = 'milk' } }, { get = '/{{next}}', contains = 'milk' }",
            "{ get = '/', contains = { matches = 'Note(\\w+)' }, save = 'rest' },
             { post = '/json', body = '<{{rest}}>', contains = '<book>' }",
        ],
    );
    all_fail(
        WEB,
        &[
            ("{ get = '/notes', save = { id = '$.id' } }", "selects nothing"),
            ("{ get = '/', save = { next = { header = 'Location' } } }", "no header `location`"),
        ],
    );
}

#[test]
fn redirects_are_followed_unless_one_is_expected() {
    all_pass(
        WEB,
        &[
            "{ post = '/redirect?to=/mirror', body = 'x', expect = { '$.method' = 'GET', '$.body' = '' } }",
            "{ post = '/redirect?to=/mirror&status=307', body = 'x', expect = { '$.method' = 'POST', '$.body' = 'x' } }",
            "{ get = '/redirect?to=/mirror', status = 302, expect_headers = { Location = '/mirror' } }",
        ],
    );
    all_fail(WEB, &[("{ get = '/redirect' }", "more than 20 times")]);
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_server() {
    all_pass(
        &format!("[service.other]\nrun = 'node server.js'\n{WEB}"),
        &[
            "{ get = '/redirect?to={{other.url}}/mirror', basic_auth = 'a:b', contains = 'GET', not_contains = 'Basic' }",
        ],
    );
}

#[test]
fn cookies_and_default_headers_belong_to_one_person_on_one_path() {
    all_pass(
        WEB,
        &[
            "{ post = '/login', body = 'ann', contains = 'user=ann' },
             { as = 'bob', headers = { X-Role = 'admin' } }, { get = '/mirror', contains = 'admin', not_contains = 'ann' },
             { as = 'user' }, { get = '/mirror', contains = 'user=ann', not_contains = 'admin' }",
            "{ get = '/mirror', contains = 'GET', not_contains = 'ann' }",
        ],
    );
}

#[test]
fn a_request_is_repeated_only_when_it_polls() {
    all_pass(WEB, &["{ get = '/visits', poll = true, timeout = 60, expect = { '$.visits' = 4 } }"]);
    all_fail(
        WEB,
        &[
            ("{ get = '/visits', expect = { '$.visits' = 2 } }", "1 (a number)"),
            ("{ get = '/', poll = true, timeout = '300ms', contains = 'never' }", "300ms"),
        ],
    );
}

#[test]
fn an_answer_must_be_whole_on_time_and_of_bounded_size() {
    all_fail(
        WEB,
        &[
            ("{ get = '/silent', timeout = '100ms' }", "no complete answer within 100ms"),
            ("{ get = '/cut', contains = 'Notebook' }", "broke off"),
            ("{ get = '/huge', contains = 'x', timeout = 60 }", "32 MiB"),
        ],
    );
}

#[test]
fn requests_are_made_and_read_as_a_browser_does() {
    all_pass(
        &format!("{WEB}ready = '/page'\n"),
        &[
            "{ get = '/packed?as=br', contains = 'Notebook Notebook', expect_headers = { content-encoding = 'br' } }",
            "{ get = '/packed?as=gzip', contains = 'Notebook Notebook', expect_headers = { content-encoding = 'gzip' } }",
            "{ get = '/packed?as=deflate', contains = 'Notebook Notebook' }",
            r#"{ post = '/mirror', expect = { "$.headers['content-length']" = '0' } }"#,
            r#"{ get = '/mirror', expect = { "$.headers['content-length']" = { absent = true }, '$.method' = 'GET' } }"#,
            "{ get = 'http://acme.localhost:{{web.port}}/mirror', contains = 'acme.localhost' }",
            "{ post = '/cookie', body = 'id=1; SameSite=None; Secure', expect = { '$.headers.cookie' = 'id=1' } }",
        ],
    );
    all_fail(
        WEB,
        &[
            ("{ get = '/packed?as=br&broken=1', contains = 'plain' }", "the body is not the `br` that its header says"),
            (
                "{ post = '/cookie', body = 'id=1; SameSite=None', expect = { '$.headers.cookie' = 'id=1' } }",
                "selects nothing",
            ),
            (
                "{ get = 'http://a.localhost:{{web.port}}/redirect?to=//b.localhost:{{web.port}}/mirror', basic_auth = 'ann:pw', contains = 'Basic' }",
                "does not hold the expected text",
            ),
        ],
    );
}

#[test]
fn numbers_are_compared_exactly_and_text_is_not_found_inside_them() {
    let with = |json: &str, rest: &str| format!("{{ post = '/json', body = '{json}', {rest} }}");
    let large = "[100000000000000000001, 100000000000000000002]";
    let saved = with(
        large,
        "save = { first = '$[0]' } }, { post = '/json', body = '[{{first}}]', contains = '100000000000000000001'",
    );
    let equal =
        with("[7.0, 1e2, 0.10, 100000000000000000001]", "expect = { '$' = [7, 100, 0.1, 100000000000000000001] }");
    all_pass(WEB, &[&saved, &equal, &with("[41,42]", "contains = '42', not_contains = '4'")]);
    all_fail(
        WEB,
        &[
            (&with(large, "expect = { '$[1]' = 100000000000000000001 }"), "seen: 100000000000000000002"),
            (&with("9007199254740993", "expect = { '$' = 9007199254740992.0 }"), "seen: 9007199254740993"),
            (&with("142", "contains = '42'"), "the body does not hold"),
            ("{ run = 'expr 142', stdout = '42' }", "stdout does not hold"),
            ("{ file = 'a.txt', contains = 'work', timeout = '1ms' }", "the file does not hold"),
        ],
    );
}
