//! One step as a term of the contract: which edits keep it, and whether it is safe to add.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::manifest::step::inline;
use crate::manifest::template;
use crate::plan::path::BoundStep;
use crate::plan::scope::Origin;
use crate::process::shell;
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

    pub fn verb(&self) -> &str {
        AIMED
            .into_iter()
            .chain(OTHER_BROWSER_STEPS)
            .chain(OTHER_VERBS)
            .find(|verb| self.keys.get(verb).is_some())
            .unwrap_or_default()
    }

    pub fn is_aimed(&self) -> bool {
        AIMED.contains(&self.verb())
    }

    /// What an `open` names ahead of its path, which is nothing if it stays with the feature's service.
    fn site(&self) -> &str {
        let address = self.keys["open"].as_str().unwrap_or_default();
        let first_part = address.split(['/', '?', '#']).next().unwrap_or_default();
        if first_part.starts_with("{{") && first_part.ends_with(".url}}") {
            first_part
        } else if first_part.contains([':', '{']) || address.starts_with("//") || address.contains(['\\', '\t', '\n']) {
            address
        } else {
            ""
        }
    }

    /// Whether `new` does what this did, and asks no less.
    pub fn is_kept_by(&self, new: &Self) -> bool {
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
                _ => key == verb && self.is_aimed() && (new.site().is_empty() || new.site() == self.site()),
            })
        };
        let only_asks_more = |(key, is): (&String, &Value)| match &**key {
            _ if was.contains_key(key) => true,
            "contains" | "not_contains" | "stdout" | "stderr" | "expect" | "expect_headers" | "save" | "text"
            | "checked" | "enabled" | "value" | "dialog" => true,
            // Beside an agreed `save`, it would save something else.
            "attribute" => !was.contains_key("save"),
            "count" => is != 0,
            "exit" => is == 0,
            "status" => is.as_u64().is_some_and(|status| (200..300).contains(&status)),
            _ => false,
        };
        verb == new.verb() && was.iter().all(is_kept) && is.iter().all(only_asks_more)
    }

    /// Whether it can go before one of the `agreed` steps without making that one pass.
    pub fn is_harmless_among(&self, agreed: &[Self]) -> bool {
        match self.verb() {
            "file" | "restart" => true,
            "get" => self.has_any(&["status", "contains", "not_contains", "expect", "expect_headers"]),
            "run" => self.only_reads() || agreed.last().is_some_and(|last| self.asks_the_same_as(last)),
            verb if self.is_aimed() || OTHER_BROWSER_STEPS.contains(&verb) => {
                self.site().is_empty() || agreed.iter().any(|step| step.site() == self.site())
            }
            _ => false,
        }
    }

    fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.keys.get(key).is_some())
    }

    fn only_reads(&self) -> bool {
        let command = self.keys["run"].as_str().unwrap_or_default();
        let reads = |call: &shell::Call| {
            !call.is_redirected
                && call.input.is_empty()
                && call.words.first().is_some_and(|it| READERS.contains(&&**it))
        };

        let calls = shell::plain_calls(command).unwrap_or_default();
        !self.has_any(&["env"]) && !calls.is_empty() && calls.iter().all(reads)
    }

    /// A path ends by looking at its result, and the same look may be taken earlier too.
    fn asks_the_same_as(&self, last: &Self) -> bool {
        self.has_any(&["stdout", "stderr", "not_contains", "expect"])
            && ["run", "stdin", "dir", "env"].iter().all(|key| self.keys[key] == last.keys[key])
    }

    pub fn show(&self) -> String {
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
