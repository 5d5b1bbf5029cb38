//! `{{env.NAME}}` values reach the product, and no output or stored file.

use super::{WEB, app, features};
use crate::harness::Project;

const SECRET: &str = "swordfish/é &\"'+marlin";

#[track_caller]
fn assert_hidden(project: Project, traces: &[&str]) {
    let project = project.env("TOKEN", SECRET);
    for format in [&["--junit", "junit.ignored"][..], &["--json"]] {
        let mut run = project.verify(format).exits(1).says("***");
        for trace in ["swordfish", "marlin"].iter().chain(traces) {
            run = run.never_says(trace);
            project.sh(&format!("if grep -rl {trace} .; then false; fi"));
        }
    }
}

#[test]
fn the_product_gets_the_real_value() {
    let project = app(&features(["{ run = 'test {{env.TOKEN}} = \"$TOKEN\"; cat a.txt', stdout = 'works' }"]));
    project.env("TOKEN", SECRET).gate(&[]).exits(0);
}

#[test]
fn a_secret_is_masked_in_what_commands_print() {
    let tables = "[check.x]\nrun = 'echo $TOKEN; printf %s ${TOKEN:0:4}; sleep 0.05; echo \"${TOKEN:4}\"; false'
        [service.web]\nrun = 'echo $KEY; false'\nenv = { KEY = '{{env.TOKEN}}' }\n";
    let paths = features([
        "{ run = 'printenv TOKEN; printenv TOKEN >&2', stdout = 'not {{env.TOKEN}}' }",
        "{ run = 'cat a.txt', stdout = { matches = '{{env.TOKEN}}' } }",
        "{ run = 'printf %290s; printenv TOKEN', stdout = 'other' }",
        "{ run = 'python3 -c \"import json, os; print(json.dumps(os.getenv(\\\"TOKEN\\\")))\"', expect = { '$' = 1 } }",
        "{ file = '{{env.TOKEN}}', timeout = '1ms' }",
    ]);
    assert_hidden(app(&(tables.to_owned() + &paths)), &[]);
}

#[test]
fn a_secret_is_masked_however_a_request_encodes_it() {
    let paths = features([
        "{ get = '/{{env.TOKEN}}' }",
        "{ get = '/nothing?{{env.TOKEN}}' }",
        "{ get = '/mirror?key={{env.TOKEN}}', contains = 'other' }",
        "{ post = '/json', form = { key = '{{env.TOKEN}}' }, contains = 'other' }",
        "{ post = '/json', json = { key = '{{env.TOKEN}}' }, expect = { '$.key' = 1 } }",
        "{ get = '/mirror', basic_auth = 'ann:{{env.TOKEN}}', contains = 'other' }",
    ]);
    // "ordfis", as it stands in the base64 of `ann:swordfish…`.
    assert_hidden(app(&(WEB.to_owned() + &paths)), &["b3JkZmlz"]);
}

#[test]
fn a_variable_that_is_not_set_is_an_error() {
    app(&features(["{ run = 'cat {{env.NO_SUCH_TOKEN}}' }"])).gate(&[]).exits(2).says("NO_SUCH_TOKEN is not set");
}

#[test]
fn a_short_secret_is_masked_in_the_base64_of_basic_auth() {
    let project =
        app(&(WEB.to_owned() + &features(["{ get = '/mirror', basic_auth = 'ann:{{env.PIN}}', contains = 'other' }"])));
    project.env("PIN", "s3cr").verify(&[]).exits(1).says("Basic ***").never_says("YW5uOnMzY3I");
}
