//! Hosts, each with one spelling.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;
use std::sync::Arc;

use super::Invalid;

/// An address, or a name in lower case without a trailing dot.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Host {
    Name(Arc<str>),
    Address(IpAddr),
}

impl Host {
    pub fn is_loopback(&self) -> bool {
        match self {
            Self::Name(name) => &**name == "localhost",
            Self::Address(address) => address.is_loopback(),
        }
    }

    /// Without the brackets of an IPv6 address, as TLS and resolvers want it.
    pub fn bare(&self) -> String {
        match self {
            Self::Name(name) => name.to_string(),
            Self::Address(address) => address.to_string(),
        }
    }
}

impl FromStr for Host {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if let Some(bracketed) = text.strip_prefix('[') {
            let address = bracketed.strip_suffix(']').and_then(|address| address.parse::<Ipv6Addr>().ok());
            let address = address.ok_or(Invalid("the host is not a valid IPv6 address"))?;
            return Ok(Self::Address(address.to_canonical()));
        }
        let name = text.strip_suffix('.').unwrap_or(text);
        if let Ok(address) = name.parse::<Ipv4Addr>() {
            return Ok(Self::Address(address.into()));
        }
        if !name.is_ascii() {
            return Err(Invalid("write an international host name in its xn-- form"));
        }
        let is_label = |label: &str| {
            (1..=63).contains(&label.len()) && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        };
        if name.len() > 253 || !name.split('.').all(is_label) {
            return Err(Invalid("a host is letters, digits, hyphens and dots, or an IPv6 address in brackets"));
        }
        let name = name.to_ascii_lowercase();
        // Resolvers read `0x7f.1` and `2130706433` as addresses.
        let last = name.rsplit('.').next().unwrap_or_default();
        if last.starts_with("0x") || last.bytes().all(|b| b.is_ascii_digit()) {
            return Err(Invalid("write an IPv4 address as four decimal numbers"));
        }
        Ok(Self::Name(name.into()))
    }
}

impl Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => address.fmt(f),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

/// Separates `host` or `host:port`.
pub(super) fn split(authority: &str) -> Result<(&str, Option<u16>), Invalid> {
    if authority.contains('@') {
        return Err(Invalid("a URL can't carry a user name or password"));
    }
    match authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
        None => Ok((authority, None)),
        Some((host, port)) => match port.parse() {
            Ok(number @ 1..) if !port.starts_with('+') => Ok((host, Some(number))),
            _ => Err(Invalid("a port is a number from 1 to 65535")),
        },
    }
}

/// `host` or `host:port`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Authority {
    pub host: Host,
    pub port: Option<u16>,
}

impl FromStr for Authority {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (host, port) = split(text)?;
        Ok(Self { host: host.parse()?, port })
    }
}

impl Display for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

/// A host or `*.domain`, with an optional port. Without one it stands for the web's ports, 443 and 80.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HostPattern {
    pub host: Host,
    /// Matches the names below `host`, at any depth, and not `host` itself.
    pub wildcard: bool,
    pub port: Option<u16>,
}

impl HostPattern {
    pub fn matches(&self, host: &Host, port: u16) -> bool {
        self.port.map_or(matches!(port, 443 | 80), |own| own == port) && self.matches_host(host)
    }

    pub fn matches_host(&self, host: &Host) -> bool {
        match (&self.host, host) {
            (Host::Name(domain), Host::Name(name)) if self.wildcard => {
                name.strip_suffix(&**domain).is_some_and(|labels| labels.ends_with('.'))
            }
            (own, host) => own == host,
        }
    }
}

impl FromStr for HostPattern {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let domain = text.strip_prefix("*.");
        let Authority { host, port } = domain.unwrap_or(text).parse()?;
        if domain.is_some() && matches!(host, Host::Address(_)) {
            return Err(Invalid("a wildcard goes before a domain name, as in *.example.org"));
        }
        Ok(Self { host, wildcard: domain.is_some(), port })
    }
}

impl Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let authority = Authority { host: self.host.clone(), port: self.port };
        write!(f, "{}{authority}", if self.wildcard { "*." } else { "" })
    }
}

crate::serde_as_text!(Authority);
crate::serde_as_text!(HostPattern);
