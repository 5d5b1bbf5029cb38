//! The transport over the session's DevTools socket, which serves Chromium faster than BiDi does.

mod context;
mod events;
mod input;

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context as _, Result, anyhow};
use async_trait::async_trait;
use serde_json::{Value, json};
use url::Url;

use self::context::{BrowserContext, Context};
use self::events::Routes;
use super::socket::{Socket, string};
use super::transport::{Profile, Reply, Setup, Transport};
use super::watch::Watch;
use crate::net;

pub struct DevTools {
    socket: Rc<Socket>,
    routes: Rc<RefCell<Routes>>,
}

/// `session` is a tab, frame or worker; the empty one is the browser itself.
fn send(socket: &Socket, session: &str, method: &str, params: Value) -> impl Future<Output = Reply<Value>> + use<> {
    let mut command = Value::from_iter([("method", method.into()), ("params", params)]);
    if !session.is_empty() {
        command["sessionId"] = session.into();
    }
    socket.send(command)
}

/// New targets wait until they have been set up, so that nothing they do goes unseen.
fn auto_attach() -> Value {
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true })
}

impl DevTools {
    /// `address` is the session's `debuggerAddress`.
    pub async fn connect(address: &str) -> Result<Self> {
        let url = Url::parse(&format!("http://{}/json/version", address.replace("localhost", "127.0.0.1")))?;
        let version: Value = serde_json::from_slice(&net::client_for(&url)?.get(url).send().await?.bytes().await?)?;
        let routes = Rc::<RefCell<Routes>>::default();
        let listening = routes.clone();
        let listener = Box::new(move |socket: &Socket, event: &Value| listening.borrow_mut().route(socket, event));
        let socket =
            Socket::connect(version["webSocketDebuggerUrl"].as_str().context("it has no socket")?, listener).await?;
        send(&socket, "", "Target.setAutoAttach", auto_attach()).await.map_err(|refusal| anyhow!("{refusal:?}"))?;
        Ok(Self { socket, routes })
    }
}

#[async_trait(?Send)]
impl Transport for DevTools {
    async fn new_profile(&self, setup: &Setup, watch: Rc<Watch>) -> Reply<Box<dyn Profile>> {
        let created = send(&self.socket, "", "Target.createBrowserContext", json!({ "disposeOnDetach": true })).await?;
        let id = string(&created["browserContextId"]);
        let context = Rc::new(Context::new(id.clone(), setup, watch));
        self.routes.borrow_mut().contexts.insert(id.clone(), context.clone());
        drop(send(
            &self.socket,
            "",
            "Browser.setDownloadBehavior",
            json!({ "behavior": "deny", "browserContextId": id }),
        ));
        let tab =
            send(&self.socket, "", "Target.createTarget", json!({ "url": "about:blank", "browserContextId": id }))
                .await?;
        let profile = BrowserContext {
            socket: self.socket.clone(),
            routes: self.routes.clone(),
            context,
            devices: RefCell::default(),
        };
        // Its answer follows those of the set-up, which must not be overtaken by the first page.
        profile.in_frame(&string(&tab["targetId"]), "Page.getFrameTree", json!({})).await?;
        Ok(Box::new(profile))
    }

    fn is_connected(&self) -> bool {
        self.socket.is_connected()
    }
}
