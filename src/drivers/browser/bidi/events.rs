//! Turns BiDi events into page events, and gives each to the profile that it belongs to.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::{Value, json};

use super::emulation::Demands;
use super::intercept::Interception;
use super::{bodies, send};
use crate::drivers::browser::socket::{Socket, string};
use crate::drivers::browser::source_map;
use crate::drivers::browser::transport::{PageEvent, Resource};
use crate::drivers::browser::watch::Watch;

/// Chromium's BiDi announces a request only once the network has it, and the hooks cannot see an `import()`.
pub const EARLY_NOTICE: &str = "goog:cdp.Network.requestWillBeSent";

#[derive(Default)]
pub struct Routes {
    pub profiles: HashMap<String, Rc<Watch>>,
    frames: HashMap<String, Frame>,
    /// The tab that last took input.
    pub active: String,
    interception: Interception,
    demands: Demands,
}

#[derive(Default)]
struct Frame {
    profile: String,
    has_opener: bool,
    documents: usize,
    /// What it has asked for. A worker's requests name no frame, only the script that made them.
    urls: HashSet<String>,
}

impl Routes {
    pub fn forget(&mut self, profile: &str) {
        self.profiles.remove(profile);
        self.frames.retain(|_, frame| frame.profile != profile);
    }

    /// Says so once, when a tab that a page opened has its first document.
    pub fn take_new_popup(&mut self, frame: &str) -> bool {
        self.frames.get_mut(frame).is_some_and(|frame| frame.documents > 0 && std::mem::take(&mut frame.has_opener))
    }

    pub fn route(&mut self, socket: &Rc<Socket>, event: &Value) {
        let method = event["method"].as_str().unwrap_or_default();
        let params = &event["params"];
        if method == EARLY_NOTICE {
            return self.foretell(&params["params"]);
        }
        let id = string(params.get("context").unwrap_or(&params["source"]["context"]));
        if method == "browsingContext.contextCreated" {
            let profile = string(&params["userContext"]);
            let has_opener = params["originalOpener"].is_string();
            self.frames.insert(id.clone(), Frame { profile, has_opener, ..Frame::default() });
        }
        let watch = self.frames.get(&id).and_then(|frame| self.profiles.get(&frame.profile)).map(Rc::as_ref);
        if watch.is_some_and(|watch| self.demands.take(socket, watch, method, params)) {
            return;
        }
        match method {
            "network.beforeRequestSent" => self.interception.decide(socket, watch, params),
            "network.responseCompleted" => self.interception.note_answer(socket, watch, params),
            _ => {}
        }
        let Some(frame) = self.frames.get_mut(&id) else {
            let script = string(&params["initiator"]["stackTrace"]["callFrames"][0]["url"]);
            let initiator = string(&params["request"]["goog:resourceInitiator"]["stack"]["callFrames"][0]["url"]);
            let owners =
                self.frames.iter().filter(|(_, frame)| frame.urls.contains(&script) || frame.urls.contains(&initiator));
            return owners.for_each(|(id, frame)| self.deliver(socket, id, frame, method, params));
        };
        match method {
            "network.beforeRequestSent" => drop(frame.urls.insert(string(&params["request"]["url"]))),
            "browsingContext.navigationCommitted" => frame.documents += usize::from(params["url"] != "about:blank"),
            // Chromium may not announce the commit of a new tab's first document, so its being parsed stands in.
            "browsingContext.domContentLoaded" if frame.documents == 0 && params["url"] != "about:blank" => {
                frame.documents = 1;
            }
            "browsingContext.domContentLoaded" => return,
            _ => {}
        }
        self.deliver(socket, &id, &self.frames[&id], method, params);
    }

    fn foretell(&self, notice: &Value) {
        let frame = self.frames.get(&string(&notice["frameId"])).filter(|_| notice["type"] == "Script");
        if let Some(watch) = frame.and_then(|frame| self.profiles.get(&frame.profile)) {
            watch.state().traffic.foretell(string(&notice["requestId"]), string(&notice["request"]["url"]));
        }
    }

    fn deliver(&self, socket: &Socket, id: &str, frame: &Frame, method: &str, params: &Value) {
        let Some(watch) = self.profiles.get(&frame.profile) else { return };
        if method == "browsingContext.userPromptOpened" {
            let answer = watch.answer_dialog(&string(&params["type"]), &string(&params["message"]));
            let mut reply = json!({ "context": id, "accept": answer.accept });
            if let Some(text) = answer.text.or_else(|| params["defaultValue"].as_str().map(str::to_owned)) {
                reply["userText"] = text.into();
            }
            drop(send(socket, "browsingContext.handleUserPrompt", reply));
        }
        for event in translate(method, id.to_owned(), params) {
            watch.record(event);
        }
        if method == "network.responseCompleted" {
            watch.fetch_body(string(&params["request"]["request"]), |id| bodies::read(socket, id, "response"));
        }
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
        "navigationFailed" | "navigationAborted" => {
            PageEvent::NavigationDropped { frame, id: navigation.unwrap_or_default() }
        }
        "downloadWillBegin" => {
            let dropped = PageEvent::NavigationDropped { frame, id: navigation.unwrap_or_default() };
            return vec![dropped, PageEvent::DownloadBegan(string(&params["suggestedFilename"]))];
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
            let headers = params["response"]["headers"].as_array().into_iter().flatten();
            let headers = headers.map(|header| string(&header["name"]).to_lowercase()).collect();
            let response =
                PageEvent::Response { id: id(), status, mime: string(&params["response"]["mimeType"]), headers };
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
            let stack = source_map::stack_of(&params["stackTrace"], None);
            PageEvent::Exception { frame, text: string(&params["text"]), place, stack }
        }
        "entryAdded" => PageEvent::Console { level: string(&params["level"]), text: string(&params["text"]) },
        _ => return vec![],
    };
    vec![event]
}
