//! Sets up each new tab, frame and worker, and turns DevTools events into page events.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::context::{Context, World};
use super::intercept::body_in;
use super::{auto_attach, emulation, send};
use crate::drivers::browser::socket::{Socket, string};
use crate::drivers::browser::source_map;
use crate::drivers::browser::transport::{Emulated, PageEvent, Resource, WORLD};

#[derive(Default)]
pub struct Routes {
    pub contexts: HashMap<String, Rc<Context>>,
    sessions: HashMap<String, Session>,
    downloads: HashMap<String, Rc<Context>>,
    /// What every target is told to call itself.
    pub user_agent: Value,
}

#[derive(Clone)]
struct Session {
    context: Rc<Context>,
    target: String,
    /// The frame that answers for what happens here. For a worker, it is the one that started it.
    frame: String,
    kind: String,
}

impl Routes {
    pub fn new(user_agent: Value) -> Self {
        Self { user_agent, ..Self::default() }
    }

    pub fn forget(&mut self, context: &str) {
        self.contexts.remove(context);
        self.sessions.retain(|_, session| session.context.id != context);
    }

    /// The session and the kind of each.
    pub fn targets_in(&self, context: &str) -> Vec<(String, String)> {
        let inside = self.sessions.iter().filter(|(_, session)| session.context.id == context);
        inside.map(|(id, session)| (id.clone(), session.kind.clone())).collect()
    }

    pub fn route(&mut self, socket: &Rc<Socket>, event: &Value) {
        let method = event["method"].as_str().unwrap_or_default();
        let params = &event["params"];
        let id = event["sessionId"].as_str().unwrap_or_default();
        match method {
            "Target.attachedToTarget" => self.attach(socket, id, params),
            "Target.detachedFromTarget" => {
                for context in self.contexts.values() {
                    if context.traces.borrow_mut().note_end_of_target(&string(&params["sessionId"])) {
                        context.watch().changed.notify_waiters();
                    }
                }
                if let Some(Session { context, target, kind, .. }) = self.sessions.remove(&string(&params["sessionId"]))
                {
                    context.sessions.borrow_mut().remove(&target);
                    (kind == "page").then(|| context.watch().record(PageEvent::Closed { frame: target }));
                }
            }
            "Browser.downloadWillBegin" => {
                let frame = string(&params["frameId"]);
                let context = self.contexts.values().find(|context| context.sessions.borrow().contains_key(&frame));
                if let Some(context) = context {
                    context.watch().record(PageEvent::DownloadBegan(string(&params["suggestedFilename"])));
                    self.downloads.insert(string(&params["guid"]), context.clone());
                }
            }
            "Browser.downloadProgress" if params["state"] != "inProgress" => {
                let name = string(&params["guid"]);
                if let Some(context) = self.downloads.remove(&name) {
                    let file = (params["state"] == "completed").then(|| context.downloads.borrow().join(name));
                    context.watch().record(PageEvent::Download(file.ok_or_else(|| string(&params["state"]))));
                }
            }
            _ => {
                if let Some(session) = self.sessions.get(id) {
                    session.keep_books(socket, id, method, params);
                    session
                        .translate(method, params)
                        .into_iter()
                        .for_each(|event| session.context.watch().record(event));
                }
            }
        }
    }

