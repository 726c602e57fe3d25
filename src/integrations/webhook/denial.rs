//! Why a request was not accepted, as its sender is told.

use std::time::Duration;

use http::StatusCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Denial {
    Malformed,
    /// Says which headers the scheme needs.
    Unsigned(&'static str),
    WrongSignature,
    Stale,
    NotEnrolled,
    UnusableKey,
    Unknown,
    /// Says which method is served.
    WrongMethod(&'static str),
    TooSlow,
    Replayed,
    /// A sender's retry, signed anew. After anything but a success it would go on for days.
    Repeated,
    TooLarge,
    Compressed,
    /// Says how long to wait.
    TooOften(Duration),
    Unavailable,
}

impl Denial {
    /// The status, the `error` field and the `message` field.
    pub fn parts(self) -> (StatusCode, &'static str, &'static str) {
        use StatusCode as S;
        match self {
            Self::Malformed => (S::BAD_REQUEST, "malformed", "the body was cut short or wrongly framed"),
            Self::Unsigned(needs) => (S::UNAUTHORIZED, "unsigned", needs),
            Self::WrongSignature => {
                (S::UNAUTHORIZED, "wrong_signature", "the signature doesn't match the body and key")
            }
            Self::Stale => (S::UNAUTHORIZED, "stale", "the timestamp is over five minutes off: check both clocks"),
            Self::NotEnrolled => (S::FORBIDDEN, "not_enrolled", "no key is enrolled: set `credential` and apply"),
            Self::UnusableKey => (S::FORBIDDEN, "not_enrolled", "the enrolled key is not `whsec_` and base64"),
            Self::Unknown => (S::NOT_FOUND, "unknown", "no enabled webhook has this path"),
            Self::WrongMethod(_) => (S::METHOD_NOT_ALLOWED, "wrong_method", "use the method in the Allow header"),
            Self::TooSlow => (S::REQUEST_TIMEOUT, "too_slow", "the body took too long to arrive"),
            Self::Replayed => (S::CONFLICT, "replayed", "this delivery has been accepted already"),
            Self::Repeated => (S::OK, "repeated", "this message has been accepted already"),
            Self::TooLarge => (S::PAYLOAD_TOO_LARGE, "too_large", "the body is over 256 KiB, or 25 MiB from GitHub"),
            Self::Compressed => (S::UNSUPPORTED_MEDIA_TYPE, "compressed", "send the body without a Content-Encoding"),
            Self::TooOften(_) => (S::TOO_MANY_REQUESTS, "rate_limited", "this address is over its `rate_limit`"),
            Self::Unavailable => {
                (S::SERVICE_UNAVAILABLE, "unavailable", "muse can't use its state: send it again later")
            }
        }
    }
}
