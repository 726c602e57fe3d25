//! `muse secret import`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::service::{KEY, format_access_token};
use super::*;
use crate::support::wait_until;

const HOSTED: &str = "[connectors.firecrawl]\nbase_url = 'https://api.example.com/crawler'\n";

#[test]
fn a_token_file_is_deleted_however_it_was_saved() {
    let fixture = Fixture::new(GOOGLE);
    let text = format!("{:#}\n", merge_objects(build_grant(), json!({ "account": "zoë", "scopes": ["a"] })));
    let forms = [text.clone().into(), format!("\u{feff}{}", text.replace('\n', "\r\n")).into(), encode_utf16(&text)];
    for (round, bytes) in forms.into_iter().enumerate() {
        fixture.service.lock_state().refresh = FIRST_REFRESH.into();
        let file = fixture.env.write_file("mes clés/Gmail (1).json", bytes);
        let import = ["secret", "import", "gmail", "drive", "mes clés/Gmail (1).json"];
        assert_no_secret(fixture.env.run_muse(import)).assert_success().assert_stderr_contains("deleted");
        assert!(!file.exists());
        fixture.run_muse("run drive files").assert_success();
        assert_eq!(fixture.service.list_presented_credentials().last(), Some(&format_access_token(round + 1)));
        fixture.env.run_muse(import).assert_exit_code(2).assert_stderr_contains("no such file");
    }
}

#[test]
fn a_bare_token_is_deleted_where_a_link_leads() {
    let fixture = Fixture::new(SLACK);
    let real = fixture.env.write_file("real", format!("{KEY}\n"));
    symlink(&real, fixture.env.home.join("link")).unwrap();
    fixture.run_muse("secret import slack ../home/link").assert_success();
    assert!(!real.exists());
    let file = fixture.env.write_file("token.json", json!({ "access_token": KEY, "token_type": "bot" }).to_string());
    fixture.run_muse("secret import slack token.json").assert_success();
    assert!(!file.exists());
}

