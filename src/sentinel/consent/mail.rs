//! A mail as its recipient would read it. In the request it is encoded, often twice.

use mail_parser::{MessageParser, PartKind};

use crate::protocol::{self, Body, Operation, Request};

/// Every part of the mail that the request carries, if the catalogue says that it carries one.
pub fn extract_text(request: &Request, body: Body, operations: &[Operation]) -> Option<String> {
    let descriptions = request.connector.kind.descriptions.iter();
    let mut mail_descriptions = descriptions.filter(|(_, template)| template.contains("{mail}"));
    mail_descriptions
        .find(|(pattern, _)| operations.iter().any(|operation| pattern.matches_all_forms(&operation.subject())))?;
    let raw = protocol::extract_raw_mail(request, body)?;
    let message = MessageParser::new().parse(&raw)?;
    let parts = message.root().parts().filter_map(|part| match (part.kind(), part.attachment_name()) {
        (PartKind::Multipart, _) => None,
        (PartKind::Text, None) => Some(part.text().unwrap_or_default().trim_end().to_owned()),
        (PartKind::Html, None) => Some(format!("[as HTML] {}", part.text().unwrap_or_default().trim_end())),
        (_, name) => Some(format!("[attached: {}, {} bytes]", name.unwrap_or("no name"), part.decoded_len())),
    });
    Some(parts.collect::<Vec<_>>().join("\n"))
}
