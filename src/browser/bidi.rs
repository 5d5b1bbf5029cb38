//! The transport over WebDriver BiDi, which serves any browser.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use async_trait::async_trait;
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use super::socket::{Socket, string};
use super::transport::{
    Cookie, Destination, HELD, Input, PageEvent, Profile, Refusal, Reply, Resource, Setup, Surface, Transport, WORLD,
};
use super::watch::Watch;
use crate::manifest::keys::Key;

pub struct Bidi {
    socket: Rc<Socket>,
    routes: Rc<RefCell<Routes>>,
}

/// Which profile an event belongs to.
#[derive(Default)]
struct Routes {
    profiles: HashMap<String, Rc<Watch>>,
    profile_of_frame: HashMap<String, String>,
    /// The frames that have had a document of their own.
    committed: HashSet<String>,
}

struct UserContext {
    socket: Rc<Socket>,
    routes: Rc<RefCell<Routes>>,
    id: String,
    scripts: Vec<Value>,
}

fn send(socket: &Socket, method: &str, params: Value) -> impl Future<Output = Reply<Value>> + use<> {
    socket.send(Value::from_iter([("method", method.into()), ("params", params)]))
}

impl Bidi {
    pub async fn connect(url: &str) -> Result<Self> {
        let routes = Rc::<RefCell<Routes>>::default();
        let listening = routes.clone();
        let socket = Socket::connect(url, Box::new(move |socket, event| route(socket, &listening, event))).await?;
        let events = json!({ "events": ["browsingContext", "network", "log.entryAdded"] });
        if let Err(refusal) = send(&socket, "session.subscribe", events).await {
            bail!(
                "the driver offers no events, so page faults would go unseen ({refusal:?}); use a newer browser and driver"
            );
        }
        Ok(Self { socket, routes })
    }
}

fn route(socket: &Socket, routes: &RefCell<Routes>, event: &Value) {
    let (method, params) = (event["method"].as_str().unwrap_or_default(), &event["params"]);
    let frame = string(params.get("context").unwrap_or(&params["source"]["context"]));
    if method == "browsingContext.contextCreated" {
        routes.borrow_mut().profile_of_frame.insert(frame.clone(), string(&params["userContext"]));
    }
    // Chromium does not announce the commit of a new tab's first document, so its being parsed stands in.
    if matches!(method, "browsingContext.navigationCommitted" | "browsingContext.domContentLoaded") {
        let is_first = params["url"] != "about:blank" && routes.borrow_mut().committed.insert(frame.clone());
        if !is_first && method.ends_with("Loaded") {
            return;
        }
    }
    let routes = routes.borrow();
    let Some(watch) = routes.profile_of_frame.get(&frame).and_then(|profile| routes.profiles.get(profile)) else {
        return;
    };
    if method == "browsingContext.userPromptOpened" {
        let answer = watch.answer_dialog(&string(&params["type"]), &string(&params["message"]));
        let mut reply = json!({ "context": frame, "accept": answer.accept });
        if let Some(text) = answer.text.or_else(|| params["defaultValue"].as_str().map(str::to_owned)) {
            reply["userText"] = text.into();
        }
        drop(send(socket, "browsingContext.handleUserPrompt", reply));
    }
    for event in translate(method, frame, params) {
        watch.record(event);
    }
}

/// Firefox logs what it refuses as it logs exceptions. A message that is not known here stays an exception.
fn is_complaint(entry: &Value) -> bool {
    let openings = [
        "Cookie “",
        "downloadable font:",
        "Cross-Origin Request Blocked:",
        "Content-Security-Policy:",
        "Firefox can’t establish a connection",
    ];
    entry["text"].as_str().is_some_and(|text| openings.iter().any(|opening| text.starts_with(opening)))
}

