//! Secrets in hex and in line-wrapped base64.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use bytes::Bytes;
use muse::secret::{Scrubber, Scrubbing, Secret};

use super::*;

const LINE_BREAKS: [&str; 8] = ["\n", "\r\n", "\\n", "\\r\\n", "\\\\n", "%0D%0A", "&#13;\n", "\n    "];

fn wrap_lines(text: &str, width: usize, line_break: &str) -> String {
    let lines: Vec<_> = text.as_bytes().chunks(width).map(|line| str::from_utf8(line).unwrap()).collect();
    lines.join(line_break)
}

/// Each encoding of `secret` after `offset` other bytes, with the range of the characters that only `secret` determines.
fn encode_at_offset(secret: &str, offset: usize) -> [(String, std::ops::Range<usize>); 4] {
    let plain = format!("{}{secret}{}", ".".repeat(offset), "~".repeat(20));
    let end = offset + secret.len();
    let (in_base64, in_hex) = ((offset * 8).div_ceil(6)..end * 8 / 6, offset * 2..end * 2);
    [
        (BASE64_STANDARD.encode(&plain), in_base64.clone()),
        (BASE64_URL_SAFE.encode(&plain), in_base64),
        (hex::encode(&plain), in_hex.clone()),
        (hex::encode_upper(&plain), in_hex),
    ]
}

fn scrub_in_chunks(scrubber: &Scrubber, text: &str, chunk_size: usize) -> (Vec<u8>, usize) {
    let (mut scrubbing, mut output) = (Scrubbing::default(), Vec::new());
    for chunk in text.as_bytes().chunks(chunk_size) {
        output.extend(scrubbing.push(scrubber, Bytes::copy_from_slice(chunk)));
    }
    output.extend(scrubbing.finish(scrubber, Bytes::new()));
    (output, scrubbing.found())
}

#[test]
fn wrapped_encodings_are_masked_at_every_width_offset_and_chunk_size() {
    let long_secret = format!("{TOKEN}???>>>{}", TOKEN.to_uppercase());
    for secret in [TOKEN, &long_secret, "pa55word"] {
        let scrubber = Scrubber::new([&Secret::new(secret)]);
        for (offset, width) in (0..58).flat_map(|offset| [3, 16, 60, 64, 76].map(|width| (offset, width))) {
            let line_break = LINE_BREAKS[(offset + width) % LINE_BREAKS.len()];
            for (encoded, secret_range) in encode_at_offset(secret, offset) {
                let text = wrap_lines(&encoded, width, line_break);
                let mut masked = text.clone().into_bytes();
                assert_eq!(scrubber.scrub(&mut masked), 1, "{text:?}");
                let to_wrapped_index = |index: usize| index + index / width * line_break.len();
                // A short line is released at once, with at most five characters of the secret.
                let released_count = if width < 48 { 5 } else { 0 };
                for index in (0..encoded.len()).filter(|index| index.abs_diff(secret_range.start) >= released_count) {
                    assert_eq!(masked[to_wrapped_index(index)] == b'*', secret_range.contains(&index), "{text:?}");
                }
                let chunk_size = 1 + offset % 7 * offset / 6;
                assert_eq!(scrub_in_chunks(&scrubber, &text, chunk_size), (masked, 1), "{text:?}");
            }
        }
    }
}

#[test]
fn complete_events_and_text_lines_are_not_held_back() {
    let scrubber = Scrubber::new([&Secret::new(TOKEN)]);
    let start = format!("{}{}", "A".repeat(60), &encode_base64(TOKEN)[..9]);
    let (event, crlf_event) = (format!("data: {start}\n\n"), format!("data: {start}\r\n\r\n"));
    for text in [&event, &crlf_event, "count 7\n", "count 7265\r\n", "abc\n", "{\"id\":7}\n"] {
        assert_eq!(Scrubbing::default().push(&scrubber, text.to_owned().into()), text);
    }
}

#[test]
fn hold_back_of_a_wrapped_guess_does_not_depend_on_its_correctness() {
    let scrubber = Scrubber::new([&Secret::new(TOKEN)]);
    let count_released = |guess: &str| {
        let text = wrap_lines(&format!("{}{guess}", "A".repeat(50)), 60, "\n");
        Scrubbing::default().push(&scrubber, format!("{text}\n").into()).len()
    };
    for encoded in [encode_base64(TOKEN), hex::encode(TOKEN)] {
        for length in 6..encoded.len() - 4 {
            assert_eq!(count_released(&encoded[..=length]), count_released(&format!("{}Q", &encoded[..length])));
        }
    }
}

#[test]
fn wrapped_base64_and_hex_are_masked_in_a_response() {
    let content = wrap_lines(&encode_base64(format!("{}{TOKEN}", ".".repeat(30))), 60, "\n");
    let (env, _server) = start_api("", move |_| {
        MockResponse::from_json(serde_json::json!({ "content": content })).with_header("x-hex", &hex::encode(TOKEN))
    });
    let output = run_curl(&env, &format!("-D /dev/stderr {BASE}/x"))
        .assert_success()
        .assert_stderr_contains(&"*".repeat(TOKEN.len() * 2));
    let expected = format!("{}{}", encode_base64(".".repeat(30)), "*".repeat(TOKEN.len() * 8 / 6 + 2));
    assert!(output.parse_json()["content"].as_str().unwrap().starts_with(&expected), "{output}");
}
