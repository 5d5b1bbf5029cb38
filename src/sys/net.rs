//! Ports, addresses and HTTP clients.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::net::TcpStream;
use url::{Host, Url};

use super::certificates;

/// Below those that the system hands out. A port is chosen before the checks run, and any socket that they
/// open could be given one of the system's meanwhile.
const PORTS: std::ops::Range<u16> = 20_000..32_768;

/// A port that nothing listens on, and that this process has not handed out before.
pub fn free_port() -> Result<u16> {
    static GIVEN: LazyLock<Mutex<HashSet<u16>>> = LazyLock::new(Mutex::default);
    if let Err(error) = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)) {
        bail!(
            "no port can be opened on this machine: {error}\n\
             help: a sandbox must allow local networking; Codex's does with `sandbox_workspace_write.network_access = true`"
        );
    }
    let mut given = GIVEN.lock().unwrap_or_else(PoisonError::into_inner);
    // Ports that were given long ago are free again, and the system has only so many.
    if given.len() > 2000 {
        given.clear();
    }
    let is_free = |port: &u16| {
        let on_ipv6 = TcpListener::bind((Ipv6Addr::LOCALHOST, *port)).map(drop);
        !on_ipv6.is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
            && TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()
    };
    let candidates = std::iter::repeat_with(|| fastrand::u16(PORTS)).take(1000);
    candidates.filter(|port| given.insert(*port)).find(is_free).context("no port is free")
}

pub async fn accepts(host: &str, port: u16) -> bool {
    let connecting = async {
        if host.ends_with(".localhost") {
            TcpStream::connect(&loopback(port)[..]).await
        } else {
            TcpStream::connect((host.trim_matches(['[', ']']), port)).await
        }
    };
    // A socket can connect to itself, when the system picks that very port for its own end.
    matches!(tokio::time::timeout(Duration::from_secs(2), connecting).await, Ok(Ok(it)) if it.local_addr().ok() != it.peer_addr().ok())
}

/// The name by which a remote browser knows this machine.
static LOCAL_NAME: OnceLock<Host> = OnceLock::new();

pub fn add_local_name(name: &str) -> Result<()> {
    let host =
        Host::parse(name).with_context(|| format!("`--service-host` takes a name or an address, not `{name}`"))?;
    LOCAL_NAME.get_or_init(|| host);
    Ok(())
}

/// `url` as the browser must spell it. HTTP steps spell it so too, since they share its cookies.
pub fn as_the_browser_reaches(mut url: Url) -> Url {
    if let Some(name) = LOCAL_NAME.get().filter(|_| is_loopback(&url)) {
        _ = url.set_host(Some(&name.to_string()));
    }
    url
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(host) if LOCAL_NAME.get().is_some_and(|name| *name == host) => true,
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether both reach one server. `localhost` and `127.0.0.1` do.
pub fn same_server(a: &Url, b: &Url) -> bool {
    a.port_or_known_default() == b.port_or_known_default()
        && (a.host() == b.host() || (is_loopback(a) && is_loopback(b)))
}

/// Whether both are one site to the app. Each `NAME.localhost` is a site of its own, though one server has them all.
pub fn same_site(a: &Url, b: &Url) -> bool {
    let is_a_subdomain = |url: &Url| url.domain().is_some_and(|name| name.ends_with(".localhost"));
    same_server(a, b) && (a.host() == b.host() || !(is_a_subdomain(a) || is_a_subdomain(b)))
}

/// Gives this machine's addresses for any name. Browsers resolve `NAME.localhost` so, whatever the system says.
struct Loopback;

impl reqwest::dns::Resolve for Loopback {
    fn resolve(&self, _: reqwest::dns::Name) -> reqwest::dns::Resolving {
        let addresses: reqwest::dns::Addrs = Box::new(loopback(0).into_iter());
        Box::pin(std::future::ready(Ok(addresses)))
    }
}

fn loopback(port: u16) -> [SocketAddr; 2] {
    [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]
}

/// A client for `url`, which follows no redirect and keeps no cookie.
pub fn client_for(url: &Url) -> Result<reqwest::Client> {
    thread_local!(static CLIENTS: RefCell<HashMap<(bool, bool, bool), reqwest::Client>> = RefCell::default());
    let is_local = is_loopback(url);
    let is_plain = url.scheme() == "http";
    let is_trusted = !is_plain && certificates::is_trusted(url);
    let kind = (is_local, is_plain, is_trusted);
    if let Some(client) = CLIENTS.with_borrow(|clients| clients.get(&kind).cloned()) {
        return Ok(client);
    }
    cryptography();
    let mut builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("verify/", env!("CARGO_PKG_VERSION")))
        // Shorter than any server's, so that no request is sent down a connection that is closing.
        .pool_idle_timeout(Duration::from_millis(500));
    if is_local {
        builder = builder.no_proxy().dns_resolver(std::sync::Arc::new(Loopback));
    }
    // Loading the system's certificates is slow, and fails where there are none.
    if is_plain {
        builder = builder.tls_certs_only([]);
    }
    if is_trusted {
        builder = builder.tls_danger_accept_invalid_certs(true);
    }
    let client = builder.build().context("cannot make an HTTP client")?;
    CLIENTS.with_borrow_mut(|clients| clients.insert(kind, client.clone()));
    Ok(client)
}

#[allow(deprecated, reason = "ring builds in seconds, and test traffic needs no post-quantum ciphers")]
pub fn cryptography() -> rustls::crypto::CryptoProvider {
    let provider = rustls::crypto::ring::default_provider();
    drop(provider.clone().install_default());
    provider
}

/// The innermost cause, which is the one that says what happened.
pub fn cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}

pub fn is_about_a_certificate(error: &(dyn std::error::Error + 'static)) -> bool {
    // An I/O error does not give what it wraps as its source.
    let wrapped = error.downcast_ref::<std::io::Error>().and_then(|error| Some(error.get_ref()? as _));
    matches!(error.downcast_ref(), Some(rustls::Error::InvalidCertificate(_)))
        || wrapped.or(error.source()).is_some_and(is_about_a_certificate)
}

/// Pauses that start short, for what is usually quick, and grow.
pub struct Backoff {
    pause: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn up_to(longest: Duration) -> Self {
        Self { pause: Duration::from_millis(2), longest }
    }

    pub async fn pause(&mut self) {
        tokio::time::sleep(self.pause).await;
        self.pause = self.pause.mul_f32(1.1).min(self.longest);
    }
}
