//! `kind = "webhook"`.

use std::net::IpAddr;

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Trust;
use crate::config::{Period, Problem, Rate};
use crate::credential::provider::Reference;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Webhook {
    /// Where the key that signs deliveries is.
    pub credential: Option<Reference>,
    /// How deliveries are signed.
    pub scheme: Scheme,
    /// `false` refuses every delivery.
    pub enabled: bool,
    /// How far its text is trusted. The default is `source`.
    pub trust: Option<Trust>,
    /// How often one address may send. Half of that many may come at once.
    pub rate_limit: Rate,
    /// The addresses or networks, such as `10.0.0.0/8`, of the proxies whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<String>,
}

impl Default for Webhook {
    fn default() -> Self {
        Self {
            credential: None,
            scheme: Scheme::Muse,
            enabled: true,
            trust: None,
            rate_limit: Self::RATE_LIMIT,
            trusted_proxies: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scheme {
    /// `X-Muse-Timestamp` and `X-Muse-Signature`.
    Muse,
    /// `X-Hub-Signature-256`.
    Github,
    /// Standard Webhooks.
    Standard,
}

impl Webhook {
    pub const RATE_LIMIT: Rate = Rate { count: 120, per: Period::seconds(60) };

    pub fn trusts_proxy(&self, address: IpAddr) -> bool {
        self.trusted_proxies.iter().filter_map(|proxy| network(proxy)).any(|network| network.contains(&address))
    }

    pub(super) fn find_problems(&self) -> Vec<Problem> {
        let malformed = self.trusted_proxies.iter().enumerate().filter(|(_, proxy)| network(proxy).is_none());
        let advice = "write an address or a network, as in `127.0.0.1` or `10.0.0.0/8`";
        malformed.map(|(index, _)| (vec!["trusted_proxies".into(), index.to_string()], advice.into())).collect()
    }
}

fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| Some(text.parse::<IpAddr>().ok()?.to_canonical().into()))
}
