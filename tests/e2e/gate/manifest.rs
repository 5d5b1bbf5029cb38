//! How a manifest is found and read, and what is refused before anything starts.

use std::fmt::Write;

use super::{WEB, app, app_with, features};
use crate::harness::{Project, Run, VERIFY, feature, path};

#[track_caller]
fn refused(manifest: &str, words: &str) {
    let project = Project::with_manifest(&format!("[check.first]\nrun = 'echo >> $OUTSIDE/ran'\n{manifest}"));
    project.verify(&[]).exits(2).says(words).says("features.toml");
    assert_eq!(project.count("ran"), 0);
}

#[test]
fn a_mistake_is_shown_with_its_line_a_caret_and_a_spelling() {
    let run = Project::with_manifest("[[feature]]\nid = 'a'\ntitel = 'A'\n").verify(&[]).exits(2);
    let expected = "\
error: unknown key `titel`
 --> features.toml:3:1
  |
3 | titel = 'A'
  | ^^^^^
  |
  = help: did you mean `title`?
";
    assert_eq!(run.stderr, expected);
}

#[test]
fn one_run_shows_several_mistakes() {
    app(&feature("a", "titel = 'A'\npriority = 'high'")).verify(&[]).exits(2).says("`title`").says("a whole number");
}

#[test]
fn every_kind_of_name_gets_a_spelling() {
    for (manifest, meant) in [
        (features(["{ gett = '/' }"]), "get"),
        (features(["{ run = 'ls', stdot = 'x' }"]), "stdout"),
        (features(["{ run = 'ls {{uniqe}}' }"]), "unique"),
        (WEB.to_owned() + &features(["{ get = '{{web.ulr}}' }"]), "web.url"),
        (WEB.to_owned() + &features(["{ restart = 'wbe' }"]), "web"),
        (WEB.to_owned() + &feature("a", "service = 'wbe'"), "web"),
        (feature("login", "") + &feature("b", "needs = ['logn']"), "login"),
        ("[check.b]\nrun = 'true'\nneeds = ['frist']\n".to_owned() + &feature("a", ""), "first"),
        ("[flow.login]\nsteps = [{ run = 'ls' }]\n".to_owned() + &features(["{ flow = 'logn' }"]), "login"),
        ("[setings]\n".to_owned() + &feature("a", ""), "settings"),
    ] {
        refused(&manifest, &format!("did you mean `{meant}`?"));
    }
}

#[test]
fn completion_cannot_be_declared() {
    for key in ["passes", "done", "status", "evidence"] {
        refused(&feature("a", &format!("{key} = true")), "completion is not declared");
    }
}

#[test]
fn a_manifest_that_contradicts_itself_is_refused() {
    let a = feature("a", "");
    refused("", "no `[[feature]]`");
    refused("[[feature", "features.toml:3");
    refused(&a.repeat(2), "duplicate id `a`");
    refused(&(feature("a", "needs = ['b']") + &feature("b", "needs = ['a']")), "a → b → a");
    refused(&format!("[check.x]\nrun = 'ls'\nneeds = ['web']\n{WEB}needs = ['x']\n{a}"), "x → web → x");
    refused(&format!("[flow.f]\nsteps = [{{ flow = 'f' }}]\n{a}"), "f → f");
    refused(&format!("{WEB}url = 'http://localhost'\n{a}"), "either `run`, or `url`");
    refused(&format!("{WEB}port = 9\n[service.api]\nrun = 'ls'\nport = 9\n{a}"), "both use port 9");
    refused(&format!("[check.x]\ndir = 'src'\n{a}"), "has no `run`");
}

#[test]
fn a_step_that_makes_no_sense_is_refused() {
    for (step, words) in [
        ("{ get = '/', run = 'ls' }", "one verb"),
        ("{ sleep = 2 }", "no sleep step"),
        ("'log in'", "prose belongs in `criteria`"),
        ("{ get = '/' }", "needs a service"),
        ("{ post = '/', poll = true }", "only a `get`"),
        ("{ post = '/', json = 1, body = 'x' }", "one body"),
        ("{ run = 'ls', timeout = 'soon' }", "not a duration"),
        ("{ run = 'ls', timeout = 0 }", "more than zero"),
        ("{ run = 'ls', expect = { id = 1 } }", "not a JSONPath"),
        ("{ run = 'ls', stdout = { matches = '(' } }", "not a regular expression"),
        ("{ run = 'ls', save = 'unique' }", "built-in"),
        ("{ run = 'ls {{x}}', save = 'x' }", "unknown variable `x`"),
        ("{ run = “ls” }", "straight quotes"),
    ] {
        refused(&features([step]), words);
    }
}

