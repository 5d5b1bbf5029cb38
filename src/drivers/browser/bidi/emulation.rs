//! Tells a user context what to emulate, and answers its servers' demands for a password.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{UserContext, send};
use crate::drivers::browser::devtools::emulation as devtools;
use crate::drivers::browser::passwords;
use crate::drivers::browser::socket::{Socket, string};
use crate::drivers::browser::transport::{Emulated, PageEvent, Refusal, Reply, WORLD};
use crate::drivers::browser::watch::Watch;

const WORKER_STAYS_ONLINE: &str = "over BiDi the page's service worker would stay online; use Chromium on this machine";

impl UserContext {
    pub(super) async fn tell(&self, tab: &str, what: &Emulated) -> Reply<()> {
        let (method, mut params) = match what {
            Emulated::Viewport(size) => {
                ("browsingContext.setViewport", json!({ "viewport": { "width": size.width, "height": size.height } }))
            }
            Emulated::Locale(tag) => ("emulation.setLocaleOverride", json!({ "locale": tag })),
            Emulated::Timezone(zone) => ("emulation.setTimezoneOverride", json!({ "timezone": zone })),
            Emulated::Offline(true) if self.has_a_service_worker(tab).await => {
                return Err(Refusal::Command(WORKER_STAYS_ONLINE.into()));
            }
            Emulated::Offline(is_offline) => {
                let conditions = is_offline.then(|| json!({ "type": "offline" }));
                ("emulation.setNetworkConditions", json!({ "networkConditions": conditions }))
            }
            Emulated::Expression(expression) => {
                let script = self.add_preload(expression).await?;
                self.endings.borrow_mut().push(("script.removePreloadScript", script));
                return Ok(());
            }
            Emulated::Passwords => {
                let demands = json!({ "phases": ["authRequired"], "contexts": [tab] });
                let intercept = send(&self.socket, "network.addIntercept", demands).await?;
                self.endings.borrow_mut().push(("network.removeIntercept", intercept));
                return Ok(());
            }
            Emulated::ColorScheme(_) | Emulated::Passkeys => return self.tell_chromium(tab, what).await,
        };
        params["userContexts"] = json!([self.id]);
        self.run(method, params).await
    }

    pub(super) async fn add_preload(&self, expression: &str) -> Reply<Value> {
        let function = format!("() => {{ {expression} }}");
        let params = json!({ "functionDeclaration": function, "sandbox": WORLD, "userContexts": [self.id] });
        send(&self.socket, "script.addPreloadScript", params).await
    }

    async fn has_a_service_worker(&self, tab: &str) -> bool {
        let counting =
            self.remote_value(tab, "navigator.serviceWorker?.getRegistrations().then((all) => all.length > 0)");
        counting.await.is_ok_and(|answer| answer["value"] == true)
    }

    /// For what BiDi has no command for.
    async fn tell_chromium(&self, tab: &str, what: &Emulated) -> Reply<()> {
        self.through_devtools(tab, devtools::commands(what, "page", &Value::Null)).await
    }
}

/// Follows the demands for a password, and keeps the requests whose 401 stands since none is left to try.
#[derive(Default)]
pub struct Demands(HashSet<String>);

impl Demands {
    /// Says whether the event is only a part of asking for a password, which DevTools does not tell of either.
    pub fn take(&mut self, socket: &Socket, watch: &Watch, method: &str, event: &Value) -> bool {
        let id = || string(&event["request"]["request"]);
        let url = || string(&event["request"]["url"]);
        if method == "network.authRequired" && event["isBlocked"] == true {
            let answer = passwords::answer(&mut watch.state(), &id(), &url());
            let reply = if let Some(it) = answer {
                let credentials = json!({ "type": "password", "username": it.user, "password": it.password });
                json!({ "request": id(), "action": "provideCredentials", "credentials": credentials })
            } else {
                self.0.insert(id());
                watch.record(PageEvent::Response {
                    id: id(),
                    status: 401,
                    mime: string(&event["response"]["mimeType"]),
                    headers: vec![],
                });
                json!({ "request": id(), "action": "cancel" })
            };
            drop(send(socket, "network.continueWithAuth", reply));
            return true;
        }
        let asks_for_a_password = |challenge: &Value| {
            ["basic", "digest"].iter().any(|scheme| string(&challenge["scheme"]).eq_ignore_ascii_case(scheme))
        };
        let challenges = event["response"]["authChallenges"].as_array();
        challenges.is_some_and(|all| all.iter().any(asks_for_a_password))
            && passwords::are_for(&watch.state(), &url())
            && !self.0.contains(&id())
    }
}
