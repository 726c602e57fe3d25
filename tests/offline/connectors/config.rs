//! Connector tables: what they resolve to, and what is refused.

use muse::catalog::Catalog;
use muse::connector::{Connector, resolve_connectors};

use crate::support::TestEnvironment;
use crate::support::fixtures::manual::list_kind_names;

fn resolved(tables: &str) -> Connector {
    resolve_connectors(&Catalog::load_built_in(), &toml::from_str(tables).unwrap()).unwrap().remove(0)
}

#[test]
fn a_table_that_cannot_work_is_refused_with_a_remedy() {
    let api = |rest: &str| format!("[connectors.api]\nkind = 'http'\nbase_url = 'https://api.example.com'\n{rest}");
    let github = |rule: &str| format!("[connectors.github]\ndeny = ['{rule}']");
    let env = TestEnvironment::new();
    for (tables, remedy) in [
        ("[connectors.slak]".to_owned(), "`slack`"),
        ("[connectors.api]\nkind = 'http'".to_owned(), "base_url"),
        (api("").replace("https", "http"), "allow_http"),
        (api("header = 'X Key'"), "X-Api-Key"),
        (api("header = 'Content-Length'"), "belongs"),
        (api("header = 'Proxy-Authorization'"), "belongs"),
        (api("header = 'HOST'"), "belongs"),
        (api("header = 'X-Key'\nusername = 'me'"), "keep"),
        (api("env = ['HTTPS_PROXY']"), "another"),
        (api("deny = ['deleteAll']"), "METHOD"),
        (api("env = ['GH_TOKEN']\n[connectors.github]"), "both"),
        (github("push:*:refs/heads/main"), "push:acme/app:refs/heads/main"),
        (github("push:acme/app:main"), "push:acme/app:refs/heads/main"),
        ("[connectors.slack]\n[connectors.work]\nkind = 'slack'".to_owned(), "workspace"),
    ] {
        env.write_file("muse.toml", tables);
        env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains(remedy);
    }
}

#[test]
fn a_workspaces_service_has_a_short_slug_and_the_exact_labels_digest() {
    let service = |label: &str| resolved(&format!("[connectors.slack]\nworkspace = '{label}'")).service;
    assert!(service("Café R_D-1").starts_with("slack-caf--r_d-1-"));
    assert_ne!(service("Acme Corp"), service("acme corp"));
    assert_eq!(service(&"x".repeat(50)).len(), "slack-".len() + 40 + 1 + 16);
}

#[test]
fn a_base_url_replaces_every_cloud_host() {
    for kind in list_kind_names() {
        let connector = resolved(&format!("[connectors.{kind}]\nbase_url = 'http://[::1]:3002/own'"));
        assert!(connector.routes.iter().all(|route| route.base.to_string().starts_with("http://[::1]:3002/own")));
    }
}

#[test]
fn a_guard_on_a_push_also_guards_against_deletion() {
    let connector = resolved("[connectors.github]\ndeny = ['push:*/*:refs/heads/main']");
    assert!(connector.policy.deny.iter().any(|rule| rule.as_str() == "delete:*/*:refs/heads/main"));
}
