//! Input far past each limit in docs/limits.md. Commands run under memory and CPU limits.
//!
//! A test, here or elsewhere, names each row that it shows in a comment that starts with `Limit:`.

mod agents;
mod audit;
mod body_budget;
mod boundary;
mod connections;
mod files;
mod git;
mod judging;
mod oauth;
mod sandbox;
mod scanning;
mod sources;
mod table;
mod webhooks;

use serde_json::{Value, json};

use crate::support::RunningProcess;
use crate::support::fixtures::limits::*;
use crate::support::wire::{RawResponse, start_raw_server, write_until_closed};
use crate::support::{
    CommandOutput, MockResponse, MockServer, TOKEN, TestEnvironment, build_http_connector, wait_until,
};

const JSON: &str = "Content-Type: application/json\r\n";
const CHUNKED: &str = "Transfer-Encoding: chunked\r\n";

fn encode_chunk(text: &str) -> String {
    format!("{:x}\r\n{text}\r\n", text.len())
}

/// `each` of the numbers below `count`, as one text.
fn concat_numbered(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect()
}

/// Runs a script for which `huge` is a file of 64 GiB.
fn run_with_huge_file(env: &TestEnvironment, script: &str) -> CommandOutput {
    env.run_shell(&format!("truncate -s 64G huge; {script}"))
}

impl Agent {
    /// Sends a body that never ends.
    #[track_caller]
    fn send_unbounded_request(&self, line: &str, headers: &str, start: &str, piece: &str) -> RawResponse {
        let start = format!("{}{CHUNKED}\r\n{}", self.build_head(line, headers), encode_chunk(start));
        self.connect().send_unbounded_request(&start, &encode_chunk(&piece.repeat(4096_usize.div_ceil(piece.len()))))
    }

    #[track_caller]
    fn end_session(self) -> CommandOutput {
        self.session.wait_for_output().assert_success()
    }
}
