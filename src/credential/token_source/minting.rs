//! The tokens that a connector requests with a private key.

use super::github_app::GithubApp;
use super::service_account::ServiceAccountClaims;
use crate::credential::stored::{Credential, Grant};

/// It comes from the applied config and not from the stored credential, so an apply changes the next token.
#[derive(Debug, Clone, PartialEq)]
pub enum Minting {
    GithubApp(GithubApp),
    ServiceAccount(ServiceAccountClaims),
}

impl Minting {
    pub fn get_grant(&self) -> Grant {
        match self {
            Self::GithubApp(_) => Grant::GithubApp,
            Self::ServiceAccount(_) => Grant::ServiceAccount,
        }
    }

    /// Whether the connector can use no credential other than a private key.
    pub fn is_required(&self) -> bool {
        !matches!(self, Self::ServiceAccount(ServiceAccountClaims { is_required: false, .. }))
    }

    /// Whose tokens these are. Stored in vaults and in `enc:` values, so the format never changes.
    pub fn format_binding_id(&self) -> String {
        match self {
            Self::GithubApp(app) => format!("GitHub App {}, installation {}", app.id, app.installation_id),
            Self::ServiceAccount(ServiceAccountClaims { subject: None, .. }) => "a Google service account".into(),
            Self::ServiceAccount(ServiceAccountClaims { subject: Some(subject), .. }) => {
                format!("a Google service account acting as {subject}")
            }
        }
    }

    /// Everything that decides what a token can do. It is stored as the token's scopes.
    pub fn list_scopes(&self) -> Vec<String> {
        let mut scopes = match self {
            Self::GithubApp(app) => vec![app.format_narrowing()],
            Self::ServiceAccount(claims) => claims.scopes.clone(),
        };
        scopes.push(self.format_binding_id());
        scopes
    }
}

/// Whether `credential` is of the type that a connector with `minting` takes.
pub fn is_credential_compatible(minting: Option<&Minting>, credential: &Credential) -> bool {
    match credential.get_key_grant() {
        Some(oauth) => minting.is_some_and(|minting| minting.get_grant() == oauth.grant),
        None => !minting.is_some_and(Minting::is_required),
    }
}

/// Whether the token of `credential` was minted for other repositories, permissions or scopes than `minting` has.
pub fn has_outdated_scopes(minting: Option<&Minting>, credential: &Credential) -> bool {
    credential.get_key_grant().is_some_and(|oauth| minting.is_none_or(|minting| minting.list_scopes() != oauth.scopes))
}
