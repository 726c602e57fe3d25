//! A denial as a JSON-RPC response. An HTTP error would make some clients end the session or start a login.

use http::StatusCode;
use serde_json::json;

use super::message::{find_member, parse_string};
use super::mirrored_headers::MISMATCH_REASON;
use crate::protocol::inspector::{DenialText, RenderedDenial};
use crate::protocol::json::parse_json_members;
use crate::protocol::request::Body;

const HEADER_MISMATCH_CODE: i32 = -32020;
/// Outside the range that JSON-RPC and MCP reserve.
const DENIED_CODE: i32 = 403;

/// `None` unless `body` is a request with an id to respond to.
pub(super) fn render_response(body: Body, denial: &DenialText) -> Option<RenderedDenial> {
    let members = parse_json_members(body.bytes)?;
    let (id, method) = (find_member(&members, "id")?, parse_string(find_member(&members, "method")?)?);
    let advice = denial.advice.as_ref().map(|advice| format!("\nNext: {advice}")).unwrap_or_default();
    let subject = if denial.operation.is_empty() { "the request" } else { denial.operation };
    let text = format!("muse did not send {subject}: {}{advice}", denial.reason);
    let (status, key, value) = if denial.reason == MISMATCH_REASON {
        (StatusCode::BAD_REQUEST, "error", json!({"code": HEADER_MISMATCH_CODE, "message": text}))
    } else if method == "tools/call" {
        let content = json!([{"type": "text", "text": text}]);
        (StatusCode::OK, "result", json!({"resultType": "complete", "isError": true, "content": content}))
    } else {
        (StatusCode::OK, "error", json!({"code": DENIED_CODE, "message": text}))
    };
    let body = format!(r#"{{"jsonrpc":"2.0","id":{id},"{key}":{value}}}"#).into_bytes();
    Some(RenderedDenial { status: Some(status), content_type: "application/json", body })
}
