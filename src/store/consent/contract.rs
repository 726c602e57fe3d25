//! The tests that every [`ConsentStore`] must pass. Each takes an empty store.

use std::collections::HashSet;
use std::time::Duration;

use super::ApprovalStatus::{Consumed, Denied, Enqueued, Pending, QueueFull};
use super::*;
use crate::config::{Period, Rate};
use crate::error::Error;

/// Defines a `#[test]` for each contract test. `$run` is a `fn(fn(&dyn ConsentStore))` that supplies the store.
macro_rules! define_contract_tests {
    ($run:ident) => {
        $crate::store::consent::contract::define_contract_tests!(
            $run:
            one_time_grant_is_consumed_by_one_of_concurrent_requests
            in_flight_grant_is_unlisted_and_revocable
            session_grant_binds_to_first_session_and_ends_with_it
            grants_of_sessions_that_are_not_running_are_deleted
            grant_applies_only_to_its_connector_and_destination
            records_expire_after_their_ttl
            failed_callback_writes_nothing
            consuming_a_grant_consumes_the_approval_of_the_same_request
            repeated_request_shares_one_approval
            approval_is_consumed_once
            group_shares_a_pending_or_denied_approval_but_not_an_approved_one
            deleted_approval_is_not_pending
            queue_limits_apply_per_connector_and_in_total
            denial_deletes_the_grants_of_the_approval
            denial_leaves_a_consumed_approval_unchanged
            revocation_selects_by_id_or_connector
            changed_connector_loses_its_consent
            rate_limit_counts_only_consumed_uses
            changed_tool_stays_marked_until_its_digest_is_accepted
        );
    };
    ($run:ident: $($name:ident)+) => {
        $(#[test]
        fn $name() {
            $run($crate::store::consent::contract::$name);
        })+
    };
}
pub(crate) use define_contract_tests;

const HOUR: Duration = Duration::from_secs(3600);
const LIMITS: QueueLimits = QueueLimits { ttl: HOUR, max_pending: 3, max_pending_per_connector: 2 };

fn build_identity(connector: &str) -> ConnectorIdentity {
    ConnectorIdentity { name: connector.into(), destination: "destination".into(), network: "network".into() }
}

fn insert_grant(store: &dyn ConsentStore, connector: &str, scope: Scope, ttl: Option<Duration>) -> String {
    store.insert_grant(Grant::new(connector, "write", scope), &build_identity(connector), ttl, &|_| Ok(())).unwrap().id
}

fn list_grant_ids(store: &dyn ConsentStore) -> Vec<String> {
    store.list_grants().unwrap().into_iter().map(|grant| grant.id).collect()
}

fn build_query(session: &str) -> GrantQuery<'_> {
    GrantQuery { connector: "slack", destination: "destination", session, compute_prefix_fingerprint: &|| "a".into() }
}

fn count_consumed_grants(store: &dyn ConsentStore, query: &GrantQuery) -> usize {
    store.consume_grants(query, &|grants| grants).unwrap().len()
}

fn submit_request(store: &dyn ConsentStore, connector: &str, fingerprint: &str, session: &str) -> ApprovalStatus {
    let operations =
        vec![OperationSummary { class: "write".into(), name: "post".into(), repeatable: true, rule: None }];
    let request = &RequestSummary { operations, ..RequestSummary::default() };
    let (prefix_fingerprint, destination, body) = (fingerprint, "destination", b"\xffbody");
    let approval = NewApproval {
        fingerprint,
        prefix_fingerprint,
        connector,
        destination,
        session,
        request,
        body,
        is_grouped: false,
    };
    store.enqueue_approval(&approval, LIMITS).unwrap()
}

fn enqueue_request(store: &dyn ConsentStore, connector: &str, fingerprint: &str) -> String {
    match submit_request(store, connector, fingerprint, "first") {
        Enqueued(id) => id,
        status => panic!("expected Enqueued, got {status:?}"),
    }
}

fn approve_request(store: &dyn ConsentStore, id: &str, ttl: Duration, grants: &[Grant]) {
    let decide = |approval: &Approval| {
        let connector = build_identity(&approval.connector);
        Ok(ApprovalUpdate { connector, ttl, grants: grants.to_vec(), grant_ttl: None })
    };
    assert_eq!(store.approve_request(id, &decide).unwrap().unwrap().1.len(), grants.len());
}

