//! Socket addresses in the calls that the broker answers.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::OwnedFd;

use rustix::io::{Errno, Result};
use rustix::net::AddressFamily;
use rustix::net::sockopt::{ipv6_v6only, socket_domain};

use super::call::Call;

pub enum Address {
    Internet(SocketAddr),
    Path(Vec<u8>),
    Abstract(Vec<u8>),
    Other,
}

/// The broker's copy of the address in a call to `bind` or `connect`.
pub fn read_address(call: &Call) -> Result<Address> {
    let length =
        usize::try_from(call.get_int(2)).ok().filter(|length| (2..=128).contains(length)).ok_or(Errno::INVAL)?;
    let bytes = call.read_bytes(1, length)?;
    let internet = |ip: Option<IpAddr>| {
        ip.map(|ip| Address::Internet((ip, u16::from_be_bytes([bytes[2], bytes[3]])).into())).ok_or(Errno::INVAL)
    };
    match (u16::from_ne_bytes([bytes[0], bytes[1]]).into(), &bytes[2..]) {
        (libc::AF_INET, _) => internet(bytes.get(4..).and_then(<[u8]>::first_chunk::<4>).map(|ip| (*ip).into())),
        (libc::AF_INET6, _) => internet(bytes.get(8..).and_then(<[u8]>::first_chunk::<16>).map(|ip| (*ip).into())),
        (libc::AF_UNIX, [0, name @ ..]) => Ok(Address::Abstract(name.to_vec())),
        (libc::AF_UNIX, path) => Ok(Address::Path(path.iter().copied().take_while(|byte| *byte != 0).collect())),
        _ => Ok(Address::Other),
    }
}

/// 127.0.0.1, where the socket can reach IPv4.
pub fn get_loopback_address(socket: &OwnedFd, port: u16) -> Result<SocketAddr> {
    let ip = if ipv6_v6only(socket) == Ok(true) { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
    convert_family(socket, ip, port)
}

pub fn convert_family(socket: &OwnedFd, ip: IpAddr, port: u16) -> Result<SocketAddr> {
    Ok(match (ip, socket_domain(socket)?) {
        (IpAddr::V4(ip), AddressFamily::INET6) => (ip.to_ipv6_mapped(), port).into(),
        _ => (ip, port).into(),
    })
}
