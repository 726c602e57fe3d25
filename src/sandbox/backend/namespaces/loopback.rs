//! The loopback device of the network namespace, with the listeners and the resolver's socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::os::fd::AsRawFd;
use std::{fs, io, mem};

use crate::error::{Cause, Result};
use crate::sandbox::backend::interface::SocketSender;
use crate::sandbox::backend::linux::syscalls::check_result;
use crate::sandbox::channel::Message;
use crate::sandbox::network::{Network, STUB_ADDRESS};

/// Returns the proxy's port.
pub fn configure_loopback(network: &Network, sockets: &SocketSender) -> Result<u16> {
    let start = || {
        let any = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
        configure_device(&any, "lo", libc::SIOCSIFFLAGS, &(libc::IFF_UP as i16).to_ne_bytes())?;
        // With no address but 127.0.0.1, glibc's AI_ADDRCONFIG takes IPv4 to be absent and resolves nothing.
        add_address(&any, 0, STUB_ADDRESS)?;
        let resolver = UdpSocket::bind((Ipv4Addr::LOCALHOST, 53))?;
        sockets.send_socket(Message::Resolver, &resolver).map(|()| resolver)
    };
    let socket = start().cause(|| "can't start the loopback network")?;
    let mut added = None;
    for (index, (address, _)) in network.listeners.iter().enumerate().skip(1) {
        match address.ip() {
            IpAddr::V4(ip) if !ip.is_loopback() && added.replace(ip) != Some(ip) => {
                add_address(&socket, index, ip).cause(|| format!("can't stand in for {ip}"))?;
            }
            // Such a service is reached through the proxy.
            IpAddr::V6(ip) if !ip.is_loopback() => continue,
            _ => {}
        }
        sockets.bind_listener(index, *address)?;
    }
    sockets.bind_proxy()
}

/// The sandbox's `/etc/hosts`, in which `localhost` has ::1 only if it does on the machine.
///
/// A server resolves that name without AI_ADDRCONFIG and a client with it. They agree on ::1 only if the device has a
/// second IPv6 address, so this adds one.
pub fn build_hosts_file() -> String {
    let hosts = fs::read("/etc/hosts").unwrap_or_default();
    let has_ipv6 = String::from_utf8_lossy(&hosts).lines().any(|line| {
        let mut fields = line.split_whitespace().take_while(|field| !field.starts_with('#'));
        fields.next() == Some("::1") && fields.any(|name| name == "localhost")
    });
    let alias = if has_ipv6 && add_ipv6_address().is_ok() { "localhost " } else { "" };
    let hostname = rustix::system::uname().nodename().to_string_lossy().into_owned();
    format!("127.0.0.1 localhost {hostname}\n::1 {alias}ip6-localhost ip6-loopback\n")
}

fn add_ipv6_address() -> io::Result<()> {
    const UNIQUE_LOCAL_ADDRESS: Ipv6Addr = Ipv6Addr::new(0xfd77, 0, 0, 0, 0, 0, 0, 1);
    let socket = UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0))?;
    let (prefix_length, device_index) = (128_u32.to_ne_bytes(), 1_u32.to_ne_bytes());
    let request = [&UNIQUE_LOCAL_ADDRESS.octets()[..], &prefix_length, &device_index, &[0; 16]].concat();
    // SAFETY: the request copies an `in6_ifreq`, which has these three fields. The padding extends it to an `ifreq`.
    check_result(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFADDR as libc::Ioctl, request.as_ptr()) })
        .map(drop)
}

/// Gives the loopback device the address of a service that is named by number.
fn add_address(socket: &UdpSocket, alias: usize, ip: Ipv4Addr) -> io::Result<()> {
    let address = |ip: Ipv4Addr| [&(libc::AF_INET as u16).to_ne_bytes()[..], &[0, 0], &ip.octets()].concat();
    configure_device(socket, &format!("lo:{alias}"), libc::SIOCSIFADDR, &address(ip))?;
    configure_device(socket, &format!("lo:{alias}"), libc::SIOCSIFNETMASK, &address(Ipv4Addr::BROADCAST))
}

fn configure_device(socket: &UdpSocket, device: &str, request: libc::c_ulong, value: &[u8]) -> io::Result<()> {
    let mut ifreq = [0; mem::size_of::<libc::ifreq>()];
    ifreq[..device.len()].copy_from_slice(device.as_bytes());
    ifreq[libc::IFNAMSIZ..][..value.len()].copy_from_slice(value);
    // SAFETY: these requests copy one `ifreq`, which is a name and a value.
    check_result(unsafe { libc::ioctl(socket.as_raw_fd(), request as libc::Ioctl, ifreq.as_mut_ptr()) }).map(drop)
}
