//! Requests on their way through the stages, without any I/O.

use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
use serde_json::json;

use super::session_rules::SessionRules;
use super::tickets::TicketTable;
use super::*;
use crate::catalog::Catalog;
use crate::config::Config;
use crate::credential::Credential;
use crate::protocol::{Body, Claim, Head, ScanResult, ScanTarget};
use crate::secret::Secret;
use crate::vault::{AppliedState, FORMAT, Slot};

const FIRST_STEP: &str = "https://slack.com/api/files.getUploadURLExternal";
const UPLOAD_URL: &str = "https://files.slack.com/upload/v1/a";
const UPLOADS_ONLY: &str = "write = 'deny'\nallow = ['files.getUploadURLExternal']";

struct EmptyBody;

impl BodySource for EmptyBody {
    fn get_prefix(&self) -> Body<'_> {
        Body::whole(b"")
    }

    fn replace_prefix(&mut self, _prefix: Vec<u8>) {}

    async fn read_prefix(&mut self, _limit: usize) -> Result<(), Denial> {
        Ok(())
    }

    fn unload_prefix(&mut self) {}

    async fn reload_prefix(&mut self) -> Result<(), Denial> {
        Ok(())
    }

    async fn scan_body(&mut self, _target: ScanTarget, _headers: &HeaderMap) -> Result<ScanResult, Denial> {
        Ok(ScanResult::default())
    }

    async fn compute_digest(&mut self) -> Result<(String, u64), Denial> {
        Ok((crate::secret::sha256_hex(b""), 0))
    }

    fn share_bytes(&mut self) -> Option<Bytes> {
        Some(Bytes::new())
    }
}

struct Fixture {
    surrogates: Surrogates,
    tickets: TicketTable,
    rules: SessionRules,
}

impl Fixture {
    fn new() -> Self {
        Self {
            surrogates: Surrogates::default(),
            tickets: TicketTable::default(),
            rules: SessionRules::new(Vec::new()),
        }
    }

    /// A Slack connector with `rules`, whose credential was applied for its first `bound_route_count` routes.
    fn create_snapshot(&self, rules: &str, bound_route_count: usize) -> Arc<PolicySnapshot> {
        let config: Config = toml::from_str(&format!("[connectors.slack]\n{rules}")).unwrap();
        let mut slot = Slot::find(&Catalog::load_built_in(), &config, "slack").unwrap();
        slot.connector.as_mut().unwrap().routes.truncate(bound_route_count);
        let stored = json!({
            "format": FORMAT, "config": config, "root": "/", "file_digest": "", "meaning_digest": "",
            "credentials": {}, "bindings": {}, "sources": [], "audit_key": "key",
        });
        let mut applied: AppliedState = serde_json::from_str(&stored.to_string()).unwrap();
        applied.enrol_credential(
            &slot,
            Credential { token: Some(Secret::new("xoxb-real-token")), oauth: None, aws: None },
        );
        Arc::new(PolicySnapshot::new(applied, &self.surrogates, None).unwrap())
    }

    async fn decide_post<'a>(&self, snapshot: &'a Arc<PolicySnapshot>, url: &str) -> Decision<'a> {
        let surrogate = self.surrogates.derive_surrogate(&snapshot.routes.connectors[0], None);
        let headers = HeaderMap::from_iter([(http::header::AUTHORIZATION, surrogate.parse().unwrap())]);
        let normalized = Normalized::from_head(Head { method: http::Method::POST, url: url.parse().unwrap(), headers });
        let routed = route_request(&self.tickets, snapshot, normalized).ok().unwrap();
        let classified = classify_request(&self.rules, routed, &mut EmptyBody).await.ok().unwrap();
        authorize_request(&self.tickets, classified, EmptyBody.get_prefix())
    }

    async fn authorize_post<'a>(&self, snapshot: &'a Arc<PolicySnapshot>, url: &str) -> Authorized<'a> {
        let Decision::Allow(allowed) = self.decide_post(snapshot, url).await else { panic!("{url} isn't allowed") };
        allowed.skip_confirmation(snapshot)
    }

    async fn issue_upload_ticket(&self, snapshot: &Arc<PolicySnapshot>) {
        let issuer = Arc::new(self.authorize_post(snapshot, FIRST_STEP).await.take_authorization(&mut EmptyBody));
        let ticket = Claim::Upload(UPLOAD_URL.parse().unwrap()).into();
        self.tickets.issue_tickets(snapshot, &snapshot.routes.connectors[0], &issuer, vec![ticket]);
    }
}

