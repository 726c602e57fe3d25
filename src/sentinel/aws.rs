//! Prepares a request to AWS for routing, and builds the signer that replaces the client's signature.

use http::HeaderValue;
use jiff::Timestamp;

use super::body::BodySource;
use super::credentials::find_surrogate_owner;
use super::denial::Denial;
use super::snapshot::PolicySnapshot;
use crate::connector::Connector;
use crate::connector::aws::AwsEndpoint;
use crate::credential::{AwsSigner, Credential, Injection, PAYLOAD_HASH_HEADER, Scheme};
use crate::protocol::Head;
use crate::protocol::aws::{normalize_s3_request, parse_client_signature};

/// Afterwards the request presents its surrogate as a bearer token, and has a payload hash.
pub(super) async fn prepare_aws_request(
    snapshot: &PolicySnapshot,
    head: &mut Head,
    body: &mut impl BodySource,
) -> Result<(), Denial> {
    let is_surrogate =
        |key_id: &str| snapshot.find_surrogate_owner(key_id).is_some_and(|it| it.scheme == Scheme::SigV4);
    if let Some(signature) = parse_client_signature(head).filter(|signature| is_surrogate(&signature.access_key_id)) {
        signature.convert_to_bearer(head);
    }
    let route = find_surrogate_owner(snapshot, head)?.and_then(|owner| owner.find_route(&head.url));
    let target = route.and_then(|(route, _)| route.aws.as_ref()?.resolve_target(&head.url, &head.headers));
    match target.map(|target| target.service.is_s3()) {
        Some(true) => {
            normalize_s3_request(head).map_err(|invalid| Denial::from_malformed_request(invalid.to_string()))?
        }
        Some(false) if !head.headers.contains_key(PAYLOAD_HASH_HEADER) => {
            let (digest, _) = body.compute_digest().await?;
            head.headers.insert(PAYLOAD_HASH_HEADER, HeaderValue::try_from(digest).expect("a digest is hexadecimal"));
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn create_signer(
    head: &Head,
    connector: &Connector,
    endpoint: &AwsEndpoint,
    credential: Option<&Credential>,
) -> Result<Injection, Denial> {
    let name = connector.get_credential_name();
    let stored = credential.and_then(|credential| credential.aws.clone().zip(credential.token.clone()));
    let (key, secret_access_key) = stored.ok_or_else(|| {
        Denial::from_missing_credential(format!("the credential of {name} is not an AWS access key"))
            .help(format!("the user runs `muse secret set {name}`"))
    })?;
    if let Some(expires_at) = key.expires_at.filter(|expires_at| *expires_at <= Timestamp::now()) {
        return Err(Denial::from_missing_credential(format!("the AWS credentials of {name} expired at {expires_at}"))
            .help("the user renews them and runs `muse apply`; with a `cmd:` source, `credential_ttl` does that"));
    }
    let target = endpoint.resolve_target(&head.url, &head.headers);
    let target = target.ok_or_else(|| Denial::from_policy("its service is not in the connector's `services`"))?;
    let (region, signing_name) = (target.region.to_owned(), target.apis[0].signing_name);
    Ok(Injection::from_aws_signer(AwsSigner { key, secret_access_key, region, signing_name }))
}
