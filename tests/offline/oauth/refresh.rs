//! Keeping access tokens fresh.

use super::service::{KEY, format_access_token, parse_form};
use super::*;
use crate::support::{MockResponse, MockServer, wait_until};

const PROFILE: &str = "run gmail users/me/profile";

fn http(grant: &str) -> String {
    format!(
        "[connectors.api]\nkind = 'http'\nbase_url = 'https://api.example.com'\n[connectors.api.oauth]\n\
         token_url = 'https://login.example.com/token'\nclient_id = '{CLIENT_ID}'\ngrant = '{grant}'\nscopes = ['a', 'b']\n"
    )
}

#[test]
fn an_authorized_user_behind_a_variable_or_a_file_works_and_outlives_the_next_apply() {
    for reference in ["env:GOOGLE_USER", "file:token.json"] {
        let mut fixture = Fixture::create_unapplied();
        let saved = merge_objects(build_grant(), json!({ "token_uri": "https://login.example.com/token" }));
        fixture.env.set_env("GOOGLE_USER", format!("{saved:#}")).write_file("token.json", format!("{saved:#}"));
        let tables = format!("[connectors.gmail]\ncredential = '{reference}'\n");
        fixture.apply_config(&tables);
        assert_eq!(fixture.service.server.count_connections(), 0);
        fixture.run_muse(PROFILE).assert_success().assert_stdout_contains("me@example.com");
        fixture.apply_config(&tables);
        fixture.run_muse(PROFILE).assert_success();
        assert_eq!(fixture.service.list_presented_credentials(), [format_access_token(1), format_access_token(1)]);
        let read = "gmail GET gmail.googleapis.com/gmail/v1/users/me/profile";
        assert_eq!(fixture.list_audited_requests(), ["gmail POST oauth2.googleapis.com/token", read, read]);
        fixture.run_muse("audit verify").assert_success();
    }
}

#[test]
fn a_token_is_replaced_ahead_of_its_expiry_however_that_is_written() {
    let spellings = |minutes: i64| {
        let at = jiff::Timestamp::now() + jiff::SignedDuration::from_mins(minutes);
        [
            json!({ "token": KEY, "expiry": at.to_string() }),
            json!({ "token": KEY, "expiry": at.to_string().trim_end_matches('Z') }),
            json!({ "access_token": KEY, "expiry": at.display_with_offset(jiff::tz::offset(-8)).to_string() }),
            json!({ "access_token": KEY, "expiry_date": at.as_millisecond() }),
            json!({ "access_token": KEY, "expires_at": at.as_second() as f64 + 0.5 }),
        ]
    };
    let fixture = Fixture::new(GOOGLE);
    for (minutes, is_kept) in [(60, true), (4, false)] {
        for saved in spellings(minutes) {
            fixture.service.lock_state().refresh = FIRST_REFRESH.into();
            fixture
                .set_secret("gmail --no-verify", &merge_objects(build_grant(), saved.clone()).to_string())
                .assert_success();
            fixture.run_muse(PROFILE).assert_success();
            assert_eq!(fixture.service.list_presented_credentials().last().unwrap() == KEY, is_kept, "{saved}");
        }
    }
}

#[test]
fn sixteen_processes_spend_a_single_use_token_once() {
    for (name, path) in [("slack", "auth.test"), ("github", "user"), ("gmail", "users/me/profile")] {
        let fixture = Fixture::with_grant(name, &format!("[connectors.{name}]\n"));
        // Shorter than the usual margin, and still not due at once.
        fixture.service.lock_state().lifetime = Some(290);
        let gate = fixture.service.token_gate.lock().unwrap();
        let racers: Vec<_> = (0..16).map(|_| fixture.spawn(&format!("run {name} {path}"))).collect();
        fixture.service.wait_for_issued_tokens(1);
        fixture.run_muse("secret list").assert_success();
        drop(gate);
        racers.into_iter().for_each(|racer| drop(wait_for_child(racer).assert_success()));
        assert_eq!(fixture.service.list_token_requests().len(), 1);
        assert_eq!(fixture.service.list_presented_credentials(), vec![format_access_token(1); 16]);
    }
}

#[test]
fn the_successor_is_stored_before_the_new_token_is_used() {
    let fixture = Fixture::with_grant("github", "[connectors.github]\n");
    let gate = fixture.service.api_gate.lock().unwrap();
    let mut first = fixture.spawn("run github user");
    wait_until("the call", || fixture.service.list_presented_credentials().pop());
    first.kill().unwrap();
    first.wait().unwrap();
    drop(gate);
    fixture.service.lock_state().access.clear();
    fixture.run_muse("verify").assert_success();
    assert_eq!(fixture.service.list_presented_credentials().last(), Some(&format_access_token(2)));
}

#[test]
fn connectors_that_share_a_refresh_token_share_its_successor() {
    let fixture = Fixture::with_grant("gmail", GOOGLE);
    fixture.set_secret("drive --no-verify", &build_grant().to_string()).assert_success();
    fixture.run_muse(PROFILE).assert_success();
    fixture.run_muse("run drive files").assert_success();
    assert_eq!(fixture.service.list_token_requests().len(), 1);
    fixture.service.lock_state().access.clear();
    fixture.run_muse("verify drive gmail").assert_success();
    assert_eq!(fixture.service.list_token_requests().len(), 2);
}

