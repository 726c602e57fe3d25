//! One refresh, and how its result reaches the vault before anybody uses it.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use tokio::runtime::Handle;

use super::endpoint::{REQUEST_TIMEOUT, TokenEndpoint, TokenOutcome};
use crate::boundary::snapshot::{Snapshot, SnapshotCache};
use crate::connector::Connector;
use crate::credential::OAuth;
use crate::credential::token_source::{AccessToken, Minting, TokenVersion, create_token_source};
use crate::sentinel::{Code, Denial, Recorder};
use crate::vault::AppliedState;

/// What services answer when trying again can't help.
const REVOKED: [&str; 15] = [
    "invalid_grant",
    "bad_refresh_token",
    "invalid_refresh_token",
    "token_revoked",
    "invalid_client",
    "unauthorized_client",
    "deleted_client",
    "disabled_client",
    "incorrect_client_credentials",
    "invalid_client_id",
    "bad_client_secret",
    "invalid_scope",
    "token_expired",
    "account_inactive",
    BLOCKED,
];
const BLOCKED: &str = "admin_policy_enforced";
/// Follows the name of a vault service while a new credential for it is being checked.
pub const TRIAL_MARK: &str = ".new-";

/// Keeps the process alive until what it returns is dropped.
pub type Shield = fn() -> Box<dyn Any>;

/// The vault service's connector and its grant, unless somebody has already replaced the `stale` token.
pub fn find_stale_grant<'a>(
    snapshot: &'a Snapshot,
    service: &str,
    stale: &TokenVersion,
) -> Option<(&'a Connector, &'a OAuth)> {
    // The owner comes before any integration that borrows its credential.
    let connector = snapshot.routes.connectors.iter().find(|connector| connector.service == service)?;
    let credential =
        snapshot.get_credential(connector).filter(|now| now.token.is_none() || stale.matches_credential(now))?;
    Some((connector, credential.oauth.as_ref()?))
}

/// Blocks. The vault stays locked from reading a refresh token to storing its successor, so each is spent once.
pub fn refresh_under_lock(
    snapshots: &SnapshotCache,
    recorder: &Arc<Recorder>,
    shield: Option<&Shield>,
    service: &str,
    stale: &TokenVersion,
) -> Result<(), Denial> {
    // Out here, to last until the vault is written.
    let mut _shield = None;
    let cached = snapshots.get_cached();
    let (owner, _) = snapshots.project.find_credential_owner(&cached.applied, service);
    owner.update(|applied| {
        let snapshot = snapshots.load_current()?;
        let Some((connector, oauth)) = find_stale_grant(&snapshot, service, stale) else { return Ok(Ok(())) };
        // The update has room for its write by now, but would miss the key only afterwards.
        snapshots.project.home.load_key()?;
        _shield = shield.map(|raise| raise());
        let endpoint = TokenEndpoint { recorder, snapshot: &snapshot, connector };
        let tokens = Handle::current().block_on(request_token(&endpoint, oauth));
        Ok(tokens.map(|tokens| match connector.minting.as_ref().filter(|_| oauth.private_key.is_some()) {
            Some(minting) => store_minted_token(applied, service, oauth, minting, &tokens),
            None => store_token(applied, oauth, &tokens),
        }))
    })?
}

