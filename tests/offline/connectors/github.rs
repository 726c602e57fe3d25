use super::{Service, build_connector_table};
use crate::support::MockResponse;
use crate::support::fixtures::connectors::github::*;

#[test]
fn graphql_that_is_not_understood_mints_no_credential() {
    let github = Service::new(&build_connector_table("github", "write = 'allow'"), &["api.github.com"], handle_request);
    let send = |body: &[u8], header: &str| {
        github.env.write_file("body", body);
        github.env.run_muse(["run", "github", "graphql", "-d", "@body", "-H", header])
    };
    let body = |name: &str| format!(r#"{{"query":"mutation {{ {name} }}","unknown":1}}"#);
    let (mint, json) = (body("regenerateVerifiableDomainToken"), "content-type: application/json");
    let utf16: Vec<u8> = mint.replace('V', "\\u0056").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (body, header) in [
        (mint.as_bytes(), json),
        (mint.replace('V', "\\u0056").as_bytes(), json),
        (mint.replace('V', "\\V").as_bytes(), json),
        ((" ".repeat(5 << 20) + &mint).as_bytes(), json),
        (&utf16, json),
        (b"query=mutation{regenerate%56erifiableDomainToken}", "content-type: application/x-www-form-urlencoded"),
        (b"anything", "content-encoding: br"),
    ] {
        send(body, header).assert_exit_code(3).assert_stderr_contains("may mint");
    }
    assert!(github.list_request_lines().is_empty());
    send(body("addStar").as_bytes(), json).assert_success();
}

#[test]
fn a_blanket_allow_mints_no_credential() {
    const MINT: &str = "/repos/acme/app/actions/runners/registration-token";
    let run = |rule: &str| {
        let github = Service::new(
            &build_connector_table("github", &format!("allow = ['POST {rule}']")),
            &["api.github.com"],
            handle_request,
        );
        github.env.run_muse(["run", "github", "POST", MINT])
    };
    run("/**").assert_exit_code(3);
    run(MINT).assert_success();
}

const CLONE_TOKEN: &str = "AAB3CLONETOKEN7QXZ";

#[test]
fn credential_fields_are_masked_across_chunks() {
    let build_body = |token: &str| {
        format!(
            r#"{{"temp_clone_token" : "{token}","parent":{{"temp_clone_token":null,"name":"temp_clone_token"}},
            "a":{{"tempCloneToken":"{token}","recoveryCodes":["{token}", "{token}"]}},"download_url":"/f?token=T"}}"#
        )
    };
    let github = Service::new(&build_connector_table("github", ""), &["api.github.com"], move |request| {
        let body = build_body(CLONE_TOKEN);
        if request.get_path().contains("/contents/") {
            return MockResponse::from_body(body).with_header("content-type", "application/vnd.github.raw+json");
        }
        let chunk_size = request.target.rsplit('=').next().unwrap().parse().unwrap();
        let (reply, feed) = MockResponse::create_streamed();
        for chunk in body.as_bytes().chunks(chunk_size) {
            feed.send(Ok(hyper::body::Frame::data(chunk.to_vec().into()))).unwrap();
        }
        reply
    });
    for chunk_size in [1, 7, 23, 9999] {
        let output =
            github.env.run_muse(["run", "github", &format!("repos/acme/app?chunk={chunk_size}")]).assert_success();
        assert_eq!(output.stdout.trim_end(), build_body(&"*".repeat(CLONE_TOKEN.len())));
    }
    github
        .env
        .run_muse(["run", "github", "repos/acme/app/contents/fixture.json"])
        .assert_success()
        .assert_stdout_contains(CLONE_TOKEN);
}

#[test]
fn a_credential_field_cannot_be_selected_under_an_alias() {
    let github = Service::new(&build_connector_table("github", "write = 'allow'"), &["api.github.com"], handle_request);
    let send = |body: &str| github.env.run_muse(["run", "github", "graphql", "-d", body]);
    for body in [
        r#"{"query":"{ repository { name: tempCloneToken } }"}"#,
        r#"{"query":"{ repository { ...F } } fragment F on Repository { a #\n , : tempClone\u0054oken }"}"#,
        r#"[{"query":"{ a }"},{"query":"mutation { a { ... on Repository { b: tempCloneToken } } }"}]"#,
        r#"{"query":"{ repository { name: tempCloneToken } }","unknown":1}"#,
    ] {
        send(body).assert_exit_code(3).assert_stderr_contains("credential");
    }
    github
        .env
        .run_muse(["run", "github", "graphql?query=%7Ba%7Bb:tempClone%54oken%7D%7D"])
        .assert_exit_code(3)
        .assert_stderr_contains("credential");
    assert!(github.list_request_lines().is_empty());
    send(r#"{"query":"{ repository { tempCloneToken } search(query: \"a: tempCloneToken\") { id } }"}"#)
        .assert_success();
}