fn get_approval(store: &dyn ConsentStore, id: &str) -> Approval {
    store.find_approval(id).unwrap().unwrap().0
}

fn revoke_consent(store: &dyn ConsentStore, target: Option<&str>) -> Vec<String> {
    store.revoke_consent(target).unwrap().into_iter().map(|revocation| revocation.id).collect()
}

pub fn one_time_grant_is_consumed_by_one_of_concurrent_requests(store: &dyn ConsentStore) {
    insert_grant(store, "slack", Scope::Once, None);
    let consumed_count: usize = std::thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(|| count_consumed_grants(store, &build_query("first"))));
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!(consumed_count, 1);
}

pub fn in_flight_grant_is_unlisted_and_revocable(store: &dyn ConsentStore) {
    store.register_session("first").unwrap();
    let ids = [(); 2].map(|()| insert_grant(store, "slack", Scope::Once, None));
    assert_eq!(count_consumed_grants(store, &build_query("first")), 2);
    assert!(list_grant_ids(store).is_empty());
    assert_eq!(store.list_ended_grants(&ids).unwrap(), HashSet::new());
    store.delete_grants(&ids[..1]).unwrap();
    assert_eq!(revoke_consent(store, None), ids[1..]);
    assert_eq!(store.list_ended_grants(&ids).unwrap(), HashSet::from(ids));
}

pub fn session_grant_binds_to_first_session_and_ends_with_it(store: &dyn ConsentStore) {
    store.register_session("first").unwrap();
    let ids = [insert_grant(store, "slack", Scope::Session, None)];
    let counts = ["first", "second", "first"].map(|session| count_consumed_grants(store, &build_query(session)));
    assert_eq!(counts, [1, 0, 1]);
    assert_eq!(list_grant_ids(store), ids);
    store.end_session("first").unwrap();
    assert_eq!(store.list_ended_grants(&ids).unwrap(), HashSet::from(ids));
}

pub fn grants_of_sessions_that_are_not_running_are_deleted(store: &dyn ConsentStore) {
    insert_grant(store, "slack", Scope::Session, None);
    let perpetual_id = insert_grant(store, "slack", Scope::Perpetual, None);
    assert_eq!(count_consumed_grants(store, &build_query("killed")), 2);
    assert_eq!(list_grant_ids(store), [perpetual_id]);
}

pub fn grant_applies_only_to_its_connector_and_destination(store: &dyn ConsentStore) {
    insert_grant(store, "slack", Scope::Once, None);
    assert_eq!(count_consumed_grants(store, &GrantQuery { connector: "github", ..build_query("first") }), 0);
    assert_eq!(count_consumed_grants(store, &GrantQuery { destination: "other", ..build_query("first") }), 0);
    assert!(store.consume_grants(&build_query("first"), &|_| Vec::new()).unwrap().is_empty());
    assert_eq!(count_consumed_grants(store, &build_query("first")), 1);
}

pub fn records_expire_after_their_ttl(store: &dyn ConsentStore) {
    insert_grant(store, "slack", Scope::Perpetual, Some(Duration::ZERO));
    insert_grant(store, "slack", Scope::Perpetual, Some(HOUR));
    let [grant] = &store.list_grants().unwrap()[..] else { panic!("expected one grant") };
    assert!((3599..=3601).contains(&grant.expires.unwrap().duration_since(grant.created).as_secs()));
    let id = enqueue_request(store, "slack", "a");
    approve_request(store, &id, Duration::ZERO, &[]);
    assert_eq!(store.poll_approval(&id, "first", LIMITS).unwrap(), Denied(id));
}

pub fn failed_callback_writes_nothing(store: &dyn ConsentStore) {
    let grant = Grant::new("slack", "write", Scope::Once);
    let result = store.insert_grant(grant, &build_identity("slack"), None, &|_| Err(Error::failed("log is full")));
    assert_eq!(result.unwrap_err().message, "log is full");
    assert!(list_grant_ids(store).is_empty());
    let id = enqueue_request(store, "slack", "a");
    assert!(store.approve_request(&id, &|_| Err(Error::failed("log is full"))).is_err());
    assert!(store.is_pending(&id).unwrap());
}

