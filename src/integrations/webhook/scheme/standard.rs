//! `scheme = "standard"`: Standard Webhooks, whose signature covers `ID.TIMESTAMP.BODY`.

use std::borrow::Cow;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use http::HeaderMap;

use super::interface::{SignatureHeaders, WebhookScheme, get_header, get_label, is_label};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub struct Standard;

impl WebhookScheme for Standard {
    fn parse_signature_headers<'a>(&self, headers: &'a HeaderMap) -> Option<SignatureHeaders<'a>> {
        // With a dot in the id, one signed text could be split into id, timestamp and body in two ways.
        let id = get_header(headers, "webhook-id").filter(|id| !id.contains('.'))?;
        let timestamp = get_header(headers, "webhook-timestamp")?;
        let entries = get_header(headers, "webhook-signature")?.split(' ');
        Some(SignatureHeaders {
            signed_prefix: format!("{id}.{timestamp}."),
            signed_at: Some(timestamp.parse().ok()?),
            message_id: Some(id),
            signatures: entries.filter_map(|entry| BASE64.decode(entry.strip_prefix("v1,")?).ok()).collect(),
        })
    }

    fn describe_required_headers(&self) -> &'static str {
        "send webhook-id, webhook-timestamp and webhook-signature"
    }

    fn decode_key(&self, credential: &str) -> Option<Vec<u8>> {
        BASE64.decode(credential.strip_prefix("whsec_").unwrap_or(credential)).ok()
    }

    fn get_delivery_id<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        get_label(headers, "webhook-id")
    }

    fn get_event_type<'a>(&self, _: &'a HeaderMap, payload_type: Option<Cow<'a, str>>) -> Option<Cow<'a, str>> {
        payload_type.filter(|text| is_label(text))
    }
}
