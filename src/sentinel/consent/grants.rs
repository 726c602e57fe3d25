//! Which grants cover a request, and which grants an approval creates.

use super::request::get_repeatable_name;
use crate::error::{Error, Result};
use crate::protocol::Operation;
use crate::store::consent::{Approval, Grant, OperationSummary, Scope};
use crate::text::clip;

/// The prefix of the `operation` of a grant that keeps one WebSocket open and allows no request.
const SOCKET_PREFIX: &str = "on the open WebSocket ";

pub fn build_socket_grant(connector: &str, class: &str, session: &str, path: &str) -> Grant {
    let operation = Some(format!("{SOCKET_PREFIX}{}", clip(path, 200)));
    Grant { session: Some(session.to_owned()), operation, ..Grant::new(connector, class, Scope::Session) }
}

pub fn covers_operation(grant: &Grant, operation: &Operation) -> bool {
    let matches_name =
        |name: &str| !name.starts_with(SOCKET_PREFIX) && get_repeatable_name(operation).as_deref() == Some(name);
    grant.class == operation.class.as_str()
        && operation.changed_definition.is_none()
        && grant.only.as_ref().is_none_or(|pattern| pattern.matches_all_forms(&operation.subject()))
        && grant.operation.as_deref().is_none_or(matches_name)
}

/// Selects grants that together cover every operation. The result is empty if an operation isn't covered.
pub fn select_grants<T>(mut candidates: Vec<Grant>, operations: &[T], covers: fn(&Grant, &T) -> bool) -> Vec<Grant> {
    // Reusable grants come first, and within a scope the narrowest.
    candidates.sort_by_key(|grant| (grant.scope, grant.session.is_none(), grant.only.is_none()));
    let mut selected = Vec::new();
    for operation in operations {
        if !selected.iter().any(|grant| covers(grant, operation)) {
            let Some(index) = candidates.iter().position(|grant| covers(grant, operation)) else { return Vec::new() };
            selected.push(candidates.remove(index));
        }
    }
    selected
}

/// One grant for each distinct operation of `approval`, and none for `Scope::Once`.
pub fn build_operation_grants(approval: &Approval, scope: Scope) -> Result<Vec<Grant>> {
    let id = &approval.id;
    if scope == Scope::Once {
        return Ok(Vec::new());
    }
    if !approval.is_repeatable() {
        return Err(Error::failed(format!("muse can't name everything that {id} does, so it can't approve its like"))
            .help(format!("`muse approve {id}` approves this one request")));
    }
    if scope == Scope::Session && !approval.session_running {
        return Err(Error::failed(format!("the session that asked for {id} has ended"))
            .help(format!("run `muse approve {id}` for this one request, or add `--ttl 1h` for its operation")));
    }
    let mut grants: Vec<Grant> = Vec::new();
    for OperationSummary { class, name, .. } in &approval.request.operations {
        if !grants.iter().any(|grant| grant.operation.as_ref() == Some(name) && grant.class == *class) {
            let session = (scope == Scope::Session).then(|| approval.session.clone());
            grants.push(Grant {
                session,
                operation: Some(name.clone()),
                ..Grant::new(&approval.connector, class, scope)
            });
        }
    }
    Ok(grants)
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::store::consent::{ApprovalState, RequestSummary};

    fn select_scopes(classes: &[&str]) -> Vec<Scope> {
        let candidates = [("write", Scope::Once), ("write", Scope::Perpetual), ("read", Scope::Once)];
        let candidates = candidates.map(|(class, scope)| Grant::new("slack", class, scope));
        let selected = select_grants(candidates.into(), classes, |grant, class| grant.class == *class);
        selected.iter().map(|grant| grant.scope).collect()
    }

    fn build_approval(names: &[&str], repeatable: bool, session_running: bool) -> Approval {
        let operations = names.iter().map(|&name| OperationSummary {
            class: "write".into(),
            name: name.into(),
            repeatable,
            rule: None,
        });
        Approval {
            id: "0a1b2c3d".into(),
            state: ApprovalState::Pending,
            time: Timestamp::UNIX_EPOCH,
            expires: Timestamp::MAX,
            connector: "slack".into(),
            session: "first".into(),
            session_running,
            request_count: 1,
            request: RequestSummary { operations: operations.collect(), ..RequestSummary::default() },
            destination: String::new(),
        }
    }

    #[test]
    fn selection_prefers_reusable_grants_and_covers_all_operations_or_none() {
        assert_eq!(select_scopes(&["write", "read", "write"]), [Scope::Perpetual, Scope::Once]);
        assert_eq!(select_scopes(&["write", "uncovered"]), []);
    }

    #[test]
    fn approval_creates_one_grant_per_distinct_operation() {
        let grants = build_operation_grants(&build_approval(&["post", "edit", "post"], true, true), Scope::Session);
        let grants = grants.unwrap();
        assert_eq!(grants.iter().map(Grant::describe_coverage).collect::<Vec<_>>(), ["write post", "write edit"]);
        assert_eq!(grants[0].session.as_deref(), Some("first"));
    }

    #[test]
    fn approval_creates_no_grant_for_an_unparsed_request_or_an_ended_session() {
        let count_grants = |repeatable, scope| {
            build_operation_grants(&build_approval(&["post"], repeatable, false), scope).ok().map(|grants| grants.len())
        };
        assert_eq!(count_grants(false, Scope::Once), Some(0));
        assert_eq!(count_grants(false, Scope::Perpetual), None);
        assert_eq!(count_grants(true, Scope::Session), None);
        assert_eq!(count_grants(true, Scope::Perpetual), Some(1));
    }
}
