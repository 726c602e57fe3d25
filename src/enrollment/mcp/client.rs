//! A minimal MCP client that lists tools through the boundary.

use std::io::Read;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde_json::{Value, json};

use crate::client::{Call, Client, Failure, Payload, Reply};
use crate::connector::Connector;
use crate::error::{Error, Result};
use crate::protocol::mcp::{EventSplitter, MAX_MESSAGE_BYTES, is_event_stream};
use crate::store::consent::MAX_TOOLS_PER_CONNECTOR;
use crate::text::clip;
use crate::url::Url;
use crate::vault::{AppliedState, format_enrol_commands};

const HANDSHAKE_VERSION: &str = "2025-11-25";
const STATELESS_VERSION: &str = "2026-07-28";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_PAGES: usize = 1000;

pub struct ServerListing {
    pub server_name: Option<String>,
    pub tools: Vec<Value>,
}

/// `base_url` as it was written. A route has no trailing slash, which some servers require.
pub(super) fn get_endpoint_url<'a>(applied: &'a AppliedState, connector: &'a Connector) -> &'a Url {
    let table = applied.config.connectors.get(&connector.name);
    table.and_then(|table| table.base_url.as_ref()).unwrap_or(&connector.routes[0].base)
}

fn build_client_info() -> Value {
    json!({"name": "muse", "version": env!("CARGO_PKG_VERSION")})
}

pub(super) fn build_initialize_request() -> Value {
    let params = json!({"protocolVersion": HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": build_client_info()});
    json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
}

/// Lists the tools with a handshake, or in the stateless revision if the server rejects that.
pub fn verify_server(client: &Client, applied: &AppliedState, connector: &Connector) -> Result<ServerListing, Failure> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    let call = Call::new(&connector.name, Method::POST, &get_endpoint_url(applied, connector).to_string());
    let mut session = Session { client, connector, call: Call { headers, timeout: Some(REQUEST_TIMEOUT), ..call } };
    let listing = session.list_tools();
    if session.call.headers.contains_key("mcp-session-id") {
        // A server may refuse this, and then expires the session by itself.
        let _ = Call { method: Method::DELETE, ..session.call }.send(client);
    }
    listing
}

struct Session<'a> {
    client: &'a Client,
    connector: &'a Connector,
    /// The template of each request.
    call: Call,
}

impl Session<'_> {
    fn list_tools(&mut self) -> Result<ServerListing, Failure> {
        let (mut listing, mut params) = (ServerListing { server_name: None, tools: Vec::new() }, json!({}));
        if let Ok(result) = self.send_request(&build_initialize_request())? {
            listing.server_name = result["serverInfo"]["name"].as_str().map(|name| clip(name, 100).into_owned());
            self.set_header("mcp-protocol-version", result["protocolVersion"].as_str().unwrap_or(HANDSHAKE_VERSION));
            self.post_message(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
            if result["capabilities"].get("tools").is_none() {
                return Ok(listing);
            }
        } else {
            self.set_header("mcp-protocol-version", STATELESS_VERSION);
            self.set_header("mcp-method", "tools/list");
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
                "io.modelcontextprotocol/clientInfo": build_client_info(),
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        for id in 1..=MAX_PAGES {
            let request = json!({"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": params});
            let result = self.send_request(&request)??;
            listing.tools.extend(result["tools"].as_array().into_iter().flatten().cloned());
            // An empty string is a valid cursor.
            match &result["nextCursor"] {
                _ if listing.tools.len() > MAX_TOOLS_PER_CONNECTOR => break,
                Value::Null => return Ok(listing),
                cursor => params["cursor"] = cursor.clone(),
            }
        }
        let message = format!("the tool list is over {MAX_PAGES} pages or {MAX_TOOLS_PER_CONNECTOR} tools");
        Err(Error::failed(message).help("use an endpoint that serves fewer tools").into())
    }

    fn set_header(&mut self, name: &'static str, value: &str) {
        if let Ok(value) = HeaderValue::try_from(value) {
            self.call.headers.insert(name, value);
        }
    }

    fn post_message(&self, message: &Value) -> Result<Reply, Failure> {
        Call { body: Payload::Bytes(message.to_string().into_bytes()), ..self.call.clone() }.send(self.client)
    }

    /// The inner error is a rejection that another protocol revision might not get.
    fn send_request(&mut self, request: &Value) -> Result<Result<Value>, Failure> {
        let mut reply = self.post_message(request)?;
        if let Some(session_id) = reply.headers.get("mcp-session-id") {
            self.call.headers.insert("mcp-session-id", session_id.clone());
        }
        let (status, host) = (reply.status, reply.url.origin().authority());
        if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            let help = format!("run {}", format_enrol_commands(&self.connector.name, Some(self.connector)));
            return Err(Error::failed(format!("{host} answered {status}")).help(help).into());
        }
        let mut response = read_response(&mut reply, &request["id"])?;
        if status.is_success() && response["result"].is_object() {
            return Ok(Ok(response["result"].take()));
        }
        let detail = clip(response["error"]["message"].as_str().unwrap_or("no JSON-RPC result"), 300);
        let help = match status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
            true => "try again later",
            false => "check that `base_url` is the server's Streamable HTTP endpoint, which often ends in /mcp",
        };
        Ok(Err(Error::failed(format!("{host} answered {status}: {detail}")).help(help)))
    }
}

/// Null if there is no response with this `id`. An event stream may stay open after it.
fn read_response(reply: &mut Reply, id: &Value) -> Result<Value> {
    if !is_event_stream(&reply.headers) {
        return Ok(serde_json::from_slice(&reply.bytes(MAX_MESSAGE_BYTES)?).unwrap_or_default());
    }
    let (mut splitter, mut chunk) = (EventSplitter::default(), vec![0; 64 * 1024]);
    let mut reader = reply.take(MAX_MESSAGE_BYTES as u64);
    loop {
        let length = reader.read(&mut chunk).map_err(|cause| Error::failed(cause.to_string()))?;
        splitter.push_chunk(&chunk[..length]);
        let events = std::iter::from_fn(|| splitter.take_event());
        let mut messages = events.filter_map(|event| serde_json::from_slice::<Value>(&event.join_data()).ok());
        match messages.find(|message| message["id"] == *id && message.get("method").is_none()) {
            None if length > 0 => {}
            response => return Ok(response.unwrap_or_default()),
        }
    }
}
