//! Which paths prove something.

use super::{HOME, WEB, all_pass, app, features, statuses};
use crate::harness::path;

#[test]
fn a_path_that_asserts_nothing_of_the_products_is_unproven() {
    let paths = [
        "{ run = 'cat a.txt' }",
        "{ run = 'cat a.txt', exit = 0 }",
        "{ run = 'cat a.txt', not_contains = 'error' }",
        "{ run = 'cat /dev/null', stdout = { equals = '' } }",
        "{ run = 'echo sold', stdout = 'sold' }",
        "{ run = 'cd . && printf sold >&2', stderr = 'sold' }",
        "{ run = 'echo sold > {{tmp}}/x' }, { file = '{{tmp}}/x', contains = 'sold' }",
        "{ file = 'a.txt' }",
        "{ file = 'features.toml', contains = 'sold' }",
        "{ get = '/', status = 200 }",
        "{ get = '/sell', status = 404 }",
        "{ get = '/sell', status = '4xx' }",
        "{ get = '/sell', status = [403, 404] }",
        "{ get = '/broken', status = 500 }",
        "{ get = '/notes', expect = { '$.error' = { absent = true } } }",
        "{ get = '/', contains = 'Notebook' }, { post = '/notes' }",
        "{ get = '/', contains = 'Notebook' }, { as = 'bob' }",
        "{ open = '/' }, { see = 'Notebook', fleeting = true }, { url = '/' }",
        "{ open = '/' }, { see = 'Notebook' }, { click = 'Add' }, { see = 'Added', fleeting = true }",
    ];
    let run = app(&(WEB.to_owned() + &features(paths))).gate(&[]).exits(1);
    for (index, steps) in paths.iter().enumerate() {
        assert_eq!(run.feature(&index.to_string())["status"], "unproven", "{steps}");
    }
}

#[test]
fn content_and_a_final_assertion_prove_a_feature() {
    all_pass(
        WEB,
        &[
            "{ post = '/notes', status = 201 }",
            "{ post = '/notes', status = [201, 204] }",
            "{ get = '/', contains = 'Notebook' }, { get = '/gone', status = 404 }",
            "{ run = 'cat a.txt >&2', stderr = 'works' }, { file = 'gone', absent = true }",
            "{ run = 'cp a.txt {{tmp}}' }, { file = '{{tmp}}/a.txt', contains = 'works' }",
        ],
    );
}

#[test]
fn neither_criteria_nor_cleanup_is_a_path() {
    let cleanup = "cleanup = [{ run = 'cat a.txt', stdout = 'works' }]";
    let manifest = path("prose", "criteria = ['It sells']", "[]") + &path("tidy", cleanup, "[{ run = 'ls' }]");
    assert_eq!(statuses(&app(&manifest).gate(&[]).exits(1), "features"), "prose:unproven tidy:unproven");
}

#[test]
fn a_browser_can_be_required_and_a_feature_may_say_otherwise() {
    let paths = path("page", "", HOME) + &path("api", "require = 'any'", HOME);
    let run = app(&format!("[settings]\nrequire = 'browser'\n{WEB}{paths}")).gate(&[]).exits(1);
    assert_eq!(statuses(&run, "features"), "page:unproven api:passed");
}
