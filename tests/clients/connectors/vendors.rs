//! Twelve more kinds, each with its vendor's unmodified Python SDK.

use serde_json::json;

use super::{Service, build_connector_table};
use crate::support::{MockResponse, TOKEN};
use crate::tools;

/// The kind, its host, the client, a read and a write.
const CASES: [[&str; 5]; 12] = [
    [
        "stripe",
        "api.stripe.com",
        "stripe.StripeClient(env['STRIPE_API_KEY'])",
        "it.v1.customers.retrieve('c')",
        "it.v1.refunds.create({'charge': 'c'})",
    ],
    [
        "groq",
        "api.groq.com",
        "groq.Groq()",
        "it.chat.completions.create(model='m', messages=[])",
        "it.chat.completions.create(model='groq/compound', messages=[])",
    ],
    [
        "cerebras",
        "api.cerebras.ai",
        "cerebras.cloud.sdk.Cerebras(warm_tcp_connection=False)",
        "it.models.list()",
        "it.chat.completions.create(model='m', messages=[], tools=[{'type': 'mcp'}])",
    ],
    ["tavily", "api.tavily.com", "tavily.TavilyClient()", "it.search('q')", "it.research('q')"],
    ["exa", "api.exa.ai", "exa_py.Exa()", "it.search('q')", "it.websets.delete('w')"],
    ["resend", "api.resend.com", "resend", "it.Domains.list()", "it.Emails.send({'to': 'a@example.com'})"],
    [
        "sendgrid",
        "api.sendgrid.com",
        "sendgrid.SendGridAPIClient()",
        "it.client.scopes.get()",
        "it.send({'subject': 's'})",
    ],
    [
        "twilio",
        "api.twilio.com",
        "twilio.rest.Client()",
        "it.messages('SM1').fetch()",
        "it.messages.create(to='+15550100')",
    ],
    [
        "gitlab",
        "gitlab.com",
        "gitlab.Gitlab(private_token=env['GITLAB_TOKEN'])",
        "it.projects.get('acme/app')",
        "it.projects.get('acme/app', lazy=True).variables.get('KEY')",
    ],
    [
        "deepl",
        "api.deepl.com",
        "deepl.DeepLClient(env['DEEPL_AUTH_KEY'], verify_ssl=env['SSL_CERT_FILE'])",
        "it.translate_text('a', target_lang='DE')",
        "it.delete_glossary('g')",
    ],
    [
        "hetzner",
        "api.hetzner.cloud",
        "hcloud.Client(env['HCLOUD_TOKEN'])",
        "it.request('GET', '/servers')",
        "it.servers.delete(hcloud.servers.Server(id=1))",
    ],
    [
        "pagerduty",
        "api.pagerduty.com",
        "pagerduty.RestApiV2Client(env['PAGERDUTY_TOKEN'])",
        "it.jget('/abilities')",
        "it.jpost('/incidents', json={})",
    ],
];

#[test]
fn each_sdk_reads_with_the_real_credential_and_its_write_is_denied() {
    let python = tools::install_python_packages(&[
        "cerebras-cloud-sdk==2.0.0",
        "deepl==2.1.0",
        "exa-py==2.31.0",
        "groq==1.7.0",
        "hcloud==2.27.0",
        "pagerduty==7.2.0",
        "python-gitlab==9.1.0",
        "resend==2.63.1",
        "sendgrid==6.12.5",
        "stripe==17.2.0",
        "tavily-python==0.8.5",
        "twilio==9.14.1",
    ]);
    let tables = CASES.map(|[kind, ..]| {
        build_connector_table(
            kind,
            if kind == "twilio" { "write = 'deny'\nusername = 'AC1'" } else { "write = 'deny'" },
        )
    });
    let translation = json!({ "text": "b", "detected_source_language": "EN", "billed_characters": 1 });
    let response = json!({ "id": "1", "data": [], "results": [], "translations": [translation] });
    let hosts = CASES.map(|[_, host, ..]| host);
    let service = Service::new(&tables.concat(), &hosts, move |_| MockResponse::from_json(response.clone()));

    let mut script = "from contextlib import suppress\nfrom os import environ as env\n".to_owned();
    script.push_str("import cerebras.cloud.sdk, deepl, exa_py, gitlab, groq, hcloud, hcloud.servers, pagerduty\n");
    script.push_str("import resend, sendgrid, stripe, tavily, twilio.rest\n");
    script.push_str("stripe.ca_bundle_path = env['SSL_CERT_FILE']\n");
    for [_, _, client, read, write] in CASES {
        // Each SDK has its own exception for a 403. The audit log shows the verdict.
        script.push_str(&format!("it = {client}\n{read}\nwith suppress(Exception): {write}\n"));
    }
    service.env.write_file("agent.py", script);
    service.run_shell(&format!("{:?} agent.py", python.join("python")));

    let requests = service.server.list_requests();
    assert_eq!(requests.iter().map(|request| request.host.as_str()).collect::<Vec<_>>(), hosts);
    for request in &requests {
        let is_basic = request.get_header("authorization").starts_with("Basic QUMxO");
        assert!(is_basic || format!("{:?}", request.headers).contains(TOKEN), "{request:?}");
        assert!(!request.headers.contains_key("private-token"), "{request:?}");
    }
    let denials = service.env.run_muse(["audit", "--json", "--verdict", "deny"]).parse_json_lines();
    let mut connectors: Vec<_> =
        denials.iter().map(|record| record["connector"].as_str().unwrap_or_default()).collect();
    connectors.dedup();
    assert_eq!(connectors, CASES.map(|[kind, ..]| kind));
}
