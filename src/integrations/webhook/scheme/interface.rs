//! The interface of a webhook scheme, and the header parsers that schemes share.

use std::borrow::Cow;

use http::HeaderMap;

const MAX_LABEL_BYTES: usize = 128;

/// A scheme only parses. The one verifier is in `signature.rs`.
pub trait WebhookScheme: Sync {
    /// Returns `None` if a required header is missing or malformed.
    fn parse_signature_headers<'a>(&self, headers: &'a HeaderMap) -> Option<SignatureHeaders<'a>>;

    /// The response message for a request whose signature headers can't be parsed.
    fn describe_required_headers(&self) -> &'static str;

    /// Converts the enrolled credential to the HMAC key.
    fn decode_key(&self, credential: &str) -> Option<Vec<u8>> {
        Some(credential.into())
    }

    fn get_max_body_bytes(&self) -> usize {
        256 << 10
    }

    /// If the sender doesn't retry after status 429, its stored deliveries don't count toward the rate limit.
    fn retries_after_rate_limit(&self) -> bool {
        true
    }

    /// Returns the payload, if the verified `body` wraps it in another encoding.
    fn unwrap_payload(&self, _body: &[u8]) -> Option<String> {
        None
    }

    /// The observation's `data.delivery`.
    fn get_delivery_id<'a>(&self, _headers: &'a HeaderMap) -> Option<&'a str> {
        None
    }

    /// The observation's `data.event`. `payload_type` is the payload's top-level `type` member.
    fn get_event_type<'a>(&self, _headers: &'a HeaderMap, _payload_type: Option<Cow<'a, str>>) -> Option<Cow<'a, str>> {
        None
    }
}

/// What a sender's headers state about a body that has not been read yet.
#[derive(Debug, Default, PartialEq)]
pub struct SignatureHeaders<'a> {
    /// The HMAC-SHA256 covers this text, followed by the body.
    pub signed_prefix: String,
    /// In Unix seconds. It must be part of `signed_prefix`.
    pub signed_at: Option<u64>,
    /// Equal for a message and its retries. It must be part of `signed_prefix`.
    pub message_id: Option<&'a str>,
    /// One of them must match: a sender that is rotating its key signs with both.
    pub signatures: Vec<Vec<u8>>,
}

pub fn get_header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Parses `sha256=` followed by hex.
pub fn parse_hex_signature(headers: &HeaderMap, name: &str) -> Option<Vec<u8>> {
    hex::decode(get_header(headers, name)?.strip_prefix("sha256=")?).ok()
}

/// A header may be unsigned, so only an identifier is taken from one.
pub fn get_label<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    get_header(headers, name).filter(|text| is_label(text))
}

pub fn is_label(text: &str) -> bool {
    (1..=MAX_LABEL_BYTES).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
