//! Writes the kind file.

use std::collections::HashSet;
use std::path::Path;

use super::access::{Authentication, Server, find_authentication, find_server};
use super::description::Description;
use super::operations::{Operation, list_operations};
use super::review::{Suspicion, find_suspicion};
use crate::error::{Error, Result};
use crate::text::{clip, visible};

const MAX_COMMENT_LENGTH: usize = 160;

/// The text of a kind file for the description at `path`. A suspicion can only make an operation stricter.
pub fn draft_kind_file(path: &Path) -> Result<String> {
    let description = Description::read_file(path)?;
    let (operations, omissions) = list_operations(&description);
    if operations.is_empty() {
        let reason = omissions.first().map_or("it has no `paths`", String::as_str);
        return Err(Error::usage(format!("can't import {}: {}", path.display(), visible(reason)))
            .help("give a description that has all its operations in one file; bundle it first if it has several"));
    }
    let title = description.root["info"]["title"].as_str().unwrap_or("Imported API");
    let mut lines = vec![
        "# A draft from an OpenAPI description. Check each REVIEW comment before you apply it.".to_owned(),
        format!("title = {}", quote_string(title)),
        "overrides = \"anywhere\"".to_owned(),
    ];
    lines.extend(format_authentication(find_authentication(&description)));
    lines.extend(format_classes(&description, &operations));
    if !omissions.is_empty() {
        lines.push(
            "\n# REVIEW: these were not imported. They have no name, and their method decides their class.".into(),
        );
        lines.extend(omissions.iter().map(|omission| format_comment(omission)));
    }
    lines.extend(format_route(&find_server(&description)));
    lines.extend(format_names(&operations));
    Ok(lines.join("\n"))
}

fn format_authentication(authentication: Option<Authentication>) -> Vec<String> {
    match authentication {
        Some(Authentication::Bearer) => Vec::new(),
        Some(Authentication::Basic) => vec![
            "# REVIEW: HTTP Basic. If the key itself is the user name, replace this with `as_username = true`.".into(),
            "needs_username = true".into(),
        ],
        Some(Authentication::Header(name)) if name == "authorization" => vec![
            "# REVIEW: if a word goes before the key, replace this with `authorization_prefix = \"Token \"`.".into(),
            "header = \"authorization\"".into(),
        ],
        Some(Authentication::Header(name)) => vec![format!("header = {}", quote_string(&name))],
        Some(Authentication::Query(name)) => vec![format!("query_parameter = {}", quote_string(&name))],
        None => vec!["# REVIEW: no supported authentication is described, so a bearer token is assumed.".into()],
    }
}

fn format_classes(description: &Description, operations: &[Operation]) -> Vec<String> {
    let (mut reads, mut writes, mut mints) = (Vec::new(), Vec::new(), Vec::new());
    for operation in operations {
        let entry = quote_string(operation.pattern.as_str());
        let summary = operation.definition["summary"].as_str().or(operation.name.as_deref()).unwrap_or(operation.path);
        match find_suspicion(description, operation) {
            Some(Suspicion::Reads) => reads.push(format!("  # {entry}, {}", format_comment(summary))),
            Some(Suspicion::Writes) => writes.push(format!("  {entry}, {}", format_comment(summary))),
            Some(Suspicion::RevealsCredential(reason)) => mints.push(format!("  {entry}, {}", format_comment(&reason))),
            None => {}
        }
    }
    let sections = [
        ("reads", reads, "these POSTs may only read. Each is a write until you uncomment it."),
        ("writes", writes, "these GETs may change something. Each is a write until you remove it."),
        ("mints", mints, "these may reveal a credential. Each is denied, unless a rule names it, until you remove it."),
    ];
    let sections = sections.into_iter().filter(|(_, entries, _)| !entries.is_empty());
    sections.map(|(key, entries, note)| format!("\n# REVIEW: {note}\n{key} = [\n{}\n]", entries.join("\n"))).collect()
}

fn format_route(server: &Server) -> [String; 3] {
    let url = match &server.url {
        Some(url) => format!("url = {}", quote_string(&url.to_string())),
        None => "# REVIEW: no fixed HTTPS host is described. Add `url` here, or `base_url` to the connector.".into(),
    };
    ["\n[[routes]]".into(), url, format!("self_hosted = {}", quote_string(&server.path))]
}

/// A repeated `operationId` gets a number, so that a rule for one operation can't allow another.
fn format_names(operations: &[Operation]) -> Vec<String> {
    let (mut lines, mut used_names) = (vec!["\n[operations]".to_owned()], HashSet::new());
    for (index, operation) in operations.iter().enumerate() {
        let Some(name) = &operation.name else { continue };
        let mut candidates = std::iter::once(name.clone()).chain((index..).map(|number| format!("{name}_{number}")));
        let name = candidates.find(|name| used_names.insert(name.to_ascii_lowercase())).unwrap_or_default();
        lines.push(format!("{} = {}", quote_string(&name), quote_string(operation.pattern.as_str())));
    }
    lines
}

/// One line that is both a JSON and a TOML string.
fn quote_string(text: &str) -> String {
    serde_json::Value::from(visible(text)).to_string()
}

fn format_comment(text: &str) -> String {
    format!("# {}", visible(&clip(text.trim(), MAX_COMMENT_LENGTH)))
}
