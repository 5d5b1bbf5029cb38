//! The seam between judging and a browser's protocol. Nothing below it finds, waits or decides.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::socket::string;
use super::watch::Watch;
use crate::model::failure::Position;
use crate::model::keys::Key;
use crate::model::surroundings::{ColorScheme, Viewport};

/// The world in which the page script runs, apart from the page's own.
pub const WORLD: &str = "verify";
/// An expression, in that world, for the element that the last question found.
pub const HELD: &str = "__verify.held()";

/// A browser keeps bodies up to this size, so that it can be asked for that of a refusal.
pub const KEPT_BODY_BYTES: usize = 1 << 20;

/// The closed shadow roots in a list of elements, which both protocols serialise alike.
pub fn closed_roots(hosts: &Value) -> Vec<&Value> {
    let roots = hosts["value"].as_array().into_iter().flatten().map(|host| &host["value"]["shadowRoot"]);
    roots.filter(|root| root["value"]["mode"] == "closed").collect()
}

/// The parameters of Chromium's `Browser.setPermission` that let a context's pages use the clipboard.
pub fn clipboard_grants(context: &str) -> [Value; 2] {
    ["clipboard-read", "clipboard-write"]
        .map(|name| json!({ "permission": { "name": name }, "setting": "granted", "browserContextId": context }))
}

/// A headless Chromium's user agent, as the same browser gives it to a person.
pub fn with_a_head(user_agent: &str) -> String {
    user_agent.replace("HeadlessChrome", "Chrome")
}

#[derive(Debug)]
pub enum Refusal {
    /// The browser would not do it, most often because the document has just been replaced.
    Command(String),
    Disconnected,
}

pub type Reply<T> = Result<T, Refusal>;

#[async_trait(?Send)]
pub trait Transport {
    /// A browser state that shares nothing with any other, with one blank tab.
    async fn new_profile(&self, setup: &Setup, watch: Rc<Watch>) -> Reply<Box<dyn Profile>>;

    /// Gets a profile ready ahead of time, if this transport can.
    fn prepare(&self, _: &Setup) {}

    fn is_connected(&self) -> bool;
}

#[derive(Clone)]
pub struct Setup {
    pub viewport: Viewport,
    /// Runs first in every document, in the page's world.
    pub hooks: &'static str,
    /// Likewise, in `WORLD`.
    pub script: String,
    /// Another profile will be wanted after this one.
    pub has_successor: bool,
}

