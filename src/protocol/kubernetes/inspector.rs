//! Names a request `VERB:RESOURCE`, with the fields `group`, `namespace` and `name`.

use http::Method;
use http::header::{CONTENT_TYPE, SEC_WEBSOCKET_PROTOCOL};
use serde_json::json;

use super::object_name::{parse_created_name, parse_selected_name};
use super::resource::ResourcePath;
use crate::catalog::Class;
use crate::pattern::Fields;
use crate::protocol::headers::list_items;
use crate::protocol::inspector::{DenialText, Inspector, RenderedDenial};
use crate::protocol::operation::Operation;
use crate::protocol::request::{Body, MAX_BODY, Request, is_upgrade, matches_all_forms};

/// Every method opens a stream to a container there, so each is the verb `create`.
const STREAM_SUBRESOURCES: [&str; 3] = ["exec", "attach", "portforward"];
/// A `get` of any other subresource may act: `proxy` does, and so do the consoles of extension APIs.
const READABLE_SUBRESOURCES: [&str; 6] = ["status", "scale", "log", "resize", "ephemeralcontainers", "approval"];
/// A PUT of one of these creates the object if it doesn't exist.
const RESOURCES_CREATED_BY_UPDATE: &str = "clusterrolebindings clusterroles endpoints events leasecandidates leases \
    limitranges rolebindings roles runtimeclasses services";
const PATCH_TYPES_WITHOUT_CREATE: [&[u8]; 3] =
    [b"application/json-patch+json", b"application/merge-patch+json", b"application/strategic-merge-patch+json"];

pub struct KubernetesInspector;

impl Inspector for KubernetesInspector {
    fn get_body_limit(&self, request: &Request) -> Option<usize> {
        Some(if request.method == Method::POST { MAX_BODY } else { 0 })
    }

    fn list_operations(&self, request: &Request, body: Body) -> Option<Vec<Operation>> {
        let mut operations = match ResourcePath::parse_path(request.path) {
            Ok(Some(path)) => list_resource_operations(request, body, &path),
            Ok(None) => vec![Operation::new(request)],
            Err(reason) => vec![Operation { forbidden: Some(reason), ..Operation::opaque(request) }],
        };
        let (connector, identity_problem) = (request.connector, find_identity_problem(request));
        for operation in &mut operations {
            let subject = operation.subject();
            let is_listed_read = matches_all_forms(&connector.policy.reads, &subject)
                || (matches_all_forms(&connector.kind.reads, &subject) && !is_upgrade(request));
            if is_listed_read && !operation.opaque {
                operation.class = Class::Read;
            }
            operation.forbidden = operation.forbidden.or(identity_problem);
        }
        Some(operations)
    }

    fn supplies_fields(&self) -> bool {
        true
    }

    /// A `Status`, whose message kubectl and the client libraries display.
    fn render_denial(&self, _request: &Request, _body: Body, denial: &DenialText) -> Option<RenderedDenial> {
        let status = json!({
            "apiVersion": "v1",
            "kind": "Status",
            "status": "Failure",
            "reason": "Forbidden",
            "code": 403,
            "message": denial.format_message(),
        });
        Some(RenderedDenial { status: None, content_type: "application/json", body: status.to_string().into_bytes() })
    }
}

/// Removing these headers instead would run the request with other permissions than its sender expects.
fn find_identity_problem(request: &Request) -> Option<&'static str> {
    if request.headers.keys().any(|name| name.as_str().starts_with("impersonate")) {
        return Some("impersonation would replace the connector's identity");
    }
    list_items(request.headers, SEC_WEBSOCKET_PROTOCOL)
        .any(|protocol| protocol.starts_with(b"base64url.bearer."))
        .then_some("its WebSocket subprotocol carries a token")
}

fn list_resource_operations(request: &Request, body: Body, path: &ResourcePath) -> Vec<Operation> {
    let Some(verb) = get_verb(request, path) else {
        return vec![Operation { forbidden: Some("its method is no Kubernetes verb"), ..Operation::opaque(request) }];
    };
    let is_read = matches!(verb, "get" | "list" | "watch")
        && !path.has_suffix
        && path.subresource.as_deref().is_none_or(|name| READABLE_SUBRESOURCES.contains(&name))
        && (!is_upgrade(request) || verb == "watch" || path.subresource.as_deref() == Some("log"));
    let fields = build_fields(request, body, path, verb);
    let build_operation = |verb| Operation {
        fields: fields.clone(),
        ..Operation::named(request, path.format_operation_name(verb), Class::read_if(is_read))
    };
    let may_create = match verb {
        _ if path.subresource.is_some() => false,
        // Server-side apply creates an object that doesn't exist.
        "patch" => !is_patch_without_create(request),
        "update" => RESOURCES_CREATED_BY_UPDATE.split(' ').any(|resource| resource == path.resource),
        _ => false,
    };
    [verb].into_iter().chain(may_create.then_some("create")).map(build_operation).collect()
}

fn is_patch_without_create(request: &Request) -> bool {
    let media_types: Vec<_> = list_items(request.headers, CONTENT_TYPE).collect();
    matches!(&media_types[..], [media_type] if PATCH_TYPES_WITHOUT_CREATE.contains(media_type))
}

fn get_verb(request: &Request, path: &ResourcePath) -> Option<&'static str> {
    let opens_stream = path.subresource.as_deref().is_some_and(|name| {
        STREAM_SUBRESOURCES.contains(&name) || (is_upgrade(request) && !READABLE_SUBRESOURCES.contains(&name))
    });
    let has_watch_parameter = || {
        let parameter = request.url.fields().find(|(name, _)| name == "watch");
        parameter.is_some_and(|(_, value)| value != "0" && !value.eq_ignore_ascii_case("false"))
    };
    Some(match (request.method.as_str(), path.name.is_some()) {
        _ if opens_stream => "create",
        ("GET" | "HEAD", _) if path.is_watch => "watch",
        _ if path.is_watch => return None,
        ("GET" | "HEAD" | "OPTIONS", true) => "get",
        ("GET" | "HEAD", false) if has_watch_parameter() => "watch",
        ("GET" | "HEAD", false) => "list",
        ("POST", _) => "create",
        ("PUT", _) => "update",
        ("PATCH", _) => "patch",
        ("DELETE", true) => "delete",
        ("DELETE", false) => "deletecollection",
        _ => return None,
    })
}

/// A value of `None` stands for any: it satisfies no `allow`, and meets every `deny` and `ask`.
fn build_fields(request: &Request, body: Body, path: &ResourcePath, verb: &str) -> Fields {
    let name = path.name.clone().or_else(|| match verb {
        "create" => parse_created_name(request, body),
        "list" | "watch" => parse_selected_name(request),
        _ => None,
    });
    let spans_namespaces = matches!(verb, "list" | "watch" | "deletecollection") && !path.is_cluster_scoped();
    let namespace = match &path.namespace {
        Some(namespace) => Some(Some(namespace.clone())),
        None if verb == "create" && path.resource == "namespaces" => Some(name.clone()),
        None => spans_namespaces.then_some(None),
    };
    let values = [("group", Some(Some(path.group.clone()))), ("name", Some(name)), ("namespace", namespace)];
    let mut fields = Fields::default();
    fields.add_place(values.into_iter().filter_map(|(field, value)| Some((field.to_owned(), value?))));
    fields
}
