//! What a session remembers about the hosts that no rule lists.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Instant;

use super::consent::{EGRESS_NAME, UNLISTED_REASON};
use crate::audit::{self, Log};
use crate::config::Verdict;
use crate::protocol::Class;
use crate::secret::Scrubber;
use crate::sync::lock;
use crate::url::Host;

/// The agent can make up any number of names.
const MAX_HOST_COUNT: usize = 1000;

#[derive(Default)]
pub struct UnlistedHosts(Mutex<Hosts>);

#[derive(Default)]
struct Hosts {
    /// When each question that has no answer yet was first asked.
    asked_at: BTreeMap<String, Instant>,
    approved: BTreeSet<String>,
    denied_lookups: BTreeSet<String>,
}

impl UnlistedHosts {
    /// Since when `authority` has had an open question. `None` if there are too many such hosts.
    pub(super) fn record_question(&self, authority: &str) -> Option<Instant> {
        let asked_at = &mut lock(&self.0).asked_at;
        let has_capacity = asked_at.len() < MAX_HOST_COUNT || asked_at.contains_key(authority);
        has_capacity.then(|| *asked_at.entry(authority.to_owned()).or_insert_with(Instant::now))
    }

    pub(super) fn record_approval(&self, authority: &str) {
        let mut hosts = lock(&self.0);
        hosts.asked_at.remove(authority);
        hosts.approved.insert(authority.to_owned());
    }

    /// A client that ignores the proxy variables fails at the lookup, and makes no request that could be audited.
    pub(super) fn audit_denied_lookup(&self, log: &Log, scrubber: &Scrubber, host: &Host) {
        let (names, name) = (&mut lock(&self.0).denied_lookups, scrubber.scrub_text(host.to_string()));
        if names.len() < MAX_HOST_COUNT && names.insert(name.clone()) {
            // The lookup is denied whether or not it can be recorded.
            let _ = log.record_denial(&audit::Request {
                connector: EGRESS_NAME,
                method: "DNS",
                host: &name,
                path: "",
                operation: "",
                class: Class::Read.as_str(),
                verdict: Verdict::Deny,
                reason: UNLISTED_REASON,
            });
        }
    }

    /// The hosts that the session read with an approval or a grant.
    pub fn list_approved(&self) -> BTreeSet<String> {
        lock(&self.0).approved.clone()
    }
}
