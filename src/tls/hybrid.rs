//! The client's side of X25519MLKEM768 (draft-ietf-tls-ecdhe-mlkem), which ring lacks.
//!
//! In both key shares and in the shared secret, the ML-KEM-768 part precedes the X25519 part.

use ml_kem::{Decapsulate, DecapsulationKey, KeyExport, MlKem768, Seed};
use ring::rand::{SecureRandom, SystemRandom};
use rustls::crypto::ring::kx_group::X25519;
use rustls::crypto::{ActiveKeyExchange, CompletedKeyExchange, GetRandomFailed, SharedSecret, SupportedKxGroup};
use rustls::ffdhe_groups::FfdheGroup;
use rustls::{Error, NamedGroup, PeerMisbehaved, ProtocolVersion};

const X25519_SHARE_LENGTH: usize = 32;

#[derive(Debug)]
pub struct X25519MlKem768;

impl SupportedKxGroup for X25519MlKem768 {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let mut seed = Seed::default();
        SystemRandom::new().fill(&mut seed).map_err(|_| GetRandomFailed)?;
        let (post_quantum, classical) = (DecapsulationKey::from_seed(seed), X25519.start()?);
        let share = [&post_quantum.encapsulation_key().to_bytes()[..], classical.pub_key()].concat();
        Ok(Box::new(KeyExchange { post_quantum, classical, share }))
    }

    fn start_and_complete(&self, _: &[u8]) -> Result<CompletedKeyExchange, Error> {
        Err(Error::General("X25519MLKEM768 is implemented only for clients".into()))
    }

    fn ffdhe_group(&self) -> Option<FfdheGroup<'static>> {
        None
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::X25519MLKEM768
    }

    fn usable_for_version(&self, version: ProtocolVersion) -> bool {
        version == ProtocolVersion::TLSv1_3
    }
}

struct KeyExchange {
    post_quantum: DecapsulationKey<MlKem768>,
    classical: Box<dyn ActiveKeyExchange>,
    share: Vec<u8>,
}

impl ActiveKeyExchange for KeyExchange {
    fn complete(self: Box<Self>, server_share: &[u8]) -> Result<SharedSecret, Error> {
        let invalid = || Error::from(PeerMisbehaved::InvalidKeyShare);
        let (ciphertext, classical_share) =
            server_share.split_last_chunk::<X25519_SHARE_LENGTH>().ok_or_else(invalid)?;
        let post_quantum = self.post_quantum.decapsulate(ciphertext.try_into().map_err(|_| invalid())?);
        let classical = self.classical.complete(classical_share)?;
        Ok([&post_quantum[..], classical.secret_bytes()].concat().into())
    }

    /// Sent as a share of its own too, so that a server without ML-KEM needs no second round trip.
    fn hybrid_component(&self) -> Option<(NamedGroup, &[u8])> {
        Some((self.classical.group(), self.classical.pub_key()))
    }

    fn complete_hybrid_component(self: Box<Self>, server_share: &[u8]) -> Result<SharedSecret, Error> {
        self.classical.complete(server_share)
    }

    fn pub_key(&self) -> &[u8] {
        &self.share
    }

    fn ffdhe_group(&self) -> Option<FfdheGroup<'static>> {
        None
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::X25519MLKEM768
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_share_of_the_wrong_length_is_rejected() {
        for length in [0, 32, 1088, 1119, 1121] {
            let result = X25519MlKem768.start().unwrap().complete(&vec![9; length]);
            assert_eq!(result.err(), Some(PeerMisbehaved::InvalidKeyShare.into()), "{length}");
        }
    }
}
