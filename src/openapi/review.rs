//! Finds the operations whose method may not say what they do. Each result is a suspicion, for a person to review.

use std::collections::HashSet;

use serde_json::Value;

use super::description::{Description, list_elements, list_members};
use super::operations::Operation;

const READ_VERBS: &str = "search query list get find lookup fetch retrieve count preview validate check aggregate read";
const WRITE_VERBS: &str = "create delete remove update set send reset cancel run start stop trigger execute enable \
    disable revoke rotate add logout subscribe unsubscribe restart approve";
/// The last word of a field or path segment that holds a credential.
const CREDENTIAL_WORDS: &str = "secret token password passphrase credential apikey jwt kubeconfig";
/// Words that make the following `key` or `keys` a credential.
const KEY_QUALIFIERS: &str = "api private secret access signing application license auth";
/// Words that make the following `token` a cursor or a count.
const TOKEN_QUALIFIERS: &str = "page next prev previous continuation sync pagination cursor idempotency count";
/// How many objects deep a response is searched. Deeper ones are related resources, which have their own operations.
const MAX_OBJECT_DEPTH: usize = 3;
const MAX_SCHEMA_COUNT: usize = 10_000;

pub enum Suspicion {
    /// A POST that may only read.
    Reads,
    /// A GET that may change something.
    Writes,
    /// It may mint or reveal a credential, for this reason.
    RevealsCredential(String),
}

pub fn find_suspicion(description: &Description, operation: &Operation) -> Option<Suspicion> {
    let last_segment = operation.path.rsplit('/').find(|segment| !segment.is_empty() && !segment.starts_with('{'));
    let last_segment = last_segment.unwrap_or_default();
    if operation.method != "delete" {
        if let Some(field) = find_credential_field(description, operation) {
            return Some(Suspicion::RevealsCredential(format!("the response has `{field}`")));
        }
        if names_credential(last_segment) || is_listed("env environment-variables variables", last_segment) {
            return Some(Suspicion::RevealsCredential(format!("the path has `{last_segment}`")));
        }
    }
    let summary = operation.definition["summary"].as_str().unwrap_or_default();
    let name = operation.name.as_deref().unwrap_or_default().rsplit(['/', '.']).next().unwrap_or_default();
    let first_words: Vec<_> = [summary, name].iter().filter_map(|text| split_words(text).into_iter().next()).collect();
    let has_verb = |verbs| first_words.iter().any(|word| is_listed(verbs, word.trim_end_matches('s')));
    let ends_with_verb = split_words(last_segment).last().is_some_and(|word| is_listed(READ_VERBS, word));
    match operation.method {
        "post" if (has_verb(READ_VERBS) || ends_with_verb) && !has_verb(WRITE_VERBS) => Some(Suspicion::Reads),
        "get" if has_verb(WRITE_VERBS) && !has_verb(READ_VERBS) => Some(Suspicion::Writes),
        _ => None,
    }
}

/// The first string field of a successful response that is named like a credential.
fn find_credential_field<'a>(description: &'a Description, operation: &Operation<'a>) -> Option<&'a str> {
    let responses = list_members(&operation.definition["responses"]).filter(|(status, _)| status.starts_with('2'));
    let mut pending = Vec::new();
    for response in responses.filter_map(|(_, response)| description.resolve_reference(response)) {
        pending.push((&response["schema"], 0));
        pending.extend(list_members(&response["content"]).map(|(_, media_type)| (&media_type["schema"], 0)));
    }
    let mut visited = HashSet::new();
    while let Some((schema, depth)) = pending.pop().filter(|_| visited.len() < MAX_SCHEMA_COUNT) {
        let Some(schema) = description.resolve_reference(schema) else { continue };
        if !visited.insert((std::ptr::from_ref(schema), depth)) {
            continue;
        }
        let variants = ["allOf", "oneOf", "anyOf"].into_iter().flat_map(|key| list_elements(&schema[key]));
        pending.extend(variants.chain(schema.get("items")).map(|variant| (variant, depth)));
        for (name, property) in list_members(&schema["properties"]) {
            let property = description.resolve_reference(property).unwrap_or(property);
            if is_returned_string(property) && names_credential(name) {
                return Some(name);
            }
            if depth + 1 < MAX_OBJECT_DEPTH {
                pending.push((property, depth + 1));
            }
        }
    }
    None
}

fn is_returned_string(schema: &Value) -> bool {
    let is_string = schema["type"] == "string" || list_elements(&schema["type"]).any(|name| name == "string");
    is_string && schema["writeOnly"] != true && schema.get("enum").is_none()
}

fn names_credential(name: &str) -> bool {
    let words = split_words(name);
    let mut last_words = words.iter().rev().map(|word| word.trim_end_matches('s'));
    let (noun, qualifier) = (last_words.next().unwrap_or_default(), words.iter().rev().nth(1));
    let has_qualifier = |qualifiers| qualifier.is_some_and(|word| is_listed(qualifiers, word));
    match noun {
        "key" => has_qualifier(KEY_QUALIFIERS),
        "token" => !has_qualifier(TOKEN_QUALIFIERS),
        _ => is_listed(CREDENTIAL_WORDS, noun),
    }
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The lower-case words of prose or of an identifier in any case convention.
fn split_words(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len() + 8);
    for (previous, c) in std::iter::once(' ').chain(text.chars()).zip(text.chars()) {
        if previous.is_lowercase() && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_cursors_and_identifiers() {
        for name in ["client_secret", "accessToken", "api-keys", "APIKey", "password", "tokens", "privateKey"] {
            assert!(names_credential(name), "{name}");
        }
        for name in ["nextPageToken", "key", "project_key", "token_id", "secret_name", "public_key", ""] {
            assert!(!names_credential(name), "{name}");
        }
    }
}
