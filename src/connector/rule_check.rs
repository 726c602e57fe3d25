//! Finds rules that can never match. Such a `deny` would protect nothing, and silently.
//!
//! These checks are not part of parsing a pattern, so a vault that stores such a rule still opens.

use super::policy::strip_base_prefix;
use super::{ConnectorPolicy, Route, aws, kubernetes, mcp_rules};
use crate::catalog::{Class, Inference, Kind, Protocol, ProviderAction, UNKNOWN_TOOL_PREFIX, get_tool_operation_name};
use crate::credential::Scheme;
use crate::error::{Error, Result};
use crate::pattern::{Fields, Pattern, Subject};
use crate::text::closest;

/// IANA's registry without CONNECT, which muse refuses, and the methods of Varnish and HashiCorp Vault.
const METHODS: &str = "GET HEAD OPTIONS POST PUT PATCH DELETE QUERY TRACE ACL BIND CHECKIN CHECKOUT COPY LABEL LINK \
    LOCK MERGE MKACTIVITY MKCALENDAR MKCOL MKREDIRECTREF MKWORKSPACE MOVE ORDERPATCH PROPFIND PROPPATCH REBIND REPORT \
    SEARCH UNBIND UNCHECKOUT UNLINK UNLOCK UPDATE UPDATEREDIRECTREF BAN PURGE LIST SCAN";
const GIT_OPERATIONS: [&str; 4] = ["push", "delete", "fetch", "lfs-upload"];

/// Where a rule is written, which decides how its path is normalized.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RuleUsage {
    Reads,
    Allow,
    AskOrDeny,
    Grant,
}

/// The parts of a connector that decide which rules can match.
pub(super) struct RuleChecker<'a> {
    pub name: &'a str,
    pub kind: &'a Kind,
    pub routes: &'a [Route],
    pub scheme: &'a Scheme,
    pub policy: &'a ConnectorPolicy,
}

