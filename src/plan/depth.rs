//! Follows a path's `{{unique}}` texts from where they are given to where they are asserted, for `require`.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::path::BoundStep;
use super::{Feature, Service, proof};
use crate::manifest::settings::Requirement;
use crate::model::browser_step::{Action, BrowserStep};
use crate::model::signature::{Signature, UNIQUE};
use crate::model::step::Kind;
use crate::model::terminal_step::TerminalStep;
use crate::model::text::Text;

/// The keys that hand the product a text, and those that ask for one.
const GIVING: [&str; 13] =
    ["with", "type", "answer", "post", "put", "patch", "json", "form", "multipart", "body", "run", "stdin", "terminal"];
const ASKING: [&str; 8] = ["see", "text", "texts", "attributes", "value", "contains", "expect", "stdout"];
const PLANTING: [&str; 2] = ["set_storage", "set_cookies"];

/// An assertion of a text that was given before a restart.
pub struct ReadingBack {
    /// The numbers of the two steps.
    pub restart: usize,
    pub assertion: usize,
    /// What a service has to send in between. A request or a command has it from nowhere else.
    pub on_a_page: Option<Signature>,
}

pub fn readings_back(feature: &Feature, services: &[Service]) -> Vec<ReadingBack> {
    let mut readings = vec![];
    let mut given_so_far = vec![];
    let mut before_the_restart = 0;
    let mut restart = 0;
    let mut is_page_stale = false;
    let mut is_screen_stale = false;
    for (bound, number) in feature.steps.iter().zip(1..) {
        // With no service, each command is a new start of the product.
        let is_a_new_start = match &bound.step.kind {
            Kind::Restart(service) => serves(feature, services, &service.name),
            Kind::Run(_) | Kind::File(_) | Kind::Terminal(TerminalStep::Start { .. }) => {
                feature.services.iter().all(|it| services[*it].catches_mail())
            }
            _ => false,
        };
        if is_a_new_start {
            before_the_restart = given_so_far.len();
            restart = number;
            is_page_stale = true;
            is_screen_stale = true;
        }
        is_page_stale &= !loads_a_page(bound);
        is_screen_stale &= !starts_a_terminal(bound);
        let is_in_a_browser = matches!(bound.step.kind, Kind::Browser(_));
        let (earlier, since) = given_so_far.split_at(before_the_restart);
        let looks_anew = match bound.step.kind {
            Kind::Browser(_) => !is_page_stale,
            // A program shows what it has just been given, stored or not.
            Kind::Terminal(_) => !is_screen_stale && recognised(feature, bound, since).is_empty(),
            _ => true,
        };
        for text in recognised(feature, bound, earlier).iter().filter(|_| looks_anew) {
            readings.push(ReadingBack {
                restart,
                assertion: number,
                on_a_page: is_in_a_browser.then(|| Signature::of(text)),
            });
        }
        given_so_far.extend(given(bound));
    }
    readings
}

/// The texts that a page must get from a service, and not from what the browser has kept.
pub fn to_be_served(feature: &Feature, services: &[Service]) -> Vec<Signature> {
    if !feature.require.contains(&Requirement::Stored) {
        return vec![];
    }
    readings_back(feature, services).into_iter().filter_map(|reading| reading.on_a_page).collect()
}

/// Whether one person asserts a text that only others have given.
pub fn is_shared(feature: &Feature) -> bool {
    let mut person = Value::from("user");
    let mut givers: Vec<(Value, String)> = vec![];
    feature.steps.iter().any(|bound| {
        if matches!(bound.step.kind, Kind::As { .. }) {
            person = bound.keys()["as"].take();
        }
        let queries = unique_texts(bound, &["open"])
            .into_iter()
            .filter_map(|address| Some(address.split_once('?')?.1.replace('+', " ")));
        givers.extend(given(bound).into_iter().chain(queries).map(|text| (person.clone(), text)));
        let (own, others): (Vec<_>, Vec<_>) = givers.iter().partition(|(giver, _)| *giver == person);
        let others: Vec<_> = others.into_iter().map(|(_, text)| text.clone()).collect();
        recognised(feature, bound, &others).iter().any(|text| own.iter().all(|(_, typed)| !typed.contains(text)))
    })
}

