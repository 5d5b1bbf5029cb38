//! One browser context, and the commands that act on it.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use async_trait::async_trait;
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use super::events::Routes;
use super::input::Devices;
use super::intercept::Interception;
use super::wipe::Traces;
use super::{Spares, emulation, send};
use crate::drivers::browser::socket::{Socket, string};
use crate::drivers::browser::transport::{
    Cookie, Destination, Emulated, HELD, Input, KEPT_BODY_BYTES, PageEvent, Profile, Refusal, Reply, Setup, Surface,
    WORLD, closed_roots,
};
use crate::drivers::browser::watch::Watch;
use crate::drivers::interceptor::MAX_BODY_BYTES;
use crate::model::surroundings::Viewport;

/// What events and commands both need to know.
pub struct Context {
    pub id: String,
    pub viewport: Viewport,
    pub hooks: String,
    pub script: String,
    watch: RefCell<Rc<Watch>>,
    /// The session of each frame. One from another site has its own.
    pub sessions: RefCell<HashMap<String, String>>,
    /// Where the page script runs, for each frame.
    pub worlds: RefCell<HashMap<String, World>>,
    /// The frame of each of a target's execution contexts.
    pub frames: RefCell<HashMap<(String, u64), String>>,
    /// The frames that are known to have had a document.
    pub committed: RefCell<HashSet<String>>,
    pub downloads: RefCell<PathBuf>,
    pub traces: RefCell<Traces>,
    /// How many documents have finished loading.
    pub loads: Cell<u64>,
    /// In order.
    pub emulated: RefCell<Vec<Emulated>>,
    interception: RefCell<Option<Rc<Interception>>>,
}

#[derive(Clone)]
pub struct World {
    pub session: String,
    pub id: String,
    /// Some commands know a world only by this.
    pub number: Value,
}

impl Context {
    pub fn new(id: String, setup: &Setup, watch: Rc<Watch>) -> Self {
        Self {
            id,
            viewport: setup.viewport,
            hooks: setup.hooks.to_owned(),
            script: setup.script.clone(),
            interception: interception_for(&watch).into(),
            watch: watch.into(),
            sessions: RefCell::default(),
            worlds: RefCell::default(),
            frames: RefCell::default(),
            committed: RefCell::default(),
            downloads: RefCell::default(),
            traces: RefCell::default(),
            loads: Cell::default(),
            emulated: RefCell::default(),
        }
    }

    pub fn watch(&self) -> Rc<Watch> {
        self.watch.borrow().clone()
    }

    pub fn set_watch(&self, watch: Rc<Watch>) {
        self.interception.replace(interception_for(&watch));
        self.watch.replace(watch);
    }

    pub fn interception(&self) -> Option<Rc<Interception>> {
        self.interception.borrow().clone()
    }

    /// What has a target of this kind report its requests, and hand them over if they are intercepted.
    pub fn network_commands(&self, kind: &str) -> Vec<(&'static str, Value)> {
        let interception = self.interception();
        let kept = if interception.is_some() { MAX_BODY_BYTES } else { KEPT_BODY_BYTES };
        let sizes = json!({ "maxTotalBufferSize": 4 * kept, "maxResourceBufferSize": kept, "maxPostDataSize": 0 });
        let intercepting = interception.map(|interception| ("Fetch.enable", interception.patterns()));
        intercepting.into_iter().chain((kind != "service_worker").then_some(("Network.enable", sizes))).collect()
    }

    /// A new tab's first document can arrive before its events have been turned on.
    pub fn catch_up(&self, frame: &Value) {
        let id = string(&frame["id"]);
        let url = string(&frame["url"]);
        if !matches!(&*url, "" | ":" | "about:blank") && self.committed.borrow_mut().insert(id.clone()) {
            self.watch().record(PageEvent::Committed { frame: id, url });
        }
    }

    pub fn frame_of(&self, target: &str, execution_context: u64) -> Option<String> {
        self.frames.borrow().get(&(target.to_owned(), execution_context)).cloned()
    }
}

