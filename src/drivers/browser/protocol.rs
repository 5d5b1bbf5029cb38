//! The page script, and the messages that pass between it and Rust. `script/types.d.ts` is the other side.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lasting::Mark;
use super::pattern;
use super::readable::{Legibility, Readable};
use super::settle::Call;
use super::traits::SeenTraits;
use super::transport::Point;
use crate::model::page::{Element, Obstacle};
use crate::model::target::{Sought, Target};
use crate::model::text::Wanted;

/// A new tab can be given these twice. The mark is on the document, since a first page may inherit its window.
pub const HOOKS: &str = concat!(
    "if (!(Symbol.for('verify') in document)) (() => {\n",
    "Object.defineProperty(document, Symbol.for('verify'), { value: true });\n",
    include_str!("script/hooks/wrap.js"),
    include_str!("script/hooks/disguise.js"),
    include_str!("script/hooks/cause.js"),
    include_str!("script/hooks/clock.js"),
    include_str!("script/hooks/date.js"),
    include_str!("script/hooks/loops.js"),
    include_str!("script/hooks/timers.js"),
    include_str!("script/hooks/requests.js"),
    include_str!("script/hooks/passage.js"),
    include_str!("script/hooks/exchanges.js"),
    include_str!("script/hooks/windows.js"),
    include_str!("script/hooks/surprises.js"),
    include_str!("script/hooks/clipboard.js"),
    include_str!("script/hooks/departure.js"),
    include_str!("script/hooks/work.js"),
    "})();",
);

const SCRIPT: &str = concat!(
    include_str!("script/vendor/aria.js"),
    include_str!("script/view.js"),
    include_str!("script/text.js"),
    include_str!("script/large.js"),
    include_str!("script/icons.js"),
    include_str!("script/narrow.js"),
    include_str!("script/roles.js"),
    include_str!("script/controls.js"),
    include_str!("script/drawn.js"),
    include_str!("script/value.js"),
    include_str!("script/fields.js"),
    include_str!("script/lists.js"),
    include_str!("script/scope.js"),
    include_str!("script/find.js"),
    include_str!("script/widgets.js"),
    include_str!("script/colour.js"),
    include_str!("script/pictures.js"),
    include_str!("script/layers.js"),
    include_str!("script/spots.js"),
    include_str!("script/reveal.js"),
    include_str!("script/scroll.js"),
    include_str!("script/traits.js"),
    include_str!("script/suspects.js"),
    include_str!("script/readable.js"),
    include_str!("script/doubts.js"),
    include_str!("script/animations.js"),
    include_str!("script/aim.js"),
    include_str!("script/activity.js"),
    include_str!("script/work.js"),
    include_str!("script/standing.js"),
    include_str!("script/departure.js"),
    include_str!("script/repeat.js"),
    include_str!("script/clipboard.js"),
    include_str!("script/surroundings.js"),
    include_str!("script/blank.js"),
    include_str!("script/drag.js"),
    include_str!("script/explain.js"),
    include_str!("script/outline.js"),
    include_str!("script/targets.js"),
    include_str!("script/secrets.js"),
    include_str!("script/standouts.js"),
    include_str!("script/main.js"),
);

pub fn script(never: &[Wanted]) -> String {
    let never: Value = never.iter().map(wanted).collect();
    format!("if (globalThis.__verify?.document !== document) (() => {{ const NEVER = {never};\n{SCRIPT}}})();")
}

/// What a `call` gives in a document that has not had the script.
pub const NOT_INSTALLED: &str = "missing";

/// An expression that makes one of the calls in `script/main.js`.
pub fn call(name: &str, argument: &Value) -> String {
    format!(
        "globalThis.__verify?.document === document ? __verify.call({}, {argument}) : '{NOT_INSTALLED}'",
        json!(name)
    )
}

pub fn wanted(wanted: &Wanted) -> Value {
    match wanted {
        Wanted::Plain(text) => json!({ "plain": text }),
        Wanted::Equals(text) => json!({ "equals": text }),
        Wanted::Matches(source) => json!({ "pattern": pattern::to_javascript(source.as_str()) }),
    }
}

/// Inside a tagged enum, an exact JSON number cannot be read straight into a float.
pub fn float<'de, D: serde::Deserializer<'de>>(json: D) -> Result<f64, D::Error> {
    serde_json::Number::deserialize(json).map(|number| number.as_f64().unwrap_or_default())
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    See,
    /// `see`, with a question about a control's state.
    Inspect,
    Click,
    Hover,
    Check,
    Fill,
    Select,
    /// One of the options of the list that `Select` found.
    Option,
    /// That list again, whose name may have changed with its choice.
    Reopen,
    Upload,
    Drop,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    /// Outermost first.
    pub target: Vec<Value>,
    pub purpose: Purpose,
    pub text: Option<Value>,
    pub attribute: Option<String>,
    pub traits: Option<Value>,
    /// One for each match.
    pub texts: Vec<Value>,
    pub options: Option<Vec<Value>>,
    /// The page follows what it finds under this number, to tell later what took it away.
    pub step: Option<usize>,
    /// The answer counts the iframes within the target's `in`.
    pub in_frames: bool,
    /// Set for an assertion of presence, which scrolls to its target and goes by what a person could read.
    pub readable: Option<Readable>,
}