fn translate(method: &str, frame: String, params: &Value) -> Vec<PageEvent> {
    let request = &params["request"];
    let id = || string(&request["request"]);
    let navigation = params["navigation"].as_str().map(str::to_owned);
    let event = match method.split_once('.').map_or(method, |(_, name)| name) {
        "contextCreated" => match params["parent"].as_str() {
            Some(parent) => PageEvent::FrameOpened { frame, parent: parent.to_owned() },
            None => PageEvent::TabOpened { tab: frame },
        },
        "contextDestroyed" => PageEvent::Closed { frame },
        "navigationStarted" => PageEvent::NavigationStarted { frame, id: navigation.unwrap_or_default() },
        "navigationCommitted" | "domContentLoaded" => PageEvent::Committed { frame, url: string(&params["url"]) },
        "navigationFailed" | "navigationAborted" | "downloadWillBegin" => {
            PageEvent::NavigationDropped { frame, id: navigation.unwrap_or_default() }
        }
        "fragmentNavigated" | "historyUpdated" => {
            let dropped = navigation.map(|id| PageEvent::NavigationDropped { frame: frame.clone(), id });
            return dropped.into_iter().chain([PageEvent::MovedWithin { frame }]).collect();
        }
        "downloadEnd" => {
            PageEvent::Download(params["filepath"].as_str().map(PathBuf::from).ok_or_else(|| string(&params["status"])))
        }
        "beforeRequestSent" => {
            let kind = match (request["destination"].as_str(), request["initiatorType"].as_str()) {
                _ if navigation.is_some() => Resource::Document,
                (Some("script" | "worker"), _) => Resource::Script,
                (Some("style"), _) => Resource::Stylesheet,
                (Some("audio" | "video"), _) | (_, Some("audio" | "video")) => Resource::Stream,
                _ => Resource::Other,
            };
            PageEvent::Request {
                id: id(),
                frame,
                method: string(&request["method"]),
                url: string(&request["url"]),
                kind,
            }
        }
        name @ ("responseStarted" | "responseCompleted") => {
            let status = params["response"]["status"].as_u64().and_then(|status| status.try_into().ok()).unwrap_or(0);
            let response = PageEvent::Response { id: id(), status, mime: string(&params["response"]["mimeType"]) };
            // A redirect goes on under the same id.
            let is_last = name == "responseCompleted" && !matches!(status, 301..=303 | 307 | 308);
            return [response]
                .into_iter()
                .chain(is_last.then(|| PageEvent::RequestEnded { id: id(), error: None }))
                .collect();
        }
        "fetchError" => PageEvent::RequestEnded { id: id(), error: Some(string(&params["errorText"])) },
        "entryAdded" if params["type"] == "javascript" && params["level"] == "error" && !is_complaint(params) => {
            let top = &params["stackTrace"]["callFrames"][0];
            let place =
                top["url"].as_str().zip(top["lineNumber"].as_u64()).map(|(url, line)| format!("{url}:{}", line + 1));
            PageEvent::Exception { frame, text: string(&params["text"]), place }
        }
        "entryAdded" => PageEvent::Console { level: string(&params["level"]), text: string(&params["text"]) },
        _ => return vec![],
    };
    vec![event]
}

#[async_trait(?Send)]
impl Transport for Bidi {
    async fn new_profile(&self, setup: &Setup, watch: Rc<Watch>) -> Reply<Box<dyn Profile>> {
        let id = string(&send(&self.socket, "browser.createUserContext", json!({})).await?["userContext"]);
        self.routes.borrow_mut().profiles.insert(id.clone(), watch);
        let preload = |script: &str, mut params: Value| {
            params["functionDeclaration"] = format!("() => {{ {script} }}").into();
            params["userContexts"] = json!([id]);
            send(&self.socket, "script.addPreloadScript", params)
        };
        let scripts =
            try_join_all([preload(setup.hooks, json!({})), preload(setup.script, json!({ "sandbox": WORLD }))]).await?;
        let no_downloads = json!({ "downloadBehavior": { "type": "denied" }, "userContexts": [id] });
        drop(send(&self.socket, "browser.setDownloadBehavior", no_downloads));
        let viewport = json!({ "width": setup.viewport.width, "height": setup.viewport.height });
        send(&self.socket, "browsingContext.setViewport", json!({ "viewport": viewport, "userContexts": [id] }))
            .await?;
        send(&self.socket, "browsingContext.create", json!({ "type": "window", "userContext": id })).await?;
        Ok(Box::new(UserContext { socket: self.socket.clone(), routes: self.routes.clone(), id, scripts }))
    }

    fn is_connected(&self) -> bool {
        self.socket.is_connected()
    }
}

impl UserContext {
    async fn remote_value(&self, frame: &str, expression: &str) -> Reply<Value> {
        let params =
            json!({ "expression": expression, "target": { "context": frame, "sandbox": WORLD }, "awaitPromise": true });
        let mut reply = send(&self.socket, "script.evaluate", params).await?;
        match reply.get("exceptionDetails") {
            Some(details) => Err(Refusal::Command(string(&details["text"]))),
            None => Ok(reply["result"].take()),
        }
    }

    async fn run(&self, method: &str, params: Value) -> Reply<()> {
        send(&self.socket, method, params).await.map(drop)
    }

    fn partition(&self) -> Value {
        json!({ "type": "storageKey", "userContext": self.id })
    }
}

