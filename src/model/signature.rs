//! Knows a `{{unique}}` text again, however a page, JSON or an address spells it.

use serde::{Deserialize, Serialize};

pub const UNIQUE: &str = "{{unique}}";

/// The plain words on both sides of `{{unique}}`, which tell a card's title from a user's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    before: String,
    after: String,
}

impl Signature {
    /// `text` has `{{unique}}` in it.
    pub fn of(text: &str) -> Self {
        let (before, after) = text.split_once(UNIQUE).unwrap_or_default();
        // Any other word may be escaped, or be a variable.
        let plain = |word: Option<&str>| {
            word.filter(|word| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.@".contains(c)))
                .map(letters)
                .unwrap_or_default()
        };
        Self { before: plain(before.split_whitespace().next_back()), after: plain(after.split_whitespace().next()) }
    }

    pub fn is_in(&self, text: &str, unique: &str) -> bool {
        letters(text).contains(&format!("{}{unique}{}", self.before, self.after))
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_told_from_another_with_the_same_unique_part() {
        let is_in = |text, answer| Signature::of(text).is_in(answer, "x7k");
        assert!(is_in("Buy milk {{unique}}", r#"{"slug": "buy-milk-x7k"}"#));
        assert!(!is_in("Buy milk {{unique}}", r#"{"user": "ann-x7k"}"#));
        assert!(is_in("R&D {{unique}} {{today}}", "R&amp;D x7k 2027"));
    }
}
