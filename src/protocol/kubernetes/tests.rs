use crate::pattern::Pattern;
use crate::protocol::tests::{JSON, with_request};
use crate::protocol::{Operation, classify_request};

const TABLE: &str = "[connectors.kubernetes]\nbase_url = 'https://cluster.example.com'";
const WEBSOCKET: &str = "upgrade: websocket";

fn classify_head(head: &str, body: &[u8]) -> Vec<Operation> {
    with_request(TABLE, &head.replacen(' ', " https://cluster.example.com", 1), body, classify_request)
}

fn summarize_head(head: &str) -> String {
    let summarize_operation = |operation: &Operation| match operation {
        Operation { forbidden: Some(_), .. } => "forbidden".to_owned(),
        Operation { mints: true, .. } => format!("mints {}", operation.label()),
        _ => format!("{} {}", operation.class.as_str(), operation.label()),
    };
    classify_head(head, b"").iter().map(summarize_operation).collect::<Vec<_>>().join(", ")
}

/// Whether `rule` matches as an `allow` rule, and as a `deny` rule.
fn match_rule(rule: &str, head: &str, body: &[u8]) -> (bool, bool) {
    let (rule, operations) = (rule.parse::<Pattern>().unwrap(), classify_head(head, body));
    let subject = operations[0].subject();
    (rule.matches_all_forms(&subject), rule.matches_any_form(&subject))
}

#[test]
fn a_request_is_named_by_its_verb_and_resource() {
    for (head, expected) in [
        ("GET /api/v1/pods?watch=false", "read list:pods"),
        ("GET /api/v1/pods?watch=1", "read watch:pods"),
        ("GET /api/v1/watch/namespaces/dev/pods/web", "read watch:pods"),
        ("GET /api/v1/namespaces/dev/status", "read get:namespaces/status"),
        ("GET /api/v1/namespaces/secrets", "read get:namespaces"),
        ("GET /apis/example.com/v1/secrets", "read list:secrets"),
        ("GET /apis/apps/v1", "read GET /apis/apps/v1"),
        ("GET /debug/pprof/heap", "write GET /debug/pprof/heap"),
        ("GET /clusters/a/api/v1/secrets", "write GET /clusters/a/api/v1/secrets"),
        ("GET /api/v1/namespaces/dev/pods/web/exec", "write create:pods/exec"),
        ("GET /api/v1/nodes/a/proxy/pods", "write get:nodes/proxy"),
        ("GET /apis/example.com/v1/machines/a/console", "write get:machines/console"),
        ("DELETE /api/v1/namespaces/dev/pods/", "write deletecollection:pods"),
        ("PATCH /api/v1/nodes/a\ncontent-type: application/merge-patch+json", "write patch:nodes"),
        ("PATCH /api/v1/nodes/a\ncontent-type: application/apply-patch+yaml", "write patch:nodes, write create:nodes"),
        ("POST /apis/example.com/v1/selfsubjectreviews", "write create:selfsubjectreviews"),
        (&format!("GET /api/v1/nodes/a/proxy/exec/dev/web/app\n{WEBSOCKET}"), "write create:nodes/proxy"),
        (&format!("GET /api/v1/namespaces/dev/pods/web/log\n{WEBSOCKET}"), "read get:pods/log"),
    ] {
        assert_eq!(summarize_head(head), expected, "{head}");
    }
}

#[test]
fn no_spelling_of_a_secret_path_is_a_read() {
    for (path, expected) in [
        ("/api/v1/%73ecrets", "mints list:secrets"),
        ("/api/v1/Secrets", "mints list:Secrets"),
        ("/api/v1/watch/secrets", "mints watch:secrets"),
        ("/api/v1%2Fsecrets", "mints list:secrets"),
        ("/api/v1/namespaces/dev%2Fsecrets", "mints list:secrets"),
        ("/api/v1/%2573ecrets", "forbidden"),
        ("/api/v1/secrets;a", "forbidden"),
        ("/api/v1/secrets%20", "forbidden"),
        ("/api/v1/proxy/namespaces/dev/pods/web", "forbidden"),
    ] {
        assert_eq!(summarize_head(&format!("GET {path}")), expected, "{path}");
    }
}

#[test]
fn another_identity_is_forbidden() {
    for header in [
        "impersonate-user: admin",
        "impersonate-extra-scopes: all",
        "sec-websocket-protocol: v5.channel.k8s.io, base64url.bearer.authorization.k8s.io.YQ",
    ] {
        assert_eq!(summarize_head(&format!("GET /version\n{header}")), "forbidden");
    }
}

#[test]
fn a_collection_meets_every_deny_condition_and_no_allow_condition() {
    let long_query = format!("GET /api/v1/pods?fieldSelector=metadata.name%3Dweb{}", "&".repeat(64));
    for (rule, head, expected) in [
        ("list:* namespace=dev", "GET /api/v1/namespaces/dev/pods?namespace=prod", (true, true)),
        ("list:* namespace=dev", "GET /api/v1/namespaces/prod/pods?namespace=dev", (false, false)),
        ("list:* namespace=dev", "GET /api/v1/pods", (false, true)),
        ("list:* namespace=dev", "GET /api/v1/nodes", (false, false)),
        ("delete:* namespace=dev", "DELETE /api/v1/namespaces/dev", (true, true)),
        ("create:* namespace=dev", "POST /api/v1/namespaces", (false, true)),
        ("list:* group=apps", "GET /apis/apps/v1/deployments", (true, true)),
        ("list:* name=web", "GET /api/v1/pods", (false, true)),
        ("list:* name=web", "GET /api/v1/pods?fieldSelector=metadata.name%3Dweb", (true, true)),
        ("list:* name=web", "GET /api/v1/pods?fieldSelector=&fieldSelector=metadata.name%3Dweb", (false, true)),
        ("list:* name=web*", "GET /api/v1/pods?fieldSelector=metadata.name%3Dweb;", (false, true)),
        ("list:* name=web", &long_query, (false, true)),
    ] {
        assert_eq!(match_rule(rule, head, b""), expected, "{rule} for {head}");
    }
}

#[test]
fn the_name_of_a_created_object_is_read_from_the_body() {
    let protobuf = "content-type: application/vnd.kubernetes.protobuf";
    for (header, body, expected) in [
        (JSON, &br#"{"metadata":{"name":"web"}}"#[..], (true, true)),
        (JSON, br#"{"metadata":{"name":"db"},"name":"web"}"#, (false, false)),
        (JSON, br#"{"metadata":{"name":"web","name":"db"}}"#, (false, true)),
        (JSON, br#"{"metadata":{"Name":"web","generateName":"db"}}"#, (false, true)),
        ("content-type: application/yaml", b"metadata: {name: web}", (false, true)),
        (protobuf, b"k8s\0\x12\x09\x0a\x07\x0a\x03web\x38\x00", (true, true)),
        (protobuf, b"k8s\0\x12\x0b\x0a\x09\x0a\x03web\x0a\x02db", (false, true)),
        (protobuf, b"k8s\0\x12\x7f\x0a\x05\x0a\x03web", (false, true)),
    ] {
        let head = format!("POST /api/v1/namespaces/dev/pods\n{header}");
        assert_eq!(match_rule("create:pods name=web", &head, body), expected, "{}", body.escape_ascii());
    }
}
