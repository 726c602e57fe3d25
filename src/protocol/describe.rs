//! What a request would do, in the service's own terms.

use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use mail_parser::MessageParser;
use percent_encoding::percent_decode_str;

use super::classify::classify_call;
use super::content::parse_fields;
use super::format::Format;
use super::json::{parse_json_members, parse_scalar};
use super::multipart;
use super::operation::Operation;
use super::registry::get_inspector;
use super::request::{Body, Request};
use crate::catalog::Class;
use crate::pattern::Fields;
use crate::text::clip;

const MAX_LISTED: usize = 8;
const MAX_VALUE: usize = 200;
const MAX_RECIPIENTS: usize = 20;
const MAX_ADDRESS: usize = 254;
const RECIPIENT_HEADERS: [&str; 6] = ["to", "cc", "bcc", "resent-to", "resent-cc", "resent-bcc"];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::URL_SAFE,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// One line about the writes among `operations`, or else the reads. The agent wrote parts of it: escape it for display.
pub fn describe_request(request: &Request, body: Body, operations: &[Operation]) -> String {
    let mut sentences = Vec::new();
    let inspector = get_inspector(request);
    let mut describe_call = |call: &Request, body: Body| sentences.extend(each(call, body, &classify_call(call, body)));
    let is_batch = inspector.has_nested_calls() && inspector.visit_calls(request, body, &mut describe_call).is_ok();
    if !is_batch {
        sentences = each(request, body, operations);
    }
    if sentences.iter().any(|(class, _)| *class == Class::Write) {
        sentences.retain(|(class, _)| *class == Class::Write);
    }
    listed(sentences.into_iter().map(|(_, sentence)| sentence).collect(), MAX_LISTED, "; ")
}

fn listed(mut items: Vec<String>, most: usize, separator: &str) -> String {
    if items.len() > most {
        let rest = items.split_off(most).len();
        items.push(format!("and {rest} more"));
    }
    items.join(separator)
}

fn each(request: &Request, body: Body, operations: &[Operation]) -> Vec<(Class, String)> {
    let fields = parse_fields(request, body);
    operations.iter().map(|operation| (operation.class, sentence(request, body, operation, &fields))).collect()
}

fn sentence(request: &Request, body: Body, operation: &Operation, fields: &Fields) -> String {
    let label = operation.label();
    if operation.opaque {
        return format!("{label}, which muse can't read");
    }
    if let Some(description) = get_inspector(request).describe_operation(request, body, operation) {
        return description;
    }
    let fields = match label.splitn(3, ':').collect::<Vec<_>>()[..] {
        ["push", repository, reference] => return format!("push {reference} to {repository}"),
        ["delete", repository, reference] => return format!("delete {reference} from {repository}"),
        ["lfs-upload", repository] => return format!("upload LFS objects to {repository}"),
        ["graphql", _] => &operation.fields,
        _ => fields,
    };
    let value = |key: &str| match key.parse::<usize>() {
        Ok(index) => {
            let segment = percent_decode_str(operation.path.split('/').nth(index)?).decode_utf8_lossy();
            Some(clip(&segment, MAX_VALUE).into_owned())
        }
        Err(_) if key == "mail" => mail(request, body),
        Err(_) => fields.sure(key).map(|value| clip(value, MAX_VALUE).into_owned()),
    };
    let subject = operation.subject();
    let templates =
        request.connector.kind.descriptions.iter().filter(|(pattern, _)| pattern.matches_all_forms(&subject));
    // A value that is missing or in doubt rules its template out, so nothing is shown that the server may not do.
    templates.into_iter().find_map(|(_, template)| fill(template, value)).unwrap_or_else(|| label.into_owned())
}

fn fill(template: &str, value: impl Fn(&str) -> Option<String>) -> Option<String> {
    let piece = |piece: &str| match piece.split_once('}') {
        Some((key, rest)) => Some(value(key)? + rest),
        None => Some(piece.to_owned()),
    };
    template.split('{').map(piece).collect()
}

