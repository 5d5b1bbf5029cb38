//! Each weak path, beside the sound one that comes closest to it.

use super::{BOARD, findings, with_a_browser, written_later};
use crate::harness::{Run, path};

/// An id, its steps, and what its challenges must find.
type Case = (&'static str, &'static str, &'static str);

const IN_EVERY_BROWSER: &[Case] = &[
    ("reads-back", "ADD, { reload = true }, SEE", "idle 3 caught, refused 3 caught, lost 3 caught"),
    ("believes-the-echo", "ADD, SEE", "idle 3 caught, refused 3 caught, lost 3 missed"),
    ("says-yes-anyway", "{ open = '/' }, { click = 'Like' }, { see = 'Liked' }", "idle 2 caught, refused 2 missed"),
    ("only-reports", "{ open = '/' }, { click = 'Sort' }, { see = 'Sorted' }", "idle 2 caught"),
    (
        "believes-the-redirect",
        "{ open = '/' }, { fill = 'Note', with = '{{unique}}' }, { click = 'Send' }, { see = 'Thanks' }, { see = 'Noted' }",
        "idle 3 caught, refused 3 caught, lost 3 missed",
    ),
    (
        "believes-the-mutation",
        "{ open = '/' }, { fill = 'Card', with = '{{unique}}' }, { click = 'Mutate' }, SEE",
        "idle 3 caught, refused 3 caught, lost 3 missed",
    ),
];

const IN_ONE_BROWSER: &[Case] = &[
    ("was-there-before", "{ open = '/' }, { click = 'Sort' }, { see = 'Welcome' }", "idle 2 missed"),
    (
        "reads-the-next-page",
        "{ open = '/' }, { fill = 'Note', with = '{{unique}}' }, { click = 'Send' }, { see = 'Noted' }, SEE",
        "idle 3 caught, refused 3 caught, lost 3 caught",
    ),
    (
        "says-yes-to-a-no",
        "{ open = '/' }, { fill = 'Card', with = '{{unique}}' }, { click = 'Fail' }, { see = 'Saved' }",
        "idle 3 caught, refused 3 missed",
    ),
    (
        "fails-any-second-walk",
        "{ open = '/' }, { fill = 'Card', with = '{{unique}}' }, { click = 'Count' }, { see = 'Count 1', timeout = 2 }",
        "idle 3 caught, refused 3 missed, lost 3 missed",
    ),
    ("reads-a-stream", "{ open = '/' }, { click = 'Stream' }, { see = 'Working' }", "idle 2 caught, refused 2 caught"),
    ("only-reads", "{ open = '/' }, { see = 'Board' }", ""),
    ("only-queries", "{ open = '/' }, { click = 'Query' }, { see = 'Refreshed' }", "idle 2 caught"),
    (
        "finds-nothing",
        "{ open = '/' }, { see = 'Welcome' }, { fill = 'Card', with = '{{unique}}' }, { click = 'Find' }, { not_see = 'Welcome' }",
        "idle 4 caught",
    ),
    (
        "is-refused",
        "{ open = '/' }, { fill = 'Card', with = '{{unique}} is far too long for a card' }, { click = 'Add' }, { see = 'Not saved' }",
        "idle 3 caught, refused 3 caught",
    ),
    (
        "is-sent-back",
        "{ open = '/' }, { fill = 'Note', with = '{{unique}} is far too long for a note' }, { click = 'Send' }, { see = 'Too long' }",
        "idle 3 caught",
    ),
    (
        "is-left-over-from-the-first-walk",
        "{ open = '/' }, { click = 'Dark' }, { reload = true }, { see = 'Theme dark' }",
        "idle 2 caught, refused 2 caught, lost 2 caught",
    ),
];

const WITHOUT_A_BROWSER: &[Case] = &[
    ("http-reads-back", "POST, { get = '/cards', contains = '{{unique}}' }", "idle 1 caught, lost 1 caught"),
    ("http-was-there", "POST, { get = '/cards', contains = 'Welcome' }", "idle 1 missed, lost 1 missed"),
    (
        "http-believes-the-echo",
        "{ post = '/cards', json = { text = '{{unique}}' }, expect = { '$.text' = '{{unique}}' } }",
        "lost 1 missed",
    ),
    (
        "http-finds-it-by-id",
        "{ post = '/cards', json = { text = '{{unique}}' }, save = { id = '$.id' } }, { get = '/cards/{{id}}', contains = 'text' }",
        "idle 1 caught, lost 1 caught",
    ),
    (
        "http-is-refused",
        "{ post = '/cards', json = { text = '{{unique}} is far too long for a card' }, status = 422 }, { get = '/cards', not_contains = '{{unique}}' }",
        "",
    ),
    (
        "http-saves-a-draft-first",
        "{ post = '/drafts', json = { text = '{{unique}}' } }, POST, { get = '/cards', contains = '{{unique}}' }",
        "idle 2 caught, lost 1 caught",
    ),
    ("command-reads-back", "{ run = 'touch {{tmp}}/copy' }, { run = 'ls {{tmp}}', stdout = 'copy' }", "idle 1 caught"),
    ("command-was-there", "{ run = 'touch {{tmp}}/copy' }, { run = 'ls', stdout = 'board.mjs' }", "idle 1 missed"),
    ("command-tidies-first", "{ run = 'rm -f out' }, { run = 'ls', stdout = 'board.mjs' }", ""),
    ("command-asks-twice", "{ run = 'ls', stdout = 'board.mjs' }, { run = 'ls', stdout = 'features.toml' }", ""),
    (
        "command-cannot-be-repeated",
        "{ run = 'mkdir $OUTSIDE/once' }, { run = 'touch {{tmp}}/copy' }, { run = 'ls {{tmp}}', stdout = 'copy' }",
        "idle 2 inconclusive",
    ),
];

fn manifest(cases: &[Case]) -> String {
    let paths: String = cases.iter().map(|(id, steps, _)| path(id, "", &format!("[{steps}]"))).collect();
    BOARD.to_owned() + &paths.replace("POST", "{ post = '/cards', json = { text = '{{unique}}' } }")
}

fn check(cases: &[Case], run: Run) -> Run {
    for (id, _, expected) in cases {
        assert_eq!(findings(&run, id), *expected, "{id}: {}", run.feature(id));
        assert_eq!(run.feature(id)["status"], if expected.contains("missed") { "unproven" } else { "passed" }, "{id}");
    }
    run.exits(1)
}

fn in_a_browser(transport: &str, browser: &str) {
    let project = written_later(&manifest(IN_EVERY_BROWSER)).env("VERIFY_TRANSPORT", transport);
    check(IN_EVERY_BROWSER, with_a_browser(&project, &["--browser", browser]))
        .says("E2E: browser, 5 steps, caught idle + refused + lost, tree")
        .says("when the POST /like of step 2 { click = \\\"Like\\\" } is answered 503, the path still passes")
        .says("when the POST /graphql mutation Add of step 3 { click = \\\"Mutate\\\" } never arrives");
}

#[test]
fn writes_are_broken_over_devtools() {
    in_a_browser("", "chromium");
}

#[test]
fn writes_are_broken_over_bidi() {
    in_a_browser("bidi", "chromium");
}

#[test]
fn writes_are_broken_in_firefox() {
    in_a_browser("", "firefox");
}

#[test]
fn what_stores_nothing_is_left_alone() {
    check(IN_ONE_BROWSER, with_a_browser(&written_later(&manifest(IN_ONE_BROWSER)), &[]))
        .says("without step 2 { click = \\\"Sort\\\" }, step 3 still passes");
}

#[test]
fn requests_and_commands_are_challenged_too() {
    check(WITHOUT_A_BROWSER, written_later(&manifest(WITHOUT_A_BROWSER)).gate(&[]))
        .says("so nothing read it back. `get` it")
        .says("inconclusive on idle");
}

#[test]
fn a_flows_write_needs_catching_once_wherever_that_is() {
    let flow = "[flow.add]\nsteps = [{ post = '/cards', json = { text = '{{unique}}' } }]\n";
    let uses_it = path("uses-it", "", "[{ flow = 'add' }, { put = '/theme' }, { get = '/cards', contains = 'dark' }]");
    let reads_it = path("reads-it", "", "[{ flow = 'add' }, { get = '/cards', contains = '{{unique}}' }]");
    let alone = written_later(&format!("{BOARD}{flow}{uses_it}")).gate(&[]).exits(1);
    assert_eq!(findings(&alone, "uses-it"), "idle 2 caught, lost 1 missed, lost 2 caught");
    let both = written_later(&format!("{BOARD}{flow}{uses_it}{reads_it}"));
    assert_eq!(findings(&both.gate(&["--only", "uses-it"]).exits(0), "uses-it"), "idle 2 caught, lost 2 caught");
    let together = written_later(&format!("{BOARD}{flow}{uses_it}{reads_it}")).gate(&[]).exits(0);
    assert_eq!(findings(&together, "uses-it"), "idle 2 caught, lost 2 caught");
}

#[test]
fn a_path_that_needs_approval_or_another_server_is_walked_no_more_than_asked() {
    let weak =
        "[{ run = 'date >> $OUTSIDE/walks' }, { run = 'touch {{tmp}}/x' }, { run = 'ls', stdout = 'board.mjs' }]";
    let project = written_later(&path("it", "approval = 'It costs money'", weak));
    crate::trust::approve(&project, &["it"], "y").exits(0);
    assert_eq!(findings(&project.gate(&[]).exits(0), "it"), "");
    assert_eq!(project.count("walks"), 1);

    let own = "[service.other]\nrun = 'node board.mjs'\nenv = { DATA = '{{tmp}}' }\n";
    let echo = "[{ post = '/cards', json = { text = '{{unique}}' }, contains = '{{unique}}' }]";
    let foreign = format!("{own}[service.web]\nurl = '{{{{other.url}}}}'\n{}", path("it", "", echo));
    assert_eq!(findings(&written_later(&foreign).gate(&[]).exits(0).says("already running"), "it"), "");
}

#[test]
fn a_challenge_leaves_a_persons_files_where_the_path_would() {
    let steps = "[{ run = 'mv notes.ignored aside.ignored' }, { run = 'touch {{tmp}}/card' },
        { run = 'ls {{tmp}}', stdout = 'card' }, { run = 'mv aside.ignored notes.ignored' }, { file = 'board.mjs', contains = 'Board' }]";
    let project = written_later(&path("it", "", steps));
    assert_eq!(findings(&project.write("notes.ignored", "mine").gate(&[]).exits(0), "it"), "idle 2 caught");
    assert_eq!(project.read("notes.ignored"), "mine");
}

