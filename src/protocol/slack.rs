//! Slack's Web API: the path is a method's name, and an upload takes three steps.

use http::StatusCode;
use http::header::LOCATION;
use serde::Deserialize;

use super::content::parse_fields;
use super::format::Format;
use super::inspector::{CredentialLocation, Inspector};
use super::json::parse_json_members;
use super::operation::Operation;
use super::request::{Body, Request, matches_any_form};
use super::ticket::{Claim, ResponseView, Ticket, TicketSource, UploadStep};
use super::violation::Violation;
use crate::catalog::Class;
use crate::pattern::{Fields, Subject};
use crate::url::{Url, loose_path};

/// Returns the URL that takes the file's bytes.
const FIRST_STEP: &str = "/files.getUploadURLExternal";
const LAST_STEP: &str = "/files.completeUploadExternal";
const MAX_FILES: usize = 100;

static UPLOAD_URL: TicketSource =
    TicketSource { matches_status: |status| status.is_success(), needs_body: true, find_tickets: find_upload_tickets };

pub(super) static UPLOAD_REDIRECT: TicketSource = TicketSource {
    matches_status: |status| matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT),
    needs_body: false,
    find_tickets: |request, response| Ok(vec![create_upload_ticket(request, response.get_url(request, LOCATION))?]),
};

pub struct SlackInspector;

impl Inspector for SlackInspector {
    fn get_credential_location(&self) -> CredentialLocation {
        CredentialLocation::Anywhere
    }

    fn is_known_read(&self, request: &Request, operation: &Operation) -> bool {
        operation.name.as_ref().is_some_and(|name| request.connector.kind.read_methods.contains(name))
    }

    fn is_rpc(&self) -> bool {
        true
    }

    fn get_operation_name(&self, request: &Request) -> Option<String> {
        let name = request.path.strip_prefix('/')?;
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let name = name.trim_end_matches('/');
        name.split('.').all(is_word).then(|| name.to_owned())
    }

    /// A lenient server could find a method that mints in a path which is no plain name.
    fn may_hide_minting(&self, request: &Request) -> bool {
        let none = Fields::default();
        let mints =
            |name| matches_any_form(&request.connector.kind.mints, &Subject::new("POST", "/", Some(name), &none));
        let path = loose_path(request.path);
        let words = path.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c));
        words.map(|word| word.trim_matches('.')).any(mints)
    }

    fn get_ticket_source(&self, request: &Request) -> Option<&'static TicketSource> {
        (request.path.trim_end_matches('/') == FIRST_STEP).then_some(&UPLOAD_URL)
    }

    fn describe_upload_step(&self, request: &Request, body: Body) -> Option<UploadStep> {
        if request.path != LAST_STEP {
            return None;
        }
        let fields = parse_fields(request, body);
        let claims = list_completed_files(request, body, &fields)?;
        let create_operation = |path: &str, fields| {
            let named = Operation::named(request, path[1..].to_owned(), Class::Write);
            Operation { method: "POST".into(), path: path.into(), fields, ..named }
        };
        let operations = [create_operation(FIRST_STEP, Fields::default()), create_operation(LAST_STEP, fields)];
        Some(UploadStep { claims, is_single_use: true, operations: Some(operations) })
    }
}

fn find_upload_tickets(request: &Request, response: ResponseView) -> Result<Vec<Ticket>, Violation> {
    #[derive(Deserialize)]
    struct UploadResponse {
        upload_url: Option<String>,
        file_id: Option<String>,
    }
    let (url, file_id) = match serde_json::from_slice(response.body) {
        Ok(UploadResponse { upload_url: None, .. }) => return Ok(Vec::new()),
        Ok(UploadResponse { upload_url: Some(url), file_id }) => (url.parse().ok(), file_id),
        Err(_) => (None, None),
    };
    Ok([create_upload_ticket(request, url)?].into_iter().chain(file_id.map(|id| Claim::File(id).into())).collect())
}

/// The client would send the file to whatever URL it is given, so that has to be the connector's own.
fn create_upload_ticket(request: &Request, url: Option<Url>) -> Result<Ticket, Violation> {
    let is_own = |url: &Url| request.connector.find_route(url).is_some_and(|(route, _)| route.api.accepts_uploads());
    let url = url.filter(is_own).ok_or_else(|| Violation::ForeignUploadUrl(request.connector.name.clone()))?;
    Ok(Claim::Upload(url).into())
}

fn list_completed_files(request: &Request, body: Body, fields: &Fields) -> Option<Vec<Claim>> {
    #[derive(Deserialize)]
    struct File {
        id: String,
    }
    let in_json = || {
        let members = parse_json_members(body.bytes).filter(|_| request.url.query().is_none())?;
        let mut named = members.into_iter().filter(|(name, _)| name.eq_ignore_ascii_case("files"));
        Some(named.next().filter(|_| named.next().is_none())?.1.get())
    };
    let is_json = Format::of(request.headers) == Format::Json;
    let files: Vec<File> = serde_json::from_str(fields.get("files").or_else(|| in_json().filter(|_| is_json))?).ok()?;
    (files.len() <= MAX_FILES).then(|| files.into_iter().map(|file| Claim::File(file.id)).collect())
}
