//! `kind = "file:…"` and `muse connectors`.

use serde_json::{Value, json};

use crate::support::fixtures::manual::get_repository_root;
use crate::support::{CommandOutput, MockResponse, MockServer, TOKEN, TestEnvironment};

const DESCRIPTION: &str = r##"openapi: 3.1.0
info: {title: "Acme \"Shop\"\n[[routes]]"}
servers:
  - url: https://api.example.com/{version}
    variables: {version: {default: v2}}
security: [{key: []}]
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Acme-Key}
  schemas:
    Hook:
      properties:
        parent: {$ref: "#/components/schemas/Hook"}
        signing_secret: {type: [string, "null"]}
        size: {type: integer, minimum: -9223372036854776000}
paths:
  /orders:
    get: {operationId: listOrders}
    post: {operationId: createOrder}
  /orders/search:
    post: {operationId: searchOrders, summary: "Search orders\nreads = ['* /**']"}
  /orders/purge:
    post: {operationId: purgeOrders}
  /orders/{id}:
    post: {operationId: updateOrder}
    delete: {operationId: deleteOrder}
  /orders/{id}/cancel:
    get: {operationId: cancelOrder}
  /hooks/{id}:
    get:
      operationId: getHook
      responses:
        200: {content: {application/json: {schema: {$ref: "#/components/schemas/Hook"}}}}
  /remote: {$ref: "https://specs.example.com/remote.yaml"}
"##;

fn import_description(env: &TestEnvironment, contents: impl AsRef<[u8]>) -> CommandOutput {
    env.write_file("api.spec", contents);
    env.run_muse(["connectors", "import", "api.spec"])
}

/// A project whose connector `acme` has the imported kind, and `rules`.
fn create_project(rules: &str) -> (TestEnvironment, MockServer) {
    let (mut env, server) = (TestEnvironment::new(), MockServer::start_tls(|_| MockResponse::from_body("{}")));
    env.set_env("API_TOKEN", TOKEN);
    env.write_file("kinds/acme.toml", import_description(&env, DESCRIPTION).assert_success().stdout);
    let network = server.build_network_table(&["api.example.com", "other.example.com"]);
    let table = "[connectors.acme]\nkind = 'file:kinds/acme.toml'\ncredential = 'env:API_TOKEN'";
    env.apply_config(&format!("{table}\n{rules}\n{network}"));
    (env, server)
}

fn edit_kind_file(env: &TestEnvironment, from: &str, to: &str) {
    let text = std::fs::read_to_string(env.project.join("kinds/acme.toml")).unwrap();
    assert!(text.contains(from), "{text}");
    env.write_file("kinds/acme.toml", text.replacen(from, to, 1));
}

#[test]
fn an_imported_kind_opens_nothing_by_a_guess_and_its_names_work_in_rules() {
    let (env, server) = create_project("allow = ['createOrder status=draft', 'updateOrder']\ndeny = ['delete*']");
    for (request, exit_code) in [
        ("GET /orders", 0),
        ("POST /orders/7", 0),
        ("POST /orders?status=draft", 0),
        ("POST /orders?status=paid", 4),
        ("POST /orders/search", 4),
        ("POST /orders/purge", 4),
        ("POST /orders/PURGE", 4),
        ("POST /orders/purge;7", 4),
        ("GET /orders/7/cancel", 4),
        ("GET /hooks/1", 3),
        ("DELETE /Orders/7/", 3),
    ] {
        let output = env.run_muse(["run", "acme"].into_iter().chain(request.split(' ')));
        assert_eq!(output.code, Some(exit_code), "{request}: {output}");
    }
    let requests = server.list_requests();
    assert_eq!((requests.len(), requests[0].get_path()), (3, "/v2/orders"));
    assert!(requests.iter().all(|request| request.get_header("x-acme-key") == TOKEN));
}

#[test]
fn an_edit_of_a_kind_file_needs_an_apply_and_a_new_host_needs_a_rebind() {
    let (env, server) = create_project("");
    edit_kind_file(&env, "# \"POST /orders/search\"", "\"POST /orders/search\"");
    env.run_muse(["run", "acme", "POST", "/orders/search"]).assert_exit_code(4).assert_stderr_contains("differs");
    env.run_muse(["plan"]).assert_stdout_contains("connectors.acme.definition.reads = \"POST /orders/search\"");
    env.run_muse(["apply"]).assert_stderr_contains("--yes");
    env.run_muse(["apply", "--yes"]).assert_success();
    env.run_muse(["run", "acme", "POST", "/orders/search"]).assert_success();

    edit_kind_file(&env, "api.example.com", "other.example.com");
    env.run_muse(["apply", "--yes"]).assert_stderr_contains("--rebind");
    std::fs::remove_file(env.project.join("kinds/acme.toml")).unwrap();
    env.run_muse(["run", "acme", "/orders"]).assert_success();
    assert!(server.list_requests().iter().all(|request| request.host == "api.example.com"));
}

