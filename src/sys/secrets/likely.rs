//! Masks what looks like a secret, for text that is about to leave the machine.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::MASK;

const NAMES: &str = "password|passwd|secret|token|api_?key|access_?key|private_?key|credential";
/// A shorter value would mask ordinary words.
const SHORTEST: usize = 8;

/// In each, the group is what is masked.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r#"PRIVATE KEY[A-Z ]*-----((?:[\sA-Za-z0-9+/="'`,|-]|\\[rn]){20,}?)-----END"#.to_owned(),
        r"://[^\s/:@]*:([^\s/@]+)@".to_owned(),
        r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)".to_owned(),
        r"(?i)\bbearer\s+([\w.~+/-]{16,}=*)".to_owned(),
        format!(
            r#"(?i)(?:{NAMES})\w*["']?\s*[:=]\s*(?:["']([^\s"']{{{SHORTEST},}})["']|([\w+/!@#%-]{{{SHORTEST},}})(?:[\s&]|$))"#
        ),
        r"([A-Za-z0-9+/]{56,})".to_owned(),
    ];
    Regex::new(&shapes.map(|shape| format!("(?:{shape})")).join("|")).expect("the pattern is valid")
});

/// The values of variables that are named as secrets.
static IN_THE_ENVIRONMENT: LazyLock<Vec<String>> = LazyLock::new(|| {
    let named = Regex::new(&format!("(?i){NAMES}")).expect("the pattern is valid");
    let values = std::env::vars_os().filter(|(name, _)| named.is_match(&name.to_string_lossy()));
    values.filter_map(|(_, value)| value.into_string().ok()).filter(|value| value.len() >= SHORTEST).collect()
});

pub fn mask(text: &str) -> String {
    let text = IN_THE_ENVIRONMENT.iter().fold(text.to_owned(), |text, value| text.replace(value, MASK));
    let masked = |found: &Captures| {
        let secret = found.iter().skip(1).flatten().next().map_or("", |secret| secret.as_str());
        // A name in code has no digit, as a rule, and a secret has.
        let is_a_name = secret.chars().all(|c| c.is_alphabetic() || c == '_') && !found[0].contains(['"', '\'', '@']);
        if is_a_name { found[0].to_owned() } else { found[0].replace(secret, MASK) }
    };
    SHAPES.replace_all(&text, masked).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_and_code_that_handles_one_is_not() {
        let key =
            format!("-----BEGIN {0} KEY-----\n+MIIEvQIBADANBgkqhkiG9w0B\n+AQ==\n+-----END {0} KEY-----", "PRIVATE");
        for (text, secret) in [
            ("postgres://app:opensesame@db/shop", "opensesame"),
            ("password: Hunter2Hunter2\n", "Hunter2"),
            (r#"API_KEY = "abcdefghijkl""#, "abcdefghijkl"),
            ("/me?t=eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln", "eyJzdWIi"),
            (&key, "AQ=="),
        ] {
            assert!(!mask(text).contains(secret), "{}", mask(text));
        }
        for code in
            ["const token = request.headers.token2;", "password = hashedPassword\n", "http://localhost:3000/a@b"]
        {
            assert_eq!(mask(code), code);
        }
    }
}
