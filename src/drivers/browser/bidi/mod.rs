//! The transport over WebDriver BiDi, which serves any browser.

mod bodies;
mod emulation;
mod events;
mod intercept;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use async_trait::async_trait;
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use self::events::Routes;
use super::socket::{Socket, string};
use super::transport::{
    Cookie, Destination, Emulated, HELD, Input, KEPT_BODY_BYTES, Profile, Refusal, Reply, Setup, Surface, Transport,
    WORLD, clipboard_grants, closed_roots, with_a_head,
};
use super::watch::Watch;
use crate::model::keys::Key;

const TOO_OLD: &str = "a new path needs a browser that hands over the bodies of requests; use a newer one";

pub struct Bidi {
    socket: Rc<Socket>,
    routes: Rc<RefCell<Routes>>,
    /// What its pages are told, where the browser's own would give it away.
    user_agent: Option<String>,
}

struct UserContext {
    socket: Rc<Socket>,
    routes: Rc<RefCell<Routes>>,
    id: String,
    /// The commands that take away what was set up for it.
    endings: RefCell<Vec<(&'static str, Value)>>,
}

fn send(socket: &Socket, method: &str, params: Value) -> impl Future<Output = Reply<Value>> + use<> {
    socket.send(Value::from_iter([("method", method.into()), ("params", params)]))
}

impl Bidi {
    pub async fn connect(url: &str) -> Result<Self> {
        let routes = Rc::<RefCell<Routes>>::default();
        let listening = routes.clone();
        let socket =
            Socket::connect(url, Box::new(move |socket, event| listening.borrow_mut().route(socket, event))).await?;
        let events = json!({ "events": ["browsingContext", "network", "log.entryAdded"] });
        if let Err(refusal) = send(&socket, "session.subscribe", events).await {
            bail!(
                "the driver offers no events, so page faults would go unseen ({refusal:?}); use a newer browser and driver"
            );
        }
        // Other browsers refuse this.
        drop(send(&socket, "session.subscribe", json!({ "events": [events::EARLY_NOTICE] })).await);
        let user_agent = disguised_user_agent(&socket).await;
        Ok(Self { socket, routes, user_agent })
    }
}

/// Only Chromium knows this command, and only it says that it is headless.
async fn disguised_user_agent(socket: &Socket) -> Option<String> {
    let version =
        send(socket, "goog:cdp.sendCommand", json!({ "method": "Browser.getVersion", "params": {} })).await.ok()?;
    version["result"]["userAgent"].as_str().map(with_a_head)
}

#[async_trait(?Send)]
impl Transport for Bidi {
    async fn new_profile(&self, setup: &Setup, watch: Rc<Watch>) -> Reply<Box<dyn Profile>> {
        let id = string(&send(&self.socket, "browser.createUserContext", json!({})).await?["userContext"]);
        let interceptor = watch.interceptor();
        self.routes.borrow_mut().profiles.insert(id.clone(), watch);
        let preload = |script: &str, mut params: Value| {
            params["functionDeclaration"] = format!("() => {{ {script} }}").into();
            params["userContexts"] = json!([id]);
            send(&self.socket, "script.addPreloadScript", params)
        };
        let scripts =
            try_join_all([preload(setup.hooks, json!({})), preload(&setup.script, json!({ "sandbox": WORLD }))])
                .await?;
        let no_downloads = json!({ "downloadBehavior": { "type": "denied" }, "userContexts": [id] });
        drop(send(&self.socket, "browser.setDownloadBehavior", no_downloads));
        // BiDi grants a permission to one origin at a time. Firefox refuses this, and has a preference instead.
        for grant in clipboard_grants(&id) {
            let command = json!({ "method": "Browser.setPermission", "params": grant });
            drop(send(&self.socket, "goog:cdp.sendCommand", command));
        }
        let viewport = json!({ "width": setup.viewport.width, "height": setup.viewport.height });
        send(&self.socket, "browsingContext.setViewport", json!({ "viewport": viewport, "userContexts": [id] }))
            .await?;
        if let Some(user_agent) = &self.user_agent {
            let disguise = json!({ "userAgent": user_agent, "userContexts": [id] });
            drop(send(&self.socket, "emulation.setUserAgentOverride", disguise).await);
        }
        let tab = send(&self.socket, "browsingContext.create", json!({ "type": "window", "userContext": id })).await?;
        let mut endings: Vec<_> = scripts.into_iter().map(|script| ("script.removePreloadScript", script)).collect();
        if let Some(interceptor) = interceptor {
            let begun = intercept::begin(&self.socket, &interceptor, &id, &tab["context"]).await;
            endings.extend(begun.map_err(|refusal| Refusal::Command(format!("{TOO_OLD}: {refusal:?}")))?);
        } else {
            // With a browser that is too old for this, a failure does without its bodies.
            endings.extend(bodies::collect(&self.socket, &id, &["response"], KEPT_BODY_BYTES).await);
        }
        Ok(Box::new(UserContext {
            socket: self.socket.clone(),
            routes: self.routes.clone(),
            id,
            endings: endings.into(),
        }))
    }

