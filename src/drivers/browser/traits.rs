//! What a `see` asks of its match's attributes, classes, styles and states.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::drivers::values::Values;
use crate::model::browser_step::Traits;
use crate::model::failure::{Failure, Unmet};
use crate::model::page::ElementState;
use crate::model::text::Wanted;
use crate::sys::text::start_of;

/// The page's answer. Attributes and styles are in the order in which they were asked for.
#[derive(Default, Deserialize)]
pub struct SeenTraits {
    attributes: Vec<Option<String>>,
    classes: String,
    styles: Vec<String>,
    states: HashMap<ElementState, Option<bool>>,
}

pub fn fill(written: &Traits, values: Values) -> Result<Traits<Wanted>, Failure> {
    let attributes =
        written.attributes.iter().map(|(name, it)| Ok((name.clone(), values.optional_wanted(it.as_ref())?)));
    let styles = written.styles.iter().map(|(name, it)| Ok((name.clone(), values.wanted(it)?)));
    Ok(Traits {
        attributes: attributes.collect::<Result<_, Failure>>()?,
        classes: written.classes.iter().map(|class| values.wanted(class)).collect::<Result<_, _>>()?,
        styles: styles.collect::<Result<_, Failure>>()?,
        states: written.states.clone(),
    })
}

pub fn question(wanted: &Traits<Wanted>) -> Option<Value> {
    let attributes: Vec<_> = wanted.attributes.iter().map(|(name, _)| name).collect();
    let style = |(name, value): &(String, Wanted)| match value {
        Wanted::Equals(spelling) => json!({ "name": name, "spelling": spelling }),
        _ => json!({ "name": name }),
    };
    (!wanted.is_empty())
        .then(|| json!({ "attributes": attributes, "styles": wanted.styles.iter().map(style).collect::<Value>() }))
}

/// The focus moves with no change to the document that would tell of it.
pub fn may_change_unseen(wanted: &Traits<Wanted>) -> bool {
    wanted.states.iter().any(|(state, _)| *state == ElementState::Focused)
}

pub fn judge(wanted: &Traits<Wanted>, seen: &SeenTraits) -> Result<(), Unmet> {
    for ((name, expected), seen) in wanted.attributes.iter().zip(&seen.attributes) {
        let holds = match (expected, seen) {
            (Some(expected), Some(seen)) => expected.find(seen).is_some(),
            _ => expected.is_none() && seen.is_none(),
        };
        if !holds {
            return Err(Unmet::Attribute {
                name: name.clone(),
                expected: expected.clone(),
                seen: seen.as_deref().map(start_of),
            });
        }
    }
    if let Some(expected) = wanted.classes.iter().find(|expected| !has_class(&seen.classes, expected)) {
        return Err(Unmet::Class { expected: expected.clone(), seen: start_of(&seen.classes) });
    }
    for ((name, expected), seen) in wanted.styles.iter().zip(&seen.styles) {
        if expected.find(seen).is_none() {
            return Err(Unmet::Style { name: name.clone(), expected: expected.clone(), seen: start_of(seen) });
        }
    }
    for (state, expected) in wanted.states.iter().copied() {
        let seen = seen.states.get(&state).copied().flatten();
        if seen != Some(expected) {
            return Err(Unmet::State { state, expected, seen });
        }
    }
    Ok(())
}

fn has_class(classes: &str, expected: &Wanted) -> bool {
    let each = || classes.split_whitespace();
    match expected {
        Wanted::Plain(names) => names.split_whitespace().all(|name| each().any(|class| class == name)),
        Wanted::Equals(whole) => each().eq(whole.split_whitespace()),
        Wanted::Matches(pattern) => each().chain([classes]).any(|class| pattern.is_match(class)),
    }
}
