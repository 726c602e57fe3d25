//! When an access token has to be replaced.

use jiff::{SignedDuration, Timestamp};

use crate::credential::stored::Credential;
use crate::secret::Secret;

/// How long before its end a token is replaced, unless that is more than half of its life.
const MARGIN: SignedDuration = SignedDuration::from_mins(5);
/// A clock that shows a time this long before a token was issued has been set back.
const SKEW: SignedDuration = SignedDuration::from_mins(1);

/// Tells one access token from the next, even where a service issues the same text again.
pub struct TokenVersion(Option<Secret>, Option<Timestamp>);

impl TokenVersion {
    pub fn from_credential(credential: &Credential) -> Self {
        Self(credential.token.clone(), get_issue_time(credential))
    }

    pub fn matches_credential(&self, credential: &Credential) -> bool {
        self.1 == get_issue_time(credential) && self.0 == credential.token
    }
}

fn get_issue_time(credential: &Credential) -> Option<Timestamp> {
    credential.oauth.as_ref()?.issued_at
}

pub fn is_refresh_due(credential: &Credential, now: Timestamp) -> bool {
    let Some(expires_at) = get_expiry(credential) else { return credential.token.is_none() };
    let issued_at = get_issue_time(credential);
    let margin = issued_at.map_or(MARGIN, |issued_at| MARGIN.min(issued_at.duration_until(expires_at) / 2));
    let is_age_unknown = issued_at.is_some_and(|issued_at| now.duration_until(issued_at) > SKEW);
    credential.token.is_none() || is_age_unknown || now.duration_until(expires_at) <= margin
}

pub fn is_unexpired(credential: &Credential, now: Timestamp) -> bool {
    credential.token.is_some() && get_expiry(credential).is_none_or(|expires_at| now < expires_at)
}

fn get_expiry(credential: &Credential) -> Option<Timestamp> {
    credential.oauth.as_ref()?.expires_at
}
