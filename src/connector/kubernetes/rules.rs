//! The syntax of `VERB:RESOURCE` rules, and the verbs that have the same effect.

use crate::pattern::{Fields, Pattern, Subject};

const VERBS: [&str; 8] = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];
const FIELDS: [&str; 3] = ["namespace", "name", "group"];
/// A verb, and another that can do all that it does.
const EQUIVALENT_VERBS: [(&str, &str); 7] = [
    ("get", "list"),
    ("get", "watch"),
    ("list", "watch"),
    ("watch", "list"),
    ("update", "patch"),
    ("patch", "update"),
    ("delete", "deletecollection"),
];
/// kubectl's short names and singular forms, which no request path contains.
const KUBECTL_ALIASES: &str = "po pod deploy deployment svc service cm configmap secret ns namespace no node sa \
    serviceaccount rs replicaset sts statefulset ds daemonset job cj cronjob ing ingress pv persistentvolume pvc \
    persistentvolumeclaim role rolebinding clusterrole clusterrolebinding crd crds hpa netpol networkpolicy event";

/// The further rules that an `ask` or `deny` rule implies: `delete:pods` also stops `deletecollection:pods`.
pub fn list_equivalent_rules(rule: &Pattern) -> Vec<Pattern> {
    let Some((verb, rest)) = rule.as_str().split_once(':') else { return Vec::new() };
    let equivalents = EQUIVALENT_VERBS.iter().filter(|(own, _)| *own == verb);
    equivalents.filter_map(|(_, other)| format!("{other}:{rest}").parse().ok()).collect()
}

/// Why no operation has a name that matches `name_glob`.
pub fn find_name_problem(name_glob: &str) -> Option<String> {
    if matches!(name_glob, "*" | "**") {
        return None;
    }
    let Some((verb_glob, resource)) = name_glob.split_once(':') else {
        return Some("write `VERB:RESOURCE`, as in `list:pods` or `create:pods/exec`".into());
    };
    let matches_verb = |verb: &str| {
        let (pattern, name) = (format!("{verb_glob}:").parse::<Pattern>(), format!("{verb}:"));
        pattern.is_ok_and(|it| it.matches_all_forms(&Subject::new("GET", "/", Some(&name), &Fields::default())))
    };
    let segments: Vec<_> = resource.split('/').collect();
    let is_segment = |segment: &&str| {
        !segment.is_empty() && segment.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'*'))
    };
    if !VERBS.into_iter().any(matches_verb) {
        Some(format!("`{verb_glob}` is not a verb; write {} or `*`", VERBS.join(", ")))
    } else if segments.len() > 2
        || !segments.iter().all(is_segment)
        || KUBECTL_ALIASES.split(' ').any(|alias| alias == segments[0])
    {
        Some(
            "write the resource's plural name in lower case and without its group, as in `get:deployments group=apps`"
                .into(),
        )
    } else if matches!(segments[..], [_, "exec" | "attach" | "portforward"]) && !matches_verb("create") {
        Some(format!("every request for that subresource has the verb `create`; write `create:{resource}`"))
    } else {
        None
    }
}

pub fn find_field_problem(rule: &Pattern) -> Option<String> {
    rule.as_str().split(' ').skip(if rule.is_named() { 1 } else { 2 }).find_map(|condition| {
        match condition.split_once('=')? {
            ("group", "") => Some("the API group of pods and services is written `group=core`".into()),
            (field, _) if FIELDS.contains(&field) => None,
            (field, _) => Some(format!("a Kubernetes operation has no field `{field}`; use {}", FIELDS.join(", "))),
        }
    })
}
