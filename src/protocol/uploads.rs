//! The routes that take the bytes of uploads, by their `upload_flow`.

use http::header::LOCATION;
use http::{HeaderName, Method};

use super::request::Request;
use super::slack;
use super::ticket::{Claim, TicketSource, UploadStep};
use crate::catalog::UploadFlow;

/// Google's resumable upload.
static UPLOAD_SESSION: TicketSource = TicketSource {
    matches_status: |status| status.is_success(),
    needs_body: false,
    find_tickets: |request, response| {
        let names = [LOCATION, HeaderName::from_static("x-goog-upload-url")];
        let urls = names.into_iter().filter_map(|name| response.get_url(request, name));
        let sessions = urls.filter(|url| url.fields().any(|(name, _)| name == "upload_id"));
        Ok(sessions.map(|url| Claim::Upload(url).into()).collect())
    },
};

pub(super) fn get_upload_source(request: &Request) -> Option<&'static TicketSource> {
    match request.route.api.upload_flow? {
        UploadFlow::GoogleResumable => Some(&UPLOAD_SESSION),
        UploadFlow::SlackExternal => (request.method != Method::GET).then_some(&slack::UPLOAD_REDIRECT),
    }
}

pub(super) fn describe_content_upload(request: &Request) -> Option<UploadStep> {
    let is_single_use = match request.route.api.upload_flow? {
        UploadFlow::GoogleResumable => false,
        UploadFlow::SlackExternal => true,
    };
    let is_upload = matches!(*request.method, Method::POST | Method::PUT);
    is_upload.then(|| UploadStep { claims: vec![Claim::Upload(request.url.clone())], is_single_use, operations: None })
}
