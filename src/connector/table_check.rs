//! What can be wrong with a connector's table although every value has the right type.

use http::HeaderName;

use super::aws::find_endpoint_problems;
use super::minting::find_minting_problems;
use super::policy::parse_graphql_path;
use super::rule_check::RuleUsage;
use super::{Route, resolve_connector};
use crate::catalog::{Catalog, Protocol, RouteCredential};
use crate::config::{ConnectorConfig, Policy, Problem};
use crate::credential::PathTemplate;
use crate::credential::provider::is_variable_name;
use crate::text::closest;
use crate::url::Url;

/// Headers that frame or steer a request, or that a server is likely to log or echo.
const RESERVED_HEADERS: &str = "host connection keep-alive transfer-encoding te trailer upgrade expect via forwarded \
    http2-settings max-forwards range accept accept-encoding origin referer user-agent set-cookie \
    x-http-method x-http-method-override x-method-override";
const RESERVED_HEADER_PREFIXES: [&str; 5] = ["content-", "proxy-", "sec-", "x-forwarded-", "muse-"];

/// Variables that `muse exec` sets, or without which nothing runs.
const RESERVED_VARIABLES: &str = "PATH HOME TMPDIR HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE";

/// Key paths start inside the table; an empty one means the table itself.
pub fn find_table_problems(catalog: &Catalog, name: &str, table: &ConnectorConfig) -> Vec<Problem> {
    let Some(kind) = table.resolve_kind(catalog, name) else {
        return vec![describe_unknown_kind(catalog, name, table)];
    };
    let mut problems = Vec::new();
    let mut report = |key: &str, message: Option<String>| {
        problems.extend(message.map(|message| (key.split_terminator('.').map(String::from).collect(), message)));
    };
    let message_if = |is_invalid: bool, message: &str| is_invalid.then(|| message.to_owned());
    let is_http = kind.name == "http" || kind.is_user_defined();

    let needs_base = match kind.routes[0].protocol {
        Protocol::Kubernetes => {
            "kind `kubernetes` needs a `base_url`: the `server` of the cluster in your kubeconfig".into()
        }
        Protocol::Mcp => "kind `mcp` needs a `base_url`, as in `base_url = \"https://mcp.example.com/mcp\"`".into(),
        _ => format!("kind `{}` needs a `base_url`, as in `base_url = \"https://api.example.com/v1\"`", kind.name),
    };
    let has_host = kind.routes.iter().any(|api| api.url.is_some() || api.protocol == Protocol::Aws);
    report("", message_if(!has_host && table.base_url.is_none(), &needs_base));
    let needs_username = "this service takes HTTP Basic, with `credential` as the password; add `username`";
    report("", message_if(kind.needs_username && table.username.is_none() && !table.as_username, needs_username));
    if kind.is_user_defined() {
        let urls = kind.routes.iter().filter_map(|api| api.url.as_ref()).filter(|_| table.base_url.is_none());
        urls.for_each(|url| report("kind", find_cleartext_problem(table, url)));
        report("kind", kind.header.as_deref().and_then(find_header_problem));
        let variables = [&kind.env, &kind.self_hosted_token_env, &kind.username_env].into_iter().flatten();
        let variables =
            variables.chain(kind.self_hosted_env.keys()).chain(kind.bearer_tokens.iter().flat_map(|it| &it.env));
        variables.for_each(|variable| report("kind", find_variable_problem(variable)));
    }
    if let Some(base) = &table.base_url {
        report("base_url", message_if(base.query().is_some(), "a base URL has no query; remove the `?` and the rest"));
        let is_keyless = kind.keyless_when_self_hosted && table.credential.is_none();
        report("base_url", find_cleartext_problem(table, base).filter(|_| !is_keyless));
    }
    report("header", table.header.as_deref().and_then(find_header_problem));
    let schemes = [&table.header, &table.username, &table.query_parameter, &table.path_template];
    let scheme_count = schemes.into_iter().flatten().count() + usize::from(table.as_username);
    let scheme_keys = "`header`, `username`, `as_username`, `query_parameter` and `path_template`";
    report("", message_if(scheme_count > 1, &format!("a credential travels one way; keep one of {scheme_keys}")));
    let routes = Route::resolve_all(&kind, table);
    let several_routes = "this kind has several base URLs and its own way to send the credential; remove this key";
    if let Some(name) = &table.query_parameter {
        let is_name =
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.$".contains(&byte));
        report("query_parameter", message_if(!is_name, "write only the parameter's name, as in `key`"));
        report("query_parameter", message_if(routes.len() > 1, several_routes));
    }
    if let Some((template, route)) = table.path_template.as_ref().zip(routes.first()) {
        let syntax = "write a path below `base_url` with `{credential}` once and no query, as in `/bot{credential}`";
        report("path_template", message_if(PathTemplate::parse(&route.base, template).is_none(), syntax));
        report("path_template", message_if(routes.len() > 1, several_routes));
    }
    if kind.name == "aws" {
        report("", message_if(scheme_count > 0, &format!("kind `aws` signs its requests; remove {scheme_keys}")));
        find_endpoint_problems(table).into_iter().for_each(|(key, message)| report(&key, Some(message)));
    } else {
        report("services", message_if(!table.services.is_empty(), "`services` is for kind `aws`; remove this key"));
        report("region", message_if(table.region.is_some(), "`region` is for kind `aws`; remove this key"));
    }
    let is_unsendable = |username: &String| username.contains(|c: char| c == ':' || c.is_control());
    let unsendable = "a Basic user name can't hold a colon or a control character; the password is `credential`";
    report("username", message_if(table.username.as_ref().is_some_and(is_unsendable), unsendable));

    let has_login =
        table.base_url.is_none() && kind.routes.iter().any(|api| api.credential == RouteCredential::AgentLogin);
    let no_login = "agents log in only to `anthropic`, `gemini` and `openai`, with no `base_url`; remove this key";
    report("agent_login", message_if(table.agent_login && !has_login, no_login));
    if let Some(label) = &table.workspace {
        report("workspace", message_if(!kind.workspaces, "only kind `slack` has workspaces; remove this key"));
        report("workspace", message_if(label.trim().is_empty(), "write the workspace's name, or remove this key"));
    }
    if let Some(oauth) = &table.oauth {
        report("oauth", message_if(!is_http, "`oauth` is for kind `http`; enrol a built-in kind with `muse login`"));
        report("oauth.token_url", find_cleartext_problem(table, &oauth.token_url));
    }
    if let Some(path) = &table.graphql {
        let is_path = path.starts_with('/') && !path.contains(' ') && parse_graphql_path(path).is_ok();
        report("graphql", message_if(!is_path, "write a path below `base_url`, as in `graphql = \"/graphql\"`"));
    }
    for (index, variable) in table.env.iter().flatten().enumerate() {
        report(&format!("env.{index}"), find_variable_problem(variable));
    }
    let Ok(connector) = resolve_connector(catalog, name, table, &Policy::default()) else { return problems };
    find_minting_problems(table, &connector).into_iter().for_each(|(key, message)| report(key, Some(message.into())));
    for (key, rules, usage) in [
        ("reads", &table.reads, RuleUsage::Reads),
        ("allow", &table.allow, RuleUsage::Allow),
        ("ask", &table.ask, RuleUsage::AskOrDeny),
        ("deny", &table.deny, RuleUsage::AskOrDeny),
    ] {
        for (index, rule) in rules.iter().enumerate() {
            report(&format!("{key}.{index}"), connector.create_rule_checker().find_rule_problem(rule, usage));
        }
    }
    problems
}

