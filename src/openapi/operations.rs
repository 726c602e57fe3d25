//! The operations of a description, as patterns.

use serde_json::Value;

use super::description::{Description, list_elements, list_members};
use crate::pattern::Pattern;

const METHODS: [&str; 7] = ["get", "head", "options", "post", "put", "patch", "delete"];

pub struct Operation<'a> {
    /// In lower case.
    pub method: &'a str,
    pub path: &'a str,
    pub pattern: Pattern,
    /// The `operationId`, with only the characters that a rule can spell.
    pub name: Option<String>,
    pub definition: &'a Value,
}

/// The operations on the description's own server, and a reason for each one that is left out.
pub fn list_operations(description: &Description) -> (Vec<Operation<'_>>, Vec<String>) {
    let (mut operations, mut omissions) = (Vec::new(), Vec::new());
    let own_urls: Vec<_> = list_elements(&description.root["servers"]).map(|server| &server["url"]).collect();
    let resolve_reference = |value, label: &str, omissions: &mut Vec<String>| {
        let resolved = description.resolve_reference(value);
        if resolved.is_none() {
            omissions.push(format!("{label}: the reference {} is not in this file", value["$ref"]));
        }
        resolved
    };
    for (path, item) in list_members(&description.root["paths"]).filter(|(path, _)| path.starts_with('/')) {
        let Some(item) = resolve_reference(item, path, &mut omissions) else { continue };
        for (method, definition) in list_members(item).filter(|(method, _)| METHODS.contains(&method.as_str())) {
            let label = format!("{} {path}", method.to_ascii_uppercase());
            let Some(definition) = resolve_reference(definition, &label, &mut omissions) else { continue };
            let server = &definition.get("servers").unwrap_or(&item["servers"])[0]["url"];
            if server.as_str().is_some_and(|url| url.contains("//")) && !own_urls.contains(&server) {
                omissions.push(format!("{label}: it is on another server, {server}"));
                continue;
            }
            match format!("{} {}", method.to_ascii_uppercase(), convert_path(path)).parse() {
                Ok(pattern) => {
                    let name = definition["operationId"].as_str().and_then(convert_name);
                    operations.push(Operation { method, path, pattern, name, definition });
                }
                Err(cause) => omissions.push(format!("{label}: {cause}")),
            }
        }
    }
    (operations, omissions)
}

/// Replaces each parameter with `*`, and drops a query or fragment that only tells two entries apart.
fn convert_path(template: &str) -> String {
    let template = template.split(['?', '#']).next().unwrap_or_default();
    let mut parts = template.split('{');
    let mut path = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        if !path.ends_with('*') {
            path.push('*');
        }
        path.push_str(part.split_once('}').map_or("", |(_, rest)| rest));
    }
    path.replace(char::is_whitespace, "%20")
}

fn convert_name(operation_id: &str) -> Option<String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.' | '/');
    let words: Vec<_> = operation_id.split(|c| !is_allowed(c)).filter(|word| !word.is_empty()).collect();
    let name = words.join("_").trim_matches('/').to_owned();
    name.parse::<Pattern>().is_ok().then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_become_single_segment_wildcards() {
        assert_eq!(convert_path("/repos/{owner}/{repo}/compare/{a}...{b}"), "/repos/*/*/compare/*...*");
        assert_eq!(convert_path("/files/{name}{extension}?upload"), "/files/*");
        assert_eq!(convert_path("/a b/{id}.json"), "/a%20b/*.json");
    }

    #[test]
    fn a_name_has_no_wildcard_condition_or_prefix() {
        assert_eq!(convert_name("repos/get-content").unwrap(), "repos/get-content");
        assert_eq!(convert_name("Get * users: a=b").unwrap(), "Get_users_a_b");
        assert_eq!(convert_name("DELETE"), None);
    }
}