    fn attach(&mut self, socket: &Socket, parent: &str, params: &Value) {
        let id = string(&params["sessionId"]);
        let info = &params["targetInfo"];
        let target = string(&info["targetId"]);
        let kind = info["type"].as_str().unwrap_or_default();
        let command = |method, params| drop(send(socket, &id, method, params));
        let parent = self.sessions.get(parent).cloned();
        let context =
            self.contexts.get(&string(&info["browserContextId"])).or(parent.as_ref().map(|parent| &parent.context));
        if let Some(context) = context {
            context.traces.borrow_mut().note_target(&id, kind);
        }
        let is_document = matches!(kind, "page" | "iframe") && info["subtype"].is_null();
        // A service worker is announced by the browser and by each of its pages.
        let is_watched =
            is_document || matches!((kind, &parent), ("worker", _) | ("shared_worker" | "service_worker", None));
        let Some(context) = context.filter(|_| is_watched).cloned() else {
            return command("Runtime.runIfWaitingForDebugger", json!({}));
        };
        if is_document {
            command("Page.enable", json!({}));
            context.sessions.borrow_mut().insert(target.clone(), id.clone());
            for (source, world) in [(&context.hooks, ""), (&context.script, WORLD)] {
                command(
                    "Page.addScriptToEvaluateOnNewDocument",
                    json!({ "source": source, "worldName": world, "runImmediately": true }),
                );
            }
        }
        command("Runtime.enable", json!({}));
        command("Network.setUserAgentOverride", self.user_agent.clone());
        for (method, params) in context.network_commands(kind) {
            command(method, params);
        }
        if kind != "service_worker" {
            command("Target.setAutoAttach", auto_attach());
        }
        for what in [Emulated::Viewport(context.viewport)].iter().chain(&*context.emulated.borrow()) {
            for (method, params) in emulation::commands(what, kind, &self.user_agent) {
                command(method, params);
            }
        }
        if kind == "page" {
            command("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
            context.watch().record(PageEvent::TabOpened { tab: target.clone() });
        } else if !is_document {
            // A worker's script is asked for by its page, and nothing says that it arrived.
            context.watch().record(PageEvent::RequestEnded { id: target.clone(), error: None });
        }
        if is_document {
            let tree = send(socket, &id, "Page.getFrameTree", json!({}));
            let context = context.clone();
            tokio::task::spawn_local(
                async move { context.catch_up(&tree.await.unwrap_or_default()["frameTree"]["frame"]) },
            );
        }
        command("Runtime.runIfWaitingForDebugger", json!({}));
        let frame = parent.filter(|_| !is_document).map_or_else(|| target.clone(), |parent| parent.frame);
        self.sessions.insert(id.clone(), Session { context, target, frame, kind: kind.to_owned() });
    }
}

impl Session {
    fn keep_books(&self, socket: &Rc<Socket>, id: &str, method: &str, params: &Value) {
        let Context { worlds, sessions, frames, .. } = &*self.context;
        // That is how its end is told. If it starts again, it is then announced and set up afresh.
        if method == "Inspector.targetCrashed" && self.kind == "shared_worker" {
            return drop(send(socket, "", "Target.detachFromTarget", json!({ "sessionId": id })));
        }
        self.context.traces.borrow_mut().note(method, params);
        match method {
            "Page.frameStoppedLoading" if params["frameId"] == self.target => {
                self.context.loads.update(|loads| loads + 1);
                self.context.watch().changed.notify_waiters();
            }
            "Runtime.executionContextCreated" => {
                let created = &params["context"];
                let (Some(frame), Some(number)) = (created["auxData"]["frameId"].as_str(), created["id"].as_u64())
                else {
                    return;
                };
                frames.borrow_mut().insert((self.target.clone(), number), frame.to_owned());
                if created["name"] == WORLD {
                    worlds.borrow_mut().insert(
                        frame.to_owned(),
                        World {
                            session: id.to_owned(),
                            id: string(&created["uniqueId"]),
                            number: created["id"].clone(),
                        },
                    );
                }
            }
            "Runtime.executionContextDestroyed" => {
                worlds.borrow_mut().retain(|_, world| params["executionContextUniqueId"] != world.id);
            }
            "Runtime.executionContextsCleared" => worlds.borrow_mut().retain(|_, world| world.session != id),
            "Page.frameNavigated" => drop(self.context.committed.borrow_mut().insert(string(&params["frame"]["id"]))),
            "Page.frameAttached" => drop(sessions.borrow_mut().insert(string(&params["frameId"]), id.to_owned())),
            "Network.loadingFinished" => {
                self.context.watch().fetch_body(string(&params["requestId"]), |request| {
                    let reply = send(socket, id, "Network.getResponseBody", json!({ "requestId": request }));
                    async { reply.await.ok().as_ref().map(body_in) }
                });
                if let Some(interception) = self.context.interception() {
                    interception.finish(socket, id, params);
                }
            }
            "Fetch.requestPaused" => {
                if let Some(interception) = self.context.interception() {
                    interception.resume(socket, id, &self.context.watch(), params);
                } else {
                    // No request can be asked for a password unless it has been paused.
                    drop(send(socket, id, "Fetch.continueRequest", json!({ "requestId": params["requestId"] })));
                }
            }
            "Fetch.authRequired" => {
                drop(send(
                    socket,
                    id,
                    "Fetch.continueWithAuth",
                    emulation::answer_challenge(&self.context.watch(), params),
                ));
            }
            "Page.javascriptDialogOpening" => {
                let answer = self.context.watch().answer_dialog(&string(&params["type"]), &string(&params["message"]));
                let text = answer.text.unwrap_or_else(|| string(&params["defaultPrompt"]));
                drop(send(
                    socket,
                    id,
                    "Page.handleJavaScriptDialog",
                    json!({ "accept": answer.accept, "promptText": text }),
                ));
            }
            _ => {}
        }
    }

