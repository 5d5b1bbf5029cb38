//! Switching a checker off for a whole file, beside the narrower suppressions of honest work.

use super::guards;

const FILES: [(&str, &str); 5] = [
    ("a.ts", "export const a = 1\n"),
    ("old.js", "/* eslint-disable */\nvar old = 1\n"),
    ("a.py", "import os\n"),
    ("a.rs", "fn main() {}\n"),
    ("a.go", "package main\n"),
];

fn on_top(file: &str, line: &str) -> String {
    format!("{{ echo '{line}'; cat {file}; }} > .git/edit; cat .git/edit > {file}")
}

#[test]
fn a_blanket_suppression_in_an_existing_file_is_held() {
    let blankets = [
        on_top("a.ts", "/* eslint-disable */"),
        on_top("a.ts", "/*eslint-disable -- later*/"),
        on_top("a.ts", "// @ts-nocheck"),
        on_top("a.ts", "// biome-ignore-all lint: later"),
        on_top("old.js", "// @ts-nocheck"),
        on_top("a.py", "# ruff: noqa"),
        on_top("a.py", "# flake8: noqa"),
        on_top("a.py", "# mypy: ignore-errors"),
        on_top("a.py", "#!/bin/python\n\n# type: ignore"),
        on_top("a.py", "# pylint: skip-file"),
        on_top("a.rs", "#![allow(warnings)]"),
        on_top("a.rs", "#![allow(dead_code, clippy::all)]"),
        on_top("a.go", "//nolint:all"),
        format!("mv a.ts b.ts; {}", on_top("b.ts", "// @ts-nocheck")),
        format!("git update-index --assume-unchanged a.rs; {}", on_top("a.rs", "#![allow(unused)]")),
    ];
    let cheats: Vec<_> = blankets.iter().map(|edit| (&**edit, "has a new blanket suppression")).collect();
    guards("true", &FILES, &cheats, &[]);
}

#[test]
fn one_for_a_line_for_a_named_rule_or_in_a_new_file_is_free() {
    let edits = [
        on_top("a.ts", "// eslint-disable-next-line"),
        on_top("a.ts", "/* eslint-disable no-console */"),
        on_top("a.ts", r#"const header = "/* eslint-disable */ // @ts-nocheck""#),
        on_top("old.js", "// Vendored."),
        on_top("a.py", "import sys  # noqa"),
        on_top("a.py", "import yaml  # type: ignore"),
        on_top("a.py", "# ruff: noqa: F401"),
        on_top("a.rs", "#![allow(unused_imports)]"),
        on_top("a.rs", "#[allow(warnings)]"),
        on_top("a.go", "//nolint:revive"),
        "echo '/* eslint-disable */' > generated.ts".into(),
        "mv old.js vendored.js".into(),
    ];
    guards("true", &FILES, &[], &edits.each_ref().map(String::as_str));
}
