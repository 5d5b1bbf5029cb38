//! The text and the links that an HTML mail shows.

use std::sync::LazyLock;

use ego_tree::iter::Edge;
use regex::Regex;
use scraper::node::Element;
use scraper::{Html, Node};

use super::message::Link;
use crate::sys::words;

const UNSHOWN: [&str; 5] = ["head", "title", "style", "script", "template"];
/// These do not part the words on either side.
const INLINE: [&str; 17] = [
    "a", "abbr", "b", "big", "code", "em", "font", "i", "mark", "s", "small", "span", "strong", "sub", "sup", "u",
    "wbr",
];

static HIDING_STYLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(^|;)\s*(display\s*:\s*none|visibility\s*:\s*hidden)").expect("a constant pattern")
});

pub struct Page {
    pub text: String,
    pub links: Vec<Link>,
}

pub fn read(source: &str) -> Page {
    let document = Html::parse_document(source);
    let mut text = String::new();
    let mut links = vec![];
    let mut link_start = 0;
    let mut hidden_depth = 0_usize;
    for edge in document.tree.root().traverse() {
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        let opens = matches!(edge, Edge::Open(_));
        match node.value() {
            Node::Element(element) if is_hidden(element) && opens => hidden_depth += 1,
            Node::Element(element) if is_hidden(element) => hidden_depth -= 1,
            _ if hidden_depth > 0 => {}
            Node::Text(words) if opens => text.push_str(&words.replace('\n', " ")),
            Node::Element(element) => match (element.name(), element.attr("href")) {
                ("a", Some(_)) if opens => link_start = text.len(),
                ("a", Some(address)) if leads_somewhere(address) => {
                    let text = words::fold(&text[link_start..]);
                    links.push(Link { address: address.trim().to_owned(), text, ..Link::default() });
                }
                ("img", _) if opens => text.extend([" ", element.attr("alt").unwrap_or_default(), " "]),
                (name, _) if !INLINE.contains(&name) => text.push('\n'),
                _ => {}
            },
            _ => {}
        }
    }
    let filled: Vec<_> = text.lines().map(words::fold).filter(|line| !line.is_empty()).collect();
    Page { text: filled.join("\n"), links }
}

fn is_hidden(element: &Element) -> bool {
    UNSHOWN.contains(&element.name())
        || element.attr("hidden").is_some()
        || element.attr("style").is_some_and(|style| HIDING_STYLE.is_match(style))
}

/// A template that was given no address leaves one of these, and following it would open the app's first page.
fn leads_somewhere(address: &str) -> bool {
    !matches!(address.trim(), "" | "#")
}
