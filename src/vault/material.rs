//! Turns the text of a source into a credential: a secret alone, or the JSON that OAuth libraries and SDKs save.

use super::Slot;
use crate::config::{OAuthConfig, OAuthGrant};
use crate::connector::{Connector, parse_key_material};
pub use crate::credential::Client;
pub use crate::credential::provider::{KEY_FIELDS, Saved, is_secret_field};
use crate::credential::{Credential, Grant, OAuth};
use crate::error::{Error, Result};
use crate::secret::Secret;
use crate::url::Url;

/// `text` has no space around it and isn't empty. An error says what is wrong with "it", and never quotes it.
pub fn parse_material(text: &Secret, slot: &Slot) -> Result<Credential> {
    if let Some(connector) = &slot.connector
        && let Some(credential) = parse_key_material(connector, text)?
    {
        return Ok(credential);
    }
    if let Some(connector) = slot.connector.as_ref().filter(|_| Saved::resembles_json(text.expose())) {
        return parse_saved(&Saved::parse(text.expose())?, connector);
    }
    if text.expose().lines().skip(1).any(|line| line.starts_with('{')) {
        return Err(Error::usage("it has a comment or other text before its JSON").help("keep only the JSON"));
    }
    if text.expose().contains(char::is_control) {
        return Err(Error::usage("it has several lines, or a control character").help("give the secret alone"));
    }
    let secret = Some(text.clone());
    Ok(match slot.connector.as_ref().and_then(|connector| connector.oauth.as_ref()) {
        None => Credential { token: secret, oauth: None, aws: None },
        Some(config) if config.grant == OAuthGrant::RefreshToken => build_oauth_credential(config, secret, None),
        Some(config) => build_oauth_credential(config, None, secret),
    })
}

/// Where one of a kind's OAuth endpoints is for this connector. One on the API's own host follows `base_url`.
pub fn resolve_oauth_endpoint(connector: &Connector, in_cloud: &Url) -> Url {
    let mut routes = connector.routes.iter();
    let moved = routes.find_map(|route| route.base.append(in_cloud.below(route.api.url.as_ref()?)?).ok());
    moved.unwrap_or_else(|| in_cloud.clone())
}

/// A `token_uri` in the JSON is never used: whoever can edit the file could have the refresh token sent anywhere.
fn parse_saved(saved: &Saved, connector: &Connector) -> Result<Credential> {
    reject_other_google_files(saved, connector)?;
    reject_other_server(saved, connector)?;
    if let Some(config) = &connector.oauth {
        return parse_saved_for_config(saved, config);
    }
    let token = saved.get_token()?;
    let Some((refresh_token, kind_oauth)) = saved.get_secret("refresh_token")?.zip(connector.kind.oauth.as_ref())
    else {
        let none = || Error::usage("it is JSON with no `api_key`, `access_token` or `token`");
        return Ok(Credential {
            token: Some(token.ok_or_else(|| none().help("give the secret alone"))?),
            oauth: None,
            aws: None,
        });
    };
    let client =
        saved.get_client().map_err(|error| error.help("add the `client_id` and `client_secret` of its app"))?;
    let expires_at = saved.get_expiry();
    let oauth = OAuth {
        refresh_token: Some(refresh_token),
        scopes: saved.list_scopes(),
        expires_at,
        ..client.into_oauth(resolve_oauth_endpoint(connector, &kind_oauth.token_url))
    };
    // An access token of unknown age may be dead, and Slack wouldn't say so with a 401.
    Ok(Credential { token: token.filter(|_| expires_at.is_some()), oauth: Some(oauth), aws: None })
}

fn parse_saved_for_config(saved: &Saved, config: &OAuthConfig) -> Result<Credential> {
    if saved.get_text("client_id").is_some_and(|id| id != config.client_id) {
        return Err(Error::usage("its `client_id` is not the one in muse.toml").help("make the two the same"));
    }
    let require_field = |field: &str| {
        let missing = || Error::usage(format!("it is JSON with no `{field}`")).help("give the secret alone");
        saved.get_secret(field)?.ok_or_else(missing).map(Some)
    };
    Ok(match config.grant {
        OAuthGrant::RefreshToken => {
            build_oauth_credential(config, require_field("refresh_token")?, saved.get_secret("client_secret")?)
        }
        OAuthGrant::ClientCredentials => build_oauth_credential(config, None, require_field("client_secret")?),
    })
}

fn build_oauth_credential(
    config: &OAuthConfig,
    refresh_token: Option<Secret>,
    client_secret: Option<Secret>,
) -> Credential {
    let grant = if refresh_token.is_some() { Grant::RefreshToken } else { Grant::ClientCredentials };
    let client = Client { id: config.client_id.clone(), secret: client_secret };
    let oauth =
        OAuth { grant, refresh_token, scopes: config.scopes.clone(), ..client.into_oauth(config.token_url.clone()) };
    Credential { token: None, oauth: Some(oauth), aws: None }
}

fn reject_other_google_files(saved: &Saved, connector: &Connector) -> Result<()> {
    let what = match saved.get_text("type") {
        _ if saved.get_section("installed").or_else(|| saved.get_section("web")).is_some() => {
            "an OAuth client, with no token"
        }
        Some("external_account" | "impersonated_service_account") => {
            "for a federated or impersonated service account, and has no private key"
        }
        _ => return Ok(()),
    };
    let next = format!("run `muse login {} --client-file FILE`, with the file of an OAuth client", connector.name);
    Err(Error::usage(format!("it is {what}")).help(next))
}

/// A key that was made for one server must not be sent to another.
fn reject_other_server(saved: &Saved, connector: &Connector) -> Result<()> {
    let Some(named) = saved.get_base_url() else { return Ok(()) };
    let named: Url = named.parse().map_err(|invalid| Error::usage(format!("its `base_url` is invalid: {invalid}")))?;
    let applied = &connector.routes[0].base;
    let is_applied_url = |url: &Url| url.origin() == applied.origin() && url.prefix() == applied.prefix();
    if is_applied_url(&named) || connector.resolve_base_url(&named).as_ref().is_some_and(is_applied_url) {
        return Ok(());
    }
    let (named, name) = (format!("{}{}", named.origin(), named.prefix()), &connector.name);
    Err(Error::usage(format!("its `base_url` is {named}, but {name} goes to {}{}", applied.origin(), applied.prefix()))
        .help(format!(
            "if the secret is for that server, give {name} that `base_url` in muse.toml and run `muse apply`"
        )))
}
