//! Finds a version's archives, in the format that Chrome for Testing documents.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use url::Url;

use super::download;
use crate::drivers::browser::downloaded::{BROWSER, DRIVER};
use crate::drivers::browser::driver::FROM_THE_SYSTEM;
use crate::sys::text;

const INDEXES_AT: &str = "https://googlechromelabs.github.io/chrome-for-testing/";
const ARCHIVES_AT: &str = "https://storage.googleapis.com/chrome-for-testing-public/";
/// Each names the stable version. Many mirrors have only one of them.
const INDEXES: [&str; 3] =
    ["last-known-good-versions-with-downloads.json", "last-known-good-versions.json", "LATEST_RELEASE_STABLE"];

pub struct Release {
    pub version: String,
    /// Each program's name, and its archive.
    pub archives: Vec<(&'static str, Url)>,
}

impl Release {
    pub async fn find(version: Option<&str>, platform: &str) -> Result<Self> {
        let mirror = mirror()?;
        let at = |usual: &str| mirror.clone().map_or_else(|| Url::parse(usual), Ok);
        let entry = match version {
            Some(version) => serde_json::json!({ "version": version }),
            None => stable(&at(INDEXES_AT)?).await?,
        };
        let version = entry["version"].as_str().unwrap_or_default();
        // It becomes a folder's name.
        ensure!(is_a_version(version), "{} is not a full version, such as 152.0.7977.54", text::quote(version));
        let archive = |name| {
            // A copied index still lists Google's addresses, which whoever names a mirror does not want.
            let is_allowed = |url: &Url| mirror.as_ref().is_none_or(|mirror| url.origin() == mirror.origin());
            let usual = at(ARCHIVES_AT)?.join(&format!("{version}/{platform}/{name}-{platform}.zip"))?;
            Ok((name, listed(&entry, name, platform)?.filter(is_allowed).unwrap_or(usual)))
        };
        Ok(Self {
            version: version.to_owned(),
            archives: [BROWSER, DRIVER].into_iter().map(archive).collect::<Result<_>>()?,
        })
    }
}

fn mirror() -> Result<Option<Url>> {
    let Some(named) = std::env::var(download::MIRROR_VARIABLE).ok().filter(|it| !it.is_empty()) else {
        return Ok(None);
    };
    let url = Url::parse(&format!("{}/", named.trim_end_matches('/'))).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(Some).with_context(|| format!("{} must start with http:// or https://", download::MIRROR_VARIABLE))
}

/// The index's entry for the stable channel.
async fn stable(base: &Url) -> Result<Value> {
    for name in INDEXES {
        let url = base.join(name)?;
        let mut bytes = vec![];
        if !download::get(&url, &mut bytes).await? {
            continue;
        }
        let text = String::from_utf8_lossy(&bytes);
        if is_a_version(text.trim()) {
            return Ok(serde_json::json!({ "version": text.trim() }));
        }
        let entry =
            serde_json::from_str::<Value>(&text).ok().and_then(|index| index.pointer("/channels/Stable").cloned());
        return entry.with_context(|| {
            format!("{} names no stable version: {}", download::shown(&url), text::quote(&text::start_of(&text)))
        });
    }
    bail!(
        "{} has no {}\nhelp: name a version, as `verify install VERSION`",
        download::shown(base),
        INDEXES.join(" or ")
    )
}

/// `None` if the entry lists no downloads at all.
fn listed(entry: &Value, name: &str, platform: &str) -> Result<Option<Url>> {
    let Some(downloads) = entry.get("downloads") else { return Ok(None) };
    let build = downloads[name].as_array().into_iter().flatten().find(|build| build["platform"] == platform);
    let version = entry["version"].as_str().unwrap_or_default();
    let build = build.with_context(|| {
        format!("Chrome for Testing {version} has no `{name}` for {platform}\nhelp: {FROM_THE_SYSTEM}")
    })?;
    Ok(build["url"].as_str().and_then(|url| Url::parse(url).ok()))
}

fn is_a_version(text: &str) -> bool {
    let is_a_number = |part: &str| (1..10).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    text.split('.').count() == 4 && text.split('.').all(is_a_number)
}
