//! Decides whether what a query of `expect` selected meets its conditions.

use bigdecimal::BigDecimal;
use serde_json::Value;

use super::values::Values;
use crate::model::content::{Condition, JsonType};
use crate::model::failure::{Failure, InputFailure, JsonWish};
use crate::model::template;
use crate::model::text::TextFlaw;
use crate::sys::text::start_of;
use crate::sys::words;

/// What a query selected, which is at least one value.
#[derive(Clone, Copy)]
pub struct Selected<'a> {
    items: &'a [&'a Value],
    /// Whether the items may also be taken together, as a list.
    is_a_list: bool,
    /// How many a query with a wildcard or a filter selected.
    count: Option<usize>,
}

/// The best comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Unmet,
    /// As `at_least` is for a string. It fails under `not` too.
    Meaningless,
    Met,
}

/// Where nothing was selected, no condition is met.
pub fn first_unmet(all: &[Condition], selected: Option<Selected>, values: Values) -> Result<Option<JsonWish>, Failure> {
    for condition in all {
        if selected.map(|selected| selected.fit(condition, values)).transpose()? != Some(Fit::Met) {
            return wish(condition, values).map(Some);
        }
    }
    Ok(None)
}

impl From<bool> for Fit {
    fn from(is_met: bool) -> Self {
        if is_met { Self::Met } else { Self::Unmet }
    }
}

impl<'a> Selected<'a> {
    pub fn new(items: &'a [&'a Value], selects_many: bool) -> Option<Self> {
        let count = selects_many.then_some(items.len());
        (!items.is_empty()).then_some(Self { items, is_a_list: selects_many, count })
    }

    fn fit(self, condition: &Condition, values: Values) -> Result<Fit, Failure> {
        Ok(match condition {
            Condition::Equals(value) => {
                let value = values.data(value)?;
                let is_the_list = self.is_a_list && value.as_array().is_some_and(|list| self.is_the_same_as(list));
                self.each(|seen| Some(same(seen, &value))).max(is_the_list.into())
            }
            Condition::Contains(part) => {
                let part = filled_part(part, values)?;
                if self.is_a_list && self.items.iter().any(|item| is_or_has(item, &part)) {
                    return Ok(Fit::Met);
                }
                let within_each = self.each(|seen| contains(seen, &part));
                if self.is_a_list && within_each == Fit::Meaningless { Fit::Unmet } else { within_each }
            }
            Condition::Matches(pattern) => {
                let pattern = values.wanted(pattern)?;
                self.each(|seen| (!seen.is_null()).then(|| pattern.find(&template::spell(seen)).is_some()))
            }
            Condition::Type(kind) => self.each(|seen| Some(has_type(seen, *kind))),
            Condition::AtLeast(least) => {
                let least = bound(least, values)?;
                self.each(|seen| Some(number(seen)? >= least))
            }
            Condition::AtMost(most) => {
                let most = bound(most, values)?;
                self.each(|seen| Some(number(seen)? <= most))
            }
            Condition::Length(length) => self.each(|seen| Some(self.count.or_else(|| length_of(seen))? == *length)),
            Condition::Not(conditions) => self.fit_of_none(conditions, values)?,
        })
    }

    /// Neither the whole nor any one item may meet the conditions.
    fn fit_of_none(self, conditions: &[Condition], values: Values) -> Result<Fit, Failure> {
        let fit_of_all = |selected: Self| {
            conditions.iter().try_fold(Fit::Met, |fit, it| Ok::<_, Failure>(fit.min(selected.fit(it, values)?)))
        };
        for items in self.items.chunks(1).filter(|_| self.is_a_list) {
            if fit_of_all(Self { items, is_a_list: false, ..self })? == Fit::Met {
                return Ok(Fit::Unmet);
            }
        }
        Ok(match fit_of_all(self)? {
            Fit::Met => Fit::Unmet,
            Fit::Meaningless => Fit::Meaningless,
            Fit::Unmet => Fit::Met,
        })
    }

    /// `test` gives `None` for a value that it means nothing for.
    fn each(self, test: impl Fn(&Value) -> Option<bool>) -> Fit {
        let results: Option<Vec<_>> = self.items.iter().map(|item| test(item)).collect();
        results.map_or(Fit::Meaningless, |results| results.into_iter().all(|is_met| is_met).into())
    }

    fn is_the_same_as(self, list: &[Value]) -> bool {
        self.items.len() == list.len() && self.items.iter().zip(list).all(|(a, b)| same(a, b))
    }
}