async fn request_token(endpoint: &TokenEndpoint<'_>, oauth: &OAuth) -> Result<AccessToken, Denial> {
    let scopes = endpoint.connector.oauth.as_ref().map_or(&[][..], |config| &config.scopes);
    let source = create_token_source(oauth, scopes, endpoint.connector.minting.as_ref())?;
    let (name, host) = (&endpoint.connector.name, oauth.token_url.origin().authority());
    let format_reason = |cause: &str| format!("can't refresh the token of {name}: {cause}");
    let (post, started) = (|| endpoint.post_source_request(&*source), Instant::now());
    let mut answer = post().await;
    // The response may be all that was lost, and Slack honours a spent token for a moment. It is the only one there is.
    if answer.as_ref().is_err_and(|denial| denial.code == Code::Upstream) && started.elapsed() < REQUEST_TIMEOUT {
        answer = post().await;
    }
    match answer.map_err(|denial| Denial { reason: format_reason(&denial.reason), ..denial })? {
        TokenOutcome::Accepted(response) => source
            .parse_response(&response)
            .ok_or_else(|| Denial::from_invalid_response(format_reason(&format!("{host} gave none")))),
        TokenOutcome::Rejected { error, backoff, .. } => {
            let reason = format_reason(&format!("{host} answered {error}"));
            if let Some(remedy) = source.suggest_remedy(&error) {
                return Err(Denial::from_missing_credential(reason).help(remedy));
            }
            if REVOKED.contains(&error.as_str()) {
                let first =
                    if error == BLOCKED { "the account's administrator allows this app, and then " } else { "" };
                return Err(
                    Denial::from_missing_credential(reason).help(format!("{first}{}", format_remedy(endpoint, oauth)))
                );
            }
            let mut denial = Denial::from_upstream_error(reason);
            denial.detail.retry_after = backoff;
            Err(denial)
        }
    }
}

/// Connectors that came from one consent hold the same refresh token, so all of them get its successor.
fn store_token(applied: &mut AppliedState, spent: &OAuth, tokens: &AccessToken) {
    for credential in applied.credentials.values_mut() {
        let Some(oauth) = credential.oauth.as_mut().filter(|oauth| is_same_grant(oauth, spent)) else { continue };
        oauth.refresh_token = oauth.refresh_token.take().map(|old| tokens.refresh_token.clone().unwrap_or(old));
        if oauth.scopes == spent.scopes {
            (oauth.issued_at, oauth.expires_at) = (Some(tokens.issued_at), tokens.expires_at);
            credential.token = Some(tokens.token.clone());
        }
    }
}

/// Connectors that share a private key may narrow their tokens differently, so only `service` gets this one.
fn store_minted_token(
    applied: &mut AppliedState,
    service: &str,
    spent: &OAuth,
    minting: &Minting,
    tokens: &AccessToken,
) {
    let is_own =
        |name: &str| name.strip_prefix(service).is_some_and(|rest| rest.is_empty() || rest.starts_with(TRIAL_MARK));
    for (_, credential) in applied.credentials.iter_mut().filter(|(name, _)| is_own(name)) {
        let Some(oauth) = credential.oauth.as_mut().filter(|oauth| is_same_grant(oauth, spent)) else { continue };
        (oauth.issued_at, oauth.expires_at) = (Some(tokens.issued_at), tokens.expires_at);
        oauth.scopes = minting.list_scopes();
        credential.token = Some(tokens.token.clone());
    }
}

fn is_same_grant(a: &OAuth, b: &OAuth) -> bool {
    (&a.token_url, &a.client_id, &a.refresh_token) == (&b.token_url, &b.client_id, &b.refresh_token)
        && (&a.client_secret, &a.private_key) == (&b.client_secret, &b.private_key)
}

/// The command that enrols the connector again, with every other that lost its token along with it.
fn format_remedy(endpoint: &TokenEndpoint, dead: &OAuth) -> String {
    let TokenEndpoint { snapshot, connector, .. } = endpoint;
    let shares = |other: &&Connector| {
        let oauth = snapshot.get_credential(other).and_then(|credential| credential.oauth.as_ref());
        !other.private && oauth.is_some_and(|oauth| is_same_grant(oauth, dead))
    };
    let command = match connector.has_login() && dead.private_key.is_none() {
        true => {
            let sharers = snapshot.routes.connectors.iter().filter(shares);
            format!("muse login {}", sharers.map(|it| it.name.as_str()).collect::<Vec<_>>().join(" "))
        }
        false => format!("muse secret set {}", connector.name),
    };
    let command = if snapshot.applied.layers.is_account(&connector.service) { command + " --user" } else { command };
    let binding = snapshot.applied.bindings.get(&connector.service);
    match binding.and_then(|binding| binding.source.as_ref().filter(|_| binding.source_digest.is_some())) {
        Some(source) => format!("the user renews {} and runs `muse apply`, or runs `{command}`", source.get_label()),
        None => format!("the user runs `{command}`"),
    }
}
