//! The scopes that `muse login` derives from a rule, against the scopes that Google's discovery documents accept.

use muse::catalog::Catalog;
use muse::connector::{list_scopes, resolve_connectors};
use serde_json::Value;

use super::install_sdks;

/// Each kind, its discovery document, and the prefix of that document's paths which is part of the base URL.
const APIS: [(&str, &str, &str); 7] = [
    ("gmail", "gmail.v1", "gmail/v1/"),
    ("google-chat", "chat.v1", "v1/"),
    ("drive", "drive.v2", ""),
    ("drive", "drive.v3", ""),
    ("calendar", "calendar.v3", ""),
    ("docs", "docs.v1", "v1/"),
    ("sheets", "sheets.v4", "v4/"),
];

fn list_methods(resource: &Value) -> Vec<&Value> {
    let list_members = |key: &str| resource[key].as_object().into_iter().flat_map(|members| members.values());
    list_members("methods").chain(list_members("resources").flat_map(list_methods)).collect()
}

fn derive_scopes(catalog: &Catalog, kind: &str, policy: &str) -> Vec<String> {
    let config = toml::from_str(&format!("[connectors.{kind}]\n{policy}")).unwrap();
    list_scopes(&resolve_connectors(catalog, &config).unwrap()[0])
}

/// A user's consent can't grant these scopes.
fn is_for_apps_only(scope: &str) -> bool {
    ["/chat.bot", "/chat.import"].iter().any(|suffix| scope.ends_with(suffix)) || scope.contains("/chat.app.")
}

#[test]
fn the_scopes_for_a_rule_authorize_each_method_that_it_allows() {
    let documents = install_sdks().join("../lib/python3.13/site-packages/googleapiclient/discovery_cache/documents");
    let (catalog, mut failures, mut method_count, mut app_only_count) = (Catalog::load_built_in(), Vec::new(), 0, 0);
    for (kind, api, prefix) in APIS {
        let document: Value =
            serde_json::from_slice(&std::fs::read(documents.join(format!("{api}.json"))).unwrap()).unwrap();
        for method in list_methods(&document) {
            let accepted_scopes: Vec<String> = serde_json::from_value(method["scopes"].clone()).unwrap();
            if accepted_scopes.iter().all(|scope| is_for_apps_only(scope)) {
                app_only_count += 1;
                continue;
            }
            method_count += 1;
            let template = method.get("flatPath").unwrap_or(&method["path"]).as_str().unwrap();
            // The odd parts are the names of path parameters.
            let literals: Vec<_> = template.strip_prefix(prefix).unwrap().split(['{', '}']).step_by(2).collect();
            let http_method = method["httpMethod"].as_str().unwrap();
            let (wildcard_path, literal_path) = (literals.join("*"), literals.join("id"));
            let mut policies = vec![
                format!("read = 'deny'\nwrite = 'deny'\nallow = ['{http_method} /{wildcard_path}']"),
                format!("write = 'deny'\nask = ['* /{literal_path}']"),
                format!("allow = ['{http_method} /{literal_path}']"),
            ];
            if http_method != "GET" {
                policies.push(format!("write = 'deny'\nallow = ['{http_method} /**']"));
                policies.push("write = 'allow'".into());
            }
            for policy in policies {
                if !derive_scopes(&catalog, kind, &policy).iter().any(|scope| accepted_scopes.contains(scope)) {
                    failures.push(format!("{}: {policy:?}", method["id"]));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert_eq!((method_count, app_only_count), (329, 6));
}
