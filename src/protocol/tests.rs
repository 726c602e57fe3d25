use std::io::Write;

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::catalog::Catalog;
use crate::connector::resolve_connectors;
use crate::pattern::Pattern;

pub(super) const JSON: &str = "content-type: application/json";
pub(super) const FORM: &str = "content-type: application/x-www-form-urlencoded";
pub(super) const API: &str = "[connectors.api]\nkind = 'http'\nbase_url = 'https://api.example.com'\n";
pub(super) const GMAIL: &str = "https://gmail.googleapis.com/gmail/v1/users/me";

/// `table` is a kind's name or a whole table. `head` is a request line, then a header on each line.
pub(super) fn with_request<T>(table: &str, head: &str, body: &[u8], use_it: impl FnOnce(&Request, Body) -> T) -> T {
    let table = if table.starts_with('[') { table.to_owned() } else { format!("[connectors.{table}]") };
    let connector = &resolve_connectors(&Catalog::load_built_in(), &toml::from_str(&table).unwrap()).unwrap()[0];
    let mut lines = head.lines();
    let (method, url) = lines.next().unwrap().split_once(' ').unwrap();
    let (method, url) = (method.parse().unwrap(), url.parse().unwrap());
    let pairs = lines.map(|line| line.split_once(": ").unwrap());
    let headers = pairs.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
    let (route, path) = connector.find_route(&url).unwrap();
    let request = Request { connector, route, method: &method, url: &url, path, headers: &headers };
    let limit = get_body_limit(&request);
    use_it(&request, Body { bytes: &body[..body.len().min(limit)], complete: body.len() <= limit })
}

fn summarize_operations(table: &str, head: &str, body: impl AsRef<[u8]>) -> String {
    let summary = |operation: &Operation| match operation {
        Operation { forbidden: Some(_), .. } => "forbidden".to_owned(),
        Operation { opaque: true, .. } => "opaque".to_owned(),
        Operation { mints: true, .. } => format!("mints {}", operation.label()),
        _ => format!("{} {}", operation.class.as_str(), operation.label()),
    };
    with_request(table, head, body.as_ref(), classify_request).iter().map(summary).collect::<Vec<_>>().join(", ")
}

#[test]
fn slack_is_judged_by_the_name_whatever_the_verb() {
    let slack =
        |verb: &str, name: &str| summarize_operations("slack", &format!("{verb} https://slack.com/api/{name}"), "");
    assert_eq!(slack("POST", "conversations.history"), "read conversations.history");
    assert_eq!(slack("GET", "dnd.setSnooze"), "write dnd.setSnooze");
    assert_eq!(slack("GET", "novel.list"), "write novel.list");
    assert_eq!(slack("GET", "OAuth.v2.access"), "mints OAuth.v2.access");
    for disguised in ["chat.delete;auth.test", "auth.test/chat.delete", "chat.delete%20", "chat.delete."] {
        assert_eq!(slack("POST", disguised), "opaque");
    }
}

