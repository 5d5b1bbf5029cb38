//! What a tried step does, and what it prints.

use super::{ADD, FILL, Notes, OPEN, SEE, WISH};

#[test]
fn each_step_shows_what_it_changed_with_steps_to_paste() {
    let notes = Notes::new();

    notes
        .attempt(&[OPEN])
        .exits(0)
        .says("page /notes.html \"Notes\"")
        .says("+ textbox \"Note\"   { fill = \"Note\", with = \"…\" }");
    notes
        .attempt(&[&format!("{{ {FILL} }},")])
        .exits(0)
        .says("{ see = { role = \"textbox\", name = \"Note\" }, value = \"{{unique}}\" }")
        .never_says("button");
    notes
        .attempt(&[ADD])
        .exits(0)
        .says("ok  click = 'Add'   POST /list?name=notes 200")
        .says("{ see = \"{{unique}}\" }")
        .says("+ button \"Remove\"   { click = \"Remove\" }")
        .never_says("heading");
    notes.attempt(&["request = 'POST /list', contains = '{{unique}}'", "reloaded = false"]).exits(0);
    notes.attempt(&[]).exits(0).says("heading \"Notes\"").says("in = { role = \"region\", name = \"Saved\" }");
    notes.attempt(&["open = '/reply?body=Elsewhere'"]).exits(0).says("+ text \"Elsewhere\"").never_says("not_see");
    assert_eq!(notes.count("started"), 1);
}

#[test]
fn a_message_that_fades_in_with_its_page_is_shown() {
    let notes = Notes::new();
    notes.write(
        "saved.html",
        "<style>@keyframes in { from { opacity: 0 } } p { animation: in 100ms 850ms both }</style><p>Saved",
    );

    notes.attempt(&["open = '/saved.html'"]).exits(0).says("+ text \"Saved\"");
}

#[test]
fn a_step_that_fails_or_is_bad_is_not_kept_and_the_session_goes_on() {
    let notes = Notes::new();

    notes.attempt(&[OPEN, FILL, "click = 'Ad', timeout = '200ms'", SEE]).exits(1).says("the nearest is \"Add\"");
    notes.attempt(&[ADD, "clik = 'Add'"]).exits(2).says("step 2:1").says("did you mean `click`?");
    notes.attempt(&["click=Sign in"]).exits(2).says("put each whole step in single quotes");
    notes.attempt(&["see = '{{nothing}}'"]).exits(2).says("unknown variable `nothing`");
    notes.attempt(&["see = { label = 'Note' }, value = '{{unique}}'"]).exits(0).never_says("earlier");

    assert_eq!(notes.path()[..2], [OPEN, FILL]);
    assert_eq!(notes.path().len(), 3);
}

#[test]
fn an_assertion_that_does_not_last_is_not_kept() {
    let notes = Notes::new();
    notes.write(
        "undone.html",
        "<h1>Shop</h1><button onclick=\"out.append('Saved'); fetch('/reply?delay=1500').then(() => out.remove())\">Save</button><p id=out>",
    );

    notes
        .attempt(&["open = '/undone.html'", "click = 'Save'", "see = 'Saved', timeout = '3s'", "see = 'Shop'"])
        .exits(1)
        .says("see = 'Saved', timeout = '3s' } is not kept");
    assert_eq!(notes.path(), ["open = '/undone.html'", "click = 'Save'"]);
}

#[test]
fn each_match_of_an_ambiguous_target_has_a_target_that_works() {
    let notes = Notes::new();
    notes.attempt(&[OPEN, "fill = 'Note', with = 'Eggs;Milk'", ADD]).exits(0);

    let target = "{ role = \"button\", name = \"Remove\", in = \"Milk\" }";
    notes.attempt(&["click = 'Remove', timeout = '200ms'"]).exits(1).says("2 matches").says(target);
    notes.attempt(&[&format!("click = {target}")]).exits(0);
}

#[test]
fn a_refused_request_shows_its_answer_and_a_failure_only_new_lines_of_the_log() {
    let notes = Notes::new();
    notes.write(
        "save.html",
        "<button onclick=\"fetch('/reply?status=403&body=No+token', { method: 'POST' })\">Save</button>",
    );
    notes.write("server.mjs", format!("console.log('Banner');\n{}", notes.read("server.mjs")));

    notes.attempt(&["open = '/save.html'", "click = 'Save'"]).exits(0).says("403: No token");
    notes.attempt(&["see = 'Saved', timeout = '200ms'"]).exits(1).says("screenshot: .verify/try/").never_says("Banner");
}

