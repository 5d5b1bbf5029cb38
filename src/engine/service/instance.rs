//! Where one copy of a service lives, and whether anything answers there.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use url::Url;

use crate::drivers::mail::{Catcher, Mailbox};
use crate::engine::variables::{AllValues, OwnValues};
use crate::manifest::Start;
use crate::plan::{Plan, Service};
use crate::sys::certificates::Trust;
use crate::sys::net;
use crate::sys::process::Job;
use crate::sys::process::log::Log;

const LOCALHOST: &str = "localhost";
const LOOPBACK: [&str; 2] = ["127.0.0.1", "[::1]"];

/// One copy of a service: its address, its folder and its processes.
pub struct Instance {
    pub own: OwnValues,
    pub(super) url: RefCell<Url>,
    /// In the order of its `ports`.
    pub named_ports: Vec<u16>,
    trust: Vec<Trust>,
    pub(super) log: RefCell<Option<Log>>,
    /// Kept for what `setup` left running.
    pub(super) setup: RefCell<Option<Job>>,
    pub(super) job: RefCell<Option<Rc<Job>>>,
    pub(super) catcher: RefCell<Option<Catcher>>,
    /// What it has caught, if it catches mail.
    pub mailbox: Mailbox,
    pub(super) has_failed: Cell<bool>,
}

impl Instance {
    /// Gives it an address, so that others can refer to it before it starts.
    pub async fn allocate(plan: &Plan, service: &Service, earlier: &[Rc<Self>]) -> Result<Self> {
        let port = service.written.port.map_or_else(net::free_port, Ok)?;
        let host = if service.is_at_localhost { LOCALHOST.to_owned() } else { hosts(service).swap_remove(0) };
        let scheme = if service.written.is_https { "https" } else { "http" };
        let mut url = Url::parse(&format!("{scheme}://{host}:{port}"))
            .map_err(|_| anyhow!("service `{}`: `{host}` is not a host", service.name()))?;
        let mut own = OwnValues::new();
        if let Start::Url(written) = &service.written.start {
            let variables = AllValues { own: &own, instances: earlier, environment: &plan.environment };
            let filled = variables.bound_by(&service.bindings).url(written, None);
            url = filled.with_context(|| format!("the `url` of service `{}`", service.name()))?;
        }
        if service.catches_mail() {
            url = Url::parse(&format!("smtp://{}:{port}", LOOPBACK[0]))?;
        }
        own.port = url.port_or_known_default();
        refuse_a_taken_port(service, service.written.port).await?;
        let mut instance = Self {
            own,
            named_ports: service.written.ports.iter().map(|_| net::free_port()).collect::<Result<_>>()?,
            trust: vec![],
            url: url.into(),
            log: None.into(),
            setup: None.into(),
            job: None.into(),
            catcher: None.into(),
            mailbox: Mailbox::default(),
            has_failed: false.into(),
        };
        if service.written.is_https {
            instance.trust = instance.urls().map(Trust::in_server).collect();
        }
        Ok(instance)
    }

    pub fn url(&self) -> Url {
        self.url.borrow().clone()
    }

    /// Its own address, and that of each named port.
    pub fn urls(&self) -> impl Iterator<Item = Url> {
        let at = |port: &u16| {
            let mut url = self.url();
            _ = url.set_port(Some(*port));
            url
        };
        std::iter::once(self.url()).chain(self.named_ports.iter().map(at))
    }

    /// `None` until it has been started.
    pub fn log(&self) -> Option<Log> {
        self.log.borrow().clone()
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.get()
    }

    pub(super) async fn stop_running(&self) {
        if let Some(job) = self.job.take() {
            job.stop().await;
        }
        if let Some(catcher) = self.catcher.take() {
            catcher.stop().await;
        }
    }
}

fn hosts(service: &Service) -> Vec<String> {
    match &service.written.host {
        Some(host) if host.contains(':') && !host.starts_with('[') => vec![format!("[{host}]")],
        Some(host) => vec![host.clone()],
        None => LOOPBACK.map(str::to_owned).into(),
    }
}

pub async fn answering_host(service: &Service, port: u16) -> Option<String> {
    for host in hosts(service) {
        if net::accepts(&host, port).await {
            return Some(host);
        }
    }
    None
}

/// What to call a service that answers on `host`. Not every system gives `::1` for `localhost`, and commands ask it.
pub async fn name_for(service: &Service, host: String, port: u16) -> String {
    if service.is_at_localhost && net::accepts(LOCALHOST, port).await { LOCALHOST.to_owned() } else { host }
}

pub async fn refuse_a_taken_port(service: &Service, port: Option<u16>) -> Result<()> {
    let Some(port) = port.filter(|_| service.is_started_here()) else { return Ok(()) };
    ensure!(
        answering_host(service, port).await.is_none(),
        "port {port} of service `{}` is already taken, and what answers there is not this code\n\
         help: stop that server, or remove `port` and listen on $PORT",
        service.name()
    );
    Ok(())
}
