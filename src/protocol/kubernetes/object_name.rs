//! The object name in a request for a collection: in the body of a `create`, or in the selector of a `list`.

use http::header::{CONTENT_ENCODING, CONTENT_TYPE};

use crate::protocol::headers::list_items;
use crate::protocol::json::{MAX_FIELDS, parse_json_members};
use crate::protocol::request::{Body, Request};

const PROTOBUF_MAGIC: &[u8] = b"k8s\0";
/// `Unknown.raw`, then the object's `metadata`, then `ObjectMeta.name`.
const PROTOBUF_NAME_PATH: [u64; 3] = [2, 1, 1];
/// Go discards a query with very many parameters, and the selector with it.
const MAX_QUERY_PARAMETERS: usize = 64;

/// `metadata.name`, if the body is JSON or protobuf and has exactly one.
pub(super) fn parse_created_name(request: &Request, body: Body) -> Option<String> {
    if !body.complete || request.headers.contains_key(CONTENT_ENCODING) {
        return None;
    }
    let name = match list_items(request.headers, CONTENT_TYPE).collect::<Vec<_>>()[..] {
        [b"application/json"] => {
            serde_json::from_slice(["metadata", "name"].into_iter().try_fold(body.bytes, find_json_member)?).ok()?
        }
        [b"application/vnd.kubernetes.protobuf"] => {
            let envelope = body.bytes.strip_prefix(PROTOBUF_MAGIC)?;
            String::from_utf8(PROTOBUF_NAME_PATH.into_iter().try_fold(envelope, find_protobuf_field)?.to_vec()).ok()?
        }
        _ => return None,
    };
    // With an empty name the server uses `generateName`.
    Some(name).filter(|name| !name.is_empty())
}

/// The name in `fieldSelector=metadata.name=NAME`, with which clients list or watch one object.
pub(super) fn parse_selected_name(request: &Request) -> Option<String> {
    let selectors: Vec<_> = request.url.fields().filter(|(name, _)| name == "fieldSelector").collect();
    let [(_, selector)] = &selectors[..] else { return None };
    let name = selector.strip_prefix("metadata.name=")?;
    let is_literal =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.:_".contains(&byte));
    (is_literal && request.url.query()?.split('&').count() <= MAX_QUERY_PARAMETERS).then(|| name.to_owned())
}

/// The value of the member `name`, if it occurs once.
fn find_json_member<'a>(object: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let members = parse_json_members(object).filter(|members| members.len() < MAX_FIELDS)?;
    let mut matches = members.into_iter().filter(|(key, _)| key.eq_ignore_ascii_case(name));
    let (key, value) = matches.next()?;
    (key == name && matches.next().is_none()).then(|| value.get().as_bytes())
}

/// The length-delimited field `field_number`, if it occurs once. The API's messages have no fixed-width fields here.
fn find_protobuf_field(mut message: &[u8], field_number: u64) -> Option<&[u8]> {
    let mut found = None;
    while !message.is_empty() {
        // Go's generated parsers truncate a field number to 32 bits.
        let tag = read_varint(&mut message).filter(|tag| *tag <= u32::MAX.into())?;
        let value = match (tag & 7, read_varint(&mut message)?) {
            (0, _) => None,
            (2, length) => Some(message.split_off(..usize::try_from(length).ok()?)?),
            _ => return None,
        };
        if tag >> 3 == field_number && found.replace(value?).is_some() {
            return None;
        }
    }
    found
}

fn read_varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    Some(bytes.split_off(..length)?.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}
