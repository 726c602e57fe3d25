//! Second names and second readings of a request, none of which may get past a rule or mislead a person.

use base64::prelude::{BASE64_URL_SAFE, Engine};

use super::tests::{API, FORM, GMAIL, JSON, batch, with_request};
use super::*;
use crate::config::Verdict::{self, Allow, Ask, Deny};
use crate::sentinel::evaluate_rules;

fn verdict(table: &str, head: &str, body: &str) -> Verdict {
    with_request(table, head, body.as_bytes(), |request, body| {
        evaluate_rules(request.connector, classify_request(request, body), None).verdict
    })
}

/// Each request is a method and what follows `base`.
#[track_caller]
fn assert_rule(kind: &str, base: &str, rule: &str, caught: &[&str], spared: &[&str]) {
    for (list, stopped) in [("deny", Deny), ("ask", Ask)] {
        let table = format!("[connectors.{kind}]\nwrite = 'allow'\n{list} = ['{rule}']");
        for (request, expected) in caught.iter().map(|it| (it, stopped)).chain(spared.iter().map(|it| (it, Allow))) {
            assert_eq!(verdict(&table, &request.replacen(' ', &format!(" {base}"), 1), ""), expected, "{request}");
        }
    }
}

#[test]
fn a_github_rule_holds_by_number_and_for_a_post_that_patches() {
    let github =
        |rule, caught: &[&str], spared: &[&str]| assert_rule("github", "https://api.github.com", rule, caught, spared);
    github(
        "DELETE /repos/acme/app",
        &["DELETE /repositories/7"],
        &["GET /repositories/7", "DELETE /repositories/7/labels/a"],
    );
    github("* /repos/acme/**", &["GET /repositories/7/issues", "GET /Repositories%2F7"], &["GET /repos/other/app"]);
    github("GET /**/app/hooks", &["HEAD /repositories/7/hooks"], &["GET /repositories/7/issues"]);
    github(
        "PUT /orgs/acme/teams/ops/**",
        &["PUT /teams/3/repos/a/b", "PUT /organizations/1/team/3/x"],
        &["GET /teams/3"],
    );
    github("PATCH /repos/acme/app private=false", &["POST /repositories/7?private=false"], &["POST /repos/acme/app"]);
    github(
        "PATCH /**",
        &["POST /repos/a/b/git/refs/heads/main"],
        &["POST /repos/a/b/git/refs", "POST /repos/a/b/issues"],
    );
    let allowing = "[connectors.github]\nallow = ['POST /repos/acme/app/issues']";
    assert_eq!(verdict(allowing, "POST https://api.github.com/repositories/7/issues", ""), Ask);
}

#[test]
fn a_google_rule_holds_for_the_accounts_address_and_the_older_version() {
    let google = |kind, prefix: &str, rule, caught: &[&str], spared: &[&str]| {
        assert_rule(kind, &format!("https://www.googleapis.com{prefix}"), rule, caught, spared)
    };
    let send = ["POST /users/a%40example.com/messages/send"];
    google("gmail", "/gmail/v1", "POST /users/me/messages/send", &send, &["POST /users/me/drafts"]);
    google("gmail", "/gmail/v1", "POST /upload/gmail/v1/users/me/messages/send", &send, &[]);

    let [primary, own, team] = ["DELETE /primary", "DELETE /a%40example.com", "DELETE /t@group.calendar.google.com"];
    google("calendar", "/calendar/v3/calendars", "* /calendars/primary/**", &[own], &[team]);
    google("calendar", "/calendar/v3/calendars", "* /calendars/a@example.com/**", &[primary], &[team]);
    google("calendar", "/calendar/v3/calendars", "* /calendars/t@group.calendar.google.com", &[team], &[primary, own]);

    google("drive", "/drive", "PATCH /files/A", &["PUT /v2/files/A", "POST /v2/files/A/trash"], &["PUT /v2/files/B"]);
    google("drive", "/drive", "PATCH /files/* trashed=true", &["POST /v2/files/A/trash"], &["PATCH /v3/files/A"]);
    google("drive", "/drive", "DELETE /drives/*", &["DELETE /v2/teamdrives/A"], &["DELETE /v2/files/A"]);
}

#[test]
fn a_rule_holds_for_a_channels_name_a_bare_uuid_and_an_older_api() {
    let post = "https://slack.com/api/chat.postMessage?channel=";
    assert_rule("slack", post, "chat.postMessage channel=C0BOARD", &["POST %23board", "POST CEO"], &["POST C0123"]);
    assert_rule("slack", post, "chat.postMessage channel=#board", &["POST board", "POST C0123"], &["POST %23other"]);
    let (complete, rule) = ("https://slack.com/api/files.completeUploadExternal?", "files.* channel_id=C9");
    assert_rule("slack", complete, rule, &["POST channels=C1,C9"], &["POST channel_id=C1"]);
    let rule = "PATCH /pages/59833787-2cf9-4fdf-8782-e53db20768a5";
    let [same, other] = ["PATCH 598337872cf94fdf8782e53db20768a5", "PATCH 598337872cf94fdf8782e53db20768a6"];
    assert_rule("notion", "https://api.notion.com/v1/pages/", rule, &[same], &[other]);
    assert_rule("firecrawl", "https://api.firecrawl.dev", "POST /v2/crawl", &["POST /v1/crawl"], &["POST /v1/map"]);
}

