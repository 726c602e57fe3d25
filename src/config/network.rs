//! `[egress]` and `[network]`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::pattern::{Fields, Pattern, Subject};
use crate::url::{Authority, Host, HostPattern, Url};

/// Hosts that the agent reaches without a credential.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Egress {
    /// Inspected: `host`, `*.domain` or `host/path/**` for GET and HEAD, or `METHOD host/path`.
    pub read: Vec<EgressRule>,
    /// Not inspected: `host:port`.
    pub tunnel: Vec<HostPattern>,
    /// What happens to a GET or HEAD of any other host.
    pub unknown: UnknownHosts,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UnknownHosts {
    Ask,
    #[default]
    Deny,
}

impl Egress {
    pub fn find_read_rule(&self, method: &str, url: &Url) -> Option<&EgressRule> {
        let (fields, origin) = (Fields::default(), url.origin());
        let subject = Subject::new(method, url.path(), None, &fields);
        let mut rules = self.read.iter().filter(|rule| rule.host.matches(&origin.host, origin.port));
        rules.find(|rule| rule.requests.iter().any(|request| request.matches_all_forms(&subject)))
    }

    /// Whether a read of `host` that no rule covers becomes an approval.
    ///
    /// An approval opens only public addresses. So local names, which SDKs probe at start-up, are refused at once.
    pub fn asks_about(&self, host: &Host) -> bool {
        let Host::Name(name) = host else { return false };
        let is_public =
            |(_, top_level): (_, &str)| !matches!(top_level, "localhost" | "local" | "localdomain" | "internal");
        self.unknown == UnknownHosts::Ask && name.rsplit_once('.').is_some_and(is_public)
    }
}

/// How the boundary reaches services.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// PEM certificates that are trusted besides the system's roots.
    pub ca_file: Option<PathBuf>,
    /// For `host` or `host:port`, the `address:port` to connect to. TLS still verifies the name.
    #[schemars(with = "BTreeMap<String, SocketAddr>")]
    pub resolve: BTreeMap<Authority, SocketAddr>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct EgressRule {
    text: String,
    pub host: HostPattern,
    /// A request passes if one of these permits it.
    pub requests: Vec<Pattern>,
}

impl FromStr for EgressRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (methods, place) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [place] => (vec!["GET", "HEAD"], place),
            [method, place] => (vec![method], place),
            _ => return Err("write `host`, `host/path` or `METHOD host/path`".into()),
        };
        if place.contains("://") {
            return Err("leave out the scheme: write `host`, `host/path` or `METHOD host/path`".into());
        }
        let (host, path) = place.split_once('/').filter(|(_, path)| !path.is_empty()).unwrap_or((place, "**"));
        let host = host.trim_end_matches('/').parse().map_err(|invalid| format!("{invalid}"))?;
        let requests = methods.iter().map(|method| format!("{method} /{path}").parse()).collect::<Result<_, _>>()?;
        Ok(Self { text: text.trim().to_owned(), host, requests })
    }
}

impl Display for EgressRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

crate::serde_as_text!(EgressRule);
