//! Which requests a `stub` or a `request` step means.

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::{Position, Url};

use crate::model::write::Sent;

#[derive(Clone)]
pub struct Pattern {
    pub written: String,
    method: Option<String>,
    /// It starts with a slash, and so is about a path of the product's own, on whichever of its ports.
    is_a_path: bool,
    address: Option<Regex>,
    /// Pairs that the query must have, among any others.
    query: Vec<Option<Regex>>,
}

impl Pattern {
    pub fn new(written: &str) -> Self {
        let written = written.trim();
        let with_a_method =
            written.split_once(' ').filter(|(method, _)| method.chars().all(|c| c.is_ascii_alphabetic()));
        let address = with_a_method.map_or(written, |(_, address)| address.trim());
        let (address, query) = address.split_once('?').unwrap_or((address, ""));
        let is_an_origin = address.split_once("://").is_some_and(|(_, rest)| !rest.contains(['/', '*']));
        Self {
            written: written.to_owned(),
            method: with_a_method.map(|(method, _)| method.to_uppercase()),
            is_a_path: address.starts_with('/'),
            address: glob(&if is_an_origin { format!("{address}/") } else { address.to_owned() }),
            query: pairs(query).map(|pair| glob(&pair)).collect(),
        }
    }

    /// `is_own` if it goes to the product.
    pub fn matches(&self, sent: &Sent, is_own: bool) -> bool {
        let Ok(url) = Url::parse(&sent.url) else { return false };
        let address = if self.is_a_path { url.path() } else { &url[..Position::AfterPath] };
        let fits = |glob: &Option<Regex>, text: &str| glob.as_ref().is_some_and(|glob| glob.is_match(text));
        let has_pair = |wanted| pairs(url.query().unwrap_or_default()).any(|pair| fits(wanted, &pair));
        self.method.as_ref().is_none_or(|method| *method == sent.method)
            && (is_own || !self.is_a_path)
            && (fits(&self.address, address) || fits(&self.address, &percent_decode_str(address).decode_utf8_lossy()))
            && self.query.iter().all(has_pair)
    }
}

fn pairs(query: &str) -> impl Iterator<Item = String> {
    url::form_urlencoded::parse(query.as_bytes()).map(|(name, value)| format!("{name}={value}"))
}

/// `*` is anything, slashes too.
fn glob(text: &str) -> Option<Regex> {
    Regex::new(&format!("(?s)^{}$", text.split('*').map(regex::escape).collect::<Vec<_>>().join(".*"))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_means_the_whole_path_and_only_the_query_that_it_gives() {
        let sent = Sent {
            method: "POST".into(),
            url: "http://localhost:81/api/caf%C3%A9/7?b=2&q=oat+milk".into(),
            ..Sent::default()
        };
        for (written, matches) in [
            ("post /api/café/7", true),
            ("/api/*", true),
            ("*/7", true),
            ("http://localhost:81/*?q=oat milk", true),
            ("/api/*?q=oat*&b=2", true),
            ("GET /api/*", false),
            ("/api", false),
            ("/api/*?q=oat", false),
            ("http://localhost:82/*", false),
        ] {
            assert_eq!(Pattern::new(written).matches(&sent, true), matches, "{written}");
        }
        assert!(!Pattern::new("/api/*").matches(&sent, false));
    }
}
