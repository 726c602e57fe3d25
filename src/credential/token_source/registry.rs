//! The token source of each stored grant.

use jiff::Timestamp;

use super::github_app::GithubAppSource;
use super::minting::Minting;
use super::oauth::{ClientCredentialsSource, RefreshTokenSource};
use super::service_account::ServiceAccountSource;
use super::source::TokenSource;
use crate::credential::stored::{Grant, OAuth};
use crate::error::{Error, Result};

/// `scopes` and `minting` are what the connector's config requests.
pub fn create_token_source<'a>(
    oauth: &'a OAuth,
    scopes: &[String],
    minting: Option<&Minting>,
) -> Result<Box<dyn TokenSource + 'a>> {
    let (scope, now) = (scopes.join(" "), Timestamp::now());
    Ok(match (oauth.grant, &oauth.refresh_token, minting.zip(oauth.private_key.as_ref())) {
        (Grant::RefreshToken, Some(refresh_token), _) => Box::new(RefreshTokenSource { oauth, refresh_token, scope }),
        (Grant::RefreshToken | Grant::ClientCredentials, ..) => Box::new(ClientCredentialsSource { oauth, scope }),
        (Grant::GithubApp, _, Some((Minting::GithubApp(app), key))) => {
            Box::new(GithubAppSource::new(app, &oauth.token_url, key, now)?)
        }
        (Grant::ServiceAccount, _, Some((Minting::ServiceAccount(claims), key))) => {
            Box::new(ServiceAccountSource::new(claims, oauth, key, now)?)
        }
        (Grant::GithubApp | Grant::ServiceAccount, ..) => {
            return Err(Error::usage("the stored private key is of another type than the connector takes"));
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::secret::Secret;

    #[test]
    fn each_grant_builds_its_own_form() {
        let stored = json!({
            "grant": "client_credentials", "token_url": "https://example.com/token", "client_id": "app",
            "client_secret": null, "refresh_token": null, "scopes": [], "expires_at": null,
        });
        let mut oauth: OAuth = serde_json::from_value(stored).unwrap();
        let expected = [("grant_type", "client_credentials"), ("scope", "read write")];
        assert_eq!(
            create_token_source(&oauth, &["read".into(), "write".into()], None).unwrap().build_request().form,
            expected
        );
        (oauth.grant, oauth.refresh_token) = (Grant::RefreshToken, Some(Secret::new("r1")));
        let expected = [("grant_type", "refresh_token"), ("refresh_token", "r1")];
        assert_eq!(create_token_source(&oauth, &[], None).unwrap().build_request().form, expected);
    }
}