#[test]
fn a_file_named_token_json_keeps_its_other_settings() {
    let fixture = Fixture::new(SLACK);
    let file = fixture.env.write_file("token.json", json!({ "access_token": KEY, "team": { "id": "T1" } }).to_string());
    fixture.run_muse("secret import slack token.json").assert_success();
    assert_eq!(fs::read_to_string(file).unwrap(), r#"{"team":{"id":"T1"}}"#);
}

#[test]
fn a_config_loses_its_key_and_keeps_every_other_byte() {
    let fixture = Fixture::new(HOSTED);
    let url = r#""base_url": "https://API.example.com:443/crawler/""#;
    let rest = r#""id": 123456789012345678901234567890, "name": "Zoë", "more": { "api_key": 1.50 }"#;
    let key = format!(r#""api_key": "{KEY}""#);
    let cases = [
        (format!("{{\r\n\t{key},\r\n\t{url},\r\n\t{rest}\r\n}}"), format!("{{\r\n\t{url},\r\n\t{rest}\r\n}}")),
        (format!("{{{url}, {key}, {rest}}}\n"), format!("{{{url}, {rest}}}\n")),
        (format!("{{\n  {url},\n  {key}\n}}\n"), format!("{{\n  {url}\n}}\n")),
        (format!("{{{key}, {url}, {key}}}"), format!("{{ {url}}}")),
        (format!("{{{key}}}"), "{}".to_owned()),
    ];
    let encodings: [fn(&str) -> Vec<u8>; 3] =
        [|text| text.into(), |text| format!("\u{feff}{text}").into(), encode_utf16];
    for ((before, after), encode) in cases.iter().zip(encodings.iter().cycle()) {
        let file = fixture.env.write_file("config.json", encode(before));
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        fixture.run_muse("secret import firecrawl config.json").assert_success();
        assert_eq!(fs::read(&file).unwrap(), encode(after), "{before}");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    }
    fixture.run_muse("secret import firecrawl config.json").assert_exit_code(2).assert_stderr_contains("no `api_key`");
    fixture.run_muse("run firecrawl v2/crawl/1").assert_success();
    assert_eq!(fixture.service.list_presented_credentials(), [KEY]);
}

#[test]
fn a_key_for_another_server_is_neither_stored_nor_sent() {
    let cloud = "https://api.firecrawl.dev";
    let cases = [
        ("[connectors.firecrawl]\n", "https://api.example.com/crawler"),
        (HOSTED, cloud),
        (HOSTED, "https://api.example.com/other"),
        (HOSTED, "http://api.example.com/crawler"),
    ];
    for (tables, base_url) in cases {
        let fixture = Fixture::new(tables);
        let text = json!({ "api_key": KEY, "base_url": base_url }).to_string();
        let file = fixture.env.write_file("config.json", &text);
        fixture
            .run_muse("secret import firecrawl config.json")
            .assert_exit_code(2)
            .assert_stderr_contains(&format!("its `base_url` is {base_url}"));
        assert_eq!(fs::read_to_string(file).unwrap(), text);
        assert_eq!((fixture.list_stored_names().len(), fixture.service.server.count_connections()), (0, 0));
    }
    let fixture = Fixture::new("[connectors.firecrawl]\n");
    fixture.env.write_file("config.json", json!({ "api_key": KEY, "base_url": cloud }).to_string());
    fixture.run_muse("secret import firecrawl config.json").assert_success().assert_stderr_contains("verified");
}

#[test]
fn the_file_stays_unless_the_vault_has_the_credential() {
    let fixture = Fixture::new(SLACK);
    let file = fixture.env.write_file("token.json", json!({ "token": "wrong-5ec4e7-key" }).to_string());
    fixture.run_muse("secret import slack token.json").assert_exit_code(1).assert_stderr_contains("invalid_auth");
    assert!(file.exists());

    fs::create_dir(fixture.env.get_state_directory().join("vault.age.new")).unwrap();
    fixture
        .run_muse("secret import slack token.json --no-verify")
        .assert_exit_code(1)
        .assert_stderr_contains("can't write");
    assert!(file.exists() && fixture.list_stored_names().is_empty());
}

#[test]
fn a_file_that_changed_during_the_check_is_left_alone() {
    let fixture = Fixture::new(SLACK);
    let file = fixture.env.write_file("token.json", json!({ "token": KEY }).to_string());
    let gate = fixture.service.api_gate.lock().unwrap();
    let import = fixture.spawn("secret import slack token.json");
    wait_until("the check", || fixture.service.list_presented_credentials().pop());
    fs::write(&file, "newer").unwrap();
    drop(gate);
    wait_for_child(import).assert_exit_code(1).assert_stderr_contains("changed it meanwhile");
    assert_eq!(fs::read_to_string(file).unwrap(), "newer");
}

#[test]
fn a_file_that_is_still_needed_or_would_still_hold_the_secret_is_refused() {
    let fixture = Fixture::create_unapplied();
    let source = fixture.env.write_file("key", KEY);
    fixture.apply_config(&format!("{SLACK}credential = 'file:key'\n"));
    fixture.run_muse("secret import slack key").assert_exit_code(2).assert_stderr_contains("remove that line");
    assert!(source.exists());
    fixture.env.write_file("config.json", json!({ "api_key": KEY, "headers": { "x": KEY } }).to_string());
    fixture.run_muse("secret import slack config.json").assert_exit_code(2).assert_stderr_contains("second place");
}

#[test]
fn a_refresh_token_that_muse_cannot_use_is_not_thrown_away() {
    let fixture = Fixture::new("[connectors.api]\nkind = 'http'\nbase_url = 'https://api.example.com'\n");
    let file =
        fixture.env.write_file("token.json", merge_objects(build_grant(), json!({ "access_token": KEY })).to_string());
    fixture.run_muse("secret import api token.json").assert_exit_code(2).assert_stderr_contains("would be lost");
    assert!(file.exists());
}
