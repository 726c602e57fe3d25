//! Bodies that are too large, too deep or too many to judge. Each has a twin within the limit that passes.

use std::io::Write;

use super::*;

const FORM: &str = "Content-Type: application/x-www-form-urlencoded\r\n";
const MULTIPART: &str = "Content-Type: multipart/form-data; boundary=B\r\n";
const NOT_UNDERSTOOD: &str = "could not be understood";

/// An agent with one connector, and the service behind it.
struct Judged {
    agent: Agent,
    server: MockServer,
    env: TestEnvironment,
}

impl Judged {
    fn new(kind: &str, rules: &str) -> Self {
        Self::answering(kind, rules, |_| MockResponse::from_json(json!({ "ok": true })))
    }

    fn answering(kind: &str, rules: &str, handler: fn(&crate::support::RecordedRequest) -> MockResponse) -> Self {
        let server = MockServer::start_tls(handler);
        let hosts = ["api.example.com", "api.github.com", "github.com", "gmail.googleapis.com", "slack.com", STORAGE];
        let table = format!("[connectors.api]\nkind = '{kind}'\ncredential = 'env:API_TOKEN'\nenv = ['API_KEY']");
        let env = TestEnvironment::with_config(&format!("{table}\n{rules}\n{}", server.build_network_table(&hosts)));
        Self { agent: Agent::start(&env), server, env }
    }

    #[track_caller]
    fn passes(&self, line: &str, headers: &str, body: impl AsRef<[u8]>) {
        self.agent.send_request(line, headers, body).assert_matches(200, "\"ok\":true");
    }

    #[track_caller]
    fn refuses(&self, line: &str, headers: &str, body: impl AsRef<[u8]>, reason: &str) {
        let sent = self.server.list_requests().len();
        let (answer, shown) = (self.agent.send_request(line, headers, &body), String::from_utf8_lossy(body.as_ref()));
        // git is refused in its own terms, with status 200.
        assert!(
            answer.body.contains(reason) && self.server.list_requests().len() == sent,
            "{shown:.200}\n{:.600}",
            answer.body
        );
    }
}

/// Limit: a body that is read to evaluate it
/// Limit: fields in a body; parts in a multipart or batch
/// Limit: headers of a part; of a call in a batch
#[test]
fn a_body_that_is_not_read_whole_meets_every_deny() {
    let rules = "base_url = 'https://api.example.com'\nwrite = 'allow'\ndeny = ['POST /** to=boss']";
    let (api, url) = (Judged::new("http", rules), "https://api.example.com/");
    let line = &format!("POST {url}");
    let sized = |bytes: usize| format!("a={}", "a".repeat(bytes - 2));
    let object =
        |count: usize| format!("{{{}\"a\":1}}", concat_numbered(count - 1, |number| format!("\"{number}\":1,")));
    let part = |headers| format!("--B\r\nContent-Disposition: form-data; name=a\r\n{headers}\r\n1\r\n");
    let parts =
        |count, headers| part(concat_numbered(headers, |number| format!("X-{number}: a\r\n"))).repeat(count) + "--B--";
    for (format, within, beyond) in [
        (FORM, sized(4 << 20), vec![sized((4 << 20) + 1)]),
        (FORM, "a&".repeat(10_000), vec!["a&".repeat(10_001), "a&".repeat(2 << 20), ";a".repeat(2 << 20)]),
        (JSON, object(10_000), vec![object(10_001), object(350_000), format!("{{\"a\":{}", "[".repeat(4_000_000))]),
        (MULTIPART, parts(1000, 15), vec![parts(1001, 0), parts(80_000, 0), parts(1, 16), parts(1, 300_000)]),
    ] {
        api.passes(line, format, within);
        beyond.iter().for_each(|body| api.refuses(line, format, body, "to=boss"));
    }
    api.agent.send_unbounded_request(line, FORM, "a=", "a").assert_matches(403, "to=boss");
    api.env.write_file("long", sized(5 << 20));
    let explained = api.env.run_muse(["explain", "--json", "POST", url, "-H", FORM.trim_end(), "-d", "@long"]);
    assert_eq!(explained.assert_success().parse_json()["verdict"], "deny");
}

