//! The pipeline, seen from both ends: what the server got, and what the client saw.

mod clients;
mod compression;
mod diagnostic_log;
mod differential;
mod encodings;
mod faults;
mod http2_conformance;
mod objects;
mod peers;
mod properties;
mod protocols;
mod ranges;
mod routing;
mod run;
mod scrubbing;
mod uploads;

use base64::Engine;

use crate::support::fixtures::boundary::*;
use crate::support::{MockResponse, MockServer, RecordedRequest, TOKEN, TestEnvironment, read_files_recursively};

fn list_targets(server: &MockServer) -> Vec<String> {
    server
        .list_requests()
        .iter()
        .map(|request| format!("{} {}{}", request.method, request.host, request.target))
        .collect()
}

fn encode_base64(text: impl AsRef<[u8]>) -> String {
    base64::prelude::BASE64_STANDARD.encode(text)
}
