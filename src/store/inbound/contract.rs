//! The tests that every implementation of the inbound traits must pass.

use std::time::{Duration, Instant};

use super::batch::{Batch, StateChange};
use super::consumer::Actor;
use super::delivery::{DeliveryIdentity, DeliveryOutcome, NewDelivery};
use super::integration::{ActiveRun, RunResult};
use super::observation::{Filter, NewObservation};
use super::source_state::{LastContent, NewDocument, Sample};
use super::traits::InboundStore;
use crate::config::{Period, Retention, Trust};

/// Opens another connection to one store, which starts empty.
pub type Connect<'a> = &'a dyn Fn() -> Box<dyn InboundStore>;
pub type Test = fn(Connect);

/// Defines one `#[test]` for each test in this file. `$run` takes a [`Test`], and calls it with a new store.
macro_rules! define_tests {
    ($run:expr) => {
        $crate::store::inbound::contract::define_tests!($run;
            batch_is_visible_to_other_connections
            batch_past_its_deadline_stores_nothing
            unfinished_run_is_marked_interrupted
            lock_is_exclusive_until_dropped
            filter_selects_observations
            full_fields_replace_the_excerpt
            duplicate_deliveries_are_rejected
            reservation_reverts_session_acknowledgements
            retention_waits_for_consumers_and_keeps_seen_keys
            documents_round_trip
            deferred_items_count_attempts
            series_and_changed_paths_round_trip
        );
    };
    ($run:expr; $($name:ident)+) => {$(
        #[test]
        fn $name() {
            let run: fn($crate::store::inbound::contract::Test) = $run;
            run($crate::store::inbound::contract::$name);
        }
    )+};
}
pub(crate) use define_tests;

fn build_observation(title: &str) -> NewObservation {
    NewObservation { title: title.into(), data: "{}".into(), ..NewObservation::default() }
}

fn build_batch(titles: &[&str], changes: Vec<StateChange>) -> Batch {
    Batch {
        deadline: Instant::now() + Duration::from_secs(600),
        trust: Trust::Low,
        item_count: titles.len() as u32,
        observations: titles.iter().copied().map(build_observation).collect(),
        changes,
    }
}

fn commit_run(store: &dyn InboundStore, name: &str, titles: &[&str], changes: Vec<StateChange>) -> ActiveRun {
    let run = store.begin_run(name, "folder").unwrap();
    assert_eq!(store.commit_batch(run, build_batch(titles, changes)).unwrap().unwrap().len(), titles.len());
    run
}

fn list_titles(store: &dyn InboundStore, filter: Filter) -> Vec<String> {
    store.list_observations(&filter).unwrap().into_iter().map(|observation| observation.title).collect()
}

fn build_cursor_changes() -> Vec<StateChange> {
    vec![StateChange::SetCursor("7".into()), StateChange::MarkSeen(b"key".into())]
}

pub fn batch_is_visible_to_other_connections(connect: Connect) {
    let run = commit_run(&*connect(), "notes", &["a", "b"], build_cursor_changes());
    let store = connect();
    assert_eq!(store.get_cursor(run.integration).unwrap().as_deref(), Some("7"));
    assert!(store.has_seen_key(run.integration, b"key").unwrap());
    assert!(!store.has_seen_key(run.integration, b"other").unwrap());
    let state = store.get_integration_state("notes", "folder").unwrap();
    assert_eq!((state.item_count, state.observation_count, state.last_run), (2, 2, None));
    let last = store.get_observation(store.get_last_observation_id().unwrap()).unwrap().unwrap();
    assert_eq!((&*last.title, &*last.integration.name, last.trust), ("b", "notes", Trust::Low));
    assert_eq!(store.find_integration("notes", "folder").unwrap(), Some(run.integration));
    assert_eq!(store.find_integration("notes", "git").unwrap(), None);
}

pub fn batch_past_its_deadline_stores_nothing(connect: Connect) {
    let (store, deadline) = (connect(), Instant::now() - Duration::from_millis(1));
    let run = store.begin_run("notes", "folder").unwrap();
    let batch = Batch { deadline, ..build_batch(&["a"], build_cursor_changes()) };
    assert_eq!(store.commit_batch(run, batch).unwrap(), None);
    assert_eq!(store.get_cursor(run.integration).unwrap(), None);
    assert_eq!(store.count_observations(run.integration).unwrap(), 0);
}

