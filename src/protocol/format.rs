//! The format that a request declares for its body.

use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};

use super::multipart;
use super::request::Request;

/// What a body's headers say that it is.
#[derive(Debug, PartialEq)]
pub enum Format {
    Json,
    /// Also a body without a type, which some servers read as a form.
    Form,
    Multipart {
        boundary: String,
    },
    /// Compressed, in another character set, or declared twice: servers differ on what it holds.
    Doubtful,
    Other,
}

impl Format {
    pub fn of(headers: &HeaderMap) -> Self {
        let (format, charset) = Self::parse_content_type(headers);
        let is_utf8 = |charset: String| ["utf-8", "utf8", "us-ascii"].contains(&&*charset.to_ascii_lowercase());
        let is_plain = !headers.contains_key(CONTENT_ENCODING) && charset.is_none_or(is_utf8);
        if is_plain || format == Self::Other { format } else { Self::Doubtful }
    }

    /// The format of the body once it is decompressed and decoded, and its declared charset.
    pub(super) fn parse_content_type(headers: &HeaderMap) -> (Self, Option<String>) {
        let mut declared = headers.get_all(CONTENT_TYPE).iter().map(|value| value.to_str().ok());
        let parsed = match (declared.next(), declared.next()) {
            (None, _) => Some(Default::default()),
            (Some(value), None) => value.and_then(multipart::parameters),
            _ => None,
        };
        let Some((essence, mut parameters)) = parsed else { return (Self::Doubtful, None) };
        let format = match essence.as_str() {
            "" | "application/x-www-form-urlencoded" => Self::Form,
            json if json.contains("/json") || json.contains("+json") => Self::Json,
            multipart if multipart.starts_with("multipart/") => {
                parameters.remove("boundary").map_or(Self::Doubtful, |boundary| Self::Multipart { boundary })
            }
            _ => Self::Other,
        };
        // Servers cut a type at a space, or search the whole header for the type that they know.
        let whole = headers.get(CONTENT_TYPE).map(|value| value.as_bytes().to_ascii_lowercase()).unwrap_or_default();
        let names = |word: &str| memchr::memmem::find(&whole, word.as_bytes()).is_some();
        let names_another = (format != Self::Form && names("x-www-form-urlencoded"))
            || (!matches!(format, Self::Multipart { .. })
                && (names("multipart/") || (format != Self::Json && (names("/json") || names("+json")))));
        if names_another || essence.contains([' ', '\t']) {
            return (Self::Doubtful, None);
        }
        (format, parameters.remove("charset"))
    }

    pub(super) fn of_request(request: &Request) -> Self {
        // Google lets the query replace the type.
        let is_replaced = request.url.fields().any(|(name, _)| name == "$ct");
        if is_replaced { Self::Doubtful } else { Self::of(request.headers) }
    }
}
