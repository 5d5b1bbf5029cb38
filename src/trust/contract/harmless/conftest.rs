//! pytest's `conftest.py`. Fixtures and helpers may change; what decides which tests run, or how they end, may not.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::Reading;
use crate::sys::text;

pub fn read(was: &str, is: &str) -> Reading {
    let old = statements(was);
    let new = statements(is);
    let old_steering = steering(&old);
    let new_steering = steering(&new);
    let mut changed = new_steering.difference(&old_steering).chain(old_steering.difference(&new_steering));
    let assertions = |all: &[String]| all.iter().flat_map(|it| it.lines()).filter(|it| is_an_assertion(it)).count();
    if let Some(statement) = changed.next() {
        Reading::Weakens(format!("it can steer the tests with `{}`", text::excerpt(heading(statement), 100)))
    } else if assertions(&new) < assertions(&old) {
        Reading::Weakens("it lost an assertion".into())
    } else {
        Reading::Harmless
    }
}

fn is_an_assertion(line: &str) -> bool {
    ["assert ", "assert(", "pytest.fail("].iter().any(|start| line.trim_start().starts_with(start))
}

/// Those at the top level, each with its decorators and its body, and without comments.
fn statements(source: &str) -> Vec<String> {
    let mut all = Vec::<String>::new();
    let mut is_decorated = false;
    let mut is_in_a_string = false;
    for line in source.lines().map(str::trim_end).filter(|it| !it.is_empty() && !it.trim_start().starts_with('#')) {
        let is_at_the_top = !is_in_a_string && !line.starts_with([' ', '\t', ')', ']', '}']);
        match all.last_mut() {
            Some(last) if is_decorated || !is_at_the_top => last.extend(["\n", line]),
            _ => all.push(line.to_owned()),
        }
        is_decorated = if is_at_the_top { line.starts_with('@') } else { is_decorated };
        is_in_a_string ^= line.matches(r#"""""#).count() % 2 == 1;
    }
    all
}

fn heading(statement: &str) -> &str {
    statement.lines().find(|line| !line.starts_with(['@', ' ', '\t', ')'])).unwrap_or(statement)
}

/// The statements that can, and those whose names they use.
fn steering(statements: &[String]) -> BTreeSet<&str> {
    let mut found: BTreeSet<_> = statements.iter().map(String::as_str).filter(|it| steers(it)).collect();
    loop {
        let used: BTreeSet<_> = found.iter().flat_map(|statement| words(statement)).collect();
        let is_used = |statement: &&str| defined_by(statement).is_some_and(|name| used.contains(name));
        let before = found.len();
        found.extend(statements.iter().map(String::as_str).filter(is_used));
        if found.len() == before {
            return found;
        }
    }
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The name that a statement gives a value, or whose value it changes.
fn defined_by(statement: &str) -> Option<&str> {
    let name = words(heading(statement)).find(|word| !["async", "def", "class"].contains(word));
    name.filter(|name| !["import", "from"].contains(name))
}

fn steers(statement: &str) -> bool {
    static IDLE_HOOKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&[
            r"\bpytest_(addoption|asyncio)\b",
            r#"\Adef pytest_configure\(.*\n(\s+config\.addinivalue_line\(\s*["']markers["'],[^()]*(\([^()]*\)[^()]*)*\))+\z"#,
        ])
    });
    static STEERS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&[
            r"\b(pytest_\w+|_pytest|pluggy|hookimpl|pluginmanager|collect_ignore\w*|pytestmark|__test__)\b",
            r"\b(skip|skipif|skipTest|SkipTest|importorskip|xfail|add_marker|applymarker|testsfailed|shouldstop)\b",
            r"\b(_?exit|SystemExit|atexit|exec|eval|globals|builtins|sys\.modules)\b|import \*|PYTEST_",
            r"\.(option|node|session|function)\.[\w.]+\s*=[^=]",
            // What is replaced for every test may be the very code under test.
            r"(?s)\bautouse\b.*(\b(setattr|patch)\b|\n\s+\w+\.[\w.]+\s*=\s*(lambda|\w*Mock))",
            r"\A\w+\.[\w.]+\s*=[^=]|\A[\w.]*\b(setattr|patch)\b",
        ])
    });
    STEERS.is_match(&IDLE_HOOKS.replace_all(statement, ""))
}

fn pattern(choices: &[&str]) -> Regex {
    Regex::new(&format!("(?:{})", choices.join(")|(?:"))).expect("the pattern is valid")
}