#[test]
fn a_scrape_that_acts_is_a_write() {
    let scrape = |path: &str, kind: &str, body: &str| {
        summarize_operations("firecrawl", &format!("POST https://api.firecrawl.dev/v2/{path}\n{kind}"), body)
    };
    assert_eq!(scrape("scrape", JSON, r#"{"url":"x","actions":[],"headers":null}"#), "read POST /v2/scrape");
    assert_eq!(scrape("scrape", JSON, r#"{"formats":[{"schema":{"actions":1}}]}"#), "read POST /v2/scrape");
    assert_eq!(scrape("scrape", JSON, r#"{"\u0061ctions":[{}],"actions":[]}"#), "write POST /v2/scrape");
    assert_eq!(scrape("search", JSON, r#"{"scrapeOptions":{"actions":[{}]}}"#), "write POST /v2/search");
    assert_eq!(scrape("scrape", FORM, r#"{"a":"&actions[0][type]=click&"}"#), "write POST /v2/scrape");
    assert_eq!(scrape("scrape", JSON, "{"), "opaque");
    assert_eq!(scrape("scrape", JSON, &format!("{{}}{}", " ".repeat(MAX_BODY))), "opaque");
}

#[test]
fn a_websocket_is_a_write_unless_it_is_listed() {
    let socket =
        |table: &str, url: &str| summarize_operations(table, &format!("GET {url}\nupgrade: h2c, WebSocket"), "");
    assert_eq!(socket("openai", "https://api.openai.com/v1/realtime"), "read GET /realtime");
    assert_eq!(socket(API, "https://api.example.com/feed"), "write GET /feed");
    assert_eq!(socket(&format!("{API}reads = ['GET /feed']"), "https://api.example.com/feed"), "read GET /feed");
}

#[test]
fn secret_scanning_alerts_reveal_credentials_unless_they_are_hidden() {
    let alerts = |query: &str| {
        summarize_operations("github", &format!("GET https://api.github.com/orgs/a/secret-scanning/alerts{query}"), "")
    };
    assert!(alerts("").starts_with("mints"));
    assert!(alerts("?hide_secret=true").starts_with("read"));
    assert!(alerts("?hide_secret=true&hide_secret=false").starts_with("mints"));
}

#[test]
fn an_override_adds_the_method_that_it_names() {
    let guarded = format!("{API}deny = ['DELETE /**']");
    let api =
        |head: &str, body: &str| summarize_operations(&guarded, &head.replace(" /", " https://api.example.com/"), body);
    assert_eq!(api("POST /a\nx-http-method-override: GET", ""), "write POST /a, read GET /a");
    assert_eq!(api("GET /a\nx_http_method: delete", ""), "read GET /a, write DELETE /a");
    assert_eq!(api("GET /a?%24httpMethod=PUT", ""), "read GET /a, write PUT /a");
    assert_eq!(api("GET /a?_method=PUT&_method=GET", ""), "read GET /a, opaque");
    assert_eq!(api(&format!("POST /a\n{FORM}"), "_method=DELETE"), "write POST /a, write DELETE /a");
    assert_eq!(api(&format!("POST /a\n{JSON}"), r#"{"_method":"DELETE"}"#), "write POST /a, write DELETE /a");
    assert_eq!(api(&format!("POST /a\n{JSON}"), "[1, 2]"), "write POST /a");
    assert_eq!(api(&format!("POST /a\n{FORM}"), "\u{89}PNG\0"), "write POST /a");
    let padded = format!("a={}&_method=DELETE", "x".repeat(MAX_BODY));
    assert_eq!(api(&format!("POST /a\n{FORM}"), &padded), "write POST /a, opaque");
}

#[test]
fn google_reads_a_long_query_through_a_post_but_never_an_action() {
    let as_get =
        |url: &str| summarize_operations("gmail", &format!("POST {url}\nx-http-method-override: GET\n{FORM}"), "q=x");
    assert_eq!(as_get(&format!("{GMAIL}/messages")), "read GET /users/me/messages");
    let in_body = format!("POST {GMAIL}/messages/1\nx-http-method-override: GET\n{FORM}");
    assert!(summarize_operations("gmail", &in_body, "%24httpMethod=DELETE").ends_with("opaque"));
    assert!(as_get(&format!("{GMAIL}/messages/1/trash")).starts_with("write POST"));
    assert!(as_get("https://gmail.googleapis.com/upload/gmail/v1/users/me/messages").starts_with("write POST"));
}

fn graphql(body: serde_json::Value) -> String {
    summarize_operations("github", &format!("POST https://api.github.com/graphql\n{JSON}"), body.to_string())
}

#[test]
fn graphql_is_judged_by_the_fields_that_would_run() {
    let query = |text: &str| graphql(json!({ "query": text }));
    assert_eq!(query("{ viewer { login } } # mutation"), "read graphql:viewer");
    assert_eq!(query("mutation { addComment: deleteIssue { id } }"), "write graphql:deleteIssue");
    let spread = "mutation { ...A } fragment A on Mutation { ... { closeIssue { id } } ...A }";
    assert_eq!(query(spread), "write graphql:closeIssue");
    let two = "query A { viewer { id } } mutation B { addStar { id } }";
    assert_eq!(graphql(json!({ "query": two, "operationName": "A" })), "read graphql:viewer");
    assert_eq!(graphql(json!({ "query": two, "operationName": "B" })), "write graphql:addStar");
    assert_eq!(
        graphql(json!([{ "query": "{ a }" }, { "query": "mutation { b }" }])),
        "read graphql:a, write graphql:b"
    );
    let deep = "{ a ".repeat(100_000);
    for unclear in [two, "{", "mutation { ...Missing }", "{ a } #\rmutation { b }", "type A { b: C }", &deep] {
        assert_eq!(query(unclear), "opaque");
    }
    assert_eq!(graphql(json!({ "query": "{ a }", "documentId": "stored" })), "opaque");
}

#[test]
fn graphql_with_a_second_document_is_not_understood() {
    let post = |rest: &str, body: &str| {
        summarize_operations("github", &format!("POST https://api.github.com/graphql{rest}"), body)
    };
    assert_eq!(post("", r#"{"query":"{ a }"}"#), "read graphql:a");
    assert_eq!(post("", r#"{"query":"mutation { b }","query":"{ a }"}"#), "opaque");
    assert_eq!(post("?query=mutation%7Bb%7D", r#"{"query":"{ a }"}"#), "opaque");
    assert_eq!(post("", r#"{"query":"{ a } #&query=mutation{b}&"}"#), "opaque");
    assert_eq!(
        summarize_operations("github", "GET https://api.github.com/graphql?query=mutation%7Bb%7D", ""),
        "write graphql:b"
    );
}

#[test]
fn a_graphql_field_has_its_arguments_as_fields() {
    let document = r#"mutation($in: I) { a(input: {id: "1", n: 2 }) b(input: $in) }"#;
    let body = json!({ "query": document, "variables": { "in": { "id": "3" } } }).to_string();
    let fields = graphql::root_fields(body.as_bytes()).unwrap();
    let (a, b) = (&fields[0].arguments, &fields[1].arguments);
    assert_eq!([a.get("id"), a.get("n"), b.get("id")], [Some("1"), Some("2"), Some("3")]);
}

fn pkt(line: &str) -> String {
    format!("{:04x}{line}", line.len() + 4)
}

#[test]
fn a_push_is_judged_ref_by_ref() {
    let (id, zero) = ("a".repeat(40), "0".repeat(40));
    let head = "POST https://github.com/acme/app.git/git-receive-pack";
    let body = pkt(&format!("shallow {id}\n"))
        + &pkt(&format!("{zero} {id} refs/heads/é\0 report-status"))
        + &pkt(&format!("{id} {zero} refs/tags/v1\n"))
        + "0000PACK";
    let expected = "write push:acme/app:refs/heads/é, write delete:acme/app:refs/tags/v1";
    assert_eq!(summarize_operations("github", head, &body), expected);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(body.as_bytes()).unwrap();
    assert_eq!(
        summarize_operations("github", &format!("{head}\ncontent-encoding: gzip"), gzip.finish().unwrap()),
        expected
    );
    assert_eq!(summarize_operations("github", head, "0000"), "read fetch:acme/app");
    let odd_ref = pkt(&format!("{id} {id} refs/heads/agent/../main")) + "0000";
    for unclear in ["", "0001", "+000", &body[..60], &odd_ref, &(pkt("push-cert\0") + "0000")] {
        assert_eq!(summarize_operations("github", head, unclear), "opaque");
    }
    assert_eq!(summarize_operations("github", &head.replace(".git", ".git.git"), &body), "opaque");
}

#[test]
fn an_lfs_batch_is_judged_by_its_operation() {
    let lfs = |body: &str| {
        summarize_operations("github", "POST https://github.com/acme/app.git/info/lfs/objects/batch", body)
    };
    assert_eq!(lfs(r#"{"operation":"download"}"#), "read fetch:acme/app");
    assert_eq!(lfs(r#"{"operation":"upload"}"#), "write lfs-upload:acme/app");
    assert_eq!(lfs(r#"{"operation":"download","Operation":"upload"}"#), "opaque");
}

pub(super) fn batch(calls: &[&str]) -> String {
    let part = |call: &&str| format!("--b\r\nContent-Type: application/http\r\n\r\n{call}\r\n\r\n");
    calls.iter().map(part).collect::<String>() + "--b--\r\n"
}

#[test]
fn a_batch_is_judged_part_by_part_and_stays_in_its_api() {
    let head = "POST https://www.googleapis.com/batch/drive/v3\ncontent-type: multipart/mixed; boundary=b";
    let drive = |calls: &[&str]| summarize_operations("drive", head, batch(calls));
    let both = ["GET /drive/v3/files HTTP/1.1", "DELETE https://www.googleapis.com/drive/v3/files/1"];
    assert_eq!(drive(&both), "read GET /files, write DELETE /files/1");
    assert!(drive(&["GET /drive/v3/files/1\r\nX-HTTP-Method-Override: DELETE"]).ends_with("write DELETE /files/1"));
    for stray in [
        "GET /calendar/v3/colors",
        "GET /calendar/v3/../../drive/v3/files",
        "GET https://storage.googleapis.com/drive/v3/files",
        "GET /drive/v3/files\r\nHost: storage.googleapis.com",
        "GET /drive/v3/files?access_token=theirs",
        "POST /batch/drive/v3",
        "GET /drive/v3/files\r\n\r\n--b x\r\n\r\nDELETE /drive/v3/files/1",
    ] {
        assert_eq!(drive(&[both[0], stray]), "forbidden", "{stray}");
    }
    assert_eq!(
        summarize_operations("drive", &format!("{head}\nx-http-method-override: DELETE"), batch(&both[..1])),
        "forbidden"
    );
}

#[test]
fn a_condition_holds_only_where_every_reading_agrees() {
    let rule = "chat.postMessage channel=C1";
    let table = format!("[connectors.slack]\nallow = ['{rule}']");
    let rule: Pattern = rule.parse().unwrap();
    let verdicts = |query: &str, kind: &str, body: &str| {
        let head = format!("POST https://slack.com/api/chat.postMessage{query}\n{kind}");
        let operations = with_request(&table, &head, body.as_bytes(), classify_request);
        (rule.matches_all_forms(&operations[0].subject()), rule.matches_any_form(&operations[0].subject()))
    };
    let (yes, no, doubt) = ((true, true), (false, false), (false, true));
    let multipart = "content-type: multipart/form-data; boundary=\"b\"";
    let part =
        |rest: &str| format!("--b\r\nContent-Disposition: form-data; name=\"channel\"{rest}\r\n\r\nC1\r\n--b--\r\n");
    assert_eq!(verdicts("?channel=C1", JSON, ""), yes);
    assert_eq!(verdicts("", FORM, "text=a+b&channel=C%31"), yes);
    assert_eq!(verdicts("", FORM, r#"{"channel":"C1"}"#), yes);
    assert_eq!(verdicts("", JSON, r#"{"channel":"C1","blocks":[{"channel":"C2"}]}"#), yes);
    assert_eq!(verdicts("", multipart, &part("")), yes);
    assert_eq!(verdicts("", JSON, r#"{"channel":"C2"}"#), no);
    assert_eq!(verdicts("?channel=C1", JSON, r#"{"channel":"C2"}"#), doubt);
    assert_eq!(verdicts("", JSON, r#"{"channel":"C1","channel":"C1"}"#), doubt);
    assert_eq!(verdicts("", FORM, r#"{"channel":"C1","a":"&channel=C2&"}"#), doubt);
    assert_eq!(verdicts("", FORM, "channel=C1&a=b;channel=C2"), doubt);
    assert_eq!(verdicts("", multipart, &part("; filename=\"x\"")), doubt);
    assert_eq!(verdicts("?channel=C1", &format!("{JSON}\ncontent-encoding: gzip"), "{}"), doubt);
    assert_eq!(verdicts("?channel=C1", &format!("{JSON}; charset=utf-7"), "{}"), doubt);
}

#[test]
fn a_request_that_no_condition_concerns_is_not_buffered() {
    let table = format!("{API}allow = ['PUT /notes tag=a']");
    let limit = |path: &str| {
        with_request(&table, &format!("PUT https://api.example.com{path}"), b"", |it, _| get_body_limit(it))
    };
    assert_eq!((limit("/notes"), limit("/files")), (MAX_BODY, 0));
}

#[test]
fn descriptions_use_the_services_terms() {
    use base64::prelude::{BASE64_URL_SAFE, Engine};
    let described = |kind: &str, head: &str, body: &str| {
        let body = Body::whole(body.as_bytes());
        with_request(kind, head, b"", |request, _| describe_request(request, body, &classify_request(request, body)))
    };
    let post = "POST https://slack.com/api/chat.postMessage";
    assert_eq!(described("slack", post, "channel=C0123&text=hello"), "post to C0123: hello");
    assert_eq!(described("slack", post, "channel=C0123&channel=C9"), "chat.postMessage");
    let mail =
        "To: a@example.com\r\nTo: b@example.com\r\nBcc: c@example.org\r\nSubject: =?utf-8?q?Caf=C3=A9?=\r\n\r\nHi";
    let body = json!({ "raw": BASE64_URL_SAFE.encode(mail) }).to_string();
    let expected = "send mail to a@example.com, b@example.com, c@example.org: Café";
    assert_eq!(described("gmail", &format!("POST {GMAIL}/messages/send\n{JSON}"), &body), expected);
    let head = "POST https://gmail.googleapis.com/batch\ncontent-type: multipart/mixed; boundary=b";
    let send = format!("POST /gmail/v1/users/me/messages/send\r\n{JSON}\r\n\r\n{body}");
    assert_eq!(described("gmail", head, &batch(&["GET /gmail/v1/users/me/labels", &send])), expected);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(4), ..Default::default() })]

    #[test]
    fn damaged_bodies_never_panic_a_parser(at in 0..200usize, cut in 0..20usize, noise in "[-b\r\n:0-9 é\"{}]{0,6}") {
        let id = "a".repeat(40);
        let samples = [
            batch(&["GET /drive/v3/files HTTP/1.1\r\nAuthorization: x\r\n\r\n{}", "GET /"]),
            pkt(&format!("{id} {id} refs/heads/main\0 atomic")) + "0000",
            json!([{ "query": "mutation A($v: I) { a(b: {c: $v, d: \"e\"}) ...F } fragment F on M { g }" }]).to_string(),
        ];
        for mut bytes in samples.map(String::into_bytes) {
            let at = at % bytes.len();
            bytes.splice(at..(at + cut).min(bytes.len()), noise.bytes());
            let _ = (google_batch::parse_calls(&bytes, "b"), git::parse_commands(&bytes), graphql::root_fields(&bytes));
        }
    }
}
