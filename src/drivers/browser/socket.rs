//! Commands and events as JSON over a WebSocket, which is how both browser protocols work.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use super::transport::{Refusal, Reply};

type Listener = Box<dyn Fn(&Rc<Socket>, &Value)>;

pub struct Socket {
    outgoing: mpsc::UnboundedSender<String>,
    last_id: Cell<u64>,
    /// `None` once the connection is lost.
    waiting: RefCell<Option<HashMap<u64, oneshot::Sender<Value>>>>,
}

impl Socket {
    /// `listener` gets each event before any later reply is delivered.
    pub async fn connect(url: &str, listener: Listener) -> Result<Rc<Self>> {
        let limits = WebSocketConfig::default().max_message_size(None).max_frame_size(None).read_buffer_size(16 << 10);
        let connecting = tokio_tungstenite::connect_async_with_config(url, Some(limits), true);
        let (stream, _) = connecting.await.with_context(|| format!("cannot connect to the browser at {url}"))?;
        let (mut sink, mut source) = stream.split();
        let (outgoing, mut queue) = mpsc::unbounded_channel::<String>();
        let socket = Rc::new(Self { outgoing, last_id: Cell::new(0), waiting: RefCell::new(Some(HashMap::new())) });
        tokio::task::spawn_local(async move {
            while let Some(text) = queue.recv().await {
                drop(sink.feed(Message::text(text)).await);
                if queue.is_empty() {
                    drop(sink.flush().await);
                }
            }
        });
        let reader = socket.clone();
        tokio::task::spawn_local(async move {
            while let Some(Ok(message)) = source.next().await {
                if let Ok(text) = message.to_text() {
                    reader.receive(text, &listener);
                }
            }
            reader.waiting.take();
        });
        Ok(socket)
    }

    fn receive(self: &Rc<Self>, text: &str, listener: &Listener) {
        // A page's text can hold half of a surrogate pair, which JSON allows and Rust does not.
        let without_surrogates = || serde_json::from_str(&text.replace("\\ud", "\\u2").replace("\\uD", "\\u2"));
        let Ok(message) = serde_json::from_str::<Value>(text).or_else(|_| without_surrogates()) else { return };
        let Some(id) = message["id"].as_u64() else { return listener(self, &message) };
        if let Some(caller) = self.waiting.borrow_mut().as_mut().and_then(|waiting| waiting.remove(&id)) {
            drop(caller.send(message));
        }
    }

    pub fn is_connected(&self) -> bool {
        self.waiting.borrow().is_some()
    }

    /// Sends at once, so that several commands can be under way. The reply need not be awaited.
    pub fn send(&self, mut command: Value) -> impl Future<Output = Reply<Value>> + use<> {
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        command["id"] = id.into();
        // Its parameters hold what is typed, key by key, where no mask would find a secret.
        tracing::debug!("asking the browser: {}", string(&command["method"]));
        let (caller, reply) = oneshot::channel();
        if let Some(waiting) = self.waiting.borrow_mut().as_mut() {
            waiting.insert(id, caller);
            drop(self.outgoing.send(command.to_string()));
        }
        async move {
            let mut reply = reply.await.map_err(|_| Refusal::Disconnected)?;
            match reply.get("error") {
                Some(error) => Err(Refusal::Command(string(error.get("message").unwrap_or(&reply["message"])))),
                None => Ok(reply["result"].take()),
            }
        }
    }
}

/// A field that the protocol says is a string.
pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
