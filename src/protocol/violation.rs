//! What an inspector found that conflicts with muse's promises. Sentinel turns it into a denial.

#[derive(Debug, PartialEq, Eq)]
pub enum Violation {
    /// This header or field holds a credential that is not the session's surrogate.
    ForeignCredential(String),
    /// The body may hold this credential field, which can't be removed.
    HiddenField(String),
    /// A GraphQL alias renames this masked field.
    AliasedSecret(String),
    /// The response directs an upload to a URL outside the connector with this name.
    ForeignUploadUrl(String),
}
