//! The kinds that have a list of published operations in `operations/`.
//!
//! Each list has only the methods and paths, or GraphQL fields, of the source in its kind's `checked_against`. A class
//! that doesn't follow from the method or the schema is model-labelled. The lists and the kinds were written together, so
//! this detects a pattern that matches too much or too little, not a mislabelled operation.

use std::collections::BTreeMap;
use std::fs;

use muse::catalog::{Catalog, list_kind_summaries};
use muse::connector::{Connector, resolve_connectors};
use muse::protocol::{Body, Head, classify_request};
use serde_json::json;

use super::{Service, build_connector_table};
use crate::support::fixtures::connectors::git::{CLONE, run_git, serve_git};
use crate::support::fixtures::manual::get_repository_root;
use crate::support::{MockResponse, TOKEN};

const SERVER: &str = "api.example.com";

/// For each kind, the rows of its list: the method or `query:FIELD`, the path, the class and its basis.
fn load_lists() -> BTreeMap<String, Vec<Vec<String>>> {
    let files = fs::read_dir(get_repository_root().join("tests/offline/connectors/operations")).unwrap();
    let load_list = |path: std::path::PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let rows = text.lines().skip(1).map(|row| row.split('\t').map(String::from).collect());
        (path.file_stem().unwrap().to_str().unwrap().to_owned(), rows.collect())
    };
    files.map(|file| load_list(file.unwrap().path())).collect()
}

fn resolve_starter(catalog: &Catalog, kind: &str) -> Connector {
    resolve_connectors(catalog, &toml::from_str(&catalog.get_kind(kind).unwrap().starter).unwrap()).unwrap().remove(0)
}

fn classify_row(connector: &Connector, method: &str, path: &str) -> &'static str {
    let (method, body) = match method.split_once(':') {
        Some((keyword, field)) => ("POST", json!({ "query": format!("{keyword} {{ {field} }}") }).to_string()),
        None => (method, if matches!(method, "GET" | "HEAD") { "" } else { "{}" }.to_owned()),
    };
    let url = connector.routes[0].base.append(path).unwrap();
    let headers = [("content-type".parse().unwrap(), "application/json".parse().unwrap())].into_iter().collect();
    let head = Head { method: method.parse().unwrap(), url, headers };
    let Some((route, _)) = connector.find_route(&head.url) else { return "outside the connector" };
    let operations = classify_request(&head.to_request(connector, route), Body::whole(body.as_bytes()));
    match operations.iter().map(|operation| operation.class.as_str()).max() {
        _ if operations.iter().any(|operation| operation.mints) => "credential",
        class => class.unwrap(),
    }
}

