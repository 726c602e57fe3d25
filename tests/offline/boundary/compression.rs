//! A compressed response arrives as the origin sent it, unless it contains a secret.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use flate2::write::{GzDecoder, GzEncoder};
use http::{Request, Response, Version};
use http_body_util::BodyExt;
use hyper::body::Frame;

use super::objects::{CODINGS, build_text, encode_body, normalize_delimiter, serve_object};
use super::peers::{ChannelBody, Client, create_environment, run_async, start_origin};
use super::*;
use crate::support::fixtures::limits::Agent;

/// Serves `plaintext` at `/CODING`. Also returns the Range headers that it has received.
async fn start_store(plaintext: &str) -> (SocketAddr, Arc<Mutex<Vec<String>>>) {
    let objects =
        Arc::new(["gzip", "deflate", "br", "zstd", ""].map(|name| (name, encode_body(name, plaintext.as_bytes()))));
    let ranges = Arc::new(Mutex::new(Vec::new()));
    let recorded = ranges.clone();
    let origin = start_origin(Version::HTTP_11, move |request| {
        recorded.lock().unwrap().extend(request.headers().get("range").map(|range| range.to_str().unwrap().to_owned()));
        let (coding, object) = objects.iter().find(|(name, _)| *name == &request.uri().path()[1..]).unwrap();
        let mut response = serve_object(request.headers(), object, coding);
        let length = response.body().len();
        response.headers_mut().insert("content-length", length.into());
        std::future::ready(response.map(|body| ChannelBody::from_bytes(&body, None)))
    });
    (origin.await, ranges)
}

fn build_get(path: &str, range: Option<&str>) -> Request<ChannelBody> {
    let mut request = Request::get(format!("/{path}")).body(ChannelBody::ABSENT).unwrap();
    request.headers_mut().extend(range.map(|range| (http::header::RANGE, format!("bytes={range}").parse().unwrap())));
    request
}

fn mask_token(text: &str) -> String {
    text.replace(TOKEN, &"*".repeat(TOKEN.len()))
}

#[test]
fn a_body_with_a_secret_arrives_decoded_and_masked_whichever_range_was_requested() {
    run_async(async {
        let text = format!("{}{TOKEN}{}", build_text(20_000), build_text(20_001));
        let env = create_environment(start_store(&text).await.0, "");
        let agent = Agent::start(&env);
        let mut client = Client::connect_through(&agent, Version::HTTP_2).await;
        for coding in CODINGS {
            for range in [None, Some("0-"), Some("0-99"), Some("9000-12000"), Some("-9"), Some("0-9,-9")] {
                let response = client.fetch_response(build_get(coding, range)).await.unwrap();
                assert_eq!(response.status, 200, "{coding} {range:?}");
                assert!(response.body == mask_token(&text), "{coding} {range:?}");
                assert!(["content-encoding", "content-range"].iter().all(|name| !response.headers.contains_key(*name)));
            }
        }
    });
}

/// Limit: the start of a compressed response that is scanned before its head is sent
#[test]
fn a_late_secret_cuts_the_body_and_the_next_request_gets_it_masked() {
    run_async(async {
        let prefix = build_text(3 << 20);
        let text = format!("{prefix}{TOKEN}{}", build_text(1000));
        let env = create_environment(start_store(&text).await.0, "");
        let agent = Agent::start(&env);
        for coding in CODINGS {
            let mut client = Client::connect_through(&agent, Version::HTTP_11).await;
            let mut body = client.send_request(build_get(coding, None)).await.unwrap().into_body();
            let mut received = Vec::new();
            while let Ok(frame) = body.frame().await.expect("the body must fail") {
                received.extend(frame.into_data().unwrap());
            }
            assert!(received.len() > 1 << 20 && received.len() < encode_body(coding, prefix.as_bytes()).len() + 9);
            let mut client = Client::connect_through(&agent, Version::HTTP_11).await;
            assert!(
                client.fetch_response(build_get(coding, None)).await.unwrap().body == mask_token(&text),
                "{coding}"
            );
        }
    });
}

#[test]
fn a_range_of_a_compressed_object_is_fetched_from_its_start_and_each_fetch_is_audited() {
    run_async(async {
        let text = build_text(3 << 20);
        let (object, (origin, ranges)) = (encode_body("gzip", text.as_bytes()), start_store(&text).await);
        let env = create_environment(origin, "");
        let agent = Agent::start(&env);
        let mut client = Client::connect_through(&agent, Version::HTTP_11).await;
        for start in [1_200_000, 5000] {
            let range = format!("{start}-{}", start + 99);
            let response = client.fetch_response(build_get("gzip", Some(&range))).await.unwrap();
            assert_eq!((response.status, &response.body[..]), (206, &object[start..start + 100]));
        }
        assert_eq!(ranges.lock().unwrap()[1..], ["bytes=0-", "bytes=0-"]);
        assert_eq!(env.run_muse(["audit", "--json", "--verdict", "allow"]).parse_json_lines().len(), 3);
    });
}

