//! A step as a person would say it.

use serde_json::{Map, Value};

use crate::manifest::verbs;
use crate::model::step::inline;
use crate::sys::text::excerpt;

/// These say nothing about what is done.
const UNSPOKEN: [&str; 2] = ["timeout", "proves"];

/// `step` is its keys. One that has no words of its own here is said as it is written.
pub fn sentence(step: &Value) -> String {
    let Some(keys) = step.as_object() else { return String::new() };
    let verb = verbs::among(|key| keys.contains_key(key)).first().map_or("", |verb| verb.name);
    let others = keys.iter().filter(|(key, _)| *key != verb && !UNSPOKEN.contains(&key.as_str()));
    let clauses: String = others.map(|(key, value)| clause(verb, key, value)).collect();
    excerpt(&(opening(verb, &step[verb]) + &clauses), 400)
}

fn opening(verb: &str, value: &Value) -> String {
    let plain = value.as_str().unwrap_or_default();
    match verb {
        "open" => format!("Open {plain}"),
        "reload" => "Reload the page".into(),
        "back" => "Go back".into(),
        "forward" => "Go forward".into(),
        "right_click" => format!("Right-click {}", thing(value)),
        "scroll" => format!("Scroll to {}", thing(value)),
        "reloaded" => if value == true { "The page was loaded anew" } else { "The page was not loaded anew" }.into(),
        "clipboard" => format!("The clipboard has {}", thing(value)),
        "viewport" => format!("Make the window {}", value.as_str().map_or_else(|| inline(value), str::to_owned)),
        "offline" => if value == true { "Go offline" } else { "Go online" }.into(),
        "clock" => plain
            .strip_prefix('+')
            .map_or(format!("Set the clock to {plain}"), |span| format!("Move the clock on by {span}")),
        "set_storage" => format!("Put {} in the page's storage", inline(value)),
        "set_cookies" => format!("Set the cookies {}", inline(value)),
        "double_click" => format!("Double-click {}", thing(value)),
        "hover" => format!("Point at {}", thing(value)),
        "check" => format!("Tick {}", thing(value)),
        "uncheck" => format!("Untick {}", thing(value)),
        "press" => format!("Press {plain}"),
        "select" | "upload" => format!("In {}", thing(value)),
        "not_see" => format!("Do not see {}", thing(value)),
        "url" => format!("The address is {}", thing(value)),
        "title" => format!("The title is {}", thing(value)),
        "get" | "head" | "options" | "post" | "put" | "patch" | "delete" => {
            format!("Send {} {plain}", verb.to_uppercase())
        }
        "run" => format!("Run `{plain}`"),
        "file" => format!("Find the file {plain}"),
        "totp" => "Make a one-time code".into(),
        "stub" => format!("Stand in for {plain}"),
        "request" => format!("The page asks {plain}"),
        "terminal" => format!("Start `{plain}` on a terminal"),
        "exited" => format!("The program exits with {value}"),
        "mail" => format!("A mail arrives for {plain}"),
        "restart" => format!("Restart the service {plain}"),
        "as" => format!("Go on as {plain}"),
        _ => {
            let (first, rest) = verb.split_at(verb.len().min(1));
            format!("{}{} {}", first.to_uppercase(), rest.replace('_', " "), thing(value))
        }
    }
}

fn clause(verb: &str, key: &str, value: &Value) -> String {
    let is_on = value == true;
    match key {
        "with" | "to" => format!(" {key} {}", thing(value)),
        "file" | "har" if verb == "stub" => format!(" with the file {}", thing(value)),
        "option" | "file" => format!(", choose {}", thing(value)),
        "count" if value == 1 => " once".into(),
        "count" => format!(" {value} times"),
        "text" => format!(" with the text {}", thing(value)),
        "value" => format!(" holding {}", thing(value)),
        "checked" => if is_on { ", ticked" } else { ", not ticked" }.into(),
        "enabled" => if is_on { ", enabled" } else { ", disabled" }.into(),
        "focused" | "editable" | "selected" => format!(", {}{key}", if is_on { "" } else { "not " }),
        "texts" => format!(" with the texts {}, in that order", thing(value)),
        "class" => format!(" with the class {}", thing(value)),
        "attributes" | "style" => format!(" with the {key} {}", inline(value)),
        "holding" => format!(", holding {}", thing(value)),
        "name" if verb == "download" => format!(", named {}", thing(value)),
        "session" if is_on => ", for this tab".into(),
        "basic_auth" => ", with a password".into(),
        "fleeting" if is_on => ", for a moment".into(),
        "dialog" => format!(", and {} the dialog", value.as_str().unwrap_or_default()),
        "json" | "form" | "multipart" | "body" => format!(" with {}", inline(value)),
        "status" => format!("; the answer is {value}"),
        "exit" => format!("; it exits with {value}"),
        "stdout" | "stderr" => format!("; it prints {}", thing(value)),
        "contains" | "expect" => format!("; {} has {}", subject(verb), thing(value)),
        "not_contains" => format!("; {} lacks {}", subject(verb), thing(value)),
        "subject" => format!(" with the subject {}", thing(value)),
        "absent" if is_on => " gone".into(),
        "save" => format!("; keep {}", inline(value)),
        _ => format!("; {key} = {}", inline(value)),
    }
}

fn subject(verb: &str) -> &'static str {
    match verb {
        "run" => "its output",
        "file" | "mail" => "it",
        _ => "the body",
    }
}

/// A text, a list of them, or a target.
fn thing(value: &Value) -> String {
    match value {
        Value::String(text) => format!("“{text}”"),
        Value::Array(items) => items.iter().map(thing).collect::<Vec<_>>().join(" and "),
        Value::Object(keys) => match (keys.get("equals"), keys.get("matches")) {
            (Some(whole), _) => format!("exactly {}", thing(whole)),
            (_, Some(pattern)) => format!("a match of {}", thing(pattern)),
            _ => target(keys).unwrap_or_else(|| inline(value)),
        },
        _ => value.to_string(),
    }
}

fn target(keys: &Map<String, Value>) -> Option<String> {
    let phrases = [
        ("name", " "),
        ("label", " labelled "),
        ("placeholder", " with the placeholder "),
        ("text", " with "),
        ("testid", " with the test id "),
        ("css", " that matches "),
        ("nth", " number "),
        ("in", " in "),
    ];
    let is_a_target = keys.keys().all(|key| key == "role" || phrases.iter().any(|(known, _)| known == key));
    let said: String =
        phrases.iter().filter_map(|(key, lead)| Some(format!("{lead}{}", thing(keys.get(*key)?)))).collect();
    is_a_target.then(|| format!("the {}{said}", keys.get("role").and_then(Value::as_str).unwrap_or("element")))
}