impl RuleChecker<'_> {
    pub fn validate_grant(&self, pattern: &Pattern, class: Option<Class>) -> Result<()> {
        let find_class_problem = || {
            let actual = self.infer_class(pattern).filter(|actual| class.is_some_and(|class| class != *actual))?;
            Some(format!("it matches only {0}s; use `muse grant {1} {0}`", actual.as_str(), self.name))
        };
        match self.find_rule_problem(pattern, RuleUsage::Grant).or_else(find_class_problem) {
            Some(problem) => {
                Err(Error::usage(format!("the pattern can't match a request to {}", self.name)).help(problem))
            }
            None => Ok(()),
        }
    }

    pub(super) fn find_rule_problem(&self, rule: &Pattern, usage: RuleUsage) -> Option<String> {
        let rule = &if usage == RuleUsage::Grant { rule.clone() } else { strip_base_prefix(rule, self.kind) };
        if self.routes[0].api.protocol == Protocol::Mcp {
            return mcp_rules::find_rule_problem(rule).or_else(|| find_method_problem(rule));
        }
        let target_problem = match rule.get_request_target() {
            Some((method, path)) => find_method_problem(rule)
                .or_else(|| self.find_prefix_problem(method.unwrap_or("*"), path, usage))
                .or_else(|| self.find_route_problem(rule, method, path)),
            None => self.find_name_problem(rule, usage),
        };
        target_problem.or_else(|| rule.find_condition_problem()).or_else(|| self.find_field_problem(rule))
    }

    fn find_prefix_problem(&self, method: &str, path: &str, usage: RuleUsage) -> Option<String> {
        let first_segment = path.split('/').nth(1).unwrap_or_default();
        let is_own_host = self.routes.iter().any(|route| route.base.origin().authority() == first_segment);
        if is_own_host || matches!(first_segment, "http:" | "https:") {
            return Some(format!("leave out the scheme and the host; write a path below {}", self.routes[0].base));
        }
        if let Scheme::Path(template) = self.scheme
            && template.overlaps_path(path)
        {
            return Some("rules see the path without the `path_template`; write only what follows it".into());
        }
        let strip_prefix = |route: &'_ Route| {
            let prefix = Some(route.base.prefix()).filter(|prefix| !prefix.is_empty())?;
            path.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let matches = self.routes.iter().filter_map(|route| Some((route, strip_prefix(route)?)));
        let (route, rest) = matches.min_by_key(|(_, rest)| rest.len())?;
        let (base, relative_path) = (&route.base, if rest.is_empty() { "/" } else { rest });
        if route.api.protocol == Protocol::GoogleBatch {
            Some("each call in a batch is evaluated by itself; write the rule for the call's method and path".into())
        } else if !overlaps_route(route, relative_path) {
            let paths: Vec<_> = route.api.only.iter().filter_map(|only| Some(only.get_request_target()?.1)).collect();
            Some(format!("below {base} this connector has only {}; write one of those paths", paths.join(", ")))
        } else if usage == RuleUsage::AskOrDeny && !rest.is_empty() {
            // `add_aliases` makes it match.
            None
        } else {
            Some(format!("paths are relative to {base}; write `{method} {relative_path}`"))
        }
    }

    /// A Slack route evaluates every request as a POST, so another method can match only on the kind's other routes.
    fn find_route_problem(&self, rule: &Pattern, method: Option<&str>, path: &str) -> Option<String> {
        let can_match = |route: &Route| match route.api.protocol {
            Protocol::Slack => method.is_none_or(|method| method == "POST"),
            _ => overlaps_route(route, path),
        };
        let name = if rule.is_specific() { path.rsplit('/').next().unwrap_or_default() } else { "chat.postMessage" };
        (!self.routes.iter().any(can_match))
            .then(|| format!("this API ignores the HTTP method; write the API method's name, as in `{name}`"))
    }

    fn find_name_problem(&self, rule: &Pattern, usage: RuleUsage) -> Option<String> {
        let has_protocol = |protocol| self.kind.routes.iter().any(|api| api.protocol == protocol);
        let is_identifier = |word: &str| {
            !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'*'))
        };
        let name = get_name(rule);
        if *self.scheme == Scheme::SigV4 {
            let endpoints = self.routes.iter().filter_map(|route| route.aws.as_ref());
            let services: Vec<_> = endpoints.flat_map(|endpoint| endpoint.services.iter().copied()).collect();
            return aws::find_rule_problem(&services, rule, name);
        }
        if has_protocol(Protocol::Kubernetes) {
            return kubernetes::find_name_problem(name);
        }
        let matches_name = |name: &String| rule.concerns(&Subject::new("*", "/", Some(name), &Fields::default()));
        let operations = &self.kind.operations;
        if operations.contains_key(name) || (name.contains('*') && operations.keys().any(matches_name)) {
            return None;
        }
        if let Some(meant) = closest(name, operations.keys().map(String::as_str)).filter(|_| !name.contains(':')) {
            return Some(format!("no operation has that name; did you mean `{meant}`?"));
        }
        let remedy = match (name.split_once(':'), &self.kind.inference) {
            (Some(("graphql", field)), _) if !self.policy.graphql.is_empty() => match is_identifier(field) {
                true => return None,
                false => "write one top-level field after `graphql:`, as in `graphql:addComment`",
            },
            (Some(("graphql", _)), _) if self.kind.name == "http" => {
                "this connector has no GraphQL endpoint; set `graphql = \"/graphql\"`, or write `METHOD /path`"
            }
            (Some((verb, rest)), _) if has_protocol(Protocol::Git) && GIT_OPERATIONS.contains(&verb) => match usage {
                RuleUsage::Reads => "`reads` doesn't apply to git operations; move this rule to `allow`",
                _ if rule.has_conditions() => "git operations have no fields; remove the conditions",
                _ => {
                    let git_routes = self.kind.routes.iter().filter(|api| api.protocol == Protocol::Git);
                    let nests =
                        git_routes.flat_map(|api| &api.only).any(|only| only.as_str().ends_with("/**/info/refs"));
                    return find_git_problem(verb, rest, nests);
                }
            },
            (_, Some(inference)) => return find_inference_problem(name, inference),
            (None, _)
                if has_protocol(Protocol::Slack) && name.contains(['.', '*']) && name.split('.').all(is_identifier) =>
            {
                return None;
            }
            _ if has_protocol(Protocol::Slack) => "write an API method's name, as in `chat.postMessage`",
            _ if has_protocol(Protocol::Git) => {
                "write `METHOD /path`, `graphql:FIELD`, `push:REPO:REF`, `delete:REPO:REF`, `fetch:REPO` or \
                 `lfs-upload:REPO`"
            }
            _ => "no operation here has such a name; write `METHOD /path`, or `* /**` for everything",
        };
        Some(remedy.into())
    }

    fn find_field_problem(&self, rule: &Pattern) -> Option<String> {
        if self.kind.routes[0].protocol == Protocol::Kubernetes {
            return kubernetes::find_field_problem(rule);
        }
        let path = rule.get_request_target().map(|(_, path)| path);
        let is_graphql = path.is_some_and(|path| matches_path(&self.policy.graphql, path));
        rule.list_condition_roots().find_map(|field| {
            if self.kind.credential_fields.iter().any(|name| name == field)
                || *self.scheme == Scheme::Query(field.into())
            {
                Some(format!(
                    "muse removes the credential field `{field}` before it checks rules; remove the condition"
                ))
            } else if is_graphql && matches!(field, "operationName" | "variables") {
                Some("conditions on GraphQL see a field's arguments; write `graphql:FIELD argument=value`".into())
            } else {
                None
            }
        })
    }

    /// The class of every operation that `pattern` matches, where the pattern alone decides that.
    fn infer_class(&self, pattern: &Pattern) -> Option<Class> {
        let is_slack = self.routes[0].api.protocol == Protocol::Slack;
        let name = get_name(pattern);
        match (pattern.get_request_target(), name.split_once(':')) {
            (None, Some(("fetch", _))) => Some(Class::Read),
            (None, None) if self.kind.read_methods.contains(name) => Some(Class::Read),
            _ if !self.policy.reads.is_empty() || *self.scheme == Scheme::SigV4 => None,
            _ if self.kind.is_user_defined() || self.kind.routes[0].protocol == Protocol::Kubernetes => None,
            (_, name) if self.routes[0].api.protocol == Protocol::Mcp => {
                name.filter(|(prefix, _)| *prefix == "tool").map(|_| Class::Write)
            }
            (None, Some(("graphql", _))) => None,
            (None, Some(_)) => Some(Class::Write),
            (None, None) => (!name.contains('*')).then_some(Class::Write),
            (Some((Some("PUT" | "PATCH" | "DELETE"), _)), _) if !is_slack => Some(Class::Write),
            (Some((Some("POST"), _)), _) if self.kind.name == "http" && self.policy.graphql.is_empty() => {
                Some(Class::Write)
            }
            (Some(_), _) => None,
        }
    }
}

