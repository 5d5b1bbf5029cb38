//! Finds text in a body, a file or a command's output, but not inside a number or a word.
//!
//! The page's script has the same rule for the text of a page.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// No number is longer, and a search must not reread a long list at each of its items.
const CONTEXT: usize = 64;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub fn contains(text: &str, wanted: &str) -> bool {
    find_all(text, wanted, &[]).next().is_some()
}

/// Each place where it stands, with none overlapping. At `seams`, a word ends without a space.
pub fn find_all(text: &str, wanted: &str, seams: &[usize]) -> impl Iterator<Item = Range<usize>> {
    let is_an_edge = |at: usize| !splits(text, at) || seams.contains(&at);
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let start = from + text.get(from..)?.find(wanted)?;
            let end = start + wanted.len();
            from = start + text[start..].chars().next().map_or(1, char::len_utf8);
            if is_an_edge(start) && is_an_edge(end) && !drops_sign(&text[..start], wanted) {
                from = from.max(end);
                return Some(start..end);
            }
        }
    })
}

/// With one space between its words, and none around them.
pub fn fold(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether cutting `text` at `at` would split a number or a word.
fn splits(text: &str, at: usize) -> bool {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(CONTEXT))..at];
    let after = &text[at..text.floor_char_boundary(at + CONTEXT)];
    let (Some(last), Some(next)) = (before.chars().next_back(), after.chars().next()) else { return false };
    if is_part_of_a_word(last) && is_part_of_a_word(next) {
        return !ends_in_an_escape(before);
    }
    match (last, next) {
        ('.' | ',', '0'..='9') => joins_digits(&before[..before.len() - 1], last, after),
        ('0'..='9', '.' | ',') => joins_digits(before, next, &after[1..]),
        _ => false,
    }
}

/// Some scripts put no space between words, and in Korean particles attach to them.
fn is_part_of_a_word(character: char) -> bool {
    static LETTER: LazyLock<Regex> = LazyLock::new(|| {
        let unspaced = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"];
        let unspaced = unspaced.map(|script| format!(r"\p{{sc={script}}}")).concat();
        pattern(&format!(r"[[\p{{L}}\p{{Nd}}\p{{M}}]--[{unspaced}\u30fc]]"))
    });
    if character.is_ascii() { character.is_alphanumeric() } else { LETTER.is_match(character.encode_utf8(&mut [0; 4])) }
}

/// The `n` of `\n` in JSON, or the `0` of `%20` in an address, is no part of the word that follows.
fn ends_in_an_escape(text: &str) -> bool {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:\\[nrt]|\\u00[0-2][[:xdigit:]]|\\u003[a-fA-F]|%2[[:xdigit:]]|%3[a-fA-F])$"));
    text.contains(['\\', '%']) && ESCAPE.is_match(text)
}

/// Whether `sign` stands inside one number. A comma may also part the items of a JSON list, or the fields of CSV.
fn joins_digits(before: &str, sign: char, after: &str) -> bool {
    static ONE_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:[0-9.]+,[0-9]+|[0-9]{1,3}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]+)?)[.,]?$"));
    let is_digit = |c: char| c.is_ascii_digit();
    if !before.ends_with(is_digit) || !after.starts_with(is_digit) {
        return false;
    }
    let is_numeric = |c: char| is_digit(c) || c == '.' || c == ',';
    let lead = before.trim_end_matches(is_numeric);
    let trail = after.trim_start_matches(is_numeric);
    let run = format!("{}{sign}{}", &before[lead.len()..], &after[..after.len() - trail.len()]);
    let is_in_a_list = lead.ends_with('[') || (run.ends_with(',') && trail.starts_with(|c: char| !c.is_whitespace()));
    sign == '.' || (!is_in_a_list && ONE_NUMBER.is_match(&run))
}

/// `42` is not found in `-42`, though it is in `10-42`.
fn drops_sign(before: &str, wanted: &str) -> bool {
    let without_currency = |text| str::trim_matches(text, ['$', '€', '£', '¥', '₩', '₹']);
    let ahead = without_currency(before).strip_suffix(['-', '−']);
    without_currency(wanted).starts_with(|c: char| c.is_ascii_digit())
        && ahead.is_some_and(|it| it.chars().next_back().is_none_or(|c| c.is_whitespace() || "(:=[,\"'>".contains(c)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_not_found_inside_a_number_or_a_word() {
        for (text, wanted) in [
            ("total 142", "42"),
            ("421", "42"),
            ("4.42", "42"),
            ("42.5", "42"),
            ("1,042 items", "042"),
            ("42,000.", "42"),
            ("1,042,000", "1,042"),
            ("3,42 €", "42"),
            ("balance: -42", "42"),
            (r#"{"balance":-42}"#, "42"),
            ("-$42", "$42"),
            ("unpaid", "paid"),
            ("11 items", "1 item"),
            ("café", "caf"),
            ("cafe\u{301}", "cafe"),
            ("неоплачен", "оплачен"),
        ] {
            assert!(!contains(text, wanted), "{wanted} in {text}");
        }
    }

    #[test]
    fn text_is_found_wherever_it_stands_whole() {
        for (text, wanted) in [
            ("142 or 42.", "42"),
            ("[41,42,43]", "42"),
            ("[41,42]", "42"),
            (r#"{"id":42,"next":7}"#, "42"),
            ("7,42,Milk", "42"),
            ("Milk,7,42", "42"),
            ("1,2,3", "2"),
            ("2027-01-42", "42"),
            ("-42", "-42"),
            ("is_paid", "paid"),
            (r"first\npaid", "paid"),
            (r"\u003cb\u003epaid", "paid"),
            ("/next=%2Fpaid", "paid"),
            ("[x]paid", "]paid"),
            ("우유를 샀다", "우유"),
            ("牛乳を買う", "牛乳"),
            ("コーヒー2杯", "コーヒー"),
            ("aaa aa", "aa"),
        ] {
            assert!(contains(text, wanted), "{wanted} in {text}");
        }
    }
}
