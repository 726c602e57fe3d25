//! Random and hashed identifiers.

use ring::rand::{SecureRandom, SystemRandom};

/// `bytes` random bytes from the system, in hex.
pub fn random_hex(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    SystemRandom::new().fill(&mut random).expect("the system has a random source");
    hex::encode(random)
}

/// The SHA-256 of `bytes`, in hex.
pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes))
}
