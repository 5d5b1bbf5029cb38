//! Gets one file from Chrome for Testing, or from its mirror.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::{Response, StatusCode, header};
use tokio::time::timeout;
use url::Url;

use crate::sys::{net, text};

pub const MIRROR_VARIABLE: &str = "VERIFY_DOWNLOAD_URL";
const MAX_BYTES: usize = 1 << 30;
const MAX_REDIRECTS: usize = 10;
/// A slow line may take as long as it needs, while something keeps coming.
const SILENCE_LIMIT: Duration = Duration::from_mins(1);

/// Says whether there is such a file.
pub async fn get(url: &Url, sink: &mut impl Write) -> Result<bool> {
    copy(url, sink).await.map_err(|error| {
        let help = format!("try again, or set HTTPS_PROXY, or name a mirror in {MIRROR_VARIABLE}");
        anyhow!("cannot fetch {}: {error:#}\nhelp: {help}", shown(url))
    })
}

/// Without a mirror's credentials.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

async fn copy(url: &Url, sink: &mut impl Write) -> Result<bool> {
    let mut response = follow_redirects(url.clone()).await?;
    match response.status() {
        StatusCode::OK => {}
        StatusCode::NOT_FOUND => return Ok(false),
        status => bail!("it answered {status}"),
    }
    let mut length = 0;
    while let Some(chunk) = in_time(response.chunk()).await.context("the download broke off")? {
        length += chunk.len();
        ensure!(length <= MAX_BYTES, "it is larger than the limit of {} MiB", MAX_BYTES >> 20);
        sink.write_all(&chunk).context("it cannot be stored")?;
    }
    Ok(true)
}

async fn follow_redirects(mut url: Url) -> Result<Response> {
    for _ in 0..=MAX_REDIRECTS {
        let response = in_time(net::client_for(&url)?.get(url.clone()).send()).await?;
        let location = response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection());
        let Some(location) = location else { return Ok(response) };
        let next = url.join(location.to_str()?)?;
        // No checksums are published, so the connection is all that vouches for a program.
        ensure!(next.scheme() == "https" || url.scheme() == "http", "it redirects from HTTPS to {}", shown(&next));
        url = next;
    }
    bail!("it redirects more than {MAX_REDIRECTS} times")
}

async fn in_time<T>(work: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
    let done =
        timeout(SILENCE_LIMIT, work).await.map_err(|_| anyhow!("nothing came for {}", text::limit(SILENCE_LIMIT)))?;
    done.map_err(|error| anyhow!(net::cause(&error)))
}
