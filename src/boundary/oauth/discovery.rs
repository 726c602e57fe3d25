//! A request for OAuth metadata or a client registration: audited, bounded, and without a credential.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method, Response};
use http_body_util::{BodyExt, Limited};
use serde_json::Value;

use super::endpoint::{MAX_RESPONSE_BYTES, REQUEST_TIMEOUT, build_headers};
use crate::boundary::body::RequestBody;
use crate::boundary::server::Running;
use crate::boundary::upstream::OutgoingRequest;
use crate::connector::Connector;
use crate::protocol::Head;
use crate::sentinel::{self, Denial};
use crate::url::Url;

/// POSTs `json`, or sends a GET without it. The result's body is null unless the response is JSON within the limit.
pub fn send_discovery_request(
    running: &Running,
    connector: &Connector,
    url: &Url,
    json: Option<&Value>,
) -> Result<Response<Value>, Denial> {
    let boundary = running.get_boundary();
    let (snapshot, mut headers) = (boundary.get_cached_snapshot(), build_headers("application/json"));
    if json.is_none() {
        headers.remove(CONTENT_TYPE);
    } else if connector.find_route(url).is_some() {
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    }
    let head = Head { method: if json.is_some() { Method::POST } else { Method::GET }, url: url.clone(), headers };
    let authorized = sentinel::authorize_discovery(&snapshot.policy, connector, head)?;
    running.get_runtime().block_on(async {
        let (audited, mut outcome) = sentinel::record_request(&boundary.sentinel.recorder, authorized).await?;
        let body = RequestBody::from_bytes(json.map(Value::to_string).unwrap_or_default());
        let exchange = async {
            let outgoing = OutgoingRequest::new(audited, body);
            let (response, _lease) = snapshot.upstream.send_request(outgoing, None, snapshot.get_scrubber()).await?;
            let (head, body) = response.into_parts();
            let body = Limited::new(body, MAX_RESPONSE_BYTES).collect().await.ok();
            let json = body.and_then(|body| serde_json::from_slice(&body.to_bytes()).ok());
            Ok(Response::from_parts(head, json.unwrap_or_default()))
        };
        let result = tokio::time::timeout(REQUEST_TIMEOUT, exchange).await.unwrap_or_else(|_| {
            Err(Denial::from_upstream_error(format!("{} did not respond in {REQUEST_TIMEOUT:?}", url.origin())))
        });
        outcome.status = result.as_ref().ok().map(|response| response.status().as_u16());
        outcome.finish(result.as_ref().err().map(|denial| snapshot.get_scrubber().scrubbed(&denial.reason).into()));
        result
    })
}
