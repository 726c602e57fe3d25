//! Notion, Firecrawl, Brave, Anthropic and OpenAI.

use super::{Service, build_connector_table};
use crate::support::fixtures::connectors::apis::*;
use crate::support::server::Transport;
use crate::support::{MockServer, TOKEN};

#[test]
fn firecrawl_runs_without_a_key_behind_a_prefix() {
    let own = MockServer::start("[::1]:0", Transport::Plain, handle_request);
    let tables = format!("[connectors.firecrawl]\nbase_url = 'http://{}/crawler/'", own.address);
    let env = Service::new(&tables, &[], handle_request).env;
    env.run_muse(["run", "firecrawl", "POST", "/v2/scrape", "-d", r#"{"url":"https://example.com"}"#]).assert_success();
    env.run_muse(["run", "firecrawl", "POST", "/v2/crawl", "-d", "{}"]).assert_exit_code(4);
    let [request] = &own.list_requests()[..] else { panic!("{:?}", own.list_requests()) };
    assert_eq!((request.get_path(), request.get_header("authorization")), ("/crawler/v2/scrape", ""));
}

#[test]
fn brave_gets_its_header_once_however_the_surrogate_came() {
    let brave = Service::new(&build_connector_table("brave", ""), &["api.search.brave.com"], handle_request);
    brave.run_shell(
        r#"search() { curl -fsS "$@" 'https://api.search.brave.com/res/v1/web/search?q=rust'; }
        search -H "Authorization: Bearer $BRAVE_API_KEY"
        search -H "X-Subscription-Token: $BRAVE_SEARCH_API_KEY" --json '{}'
        search -H "Authorization: Bearer $BRAVE_API_KEY" -H "X-Subscription-Token: $BRAVE_API_KEY""#,
    );
    assert_eq!(brave.list_request_lines().len(), 3);
    brave.assert_all_carried("x-subscription-token", TOKEN);
    assert!(brave.server.list_requests().iter().all(|request| !request.headers.contains_key("authorization")));
}
