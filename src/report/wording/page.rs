//! The words for the failures of browser steps.

use std::fmt::Write;

use super::{mismatch, short_quote, target, wanted};
use crate::model::failure::{Ender, Hindrance, PageFailure, Unmet};
use crate::model::page::{Element, Found, Miss, NoDocument, Obstacle};
use crate::sys::text::{self, excerpt, plural, quote};

const SINGLE_MATCH: &str = "a single match; narrow the target with `in` or `nth`";
const SAME_DOCUMENT: &str = "the document from before the last action";
const NEW_DOCUMENT: &str = "a new document";

pub fn failure(failure: &PageFailure) -> String {
    let time = |limit: &_| text::limit(*limit);
    match failure {
        PageFailure::CouldNotAct { verb, target: sought, limit, hindrance } => {
            let (expected, seen) = hindered(hindrance);
            mismatch(format!("could not {} {} within {}", phrase(verb), target(sought), time(limit)), expected, seen)
        }
        PageFailure::NotSeen { target: sought, limit, unmet } => {
            let (expected, seen) = unsatisfied(unmet);
            mismatch(format!("did not see {} within {}", target(sought), time(limit)), expected, seen)
        }
        PageFailure::StillThere { target: sought, limit, unmet } => {
            let (expected, seen) = unsatisfied(unmet);
            mismatch(format!("{} was still there after {}", target(sought), time(limit)), expected, seen)
        }
        PageFailure::WrongAddress { expected, seen, limit } => {
            mismatch(format!("the address was not right within {}", time(limit)), wanted(expected), quote(seen))
        }
        PageFailure::WrongTitle { expected, seen, limit } => {
            mismatch(format!("the title was not right within {}", time(limit)), wanted(expected), quote(seen))
        }
        PageFailure::WrongDocument { expected: true } => {
            mismatch("the page was not loaded anew", NEW_DOCUMENT, SAME_DOCUMENT)
        }
        PageFailure::WrongDocument { expected: false } => {
            mismatch("the page was loaded anew", SAME_DOCUMENT, NEW_DOCUMENT)
        }
        PageFailure::WrongClipboard { expected, seen, limit } => {
            let seen = seen.as_deref().map_or("the page has copied nothing".into(), quote);
            mismatch(format!("the clipboard was not right within {}", time(limit)), wanted(expected), seen)
        }
        PageFailure::WrongFileName { expected, seen } => {
            mismatch("the download has another name", wanted(expected), quote(seen))
        }
        PageFailure::Lapsed { ender, now, .. } => lapsed(*ender, now),
        PageFailure::NeverInScope { target: sought, .. } => mismatch(
            format!("nothing was searched for {}", target(sought)),
            "a match for its `in`, at some time in the path",
            "none, so that anything would be absent",
        ),
        PageFailure::WrongStatus { expected, seen: Some(seen) } => {
            mismatch("the page answered with another status", expected, seen)
        }
        PageFailure::WrongStatus { expected, seen: None } => {
            mismatch("no page was loaded", format!("a page that answers {expected}"), "none")
        }
        PageFailure::NoDialog { limit } => {
            mismatch("no dialog opened", "an alert, confirm or prompt", format!("none within {}", time(limit)))
        }
        PageFailure::Forbidden(text) => format!("the page showed {}, which `never` forbids", wanted(text)),
        PageFailure::NoPage { person } => format!("{} has no page open yet; start with `open`", quote(person)),
        PageFailure::NoEarlierPage => "there is no earlier page to go back to".into(),
        PageFailure::NoLaterPage => "there is no later page to go forward to".into(),
        PageFailure::StorageNotSet { why } => format!("`set_storage` had no effect: {why}"),
        PageFailure::CouldNotGo { why } => format!("the browser could not go there: {why}"),
        PageFailure::NextPageLate { limit } => format!("the next page did not arrive within {}", time(limit)),
        PageFailure::StillLoading { limit } => format!("the page did not finish loading within {}", time(limit)),
        PageFailure::FilesRefused { why } => format!("the file input refused the files: {why}"),
        PageFailure::DownloadNotSaved { path, why } => format!("cannot save the download as {}: {why}", path.display()),
        PageFailure::BadSelector { why } => format!("the target's `css` is not a selector: {why}"),
        PageFailure::Unreadable { why } => format!("the page could not be read: {why}"),
        PageFailure::TooLarge { limit } => format!("the page is too large to be read within {}", time(limit)),
        PageFailure::LastTabClosed => "the page closed its last tab".into(),
        PageFailure::Frozen { limit } => {
            format!("page fault: the page is frozen; it did not answer for {}", time(limit))
        }
        PageFailure::Crashed => "the tab crashed".into(),
    }
}

