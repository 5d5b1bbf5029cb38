//! What `verify try` and its session say to each other: one call, and then lines of progress and one answer.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use crate::app::Options;
use crate::engine::Observer;
use crate::manifest::settings::BrowserKind;
use crate::model::tried::Tried;
use crate::plan::Plan;
use crate::plan::files::{Files, WorkTree};
use crate::plan::project::Project;
use crate::trust::reuse::digest_without_paths;

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub setup: Setup,
    pub like: Option<String>,
    /// The steps that lead to where the new ones begin.
    pub earlier: Vec<String>,
    /// Even if the session has just taken those.
    pub starts_afresh: bool,
    pub steps: Vec<String>,
    /// If there is no step. Otherwise only its main things are.
    pub lists_the_page: bool,
    pub screenshot: Option<PathBuf>,
    /// Where the caller's own output goes, which is no code.
    pub outputs: Vec<PathBuf>,
}

/// What a session is started with, beside the code, and cannot change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    pub browsing: Browsing,
    manifest: String,
    /// Apps read these as they start, and git ignores them.
    env_files: Vec<Vec<u8>>,
    /// The caller's value for each `{{env.NAME}}`.
    env: BTreeMap<String, Option<String>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Browsing {
    pub browser: Option<BrowserKind>,
    pub headed: bool,
    pub webdriver: Option<String>,
    pub service_host: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// The answer is still to come.
    Progress(String),
    Tried(Box<Tried>),
    Error(String),
    /// With the reason. The session ends, and another has to be asked.
    Outdated(String),
}

impl Setup {
    pub fn of(project: &Project, plan: &Plan, browsing: Browsing) -> Self {
        let files = WorkTree(&project.root);
        let env_files = files.list("").into_iter().filter(|name| name.starts_with(".env"));
        Self {
            browsing,
            manifest: digest_without_paths(plan),
            env_files: env_files.filter_map(|name| files.read(&name).ok()).collect(),
            env: plan.env_names().into_iter().map(|name| (name.to_owned(), plan.environment.get(name))).collect(),
        }
    }

    /// Why a session that was started with this and with `plan` will not do for the `wanted` one.
    pub fn mismatch(&self, plan: &Plan, wanted: &Self) -> Option<String> {
        if self.browsing != wanted.browsing {
            Some("the browser's options have changed".into())
        } else if self.manifest != wanted.manifest {
            Some("the manifest's checks, services or settings have changed".into())
        } else if self.env_files != wanted.env_files {
            Some("an `.env` file has changed".into())
        } else {
            let changed = wanted.env.iter().find(|(name, value)| plan.environment.get(name) != **value);
            changed.map(|(name, _)| format!("${name} has changed"))
        }
    }
}

impl Browsing {
    pub fn of(options: &Options) -> Self {
        let Options { browser, headed, webdriver, service_host, .. } = options.clone();
        Self { browser, headed, webdriver, service_host }
    }

    pub fn options(self) -> Options {
        let Self { browser, headed, webdriver, service_host } = self;
        Options { browser, headed, webdriver, service_host, ..Options::default() }
    }
}

impl Answer {
    pub fn into_result(self) -> Result<Tried> {
        match self {
            Self::Tried(tried) => Ok(*tried),
            Self::Progress(words) | Self::Error(words) | Self::Outdated(words) => bail!(words),
        }
    }
}

/// `None` if the session went without an answer.
pub async fn ask(mut connection: UnixStream, call: &Call, observer: &dyn Observer) -> Option<Answer> {
    connection.write_all(&line(call)).await.ok()?;
    let mut lines = BufReader::new(connection).lines();
    loop {
        match serde_json::from_str(&lines.next_line().await.ok()??).ok()? {
            Answer::Progress(note) => observer.note(&note),
            answer => return Some(answer),
        }
    }
}

/// The session's end of one call.
pub struct Caller(std::os::unix::net::UnixStream);

impl Caller {
    pub async fn hear(mut connection: UnixStream) -> Result<(Self, Call)> {
        let mut line = String::new();
        BufReader::new(&mut connection).read_line(&mut line).await?;
        let connection = connection.into_std()?;
        connection.set_nonblocking(false)?;
        Ok((Self(connection), serde_json::from_str(&line)?))
    }

    /// A caller that has gone leaves the draft as it was, and the next call finds the session ahead of that.
    pub fn tell(&self, answer: &Answer) {
        drop((&self.0).write_all(&line(answer)));
    }
}

fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}
