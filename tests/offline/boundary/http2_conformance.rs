//! The frames of RFC 9113 that a server must answer in a given way, sent to the boundary as raw bytes.

use http::{Response, Version};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::peers::{ChannelBody, create_environment, open_tunnel, run_async, start_origin};
use super::*;
use crate::support::fixtures::limits::Agent;

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const PUSH_PROMISE: u8 = 5;
const PING: u8 = 6;
const GOAWAY: u8 = 7;
const WINDOW_UPDATE: u8 = 8;
const CONTINUATION: u8 = 9;
const END_STREAM: u8 = 1;
const END_HEADERS: u8 = 4;

fn encode_frame(kind: u8, flags: u8, stream_id: u32, payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes()[1..], &[kind, flags], &stream_id.to_be_bytes(), payload].concat()
}

/// HPACK literals without indexing.
fn encode_fields(fields: &[(&str, &str)]) -> Vec<u8> {
    let encode_field = |(name, value): &(&str, &str)| {
        [&[0, name.len() as u8], name.as_bytes(), &[value.len() as u8], value.as_bytes()].concat()
    };
    fields.iter().flat_map(encode_field).collect()
}

#[test]
fn valid_frames_get_a_response_and_invalid_ones_an_error() {
    let pseudo_fields = [(":method", "GET"), (":scheme", "https"), (":authority", HOST), (":path", "/")];
    let block = encode_fields(&pseudo_fields);
    let encode_request = |stream_id, block: &[u8]| encode_frame(HEADERS, END_STREAM | END_HEADERS, stream_id, block);
    let add_field = |name, value| encode_request(1, &[block.clone(), encode_fields(&[(name, value)])].concat());
    let (request, first_fragment) = (encode_request(1, &block), encode_frame(HEADERS, END_STREAM, 1, &block[..9]));
    let valid_cases = [
        ("a request", request.clone()),
        ("an unknown frame type", [encode_frame(0x42, 0, 0, b"x"), request.clone()].concat()),
        ("an unknown setting", [encode_frame(SETTINGS, 0, 0, &[0xf0, 0, 0, 0, 0, 1]), request.clone()].concat()),
        ("padding", encode_frame(HEADERS, END_STREAM | END_HEADERS | 8, 1, &[&[2], &block[..], &[0, 0]].concat())),
        ("CONTINUATION", [first_fragment.clone(), encode_frame(CONTINUATION, END_HEADERS, 1, &block[9..])].concat()),
        ("TE: trailers", add_field("te", "trailers")),
    ];
    let invalid_cases = [
        ("DATA on stream 0", encode_frame(DATA, 0, 0, b"x")),
        ("DATA on an idle stream", encode_frame(DATA, 0, 1, b"x")),
        ("HEADERS on stream 0", encode_request(0, &block)),
        ("an even stream id", encode_request(2, &block)),
        ("invalid HPACK", encode_request(1, &[0x80])),
        ("a frame inside a header block", [first_fragment, encode_frame(PING, 0, 0, &[0; 8])].concat()),
        ("CONTINUATION without HEADERS", encode_frame(CONTINUATION, END_HEADERS, 1, &block)),
        ("RST_STREAM on stream 0", encode_frame(RST_STREAM, 0, 0, &[0; 4])),
        ("SETTINGS on a stream", encode_frame(SETTINGS, 0, 1, &[])),
        ("SETTINGS of 3 bytes", encode_frame(SETTINGS, 0, 0, &[0; 3])),
        ("ENABLE_PUSH of 2", encode_frame(SETTINGS, 0, 0, &[0, 2, 0, 0, 0, 2])),
        ("an initial window of 2^31", encode_frame(SETTINGS, 0, 0, &[0, 4, 0x80, 0, 0, 0])),
        ("PUSH_PROMISE", encode_frame(PUSH_PROMISE, END_HEADERS, 1, &[&[0, 0, 0, 2], &block[..]].concat())),
        ("PING of 7 bytes", encode_frame(PING, 0, 0, &[0; 7])),
        ("a window increment of 0", encode_frame(WINDOW_UPDATE, 0, 0, &[0; 4])),
        ("a window overflow", encode_frame(WINDOW_UPDATE, 0, 0, &[0x7f, 0xff, 0xff, 0xff])),
        ("an upper-case name", add_field("X-Name", "1")),
        ("a line break in a value", add_field("x-name", "1\r\nx-injected: 1")),
        ("a Connection field", add_field("connection", "close")),
        ("TE: gzip", add_field("te", "gzip")),
        ("a second :path", add_field(":path", "/other")),
        (":status in a request", add_field(":status", "200")),
        ("no :method", encode_request(1, &encode_fields(&pseudo_fields[1..]))),
        ("no :path", encode_request(1, &encode_fields(&pseudo_fields[..3]))),
        ("a Content-Length without DATA", add_field("content-length", "5")),
    ];
    run_async(async {
        let origin = start_origin(Version::HTTP_11, |_| std::future::ready(Response::new(ChannelBody::ABSENT)));
        let env = create_environment(origin.await, "");
        let agent = Agent::start(&env);
        let cases = valid_cases.iter().map(|case| (case, true)).chain(invalid_cases.iter().map(|case| (case, false)));
        for ((name, frames), is_valid) in cases {
            let mut stream = open_tunnel(&agent, Version::HTTP_2).await;
            let preface = [&b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"[..], &encode_frame(SETTINGS, 0, 0, &[])].concat();
            stream.write_all(&[&preface[..], frames].concat()).await.unwrap();
            let is_accepted = loop {
                let mut header = [0; 9];
                stream.read_exact(&mut header).await.expect(name);
                let mut payload = vec![0; u32::from_be_bytes([0, header[0], header[1], header[2]]) as usize];
                stream.read_exact(&mut payload).await.expect(name);
                match header[3] {
                    // The static table's index of `:status: 200`.
                    HEADERS => break payload[0] == 0x88,
                    RST_STREAM | GOAWAY => break false,
                    _ => {}
                }
            };
            assert_eq!(is_accepted, is_valid, "{name}");
        }
    });
}
