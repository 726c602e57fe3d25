//! A verified body as an observation.

use std::borrow::Cow;
use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderMap;
use serde_json::json;

use super::scheme::WebhookScheme;
use crate::integrations::draft::{DEFAULT_SALIENCE, Draft, Scrubbed, scrub_bytes};
use crate::integrations::json::{Json, ObjectBuilder};
use crate::secret::Scrubber;

/// The members whose `html_url` is an event's link, in order of preference.
const SUBJECTS: [&str; 6] = ["comment", "review", "pull_request", "issue", "release", "workflow_run"];
const OTHER_EVENT_MEMBERS: [&str; 4] = ["type", "action", "repository", "compare"];

/// What a request says about its body.
pub struct Envelope {
    pub name: String,
    pub scheme: &'static dyn WebhookScheme,
    pub headers: HeaderMap,
    pub fingerprint: String,
}

impl Envelope {
    pub fn convert_body(self, body: Vec<u8>, scrubber: &Scrubber) -> Scrubbed {
        let Self { name, scheme, headers, fingerprint } = self;
        let mut data = json!({ "bytes": body.len() });
        let (text, undecodable_body) = decode_body(scheme, body);
        let Members { title, text: own_text, reference, salience, has_other_members, fields, event_members } =
            Json::parse(&text).map(Members::split).unwrap_or_default();
        let get_string = |key: &str, pointer| event_members.get(key)?.resolve(pointer)?.decode_string();
        let [title, own_text, reference] =
            [title, own_text, reference].map(|value| value?.decode_string().map(Cow::into_owned));
        let is_exhausted = title.is_some() && !has_other_members;

        let id = scheme.get_delivery_id(&headers).map(Cow::Borrowed);
        let event = scheme.get_event_type(&headers, get_string("type", ""));
        // As in `issues opened acme/app`.
        let event_title = || {
            let words = [Some(event.clone()?), get_string("action", ""), get_string("repository", "/full_name")];
            Some(words.into_iter().flatten().collect::<Vec<_>>().join(" "))
        };
        let event_link = || {
            let link = SUBJECTS.into_iter().find_map(|subject| get_string(subject, "/html_url"));
            link.or_else(|| get_string("compare", "")).map(Cow::into_owned)
        };
        let title = title
            .filter(|title| !title.trim().is_empty())
            .or_else(event_title)
            .or_else(|| Some(own_text.as_ref()?.lines().find(|line| !line.trim().is_empty())?.into()));
        let reference = reference.or_else(|| event.as_ref().and_then(|_| event_link()));
        for (key, value) in [("delivery", id), ("event", event)] {
            if let Some(value) = value {
                data[key] = value.into();
            }
        }
        if let Some(mut bytes) = undecodable_body {
            scrub_bytes(&mut bytes, scrubber);
            data["base64"] = BASE64_STANDARD.encode(bytes).into();
        }
        let mut data = ObjectBuilder::from_value(&data);
        if !fields.is_empty() {
            data.push_object("fields", fields);
        }
        let draft = Draft {
            title: title.unwrap_or_else(|| format!("Delivery to {name}")),
            text: own_text.unwrap_or_else(|| if is_exhausted { String::new() } else { text }),
            reference: reference.unwrap_or_else(|| format!("/hooks/{name}")),
            salience: salience.unwrap_or(DEFAULT_SALIENCE),
            fingerprint,
            data: data.finish(),
        };
        draft.scrub(scrubber)
    }
}

/// Returns the text, and also the bytes if the text has replacement characters for some of them.
fn decode_body(scheme: &dyn WebhookScheme, body: Vec<u8>) -> (String, Option<Vec<u8>>) {
    if let Some(payload) = scheme.unwrap_payload(&body) {
        return (payload, None);
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&body);
    (text.into_owned(), is_malformed.then_some(body))
}

/// The top-level members of a JSON object, by where they go in the observation.
#[derive(Default)]
struct Members<'a> {
    title: Option<Json<'a>>,
    text: Option<Json<'a>>,
    reference: Option<Json<'a>>,
    salience: Option<f64>,
    has_other_members: bool,
    /// Every member that the four above don't reproduce.
    fields: ObjectBuilder,
    event_members: HashMap<Cow<'a, str>, Json<'a>>,
}

impl<'a> Members<'a> {
    fn split(object: Json<'a>) -> Self {
        let mut members = Self::default();
        for (key, value) in object.iter_members() {
            let is_string = value.as_str().starts_with('"');
            // With a duplicate key the last value counts, and the earlier one goes to `fields`.
            let remainder = match &*key {
                "title" if is_string => members.title.replace(value),
                "text" if is_string => members.text.replace(value),
                "reference" if is_string => members.reference.replace(value),
                // Senders that fill in a template quote their numbers.
                "salience" if let Some(Ok(number)) = value.decode_scalar().map(|text| text.trim().parse()) => {
                    members.salience = Some(number);
                    (!(0.0..=1.0).contains(&number)).then_some(value)
                }
                _ => {
                    members.has_other_members = true;
                    Some(value)
                }
            };
            if let Some(value) = remainder {
                members.fields.push(&key, value);
            }
            if SUBJECTS.contains(&&*key) || OTHER_EVENT_MEMBERS.contains(&&*key) {
                members.event_members.insert(key, value);
            }
        }
        members
    }
}
