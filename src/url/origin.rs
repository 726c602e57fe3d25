//! A scheme, a host and a port.

use std::fmt::{self, Display};

use super::Invalid;
use super::host::{self, Host};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin {
    pub tls: bool,
    pub host: Host,
    pub port: u16,
}

impl Origin {
    /// From `host` or `host:port`, as in a Host header.
    pub fn parse(tls: bool, authority: &str) -> Result<Self, Invalid> {
        let (host, port) = host::split(authority)?;
        Ok(Self { tls, host: host.parse()?, port: port.unwrap_or(get_default_port(tls)) })
    }

    pub fn has_default_port(&self) -> bool {
        self.port == get_default_port(self.tls)
    }

    /// As a Host header has it: without a default port.
    pub fn authority(&self) -> String {
        if self.has_default_port() { self.host.to_string() } else { format!("{}:{}", self.host, self.port) }
    }
}

fn get_default_port(tls: bool) -> u16 {
    if tls { 443 } else { 80 }
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", if self.tls { "https" } else { "http" }, self.authority())
    }
}
