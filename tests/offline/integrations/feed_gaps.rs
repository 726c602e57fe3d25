//! Feeds whose pages, pointers, ids or details don't go as configured.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::*;
use crate::support::MockResponse;
use crate::support::fixtures::integrations::feed_gaps::*;

/// Items 2 and then 1, on two pages. The first page has the members of `paging`, and `parameter` leads to the second.
fn serve_two_pages(settings: &str, paging: Value, parameter: &'static str) -> FeedFixture {
    FeedFixture::start(&format!("items = '/data'\n{settings}"), move |request| {
        if request.target.ends_with(&format!("?{parameter}=c2")) {
            return MockResponse::from_json(json!({ "data": [{ "id": 1 }] }));
        }
        let mut page = paging.clone();
        page["data"] = json!([{ "id": 2 }]);
        MockResponse::from_json(page)
    })
}

#[test]
fn an_unambiguous_next_page_is_followed_without_settings() {
    let cases = [
        (json!({ "next": "https://api.example.com/list?page=c2" }), "page"),
        (json!({ "has_more": true, "links": { "next": "/list?page=c2" } }), "page"),
        (json!({ "_links": { "next": { "href": "?page=c2" } } }), "page"),
        (json!({ "@odata.nextLink": "/list?skip=c2" }), "skip"),
        (json!({ "nextPageToken": "c2" }), "pageToken"),
        (json!({ "response_metadata": { "next_cursor": "c2" } }), "cursor"),
    ];
    for (paging, parameter) in cases {
        serve_two_pages("", paging, parameter).assert_poll(&["2", "1"], "ok");
    }
    let linked = FeedFixture::start("next = '/misspelled'", |request| match request.target.contains('?') {
        true => MockResponse::from_json(json!([{ "id": 1 }])),
        false => MockResponse::from_json(json!([{ "id": 2 }])).with_header("link", "<?page=2>; rel=next"),
    });
    linked.assert_poll(&["2", "1"], "ok");
}

#[test]
fn an_unresolved_next_page_is_a_gap_until_the_settings_are_fixed() {
    let cases = [
        (json!({ "has_more": true, "last_id": "c2" }), "/last_id", ""),
        (json!({ "pageInfo": { "hasNextPage": true, "endCursor": "c2" } }), "/pageInfo/endCursor", ""),
        (
            json!({ "meta": { "hasMore": true, "cursor": "c2" } }),
            "/meta/cursor",
            "next = '/cursor'\nnext_param = 'after'",
        ),
        (json!({ "next_cursor": "c2" }), "/next_cursor", ""),
        (json!({ "paging": { "next": { "after": "c2" } } }), "/paging/next/after", ""),
    ];
    for (paging, pointer, settings) in cases {
        let feed = serve_two_pages(&format!("newest_first = true\n{settings}"), paging, "after");
        feed.assert_poll(&["gap", "2"], "error").assert_stderr_contains(&format!("set `next` to \"{pointer}\""));
        feed.assert_poll(&[], "error");
        feed.apply_settings(&format!("items = '/data'\nnewest_first = true\nnext = '{pointer}'\nnext_param = 'after'"));
        feed.assert_poll(&["1"], "ok");
        let request_count = feed.server.list_requests().len();
        feed.assert_poll(&[], "ok");
        assert_eq!(feed.server.list_requests().len(), request_count + 1);
    }
}

#[test]
fn a_total_or_an_ignored_cursor_is_a_gap_and_max_pages_accepts_it() {
    for paging in [json!({ "startAt": 0, "total": 2 }), json!({ "total_pages": 2 }), json!({ "nextPageToken": "c2" })] {
        let feed = serve_two_pages("", paging, "other");
        feed.assert_poll(&["gap", "2"], "error").assert_stderr_contains("`next`");
        feed.apply_settings("items = '/data'\nnewest_first = true\nmax_pages = 1");
        feed.assert_poll(&[], "ok");
    }
}

#[test]
fn a_last_page_and_another_list_s_paging_are_no_gap() {
    let last_pages = [
        json!({ "pageInfo": { "hasNextPage": false, "endCursor": "c2" } }),
        json!({ "next": null, "next_cursor": "", "total_count": 1, "total": 99 }),
        json!({ "labels": { "pageInfo": { "hasNextPage": true } } }),
    ];
    for paging in last_pages {
        serve_two_pages("", paging, "after").assert_poll(&["2"], "ok");
    }
}

#[test]
fn raising_max_pages_recovers_the_items_of_a_gap() {
    let feed = serve_two_pages("newest_first = true\nmax_pages = 1", json!({ "next": "?page=c2" }), "page");
    feed.assert_poll(&["gap", "2"], "gap");
    feed.assert_poll(&[], "ok");
    feed.apply_settings("items = '/data'\nnewest_first = true");
    feed.assert_poll(&["1"], "ok");
}

