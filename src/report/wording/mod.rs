//! The words for every failure. Each says what failed, and where it can, what was expected and what was seen.

pub mod changes;
mod content;
mod mail;
mod network;
mod outline;
mod page;
mod process;
mod sentence;
mod terminal;
#[cfg(test)]
mod tests;
mod weakness;

use std::fmt::{self, Display, Formatter};

pub use self::outline::{console_line, outline};
pub use self::process::use_the_port;
pub use self::sentence::sentence;
pub use self::weakness::{advise, criteria};
use crate::model::failure::{Failure, InputFailure};
use crate::model::surroundings::Clock;
use crate::model::target::{Sought, Target};
use crate::model::text::Wanted;
use crate::sys::process::log::MAX_CAPTURE_BYTES;
use crate::sys::text::{excerpt, quote};

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&match self {
            Self::Input(failure) => input(failure),
            Self::Page(failure) => page::failure(failure),
            Self::Fault(fault) => format!("page fault: {}", excerpt(&fault.to_string(), 500)),
            Self::Request(failure) => content::request(failure),
            Self::Response(failure) => content::response(failure),
            Self::Network(failure) => network::failure(failure),
            Self::Content(failure) => content::failure(failure),
            Self::Command(failure) => process::command(failure),
            Self::File(failure) => process::file(failure),
            Self::Terminal(failure) => terminal::failure(failure),
            Self::Mail(failure) => mail::failure(failure),
            Self::Check(failure) => process::check(failure),
            Self::Service(failure) => process::service(failure),
            Self::Interrupted => "the run was interrupted".into(),
        })
    }
}

/// One that keeps the whole run from starting travels up as an error, and is worded when that is printed.
impl std::error::Error for Failure {}

fn input(failure: &InputFailure) -> String {
    let shown = |path: &std::path::Path| excerpt(&path.to_string_lossy(), 300);
    match failure {
        InputFailure::NoTemporaryFolder { why } => format!("cannot make a temporary folder: {why}"),
        InputFailure::LaterService { variable } => format!("`{variable}` belongs to a service further down"),
        InputFailure::NotSet { variable } => format!("{variable} is not set"),
        InputFailure::NeverSaved { variable } => format!("`{variable}` was never saved"),
        InputFailure::Expectation(flaw) => format!("with its variables filled in, this expectation {flaw}"),
        InputFailure::BadAddress { address, why } => format!("{} is not an address: {why}", quote(address)),
        InputFailure::BadScheme { address } => format!("{} is not an http, https or file address", quote(address)),
        InputFailure::BadQuery { query, why } => format!("{} is not a JSONPath: {why}", quote(query)),
        InputFailure::BadBound { bound } => mismatch("`at_least` or `at_most` has no number", "a number", quote(bound)),
        InputFailure::BadTotpSecret { why } => {
            mismatch("`totp` was given no secret", "base32, or an otpauth://totp/ address", why)
        }
        InputFailure::NoSuchDay { variable } => format!("`{variable}` is beyond the calendar"),
        InputFailure::BadHeader { name } => {
            format!("the value of header `{name}` holds a line break or a control character")
        }
        InputFailure::BadKeys { why } | InputFailure::BadCommand { why } => why.clone(),
        InputFailure::BadClock { written } => format!("`clock` takes {}, not {}", Clock::FORMS, quote(written)),
        InputFailure::BadCookie { name } => {
            format!("a browser would not keep the cookie {}: it is too long, or holds `;` or a line break", quote(name))
        }
        InputFailure::OtherCredentials { person } => {
            format!("the browser of {} already has another `basic_auth`; go on `as` a new person", quote(person))
        }
        InputFailure::NoFolder(path) => format!("the command's folder, {}, does not exist", shown(path)),
        InputFailure::NoUpload(path) => format!("the file to upload, {}, does not exist", shown(path)),
        InputFailure::UnreadableUpload { path, why } => format!("cannot read {}: {why}", shown(path)),
        InputFailure::LargeUpload(path) => too_large(&shown(path)),
    }
}

fn mismatch(summary: impl Display, expected: impl Display, seen: impl Display) -> String {
    format!("{summary}\nexpected: {expected}\n    seen: {seen}")
}

fn too_large(what: &str) -> String {
    format!("{what} is larger than the limit of {} MiB", MAX_CAPTURE_BYTES >> 20)
}

fn wanted(wanted: &Wanted) -> String {
    match wanted {
        Wanted::Plain(text) => quote(text),
        Wanted::Equals(text) => format!("exactly {}", quote(text)),
        Wanted::Matches(pattern) => format!("/{}/", excerpt(pattern.as_str(), 300)),
    }
}

fn target(sought: &Sought) -> String {
    let query = match sought {
        Target::Words(words) => return wanted(words),
        Target::Query(query) => query,
    };
    let fields = [
        ("role", query.role.as_deref().map(quote)),
        ("name", query.name.as_ref().map(wanted)),
        ("label", query.label.as_ref().map(wanted)),
        ("placeholder", query.placeholder.as_ref().map(wanted)),
        ("text", query.text.as_ref().map(wanted)),
        ("testid", query.testid.as_deref().map(quote)),
        ("css", query.css.as_deref().map(quote)),
        ("nth", query.nth.map(|nth| nth.to_string())),
        ("in", query.within.as_ref().map(target)),
    ];
    let given: Vec<_> = fields.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?))).collect();
    format!("{{ {} }}", given.join(", "))
}

fn short_quote(text: &str) -> String {
    quote(&excerpt(text, 100))
}
