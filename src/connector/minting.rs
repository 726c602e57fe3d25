//! A connector whose credential is a private key: a GitHub App's, or a Google service account's.

use super::Connector;
use super::scopes::list_scopes;
use crate::config::ConnectorConfig;
use crate::credential::provider::Saved;
use crate::credential::token_source::{GithubApp, Minting, ServiceAccountClaims, parse_private_key};
use crate::credential::{Client, Credential, OAuth};
use crate::error::{Cause, Error, Result};

/// A key file's own `token_uri` is ignored: whoever can edit the file could have the signed assertion sent anywhere.
const GOOGLE_TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const MAX_REPOSITORY_COUNT: usize = 500;

pub(super) fn resolve_minting(table: &ConnectorConfig, connector: &Connector) -> Option<Minting> {
    if let Some(app) = &table.app {
        return Some(Minting::GithubApp(app.clone()));
    }
    let is_required = table.subject.is_some() || table.scopes.is_some();
    (is_required || connector.kind.google_credentials).then(|| {
        let scopes = table.scopes.clone().unwrap_or_else(|| list_scopes(connector));
        Minting::ServiceAccount(ServiceAccountClaims { subject: table.subject.clone(), scopes, is_required })
    })
}

/// The credential in `text`, if that is a key file or the connector requires one.
pub(super) fn parse_key_file(connector: &Connector, text: &str) -> Result<Option<Credential>> {
    let saved = Saved::resembles_json(text).then(|| Saved::parse(text)).transpose()?;
    let service_account = saved.filter(|saved| saved.get_text("type") == Some("service_account"));
    let (minting, issuer, token_url, pem) = match (&connector.minting, &service_account) {
        (Some(minting @ Minting::GithubApp(app)), None) => {
            (minting, app.id.to_string(), connector.routes[0].base.append("app/installations"), text)
        }
        (Some(minting @ Minting::ServiceAccount(_)), Some(file)) => {
            let (email, pem) = file.get_text("client_email").zip(file.get_text("private_key")).ok_or_else(|| {
                Error::usage("it is for a service account, and lacks `client_email` or `private_key`")
                    .help("give the key file as it was downloaded")
            })?;
            (minting, email.to_owned(), GOOGLE_TOKEN_URL.parse(), pem)
        }
        (_, Some(_)) => {
            return Err(Error::usage("it is for a Google service account")
                .help("give it to a connector of a Google kind, or set `scopes` on one of kind `http`"));
        }
        (Some(minting), None) if minting.is_required() => {
            return Err(Error::usage("it is not a service account's key file, which `subject` and `scopes` need")
                .help("give that JSON file, or remove those keys"));
        }
        (None, None) if connector.kind.name == "github" && text.contains("PRIVATE KEY-----") => {
            return Err(Error::usage("it is a private key")
                .help("for a GitHub App, add `app = { id = …, installation_id = … }` to the connector"));
        }
        (_, None) => return Ok(None),
    };
    let oauth = Client { id: issuer, secret: None }.into_oauth(token_url.cause(|| "can't build the token URL")?);
    let oauth = OAuth { grant: minting.get_grant(), private_key: Some(parse_private_key(pem)?), ..oauth };
    Ok(Some(Credential { token: None, oauth: Some(oauth), aws: None }))
}

/// Each problem with its key path.
pub(super) fn find_minting_problems(
    table: &ConnectorConfig,
    connector: &Connector,
) -> Vec<(&'static str, &'static str)> {
    let (kind, mut problems) = (&connector.kind, Vec::new());
    let mut report_if = |is_invalid: bool, key, message| problems.extend(is_invalid.then_some((key, message)));
    if let Some(GithubApp { repositories, permissions, .. }) = &table.app {
        report_if(kind.name != "github", "app", "`app` is for kind `github`; remove this key");
        if let Some(names) = repositories {
            let is_name = |name: &String| {
                !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
            };
            let message = "list 1 to 500 repositories, or remove this key for all of the installation's";
            report_if(!(1..=MAX_REPOSITORY_COUNT).contains(&names.len()), "app.repositories", message);
            let message = "write each repository's name without its owner or a wildcard, as in `app`";
            report_if(!names.iter().all(is_name), "app.repositories", message);
        }
        let message = "list at least one permission, or remove this key for all of the installation's";
        report_if(permissions.as_ref().is_some_and(|levels| levels.is_empty()), "app.permissions", message);
    }
    let takes_service_account = kind.google_credentials || (kind.name == "http" && table.oauth.is_none());
    let wrong_kind = "this key is for a Google service account, on a Google kind or on kind `http` without `oauth`";
    if let Some(subject) = &table.subject {
        report_if(!takes_service_account, "subject", wrong_kind);
        report_if(!subject.contains('@'), "subject", "write the user's email address");
        report_if(kind.name == "http" && table.scopes.is_none(), "subject", "kind `http` also needs `scopes`");
    }
    if let Some(scopes) = &table.scopes {
        report_if(!takes_service_account, "scopes", wrong_kind);
        let is_invalid = scopes.is_empty() || scopes.iter().any(|scope| scope.is_empty() || scope.contains(' '));
        report_if(is_invalid, "scopes", "list at least one scope, each as a string of its own");
    }
    problems
}
