//! Kind `http`.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Service, build_connector_table};
use crate::support::{MockResponse, TOKEN};

fn api(rest: &str) -> Service {
    let tables =
        build_connector_table("billing", &format!("kind = 'http'\nbase_url = 'https://api.example.com/v1'\n{rest}"));
    Service::new(&tables, &["api.example.com"], |request| MockResponse::from_body(format!("{:?}", request.headers)))
}

#[test]
fn a_credential_travels_as_its_table_says_and_its_echo_is_scrubbed() {
    let basic = |pair: String| format!("Basic {}", BASE64_STANDARD.encode(pair));
    for (carrier, presented, header, expected) in [
        ("", r#"-H "Authorization: Bearer $BILLING_TOKEN""#, "authorization", format!("Bearer {TOKEN}")),
        ("username = 'me'", r#"-u "other:$BILLING_TOKEN""#, "authorization", basic(format!("me:{TOKEN}"))),
        ("as_username = true", r#"-u "$BILLING_TOKEN:""#, "authorization", basic(format!("{TOKEN}:"))),
        ("header = 'X-Api-Key'", r#"-H "X-Api-Key: $BILLING_TOKEN""#, "x-api-key", TOKEN.to_owned()),
        ("header = 'Authorization'", r#"-H "Authorization: $BILLING_TOKEN""#, "authorization", TOKEN.to_owned()),
    ] {
        let api = api(carrier);
        api.run_shell(&format!("curl -fsS {presented} https://api.example.com/v1/invoices"))
            .assert_output_excludes(&expected);
        assert_eq!(api.list_request_lines(), ["GET /v1/invoices"]);
        api.assert_all_carried(header, &expected);
    }
}

#[test]
fn an_override_gets_no_request_past_a_rule() {
    let api = api("allow = ['POST /notes/*']\ndeny = ['DELETE /**']");
    let run = |args: &[&str]| api.env.run_muse([&["run", "billing"], args].concat());
    run(&["POST", "/notes/1", "-H", "X-HTTP-Method-Override: DELETE"]).assert_exit_code(3);
    run(&["GET", "/notes/1?_method=DELETE"]).assert_exit_code(3);
    run(&["POST", "/notes/1", "-d", "_method=DELETE"]).assert_exit_code(3);
    run(&["POST", "/pay", "-H", "X-HTTP-Method-Override: GET"]).assert_exit_code(4);
    run(&["POST", "/notes/1", "-d", "text=hi"]).assert_success();
    let unguarded = self::api("allow = ['POST /notes/*']");
    unguarded.env.run_muse(["run", "billing", "POST", "/notes/1?_method=GET&_method=DELETE"]).assert_exit_code(4);
    assert_eq!(api.list_request_lines(), ["POST /v1/notes/1"]);
}

#[test]
fn graphql_queries_are_reads_where_the_table_names_its_path() {
    let api = api("graphql = '/graphql'\nallow = ['graphql:pay account=1']");
    let run = |query: &str| {
        api.env.run_muse(["run", "billing", "POST", "/graphql", "-d", &format!(r#"{{"query":"{query}"}}"#)])
    };
    run("{ invoices { id } }").assert_success();
    run("mutation { pay(account: 2) }").assert_exit_code(4);
    run("mutation { pay(account: 1) }").assert_success();
    assert_eq!(api.list_request_lines().len(), 2);
}
