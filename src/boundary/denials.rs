//! Reports denials: to the client as a response, and to the user in the exit summary.

use std::sync::Mutex;

use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, Response, StatusCode};

use super::response::Body;
use super::wire;
use crate::audit::{MAX_TEXT_BYTES, truncate_field};
use crate::config::AllowEntry;
use crate::protocol::{self, DenialText};
use crate::secret::Scrubber;
use crate::sentinel::{Code, Denial, RequestContext};
use crate::sync::lock;

pub const MAX_COUNTED_DENIALS: usize = 100;

pub fn render_denial(denial: &Denial) -> Response<Body> {
    let approval = denial.detail.approval.clone();
    let failure =
        wire::Failure { error: denial.code, message: denial.format_message(), approval, help: denial.format_advice() };
    let mut response = Response::new(Body::from(format!("{}\n", serde_json::json!(failure))));
    *response.status_mut() = get_status(denial.code);
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let code = serde_json::json!(denial.code);
    headers.insert(wire::ERROR, code.as_str().unwrap_or_default().parse().expect("a code is a word"));
    if let Some(wait) = denial.detail.retry_after {
        headers.insert(RETRY_AFTER, (wait.as_secs() + 1).into());
    }
    response
}

/// Like [`render_denial`], in a form that the clients of the request's protocol display.
pub fn render_protocol_denial(denial: &Denial, context: &RequestContext, body: protocol::Body) -> Response<Body> {
    let mut response = render_denial(denial);
    let text =
        DenialText { operation: context.get_operation(), reason: &denial.reason, advice: denial.format_advice() };
    if let Some(request) = context.to_request()
        && let Some(rendered) = protocol::get_inspector(&request).render_denial(&request, body, &text)
    {
        *response.status_mut() = rendered.status.unwrap_or(response.status());
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(rendered.content_type));
        *response.body_mut() = Body::Whole(rendered.body.into());
    }
    response
}

fn get_status(code: Code) -> StatusCode {
    match code {
        // Clients retry a 5xx and refresh after a 401, and neither would help.
        Code::Denied | Code::ApprovalNeeded | Code::NotEnrolled | Code::Unauthorized => StatusCode::FORBIDDEN,
        Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        Code::Upstream | Code::BadUpstream => StatusCode::BAD_GATEWAY,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        Code::Usage => StatusCode::BAD_REQUEST,
    }
}

/// One kind of request that a session refused.
#[derive(Debug, Clone)]
pub struct Refused {
    /// What was refused, and why.
    pub message: String,
    pub times: u64,
    /// The approval that is waiting for it.
    pub approval: Option<String>,
    /// The entry that would allow it.
    pub suggestion: Option<AllowEntry>,
}

/// The first denials of a session, with repeats counted.
#[derive(Default)]
pub struct DenialCounter(Mutex<Vec<Refused>>);

impl DenialCounter {
    /// Scrubs `denial`, which may quote a certificate or a URL, and counts it unless it is a mere failure.
    pub fn report_denial(&self, scrubber: &Scrubber, mut denial: Denial) -> Denial {
        let detail = &mut *denial.detail;
        let suggestion = detail.suggestion.as_mut().map(|entry| &mut entry.text);
        let texts = [detail.request.as_mut(), detail.help.as_mut(), suggestion].into_iter().flatten();
        for text in texts.chain([&mut denial.reason]) {
            *text = scrubber.scrub_text(std::mem::take(text));
        }
        if !matches!(denial.code, Code::Upstream | Code::Usage) {
            self.count_denial(&denial);
        }
        denial
    }

    fn count_denial(&self, denial: &Denial) {
        // Both can quote a GraphQL name, which can be as long as a request body.
        let message = truncate_field(&denial.format_message(), MAX_TEXT_BYTES).into_owned();
        let suggestion = denial.detail.suggestion.as_ref().filter(|entry| entry.text.len() <= MAX_TEXT_BYTES).cloned();
        let (approval, mut entries) = (denial.detail.approval.clone(), lock(&self.0));
        if let Some(same) = entries.iter_mut().find(|refused| refused.message == message) {
            same.times += 1;
            same.approval = approval;
            return;
        }
        // A hundred refused downloads from one host must not hide the next host.
        let is_new_entry = || suggestion.is_some() && entries.iter().all(|refused| refused.suggestion != suggestion);
        if entries.len() < MAX_COUNTED_DENIALS || (entries.len() < 2 * MAX_COUNTED_DENIALS && is_new_entry()) {
            entries.push(Refused { message, times: 1, approval, suggestion });
        }
    }

    pub fn take_entries(&self) -> Vec<Refused> {
        std::mem::take(&mut lock(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::Secret;

    #[test]
    fn repeats_are_counted_scrubbed_and_upstream_errors_are_not() {
        let (counter, secret) = (DenialCounter::default(), Secret::new("sk-0123456789abcdef"));
        let scrubber = Scrubber::new([&secret]);
        for _ in 0..2 {
            counter.report_denial(&scrubber, Denial::from_invalid_response(format!("it has {}", secret.expose())));
        }
        counter.report_denial(&scrubber, Denial::from_upstream_error("timed out"));
        let entries = counter.take_entries();
        assert_eq!((entries.len(), entries[0].times), (1, 2));
        assert!(entries[0].message.starts_with("it has ") && !entries[0].message.contains(secret.expose()));
    }
}
