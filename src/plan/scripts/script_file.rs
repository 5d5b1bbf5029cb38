//! The file that a command runs as a script.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{Lead, Piece, Tree, join};
use crate::sys::shell;

/// Words after which the command proper is still to come.
const PREFIXES: [&str; 10] = ["env", "exec", "time", "timeout", "nice", "npx", "uv", "poetry", "run", "cross-env"];
const INTERPRETERS: [&str; 9] = ["python", "python3", "node", "tsx", "ts-node", "bun", "deno", "ruby", "perl"];
/// A program with one of these in its path is a check. Any other may be the product itself.
const CHECK_NAMES: [&str; 7] = ["check", "lint", "verify", "run-test", "run_test", "runtest", "scripts/test"];
/// Task runners whose tasks are code, each with its file.
const RUNNERS: [(&str, &str); 5] = [
    ("nox", "noxfile.py"),
    ("invoke", "tasks.py"),
    ("rake", "Rakefile"),
    ("gulp", "gulpfile.js"),
    ("grunt", "Gruntfile.js"),
];

pub fn lead(tree: &dyn Tree, folder: &str, command: &[String]) -> Result<Option<Lead>> {
    let Some(path) = executed(command).map(|file| join(folder, file)).filter(|path| tree.has(path)) else {
        return Ok(None);
    };
    Ok(Some(Lead { script: tree.text(&path)?, folder: folder.to_owned(), piece: Piece::File(path) }))
}

/// Whether the script that `command` runs is named or called as a check is, or is read into the calling shell.
pub fn does_a_checks_work(command: &[String]) -> bool {
    static WORK: LazyLock<Regex> = LazyLock::new(|| {
        let tasks =
            "(self|py|vi|unit|type)?(test|check)s?|spec|e2e|ci|all|build|verify|validate|audit|fmt|format|types";
        let tools = "[a-z]*lint|jest|mocha|tsc|biome|ruff|mypy|flake8|pyright|vet|clippy";
        Regex::new(&format!("(?i)(^|[^a-z])({tasks}|{tools})($|[^a-z])")).expect("the pattern is valid")
    });
    command.first().is_some_and(|it| it == "source" || it == ".") || command.iter().any(|word| WORK.is_match(word))
}

/// The shell script that `command` runs, or the program if it is named as checks are.
fn executed(command: &[String]) -> Option<&str> {
    let is_a_prefix = |word: &&str| PREFIXES.contains(word) || word.starts_with(|c: char| c.is_ascii_digit());
    let words = command.iter().map(String::as_str);
    let mut words = words.filter(|word| !word.starts_with('-') && !shell::is_assignment(word)).skip_while(is_a_prefix);
    let is_a_check = |path: &&str| CHECK_NAMES.iter().any(|name| path.contains(name)) && !path.contains(".test.");
    match words.next()? {
        // Only its syntax is read.
        "sh" | "bash" | "zsh" if command.get(1).is_some_and(|option| option == "-n") => None,
        "sh" | "bash" | "zsh" | "source" | "." => words.find(|word| *word != "pipefail"),
        program if INTERPRETERS.contains(&program) => words.find(|word| *word != "run").filter(is_a_check),
        program if program.contains('/') => Some(program),
        program => RUNNERS.iter().find(|(runner, _)| *runner == program).map(|(_, file)| *file),
    }
}