/// With its variables filled in, for a failure.
fn wish(condition: &Condition, values: Values) -> Result<JsonWish, Failure> {
    let spelt = |value| values.data(value).map(|value| start_of(&template::spell(&value)));
    Ok(match condition {
        Condition::Equals(value) => JsonWish::Value((&values.data(value)?).into()),
        Condition::Contains(part) => JsonWish::Contains((&values.data(part)?).into()),
        Condition::Matches(pattern) => JsonWish::Matches(values.wanted(pattern)?),
        Condition::Type(kind) => JsonWish::Type(*kind),
        Condition::AtLeast(least) => JsonWish::AtLeast(spelt(least)?),
        Condition::AtMost(most) => JsonWish::AtMost(spelt(most)?),
        Condition::Length(length) => JsonWish::Length(*length),
        Condition::Not(all) => JsonWish::Not(all.iter().map(|it| wish(it, values)).collect::<Result<_, _>>()?),
    })
}

fn filled_part(part: &Value, values: Values) -> Result<Value, Failure> {
    let part = values.data(part)?;
    let is_blank = part.as_str().is_some_and(|text| text.trim().is_empty());
    let is_empty = part.as_object().is_some_and(serde_json::Map::is_empty);
    if is_blank || is_empty { Err(TextFlaw::Empty.into()) } else { Ok(part) }
}

/// What was saved from a page or a header is text, so text that spells a number will do.
fn bound(written: &Value, values: Values) -> Result<BigDecimal, Failure> {
    let text = template::spell(&values.data(written)?);
    text.trim().parse().map_err(|_| InputFailure::BadBound { bound: start_of(&text) }.into())
}

fn number(value: &Value) -> Option<BigDecimal> {
    value.as_number()?.as_str().parse().ok()
}

fn has_type(value: &Value, kind: JsonType) -> bool {
    match kind {
        JsonType::Null => value.is_null(),
        JsonType::Boolean => value.is_boolean(),
        JsonType::Number => value.is_number(),
        JsonType::Integer => number(value).is_some_and(|number| number.normalized().fractional_digit_count() <= 0),
        JsonType::String => value.is_string(),
        JsonType::Array => value.is_array(),
        JsonType::Object => value.is_object(),
    }
}

fn length_of(value: &Value) -> Option<usize> {
    match value {
        Value::Array(items) => Some(items.len()),
        Value::Object(entries) => Some(entries.len()),
        Value::String(text) => Some(text.chars().count()),
        _ => None,
    }
}

fn contains(whole: &Value, part: &Value) -> Option<bool> {
    match (whole, part) {
        (Value::Array(items), _) => Some(items.iter().any(|item| is_or_has(item, part))),
        (Value::Object(_), Value::Object(_)) => Some(is_or_has(whole, part)),
        (Value::String(text), Value::String(_) | Value::Number(_)) => {
            Some(words::contains(text, &template::spell(part)))
        }
        _ => None,
    }
}

/// An object need only have the entries of `part`.
fn is_or_has(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|seen| same(seen, part)))
        }
        _ => same(whole, part),
    }
}

/// JSON has one kind of number, so `7` is `7.0`, and it has no limit of precision.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(_), Value::Number(_)) if a != b => number(a).is_some_and(|a| Some(a) == number(b)),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(first), Value::Object(second)) => first.len() == second.len() && is_or_has(a, b),
        _ => a == b,
    }
}