/// A tab has the id of its top frame.
#[async_trait(?Send)]
pub trait Profile {
    /// Begins a navigation. Events tell how it goes.
    async fn navigate(&self, tab: &str, to: Destination<'_>) -> Reply<()>;

    /// Evaluates in `WORLD`, and awaits the result, which must be a string.
    async fn evaluate(&self, frame: &str, expression: &str) -> Reply<String>;

    /// The frame inside the held iframe.
    async fn held_frame(&self, frame: &str) -> Reply<String>;

    /// Hands the page script each closed shadow root of the elements that `hosts` evaluates to, and counts them.
    async fn reveal_closed_roots(&self, frame: &str, hosts: &str) -> Reply<usize>;

    async fn set_held_files(&self, frame: &str, files: &[PathBuf]) -> Reply<()>;

    async fn input(&self, surface: &Surface, inputs: &[Input]) -> Reply<()>;

    /// Replaces the selection in the focused field, as pasting does.
    async fn insert_text(&self, tab: &str, frame: &str, text: &str) -> Reply<()>;

    async fn allow_downloads(&self, folder: &Path) -> Reply<()>;

    async fn cookies(&self) -> Reply<Vec<Cookie>>;

    /// A cookie that has expired is removed.
    async fn set_cookie(&self, cookie: &Cookie) -> Reply<()>;

    /// A PNG of the viewport, in base64.
    async fn screenshot(&self, tab: &str) -> Reply<String>;

    /// For all its tabs and frames, from now on.
    async fn emulate(&self, tab: &str, what: &Emulated) -> Reply<()>;

    /// Has it evaluated in `WORLD` ahead of the page's own scripts, in this tab, until its id is given to `unload`.
    async fn preload(&self, tab: &str, expression: &str) -> Reply<Value>;

    async fn unload(&self, tab: &str, id: Value) -> Reply<()>;

    async fn close(&self);
}

#[derive(Clone)]
pub enum Emulated {
    Viewport(Viewport),
    Locale(String),
    Timezone(String),
    ColorScheme(ColorScheme),
    Passkeys,
    Offline(bool),
    /// Each new document evaluates it in `WORLD`, ahead of its own scripts and after any that was given earlier.
    Expression(String),
    /// A server's demand for a password is put to the watch.
    Passwords,
}

/// Where input goes. Points are in the tab's coordinates.
#[derive(Clone)]
pub struct Surface {
    pub tab: String,
    /// The frame that it is meant for, and where that is in the tab. Firefox does not route input by itself.
    pub frame: String,
    pub offset: Point,
}

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Url(&'a str),
    Reload,
    Back,
    Forward,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Point {
    #[serde(deserialize_with = "super::protocol::float")]
    pub x: f64,
    #[serde(deserialize_with = "super::protocol::float")]
    pub y: f64,
}

#[derive(Clone, Copy, Debug)]
pub enum Input {
    Move(Point),
    Press,
    Release,
    PressRight,
    ReleaseRight,
    KeyDown(Key),
    KeyUp(Key),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot if subdomains get it too.
    pub domain: String,
    pub path: String,
    pub secure: bool,
    pub http_only: bool,
    /// `strict`, `lax` or `none`.
    pub same_site: Option<String>,
    /// In seconds since 1970.
    pub expires: Option<i64>,
}

impl Cookie {
    /// From a browser's list. The protocols agree on all but the form of the value.
    pub fn listed(fields: &Value, value: &Value) -> Self {
        Self {
            name: string(&fields["name"]),
            value: string(value),
            domain: string(&fields["domain"]),
            path: string(&fields["path"]),
            secure: fields["secure"] == true,
            http_only: fields["httpOnly"] == true,
            same_site: None,
            expires: None,
        }
    }

    /// For setting it. `expiry` is the protocol's name for that field.
    pub fn fields(&self, value: Value, expiry: &str) -> Value {
        let Self { name, domain, path, secure, http_only, .. } = self;
        let mut fields =
            json!({ "name": name, "domain": domain, "path": path, "secure": secure, "httpOnly": http_only });
        fields["value"] = value;
        if let Some(expires) = self.expires {
            fields[expiry] = json!(expires.max(1));
        }
        fields
    }
}

#[derive(Debug)]
pub enum PageEvent {
    TabOpened {
        tab: String,
    },
    FrameOpened {
        frame: String,
        parent: String,
    },
    /// Of a frame or a tab.
    Closed {
        frame: String,
    },
    NavigationStarted {
        frame: String,
        id: String,
    },
    Committed {
        frame: String,
        url: String,
    },
    /// It ended without a new document: it was a download, or was cancelled.
    NavigationDropped {
        frame: String,
        id: String,
    },
    /// The address changed, and the document stayed.
    MovedWithin {
        frame: String,
    },
    Request {
        id: String,
        frame: String,
        method: String,
        url: String,
        kind: Resource,
    },
    Response {
        id: String,
        status: u16,
        mime: String,
        /// The names of its headers, in lower case.
        headers: Vec<String>,
    },
    RequestEnded {
        id: String,
        error: Option<String>,
    },
    /// Of a refused request. `None` if the browser has not kept it.
    Body {
        id: String,
        body: Option<Vec<u8>>,
    },
    Exception {
        frame: String,
        text: String,
        place: Option<String>,
        stack: Vec<Position>,
    },
    Console {
        level: String,
        text: String,
    },
    /// With the file name that the page suggests.
    DownloadBegan(String),
    Download(Result<PathBuf, String>),
    Crashed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    Document,
    Script,
    Stylesheet,
    /// Audio, video or an event stream, which may never end.
    Stream,
    Other,
}