pub fn consuming_a_grant_consumes_the_approval_of_the_same_request(store: &dyn ConsentStore) {
    let ids = ["a", "b"].map(|fingerprint| enqueue_request(store, "slack", fingerprint));
    assert_eq!(count_consumed_grants(store, &build_query("first")), 0);
    assert!(store.is_pending(&ids[0]).unwrap());
    insert_grant(store, "slack", Scope::Once, None);
    assert_eq!(count_consumed_grants(store, &build_query("first")), 1);
    assert_eq!(ids.map(|id| get_approval(store, &id).state), [ApprovalState::Consumed, ApprovalState::Pending]);
}

pub fn repeated_request_shares_one_approval(store: &dyn ConsentStore) {
    store.register_session("first").unwrap();
    let id = enqueue_request(store, "slack", "a");
    let repeat_request = || {
        assert_eq!(submit_request(store, "slack", "a", "second"), Pending(id.clone()));
        let approval = get_approval(store, &id);
        (approval.request_count, approval.session, approval.session_running)
    };
    assert_eq!(repeat_request(), (2, "first".into(), true));
    assert_eq!(store.poll_approval(&id, "first", LIMITS).unwrap(), Pending(id.clone()));
    store.end_session("first").unwrap();
    assert_eq!(repeat_request(), (3, "second".into(), false));
}

pub fn approval_is_consumed_once(store: &dyn ConsentStore) {
    store.register_session("first").unwrap();
    let id = enqueue_request(store, "slack", "a");
    approve_request(store, &id, HOUR, &[]);
    assert_eq!(submit_request(store, "slack", "a", "first"), Consumed(id.clone()));
    let Enqueued(copy_id) = store.poll_approval(&id, "second", LIMITS).unwrap() else { panic!("expected Enqueued") };
    let (copy, body) = store.find_approval(&copy_id).unwrap().unwrap();
    assert_eq!((copy.state, &*copy.session, &*body), (ApprovalState::Pending, "second", &b"\xffbody"[..]));
    assert_eq!(count_consumed_grants(store, &build_query("first")), 0);
    assert_eq!(revoke_consent(store, None), [id]);
}

pub fn queue_limits_apply_per_connector_and_in_total(store: &dyn ConsentStore) {
    let mut expected_ids = vec![enqueue_request(store, "slack", "a"), enqueue_request(store, "slack", "b")];
    assert_eq!(submit_request(store, "slack", "c", "first"), QueueFull);
    expected_ids.push(enqueue_request(store, "github", "d"));
    assert_eq!(submit_request(store, "github", "e", "first"), QueueFull);
    let pending_ids: Vec<_> = store.list_pending_approvals().unwrap().into_iter().map(|approval| approval.id).collect();
    assert_eq!(pending_ids, expected_ids);
}

pub fn denial_deletes_the_grants_of_the_approval(store: &dyn ConsentStore) {
    let unrelated_id = insert_grant(store, "slack", Scope::Perpetual, None);
    let id = enqueue_request(store, "slack", "a");
    let grant = Grant { operation: Some("post".into()), ..Grant::new("slack", "write", Scope::Perpetual) };
    approve_request(store, &id, HOUR, &[grant]);
    assert_eq!(store.deny_request(&id, HOUR).unwrap().unwrap().state, ApprovalState::Approved);
    assert_eq!(list_grant_ids(store), [unrelated_id]);
    assert_eq!(submit_request(store, "slack", "a", "first"), Denied(id));
}

pub fn denial_leaves_a_consumed_approval_unchanged(store: &dyn ConsentStore) {
    let id = enqueue_request(store, "slack", "a");
    approve_request(store, &id, HOUR, &[]);
    assert_eq!(store.poll_approval(&id, "first", LIMITS).unwrap(), Consumed(id.clone()));
    store.deny_request(&id, HOUR).unwrap();
    assert_eq!(get_approval(store, &id).state, ApprovalState::Consumed);
    assert!(store.deny_request("unknown", HOUR).unwrap().is_none());
}

pub fn revocation_selects_by_id_or_connector(store: &dyn ConsentStore) {
    let [slack_id, first_id, second_id] =
        ["slack", "github", "github"].map(|connector| insert_grant(store, connector, Scope::Perpetual, None));
    let [approved_id, pending_id] = ["a", "b"].map(|fingerprint| enqueue_request(store, "slack", fingerprint));
    approve_request(store, &approved_id, HOUR, &[]);
    assert_eq!(revoke_consent(store, Some("slack")), [slack_id, approved_id]);
    assert_eq!(revoke_consent(store, Some(&first_id)), [first_id]);
    assert_eq!(revoke_consent(store, None), [second_id]);
    assert!(store.is_pending(&pending_id).unwrap());
}

