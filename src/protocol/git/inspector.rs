//! Names the fetches and pushes in git's requests, and renders denials that git prints.

use bytes::Bytes;
use http::header::{USER_AGENT, WWW_AUTHENTICATE};
use http::{HeaderValue, Method, Response, StatusCode};
use serde_json::json;

use super::lfs;
use super::push::{MAX_COMMANDS, MAX_NAME, Update, parse_push, render_report};
use crate::catalog::Class;
use crate::config::Verdict;
use crate::protocol::inspector::{CredentialLocation, DenialText, Inspector, RenderedDenial};
use crate::protocol::operation::Operation;
use crate::protocol::plain::classify_plain;
use crate::protocol::request::{Body, Request};
use crate::protocol::ticket::TicketSource;
use crate::text::{clip, visible};
use crate::url::loose_path;

/// Characters of a reason. With its ref it has to fit one packet.
const MAX_REASON: usize = 1000;

/// What follows a repository's path.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Endpoint {
    Refs,
    UploadPack,
    ReceivePack,
    LfsBatch,
    LfsLocks,
    LfsVerifyLocks,
}

const ENDPOINTS: [(&str, Method, Endpoint); 6] = [
    ("/info/refs", Method::GET, Endpoint::Refs),
    ("/git-upload-pack", Method::POST, Endpoint::UploadPack),
    ("/git-receive-pack", Method::POST, Endpoint::ReceivePack),
    ("/info/lfs/objects/batch", Method::POST, Endpoint::LfsBatch),
    ("/info/lfs/locks", Method::GET, Endpoint::LfsLocks),
    ("/info/lfs/locks/verify", Method::POST, Endpoint::LfsVerifyLocks),
];

pub struct GitInspector;

impl Inspector for GitInspector {
    fn get_credential_location(&self) -> CredentialLocation {
        CredentialLocation::Header
    }

    /// git offers its credential only after a 401. Left to the server, that first attempt would spend the approval.
    fn render_challenge(&self, request: &Request) -> Option<Response<Bytes>> {
        let may_write = match parse_endpoint(request)?.1 {
            Endpoint::Refs => request.url.query() == Some("service=git-receive-pack"),
            endpoint => matches!(endpoint, Endpoint::ReceivePack | Endpoint::LfsBatch),
        };
        ((may_write || request.connector.policy.read == Verdict::Ask) && is_from_git(request)).then(|| {
            let mut response = Response::new(Bytes::new());
            *response.status_mut() = StatusCode::UNAUTHORIZED;
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"muse\""));
            response
        })
    }

    fn get_body_limit(&self, request: &Request) -> Option<usize> {
        let has_commands = matches!(parse_endpoint(request), Some((_, Endpoint::ReceivePack | Endpoint::LfsBatch)));
        Some(if has_commands { MAX_COMMANDS } else { 0 })
    }

    fn list_operations(&self, request: &Request, body: Body) -> Option<Vec<Operation>> {
        Some(list_operations(request, body))
    }

    fn get_ticket_source(&self, request: &Request) -> Option<&'static TicketSource> {
        (parse_endpoint(request)?.1 == Endpoint::LfsBatch).then_some(&lfs::BATCH_ACTIONS)
    }

    /// Of a plain 403 git shows only the number.
    fn render_denial(&self, request: &Request, body: Body, denial: &DenialText) -> Option<RenderedDenial> {
        let (_, endpoint) = parse_endpoint(request).filter(|_| is_from_git(request))?;
        let reason = format!("muse refused {}: {}", denial.operation, denial.reason);
        let (reason, advice) = (clip(&visible(&reason), MAX_REASON).into_owned(), denial.advice.as_deref());
        let message = advice.map_or_else(|| reason.clone(), |advice| format!("{reason}\n{advice}"));
        let (status, content_type, body) = match endpoint {
            Endpoint::ReceivePack => {
                let push =
                    parse_push(request.headers, body.bytes).filter(|push| push.has_capability("report-status"))?;
                (Some(StatusCode::OK), "application/x-git-receive-pack-result", render_report(&push, &reason, advice))
            }
            Endpoint::Refs | Endpoint::UploadPack => (None, "text/plain; charset=utf-8", message.into_bytes()),
            _ => (None, "application/vnd.git-lfs+json", json!({ "message": message }).to_string().into_bytes()),
        };
        Some(RenderedDenial { status, content_type, body })
    }
}

fn is_from_git(request: &Request) -> bool {
    request.headers.get(USER_AGENT).is_some_and(|agent| agent.as_bytes().starts_with(b"git"))
}

/// The repository, without `.git`, and the endpoint that a request names.
fn parse_endpoint<'a>(request: &Request<'a>) -> Option<(&'a str, Endpoint)> {
    let Request { method, path, .. } = *request;
    let (repository, endpoint) = ENDPOINTS.iter().find_map(|(suffix, its_method, endpoint)| {
        Some((path.strip_suffix(suffix).filter(|_| method == its_method)?, *endpoint))
    })?;
    let repository = repository.trim_start_matches('/');
    let repository = repository.strip_suffix(".git").unwrap_or(repository);
    // A second spelling of a repository's name would get past a rule about the first.
    let is_plain = !repository.contains(['%', ';', ':']) && !repository.to_ascii_lowercase().ends_with(".git");
    (is_plain && !path.contains("//") && repository.len() <= MAX_NAME).then_some((repository, endpoint))
}

fn list_operations(request: &Request, body: Body) -> Vec<Operation> {
    let Some((repository, endpoint)) = parse_endpoint(request) else {
        let operation = classify_plain(&GitInspector, request, body);
        // Another spelling of a push or a batch would get past a rule about its name.
        let path = loose_path(request.path).to_ascii_lowercase();
        let is_lfs = request.path.contains("/info/lfs/") && !path.contains("-pack") && !path.contains("/batch");
        return vec![Operation { opaque: operation.class == Class::Write && !is_lfs, ..operation }];
    };
    let fetch = || vec![Operation::named(request, format!("fetch:{repository}"), Class::Read)];
    let write = |name| Operation::named(request, name, Class::Write);
    let understood = match endpoint {
        Endpoint::ReceivePack => parse_push(request.headers, body.bytes).map(|push| {
            let name = |update: &Update| {
                format!("{}:{repository}:{}", if update.deletes { "delete" } else { "push" }, update.reference)
            };
            // Before a large push git probes with no commands, and then the server reads no further.
            if push.updates.is_empty() { fetch() } else { push.updates.iter().map(name).map(write).collect() }
        }),
        Endpoint::LfsBatch => match lfs::parse_operation(request, body).as_deref() {
            Some("download") => Some(fetch()),
            Some("upload") => Some(vec![write(format!("lfs-upload:{repository}"))]),
            _ => None,
        },
        // A push's opening GET only lists refs: its commands decide.
        _ => Some(fetch()),
    };
    understood.unwrap_or_else(|| vec![Operation::opaque(request)])
}
