//! Has the browser keep the bodies of requests and answers, and asks for them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

use super::send;
use crate::drivers::browser::socket::{Socket, string};
use crate::drivers::browser::transport::Reply;

/// Gives the command that ends it again.
pub async fn collect(socket: &Socket, profile: &str, sides: &[&str], bytes: usize) -> Reply<(&'static str, Value)> {
    let wanted = json!({ "dataTypes": sides, "maxEncodedDataSize": bytes, "userContexts": [profile] });
    Ok(("network.removeDataCollector", send(socket, "network.addDataCollector", wanted).await?))
}

/// `side` is `request` or `response`.
pub fn read(socket: &Socket, request: &str, side: &str) -> impl Future<Output = Option<Vec<u8>>> + use<> {
    let reply = send(socket, "network.getData", json!({ "request": request, "dataType": side }));
    async { reply.await.ok().map(|reply| bytes(&reply["bytes"])) }
}

pub fn bytes(value: &Value) -> Vec<u8> {
    let text = string(&value["value"]);
    if value["type"] == "base64" { BASE64.decode(text).unwrap_or_default() } else { text.into_bytes() }
}