/// The texts with `{{unique}}` in them that a step hands to the product.
pub fn given(bound: &BoundStep) -> Vec<String> {
    // What a stub answers, the product has not been given to keep.
    let texts = if matches!(bound.step.kind, Kind::Stub(_)) { vec![] } else { unique_texts(bound, &GIVING) };
    if matches!(bound.step.kind, Kind::Terminal(TerminalStep::Type(_))) {
        // A line break is the Enter key, and never shows.
        return texts
            .iter()
            .flat_map(|text| text.lines())
            .filter(|line| line.contains(UNIQUE))
            .map(str::to_owned)
            .collect();
    }
    if !matches!(bound.step.kind, Kind::Run(_)) && !starts_a_terminal(bound) {
        return texts;
    }
    // A command line has much else on it.
    let words = texts.iter().flat_map(|text| text.split([' ', '\n', '\'', '"', '=']));
    words.filter(|word| word.contains(UNIQUE)).map(str::to_owned).collect()
}

/// What the step's expectations have in common with `given` texts, where one holds the other.
fn recognised(feature: &Feature, bound: &BoundStep, given: &[String]) -> Vec<String> {
    // A mail may have left before the restart, and reads the same whoever the path goes on as.
    if !proof::asserts_content(&bound.step) || matches!(bound.step.kind, Kind::Mail(_) | Kind::Request(_)) {
        return vec![];
    }
    // A pattern spells its text in another way, and only `{{unique}}` itself can be told in it.
    let has_a_pattern = bound.step.expectations().iter().any(|text| matches!(text, Text::Matches(_)));
    let common = |asked: &String, given: &String| match (asked.contains(given), given.contains(asked)) {
        (true, _) => Some(given.clone()),
        (_, true) => Some(asked.clone()),
        _ => has_a_pattern.then(|| UNIQUE.to_owned()),
    };
    let asked = unique_texts(bound, &ASKING);
    asked
        .iter()
        .filter_map(|asked| given.iter().filter_map(|given| common(asked, given)).max_by_key(String::len))
        .filter(|text| !is_planted(feature, text))
        .collect()
}

/// The product can show such a text without having kept it.
fn is_planted(feature: &Feature, text: &str) -> bool {
    let mut planted = feature.steps.iter().flat_map(|bound| unique_texts(bound, &PLANTING));
    planted.any(|value| value.contains(text) || percent_decode_str(&value).decode_utf8_lossy().contains(text))
}

pub(super) fn unique_texts(bound: &BoundStep, keys: &[&str]) -> Vec<String> {
    fn collect(value: &Value, texts: &mut Vec<String>) {
        match value {
            Value::String(text) if text.contains(UNIQUE) => texts.push(text.clone()),
            Value::Array(items) => items.iter().for_each(|item| collect(item, texts)),
            Value::Object(entries) => {
                // A text that must not be there has not been read back.
                entries.iter().filter(|(key, _)| *key != "not").for_each(|(_, entry)| collect(entry, texts));
            }
            _ => {}
        }
    }
    let written = bound.keys();
    let mut texts = vec![];
    for key in keys {
        collect(&written[key], &mut texts);
    }
    texts
}

/// Restarting a service that only the `restart` step itself uses shows nothing.
fn serves(feature: &Feature, services: &[Service], name: &str) -> bool {
    let named = feature.steps.iter().flat_map(|bound| bound.bindings.services());
    let visited = feature.service.into_iter().chain(named).chain(feature.bindings.services());
    let mut behind = visited.flat_map(|service| services[service].leans_on.iter().copied().chain([service]));
    behind.any(|service| services[service].name() == name && !services[service].catches_mail())
}

fn starts_a_terminal(bound: &BoundStep) -> bool {
    matches!(bound.step.kind, Kind::Terminal(TerminalStep::Start { .. }))
}