#[derive(Clone)]
pub struct BrowserContext {
    pub socket: Rc<Socket>,
    pub routes: Rc<RefCell<Routes>>,
    pub context: Rc<Context>,
    pub spares: Rc<Spares>,
    /// The tab that it began with.
    pub tab: String,
    pub devices: Rc<RefCell<Devices>>,
}

fn interception_for(watch: &Watch) -> Option<Rc<Interception>> {
    watch.interceptor().map(Interception::new).map(Rc::new)
}

fn gone() -> Refusal {
    Refusal::Command("the frame is gone".into())
}

impl BrowserContext {
    pub fn session(&self, frame: &str) -> Reply<String> {
        self.context.sessions.borrow().get(frame).cloned().ok_or_else(gone)
    }

    pub async fn in_frame(&self, frame: &str, method: &str, params: Value) -> Reply<Value> {
        send(&self.socket, &self.session(frame)?, method, params).await
    }

    async fn in_context(&self, method: &str, mut params: Value) -> Reply<Value> {
        params["browserContextId"] = json!(self.context.id);
        send(&self.socket, "", method, params).await
    }

    pub async fn dispose(&self) {
        self.spares.has_lost_one.set(true);
        self.routes.borrow_mut().forget(&self.context.id);
        drop(self.in_context("Target.disposeBrowserContext", json!({})).await);
    }

    /// Off the page, so that nothing on the next one is hovered.
    pub fn park_pointer(&self) {
        if let (true, Ok(session)) = (self.devices.take().has_moved(), self.session(&self.tab)) {
            drop(send(
                &self.socket,
                &session,
                "Input.dispatchMouseEvent",
                json!({ "type": "mouseMoved", "x": -1, "y": -1 }),
            ));
        }
    }

    /// The result, and the session in which its `objectId` holds.
    async fn remote_object(&self, frame: &str, mut params: Value) -> Reply<(Value, World)> {
        let world = || self.context.worlds.borrow().get(frame).cloned();
        if world().is_none() {
            self.in_frame(frame, "Page.createIsolatedWorld", json!({ "frameId": frame, "worldName": WORLD })).await?;
        }
        let world = world().ok_or_else(gone)?;
        params["uniqueContextId"] = json!(world.id);
        params["awaitPromise"] = json!(true);
        let mut reply = send(&self.socket, &world.session, "Runtime.evaluate", params).await?;
        match reply.get("exceptionDetails") {
            Some(details) => Err(Refusal::Command(string(&details["exception"]["description"]))),
            None => Ok((reply["result"].take(), world)),
        }
    }

    async fn traverse(&self, tab: &str, by: i64) -> Reply<Value> {
        let history = self.in_frame(tab, "Page.getNavigationHistory", json!({})).await?;
        let index = history["currentIndex"].as_i64().and_then(|index| usize::try_from(index + by).ok());
        let entry = index.and_then(|index| history["entries"].get(index));
        let entry = entry.ok_or_else(|| Refusal::Command("the history ends here".into()))?;
        self.in_frame(tab, "Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] })).await
    }

    async fn on_held(&self, frame: &str, method: &str, mut params: Value) -> Reply<Value> {
        let (mut held, world) = self.remote_object(frame, json!({ "expression": HELD })).await?;
        params["objectId"] = held["objectId"].take();
        send(&self.socket, &world.session, method, params).await
    }
}

#[async_trait(?Send)]
impl Profile for BrowserContext {
    async fn navigate(&self, tab: &str, to: Destination<'_>) -> Reply<()> {
        match to {
            Destination::Url(url) => self.in_frame(tab, "Page.navigate", json!({ "url": url })).await,
            Destination::Reload => self.in_frame(tab, "Page.reload", json!({})).await,
            Destination::Back => self.traverse(tab, -1).await,
            Destination::Forward => self.traverse(tab, 1).await,
        }
        .map(drop)
    }

    async fn evaluate(&self, frame: &str, expression: &str) -> Reply<String> {
        Ok(string(&self.remote_object(frame, json!({ "expression": expression })).await?.0["value"]))
    }

