//! Generated exchanges give the same result directly and through muse, apart from what docs/boundary.md lists.

use std::sync::{Arc, Mutex};

use http::{HeaderMap, HeaderValue, Request, Response, Version};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::objects::{ETAG, build_text, encode_body, normalize_delimiter, serve_object};
use super::peers::{ChannelBody, Client, VERSIONS, create_environment, run_async, start_origin};
use crate::support::compute_sha256_hex;
use crate::support::fixtures::limits::Agent;

const EXCHANGE_COUNT: usize = 300;
type Header = (&'static str, &'static str);

#[derive(Debug, Clone)]
struct Exchange {
    method: &'static str,
    target: &'static str,
    request_headers: Vec<Header>,
    range: Option<&'static str>,
    /// The length of the request's body, and whether a Content-Length declares it.
    upload: (usize, bool),
    /// Replaces a status of 200.
    status: u16,
    response_headers: Vec<Header>,
    coding: &'static str,
    /// Likewise, of the object before it is encoded.
    download: (usize, bool),
    has_trailers: bool,
}

fn generate_exchanges() -> Vec<Exchange> {
    let request_headers = vec![
        ("accept", "text/plain;q=0.9, */*;q=0.1"),
        ("accept-encoding", "gzip, deflate, br;q=0.5, zstd"),
        ("cache-control", "no-cache"),
        ("content-encoding", "aws-chunked"),
        ("content-type", "application/octet-stream"),
        ("expect", "100-continue"),
        ("if-match", "\"stale\""),
        ("if-none-match", ETAG),
        ("if-range", ETAG),
        ("if-range", "\"stale\""),
        ("x-empty", ""),
        ("x-repeated", "b"),
        ("x-repeated", "a"),
        ("x-text", "d\u{e9}j\u{e0}  vu"),
    ];
    let response_headers = vec![
        ("content-disposition", "attachment; filename=\"\u{e9}.txt\""),
        ("link", "</a>; rel=\"next\""),
        ("link", "</b>; rel=\"last\""),
        ("location", "/a//b?c"),
        ("vary", "Accept-Encoding"),
        ("www-authenticate", "Bearer realm=\"api\""),
        ("x-empty", ""),
    ];
    let targets =
        vec!["/", "/a//b.txt", "/fetch/https://example.org/", "//a/", "/a%2Fb;v=1", "/a?", "/a?b=%2f+c&&b=[1]"];
    let ranges = vec!["0-0", "0-", "10-19", "-7", "3000-70000", "999999-", "0-9,20-29", "60000-60009,0-9", "0-9,-9"];
    let generate_body = || (select(vec![0, 1, 700, 20_000, 200_000]), any::<bool>());
    let request = (
        select(vec!["GET", "GET", "GET", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "PROPFIND"]),
        select(targets),
        subsequence(request_headers, 0..4),
        proptest::option::of(select(ranges)),
        generate_body(),
    );
    let response = (
        select(vec![200, 200, 200, 201, 204, 302, 401, 404, 429, 500, 599]),
        subsequence(response_headers, 0..4),
        select(vec!["", "", "gzip", "gzip", "deflate", "br", "zstd", "aws-chunked"]),
        generate_body(),
        any::<bool>(),
    );
    let exchange = (request, response).prop_map(|(request, response)| {
        let (method, target, request_headers, range, upload) = request;
        let (status, response_headers, coding, download, has_trailers) = response;
        let range = range.filter(|_| method == "GET");
        Exchange {
            method,
            target,
            request_headers,
            range,
            upload,
            status,
            response_headers,
            coding,
            download,
            has_trailers,
        }
    });
    proptest::collection::vec(exchange, EXCHANGE_COUNT).new_tree(&mut TestRunner::deterministic()).unwrap().current()
}

fn append_headers(map: &mut HeaderMap, headers: &[Header]) {
    for (name, value) in headers {
        map.append(*name, HeaderValue::from_bytes(value.as_bytes()).unwrap());
    }
}

fn build_request(index: usize, exchange: &Exchange) -> Request<ChannelBody> {
    let mut request = Request::builder().method(exchange.method).uri(exchange.target).header("x-index", index);
    append_headers(request.headers_mut().unwrap(), &exchange.request_headers);
    if let Some(range) = exchange.range {
        request = request.header("range", format!("bytes={range}"));
    }
    if exchange.has_trailers {
        request = request.header("te", "trailers");
    }
    let body = match exchange.upload {
        _ if matches!(exchange.method, "GET" | "HEAD") => ChannelBody::ABSENT,
        (length, has_length) => {
            request.headers_mut().unwrap().extend(has_length.then(|| (http::header::CONTENT_LENGTH, length.into())));
            ChannelBody::from_bytes(build_text(length).as_bytes(), None)
        }
    };
    request.body(body).unwrap()
}

