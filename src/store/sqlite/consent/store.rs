//! [`ConsentStore`] on `state.db`: the transaction and the durability of each method.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::Connection;

use super::transaction::Durability::{self, Full, Relaxed};
use super::transaction::Transaction;
use super::{approvals, grants, rate_limits, revocation, tools};
use crate::config::Rate;
use crate::error::Result;
use crate::fs::LivenessLock;
use crate::store::consent::{
    Approval, ApprovalStatus, ApprovalUpdate, ConnectorIdentity, ConsentStore, Grant, GrantQuery, NewApproval,
    QueueLimits, Revocation, ToolServer,
};
use crate::store::sqlite::database;
use crate::sync::lock;

/// The store connects on its first transaction, so a session that needs no consent never opens the database.
pub fn open_consent_store(state_directory: &Path) -> Box<dyn ConsentStore> {
    Box::new(SqliteConsentStore {
        state_directory: state_directory.to_owned(),
        connection: Mutex::default(),
        session_locks: Mutex::default(),
    })
}

struct SqliteConsentStore {
    state_directory: PathBuf,
    connection: Mutex<Option<Connection>>,
    session_locks: Mutex<HashMap<String, LivenessLock>>,
}

impl SqliteConsentStore {
    fn run_transaction<T>(&self, durability: Durability, body: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut guard = lock(&self.connection);
        let connection = match &mut *guard {
            Some(connection) => connection,
            unopened => unopened.insert(database::open_database(&self.state_directory)?),
        };
        let transaction = Transaction::begin(connection, &self.state_directory, durability)?;
        let result = body(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }
}

impl ConsentStore for SqliteConsentStore {
    fn register_session(&self, session: &str) -> Result<()> {
        self.run_transaction(Relaxed, |transaction| {
            if let Entry::Vacant(entry) = lock(&self.session_locks).entry(session.to_owned()) {
                entry.insert(transaction.lock_session(session)?);
            }
            Ok(())
        })
    }

    fn end_session(&self, session: &str) -> Result<()> {
        let result = self.run_transaction(Relaxed, |transaction| grants::delete_session_grants(transaction, session));
        lock(&self.session_locks).remove(session);
        result
    }

    fn insert_grant(
        &self,
        grant: Grant,
        connector: &ConnectorIdentity,
        ttl: Option<Duration>,
        before_commit: &dyn Fn(&Grant) -> Result<()>,
    ) -> Result<Grant> {
        // A power failure ends the session that a grant is bound to.
        let durability = if grant.session.is_some() { Relaxed } else { Full };
        self.run_transaction(durability, |transaction| {
            let grant = grants::insert_grant(transaction, grant, connector, ttl)?;
            before_commit(&grant)?;
            Ok(grant)
        })
    }

    fn list_grants(&self) -> Result<Vec<Grant>> {
        self.run_transaction(Relaxed, |transaction| {
            grants::delete_orphaned_grants(transaction)?;
            grants::list_grants(transaction)
        })
    }

    fn consume_grants(&self, query: &GrantQuery, select: &dyn Fn(Vec<Grant>) -> Vec<Grant>) -> Result<Vec<Grant>> {
        self.run_transaction(Full, |transaction| {
            let selected = select(grants::list_usable_grants(transaction, query)?);
            for grant in &selected {
                grants::consume_grant(transaction, grant, query.session)?;
            }
            if !selected.is_empty() {
                approvals::consume_superseded_approvals(transaction, query)?;
            }
            Ok(selected)
        })
    }

    fn delete_grants(&self, ids: &[String]) -> Result<()> {
        self.run_transaction(Relaxed, |transaction| grants::delete_grants(transaction, ids))
    }

    fn list_ended_grants(&self, ids: &[String]) -> Result<HashSet<String>> {
        self.run_transaction(Relaxed, |transaction| grants::list_missing_ids(transaction, ids)).map(HashSet::from_iter)
    }

    fn enqueue_approval(&self, approval: &NewApproval, limits: QueueLimits) -> Result<ApprovalStatus> {
        self.run_transaction(Full, |transaction| approvals::enqueue_approval(transaction, approval, limits))
    }

    fn poll_approval(&self, id: &str, session: &str, limits: QueueLimits) -> Result<ApprovalStatus> {
        self.run_transaction(Full, |transaction| approvals::poll_approval(transaction, id, session, limits))
    }

