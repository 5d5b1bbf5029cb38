//! The HTML report, judged by `verify` itself.

use super::STATIC_SERVICE;
use crate::harness::{Project, feature, path};

const MARKUP: &str = "</script></pre><img id=planted src=x onerror=alert(1)>";

/// A report with a passed, a failed and a held feature, and one that was removed.
fn report() -> String {
    let kept = [
        STATIC_SERVICE.to_owned(),
        path("greeting", "", "[{ open = '/' }, { see = 'Hello' }]"),
        feature("invoice", &format!("title = '{MARKUP}'")),
        feature("payout", &format!("approval = 'It costs money `{MARKUP}` {MARKUP}'")),
    ]
    .concat();
    let project = Project::with_manifest(&format!("{kept}{}", feature("refund", "")));
    project.write("index.html", "Hello").write("invoice.txt", MARKUP).commit();
    project.write("features.toml", kept).gate(&["--html", "report.ignored"]).exits(1);
    project.read("report.ignored")
}

#[test]
fn a_reviewer_can_read_filter_and_tab_through_the_report() {
    let verdict_first = "{ see = { css = 'body > :first-child h1' }, text = 'Failed: 1 of 3 features proven' },
        { see = { css = 'main > ul', text = 'It costs money' } },
        { see = { css = 'main > ul code', text = 'verify approve payout' } },
        { see = { css = 'main > ul', text = 'refund' } },
        { see = { css = '#features > :first-child' }, text = 'invoice' }";
    let filter = "{ fill = 'Filter', with = 'GREET' }, { see = '1 of 3 shown' }, { not_see = 'invoice' },
        { fill = 'Filter', with = '' }, { select = 'Status', option = 'failed (1)' },
        { not_see = 'greeting' }, { see = 'invoice' }";
    let keyboard = "{ not_see = { role = 'img' } }, { press = 'Tab' }, { type = 'greeting' },
        { press = 'Tab' }, { press = 'Tab' }, { press = 'Enter' },
        { see = { role = 'img', name = 'Screenshot of greeting' } },
        { press = 'Tab' }, { press = 'Space' }, { see = { role = 'checkbox', name = 'Enlarge' }, checked = true }";
    let text = format!(
        "{{ see = {{ css = 'summary', text = '{MARKUP}' }} }}, {{ see = {{ css = 'pre', text = '{MARKUP}' }} }},
        {{ see = {{ css = 'li code', text = '{MARKUP}' }} }}, {{ not_see = {{ css = '#planted' }} }}"
    );
    let paths = [("verdict-first", verdict_first), ("filter", filter), ("keyboard", keyboard), ("text", &text)]
        .map(|(id, steps)| path(id, "", &format!("[{{ open = '/' }}, {steps}]")));
    let reviewer = Project::with_manifest(&format!("{STATIC_SERVICE}{}", paths.concat()));
    reviewer.write("index.html", report()).verify(&[]).exits(0);
}

#[test]
fn a_run_that_could_not_judge_has_a_report_too() {
    let project = Project::with_manifest("'<b>' = 1");
    project.verify(&["--html", "report.ignored"]).exits(2);
    let report = project.read("report.ignored");
    assert!(report.contains("<title>verify: error") && report.contains("&lt;b&gt;") && !report.contains("<b>"));
}
