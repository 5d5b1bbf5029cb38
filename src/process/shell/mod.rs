//! Turns a manifest's command into a bash invocation in which every value is data.
//!
//! Values travel in the environment, and the script only refers to them. Following bash's quoting
//! decides how a reference is spelt, so a mistake here cannot turn a value into code.

mod lexer;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use self::lexer::Lexer;
use super::Command;
use crate::manifest::template::{self, Part};

/// Linux refuses a longer environment variable.
const MAX_VALUE_BYTES: usize = 128_000;

/// Builds the invocation. `value` gives `None` for braces that are plain text.
pub fn command(
    script: &str,
    dir: &Path,
    env: Vec<(String, String)>,
    value: impl Fn(&str) -> Result<Option<String>, String>,
) -> Result<Command, String> {
    let mut env: Vec<_> = [("CI".to_owned(), "true".to_owned())].into_iter().chain(env).collect();
    let (mut text, mut lexer) = (String::new(), Lexer::default());
    for part in template::parts(script) {
        let (name, value) = match part {
            Part::Text(plain) => (plain.to_owned(), None),
            Part::Variable(name) => (format!("{{{{{name}}}}}"), value(name)?),
        };
        let Some(value) = value else {
            lexer.feed(&name);
            text.push_str(&name);
            continue;
        };
        if let Some(dangling) = lexer.dangling.take() {
            text.pop();
            text.extend(['\\', dangling]);
        }
        if would_be_evaluated(script, &value) {
            return Err(format!("`{name}` is not a number, and this command's arithmetic could run it as code"));
        }
        let variable = format!("VERIFY_VALUE_{}", env.len());
        text.push_str(&lexer.refer_to(&variable, &value).map_err(|why| format!("`{name}` {why}"))?);
        env.push((variable, value));
    }
    if lexer.value_ends_document {
        return Err("a variable's value would end the here-document; pass it as `stdin`".into());
    }
    if let Some((name, _)) = env.iter().find(|(_, value)| value.contains('\0') || value.len() > MAX_VALUE_BYTES) {
        let name = if name.starts_with("VERIFY_VALUE_") { "a variable's value" } else { name };
        return Err(format!("{name} holds a NUL byte or more than {MAX_VALUE_BYTES} bytes; pass it as `stdin`"));
    }
    Ok(Command {
        program: "bash".into(),
        arguments: ["-o", "errexit", "-o", "pipefail", "-c", &text].map(Into::into).into(),
        dir: dir.into(),
        env: env.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
    })
}

/// Wherever bash wants a number, it runs the command in a value such as `a[$(command)]`, even a quoted one.
fn would_be_evaluated(script: &str, value: &str) -> bool {
    static ARITHMETIC: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"\[\[.* -(eq|ne|[lg][te]) |\(\(|\$\[|\$\{[[:word:]]+(\[|:[^-=?+])|(^|[ \n;&|])(let|declare -i) ")
            .ok()
    });
    value.split_once('[').is_some_and(|(_, index)| index.contains("$(") || index.contains('`'))
        && ARITHMETIC.as_ref().is_none_or(|pattern| pattern.is_match(script))
}

/// Whether the script does nothing but print what is written in it.
pub fn only_echoes(script: &str) -> bool {
    let mut lexer = Lexer::default();
    lexer.feed(script);
    let prints = |command: &str| {
        let is_prefix =
            |word: &&str| word.contains('=') || matches!(*word, "command" | "builtin" | "env" | "exec" | "{" | "}");
        let program = command.split_whitespace().find(|word| !is_prefix(word)).unwrap_or(":");
        let program = program.split(['>', '<']).next().unwrap_or_default();
        // Anywhere else, an `echo` may be the very program that the project builds.
        let program = ["/bin/", "/usr/bin/"].iter().find_map(|it| program.strip_prefix(it)).unwrap_or(program);
        matches!(program, "echo" | "printf" | "true" | ":" | "exit" | "sleep" | "cd" | "set" | "export" | "")
    };
    !lexer.substitutes
        && lexer.bare.replace(">&", ">").replace("&>", ">").split([';', '&', '|', '\n', '(', ')']).all(prints)
}
