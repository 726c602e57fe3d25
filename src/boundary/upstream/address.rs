//! Keeps names that somebody else controls from leading into the user's own network.

use std::fmt;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use crate::url::{Host, Origin};

/// Which addresses a name may resolve to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum AddressPolicy {
    /// For built-in and wildcard names.
    Public,
    /// For an exact name in `[egress] read`, which the agent may have suggested. A company's network stays reachable.
    Remote,
    /// For a connector's or a tunnel's host that the user wrote out.
    Anywhere,
}

impl AddressPolicy {
    pub fn from_declared(is_written_out: bool) -> Self {
        if is_written_out { Self::Anywhere } else { Self::Public }
    }

    /// For a request that is not a tunnel. Without a connector, `is_declared` means an exact `[egress] read` entry.
    pub fn for_request(host: &Host, is_declared: bool, has_connector: bool) -> Self {
        let is_resolved_name = matches!(host, Host::Name(_)) && !host.is_loopback();
        if is_declared && !has_connector && is_resolved_name { Self::Remote } else { Self::from_declared(is_declared) }
    }

    fn allows_address(self, address: IpAddr) -> bool {
        match self {
            Self::Public => !is_private(address),
            Self::Remote => !is_local(address),
            Self::Anywhere => true,
        }
    }
}

#[derive(Debug)]
pub struct Private(IpAddr);

impl fmt::Display for Private {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it resolves to the private address {}", self.0)
    }
}

impl std::error::Error for Private {}

/// The addresses to dial. They are checked here and never looked up again.
pub async fn resolve(origin: &Origin, address_policy: AddressPolicy) -> io::Result<Vec<SocketAddr>> {
    let addresses: Vec<IpAddr> = match &origin.host {
        Host::Address(address) => vec![*address],
        // RFC 6761 gives these names to loopback, whatever a resolver says.
        Host::Name(name) if origin.host.is_loopback() || name.ends_with(".localhost") => {
            vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
        }
        Host::Name(name) => tokio::net::lookup_host((&**name, origin.port)).await?.map(|found| found.ip()).collect(),
    };
    match addresses.iter().find(|address| !address_policy.allows_address(**address)) {
        Some(address) => Err(io::Error::other(Private(*address))),
        None => Ok(addresses.into_iter().map(|address| SocketAddr::new(address, origin.port)).collect()),
    }
}

/// Whether an address is anything but an ordinary one on the internet.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let reserved = matches!(
                v4.octets(),
                [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] | [168, 63, 129, 16]
            );
            reserved || v4.is_private() || v4.is_loopback() || v4.is_link_local()
        }
        IpAddr::V6(v6) => match (find_embedded_address(v6), v6.segments()) {
            (Some(embedded), _) => is_private(embedded),
            // Teredo hides the one inside it.
            (None, [0x2001, 0, ..]) => true,
            (None, [first, ..]) => !(0x2000..0x4000).contains(&first),
        },
    }
}

/// Whether `address` is loopback or link-local. A connection to the unspecified address reaches loopback too.
fn is_local(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => v4.is_loopback() || v4.is_link_local() || v4.is_unspecified(),
        IpAddr::V6(v6) => {
            v6.is_loopback()
                || v6.is_unicast_link_local()
                || v6.is_unspecified()
                || find_embedded_address(v6).is_some_and(is_local)
        }
    }
}

/// The IPv4 address that a NAT64 or 6to4 `address` leads to.
fn find_embedded_address(address: Ipv6Addr) -> Option<IpAddr> {
    let ([0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..]) = address.segments() else { return None };
    Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::url::Authority;

    fn is_allowed(host: &str, address: &str, has_connector: bool) -> bool {
        let host = host.parse::<Authority>().unwrap().host;
        AddressPolicy::for_request(&host, true, has_connector).allows_address(address.parse().unwrap())
    }

    #[test]
    fn an_exact_read_host_may_not_resolve_to_a_loopback_or_link_local_address() {
        let ipv4_addresses = ["127.0.0.1", "127.8.0.1", "0.0.0.0", "169.254.1.1"];
        let ipv6_addresses = ["::1", "::", "fe80::1", "::ffff:127.0.0.1", "64:ff9b::a9fe:101", "2002:7f00:1::"];
        for address in ipv4_addresses.into_iter().chain(ipv6_addresses) {
            assert!(!is_allowed("docs.example.org", address, false), "{address}");
            assert!(is_allowed("api.example.com", address, true), "{address}");
        }
    }

    #[test]
    fn company_ranges_literal_addresses_and_localhost_stay_allowed() {
        for address in ["10.0.0.1", "172.16.0.1", "192.168.0.1", "100.64.0.1", "fd12::1", "192.0.2.1"] {
            assert!(is_allowed("wiki.example.com", address, false), "{address}");
        }
        for (host, address) in [("localhost", "127.0.0.1"), ("[::1]", "::1"), ("169.254.1.1", "169.254.1.1")] {
            assert!(is_allowed(host, address, false), "{host}");
        }
    }
}
