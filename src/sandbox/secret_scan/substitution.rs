//! Replaces stored secrets in file contents, in UTF-8 or UTF-16.

use memchr::memmem;

use crate::sandbox::secret_detector::{SecretDetector, encode_variants, remove_nuls};
use crate::secret::Secret;

/// Replaces each secret in `surrogates` with its surrogate, and masks every other secret and every encoded form.
pub fn substitute_secrets(bytes: &[u8], surrogates: &[(&Secret, String)], detector: &SecretDetector) -> Vec<u8> {
    let mut secrets: Vec<_> = detector.secrets.clone();
    // One secret may contain another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.expose().len()));
    let mut output = bytes.to_vec();
    for secret in secrets {
        let surrogate = surrogates.iter().find(|(real, _)| *real == secret).map(|(_, surrogate)| surrogate.clone());
        let replacement = surrogate.unwrap_or_else(|| "*".repeat(secret.expose().len()));
        for (pattern, replacement) in encode_variants(secret.expose()).iter().zip(encode_variants(&replacement)) {
            output = replace_bytes(&output, pattern, &replacement);
        }
    }
    detector.scrubber.scrub(&mut output);
    if let Some(mut ascii) = remove_nuls(&output) {
        detector.scrubber.scrub(&mut ascii);
        output.iter_mut().filter(|byte| **byte != 0).zip(ascii).for_each(|(byte, masked)| *byte = masked);
    }
    output
}

pub fn replace_bytes(bytes: &[u8], pattern: &[u8], replacement: &[u8]) -> Vec<u8> {
    let (mut output, mut offset) = (Vec::with_capacity(bytes.len()), 0);
    for start in memmem::find_iter(bytes, pattern) {
        output.extend_from_slice(&bytes[offset..start]);
        output.extend_from_slice(replacement);
        offset = start + pattern.len();
    }
    output.extend_from_slice(&bytes[offset..]);
    output
}