#[test]
fn a_dead_refresh_token_says_which_command_to_run() {
    let fixture = Fixture::new(&format!("{GOOGLE}{SLACK}[connectors.github]\n"));
    for name in ["gmail", "drive", "slack", "github"] {
        fixture.set_secret(&format!("{name} --no-verify"), &build_grant().to_string()).assert_success();
    }
    fixture.service.lock_state().refresh = "revoked".into();
    fixture
        .run_muse(PROFILE)
        .assert_exit_code(1)
        .assert_stderr_contains("answered invalid_grant")
        .assert_stderr_contains("`muse login drive gmail`");
    fixture
        .run_muse("run github user")
        .assert_exit_code(1)
        .assert_stderr_contains("bad_refresh_token")
        .assert_stderr_contains("`muse login github`");
    fixture
        .run_muse("run slack auth.test")
        .assert_exit_code(1)
        .assert_stderr_contains("invalid_refresh_token")
        .assert_stderr_contains("`muse secret set slack`");
    assert!(fixture.service.list_presented_credentials().is_empty());
}

#[test]
fn a_dead_refresh_token_from_a_file_names_the_file() {
    let fixture = Fixture::create_unapplied();
    fixture.env.write_file(
        "token.json",
        merge_objects(build_grant(), json!({ "refresh_token": "long-gone-0123" })).to_string(),
    );
    fixture.apply_config("[connectors.gmail]\ncredential = 'file:token.json'\n");
    fixture
        .run_muse(PROFILE)
        .assert_exit_code(1)
        .assert_stderr_contains("token.json and runs `muse apply`, or runs `muse login gmail`");
}

#[test]
fn a_read_that_gets_a_401_goes_again_with_a_new_token_and_a_write_does_not() {
    let fixture = Fixture::with_grant("gmail", "[connectors.gmail]\nwrite = 'allow'\n");
    let ended = || fixture.service.lock_state().access.clear();
    fixture.run_muse(PROFILE).assert_success();
    ended();
    fixture.run_muse(PROFILE).assert_success();
    ended();
    assert_no_secret(fixture.env.run_agent_script(&format!("muse {PROFILE}"))).assert_success();
    ended();
    fixture.run_muse("run gmail POST users/me/labels -d {}").assert_exit_code(1).assert_stderr_contains("401");
    fixture.run_muse(PROFILE).assert_success();
    assert_eq!(fixture.service.list_presented_credentials(), [1, 1, 2, 2, 3, 3, 4].map(format_access_token));

    fixture.set_secret("gmail --no-verify", KEY).assert_success();
    fixture.run_muse(PROFILE).assert_exit_code(1).assert_stderr_contains("401");
    assert_eq!(fixture.service.list_presented_credentials()[7..], [KEY]);
}

#[test]
fn a_refresh_after_a_401_does_not_wait_for_whoever_reads_the_reply() {
    let fixture = Fixture::with_grant("gmail", "[connectors.gmail]\nwrite = 'allow'\n");
    fixture.run_muse(PROFILE).assert_success();
    fixture.service.lock_state().access.clear();
    let (_unread, full) = std::io::pipe().unwrap();
    let fill = format!("head -c {} /dev/zero", rustix::pipe::fcntl_getpipe_size(&full).unwrap());
    let mut stalled = fixture.env.build_command("sh");
    stalled.args(["-c", &format!("{fill}; exec muse run gmail POST users/me/labels -d x")]).stdout(full);
    let _stalled = crate::support::BackgroundProcess(stalled.spawn().unwrap());
    fixture.service.wait_for_issued_tokens(2);
    // This would wait for the vault's lock.
    fixture.run_muse(PROFILE).assert_success();
    assert_eq!(fixture.service.list_presented_credentials(), [1, 1, 2].map(format_access_token));
}

#[test]
fn a_block_by_an_administrator_is_not_taken_for_an_outage() {
    let fixture = Fixture::with_grant("gmail", GOOGLE);
    fixture
        .service
        .lock_state()
        .queued_responses
        .push_back(MockResponse::from_json(json!({ "error": "admin_policy_enforced" })).with_status(400));
    fixture
        .run_muse(PROFILE)
        .assert_exit_code(1)
        .assert_stderr_contains("administrator")
        .assert_stderr_contains("`muse login gmail`");
}

#[test]
fn a_token_endpoint_is_left_alone_for_as_long_as_it_asks() {
    let fixture = Fixture::with_grant("slack", SLACK);
    let limited = MockResponse::from_json(json!({ "ok": false, "error": "ratelimited" }))
        .with_status(429)
        .with_header("retry-after", "120");
    fixture.service.lock_state().queued_responses.push_back(limited);
    let calls = "muse run slack auth.test; sleep 1.2; muse run slack auth.test";
    assert_no_secret(fixture.env.run_agent_script(calls)).assert_exit_code(1).assert_stderr_contains("ratelimited");
    assert_eq!(fixture.service.list_token_requests().len(), 1);
}

