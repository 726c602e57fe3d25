//! The keys by which an item is known in `seen`. They are stored, so they must never change.

use std::collections::HashMap;

use ring::digest::{SHA256, digest};
use serde_json::{Number, Value, json};

use crate::config::Feed;
use crate::error::Result;
use crate::integrations::json::Json;
use crate::integrations::run::Run;
use crate::url::Url;

pub type Key = [u8; 32];

/// The item's id in this very list, and its title and text at this path. Ids can repeat from one list to another, so
/// after a change of the query only the second tells that an item is known.
pub fn compute_keys(feed: &Feed, list: &Url, id: &str, item: Json) -> [Key; 2] {
    let parse = |value: Json| serde_json::from_str(value.as_str()).unwrap_or_else(|_| Value::from(value.as_str()));
    let words = [&feed.title, &feed.text].map(|pointer| item.resolve(pointer.as_deref()?).map(parse));
    let here = json!([feed.connector, list, feed.body, feed.id, id]);
    let anywhere = json!([feed.connector, list.origin().authority(), list.path(), id, words]);
    [here, anywhere].map(|key| hash_value(&key))
}

fn hash_value(value: &Value) -> Key {
    digest(&SHA256, value.to_string().as_bytes()).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// The digest of an item with its numbers rounded.
fn hash_rounded_item(item: Json) -> Option<Key> {
    serde_json::from_str(item.as_str()).ok().as_ref().map(hash_value)
}

/// A database that began at version 2 or earlier has keys of ids that were rounded to 64 bits. Of all the items whose
/// ids round to such a key, exactly one was reported.
pub struct RoundedMatch {
    fingerprint: String,
    /// In `seen` once that one item has been identified.
    resolved_key: Key,
    has_same_words: bool,
    item_digest: Option<Key>,
}

impl RoundedMatch {
    pub fn find(run: &Run, feed: &Feed, list: &Url, id: Json, item: Json) -> Result<Option<Self>> {
        let rounded = id.as_str().parse::<Number>().ok().map(|number| number.to_string());
        let Some(rounded) = rounded.filter(|rounded| rounded != id.as_str()) else { return Ok(None) };
        let [here, anywhere] = compute_keys(feed, list, &rounded, item);
        let resolved_key = hash_value(&json!(["resolved", feed.connector, list.path(), rounded]));
        let has_same_words = run.has_seen(&anywhere)?;
        if !(has_same_words || run.has_seen(&here)?) || run.has_seen(&resolved_key)? {
            return Ok(None);
        }
        let (fingerprint, item_digest) = (hex::encode(here), hash_rounded_item(item));
        Ok(Some(Self { fingerprint, resolved_key, has_same_words, item_digest }))
    }
}

/// For each rounded id, the index of the item that was reported, by the key that marks it as identified.
pub fn identify_reported(run: &Run, matches: &[(usize, RoundedMatch)]) -> Result<HashMap<Key, usize>> {
    if matches.is_empty() {
        return Ok(HashMap::new());
    }
    let mut stored_digests: HashMap<_, _> = matches.iter().map(|(_, found)| (&*found.fingerprint, None)).collect();
    run.store.scan_observation_data(run.record.integration, &mut |fingerprint, data| {
        if let Some(stored) = stored_digests.get_mut(fingerprint) {
            *stored = Json::parse(data).and_then(|data| data.resolve("/item")).and_then(hash_rounded_item);
        }
    })?;
    let mut ranked: Vec<_> = matches.iter().collect();
    // The sort is stable, so without other evidence it is the first in the list.
    ranked.sort_by_key(|(_, found)| (stored_digests[&*found.fingerprint] != found.item_digest, !found.has_same_words));
    Ok(ranked.into_iter().rev().map(|(index, found)| (found.resolved_key, *index)).collect())
}
