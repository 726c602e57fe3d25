//! The addresses that the agent can connect to, and where each leads.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use crate::config::Exec;
use crate::sandbox::level::IsolationLevel;
use crate::url::{Host, HostPattern};

/// Where allowed names resolve to. Not 127.0.0.1, whose ports 80 and 443 stay free for the agent's own servers.
pub const STUB_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 77, 0, 1);

/// How the boundary treats the connections of a listener.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ListenerKind {
    Proxy,
    /// For clients that believe that they have reached a service on this port.
    Transparent(u16),
    Tunnel(Host, u16),
}

#[derive(Clone)]
pub enum ListenerTarget {
    Boundary(ListenerKind),
    HostPort(u16),
}

impl ListenerTarget {
    /// The proxy's index in [`Network::listeners`].
    pub const PROXY_INDEX: usize = 0;
    pub const ANY_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
}

pub struct Network {
    /// By the address that the agent dials.
    pub(in crate::sandbox) listeners: Vec<(SocketAddr, ListenerTarget)>,
    pub(in crate::sandbox) publish_ports: BTreeSet<u16>,
    /// A tunnel's bytes don't say where they are going, so each of these names has an address of its own.
    tunnelled: BTreeMap<Host, Ipv4Addr>,
    /// Loopback hosts that stand for a service behind the boundary.
    loopback_services: BTreeSet<Host>,
}

impl Network {
    /// `inspected` are the hosts of connectors and read rules.
    pub fn new(inspected: &[HostPattern], tunnels: &[HostPattern], exec: &Exec) -> Self {
        let mut tunnelled = BTreeMap::new();
        let mut listeners = BTreeMap::new();
        // A later listener replaces an earlier one: a connector's port must not be open without the boundary.
        for port in &exec.host_ports {
            listeners.insert((Ipv4Addr::LOCALHOST, *port).into(), ListenerTarget::HostPort(*port));
        }
        for tunnel in tunnels.iter().filter(|tunnel| !tunnel.wildcard) {
            let next = Ipv4Addr::from_bits(STUB_ADDRESS.to_bits() + 1 + tunnelled.len() as u32);
            let address = get_fixed_address(&tunnel.host)
                .unwrap_or_else(|| (*tunnelled.entry(tunnel.host.clone()).or_insert(next)).into());
            for port in list_ports(tunnel) {
                listeners.insert(
                    (address, port).into(),
                    ListenerTarget::Boundary(ListenerKind::Tunnel(tunnel.host.clone(), port)),
                );
            }
        }
        // TLS names its host, so a wildcard tunnel can share the address of the inspected names.
        for pattern in inspected.iter().chain(tunnels.iter().filter(|tunnel| tunnel.wildcard)) {
            for port in list_ports(pattern) {
                let kind = ListenerTarget::Boundary(ListenerKind::Transparent(port));
                for (_, address) in tunnelled.iter().filter(|(host, _)| pattern.matches_host(host)) {
                    listeners.entry((*address, port).into()).or_insert(kind.clone());
                }
                listeners.insert((get_fixed_address(&pattern.host).unwrap_or(STUB_ADDRESS.into()), port).into(), kind);
            }
        }
        // Download hosts and later applies bring names that are not known yet.
        for port in [443, 80] {
            listeners
                .entry((STUB_ADDRESS, port).into())
                .or_insert(ListenerTarget::Boundary(ListenerKind::Transparent(port)));
        }
        let proxy = (ListenerTarget::ANY_PORT, ListenerTarget::Boundary(ListenerKind::Proxy));
        Self {
            listeners: std::iter::once(proxy).chain(listeners).collect(),
            publish_ports: exec.publish_ports.iter().copied().collect(),
            tunnelled,
            loopback_services: inspected.iter().map(|pattern| pattern.host.clone()).filter(Host::is_loopback).collect(),
        }
    }

    /// What the resolver answers for each name that is allowed.
    pub fn create_address_lookup(&self) -> impl Fn(&Host) -> Ipv4Addr + use<> {
        let tunnelled = self.tunnelled.clone();
        move |host| tunnelled.get(host).copied().unwrap_or(STUB_ADDRESS)
    }

    /// The value of `NO_PROXY`. A sandbox leads direct connections to the boundary; without one only the proxy does.
    pub fn format_no_proxy(&self, level: IsolationLevel) -> String {
        let confined = level.is_confining();
        let is_direct = |name: &&str| confined || !self.loopback_services.iter().any(|host| host.bare() == *name);
        ["localhost", "127.0.0.1", "::1"].into_iter().filter(is_direct).collect::<Vec<_>>().join(",")
    }
}

/// Whether only the stub resolver gives out this address.
#[cfg(target_os = "linux")]
pub fn is_stub_address(address: IpAddr) -> bool {
    matches!(address, IpAddr::V4(address) if address.octets()[..2] == STUB_ADDRESS.octets()[..2])
}

/// The address of a host that clients don't look up.
fn get_fixed_address(host: &Host) -> Option<IpAddr> {
    match host {
        Host::Address(address) => Some(*address),
        name => name.is_loopback().then_some(Ipv4Addr::LOCALHOST.into()),
    }
}

fn list_ports(pattern: &HostPattern) -> Vec<u16> {
    pattern.port.map_or(vec![443, 80], |port| vec![port])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connector_on_loopback_overrides_a_host_port() {
        let host = Host::Address(Ipv4Addr::LOCALHOST.into());
        let exec = Exec { host_ports: vec![8080], ..Exec::default() };
        let network = Network::new(&[HostPattern { host, wildcard: false, port: Some(8080) }], &[], &exec);
        let (_, target) = network.listeners.iter().find(|(address, _)| address.port() == 8080).unwrap();
        assert!(matches!(target, ListenerTarget::Boundary(ListenerKind::Transparent(8080))));
        assert_eq!(network.format_no_proxy(IsolationLevel::None), "localhost,::1");
        assert_eq!(network.format_no_proxy(IsolationLevel::Landlock), "localhost,127.0.0.1,::1");
    }
}