pub fn changed_connector_loses_its_consent(store: &dyn ConsentStore) {
    let [unchanged_id, ..] =
        ["unchanged", "moved", "proxied", "removed"].map(|name| insert_grant(store, name, Scope::Perpetual, None));
    let approval_ids = [("proxied", "a"), ("proxied", "b"), ("moved", "c")]
        .map(|(connector, fingerprint)| enqueue_request(store, connector, fingerprint));
    approve_request(store, &approval_ids[1], HOUR, &[]);
    let moved = ConnectorIdentity { destination: "other".into(), ..build_identity("moved") };
    let proxied = ConnectorIdentity { network: "other".into(), ..build_identity("proxied") };
    store.retain_connectors(&[build_identity("unchanged"), moved, proxied]).unwrap();
    assert_eq!(list_grant_ids(store), [unchanged_id]);
    // An approval is bound to a network only when it is approved.
    assert_eq!(approval_ids.map(|id| store.find_approval(&id).unwrap().is_some()), [true, false, false]);
}

pub fn rate_limit_counts_only_consumed_uses(store: &dyn ConsentStore) {
    let rate = Rate { count: 2, per: Period(HOUR) };
    for _ in 0..2 {
        assert_eq!(store.check_rate_limit("slack", rate).unwrap(), None);
        assert_eq!(store.consume_rate_limit("slack", rate).unwrap(), None);
    }
    for delay in [store.check_rate_limit("slack", rate), store.consume_rate_limit("slack", rate)] {
        assert!((HOUR / 2..=HOUR).contains(&delay.unwrap().unwrap()));
    }
    assert_eq!(store.consume_rate_limit("github", rate).unwrap(), None);
    assert_eq!(store.consume_rate_limit("slack", Rate { per: Period::seconds(0), ..rate }).unwrap(), None);
}

pub fn group_shares_a_pending_or_denied_approval_but_not_an_approved_one(store: &dyn ConsentStore) {
    let enqueue_member = |fingerprint| {
        let approval = NewApproval {
            fingerprint,
            prefix_fingerprint: "group",
            connector: "slack",
            destination: "destination",
            session: "first",
            request: &RequestSummary::default(),
            body: b"",
            is_grouped: true,
        };
        store.enqueue_approval(&approval, LIMITS).unwrap()
    };
    let Enqueued(first_id) = enqueue_member("a") else { panic!("expected a new approval for a") };
    assert_eq!(enqueue_member("b"), Pending(first_id.clone()));
    approve_request(store, &first_id, HOUR, &[]);
    let Enqueued(second_id) = enqueue_member("b") else { panic!("expected a new approval for b") };
    assert_eq!(enqueue_member("a"), Consumed(first_id));
    store.deny_request(&second_id, HOUR).unwrap();
    assert_eq!(enqueue_member("c"), Denied(second_id));
}

pub fn deleted_approval_is_not_pending(store: &dyn ConsentStore) {
    let ids = ["a", "b"].map(|fingerprint| enqueue_request(store, "slack", fingerprint));
    store.delete_approval(&ids[0]).unwrap();
    assert_eq!(ids.map(|id| store.is_pending(&id).unwrap()), [false, true]);
}

pub fn changed_tool_stays_marked_until_its_digest_is_accepted(store: &dyn ConsentStore) {
    let server = super::tool::ToolServer { connector: "tracker".into(), destination: "d".into() };
    let marks = ["1", "1", "2", "1"].map(|digest| {
        store.record_tool_definitions(&server, &[("a".into(), digest.into())]).unwrap();
        store.find_changed_tool(&server, "a").unwrap()
    });
    assert_eq!(marks, [None, None, Some("2".into()), Some("1".into())]);
    let marks = ["2", "1"].map(|digest| {
        store.accept_tool_definition(&server, "a", digest).unwrap();
        store.find_changed_tool(&server, "a").unwrap()
    });
    assert_eq!(marks, [Some("1".into()), None]);
    store.retain_connectors(&[]).unwrap();
    store.record_tool_definitions(&server, &[("a".into(), "3".into())]).unwrap();
    assert_eq!(store.find_changed_tool(&server, "a").unwrap(), None);
}
