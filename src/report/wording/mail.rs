//! The words for the failures of `mail` steps.

use super::{mismatch, short_quote, wanted};
use crate::model::failure::{Arrival, MailFailure, Unfit};
use crate::sys::text::{self, plural, quote};

pub fn failure(failure: &MailFailure) -> String {
    match failure {
        MailFailure::Missing { to, subject, limit, arrived, count } => {
            let subject = subject.as_ref().map(|it| format!(" with the subject {}", wanted(it))).unwrap_or_default();
            let summary = format!("the mail did not arrive within {}", text::limit(*limit));
            mismatch(summary, format!("a mail to {to}{subject}"), arrivals(arrived, *count))
        }
        MailFailure::Holds { to, forbidden, line } => {
            let summary = format!("the mail to {to} holds text that it must not");
            mismatch(summary, format!("no {}", wanted(forbidden)), quote(line))
        }
        MailFailure::SeveralLinks { link, addresses } => {
            let summary = format!("the links that match {} lead to different addresses", wanted(link));
            mismatch(summary, "one address", addresses.join(", "))
        }
    }
}

fn arrivals(arrived: &[Arrival], count: usize) -> String {
    if count == 0 {
        return "no mail since this path began; the app must send to the catcher's port, without TLS".into();
    }
    let mut lines = vec![format!("{} since this path began", plural(count, "mail"))];
    lines.extend(arrived.iter().map(arrival));
    lines.extend((count > arrived.len()).then(|| format!("and {} more", count - arrived.len())));
    lines.join("\n          ")
}

fn arrival(Arrival { to, subject, unfit }: &Arrival) -> String {
    let why = match unfit {
        Unfit::Recipient => "it is for someone else".into(),
        Unfit::Taken { step } => format!("step {step} took it"),
        Unfit::Subject => "it has another subject".into(),
        Unfit::Lacks { expected, seen } => format!("it lacks {}, and says {}", wanted(expected), quote(seen)),
        Unfit::NoLink { expected, seen } if seen.is_empty() => {
            format!("it has no link {}, nor any other", wanted(expected))
        }
        Unfit::NoLink { expected, seen } => {
            let links: Vec<_> = seen.iter().map(|link| short_quote(link)).collect();
            format!("it has no link {}, only {}", wanted(expected), links.join(", "))
        }
    };
    format!("{} to {to}: {why}", short_quote(subject))
}
