//! Lets an interceptor see and answer a page's requests, through DevTools' `Fetch` domain.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

use super::send;
use crate::drivers::browser::socket::{Socket, string};
use crate::drivers::browser::transport::Reply;
use crate::drivers::browser::watch::Watch;
use crate::drivers::interceptor::{Fate, Followed, Interceptor, hold_back};
use crate::model::write::{Answer, Headers, Sent};

/// One browser context's requests whose answers are still to come.
pub struct Interception {
    interceptor: Rc<Interceptor>,
    followed: RefCell<HashMap<String, Followed>>,
    /// Those whose bodies may be streams, by the `Network` domain's id.
    flowing: RefCell<HashMap<String, (Followed, Answer)>>,
}

const DATA: [&str; 3] = ["Document", "XHR", "Fetch"];

impl Interception {
    pub fn new(interceptor: Rc<Interceptor>) -> Self {
        Self { interceptor, followed: RefCell::default(), flowing: RefCell::default() }
    }

    /// The parameters of `Fetch.enable`. Scripts and pictures are many, so they are left alone where they can be.
    pub fn patterns(&self) -> Value {
        let data = DATA.map(|kind| json!({ "resourceType": kind }));
        if self.interceptor.duties.sees_all { json!({}) } else { json!({ "patterns": data }) }
    }

    /// For `Fetch.requestPaused`, which a followed request has a second time, with its answer.
    pub fn resume(&self, socket: &Rc<Socket>, session: &str, watch: &Watch, paused: &Value) {
        let id = string(&paused["requestId"]);
        if paused.get("responseStatusCode").or(paused.get("responseErrorReason")).is_some() {
            return self.read_answer(socket, session, &id, paused);
        }
        let is_unprompted = !watch.state().has_had_input();
        let (fate, delay) = self.interceptor.decide(sent(paused), is_unprompted);
        let (method, params) = match fate {
            Fate::IsDropped => ("Fetch.failRequest", json!({ "requestId": id, "errorReason": "ConnectionReset" })),
            Fate::Arrives => ("Fetch.continueRequest", json!({ "requestId": id })),
            Fate::IsFollowed(followed) => {
                self.followed.borrow_mut().insert(id.clone(), followed);
                ("Fetch.continueRequest", json!({ "requestId": id, "interceptResponse": true }))
            }
            Fate::IsAnswered(Answer { status, headers, body }) => {
                let headers: Value =
                    headers.0.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect();
                let body = BASE64.encode(body);
                let answer =
                    json!({ "requestId": id, "responseCode": status, "responseHeaders": headers, "body": body });
                ("Fetch.fulfillRequest", answer)
            }
        };
        let socket = socket.clone();
        let session = session.to_owned();
        tokio::task::spawn_local(async move {
            hold_back(delay).await;
            drop(send(&socket, &session, method, params));
        });
    }

    /// A body that is surely finite is read before the page gets it, since the page may leave and take it along.
    fn read_answer(&self, socket: &Rc<Socket>, session: &str, id: &str, paused: &Value) {
        let request = json!({ "requestId": id });
        let Some((followed, answer)) = self.followed.borrow_mut().remove(id).zip(answer(paused)) else {
            return drop(send(socket, session, "Fetch.continueRequest", request));
        };
        let is_json = answer.headers.get("content-type").is_some_and(|kind| kind.contains("json"));
        let is_a_forms = paused["resourceType"] == "Document" && paused["request"]["method"] == "POST";
        let is_finite = answer.headers.get("content-length").is_some() || is_json || is_a_forms;
        let is_readable = followed.wants_body_of(&answer);
        if !is_readable || !is_finite {
            self.interceptor.note(&followed, answer.clone());
            self.flowing.borrow_mut().extend(is_readable.then(|| (string(&paused["networkId"]), (followed, answer))));
            return drop(send(socket, session, "Fetch.continueRequest", request));
        }
        let reading = self.note_body(send(socket, session, "Fetch.getResponseBody", request.clone()), followed, answer);
        let socket = socket.clone();
        let session = session.to_owned();
        tokio::task::spawn_local(async move {
            reading.await;
            drop(send(&socket, &session, "Fetch.continueRequest", request));
        });
    }

    /// For `Network.loadingFinished`.
    pub fn finish(&self, socket: &Socket, session: &str, finished: &Value) {
        if let Some((followed, answer)) = self.flowing.borrow_mut().remove(&string(&finished["requestId"])) {
            let reply = send(socket, session, "Network.getResponseBody", json!({ "requestId": finished["requestId"] }));
            self.interceptor.notes.expect(self.note_body(reply, followed, answer));
        }
    }

    fn note_body<R: Future<Output = Reply<Value>>>(
        &self,
        reply: R,
        followed: Followed,
        answer: Answer,
    ) -> impl Future<Output = ()> + use<R> {
        let interceptor = self.interceptor.clone();
        async move {
            let body = body_in(&reply.await.unwrap_or_default());
            interceptor.note(&followed, Answer { body, ..answer });
        }
    }
}

/// Of a reply to `getResponseBody`.
pub fn body_in(reply: &Value) -> Vec<u8> {
    let text = string(&reply["body"]);
    if reply["base64Encoded"] == true { decode(&text) } else { text.into_bytes() }
}

fn sent(paused: &Value) -> Sent {
    let request = &paused["request"];
    let headers = request["headers"].as_object().into_iter().flatten();
    // A file's part has no bytes here.
    let parts = request["postDataEntries"].as_array().into_iter().flatten();
    let body: Vec<_> = parts.flat_map(|part| decode(&string(&part["bytes"]))).collect();
    Sent {
        method: string(&request["method"]),
        url: string(&request["url"]),
        is_a_page: paused["resourceType"] == "Document",
        is_data: DATA.iter().any(|kind| paused["resourceType"] == *kind),
        headers: Headers(headers.map(|(name, value)| (name.clone(), string(value))).collect()),
        body: String::from_utf8_lossy(&body).into_owned(),
    }
}

/// With no body yet.
fn answer(paused: &Value) -> Option<Answer> {
    let status = paused["responseStatusCode"].as_u64()?.try_into().ok()?;
    let headers = paused["responseHeaders"].as_array().into_iter().flatten();
    let headers = Headers(headers.map(|header| (string(&header["name"]), string(&header["value"]))).collect());
    Some(Answer { status, headers, body: vec![] })
}

fn decode(base64: &str) -> Vec<u8> {
    BASE64.decode(base64).unwrap_or_default()
}
