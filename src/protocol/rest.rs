//! APIs whose method and path say what a request does.

use super::inspector::Inspector;
use super::operation::Operation;
use super::request::{Body, Request, is_safe_method, matches_all_forms};
use super::ticket::{TicketSource, UploadStep};
use super::uploads::{describe_content_upload, get_upload_source};

/// GET, HEAD and OPTIONS read.
pub struct RestInspector;

impl Inspector for RestInspector {
    fn is_known_read(&self, request: &Request, operation: &Operation) -> bool {
        (is_safe_method(request.method) && !request.route.api.accepts_uploads())
            || matches_all_forms(&request.connector.kind.reads, &operation.subject())
    }

    fn get_ticket_source(&self, request: &Request) -> Option<&'static TicketSource> {
        get_upload_source(request)
    }

    fn describe_upload_step(&self, request: &Request, _body: Body) -> Option<UploadStep> {
        describe_content_upload(request)
    }

    fn has_secret_fields(&self) -> bool {
        true
    }
}

/// Only what the kind's `reads` lists reads. Slack's file host is such a route.
pub struct ListedInspector;

impl Inspector for ListedInspector {
    fn get_ticket_source(&self, request: &Request) -> Option<&'static TicketSource> {
        get_upload_source(request)
    }

    fn describe_upload_step(&self, request: &Request, _body: Body) -> Option<UploadStep> {
        describe_content_upload(request)
    }

    fn has_secret_fields(&self) -> bool {
        true
    }
}
