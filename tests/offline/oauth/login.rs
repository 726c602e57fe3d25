//! `muse login`, with the test as the person and their browser.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::ChildStderr;

use super::service::{CODE, Form, KEY, format_access_token, parse_form};
use super::*;
use crate::support::{MockResponse, wait_until};

const WITH_CLIENT: &str = "--client-file client.json --no-browser";

/// A login that waits for the browser.
struct Waiting {
    child: Child,
    stderr: BufReader<ChildStderr>,
    query: Form,
}

impl Fixture {
    fn begin_login(&self, words: &str) -> Waiting {
        let client = json!({ "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "token_uri": "https://login.example.com/token" });
        self.env.write_file("client.json", encode_utf16(&format!("{:#}", json!({ "installed": client }))));
        let mut child = self.spawn(&format!("login {words}"));
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut lines = (&mut stderr).lines().map(Result::unwrap).inspect(|line| println!("{line}"));
        let page = lines.find(|line| line.starts_with("https://accounts.google.com/o/oauth2/auth?")).unwrap();
        assert!(!page.contains(service::MARK));
        let query = parse_form(page.split_once('?').unwrap().1.as_bytes());
        self.service.lock_state().consent = query.clone();
        Waiting { child, stderr, query }
    }
}

impl Waiting {
    fn address(&self) -> &str {
        self.query["redirect_uri"].strip_prefix("http://").unwrap().trim_end_matches('/')
    }

    fn build_callback_target(&self) -> String {
        format!("/?state={}&code={}", self.query["state"], CODE.replace('/', "%2F"))
    }

    /// The status of the page at `target`.
    fn visit(&self, target: &str) -> String {
        let mut stream = TcpStream::connect(self.address()).unwrap();
        write!(stream, "GET {target} HTTP/1.1\r\nHost: {}\r\n\r\n", self.address()).unwrap();
        std::io::read_to_string(stream).unwrap()[9..12].to_owned()
    }

    fn confirm_prompt(self) -> CommandOutput {
        assert_eq!(self.visit(&self.build_callback_target()), "200");
        self.end_session()
    }

    fn end_session(mut self) -> CommandOutput {
        let mut output = wait_for_child(self.child);
        self.stderr.read_to_string(&mut output.stderr).unwrap();
        assert_no_secret(output)
    }

    fn scopes(&self) -> String {
        self.query["scope"].replace("https://www.googleapis.com/auth/", "")
    }
}

#[test]
fn one_consent_enrols_several_connectors() {
    let fixture = Fixture::new(GOOGLE);
    let login = fixture.begin_login(&format!("gmail calendar drive {WITH_CLIENT}"));
    assert!(login.address().starts_with("127.0.0.1:"));
    let asked = ["code_challenge_method", "access_type", "response_type"].map(|name| &*login.query[name]);
    assert_eq!(asked, ["S256", "offline", "code"]);
    login.confirm_prompt().assert_success().assert_stderr_contains("verified as me@example.com");
    assert_eq!(fixture.list_stored_names(), ["calendar", "drive", "gmail"]);
    fixture.run_muse("run drive files").assert_success();
    assert_eq!(fixture.service.list_presented_credentials(), vec![format_access_token(1); 4]);
    assert_eq!(fixture.list_audited_requests()[0], "gmail POST oauth2.googleapis.com/token");
    assert_eq!(fixture.list_audited_requests().len(), fixture.service.server.list_requests().len());

    // The command that a dead token names needs no client file.
    fixture
        .begin_login("calendar drive gmail --no-browser")
        .confirm_prompt()
        .assert_success()
        .assert_stderr_contains("gmail: rotated");
}

#[test]
fn the_scopes_are_no_wider_than_the_policy_needs() {
    let cases = [
        ("", "gmail.modify"),
        ("write = 'deny'", "gmail.readonly"),
        ("write = 'deny'\nallow = ['GET /users/me/labels']", "gmail.readonly"),
        ("write = 'deny'\nallow = ['POST /users/me/drafts']", "gmail.compose gmail.readonly"),
        ("write = 'deny'\nread = 'deny'\nask = ['POST /users/me/messages/send']", "gmail.send"),
        ("write = 'deny'\nallow = ['POST /users/me/drafts', 'POST /users/me/messages/*/trash']", "gmail.modify"),
    ];
    let fixture = Fixture::create_unapplied();
    for (policy, scopes) in cases {
        fixture.apply_config(&format!("[connectors.gmail]\n{policy}\n[connectors.drive]\n"));
        let login = fixture.begin_login(&format!("gmail {WITH_CLIENT}"));
        assert_eq!(login.scopes(), scopes, "{policy}");
        login.confirm_prompt().assert_success();
    }
    let login = fixture.begin_login("drive --no-browser --scope https://www.googleapis.com/auth/drive.file");
    assert_eq!(login.scopes(), "drive.file");
    login.confirm_prompt().assert_success();
}

#[test]
fn a_forged_answer_or_an_idle_connection_changes_nothing() {
    let fixture = Fixture::new(GOOGLE);
    let login = fixture.begin_login(&format!("gmail {WITH_CLIENT}"));
    let _idle = TcpStream::connect(login.address()).unwrap();
    for target in ["/favicon.ico", "/?code=forged", "/?code=forged&state=", "/?error=access_denied&state=0"] {
        assert_eq!(login.visit(target), "400");
    }
    login.confirm_prompt().assert_success();
    assert_eq!(fixture.service.list_token_requests().len(), 1);
}

#[test]
fn the_answer_can_be_pasted_from_another_machine() {
    let fixture = Fixture::new(GOOGLE);
    let mut login = fixture.begin_login(&format!("gmail {WITH_CLIENT}"));
    let lines = format!("oops\n http://{}{}\r\n", login.address(), login.build_callback_target());
    login.child.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
    login.end_session().assert_success().assert_stderr_contains("not the answer");
    assert_eq!(fixture.list_stored_names(), ["gmail"]);
}

#[test]
fn the_browser_gets_the_page_and_no_secret() {
    let mut fixture = Fixture::create_unapplied();
    let browser =
        fixture.env.write_executable("browser", "#!/bin/sh\n{ env; echo \"$1\"; } > draft; mv draft opened\n");
    fixture.env.set_env("BROWSER", browser).set_env("SLACK_TOKEN", KEY);
    fixture.apply_config(&format!("{GOOGLE}{SLACK}credential = 'env:SLACK_TOKEN'\n"));
    let login = fixture.begin_login("gmail --client-file client.json");
    let opened = wait_until("the browser", || fs::read_to_string(fixture.env.project.join("opened")).ok());
    assert!(opened.contains(&login.query["state"]) && !opened.contains(service::MARK), "{opened}");
    login.confirm_prompt().assert_success();
}

#[test]
fn a_refusal_or_a_failed_check_leaves_the_previous_credential() {
    let fixture = Fixture::new(GOOGLE);
    fixture.set_secret("calendar", KEY).assert_success();
    let login = fixture.begin_login(&format!("calendar {WITH_CLIENT}"));
    login.visit(&format!("/?error=access_denied&state={}", login.query["state"]));
    login.end_session().assert_exit_code(1).assert_stderr_contains("access_denied");

    fixture.service.lock_state().outage = Some(("/calendar", 403));
    let login = fixture.begin_login(&format!("gmail calendar {WITH_CLIENT}"));
    login
        .confirm_prompt()
        .assert_exit_code(1)
        .assert_stderr_contains("gmail: stored")
        .assert_stderr_contains("the previous one stays")
        .assert_stderr_contains("not available here");
    fixture.service.lock_state().outage = None;
    fixture.run_muse("run calendar colors").assert_success();
    assert_eq!(fixture.service.list_presented_credentials().last().unwrap(), KEY);
    assert_eq!(fixture.list_stored_names(), ["calendar", "gmail"]);
}

#[test]
fn a_connector_whose_box_was_unticked_is_not_enrolled() {
    let fixture = Fixture::new(GOOGLE);
    let login = fixture.begin_login(&format!("gmail drive {WITH_CLIENT} --no-verify"));
    fixture.service.lock_state().consent.insert("scope".into(), "https://www.googleapis.com/auth/drive".into());
    login.confirm_prompt().assert_exit_code(1).assert_stderr_contains("muse login gmail");
    assert_eq!(fixture.list_stored_names(), ["drive"]);
    assert!(fixture.service.list_presented_credentials().is_empty());
}

#[test]
fn github_s_device_flow_waits_for_the_person_and_then_refreshes() {
    let fixture = Fixture::new("[connectors.github]\nwrite = 'deny'\n");
    let pending = MockResponse::from_json(json!({ "error": "authorization_pending" }));
    fixture.service.lock_state().queued_responses.push_back(pending);
    let login = fixture.run_muse(&format!("login github --client-id {CLIENT_ID} --no-browser")).assert_success();
    login
        .assert_stderr_contains("https://github.com/login/device and enter the code WDJB-MJHT")
        .assert_stderr_contains("verified as octo");
    assert_eq!(fixture.service.lock_state().consent["scope"], "read:org repo");
    fixture.service.lock_state().access.clear();
    fixture.run_muse("verify").assert_success();
    assert_eq!(fixture.service.list_presented_credentials().last(), Some(&format_access_token(2)));
}

#[test]
fn the_device_flow_slows_down_when_told_and_takes_a_lasting_token() {
    let fixture = Fixture::new("[connectors.github]\n");
    let command = format!("login github --client-id {CLIENT_ID} --no-browser");
    for (error, message) in [("access_denied", "and agree"), ("expired_token", "run the command again")] {
        fixture.service.lock_state().queued_responses.push_back(MockResponse::from_json(json!({ "error": error })));
        fixture.run_muse(&command).assert_exit_code(1).assert_stderr_contains(error).assert_stderr_contains(message);
    }
    fixture.service.lock_state().lifetime = None;
    fixture.service.lock_state().queued_responses.push_back(MockResponse::from_json(json!({ "error": "slow_down" })));
    fixture.run_muse(&command).assert_success();
    fixture.run_muse("run github user").assert_success();
}

#[test]
fn the_device_flow_takes_the_interval_that_it_is_given_and_sits_out_a_429() {
    let setbacks = [
        MockResponse::from_json(json!({ "error": "slow_down", "interval": 10 })),
        MockResponse::from_body("").with_status(429).with_header("retry-after", "10"),
    ];
    let logins = setbacks.map(|setback| {
        std::thread::spawn(|| {
            let fixture = Fixture::new("[connectors.github]\n");
            fixture.service.lock_state().queued_responses.push_back(setback);
            let started = std::time::Instant::now();
            fixture
                .run_muse(&format!("login github --client-id {CLIENT_ID} --no-browser --no-verify"))
                .assert_success();
            started.elapsed()
        })
    });
    for login in logins {
        assert!(login.join().unwrap().as_secs() >= 11);
    }
}

#[test]
fn a_login_that_cannot_work_says_why_before_anything_is_sent() {
    let fixture = Fixture::new(&format!("{GOOGLE}{SLACK}[connectors.github]\n"));
    fixture.env.write_file("web.json", json!({ "web": build_grant() }).to_string());
    fixture.env.write_file("robot.json", json!({ "client_id": "1", "private_key": KEY }).to_string());
    let cases = [
        ("gmail", "muse login gmail --client-file FILE"),
        ("github", "muse login github --client-id ID"),
        ("slack", "muse secret set slack"),
        ("gmail github", "can't share a consent"),
        ("gmial", "did you mean `gmail`?"),
        ("gmail --client-file web.json", "Desktop app"),
        ("gmail --client-file robot.json", "service account"),
        ("gmail --client-file missing.json", "missing.json"),
    ];
    for (words, message) in cases {
        fixture.run_muse(&format!("login {words} --no-browser")).assert_exit_code(2).assert_stderr_contains(message);
    }
    assert_eq!(fixture.service.server.count_connections(), 0);
}

#[test]
fn the_browser_is_never_a_program_in_the_project() {
    let mut fixture = Fixture::create_unapplied();
    let folders = [("real", fixture.env.home.join("bin")), ("planted", fixture.env.project.join(".venv/bin"))];
    for (which, folder) in folders {
        fixture
            .env
            .write_executable(folder.join("xdg-open"), format!("#!/bin/sh\necho {which} > draft; mv draft opened\n"));
        fixture.env.add_to_path(&folder);
    }
    fixture.apply_config(GOOGLE);
    let login = fixture.begin_login("gmail --client-file client.json");
    let opened = wait_until("the browser", || fs::read_to_string(fixture.env.project.join("opened")).ok());
    login.confirm_prompt().assert_success();
    assert_eq!(opened, "real\n");
}
