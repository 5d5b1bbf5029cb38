//! `verify look`.

use super::STATIC_SERVICE;
use crate::harness::{Project, path};

/// Each control writes its id on the page when it is used.
const CONTROLS: &str = r##"<!doctype html><meta charset=utf-8>
<a id=c1 href="#">Help</a> <a id=c2 href="#">Help</a>
<ul><li>Eggs <button id=c3>Remove</button><li>Rice <button id=c4>Remove</button></ul>
<label>Name * <input id=c5></label> <input id=c6 placeholder=Search> <input id=c7>
<label><input id=c8 type=checkbox> Agree</label>
<label>Size <select id=c9><option>S<option>M</select></label>
<button id=c10>Say "hi" \ 日本</button> <button id=c11 data-testid=close style="height: 2em"></button>
<div id=c12 role=button tabindex=0>Name</div> <label>Photo <input id=c13 type=file></label>
<button hidden>Secret</button> <p id=used></p>
<script>for (const kind of ["click", "input"]) addEventListener(kind, (event) => used.textContent = `used ${event.target.id}`)</script>"##;

#[test]
fn each_target_reaches_its_own_control() {
    let project = Project::with_manifest(&format!("{STATIC_SERVICE}[[feature]]\nid = 'later'"));
    let look = project.write("index.html", CONTROLS).verify(&["look"]).exits(0).never_says("Secret");
    let verbs = [
        ("click", ""),
        ("check", ""),
        ("fill", ", with = 'x'"),
        ("select", ", option = 'M'"),
        ("upload", ", file = 'index.html'"),
    ];
    let action = |line: &str| {
        verbs.iter().find_map(|(verb, rest)| Some(format!("{}{rest}", &line[line.find(&format!(" {verb} = "))?..])))
    };
    let steps = look.stdout.lines().filter_map(action).zip(1..);
    let steps: Vec<_> = steps.map(|(action, number)| format!("{{ {action} }}, {{ see = 'used c{number}' }}")).collect();
    assert_eq!(steps.len(), 13, "{look}");
    let steps = format!("[{{ open = '/' }}, {}]", steps.join(",\n"));
    project.write("features.toml", format!("{STATIC_SERVICE}{}", path("all", "", &steps))).gate(&[]).exits(0);
}

#[test]
fn after_walks_a_feature_first_and_proves_nothing() {
    let steps = "[{ open = '/' }, { click = 'Sign in' }, { see = 'Welcome' }]";
    let project = Project::with_manifest(&format!("{STATIC_SERVICE}{}", path("sign-in", "", steps)));
    project.write(
        "index.html",
        "<button onclick=\"localStorage.user = 'Ann'; this.outerHTML = 'Welcome'\">Sign in</button>",
    );
    project.write("account.html", "<script>document.write(localStorage.user ?? 'Nobody')</script>");
    project.verify(&["look", "--after", "sign-in"]).exits(0).says("Welcome");
    let look = project.verify(&["look", "/account.html", "--after", "sign-in", "--json"]).exits(0).says("Ann");
    assert!(project.root.join(look.json()["screenshot"].as_str().unwrap()).is_file());
    project.verify(&["status"]).never_says("E2E:");
    project.verify(&["look", "--after", "sign-inn"]).exits(2).says("`sign-in`");
}

#[test]
fn a_missing_page_is_shown_and_blamed_on_no_line_of_the_manifest() {
    let project = Project::with_manifest(&format!("{STATIC_SERVICE}[[feature]]\nid = 'later'"));
    project
        .verify(&["look", "/absent"])
        .exits(1)
        .says("answered 404")
        .says("File not found")
        .never_says("features.toml:");
}

#[test]
fn it_says_why_there_is_nothing_to_look_at() {
    Project::with_manifest("[[feature]]\nid = 'a'").verify(&["look"]).exits(2).says("[service.web]");
    let broken = Project::with_manifest("[service.web]\nrun = 'echo no data$((1))base; exit 1'\n[[feature]]\nid = 'a'");
    broken.verify(&["look"]).exits(2).says("no data1base");
    let guarded = format!("{STATIC_SERVICE}{}", path("pay", "approval = 'It costs money'", "[{ open = '/' }]"));
    Project::with_manifest(&guarded).verify(&["look", "--after", "pay"]).exits(2).says("approval");
}

#[test]
fn features_may_be_written_as_a_list() {
    let project = Project::with_manifest(&format!("feature = [{{ id = 'later' }}]\n{STATIC_SERVICE}"));
    project.write("index.html", "<button>Pay</button>").verify(&["look"]).exits(0).says("click = \"Pay\"");
    project.write("todo.md", "- [ ] Refunds").verify(&["import", "todo.md"]).exits(0).says("added 1 feature");
}