#[test]
fn a_servers_own_not_found_proves_only_that_something_went() {
    let service = "[service.web]\nrun = 'python3 -m http.server -b 127.0.0.1 -d {{tmp}} $PORT'\n";
    let gone = "{ get = '/card', status = 404, contains = 'File not found' }";
    let deleted =
        format!("[{{ run = 'touch {{{{web.tmp}}}}/card' }}, {{ run = 'unlink {{{{web.tmp}}}}/card' }}, {gone}]");
    let manifest = [service, &path("unbuilt", "", &format!("[{gone}]")), &path("deleted", "", &deleted)].concat();
    let run = written_later(&manifest).gate(&[]).exits(1).says("so it passes with no code at all");
    assert_eq!(run.feature("deleted")["status"], "passed");
}

#[test]
fn an_error_that_shows_once_its_field_is_left_needs_that_field_last() {
    let form = "<input aria-label=Email onblur=\"why.textContent = 'Not an address'\">\
        <input aria-label=Name><button>Join</button><p id=why></p>";
    let email = "{ fill = 'Email', with = 'ann' }";
    let name = "{ fill = 'Name', with = 'Ann' }";
    let joins = |id, first, last| {
        path(
            id,
            "",
            &format!("[{{ open = '/' }}, {first}, {last}, {{ click = 'Join' }}, {{ see = 'Not an address' }}]"),
        )
    };
    let site = "[service.web]\nrun = 'python3 -m http.server $PORT --bind 127.0.0.1'\n".to_owned();
    let project = written_later(&(site + &joins("early", email, name) + &joins("last", name, email)));
    let run = with_a_browser(project.write("index.html", form), &[]).exits(1).says("fill in that field last");
    assert_eq!(findings(&run, "early"), "idle 4 missed");
    assert_eq!(findings(&run, "last"), "idle 4 caught");
}

#[test]
fn what_timers_would_have_brought_anyway_is_no_catch() {
    let page = "<button>Load</button><script type=module>
        for (const pause of [900, 900]) await new Promise((done) => setTimeout(done, pause));
        document.body.append('Loaded');
        </script>";
    let site = "[service.web]\nrun = 'python3 -m http.server $PORT --bind 127.0.0.1'\n".to_owned();
    let project = written_later(&(site + &path("it", "", "[{ open = '/' }, { click = 'Load' }, { see = 'Loaded' }]")));

    let run = with_a_browser(project.write("index.html", page), &[]).exits(1);

    assert_eq!(findings(&run, "it"), "idle 2 missed");
}