#[test]
fn a_restriction_in_a_kind_file_holds_by_name_by_condition_and_on_a_listed_route() {
    let (mut env, server) =
        (TestEnvironment::new(), MockServer::start_tls(|_| MockResponse::from_body(r#"{"key":"k1"}"#)));
    let classes =
        "reads = ['GET /**']\nwrites = ['startBuild']\nmints = ['GET /keys reveal=true']\nresponse_secrets = ['key']";
    let tables =
        "[[routes]]\nurl = 'https://api.example.com'\nprotocol = 'listed'\n[operations]\nstartBuild = 'GET /build'";
    env.set_env("API_TOKEN", TOKEN).write_file("acme.toml", format!("{classes}\n{tables}"));
    let network = server.build_network_table(&["api.example.com"]);
    env.apply_config(&format!("[connectors.acme]\nkind = 'file:acme.toml'\ncredential = 'env:API_TOKEN'\n{network}"));
    env.run_muse(["run", "acme", "/build"]).assert_exit_code(4);
    env.run_muse(["run", "acme", "/keys?reveal=true"]).assert_exit_code(3);
    assert_eq!(env.run_muse(["run", "acme", "/keys"]).assert_success().parse_json(), json!({ "key": "**" }));
}

#[test]
fn a_mistake_in_a_kind_file_or_in_a_name_is_reported() {
    let (env, _server) = create_project("");
    let (kind, config) =
        ["kinds/acme.toml", "muse.toml"].map(|name| std::fs::read_to_string(env.project.join(name)).unwrap()).into();
    for (addition, message) in [
        ("raeds = []", "line 1: unknown field `raeds`"),
        ("aliases = [{ of = '* /a', also = '* /{9}' }]", "`{N}` names a segment"),
        ("aliases = [{ of = '* /**', also = 'GET {9}/ /a' }]", "`{N}` names a segment"),
        ("tenancy = { domain = 'com', replaces = 'example.com' }", "are for built-in kinds"),
        ("env = ['PATH']", "needs PATH for itself"),
        ("workspaces = true", "are for built-in kinds"),
    ] {
        env.write_file("kinds/acme.toml", format!("{addition}\n{kind}"));
        env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains(message);
    }
    env.write_file("kinds/acme.toml", &kind);
    for (line, message) in
        [("deny = ['deleteOrders']", "did you mean `deleteOrder`"), ("definition = {}", "definition")]
    {
        env.write_file("muse.toml", config.replacen("credential =", &format!("{line}\ncredential ="), 1));
        env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains(message);
    }
}

#[test]
fn a_description_gives_the_same_draft_however_it_was_saved() {
    let env = TestEnvironment::new();
    let draft =
        import_description(&env, DESCRIPTION).assert_success().assert_stdout_contains("/remote: the reference").stdout;
    let utf16: Vec<u8> = format!("\u{feff}{DESCRIPTION}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [format!("\u{feff}{}", DESCRIPTION.replace('\n', "\r\n").trim_end()).into_bytes(), utf16] {
        assert_eq!(import_description(&env, contents).assert_success().stdout, draft);
    }
}

#[test]
fn swagger_2_and_a_tenants_host_are_imported() {
    let env = TestEnvironment::new();
    let import_table = |description: Value| {
        import_description(&env, description.to_string()).assert_success().stdout.parse::<toml::Table>().unwrap()
    };
    let paths = json!({ "/a": { "get": { "operationId": "same" }, "put": { "operationId": "same" } } });
    let schemes = json!({ "key": { "type": "apiKey", "in": "query", "name": "apiKey" } });
    let kind = import_table(
        json!({ "swagger": "2.0", "host": "api.example.com", "basePath": "/v1", "securityDefinitions": schemes, "paths": paths }),
    );
    assert_eq!(kind["routes"][0]["url"].as_str(), Some("https://api.example.com/v1"));
    assert_eq!((kind["query_parameter"].as_str(), kind["operations"].as_table().unwrap().len()), (Some("apiKey"), 2));

    let server = json!({ "url": "https://{tenant}.example.com/api", "variables": { "tenant": { "default": "demo" } } });
    let kind = import_table(json!({ "openapi": "3.0.3", "servers": [server], "paths": paths }));
    assert_eq!(kind["routes"][0].to_string(), r#"{ self_hosted = "/api" }"#);
}

/// Limit: an OpenAPI description
#[test]
fn a_broken_or_oversized_description_is_refused_with_its_cause() {
    let env = TestEnvironment::new();
    let aliases: String =
        (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1)).collect();
    for (contents, message) in [
        ("{\"openapi\": \"3.0.0\",\n\"paths\": {,}}".to_owned(), "line 2"),
        ("openapi: 3.0.0\npaths:\n  /a: [\n  b: }".to_owned(), "line 3"),
        ("name: something else".to_owned(), "no `openapi: 3.x`"),
        ("openapi: 3.0.0\npaths: {}".to_owned(), "no `paths`"),
        (format!("a0: &a0 x\n{aliases}"), "invalid YAML"),
    ] {
        import_description(&env, contents).assert_exit_code(2).assert_stderr_contains(message);
    }
    std::fs::File::create(env.project.join("api.spec")).unwrap().set_len((64 << 20) + 1).unwrap();
    env.run_muse(["connectors", "import", "api.spec"]).assert_exit_code(2).assert_stderr_contains("is larger than");
}

#[test]
fn a_built_in_kind_is_listed_and_its_file_works_as_a_kind_of_ones_own() {
    let env = TestEnvironment::new();
    env.run_muse(["connectors", "list"]).assert_success().assert_stdout_contains("https://api.stripe.com");
    env.run_muse(["connectors", "show", "strpe"]).assert_exit_code(2).assert_stderr_contains("did you mean `stripe`");
    env.write_file("copy.toml", env.run_muse(["connectors", "show", "stripe"]).assert_success().stdout);
    env.apply_config("[connectors.pay]\nkind = 'file:copy.toml'");
    env.run_muse(["explain", "POST", "https://api.stripe.com/v1/ephemeral_keys"]).assert_stdout_contains("credential");
    let published = std::fs::read_to_string(get_repository_root().join("schema/kind.schema.json"));
    assert!(env.run_muse(["connectors", "schema"]).stdout == published.unwrap(), "run `just generate`");
}