fn lapsed(ender: Ender, now: &PageFailure) -> String {
    let subject = match now {
        PageFailure::NotSeen { target: sought, .. } => target(sought),
        PageFailure::StillThere { target: sought, .. } => format!("the absence of {}", target(sought)),
        PageFailure::WrongTitle { .. } => "the title".into(),
        PageFailure::WrongDocument { .. } => "the document".into(),
        PageFailure::WrongClipboard { .. } => "the clipboard".into(),
        _ => "the address".into(),
    };
    let ender = match ender {
        Ender::Answer => "when a request was answered",
        Ender::Refusal => "when a request was refused",
        Ender::Script => "by the page's own doing",
        Ender::Departure => "when the page was left",
    };
    let now = failure(now);
    let comparison = now.split_once('\n').unwrap_or_default().1;
    format!(
        "{subject} did not last: it held, and ended {ender}\n{comparison}\n    help: if it is meant to end, add \
         `fleeting = true`, and assert what stays"
    )
}

/// A verb as it stands before its target.
fn phrase(verb: &str) -> String {
    match verb {
        "hover" => "hover over".into(),
        "select" => "select in".into(),
        "upload" => "upload to".into(),
        "scroll" => "scroll to".into(),
        "drop" => "drop on".into(),
        _ => verb.replace('_', "-"),
    }
}

/// What was expected, and what was seen.
fn hindered(hindrance: &Hindrance) -> (String, String) {
    let (expected, seen) = match hindrance {
        Hindrance::NoDocument(why @ NoDocument::SeveralRows(_)) => ("one row to act in", no_document(why)),
        Hindrance::NoDocument(why) => ("a page to act on", no_document(why)),
        Hindrance::NoMatch(matches) => ("a visible match that suits the verb", found(matches)),
        Hindrance::SeveralMatches(matches) => (SINGLE_MATCH, found(matches)),
        Hindrance::Obstructed { element: it, obstacle } => {
            let it = it.as_ref().map_or("it".into(), element);
            ("an element that a person could use", format!("{it} {}", obstructed(obstacle)))
        }
        Hindrance::Restless => ("a still element", format!("it {}", obstructed(&Obstacle::Moving))),
        Hindrance::Unchanged { checked } => {
            return (format!("checked = {checked}"), "the click left it as it was".into());
        }
        Hindrance::Rejected { value } => ("a value of the field's type, such as a number or an ISO date", quote(value)),
        Hindrance::Unfocused => ("a field that takes keys", "it did not take the focus".into()),
        Hindrance::OutOfReach { value, nearest } => {
            return (format!("a slider that moves to {}", quote(value)), format!("it stopped at {}", quote(nearest)));
        }
        Hindrance::NoFileInput => {
            ("a file input, or a button that opens one", "clicking it opened no file input of the page".into())
        }
        Hindrance::NoDownload => ("a complete download", "the click gave none".into()),
        Hindrance::BrokenDownload { how } => ("a complete download", format!("it was {how}")),
    };
    (expected.into(), seen)
}

/// What was expected, and what was seen.
fn unsatisfied(unmet: &Unmet) -> (String, String) {
    match unmet {
        Unmet::NoDocument(why @ NoDocument::SeveralRows(_)) => ("one row to look in".into(), no_document(why)),
        Unmet::NoDocument(why) => ("a page to look at".into(), no_document(why)),
        Unmet::Count { expected: None, found: matches } => ("a visible match".into(), found(matches)),
        Unmet::Count { expected: Some(0), found: matches } => ("no visible match".into(), found(matches)),
        Unmet::Count { expected: Some(count), found: matches } => {
            (format!("exactly {}", plural(*count, "match")), found(matches))
        }
        Unmet::SeveralMatches(matches) => (SINGLE_MATCH.into(), found(matches)),
        Unmet::Text { expected, seen } => (format!("the text {}", wanted(expected)), quote(seen)),
        Unmet::Value { expected, seen } => {
            let seen = seen.as_deref().map_or("an element that has no value".into(), quote);
            (format!("the value {}", wanted(expected)), seen)
        }
        Unmet::Checked { expected, seen } => {
            let seen = seen.map_or("an element that cannot be checked".into(), |seen| format!("checked = {seen}"));
            (format!("checked = {expected}"), seen)
        }
        Unmet::Enabled { expected } => (format!("enabled = {expected}"), format!("enabled = {}", !expected)),
        Unmet::NoAttribute { name } => (format!("an attribute `{name}`"), "an element without it".into()),
        Unmet::Attribute { name, expected, seen } => {
            let said =
                |value: Option<String>| value.map_or(format!("no attribute `{name}`"), |it| format!("`{name}` = {it}"));
            (said(expected.as_ref().map(wanted)), said(seen.as_deref().map(quote)))
        }
        Unmet::Class { expected, seen } if seen.is_empty() => {
            (format!("the class {}", wanted(expected)), "no class".into())
        }
        Unmet::Class { expected, seen } => (format!("the class {}", wanted(expected)), quote(seen)),
        Unmet::Style { name, expected, seen } => {
            let seen = if seen.is_empty() { "no such property".into() } else { quote(seen) };
            (format!("the style `{name}` = {}", wanted(expected)), seen)
        }
        Unmet::State { state, expected, seen } => {
            let name = state.name();
            let seen = seen.map_or(format!("an element that cannot be {name}"), |seen| format!("{name} = {seen}"));
            (format!("{name} = {expected}"), seen)
        }
        Unmet::TextOfMatch { number, expected, seen } => {
            (format!("the text {} in match {number}", wanted(expected)), quote(seen))
        }
    }
}

