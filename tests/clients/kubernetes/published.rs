//! Every operation in kube-apiserver's own OpenAPI document.

use std::collections::BTreeSet;

use serde_json::Value;

use super::cluster::Cluster;
use crate::support::fixtures::limits::Agent;
use crate::support::{MockResponse, MockServer, TestEnvironment};

/// The RBAC verb for an `x-kubernetes-action`. `None` for `connect`, whose verb depends on the subresource.
fn get_verb(action: &str) -> Option<&str> {
    match action {
        "post" => Some("create"),
        "put" => Some("update"),
        "watchlist" => Some("watch"),
        "connect" => None,
        _ => Some(action),
    }
}

/// The method, the path template and the description of each operation.
fn list_operations(document: &Value) -> Vec<(String, &str, &Value)> {
    let mut operations = Vec::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        let methods = item.as_object().unwrap().iter().filter(|(key, _)| *key != "parameters");
        operations.extend(methods.map(|(method, operation)| (method.to_uppercase(), path.as_str(), operation)));
    }
    operations
}

#[test]
fn every_published_operation_has_its_verb_and_class() {
    let cluster = Cluster::start();
    let document = cluster.run_as_operator("kubectl get --raw /openapi/v2").parse_json();
    let operations = list_operations(&document);
    let server = MockServer::start_tls(|_| MockResponse::from_body(""));
    let env = TestEnvironment::with_config(&format!(
        "{}[connectors.api]\nkind = 'kubernetes'\nbase_url = 'https://cluster.example.com'\n\
         credential = 'env:API_TOKEN'\nenv = ['API_KEY']\nwrite = 'allow'\ndeny = ['*:** namespace=other']",
        server.build_network_table(&["cluster.example.com"])
    ));
    let agent = Agent::start(&env);
    for (method, path, _) in &operations {
        let request_line = format!("{method} https://cluster.example.com{}", path.replace(['{', '}'], ""));
        let request = agent.build_request(&request_line, "Content-Type: application/merge-patch+json\r\n", "");
        agent.connect().send_request(&request).unwrap_or_else(|error| panic!("{request_line}: {error}"));
    }
    agent.session.wait_for_output().assert_success();
    let records = env.run_muse(["audit", "--json", "--event", "request"]).assert_success().parse_json_lines();
    assert_eq!(records.len(), operations.len());

    let (mut read_count, mut unexpected_classes, mut minting_operations) = (0, BTreeSet::new(), BTreeSet::new());
    for ((method, path, operation), record) in operations.iter().zip(&records) {
        let (name, reason) = (record["operation"].as_str().unwrap(), record["reason"].as_str().unwrap());
        let action = operation["x-kubernetes-action"].as_str();
        if let Some(verb) = action.and_then(get_verb) {
            assert!(name.starts_with(&format!("{verb}:")), "{method} {path}: {record}");
        }
        if action == Some("put") && path.ends_with("{name}") {
            let creates_object = cluster.put_missing_object(&path.replace("{namespace}", "default")) != "404";
            assert_eq!(name.contains("create:"), creates_object, "{path}: {record}");
        }
        // A list has a namespaced form exactly if its resource has namespaces.
        if action == Some("list") && !path.contains("{namespace}") {
            let (prefix, resource) = path.rsplit_once('/').unwrap();
            let is_namespaced =
                document["paths"].get(format!("{prefix}/namespaces/{{namespace}}/{resource}")).is_some();
            assert_eq!(reason.contains("deny rule"), is_namespaced, "{path}: {record}");
        }
        let is_published_read = method == "GET" && action != Some("connect");
        read_count += usize::from(is_published_read);
        if reason.contains("mints") {
            minting_operations.insert(name);
        } else if (record["class"] == "read") != is_published_read {
            unexpected_classes.insert(format!("{} {name}", record["class"].as_str().unwrap()));
        }
    }
    let expected_classes = [
        "read create:localsubjectaccessreviews",
        "read create:selfsubjectaccessreviews",
        "read create:selfsubjectreviews",
        "read create:selfsubjectrulesreviews",
        "read create:subjectaccessreviews",
        "write list:secrets",
        "write watch:secrets",
    ];
    assert_eq!(Vec::from_iter(unexpected_classes), expected_classes);
    let expected_minting = "create:serviceaccounts/token delete:secrets deletecollection:secrets get:secrets \
        list:secrets patch:certificatesigningrequests/approval patch:secrets \
        update:certificatesigningrequests/approval update:secrets watch:secrets";
    assert_eq!(Vec::from_iter(minting_operations).join(" "), expected_minting);
    assert_eq!((operations.len(), read_count), (796, 380));
}
