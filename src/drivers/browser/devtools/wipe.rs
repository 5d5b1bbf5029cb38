//! Makes a used tab as good as new, which is much quicker than a new one. Only a tab whose every trace is known
//! is wiped, and the wipe is then checked from inside. Any other is thrown away with its context.

use std::collections::HashSet;

use futures_util::future::try_join_all;
use serde_json::{Value, json};

use super::context::BrowserContext;
use crate::drivers::browser::socket::string;

const SCRIPT: &str = include_str!("../script/wipe.js");

/// They leave state in the network stack that DevTools cannot clear.
const LASTING_HEADERS: [&str; 5] =
    ["www-authenticate", "strict-transport-security", "accept-ch", "critical-ch", "set-login"];

/// Kinds of request that cannot be kept alive.
const DIE_WITH_THEIR_PAGE: [&str; 7] = ["XHR", "EventSource", "Script", "Stylesheet", "Font", "Media", "Document"];

/// What a context's pages have touched.
#[derive(Default)]
pub struct Traces {
    origin: Option<String>,
    has_a_tab: bool,
    /// The sessions of its workers, which end with their pages.
    workers: HashSet<String>,
    /// Only those that may outlive their page, and whose answers may then set a cookie.
    in_flight: HashSet<String>,
    pub is_beyond_wiping: bool,
}

impl Traces {
    pub fn note_target(&mut self, session: &str, kind: &str) {
        match kind {
            "worker" | "shared_worker" => _ = self.workers.insert(session.to_owned()),
            "page" if !self.has_a_tab => self.has_a_tab = true,
            _ => self.is_beyond_wiping = true,
        }
    }

    pub fn note_end_of_target(&mut self, session: &str) -> bool {
        self.workers.remove(session)
    }

    pub fn note(&mut self, method: &str, params: &Value) {
        self.is_beyond_wiping |= match method {
            // A second origin has storage of its own, which may be partitioned.
            "Page.frameNavigated" if !string(&params["frame"]["url"]).starts_with("about:") => {
                let origin = string(&params["frame"]["securityOrigin"]);
                !origin.starts_with("http://") || *self.origin.get_or_insert_with(|| origin.clone()) != origin
            }
            // A beacon is never said to be over.
            "Network.requestWillBeSent" => {
                if !DIE_WITH_THEIR_PAGE.iter().any(|kind| params["type"] == *kind) {
                    self.in_flight.insert(string(&params["requestId"]));
                }
                params["type"] == "Ping"
                    || string(&params["request"]["url"]).split('/').nth(2).is_some_and(|host| host.contains('@'))
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                self.in_flight.remove(&string(&params["requestId"]));
                false
            }
            "Network.responseReceived" | "Network.responseReceivedExtraInfo" => {
                let headers = params.get("headers").unwrap_or(&params["response"]["headers"]).as_object();
                headers
                    .into_iter()
                    .flat_map(|it| it.keys())
                    .any(|name| LASTING_HEADERS.iter().any(|it| name.eq_ignore_ascii_case(it)))
            }
            "Page.downloadWillBegin" | "Page.fileChooserOpened" | "Inspector.targetCrashed" => true,
            _ => false,
        };
    }

    fn wipeable_origin(&self) -> Option<String> {
        self.origin.clone().filter(|_| self.in_flight.is_empty() && !self.is_beyond_wiping)
    }
}

impl BrowserContext {
    pub fn can_be_wiped(&self) -> bool {
        self.context.traces.borrow().wipeable_origin().is_some() && self.devices.borrow().is_idle()
    }

    /// `None` if the tab is not provably clean.
    pub async fn wipe(&self) -> Option<()> {
        let context = &self.context;
        let tab = &self.tab;
        let origin = context.traces.borrow().wipeable_origin()?;
        // A blank page that the page itself goes to keeps its origin, its process and its session storage.
        let watch = context.watch();
        let before = context.loads.get();
        self.confirm("leave()").await?;
        watch
            .until(|_| (context.loads.get() > before && context.traces.borrow().workers.is_empty()).then_some(()))
            .await;
        let commands = [
            ("Storage.clearDataForOrigin", json!({ "origin": origin, "storageTypes": "all" })),
            ("Network.clearBrowserCookies", json!({})),
            ("Network.clearBrowserCache", json!({})),
            // This empties the renderer's own cache.
            ("Network.setCacheDisabled", json!({ "cacheDisabled": true })),
            ("Network.setCacheDisabled", json!({ "cacheDisabled": false })),
            ("Page.resetNavigationHistory", json!({})),
            ("Fetch.disable", json!({})),
        ];
        try_join_all(commands.map(|(method, params)| self.in_frame(tab, method, params))).await.ok()?;
        self.park_pointer();
        self.confirm(&format!("wipe({})", json!(origin))).await?;
        let mut traces = context.traces.borrow_mut();
        traces.wipeable_origin().map(|_| traces.origin = None)
    }

    /// Makes a call of the script, which must answer `true`.
    async fn confirm(&self, call: &str) -> Option<()> {
        let params = json!({ "expression": format!("(() => {{ {SCRIPT} return {call}; }})()"), "awaitPromise": true });
        (self.in_frame(&self.tab, "Runtime.evaluate", params).await.ok()?["result"]["value"] == true).then_some(())
    }
}