    fn translate(&self, method: &str, params: &Value) -> Vec<PageEvent> {
        let frame = params["frameId"].as_str().unwrap_or(&self.frame).to_owned();
        let id = string(&params["requestId"]);
        let event = match method {
            // It has the domain on only to be offline, and its page tells of the same requests.
            _ if self.kind == "service_worker" && method.starts_with("Network.") => return vec![],
            "Page.frameAttached" => PageEvent::FrameOpened { frame, parent: string(&params["parentFrameId"]) },
            "Page.frameDetached" if params["reason"] != "swap" => PageEvent::Closed { frame },
            "Page.frameStartedNavigating"
                if !string(&params["navigationType"]).to_lowercase().contains("samedocument") =>
            {
                PageEvent::NavigationStarted { frame, id: string(&params["loaderId"]) }
            }
            "Page.frameNavigated" => {
                PageEvent::Committed { frame: string(&params["frame"]["id"]), url: string(&params["frame"]["url"]) }
            }
            "Page.navigatedWithinDocument" => PageEvent::MovedWithin { frame },
            "Network.requestWillBeSent" => {
                let kind = match params["type"].as_str() {
                    Some("Document") => Resource::Document,
                    Some("Script") => Resource::Script,
                    Some("Stylesheet") => Resource::Stylesheet,
                    Some("Media") => Resource::Stream,
                    _ => Resource::Other,
                };
                let start = (kind == Resource::Document)
                    .then(|| PageEvent::NavigationStarted { frame: frame.clone(), id: id.clone() });
                let method = string(&params["request"]["method"]);
                let url = string(&params["request"]["url"]);
                let redirect = params.get("redirectResponse").map(|response| answer(id.clone(), response));
                return start
                    .into_iter()
                    .chain(redirect)
                    .chain([PageEvent::Request { id, frame, method, url, kind }])
                    .collect();
            }
            "Network.responseReceived" => answer(id, &params["response"]),
            "Network.loadingFinished" => PageEvent::RequestEnded { id, error: None },
            "Network.loadingFailed" => {
                let reasons = [&params["errorText"], &params["blockedReason"], &params["corsErrorStatus"]["corsError"]];
                let error = reasons
                    .iter()
                    .filter_map(|reason| reason.as_str())
                    .filter(|it| !it.is_empty())
                    .collect::<Vec<_>>()
                    .join(", ");
                let is_dropped = params["type"] == "Document" && params["canceled"] == true;
                let dropped = is_dropped.then(|| PageEvent::NavigationDropped { frame, id: id.clone() });
                return [PageEvent::RequestEnded { id, error: Some(error) }].into_iter().chain(dropped).collect();
            }
            "Runtime.exceptionThrown" => {
                let details = &params["exceptionDetails"];
                let text = details.get("exception").map_or_else(|| string(&details["text"]), describe);
                let place = details["url"]
                    .as_str()
                    .zip(details["lineNumber"].as_u64())
                    .map(|(url, line)| format!("{url}:{}", line + 1));
                let world =
                    details["executionContextId"].as_u64().and_then(|id| self.context.frame_of(&self.target, id));
                let stack = source_map::stack_of(&details["stackTrace"], Some(details));
                PageEvent::Exception { frame: world.unwrap_or(frame), text, place, stack }
            }
            "Runtime.consoleAPICalled" => {
                let text = format_console(params["args"].as_array().into_iter().flatten().map(describe));
                PageEvent::Console { level: string(&params["type"]), text }
            }
            "Inspector.targetCrashed" if self.kind == "page" => PageEvent::Crashed,
            _ => return vec![],
        };
        vec![event]
    }
}

fn answer(id: String, response: &Value) -> PageEvent {
    let status = response["status"].as_u64().and_then(|status| status.try_into().ok()).unwrap_or(0);
    let names = response["headers"].as_object().into_iter().flat_map(|headers| headers.keys());
    PageEvent::Response {
        id,
        status,
        mime: string(&response["mimeType"]),
        headers: names.map(|name| name.to_lowercase()).collect(),
    }
}

/// Fills in `%s` and its kin, as a console does. `%c` takes a style, which is dropped.
fn format_console(mut arguments: impl Iterator<Item = String>) -> String {
    let format = arguments.next().unwrap_or_default();
    let mut parts = format.split('%');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| arguments.next()).flatten() {
            Some(argument) => text.extend([if part.starts_with('c') { "" } else { &argument }, &part[1..]]),
            None => text.extend(["%", part]),
        }
    }
    arguments.fold(text, |text, argument| format!("{text} {argument}"))
}

/// A value of the page's, as its console would show it.
fn describe(value: &Value) -> String {
    match value["preview"]["properties"].as_array().filter(|_| value["subtype"] != "error") {
        Some(properties) => {
            let properties = properties.iter().map(|it| format!("{}: {}", string(&it["name"]), string(&it["value"])));
            format!("{{{}}}", properties.collect::<Vec<_>>().join(", "))
        }
        None => {
            crate::model::template::spell(value.get("value").or(value.get("description")).unwrap_or(&value["type"]))
        }
    }
}
