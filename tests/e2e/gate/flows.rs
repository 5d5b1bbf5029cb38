//! Flows and variables.

use super::{WEB, all_fail, all_pass, app, features};

const FLOWS: &str = "
[flow.note]
steps = [{ run = 'echo {{who}} >> {{tmp}}/log' }]
[flow.twice]
steps = [{ flow = 'note' }, { flow = 'note', with = { who = '{{who}}-jr' } }, { flow = 'note' }]
[flow.remember]
steps = [{ run = 'echo {{who}}!', save = 'kept' }]
[flow.expect]
steps = [{ run = 'cat a.txt', stdout = '{{text}}' }]
[flow.hang]
steps = [{ run = 'sleep 600' }]
";

#[test]
fn an_argument_lasts_for_its_call_and_the_flows_that_it_calls() {
    all_pass(
        FLOWS,
        &["{ run = 'echo zoe', save = 'who' }, { flow = 'twice', with = { who = 'ann' } }, { flow = 'note' },
           { run = 'xargs < {{tmp}}/log', stdout = { equals = 'ann ann-jr ann zoe' } }"],
    );
    let after = features(["{ flow = 'note', with = { who = 'ann' } }, { run = 'ls {{who}}' }"]);
    app(&(FLOWS.to_owned() + &after)).verify(&[]).exits(2).says("unknown variable `who`");
}

#[test]
fn what_a_flow_saves_outlasts_it_but_not_its_path() {
    let saves = "{ flow = 'remember', with = { who = 'ann' } }, { run = 'cat', stdin = '{{kept}}', stdout = 'ann!' }";
    all_pass(FLOWS, &[saves]);
    app(&(FLOWS.to_owned() + &features([saves, "{ run = 'ls {{kept}}' }"]))).verify(&[]).exits(2).says("`kept`");
}

#[test]
fn a_failure_in_a_flow_names_the_step_and_the_call() {
    let project = app(&(FLOWS.to_owned() + &features(["{ flow = 'expect', with = { text = 'other' } }"])));
    project.verify(&[]).exits(1).says("features.toml:9, in a flow called at line 15");
}

#[test]
fn the_timeout_of_a_call_serves_its_steps() {
    all_fail(FLOWS, &[("{ flow = 'hang', timeout = '50ms' }", "timed out after 50ms")]);
}

#[test]
fn a_variable_cannot_empty_an_expectation() {
    let given = features(["{ flow = 'expect', with = { text = '' } }"]);
    app(&(FLOWS.to_owned() + &given)).verify(&[]).exits(2).says("matches anything");
    all_fail("", &[("{ run = 'true', save = 'x' }, { run = 'cat a.txt', stdout = '{{x}}' }", "matches anything")]);
}

#[test]
fn unique_and_tmp_are_new_for_each_walk() {
    let steps = "{ run = 'ls -A {{tmp}}; touch {{tmp}}/x', stdout = { equals = '' } },
        { run = 'printf \"%s\\n\" {{unique}} {{tmp}} | tee -a $OUTSIDE/seen', stdout = { matches = '^[a-z][a-z0-9]{9}\\n' } }";
    let project = app(&features([steps, steps]));
    project.gate(&[]).exits(0);
    let seen = project.mark("seen");
    assert_eq!(seen.lines().collect::<std::collections::HashSet<_>>().len(), 4);
    assert!(!std::path::Path::new(seen.lines().nth(1).unwrap()).exists());
}

#[test]
fn a_whole_json_value_keeps_its_type() {
    all_pass(
        WEB,
        &["{ post = '/json', json = { n = 7, list = [true] }, save = { n = '$.n', list = '$.list' } },
           { post = '/json', json = ['{{n}}', 'n{{n}}', '{{list}}'], expect = { '$' = [7, 'n7', [true]] } }"],
    );
}

#[test]
fn a_service_has_an_address_and_a_folder() {
    all_pass(
        &format!("{WEB}env = {{ STORE = '{{{{tmp}}}}/notes' }}"),
        &["{ post = '{{web.url}}/notes', body = 'kept' }, { file = '{{web.tmp}}/notes', contains = 'kept' },
           { file = '{{tmp}}/notes', absent = true }, { get = '/mirror', contains = 'localhost:{{web.port}}' }"],
    );
}

#[test]
fn a_value_in_a_pattern_is_plain_text() {
    let steps = "{ run = 'echo w.rks', save = 'x' }, { run = 'cat a.txt', stdout = { matches = '{{x}}' } }";
    all_fail("", &[(steps, "does not hold")]);
}