#[test]
fn distant_ranges_are_fetched_separately_and_scrubbed_at_their_edges() {
    run_async(async {
        let text = [build_text(5000), build_text(500_000), build_text(400_000)].join(TOKEN) + TOKEN;
        let (origin, ranges) = start_store(&text).await;
        let env = create_environment(origin, "");
        let agent = Agent::start(&env);
        let mut client = Client::connect_through(&agent, Version::HTTP_2).await;
        let request = || build_get("", Some("505050-505060,4990-5010,-9"));
        let mut response = client.fetch_response(request()).await.unwrap();
        let expected = serve_object(request().headers(), mask_token(&text).as_bytes(), "").into_body();
        assert_eq!(normalize_delimiter(&mut response.headers, &response.body), expected);
        assert_eq!(*ranges.lock().unwrap(), ["bytes=3966-6034,504026-506084,-1033"]);
    });
}

#[test]
fn gzip_events_arrive_one_by_one_with_a_secret_masked() {
    run_async(async {
        let (senders, mut opened) = tokio::sync::mpsc::unbounded_channel();
        let origin = start_origin(Version::HTTP_2, move |_| {
            let (body, sender) = ChannelBody::create_with_sender();
            senders.send(sender).unwrap();
            let response = Response::builder().header("content-type", "text/event-stream");
            std::future::ready(response.header("content-encoding", "gzip").body(body).unwrap())
        });
        let env = create_environment(origin.await, "");
        let agent = Agent::start(&env);
        let mut client = Client::connect_through(&agent, Version::HTTP_2).await;
        let mut body = client.send_request(build_get("events", None)).await.unwrap().into_body();
        let sender = opened.recv().await.unwrap();
        let (mut encoder, mut decoder) = (GzEncoder::new(Vec::new(), Default::default()), GzDecoder::new(Vec::new()));
        for event in ["first", TOKEN, "third", TOKEN].map(|data| format!("data: {data}\n\n")) {
            encoder.write_all(event.as_bytes()).and_then(|()| encoder.flush()).unwrap();
            sender.send(Ok(Frame::data(std::mem::take(encoder.get_mut()).into()))).unwrap();
            while decoder.get_ref().len() < event.len() {
                let data = body.frame().await.unwrap().unwrap().into_data().unwrap();
                decoder.write_all(&data).and_then(|()| decoder.flush()).unwrap();
            }
            assert_eq!(std::mem::take(decoder.get_mut()), mask_token(&event).as_bytes());
        }
        sender.send(Ok(Frame::data(encoder.finish().unwrap().into()))).unwrap();
        drop(sender);
        decoder.write_all(&body.collect().await.unwrap().to_bytes()).unwrap();
        decoder.finish().expect("the checksum must be that of the masked events");
    });
}

/// Limit: a response's zstd window; its input that decodes to nothing; a compressed gRPC message
#[test]
fn a_response_that_needs_unbounded_memory_is_cut() {
    let message = encode_body("gzip", &vec![0; (16 << 20) + 1]);
    let bodies = [
        // A frame with a window of 16 MiB and one raw block.
        ("content-encoding", "zstd", b"\x28\xb5\x2f\xfd\x00\x70\x09\x00\x00a".to_vec()),
        // A skippable frame of 5 MiB.
        ("content-encoding", "zstd", [&b"\x50\x2a\x4d\x18\x00\x00\x50\x00"[..], &vec![0; 5 << 20]].concat()),
        ("grpc-encoding", "gzip", [&[1], &(message.len() as u32).to_be_bytes()[..], &message].concat()),
    ];
    for ((name, value, body), reason) in bodies.into_iter().zip(["not valid zstd", "over 4 MiB", "over 16 MiB"]) {
        let body = Bytes::from(body);
        let (env, _server) = start_api("write = 'allow'", move |_| {
            MockResponse::from_body(body.clone())
                .with_header("content-type", "application/grpc")
                .with_header(name, value)
        });
        assert_ne!(run_curl(&env, &format!("-X POST -o /dev/null {BASE}/x")).code, Some(0));
        env.run_muse(["audit", "--json"]).assert_stdout_contains(reason);
    }
}

#[test]
fn conditions_are_evaluated_in_compressed_json() {
    let (env, server) = start_api("allow = ['POST /notes status=draft']", require_token);
    for coding in ["gzip", "zstd"] {
        for (status, expected) in [("draft", "served"), ("final", "approval_needed")] {
            env.write_file("body", encode_body(coding, format!(r#"{{"status":"{status}"}}"#).as_bytes()));
            run_curl(&env, &format!("--json @body -H 'Content-Encoding: {coding}' {BASE}/notes"))
                .assert_stdout_contains(expected);
        }
    }
    assert_eq!(server.list_requests()[1].body, encode_body("zstd", br#"{"status":"draft"}"#));
}
