//! What a page finds around it: a person's device, and what steps change on the way.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::template::Template;

const LONGEST_MOVE: Duration = Duration::from_hours(24 * 366 * 100);

/// Each key is `None` where it was left out.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Device {
    pub viewport: Option<Viewport>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub color_scheme: Option<ColorScheme>,
    pub passkeys: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ColorScheme {
    Light,
    Dark,
}

/// What a step sets. An entry without a value is removed.
#[derive(Debug)]
pub enum Surrounding {
    Viewport(Viewport),
    Offline(bool),
    Clock(Template),
    Storage { entries: Vec<(Template, Option<Value>)>, is_of_the_session: bool },
    Cookies(Vec<(Template, Option<Template>)>),
}

#[derive(Debug, PartialEq)]
pub enum Clock {
    At(Timestamp),
    OnBy(Duration),
}

impl Device {
    /// With what it leaves out taken from `usual`.
    pub fn or(&self, usual: &Self) -> Self {
        Self {
            viewport: self.viewport.or(usual.viewport),
            locale: self.locale.clone().or_else(|| usual.locale.clone()),
            timezone: self.timezone.clone().or_else(|| usual.timezone.clone()),
            color_scheme: self.color_scheme.or(usual.color_scheme),
            passkeys: self.passkeys.or(usual.passkeys),
        }
    }

    pub fn has_passkeys(&self) -> bool {
        self.passkeys == Some(true)
    }
}

impl Default for Viewport {
    fn default() -> Self {
        Self { width: 1280, height: 720 }
    }
}

impl fmt::Display for Viewport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl Serialize for Viewport {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Clock {
    pub const FORMS: &str = r#"a time with its offset, such as "2027-03-04T01:00:00Z", or a move such as "+31m""#;

    pub fn parse(text: &str) -> Option<Self> {
        match text.trim().strip_prefix('+') {
            Some(span) => {
                humantime::parse_duration(span).ok().filter(|by| !by.is_zero() && *by <= LONGEST_MOVE).map(Self::OnBy)
            }
            None => text.trim().parse().ok().map(Self::At),
        }
    }
}
