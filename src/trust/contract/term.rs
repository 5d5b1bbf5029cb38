//! One step as a term of the contract: which edits keep it, and whether it is safe to add.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::manifest::table::Edit;
use crate::manifest::verbs::{self, Addition, Verb};
use crate::model::step::inline;
use crate::plan::path::BoundStep;
use crate::sys::{shell, text};

/// Programs that can check something and cannot plant it.
const READERS: [&str; 12] = ["cat", "tac", "head", "tail", "grep", "wc", "ls", "test", "stat", "cmp", "diff", "jq"];

/// `scroll` is not among them, since no challenge leaves it out.
const INPUTS: [&str; 12] = [
    "click",
    "double_click",
    "right_click",
    "hover",
    "check",
    "uncheck",
    "fill",
    "type",
    "press",
    "select",
    "upload",
    "drag",
];

/// A step as it was written, with its flow's arguments in place and without its timeout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Term {
    pub keys: Value,
}

impl Term {
    pub fn of(bound: &BoundStep) -> Self {
        Self { keys: bound.keys() }
    }

    fn definition(&self) -> Option<&'static Verb> {
        verbs::among(|key| self.keys.get(key).is_some()).first().copied()
    }

    pub fn verb(&self) -> &str {
        self.definition().map_or("", |verb| verb.name)
    }

    /// Whether its verb's own key says where to act.
    pub fn is_aimed(&self) -> bool {
        self.definition().is_some_and(|verb| matches!(verb.edit_of(verb.name), Edit::Aim))
    }

    /// Whether it works a page's controls, as opposed to loading a page or asserting something.
    pub fn is_input(&self) -> bool {
        INPUTS.contains(&self.verb())
    }

    /// Whether a rebuilt page may do without it. With one of these keys, it asserts something too.
    pub fn may_be_dropped(&self) -> bool {
        self.is_input() && !self.has_any(&["status", "dialog"])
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
        let (Some(verb), Some(was), Some(is)) = (self.definition(), self.keys.as_object(), new.keys.as_object()) else {
            return false;
        };
        let is_kept = |(key, was): (&String, &Value)| match (is.get(key), verb.edit_of(key)) {
            (Some(is), _) if is == was => true,
            (Some(_), Edit::Aim) => new.site().is_empty() || new.site() == self.site(),
            (Some(is), Edit::Rename) => items(is).len() == items(was).len(),
            (Some(is), Edit::AddItems) => includes(is, was),
            (Some(is), Edit::AddEntries) => has_entries(is, was),
            (None, _) | (_, Edit::Nothing | Edit::Add | Edit::AddIf(_)) => false,
        };
        let only_asks_more = |(key, is): (&String, &Value)| match verb.edit_of(key) {
            _ if was.contains_key(key) => true,
            Edit::Add | Edit::AddItems | Edit::AddEntries => true,
            Edit::AddIf(is_harmless) => is_harmless(is, &self.keys),
            Edit::Nothing | Edit::Aim | Edit::Rename => false,
        };
        // The verb's own key is among those that must be kept, so this is no other kind of step.
        was.iter().all(is_kept) && is.iter().all(only_asks_more)
    }

    /// Whether it can go before one of the `agreed` steps without making that one pass.
    pub fn is_harmless_among(&self, agreed: &[Self]) -> bool {
        match self.definition().map_or(Addition::Held, |verb| verb.addition) {
            Addition::Free => true,
            // On a terminal, keys can be a command that plants anything.
            Addition::InTheBrowser if self.has_any(&["type", "press"]) => {
                agreed.iter().all(|step| step.verb() != "terminal")
            }
            Addition::InTheBrowser => self.site().is_empty() || agreed.iter().any(|step| step.site() == self.site()),
            Addition::IfItAsserts => self.has_any(&["status", "contains", "not_contains", "expect", "expect_headers"]),
            Addition::IfItOnlyReads => {
                self.only_reads() || agreed.last().is_some_and(|last| self.asks_the_same_as(last))
            }
            Addition::Held => false,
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

/// Whether every item of `part` is in `whole`.
pub fn includes(whole: &Value, part: &Value) -> bool {
    items(part).iter().all(|item| items(whole).contains(item))
}

/// A lone value is a list of one.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn has_entries(whole: &Value, part: &Value) -> bool {
    part.as_object().is_some_and(|part| part.iter().all(|(name, value)| whole.get(name) == Some(value)))
}