/// The RFC 822 message in a Gmail request, if there is exactly one.
pub fn extract_raw_mail(request: &Request, body: Body) -> Option<Vec<u8>> {
    let is_draft = request.path.split('/').nth(3) == Some("drafts");
    let raw_member = |json| raw_member(json, is_draft);
    Some(match Format::of_request(request) {
        Format::Multipart { boundary } if uploads_at_once(request, "multipart") => {
            match &multipart::parts(body.bytes, &boundary)?[..] {
                [metadata, message] if !message.is_encoded() && raw_member(metadata.body).is_none() => {
                    message.body.to_vec()
                }
                _ => return None,
            }
        }
        Format::Other if uploads_at_once(request, "media") && body.complete => body.bytes.to_vec(),
        _ if request.route.api.accepts_uploads() => return None,
        _ => BASE64.decode(raw_member(body.bytes)?.replace('+', "-").replace('/', "_")).ok()?,
    })
}

/// The start of a resumable upload is not the mail: any other may follow it.
fn uploads_at_once(request: &Request, upload_type: &str) -> bool {
    let mut about_upload = request.url.fields().filter(|(name, _)| name.to_ascii_lowercase().contains("upload"));
    request.route.api.accepts_uploads()
        && !request.route.base.path().contains("/resumable/")
        && !request.headers.keys().any(|name| name.as_str().starts_with("x-goog-upload"))
        && about_upload.all(|(_, value)| value == upload_type)
}

/// Its recipients and subject.
fn mail(request: &Request, body: Body) -> Option<String> {
    let raw = extract_raw_mail(request, body)?;
    let message = MessageParser::new().parse_headers(&raw)?;
    // Every such line counts, repeated ones too. They are read as written, since the parser drops what it can't place.
    let is_for_recipients = |name: &str| RECIPIENT_HEADERS.iter().any(|it| it.eq_ignore_ascii_case(name.trim()));
    let lines = message.headers().iter().filter(|header| is_for_recipients(header.raw_name()));
    let recipients: Vec<_> = lines.flat_map(|header| parse_recipients(header.raw_value())).collect();
    // Cut short, it could show a name that looks like an address, and not the address.
    if recipients.iter().any(|recipient| recipient.len() > MAX_ADDRESS) {
        return None;
    }
    let recipients = if recipients.is_empty() { "nobody".into() } else { listed(recipients, MAX_RECIPIENTS, ", ") };
    Some(format!("to {recipients}: {}", clip(message.subject().unwrap_or("(no subject)"), MAX_VALUE)))
}

/// The entries of a list of addresses: of a plain `Name <address>` the address, and of any other all that is written.
pub fn parse_recipients(line: &[u8]) -> Vec<String> {
    let line = String::from_utf8_lossy(line).split_whitespace().collect::<Vec<_>>().join(" ");
    let (mut entries, mut start, mut angle) = (Vec::new(), 0, None);
    let (mut is_quoted, mut is_escaped, mut is_plain) = (false, false, true);
    for (at, c) in line.char_indices() {
        match c {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' if is_quoted => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            ',' => {
                entries.push((start..at, angle.take()));
                (start, is_plain) = (at + 1, true);
            }
            '<' if is_plain => (angle, is_plain) = (Some(at + 1), false),
            '@' | '(' | ':' | ';' | '\\' => is_plain = false,
            _ => {}
        }
    }
    entries.push((start..line.len(), angle));
    let shown = |(entry, angle): (Range<usize>, Option<usize>)| {
        let address = angle.and_then(|angle| line[angle..entry.end].trim_end().strip_suffix('>'));
        address.unwrap_or(line[entry].trim()).to_owned()
    };
    entries.into_iter().map(shown).filter(|entry| !entry.is_empty()).collect()
}

/// `raw`, or a draft's `message.raw`, if there is exactly one. In the wrong place it isn't what Gmail sends.
fn raw_member(json: &[u8], is_draft: bool) -> Option<String> {
    let mut members = parse_json_members(json)?.into_iter().filter(|(name, _)| name == "raw" || name == "message");
    match members.next().filter(|_| members.next().is_none())? {
        (name, draft) if is_draft && name == "message" => raw_member(draft.get().as_bytes(), false),
        (name, raw) if !is_draft && name == "raw" => parse_scalar(raw),
        _ => None,
    }
}
