//! Passes each message of an MCP response through Sentinel before the client receives it.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use http::Response;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http_body_util::BodyExt;

use super::body::{Body, ChunkFuture};
use crate::boundary::snapshot::Snapshot;
use crate::connector::{Connector, Route};
use crate::protocol::mcp::{self, Event, EventSplitter, Exchange, MAX_MESSAGE_BYTES};
use crate::sentinel::{self, Authorization, Denial, Sentinel};

pub struct McpFilter {
    pub sentinel: Arc<Sentinel>,
    pub snapshot: Arc<Snapshot>,
    pub authorization: Arc<Authorization>,
    pub connector: Connector,
    pub route: Route,
    pub exchange: Exchange,
    pub lists_denied_tools: bool,
}

impl McpFilter {
    /// `response` is scrubbed and decoded.
    pub async fn filter_response(self, response: Response<Body>) -> Result<Response<Body>, Denial> {
        let (mut head, mut body) = response.into_parts();
        if !head.status.is_success() || hyper::body::Body::is_end_stream(&body) {
            return Ok(Response::from_parts(head, body));
        }
        head.headers.remove(CONTENT_LENGTH);
        head.headers.remove(CONTENT_ENCODING);
        if mcp::is_event_stream(&head.headers) {
            let stream = EventStream { filter: self, body: Some(body), splitter: EventSplitter::default() };
            return Ok(Response::from_parts(head, Body::Generated(Some(Box::new(stream).read_next()))));
        }
        let mut json = Vec::new();
        while let Some(chunk) = read_chunk(&mut body).await? {
            json.extend_from_slice(&chunk);
            check_length(json.len())?;
        }
        let replacement = self.inspect_message(&json).await?;
        Ok(Response::from_parts(head, Body::Whole(replacement.map_or(json, String::into_bytes).into())))
    }

    /// Returns the message's replacement, if it needs one.
    async fn inspect_message(&self, json: &[u8]) -> Result<Option<String>, Denial> {
        let Self { sentinel, connector, authorization, .. } = self;
        let request = authorization.get_head().to_request(connector, &self.route);
        let findings =
            mcp::inspect_response(json, &|name| !self.lists_denied_tools && sentinel::is_tool_denied(&request, name));
        let findings = findings.map_err(Denial::from_invalid_response)?;
        if findings.has_content {
            sentinel.note_response(connector);
        }
        if !findings.tools.is_empty() {
            sentinel::record_tool_definitions(sentinel, connector, findings.tools).await?;
        }
        if let Some((call_digest, request_state)) =
            self.exchange.call_digest.as_ref().zip(findings.request_states.first())
        {
            let ticket = mcp::build_continuation_claim(call_digest, request_state.as_deref()).into();
            sentinel.tickets.issue_tickets(&self.snapshot.policy, connector, authorization, vec![ticket]);
        }
        Ok(findings.replacement)
    }
}

struct EventStream {
    filter: McpFilter,
    /// `None` once it has ended.
    body: Option<Body>,
    splitter: EventSplitter,
}

impl EventStream {
    fn read_next(mut self: Box<Self>) -> ChunkFuture {
        ChunkFuture(Box::pin(async move {
            let chunk = self.read_event().await.map_err(|denial| io::Error::other(denial.reason))?;
            Ok((chunk, self.body.is_some().then(|| self.read_next())))
        }))
    }

    async fn read_event(&mut self) -> Result<Bytes, Denial> {
        let event = self.receive_event().await?;
        check_length(event.0.len())?;
        let replacement = self.filter.inspect_message(&event.join_data()).await?;
        Ok(replacement.map(|json| event.replace_data(&json)).unwrap_or(event.0))
    }

    async fn receive_event(&mut self) -> Result<Event, Denial> {
        while let Some(body) = &mut self.body {
            if let Some(event) = self.splitter.take_event() {
                return Ok(event);
            }
            check_length(self.splitter.get_buffered_length())?;
            match read_chunk(body).await? {
                Some(chunk) => self.splitter.push_chunk(&chunk),
                None => self.body = None,
            }
        }
        Ok(self.splitter.take_remainder())
    }
}

async fn read_chunk(body: &mut Body) -> Result<Option<Bytes>, Denial> {
    let frame = body.frame().await.transpose();
    let frame = frame.map_err(|cause| Denial::from_upstream_error(format!("the response can't be read: {cause}")))?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

fn check_length(byte_count: usize) -> Result<(), Denial> {
    match byte_count > MAX_MESSAGE_BYTES {
        true => Err(Denial::from_invalid_response("the MCP server sent a message of over 32 MiB")),
        false => Ok(()),
    }
}