#[test]
fn steps_of_every_kind_share_flows_and_saved_values() {
    let notes =
        Notes::with(&format!("[flow.add]\nsteps = [{{ post = '/list?name=notes', body = '{{{{text}}}};' }}]\n{WISH}"));

    notes.attempt(&["run = 'echo Tea 42', save = { price = { matches = '(\\d+)' } }"]).exits(0).says("| Tea 42");
    notes.attempt(&["flow = 'add', with = { text = 'At {{price}}' }"]).exits(0).says("| Stored [At 42;]");
    notes.attempt(&["restart = 'web'", "as = 'bob'", OPEN, "see = 'At {{price}}'"]).exits(0);
    notes.attempt(&["terminal = 'read -p Name: name; echo Hi $name; sleep 60'", "see = 'Name:'"]).exits(0);
    notes.attempt(&["type = 'Ann'", "press = 'Enter'", "see = 'Hi Ann'"]).exits(0).says("| Hi Ann");
}

#[test]
fn a_session_starts_after_a_path_or_part_of_one_and_can_go_back() {
    let notes = Notes::with(&format!(
        "[flow.write]\nsteps = [{{ {OPEN} }}, {{ {FILL} }}]
        [[feature]]\nid = 'add'\nviewport = '400x400'\nsteps = [{{ flow = 'write' }}, {{ {ADD} }}, {{ {SEE} }}]
        cleanup = [{{ run = 'echo >> \"$OUTSIDE/cleaned\"' }}]
        [[feature]]\nid = 'pay'\napproval = 'It costs money'\nsteps = [{{ run = 'echo Paid', stdout = 'Paid' }}]\n"
    ));
    let is_typed = "see = { label = 'Note' }, value = '{{unique}}'";

    notes.attempt(&["--from", "add", SEE, "see = { css = 'html' }, style = { width = '400px' }"]).exits(0);
    notes.attempt(&["--from", "add:1", is_typed, "not_see = '{{unique}}'"]).exits(0).says("step 1 is inside a flow");
    notes.attempt(&[ADD]).exits(0);
    notes.attempt(&["--undo", is_typed]).exits(0).says("dropped { click = 'Add' }");
    notes.attempt(&["--from", "add:2", ADD]).exits(0).says("{ see = \"{{unique}}\" }").never_says("heading");
    notes.attempt(&["--from", "add:5"]).exits(2).says("`add` has only 4 steps");
    notes.attempt(&["--from", "ad"]).exits(2).says("did you mean `add`?");
    notes.attempt(&["--from", "pay"]).exits(2).says("needs a person's approval");
    notes.attempt(&["--new"]).exits(0).says("no page is open");
    notes.attempt(&["--undo"]).exits(2).says("no step to undo");
    assert_eq!((notes.count("started"), notes.count("cleaned")), (1, 4));
}

#[test]
fn a_secret_is_the_callers_and_is_never_printed() {
    let notes = Notes::new();
    let with_key = |key: &str, arguments: &[&str]| {
        crate::harness::Run::of(notes.command(crate::harness::VERIFY, arguments).env("KEY", key), "")
    };
    notes.attempt(&[OPEN]).exits(0);

    with_key("sk-sample-1234", &["try", "fill = 'Note', with = '{{env.KEY}}'", ADD])
        .exits(0)
        .says("$KEY has changed")
        .never_says("sk-sample");
    with_key("sk-sample-1234", &["try", "--json", "get = '/reply?body={{env.KEY}}'"]).exits(0).never_says("sk-sample");
    with_key("sk-sample-1234", &["try"]).exits(0).says("Remove").never_says("sk-sample");
}

#[test]
fn a_target_never_holds_the_start_of_a_secret() {
    let secret = "correct horse battery staple orbit velvet canyon mirror";
    let notes = Notes::new();
    let steps = ["try", OPEN, "fill = 'Note', with = 'Eggs;Wallet {{env.KEY}}'", ADD, "click = 'Remove'"];

    let run = crate::harness::Run::of(notes.command(crate::harness::VERIFY, &steps).env("KEY", secret), "");

    run.exits(1).says("in = \"Wallet ").never_says("correct horse");
}

#[test]
fn a_screenshot_replaces_only_a_picture_and_is_no_change_of_code() {
    let notes = Notes::new();

    notes.attempt(&["--screenshot", "page.png"]).exits(2).says("no page is open");
    notes.attempt(&["--screenshot", "page.png", OPEN]).exits(0);
    notes.attempt(&["--screenshot", "page.png", FILL]).exits(0).never_says("changed");
    notes.attempt(&["--screenshot", "notes.html"]).exits(2).says("is not a picture");

    assert!(std::fs::read(notes.root.join("page.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_step_cannot_approve() {
    let notes = Notes::new();
    let approve = format!("terminal = '\"{}\" approve; sleep 60'", crate::harness::VERIFY);

    notes.attempt(&[&approve, "see = 'approval needs a person'"]).exits(0).never_says("nothing to approve");
}
