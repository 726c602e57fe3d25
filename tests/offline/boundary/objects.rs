//! Stored objects in each content coding, served with ranges and preconditions.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use http::{HeaderMap, Response};

pub const CODINGS: [&str; 4] = ["gzip", "deflate", "br", "zstd"];
pub const ETAG: &str = "\"current\"";
pub const DELIMITER: &str = "0123456789abcdef0123456789abcdef";

/// Hex digits, which compress to about half.
pub fn build_text(length: usize) -> String {
    let mut state = length as u64 + 1;
    let next_digit = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        char::from_digit((state >> 60) as u32, 16).unwrap()
    };
    (0..length).map(next_digit).collect()
}

pub fn encode_body(coding: &str, plaintext: &[u8]) -> Vec<u8> {
    fn write_bytes<W: Write>(mut encoder: W, bytes: &[u8]) -> W {
        encoder.write_all(bytes).unwrap();
        encoder
    }
    match coding {
        "gzip" => write_bytes(GzEncoder::new(Vec::new(), Compression::fast()), plaintext).finish().unwrap(),
        "deflate" => write_bytes(ZlibEncoder::new(Vec::new(), Compression::fast()), plaintext).finish().unwrap(),
        "zstd" => zstd::encode_all(plaintext, 1).unwrap(),
        "br" => {
            // Uncompressed meta-blocks, and an empty last one (RFC 7932, section 9.2). The first bit is the window size.
            let mut body = Vec::new();
            for block in plaintext.chunks(1 << 16) {
                let header = ((block.len() as u32 - 1) << 3 | 1 << 19) << u32::from(body.is_empty());
                body.extend([&header.to_le_bytes()[..3], block].concat());
            }
            body.push(if body.is_empty() { 6 } else { 3 });
            body
        }
        _ => plaintext.to_vec(),
    }
}

/// The response of a file server to a GET with `headers`.
pub fn serve_object(headers: &HeaderMap, object: &[u8], coding: &str) -> Response<Vec<u8>> {
    let get_header = |name| headers.get(name).map(|value| value.to_str().unwrap());
    let mut response = Response::builder().header("etag", ETAG).header("accept-ranges", "bytes");
    if get_header("if-match").is_some_and(|etag| etag != ETAG) {
        return response.status(412).body(Vec::new()).unwrap();
    }
    if !coding.is_empty() {
        response = response.header("content-encoding", coding);
    }
    if get_header("if-none-match") == Some(ETAG) {
        return response.status(304).body(Vec::new()).unwrap();
    }
    let Some(specs) = get_header("range").filter(|_| get_header("if-range").is_none_or(|etag| etag == ETAG)) else {
        return response.header("content-type", "text/plain").body(object.to_vec()).unwrap();
    };
    let size = object.len();
    let resolve_spec = |spec: &str| match spec.split_once('-').unwrap() {
        ("", length) => size.saturating_sub(length.parse().unwrap())..size,
        (first, last) => first.parse().unwrap()..last.parse().map_or(size, |last: usize| size.min(last + 1)),
    };
    let ranges: Vec<_> =
        specs["bytes=".len()..].split(',').map(resolve_spec).filter(|range| !range.is_empty()).collect();
    let format_range = |range: &std::ops::Range<usize>| format!("bytes {}-{}/{size}", range.start, range.end - 1);
    let (status, content_type, content_range, body) = match &ranges[..] {
        [] => (416, "text/plain".into(), Some(format!("bytes */{size}")), Vec::new()),
        [range] => (206, "text/plain".into(), Some(format_range(range)), object[range.clone()].to_vec()),
        _ => {
            let mut body = Vec::new();
            for range in &ranges {
                let content_range = format_range(range);
                write!(body, "--{DELIMITER}\r\nContent-Type: text/plain\r\nContent-Range: {content_range}\r\n\r\n")
                    .unwrap();
                body.extend([&object[range.clone()], b"\r\n"].concat());
            }
            write!(body, "--{DELIMITER}--\r\n").unwrap();
            (206, format!("multipart/byteranges; boundary={DELIMITER}"), None, body)
        }
    };
    if let Some(content_range) = content_range {
        response = response.header("content-range", content_range);
    }
    response.status(status).header("content-type", content_type).body(body).unwrap()
}

/// Replaces the random multipart delimiter of a response with [`DELIMITER`].
pub fn normalize_delimiter(headers: &mut HeaderMap, body: &[u8]) -> Vec<u8> {
    let mut body = body.to_vec();
    let content_type = headers.get("content-type").map_or("", |value| value.to_str().unwrap()).to_owned();
    if let Some((start, delimiter)) = content_type.split_once("boundary=") {
        for index in memchr::memmem::find_iter(&body, delimiter).collect::<Vec<_>>() {
            body[index..index + DELIMITER.len()].copy_from_slice(DELIMITER.as_bytes());
        }
        headers.insert("content-type", format!("{start}boundary={DELIMITER}").parse().unwrap());
    }
    body
}
