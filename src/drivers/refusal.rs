//! What is kept of the body of an answer that turns a request down.

use super::mail::html;
use crate::sys::{secrets, text};

const KEPT_CHARACTERS: usize = 400;
/// An error page's styles come before its words.
const READ_BYTES: usize = 256 << 10;

/// Masked, and on one line. An HTML page starts with nothing of use, so it is given as the text that it shows.
pub fn start_of(body: &[u8]) -> Option<String> {
    if body.contains(&0) {
        return None;
    }
    let masked = secrets::mask(&String::from_utf8_lossy(body));
    let start = masked[..masked.floor_char_boundary(READ_BYTES)].trim_start();
    let begins_with = |tag: &&str| start.get(..tag.len()).is_some_and(|it| it.eq_ignore_ascii_case(tag));
    let is_a_page = ["<!doctype html", "<html"].iter().any(begins_with);
    let words = if is_a_page { &html::read(start).text } else { start };
    Some(text::excerpt(words, KEPT_CHARACTERS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_kept_as_a_person_can_read_it() {
        let page = b"\n<!DOCTYPE html><style>p { color: red }</style><h1>Forbidden</h1><p>No CSRF cookie";
        assert_eq!(start_of(page).unwrap(), "Forbidden No CSRF cookie");
        assert_eq!(start_of(b"{\n  \"error\": \"<b>\"\n}").unwrap(), r#"{ "error": "<b>" }"#);
        assert_eq!(start_of(b"\x89PNG\0"), None);
    }

    #[test]
    fn a_secret_is_masked_before_the_body_is_cut() {
        secrets::hide("k3y-across-the-cut");
        let padding = "x".repeat(KEPT_CHARACTERS - 5);
        let kept = start_of(format!("{padding}k3y-across-the-cut and more").as_bytes()).unwrap();
        assert_eq!(kept, format!("{padding}*** a…"));
    }
}
