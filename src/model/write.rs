//! A request that may change something, with the answer that it got.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

/// A part of an address that is this long is an id, even without a digit.
const LONG_ID: usize = 20;
const SHORT_ID: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Write {
    /// Its place among the requests of its walk.
    pub number: usize,
    /// The number of the last action before it.
    pub step: usize,
    /// A page that has had no input made it by itself.
    pub is_unprompted: bool,
    /// The same for every walk, whatever ids and ports it has.
    pub endpoint: String,
    pub sent: Sent,
    pub answer: Answer,
    /// What `{{unique}}` was on its walk.
    pub unique: String,
}

/// Bodies and headers are left out of logs, since they hold sessions that no mask knows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub method: String,
    pub url: String,
    /// Its answer becomes the page.
    pub is_a_page: bool,
    /// It is for a page or by a script, and is no beacon, picture or piece of code.
    pub is_data: bool,
    #[serde(skip)]
    pub headers: Headers,
    #[serde(skip)]
    pub body: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub status: u16,
    #[serde(skip)]
    pub headers: Headers,
    /// Not compressed.
    #[serde(skip)]
    pub body: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Headers(pub Vec<(String, String)>);

impl Write {
    /// Whether `endpoint` is its own, but for an id of letters alone, which is as long on every walk.
    pub fn goes_to(&self, endpoint: &str) -> bool {
        let parts = || self.endpoint.split('/').zip(endpoint.split('/')).enumerate();
        let others: Vec<_> = parts().filter(|(_, (ours, theirs))| ours != theirs).collect();
        let is_an_id = |(place, (ours, theirs)): &(usize, (&str, &str))| {
            *place > 1 && ours.len() == theirs.len() && ours.len() >= SHORT_ID
        };
        self.endpoint.len() == endpoint.len() && others.len() <= 1 && others.iter().all(is_an_id)
    }
}

impl Headers {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }
}

impl Sent {
    pub fn only_reads(&self) -> bool {
        ["GET", "HEAD", "OPTIONS"].contains(&&*self.method)
    }

    /// Of the page that sent it. Chromium's BiDi shows a held request before it has that header.
    pub fn origin(&self) -> Option<String> {
        let of_the_referrer = || Some(Url::parse(self.headers.get("referer")?).ok()?.origin().ascii_serialization());
        self.headers.get("origin").map(str::to_owned).or_else(of_the_referrer)
    }

    pub fn path(&self) -> String {
        Url::parse(&self.url).map(|url| url.path().to_owned()).unwrap_or_default()
    }

    pub fn endpoint(&self, unique: &str) -> String {
        let path = self.path();
        let parts: Vec<_> = path.split('/').map(|part| if is_an_id(part, unique) { "*" } else { part }).collect();
        let words = [Some(self.method.clone()), Some(parts.join("/")), self.operation()];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// The body with a form's encoding undone.
    pub fn text(&self) -> String {
        let Some(fields) = self.fields() else { return self.body.clone() };
        fields.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&")
    }

    pub fn form_as_json(&self) -> Option<String> {
        Some(self.fields()?.collect::<Value>().to_string())
    }

    fn fields(&self) -> Option<url::form_urlencoded::Parse<'_>> {
        let is_encoded = self.headers.get("content-type").is_some_and(|kind| kind.contains("urlencoded"));
        is_encoded.then(|| url::form_urlencoded::parse(self.body.as_bytes()))
    }

    /// Its body, its query and its cookies. Its path only names a thing.
    pub fn all_that_it_tells(&self) -> String {
        let query = self.url.split_once('?').unwrap_or_default().1;
        let encoded = format!("{query} {}", self.headers.get("cookie").unwrap_or_default());
        format!("{} {}", self.text(), percent_encoding::percent_decode_str(&encoded).decode_utf8_lossy())
    }

    /// What tells one call from another where all go to one address: `query Cards`, `mutation Add`, a method's name.
    pub fn operation(&self) -> Option<String> {
        if let Some(action) = self.headers.get("next-action") {
            return Some(format!("action {}", action.get(..8).unwrap_or(action)));
        }
        let json: Value = serde_json::from_str(&self.body).ok()?;
        let calls = json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice);
        // Of a batch, a mutation counts, and it sorts first.
        calls.iter().filter_map(operation_of).min()
    }
}

fn operation_of(call: &Value) -> Option<String> {
    if call.get("jsonrpc").is_some() {
        return Some(format!("method {}", call["method"].as_str()?));
    }
    let Some(document) = call["query"].as_str().filter(|query| query.contains('{')) else {
        return Some(format!("operation {}", call["operationName"].as_str()?));
    };
    let mut words = document.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let is_a_mutation = document.split('}').any(|definition| definition.trim_start().starts_with("mutation"));
    let kind = if is_a_mutation { "mutation" } else { "query" };
    let name = words.find(|word| !["query", "mutation"].contains(word)).unwrap_or_default();
    Some(format!("{kind} {}", call["operationName"].as_str().unwrap_or(name)))
}

fn is_an_id(part: &str, unique: &str) -> bool {
    let is_a_version = part.strip_prefix('v').is_some_and(|number| number.len() == 1);
    // tRPC and gRPC name a procedure with dots.
    let is_long = part.len() >= LONG_ID && !part.contains(['.', '-', '_']);
    part.to_lowercase().contains(unique) || is_long || (part.contains(|c: char| c.is_ascii_digit()) && !is_a_version)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(url: &str, body: &str) -> String {
        Sent { method: "POST".into(), url: url.into(), body: body.into(), ..Sent::default() }.endpoint("abcdefghij")
    }

    #[test]
    fn an_endpoint_is_the_same_on_every_walk() {
        assert_eq!(endpoint("http://localhost:1/api/v1/cards/17/like?t=5", ""), "POST /api/v1/cards/*/like");
        assert_eq!(endpoint("http://localhost:2/ann/milk-abcdefghij/issues", ""), "POST /ann/*/issues");
        assert_eq!(
            endpoint("http://localhost/trpc/workspace.members.invite", ""),
            "POST /trpc/workspace.members.invite"
        );
    }

    #[test]
    fn an_id_of_letters_is_told_from_another_route() {
        let write = Write { endpoint: "PUT /notes/qwerty/pin".into(), ..Write::default() };
        assert!(write.goes_to("PUT /notes/zxcvbn/pin"));
        assert!(!write.goes_to("PUT /notes/qwerty/tag") && !write.goes_to("PUT /cards/qwerty/pin"));
    }

    #[test]
    fn calls_to_one_address_are_told_apart() {
        let graphql = |body| endpoint("http://localhost/graphql", body);
        assert_eq!(graphql(r#"{"query": "{ cards { id } }"}"#), "POST /graphql query cards");
        assert_eq!(graphql(r#"{"query": "query Log { mutation { id } }"}"#), "POST /graphql query Log");
        assert_eq!(graphql(r#"[{"query": "{ a }"}, {"query": "mutation Add { add }"}]"#), "POST /graphql mutation Add");
        assert_eq!(graphql(r#"{"jsonrpc": "2.0", "method": "add"}"#), "POST /graphql method add");
        assert_eq!(graphql(r#"{"query": "milk"}"#), "POST /graphql");
    }
}
