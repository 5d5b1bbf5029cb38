//! Tells tabs, frames and workers what to emulate. Each that comes later is told all of it again.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::context::BrowserContext;
use super::send;
use crate::drivers::browser::browser_wide::authenticator;
use crate::drivers::browser::passwords;
use crate::drivers::browser::socket::string;
use crate::drivers::browser::transport::{Emulated, Reply, WORLD};
use crate::drivers::browser::watch::Watch;

/// A worker that is busy or asleep answers late.
const OTHERS_LIMIT: Duration = Duration::from_secs(2);

pub type Command = (&'static str, Value);

impl BrowserContext {
    /// Only the tab's answer counts: a frame may be on its way out, or share a process that has been told.
    pub async fn tell_all(&self, tab: &str, what: &Emulated) -> Reply<()> {
        self.context.traces.borrow_mut().is_beyond_wiping = true;
        self.context.emulated.borrow_mut().push(what.clone());
        let own = self.session(tab)?;
        let mut others = self.routes.borrow().targets_in(&self.context.id);
        others.retain(|(session, _)| *session != own);
        let user_agent = self.routes.borrow().user_agent.clone();
        // The page hears that it is online at once, and its worker has to be by then.
        let to_others = others.iter().flat_map(|(session, kind)| {
            commands(what, kind, &user_agent)
                .into_iter()
                .map(|(method, params)| send(&self.socket, session, method, params))
        });
        drop(tokio::time::timeout(OTHERS_LIMIT, join_all(to_others)).await);
        for (method, params) in commands(what, "page", &user_agent) {
            send(&self.socket, &own, method, params).await?;
        }
        Ok(())
    }
}

/// For a target of that `kind`. `user_agent` has the parameters that it was given for its name.
pub fn commands(what: &Emulated, kind: &str, user_agent: &Value) -> Vec<Command> {
    let is_tab = kind == "page";
    let is_document = is_tab || kind == "iframe";
    match what {
        Emulated::Viewport(size) if is_tab => {
            let metrics =
                json!({ "width": size.width, "height": size.height, "deviceScaleFactor": 1, "mobile": false });
            vec![("Emulation.setDeviceMetricsOverride", metrics)]
        }
        Emulated::Locale(tag) => {
            let mut languages = user_agent.clone();
            languages["acceptLanguage"] = json!(tag);
            vec![("Network.setUserAgentOverride", languages), ("Emulation.setLocaleOverride", json!({ "locale": tag }))]
        }
        Emulated::Timezone(zone) => vec![("Emulation.setTimezoneOverride", json!({ "timezoneId": zone }))],
        Emulated::ColorScheme(scheme) if is_document => {
            vec![(
                "Emulation.setEmulatedMedia",
                json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
            )]
        }
        Emulated::Passkeys if is_tab => vec![
            ("WebAuthn.enable", json!({})),
            ("WebAuthn.addVirtualAuthenticator", json!({ "options": authenticator() })),
        ],
        Emulated::Offline(is_offline) => {
            let conditions =
                json!({ "offline": is_offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
            // The conditions hold only where the domain is on.
            let enabling = (kind == "service_worker").then(|| ("Network.enable", json!({})));
            enabling.into_iter().chain([("Network.emulateNetworkConditions", conditions)]).collect()
        }
        Emulated::Expression(source) if is_document => vec![preloading(source)],
        Emulated::Passwords => vec![("Fetch.enable", json!({ "handleAuthRequests": true }))],
        Emulated::Viewport(_) | Emulated::ColorScheme(_) | Emulated::Passkeys | Emulated::Expression(_) => vec![],
    }
}

pub fn preloading(expression: &str) -> Command {
    ("Page.addScriptToEvaluateOnNewDocument", json!({ "source": expression, "worldName": WORLD }))
}

/// The parameters of `Fetch.continueWithAuth`, for those of `Fetch.authRequired`.
pub fn answer_challenge(watch: &Watch, asked: &Value) -> Value {
    let id = string(&asked["requestId"]);
    let url = string(&asked["request"]["url"]);
    let is_from_the_server = asked["authChallenge"]["source"] != "Proxy";
    let answer = match passwords::answer(&mut watch.state(), &id, &url).filter(|_| is_from_the_server) {
        Some(it) => json!({ "response": "ProvideCredentials", "username": it.user, "password": it.password }),
        None => json!({ "response": "CancelAuth" }),
    };
    json!({ "requestId": id, "authChallengeResponse": answer })
}
