//! Credentials that a service returns in fields of ordinary responses, such as GitHub's `temp_clone_token`.

use apollo_parser::{Lexer, Token, TokenKind};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use memchr::memmem;
use serde_json::value::RawValue;

use super::json::parse_json_members;
use super::registry::get_inspector;
use super::request::{Body, Request, matches_all_forms};
use super::violation::Violation;
use crate::pattern::{Fields, Subject};
use crate::secret::FieldMasker;

pub(super) fn has_secret_fields(request: &Request) -> bool {
    !request.connector.kind.response_secrets.is_empty() && get_inspector(request).has_secret_fields()
}

/// Masks the kind's `response_secrets`. Returns `None` for a file or a diff, which must arrive unchanged.
pub fn create_field_masker(request: &Request, response_headers: &HeaderMap) -> Option<FieldMasker> {
    if !has_secret_fields(request) {
        return None;
    }
    let content_type = response_headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let is_diff = [".diff", ".patch"].iter().any(|format| content_type.contains(format));
    let (kind, fields) = (&request.connector.kind, Fields::default());
    let subject = Subject::new(request.method.as_str(), request.path, None, &fields);
    let is_file = is_diff || matches_all_forms(&kind.unmasked_paths, &subject);
    (!is_file).then(|| FieldMasker::new(kind.response_secrets.clone()))
}

/// Reports a GraphQL document that renames a masked field. The catalog's `mints` covers those that can't be parsed.
pub(super) fn check_aliases(request: &Request, body: Body) -> Result<(), Violation> {
    let names = &request.connector.kind.response_secrets;
    let documents = list_documents(request, body, names.iter().map(String::as_str));
    match documents.iter().find_map(|document| find_aliased_field(document, names)) {
        Some(name) => Err(Violation::AliasedSecret(name.clone())),
        None => Ok(()),
    }
}

/// The fields, at any depth of the request's GraphQL documents, that the kind's `mints` names and doesn't mask.
pub(super) fn list_secret_fields<'a>(request: &Request<'a>, body: Body) -> Vec<&'a str> {
    let kind = &request.connector.kind;
    let names = kind.mints.iter().filter_map(|rule| rule.as_str().strip_prefix("graphql:"));
    let names: Vec<_> = names.filter(|name| !kind.response_secrets.iter().any(|masked| masked == name)).collect();
    let mut found = Vec::new();
    for document in list_documents(request, body, names.iter().copied()) {
        let (mut tokens, mut previous) = (list_tokens(&document).peekable(), TokenKind::Eof);
        while let Some(token) = tokens.next() {
            // Not a variable, an alias or an argument's name.
            let is_field =
                previous != TokenKind::Dollar && tokens.peek().is_none_or(|it| it.kind() != TokenKind::Colon);
            let name = names.iter().find(|name| is_field && **name == token.data() && !found.contains(*name));
            found.extend(name);
            previous = token.kind();
        }
    }
    found
}

/// The documents in the query, and those in the body if it may have one of `names`.
fn list_documents<'a>(request: &Request, body: Body, names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut documents: Vec<_> =
        request.url.fields().filter(|(name, _)| name == "query").map(|(_, document)| document.into_owned()).collect();
    if !body.bytes.is_empty() && names.chain([r"\u00"]).any(|name| memmem::find(body.bytes, name.as_bytes()).is_some())
    {
        documents.extend(parse_json_documents(body.bytes));
    }
    documents
}

fn list_tokens(document: &str) -> impl Iterator<Item = Token<'_>> {
    let is_ignored =
        |token: &Token| matches!(token.kind(), TokenKind::Whitespace | TokenKind::Comment | TokenKind::Comma);
    Lexer::new(document).flatten().filter(move |token| !is_ignored(token))
}

/// The `query` of a JSON call, or of each call in a batch.
fn parse_json_documents(json: &[u8]) -> Vec<String> {
    let batch = serde_json::from_slice::<Vec<&RawValue>>(json);
    let calls =
        batch.map_or_else(|_| vec![json], |calls| calls.into_iter().map(|call| call.get().as_bytes()).collect());
    let members = calls.into_iter().filter_map(parse_json_members).flatten();
    members
        .filter(|(name, _)| name == "query")
        .filter_map(|(_, value)| serde_json::from_str(value.get()).ok())
        .collect()
}

/// Finds one of `names` after a colon. That also matches an enum value of the same name, which no schema has.
fn find_aliased_field<'a>(document: &str, names: &'a [String]) -> Option<&'a String> {
    let mut follows_colon = false;
    for token in list_tokens(document) {
        if let Some(name) = names.iter().find(|name| follows_colon && *name == token.data()) {
            return Some(name);
        }
        follows_colon = token.kind() == TokenKind::Colon;
    }
    None
}
