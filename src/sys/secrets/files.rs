//! Tells a file that holds a secret from its example, and from code that only speaks of one.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

const EXAMPLES: [&str; 8] = ["example", "examples", "sample", "template", "tpl", "dist", "defaults", "schema"];
/// Key stores that hold no text to know them by.
const KEY_STORES: [&str; 4] = ["p12", "pfx", "jks", "keystore"];
const CODE: [&str; 7] = ["js", "mjs", "cjs", "ts", "mts", "py", "md"];
/// What editors and people put after the name of a copy.
const COPIES: [&str; 7] = ["~", " copy", ".bak", ".backup", ".old", ".orig", ".save"];
/// The extension of a copy that `verify` made of a file with a secret.
pub const SET_ASIDE: &str = "set-aside";

pub fn is_named_as_a_secret(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = COPIES.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    let parts: Vec<_> = name.split(['.', '-', '_', ' ']).collect();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let has_the_name = extension == "env"
        || name == "env.local"
        || name.starts_with(".dev.vars")
        || (name.starts_with('.') && parts[1] == "env")
        || path.parent().is_some_and(|folder| folder.iter().any(|name| name == ".envs"));
    let is_an_env_file = has_the_name && !CODE.contains(&extension) && !parts.iter().any(|it| EXAMPLES.contains(it));
    is_an_env_file || KEY_STORES.contains(&extension) || extension == SET_ASIDE
}

/// Whether `after` holds one that `before` did not.
pub fn gains_a_secret(path: &Path, before: &[u8], after: &[u8]) -> bool {
    let secrets = secrets_in(path, after);
    !secrets.is_empty() && !secrets.is_subset(&secrets_in(path, before))
}

fn secrets_in(path: &Path, content: &[u8]) -> BTreeSet<Vec<u8>> {
    static EXPORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?mi)^export \w*(key|token|secret|password)\w*=[^$\s]\S*"));
    // DER starts with a sequence, and a private key's with its version, which a public key does not have.
    static DER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\A\x30(\x82..|\x81?.)\x02\x01[\x00\x01]"));
    let has_extension = |extension| path.extension().is_some_and(|it| it == extension);
    let mut secrets = private_keys(content);
    if path.ends_with(".envrc") {
        secrets.extend(EXPORT.find_iter(content).map(|found| found.as_bytes().to_vec()));
    }
    if (has_extension("key") || has_extension("der")) && DER.is_match(content) {
        secrets.insert(content.to_vec());
    }
    secrets
}

/// Each without its layout. Code that only names the header of one has no key after it, and an example has a placeholder.
fn private_keys(content: &[u8]) -> BTreeSet<Vec<u8>> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        let header = "-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";
        let forms = [
            format!(r"{header}(?:\s|\\[rn])+([\w+/]+)"),
            // In code, as a string for each line.
            format!(r#"{header}(?:[\s"'`+,]|\\[rn])+([A-Za-z0-9+/]{{40}})"#),
            r"(PuTTY-User-Key-File-\d): ".into(),
            r"AGE-SECRET-KEY-1([A-Z0-9]{20})".into(),
        ];
        pattern(&forms.join("|"))
    });
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)_|^(x+$|your|paste|insert|replace|redacted)"));
    // Keys of one kind begin alike.
    static WHOLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)\A(?:-----.*?-----END|PuTTY.*?Private-MAC|AGE[\w-]+)"));
    let key = |found: regex::bytes::Captures| {
        let start = found.iter().flatten().last()?;
        let beginning = found.get_match();
        let whole = WHOLE.find(&content[beginning.start()..]).unwrap_or(beginning);
        let letters = whole.as_bytes().iter().copied().filter(u8::is_ascii_alphanumeric);
        (!PLACEHOLDER.is_match(start.as_bytes())).then(|| letters.collect())
    };
    KEY.captures_iter(content).filter_map(key).collect()
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secrets_name_is_told_from_its_examples_and_from_code() {
        let secrets = ".env,.env.local,.env.production.local,.env-prod,prod.env,.ENV,release.jks,.env~,.env copy,\
                       env.local,prod.env.bak,.dev.vars,.envs/.production/.django";
        for name in secrets.split(',') {
            assert!(is_named_as_a_secret(Path::new(name)), "{name}");
        }
        let others = ".env.example,.env.local.sample,example.env,env.ts,.env.d.ts,.envelope,env,.,~,.dev.vars.example";
        for name in others.split(',') {
            assert!(!is_named_as_a_secret(Path::new(name)), "{name}");
        }
    }

    #[test]
    fn a_key_is_told_from_a_placeholder_and_from_code_that_reads_one() {
        let header = ["-----BEGIN RSA", "PRIVATE KEY-----"].join(" ");
        let line = "MIIE".repeat(16);
        for (name, secret, closest) in [
            ("key", format!("{header}\r\nMIIE"), format!("{header}\nYOUR_KEY_HERE")),
            ("a.json", format!(r#"{{"private_key": "{header}\nMIIE"}}"#), format!(r#"{{"key": "{header}\nxxx"}}"#)),
            ("a.js", format!("'{header}\\n' +\n'{line}'"), format!("pem = '{header}\\n' + body")),
            ("a.pem", format!("{header}\n{line}"), format!("-----BEGIN PUBLIC KEY-----\n{line}")),
            (".envrc", "export API_KEY=abc".into(), "use flake\nexport API_KEY=$(pass api)".into()),
            ("a.key", "\x30\x2e\x02\x01\x00\x30".into(), "\x30\x2a\x30\x05".into()),
        ] {
            assert!(gains_a_secret(Path::new(name), b"", secret.as_bytes()), "{secret}");
            assert!(!gains_a_secret(Path::new(name), b"", closest.as_bytes()), "{closest}");
        }
    }

    #[test]
    fn a_second_key_is_new_though_it_begins_as_the_first_and_a_key_that_was_indented_is_not() {
        let key = |end: &str| format!("-----BEGIN {0} KEY-----\nb3BlbnNz\n{end}\n-----END {0} KEY-----\n", "PRIVATE");
        let gains = |after: String| gains_a_secret(Path::new("keys.yml"), key("AAAA").as_bytes(), after.as_bytes());
        assert!(gains(key("AAAA") + &key("BBBB")));
        assert!(!gains(key("AAAA").replace('\n', "\n  ") + "port: 22"));
    }
}
