#![no_main]

use muse::protocol::parse_recipients;

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    let shown = parse_recipients(line);
    let written = line.iter().filter(|byte| **byte == b'@').count();
    let kept: usize = shown.iter().map(|entry| entry.matches('@').count()).sum();
    // Only a quoted name may hold something like an address and be left out.
    assert!(kept == written || (kept < written && line.contains(&b'"')));
});
