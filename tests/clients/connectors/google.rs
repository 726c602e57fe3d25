use serde_json::json;

use super::{Service, build_connector_table};
use crate::support::{MockResponse, RecordedRequest, TOKEN};

const HOSTS: [&str; 6] = [
    "gmail.googleapis.com",
    "www.googleapis.com",
    "docs.googleapis.com",
    "sheets.googleapis.com",
    "chat.googleapis.com",
    "oauth2.googleapis.com",
];

const BUILD: &str = "from googleapiclient.discovery import build\n";
const CALENDAR_TOKEN: &str = "ya29.calendar-3c9d7e1f5a2b8046";

fn handle_request(request: &RecordedRequest) -> MockResponse {
    match (request.method.as_str(), request.get_path()) {
        ("POST", "/upload/drive/v3/files") => {
            let session = "https://www.googleapis.com/upload/drive/v3/files?uploadType=resumable&upload_id=u1";
            MockResponse::from_body("").with_header("location", session)
        }
        ("PUT", _) if request.get_header("content-range").starts_with("bytes 0-") => {
            MockResponse::from_body("").with_status(308).with_header("range", "bytes=0-262143")
        }
        (_, "/batch") => {
            let text = request.get_text();
            let ids = text.lines().filter_map(|line| line.strip_prefix("Content-ID: <"));
            let part = |id| {
                format!(
                    "--r\r\nContent-Type: application/http\r\nContent-ID: <response-{id}\r\n\r\nHTTP/1.1 200 OK\r\nA: b\r\n\r\n{{}}\r\n"
                )
            };
            MockResponse::from_body(ids.map(part).collect::<String>() + "--r--")
                .with_header("content-type", "multipart/mixed; boundary=r")
        }
        _ => MockResponse::from_json(json!({ "id": "1" })),
    }
}

#[test]
fn every_api_reads_and_writes_through_one_credentials_file() {
    let allowed = [
        ("gmail", "POST /users/me/drafts"),
        ("drive", "POST /files"),
        ("calendar", "POST /calendars/primary/events"),
        ("docs", "POST /documents"),
        ("sheets", "POST /spreadsheets"),
        ("google-chat", "POST /spaces/a/messages"),
    ];
    let tables = allowed.map(|(kind, rule)| build_connector_table(kind, &format!("allow = ['{rule}']"))).concat();
    let google = Service::new(&tables, &HOSTS, handle_request);
    google.run_python(&format!(
        "{BUILD}
mail, files, calendar = build('gmail', 'v1').users(), build('drive', 'v3').files(), build('calendar', 'v3')
docs, sheets, chat = build('docs', 'v1').documents(), build('sheets', 'v4').spreadsheets(), build('chat', 'v1').spaces()
for read, stopped, allowed in [
    (mail.getProfile(userId='me'), mail.messages().send(userId='me', body={{}}), mail.drafts().create(userId='me', body={{}})),
    (files.list(), files.copy(fileId='1', body={{}}), files.create(body={{}})),
    (calendar.freebusy().query(body={{}}), calendar.calendars().clear(calendarId='primary'),
     calendar.events().insert(calendarId='primary', body={{}})),
    (docs.get(documentId='1'), docs.batchUpdate(documentId='1', body={{}}), docs.create(body={{}})),
    (sheets.getByDataFilter(spreadsheetId='1', body={{}}), sheets.values().clear(spreadsheetId='1', range='A1:B2'),
     sheets.create(body={{}})),
    (chat.list(), chat.delete(name='spaces/a'), chat.messages().create(parent='spaces/a', body={{}})),
]:
    read.execute()
    refused(stopped.execute)
    allowed.execute()
mail.messages().list(userId='me', q='x' * 3000, access_token='ya29.theirs').execute()"
    ));
    assert_eq!(google.list_request_lines().len(), 13);
    assert_eq!(google.server.list_requests()[12].get_header("x-http-method-override"), "GET");
    assert!(!google.server.list_requests()[12].get_text().contains("theirs"));
    google.assert_all_bearer();
}

