//! A mouse and a US keyboard, in DevTools' terms.

use serde_json::{Value, json};

use crate::drivers::browser::transport::{Input, Point};
use crate::model::keys::Key;

/// DevTools' bit for each modifier.
const MODIFIERS: [(&str, u8); 4] = [("Alt", 1), ("Control", 2), ("Meta", 4), ("Shift", SHIFT)];
const SHIFT: u8 = 8;
/// Its bit among the `buttons` that are down.
const RIGHT_BUTTON: u8 = 2;

/// Each key's characters without and with Shift, its `code` and its `keyCode`.
#[rustfmt::skip]
const PUNCTUATION: [(char, char, &str, u8); 12] = [
    (' ', ' ', "Space", 32), ('`', '~', "Backquote", 192), ('-', '_', "Minus", 189), ('=', '+', "Equal", 187),
    ('[', '{', "BracketLeft", 219), (']', '}', "BracketRight", 221), ('\\', '|', "Backslash", 220),
    (';', ':', "Semicolon", 186), ('\'', '"', "Quote", 222), (',', '<', "Comma", 188), ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
];
const SHIFTED_DIGITS: &[u8; 10] = b")!@#$%^&*(";

#[derive(Default)]
pub struct Devices {
    at: Option<Point>,
    is_pressed: bool,
    modifiers: u8,
}

impl Devices {
    /// The commands for `inputs`. Presses that follow each other make a double click.
    pub fn events(&mut self, inputs: &[Input]) -> Vec<(&'static str, Value)> {
        let mut clicks = u8::from(self.is_pressed);
        let event = |input: &Input| match *input {
            Input::KeyDown(key) => self.key(key, true),
            Input::KeyUp(key) => self.key(key, false),
            Input::Move(point) => {
                self.at = Some(point);
                self.mouse("mouseMoved", 0)
            }
            Input::Press => {
                self.is_pressed = true;
                clicks += 1;
                self.mouse("mousePressed", clicks)
            }
            Input::Release => {
                self.is_pressed = false;
                self.mouse("mouseReleased", clicks)
            }
            Input::PressRight => self.right_button("mousePressed", RIGHT_BUTTON),
            Input::ReleaseRight => self.right_button("mouseReleased", 0),
        };
        inputs.iter().map(event).collect()
    }

    /// No button or key is held down.
    pub fn is_idle(&self) -> bool {
        !self.is_pressed && self.modifiers == 0
    }

    pub fn has_moved(&self) -> bool {
        self.at.is_some()
    }

    fn mouse(&self, kind: &str, clicks: u8) -> (&'static str, Value) {
        let Point { x, y } = self.at.unwrap_or(Point { x: 0.0, y: 0.0 });
        let button = if self.is_pressed || clicks > 0 { "left" } else { "none" };
        let params = json!({
            "type": kind, "x": x, "y": y, "button": button, "buttons": u8::from(self.is_pressed),
            "force": if self.is_pressed { 0.5 } else { 0.0 }, "clickCount": clicks, "modifiers": self.modifiers,
        });
        ("Input.dispatchMouseEvent", params)
    }

    fn right_button(&self, kind: &str, buttons: u8) -> (&'static str, Value) {
        let (method, mut params) = self.mouse(kind, 1);
        params["button"] = "right".into();
        params["buttons"] = buttons.into();
        (method, params)
    }

    fn key(&mut self, key: Key, is_down: bool) -> (&'static str, Value) {
        let (name, text, (code, number, needs_shift)) = match key {
            Key::Character(character) => (character.to_string(), character.to_string(), position_of(character)),
            Key::Named(key) => {
                let modifier = MODIFIERS.iter().find(|(name, _)| *name == key.name).map_or(0, |(_, bit)| *bit);
                self.modifiers = if is_down { self.modifiers | modifier } else { self.modifiers & !modifier };
                let code = format!("{}{}", key.name, if modifier == 0 { "" } else { "Left" });
                (key.name.to_owned(), if key.name == "Enter" { "\r" } else { "" }.to_owned(), (code, key.number, false))
            }
        };
        let is_shortcut = self.modifiers & !SHIFT != 0;
        let text = if is_down && !is_shortcut { text } else { String::new() };
        let kind = match (is_down, text.is_empty()) {
            (false, _) => "keyUp",
            (true, true) => "rawKeyDown",
            (true, false) => "keyDown",
        };
        // On macOS these shortcuts belong to the menu bar, which a test browser does not have.
        let edits = [("a", "selectAll"), ("c", "copy"), ("x", "cut"), ("v", "paste"), ("z", "undo")];
        let commands: Vec<_> = edits
            .iter()
            .filter(|(key, _)| cfg!(target_os = "macos") && is_down && is_shortcut && *key == name)
            .map(|(_, edit)| edit)
            .collect();
        let params = json!({
            "type": kind, "key": name, "code": code, "windowsVirtualKeyCode": number, "text": text, "unmodifiedText": text,
            "modifiers": self.modifiers | if needs_shift { SHIFT } else { 0 }, "commands": commands,
        });
        ("Input.dispatchKeyEvent", params)
    }
}

/// The `code` and `keyCode` of the key that types `character`, and whether it takes Shift.
fn position_of(character: char) -> (String, u8, bool) {
    let byte = u8::try_from(character).unwrap_or(0);
    let digit = (b'0'..=b'9').zip(SHIFTED_DIGITS).find(|(digit, shifted)| byte == *digit || byte == **shifted);
    if byte.is_ascii_alphabetic() {
        (format!("Key{}", character.to_ascii_uppercase()), byte.to_ascii_uppercase(), byte.is_ascii_uppercase())
    } else if let Some((digit, _)) = digit {
        (format!("Digit{}", char::from(digit)), digit, byte != digit)
    } else if let Some((plain, _, code, number)) =
        PUNCTUATION.iter().find(|(plain, shifted, ..)| character == *plain || character == *shifted)
    {
        ((*code).to_owned(), *number, character != *plain)
    } else {
        (String::new(), 0, false)
    }
}