    async fn held_frame(&self, frame: &str) -> Reply<String> {
        self.on_held(frame, "DOM.describeNode", json!({})).await?["node"]["frameId"]
            .as_str()
            .map(str::to_owned)
            .ok_or_else(gone)
    }

    async fn reveal_closed_roots(&self, frame: &str, hosts: &str) -> Reply<usize> {
        let params = json!({ "expression": hosts, "serializationOptions": { "serialization": "deep" } });
        let (hosts, world) = self.remote_object(frame, params).await?;
        let reveal = async |root: &Value| {
            let node = json!({ "backendNodeId": root["value"]["backendNodeId"], "executionContextId": world.number });
            let root = send(&self.socket, &world.session, "DOM.resolveNode", node).await?;
            let function = "function () { __verify.noteClosedRoot(this) }";
            let call = json!({ "objectId": root["object"]["objectId"], "functionDeclaration": function });
            send(&self.socket, &world.session, "Runtime.callFunctionOn", call).await
        };
        Ok(try_join_all(closed_roots(&hosts["deepSerializedValue"]).into_iter().map(reveal)).await?.len())
    }

    async fn set_held_files(&self, frame: &str, files: &[PathBuf]) -> Reply<()> {
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        self.on_held(frame, "DOM.setFileInputFiles", json!({ "files": files })).await.map(drop)
    }

    async fn input(&self, Surface { tab, .. }: &Surface, inputs: &[Input]) -> Reply<()> {
        let session = self.session(tab)?;
        let events = self.devices.borrow_mut().events(inputs);
        try_join_all(events.into_iter().map(|(method, params)| send(&self.socket, &session, method, params)))
            .await
            .map(drop)
    }

    async fn insert_text(&self, tab: &str, _: &str, text: &str) -> Reply<()> {
        self.in_frame(tab, "Input.insertText", json!({ "text": text })).await.map(drop)
    }

    async fn allow_downloads(&self, folder: &Path) -> Reply<()> {
        self.context.downloads.replace(folder.to_owned());
        let params =
            json!({ "behavior": "allowAndName", "downloadPath": folder.to_string_lossy(), "eventsEnabled": true });
        self.in_context("Browser.setDownloadBehavior", params).await.map(drop)
    }

    async fn cookies(&self) -> Reply<Vec<Cookie>> {
        let reply = self.in_context("Storage.getCookies", json!({})).await?;
        Ok(reply["cookies"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|cookie| Cookie::listed(cookie, &cookie["value"]))
            .collect())
    }

    async fn set_cookie(&self, cookie: &Cookie) -> Reply<()> {
        let mut fields = cookie.fields(json!(cookie.value), "expires");
        if let Some((first, rest)) = cookie.same_site.as_ref().and_then(|same_site| same_site.split_at_checked(1)) {
            fields["sameSite"] = json!(first.to_uppercase() + rest);
        }
        self.in_context("Storage.setCookies", json!({ "cookies": [fields] })).await.map(drop)
    }

    async fn screenshot(&self, tab: &str) -> Reply<String> {
        Ok(string(&self.in_frame(tab, "Page.captureScreenshot", json!({ "optimizeForSpeed": true })).await?["data"]))
    }

    async fn emulate(&self, tab: &str, what: &Emulated) -> Reply<()> {
        self.tell_all(tab, what).await
    }

    async fn preload(&self, tab: &str, expression: &str) -> Reply<Value> {
        self.context.traces.borrow_mut().is_beyond_wiping = true;
        let (method, params) = emulation::preloading(expression);
        self.in_frame(tab, method, params).await
    }

    async fn unload(&self, tab: &str, id: Value) -> Reply<()> {
        self.in_frame(tab, "Page.removeScriptToEvaluateOnNewDocument", id).await.map(drop)
    }

    async fn close(&self) {
        if self.can_be_wiped() {
            self.offer_as_spare();
        } else {
            self.dispose().await;
        }
    }
}
