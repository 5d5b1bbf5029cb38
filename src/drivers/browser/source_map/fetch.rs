//! Gets a script's source map, from the manifest's services and nowhere else.

use data_url::DataUrl;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use sourcemap::{DecodedMap, SourceMap};
use url::Url;

use crate::drivers::browser::faults::Rules;
use crate::sys::net;

const MAX_BYTES: usize = 32 << 20;

pub struct Map {
    pub mappings: SourceMap,
    /// What the names of its sources are relative to.
    pub base: Url,
}

pub async fn map_of(script: &str, rules: &Rules) -> Option<Map> {
    let script = Url::parse(script).ok()?;
    let response = get(&script, rules).await?;
    // A comment in a page belongs to one of its inline scripts, whose lines are counted otherwise.
    if header(&response, CONTENT_TYPE.as_str()).is_some_and(|kind| kind.starts_with("text/html")) {
        return None;
    }
    let reference = match header(&response, "sourcemap").or(header(&response, "x-sourcemap")) {
        Some(reference) => reference.to_owned(),
        None => reference_in(&String::from_utf8_lossy(&body(response).await?))?.to_owned(),
    };
    if let Ok(inline) = DataUrl::process(&reference) {
        let (json, _) = inline.decode_to_vec().ok()?;
        return decode(json, script).await;
    }
    let address = script.join(&reference).ok()?;
    let json = body(get(&address, rules).await?).await?;
    decode(json, address).await
}

/// The last comment counts. One with a quotation mark after it is only text in the script.
fn reference_in(script: &str) -> Option<&str> {
    let comments = script.lines().rev().filter_map(|line| line.rsplit_once("//# sourceMappingURL="));
    comments.map(|(_, reference)| reference.trim()).find(|reference| !reference.contains(['"', '\'', '`']))
}

/// No redirect is followed, since it could lead anywhere.
async fn get(url: &Url, rules: &Rules) -> Option<Response> {
    if !rules.is_own(url.as_str()) {
        return None;
    }
    let response = net::client_for(url).ok()?.get(url.clone()).send().await.ok()?;
    response.status().is_success().then_some(response)
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

async fn body(mut response: Response) -> Option<Vec<u8>> {
    let mut bytes = vec![];
    while let Some(chunk) = response.chunk().await.ok()? {
        if bytes.len() + chunk.len() > MAX_BYTES {
            return None;
        }
        bytes.extend_from_slice(&chunk);
    }
    Some(bytes)
}

/// On another thread, so that a large map holds up no other path.
async fn decode(json: Vec<u8>, base: Url) -> Option<Map> {
    let decoding = tokio::task::spawn_blocking(move || match sourcemap::decode_slice(&json).ok()? {
        DecodedMap::Regular(mappings) => Some(mappings),
        DecodedMap::Index(sections) => sections.flatten().ok(),
        DecodedMap::Hermes(_) => None,
    });
    Some(Map { mappings: decoding.await.ok()??, base })
}
