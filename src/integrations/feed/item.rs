//! One item of a list, and the observation that it becomes.

use std::borrow::Cow;

use serde_json::json;

use crate::config::Feed;
use crate::integrations::draft::{DEFAULT_SALIENCE, Draft};
use crate::integrations::json::{Json, ObjectBuilder};

pub struct Item {
    pub id: String,
    pub fingerprint: String,
    /// As the list shows it, scrubbed.
    pub json: String,
    /// Set if earlier runs failed to read its `detail`.
    pub attempts: Option<Attempts>,
}

#[derive(Clone, Copy)]
pub struct Attempts {
    pub first_ms: i64,
    pub count: u32,
}

impl Item {
    /// `detail` is `None` where the feed has none, and an error where muse has given up on it.
    pub fn to_draft(&self, feed: &Feed, detail: Option<Result<Json, &str>>) -> Draft {
        let listed = Json::parse(&self.json).expect("an item is stored as valid JSON");
        let mut data = json!({ "id": self.id, "connector": feed.connector });
        if let Some(Err(reason)) = detail {
            (data["gap"], data["reason"]) = ("detail".into(), reason.into());
        }
        let detail = detail.and_then(Result::ok);
        let mut data = ObjectBuilder::from_value(&data);
        data.push("item", detail.unwrap_or(listed));
        if detail.is_some() {
            data.push("listed", listed);
        }
        let get_field = |pointer: &Option<String>| {
            let pointer = pointer.as_deref()?;
            detail.into_iter().chain([listed]).find_map(|item| format_value(item.resolve(pointer)?))
        };
        let text = get_field(&feed.text);
        let first_line =
            || text.iter().flat_map(|text| text.lines()).find(|line| !line.trim().is_empty()).map(String::from);
        Draft {
            title: get_field(&feed.title).or_else(first_line).unwrap_or_else(|| self.id.clone()),
            reference: get_field(&feed.reference).unwrap_or_else(|| self.id.clone()),
            salience: DEFAULT_SALIENCE,
            fingerprint: self.fingerprint.clone(),
            data: data.finish(),
            text: if feed.text.is_some() { text.unwrap_or_default() } else { detail.unwrap_or(listed).to_compact() },
        }
    }
}

/// `None` for `null` and the empty string.
fn format_value(value: Json) -> Option<String> {
    match value.decode_string() {
        Some(text) => Some(text).filter(|text| !text.is_empty()).map(Cow::into_owned),
        None => (!value.is_null()).then(|| value.to_compact()),
    }
}
