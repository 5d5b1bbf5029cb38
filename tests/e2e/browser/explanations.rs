//! What a failed path comes with: its requests, its screens, and the part of its page that matters.

use serde_json::Value;

use super::site::{Engine, Site};
use crate::harness::Run;

const SAVE: &str = "click = 'Save'\n see = 'Saved'";

fn requests(run: &Run, id: &str) -> Vec<Value> {
    run.feature(id)["failure"]["requests"].as_array().unwrap().clone()
}

fn a_failure_lists_its_requests(engine: Engine) {
    let mut site = Site::new(engine);
    site.project = site.project.env("TOKEN", "t0ps3cret");
    let refusal = "/reply?status=403&body=No+token";
    let post = "{ method: 'POST' }";
    let ways = [
        ("read", format!("fetch('{refusal}', {post}).then((it) => it.text())")),
        ("unread", format!("fetch('{refusal}', {post})")),
        ("uncached", format!("fetch('{refusal}&cache-control=no-store', {post})")),
        ("xhr", format!("const call = new XMLHttpRequest(); call.open('POST', '{refusal}'); call.send()")),
        ("form", "document.forms[0].submit()".into()),
    ];
    site.file("look.css", "p { color: navy }").file("logo.svg", "<svg xmlns='http://www.w3.org/2000/svg'/>");
    for (id, script) in &ways {
        site.page(&format!(
            "<link rel=stylesheet href=look.css><img src=logo.svg><form method=post action='{refusal}'></form>
            <button onclick=\"{script}\">Save</button>"
        ));
        site.faults(id, "click = 'Save'\n see = 'Saved', timeout = '200ms'", "");
    }
    site.page("<button onclick=\"fetch('/silence')\">Save</button>").fails("silent", SAVE, "Saved");
    site.fails("http", "get = '/reply?status=401&body=Bad+{{env.TOKEN}}', status = 401\n see = 'Saved'", "Saved");

    let run = site.judge(&[]).never_says("t0ps3cret");
    for (id, _) in ways {
        let [page, write] = &requests(&run, id)[..] else { panic!("{id}: {:?}", requests(&run, id)) };
        assert_eq!((&page["step"], &page["status"], &page["body"]), (&1.into(), &200.into(), &Value::Null), "{id}");
        assert_eq!((&write["method"], &write["status"]), (&"POST".into(), &403.into()), "{id}");
        assert_eq!(write["body"], "No token", "{id}");
    }
    assert_eq!(requests(&run, "silent")[1]["status"], Value::Null);
    assert_eq!(requests(&run, "http")[1]["body"], "Bad ***");
}

#[test]
fn a_failure_lists_its_requests_over_devtools() {
    a_failure_lists_its_requests(Engine::DevTools);
}

#[test]
fn a_failure_lists_its_requests_over_bidi() {
    a_failure_lists_its_requests(Engine::Bidi);
}

#[test]
fn a_failure_lists_its_requests_in_firefox() {
    a_failure_lists_its_requests(Engine::Firefox);
}

#[test]
fn a_long_page_is_quoted_where_the_last_action_changed_it() {
    let mut site = Site::new(Engine::DevTools);
    let rows = "<p><a href=/>Some row</a></p>".repeat(60);
    let button = "<button onclick='note.hidden = false'>Save</button>";
    site.page(&format!("<h1>Orders</h1>{button}{rows}<p id=note hidden>The shop is shut</p>{rows}"));
    let failure = &site.fails("shut", SAVE, "Saved").judge(&[]).feature("shut")["failure"];
    assert!(failure["outline_excerpt"].to_string().contains("The shop is shut"), "{failure}");
    assert!(failure["outline"].as_array().unwrap().len() > 120);
}

#[test]
fn a_secret_is_painted_over_in_the_screens() {
    let screen = |token: &str| {
        let mut site = Site::new(Engine::DevTools);
        site.project = site.project.env("TOKEN", token);
        site.page("<input aria-label=Token style='caret-color: transparent' spellcheck=false><p>Ready</p>");
        site.fails("token", "fill = 'Token', with = '{{env.TOKEN}}'\n see = 'Ready'\n see = 'Saved'", "Saved");
        let failure = &site.judge(&["--html", "report.ignored"]).feature("token")["failure"];
        std::fs::read(site.project.root.join(failure["screens"][1]["screenshot"].as_str().unwrap())).unwrap()
    };
    assert!(screen("first-secret") == screen("other-hidden"), "the screens tell the secrets apart");
}

#[test]
fn screens_are_kept_for_a_failed_path_and_only_for_an_html_report() {
    let mut site = Site::new(Engine::DevTools);
    site.page("<button onclick='this.after(`Sent`)'>Save</button>");
    site.passes("sent", "click = 'Save'\n see = 'Sent'");
    site.fails("saved", "click = 'Save'\n see = 'Sent'\n see = 'Saved'", "Saved");
    let has_screens = |id: &str| site.project.root.join(format!(".verify/run/screenshots/{id}.steps")).exists();

    assert_eq!(site.judge(&[]).feature("saved")["failure"]["screens"], Value::Null);
    assert!(!has_screens("saved"));

    let run = site.judge(&["--html", "report.ignored"]);
    let screens = run.feature("saved")["failure"]["screens"].as_array().unwrap().clone();
    assert_eq!(screens.iter().map(|screen| &screen["step"]).collect::<Vec<_>>(), [2, 3]);
    let picture = |screen: &Value| std::fs::read(site.project.root.join(screen["screenshot"].as_str().unwrap()));
    assert_ne!(picture(&screens[0]).unwrap(), picture(&screens[1]).unwrap());
    assert!(site.project.read("report.ignored").contains("The screen at step 3 of saved"));
    assert!(has_screens("saved") && !has_screens("sent"));
}