    fn is_connected(&self) -> bool {
        self.socket.is_connected()
    }
}

impl UserContext {
    async fn remote_value(&self, frame: &str, expression: &str) -> Reply<Value> {
        if self.routes.borrow_mut().take_new_popup(frame) {
            drop(self.announce_worlds(frame).await);
        }
        let params =
            json!({ "expression": expression, "target": { "context": frame, "sandbox": WORLD }, "awaitPromise": true });
        let mut reply = send(&self.socket, "script.evaluate", params).await?;
        match reply.get("exceptionDetails") {
            Some(details) => Err(Refusal::Command(string(&details["text"]))),
            None => Ok(reply["result"].take()),
        }
    }

    /// Chromium's BiDi loses a popup's worlds when its first page inherits the blank one's window, and then waits for
    /// them for ever. Other browsers refuse this command.
    async fn announce_worlds(&self, tab: &str) -> Reply<()> {
        self.through_devtools(tab, vec![("Runtime.disable", json!({})), ("Runtime.enable", json!({}))]).await
    }

    async fn through_devtools(&self, tab: &str, commands: Vec<(&str, Value)>) -> Reply<()> {
        let session = &send(&self.socket, "goog:cdp.getSession", json!({ "context": tab })).await?["session"];
        for (method, params) in commands {
            self.run("goog:cdp.sendCommand", json!({ "method": method, "params": params, "session": session })).await?;
        }
        Ok(())
    }

    async fn run(&self, method: &str, params: Value) -> Reply<()> {
        send(&self.socket, method, params).await.map(drop)
    }

    /// In a Firefox window without the focus, fields get no `focus`, `blur` or `change`.
    async fn activate(&self, tab: &str) {
        if std::mem::replace(&mut self.routes.borrow_mut().active, tab.to_owned()) != tab {
            drop(self.run("browsingContext.activate", json!({ "context": tab })).await);
        }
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
            Destination::Forward => {
                self.run("browsingContext.traverseHistory", json!({ "context": tab, "delta": 1 })).await
            }
        }
    }

    async fn evaluate(&self, frame: &str, expression: &str) -> Reply<String> {
        Ok(string(&self.remote_value(frame, expression).await?["value"]))
    }

    async fn held_frame(&self, frame: &str) -> Reply<String> {
        Ok(string(&self.remote_value(frame, &format!("{HELD}.contentWindow")).await?["value"]["context"]))
    }

    async fn reveal_closed_roots(&self, frame: &str, hosts: &str) -> Reply<usize> {
        let hosts = self.remote_value(frame, hosts).await?;
        let roots: Vec<_> = closed_roots(&hosts).iter().map(|root| json!({ "sharedId": root["sharedId"] })).collect();
        let params = json!({
            "functionDeclaration": "(...roots) => roots.forEach(__verify.noteClosedRoot)",
            "arguments": roots,
            "target": { "context": frame, "sandbox": WORLD },
            "awaitPromise": false,
        });
        self.run("script.callFunction", params).await.map(|()| roots.len())
    }

    async fn set_held_files(&self, frame: &str, files: &[PathBuf]) -> Reply<()> {
        let element = json!({ "sharedId": self.remote_value(frame, HELD).await?["sharedId"] });
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        self.run("input.setFiles", json!({ "context": frame, "element": element, "files": files })).await
    }

    async fn input(&self, Surface { tab, frame, offset }: &Surface, inputs: &[Input]) -> Reply<()> {
        self.activate(tab).await;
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
            Input::PressRight => json!({ "type": "pointerDown", "button": 2 }),
            Input::ReleaseRight => json!({ "type": "pointerUp", "button": 2 }),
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

    async fn insert_text(&self, tab: &str, frame: &str, text: &str) -> Reply<()> {
        self.activate(tab).await;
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

    async fn emulate(&self, tab: &str, what: &Emulated) -> Reply<()> {
        self.tell(tab, what).await
    }

    async fn preload(&self, _: &str, expression: &str) -> Reply<Value> {
        self.add_preload(expression).await
    }

    async fn unload(&self, _: &str, id: Value) -> Reply<()> {
        self.run("script.removePreloadScript", id).await
    }

    async fn close(&self) {
        self.routes.borrow_mut().forget(&self.id);
        for (method, params) in self.endings.take() {
            drop(send(&self.socket, method, params));
        }
        drop(self.run("browser.removeUserContext", json!({ "userContext": self.id })).await);
    }
}
