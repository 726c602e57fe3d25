//! Finds `SERVICE:Action` rules that can never match.

use crate::catalog::aws::{Service, ServiceOperation};
use crate::pattern::{Fields, Pattern, Subject};

/// A name within this edit distance of a known operation is a misspelling, and not a newer operation.
const MAX_TYPO_DISTANCE: usize = 2;

/// `name` is `rule` without its conditions. `services` are the connector's.
pub fn find_rule_problem(services: &[&'static Service], rule: &Pattern, name: &str) -> Option<String> {
    let (pattern, no_fields) = (name.parse::<Pattern>().ok()?, Fields::default());
    let mut matches = Vec::new();
    for service in services {
        let is_match = |operation: &&ServiceOperation| {
            let label = format!("{}:{}", service.name, operation.name);
            pattern
                .matches_all_forms(&Subject::new("*", "/", Some(&label), &no_fields).with_alias(operation.iam_action))
        };
        matches.extend(service.list_operations().filter(is_match).map(|operation| (service, operation)));
    }
    if matches.is_empty() {
        return describe_unknown_name(services, name);
    }
    let has_field = |field: &&str| {
        matches.iter().any(|(service, operation)| {
            !service.is_s3()
                || ["bucket", "key"].contains(field)
                || operation.list_query_keys().any(|key| key == *field)
        })
    };
    let field = rule.list_condition_roots().find(|field| !has_field(field))?;
    Some(format!("this operation has no field `{field}`; write `bucket`, `key` or one of its query parameters"))
}

fn describe_unknown_name(services: &[&'static Service], name: &str) -> Option<String> {
    let Some((service_name, action)) = name.split_once(':') else {
        return Some("write `SERVICE:Action`, as in `s3:PutObject`".into());
    };
    let Some(service) = services.iter().find(|service| service.name == service_name) else {
        let names: Vec<_> = services.iter().map(|service| service.name).collect();
        return Some(format!("this connector's `services` are {}, and none has such an operation", names.join(", ")));
    };
    let get_distance = |known: &str| strsim::damerau_levenshtein(&known.to_lowercase(), &action.to_lowercase());
    let nearest = service.list_operations().map(|operation| operation.name).min_by_key(|known| get_distance(known))?;
    if get_distance(nearest) <= MAX_TYPO_DISTANCE {
        return Some(format!("{service_name} has no such operation; did you mean `{service_name}:{nearest}`?"));
    }
    // An RPC request names its operation, so a rule can match one that is newer than the catalog.
    let can_match = service.apis.iter().any(|api| !api.is_rest())
        && action.starts_with(|c: char| c.is_ascii_uppercase())
        && action.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (!can_match).then(|| format!("{service_name} has no such operation; write its name as in the API reference"))
}
