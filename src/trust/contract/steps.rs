//! Which changes to a path are harmless: added assertions, and browser actions that are added or retargeted.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::manifest::step::inline;
use crate::manifest::template;
use crate::plan::path::BoundStep;
use crate::plan::scope::Origin;
use crate::text;

/// The browser actions whose own key holds a target or an address.
const AIMED: [&str; 11] =
    ["open", "click", "double_click", "hover", "check", "uncheck", "fill", "select", "upload", "drag", "download"];
const OTHER_BROWSER_STEPS: [&str; 8] = ["reload", "back", "type", "press", "see", "not_see", "url", "title"];
const OTHER_VERBS: [&str; 9] = ["get", "post", "put", "patch", "delete", "run", "file", "restart", "as"];
/// Programs that can check something and cannot plant it.
const READERS: [&str; 12] = ["cat", "tac", "head", "tail", "grep", "wc", "ls", "test", "stat", "cmp", "diff", "jq"];

/// A step as it was written, with its flow's arguments in place and without its timeout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Term {
    pub keys: Value,
}

pub struct Problem {
    pub message: String,
    pub exactly: String,
}

impl Term {
    pub fn of(bound: &BoundStep) -> Self {
        let spell = |name: &str, origin: &Origin| match origin {
            // A later save under the same name is another value.
            Origin::Saved(name, nth @ 1..) => Ok::<_, ()>(format!("{{{{{name}#{}}}}}", nth + 1).into()),
            _ => Ok(format!("{{{{{name}}}}}").into()),
        };
        let mut keys =
            template::fill_data(&bound.step.written, &|name| bound.bindings.value(name, &spell)).unwrap_or_default();
        keys.as_object_mut().map(|keys| keys.shift_remove("timeout"));
        Self { keys }
    }

    fn verb(&self) -> &str {
        AIMED
            .into_iter()
            .chain(OTHER_BROWSER_STEPS)
            .chain(OTHER_VERBS)
            .find(|verb| self.keys.get(verb).is_some())
            .unwrap_or_default()
    }

    /// An address of its own could lead to any page at all.
    fn stays_with_the_app(&self) -> bool {
        self.keys["open"].as_str().is_none_or(|address| {
            !address.contains("://") && !address.starts_with("file:") && !address.starts_with("{{")
        })
    }

    /// Whether `new` does what this did, and asks no less.
    fn is_kept_by(&self, new: &Self) -> bool {
        let (verb, Some(was), Some(is)) = (self.verb(), self.keys.as_object(), new.keys.as_object()) else {
            return false;
        };
        let is_kept = |(key, was): (&String, &Value)| {
            is.get(key).is_some_and(|is| match &**key {
                _ if is == was => true,
                "contains" | "not_contains" | "stdout" | "stderr" => includes(is, was),
                "expect" | "expect_headers" | "save" => {
                    was.as_object().is_some_and(|was| was.iter().all(|(name, value)| is.get(name) == Some(value)))
                }
                "to" => verb == "drag",
                _ => key == verb && AIMED.contains(&verb) && new.stays_with_the_app(),
            })
        };
        let only_asks_more = |(key, is): (&String, &Value)| match &**key {
            _ if was.contains_key(key) => true,
            "contains" | "not_contains" | "stdout" | "stderr" | "expect" | "expect_headers" | "save" | "attribute" => {
                true
            }
            "text" | "checked" | "enabled" | "value" => true,
            "count" => is != 0,
            "exit" => is == 0,
            "status" => is.as_u64().is_some_and(|status| (200..300).contains(&status)),
            _ => false,
        };
        verb == new.verb() && was.iter().all(is_kept) && is.iter().all(only_asks_more)
    }

    /// Whether it can go before an agreed step without making that one pass.
    fn is_harmless_addition(&self) -> bool {
        let has = |keys: &[&str]| keys.iter().any(|key| self.keys.get(key).is_some());
        match self.verb() {
            "file" | "restart" => true,
            "get" => has(&["status", "contains", "not_contains", "expect", "expect_headers"]),
            "run" => {
                let command = self.keys["run"].as_str().unwrap_or_default();
                let only_reads =
                    |part: &str| part.split_whitespace().next().is_some_and(|program| READERS.contains(&program));
                !has(&["env"])
                    && !command.contains(['>', '<', '`', '(', '&', ';', '\n'])
                    && command.split('|').all(only_reads)
            }
            verb => (AIMED.contains(&verb) || OTHER_BROWSER_STEPS.contains(&verb)) && self.stays_with_the_app(),
        }
    }

    fn show(&self) -> String {
        text::excerpt(&inline(&self.keys), 200)
    }
}