#[async_trait(?Send)]
impl Profile for UserContext {
    async fn navigate(&self, tab: &str, to: Destination<'_>) -> Reply<()> {
        match to {
            Destination::Url(url) => {
                self.run("browsingContext.navigate", json!({ "context": tab, "url": url, "wait": "none" })).await
            }
            Destination::Reload => self.run("browsingContext.reload", json!({ "context": tab, "wait": "none" })).await,
            Destination::Back => {
                self.run("browsingContext.traverseHistory", json!({ "context": tab, "delta": -1 })).await
            }
        }
    }

    async fn evaluate(&self, frame: &str, expression: &str) -> Reply<String> {
        Ok(string(&self.remote_value(frame, expression).await?["value"]))
    }

    async fn held_frame(&self, frame: &str) -> Reply<String> {
        Ok(string(&self.remote_value(frame, &format!("{HELD}.contentWindow")).await?["value"]["context"]))
    }

    async fn set_held_files(&self, frame: &str, files: &[PathBuf]) -> Reply<()> {
        let element = json!({ "sharedId": self.remote_value(frame, HELD).await?["sharedId"] });
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        self.run("input.setFiles", json!({ "context": frame, "element": element, "files": files })).await
    }

    async fn input(&self, Surface { frame, offset, .. }: &Surface, inputs: &[Input]) -> Reply<()> {
        let value = |key: &Key| match key {
            Key::Named(key) => key.webdriver,
            Key::Character(character) => *character,
        };
        let action = |input: &Input| match input {
            Input::Move(point) => {
                json!({ "type": "pointerMove", "x": (point.x - offset.x).floor(), "y": (point.y - offset.y).floor() })
            }
            Input::Press => json!({ "type": "pointerDown", "button": 0 }),
            Input::Release => json!({ "type": "pointerUp", "button": 0 }),
            Input::KeyDown(key) => json!({ "type": "keyDown", "value": value(key) }),
            Input::KeyUp(key) => json!({ "type": "keyUp", "value": value(key) }),
        };
        let is_key = |input: &Input| matches!(input, Input::KeyDown(_) | Input::KeyUp(_));
        for run in inputs.chunk_by(|a, b| is_key(a) == is_key(b)) {
            let device = if is_key(&run[0]) { "key" } else { "pointer" };
            let source = json!({ "type": device, "id": device, "actions": run.iter().map(action).collect::<Vec<_>>() });
            self.run("input.performActions", json!({ "context": frame, "actions": [source] })).await?;
        }
        Ok(())
    }

    async fn insert_text(&self, _: &str, frame: &str, text: &str) -> Reply<()> {
        // BiDi can only press keys, and Enter would submit. Rich editors take the text from `beforeinput`.
        let script = format!(
            "{HELD}.dispatchEvent(new InputEvent('beforeinput', \
             {{ inputType: 'insertText', data: {0}, bubbles: true, cancelable: true, composed: true }})) \
             && document.execCommand('insertText', false, {0})",
            Value::from(text)
        );
        self.remote_value(frame, &script).await.map(drop)
    }

    async fn allow_downloads(&self, folder: &Path) -> Reply<()> {
        let behavior = json!({ "type": "allowed", "destinationFolder": folder.to_string_lossy() });
        self.run("browser.setDownloadBehavior", json!({ "downloadBehavior": behavior, "userContexts": [self.id] }))
            .await
    }

    async fn cookies(&self) -> Reply<Vec<Cookie>> {
        let reply = send(&self.socket, "storage.getCookies", json!({ "partition": self.partition() })).await?;
        Ok(reply["cookies"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|cookie| Cookie::listed(cookie, &cookie["value"]["value"]))
            .collect())
    }

    async fn set_cookie(&self, cookie: &Cookie) -> Reply<()> {
        let mut fields = cookie.fields(json!({ "type": "string", "value": cookie.value }), "expiry");
        if let Some(same_site) = &cookie.same_site {
            fields["sameSite"] = json!(same_site);
        }
        self.run("storage.setCookie", json!({ "cookie": fields, "partition": self.partition() })).await
    }

    async fn screenshot(&self, tab: &str) -> Reply<String> {
        Ok(string(&send(&self.socket, "browsingContext.captureScreenshot", json!({ "context": tab })).await?["data"]))
    }

    async fn close(&self) {
        self.routes.borrow_mut().profiles.remove(&self.id);
        self.routes.borrow_mut().profile_of_frame.retain(|_, profile| *profile != self.id);
        for script in &self.scripts {
            drop(send(&self.socket, "script.removePreloadScript", script.clone()));
        }
        drop(self.run("browser.removeUserContext", json!({ "userContext": self.id })).await);
    }
}
