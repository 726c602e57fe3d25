//! One whole observation, in as many tool results as it takes.

use std::sync::Mutex;

use serde_json::json;

use super::output::{MAX_CONTENT_BYTES, Outcome, Output};
use crate::client::Client;
use crate::config::Trust;
use crate::error::Error;
use crate::integrations::json::Json;
use crate::session::capabilities::inbox::Show;
use crate::session::capabilities::{Operation, serialize_output};
use crate::sync::lock;

/// Without it, each part would fetch the whole observation again.
static LAST_SELECTION: Mutex<Option<Selection>> = Mutex::new(None);

/// The JSON text at `pointer` in the observation `id`.
struct Selection {
    id: i64,
    pointer: String,
    trust: Trust,
    json: String,
}

pub fn read_observation(client: &Client, id: i64, pointer: Option<String>, offset: usize) -> Outcome {
    let pointer = pointer.unwrap_or_default();
    let cached = lock(&LAST_SELECTION).take().filter(|last| offset > 0 && last.id == id && last.pointer == pointer);
    let selection = match cached {
        Some(selection) => selection,
        None => {
            let observation = Show { id }.ask(client)?;
            let (trust, mut json) = (observation.trust, serialize_output(&observation)?);
            if !pointer.is_empty() {
                let value = Json::parse(&json).and_then(|whole| whole.resolve(&pointer));
                let missing = || Error::usage(format!("observation {id} has no value at the `pointer` {pointer:?}"));
                json = value.ok_or_else(missing)?.as_str().into();
            } else if offset == 0 && json.len() <= MAX_CONTENT_BYTES {
                let fields = json!({ "trust": trust, "may_be_more": false });
                return Ok(Output { fields, observations: Some(vec![observation]) });
            }
            Selection { id, pointer, trust, json }
        }
    };
    let Selection { trust, json, .. } = &selection;
    let rest =
        json.get(offset..).ok_or_else(|| Error::usage("`offset` must be the `next_offset` of a previous part"))?;
    let part = &rest[..rest.floor_char_boundary(MAX_CONTENT_BYTES)];
    let next_offset = (part.len() < rest.len()).then_some(offset + part.len());
    let fields = json!({ "trust": trust, "id": id, "bytes": json.len(), "next_offset": next_offset, "json": part });
    *lock(&LAST_SELECTION) = next_offset.map(|_| selection);
    Ok(fields.into())
}
