//! What happens before routing, so that stock clients present their surrogate in a header.

use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Method, Response};

use super::aws::prepare_aws_request;
use super::body::BodySource;
use super::denial::Denial;
use super::normalize::Normalized;
use super::placement::move_surrogate_to_header;
use super::snapshot::PolicySnapshot;
use crate::connector::SURROGATE_SEPARATOR;
use crate::protocol::{self, CredentialLocation, Head, MAX_BODY, google_token};

/// Returns muse's own response, if the request is not to be sent or audited.
pub async fn intercept_request(
    snapshot: &PolicySnapshot,
    request: &mut Normalized,
    body: &mut impl BodySource,
) -> Option<Response<Bytes>> {
    let response = find_local_response(snapshot, request.get_head_mut()?, body).await;
    response.map_err(|failure| request.set_failure(failure)).ok().flatten()
}

async fn find_local_response(
    snapshot: &PolicySnapshot,
    head: &mut Head,
    body: &mut impl BodySource,
) -> Result<Option<Response<Bytes>>, Denial> {
    let routes = &snapshot.routes;
    if head.method == Method::POST && google_token::list_token_urls(&routes.connectors).any(|url| *url == head.url) {
        Box::pin(body.read_prefix(google_token::MAX_REQUEST_BYTES)).await?;
        // A library that presents the surrogates as its refresh token gets them back as its access token.
        let is_surrogate =
            |part| snapshot.find_surrogate_owner(part).is_some_and(|owner| owner.kind.google_credentials);
        let token = google_token::find_refresh_token(body.get_prefix().bytes).unwrap_or_default();
        return Ok(token
            .split(SURROGATE_SEPARATOR)
            .any(is_surrogate)
            .then(|| google_token::render_token_response(&token)));
    }
    if routes.list_routes(head.url.origin()).any(|(_, route)| route.aws.is_some()) {
        Box::pin(prepare_aws_request(snapshot, head, body)).await?;
    }
    move_surrogate_to_header(snapshot, head);
    if head.headers.contains_key(AUTHORIZATION) {
        return Ok(None);
    }
    let api = routes
        .list_routes(head.url.origin())
        .find(|(own, route)| !own.private && route.get_relative_path(&head.url).is_some());
    let Some((connector, route)) = api else { return Ok(None) };
    let request = head.to_request(connector, route);
    let inspector = protocol::get_inspector(&request);
    if let Some(challenge) = inspector.render_challenge(&request) {
        return Ok(snapshot.get_credential(connector).map(|_| challenge));
    }
    match inspector.get_credential_location() {
        _ if connector.kind.credential_fields.is_empty() => return Ok(None),
        CredentialLocation::Header => return Ok(None),
        CredentialLocation::HeaderOrQuery => {}
        CredentialLocation::Anywhere => Box::pin(body.read_prefix(MAX_BODY)).await?,
    }
    // A surrogate that came only as a field is copied into the header, where routing looks for it.
    let fields = protocol::parse_fields(&request, body.get_prefix());
    let mut tokens = connector.kind.credential_fields.iter().filter_map(|name| fields.get(name));
    let surrogate = tokens.find(|token| snapshot.find_surrogate_owner(token).is_some());
    let header = surrogate.and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok());
    head.headers.extend(header.map(|value| (AUTHORIZATION, value)));
    Ok(None)
}
