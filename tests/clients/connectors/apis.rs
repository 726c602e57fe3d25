//! Notion, Firecrawl, Brave, Anthropic and OpenAI.

use super::{Service, build_connector_table, install_sdks};
use crate::support::fixtures::connectors::apis::*;
use crate::support::server::issue_certificate;
use crate::support::{BackgroundProcess, MockServer, TOKEN, TestEnvironment};

#[test]
fn notion_searches_and_comments_but_creates_no_page() {
    let notion = Service::new(
        &build_connector_table("notion", "allow = ['POST /v1/comments']"),
        &["api.notion.com"],
        handle_request,
    );
    notion.run_python(
        "from notion_client import Client
notion = Client(auth=os.environ['NOTION_TOKEN'])
notion.search(query='plans')
refused(lambda: notion.pages.create(parent={}))
notion.comments.create(parent={})",
    );
    notion.env.run_muse(["run", "notion", "users/me"]).assert_success();
    assert_eq!(notion.list_request_lines(), ["POST /v1/search", "POST /v1/comments", "GET /v1/users/me"]);
    notion.assert_all_bearer();
    notion.assert_all_carried("notion-version", "2025-09-03");
}

const FIRECRAWL: &str = "
page = 'https://example.com'
firecrawl.scrape(page)
firecrawl.map(page)
refused(lambda: firecrawl.scrape(page, actions=[{'type': 'click', 'selector': '#buy'}]))
refused(lambda: firecrawl.start_batch_scrape([page]))
firecrawl.start_crawl(page)
";

#[test]
fn firecrawl_scrapes_but_does_not_act() {
    let firecrawl = Service::new(
        &build_connector_table("firecrawl", "allow = ['POST /v2/crawl']"),
        &["api.firecrawl.dev"],
        handle_request,
    );
    firecrawl.run_python(&format!("from firecrawl import Firecrawl\nfirecrawl = Firecrawl(){FIRECRAWL}"));
    assert_eq!(firecrawl.list_request_lines(), ["POST /v2/scrape", "POST /v2/map", "POST /v2/crawl"]);
    firecrawl.assert_all_bearer();
}

#[test]
fn a_self_hosted_firecrawl_key_never_reaches_the_cloud() {
    let own = MockServer::start_plain(handle_request);
    let rules = format!("base_url = 'http://{}'\nallow = ['POST /v2/crawl']", own.address);
    let cloud = Service::new(&build_connector_table("firecrawl", &rules), &["api.firecrawl.dev"], handle_request);
    cloud
        .run_python(&format!(
            "import requests
from firecrawl import Firecrawl
firecrawl = Firecrawl(api_url=os.environ['FIRECRAWL_API_URL']){FIRECRAWL}
refused(requests.get(os.environ['FIRECRAWL_API_URL'] + '/admin/key/queues').raise_for_status)
try:
    Firecrawl(max_retries=1).scrape(page)
except Exception:
    print('stopped')"
        ))
        .assert_stdout_contains("stopped");
    assert!(cloud.list_request_lines().is_empty());
    let carried: Vec<_> =
        own.list_requests().iter().map(|request| request.get_header("authorization").to_owned()).collect();
    assert_eq!(carried, vec![format!("Bearer {TOKEN}"); 3]);
}

const ANTHROPIC: &str = "import anthropic
claude = anthropic.Anthropic()
question = dict(model='m', max_tokens=1, messages=[{'role': 'user', 'content': 'hi'}])
claude.messages.create(**question)
assert [event.type for event in claude.messages.create(stream=True, **question)] == ['message_stop']
refused(lambda: claude.files.delete('1'))
claude.files.upload(file=('a.txt', b'text'))
";

#[test]
fn anthropic_infers_with_an_api_key_in_either_header() {
    let anthropic = Service::new(
        &build_connector_table("anthropic", "allow = ['POST /files']"),
        &["api.anthropic.com"],
        handle_request,
    );
    anthropic.run_python(ANTHROPIC);
    anthropic.run_shell(r#"curl -fsS -H "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com/v1/models"#);
    assert_eq!(
        anthropic.list_request_lines(),
        ["POST /v1/messages", "POST /v1/messages", "POST /v1/files", "GET /v1/models"]
    );
    anthropic.assert_all_carried("x-api-key", TOKEN);
}

#[test]
fn anthropics_oauth_token_goes_as_a_bearer_with_its_flag() {
    const OAUTH: &str = "sk-ant-oat01-6e2a9c4f1b7d3058";
    let tables = "[connectors.anthropic]\ncredential = 'env:OTHER'\nallow = ['POST /files']";
    let anthropic = Service::with_secrets(tables, &["api.anthropic.com"], &[("OTHER", OAUTH)], handle_request);
    anthropic.run_python(&format!("assert 'ANTHROPIC_API_KEY' not in os.environ\n{ANTHROPIC}"));
    anthropic.assert_all_carried("authorization", &format!("Bearer {OAUTH}"));
    let requests = anthropic.server.list_requests();
    assert!(
        requests
            .iter()
            .all(|it| it.get_header("anthropic-beta").contains("oauth-") && it.get_header("x-api-key").is_empty())
    );
}

#[test]
fn openai_infers_and_streams_but_mints_nothing() {
    let rules = "write = 'allow'\nask = ['DELETE /**']";
    let openai = Service::new(&build_connector_table("openai", rules), &["api.openai.com"], handle_request);
    openai.run_python(
        "import openai
client = openai.OpenAI()
client.responses.create(model='m', input='hi')
assert len(list(client.chat.completions.create(model='m', messages=[], stream=True))) == 1
refused(lambda: client.files.delete('1'))
refused(client.realtime.client_secrets.create)
client.files.create(file=('a.txt', b'text'), purpose='batch')",
    );
    assert_eq!(openai.list_request_lines(), ["POST /v1/responses", "POST /v1/chat/completions", "POST /v1/files"]);
    openai.assert_all_bearer();
}

#[test]
fn openais_realtime_socket_is_a_read() {
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN).add_to_path(&install_sdks());
    let (certificate, key) = issue_certificate("api.openai.com");
    env.write_file("server.pem", certificate.pem() + &key.serialize_pem());
    let serve = "import json, os, ssl
from websockets.sync.server import serve
def answer(socket):
    is_real = socket.request.headers['Authorization'] == 'Bearer ' + os.environ['API_TOKEN']
    socket.send(json.dumps({'type': 'session.created', 'event_id': f'real={is_real}'}))
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain('server.pem')
with serve(answer, '127.0.0.1', 0, ssl=tls) as server:
    print(server.socket.getsockname()[1], flush=True)
    server.serve_forever()";
    let (_server, port) = BackgroundProcess::start(env.build_command("python").args(["-c", serve]));
    let network = format!("[network]\nca_file = 'ca.pem'\nresolve = {{ 'api.openai.com' = '127.0.0.1:{port}' }}");
    env.apply_config(&build_connector_table(
        "openai",
        &format!("write = 'deny'\n[exec]\nreadable = [{:?}]\n{network}", crate::support::get_tools_directory()),
    ));
    let connect = "import openai
with openai.OpenAI().realtime.connect(model='m') as connection:
    print(connection.recv().event_id)";
    env.run_muse(["exec", "--", "python", "-c", connect]).assert_success().assert_stdout_contains("real=True");
}