/// Limit: a body that is read to evaluate it
/// Limit: fields in a body; parts in a multipart or batch
/// Limit: headers of a part; of a call in a batch
/// Limit: a batch's own query
#[test]
fn a_batch_that_is_too_large_is_refused() {
    let gmail = Judged::new("gmail", "");
    let (line, format) = ("POST https://gmail.googleapis.com/batch", "Content-Type: multipart/mixed; boundary=B\r\n");
    let call = "--B\r\nContent-Type: application/http\r\n\r\nGET /gmail/v1/users/me/labels\r\n";
    let batch = |calls, headers| format!("{call}{}\r\n", "X-Many: a\r\n".repeat(headers)).repeat(calls) + "--B--";
    gmail.passes(&format!("{line}?{}", "a".repeat(1024)), format, batch(1000, 64));
    gmail.refuses(&format!("{line}?{}", "a".repeat(1025)), format, batch(1, 0), "can't be read");
    for body in [batch(1001, 0), batch(50_000, 0), batch(1, 65), batch(1, 350_000)] {
        gmail.refuses(line, format, body, "can't be read");
    }
    gmail.agent.send_unbounded_request(line, format, call, "a").assert_matches(403, "can't be read");
}

/// Limit: GraphQL depth; tokens; root fields; calls in a batch; members of a variable
#[test]
fn graphql_that_is_too_large_or_too_deep_is_not_understood() {
    let (github, line) = (Judged::new("github", "deny = ['graphql:deleteRef']"), "POST https://api.github.com/graphql");
    let query = |text: String| format!(r#"{{"query":"{text}"}}"#);
    let deep = |depth| query("{a".repeat(depth) + &"}".repeat(depth));
    let long = |fields| query(format!("{{a{{{}}}}}", "a ".repeat(fields)));
    let wide = |fields| query(format!("{{{}}}", "a ".repeat(fields)));
    let batch = |calls: usize| format!("[{}]", vec![wide(1); calls].join(","));
    let variable = |members: usize| {
        let members = concat_numbered(members, |number| format!(",\"{number}\":1"));
        format!(r#"{{"query":"{{a}}","variables":{{"v":{{{}}}}}}}"#, &members[1..])
    };
    for (within, beyond) in [
        (deep(99), [deep(102), deep(1_000_000)]),
        (long(99_000), [long(101_000), long(2_000_000)]),
        (wide(1000), [wide(1001), wide(90_000)]),
        (batch(100), [batch(101), format!("[{}0]", "0,".repeat(2_000_000))]),
        (variable(64), [variable(65), variable(300_000)]),
    ] {
        github.passes(line, JSON, within);
        beyond.iter().for_each(|body| github.refuses(line, JSON, body, NOT_UNDERSTOOD));
    }
    github.refuses(line, JSON, query(format!("{{a(b:{})}}", "[".repeat(1_000_000))), NOT_UNDERSTOOD);
    github.agent.send_unbounded_request(line, JSON, "{\"query\":\"{a}", " ").assert_matches(403, NOT_UNDERSTOOD);
}

/// Limit: GraphQL arguments that conditions see
#[test]
fn graphql_arguments_past_the_limits_satisfy_no_allow() {
    let github = Judged::new("github", "write = 'deny'\nallow = ['graphql:addStar id=mine*']");
    let line = "POST https://api.github.com/graphql";
    let mutation = |fields: usize, arguments: usize, bytes: usize| {
        let field = format!("addStar(id:$id {})", concat_numbered(arguments - 1, |number| format!("a{number}:$id ")));
        let query = format!("mutation($id:ID){{{}}}", field.repeat(fields));
        json!({ "query": query, "variables": { "id": format!("mine{}", "a".repeat(bytes - 4)) } }).to_string()
    };
    github.passes(line, JSON, mutation(100, 64, 4096));
    for body in [mutation(101, 1, 4), mutation(1, 65, 4), mutation(1, 1, 4097), mutation(1000, 30, 3_000_000)] {
        github.refuses(line, JSON, body, "denied");
    }
    github.refuses(line, JSON, format!("[{}]", vec![mutation(16, 64, 4096); 62].join(",")), "denied");
}

/// Limit: GraphQL depth; tokens; root fields; calls in a batch; members of a variable
#[test]
fn padding_a_variable_hides_no_member_from_a_deny() {
    let github = Judged::new("github", "write = 'allow'\ndeny = ['graphql:addComment subjectId=private']");
    let line = "POST https://api.github.com/graphql";
    let mutation = |subject: &str, padding: &str| {
        let query = r#""query":"mutation($in: I) { addComment(input: $in) { id } }""#;
        format!(r#"{{{query},"variables":{{"in":{{{padding}"subjectId":"{subject}"}}}}}}"#)
    };
    github.passes(line, JSON, mutation("public", ""));
    for padding in
        [String::new(), r#""body":"a","#.repeat(100), r#""body":"a","#.repeat(10_001), r#""\ud800":1,"#.into()]
    {
        github.refuses(line, JSON, mutation("private", &padding), "denied");
    }
}

fn push(references: impl IntoIterator<Item = String>) -> String {
    let command = |reference| format!("{0} {0} {reference}\n", "1".repeat(40));
    let packet = |line: String| format!("{:04x}{line}", line.len() + 4);
    references.into_iter().map(command).map(packet).collect()
}

const PUSH: &str = "POST https://github.com/acme/app.git/git-receive-pack";
const LFS: &str = "POST https://github.com/acme/app.git/info/lfs/objects/batch";

/// Limit: a push's commands; an LFS batch
/// Limit: a repository's or a ref's name
#[test]
fn a_push_or_an_lfs_batch_that_is_too_large_is_not_understood() {
    let github = Judged::new("github", "write = 'allow'\ndeny = ['push:acme/app:refs/heads/main']");
    let tags = |count| push((0..count).map(|number| format!("refs/tags/v{number}"))) + "0000";
    let named = |bytes: usize| push([format!("refs/{}", "a".repeat(bytes - 5))]) + "0000";
    github.passes(PUSH, "", tags(10_000));
    github.passes(PUSH, "", named(512));
    for body in [tags(10_500), named(513), named(60_000)] {
        github.refuses(PUSH, "", body, NOT_UNDERSTOOD);
    }
    github.refuses(&PUSH.replace("app", &"a".repeat(30_000)), "", tags(10_000), NOT_UNDERSTOOD);
    let command = push(["refs/tags/a".into()]);
    assert!(github.agent.send_unbounded_request(PUSH, "", &command, &command).body.contains(NOT_UNDERSTOOD));
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    (0..300).for_each(|_| bomb.write_all(command.repeat(10_000).as_bytes()).unwrap());
    github.refuses(PUSH, "Content-Encoding: gzip\r\n", bomb.finish().unwrap(), NOT_UNDERSTOOD);

    let batch = |count| json!({ "operation": "download", "objects": vec![json!({ "oid": "1".repeat(64) }); count] });
    github.passes(LFS, JSON, batch(10_000).to_string());
    github.refuses(LFS, JSON, batch(15_000).to_string(), NOT_UNDERSTOOD);
    github
        .agent
        .send_unbounded_request(LFS, JSON, r#"{"operation":"download"}"#, " ")
        .assert_matches(403, NOT_UNDERSTOOD);
}

/// Limit: operations in one request; an operation's name
#[test]
fn a_request_of_very_many_operations_is_approved_only_by_itself() {
    let github = Judged::new("github", "");
    let tags = push((0..10_000).map(|number| format!("refs/tags/v{number}"))) + "0000";
    let long = format!("POST https://api.github.com/{}", "a".repeat(30_000));
    for (line, body) in [(PUSH, &*tags), (&long, "{}")] {
        github.refuses(line, "", body, "muse approve");
        let waiting = github.env.run_muse(["approvals", "--json"]).assert_success().parse_json();
        assert!(waiting["operations"].to_string().len() < 10_000);
        let id = waiting["id"].as_str().unwrap();
        github
            .env
            .run_muse(["approve", id, "--ttl", "1h"])
            .assert_exit_code(1)
            .assert_stderr_contains("approves this one request");
        github.env.run_muse(["approve", id]).assert_success();
        github.passes(line, "", body);
    }
}

const STORAGE: &str = "github-cloud.s3.amazonaws.com";

/// Limit: a response that hands out URLs
/// Limit: URLs and uploads handed out in a session
#[test]
fn only_so_many_urls_are_handed_out() {
    let github = Judged::answering("github", "", |request| {
        let object = |number| json!({ "actions": { "download": { "href": format!("https://{STORAGE}/{number}") } } });
        let count = request.get_header("x-count").parse().unwrap_or(0);
        MockResponse::from_json(json!({ "ok": true, "objects": Vec::from_iter((0..count).map(object)) }))
    });
    let ask = |count| github.agent.send_request(LFS, &format!("X-Count: {count}\r\n"), r#"{"operation":"download"}"#);
    ask(60_000).assert_matches(502, "over 4 MiB");
    ask(50_000).assert_matches(200, "objects");
    github.passes(&format!("GET https://{STORAGE}/{}", 50_000 - 4096), "", "");
    github.refuses(&format!("GET https://{STORAGE}/{}", 50_000 - 4097), "", "", "denied");
}

/// Limit: a response that hands out URLs
#[test]
fn an_endless_reply_that_would_hand_out_urls_is_given_up() {
    let head = format!("HTTP/1.1 200 OK\r\n{CHUNKED}\r\n");
    let address =
        start_raw_server(move |_, mut socket| write_until_closed(&mut socket, &head, &encode_chunk(&" ".repeat(100))));
    let table = "[connectors.slack]\ncredential = 'env:API_TOKEN'\nwrite = 'allow'";
    let env = TestEnvironment::with_config(&format!("{table}\nbase_url = 'http://{address}'"));
    env.run_muse(["run", "slack", "POST", "files.getUploadURLExternal"])
        .assert_exit_code(1)
        .assert_stderr_contains("over 4 MiB");
}

/// Limit: files in one Slack completion
/// Limit: a body that is read to evaluate it
#[test]
fn a_slack_call_that_is_too_large_is_not_let_through() {
    let slack = Judged::answering("slack", "allow = ['files.getUploadURLExternal', 'chat.postMessage']", |request| {
        let url = "https://files.slack.com/upload/v1/a";
        MockResponse::from_json(json!({ "ok": true, "upload_url": url, "file_id": request.get_header("x-file") }))
    });
    let method = |name| format!("POST https://slack.com/api/{name}");
    (0..101).for_each(|id| slack.passes(&method("files.getUploadURLExternal"), &format!("X-File: {id}\r\n"), ""));
    let files = |count| json!({ "files": Vec::from_iter((0..count).map(|id: u32| json!({ "id": id.to_string() }))) });
    for count in [101, 200_000] {
        slack.refuses(&method("files.completeUploadExternal"), JSON, files(count).to_string(), "approval_needed");
    }
    slack.passes(&method("files.completeUploadExternal"), JSON, files(100).to_string());
    slack.agent.send_unbounded_request(&method("chat.postMessage"), FORM, "text=", "a").assert_matches(403, "4 MiB");
}
