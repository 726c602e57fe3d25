//! The file URLs that GitHub, Drive and Slack put in their responses.

use super::{Service, build_connector_table};
use crate::support::{MockResponse, TOKEN};

/// A URL without its scheme, the URL to which it redirects, and whether the credential is sent to the first.
type Download = (&'static str, Option<&'static str>, bool);

fn get_host(url: &str) -> &str {
    url.split('/').next().unwrap()
}

/// Asserts that curl completes `downloads` with the surrogate, and that muse refuses `refused_urls`.
fn assert_downloads(kind: &str, rules: &str, downloads: &'static [Download], refused_urls: &[&str]) {
    let mut expected = Vec::new();
    for &(url, target, has_credential) in downloads {
        expected.push((url.to_owned(), if has_credential { format!("Bearer {TOKEN}") } else { String::new() }));
        expected.extend(target.map(|target| (target.to_owned(), String::new())));
    }
    let mut hosts: Vec<_> =
        expected.iter().map(|(url, _)| url.as_str()).chain(refused_urls.iter().copied()).map(get_host).collect();
    hosts.sort_unstable();
    hosts.dedup();
    let table = build_connector_table(kind, &format!("env = ['API_KEY']\nwrite = 'deny'\n{rules}"));
    let service = Service::new(&table, &hosts, move |request| {
        let url = format!("{}{}", request.host, request.target);
        match downloads.iter().find(|download| download.0 == url).and_then(|download| download.1) {
            Some(target) => {
                MockResponse::from_body("").with_status(302).with_header("location", &format!("https://{target}"))
            }
            None => MockResponse::from_body("contents"),
        }
    });
    let curl = "curl -fsSL -H \"Authorization: Bearer $API_KEY\"";
    let passing = downloads.iter().map(|(url, ..)| format!("test \"$({curl} 'https://{url}')\" = contents\n"));
    let refused = refused_urls.iter().map(|url| format!("{curl} 'https://{url}' 2>&1 | grep -q 403\n"));
    service.run_shell(&passing.chain(refused).collect::<String>());
    let requests = service.server.list_requests().into_iter();
    let actual = requests.map(|it| (format!("{}{}", it.host, it.target), it.get_header("authorization").to_owned()));
    assert_eq!(actual.collect::<Vec<_>>(), expected);
}

#[test]
fn gist_files_and_issue_attachments_are_reads() {
    let downloads = &[
        ("gist.githubusercontent.com/octo/1f/raw/2e/notes.md", None, false),
        ("private-user-images.githubusercontent.com/1/2.png?jwt=signed", None, false),
        (
            "github.com/user-attachments/assets/1f",
            Some("github-production-user-asset-6210df.s3.amazonaws.com/1/2.png?X-Amz-Expires=300"),
            true,
        ),
        ("github.com/user-attachments/files/7/build.log", Some("objects.githubusercontent.com/7"), true),
        ("github.com/acme/app/files/7/build.log", None, true),
    ];
    let refused_urls = ["github.com/settings/tokens", "github-production-user-asset-6210df.s3.amazonaws.com/other"];
    assert_downloads("github", "", downloads, &refused_urls);
}

const DOCUMENT_EXPORT: &str = "docs.google.com/feeds/download/documents/export/Export?id=1f&exportFormat=pdf";
const SHEET_EXPORT: &str = "docs.google.com/spreadsheets/export?id=1f&exportFormat=csv";
const SLIDES_EXPORT: &str = "docs.google.com/feeds/download/presentations/Export?id=1f&exportFormat=pdf";
const EDITOR_EXPORT: &str = "docs.google.com/presentation/d/1f/export/pdf";

#[test]
fn drive_export_links_are_reads() {
    let downloads = &[
        (DOCUMENT_EXPORT, Some("doc-0s-b0-docstext.googleusercontent.com/export/signed"), true),
        (SHEET_EXPORT, None, true),
        (SLIDES_EXPORT, None, true),
        (EDITOR_EXPORT, None, true),
    ];
    let refused_urls = ["docs.google.com/forms/d/1f/formResponse", "doc-0s-b0-docstext.googleusercontent.com/other"];
    assert_downloads("drive", "", downloads, &refused_urls);
}

#[test]
fn a_deny_rule_for_a_drive_file_applies_to_export_links() {
    let refused_urls = [DOCUMENT_EXPORT, SHEET_EXPORT, SLIDES_EXPORT, EDITOR_EXPORT];
    let downloads = &[("www.googleapis.com/drive/v3/files/2e/export", None, true)];
    assert_downloads("drive", "deny = ['* /files/1f/**']", downloads, &refused_urls);
}

#[test]
fn slack_file_urls_are_reads() {
    let downloads = &[
        ("files.slack.com/files-pri/T1-F1/page.html", Some("slack-files.com/files-pri-safe/T1-F1/page.html?c=1"), true),
        ("files-origin.slack.com/files-pri/T1-F1/mail.html", None, true),
        ("slack-files.com/T1-F1-0a24", None, false),
        ("emoji.slack-edge.com/T1/party/1f.gif", None, false),
    ];
    assert_downloads(
        "slack",
        "",
        downloads,
        &["files-origin.slack.com/upload/v1/1f", "files.slack.com/api/chat.delete"],
    );
}
