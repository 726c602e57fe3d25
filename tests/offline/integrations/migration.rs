//! A database of version 2 keeps what it knew.

use super::*;
use crate::support::MockResponse;
use crate::support::fixtures::integrations::feed_gaps::FeedFixture;

/// Written by muse 0.1.0 in one poll of the sources below, before `NEW_ITEM` was listed. It must never change.
const DATABASE: &[u8] = include_bytes!("database-2.db");
const NEW_ITEM: &str = r#"{"id": 18446744073709551619, "name": "new"}"#;

/// That poll reported all but the second, whose id it rounded to the first's.
const OLD_ITEMS: &str = r#"{"id": 18446744073709551617, "name": "reported"}, {"id": 18446744073709551618},
    {"id": 7, "name": 1.50}, {"id": "caf\u00e9"}, {"id": 2.50}"#;

fn create_sources(items: String) -> FeedFixture {
    let feed = FeedFixture::start(&format!("title = '/name'\n{FOLDER}"), move |_| {
        MockResponse::from_body(format!("[{items}]"))
    });
    save_document(&feed.env, "long.txt", "word ".repeat(2000));
    save_document(&feed.env, "plan.txt", "A");
    save_document(&feed.env, "plan copy.txt", "A");
    feed
}

#[test]
fn nothing_repeats_after_the_migration_and_colliding_ids_are_recovered() {
    let feed = create_sources(format!("{NEW_ITEM}, {OLD_ITEMS}"));
    let env = &feed.env;
    fs::write(env.get_state_directory().join("state.db"), DATABASE).unwrap();
    env.run_muse(["observations"]).assert_success();
    let truncated: Vec<_> =
        list_stored_observations(env).into_iter().filter(|found| found.is_truncated).map(|it| it.title).collect();
    assert_eq!((list_stored_observations(env).len(), truncated), (6, vec!["long.txt".into()]));
    feed.assert_poll(&["18446744073709551619", "18446744073709551618"], "ok");
    assert_nothing_new(env);
    for content in ["B", "A"] {
        save_document(env, "plan.txt", content);
        assert_eq!(collect_field(&run_poll(env), "text"), [content]);
    }
}
