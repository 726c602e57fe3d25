//! Shows an inspector the response in which it finds tickets.

use bytes::Bytes;
use http::Response;
use http_body_util::{BodyExt, LengthLimitError, Limited};

use super::body::Body;
use crate::protocol::{Class, Request, ResponseView, Ticket, TicketSource};
use crate::sentinel::Denial;

/// Of a response that is read before it is passed on.
const MAX_INSPECTED: usize = 4 << 20;

/// `class` is that of `request`.
pub async fn collect_tickets(
    source: &TicketSource,
    request: &Request<'_>,
    class: Class,
    response: &mut Response<Body>,
) -> Result<Vec<Ticket>, Denial> {
    let mut body = Bytes::new();
    if source.needs_body {
        body = read_whole(std::mem::take(response.body_mut())).await?;
        *response.body_mut() = Body::Whole(body.clone());
    }
    Ok((source.find_tickets)(request, ResponseView { class, headers: response.headers_mut(), body: &body })?)
}

async fn read_whole(body: Body) -> Result<Bytes, Denial> {
    let collected =
        Limited::new(body, MAX_INSPECTED).collect().await.map_err(|cause| match cause.is::<LengthLimitError>() {
            true => Denial::from_invalid_response("its reply is over 4 MiB, too long to find the URLs in"),
            false => Denial::from_upstream_error(format!("its reply can't be read: {cause}")),
        });
    Ok(collected?.to_bytes())
}
