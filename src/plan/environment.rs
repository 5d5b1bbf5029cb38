//! What `{{env.NAME}}` reads: the real environment, and then the manifest's `env_file`.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::files::Files;

/// The dotenv crates expand a `$` in a password, refuse a bare value with a space, and quote the line in their errors.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"^[ \t]*(?:export[ \t]+)?(?<name>[\w.-]+)[ \t]*=";
    let value = r#"[ \t]*'(?<single>[^']*)'|[ \t]*"(?<double>(?s:\\.|[^"\\])*)"|(?<bare>.*?)"#;
    let comment = r"(?:[ \t]+#.*|[ \t]*)$";
    Regex::new(&format!("(?m){name}(?:{value}){comment}")).expect("the pattern is valid")
});

#[derive(Default)]
pub struct Environment {
    from_the_file: HashMap<String, String>,
}

impl Environment {
    /// A missing file sets nothing, since CI has the real environment in its place.
    pub fn load(files: &dyn Files, env_file: Option<&str>) -> Result<Self> {
        let Some(name) = env_file else { return Ok(Self::default()) };
        let bytes = match files.read(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read {name}, the `env_file`"))?,
        };
        Ok(Self { from_the_file: parse(&encoding_rs::UTF_8.decode(&bytes).0) })
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.secrets(name).next()
    }

    /// The file's value is a secret even while the real environment overrules it.
    pub fn secrets(&self, name: &str) -> impl Iterator<Item = String> + use<> {
        std::env::var(name).ok().into_iter().chain(self.from_the_file.get(name).cloned())
    }
}

fn parse(text: &str) -> HashMap<String, String> {
    let text = text.replace("\r\n", "\n");
    let entry = |found: regex::Captures| {
        let part = |name| found.name(name).map(|part| part.as_str());
        let literal = part("single").or(part("bare").map(str::trim)).map(str::to_owned);
        (found["name"].to_owned(), literal.unwrap_or_else(|| unescape(&found["double"])))
    };
    ASSIGNMENT.captures_iter(&text).map(entry).collect()
}

fn unescape(text: &str) -> String {
    let between_backslashes = text.split(r"\\").map(|part| part.replace(r"\n", "\n").replace(r#"\""#, "\""));
    between_backslashes.collect::<Vec<_>>().join(r"\")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_as_it_is_written() {
        for (text, value) in [
            ("A=pa$$w#rd==", "pa$$w#rd=="),
            ("export A = My App  # its name\r\n", "My App"),
            ("A= # nothing\nB=1", ""),
            ("A=1\n# A=2\nA=3", "3"),
            (r"A='a\n # b' # c", r"a\n # b"),
            (r#"A="a\n\"b\" \\n""#, "a\n\"b\" \\n"),
            ("A=\"one\nA=two\"\n", "one\nA=two"),
        ] {
            assert_eq!(parse(text)["A"], value, "{text}");
        }
    }
}
