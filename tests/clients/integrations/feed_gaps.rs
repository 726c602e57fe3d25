//! Feeds whose pages, pointers, ids or details don't go as configured.

use serde_json::json;

use crate::support::MockResponse;
use crate::support::fixtures::integrations::feed_gaps::*;

/// Limit: retries of an item's `detail`
#[test]
fn a_detail_that_is_gone_or_fails_for_a_day_is_a_recorded_gap() {
    let mut feed = FeedFixture::start("detail = '/items/{id}'\ninterval = '1d'", |request| match request.get_path() {
        "/list" => MockResponse::from_json(json!([{ "id": 403 }, { "id": 404 }])),
        path => MockResponse::from_body("no").with_status(path.trim_start_matches("/items/").parse().unwrap()),
    });
    assert_eq!(feed.assert_poll(&["404"], "error").parse_json()["data"]["gap"], "detail");
    feed.env.set_clock("+25h");
    feed.assert_poll(&[], "error");
    let data = feed.assert_poll(&["403"], "gap").parse_json()["data"].take();
    assert_eq!(json!([data["gap"], data["item"]]), json!(["detail", { "id": 403 }]));
    feed.assert_poll(&[], "ok");
}
