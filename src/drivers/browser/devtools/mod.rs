//! The transport over the session's DevTools socket, which serves Chromium faster than BiDi does.

mod context;
mod disguise;
pub mod emulation;
mod events;
mod input;
mod intercept;
mod wipe;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use url::Url;

use self::context::{BrowserContext, Context};
use self::events::Routes;
use super::socket::{Socket, string};
use super::transport::{PageEvent, Profile, Reply, Setup, Transport, clipboard_grants};
use super::watch::Watch;
use crate::sys::net;

/// A page that will not be left by then is thrown away.
const WIPE_LIMIT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Spares {
    /// Those that are being made or wiped, or have been.
    tabs: RefCell<VecDeque<JoinHandle<Option<BrowserContext>>>>,
    /// One was thrown away since the last was asked for.
    has_lost_one: Cell<bool>,
}

#[derive(Clone)]
pub struct DevTools {
    socket: Rc<Socket>,
    routes: Rc<RefCell<Routes>>,
    spares: Rc<Spares>,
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
        let routes = Rc::new(RefCell::new(Routes::new(disguise::override_for(&version))));
        let listening = routes.clone();
        let listener = Box::new(move |socket: &Rc<Socket>, event: &Value| listening.borrow_mut().route(socket, event));
        let socket =
            Socket::connect(version["webSocketDebuggerUrl"].as_str().context("it has no socket")?, listener).await?;
        send(&socket, "", "Target.setAutoAttach", auto_attach()).await.map_err(|refusal| anyhow!("{refusal:?}"))?;
        Ok(Self { socket, routes, spares: Rc::default() })
    }

    async fn new_context(&self, setup: &Setup, watch: Rc<Watch>) -> Reply<BrowserContext> {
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
        for grant in clipboard_grants(&id) {
            drop(send(&self.socket, "", "Browser.setPermission", grant));
        }
        let tab =
            send(&self.socket, "", "Target.createTarget", json!({ "url": "about:blank", "browserContextId": id }))
                .await?;
        let socket = self.socket.clone();
        let routes = self.routes.clone();
        let spares = self.spares.clone();
        let tab = string(&tab["targetId"]);
        let profile = BrowserContext { socket, routes, spares, context, tab, devices: Rc::default() };
        // Its answer follows those of the set-up, which must not be overtaken by the first page.
        profile.in_frame(&profile.tab, "Page.getFrameTree", json!({})).await?;
        Ok(profile)
    }

    /// A spare tab that was set up with the same scripts.
    async fn spare(&self, setup: &Setup) -> Option<BrowserContext> {
        let wiping = self.spares.tabs.borrow_mut().pop_front()?;
        let spare = wiping.await.ok()??;
        if spare.context.script == setup.script {
            return Some(spare);
        }
        spare.dispose().await;
        None
    }
}

impl BrowserContext {
    fn offer_as_spare(&self) {
        let used = self.clone();
        // Its last page's events are no longer anyone's business.
        used.context.set_watch(Rc::default());
        self.spares.tabs.borrow_mut().push_back(tokio::task::spawn_local(async move {
            if tokio::time::timeout(WIPE_LIMIT, used.wipe()).await == Ok(Some(())) {
                return Some(used);
            }
            used.dispose().await;
            None
        }));
    }
}

#[async_trait(?Send)]
impl Transport for DevTools {
    async fn new_profile(&self, setup: &Setup, watch: Rc<Watch>) -> Reply<Box<dyn Profile>> {
        let spare = self.spare(setup).await;
        // Not while tabs can be wiped: such a tab has the app's code compiled, and a second one would do that again.
        if setup.has_successor && self.spares.has_lost_one.take() && self.spares.tabs.borrow().is_empty() {
            self.prepare(setup);
        }
        let Some(spare) = spare else { return Ok(Box::new(self.new_context(setup, watch).await?)) };
        watch.record(PageEvent::TabOpened { tab: spare.tab.clone() });
        spare.context.set_watch(watch);
        if spare.context.interception().is_some() {
            for (method, params) in spare.context.network_commands("page") {
                spare.in_frame(&spare.tab, method, params).await?;
            }
        }
        Ok(Box::new(spare))
    }

    fn prepare(&self, setup: &Setup) {
        let own = self.clone();
        let setup = setup.clone();
        let making = async move { own.new_context(&setup, Rc::default()).await.ok() };
        self.spares.tabs.borrow_mut().push_back(tokio::task::spawn_local(making));
    }

    fn is_connected(&self) -> bool {
        self.socket.is_connected()
    }
}
