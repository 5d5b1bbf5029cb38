//! A caught mail, decoded to what its reader would see.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::Instant;

use mail_parser::{MessageParser, MimeHeaders, PartType};
use regex::Regex;

use super::html;
use crate::sys::words;

/// A mark that ends a sentence is no part of the address before it.
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"https?://[^\s<>"]*[^\s<>".,;:!?')\]]"#).expect("a constant pattern"));

pub struct Message {
    /// When its sender began to hand it over.
    pub begun_at: Instant,
    /// The envelope's, so with Cc and Bcc, and without anyone whom only a header names.
    pub recipients: Vec<String>,
    pub subject: String,
    /// The text of each plain and HTML part. Attachments are not kept.
    pub bodies: Vec<String>,
    /// The source of each HTML part.
    pub markup: Vec<String>,
    pub links: Vec<Link>,
}

#[derive(Default)]
pub struct Link {
    pub address: String,
    /// In HTML.
    pub text: String,
    /// In plain text, the words that lead up to it.
    pub lead: String,
}

impl Message {
    pub fn decode(bytes: &[u8], recipients: Vec<String>, begun_at: Instant) -> Self {
        let bytes = with_a_header(bytes);
        let parsed = MessageParser::default().parse(&*bytes).filter(|parsed| !parsed.parts.is_empty());
        let subject = parsed.as_ref().and_then(|parsed| parsed.subject()).unwrap_or_default().to_owned();
        let mut message = Self { begun_at, recipients, subject, bodies: vec![], markup: vec![], links: vec![] };
        let Some(parsed) = parsed else { return message };
        let mut parts = [&parsed.text_body[..], &parsed.html_body[..]].concat();
        parts.sort_unstable();
        parts.dedup();
        let parts = parts.into_iter().filter_map(|id| parsed.part(id));
        let mut plain_links = vec![];
        for part in
            parts.filter(|part| !part.content_disposition().is_some_and(mail_parser::ContentType::is_attachment))
        {
            match &part.body {
                PartType::Text(text) => {
                    plain_links.extend(links_in(text));
                    message.bodies.push(text.replace("\r\n", "\n").trim().to_owned());
                }
                PartType::Html(source) => {
                    let page = html::read(source);
                    message.bodies.push(page.text);
                    message.links.extend(page.links);
                    message.markup.push(source.to_string());
                }
                _ => {}
            }
        }
        message.links.extend(plain_links);
        message
    }

    /// Its bodies, and where its links lead.
    pub fn readable(&self) -> impl Iterator<Item = &str> {
        self.bodies.iter().chain(self.links.iter().map(|link| &link.address)).map(String::as_str)
    }

    pub fn size(&self) -> usize {
        let texts = self.bodies.iter().chain(&self.markup).chain(&self.recipients).chain([&self.subject]);
        let links = self.links.iter().flat_map(|link| [&link.address, &link.text, &link.lead]);
        texts.chain(links).map(|text| size_of::<String>() + text.len()).sum()
    }

    pub fn show(&self) -> String {
        let body = self.bodies.last().map_or("", String::as_str);
        format!("To: {}\nSubject: {}\n\n{body}", self.recipients.join(", "), self.subject)
    }
}

impl Link {
    pub fn name(&self) -> &str {
        if self.text.is_empty() { &self.address } else { &self.text }
    }
}

pub fn same_address(a: &str, b: &str) -> bool {
    // A mailer without SMTPUTF8 sends a foreign domain as Punycode.
    let usual = |address: &str| {
        let (name, domain) = address.rsplit_once('@').unwrap_or((address, ""));
        (name.to_lowercase(), url::Host::parse(domain).map_or_else(|_| domain.to_lowercase(), |host| host.to_string()))
    };
    usual(a) == usual(b)
}

/// A quick script may send a body alone, which a parser would drop as a broken header.
fn with_a_header(bytes: &[u8]) -> Cow<'_, [u8]> {
    let after_the_name = bytes.iter().find(|byte| **byte == b':' || !byte.is_ascii_graphic());
    if after_the_name == Some(&b':') { bytes.into() } else { [b"MIME-Version: 1.0\r\n\r\n", bytes].concat().into() }
}

/// A link's lead is the last line with words on it since the link before.
fn links_in(text: &str) -> impl Iterator<Item = Link> {
    let mut from = 0;
    ADDRESS.find_iter(text).map(move |address| {
        let before = &text[from..address.start()];
        from = address.end();
        let lead = before.lines().rfind(|line| line.contains(char::is_alphanumeric)).unwrap_or_default();
        Link { address: address.as_str().to_owned(), lead: words::fold(lead), ..Link::default() }
    })
}
