//! A secret goes through every command, and many failures, and shows up nowhere.

use std::collections::BTreeSet;

use base64::Engine;
use clap::CommandFactory;

use super::*;
use crate::support::{CommandOutput, MockResponse, MockServer, TestEnvironment, read_files_recursively};

const CANARY: &str = "canary7Qx2Lm9Zr4Tv8Kp3Wn6Yb5Hd1";

/// Each line runs in a shell. `$CANARY` is never an argument of muse: that would be the user's own doing.
const SCRIPT: &str = r#"
muse validate
muse plan
muse apply --yes
muse apply --yes --json
muse status --json
muse doctor
muse schema
muse completions bash
muse init
muse verify
muse login api
muse run api echo -i
muse run api fail -i
muse run api redirect
muse run api bad-redirect
muse run api brotli
muse run absent x
muse run api POST notes -d @secret.txt
muse explain POST https://api.example.com/notes -d @secret.txt
muse approvals --json
muse approve $(muse approvals --json | sed 's/.*"id":"\([0-9a-f]*\)".*/\1/')
muse run api POST notes -d @secret.txt
muse deny absent
muse grant api write
muse grants --json
muse revoke api
muse exec -- sh -c 'env; cat /proc/[0-9]*/cmdline /proc/self/environ; cat $TMPDIR/* $SSL_CERT_FILE; muse run api echo'
muse exec --isolation landlock -- sh -c 'env; cat /proc/[0-9]*/cmdline; muse status'
muse exec --isolation none -- sh -c 'env; cat /proc/$PPID/cmdline; grep -r canary $TMPDIR'
muse exec -- absent-program
muse poll --force --json
muse observations --json
muse observations show 1
muse ack reader 1
muse documents papers --json
muse history prod --json
muse metrics prod up
muse repo read code HEAD secret.txt
muse repo cochange code
muse extract < secret.txt
muse mcp < secret.txt
timeout 1 muse serve --listen 127.0.0.1:0
muse secret set api < secret.txt
muse secret set absent < secret.txt
muse secret encrypt api < secret.txt
cp secret.txt broken.json; muse secret import api broken.json; rm -f broken.json
muse secret list --json
muse key show
muse key rotate
muse state export backup.age
muse state export --no-secrets --plain
muse state import --yes secret.txt
muse state import --yes backup.age
muse state list --json
muse audit --json
muse audit verify
sed "s/env:CANARY/$CANARY/" muse.toml > bad.toml; muse validate --config bad.toml; rm bad.toml
echo "credential = $CANARY" > bad.toml; muse validate --config bad.toml; muse apply --config bad.toml; rm bad.toml
MUSE_AGE_KEY=$CANARY muse status
muse allow other.example.com/$CANARY
muse allow --yes
muse add slack
muse connectors import secret.txt
muse secret remove api
"#;

#[test]
fn a_canary_shows_in_no_output_environment_temporary_file_or_state() {
    let server = MockServer::start_tls(|request| match request.get_path() {
        "/redirect" => MockResponse::from_body("")
            .with_status(302)
            .with_header("location", &format!("https://other.example.com/{CANARY}")),
        "/bad-redirect" => {
            MockResponse::from_body("").with_status(302).with_header("location", &format!("ftp://{CANARY}/"))
        }
        "/brotli" => MockResponse::from_body(CANARY).with_header("content-encoding", CANARY),
        "/echo" => MockResponse::from_body(format!("{request:?} {CANARY}")).with_header("x-echo", CANARY),
        _ => MockResponse::from_json(serde_json::json!({ "status": "error", "error": CANARY })).with_status(400),
    });
    let mut env = TestEnvironment::new();
    let temporary = env.root.join("tmp");
    fs::create_dir(&temporary).unwrap();
    env.set_env("CANARY", CANARY).set_env("COPY", format!("a {CANARY}")).set_env("MUSE_VERBOSE", "1");
    env.set_env("TMPDIR", &temporary);
    for path in ["secret.txt", "papers/note.txt", "code/secret.txt"] {
        env.write_file(path, CANARY);
    }
    let shell = |line: &str| {
        let mut shell = env.build_command("sh");
        shell.args(["-c", line]);
        CommandOutput::from_command(shell, "")
    };
    shell("cd code && git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm $CANARY")
        .assert_success();
    let config = format!(
        "{}[connectors.api]\nkind = 'http'\nbase_url = 'https://api.example.com'\ncredential = 'env:CANARY'
[integrations.papers]\nkind = 'folder'\npath = 'papers'
[integrations.code]\nkind = 'git'\nurl = 'file://{}/code'
[integrations.prod]\nkind = 'prometheus'\nurl = 'https://api.example.com/prometheus'\ncredential = 'env:CANARY'
queries.up = {{ expr = 'up', below = 1 }}
[integrations.hook]\nkind = 'webhook'\ncredential = 'env:CANARY'",
        server.build_network_table(&["api.example.com"]),
        env.project.display(),
    );
    env.write_file("muse.toml", config);

    let encoded = base64::prelude::BASE64_STANDARD.encode(CANARY);
    let mut transcript = String::new();
    for line in SCRIPT.trim().lines() {
        let output = shell(line)
            .assert_output_excludes(CANARY)
            .assert_output_excludes(&encoded[..40])
            .assert_output_excludes("panicked");
        let on_disk = read_files_recursively(&env.home) + &read_files_recursively(&temporary);
        assert!(!on_disk.contains(CANARY), "it is on disk after `{line}`");
        transcript += &output.to_string();
    }
    // It did travel, and did come back.
    assert!(server.list_requests().iter().any(|request| request.get_header("authorization").contains(CANARY)));
    assert!(transcript.matches(&"*".repeat(CANARY.len())).count() > 10, "{transcript}");
    assert!(transcript.contains("muse: allow api GET api.example.com/echo"), "{transcript}");

    let used: BTreeSet<_> = SCRIPT.split("muse ").filter_map(|rest| rest.split_whitespace().next()).collect();
    let command = muse::cli::Cli::command();
    assert_eq!(command.get_subcommands().map(clap::Command::get_name).find(|name| !used.contains(name)), None);
}
