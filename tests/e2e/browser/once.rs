//! Flows that are walked once, and what they hand on.

use super::site::{Engine, SERVICE, Site, alone};
use crate::harness::{Project, Run, path};

/// Who is signed in is in a cookie and both storages. Once anyone has left, only a new sign-in leads home.
const PAGES: [(&str, &str); 2] = [
    (
        "sign-in.html",
        "<input aria-label=Name id=user><button onclick=\"document.cookie = 'user=' + user.value; localStorage.token = '{{' + user.value;
        sessionStorage.tab = 'tab'; location = '/home.html'\">Sign in</button>",
    ),
    (
        "home.html",
        "<p id=out></p><button onclick=\"fetch('/list?name=left', { method: 'POST', body: 'all' }).then(() => out.textContent = 'Left')\">Leave</button>
        <button onclick=\"localStorage.clear(); out.textContent = 'Out'\">Sign out</button>
        <script>fetch('/list?name=left').then(it => it.text()).then(left => {
            if (left.includes('all') && !document.referrer) location = '/sign-in.html';
            else out.textContent = `Hello ${document.cookie} ${localStorage.token?.slice(2)} ${sessionStorage.tab}`;
        })</script>",
    ),
];

const FLOW: &str = "[flow.sign-in]\nonce = true\nsteps = [
    { run = 'echo {{user}} >> $OUTSIDE/signed; echo id-{{unique}}', save = 'id' },
    { open = '/sign-in.html' }, { fill = 'Name', with = '{{user}}' }, { click = 'Sign in' }]\n";

fn signed_in_as(id: &str, user: &str, more: &str) -> String {
    let steps = format!(
        "[{{ flow = 'sign-in', with = {{ user = '{user}' }} }}, {{ see = 'Hello user={user} {user} tab' }}{more}]"
    );
    path(id, "", &steps)
}

fn judge(settings: &str, paths: &[String]) -> (Project, Run) {
    let project = Site::new(Engine::DevTools).project;
    for (name, page) in PAGES {
        project.write(name, page);
    }
    project.write("features.toml", format!("[settings]\n{settings}\n{SERVICE}{FLOW}{}", paths.concat()));
    let run = alone(|| project.gate(&[]));
    (project, run)
}

#[test]
fn later_paths_start_from_what_it_left_for_each_set_of_arguments() {
    let notes_the_id = ", { run = 'echo {{id}} | tee -a $OUTSIDE/ids', stdout = 'id' }";
    let paths = [
        signed_in_as("one", "ann", notes_the_id),
        path("guest", "", "[{ open = '/home.html' }, { see = 'Hello undefined undefined' }]"),
        signed_in_as("two", "ann", notes_the_id),
        signed_in_as("other", "bob", ""),
        signed_in_as("new", "n{{unique}}", ""),
        signed_in_as("newer", "n{{unique}}", ""),
    ];
    for settings in ["parallel = true", "browser = 'firefox'"] {
        let (project, run) = judge(settings, &paths);
        run.exits(0);
        assert_eq!(project.count("signed"), 4);
        let ids = project.mark("ids");
        assert_eq!(ids.lines().next(), ids.lines().nth(1));
    }
}

#[test]
fn it_is_walked_again_after_a_sign_out_a_page_that_no_longer_opens_or_a_restart() {
    let paths = [
        signed_in_as("signs-out", "ann", ", { click = 'Sign out' }, { see = 'Out' }"),
        signed_in_as("leaves", "ann", ", { click = 'Leave' }, { see = 'Left' }"),
        signed_in_as("restarts", "ann", ", { restart = 'web' }, { see = 'Hello' }"),
        signed_in_as("last", "ann", ""),
    ];
    let (project, run) = judge("", &paths);
    run.exits(0);
    assert_eq!(project.count("signed"), 4);
}

#[test]
fn a_flow_that_fails_fails_each_path_and_one_that_ends_a_path_is_walked() {
    let flow = "[flow.look]\nonce = true\nsteps = [{ run = 'echo >> $OUTSIDE/looked; cat a.txt', stdout = 'works' }]\n";
    let longer = |id| path(id, "", "[{ flow = 'look' }, { file = 'a.txt', contains = 'works' }]");
    let project =
        Project::with_manifest(&[flow, &longer("a"), &longer("b"), &path("c", "", "[{ flow = 'look' }]")].concat());
    assert_eq!(project.gate(&[]).exits(1).feature("b")["failure"]["step"], 1);
    assert_eq!(project.count("looked"), 3);
    project.working("a").gate(&[]).exits(0);
    assert_eq!(project.count("looked"), 5);
}

#[test]
fn what_cannot_be_handed_on_is_refused_and_marking_an_agreed_flow_is_held() {
    let manifest = |once: bool, step: &str| {
        let steps = "[{ run = 'cat a.txt', save = 'name' }, { flow = 'f' }, { file = 'a.txt', contains = 'works' }]";
        format!("[flow.f]\nonce = {once}\nsteps = [{step}]\n{}", path("a", "", steps))
    };
    Project::with_manifest(&manifest(true, "{ clock = '+1h' }")).verify(&[]).exits(2).says("cannot be handed on");
    Project::with_manifest(&manifest(true, "{ run = 'ls {{name}}' }"))
        .verify(&[])
        .exits(2)
        .says("`name` was saved before it");
    let project = Project::with_manifest(&manifest(false, "{ run = 'ls' }"));
    project.working("a").commit();
    project.write("features.toml", manifest(true, "{ run = 'ls' }")).gate(&[]).exits(3).says("`once` changed");
}
