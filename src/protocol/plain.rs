//! Classifies a request whose method and path say what it does.

use http::Method;

use super::content::{self, parse_fields};
use super::inspector::Inspector;
use super::operation::Operation;
use super::request::{Body, Request, is_safe_method, is_upgrade, matches_all_forms, matches_any_form};
use crate::catalog::Class;
use crate::pattern::{Fields, Subject};

pub(super) fn classify_plain(inspector: &dyn Inspector, request: &Request, body: Body) -> Operation {
    let connector = request.connector;
    let kind = &connector.kind;
    let mut operation = Operation::new(request);
    if needs_fields(inspector, request) {
        operation.fields = parse_fields(request, body);
    }
    if inspector.is_rpc() {
        // Every HTTP method runs the operation, so a rule must not depend on which was used.
        operation.method = Method::POST.to_string();
        operation.name = inspector.get_operation_name(request);
        operation.opaque = operation.name.is_none();
    }
    let subject = operation.subject();
    let is_known_read = match is_upgrade(request) {
        true => matches_all_forms(&kind.sockets, &subject),
        false => inspector.is_known_read(request, &operation),
    };
    let acts = if may_act(request) { content::acts(request, body) } else { Some(false) };
    let only_reads = is_known_read && acts == Some(false) && !matches_any_form(&kind.writes, &subject);
    let only_reads = only_reads || connector.policy.reads.matches_all_forms(&subject);
    operation.opaque |= acts.is_none() && !only_reads;
    operation.class = Class::read_if(only_reads && !operation.opaque);
    operation
}

/// Whether a pattern with conditions could apply to the request.
pub fn needs_fields(inspector: &dyn Inspector, request: &Request) -> bool {
    if inspector.supplies_fields() {
        return true;
    }
    let Request { connector, .. } = request;
    let kind = &connector.kind;
    let rule_sets = [&connector.policy.allow, &connector.policy.ask, &connector.policy.deny, &connector.policy.reads];
    let exceptions = connector.policy.layers.iter().flat_map(|layer| &layer.allow).chain(&kind.mints_except);
    let mut conditional =
        exceptions.chain(&kind.writes).chain(&kind.mints).filter(|rule| rule.has_conditions()).peekable();
    if conditional.peek().is_none() && !rule_sets.iter().any(|rules| rules.has_conditions()) {
        return false;
    }
    let (name, none) = (inspector.get_operation_name(request), Fields::default());
    let subject = Subject::new(request.method.as_str(), request.path, name.as_deref(), &none);
    let has_other_names = kind.inference.is_some() || !kind.operations.is_empty();
    // Whatever the method, since an override may name any.
    conditional.any(|rule| rule.concerns(&subject) || (rule.is_named() && has_other_names))
        || rule_sets.iter().any(|rules| {
            rules.list_candidates(&subject).any(|rule| rule.has_conditions() && rule.concerns(&subject))
                || (has_other_names && rules.has_named_conditions())
        })
}

pub(super) fn speaks_graphql(request: &Request) -> bool {
    request.matches_any_pattern(&request.connector.policy.graphql)
}

/// Whether it is a read that its body could turn into a write.
pub(super) fn may_act(request: &Request) -> bool {
    let kind = &request.connector.kind;
    !kind.acting_fields.is_empty() && !is_safe_method(request.method) && request.matches_any_pattern(&kind.reads)
}
