//! The scopes that a connector's policy can make use of.

use std::collections::BTreeSet;

use super::Connector;
use crate::catalog::OAuth;
use crate::config::Verdict;
use crate::pattern::{Fields, Glob, Pattern, Subject};

/// A request that is asked about counts too, since a person may approve it.
pub fn list_scopes(connector: &Connector) -> Vec<String> {
    let (Some(oauth), policy) = (&connector.kind.oauth, &connector.policy) else { return Vec::new() };
    let allowed_reads = policy.reads.iter().filter(|_| policy.read != Verdict::Deny);
    let rules: Vec<_> = policy.allow.iter().chain(&policy.ask).chain(allowed_reads).collect();
    let extra_scopes = oauth.extra_scopes.iter().filter(|(scope, requests)| {
        requests.iter().any(|request| needs_extra_scope(connector, &rules, scope, request))
    });
    let scopes = list_base_scopes(connector, oauth, &rules).into_iter().chain(extra_scopes.map(|(scope, _)| scope));
    scopes.cloned().collect::<BTreeSet<_>>().into_iter().collect()
}

/// The scopes for the requests that are not in `extra_scopes`.
fn list_base_scopes<'a>(connector: &Connector, oauth: &'a OAuth, rules: &[&Pattern]) -> Vec<&'a String> {
    let is_extra = |rule: &Pattern| oauth.extra_scopes.values().flatten().any(|request| covers_rule(request, rule));
    let (reads, writes): (Vec<&Pattern>, Vec<_>) =
        rules.iter().copied().filter(|rule| !is_extra(rule)).partition(|rule| is_read_rule(connector, rule));
    let find_narrow_scope = |rule| oauth.narrow_scopes.iter().find(|(requests, _)| covers_rule(requests, rule));
    match writes.into_iter().map(|rule| Some(&find_narrow_scope(rule)?.1)).collect::<Option<Vec<_>>>() {
        Some(narrow_scopes) if connector.policy.write == Verdict::Deny => {
            let may_read = connector.policy.read != Verdict::Deny || !reads.is_empty();
            oauth.read_scopes.iter().filter(|_| may_read).chain(narrow_scopes).collect()
        }
        _ => oauth.write_scopes.iter().collect(),
    }
}

/// Whether the policy lets through some of `request`, which is one of the patterns of the extra `scope`.
fn needs_extra_scope(connector: &Connector, rules: &[&Pattern], scope: &str, request: &Pattern) -> bool {
    let is_denied = connector
        .policy
        .deny
        .iter()
        .any(|rule| !rule.has_conditions() && test_as_request(request, |subject| rule.matches_any_form(subject)));
    let is_permitted = match is_read_rule(connector, request) {
        // A wildcard over reads must not obtain a scope that can write.
        true if !scope.ends_with(".readonly") => rules.iter().any(|rule| covers_path(request, rule)),
        true => rules.iter().any(|rule| overlaps_rule(request, rule)),
        false => connector.policy.write == Verdict::Allow || rules.iter().any(|rule| overlaps_rule(request, rule)),
    };
    is_permitted && !is_denied
}

fn is_read_rule(connector: &Connector, rule: &Pattern) -> bool {
    matches!(rule.get_request_target(), Some((Some("GET" | "HEAD" | "OPTIONS"), _)))
        || connector.kind.reads.iter().any(|read| covers_rule(read, rule))
}

/// Calls `test` with the method and path of `pattern`, wildcards included, as a request.
fn test_as_request(pattern: &Pattern, test: impl FnOnce(&Subject) -> bool) -> bool {
    let target = pattern.get_request_target();
    target.is_some_and(|(method, path)| test(&Subject::new(method.unwrap_or("*"), path, None, &Fields::default())))
}

/// Whether `requests` matches every request that `rule` matches.
fn covers_rule(requests: &Pattern, rule: &Pattern) -> bool {
    covers_path(requests, rule) && test_as_request(rule, |subject| requests.matches_all_forms(subject))
}

/// Like [`covers_rule`], for any method.
fn covers_path(requests: &Pattern, rule: &Pattern) -> bool {
    let has_any_depth = |pattern: &Pattern| pattern.get_request_target().is_some_and(|(_, path)| path.contains("**"));
    (has_any_depth(requests) || !has_any_depth(rule)) && test_as_request(rule, |subject| requests.concerns(subject))
}

/// Whether some request matches both `rule` and `requests`, which has a method and no `**`.
fn overlaps_rule(requests: &Pattern, rule: &Pattern) -> bool {
    let Some(((method, path), (rule_method, rule_path))) = requests.get_request_target().zip(rule.get_request_target())
    else {
        return false;
    };
    let [segments, rule_segments] = [path, rule_path].map(|path| path.split('/').collect::<Vec<_>>());
    (rule_method.is_none() || rule_method == method) && overlaps_segments(&segments, &rule_segments)
}

fn overlaps_segments(segments: &[&str], rule_segments: &[&str]) -> bool {
    // `is_reachable[count]`: the rule's segments so far can match the first `count` of `segments`.
    let mut is_reachable: Vec<_> = (0..=segments.len()).map(|count| count == 0).collect();
    for rule_segment in rule_segments {
        let can_reach = |count: usize| match (*rule_segment, count.checked_sub(1)) {
            ("**", _) => is_reachable[..=count].contains(&true),
            (_, Some(last)) => is_reachable[last] && Glob::value(rule_segment).intersects(&Glob::value(segments[last])),
            (_, None) => false,
        };
        is_reachable = (0..=segments.len()).map(can_reach).collect();
    }
    is_reachable[segments.len()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::connector::resolve_connectors;

    #[test]
    fn an_extra_scope_is_requested_only_where_the_policy_lets_its_methods_through() {
        for (kind, policy, expected) in [
            ("gmail", "", "gmail.modify"),
            (
                "gmail",
                "allow = ['POST /users/me/**']\ndeny = ['POST /**/batchDelete', '* /**/settings/**']",
                "gmail.modify",
            ),
            ("gmail", "ask = ['DELETE /**/threads/*']", "https://mail.google.com/ gmail.modify"),
            ("gmail", "write = 'allow'\ndeny = ['* /users/me/settings/**']", "https://mail.google.com/ gmail.modify"),
            (
                "gmail",
                "write = 'deny'\nallow = ['PUT /users/me/settings/vacation']",
                "gmail.readonly gmail.settings.basic",
            ),
            ("gmail", "write = 'deny'\nallow = ['GET /**']", "gmail.readonly"),
            ("google-chat", "write = 'deny'\nread = 'deny'\nallow = ['DELETE /spaces/*']", "chat.delete"),
            (
                "google-chat",
                "write = 'deny'\nread = 'deny'\nallow = ['DELETE /spaces/**']",
                "chat.delete chat.memberships chat.messages chat.spaces",
            ),
            ("drive", "write = 'deny'\nallow = ['GET /files/*']", "drive.readonly"),
            ("sheets", "write = 'deny'\nallow = ['GET /spreadsheets/**']", "spreadsheets.readonly"),
        ] {
            let config = toml::from_str(&format!("[connectors.{kind}]\n{policy}")).unwrap();
            let scopes = list_scopes(&resolve_connectors(&Catalog::load_built_in(), &config).unwrap()[0]);
            assert_eq!(scopes.join(" ").replace("https://www.googleapis.com/auth/", ""), expected, "{policy}");
        }
    }
}