#[test]
fn on_a_shared_host_each_token_reaches_only_its_own_api() {
    let tables = build_connector_table("drive", "[connectors.calendar]\ncredential = 'env:OTHER'");
    let google = Service::with_secrets(&tables, &HOSTS, &[("OTHER", CALENDAR_TOKEN)], handle_request);
    google.run_python(&format!(
        "{BUILD}import requests
build('drive', 'v3').files().list().execute()
build('calendar', 'v3').colors().get().execute()
drive = {{'Authorization': 'Bearer ' + os.environ['GOOGLE_DRIVE_TOKEN']}}
for path in ['calendar/v3/colors', 'storage/v1/b', 'drive/v3/%2e%2e/%2e%2e/storage/v1/b']:
    refused(requests.get('https://www.googleapis.com/' + path, headers=drive).raise_for_status)"
    ));
    let carried: Vec<_> =
        google.server.list_requests().iter().map(|it| it.get_header("authorization").to_owned()).collect();
    assert_eq!(carried, [format!("Bearer {TOKEN}"), format!("Bearer {CALENDAR_TOKEN}")]);
}

#[test]
fn the_boundary_answers_the_token_endpoint_itself() {
    let google = Service::new(&build_connector_table("gmail", ""), &HOSTS, handle_request);
    google.run_python(&format!(
        "{BUILD}import google.auth, google.auth.transport.requests, requests
credentials, _ = google.auth.default()
credentials.token = None
credentials.refresh(google.auth.transport.requests.Request())
build('gmail', 'v1', credentials=credentials).users().getProfile(userId='me').execute()
theirs = {{'grant_type': 'refresh_token', 'refresh_token': '1//theirs'}}
assert not requests.post('https://oauth2.googleapis.com/token', data=theirs).ok"
    ));
    assert_eq!(google.list_request_lines(), ["GET /gmail/v1/users/me/profile"]);
    google.assert_all_bearer();
}

#[test]
fn a_batch_passes_only_if_every_part_does() {
    let google = Service::new(&build_connector_table("gmail", ""), &HOSTS, handle_request);
    google.run_python(&format!(
        "{BUILD}from google.oauth2.credentials import Credentials
gmail = build('gmail', 'v1')
messages = gmail.users().messages()
def run(second):
    batch = gmail.new_batch_http_request()
    batch.add(messages.get(userId='me', id='1'))
    batch.add(second)
    batch.execute()
run(messages.get(userId='me', id='2'))
refused(lambda: run(messages.trash(userId='me', id='2')))
refused(lambda: run(build('drive', 'v3').files().list()))
refused(lambda: run(build('gmail', 'v1', credentials=Credentials('ya29.theirs')).users().getProfile(userId='me')))"
    ));
    assert_eq!(google.list_request_lines(), ["POST /batch"]);
    let body = google.server.list_requests()[0].get_text().to_lowercase();
    assert!(body.contains("messages/2") && !body.contains("authorization"), "{body}");
    google.assert_all_bearer();
}

#[test]
fn a_resumable_upload_takes_one_grant() {
    let google = Service::new(&build_connector_table("drive", ""), &HOSTS, handle_request);
    google.env.run_muse(["grant", "drive", "write"]).assert_success();
    google.run_python(&format!(
        "{BUILD}import requests
from googleapiclient.http import MediaInMemoryUpload
media = MediaInMemoryUpload(b'x' * 300_000, chunksize=262_144, resumable=True)
assert build('drive', 'v3').files().create(body={{}}, media_body=media).execute() == {{'id': '1'}}
other = 'https://www.googleapis.com/upload/drive/v3/files?uploadType=resumable&upload_id=u2'
refused(requests.put(other, data=b'x').raise_for_status)"
    ));
    let sizes: Vec<_> = google.server.list_requests()[1..].iter().map(|request| request.body.len()).collect();
    assert_eq!(sizes, [262_144, 37_856]);
}
