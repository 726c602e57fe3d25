//! Identifies the process behind a loopback connection, for clients that can't send the proxy's password.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, SocketAddrV4};
use std::sync::atomic::{AtomicI32, Ordering};

use rustix::process::{Pid, geteuid};

use super::backend::tree;

/// A browser or a JVM makes all its connections from one process, which saves listing the others.
static LAST_OWNER: AtomicI32 = AtomicI32::new(0);

/// Whether a descendant of this process holds the `client` end of a TCP connection to `server`.
pub fn is_connected_from_descendant(client: SocketAddr, server: SocketAddr) -> bool {
    let (SocketAddr::V4(client), SocketAddr::V4(server)) = (client, server) else { return false };
    let Some(inode) = find_socket_inode(client, server) else { return false };
    let socket_name = format!("socket:[{inode}]");
    let holds_socket = |process: &Pid| {
        let descriptors = fs::read_dir(format!("/proc/{}/fd", process.as_raw_nonzero())).into_iter().flatten();
        descriptors.flatten().any(|entry| entry.path().read_link().is_ok_and(|target| target == *socket_name))
    };
    let last_owner = Pid::from_raw(LAST_OWNER.load(Ordering::Relaxed)).filter(|it| tree::is_descendant(*it));
    let owner = last_owner.into_iter().chain(tree::list_descendants()).find(holds_socket);
    owner.inspect(|owner| LAST_OWNER.store(owner.as_raw_nonzero().get(), Ordering::Relaxed)).is_some()
}

/// Finds only this user's sockets. A JVM connects from an IPv6 socket, with IPv4-mapped addresses.
fn find_socket_inode(local: SocketAddrV4, remote: SocketAddrV4) -> Option<u64> {
    let mapped_prefix = format!("{:016X}{:08X}", 0, u32::from_ne_bytes([0, 0, 0xff, 0xff]));
    [("/proc/net/tcp", ""), ("/proc/net/tcp6", &*mapped_prefix)].into_iter().find_map(|(table, prefix)| {
        let format_address = |address: SocketAddrV4| {
            format!("{prefix}{:08X}:{:04X}", u32::from_ne_bytes(address.ip().octets()), address.port())
        };
        let addresses = format!(": {} {} ", format_address(local), format_address(remote));
        let mut rows = BufReader::new(File::open(table).ok()?).lines().map_while(Result::ok);
        let row = rows.find(|row| row.contains(&addresses))?;
        let columns: Vec<_> = row.split_whitespace().collect();
        columns.get(9)?.parse().ok().filter(|_| columns[7].parse() == Ok(geteuid().as_raw()))
    })
}
