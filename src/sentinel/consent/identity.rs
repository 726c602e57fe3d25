//! What makes two requests the same request, and two connectors the same destination.

use http::HeaderMap;
use memchr::memmem;
use ring::digest::{Context, SHA256};

use crate::connector::Connector;
use crate::credential::Scheme;
use crate::store::consent::{ConnectorIdentity, ToolServer};
use crate::vault::AppliedState;

/// Headers that differ between tries of one call and don't change what it does. Every other header is bound.
const UNBOUND_HEADERS: [&str; 24] = [
    "accept-encoding",
    "authorization",
    "b3",
    "baggage",
    "connection",
    "content-length",
    "date",
    "expect",
    "host",
    "keep-alive",
    "kubectl-session",
    "proxy-authorization",
    "proxy-connection",
    "sec-websocket-key",
    "sentry-trace",
    "te",
    "traceparent",
    "tracestate",
    "transfer-encoding",
    "user-agent",
    "x-amz-date",
    "x-cloud-trace-context",
    "x-goog-api-client",
    "x-stripe-client-telemetry",
];
/// A retry may come in a new MCP session. The last two are known to agree with the body.
const UNBOUND_MCP_HEADERS: [&str; 4] = ["mcp-session-id", "mcp-protocol-version", "mcp-method", "mcp-name"];
const UNBOUND_HEADER_PREFIXES: [&str; 4] = ["x-stainless-", "x-b3-", "x-datadog-", "amz-sdk-"];
const UNBOUND_HEADER_SUFFIXES: [&str; 4] = ["request-id", "correlation-id", "trace-id", "idempotency-key"];

/// Each part is length-prefixed, so that different splits of the same bytes have different digests.
pub fn hash_parts<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(&(part.len() as u64).to_be_bytes());
        context.update(part);
    }
    hex::encode(context.finish())
}

pub fn identify_connector(connector: &Connector, applied: &AppliedState) -> ConnectorIdentity {
    let (destination, network) = (hash_destination(connector), hash_network(connector, applied));
    ConnectorIdentity { name: connector.name.clone(), destination, network }
}

pub fn identify_tool_server(connector: &Connector) -> ToolServer {
    ToolServer { connector: connector.name.clone(), destination: hash_destination(connector) }
}

/// Hashes the connector's kind and base URLs. A built-in kind's own hosts are left out, since an upgrade may add to them.
pub fn hash_destination(connector: &Connector) -> String {
    let own_routes = connector.routes.iter().filter(|_| connector.self_hosted);
    let mut parts = vec![connector.kind.name.to_string(), connector.service.clone()];
    parts.extend(own_routes.map(|route| route.base.to_string()));
    hash_parts(parts.iter().map(String::as_bytes))
}

/// Hashes the extra CA and the address overrides for the connector's hosts.
fn hash_network(connector: &Connector, applied: &AppliedState) -> String {
    let mut parts = vec![applied.ca_pem.clone().unwrap_or_default()];
    for (name, address) in &applied.config.network.resolve {
        if connector.routes.iter().any(|route| route.base.origin().host == name.host) {
            parts.push(format!("{name} {address}"));
        }
    }
    hash_parts(parts.iter().map(String::as_bytes))
}

/// The headers that an approval binds, in order of name.
pub fn list_bound_headers<'a>(headers: &'a HeaderMap, connector: Option<&Connector>) -> Vec<(&'a str, &'a [u8])> {
    let schemes = connector
        .into_iter()
        .flat_map(|it| it.routes.iter().filter_map(|route| route.scheme.as_ref()).chain([&it.scheme]));
    let is_credential_header =
        |name: &str| schemes.clone().any(|scheme| matches!(scheme, Scheme::Header(own) if own == name));
    let pairs = headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
    let is_unbound = |&(name, value): &(&str, &[u8])| {
        UNBOUND_HEADERS.contains(&name)
            || UNBOUND_HEADER_PREFIXES.iter().any(|start| name.starts_with(start))
            || UNBOUND_HEADER_SUFFIXES.iter().any(|end| name.ends_with(end))
            || (name, value) == ("accept", b"*/*")
            || (UNBOUND_MCP_HEADERS.contains(&name) && connector.is_some_and(Connector::is_mcp))
            || is_credential_header(name)
    };
    let mut bound: Vec<_> = pairs.filter(|pair| !is_unbound(pair)).collect();
    bound.sort_by_key(|(name, _)| *name);
    bound
}

/// A multipart body's media type and the text between its boundaries, which a retry leaves the same.
///
/// `None` unless the boundary occurs only as whole delimiter lines: anywhere else it would be content.
pub fn split_multipart<'a>(content_type: &'a [u8], body: &'a [u8]) -> Option<Vec<&'a [u8]>> {
    let (media_type, parameter) = str::from_utf8(content_type).ok()?.split_once(';')?;
    let boundary = parameter.trim_start().strip_prefix("boundary=")?;
    let boundary = boundary.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(boundary);
    let plain = boundary.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_=.+".contains(&byte));
    if !media_type.starts_with("multipart/") || !plain || !(1..=70).contains(&boundary.len()) {
        return None;
    }
    let mut rest = body.strip_prefix(b"--")?.strip_prefix(boundary.as_bytes())?;
    let line_end: &[u8] = if rest.starts_with(b"\r\n") { b"\r\n" } else { b"\n" };
    let mut parts = vec![media_type.as_bytes()];
    while let Some(at) = memmem::find(rest, boundary.as_bytes()) {
        let part = rest[..at].strip_suffix(b"--")?;
        if !part.starts_with(line_end) || !part.ends_with(line_end) {
            return None;
        }
        parts.push(part);
        rest = &rest[at + boundary.len()..];
    }
    (rest.trim_ascii_end() == b"--").then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(boundary: &str, content: &str) -> Option<String> {
        let body = format!("--{boundary}\r\nContent-Type: text/plain\r\n\r\n{content}\r\n--{boundary}--\r\n");
        split_multipart(format!("multipart/form-data; boundary={boundary}").as_bytes(), body.as_bytes()).map(hash_parts)
    }

    #[test]
    fn only_a_boundary_that_is_no_content_is_set_aside() {
        assert!(parts("first", "hello").is_some());
        assert_eq!(parts("first", "hello"), parts("--second", "hello"));
        assert_ne!(parts("first", "hello"), parts("first", "hullo"));
        for content in ["pay mallory", "pay --mallory\r\n", "pay\r\n--mallory now", "pay\n--mallory\r\n"] {
            assert_eq!(parts("mallory", content), None, "{content:?}");
        }
    }
}