/// Limit: refreshes after a 401
#[test]
fn an_agent_cannot_turn_401s_or_a_dead_token_into_a_stream_of_refreshes() {
    let fixture = Fixture::with_grant("gmail", GOOGLE);
    let calls = "for n in 1 2 3 4 5 6; do muse run gmail users/me/labels; done";
    fixture.service.lock_state().outage = Some(("/", 401));
    assert_no_secret(fixture.env.run_agent_script(calls)).assert_exit_code(1);
    assert_eq!(fixture.service.list_presented_credentials().len(), 2 * 6);
    let refreshes = fixture.service.list_token_requests().len();
    assert!((2..6).contains(&refreshes), "{refreshes}");

    fixture.set_secret("gmail --no-verify", &build_grant().to_string()).assert_success();
    assert_no_secret(fixture.env.run_agent_script(calls)).assert_exit_code(1).assert_stderr_contains("invalid_grant");
    assert_eq!(fixture.service.list_token_requests().len(), refreshes + 1);
}

#[test]
fn a_refused_request_causes_no_refresh() {
    let fixture = Fixture::with_grant("gmail", GOOGLE);
    fixture.run_muse("run gmail POST users/me/messages/send -d {}").assert_exit_code(4);
    assert_eq!(fixture.service.server.count_connections(), 0);
}

#[test]
fn any_service_works_with_client_credentials_in_basic_or_in_the_form() {
    for refuses_basic in [false, true] {
        let fixture = Fixture::new(&http("client_credentials"));
        fixture.service.lock_state().refuses_basic = refuses_basic;
        fixture.set_secret("api", "wrong-5ec4e7-secret").assert_exit_code(1).assert_stderr_contains("invalid_client");
        fixture.set_secret("api", CLIENT_SECRET).assert_success().assert_stderr_contains("verified");
        fixture.run_muse("run api items").assert_success();
        assert_eq!(fixture.service.list_presented_credentials(), [format_access_token(1)]);
        let last = parse_form(&fixture.service.list_token_requests().pop().unwrap().body);
        assert_eq!((&*last["scope"], last.contains_key("client_secret")), ("a b", refuses_basic));
    }
}

#[test]
fn any_service_works_with_a_refresh_token() {
    let fixture = Fixture::new(&http("refresh_token"));
    fixture
        .set_secret("api", &merge_objects(build_grant(), json!({ "client_id": "other" })).to_string())
        .assert_exit_code(2)
        .assert_stderr_contains("`client_id`");
    fixture.set_secret("api", &build_grant().to_string()).assert_success();
    fixture.run_muse("verify api").assert_success();
    fixture.run_muse("run api items").assert_success();
    assert_eq!(fixture.service.list_presented_credentials(), [format_access_token(2)]);

    fixture
        .service
        .lock_state()
        .queued_responses
        .push_back(MockResponse::from_json(json!({ "access_token": KEY, "expires_in": "3600" })));
    fixture.run_muse("verify api").assert_success();
    // That reply had no refresh token, so the one before stays.
    fixture.run_muse("verify api").assert_success();
    assert_eq!(fixture.service.lock_state().issued, 3);
}

#[test]
fn an_enterprise_server_s_token_never_goes_to_the_cloud() {
    let fixture = Fixture::with_grant("github", "[connectors.github]\nbase_url = 'https://api.example.com/api/v3'\n");
    fixture.run_muse("run github user").assert_success();
    let expected = ["github POST api.example.com/login/oauth/access_token", "github GET api.example.com/api/v3/user"];
    assert_eq!(fixture.list_audited_requests(), expected);
}

#[test]
fn a_token_endpoint_gets_the_secret_in_the_clear_only_on_loopback() {
    let endpoint = MockServer::start_plain(|_| MockResponse::from_json(json!({ "access_token": KEY })));
    let tables =
        http("client_credentials").replace("https://login.example.com", &format!("http://{}", endpoint.address));
    let fixture = Fixture::new(&tables);
    fixture.set_secret("api", CLIENT_SECRET).assert_success();
    fixture.run_muse("run api items").assert_success();
    assert_eq!(endpoint.list_requests().len(), 1, "a token with no stated lifetime is kept");

    fixture.env.write_file("muse.toml", http("client_credentials").replace("https://login", "http://login"));
    fixture.run_muse("validate").assert_exit_code(2).assert_stderr_contains("allow_http");
}

#[test]
fn an_integration_that_borrows_a_credential_refreshes_it_in_its_owner_s_name() {
    let tables = "[connectors.github]\n[integrations.app]\nkind = 'git'\nurl = 'https://github.com/acme/app.git'\n\
                  connector = 'github'\n";
    let fixture = Fixture::with_grant("github", tables);
    // The service is no git server, so only the refresh matters here.
    fixture.run_muse("poll");
    assert_eq!(fixture.service.lock_state().issued, 1);
    assert!(fixture.list_audited_requests().contains(&"github POST github.com/login/oauth/access_token".to_owned()));
    fixture.run_muse("run github user").assert_success();
    assert_eq!(fixture.service.list_token_requests().len(), 1);
}