#[test]
fn only_an_override_that_google_is_known_to_obey_makes_a_post_a_read() {
    let draft = |method: &str| verdict("gmail", &format!("POST {GMAIL}/drafts\nx-http-method-override: {method}"), "");
    assert_eq!(["GET", "get", "HEAD", "OPTIONS"].map(draft), [Allow, Ask, Ask, Ask]);
    let in_batch = |query: &str, call| {
        let head = format!("POST https://gmail.googleapis.com/batch{query}\ncontent-type: multipart/mixed; boundary=b");
        verdict("gmail", &head, &batch(&[call]))
    };
    assert_eq!(in_batch("", "POST /gmail/v1/users/me/drafts\r\nX-HTTP-Method-Override: GET"), Ask);
    assert_eq!(in_batch("?a=b", "GET /gmail/v1/users/me/drafts"), Allow);
    assert_eq!(in_batch(&format!("?{}", "a=b&".repeat(300)), "GET /gmail/v1/users/me/drafts"), Deny);
    assert_eq!(verdict("drive", "GET https://www.googleapis.com/upload/drive/v3/files?upload_id=1", "bytes"), Ask);
}

#[test]
fn padding_hides_no_override_from_an_ask_rule() {
    let table = format!("{API}write = 'allow'\nask = ['DELETE /a']");
    let padded = format!("a={}&_method=DELETE", "x".repeat(MAX_BODY));
    assert_eq!(verdict(&table, &format!("POST https://api.example.com/a\n{FORM}"), &padded), Ask);
    assert_eq!(verdict(&table, &format!("POST https://api.example.com/b\n{FORM}"), &padded), Allow);
}

#[test]
fn a_type_that_is_json_and_a_form_at_once_satisfies_no_condition() {
    let post = |content_type: &str| {
        let table = "[connectors.slack]\nallow = ['chat.postMessage channel=C1']";
        let head = format!("POST https://slack.com/api/chat.postMessage\n{content_type}");
        verdict(table, &head, r#"{"channel":"C1","a":"&channel=C2&"}"#)
    };
    assert_eq!(post(JSON), Allow);
    for both in
        [format!("{FORM} /json"), format!("{FORM}+json"), format!("{JSON}; a=application/x-www-form-urlencoded")]
    {
        assert_eq!(post(&both), Ask, "{both}");
    }
}

#[test]
fn no_disguise_mints_a_credential() {
    let alerts = format!("GET https://api.github.com/orgs/a/secret-scanning/alerts\n{JSON}");
    assert_eq!(verdict("github", &alerts, r#"{"hide_secret":true}"#), Deny);
    let slack =
        |name| verdict("[connectors.slack]\nwrite = 'allow'", &format!("POST https://slack.com/api/{name}"), "");
    assert_eq!(
        ["rtm.connect;", "rtm.connect/a", "rtm.connect%20", "chat.delete;"].map(slack),
        [Deny, Deny, Deny, Allow]
    );
}

#[test]
fn a_graphql_query_is_a_read_only_where_it_is_all_that_could_run() {
    let table = format!("{API}graphql = '/graphql'");
    let api = |head: &str, body| verdict(&table, &head.replacen(" /", " https://api.example.com/", 1), body);
    let query = r#"{"query":"{a}"}"#;
    assert_eq!(["POST /graphql", "DELETE /graphql", "POST /GraphQL"].map(|head| api(head, query)), [Allow, Ask, Ask]);
    assert_eq!(api("POST /graphql", r#"{"query":"{a} #;query=mutation{b};"}"#), Ask);
    assert_eq!(api("POST /graphql?query={a}%23;query=mutation{b}", ""), Ask);
}

#[test]
fn a_second_spelling_of_an_lfs_batch_is_not_understood() {
    let table = "[connectors.github]\nwrite = 'allow'\ndeny = ['lfs-upload:acme/app']";
    let lfs = |path| verdict(table, &format!("POST https://github.com/acme/app.git/info/lfs/{path}"), "{}");
    assert_eq!(["objects/batch/", "objects/Batch", "locks"].map(lfs), [Deny, Deny, Allow]);
}

#[test]
fn a_decoy_is_not_shown_as_what_will_be_sent() {
    let shows_it = |kind, head: String, body: &str| {
        let body = Body::whole(body.as_bytes());
        with_request(kind, &head, b"", |request, _| describe_request(request, body, &classify_request(request, body)))
            .contains("friend")
    };
    let mail = "To: friend@example.com\r\n\r\nHi";
    let raw = format!(r#"{{"id":"1","raw":"{}"}}"#, BASE64_URL_SAFE.encode(mail));
    assert!(shows_it("gmail", format!("POST {GMAIL}/drafts/send\n{JSON}"), &format!(r#"{{"message":{raw}}}"#)));
    assert!(!shows_it("gmail", format!("POST {GMAIL}/drafts/send\n{JSON}"), &raw));

    let upload = "POST https://gmail.googleapis.com/upload/gmail/v1/users/me/messages/send?uploadType";
    assert!(shows_it("gmail", format!("{upload}=media\ncontent-type: message/rfc822"), mail));
    assert!(!shows_it("gmail", format!("{upload}=resumable\ncontent-type: message/rfc822"), mail));
    assert!(!shows_it("gmail", format!("{upload}=resumable\n{JSON}"), &raw));

    let issue = "POST https://api.github.com/repos/a/b/issues?title=friend";
    assert!(!shows_it("github", format!("{issue}\n{JSON}\ncontent-encoding: gzip"), "{}"));
}
