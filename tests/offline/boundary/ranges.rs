//! Range requests return exactly the requested bytes of the scrubbed object.

use super::*;

const OBJECT_SIZE: usize = 20_000;
const SECRET_OFFSETS: [usize; 3] = [0, 9000, OBJECT_SIZE - TOKEN.len()];

fn build_object(secret: &str) -> String {
    let mut object: String = (0..OBJECT_SIZE / 5).map(|index| format!("{index:04} ")).collect();
    for offset in SECRET_OFFSETS {
        object.replace_range(offset..offset + secret.len(), secret);
    }
    object
}

fn build_masked_object() -> String {
    build_object(&"*".repeat(TOKEN.len()))
}

/// Serves one range of the object. The last path segment selects a deviation from the standard.
fn serve_range(request: &RecordedRequest) -> MockResponse {
    let object = build_object(TOKEN);
    let names = ["x-ms-range", "x-goog-range", "request-range", "range", "x-vendor-slice"];
    let header = names.into_iter().map(|name| request.get_header(name)).find(|value| !value.is_empty());
    let Some(header) = header.filter(|_| request.get_header("if-range") != "\"stale\"") else {
        return MockResponse::from_body(object);
    };
    let Some((_, spec)) = header.split_once('=') else {
        return MockResponse::from_body("[rows]")
            .with_status(206)
            .with_header("content-range", &format!("{header}/100"));
    };
    let (first, last) = spec.split(',').next().unwrap().split_once('-').unwrap();
    let (start, end) = match (first.trim().parse::<usize>(), last.trim().parse::<usize>()) {
        (Ok(first), last) => (first, last.map_or(OBJECT_SIZE, |last| last.saturating_add(1).min(OBJECT_SIZE))),
        (_, length) => (OBJECT_SIZE.saturating_sub(length.unwrap()), OBJECT_SIZE),
    };
    let (start, end) = match request.get_path() {
        _ if start >= end => {
            return MockResponse::from_body("").with_status(416).with_header("content-range", "bytes */20000");
        }
        "/v1/aligned" => (0, OBJECT_SIZE),
        "/v1/capped" => (start, end.min(9020)),
        "/v1/late" => (9010, end),
        _ => (start, end),
    };
    let reply = MockResponse::from_body(object[start..end].to_owned())
        .with_status(206)
        .with_header("content-type", "text/plain");
    let reply = reply.with_header("content-range", &format!("bytes {start}-{}/{OBJECT_SIZE}", end - 1));
    match request.get_path() {
        "/v1/gzip" => reply.with_header("content-encoding", "gzip"),
        _ => reply.with_header("content-md5", "digest-of-range").with_header("etag", "\"current\""),
    }
}

/// Returns the status, Content-Range and Content-Length on one line, and the body, for each list of curl arguments.
fn fetch_all(env: &TestEnvironment, requests: &[String]) -> Vec<(String, String)> {
    let format = "\\t%{http_code} %header{content-range} %header{content-length}%header{content-md5}\\t";
    let script: String = requests.iter().map(|arguments| format!("curl -sS -w '{format}' {arguments}\n")).collect();
    let output = env.run_agent_script(&format!("set -e\n{script}")).assert_success();
    let fields: Vec<_> = output.stdout.split('\t').collect();
    fields.as_chunks().0.iter().map(|[body, head]| (head.to_string(), body.to_string())).collect()
}

fn build_expected(range: std::ops::Range<usize>) -> (String, String) {
    let head = format!("206 bytes {}-{}/{OBJECT_SIZE} {}", range.start, range.end - 1, range.len());
    (head, build_masked_object()[range].to_owned())
}

