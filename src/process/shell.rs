//! Turns a manifest's command into a bash invocation in which every value is data.
//!
//! Values travel in the environment, and the script only refers to them. Following bash's quoting
//! decides how a reference is spelt, so a mistake here cannot turn a value into code.

use std::path::Path;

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
        let variable = format!("VERIFY_VALUE_{}", env.len());
        text.push_str(&lexer.refer_to(&variable, &value).map_err(|why| format!("`{name}` {why}"))?);
        env.push((variable, value));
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

/// Whether the script does nothing but print what is written in it.
pub fn only_echoes(script: &str) -> bool {
    let mut lexer = Lexer::default();
    lexer.feed(script);
    let prints = |command: &str| {
        let is_prefix =
            |word: &&str| word.contains('=') || matches!(*word, "command" | "builtin" | "env" | "exec" | "{" | "}");
        let program = command.split_whitespace().find(|word| !is_prefix(word)).unwrap_or(":");
        let program = program.split(['>', '<']).next().and_then(|path| path.rsplit('/').next());
        matches!(program, Some("echo" | "printf" | "true" | ":" | "exit" | "sleep" | ""))
    };
    !lexer.substitutes
        && lexer.bare.replace(">&", ">").replace("&>", ">").split([';', '&', '|', '\n', '(', ')']).all(prints)
}

#[derive(Debug, PartialEq)]
enum Within {
    Parentheses,
    Backticks,
    Arithmetic {
        open: usize,
    },
    Single,
    /// `$'…'`
    Escapes,
    Double,
    Comment,
    HereDocument(HereDocument),
}

#[derive(Debug, PartialEq)]
struct HereDocument {
    end: String,
    expands: bool,
}

/// Follows a script's quoting.
#[derive(Default)]
struct Lexer {
    stack: Vec<Within>,
    /// Here-documents whose text starts at the next line.
    announced: Vec<HereDocument>,
    line: String,
    /// The script's words and operators, with quoted punctuation and comments left out.
    bare: String,
    substitutes: bool,
    /// The text so far ends in a backslash or `$`, which would join onto a reference.
    dangling: Option<char>,
}

impl Lexer {
    fn feed(&mut self, mut text: &str) {
        while let Some(next) = text.chars().next() {
            let length = self.advance(text, next);
            self.line.push_str(&text[..length]);
            if next == '\n' {
                self.end_line();
            }
            text = &text[length..];
        }
    }

    /// Takes one token from `rest`, and returns its length.
    fn advance(&mut self, rest: &str, next: char) -> usize {
        let top = self.stack.last();
        let is_code = matches!(top, None | Some(Within::Parentheses | Within::Backticks));
        let expands =
            is_code || matches!(top, Some(Within::Double | Within::HereDocument(HereDocument { expands: true, .. })));
        self.dangling = (matches!(rest, "\\" | "$") && expands).then_some(next);
        if next == '\\' && (expands || top == Some(&Within::Escapes)) {
            return 1 + rest[1..].chars().next().map_or(0, char::len_utf8);
        }
        if let Some(Within::Arithmetic { open }) = self.stack.last_mut() {
            *open = *open + usize::from(next == '(') - usize::from(next == ')');
            if *open == 0 {
                self.stack.pop();
            }
            return next.len_utf8();
        }
        let top = self.stack.last();
        let closes = matches!(
            (top, next),
            (Some(Within::Single | Within::Escapes), '\'')
                | (Some(Within::Double), '"')
                | (Some(Within::Backticks), '`')
                | (Some(Within::Parentheses), ')')
                | (Some(Within::Comment), '\n')
        );
        let starts_word =
            self.line.chars().next_back().is_none_or(|last| last.is_whitespace() || ";&|(".contains(last));
        let (opens, length) = match next {
            _ if closes => (None, 1),
            '$' if expands && rest.starts_with("$((") => (Some(Within::Arithmetic { open: 2 }), 3),
            '$' if expands && rest.starts_with("$(") => (Some(Within::Parentheses), 2),
            '`' if expands => (Some(Within::Backticks), 1),
            _ if !is_code => (None, next.len_utf8()),
            '$' if rest.starts_with("$'") => (Some(Within::Escapes), 2),
            '(' if rest.starts_with("((") => (Some(Within::Arithmetic { open: 2 }), 2),
            '(' => (Some(Within::Parentheses), 1),
            '\'' => (Some(Within::Single), 1),
            '"' => (Some(Within::Double), 1),
            '#' if starts_word => (Some(Within::Comment), 1),
            '<' if rest.starts_with("<<<") => (None, 3),
            '<' if rest.starts_with("<<") => (None, self.announce(rest)),
            _ => (None, next.len_utf8()),
        };
        self.substitutes |= next != '(' && matches!(opens, Some(Within::Parentheses | Within::Backticks));
        let in_word = next.is_alphanumeric() && matches!(self.stack.last(), Some(Within::Single | Within::Double));
        if (is_code && !"'\"#".contains(next)) || in_word || (closes && next == '\n') {
            self.bare.push(next);
        }
        if closes {
            self.stack.pop();
        }
        self.stack.extend(opens);
        length
    }

    fn announce(&mut self, rest: &str) -> usize {
        let word = rest[2..].trim_start_matches('-').trim_start_matches([' ', '\t']);
        let length = word.find(|c: char| c.is_whitespace() || ";&|<>()".contains(c)).unwrap_or(word.len());
        let quotes = ['\'', '"', '\\'];
        self.announced
            .push(HereDocument { end: word[..length].replace(quotes, ""), expands: !word[..length].contains(quotes) });
        rest.len() - word.len() + length
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        if matches!(self.stack.last(), Some(Within::HereDocument(document)) if document.end == line.trim()) {
            self.stack.pop();
        }
        if !self.announced.is_empty()
            && matches!(self.stack.last(), None | Some(Within::Parentheses | Within::Backticks))
        {
            self.stack.push(Within::HereDocument(self.announced.remove(0)));
        }
    }

    /// How to write, at this point of the script, the `value` that `variable` holds.
    fn refer_to(&mut self, variable: &str, value: &str) -> Result<String, &'static str> {
        self.line.push('_');
        let reference = match self.stack.last() {
            None | Some(Within::Parentheses | Within::Backticks | Within::Comment) => format!("\"${{{variable}}}\""),
            Some(Within::Single) => format!("'\"${{{variable}}}\"'"),
            Some(Within::Escapes) => format!("'\"${{{variable}}}\"$'"),
            // Arithmetic evaluates what a variable holds.
            Some(Within::Arithmetic { .. }) => value.parse::<i64>().map_err(|_| "is not a whole number")?.to_string(),
            Some(Within::HereDocument(HereDocument { expands: false, end })) => {
                if value.lines().any(|line| !line.trim().is_empty() && end.contains(line.trim()))
                    && (value.contains('\n') || value.trim() == end)
                {
                    return Err("would end the here-document; pass it as `stdin`");
                }
                value.to_owned()
            }
            Some(Within::Double | Within::HereDocument(_)) => format!("${{{variable}}}"),
        };
        Ok(reference)
    }
}