    fn list_pending_approvals(&self) -> Result<Vec<Approval>> {
        self.run_transaction(Relaxed, approvals::list_pending_approvals)
    }

    fn is_pending(&self, id: &str) -> Result<bool> {
        self.run_transaction(Relaxed, |transaction| approvals::is_pending(transaction, id))
    }

    fn find_approval(&self, id: &str) -> Result<Option<(Approval, Vec<u8>)>> {
        self.run_transaction(Relaxed, |transaction| {
            Ok(approvals::find_approval(transaction, id)?.zip(approvals::find_body(transaction, id)?))
        })
    }

    fn approve_request(
        &self,
        id: &str,
        decide: &dyn Fn(&Approval) -> Result<ApprovalUpdate>,
    ) -> Result<Option<(Approval, Vec<Grant>)>> {
        self.run_transaction(Full, |transaction| {
            let Some(approval) = approvals::find_approval(transaction, id)? else { return Ok(None) };
            let grants = approvals::approve_request(transaction, id, decide(&approval)?)?;
            Ok(Some((approval, grants)))
        })
    }

    fn deny_request(&self, id: &str, ttl: Duration) -> Result<Option<Approval>> {
        self.run_transaction(Full, |transaction| {
            let Some(approval) = approvals::find_approval(transaction, id)? else { return Ok(None) };
            approvals::deny_request(transaction, &approval, ttl)?;
            Ok(Some(approval))
        })
    }

    fn delete_approval(&self, id: &str) -> Result<()> {
        self.run_transaction(Relaxed, |transaction| approvals::delete_approval(transaction, id))
    }

    fn revoke_consent(&self, target: Option<&str>) -> Result<Vec<Revocation>> {
        self.run_transaction(Full, |transaction| {
            grants::delete_orphaned_grants(transaction)?;
            revocation::revoke_consent(transaction, target)
        })
    }

    fn retain_connectors(&self, connectors: &[ConnectorIdentity]) -> Result<()> {
        self.run_transaction(Full, |transaction| {
            tools::retain_connectors(transaction, connectors)?;
            revocation::retain_connectors(transaction, connectors)
        })
    }

    fn record_tool_definitions(&self, server: &ToolServer, tools: &[(String, String)]) -> Result<()> {
        self.run_transaction(Full, |transaction| tools::record_tool_definitions(transaction, server, tools))
    }

    fn find_changed_tool(&self, server: &ToolServer, name: &str) -> Result<Option<String>> {
        self.run_transaction(Relaxed, |transaction| tools::find_changed_tool(transaction, server, name))
    }

    fn accept_tool_definition(&self, server: &ToolServer, name: &str, digest: &str) -> Result<()> {
        self.run_transaction(Full, |transaction| tools::accept_tool_definition(transaction, server, name, digest))
    }

    fn check_rate_limit(&self, key: &str, rate: Rate) -> Result<Option<Duration>> {
        self.run_transaction(Relaxed, |transaction| rate_limits::check_rate_limit(transaction, key, rate))
    }

    fn consume_rate_limit(&self, key: &str, rate: Rate) -> Result<Option<Duration>> {
        self.run_transaction(Relaxed, |transaction| rate_limits::consume_rate_limit(transaction, key, rate))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::consent::Scope;
    use crate::store::consent::contract::define_contract_tests;

    fn run_with_store(test: fn(&dyn ConsentStore)) {
        let directory = tempfile::tempdir().unwrap();
        test(&*open_consent_store(directory.path()));
    }

    define_contract_tests!(run_with_store);

    #[test]
    fn opening_creates_no_file() {
        let directory = tempfile::tempdir().unwrap();
        let _store = open_consent_store(directory.path());
        assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 0);
    }

    #[test]
    fn session_runs_until_its_store_is_dropped() {
        let directory = tempfile::tempdir().unwrap();
        let [session_store, admin_store] = [(); 2].map(|()| open_consent_store(directory.path()));
        session_store.register_session("first").unwrap();
        let grant = Grant { session: Some("first".into()), ..Grant::new("slack", "write", Scope::Session) };
        let connector = ConnectorIdentity { name: "slack".into(), destination: "d".into(), network: "n".into() };
        session_store.insert_grant(grant, &connector, None, &|_| Ok(())).unwrap();
        assert_eq!(admin_store.list_grants().unwrap().len(), 1);
        drop(session_store);
        assert_eq!(admin_store.list_grants().unwrap().len(), 0);
    }
}
