//! The catalog gives each operation in `operations.tsv` the class that the table expects.
//!
//! The table has about three quarters of the published operations. Only their methods and paths were taken from:
//!
//! - Google: the discovery documents in google-api-python-client 2.204.1 (Apache-2.0);
//! - GitHub: @octokit/openapi 24.0.0 (MIT), plus git's four endpoints;
//! - Slack: slack-api-specs 1.7.0, slack_sdk 3.53.0 and @slack/web-api 8.8.0 (MIT);
//! - Notion: @notionhq/client 5.26.0 (MIT);
//! - Firecrawl: the OpenAPI files of firecrawl-docs (no licence file) and firecrawl-py 4.55.0 (MIT);
//! - Brave: brave-search-skills (MIT) and brave-search-cli (MPL-2.0).
//!
//! The `basis` column gives the source of each class: the HTTP method, an OAuth scope, the git protocol, `credential`
//! (it mints, reveals or revokes one), or `model-labelled` (a language model's judgement from the name or description).

use std::collections::BTreeSet;

use crate::support::fixtures::limits::Agent;
use crate::support::{MockResponse, MockServer, TestEnvironment};

const TABLE: &str = include_str!("operations.tsv");

struct Operation {
    kind: &'static str,
    method: &'static str,
    url: &'static str,
    class: &'static str,
}

fn parse_table() -> Vec<Operation> {
    let parse_row = |row: &'static str| match row.split('\t').collect::<Vec<_>>()[..] {
        [kind, method, url, class, _basis] => Operation { kind, method, url, class },
        _ => panic!("expected five columns in {row:?}"),
    };
    TABLE.lines().skip(1).map(parse_row).collect()
}

/// Sends `operations` through a session that allows every request, and returns the audited class of each.
fn list_audited_classes(kind: &str, operations: &[&Operation]) -> Vec<String> {
    let server = MockServer::start_tls(|_| MockResponse::from_body(""));
    let hosts: BTreeSet<_> = operations.iter().map(|operation| operation.url.split('/').nth(2).unwrap()).collect();
    let network = server.build_network_table(&Vec::from_iter(hosts));
    let env = TestEnvironment::with_config(&format!(
        "{network}[connectors.api]\nkind = '{kind}'\ncredential = 'env:API_TOKEN'\nenv = ['API_KEY']\nwrite = 'allow'"
    ));
    let agent = Agent::start(&env);
    for Operation { method, url, .. } in operations {
        let request = agent.build_request(&format!("{method} {url}"), "", "");
        agent.connect().send_request(&request).unwrap_or_else(|error| panic!("{method} {url}: {error}"));
    }
    agent.session.wait_for_output().assert_success();
    let output = env.run_muse(["audit", "--json", "--event", "request"]).assert_success();
    let get_class = |record: &serde_json::Value| match record["connector"].as_str() {
        Some("api") => record["class"].as_str().unwrap_or("unclassified").to_owned(),
        _ => "outside the connector".to_owned(),
    };
    output.parse_json_lines().iter().map(get_class).collect()
}

#[test]
fn every_operation_in_the_table_has_its_expected_class() {
    let table = parse_table();
    assert!(table.len() > 1600, "the table has only {} rows", table.len());
    let mut mismatches = Vec::new();
    for kind in table.iter().map(|operation| operation.kind).collect::<BTreeSet<_>>() {
        let operations: Vec<_> = table.iter().filter(|operation| operation.kind == kind).collect();
        let actual_classes = list_audited_classes(kind, &operations);
        assert_eq!(actual_classes.len(), operations.len(), "the number of audit records for {kind}");
        for (Operation { method, url, class, .. }, actual) in operations.into_iter().zip(actual_classes) {
            if actual != *class {
                mismatches.push(format!("{kind} {method} {url}: expected {class}, found {actual}"));
            }
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}
