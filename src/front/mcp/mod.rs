//! `verify mcp`: serves the tools over stdio. Each runs this program as a child, and gives back its words.

mod answer;
mod call;
mod program;
mod tools;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use self::call::Call;
use self::program::Program;
use super::signals::{self, Ended};
use crate::autonomy::hook::gated;
use crate::autonomy::hook::live::SERVER_NAME;
use crate::plan::project::Project;

struct Server {
    program: Program,
    /// Hosts send calls side by side, and those to the session must keep their order.
    session_turn: Mutex<()>,
    has_tried: AtomicBool,
}

pub fn run(manifest: Option<&Path>) -> Result<u8> {
    let program = Program::new(manifest)?;
    let server = Arc::new(Server { program, session_turn: Mutex::default(), has_tried: AtomicBool::default() });
    let ended = signals::run(async |interrupt| {
        let result = serve(server.clone(), interrupt).await;
        server.program.all_ended().await;
        result
    });
    // Out here, a second signal cannot skip it.
    if server.has_tried.load(Ordering::Relaxed) {
        server.program.end_session()?;
    }
    match ended? {
        Ended::Naturally(result) => result.map(|()| 0),
        Ended::BySignal(exit_code) => Ok(exit_code),
    }
}

/// Returns when stdin closes or a signal comes, with every unfinished call cancelled.
async fn serve(server: Arc<Server>, interrupt: CancellationToken) -> Result<()> {
    match server.serve_with_ct(rmcp::transport::stdio(), interrupt).await {
        Ok(service) => Ok(service.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => Ok(()),
        Err(error) => Err(error).context("the client did not open an MCP session"),
    }
}

impl Server {
    async fn answer(&self, call: &Call, cancelled: &CancellationToken) -> Result<CallToolResult> {
        self.refuse_gated(call.steps())?;
        let _turn = if call.uses_the_session() { Some(self.session_turn.lock().await) } else { None };
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let screenshot = folder.path().join("screenshot.png");
        self.has_tried.fetch_or(matches!(call, Call::Try(_)), Ordering::Relaxed);
        let output = self.program.run(call.command_line(&screenshot), cancelled).await?;
        Ok(answer::of(call, &output, std::fs::read(screenshot).ok()))
    }

    /// A step can run a command, and the host may have no hook that would see it.
    fn refuse_gated(&self, steps: &[String]) -> Result<()> {
        if steps.is_empty() {
            return Ok(());
        }
        let project = Project::find(self.program.manifest().as_deref())?;
        match gated::forbidding_steps(steps, &project.autonomy().gated) {
            Some(pattern) => bail!(gated::denial(pattern)),
            None => Ok(()),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(SERVER_NAME, env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let name = request.name;
        // MCP makes this an error of the protocol. Any other goes in the result, where the model can read it.
        let unknown = || ErrorData::invalid_params(format!("there is no tool `{name}`"), None);
        let answered = match Call::read(&name, request.arguments.unwrap_or_default()).ok_or_else(unknown)? {
            Ok(call) => self.answer(&call, &context.ct).await,
            Err(error) => Err(error).context(format!("wrong arguments for `{name}`")),
        };
        Ok(answered.unwrap_or_else(|error| answer::of_error(&error)).into())
    }
}
