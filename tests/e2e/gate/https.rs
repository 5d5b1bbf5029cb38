//! A service's own certificate, and its further ports.

use super::features;
use crate::harness::Project;

/// `other` has a bad certificate too, and does not say `scheme`.
const SERVICES: &str = "[service.other]\nrun = 'node https.js'
    [service.web]\nrun = 'node https.js'\nscheme = 'https'\nready = '/'
    ports = ['admin']\nenv = { ADMIN = '{{web.ports.admin}}' }\n";
const OTHER: &str = "https://localhost:{{other.port}}";

/// Each path passes, or fails with those words.
#[track_caller]
fn judge(arguments: &[&str], transport: &str, cases: &[(&str, Option<&str>)]) {
    let paths = features(cases.iter().map(|case| case.0)).replace("OTHER", OTHER);
    let project = Project::with_manifest(&format!("{SERVICES}{paths}")).env("VERIFY_TRANSPORT", transport);
    let run = project.write("https.js", include_str!("https.js")).gate(arguments);
    for (index, (steps, why)) in cases.iter().enumerate() {
        let feature = run.feature(&index.to_string());
        let message = feature["failure"]["message"].as_str().unwrap_or_default();
        assert!(why.map_or(feature["status"] == "passed", |why| message.contains(why)), "{steps}: {feature}");
    }
}

#[test]
fn requests_trust_the_service_alone_and_its_named_port_is_its_own() {
    let cases = [
        ("{ restart = 'web' }, { get = '/', contains = 'Shop' }", None),
        ("{ get = 'http://localhost:{{web.ports.admin}}', contains = 'metrics' }", None),
        ("{ get = 'OTHER', contains = 'Shop' }", Some("certificate")),
        ("{ get = '/redirect?to=OTHER', contains = 'Shop' }", Some("certificate")),
    ];
    judge(&[], "", &cases);
}

const PAGES: [(&str, Option<&str>); 6] = [
    ("{ stub = 'OTHER/a.js', status = 404 }, { open = '/script?to=OTHER/a.js' }, { see = 'Shop' }", None),
    ("{ open = '/script?to=/quiet.js' }, { restart = 'web' }, { reload = true }, { see = 'Shop' }", None),
    ("{ open = '/script?to=/throws.js' }, { see = 'Shop' }", Some("src/cart.ts:1")),
    ("{ open = 'OTHER' }, { open = '/' }, { see = 'Shop' }", Some("certificate")),
    ("{ open = '/script?to=OTHER/quiet.js' }, { see = 'Shop' }", Some("certificate")),
    ("{ open = 'OTHER/redirect?to={{web.url}}' }, { see = 'Shop' }", Some("certificate")),
];

#[test]
fn chromium_trusts_the_service_alone() {
    judge(&[], "", &PAGES);
    judge(&[], "bidi", &PAGES);
}

#[test]
fn firefox_trusts_the_service_alone() {
    judge(&["--browser", "firefox"], "", &PAGES);
}

#[test]
fn a_port_that_was_not_named_is_refused() {
    let manifest = format!("{SERVICES}{}", features(["{ run = 'app {{web.ports.admn}}' }"]));
    Project::with_manifest(&manifest).verify(&[]).exits(2).says("did you mean `web.ports.admin`?");
}
