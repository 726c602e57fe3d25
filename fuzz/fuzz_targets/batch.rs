#![no_main]

use muse::protocol::{google_batch, multipart};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(calls) = google_batch::parse_calls(bytes, "b") else { return };
    let count = calls.len();
    let cleaned = multipart::without(bytes, calls.into_iter().flat_map(|call| call.authorization_lines));
    // Taking the credentials out may make a batch unreadable, and so refused, but never a different one.
    if let Some(calls) = google_batch::parse_calls(&cleaned, "b") {
        assert_eq!(calls.len(), count);
        assert!(calls.iter().all(|call| call.authorization_lines.is_empty()));
    }
});
