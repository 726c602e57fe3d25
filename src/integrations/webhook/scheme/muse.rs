//! `scheme = "muse"`: the signature covers `TIMESTAMP.BODY`.

use http::HeaderMap;

use super::interface::{SignatureHeaders, WebhookScheme, get_header, parse_hex_signature};

pub struct Muse;

impl WebhookScheme for Muse {
    fn parse_signature_headers<'a>(&self, headers: &'a HeaderMap) -> Option<SignatureHeaders<'a>> {
        let timestamp = get_header(headers, "x-muse-timestamp")?;
        Some(SignatureHeaders {
            signed_prefix: format!("{timestamp}."),
            signed_at: Some(timestamp.parse().ok()?),
            message_id: None,
            signatures: vec![parse_hex_signature(headers, "x-muse-signature")?],
        })
    }

    fn describe_required_headers(&self) -> &'static str {
        "send X-Muse-Timestamp in Unix seconds, and X-Muse-Signature as `sha256=` and hex"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamp_is_required_and_signed_verbatim() {
        let mut headers = HeaderMap::new();
        headers.insert("x-muse-signature", "sha256=0aFF".parse().unwrap());
        assert_eq!(Muse.parse_signature_headers(&headers), None);
        headers.insert("x-muse-timestamp", "017".parse().unwrap());
        let parsed = Muse.parse_signature_headers(&headers).unwrap();
        assert_eq!((&*parsed.signed_prefix, parsed.signed_at), ("017.", Some(17)));
        assert_eq!(parsed.signatures, [[0x0a, 0xff]]);
    }
}