#[test]
fn an_expectation_that_matches_anything_is_refused() {
    for expectation in [
        "stdout = ''",
        "stdout = ' '",
        "stderr = []",
        "expect = {}",
        "not_contains = ''",
        "stdout = { matches = '.*' }",
        "stdout = { matches = 'ok|' }",
        "expect = { '$' = { matches = '.' } }",
    ] {
        refused(&features([&*format!("{{ run = 'ls', {expectation} }}")]), "matches anything");
    }
}

#[test]
fn a_manifest_may_be_saved_with_crlf_and_a_byte_order_mark() {
    let text = path("할", "", "[{ run = '''\ncat a.txt\ncat b.txt''', stdout = '''works\nworks''' }]");
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect::<Vec<_>>();
    for bytes in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(app("").write("features.toml", bytes).gate(&[]).exits(0).feature("할")["status"], "passed");
    }
    app("").write("features.toml", b"\n# caf\xe9").verify(&[]).exits(2).says("features.toml:2 is not UTF-8");
}

#[test]
fn a_duration_has_a_unit_or_is_seconds() {
    let check = |(index, limit)| format!("[check.c{index}]\nrun = 'true'\ntimeout = {limit}\n");
    let checks: String = ["'50000ms'", "'50s'", "'2m'", "50", "50.5"].into_iter().enumerate().map(check).collect();
    app_with(&checks).gate(&[]).exits(0);
}

#[test]
fn the_manifest_is_found_above_and_paths_are_relative_to_it() {
    let project = app_with("");
    project.write("src/deep/file", "");
    Run::of(project.command(VERIFY, &[]).current_dir(project.root.join("src/deep")), "").exits(0);
    project.sh("mkdir other; mv features.toml a.txt other").verify(&["--features", "other/features.toml"]).exits(0);
    project.verify(&[]).exits(2).says("features.toml");
}

#[test]
fn a_manifest_past_a_limit_is_refused() {
    let chain = |depth: usize, call: &str| {
        let mut flows = "[flow.f0]\nsteps = [{ run = 'ls {{x}}' }]\n".to_owned();
        for level in 1..=depth {
            _ = writeln!(flows, "[flow.f{level}]\nsteps = [{}]", call.replace("NEXT", &format!("f{}", level - 1)));
        }
        flows + &features([&*format!("{{ flow = 'f{depth}', with = {{ x = '{}' }} }}", "x".repeat(100))])
    };
    refused(&"#".repeat(17 << 20), "16 MiB");
    refused(&chain(40, "{ flow = 'NEXT' }"), "nest 32 deep");
    refused(&chain(30, "{ flow = 'NEXT' }, { flow = 'NEXT' }"), "too many steps");
    refused(&chain(30, "{ flow = 'NEXT', with = { x = '{{x}}{{x}}' } }"), "1 MiB");
    refused(&chain(12, &"{ flow = 'NEXT', with = { x = '{{x}}{{x}}' } },".repeat(2)), "64 MiB");
    refused(&features([&*format!("{{ run = 'ls', expect = {{ '${}' = 1 }} }}", "[?@".repeat(99))]), "nest deeper");
    refused(&format!("x = {}", "[".repeat(100_000)), "features.toml:3");
}

#[test]
fn surroundings_and_traits_are_checked_before_anything_runs() {
    for (step, words) in [
        ("clock = '2027-03-04T01:00:00'", "a time with its offset"),
        ("clock = '-5m'", "a move such as"),
        ("viewport = 'phone'", "a size such as"),
        ("set_storage = {}", "`set_storage` is empty"),
        ("click = 'Row', holding = 'a'", "only Shift, Control, Alt and Meta"),
        ("click = { role = 'row', nth = 0 }", "the last is -1"),
        ("see = { role = 'row' }, texts = ['a', 'b'], count = 3", "another number of matches"),
        ("see = { role = 'row' }, texts = ['a', 'b'], class = 'on'", "need a single match"),
        ("see = 'Row', attributes = {}", "matches anything"),
        ("download = 'Export'", "`to` is missing"),
    ] {
        refused(&(WEB.to_owned() + &path("a", "", &format!("{{ {step} }}"))), words);
    }
    refused(&feature("a", "locale = 'ko_KR'"), "a language tag");
    refused(&feature("a", "color_scheme = 'drak'"), "did you mean `dark`?");
}