/// Responds as the request's exchange says, and describes the request in `received`.
async fn serve_exchange(
    request: Request<Incoming>,
    exchanges: Arc<Vec<Exchange>>,
    received: Arc<Mutex<Vec<String>>>,
) -> Response<ChannelBody> {
    let (head, body) = request.into_parts();
    let exchange = &exchanges[head.headers["x-index"].to_str().unwrap().parse::<usize>().unwrap()];
    let body = body.collect().await.unwrap().to_bytes();
    // The documented differences of a request: its framing, Expect, and the widened range.
    let mut description = describe_message(&head.headers, &["host", "content-length", "expect", "range"], &body);
    description.push(format!("{} {}", head.method, head.uri.path_and_query().unwrap()));
    *received.lock().unwrap() = description;

    let (length, has_length) = exchange.download;
    let object = encode_body(exchange.coding, build_text(length).as_bytes());
    let (mut response, body) = serve_object(&head.headers, &object, exchange.coding).into_parts();
    if response.status == 200 {
        response.status = exchange.status.try_into().unwrap();
    }
    append_headers(&mut response.headers, &exchange.response_headers);
    let is_bodiless = matches!(response.status.as_u16(), 204 | 304);
    if !is_bodiless && (has_length || exchange.range.is_some()) {
        response.headers.insert("content-length", body.len().into());
    }
    let mut trailers = None;
    let has_body = !is_bodiless && exchange.method != "HEAD";
    if exchange.has_trailers && exchange.range.is_none() && has_body && !body.is_empty() {
        response.headers.insert("trailer", HeaderValue::from_static("x-checksum"));
        append_headers(trailers.insert(HeaderMap::new()), &[("x-checksum", "1"), ("x-checksum", "2")]);
    }
    Response::from_parts(
        response,
        if has_body { ChannelBody::from_bytes(&body, trailers) } else { ChannelBody::ABSENT },
    )
}

fn describe_message(headers: &HeaderMap, ignored_names: &[&str], body: &[u8]) -> Vec<String> {
    let is_compared = |name: &str| !ignored_names.contains(&name) && !["date", "transfer-encoding"].contains(&name);
    let mut headers: Vec<_> = headers.iter().filter(|(name, _)| is_compared(name.as_str())).collect();
    headers.sort_by_key(|(name, _)| name.as_str());
    let body = format!("{} bytes, {}", body.len(), compute_sha256_hex(body));
    headers.into_iter().map(|(name, value)| format!("{name}: {value:?}")).chain([body]).collect()
}

#[test]
fn generated_exchanges_are_equal_directly_and_through_muse() {
    let (exchanges, received) = (Arc::new(generate_exchanges()), Arc::new(Mutex::new(Vec::new())));
    let observe_exchange = async |client: &mut Client, index: usize, compares_trailers: bool| {
        let response = client.fetch_response(build_request(index, &exchanges[index])).await;
        let mut response = response.unwrap_or_else(|error| panic!("{error:?} for {:?}", exchanges[index]));
        let body = normalize_delimiter(&mut response.headers, &response.body);
        let mut lines = describe_message(&response.headers, &[], &body);
        lines.push(format!("{} {:?}", response.status, response.trailers.filter(|_| compares_trailers)));
        (std::mem::take(&mut *received.lock().unwrap()), lines)
    };
    run_async(async {
        let mut origins = Vec::new();
        for version in VERSIONS {
            let (exchanges, received) = (exchanges.clone(), received.clone());
            let handler = move |request| serve_exchange(request, exchanges.clone(), received.clone());
            origins.push((version, start_origin(version, handler).await));
        }
        let mut differences = Vec::new();
        for &(origin_version, origin) in &origins {
            let env = create_environment(origin, "write = 'allow'");
            let agent = Agent::start(&env);
            for &(client_version, direct_origin) in &origins {
                let mut direct = Client::connect_directly(direct_origin, client_version).await;
                let mut proxied = Client::connect_through(&agent, client_version).await;
                for (index, exchange) in exchanges.iter().enumerate() {
                    // HTTP/1.1 has no trailers after a Content-Length.
                    let compares_trailers = !exchange.download.1 || origin_version == Version::HTTP_2;
                    let expected = observe_exchange(&mut direct, index, compares_trailers).await;
                    let actual = observe_exchange(&mut proxied, index, compares_trailers).await;
                    if actual != expected {
                        let versions = format!("{client_version:?} to {origin_version:?}");
                        differences.push(format!("{versions}: {exchange:?}\ndirect: {expected:?}\nmuse:   {actual:?}"));
                    }
                }
            }
        }
        assert!(differences.is_empty(), "{} differences:\n{:.6000}", differences.len(), differences.join("\n\n"));
    });
}
