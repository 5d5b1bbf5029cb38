//! Hides the values of `{{env.NAME}}` variables. The list is process-wide, so no output can miss it.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError, RwLock};

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

const MASK: &str = "***";

struct Secrets {
    forms: BTreeSet<String>,
    finder: AhoCorasick,
}

static SECRETS: RwLock<Option<Arc<Secrets>>> = RwLock::new(None);

fn current() -> Option<Arc<Secrets>> {
    SECRETS.read().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Masks `value` from now on, also as URLs, JSON, HTML and base64 spell it.
pub fn hide(value: &str) {
    if value.trim().is_empty() {
        return;
    }
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    let mut forms = secrets.as_ref().map(|secrets| secrets.forms.clone()).unwrap_or_default();
    let json = serde_json::Value::from(value).to_string();
    let percent = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
    forms.extend([
        value.to_owned(),
        value.split_whitespace().collect::<Vec<_>>().join(" "),
        json[1..json.len() - 1].to_owned(),
        url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
        percent.replace("%2D", "-").replace("%2E", ".").replace("%5F", "_").replace("%7E", "~"),
        percent,
        regex::escape(value),
        STANDARD.encode(value),
    ]);
    let html = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    forms.extend(["'", "&#39;", "&#x27;"].map(|apostrophe| html.replace('\'', apostrophe)));
    let in_ascii = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..128) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    forms.insert(json[1..json.len() - 1].encode_utf16().map(in_ascii).collect());
    // Inside longer base64, such as that of `user:password`, it may start at any place in a group of three bytes.
    let whole_groups = (0..3).filter_map(|skip| Some(value.as_bytes().get(skip..)?.as_chunks::<3>().0.as_flattened()));
    forms.extend(whole_groups.filter(|bytes| bytes.len() >= 6).map(|bytes| STANDARD.encode(bytes)));
    if let Ok(mut url) = url::Url::parse("http://host/") {
        url.set_path(value);
        url.set_query(Some(value));
        forms.extend([url.path()[1..].to_owned(), url.query().unwrap_or_default().to_owned()]);
    }
    // Output is shown line by line, so each line of a key file has to be hidden by itself.
    forms.extend(value.lines().map(str::trim).filter(|line| line.len() >= 8).map(str::to_owned));
    forms.remove("");
    if let Ok(finder) = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&forms) {
        *secrets = Some(Arc::new(Secrets { forms, finder }));
    }
}

pub fn mask(text: &str) -> String {
    match current() {
        Some(secrets) => secrets.finder.replace_all(text, &vec![MASK; secrets.forms.len()]),
        None => text.to_owned(),
    }
}

/// Masks a stream, in which a secret may be split between two chunks.
#[derive(Default)]
pub struct StreamMask {
    held_back: Vec<u8>,
}

impl StreamMask {
    /// Returns what is safe to write. Anything that may be the start of a secret waits for the next chunk.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        let Some(secrets) = current() else { return chunk.to_vec() };
        let mut input = std::mem::take(&mut self.held_back);
        input.extend_from_slice(chunk);
        let begins_a_secret = |at: &usize| {
            let rest = &input[*at..];
            secrets.forms.iter().any(|form| form.len() > rest.len() && form.as_bytes().starts_with(rest))
        };
        let window = input.len().saturating_sub(secrets.finder.max_pattern_len());
        let mut safe = (window..input.len()).find(begins_a_secret).unwrap_or(input.len());
        if let Some(split) = secrets.finder.find_iter(&input).find(|found| found.range().contains(&safe)) {
            safe = split.start();
        }
        self.held_back = input.split_off(safe);
        secrets.finder.replace_all_bytes(&input, &vec![MASK; secrets.forms.len()])
    }

    pub fn finish(&mut self) -> Vec<u8> {
        mask(&String::from_utf8_lossy(&std::mem::take(&mut self.held_back))).into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_wherever_the_stream_is_split() {
        hide("s3cr3t/s3");
        let output = b"a s3cr3t/s3 b s3cr3t%2Fs3 c s3cr3t/s3";
        for split in 0..=output.len() {
            let mut mask = StreamMask::default();
            let written = [mask.push(&output[..split]), mask.push(&output[split..]), mask.finish()].concat();
            assert_eq!(String::from_utf8(written).unwrap(), "a *** b *** c ***", "split at {split}");
        }
    }
}
