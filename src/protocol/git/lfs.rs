//! The batch API of Git LFS.

use std::collections::HashMap;

use http::Method;
use http::header::CONTENT_ENCODING;
use serde::Deserialize;

use super::push::MAX_COMMANDS;
use crate::catalog::Class;
use crate::protocol::json::{parse_json_members, parse_scalar};
use crate::protocol::request::{Body, Request};
use crate::protocol::ticket::{Link, Ticket, TicketSource};

pub static BATCH_ACTIONS: TicketSource = TicketSource {
    matches_status: |status| status.is_success(),
    needs_body: true,
    find_tickets: |_, response| Ok(list_transfers(response.body, response.class)),
};

pub fn parse_operation(request: &Request, body: Body) -> Option<String> {
    let is_whole = body.complete && body.bytes.len() <= MAX_COMMANDS;
    let is_plain = is_whole && request.url.query().is_none() && !request.headers.contains_key(CONTENT_ENCODING);
    let members = parse_json_members(body.bytes).filter(|_| is_plain)?;
    let named: Vec<_> = members.iter().filter(|(name, _)| name.eq_ignore_ascii_case("operation")).collect();
    let [(_, operation)] = named[..] else { return None };
    parse_scalar(operation)
}

/// The transfers that an LFS batch's response asks for. Only a batch that was classified as a write can yield an upload.
fn list_transfers(response: &[u8], class: Class) -> Vec<Ticket> {
    #[derive(Deserialize)]
    struct BatchResponse {
        objects: Vec<Object>,
    }
    #[derive(Deserialize)]
    struct Object {
        actions: Option<HashMap<String, Action>>,
    }
    #[derive(Deserialize)]
    struct Action {
        href: String,
        header: Option<HashMap<String, String>>,
    }
    let link = |(name, action): (String, Action)| {
        let method = match (name.as_str(), class) {
            ("download", _) => Method::GET,
            ("upload", Class::Write) => Method::PUT,
            ("verify", Class::Write) => Method::POST,
            _ => return None,
        };
        let header = action.header.into_iter().flatten().find(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        Some(Ticket::from_link(
            action.href.parse().ok()?,
            Link { method, authorization: header.and_then(|(_, value)| value.parse().ok()) },
        ))
    };
    let objects = serde_json::from_slice(response).map_or(Vec::new(), |response: BatchResponse| response.objects);
    objects.into_iter().filter_map(|object| object.actions).flatten().filter_map(link).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_write_yields_an_upload_url() {
        let response = br#"{"objects":[{"actions":{"upload":{"href":"https://lfs.example.com/a"}}}]}"#;
        let link = Link { method: Method::PUT, authorization: None };
        let expected = Ticket::from_link("https://lfs.example.com/a".parse().unwrap(), link);
        assert_eq!(list_transfers(response, Class::Write), [expected]);
        assert_eq!(list_transfers(response, Class::Read), []);
    }
}