#[test]
fn a_range_is_a_slice_of_the_scrubbed_object() {
    let (env, _server) = start_api("[egress]\nread = ['docs.example.org']", serve_range);
    let cases = [
        ("-r 8990-9019", 8990..9020),
        ("-r 9020-9100 --http1.1", 9020..9101),
        ("-r 9005-9005", 9005..9006),
        ("-r 0-0", 0..1),
        ("-r 0-", 0..OBJECT_SIZE),
        ("-r 9030-", 9030..OBJECT_SIZE),
        ("-r -7", 19_993..OBJECT_SIZE),
        ("-r -99999", 0..OBJECT_SIZE),
        ("-r 19999-18446744073709551615", 19_999..OBJECT_SIZE),
        ("-r 9001-9009 -H 'If-Range: \"current\"'", 9001..9010),
        ("-H 'Range: BYTES = 9001 - 9009 ,'", 9001..9010),
        ("-H 'Request-Range: bytes=9001-9009'", 9001..9010),
        ("-H 'x-goog-range: bytes=9001-9009'", 9001..9010),
        ("-H 'x-ms-range: bytes=9001-9009' -r 0-5", 9001..9010),
    ];
    let expected: Vec<_> = cases.iter().map(|(_, range)| build_expected(range.clone())).collect();
    for url in [format!("{BASE}/object"), format!("{BASE}/aligned"), "https://docs.example.org/object".into()] {
        let requests: Vec<_> = cases.iter().map(|(arguments, _)| format!("{arguments} {url}")).collect();
        assert_eq!(fetch_all(&env, &requests), expected, "{url}");
    }
}

#[test]
fn unsatisfiable_stale_invalid_and_non_byte_ranges_keep_their_status() {
    let (env, _server) = start_api("", serve_range);
    let arguments =
        ["-r 20000-", "-r 90000-", "-r -0", "-r 5-9 -H 'If-Range: \"stale\"'", "-r 9-5", "-H 'Range: 0-24'"];
    let unsatisfiable = ("416 bytes */20000 0".to_owned(), String::new());
    let complete = ("200  20000".to_owned(), build_masked_object());
    let rows = ("206 0-24/100 6".to_owned(), "[rows]".to_owned());
    let expected = [&unsatisfiable, &unsatisfiable, &unsatisfiable, &complete, &complete, &rows].map(Clone::clone);
    assert_eq!(fetch_all(&env, &arguments.map(|arguments| format!("{arguments} {BASE}/object"))), expected);
}

/// Limit: byte ranges in one request
#[test]
fn multiple_ranges_are_returned_as_multipart_in_request_order() {
    let (env, _server) = start_api("", serve_range);
    let too_many = vec!["1-1"; 201].join(",");
    let arguments =
        ["-r 9020-9050,-9,9000-9025", "-H 'Range: bytes=9020-9050' -H 'Range: bytes=-9,9000-9025'", "-r 5-9,90000-"];
    let mut requests = arguments.map(|arguments| format!("{arguments} {BASE}/object")).to_vec();
    requests.push(format!("-r {too_many} {BASE}/object"));
    let responses = fetch_all(&env, &requests);
    for (head, body) in &responses[..2] {
        let delimiter = body.lines().next().unwrap();
        let parts = [9020..9051, 19_991..OBJECT_SIZE, 9000..9026].map(|range| {
            let content_range = format!("Content-Range: bytes {}-{}/{OBJECT_SIZE}", range.start, range.end - 1);
            let data = &build_masked_object()[range];
            format!("{delimiter}\r\nContent-Type: text/plain\r\n{content_range}\r\n\r\n{data}\r\n")
        });
        assert_eq!(*body, format!("{}{delimiter}--\r\n", parts.concat()));
        assert_eq!(*head, format!("206  {}", body.len()));
    }
    assert_eq!(responses[2..], [build_expected(5..10), ("200  20000".to_owned(), build_masked_object())]);
}

#[test]
fn a_range_that_cannot_be_scrubbed_is_shortened_or_rejected() {
    let (env, _server) = start_api("", serve_range);
    let requests = [
        format!("-r 100- {BASE}/capped"),
        format!("-r 9000-9019 {BASE}/capped"),
        format!("-r 9010-9050 {BASE}/late"),
        format!("-H 'x-vendor-slice: bytes=9010-9050' {BASE}/gzip"),
        format!("-H 'x-vendor-slice: bytes=9010-9050' {BASE}/object"),
        format!("-H 'Range: octets=9010-9050' {BASE}/object"),
    ];
    let responses = fetch_all(&env, &requests);
    assert_eq!(responses[0], build_expected(100..9020 - 1024));
    for (head, body) in &responses[1..] {
        assert!(head.starts_with("502") && body.contains("bad_upstream"), "{head} {body}");
    }
}

#[test]
fn the_range_of_a_write_is_not_changed() {
    let (env, server) = start_api("write = 'allow'", require_token);
    run_curl(&env, &format!("-X PUT -d data -H 'x-ms-range: bytes=4096-4099' {BASE}/object")).assert_success();
    assert_eq!(server.list_requests()[0].get_header("x-ms-range"), "bytes=4096-4099");
}
