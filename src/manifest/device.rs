//! The keys that describe a person's device, on a feature or in `[settings]`.

use super::reader::Node;
use super::schema;
use super::shapes::{self, FLAG};
use super::table::{Shape, Table};
use crate::model::surroundings::{ColorScheme, Device, Viewport};

const SIDE: Shape<u32> = shapes::number::<_, 100, 10_000>();
pub const VIEWPORT: Shape<Viewport> = Shape {
    read: Viewport::read,
    schema: || {
        let pair = serde_json::json!({ "type": "array", "items": (SIDE.schema)() });
        schema::any_of([schema::string(), pair, schema::of_table(Viewport::read_table)])
    },
};

const LOCALE: Shape<String> = Shape { read: read_locale, schema: schema::string };
const TIMEZONE: Shape<String> = Shape { read: read_timezone, schema: schema::string };

const SCHEMES: [(&str, ColorScheme); 2] = [("light", ColorScheme::Light), ("dark", ColorScheme::Dark)];
const SCHEME: Shape<ColorScheme> = Shape { read: |node| node.choice(&SCHEMES), schema: || schema::choice(&SCHEMES) };

impl Device {
    pub(super) fn read(table: &Table) -> Self {
        Self {
            viewport: table.key("viewport").about(r#"Such as "1280x720""#).one(&VIEWPORT),
            locale: table.key("locale").about(r#"The browser's language, such as "ko-KR""#).one(&LOCALE),
            timezone: table.key("timezone").about(r#"The browser's, such as "Asia/Seoul""#).one(&TIMEZONE),
            color_scheme: table.key("color_scheme").one(&SCHEME),
            passkeys: table.key("passkeys").about("Give each person a virtual authenticator").one(&FLAG),
        }
    }
}

impl Viewport {
    /// `"390x844"`, `[390, 844]` or `{ width = 390, height = 844 }`.
    fn read(node: Node) -> Option<Self> {
        match node.items()[..] {
            [width, height] => Self::of((SIDE.read)(width), (SIDE.read)(height)),
            _ if node.is_table() => node.table(Self::read_table),
            _ => Self::parse(node.str()?).or_else(|| {
                node.refuse("`viewport` is a size such as \"1280x720\", from 100 to 10000 pixels a side", None)
            }),
        }
    }

    fn read_table(table: &Table) -> Option<Self> {
        Self::of(table.key("width").required().one(&SIDE), table.key("height").required().one(&SIDE))
    }

    fn parse(written: &str) -> Option<Self> {
        let side = |text: &str| text.trim().parse().ok().filter(|pixels| (100..=10_000).contains(pixels));
        let (width, height) = written.split_once(['x', 'X', '×'])?;
        Self::of(side(width), side(height))
    }

    fn of(width: Option<u32>, height: Option<u32>) -> Option<Self> {
        Some(Self { width: width?, height: height? })
    }
}

fn read_locale(node: Node) -> Option<String> {
    let tag = node.string()?;
    let mut parts = tag.split('-');
    let is_a_language = |part: &str| (2..=3).contains(&part.len()) && part.chars().all(|c| c.is_ascii_lowercase());
    let is_a_subtag = |part: &str| (1..=8).contains(&part.len()) && part.chars().all(|c| c.is_ascii_alphanumeric());
    if parts.next().is_some_and(is_a_language) && parts.all(is_a_subtag) {
        return Some(tag);
    }
    node.refuse(r#"`locale` is a language tag, such as "de" or "ko-KR""#, None)
}

fn read_timezone(node: Node) -> Option<String> {
    let zone = node.named()?;
    let zones = jiff::tz::db();
    match zones.get(&zone.name) {
        Ok(known) => Some(known.iana_name().map_or(zone.name, str::to_owned)),
        // The browser has a list of its own, and refuses what is not on it.
        Err(_) if zones.is_definitively_empty() => Some(zone.name),
        Err(_) => {
            let names: Vec<_> = zones.available().map(|name| name.to_string()).collect();
            node.problems.unknown("time zone", &zone, names.iter().map(String::as_str));
            None
        }
    }
}
