//! The official SDK's client, talking to a real `verify mcp`.

use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rmcp::model::{CallToolRequest, CallToolRequestParams, CallToolResult, ClientRequest, object};
use rmcp::service::{PeerRequestOptions, RequestHandle, RunningService};
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value;
use tokio::net::unix::pipe::{Receiver, Sender};

use crate::harness::{Project, VERIFY};

pub struct Client {
    pub service: RunningService<RoleClient, ()>,
    server: Child,
}

impl Client {
    pub async fn of(project: &Project) -> Self {
        Self::start(&mut project.command(VERIFY, &["mcp"])).await
    }

    pub async fn start(command: &mut Command) -> Self {
        let mut server = command.stderr(Stdio::inherit()).spawn().unwrap();
        let from_server = Receiver::from_owned_fd(server.stdout.take().unwrap().into()).unwrap();
        let to_server = Sender::from_owned_fd(server.stdin.take().unwrap().into()).unwrap();
        Self { service: ().serve((from_server, to_server)).await.unwrap(), server }
    }

    /// The words of a call that must not be an error.
    pub async fn answer(&self, tool: &'static str, arguments: Value) -> String {
        self.words(tool, arguments, false).await
    }

    /// The words of a call that must be one.
    pub async fn error(&self, tool: &'static str, arguments: Value) -> String {
        self.words(tool, arguments, true).await
    }

    async fn words(&self, tool: &'static str, arguments: Value, is_error: bool) -> String {
        let result: CallToolResult = self.service.call_tool(call(tool, arguments)).await.unwrap();
        let words = result.content[0].as_text().unwrap().text.clone();
        assert_eq!(result.is_error, Some(is_error), "{words}");
        words
    }

    /// Makes a call, and does not wait for its result.
    pub async fn begin(&self, tool: &'static str, arguments: Value) -> RequestHandle<RoleClient> {
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(call(tool, arguments)));
        self.service.send_cancellable_request(request, PeerRequestOptions::no_options()).await.unwrap()
    }

    /// Closes the server's stdin, and gives its exit code.
    pub async fn close(mut self) -> Option<i32> {
        self.service.cancel().await.unwrap();
        self.server.wait().unwrap().code()
    }

    /// Signals the server while its stdin is open, and gives its exit code.
    pub fn terminate(mut self) -> Option<i32> {
        kill(Pid::from_raw(self.server.id().cast_signed()), Signal::SIGTERM).unwrap();
        self.server.wait().unwrap().code()
    }
}

pub fn call(tool: &'static str, arguments: Value) -> CallToolRequestParams {
    CallToolRequestParams::new(tool).with_arguments(object(arguments))
}

/// Lets the client go on sending and reading meanwhile.
pub async fn eventually(what: &'static str, holds: impl Fn() -> bool + Send + 'static) {
    tokio::task::spawn_blocking(move || crate::harness::eventually(what, holds)).await.unwrap();
}
