//! What a Selenium Grid needs beyond WebDriver: its socket found, files sent to its node, and sessions kept awake.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine;
use fantoccini::Client;
use fantoccini::wd::WebDriverCompatibleCommand;
use serde_json::{Value, json};
use url::Url;

use crate::sys::net;

/// A Grid ends a session that has sent no WebDriver command for a while, five minutes by default.
const HEARTBEAT: Duration = Duration::from_secs(20);

pub fn serves(client: &Client) -> bool {
    client.capabilities().is_some_and(|granted| granted.keys().any(|name| name.starts_with("se:")))
}

/// A Grid in a container announces its socket under the container's own address, which means nothing outside.
/// It serves that socket wherever it serves WebDriver, though.
pub fn socket_by_way_of(grid: &str, announced: &str) -> Option<Url> {
    let session = announced.strip_suffix("/se/bidi")?.rsplit('/').next()?;
    let grid = Url::parse(grid).ok()?;
    let origin = grid.origin().ascii_serialization().replacen("http", "ws", 1);
    let prefix = grid.path().trim_end_matches('/').trim_end_matches("/wd/hub");
    Url::parse(&format!("{origin}{prefix}/session/{session}/se/bidi")).ok().filter(|url| url.as_str() != announced)
}

pub async fn keep_alive(client: Client) {
    while client.get_timeouts().await.is_ok() {
        tokio::time::sleep(HEARTBEAT).await;
    }
}

/// Whether a new session would start at once, and not wait in the Grid's queue.
pub async fn has_a_free_slot(grid: &str, browser: &str) -> bool {
    let status = async {
        let url = Url::parse(&format!("{}/status", grid.trim_end_matches('/'))).ok()?;
        let response = net::client_for(&url).ok()?.get(url).timeout(Duration::from_secs(5)).send().await.ok()?;
        serde_json::from_slice::<Value>(&response.bytes().await.ok()?).ok()
    };
    let has_room = |node: &Value| {
        let slots = || node["slots"].as_array().into_iter().flatten();
        let is_under_its_limit = node["maxSessions"]
            .as_u64()
            .is_none_or(|most| (slots().filter(|slot| !slot["session"].is_null()).count() as u64) < most);
        is_under_its_limit
            && slots().any(|slot| slot["session"].is_null() && slot["stereotype"]["browserName"] == browser)
    };
    status.await.is_some_and(|status| status["value"]["nodes"].as_array().into_iter().flatten().any(has_room))
}

#[derive(Debug)]
struct SendFile {
    zipped: String,
}

impl WebDriverCompatibleCommand for SendFile {
    fn endpoint(&self, base: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        base.join(&format!("session/{}/se/file", session.unwrap_or_default()))
    }

    fn method_and_body(&self, _: &Url) -> (reqwest::Method, Option<String>) {
        (reqwest::Method::POST, Some(json!({ "file": self.zipped }).to_string()))
    }
}

/// Returns the file's path on the node.
pub async fn send_file(client: &Client, file: &Path) -> Result<PathBuf> {
    let mut archive = zip::ZipWriter::new(Cursor::new(vec![]));
    archive
        .start_file(file.file_name().unwrap_or_default().to_string_lossy(), zip::write::SimpleFileOptions::default())?;
    archive.write_all(&std::fs::read(file)?)?;
    let zipped = base64::engine::general_purpose::STANDARD.encode(archive.finish()?.into_inner());
    Ok(client.issue_cmd(SendFile { zipped }).await?.as_str().context("the Grid gave no path for the file")?.into())
}
