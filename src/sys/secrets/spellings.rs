//! The ways in which `verify`, a browser or a server may spell one value.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

/// A shorter piece of a secret would mask too much that is none.
const SHORTEST_PIECE: usize = 8;

pub fn of(value: &str) -> BTreeSet<String> {
    let folded = value.split_whitespace().collect::<Vec<_>>().join(" ");
    let decoded = percent_decode_str(value).decode_utf8_lossy().into_owned();
    let mut forms = BTreeSet::from([value.to_owned(), folded, decoded, regex::escape(value)]);
    // CSS can change the case of what a page shows, and a host's name is in lower case.
    forms.extend([value.to_uppercase(), value.to_lowercase()].into_iter().filter(|it| it.len() >= SHORTEST_PIECE));
    // Output is shown line by line, so each line of a key file has to be hidden by itself.
    forms.extend(value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_PIECE).map(str::to_owned));
    forms.extend(in_addresses(value));
    forms.extend(in_html(value));
    forms.extend(in_base64(value));
    // Inside the quotes of a JSONPath.
    forms.insert(value.replace('\\', r"\\").replace('\'', r"\'"));
    // A server may echo any of these in JSON, and a request's JSON too.
    forms.insert(in_json(value)[0].clone());
    forms.extend(forms.clone().iter().flat_map(|form| in_json(form)));
    forms.remove("");
    forms
}

fn in_addresses(value: &str) -> Vec<String> {
    let strict = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
    let keeping = |signs: &str| {
        signs
            .bytes()
            .fold(strict.clone(), |text, sign| text.replace(&format!("%{sign:02X}"), &char::from(sign).to_string()))
    };
    // As RFC 3986, Python's `quote` and JavaScript's `encodeURIComponent` have it.
    let mut forms = Vec::from(["", "-._~", "-._~/", "-._~!*'()"].map(keeping));
    forms.push(url::form_urlencoded::byte_serialize(value.as_bytes()).collect());
    // Each part of an address has its own rules, and a `?` or `#` in the value starts the next part.
    for start in ["http://host/", "http://host/?", "http://host/#"] {
        let parsed = Url::parse(&format!("{start}{value}")).ok();
        let spelt = parsed.as_ref().and_then(|url| url.as_str().strip_prefix(start));
        forms.extend(spelt.filter(|spelt| spelt.len() >= value.len()).map(str::to_owned));
    }
    if let Ok(mut url) = Url::parse("http://host/") {
        _ = url.set_password(Some(value));
        forms.extend(url.password().map(str::to_owned));
    }
    // An address may be a value in another's query, as after a redirect to sign in.
    forms.extend(forms.clone().iter().map(|form| url::form_urlencoded::byte_serialize(form.as_bytes()).collect()));
    forms
}

fn in_html(value: &str) -> [String; 3] {
    let html = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    ["'", "&#39;", "&#x27;"].map(|apostrophe| html.replace('\'', apostrophe))
}

fn in_base64(value: &str) -> Vec<String> {
    let mut forms = vec![STANDARD.encode(value), STANDARD_NO_PAD.encode(value), URL_SAFE_NO_PAD.encode(value)];
    // Inside longer base64, it may start at any place in a group of three bytes.
    let whole_groups = (0..3).filter_map(|skip| Some(value.as_bytes().get(skip..)?.as_chunks::<3>().0.as_flattened()));
    forms.extend(whole_groups.map(|bytes| STANDARD.encode(bytes)).filter(|form| form.len() >= SHORTEST_PIECE));
    forms
}

/// As JavaScript, Python and PHP write it.
fn in_json(value: &str) -> [String; 3] {
    let quoted = serde_json::Value::from(value).to_string();
    let plain = &quoted[1..quoted.len() - 1];
    let in_ascii = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..128) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let ascii: String = plain.encode_utf16().map(in_ascii).collect();
    [plain.to_owned(), ascii.replace('/', r"\/"), ascii]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_of_a_value_is_among_its_spellings() {
        let forms = of(r#"a/é "b"?c d!"#);
        for form in [
            r#"a/é \"b\"?c d!"#,
            r#"a/é \\\"b\\\"?c d!"#,
            r#"a\/\u00e9 \"b\"?c d!"#,
            "a%2F%C3%A9%20%22b%22%3Fc%20d!",
            "a%2F%C3%A9+%22b%22%3Fc+d%21",
            "a%252F%25C3%25A9%2B%2522b%2522%253Fc%2Bd%2521",
            "a/%C3%A9%20%22b%22?c%20d!",
            "a/é &quot;b&quot;?c d!",
            "YS/DqSAiYiI/YyBkIQ==",
            "YS_DqSAiYiI_YyBkIQ",
        ] {
            assert!(forms.contains(form), "{form} is not among {forms:#?}");
        }
    }
}
