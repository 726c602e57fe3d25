//! Classifies a request to an MCP endpoint by its JSON-RPC message.

use http::Method;

use super::canonical::{format_canonical, hash_members};
use super::denial::render_response;
use super::message::{Message, parse_string};
use super::methods::{END_SESSION, OPEN_STREAM, RESPONSE, format_tool_operation, is_read_method, is_setup_method};
use super::mirrored_headers::check_mirrored_headers;
use crate::catalog::{Class, Protocol};
use crate::connector::Route;
use crate::protocol::field_tree::TreeBuilder;
use crate::protocol::inspector::{DenialText, Inspector, RenderedDenial};
use crate::protocol::operation::Operation;
use crate::protocol::request::{Body, MAX_BODY, Request, is_safe_method, is_upgrade};
use crate::protocol::ticket::{Claim, UploadStep};
use crate::secret::sha256_hex;
use crate::text::clip;

/// A client adds these when it repeats a call whose result was `input_required`.
const CONTINUATION_KEYS: [&str; 2] = ["inputResponses", "requestState"];
const MAX_DESCRIBED_CHARS: usize = 400;

pub struct McpInspector;

pub fn is_mcp_route(route: &Route) -> bool {
    route.api.protocol == Protocol::Mcp
}

impl Inspector for McpInspector {
    fn get_body_limit(&self, _request: &Request) -> Option<usize> {
        Some(MAX_BODY)
    }

    fn supplies_fields(&self) -> bool {
        true
    }

    fn list_operations(&self, request: &Request, body: Body) -> Option<Vec<Operation>> {
        let forbid_request = |reason| Operation { forbidden: Some(reason), ..Operation::opaque(request) };
        Some(vec![classify_message(request, body).unwrap_or_else(forbid_request)])
    }

    fn describe_operation(&self, request: &Request, body: Body, operation: &Operation) -> Option<String> {
        let (name, message) = (operation.name.as_ref()?, Message::parse(request, body).ok()?);
        let details = if message.tool_name.is_some() { message.get_parameter("arguments") } else { message.raw_params };
        Some(format!("{name} {}", clip(&format_canonical(details?), MAX_DESCRIBED_CHARS)))
    }

    fn describe_upload_step(&self, request: &Request, body: Body) -> Option<UploadStep> {
        let message = Message::parse(request, body).ok().filter(|message| message.tool_name.is_some())?;
        CONTINUATION_KEYS.iter().find_map(|key| message.get_parameter(key))?;
        let request_state = match message.get_parameter("requestState") {
            Some(state) => Some(parse_string(state)?),
            None => None,
        };
        let claim = build_continuation_claim(&hash_call(&message), request_state.as_deref());
        Some(UploadStep { claims: vec![claim], is_single_use: true, operations: None })
    }

    fn render_denial(&self, _request: &Request, body: Body, denial: &DenialText) -> Option<RenderedDenial> {
        render_response(body, denial)
    }
}

fn classify_message(request: &Request, body: Body) -> Result<Operation, &'static str> {
    if request.method != Method::POST || is_upgrade(request) {
        check_mirrored_headers(request.headers, None)?;
        let method = find_bodiless_method(request, body).ok_or("an MCP message must be the body of a POST")?;
        return Ok(Operation::named(request, format!("mcp:{method}"), Class::Read));
    }
    let message = Message::parse(request, body)?;
    check_mirrored_headers(request.headers, Some(&message))?;
    let method = message.method.as_deref().unwrap_or(RESPONSE);
    let name = message.tool_name.as_deref().map_or_else(|| format!("mcp:{method}"), format_tool_operation);
    let mut operation = Operation::named(request, name, Class::Write);
    if let Some(params) = message.raw_params {
        match TreeBuilder::new(usize::MAX).build_document(params.get().as_bytes()) {
            Some(members) => operation.fields.add_object(members),
            None => operation.fields.mark_incomplete(),
        }
    }
    // `_meta` has the progress token, trace context and tool-use id, which differ between retries.
    let bound_params = message.params.iter().filter(|(key, _)| key != "_meta");
    operation.content_digest = message.method.as_ref().map(|method| format!("{method} {}", hash_members(bound_params)));
    Ok(assign_class(request, operation, is_read_method(method)))
}

fn find_bodiless_method(request: &Request, body: Body) -> Option<&'static str> {
    match *request.method {
        _ if !body.is_empty() || is_upgrade(request) => None,
        Method::DELETE => Some(END_SESSION),
        _ => is_safe_method(request.method).then_some(OPEN_STREAM),
    }
}

fn assign_class(request: &Request, operation: Operation, is_known_read: bool) -> Operation {
    let is_read = is_known_read || request.connector.policy.reads.matches_all_forms(&operation.subject());
    Operation { class: Class::read_if(is_read), ..operation }
}

/// A call of `tool_name` without arguments, on the connector and route of `request`.
pub fn build_tool_operation(request: &Request, tool_name: &str) -> Operation {
    let request = &Request { method: &Method::POST, ..*request };
    assign_class(request, Operation::named(request, format_tool_operation(tool_name), Class::Write), false)
}

/// Is the same for a call and for its continuations.
fn hash_call(message: &Message) -> String {
    hash_members(message.params.iter().filter(|(key, _)| key != "_meta" && !CONTINUATION_KEYS.contains(&key.as_str())))
}

/// A digest, since the server decides how long `request_state` is.
pub fn build_continuation_claim(call_digest: &str, request_state: Option<&str>) -> Claim {
    Claim::ToolCall(sha256_hex(format!("{call_digest}{}", request_state.unwrap_or_default()).as_bytes()))
}

/// What the inspection of a response needs to know about its request.
pub struct Exchange {
    /// The request only sets up the session or lists what the server offers.
    pub is_setup: bool,
    /// Set for a `tools/call`.
    pub call_digest: Option<String>,
}

impl Exchange {
    /// `None` unless the route of `request` is an MCP endpoint.
    pub fn from_request(request: &Request, body: Body) -> Option<Self> {
        if !is_mcp_route(request.route) {
            return None;
        }
        Some(match Message::parse(request, body) {
            Ok(message) => Self {
                is_setup: message.method.as_deref().is_none_or(is_setup_method),
                call_digest: message.tool_name.is_some().then(|| hash_call(&message)),
            },
            Err(_) => Self { is_setup: request.method != Method::POST, call_digest: None },
        })
    }
}
