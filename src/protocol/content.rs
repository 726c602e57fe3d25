//! The fields of a query, a form, a multipart form or a JSON object.

use http::header::CONTENT_ENCODING;

use super::field_tree::TreeBuilder;
use super::format::Format;
use super::json::{MAX_FIELDS, parse_json_members};
use super::multipart;
use super::overrides::carries_query_in_body;
use super::request::{Body, MAX_BODY, Request, is_safe_method};
use super::scan::{decompress_whole, is_compressed};
use crate::catalog::Overrides;
use crate::pattern::{Fields, Member};

/// A field's name, and its value if that is plain text, a number or a boolean.
pub(super) type Field = (String, Option<String>);

/// The fields of the query and the body.
pub fn parse_fields(request: &Request, body: Body) -> Fields {
    let mut fields = Fields::default();
    fields.add_place(form(request.url.query().unwrap_or_default().as_bytes()));
    // Most servers ignore the body of a GET.
    let is_get = is_safe_method(request.method);
    let mut is_complete = true;
    for parsed in parse_body(request, body) {
        match parsed {
            ParsedBody::Form(form) => {
                is_complete &= form.len() <= MAX_FIELDS;
                fields.add_place(form.into_iter().map(|(name, value)| (name, value.filter(|_| !is_get))));
            }
            ParsedBody::Json(members) if is_get => {
                fields.add_object(members.into_iter().map(Member::erase_value).collect())
            }
            ParsedBody::Json(members) => fields.add_object(members),
            ParsedBody::Unreadable => is_complete = false,
        }
    }
    if !is_complete || (request.route.api.renames_fields && !is_get && !carries_query_in_body(request)) {
        fields.mark_incomplete();
    }
    fields
}

enum ParsedBody {
    Form(Vec<Field>),
    Json(Vec<Member>),
    Unreadable,
}

/// One result for each way in which a server might parse the body.
fn parse_body(request: &Request, body: Body) -> Vec<ParsedBody> {
    let decompressed = decompress_json(request, body);
    let format = if decompressed.is_some() { Format::Json } else { Format::of_request(request) };
    let body = decompressed.as_deref().map_or(body, Body::whole);
    let as_form = || ParsedBody::Form(form(body.bytes).take(MAX_FIELDS + 1).collect());
    let as_json =
        || TreeBuilder::new(usize::MAX).build_document(body.bytes).map_or(ParsedBody::Unreadable, ParsedBody::Json);
    // `curl -d '{…}'` declares a form, and many APIs read it as JSON all the same.
    let looks_like_json = matches!(body.bytes.trim_ascii_start(), [b'{' | b'[', ..]);
    match format {
        _ if body.is_empty() => Vec::new(),
        _ if !body.complete => vec![ParsedBody::Unreadable],
        Format::Json => vec![as_json()],
        Format::Form | Format::Other if looks_like_json => vec![as_json(), as_form()],
        // Behind a byte order mark or in UTF-16, JSON is still JSON to some servers.
        Format::Form if !body.bytes.first().is_some_and(u8::is_ascii) || body.bytes.contains(&0) => {
            vec![as_form(), ParsedBody::Unreadable]
        }
        Format::Form => vec![as_form()],
        Format::Multipart { boundary } => {
            vec![form_data(body.bytes, &boundary).map_or(ParsedBody::Unreadable, ParsedBody::Form)]
        }
        Format::Doubtful | Format::Other => vec![ParsedBody::Unreadable],
    }
}

/// Only JSON is decompressed: a server that ignores Content-Encoding rejects it, but would find fields in a form.
fn decompress_json(request: &Request, body: Body) -> Option<Vec<u8>> {
    // A Google batch has up to 1,000 bodies, which would each be decompressed.
    if !is_compressed(request.headers) || !body.complete || request.connector.kind.overrides == Overrides::Obeyed {
        return None;
    }
    let mut headers = request.headers.clone();
    headers.remove(CONTENT_ENCODING);
    let is_json = Format::of_request(&Request { headers: &headers, ..*request }) == Format::Json;
    is_json.then(|| decompress_whole(request.headers, body.bytes, MAX_BODY))?
}

pub(super) fn form(bytes: &[u8]) -> impl Iterator<Item = Field> {
    let fields = form_urlencoded::parse(bytes).map(|(name, value)| (name.into_owned(), Some(value.into_owned())));
    // Older servers also split at a semicolon, so a field behind one may be there.
    let after_semicolons = bytes.split(|byte| *byte == b';').skip(1);
    fields.chain(after_semicolons.filter_map(|rest| Some((form_urlencoded::parse(rest).next()?.0.into_owned(), None))))
}

fn form_data(bytes: &[u8], boundary: &str) -> Option<Vec<Field>> {
    let field = |part: multipart::Part| {
        let (name, is_file) = part.disposition()?;
        let is_text = !is_file && !part.is_encoded();
        Some((name, str::from_utf8(part.body).ok().filter(|_| is_text).map(str::to_owned)))
    };
    multipart::parts(bytes, boundary)?.into_iter().map(field).collect()
}

/// Whether the body holds one of the kind's acting fields. `None` if it can't be read.
pub(super) fn acts(request: &Request, body: Body) -> Option<bool> {
    if body.is_empty() {
        return Some(false);
    }
    let format = Format::of_request(request);
    if !body.complete || !matches!(format, Format::Json | Format::Form | Format::Other) {
        return None;
    }
    let acts = |pointer: &String| {
        let keys: Vec<_> = pointer.split('/').skip(1).collect();
        let is_in_form = |last: &&str| form(body.bytes).any(|(name, _)| name.contains(last));
        Some(leads_to_something(body.bytes, &keys)? || (format != Format::Json && keys.last().is_some_and(is_in_form)))
    };
    request.connector.kind.acting_fields.iter().try_fold(false, |found, pointer| Some(found || acts(pointer)?))
}

fn leads_to_something(json: &[u8], keys: &[&str]) -> Option<bool> {
    let is_nothing = matches!(json, b"null" | b"[]" | b"{}");
    let Some((key, deeper)) = keys.split_first().filter(|_| !is_nothing) else { return Some(!is_nothing) };
    let mut under_key = parse_json_members(json)?.into_iter().filter(|(name, _)| name.eq_ignore_ascii_case(key));
    under_key.try_fold(false, |found, (_, value)| Some(found || leads_to_something(value.get().as_bytes(), deeper)?))
}