fn loads_a_page(bound: &BoundStep) -> bool {
    matches!(&bound.step.kind, Kind::Browser(BrowserStep::Act { action: Action::Open(_) | Action::Reload, .. }))
}

#[cfg(test)]
mod tests {
    use crate::plan::Plan;
    use crate::plan::proof::{Lack, Proof};

    const ADD: &str = r#"{ open = "/" }, { fill = "Card", with = "Milk {{unique}}" }, { click = "Add" }"#;

    fn proof(require: &str, steps: &str) -> Proof {
        let services =
            if steps.contains("run") { "" } else { "service.mail.run = 'x'\nservice.web = { run = 'x', needs = [] }" };
        let steps = steps.replace("ADD", ADD).replace("SEE", r#"{ see = "Milk {{unique}}" }"#);
        Plan::from_text(&format!("{services}\n[[feature]]\nid = 'it'\nrequire = '{require}'\nsteps = [{steps}]"))
            .features[0]
            .proof
    }

    #[test]
    fn stored_needs_a_text_that_is_given_and_read_back_across_a_restart() {
        for sound in [
            "ADD, { restart = 'web' }, { reload = true }, SEE",
            "{ set_cookies = { id = '{{unique}}' } }, ADD, { restart = 'web' }, { reload = true }, SEE",
            "ADD, { restart = 'web' }, { get = '/', contains = '{{unique}}' }",
            "ADD, { restart = 'web' }, { open = '/' }, { see = { role = 'row', text = '1. Milk {{unique}}' } }",
            "{ run = \"todo add '{{unique}}'\" }, { run = 'todo list', stdout = '[ ] {{unique}}' }",
            "{ terminal = 'run' }, { type = \"{{unique}}\\n\" }, { terminal = 'run' }, SEE",
        ] {
            assert_eq!(proof("stored", sound), Proof::Sound, "{sound}");
        }
        for shallow in [
            "ADD, { restart = 'web' }, { get = '/', expect = { '$.a' = { not = 'Milk {{unique}}' } } }",
            "ADD, { reload = true }, SEE",
            "{ set_storage = { body = 'Milk {{unique}}' } }, { restart = 'web' }, { open = '/' }, SEE",
            "ADD, { restart = 'web' }, { set_cookies = { card = 'Milk%20{{unique}}' } }, { reload = true }, SEE",
            "ADD, { restart = 'web' }, SEE",
            "ADD, { restart = 'mail' }, { reload = true }, SEE",
            "{ restart = 'web' }, ADD, { reload = true }, SEE",
            "ADD, SEE, { restart = 'web' }, { reload = true }, { see = 'Board' }",
            "ADD, SEE, { restart = 'web' }, { reload = true }, { not_see = 'Milk {{unique}}' }",
            "{ run = 'todo add {{unique}}', stdout = '{{unique}}' }",
            "{ terminal = 'run' }, { type = '{{unique}}' }, { run = 'true' }, SEE",
            "{ run = 'add {{unique}}' }, { terminal = 'run' }, { type = '{{unique}}' }, SEE",
        ] {
            assert_eq!(proof("stored", shallow), Proof::Lacking(Lack::Stored), "{shallow}");
        }
    }

    #[test]
    fn shared_needs_a_text_that_the_other_person_did_not_type() {
        let bob = "{ as = 'bob' }, { open = '/' }, { fill = 'Name', with = 'bob{{unique}}' }";
        assert_eq!(proof("shared", &format!("ADD, {bob}, SEE")), Proof::Sound);
        for shallow in [
            format!("ADD, SEE, {bob}, {{ see = 'Hello bob{{{{unique}}}}' }}"),
            format!("ADD, {bob}, {{ as = 'user' }}, SEE"),
            "ADD, { as = 'bob' }, ADD, SEE".into(),
        ] {
            assert_eq!(proof("shared", &shallow), Proof::Lacking(Lack::Shared), "{shallow}");
        }
    }
}
