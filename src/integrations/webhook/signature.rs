//! The verifier for all schemes. A body can be obtained only from the function that verifies it.

use std::io;

use http::HeaderMap;
use ring::{digest, hmac};

use super::denial::Denial;
use super::scheme::{SignatureHeaders, WebhookScheme};
use super::spool::Spool;
use crate::secret::{Secret, same};
use crate::store::inbound::{DeliveryIdentity, MAX_SKEW_SECONDS};

pub struct Key(hmac::Key);

impl Key {
    pub fn new(scheme: &dyn WebhookScheme, secret: &Secret) -> Result<Self, Denial> {
        let bytes = scheme.decode_key(secret.expose()).filter(|bytes| !bytes.is_empty()).ok_or(Denial::UnusableKey)?;
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, &bytes)))
    }
}

/// A body as it arrives.
pub struct Unverified<'a> {
    headers: SignatureHeaders<'a>,
    signed: hmac::Context,
    fingerprint: digest::Context,
    /// Of the id and the body, where the scheme has an id.
    message: Option<digest::Context>,
    body: Spool,
}

/// A body that the holder of the key signed.
pub struct Verified {
    pub body: Spool,
    /// The SHA-256 of all of it, in hex.
    pub fingerprint: String,
    pub identity: DeliveryIdentity,
}

impl<'a> Unverified<'a> {
    pub fn new(scheme: &dyn WebhookScheme, key: &Key, headers: &'a HeaderMap, body: Spool) -> Result<Self, Denial> {
        let headers =
            scheme.parse_signature_headers(headers).ok_or(Denial::Unsigned(scheme.describe_required_headers()))?;
        let mut signed = hmac::Context::with_key(&key.0);
        signed.update(headers.signed_prefix.as_bytes());
        let message = headers.message_id.map(|id| {
            let mut message = digest::Context::new(&digest::SHA256);
            message.update(format!("{id}.").as_bytes());
            message
        });
        Ok(Self { headers, signed, fingerprint: digest::Context::new(&digest::SHA256), message, body })
    }

    /// Returns the length so far.
    pub fn append_chunk(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.signed.update(chunk);
        self.fingerprint.update(chunk);
        self.message.iter_mut().for_each(|message| message.update(chunk));
        self.body.append(chunk)?;
        Ok(self.body.byte_count())
    }

    pub fn verify_signature(self, now: u64) -> Result<Verified, Denial> {
        let Self { headers, signed, fingerprint, message, body } = self;
        let (expected, signed_at) = (signed.sign(), headers.signed_at);
        if !headers.signatures.iter().any(|signature| same(signature, expected.as_ref())) {
            return Err(Denial::WrongSignature);
        }
        if signed_at.is_some_and(|seconds| seconds.abs_diff(now) > MAX_SKEW_SECONDS) {
            return Err(Denial::Stale);
        }
        let truncate = |digest: &[u8]| *digest.first_chunk().expect("a SHA-256 is longer");
        let message = message.map(digest::Context::finish);
        let identity = DeliveryIdentity {
            signature: truncate(expected.as_ref()),
            signed_at,
            message: message.map(|it| truncate(it.as_ref())),
        };
        Ok(Verified { body, fingerprint: hex::encode(fingerprint.finish()), identity })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Scheme;
    use crate::integrations::webhook::scheme::get_scheme;

    const SIGNED_AT: u64 = 1_700_000_000;

    fn verify_standard(body: &'static str, now: u64) -> Result<(), Denial> {
        let headers = [
            ("webhook-id", "msg_1"),
            ("webhook-timestamp", "1700000000"),
            ("webhook-signature", "v1a,AAAA v1,AAAA v1,WUgAXU8H0NQ1/7M+TtMwKma2b74a3/TCgekiM3YUdN8="),
        ];
        let headers =
            headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).into_iter().collect();
        let key = Key::new(get_scheme(Scheme::Standard), &Secret::new("whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3"))?;
        let mut unverified =
            Unverified::new(get_scheme(Scheme::Standard), &key, &headers, Spool::new(std::env::temp_dir()))?;
        unverified.append_chunk(body.as_bytes()).unwrap();
        unverified.verify_signature(now).map(drop)
    }

    #[test]
    fn standard_signature_is_valid_within_five_minutes() {
        for now in [SIGNED_AT - 300, SIGNED_AT, SIGNED_AT + 300] {
            assert_eq!(verify_standard(r#"{"a":1}"#, now), Ok(()));
        }
        for now in [SIGNED_AT - 301, SIGNED_AT + 301] {
            assert_eq!(verify_standard(r#"{"a":1}"#, now), Err(Denial::Stale));
        }
        assert_eq!(verify_standard(r#"{"a":2}"#, SIGNED_AT), Err(Denial::WrongSignature));
    }

    #[test]
    fn empty_key_is_rejected() {
        assert!(Key::new(get_scheme(Scheme::Standard), &Secret::new("whsec_")).is_err());
    }
}
