//! A denial as an error of the request's own protocol, which the SDKs parse and display.

use serde_json::json;

use super::rpc::{CBOR_TYPE, TARGET_HEADER, has_media_type};
use crate::connector::aws::AwsTarget;
use crate::protocol::inspector::{DenialText, RenderedDenial};
use crate::protocol::request::Request;

pub fn render_error(request: &Request, target: &AwsTarget, denial: &DenialText) -> RenderedDenial {
    let message = denial.format_message();
    let members = [("__type", "AccessDeniedException"), ("message", message.as_str())];
    let render_xml = |start: &str, end: &str| {
        let text = message.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let error = format!("{start}<Error><Code>AccessDenied</Code><Message>{text}</Message></Error>{end}");
        ("application/xml", error.into_bytes())
    };
    let api = target.apis[0];
    let (content_type, body) = if target.service.is_s3() {
        render_xml("", "")
    } else if has_media_type(request, CBOR_TYPE) {
        (CBOR_TYPE, encode_cbor_map(members))
    } else if request.headers.contains_key(TARGET_HEADER) || api.has_protocol("rest-json") {
        ("application/json", json!({ members[0].0: members[0].1, members[1].0: members[1].1 }).to_string().into_bytes())
    } else if api.has_protocol("ec2") {
        render_xml("<Response><Errors>", "</Errors></Response>")
    } else {
        render_xml("<ErrorResponse>", "</ErrorResponse>")
    };
    RenderedDenial { status: None, content_type, body }
}

fn encode_cbor_map(members: [(&str, &str); 2]) -> Vec<u8> {
    const MAP_OF_TWO: u8 = 0xa2;
    const TEXT_WITH_U32_LENGTH: u8 = 0x7a;
    let mut bytes = vec![MAP_OF_TWO];
    for text in members.into_iter().flat_map(<[&str; 2]>::from) {
        bytes.push(TEXT_WITH_U32_LENGTH);
        bytes.extend((text.len() as u32).to_be_bytes());
        bytes.extend(text.as_bytes());
    }
    bytes
}
