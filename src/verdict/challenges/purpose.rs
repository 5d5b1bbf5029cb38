//! Tells the writes that keep something from those that only look like it: not every `POST` stores.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::model::write::Write;

/// In an address, these say that a `POST` asks a question.
#[rustfmt::skip]
const QUESTIONS: [&str; 20] = [
    "search", "msearch", "query", "find", "lookup", "filter", "suggest", "suggestions", "autocomplete", "validate", "exists",
    "available", "availability", "preview", "render", "markup", "convert", "translate", "calculate", "evaluate",
];
/// These say that the page reports on itself.
#[rustfmt::skip]
const TELEMETRY: [&str; 14] = [
    "analytics", "telemetry", "metrics", "track", "beacon", "collect", "pageview", "heartbeat", "keepalive",
    "ping", "presence", "rum", "vitals", "sentry",
];
/// These say so too, unless the path has given it something to keep.
const DIARIES: [&str; 5] = ["event", "events", "log", "logs", "stats"];
/// A form cannot send `DELETE`, so its address says that.
const REMOVALS: [&str; 4] = ["delete", "remove", "destroy", "trash"];
const SIGNING: [&str; 6] = ["login", "logout", "signin", "signout", "authenticate", "refresh"];
/// These mean signing in only beside a password, and signing out only with `DELETE`.
const SESSIONS: [&str; 6] = ["session", "sessions", "token", "tokens", "auth", "credentials"];

static ERROR_IN_JSON: LazyLock<Regex> = LazyLock::new(|| {
    let has_errors = r#""\w*[eE]rrors?"\s*:\s*(\[\s*[^\]\s]|\{\s*[^}\s]|"[^"$]|true)"#;
    pattern(&format!(r#"{has_errors}|"(ok|success|valid)"\s*:\s*false"#))
});
static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?is)<input\b[^>]*>|<textarea\b.*?</textarea>"));
static SUCCESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)>[^<]*\b(saved|added|created|updated|sent|thanks?|success\w*)\b"));
static COMPLAINT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)>[^<]*\b(error|invalid|not|cannot|too|must|required|already|failed)\b"));
static ASKS_TO_REMOVE: LazyLock<Regex> = LazyLock::new(|| {
    let field = r#"(^|[&"])_?(action|intent|op|operation|command)(=|"\s*:\s*")"#;
    pattern(&format!("(?i){field}({})", REMOVALS.join("|")))
});
static METHOD_OVERRIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(^|&)_method=(put|patch|delete)"));

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// A search, a query, or something that the page does by itself.
    Reads,
    SignsInOrOut,
    /// The service said no, which may be what the path is about.
    WasRejected,
    /// It may have kept something.
    Changes,
    Stores,
}

/// What a control says of itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    Searches,
    Saves,
    Other,
}

pub struct Sorted<'a> {
    pub write: &'a Write,
    pub purpose: Purpose,
    /// The `{{unique}}` texts that it is the first to store.
    pub new_texts: Vec<String>,
}

/// `writes` are all those of one walk, in order. `label` is that of the step with some number.
pub fn sort<'a>(writes: &[&'a Write], label: impl Fn(usize) -> Label) -> Vec<Sorted<'a>> {
    let mut stored: Vec<String> = vec![];
    let sort_one = |write: &&'a Write| {
        let mut new_texts = unique_texts(&write.sent.text(), &write.unique);
        // Later addresses only name what has been stored.
        if stored.is_empty() && new_texts.is_empty() {
            new_texts = unique_texts(&write.sent.url, &write.unique);
        }
        new_texts.retain(|text| stored.iter().all(|earlier| !earlier.contains(text)));
        let is_a_habit = writes.iter().any(|other| other.is_unprompted && other.endpoint == write.endpoint);
        let purpose = purpose(write, !new_texts.is_empty(), is_a_habit, label(write.step));
        if purpose == Purpose::Stores {
            stored.extend(new_texts.iter().cloned());
        }
        Sorted { write, purpose, new_texts }
    };
    writes.iter().map(sort_one).collect()
}