#[test]
fn every_published_operation_has_its_expected_class() {
    let (catalog, lists) = (Catalog::load_built_in(), load_lists());
    assert!(catalog.list_kind_names().count() >= 60 && lists.values().flatten().count() > 17_000);
    let mut mismatches = Vec::new();
    for (kind, rows) in &lists {
        let connector = resolve_starter(&catalog, kind);
        for row in rows {
            let actual = classify_row(&connector, &row[0], &row[1]);
            if actual != row[2] {
                mismatches.push(format!("{kind} {} {}: expected {}, found {actual}", row[0], row[1], row[2]));
            }
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn the_table_in_the_manual_is_current() {
    let lists = load_lists();
    let mut table =
        "| Kind | Paths are relative to | Variable | Checked against | Reads | Writes | Credential |\n".to_owned();
    table.push_str("|---|---|---|---|---|---|---|\n");
    for summary in list_kind_summaries(&Catalog::load_built_in()) {
        let base_url = summary.base_url.map_or("`base_url`".into(), |url| format!("`{}`", url.replace("https://", "")));
        let variable = summary.env.first().map(|name| format!("`{name}`")).unwrap_or_default();
        let counts = ["read", "write", "credential"].map(|class| {
            lists.get(&summary.kind).map(|rows| rows.iter().filter(|row| row[2] == class).count().to_string())
        });
        let source = summary.checked_against.unwrap_or_else(|| "see [Connectors](connectors.md)".into());
        let counts = counts.map(Option::unwrap_or_default).join(" | ");
        table.push_str(&format!("| `{}` | {base_url} | {variable} | {source} | {counts} |\n", summary.kind));
    }
    let path = get_repository_root().join("docs/kinds.md");
    let page = fs::read_to_string(&path).unwrap();
    let expected = format!("{}{table}", &page[..page.find("| Kind | Paths").unwrap()]);
    if std::env::var_os("MUSE_REGENERATE").is_some() {
        return fs::write(&path, expected).unwrap();
    }
    assert!(page == expected, "docs/kinds.md is out of date: run `just generate`");
}

#[test]
fn each_kind_sends_its_credential_to_its_identity_call_on_a_self_hosted_server() {
    let catalog = Catalog::load_built_in();
    let kinds: Vec<_> = load_lists().into_keys().map(|name| catalog.get_kind(&name).unwrap()).collect();
    let tables = kinds.iter().map(|kind| {
        let username = if kind.needs_username { "username = 'account'" } else { "" };
        build_connector_table(&kind.name, &format!("base_url = 'https://{SERVER}/{}'\n{username}", kind.name))
    });
    let service =
        Service::new(&tables.collect::<String>(), &[SERVER], |_| MockResponse::from_json(json!({ "ok": true })));
    service.env.run_muse(["verify"]).assert_success().assert_output_excludes(TOKEN);
    let requests = service.server.list_requests();
    assert_eq!(requests.len(), kinds.len());
    let get_header = |kind: &str, name: &str| {
        requests.iter().find(|request| request.target.starts_with(&format!("/{kind}/"))).unwrap().get_header(name)
    };
    assert_eq!(get_header("pagerduty", "authorization"), format!("Token token={TOKEN}"));
    assert_eq!(get_header("linear", "authorization"), TOKEN);
    assert_eq!(get_header("figma", "x-figma-token"), TOKEN);
    for request in &requests {
        let is_basic = request.get_header("authorization").starts_with("Basic ");
        assert!(is_basic || format!("{request:?}").contains(&TOKEN[..20]), "{request:?}");
    }
}

#[test]
fn gitlab_gitea_and_bitbucket_have_rules_for_each_branch() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    for (kind, host, repository, username, table) in [
        ("gitlab", "gitlab.com", "acme/tools/app", "oauth2", ""),
        ("gitea", SERVER, "acme/app", "oauth2", "base_url = 'https://api.example.com'"),
        ("bitbucket", "bitbucket.org", "acme/app", "x-token-auth", ""),
        ("bitbucket", "bitbucket.org", "acme/app", "x-bitbucket-api-token-auth", "username = 'a@example.com'"),
    ] {
        let root = tempfile::tempdir().unwrap();
        let bare = format!("{repository}.git");
        run_git(root.path(), &["init", "--bare", "--initial-branch=main", &bare]);
        let encode_basic = |username: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{TOKEN}")));
        let (served, expected, github) =
            (root.path().to_owned(), encode_basic(username), encode_basic("x-access-token"));
        let rules =
            format!("{table}\nallow = ['push:{}:refs/heads/agent/**']", repository.replace("tools/app", "**/*"));
        let service = Service::new(&build_connector_table(kind, &rules), &[host], move |request| {
            let mut request = request.clone();
            if request.get_header("authorization") == expected {
                request.headers.insert("authorization", github.parse().unwrap());
            }
            serve_git(&served, &request)
        });
        let clone = CLONE.replace("github.com:acme/app", &format!("{host}:{repository}"));
        let pushes = "git push -q origin HEAD:refs/heads/agent/fix\n! git push origin HEAD:refs/heads/main";
        service.run_shell(&format!("{clone}{pushes}")).assert_stderr_contains("muse approve");
        assert_eq!(
            run_git(&root.path().join(bare), &["for-each-ref", "--format=%(refname)"]),
            "refs/heads/agent/fix\n"
        );
    }
}

#[test]
fn other_spellings_of_a_credential_call_or_a_denied_call_are_denied() {
    let tables = build_connector_table("gitlab", "")
        + &build_connector_table("telegram", "deny = ['POST /banChatMember']")
        + &build_connector_table("jira", "base_url = 'https://api.example.com'\ndeny = ['DELETE /api/3/issue/*']");
    let service = Service::new(&tables, &["gitlab.com", "api.telegram.org", SERVER], |_| MockResponse::from_body("{}"));
    let send_query = |query: &str| {
        let body = json!({ "query": query }).to_string();
        service.env.run_muse(["run", "gitlab", "https://gitlab.com/api/graphql", "-d", &body])
    };
    send_query("{ project(fullPath: \"a/b\") { harmless: ciVariables { nodes { value } } } }")
        .assert_exit_code(3)
        .assert_stderr_contains("graphql:ciVariables");
    for request in [
        ["gitlab", "GET", "/projects/acme%2Fapp/variables"],
        ["gitlab", "GET", "/projects/7/variables.json"],
        ["telegram", "GET", "/BanChatMember"],
        ["jira", "DELETE", "/api/latest/issue/APP-1"],
    ] {
        service.env.run_muse([&["run"], &request[..]].concat()).assert_exit_code(3);
    }
    assert!(service.server.list_requests().is_empty());
    send_query("query($ciVariables: ID) { ciVariables: project(fullPath: $ciVariables) { name } }").assert_success();
}

#[test]
fn a_credential_in_an_ordinary_response_is_masked_and_a_file_is_not() {
    let body = json!({ "runners_token": "r1", "protectionBypass": { "k2": { "by": ["u3"], "at": 1 } }, "name": "app" });
    let tables = build_connector_table("gitlab", "") + &build_connector_table("vercel", "");
    let response = body.clone();
    let service =
        Service::new(&tables, &["gitlab.com", "api.vercel.com"], move |_| MockResponse::from_json(response.clone()));
    let get_json = |kind, path| service.env.run_muse(["run", kind, path]).assert_success().parse_json();
    assert_eq!(get_json("gitlab", "/projects/7")["runners_token"], "**");
    assert_eq!(get_json("gitlab", "/projects/7/repository/files/src%2Fa.json/raw"), body);
    let project = get_json("vercel", "/v9/projects/app");
    assert_eq!((&project["protectionBypass"], &project["name"]), (&json!({ "**": { "**": 1 } }), &json!("app")));
}