fn no_document(why: &NoDocument) -> String {
    match why {
        NoDocument::BeingReplaced => "the page was being replaced".into(),
        NoDocument::AwaitsStylesheets => "the page was still waiting for its stylesheets".into(),
        NoDocument::SeveralFrames(frames) => format!("`in` must name one iframe, and it matches:{}", list(frames, 0)),
        NoDocument::SeveralRows(rows) => {
            format!("`in` fits several rows; give more of the text, or `nth`:{}", list(rows, 0))
        }
        NoDocument::EmptyFrame => "the iframe had no document".into(),
    }
}

fn obstructed(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Disabled => "is disabled".into(),
        Obstacle::Moving => "keeps moving or being replaced".into(),
        Obstacle::Unreachable => "cannot be scrolled into view".into(),
        Obstacle::Readonly => "is read-only".into(),
        Obstacle::Unsuitable => "is not the kind of control that this verb works on".into(),
        Obstacle::Covered { by } => format!("is covered by {}", excerpt(by, 120)),
        Obstacle::NoOption { options } => {
            format!("only offers {}", options.iter().map(|option| short_quote(option)).collect::<Vec<_>>().join(", "))
        }
    }
}

fn found(found: &Found) -> String {
    match (&found.elements[..], &found.miss) {
        ([], None) => "no visible match".into(),
        ([], Some(miss @ (Miss::Covered { .. } | Miss::Faint { .. } | Miss::NotLoaded { .. }))) => missed(miss),
        ([], Some(miss)) => format!("no visible match; {}", missed(miss)),
        ([only], _) => format!("1 match: {}", element(only)),
        (elements, _) => format!("{} matches:{}", found.count, list(elements, found.count)),
    }
}

fn missed(miss: &Miss) -> String {
    match miss {
        Miss::NoScope => "nothing visible matches the `in` part".into(),
        Miss::TooFew { count } => format!("without `nth` there are only {}", plural(*count, "match")),
        Miss::Hidden { tag } => format!("it is in the page, at {}, but a person cannot see it", excerpt(tag, 80)),
        Miss::InField { tag } => {
            format!("it is only in the field {}; `value` checks a field's content", excerpt(tag, 80))
        }
        Miss::Near { text } => format!("the nearest is {}", quote(text)),
        Miss::Split => "the words are there, but in separate blocks; `see` each by itself".into(),
        Miss::Unsuited => {
            "those words are there, but name no control that suits the verb; try `{ role = …, in = … }`".into()
        }
        Miss::Covered { tag, by } => format!("{} is there, but is covered by {}", excerpt(tag, 80), excerpt(by, 120)),
        Miss::Faint { tag } => format!("{} is there, but has nearly the colour of what is behind it", excerpt(tag, 80)),
        Miss::NotLoaded { tag, source } => {
            format!("{} is there, but its picture {} has not loaded", excerpt(tag, 80), short_quote(source))
        }
        Miss::HasFrames => "the page has an iframe, which is searched only when `in` names it".into(),
    }
}

fn element(Element { tag, text, row, .. }: &Element) -> String {
    let mut words = excerpt(tag, 80);
    if !text.is_empty() {
        _ = write!(words, " {}", short_quote(text));
    }
    if let Some(row) = row.as_ref().filter(|row| *row != text) {
        _ = write!(words, " in the row {}", short_quote(row));
    }
    words
}

fn list(elements: &[Element], count: usize) -> String {
    let mut lines = String::new();
    for (it, number) in elements.iter().zip(1..) {
        _ = write!(lines, "\n          {number}. {}", element(it));
        if let Some(target) = &it.target {
            _ = write!(lines, "   {}", super::outline::spell_target(target));
        }
    }
    if count > elements.len() {
        _ = write!(lines, "\n          and {} more", count - elements.len());
    }
    lines
}
