//! Turns a manifest's command into a bash invocation in which every value is data.
//!
//! Values travel in the environment, and the script only refers to them. Its quoting decides how a reference is
//! spelt, so a mistake here cannot turn a value into code.

mod script;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::Path;

pub use self::script::{Call, calls, is_assignment};
use self::script::{Quoting, Script, Within};
use super::process::Command;

/// Linux refuses a longer environment variable.
const MAX_VALUE_BYTES: usize = 128_000;
const VALUE_PREFIX: &str = "VERIFY_VALUE_";

pub enum Part {
    Script(String),
    /// `name` is what an error calls it.
    Value {
        name: String,
        value: String,
    },
}

/// A value, and the script up to it.
struct Slot {
    before: String,
    name: String,
    value: String,
}

pub fn command(parts: Vec<Part>, dir: &Path, env: Vec<(String, String)>) -> Result<Command, String> {
    let mut slots = vec![];
    let mut rest = String::new();
    for part in parts {
        match part {
            Part::Script(text) => rest.push_str(&text),
            Part::Value { name, value } => slots.push(Slot { before: std::mem::take(&mut rest), name, value }),
        }
    }
    let text = if slots.is_empty() { rest } else { refer_to_values(&slots, &rest)? };
    let values = slots.into_iter().enumerate().map(|(index, slot)| (format!("{VALUE_PREFIX}{index}"), slot.value));
    let env: Vec<_> = [("CI".to_owned(), "true".to_owned())].into_iter().chain(env).chain(values).collect();
    if let Some((name, _)) = env.iter().find(|(_, value)| value.contains('\0') || value.len() > MAX_VALUE_BYTES) {
        let name = if name.starts_with(VALUE_PREFIX) { "a variable's value" } else { name };
        return Err(format!("{name} holds a NUL byte or more than {MAX_VALUE_BYTES} bytes; pass it as `stdin`"));
    }
    Ok(Command {
        program: "bash".into(),
        arguments: ["-o", "errexit", "-o", "pipefail", "-c", &text].map(Into::into).into(),
        dir: dir.into(),
        env: env.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
    })
}

/// The script, with each value referred to as its place demands. `end` follows the last value.
fn refer_to_values(slots: &[Slot], end: &str) -> Result<String, String> {
    // No name starts with `%`, so the mark does not join onto a `$` before it.
    let mark = |index: usize| format!("%{VALUE_PREFIX}{index}%");
    let marked: String = slots.iter().enumerate().map(|(index, slot)| slot.before.clone() + &mark(index)).collect();
    let script = Script::read(&(marked + end)).map_err(|why| format!("the command cannot be read as bash: {why}"))?;
    let mut text = String::new();
    let mut written_out = vec![];
    for (index, Slot { before, name, value }) in slots.iter().enumerate() {
        if script.computes && holds_code(value) {
            return Err(format!("`{name}` is not a number, and this command's arithmetic could run it as code"));
        }
        // A backslash before the mark parts it from its first sign. One that is nowhere stands in a comment.
        let place = script.texts.iter().find(|(text, _)| text.contains(&mark(index)[1..]));
        let quoting = place.map_or(&Quoting::Bare, |(_, quoting)| quoting);
        text += before;
        if matches!(quoting, Quoting::Bare | Quoting::Double | Quoting::Escapes) {
            escape_last_sign(&mut text);
        }
        let start = text.len();
        text +=
            &reference(&format!("{VALUE_PREFIX}{index}"), value, quoting).map_err(|why| format!("`{name}` {why}"))?;
        written_out.push((start..text.len(), quoting));
    }
    text += end;
    if written_out.into_iter().any(|(value, quoting)| ends_its_document(&text, &value, quoting)) {
        return Err("a variable's value would end the here-document; pass it as `stdin`".into());
    }
    Ok(text)
}

/// How to write the `value` that `variable` holds.
fn reference(variable: &str, value: &str, quoting: &Quoting) -> Result<String, &'static str> {
    Ok(match quoting {
        Quoting::Bare => format!("\"${{{variable}}}\""),
        Quoting::Single => format!("'\"${{{variable}}}\"'"),
        Quoting::Escapes => format!("'\"${{{variable}}}\"$'"),
        Quoting::Double => format!("${{{variable}}}"),
        // Arithmetic evaluates what a variable holds.
        Quoting::Arithmetic => value.parse::<i64>().map_err(|_| "is not a whole number")?.to_string(),
        Quoting::Literal { within: Within::Backticks, .. } if value.contains(['`', '\\']) => {
            return Err("cannot stand in a quoted here-document between backticks; use `$(…)`");
        }
        // No reference is expanded there, so the value itself has to stand.
        Quoting::Literal { .. } => value.to_owned(),
    })
}

/// A backslash or `$` at the end would join onto a reference.
fn escape_last_sign(text: &mut String) {
    let Some(before) = text.strip_suffix(['\\', '$']) else { return };
    let backslashes = before.len() - before.trim_end_matches('\\').len();
    if backslashes.is_multiple_of(2) {
        text.insert(before.len(), '\\');
    }
}

fn ends_its_document(script: &str, value: &Range<usize>, quoting: &Quoting) -> bool {
    let Quoting::Literal { end, within } = quoting else { return false };
    let first = script[..value.start].rfind('\n').map_or(0, |at| at + 1);
    let last = script[value.end..].find('\n').map_or(script.len(), |at| value.end + at);
    let mut lines = script[first..last].split('\n').map(|line| line.trim_start_matches('\t'));
    // Inside `$(…)`, bash also ends a document at `EOF)`.
    lines.any(|line| line == end || (*within != Within::Script && line.starts_with(end)))
}

/// Wherever bash wants a number, it runs the command in a value such as `a[$(command)]`, even a quoted one.
fn holds_code(value: &str) -> bool {
    value.split_once('[').is_some_and(|(_, index)| index.contains("$(") || index.contains('`'))
}

/// For the product itself, which must not tell the gate by `CI`. A value that the manifest gives it stays.
pub fn without_ci(mut command: Command) -> Command {
    if command.env.iter().filter(|(name, _)| name == "CI").count() == 1 {
        let program = std::mem::replace(&mut command.program, "env".into());
        command.arguments.splice(..0, ["-u".into(), "CI".into(), program]);
    }
    command
}

/// Whether the script does nothing but print what is written in it.
pub fn only_echoes(script: &str) -> bool {
    plain_calls(script).is_some_and(|calls| calls.iter().all(only_prints))
}

/// The calls of a script in which no word is another command's output.
pub fn plain_calls(script: &str) -> Option<Vec<Call>> {
    Script::read(script).ok().filter(|script| !script.substitutes).map(|script| script.calls)
}

pub fn only_prints(call: &Call) -> bool {
    let is_a_prefix = |word: &&String| is_assignment(word) || ["command", "builtin", "env", "exec"].contains(&&***word);
    let program = call.words.iter().find(|word| !is_a_prefix(word)).map_or(":", String::as_str);
    // Anywhere else, an `echo` may be the very program that the project builds.
    let program = ["/bin/", "/usr/bin/"].iter().find_map(|it| program.strip_prefix(it)).unwrap_or(program);
    matches!(program, "echo" | "printf" | "true" | ":" | "exit" | "sleep" | "cd" | "set" | "export")
}
