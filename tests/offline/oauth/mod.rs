//! Logins, refreshes and enrolment, against a service that spends each refresh token once.

mod enrol;
mod faults;
mod import;
mod login;
mod refresh;

use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::CommandOutput;
use crate::support::fixtures::oauth::*;
use service::{CLIENT_ID, CLIENT_SECRET, FIRST_REFRESH};

const GOOGLE: &str = "[connectors.gmail]\n[connectors.calendar]\n[connectors.drive]\n";

impl Fixture {
    fn spawn(&self, words: &str) -> Child {
        let mut command = self.env.build_muse_command(words.split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The names under which the vault holds something.
    fn list_stored_names(&self) -> Vec<String> {
        let rows = self.run_muse("secret list --json").assert_success().parse_json_lines();
        let stored = rows.iter().filter(|row| !row["stored_at"].is_null());
        stored.map(|row| row["name"].as_str().unwrap().to_owned()).collect()
    }

    /// The audited requests, as `connector method host/path`.
    fn list_audited_requests(&self) -> Vec<String> {
        let records = self.run_muse("audit --json").assert_success().parse_json_lines();
        let text = |record: &Value, field: &str| record[field].as_str().unwrap_or_default().to_owned();
        let requests = records.iter().filter(|record| !text(record, "method").is_empty());
        let line =
            |it| format!("{} {} {}{}", text(it, "connector"), text(it, "method"), text(it, "host"), text(it, "path"));
        requests.map(line).collect()
    }
}

fn wait_for_child(child: Child) -> CommandOutput {
    assert_no_secret(child.wait_with_output().unwrap().into())
}

fn merge_objects(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn encode_utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
