//! The mail catcher and `mail` steps.

use super::{WEB, app, features};
use crate::harness::{Project, path};

const CATCHER: &str = "[settings]\ntimeout = '300ms'\n[service.mail]\ncatch = 'smtp'\n";

/// `SEND` stands for the mailer, and `ANN` for an address of the walk's own.
fn mailing(manifest: &str) -> Project {
    let manifest = manifest.replace("SEND", "python3 mailer.py {{mail.port}}").replace("ANN", "{{unique}}@example.com");
    let project = app(&manifest);
    project.write("mailer.py", include_str!("mailer.py"));
    project
}

fn paths<'a>(steps: impl IntoIterator<Item = &'a str>) -> Project {
    mailing(&format!("{CATCHER}{}", features(steps)))
}

#[test]
fn what_real_clients_send_is_caught_and_decoded() {
    paths([
        "{ run = 'SEND html ANN' }, { mail = 'ANN', subject = '가입', contains = ['Hello Ann & all', 'pad'] }",
        "{ run = 'SEND korean ANN' }, { mail = 'ANN', contains = '안녕하세요' }",
        "{ run = 'SEND plain ANN' }, { mail = '{{unique}}@EXAMPLE.com', contains = 'your address', not_contains = 'null' }",
        "{ run = 'SEND plain 안{{unique}}@예.kr' }, { mail = '안{{unique}}@예.kr', subject = { equals = '가입 Welcome' } }",
        "{ run = 'SEND headless ANN Just words' }, { mail = 'ANN', contains = 'Just words' }",
        "{ run = 'SEND pipelined ANN' }, { mail = 'ANN', contains = { equals = '.dotted' } }",
        "{ run = 'SEND copies ANN' }, { mail = 'ANN' }, { mail = 'cc-ANN' }, { mail = 'bcc-ANN', subject = 'Welcome' }",
        "{ run = 'for how in PLAIN LOGIN CRAM-MD5; do SEND login ANN $how; done' }, { mail = 'ANN', contains = 'CRAM' },
         { mail = 'ANN', contains = 'PLAIN' }, { mail = 'ANN', contains = 'LOGIN' }",
    ])
    .verify(&[])
    .exits(0)
    .says("E2E: command + mail");
}

#[test]
fn links_and_codes_are_saved() {
    let saving = |kind: &str, what: &str, value: &str| {
        format!(
            "{{ run = 'SEND plain ANN Nothing; SEND {kind} ANN' }}, {{ mail = 'ANN', save = {{ it = {{ {what} }} }} }},
             {{ run = 'cat', stdin = '{{{{it}}}}', stdout = {{ matches = '^{value}$' }} }}"
        )
    };
    let cases = [
        saving("html", "link = 'Confirm'", r"/\?a=1&pad=x{90}"),
        saving("html", r"matches = 'code (\d+)'", "481516"),
        saving("plain", "link = 'visit'", "http://localhost/c/1"),
        saving("plain", "link = '/help'", "http://localhost/help"),
    ];
    paths(cases.iter().map(String::as_str)).verify(&[]).exits(0);
}

#[test]
fn a_failure_says_why_each_mail_does_not_fit() {
    let cases = [
        ("{ run = 'SEND misdelivered ANN' }, { mail = 'ANN' }", "to other@example.com: it is for someone else"),
        ("{ run = 'SEND plain ANN' }, { mail = 'ANN', subject = 'Bye' }", "it has another subject"),
        ("{ run = 'SEND plain ANN' }, { mail = 'ANN' }, { mail = 'ANN' }", "step 2 took it"),
        ("{ run = 'SEND html ANN' }, { mail = 'ANN', contains = 'Preview' }", "it lacks \"Preview\", and says \"Hello"),
        ("{ run = 'SEND html ANN' }, { mail = 'ANN', contains = 'Attached' }", "it lacks \"Attached\""),
        ("{ run = 'SEND html ANN' }, { mail = 'ANN', not_contains = 'Preview' }", "holds text that it must not"),
        ("{ run = 'SEND html ANN' }, { mail = 'ANN', save = { a = { link = 'Reset' } } }", "only \"Confirm now\""),
        ("{ run = 'SEND html ANN' }, { mail = 'ANN', save = { a = { link = 'Read' } } }", "different addresses"),
    ];
    let run = paths(cases.map(|case| case.0)).gate(&[]).exits(1);
    for (index, (_, words)) in cases.iter().enumerate() {
        let failure = &run.feature(&index.to_string())["failure"];
        assert!(failure["message"].as_str().unwrap().contains(words), "{failure}");
    }
    paths(["{ run = 'SEND tls ANN' }, { mail = 'ANN' }"]).verify(&[]).exits(1).says("turn TLS off");
}

#[test]
fn the_mail_of_another_path_does_not_count() {
    let sends = "{ run = 'SEND plain ann@example.com' }, { run = 'cat a.txt', stdout = 'works' }";
    let waits = "{ mail = 'ann@example.com', subject = 'Welcome', timeout = '2s' }";
    for steps in [[sends, waits], [waits, sends]] {
        paths(steps).verify(&["--jobs", "2"]).exits(1).says("no mail since this path began");
    }
}

#[test]
fn the_mail_of_an_earlier_walk_does_not_count() {
    let steps = "{ run = 'test -e $OUTSIDE/sent || SEND plain ann@example.com; touch $OUTSIDE/sent' },
        { run = 'test -e $OUTSIDE/spare || SEND plain ann@example.com; touch $OUTSIDE/spare' },
        { mail = 'ann@example.com', subject = 'Welcome' }";
    paths([steps]).verify(&["--repeat", "2"]).exits(1).says("no mail since this path began");
}

#[test]
fn a_catcher_is_never_the_service_of_a_relative_address() {
    let home = "[{ get = '/', contains = 'Notebook' }]";
    mailing(&format!("{WEB}{CATCHER}{}", path("a", "", home))).verify(&[]).exits(0);
    mailing(&format!("{CATCHER}{}", path("a", "", home))).verify(&[]).exits(2).says("this step needs a service");
    mailing(&format!("{WEB}{CATCHER}{}", path("a", "service = 'mail'", home)))
        .verify(&[])
        .exits(2)
        .says("has no pages");
}

#[test]
fn mistakes_are_refused_before_anything_runs() {
    let refused = |tables: &str, step: &str, words: &str| {
        mailing(&format!("{tables}{}", features([step]))).verify(&[]).exits(2).says(words).says("^");
    };
    refused("", "{ mail = 'ANN' }", "this step needs a mail catcher");
    refused(CATCHER, "{ mail = 'Welcome' }", "`mail` takes one address");
    refused(CATCHER, "{ mail = 'ANN', save = { a = '$.id' } }", "from a mail, `save` takes");
    refused(&format!("{CATCHER}host = '0.0.0.0'\n"), "{ mail = 'ANN' }", "a mail catcher has no `host`");
    refused("[service.mail]\ncatch = 'imap'\n", "{ mail = 'ANN' }", "unknown catch `imap`");
}

#[test]
fn a_mail_that_only_arrives_is_no_content() {
    paths(["{ run = 'SEND plain ANN' }, { mail = 'ANN' }"]).verify(&[]).exits(1).says("never asserts content");
}

#[test]
fn a_secret_in_a_mail_is_masked() {
    let project = paths(["{ run = 'SEND plain ANN key {{env.KEY}}' }, { mail = 'ANN', contains = 'Welcome' }"]);
    project.env("KEY", "hunter2-hunter2").verify(&[]).exits(1).says("key ***").never_says("hunter2");
}
