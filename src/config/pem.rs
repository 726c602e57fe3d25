//! A file of certificates that the agent is handed may hold a private key too.

use memchr::memmem;

pub const BEGIN_CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----";
const END_CERTIFICATE: &str = "-----END CERTIFICATE-----";

/// The whole certificates in PEM text and nothing else, each followed by a newline.
pub fn only_certificates(pem: &[u8]) -> Vec<u8> {
    let (mut kept, mut after_last) = (Vec::with_capacity(pem.len()), 0);
    for end in memmem::find_iter(pem, END_CERTIFICATE).map(|at| at + END_CERTIFICATE.len()) {
        if let Some(start) = memmem::find(&pem[after_last..end], BEGIN_CERTIFICATE.as_bytes()) {
            kept.extend(&pem[after_last + start..end]);
            kept.push(b'\n');
        }
        after_last = end;
    }
    kept
}
