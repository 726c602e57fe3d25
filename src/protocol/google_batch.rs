//! Google's batches: a multipart body in which each part is a whole request.

use std::ops::Range;

use http::header::{AUTHORIZATION, COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue, Method};

use super::format::Format;
use super::inspector::{CallVisitor, Inspector, StripResult, SurrogateTest};
use super::multipart;
use super::overrides::overrides_method;
use super::request::{Body, MAX_BODY, Request};
use super::violation::Violation;
use crate::catalog::Protocol;
use crate::url::Url;

const MAX_HEADERS: usize = 64;
/// Of the batch's own query, which each of its calls repeats.
const MAX_INHERITED: usize = 1024;

const UNREADABLE: &str = "the batch can't be read, so a part of it might name another API";
const ELSEWHERE: &str = "a part of the batch names an API outside this connector";
const OWN_CREDENTIAL: &str = "a part of the batch has a credential in its URL";

pub struct GoogleBatchInspector;

impl Inspector for GoogleBatchInspector {
    fn get_strip_limit(&self, _request: &Request) -> usize {
        MAX_BODY
    }

    /// The Python client repeats its surrogate in each part. Without one a part inherits the batch's credential.
    fn strip_credentials(&self, request: &Request, body: Body, is_own: SurrogateTest) -> StripResult {
        // A batch that can't be parsed is classified as forbidden.
        let Format::Multipart { boundary } = Format::of(request.headers) else { return Ok(None) };
        let Some(calls) = parse_calls(body.bytes, &boundary) else { return Ok(None) };
        for (name, value) in calls.iter().flat_map(|call| &call.headers) {
            let is_declared = request.connector.kind.credential_headers.iter().any(|header| name == header.as_str());
            if name == COOKIE || is_declared || (name == AUTHORIZATION && !is_own(name, value)) {
                return Err(Violation::ForeignCredential(format!("{name}, in a part of the batch,")));
            }
        }
        Ok(Some(multipart::without(body.bytes, calls.into_iter().flat_map(|call| call.authorization_lines))))
    }

    fn get_body_limit(&self, _request: &Request) -> Option<usize> {
        Some(MAX_BODY)
    }

    fn has_nested_calls(&self) -> bool {
        true
    }

    fn visit_calls(&self, request: &Request, body: Body, visit: CallVisitor) -> Result<(), &'static str> {
        visit_calls(request, body, visit)
    }
}

/// One request of a batch.
pub struct Call<'a> {
    pub method: Method,
    pub target: &'a str,
    pub headers: HeaderMap,
    pub body: &'a [u8],
    /// Where its Authorization lines lie in the batch.
    pub authorization_lines: Vec<Range<usize>>,
}

/// The requests in a whole batch.
pub fn parse_calls<'a>(bytes: &'a [u8], boundary: &str) -> Option<Vec<Call<'a>>> {
    multipart::parts(bytes, boundary)?.iter().map(parse_call).collect()
}

fn parse_call<'a>(part: &multipart::Part<'a>) -> Option<Call<'a>> {
    let (essence, _) = multipart::parameters(part.header("content-type")?)?;
    let mut lines = part.body.split_inclusive(|byte| *byte == b'\n');
    let request_line = lines.next().filter(|_| essence == "application/http" && !part.is_encoded())?;
    // Google's own examples leave out the version, and the blank line after a request with no body.
    let words: Vec<_> = str::from_utf8(request_line).ok()?.trim_end().splitn(4, ' ').collect();
    let ([method, target] | [method, target, "HTTP/1.1"]) = words[..] else { return None };
    if target.contains(|c: char| c.is_control() || c == '#') {
        return None;
    }
    let (mut headers, mut authorization_lines, mut at) = (HeaderMap::new(), Vec::new(), request_line.len());
    for line in lines {
        let span = part.body_start + at..part.body_start + at + line.len();
        at += line.len();
        if matches!(line, b"\n" | b"\r\n") {
            break;
        }
        let (name, value) = line.split_at(memchr::memchr(b':', line).filter(|_| headers.len() < MAX_HEADERS)?);
        let name = HeaderName::from_bytes(name).ok()?;
        if name == AUTHORIZATION {
            authorization_lines.push(span);
        }
        headers.append(name, HeaderValue::from_bytes(value[1..].trim_ascii()).ok()?);
    }
    let body = part.body[at..].trim_ascii_end();
    Some(Call { method: method.parse().ok()?, target, headers, body, authorization_lines })
}

/// Visits each call as the request that the server would make of it.
fn visit_calls(request: &Request, body: Body, visit: CallVisitor) -> Result<(), &'static str> {
    let Format::Multipart { boundary } = Format::of_request(request) else { return Err(UNREADABLE) };
    // The calls inherit the batch's own headers and query, an override among them.
    let is_plain = body.complete
        && request.method == Method::POST
        && request.url.query().is_none_or(|query| query.len() <= MAX_INHERITED)
        && !overrides_method(request.url, request.headers);
    let calls = parse_calls(body.bytes, &boundary).filter(|calls| is_plain && !calls.is_empty()).ok_or(UNREADABLE)?;
    let connector = request.connector;
    for call in calls {
        let url = resolve_call_url(&call, request.url).ok_or(UNREADABLE)?;
        let (route, path) = connector.find_route(&url).ok_or(ELSEWHERE)?;
        let is_own_host = |host: &HeaderValue| connector.routes.iter().any(|it| *host == it.base.origin().authority());
        if route.api.protocol == Protocol::GoogleBatch
            || !call.headers.get_all(http::header::HOST).iter().all(is_own_host)
        {
            return Err(ELSEWHERE);
        }
        if url
            .fields()
            .any(|(name, _)| connector.kind.credential_fields.iter().any(|it| it.eq_ignore_ascii_case(&name)))
        {
            return Err(OWN_CREDENTIAL);
        }
        let inner = Request { connector, route, method: &call.method, url: &url, path, headers: &call.headers };
        visit(&inner, Body::whole(call.body));
    }
    Ok(())
}

/// The call is sent as it was written, so only a path that is already in normal form can be classified.
fn resolve_call_url(call: &Call, batch: &Url) -> Option<Url> {
    let url = batch.follow(call.target).ok()?;
    let written = call.target.split('?').next()?;
    let written = written.strip_prefix(&url.origin().to_string()).unwrap_or(written);
    let decoded = |path| percent_encoding::percent_decode_str(path).collect::<Vec<_>>();
    if decoded(written) != decoded(url.path()) {
        return None;
    }
    let Some(inherited) = batch.query() else { return Some(url) };
    let separator = if url.query().is_some() { '&' } else { '?' };
    Url::new(url.origin().clone(), &format!("{}{separator}{inherited}", url.target())).ok()
}