pub fn unfinished_run_is_marked_interrupted(connect: Connect) {
    let store = connect();
    let first = commit_run(&*store, "notes", &["a"], Vec::new());
    store.pause_integration(first.integration, Duration::from_secs(600)).unwrap();
    assert!(store.get_integration_state("notes", "folder").unwrap().resume_at > store.get_current_time().ok());
    let second = store.begin_run("notes", "folder").unwrap();
    let result = RunResult { duration: Duration::from_millis(5), settings_digest: "d", error: Some("e"), gap: None };
    store.end_run(second, &result).unwrap();
    let runs = store.list_runs(first.integration).unwrap();
    let runs: Vec<_> = runs.iter().map(|run| (&*run.outcome, run.duration_ms, run.observations)).collect();
    assert_eq!(runs, [("interrupted", None, 1), ("error", Some(5), 0)]);
    let state = store.get_integration_state("notes", "folder").unwrap();
    assert_eq!((state.last_error.as_deref(), state.last_success, state.resume_at), (Some("e"), None, None));
}

pub fn lock_is_exclusive_until_dropped(connect: Connect) {
    let store = connect();
    // Each outlives the connection that it came from.
    let locks = [connect().try_lock_integration("a"), connect().try_lock_consumer("a")].map(|it| it.unwrap().unwrap());
    assert!(store.try_lock_integration("a").unwrap().is_none());
    assert!(store.try_lock_consumer("a").unwrap().is_none());
    assert!(store.try_lock_integration("b").unwrap().is_some());
    drop(locks);
    // A child process that another test is starting shares a file lock until its `exec`.
    let deadline = Instant::now() + Duration::from_secs(30);
    while store.try_lock_integration("a").unwrap().is_none() {
        assert!(Instant::now() < deadline, "the lock was not released");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn filter_selects_observations(connect: Connect) {
    let store = &*connect();
    commit_run(store, "notes", &["disk full", "full moon"], Vec::new());
    let after = store.get_last_observation_id().unwrap();
    let search = |words: &str| list_titles(store, Filter { search: Some(words.into()), ..Filter::default() });
    assert_eq!(search("\"disk full\""), ["disk full"]);
    commit_run(store, "mail", &["NOT fully"], Vec::new());
    assert_eq!(search("ful*"), ["disk full", "full moon", "NOT fully"]);
    assert_eq!(search("NOT"), ["NOT fully"]);
    assert_eq!(list_titles(store, Filter { after, ..Filter::default() }), ["NOT fully"]);
    let newest = Filter { limit: Some(2), newest: true, ..Filter::default() };
    assert_eq!(list_titles(store, newest), ["full moon", "NOT fully"]);
    assert_eq!(list_titles(store, Filter { integration: Some("mail".into()), ..Filter::default() }), ["NOT fully"]);
}

pub fn full_fields_replace_the_excerpt(connect: Connect) {
    let store = connect();
    let full_fields = vec![("title", "abcdef".into()), ("data", r#"{"n":1.10}"#.into())];
    let observations = vec![NewObservation { is_truncated: true, full_fields, ..build_observation("abc") }];
    let run = store.begin_run("notes", "folder").unwrap();
    let ids = store.commit_batch(run, Batch { observations, ..build_batch(&[], Vec::new()) }).unwrap().unwrap();
    let mut observation = store.get_observation(ids[0]).unwrap().unwrap();
    assert_eq!((&*observation.title, observation.truncated), ("abc", true));
    store.load_full_fields(&mut observation).unwrap();
    assert_eq!(
        (&*observation.title, observation.data.get(), observation.truncated),
        ("abcdef", r#"{"n":1.10}"#, false)
    );
}

pub fn duplicate_deliveries_are_rejected(connect: Connect) {
    let store = connect();
    let build_delivery = |(signature, message)| NewDelivery {
        integration: "hook".into(),
        trust: Trust::Source,
        identity: DeliveryIdentity { signature: [signature; _], signed_at: Some(1), message: Some([message; _]) },
        observation: build_observation("delivery"),
    };
    let outcomes = store.commit_deliveries(&mut [(1, 1), (1, 1), (2, 1)].into_iter().map(build_delivery)).unwrap();
    let stored = DeliveryOutcome::Stored(store.get_last_observation_id().unwrap());
    assert_eq!(outcomes, [stored, DeliveryOutcome::DuplicateSignature, DeliveryOutcome::DuplicateMessage]);
    assert_eq!(store.get_integration_state("hook", "webhook").unwrap().item_count, 1);
}

pub fn reservation_reverts_session_acknowledgements(connect: Connect) {
    let store = &*connect();
    commit_run(store, "notes", &["a", "b"], Vec::new());
    let last_id = store.get_last_observation_id().unwrap();
    assert_eq!(store.register_consumer("job", 1).unwrap(), Some(0));
    assert_eq!(store.register_consumer("other", 1).unwrap(), None);
    store.advance_consumer("job", last_id, Actor::Session).unwrap();
    store.advance_consumer("job", last_id - 1, Actor::User).unwrap();
    assert_eq!(store.register_consumer("job", 1).unwrap(), Some(last_id));
    assert!(!store.is_consumer_reserved("job").unwrap());
    store.reserve_consumer("job").unwrap();
    assert!(store.is_consumer_reserved("job").unwrap());
    let offset = store.get_consumer_offset("job").unwrap();
    assert_eq!((offset.acknowledged, offset.pending), (last_id - 1, 1));
    assert_eq!(store.list_consumer_offsets().unwrap()[0].consumer, "job");
    assert_eq!([store.delete_consumer("job").unwrap(), store.delete_consumer("job").unwrap()], [true, false]);
}

pub fn retention_waits_for_consumers_and_keeps_seen_keys(connect: Connect) {
    let store = &*connect();
    let run = commit_run(store, "notes", &["acknowledged", "pending"], build_cursor_changes());
    let last_id = store.get_last_observation_id().unwrap();
    store.register_consumer("job", 1).unwrap();
    store.advance_consumer("job", last_id - 1, Actor::User).unwrap();
    assert_eq!(store.get_last_sweep_time().unwrap(), None);
    std::thread::sleep(Duration::from_millis(5));
    store.delete_expired_records(&Retention { observations: Period::seconds(0), ..Retention::default() }).unwrap();
    assert!(store.get_last_sweep_time().unwrap().is_some());
    assert_eq!(list_titles(store, Filter::default()), ["pending"]);
    assert!(store.has_seen_key(run.integration, b"key").unwrap());

    store.delete_integration(run.integration).unwrap();
    assert!(store.list_integrations().unwrap().is_empty());
    assert!(list_titles(store, Filter::default()).is_empty());
    assert_eq!(store.get_last_observation_id().unwrap(), last_id);
}

pub fn documents_round_trip(connect: Connect) {
    let put_document = |path: &str, status, last_content| {
        let (path, stamp) = (path.into(), Some([9; 32]));
        StateChange::PutDocument(NewDocument { path, stamp, status, fingerprint: None, reason: None, last_content })
    };
    let changes = vec![
        put_document("c", "rejected", None),
        put_document("b", "failed", Some(LastContent::Unknown)),
        put_document("a", "ingested", Some(LastContent::Known([1; 32]))),
        put_document("d", "failed", None),
        StateChange::DeleteDocument { path: "d".into() },
    ];
    let store = &*connect();
    let id = commit_run(store, "notes", &[], changes).integration;
    let paths: Vec<_> = store.list_documents(id).unwrap().into_iter().map(|document| document.path).collect();
    assert_eq!(paths, ["a", "b", "c"]);
    assert_eq!(store.count_failed_documents(id).unwrap(), 1);
    assert!(store.list_document_stamps(id, false).unwrap().contains(&("b".into(), Some([9; 32]))));
    assert!(store.list_document_stamps(id, true).unwrap().contains(&("b".into(), None)));
    let mut contents = Vec::new();
    store.scan_document_contents(id, &mut |it| contents.push((it.last_content, it.is_ingested))).unwrap();
    assert_eq!(contents, [(LastContent::Known([1; 32]), true), (LastContent::Unknown, false)]);
}

pub fn deferred_items_count_attempts(connect: Connect) {
    let defer_item =
        |name: &str| StateChange::DeferItem { fingerprint: name.into(), id: "1".into(), json: "{}".into() };
    let deletion = StateChange::DeleteDeferredItem { fingerprint: "b".into() };
    let store = &*connect();
    let id =
        commit_run(store, "feed", &[], vec![defer_item("a"), defer_item("b"), defer_item("a"), deletion]).integration;
    assert_eq!(store.list_deferred_fingerprints(id).unwrap(), ["a"]);
    assert_eq!(store.get_deferred_item(id, "a").unwrap().attempt_count, 2);
}

pub fn series_and_changed_paths_round_trip(connect: Connect) {
    let build_sample = |labels: &str| Sample { labels: labels.into(), value: 0.5, breach: Some("above".into()) };
    let put_sample = |query: &str, labels| StateChange::PutSamples {
        query: query.into(),
        samples: vec![build_sample(labels)],
        max_series_count: 1,
    };
    let store = &*connect();
    let changes = vec![put_sample("up", "old"), put_sample("down", "old"), StateChange::AddChangedPaths("[1]".into())];
    commit_run(store, "source", &[], changes);
    std::thread::sleep(Duration::from_millis(5));
    let changes = vec![
        put_sample("up", "new"),
        StateChange::DeleteSeries { query: "down".into() },
        StateChange::ClearChangedPaths,
        StateChange::AddChangedPaths("[2]".into()),
    ];
    let id = commit_run(store, "source", &[], changes).integration;
    let samples: Vec<_> = store.list_series(id, None).unwrap().into_iter().map(|record| record.sample).collect();
    assert_eq!(samples, [build_sample("new")]);
    let mut paths = String::new();
    store.scan_changed_paths(id, &mut |array| paths += array).unwrap();
    assert_eq!(paths, "[2]");
}