fn purpose(write: &Write, has_a_new_text: bool, is_a_habit: bool, label: Label) -> Purpose {
    let is_a_post = write.sent.method == "POST" && !METHOD_OVERRIDE.is_match(&write.sent.body);
    let words = words(write);
    let says = |list: &[&str]| words.iter().any(|word| list.contains(&&**word));
    let has_a_password = write.sent.body.to_lowercase().contains("pass");
    let ends_on_a_session = words.iter().rev().take(1).any(|word| SESSIONS.contains(&&**word));
    let names_an_id = write.endpoint.ends_with('*');
    let has_created = has_a_new_text && write.answer.status == 201;
    let is_a_query = write.sent.operation().is_some_and(|operation| operation.starts_with("query"));
    let is_a_question = says(&QUESTIONS) || label == Label::Searches;
    let is_a_report = (says(&TELEMETRY) && !write.endpoint.contains('*')) || (says(&DIARIES) && !has_a_new_text);
    let finds_nothing = has_a_new_text && label != Label::Saves && lists_other_things(write);
    let only_asks =
        if has_created { is_a_question && finds_nothing } else { is_a_question || is_a_report || finds_nothing };
    let removes = says(&REMOVALS) || ASKS_TO_REMOVE.is_match(&write.sent.body);
    let may_ask_to_confirm =
        write.answer.status == 200 && String::from_utf8_lossy(&write.answer.body).contains("<form");
    if write.is_unprompted || is_a_query {
        Purpose::Reads
    } else if was_rejected(write) {
        Purpose::WasRejected
    } else if says(&SIGNING) || (ends_on_a_session && !names_an_id && (has_a_password || write.sent.method == "DELETE"))
    {
        Purpose::SignsInOrOut
    } else if !is_a_post {
        Purpose::Stores
    } else if only_asks || (is_a_habit && !has_a_new_text) {
        Purpose::Reads
    } else if has_a_new_text || (removes && !may_ask_to_confirm) {
        Purpose::Stores
    } else {
        Purpose::Changes
    }
}

/// Those of the last two parts of its endpoint, each also joined to the next: `sign_in` is `signin`.
fn words(write: &Write) -> Vec<String> {
    let parts: Vec<_> =
        write.endpoint.split(['/', ' ', '.']).skip(1).filter(|part| !matches!(*part, "" | "*")).collect();
    let last = parts[parts.len().saturating_sub(2)..].iter().map(|part| part.to_lowercase());
    let with_its_pieces = |part: String| {
        let pieces: Vec<_> = part.split(['-', '_']).map(str::to_owned).collect();
        [pieces.clone(), vec![pieces.concat()]].concat()
    };
    last.flat_map(with_its_pieces).collect()
}

fn was_rejected(write: &Write) -> bool {
    let answer = &write.answer;
    let body = String::from_utf8_lossy(&answer.body);
    if answer.status != 200 {
        return answer.status >= 400;
    }
    if !answer.headers.get("content-type").is_some_and(|kind| kind.contains("html")) {
        return ERROR_IN_JSON.is_match(&body);
    }
    // A form that is sent back has what was typed in its fields, or nowhere.
    let is_shown = FIELD.replace_all(&body, "").contains(&write.unique);
    let is_in_a_field = FIELD.find_iter(&body).any(|field| field.as_str().contains(&write.unique));
    let was_typed = write.sent.body.contains(&write.unique);
    let says_yes = SUCCESS.is_match(&body) && !COMPLAINT.is_match(&body);
    was_typed && body.contains("<form") && !says_yes && (!is_shown || (is_in_a_field && write.sent.is_a_page))
}

/// Whether the answer is a list without the text that was sent, as a search's is when it finds nothing.
fn lists_other_things(write: &Write) -> bool {
    let json: Value = serde_json::from_slice(&write.answer.body).unwrap_or_default();
    let lists = [&json, &json["results"], &json["items"], &json["hits"], &json["data"]];
    lists.iter().any(|list| list.is_array() && !list.to_string().contains(&write.unique))
}

/// Each value that has `unique` in it, up to what would end a value in JSON, a form or an address.
fn unique_texts(text: &str, unique: &str) -> Vec<String> {
    let values = text.split(['"', '&', '=', '\r', '\n', '<', '>', '/', '?', '\\']);
    values.filter(|value| value.contains(unique)).map(|value| value.trim().to_owned()).collect()
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a constant pattern")
}
