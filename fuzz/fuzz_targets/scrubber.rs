#![no_main]

use bytes::Bytes;
use muse::secret::{Scrubber, Scrubbing, Secret};

libfuzzer_sys::fuzz_target!(|input: (&str, Vec<&[u8]>, u8)| {
    let (secret, mut chunks, width) = input;
    if secret.is_empty() || secret.contains('*') {
        return;
    }
    let scrubber = Scrubber::new([&Secret::new(secret)]);
    // The fuzzer is unlikely to find an encoding of its own secret, so one is appended, in wrapped hex.
    let digits: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    chunks.extend(digits.as_bytes().chunks(usize::from(width) + 1).flat_map(|line| [line, b"\r", b"\n"]));
    let mut whole = chunks.concat();
    scrubber.scrub(&mut whole);
    assert!(!whole.windows(secret.len()).any(|window| window == secret.as_bytes()));
    assert!(whole.ends_with(b"*\r\n"));

    let (mut scrubbing, mut streamed) = (Scrubbing::default(), Vec::new());
    for chunk in chunks {
        streamed.extend(scrubbing.push(&scrubber, Bytes::copy_from_slice(chunk)));
    }
    streamed.extend(scrubbing.finish(&scrubber, Bytes::new()));
    assert_eq!(streamed, whole);
});
