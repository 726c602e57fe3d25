//! Names an operation from its kind's `operations` table.

use std::cmp::Reverse;

use super::operation::Operation;
use super::request::{Request, matches_any_form};
use crate::catalog::Class;
use crate::pattern::Pattern;

/// Gives `operation` the name of the most literal pattern that matches it, as a router would choose.
///
/// If a server could read the path in several ways, it stays unnamed, and a named copy is added for each pattern that
/// may match. A deny rule for any of them then applies, and no allow rule for a name is enough.
pub(super) fn name_operation(request: &Request, operation: Operation) -> Vec<Operation> {
    if operation.name.is_some() || operation.opaque {
        return vec![operation];
    }
    let subject = operation.subject();
    let table = &request.connector.kind.operations;
    let candidates: Vec<_> = table.iter().filter(|(_, pattern)| pattern.matches_any_form(&subject)).collect();
    let copy_with_name = |name: &String| {
        let (mut named, connector) = (Operation { name: Some(name.clone()), ..operation.clone() }, request.connector);
        // `writes` and the connector's `reads` may use the name too.
        if connector.policy.reads.matches_all_forms(&named.subject()) {
            named.class = Class::Read;
        } else if matches_any_form(&connector.kind.writes, &named.subject()) {
            named.class = Class::Write;
        }
        named
    };
    let Some(best_rank) = candidates.iter().map(|(_, pattern)| rank_pattern(pattern)).max() else {
        return vec![operation];
    };
    let (best, _): (Vec<_>, Vec<_>) = candidates.iter().partition(|(_, pattern)| rank_pattern(pattern) == best_rank);
    if best.iter().all(|(_, pattern): &&(_, &Pattern)| pattern.matches_all_forms(&subject)) {
        return best.iter().map(|(name, _)| copy_with_name(name)).collect();
    }
    candidates.iter().map(|(name, _)| copy_with_name(name)).chain([operation.clone()]).collect()
}

/// Orders patterns segment by segment: a literal, then a partial wildcard, then `*`.
fn rank_pattern(pattern: &Pattern) -> Vec<Reverse<(bool, bool)>> {
    let path = pattern.get_request_target().map_or("", |(_, path)| path);
    path.split('/')
        .map(|segment| Reverse((segment.contains('*'), segment.starts_with('*') && segment.len() <= 2)))
        .collect()
}
