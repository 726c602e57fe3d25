//! Finds the TCP sockets that listen on an address of this network namespace.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::fstat;
use rustix::io::{read, write};
use rustix::net::{AddressFamily, SocketFlags, SocketType, netlink, socket_with};

pub type Inode = u64;

/// Holds a `sock_diag` socket, if the kernel has that interface. It is 100 times as fast as `/proc/net/tcp`.
pub struct ListenerTable(Option<OwnedFd>);

impl ListenerTable {
    pub fn new() -> Self {
        let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
        let socket = socket_with(AddressFamily::NETLINK, SocketType::DGRAM, flags, Some(netlink::SOCK_DIAG));
        // ENOENT means both "no listener" and "no support for TCP", so a known listener has to be found.
        let finds_probe = |socket: &OwnedFd| {
            let probe = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?;
            Some(query_listener(socket, probe.local_addr().ok()?)? == fstat(&probe).ok()?.st_ino)
        };
        Self(socket.ok().filter(|socket| finds_probe(socket) == Some(true)))
    }

    /// The listeners that a connection to `address` can reach. Of a `SO_REUSEPORT` group it may return only one.
    pub fn find_listeners(&self, address: SocketAddr) -> Vec<Inode> {
        match &self.0 {
            Some(socket) => Vec::from_iter(query_listener(socket, address)),
            None => scan_listeners(address),
        }
    }
}

/// Makes the lookup that the kernel makes for a SYN from loopback.
fn query_listener(socket: &OwnedFd, address: SocketAddr) -> Option<Inode> {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const LOOPBACK_INDEX: u32 = 1;
    const TCP_LISTEN: u8 = 10;
    // An `nlmsghdr` and an `inet_diag_req_v2`.
    let mut request = [0; 72];
    let mut set_field = |offset: usize, value: &[u8]| request[offset..][..value.len()].copy_from_slice(value);
    set_field(0, &72_u32.to_ne_bytes());
    set_field(4, &SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    set_field(6, &(libc::NLM_F_REQUEST as u16).to_ne_bytes());
    set_field(16, &[if address.is_ipv4() { libc::AF_INET } else { libc::AF_INET6 } as u8, libc::IPPROTO_TCP as u8]);
    set_field(24, &address.port().to_be_bytes());
    match address.ip() {
        IpAddr::V4(ip) => set_field(28, &ip.octets()),
        IpAddr::V6(ip) => set_field(28, &ip.octets()),
    }
    set_field(60, &LOOPBACK_INDEX.to_ne_bytes());
    // INET_DIAG_NOCOOKIE.
    set_field(64, &[0xff; 8]);
    write(socket, &request).ok()?;
    // An `nlmsghdr` and an `inet_diag_msg`, which ends with the inode. The kernel queued it during the write.
    let mut response = [0; 88];
    let is_found = read(socket, &mut response) == Ok(88) && response[4..6] == SOCK_DIAG_BY_FAMILY.to_ne_bytes();
    let inode = u32::from_ne_bytes(*response.last_chunk()?);
    (is_found && response[17] == TCP_LISTEN).then_some(inode.into())
}

/// Every listener on `address` or, if there is none, on its port and a wildcard address.
pub fn scan_listeners(address: SocketAddr) -> Vec<Inode> {
    let on_port: Vec<_> = read_tcp_listeners().filter(|(bound, _)| bound.port() == address.port()).collect();
    let has_exact_match = on_port.iter().any(|(bound, _)| *bound == address);
    let is_match = |bound: &SocketAddr| if has_exact_match { *bound == address } else { bound.ip().is_unspecified() };
    on_port.iter().filter(|(bound, _)| is_match(bound)).map(|(_, inode)| *inode).collect()
}

pub fn has_unix_socket(inode: Inode) -> bool {
    read_socket_table("unix").any(|row| row.get(6).is_some_and(|column| column.parse() == Ok(inode)))
}

/// The rows of one of the kernel's socket tables, as columns.
fn read_socket_table(name: &str) -> impl Iterator<Item = Vec<String>> + use<> {
    let rows =
        File::open(Path::new("/proc/net").join(name)).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
    rows.map_while(|row| row.ok())
        .skip(1)
        .map(|row| String::from_utf8_lossy(&row).split_whitespace().map(Into::into).collect())
}

fn read_tcp_listeners() -> impl Iterator<Item = (SocketAddr, Inode)> {
    const LISTENING: &str = "0A";
    // The kernel lists them first.
    let read_rows = |name| read_socket_table(name).take_while(|row| row.get(3).is_some_and(|state| state == LISTENING));
    read_rows("tcp").chain(read_rows("tcp6")).filter_map(|row| {
        let (ip, port) = row[1].split_once(':')?;
        // Printed as 32-bit words in the machine's byte order.
        let ip = hex::decode(ip).ok()?;
        let ip: Vec<u8> = ip.as_chunks().0.iter().flat_map(|word| u32::from_be_bytes(*word).to_ne_bytes()).collect();
        let ip =
            <[u8; 16]>::try_from(&ip[..]).map(IpAddr::from).or(<[u8; 4]>::try_from(&ip[..]).map(IpAddr::from)).ok()?;
        Some(((ip.to_canonical(), u16::from_str_radix(port, 16).ok()?).into(), row.get(9)?.parse().ok()?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_query_and_the_scan_find_the_same_listener() {
        let listener = TcpListener::bind("127.0.0.8:0").unwrap();
        let (address, expected) = (listener.local_addr().unwrap(), [fstat(&listener).unwrap().st_ino]);
        for table in [ListenerTable::new(), ListenerTable(None)] {
            assert_eq!(table.find_listeners(address), expected);
            assert!(table.find_listeners(([127, 0, 0, 7], address.port()).into()).is_empty());
        }
    }
}
