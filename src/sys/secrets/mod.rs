//! Hides the values of `{{env.NAME}}` variables. The list is process-wide, so no output can miss it.

pub mod files;
pub mod likely;
mod spellings;

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError, RwLock};

use aho_corasick::{AhoCorasick, MatchKind};

const MASK: &str = "***";

struct Secrets {
    forms: BTreeSet<String>,
    finder: AhoCorasick,
}

static SECRETS: RwLock<Option<Arc<Secrets>>> = RwLock::new(None);

fn current() -> Option<Arc<Secrets>> {
    SECRETS.read().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Masks `value` from now on, in each of its spellings.
pub fn hide(value: &str) {
    if value.trim().is_empty() {
        return;
    }
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    let mut forms = secrets.as_ref().map(|secrets| secrets.forms.clone()).unwrap_or_default();
    let known = forms.len();
    forms.extend(spellings::of(value));
    if forms.len() == known {
        return;
    }
    if let Ok(finder) = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&forms) {
        *secrets = Some(Arc::new(Secrets { forms, finder }));
    }
}

/// Base64 mixes neighbouring bytes, so a secret inside a longer text is masked only with the whole of it.
pub fn hide_if_secret_within(text: &str) {
    if current().is_some_and(|secrets| secrets.finder.is_match(text)) {
        hide(text);
    }
}

/// All that is being masked.
pub fn spellings() -> BTreeSet<String> {
    current().map(|secrets| secrets.forms.clone()).unwrap_or_default()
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