impl Question {
    pub fn new(target: &Sought, purpose: Purpose) -> Self {
        Self {
            target: levels(target),
            purpose,
            text: None,
            attribute: None,
            traits: None,
            texts: vec![],
            options: None,
            step: None,
            in_frames: false,
            readable: None,
        }
    }
}

fn levels(target: &Sought) -> Vec<Value> {
    let query = match target {
        Target::Words(words) => return vec![json!({ "words": wanted(words) })],
        Target::Query(query) => query,
    };
    let text = |text: &Option<Wanted>| text.as_ref().map(wanted);
    let mut level = json!({
        "role": query.role, "name": text(&query.name), "label": text(&query.label), "placeholder": text(&query.placeholder),
        "text": text(&query.text), "testid": query.testid, "css": query.css, "nth": query.nth,
    });
    if let Some(fields) = level.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    query.within.iter().flat_map(levels).chain([level]).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Returned<T> {
    Ok(T),
    BadSelector(String),
    Error(String),
}

#[derive(Deserialize)]
pub struct Answer<T> {
    pub seen: T,
    /// How many milliseconds the look kept the page from its own work.
    pub took: u64,
}

/// What a document is in the middle of.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    /// The document's `readyState`.
    pub state: String,
    pub requests: Vec<Call>,
    /// The addresses of answers whose bodies nothing is reading.
    pub unread: Vec<String>,
    pub timers: usize,
    pub has_late_timers: bool,
    /// How many milliseconds the clock was put forward, if the next timer was made to fire.
    pub hurried: Option<u64>,
    /// When the page last ran or changed, in milliseconds since 1970.
    pub last_change: f64,
    pub leaves: bool,
    pub opens_tab: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ActionEnd {
    /// The press would have landed on something else, and was stopped.
    pub missed: bool,

    pub activity: Work,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Seen {
    Loading,
    /// That level of the target is an iframe, which is now held.
    Frame {
        level: usize,
    },
    SeveralFrames {
        examples: Vec<Element>,
    },
    SeveralRows {
        examples: Vec<Element>,
    },
    Matches(Box<Matches>),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Matches {
    pub count: usize,
    pub examples: Vec<Element>,
    /// Something matches the target's `in`, or it has none.
    pub has_scope: bool,
    pub frames: usize,
    pub mark: Option<Mark>,
    /// Present if all matches are one element.
    pub single: Option<Single>,
    /// Present if the question asks what is `readable`, and there are as many matches as it wants.
    pub legibility: Option<Legibility>,
    /// The first match that lacks its one of the question's `texts`.
    pub wrong_text: Option<WrongText>,
}

#[derive(Deserialize)]
pub struct WrongText {
    pub index: usize,
    pub text: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[expect(clippy::struct_excessive_bools, reason = "they are separate facts about an element")]
pub struct Single {
    pub text: String,
    pub captured: Option<String>,
    /// Present if the question's `text` was found in it.
    pub text_captured: Option<String>,
    pub values: Vec<String>,
    pub checked: Option<bool>,
    pub enabled: bool,
    pub attribute: Option<String>,
    pub traits: SeenTraits,
    pub point: Option<Point>,
    /// A `select` or a file input, which takes no pointer.
    pub native: bool,
    /// A list whose options already show.
    pub open: bool,
    /// A field that only takes the keys, for text that is drawn elsewhere.
    pub editor: bool,
    /// What is in the way may be a list that `select` left open.
    pub shuts_list: bool,
    pub obstacle: Option<Obstacle>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aim {
    Point(Point),
    Obstacle(Obstacle),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeldState {
    pub checked: Option<bool>,
    pub is_file_input: bool,
    pub has_focus: bool,
    /// Of a slider.
    pub position: Option<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum FillStart {
    Selected,
    Set,
    Rejected,
    Gone,
    Unfocused,
    Slider,
    /// What to type into each.
    Segments(Vec<String>),
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum OptionState {
    Shown,
    Chosen,
    Closed,
    /// It shows, in a list that says it is closed.
    Fading,
    Missing,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Whereabouts {
    pub mark: Option<Mark>,
    pub url: String,
    pub title: String,
    pub title_matches: bool,
}
