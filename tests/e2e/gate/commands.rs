//! `run` and `file` steps, and `cleanup`.

use super::{all_fail, all_pass, app, features};
use crate::harness::{Run, feature, path};

#[test]
fn a_command_is_checked_by_status_and_output() {
    all_pass(
        "",
        &[
            "{ run = 'tr a-z A-Z', stdin = 'milk', stdout = { equals = 'MILK' } }",
            "{ run = 'cat a.txt >&2; exit 3', exit = 3, stderr = 'works', stdout = { equals = '' } }",
            "{ run = 'cat', stdin = '{\"n\": 1}', expect = { '$.n' = 1 }, not_contains = 'error' }",
            "{ run = 'echo \"  milk \"', save = 'x' }, { run = 'cat', stdin = '<{{x}}>', stdout = '<milk>' }",
        ],
    );
    all_fail(
        "",
        &[
            ("{ run = 'cat a.txt; exit 3', stdout = 'works' }", "status 3"),
            ("{ run = 'cat a.txt', exit = 1 }", "status 0"),
            ("{ run = 'false | cat a.txt', stdout = 'works' }", "status 1"),
            ("{ run = 'false; cat a.txt', stdout = 'works' }", "status 1"),
            ("{ run = 'kill -9 $$', exit = 137 }", "SIGKILL"),
            ("{ run = 'cat a.txt >&2', stdout = 'works' }", "stdout does not hold"),
            ("{ run = 'cat a.txt >&2', not_contains = 'works' }", "stderr holds"),
            ("{ run = 'cat a.txt', stdout = { equals = 'work' } }", "exactly \"work\""),
            ("{ run = 'sleep 600', timeout = '50ms' }", "timed out after 50ms"),
            ("{ run = 'ls', dir = 'nowhere' }", "nowhere, does not exist"),
            ("{ run = 'head -c 34000000 /dev/zero', stdout = 'x' }", "32 MiB"),
        ],
    );
}

#[test]
fn colour_is_not_output_unless_a_step_asks_about_it() {
    let red =
        |expectation: &str| format!(r#"{{ run = 'cat', stdin = "a \u001b[31mred\u001b[0m word", {expectation} }}"#);
    all_pass("", &[&red("stdout = 'a red word'"), &red(r#"stdout = "\u001b[31m""#)]);
    all_fail(
        "",
        &[
            (&red("stdout = '31'"), "does not hold"),
            (&red(r#"not_contains = "\u001b[""#), "must not"),
            (&red(r"not_contains = { matches = '\x1b\[' }"), "must not"),
        ],
    );
}

#[test]
fn a_step_adds_to_the_folder_and_environment_of_its_feature() {
    let steps = "[{ run = 'cat here; echo $A$B', dir = 'deep', env = { B = 'step' }, stdout = \"found\\n1step\" },
        { file = 'deep/here', contains = 'found' }]";
    app(&path("it", "dir = 'src'\nenv = { A = 1, B = 2 }", steps)).write("src/deep/here", "found\n").gate(&[]).exits(0);
}

#[test]
fn a_value_is_data_in_a_command() {
    let steps = r#"{ run = 'cat odd', save = 'x' },
        { run = """printf '<%s>' {{x}} "{{x}}" '{{x}}' | cat""", stdout = { equals = '<{{x}}><{{x}}><{{x}}>' } },
        { file = 'made', absent = true }"#;
    app(&features([steps])).write("odd", "`touch made` ' \" * $(touch made)\n; \\ {{x}}").gate(&[]).exits(0);
}

#[test]
fn a_file_is_looked_for_until_it_is_there() {
    all_pass(
        "",
        &["{ run = '(sleep 0.1; cp a.txt {{tmp}}) &' }, { file = '{{tmp}}/a.txt', contains = 'works', timeout = 60 }"],
    );
    all_fail(
        "[settings]\ntimeout = '20ms'",
        &[
            ("{ file = 'missing' }", "does not exist"),
            ("{ run = 'ln -s missing {{tmp}}/link' }, { file = '{{tmp}}/link' }", "does not exist"),
            ("{ file = 'a.txt', absent = true }", "exists"),
            ("{ file = 'a.txt', contains = 'other' }", "does not hold"),
            ("{ run = 'mkfifo {{tmp}}/pipe' }, { file = '{{tmp}}/pipe', contains = 'x' }", "not a regular file"),
        ],
    );
}

#[test]
fn a_long_path_does_not_run_out_of_file_descriptors() {
    let project = app(&features([&*"{ run = 'cat a.txt', stdout = 'works' },".repeat(60)]));
    Run::of(&mut project.command("bash", &["-c", "ulimit -n 100; verify"]), "").exits(0);
}

#[test]
fn a_failure_ends_the_path_and_all_of_cleanup_still_runs() {
    let cleanup = "cleanup = [{ run = 'false' }, { run = 'echo {{x}} >> $OUTSIDE/log' }]";
    let steps = "[{ run = 'echo cleaned', save = 'x' }, { run = 'exit 4' }, { run = 'echo went on >> $OUTSIDE/log' }]";
    let project = app(&path("it", cleanup, steps));
    assert_eq!(project.gate(&[]).exits(1).feature("it")["failure"]["step"], 2);
    assert_eq!(project.mark("log"), "cleaned\n");
}

#[test]
fn a_cleanup_that_fails_withholds_evidence() {
    app(&feature("a", "cleanup = [{ run = 'false' }]")).gate(&[]).exits(1).says("in cleanup");
}