#[test]
fn a_timed_out_search_that_ends_on_a_known_item_is_a_gap_and_is_read_again() {
    let has_timed_out = Arc::new(AtomicBool::new(false));
    let (flag, has_grown) = (has_timed_out.clone(), AtomicBool::new(false));
    let feed = FeedFixture::start("items = '/items'\nnewest_first = true", move |request| {
        let is_incomplete = flag.load(Ordering::SeqCst);
        let page = |ids: &[u32]| {
            let items: Vec<_> = ids.iter().map(|id| json!({ "id": id })).collect();
            MockResponse::from_json(json!({ "incomplete_results": is_incomplete, "items": items }))
        };
        match (is_incomplete, has_grown.fetch_or(is_incomplete, Ordering::SeqCst)) {
            (true, _) => page(&[3, 1]),
            (false, false) => page(&[1]),
            _ if request.target.contains('?') => page(&[2, 1]),
            _ => page(&[3]).with_header("link", "<?page=2>; rel=next"),
        }
    });
    feed.assert_poll(&["1"], "ok");
    has_timed_out.store(true, Ordering::SeqCst);
    feed.assert_poll(&["gap", "3"], "gap");
    feed.assert_poll(&[], "gap");
    has_timed_out.store(false, Ordering::SeqCst);
    feed.assert_poll(&["2"], "ok");
}

#[test]
fn an_unresolved_items_pointer_is_an_error_that_names_the_arrays() {
    for records in [json!([{ "id": 1 }]), json!([])] {
        let body = json!({ "result": { "records": records } });
        let feed = FeedFixture::start("items = '/result/items'", move |_| MockResponse::from_json(body.clone()));
        feed.assert_poll(&[], "error").assert_stderr_contains("there is one at \"/result/records\"");
    }
    let omitted =
        FeedFixture::start("items = '/messages'", |_| MockResponse::from_json(json!({ "resultSizeEstimate": 0 })));
    omitted.assert_poll(&[], "ok");
}

#[test]
fn ids_and_items_keep_their_exact_digits() {
    let ids = ["18446744073709551617", "18446744073709551618", "1.10", "1.1", "1e999"];
    let body = format!("\u{feff}[{}]", ids.map(|id| format!("{{\"id\": {id}}}")).join(",\r\n"));
    let feed = FeedFixture::start("", move |_| MockResponse::from_body(body.clone()));
    let output = feed.env.run_muse(["poll", "--json"]).assert_success();
    assert_eq!(output.stdout.lines().count(), ids.len());
    for (line, id) in output.stdout.lines().zip(ids) {
        assert!(line.contains(&format!(r#"{{"id":"{id}","connector":"api","item":{{"id":{id}}}}}"#)), "{line}");
    }
    feed.assert_poll(&[], "ok");
}

#[test]
fn a_large_item_and_its_detail_are_kept_whole() {
    let listed = json!({ "id": 1, "labels": vec!["label"; 5000] });
    let detail = json!({ "body": "é".repeat(50_000), "comments": Vec::from_iter(0..10_000) });
    let responses = [json!([listed]), detail.clone()];
    let feed = FeedFixture::start("detail = '/items/{id}'\ntext = '/body'", move |request| {
        MockResponse::from_json(responses[usize::from(request.get_path() != "/list")].clone())
    });
    let excerpt = feed.assert_poll(&["1"], "ok");
    assert!(excerpt.parse_json()["truncated"] == true && excerpt.stdout.len() < 20_000);
    let whole = feed.env.run_muse(["observations", "show", "1", "--json"]).assert_success().parse_json();
    assert!(whole["data"]["item"] == detail && whole["data"]["listed"] == listed && whole["text"] == detail["body"]);
}

#[test]
fn a_failing_detail_blocks_no_other_item_and_is_retried_after_it_left_the_list() {
    let failures: [fn() -> MockResponse; 4] = [
        || MockResponse::from_body("forbidden").with_status(403),
        || MockResponse::from_body("unavailable").with_status(503).with_header("retry-after", "0"),
        || MockResponse::from_body("{not json"),
        || MockResponse::from_body(vec![b' '; 17 << 20]),
    ];
    for failure in failures {
        let is_repaired = Arc::new(AtomicBool::new(false));
        let flag = is_repaired.clone();
        let feed = FeedFixture::start("detail = '/items/{id}'", move |request| {
            match (request.get_path(), flag.load(Ordering::SeqCst)) {
                ("/list", false) => MockResponse::from_json(json!([{ "id": 1 }, { "id": 2 }, { "id": 3 }])),
                ("/list", true) => MockResponse::from_json(json!([{ "id": 3 }])),
                ("/items/2", false) => failure(),
                (path, _) => MockResponse::from_json(json!({ "path": path })),
            }
        });
        feed.assert_poll(&["1", "3"], "error").assert_stderr_contains("`detail` of 1 of the items, such as 2");
        feed.assert_poll(&[], "error");
        is_repaired.store(true, Ordering::SeqCst);
        assert_eq!(feed.assert_poll(&["2"], "ok").parse_json()["data"]["item"]["path"], "/items/2");
        feed.assert_poll(&[], "ok");
    }
}