#[tokio::test]
async fn an_upload_ticket_allows_one_request_and_only_under_the_same_policy() {
    let fixture = Fixture::new();
    let snapshot = fixture.create_snapshot(UPLOADS_ONLY, 2);
    assert!(matches!(fixture.decide_post(&snapshot, UPLOAD_URL).await, Decision::Deny(_)));
    fixture.issue_upload_ticket(&snapshot).await;

    let narrower = fixture.create_snapshot("write = 'deny'", 2);
    assert!(matches!(fixture.decide_post(&narrower, UPLOAD_URL).await, Decision::Deny(_)));

    let reapplied = fixture.create_snapshot(UPLOADS_ONLY, 2);
    assert!(matches!(
        fixture.authorize_post(&reapplied, UPLOAD_URL).await.get_reason(),
        AllowReason::UploadContinuation
    ));
    assert!(matches!(fixture.decide_post(&reapplied, UPLOAD_URL).await, Decision::Deny(_)));
}

#[tokio::test]
async fn an_upload_ticket_releases_no_credential_to_a_route_that_was_not_applied() {
    let fixture = Fixture::new();
    let snapshot = fixture.create_snapshot(UPLOADS_ONLY, 1);
    fixture.issue_upload_ticket(&snapshot).await;
    let denied = release_credential(fixture.authorize_post(&snapshot, UPLOAD_URL).await, &snapshot).err().unwrap();
    assert_eq!(denied.denial.reason, "the credential of slack was not applied for https://files.slack.com/");
}

#[tokio::test]
async fn any_change_but_a_new_allow_rule_stops_a_request_that_has_waited() {
    let fixture = Fixture::new();
    let snapshot = fixture.create_snapshot("write = 'allow'", 2);
    for change in ["read = 'deny'", "reads = ['a.b']", "ask = ['a.b']", "deny = ['a.b']"] {
        let current = fixture.create_snapshot(&format!("write = 'allow'\n{change}"), 2);
        let denied = release_credential(fixture.authorize_post(&snapshot, FIRST_STEP).await, &current).err().unwrap();
        assert_eq!(denied.denial.reason, "its connector was changed while it waited", "{change}");
    }
    let extended = fixture.create_snapshot("write = 'allow'\nallow = ['a.b']", 2);
    assert!(release_credential(fixture.authorize_post(&snapshot, FIRST_STEP).await, &extended).is_ok());
    assert!(release_credential(fixture.authorize_post(&extended, FIRST_STEP).await, &snapshot).is_err());
}

#[tokio::test]
async fn a_request_in_flight_ends_only_under_a_policy_that_would_not_allow_it() {
    let fixture = Fixture::new();
    let snapshot = fixture.create_snapshot("write = 'allow'", 2);
    let authorization = fixture.authorize_post(&snapshot, FIRST_STEP).await.take_authorization(&mut EmptyBody);
    let check_rules = |rules: &str| {
        let config = toml::from_str(&format!("[connectors.slack]\nwrite = 'allow'\n{rules}")).unwrap();
        let applied = AppliedState { config, ..snapshot.applied.clone() };
        let current = Arc::new(PolicySnapshot::new(applied, &fixture.surrogates, None).unwrap());
        authorization.check_policy(&fixture.rules, &current).map_err(|denial| denial.reason)
    };
    assert_eq!(check_rules("deny = ['chat.*']"), Ok(()));
    assert_eq!(check_rules("deny = ['files.*']"), Err("it is no longer allowed: deny rule `files.*`".into()));
}
