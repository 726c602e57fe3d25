//! A credential that a service writes back never reaches the caller.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::sync::mpsc;

use bytes::Bytes;
use flate2::write::GzEncoder;
use hyper::body::Frame;

use super::*;
use crate::support::server::{BodySender, Transport};

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

fn feed(feed: &BodySender, bytes: impl Into<Bytes>) {
    feed.send(Ok(Frame::data(bytes.into()))).unwrap();
}

#[test]
fn every_spelling_is_masked_in_headers_and_body() {
    let spellings = [
        TOKEN.to_owned(),
        TOKEN.replace('/', "%2F").replace('+', "%2B"),
        TOKEN.replace('/', "%2f").replace('+', "%2b"),
        TOKEN.replace('/', "\\/"),
        TOKEN.replace('+', "\\u002B"),
        encode_base64(TOKEN),
        encode_base64(format!("a{TOKEN}")),
        encode_base64(format!("user:{TOKEN}!")),
    ];
    let body = spellings.join("\n");
    let length = body.len();
    let (env, _server) = start_api("", move |_| {
        MockResponse::from_body(body.clone()).with_header("x-echo", TOKEN).with_header("set-cookie", "sid=1")
    });
    let output = run_curl(&env, &format!("-D /dev/stderr {BASE}/x"))
        .assert_success()
        .assert_output_excludes(TOKEN)
        .assert_output_excludes("sid=1");
    assert_eq!(output.stdout.len(), length);
    assert!(output.stdout.lines().all(|line| line.matches('*').count() >= TOKEN.len()), "{output}");
    output.assert_stderr_contains(&format!("x-echo: {}", "*".repeat(TOKEN.len())));
    assert_eq!(env.run_muse(["audit", "--json", "--verdict", "allow"]).assert_success().parse_json()["scrubbed"], 9);
}

#[test]
fn a_secret_is_found_across_chunks_under_gzip_and_in_trailers() {
    let server = MockServer::start("127.0.0.1:0", Transport::Http2, |request| {
        let (reply, body) = MockResponse::create_streamed();
        let text = format!("<{TOKEN}>");
        let is_gzip = request.get_path() == "/v1/gzip";
        let bytes = if is_gzip {
            [gzip(&text.as_bytes()[..9]), gzip(&text.as_bytes()[9..]), vec![0; 4]].concat()
        } else {
            text.into()
        };
        bytes.into_iter().for_each(|byte| feed(&body, vec![byte]));
        let trailers = [("x-echo".parse().unwrap(), TOKEN.parse().unwrap())];
        body.send(Ok(Frame::trailers(trailers.into_iter().collect()))).unwrap();
        if is_gzip { reply.with_header("content-encoding", "gzip") } else { reply }
    });
    let env = TestEnvironment::with_config(&build_config(&server, ""));
    let mask = "*".repeat(TOKEN.len());
    for path in ["plain", "gzip"] {
        let output = run_curl(&env, &format!("--http2 --compressed -D /dev/stderr {BASE}/{path}"))
            .assert_success()
            .assert_output_excludes(TOKEN);
        assert_eq!(output.assert_stderr_contains(&format!("x-echo: {mask}")).stdout, format!("<{mask}>"));
    }
    run_curl(&env, &format!("-H 'Accept-Encoding: dcb, br;q=0.5, *, gzip' {BASE}/plain")).assert_success();
    assert_eq!(server.list_requests()[2].get_header("accept-encoding"), "br;q=0.5, gzip");
}

#[test]
fn a_reply_that_cannot_be_read_is_an_error() {
    let (env, _server) = start_api("", |request| match request.get_path() {
        "/v1/unknown" => MockResponse::from_body(TOKEN).with_header("content-encoding", "compress"),
        "/v1/twice" => {
            MockResponse::from_body(gzip(&gzip(TOKEN.as_bytes()))).with_header("content-encoding", "gzip, gzip")
        }
        "/v1/false" => MockResponse::from_body(TOKEN).with_header("content-encoding", "gzip"),
        _ => MockResponse::from_body(gzip(&[b'a'; 9999])[..20].to_vec()).with_header("content-encoding", "gzip"),
    });
    for path in ["unknown", "twice"] {
        env.run_muse(["run", "api", path])
            .assert_exit_code(1)
            .assert_stderr_contains("can't be scrubbed")
            .assert_output_excludes(TOKEN);
    }
    for path in ["false", "truncated"] {
        env.run_muse(["run", "api", path])
            .assert_exit_code(1)
            .assert_stderr_contains("cut short")
            .assert_output_excludes(TOKEN);
    }
}

#[test]
fn events_arrive_one_by_one_and_a_cut_reply_arrives_cut() {
    for flag in ["--http1.1", "--http2"] {
        let (feeds, opened) = mpsc::channel();
        let (env, _server) = start_api("", move |_| {
            let (reply, body) = MockResponse::create_streamed();
            feeds.send(body).unwrap();
            reply.with_header("content-type", "text/event-stream")
        });
        let script = format!("curl -sN {flag} -H \"Authorization: Bearer $API_KEY\" {BASE}/events");
        let mut agent =
            env.build_muse_command(["exec", "--", "sh", "-c", &script]).stdout(Stdio::piped()).spawn().unwrap();
        let mut seen = BufReader::new(agent.stdout.take().unwrap());
        let body = opened.recv().unwrap();
        // The next event isn't sent until this one has been read, so buffering would hang the test.
        for number in 0..3 {
            feed(&body, format!("data: {number}\n"));
            let mut line = String::new();
            seen.read_line(&mut line).unwrap();
            assert_eq!(line, format!("data: {number}\n"));
        }
        feed(&body, format!("data: {}", &TOKEN[..30]));
        seen.read_exact(&mut [0; 6]).unwrap();
        body.send(Err(std::io::Error::other("cut"))).unwrap();
        assert_eq!(seen.fill_buf().unwrap(), b"", "the start of a secret must stay held back");
        assert!(!agent.wait().unwrap().success());
    }
}

#[test]
fn a_rotated_out_secret_is_still_scrubbed_by_a_running_session() {
    let (mut env, server) = start_api("", |_| MockResponse::from_body(TOKEN));
    let script = format!("echo ready; read _; curl -sS {BASE}/x");
    let mut command = env.build_muse_command(["exec", "--", "sh", "-c", &script]);
    let mut agent = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut seen = BufReader::new(agent.stdout.take().unwrap());
    seen.read_line(&mut String::new()).unwrap();
    env.set_env("API_TOKEN", "the-next-token-0123456789").apply_config(&build_config(&server, ""));
    drop(agent.stdin.take());
    assert_eq!(std::io::read_to_string(seen).unwrap(), "*".repeat(TOKEN.len()));
    assert!(agent.wait().unwrap().success());
}
