//! What a person is asked to approve.

use std::sync::Arc;

use crate::connector::{Connector, Route};
use crate::error::Result;
use crate::protocol::{Body, Head, Operation, Request, headers};
use crate::secret::Scrubber;
use crate::sentinel::consent::{ApprovalRequest, Consent, MAX_PREVIEW_BYTES};
use crate::sentinel::denial::Denial;
use crate::sentinel::grants::query_consent;
use crate::url::Url;

/// Of an incomplete body only the preview is shown. The margin lets the scrubber find a secret that crosses its end.
const MAX_PARTIAL_BYTES: usize = MAX_PREVIEW_BYTES + 512 * 1024;

/// A scrubbed copy of a request, which a blocking thread can own and the database can keep.
#[derive(Clone)]
pub struct OwnedApprovalRequest {
    connector: Connector,
    route: Route,
    head: Head,
    body: Vec<u8>,
    is_complete: bool,
    operations: Vec<Operation>,
    reason: String,
}

impl OwnedApprovalRequest {
    pub fn new(
        scrubber: &Scrubber,
        request: &Request,
        body: Body,
        mut operations: Vec<Operation>,
        reason: &str,
    ) -> Result<Self, Denial> {
        let Request { connector, route, method, url, headers, .. } = *request;
        let target = scrubber.scrubbed(url.target());
        let url =
            Url::new(url.origin().clone(), &target).map_err(|invalid| Denial::from_policy(invalid.to_string()))?;
        let mut head = Head { method: method.clone(), url, headers: headers.clone() };
        headers::scrub_values(&mut head.headers, scrubber);
        let Body { bytes, complete } = body;
        let mut body = bytes[..if complete { bytes.len() } else { bytes.len().min(MAX_PARTIAL_BYTES) }].to_vec();
        scrubber.scrub(&mut body);
        for text in operations.iter_mut().flat_map(|operation| operation.name.iter_mut().chain([&mut operation.path])) {
            *text = scrubber.scrub_text(std::mem::take(text));
        }
        let (connector, route, reason) = (connector.clone(), route.clone(), reason.to_owned());
        Ok(Self { connector, route, head, body, is_complete: complete, operations, reason })
    }

    pub fn get_path(&self) -> &str {
        self.head.url.path()
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Keeps only the preview of the body, and returns the number of bytes that are still retained.
    pub fn shrink_body(&mut self) -> usize {
        self.is_complete &= self.body.len() <= MAX_PREVIEW_BYTES;
        self.body = self.body[..self.body.len().min(MAX_PREVIEW_BYTES)].to_vec();
        self.body.len() + self.operations.iter().map(Operation::estimate_size).sum::<usize>()
    }

    pub async fn run_query<T: Send + 'static>(
        self: &Arc<Self>,
        consent: &Arc<Consent>,
        query: impl FnOnce(&Consent, &ApprovalRequest) -> Result<T> + Send + 'static,
    ) -> Result<T, Denial> {
        let request = self.clone();
        let run_query = move |consent: &Consent| {
            let Self { connector, route, head, body, is_complete, operations, reason } = &*request;
            let body = Body { bytes: body, complete: *is_complete };
            query(consent, &ApprovalRequest { request: &head.to_request(connector, route), body, operations, reason })
        };
        query_consent(consent, run_query).await
    }
}
