//! `scheme = "github"`: the signature covers only the body.

use std::borrow::Cow;

use http::HeaderMap;

use super::interface::{SignatureHeaders, WebhookScheme, get_label, parse_hex_signature};

pub struct Github;

impl WebhookScheme for Github {
    fn parse_signature_headers<'a>(&self, headers: &'a HeaderMap) -> Option<SignatureHeaders<'a>> {
        let signatures = vec![parse_hex_signature(headers, "x-hub-signature-256")?];
        Some(SignatureHeaders { signatures, ..SignatureHeaders::default() })
    }

    fn describe_required_headers(&self) -> &'static str {
        "send X-Hub-Signature-256 as `sha256=` and hex"
    }

    /// GitHub sends up to 25 MB, and never retries a rejected delivery.
    fn get_max_body_bytes(&self) -> usize {
        25 << 20
    }

    fn retries_after_rate_limit(&self) -> bool {
        false
    }

    /// GitHub's default content type wraps the JSON in a form.
    fn unwrap_payload(&self, body: &[u8]) -> Option<String> {
        let is_form = body.starts_with(b"payload=") && !body.contains(&b'&');
        let (_, payload) = is_form.then(|| form_urlencoded::parse(body).next())??;
        Some(payload.into_owned())
    }

    fn get_delivery_id<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        get_label(headers, "x-github-delivery")
    }

    fn get_event_type<'a>(&self, headers: &'a HeaderMap, _: Option<Cow<'a, str>>) -> Option<Cow<'a, str>> {
        get_label(headers, "x-github-event").map(Cow::Borrowed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_form_with_one_payload_field_is_unwrapped() {
        assert_eq!(Github.unwrap_payload(b"payload=%7B%22a%22%3A+1%7D").as_deref(), Some(r#"{"a": 1}"#));
        assert_eq!(Github.unwrap_payload(b"payload=1&other=2"), None);
    }

    #[test]
    fn event_header_must_be_an_identifier() {
        let mut headers = HeaderMap::new();
        headers.insert("x-github-event", "pull_request".parse().unwrap());
        assert_eq!(Github.get_event_type(&headers, None).as_deref(), Some("pull_request"));
        headers.insert("x-github-event", "two words".parse().unwrap());
        assert_eq!(Github.get_event_type(&headers, None), None);
    }
}
