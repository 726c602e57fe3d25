//! One thing that a request would do.

use std::borrow::Cow;

use super::request::Request;
use crate::catalog::Class;
use crate::pattern::{Fields, Subject};

#[derive(Debug, Clone)]
pub struct Operation {
    pub name: Option<String>,
    /// A second name, which several operations may share.
    pub alias: Option<&'static str>,
    pub method: String,
    pub path: String,
    pub class: Class,
    /// It mints or reveals a credential.
    pub mints: bool,
    /// It wasn't understood.
    pub opaque: bool,
    /// Why no rule or approval may let it through: it could take the credential outside the connector.
    pub forbidden: Option<&'static str>,
    pub fields: Fields,
    /// Identifies the body in an approval, where the body's bytes differ between retries.
    pub content_digest: Option<String>,
    /// The digest of an MCP tool's new definition. No grant covers the call.
    pub changed_definition: Option<String>,
}

impl Operation {
    pub fn subject(&self) -> Subject<'_> {
        Subject::new(&self.method, &self.path, self.name.as_deref(), &self.fields).with_alias(self.alias)
    }

    /// Its name, or else its method and path.
    pub fn label(&self) -> Cow<'_, str> {
        self.name.as_deref().map_or_else(|| format!("{} {}", self.method, self.path).into(), Cow::Borrowed)
    }

    /// Whether its fields are a GraphQL field's arguments, and not the request's own.
    pub fn is_graphql(&self) -> bool {
        self.name.as_ref().is_some_and(|name| name.starts_with("graphql:"))
    }

    /// An upper bound on the bytes of memory that it retains.
    pub fn estimate_size(&self) -> usize {
        size_of::<Self>() + self.path.len() + self.name.as_ref().map_or(0, String::len) + self.fields.estimate_size()
    }

    /// A write, until more is known.
    pub(super) fn new(request: &Request) -> Self {
        Self {
            name: None,
            alias: None,
            method: request.method.as_str().to_ascii_uppercase(),
            path: request.path.to_owned(),
            class: Class::Write,
            mints: false,
            opaque: false,
            forbidden: None,
            fields: Fields::default(),
            content_digest: None,
            changed_definition: None,
        }
    }

    pub(super) fn named(request: &Request, name: String, class: Class) -> Self {
        Self { name: Some(name), class, ..Self::new(request) }
    }

    pub(super) fn opaque(request: &Request) -> Self {
        Self { opaque: true, ..Self::new(request) }
    }
}

/// Fields that satisfy no allow and meet every deny.
pub(super) fn create_unknown_fields() -> Fields {
    let mut fields = Fields::default();
    fields.mark_incomplete();
    fields
}
