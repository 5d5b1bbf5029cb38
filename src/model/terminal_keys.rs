//! What an xterm sends for a key.

use super::keys::Key;

const ESCAPE: char = '\x1b';

/// Keys that end in a letter, and those that are a number and a tilde.
const CURSOR_KEYS: [(&str, char); 6] =
    [("ArrowUp", 'A'), ("ArrowDown", 'B'), ("ArrowRight", 'C'), ("ArrowLeft", 'D'), ("Home", 'H'), ("End", 'F')];
const FIRST_FUNCTION_KEYS: [(&str, char); 4] = [("F1", 'P'), ("F2", 'Q'), ("F3", 'R'), ("F4", 'S')];
#[rustfmt::skip]
const NUMBERED_KEYS: [(&str, u8); 12] = [
    ("Insert", 2), ("Delete", 3), ("PageUp", 5), ("PageDown", 6), ("F5", 15), ("F6", 17), ("F7", 18), ("F8", 19),
    ("F9", 20), ("F10", 21), ("F11", 23), ("F12", 24),
];

/// A program asks for the second, and may then understand no other.
#[derive(Clone, Copy, PartialEq)]
pub enum CursorKeys {
    Normal,
    Application,
}

#[derive(Clone, Copy)]
struct Held {
    shift: bool,
    alt: bool,
    control: bool,
}

/// For the text of a `press`.
pub fn press(chord: &str, cursor_keys: CursorKeys) -> Result<String, String> {
    let keys = Key::chord(chord)?;
    let holds = |name: &str| keys.iter().any(|key| matches!(key, Key::Named(named) if named.name == name));
    let held = Held { shift: holds("Shift"), alt: holds("Alt"), control: holds("Control") };
    let sent = keys.last().filter(|_| !holds("Meta")).and_then(|key| match key {
        Key::Character(character) => self::character(*character, held),
        Key::Named(named) => plain_key(named.name, held).or_else(|| sequence(named.name, held, cursor_keys)),
    });
    sent.ok_or_else(|| format!("a terminal has no code for {chord}"))
}

/// For one character of a `type`.
pub fn typing(character: char) -> String {
    if character == '\n' { '\r' } else { character }.into()
}

fn character(character: char, held: Held) -> Option<String> {
    let sent = match character {
        _ if held.shift && (held.control || !character.is_alphabetic()) => return None,
        _ if !held.control => character,
        ' ' => '\0',
        '/' => '\x1f',
        '@'..='_' | 'a'..='z' => char::from(u8::try_from(character).ok()? & 0x1f),
        _ => return None,
    };
    Some(with_alt(sent, held))
}

fn plain_key(name: &str, held: Held) -> Option<String> {
    let sent = match (name, held.shift, held.control) {
        ("Enter", false, false) => '\r',
        ("Escape", false, false) => ESCAPE,
        ("Backspace", false, false) => '\x7f',
        ("Backspace", false, true) => '\x08',
        ("Tab", false, false) => '\t',
        ("Tab", true, false) if !held.alt => return Some(format!("{ESCAPE}[Z")),
        _ => return None,
    };
    Some(with_alt(sent, held))
}

fn sequence(name: &str, held: Held, cursor_keys: CursorKeys) -> Option<String> {
    let modifiers = 1 + u8::from(held.shift) + 2 * u8::from(held.alt) + 4 * u8::from(held.control);
    if let Some((_, number)) = NUMBERED_KEYS.iter().find(|(known, _)| *known == name) {
        return Some(if modifiers > 1 {
            format!("{ESCAPE}[{number};{modifiers}~")
        } else {
            format!("{ESCAPE}[{number}~")
        });
    }
    let key = CURSOR_KEYS.iter().chain(&FIRST_FUNCTION_KEYS).find(|(known, _)| *known == name)?;
    let letter = key.1;
    Some(if modifiers > 1 {
        format!("{ESCAPE}[1;{modifiers}{letter}")
    } else if cursor_keys == CursorKeys::Normal && CURSOR_KEYS.contains(key) {
        format!("{ESCAPE}[{letter}")
    } else {
        format!("{ESCAPE}O{letter}")
    })
}

fn with_alt(character: char, held: Held) -> String {
    held.alt.then_some(ESCAPE).into_iter().chain([character]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_sent_as_an_xterm_sends_them() {
        #[rustfmt::skip]
        let cases = [
            ("Enter", "\r"), ("Control+C", "\x03"), ("Alt+x", "\x1bx"), ("Shift+g", "G"), ("Shift+Tab", "\x1b[Z"),
            ("ArrowUp", "\x1b[A"), ("Control+ArrowLeft", "\x1b[1;5D"), ("F1", "\x1bOP"), ("Shift+F5", "\x1b[15;2~"),
        ];
        for (chord, sent) in cases {
            assert_eq!(press(chord, CursorKeys::Normal).unwrap(), sent, "{chord}");
        }
        assert_eq!(press("ArrowUp", CursorKeys::Application).unwrap(), "\x1bOA");
        for chord in ["Meta+a", "Shift", "Control+Enter", "Control+1", "Shift+1", "Control+Shift+p"] {
            assert_eq!(press(chord, CursorKeys::Normal), Err(format!("a terminal has no code for {chord}")));
        }
    }
}
