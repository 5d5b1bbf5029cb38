//! The keys that `press` and `type` send.

use crate::sys::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Named(&'static NamedKey),
    Character(char),
}

#[derive(Debug, PartialEq)]
pub struct NamedKey {
    /// The DOM's `key`.
    pub name: &'static str,
    /// The character that stands for this key in WebDriver.
    pub webdriver: char,
    /// The DOM's `keyCode`.
    pub number: u8,
}

const fn key(name: &'static str, webdriver: char, number: u8) -> NamedKey {
    NamedKey { name, webdriver, number }
}

const MODIFIERS: [NamedKey; 4] = [
    key("Shift", '\u{e008}', 16),
    key("Control", '\u{e009}', 17),
    key("Alt", '\u{e00a}', 18),
    key("Meta", '\u{e03d}', 91),
];

#[rustfmt::skip]
const KEYS: [NamedKey; 26] = [
    key("Enter", '\u{e006}', 13), key("Tab", '\u{e004}', 9), key("Escape", '\u{e00c}', 27),
    key("Backspace", '\u{e003}', 8), key("Delete", '\u{e017}', 46), key("Insert", '\u{e016}', 45),
    key("ArrowLeft", '\u{e012}', 37), key("ArrowUp", '\u{e013}', 38),
    key("ArrowRight", '\u{e014}', 39), key("ArrowDown", '\u{e015}', 40),
    key("Home", '\u{e011}', 36), key("End", '\u{e010}', 35),
    key("PageUp", '\u{e00e}', 33), key("PageDown", '\u{e00f}', 34),
    key("F1", '\u{e031}', 112), key("F2", '\u{e032}', 113), key("F3", '\u{e033}', 114), key("F4", '\u{e034}', 115),
    key("F5", '\u{e035}', 116), key("F6", '\u{e036}', 117), key("F7", '\u{e037}', 118), key("F8", '\u{e038}', 119),
    key("F9", '\u{e039}', 120), key("F10", '\u{e03a}', 121), key("F11", '\u{e03b}', 122), key("F12", '\u{e03c}', 123),
];

impl Key {
    pub const SHIFT: Self = Self::Named(&MODIFIERS[0]);
    pub const CONTROL: Self = Self::Named(&MODIFIERS[1]);
    pub const META: Self = Self::Named(&MODIFIERS[3]);
    pub const ESCAPE: Self = Self::Named(&KEYS[2]);
    pub const DELETE: Self = Self::Named(&KEYS[4]);
    pub const UP: Self = Self::Named(&KEYS[7]);
    pub const DOWN: Self = Self::Named(&KEYS[9]);

    /// The key that types `character`.
    pub fn typing(character: char) -> Self {
        match character {
            '\n' => Self::Named(&KEYS[0]),
            '\t' => Self::Named(&KEYS[1]),
            _ => Self::Character(character),
        }
    }

    /// Reads `"Enter"` or `"Control+a"`: keys to hold down in order, and then to release.
    pub fn chord(text: &str) -> Result<Vec<Self>, String> {
        let (held, last) = match text.strip_suffix("++") {
            Some(held) => (Some(held), "+"),
            None => {
                text.rsplit_once('+').filter(|_| text != "+").map_or((None, text), |(held, last)| (Some(held), last))
            }
        };
        let mut keys = held.iter().flat_map(|held| held.split('+')).map(Self::named).collect::<Result<Vec<_>, _>>()?;
        if !keys.iter().all(Self::is_modifier) {
            return Err("only Shift, Control, Alt and Meta can be held down; `type` sends text".into());
        }
        keys.push(match Self::named(last)? {
            // "Control+A" names the key, not the capital letter.
            Self::Character(letter) if held.is_some() && keys.contains(&Self::SHIFT) => {
                Self::Character(letter.to_ascii_uppercase())
            }
            Self::Character(letter) if held.is_some() => Self::Character(letter.to_ascii_lowercase()),
            key => key,
        });
        Ok(keys)
    }

    /// Reads `"Shift"` or `"Control+Shift"`.
    pub fn modifiers(text: &str) -> Option<Vec<Self>> {
        text.split('+').map(|name| Self::named(name).ok().filter(Self::is_modifier)).collect()
    }

    fn is_modifier(&self) -> bool {
        matches!(self, Self::Named(named) if MODIFIERS.contains(named))
    }

    fn named(name: &str) -> Result<Self, String> {
        let name = if name == " " { name } else { name.trim() };
        let mut characters = name.chars();
        if let (Some(character), None) = (characters.next(), characters.next()) {
            return Ok(Self::typing(character));
        }
        let lower = name.to_lowercase();
        let usual = match lower.as_str() {
            "space" => return Ok(Self::Character(' ')),
            "ctrl" => "Control",
            "cmd" | "command" => "Meta",
            "option" => "Alt",
            "esc" => "Escape",
            "return" => "Enter",
            _ => name,
        };
        let all = || KEYS.iter().chain(&MODIFIERS);
        all().find(|key| key.name.eq_ignore_ascii_case(usual)).map(Self::Named).ok_or_else(|| {
            let hint = text::suggest(name, all().map(|key| key.name)).unwrap_or_else(|| "`type` sends text".into());
            format!("unknown key {}; {hint}", text::quote(name))
        })
    }
}
