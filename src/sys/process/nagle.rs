//! Turns Nagle's algorithm off on a server's sockets.
//!
//! Many dev servers write an answer's head and body apart. On a connection that is kept open, the kernel then holds the
//! body back until the head is acknowledged, and the client delays that by 40 ms. Only the timing of packets changes.

use std::collections::HashSet;
use std::net::SocketAddr;

use rustix::net::{getsockname, sockopt};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

/// For the sockets that these processes have at `port`. Connections inherit it from the one that listens.
/// Where a container forbids borrowing a child's socket, nothing happens.
pub fn turn_off(processes: &HashSet<u32>, port: u16) {
    for process in processes {
        turn_off_in(*process, port);
    }
}

fn turn_off_in(process: u32, port: u16) -> Option<()> {
    let handle = pidfd_open(Pid::from_raw(process.try_into().ok()?)?, PidfdFlags::empty()).ok()?;
    let is_a_socket = |entry: &std::fs::DirEntry| {
        entry.path().read_link().is_ok_and(|target| target.to_string_lossy().starts_with("socket:"))
    };
    let entries = std::fs::read_dir(format!("/proc/{process}/fd")).ok()?.flatten().filter(is_a_socket);
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    for socket in numbers.filter_map(|number| pidfd_getfd(&handle, number, PidfdGetfdFlags::empty()).ok()) {
        let address = getsockname(&socket).ok().and_then(|address| SocketAddr::try_from(address).ok());
        if address.is_some_and(|address| address.port() == port) {
            _ = sockopt::set_tcp_nodelay(&socket, true);
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn only_connections_at_that_port_send_at_once() {
        let [chosen, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let own = pidfd_open(rustix::process::getpid(), PidfdFlags::empty());
        let may_borrow = own.and_then(|own| pidfd_getfd(own, 2, PidfdGetfdFlags::empty())).is_ok();

        turn_off(&HashSet::from([std::process::id()]), chosen.local_addr().unwrap().port());

        let sends_at_once = [chosen, other].map(|listener| {
            let _client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
            listener.accept().unwrap().0.nodelay().unwrap()
        });
        assert_eq!(sends_at_once, [may_borrow, false]);
    }
}