fn describe_unknown_kind(catalog: &Catalog, name: &str, table: &ConnectorConfig) -> Problem {
    let remedy = match closest(table.get_kind_name(name), catalog.list_kind_names()) {
        Some(kind) => format!("did you mean `{kind}`? For any other API write `kind = \"http\"`"),
        None => "set `kind` to one that `muse connectors list` shows, or to `file:PATH`".to_owned(),
    };
    match table.kind {
        Some(_) => (vec!["kind".into()], format!("unknown kind; {remedy}")),
        None => (Vec::new(), format!("this table has no `kind`, and its name isn't one; {remedy}")),
    }
}

fn find_cleartext_problem(table: &ConnectorConfig, url: &Url) -> Option<String> {
    let is_exposed = !url.origin().tls && !url.origin().host.is_loopback() && !table.allow_http;
    is_exposed.then(|| "the credential would travel in the clear; use https, or set `allow_http = true`".into())
}

fn find_header_problem(header: &str) -> Option<String> {
    let Ok(name) = header.parse::<HeaderName>() else {
        return Some("write only the header's name, as in `X-Api-Key`: no colon, space or value".into());
    };
    let is_reserved = RESERVED_HEADERS.split(' ').any(|reserved| reserved == name)
        || RESERVED_HEADER_PREFIXES.iter().any(|prefix| name.as_str().starts_with(prefix));
    is_reserved.then(|| format!("`{name}` belongs to HTTP itself; name the header in which the API expects its key"))
}

fn find_variable_problem(name: &str) -> Option<String> {
    if !is_variable_name(name) {
        return Some("write only a variable's name, in letters, digits and underscores".into());
    }
    let is_reserved =
        name.starts_with("MUSE_") || RESERVED_VARIABLES.split(' ').any(|it| it.eq_ignore_ascii_case(name));
    is_reserved.then(|| format!("`muse exec` needs {name} for itself; choose another variable"))
}
