//! The narrowest rule that makes an approval unnecessary from now on.

use super::host::is_host_approval;
use crate::config::{AllowEntry, AllowList, Verdict};
use crate::connector::Connector;
use crate::pattern::Pattern;
use crate::protocol::{Class, Operation};
use crate::store::consent::Approval;

/// The operation's name, and a condition for each field that the kind identifies a recipient by.
///
/// `None` if no literal pattern matches the operation, or if an `allow` rule wouldn't change its verdict.
pub(super) fn build_narrowest_rule(connector: &Connector, operation: &Operation) -> Option<String> {
    let (policy, subject) = (&connector.policy, operation.subject());
    let default_verdict = if operation.class == Class::Read { policy.read } else { policy.write };
    let has_rule = policy.ask.iter().any(|rule| rule.matches_any_form(&subject))
        || policy.allow.iter().any(|rule| rule.matches_all_forms(&subject));
    if operation.opaque || operation.changed_definition.is_some() || has_rule || default_verdict != Verdict::Ask {
        return None;
    }
    let mut text = operation.label().into_owned();
    for field in connector.kind.id_fields.keys().filter(|field| operation.fields.may_contain(field)) {
        text += &format!(" {field}={}", operation.fields.sure(field)?.replace('%', "%25").replace(' ', "%20"));
    }
    let entry = AllowEntry { list: AllowList::Connector(connector.name.clone()), text };
    let pattern: Pattern = entry.text.parse().ok()?;
    let is_valid = pattern.matches_all_forms(&subject) && connector.validate_grant(&pattern, None).is_ok();
    (is_valid && entry.is_literal()).then_some(entry.text)
}

/// What approving `approval` for always adds to the config. `None` unless each of its operations has a rule.
pub fn list_allow_entries(approval: &Approval) -> Option<Vec<AllowEntry>> {
    let list =
        if is_host_approval(approval) { AllowList::Read } else { AllowList::Connector(approval.connector.clone()) };
    let rules = approval.request.operations.iter().map(|operation| operation.rule.clone());
    let mut entries: Vec<_> =
        rules.map(|text| Some(AllowEntry { list: list.clone(), text: text? })).collect::<Option<_>>()?;
    entries.dedup();
    (approval.is_repeatable() && !entries.is_empty()).then_some(entries)
}
