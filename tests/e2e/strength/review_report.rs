//! The HTML report of a night's work, judged by `verify` itself at desktop and phone width.

use super::{BOARD, rewrite, with_a_browser, written_later};
use crate::harness::{Project, path};

const CRITERIA: &str = "criteria = ['Adding is <b>confirmed</b>', 'The card survives a reload']";

fn report() -> String {
    let agreed = path(
        "add",
        CRITERIA,
        "[{ open = '/' }, { fill = 'Card', with = '{{unique}}' }, { click = 'Draft' }, { see = 'Board' }]",
    );
    let project = written_later(&format!("{BOARD}{agreed}"));
    project.commit();
    let add = path(
        "add",
        CRITERIA,
        "[ADD, { see = 'Saved', proves = 1 }, { reload = true }, { see = 'Board' }, { see = '{{unique}}', proves = 2 }]",
    );
    let like = path("like", "waive = 'refused'", "[{ open = '/' }, { click = 'Like' }, { see = 'Liked' }]");
    let list = path("list", "criteria = 'Cards are listed'", "[{ get = '/cards', contains = 'Welcome' }]");
    with_a_browser(rewrite(&project, &format!("{BOARD}{add}{like}{list}")), &["--html", "report.ignored"]).exits(0);
    project.read("report.ignored")
}

#[test]
fn a_person_sees_each_criterion_beside_its_assertion_and_its_moment() {
    let steps = "[{ open = '/' },
        { see = { css = 'main > ul li', text = 'like' }, text = 'waives refused' },
        { see = { css = 'main > ul li', text = 'list' }, text = 'nothing in it was challenged' },
        { click = { role = 'link', name = 'add' } },
        { see = { css = '.criterion', text = 'Adding is <b>confirmed</b>' }, text = 'See “Saved”' },
        { see = { role = 'img', name = 'Screenshot of add at step 4' } },
        { see = { css = '.criterion', text = 'survives' }, text = { matches = 'See “[a-z0-9]{10}”' } },
        { see = { css = '.criterion pre', text = 'Welcome' } },
        { see = { css = 'ol li', text = 'Click “Add”' }, text = 'new' },
        { see = { css = 'del', text = 'Draft' } },
        { see = 'step 3’s POST /cards never arrived, and step 7 failed' },
        { see = 'It fits' }]";
    // The report's own policy lets an inline script run.
    let probe =
        "<script>document.body.append(document.documentElement.scrollWidth <= innerWidth ? 'It fits' : '')</script>";
    let page = report() + probe;
    for viewport in ["1280x720", "360x740"] {
        let service = "[service.web]\nrun = 'python3 -m http.server -b 127.0.0.1 $PORT'\n";
        let reader =
            Project::with_manifest(&format!("settings.viewport = '{viewport}'\n{service}{}", path("read", "", steps)));
        with_a_browser(reader.write("index.html", &page), &[]).exits(0);
    }
}
