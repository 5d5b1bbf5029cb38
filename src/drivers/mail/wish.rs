//! What a `mail` step asks of a message, with its variables filled in.

use std::collections::BTreeSet;

use serde_json::Value;

use super::message::{self, Link, Message};
use crate::drivers::values::Values;
use crate::model::failure::{Failure, MailFailure, Unfit};
use crate::model::mail_step::{MailCapture, MailStep};
use crate::model::text::{Text, Wanted};
use crate::sys::text::{excerpt, start_of};
use crate::sys::words;

const LISTED_LINKS: usize = 6;

pub struct Wish {
    pub to: String,
    pub subject: Option<Wanted>,
    contains: Vec<Wanted>,
    not_contains: Vec<Wanted>,
    save: Vec<Capture>,
}

enum Capture {
    Link(Wanted),
    Match(Wanted),
}

impl Wish {
    pub fn of(step: &MailStep, values: Values) -> Result<Self, Failure> {
        let all = |texts: &[Text]| texts.iter().map(|text| values.wanted(text)).collect::<Result<_, _>>();
        let capture = |(_, capture): &(String, MailCapture)| match capture {
            MailCapture::Link(text) => values.wanted(text).map(Capture::Link),
            MailCapture::Match(pattern) => values.wanted(pattern).map(Capture::Match),
        };
        Ok(Self {
            to: values.string(&step.to)?.trim().to_owned(),
            subject: values.optional_wanted(step.subject.as_ref())?,
            contains: all(&step.contains)?,
            not_contains: all(&step.not_contains)?,
            save: step.save.iter().map(capture).collect::<Result<_, _>>()?,
        })
    }

    /// What is to be saved has to be there too, or a welcome would be taken for the confirmation behind it.
    pub fn unmet_by(&self, message: &Message) -> Option<Unfit> {
        if !message.recipients.iter().any(|recipient| message::same_address(recipient, &self.to)) {
            return Some(Unfit::Recipient);
        }
        if self.subject.as_ref().is_some_and(|subject| find(subject, &message.subject).is_none()) {
            return Some(Unfit::Subject);
        }
        let lacks = |expected: &Wanted| {
            let unfit = || Unfit::Lacks { expected: expected.clone(), seen: excerpt(&message.bodies.join(" "), 300) };
            find_in_body(expected, message).is_none().then(unfit)
        };
        let cannot_save = |capture: &Capture| match capture {
            Capture::Match(pattern) => lacks(pattern),
            Capture::Link(expected) => addresses(expected, message).is_empty().then(|| {
                let seen = message.links.iter().take(LISTED_LINKS).map(|link| start_of(link.name())).collect();
                Unfit::NoLink { expected: expected.clone(), seen }
            }),
        };
        self.contains.iter().find_map(lacks).or_else(|| self.save.iter().find_map(cannot_save))
    }

    /// Of a message that fits. Forbidden text fails the step, since waiting for a cleaner mail would hide the leak.
    pub fn read(&self, message: &Message) -> Result<Vec<Value>, Failure> {
        for forbidden in &self.not_contains {
            let mut everything =
                message.readable().chain([&*message.subject]).chain(message.markup.iter().map(String::as_str));
            if let Some(text) = everything.find(|text| find(forbidden, text).is_some()) {
                let line = text.lines().find(|line| forbidden.find(line).is_some()).unwrap_or(text);
                let to = excerpt(&self.to, 200);
                return Err(MailFailure::Holds { to, forbidden: forbidden.clone(), line: start_of(line) }.into());
            }
        }
        self.save.iter().map(|capture| capture.value_in(message).map(Value::from)).collect()
    }
}

impl Capture {
    fn value_in(&self, message: &Message) -> Result<String, Failure> {
        let link = match self {
            Self::Match(pattern) => return Ok(find_in_body(pattern, message).unwrap_or_default()),
            Self::Link(link) => link,
        };
        let addresses = addresses(link, message);
        if addresses.len() > 1 {
            let addresses = addresses.iter().take(LISTED_LINKS).map(|address| excerpt(address, 200)).collect();
            return Err(MailFailure::SeveralLinks { link: link.clone(), addresses }.into());
        }
        Ok(addresses.into_iter().collect())
    }
}

/// Mailers wrap their lines where they like, so a text may run across a line break.
fn find(wanted: &Wanted, text: &str) -> Option<String> {
    let found = wanted.find(text).map(|found| found.trim().to_owned());
    found.or_else(|| wanted.folded().find(&words::fold(text)).map(str::to_owned))
}

fn find_in_body(wanted: &Wanted, message: &Message) -> Option<String> {
    message.readable().find_map(|text| find(wanted, text))
}

/// Those of the links that match most closely.
fn addresses<'a>(wanted: &Wanted, message: &'a Message) -> BTreeSet<&'a str> {
    let by_whole_text = |link: &Link| matches!(wanted, Wanted::Plain(text) if words::fold(text) == link.text);
    let by_text = |link: &Link| find(wanted, &link.text).is_some();
    let by_address = |link: &Link| wanted.find(&link.address).is_some();
    let by_lead = |link: &Link| find(wanted, &link.lead).is_some();
    let ways: [&dyn Fn(&Link) -> bool; 4] = [&by_whole_text, &by_text, &by_address, &by_lead];
    let found =
        ways.map(|matches| message.links.iter().filter(|link| matches(link)).map(|link| &*link.address).collect());
    found.into_iter().find(|addresses: &BTreeSet<_>| !addresses.is_empty()).unwrap_or_default()
}
