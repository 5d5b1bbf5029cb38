//! Listens for mail on this machine alone. It relays nothing.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::{Mailbox, smtp};
use crate::sys::process::log::Log;

/// Further senders wait for their turn.
const MAX_CONNECTIONS: usize = 100;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

/// Dropping it closes its port and its connections.
pub struct Catcher(JoinSet<()>);

impl Catcher {
    pub async fn start(port: u16, mailbox: &Mailbox, log: &Log) -> io::Result<Self> {
        let mut listeners = vec![TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?];
        // `localhost` may mean either, and a machine may have no IPv6.
        match TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await {
            Err(error) if error.kind() == ErrorKind::AddrInUse => return Err(error),
            listener => listeners.extend(listener),
        }
        Ok(Self(listeners.into_iter().map(|listener| serve(listener, mailbox.clone(), log.clone())).collect()))
    }

    /// Returns once its port is closed.
    pub async fn stop(mut self) {
        self.0.shutdown().await;
    }
}

async fn serve(listener: TcpListener, mailbox: Mailbox, log: Log) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => drop(connections.spawn(smtp::converse(stream, mailbox.clone(), log.clone()))),
                Err(_) => tokio::time::sleep(PAUSE_AFTER_ERROR).await,
            }
        }
    }
}
