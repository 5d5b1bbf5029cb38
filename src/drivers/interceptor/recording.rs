//! Answers from a HAR file, as browsers and Playwright record them.

use std::cell::Cell;
use std::path::Path;

use base64::Engine;
use serde::Deserialize;
use url::{Position, Url};

use super::{MAX_BODY_BYTES, stand_in, stub};
use crate::model::failure::InputFailure;
use crate::model::write::{Answer, Headers, Sent};

pub struct Recording(Vec<Exchange>);

struct Exchange {
    method: String,
    url: Url,
    body: Option<String>,
    answer: Answer,
    was_used: Cell<bool>,
}

#[derive(Deserialize)]
struct Har {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    request: Request,
    response: Response,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: String,
    url: String,
    post_data: Option<Content>,
}

#[derive(Deserialize)]
struct Response {
    /// Not above 0 for a request that failed.
    status: i32,
    #[serde(default)]
    headers: Vec<Header>,
    #[serde(default)]
    content: Content,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
struct Content {
    text: Option<String>,
    encoding: Option<String>,
    /// Playwright may keep a body in a file beside the recording.
    #[serde(rename = "_file")]
    file: Option<String>,
}

impl Recording {
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self, InputFailure> {
        let unreadable = |why: String| InputFailure::UnreadableUpload {
            path: path.to_owned(),
            why: format!("it is no HAR file: {why}"),
        };
        let har: Har =
            serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0).map_err(|error| unreadable(error.to_string()))?;
        let mut exchanges = vec![];
        for Entry { request, response } in har.log.entries {
            let (Ok(url), Ok(status @ 200..)) = (Url::parse(&request.url), u16::try_from(response.status)) else {
                continue;
            };
            let Content { text, encoding, file } = response.content;
            let text = text.unwrap_or_default();
            let body = match (file.as_deref().map(Path::new).and_then(Path::file_name), encoding.as_deref()) {
                (Some(name), _) => stub::read(&path.with_file_name(name), 4 * MAX_BODY_BYTES)?,
                (_, Some("base64")) => base64::engine::general_purpose::STANDARD
                    .decode(text)
                    .map_err(|error| unreadable(error.to_string()))?,
                _ => text.into_bytes(),
            };
            let headers = response.headers.into_iter().map(|header| (header.name, header.value));
            // Who may read it is decided again for the page that asks.
            let still_holds = |(name, _): &(String, String)| {
                stand_in::still_holds(name) && !name.to_lowercase().starts_with("access-control-")
            };
            let answer = Answer { status, headers: Headers(headers.filter(still_holds).collect()), body };
            let body = request.post_data.and_then(|data| data.text);
            exchanges.push(Exchange { method: request.method, url, body, answer, was_used: Cell::new(false) });
        }
        Ok(Self(exchanges))
    }

    pub fn has(&self, sent: &Sent, is_own: bool) -> bool {
        !self.alike(sent, is_own).is_empty()
    }

    /// Of several for one request, each is given in turn, and then the last again.
    pub fn answer(&self, sent: &Sent, is_own: bool) -> Option<Answer> {
        let alike = self.alike(sent, is_own);
        let exchange = alike.iter().find(|it| !it.was_used.get()).or(alike.last())?;
        exchange.was_used.set(true);
        Some(exchange.answer.clone())
    }

    /// The product had another port when it was recorded. A body only chooses among those that are otherwise alike.
    fn alike(&self, sent: &Sent, is_own: bool) -> Vec<&Exchange> {
        let Ok(url) = Url::parse(&sent.url) else { return vec![] };
        let part = if is_own { Position::BeforePath } else { Position::BeforeScheme }..Position::AfterQuery;
        let is_alike = |it: &&Exchange| it.method == sent.method && it.url[part.clone()] == url[part.clone()];
        let (same, others): (Vec<_>, Vec<_>) =
            self.0.iter().filter(is_alike).partition(|it| it.body.as_ref() == Some(&sent.body));
        if same.is_empty() { others } else { same }
    }
}
