//! Lets an interceptor see and answer a page's requests, through BiDi's `network` module.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::bodies::{self, bytes};
use super::send;
use crate::drivers::browser::socket::{Socket, string};
use crate::drivers::browser::transport::Reply;
use crate::drivers::browser::watch::Watch;
use crate::drivers::interceptor::{Fate, Followed, Interceptor, MAX_BODY_BYTES, hold_back};
use crate::model::write::{Answer, Headers, Sent};

/// The requests of all profiles that an interceptor is deciding on, or following.
#[derive(Default)]
pub struct Interception(RefCell<HashMap<String, JoinHandle<Option<Followed>>>>);

/// Gives the commands that end it again.
pub async fn begin(
    socket: &Socket,
    interceptor: &Interceptor,
    profile: &str,
    tab: &Value,
) -> Reply<Vec<(&'static str, Value)>> {
    let mut endings = vec![bodies::collect(socket, profile, &["request", "response"], MAX_BODY_BYTES).await?];
    if interceptor.duties.may_answer() {
        let requests = json!({ "phases": ["beforeRequestSent"], "contexts": [tab] });
        endings.push(("network.removeIntercept", send(socket, "network.addIntercept", requests).await?));
    }
    Ok(endings)
}

impl Interception {
    /// For `network.beforeRequestSent`. `watch` is that of the request's profile.
    pub fn decide(&self, socket: &Rc<Socket>, watch: Option<&Watch>, event: &Value) {
        let request = &event["request"];
        let id = string(&request["request"]);
        let is_held = event["isBlocked"] == true;
        let is_a_page = event["navigation"].is_string();
        let mut sent =
            Sent { method: string(&request["method"]), url: string(&request["url"]), is_a_page, ..Sent::default() };
        sent.headers = headers(&request["headers"]);
        // Neither browser gives a beacon the `initiatorType` that the standard has for it.
        let is_a_beacon =
            request["goog:resourceType"] == "Ping" || sent.headers.get("sec-fetch-mode") == Some("no-cors");
        sent.is_data =
            !is_a_beacon && (is_a_page || matches!(request["destination"].as_str(), None | Some("" | "iframe")));
        let interceptor = watch.and_then(Watch::interceptor).filter(|it| it.cares_for(&sent));
        let Some(interceptor) = interceptor else {
            return drop(is_held.then(|| send(socket, "network.continueRequest", json!({ "request": id }))));
        };
        let is_unprompted = !watch.is_some_and(|watch| watch.state().has_had_input());
        let is_a_page_in_chromium = request["goog:resourceType"] == "Document";
        let socket = socket.clone();
        let key = id.clone();
        // Chromium sends the body along, and cannot be asked for a form's.
        let attached = request["goog:postData"].as_str().map(str::to_owned);
        let deciding = async move {
            if let Some(attached) = attached {
                sent.body = attached;
            } else if !sent.only_reads() && !is_a_page_in_chromium {
                sent.body = String::from_utf8_lossy(&bodies::read(&socket, &id, "request").await.unwrap_or_default())
                    .into_owned();
            }
            let (fate, delay) = interceptor.decide(sent, is_unprompted);
            hold_back(delay).await;
            let (method, params, followed) = match fate {
                Fate::Arrives => ("network.continueRequest", json!({ "request": id }), None),
                Fate::IsFollowed(followed) => ("network.continueRequest", json!({ "request": id }), Some(followed)),
                Fate::IsAnswered(answer) => ("network.provideResponse", provided(&id, answer), None),
                Fate::IsDropped => ("network.failRequest", json!({ "request": id }), None),
            };
            drop(is_held.then(|| send(&socket, method, params)));
            followed
        };
        self.0.borrow_mut().insert(key, tokio::task::spawn_local(deciding));
    }

    /// For `network.responseCompleted`.
    pub fn note_answer(&self, socket: &Rc<Socket>, watch: Option<&Watch>, event: &Value) {
        let id = string(&event["request"]["request"]);
        let deciding = self.0.borrow_mut().remove(&id);
        let Some((deciding, interceptor)) = deciding.zip(watch.and_then(Watch::interceptor)) else { return };
        let status = event["response"]["status"].as_u64().and_then(|status| status.try_into().ok()).unwrap_or(0);
        let mut answer = Answer { status, headers: headers(&event["response"]["headers"]), body: vec![] };
        // Over DevTools these are not shown, and so not given again. A path must fare alike in every browser.
        answer.headers.0.retain(|(name, _)| !name.eq_ignore_ascii_case("set-cookie"));
        let socket = socket.clone();
        interceptor.clone().notes.expect(async move {
            let Ok(Some(followed)) = deciding.await else { return };
            if followed.wants_body_of(&answer) {
                answer.body = bodies::read(&socket, &id, "response").await.unwrap_or_default();
            }
            interceptor.note(&followed, answer);
        });
    }
}

fn headers(listed: &Value) -> Headers {
    let header = |it: &Value| (string(&it["name"]), String::from_utf8_lossy(&bytes(&it["value"])).into_owned());
    Headers(listed.as_array().into_iter().flatten().map(header).collect())
}

fn provided(request: &str, Answer { status, headers, body }: Answer) -> Value {
    let header = |(name, value)| json!({ "name": name, "value": { "type": "string", "value": value } });
    let headers: Value = headers.0.into_iter().map(header).collect();
    let body = json!({ "type": "base64", "value": BASE64.encode(body) });
    json!({ "request": request, "statusCode": status, "headers": headers, "body": body })
}