fn get_name(rule: &Pattern) -> &str {
    rule.as_str().split(' ').next().unwrap_or_default()
}

fn matches_path(patterns: &[Pattern], path: &str) -> bool {
    patterns.iter().any(|pattern| pattern.concerns(&Subject::new("*", path, None, &Fields::default())))
}

/// Whether some path matches both `path_glob` and the route's `only`. In doubt, it does.
fn overlaps_route(route: &Route, path_glob: &str) -> bool {
    let literal_prefix = path_glob.split_once('*').map(|(prefix, _)| prefix.trim_end_matches('/'));
    let mut only_paths = route.api.only.iter().filter_map(|only| Some(only.get_request_target()?.1));
    route.api.only.is_empty()
        || matches_path(&route.api.only, path_glob)
        || literal_prefix.is_some_and(|prefix| only_paths.any(|only| only.starts_with(prefix)))
}

pub(super) fn find_method_problem(rule: &Pattern) -> Option<String> {
    let method = rule.get_request_target()?.0.filter(|method| !METHODS.split(' ').any(|known| known == *method))?;
    Some(format!("muse knows no HTTP method `{method}`; write GET, POST, PUT, PATCH, DELETE or `*` for any"))
}

/// `nests` says that a repository may be in a subgroup.
fn find_git_problem(verb: &str, rest: &str, nests: bool) -> Option<String> {
    let takes_ref = matches!(verb, "push" | "delete");
    let (max_depth, any) = if nests { (usize::MAX, "*/**/*") } else { (1, "*/*") };
    let is_repository = |name: &str| {
        (1..=max_depth).contains(&name.matches('/').count()) && !name.ends_with(".git") && !name.contains(['%', ';'])
    };
    let is_ref = |name: &str| {
        (name == "**" || name.starts_with("refs/") || name.starts_with("**/"))
            && !name.contains(['~', '^', ':', '?', '[', '\\'])
    };
    let is_valid = match rest.split_once(':') {
        Some((repository, name)) => takes_ref && is_repository(repository) && is_ref(name),
        None => rest.ends_with("**") || (!takes_ref && is_repository(rest)),
    };
    let has_empty_segment = rest.split(['/', ':']).any(str::is_empty);
    let example = if takes_ref { ":refs/heads/main" } else { "" };
    (!is_valid || has_empty_segment)
        .then(|| format!("write it in full, as in `{verb}:acme/app{example}`; `{any}` is any repository"))
}

fn find_inference_problem(name: &str, inference: &Inference) -> Option<String> {
    let action_names = ProviderAction::ALL.map(ProviderAction::get_operation_name);
    if let Some(tool_type) = name.strip_prefix(UNKNOWN_TOOL_PREFIX).filter(|tool_type| !tool_type.is_empty()) {
        return match get_tool_operation_name(inference, tool_type) {
            _ if tool_type.contains('*') => None,
            Some(actual) if actual == name => None,
            Some(actual) => Some(format!("that tool's operation is `{actual}`; write that")),
            None => Some("a request with that tool is a read and has no operation name; write `METHOD /path`".into()),
        };
    }
    let pattern = name.parse::<Pattern>().ok().filter(|_| name.starts_with("inference:"));
    let is_match = |action: &str| {
        pattern.as_ref().is_some_and(|pattern| {
            pattern.matches_all_forms(&Subject::new("POST", "/", Some(action), &Fields::default()))
        })
    };
    (!action_names.into_iter().chain([UNKNOWN_TOOL_PREFIX]).any(is_match) || name == UNKNOWN_TOOL_PREFIX)
        .then(|| format!("write `METHOD /path`, `{}` or `{UNKNOWN_TOOL_PREFIX}TYPE`", action_names.join("`, `")))
}