/// Whether every item of `part` is in `whole`. A lone value is a list of one.
pub fn includes(whole: &Value, part: &Value) -> bool {
    fn items(value: &Value) -> &[Value] {
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
    }
    items(part).iter().all(|item| items(whole).contains(item))
}

pub fn weakenings(old: &[Term], new: &[Term]) -> Vec<Problem> {
    let (mut problems, mut next) = (vec![], 0);
    for (position, was) in old.iter().enumerate() {
        // An action may not stand for an earlier one by reaching past an assertion that is still due.
        let following = old[position + 1..].iter().find(|later| !AIMED.contains(&later.verb()));
        let is_last_chance = |index: usize| {
            following.is_some_and(|later| {
                later.is_kept_by(&new[index]) && !new[index + 1..].iter().any(|it| later.is_kept_by(it))
            })
        };
        let found = (next..new.len()).find(|index| was.is_kept_by(&new[*index]) || is_last_chance(*index));
        let Some(kept) = found.filter(|index| was.is_kept_by(&new[*index])) else {
            let replacement = (next..found.unwrap_or(new.len()))
                .find(|index| new[*index].verb() == was.verb() && !old.contains(&new[*index]));
            let (message, now) = match replacement {
                Some(index) => (
                    format!("step {} changed: from {} to {}", position + 1, was.show(), new[index].show()),
                    new[index].keys.to_string(),
                ),
                None => (format!("step {} removed: {}", position + 1, was.show()), String::new()),
            };
            problems.push(Problem { message, exactly: format!("{} {now}\n", was.keys) });
            problems.extend(additions(new, next..replacement.unwrap_or(next)));
            next = replacement.map_or(next, |index| index + 1);
            continue;
        };
        problems.extend(additions(new, next..kept));
        next = kept + 1;
    }
    // What follows the last agreed step cannot help it to pass, unless that step is gone.
    if !problems.is_empty() {
        problems.extend(
            additions(new, next..new.len())
                .filter(|_| old.last().is_some_and(|last| !new[..next].iter().any(|it| last.is_kept_by(it)))),
        );
    }
    problems
}

fn additions(new: &[Term], range: std::ops::Range<usize>) -> impl Iterator<Item = Problem> {
    range.filter(|index| !new[*index].is_harmless_addition()).map(|index| Problem {
        message: format!("step {} added ahead of what was agreed: {}", index + 1, new[index].show()),
        exactly: format!("{}\n", new[index].keys),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const ASSERTED_KEYS: [&str; 8] = ["see", "not_see", "url", "title", "contains", "stdout", "count", "status"];

    /// Few words, so that steps often repeat.
    fn step() -> impl Strategy<Value = Term> {
        (0..10, "[ab]").prop_map(|(kind, word)| {
            let keys = match kind {
                0 => json!({ "click": word }),
                1 => json!({ "fill": word, "with": "x" }),
                2 => json!({ "reload": true }),
                3 => json!({ "see": word }),
                4 => json!({ "see": word, "count": 2 }),
                5 => json!({ "not_see": word }),
                6 => json!({ "url": word }),
                7 => json!({ "get": "/", "contains": word }),
                8 => json!({ "post": "/", "status": 201 }),
                _ => json!({ "run": "app", "stdout": word }),
            };
            Term { keys }
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn removing_any_step_is_seen(old in prop::collection::vec(step(), 1..10), which: prop::sample::Index) {
            let mut new = old.clone();
            new.remove(which.index(old.len()));
            prop_assert!(!weakenings(&old, &new).is_empty());
        }

        #[test]
        fn changing_or_dropping_any_expectation_is_seen(old in prop::collection::vec(step(), 1..10), which: prop::sample::Index, drops: bool) {
            let places: Vec<_> = (0..old.len()).flat_map(|step| ASSERTED_KEYS.map(|key| (step, key))).filter(|(step, key)| old[*step].keys.get(key).is_some()).collect();
            if !places.is_empty() {
                let ((step, key), mut new) = (places[which.index(places.len())], old.clone());
                if drops { new[step].keys.as_object_mut().unwrap().shift_remove(key); } else { new[step].keys[key] = json!("other"); }
                prop_assert!(!weakenings(&old, &new).is_empty());
            }
        }

        #[test]
        fn added_assertions_and_clicks_and_new_targets_are_free(old in prop::collection::vec(step(), 0..10), at: [prop::sample::Index; 2], word in "[abc]") {
            let mut new = old.clone();
            for click in new.iter_mut().filter_map(|step| step.keys.get_mut("click")) {
                *click = json!("renamed");
            }
            new.insert(at[0].index(new.len() + 1), Term { keys: json!({ "see": word }) });
            new.insert(at[1].index(new.len() + 1), Term { keys: json!({ "click": word }) });
            prop_assert!(weakenings(&old, &new).is_empty());
        }
    }
}
