//! Every operation of the pinned SDKs, under `write = "deny"`. A new SDK's odd operations show here.

use super::{Service, build_connector_table, install_sdks};
use crate::support::MockResponse;

/// The operations that passed (200) or were refused (403) although their name, verb or description says otherwise.
fn list_unexpected_verdicts(sdk: &str, kinds: &[&str], hosts: &[&str]) -> Vec<String> {
    let tables: String = kinds.iter().map(|kind| build_connector_table(kind, "write = 'deny'")).collect();
    let service = Service::new(&tables, hosts, |_| MockResponse::from_body("{}"));
    service.env.write_file("published.py", include_str!("published.py"));
    let output = service.run_shell(&format!("{:?} published.py {sdk}", install_sdks().join("python")));
    output.stdout.lines().map(str::to_owned).collect()
}

#[test]
fn a_slack_method_passes_if_its_description_says_that_it_reads() {
    let expected = [
        "200 GET admin.audit.anomaly.allow.getItem",
        "200 GET admin.conversations.getCustomRetention",
        "403 GET apps.auth.external.get",
        "200 GET apps.manifest.export",
        "403 GET files.getUploadURLExternal",
        "200 GET migration.exchange",
    ];
    assert_eq!(list_unexpected_verdicts("slack", &["slack"], &["slack.com"]), expected);
}

#[test]
fn a_google_method_passes_if_its_name_says_that_it_reads() {
    let kinds = ["gmail", "drive", "calendar", "docs", "sheets", "google-chat"];
    let hosts = ["gmail", "www", "docs", "sheets", "chat"].map(|name| format!("{name}.googleapis.com"));
    assert_eq!(list_unexpected_verdicts("google", &kinds, &hosts.each_ref().map(String::as_str)), [""; 0]);
}

#[test]
fn of_anthropics_posts_only_inference_and_dry_runs_pass() {
    let expected = [
        "403 GET environments/1/work/poll",
        "200 POST messages",
        "200 POST messages/count_tokens",
        "200 POST organizations/plugin_marketplaces/validate_archive",
        "200 POST organizations/plugin_marketplaces/validate_repository",
    ];
    assert_eq!(list_unexpected_verdicts("anthropic", &["anthropic"], &["api.anthropic.com"]), expected);
}

#[test]
fn of_openais_posts_only_inference_and_search_pass() {
    let paths = "audio/speech audio/transcriptions audio/translations chat/completions completions \
        content_provenance_checks decisions embeddings fine_tuning/alpha/graders/run \
        fine_tuning/alpha/graders/validate images/edits images/generations images/variations moderations responses \
        responses/compact responses/input_tokens vector_stores/1/search";
    let expected: Vec<_> = paths.split(' ').map(|path| format!("200 POST {path}")).collect();
    assert_eq!(list_unexpected_verdicts("openai", &["openai"], &["api.openai.com"]), expected);
}
