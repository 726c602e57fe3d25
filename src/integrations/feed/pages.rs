//! A list, page by page, through the boundary.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde_json::value::RawValue;

use super::gap::GapKind;
use crate::client::{Call, Client, Payload, Reply};
use crate::config::{Feed, Integration};
use crate::error::{Cause, Error, Result};
use crate::integrations::json::{Json, ObjectBuilder};
use crate::integrations::response;
use crate::integrations::run::Run;
use crate::text::clip;
use crate::url::Url;

/// The most that GitHub's search lists, however many match.
const MAX_SEARCH_RESULTS: u64 = 1000;
/// A server error that names a longer pause is taken to be about the whole service, and not one item.
const MAX_ITEM_PAUSE: Duration = Duration::from_secs(60);
const MAX_POINTER_BYTES: usize = 256;
const MAX_SUGGESTIONS: usize = 5;
const MAX_SUGGESTION_DEPTH: usize = 8;
/// Arrays that accompany a list, whether or not it is empty.
const ANCILLARY_ARRAYS: [&str; 6] = ["errors", "warnings", "links", "_links", "unreachable", "schemas"];

/// What asks for one page.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PageRequest {
    pub url: Url,
    /// A JSON object.
    pub body: Option<String>,
}

impl PageRequest {
    /// The same request with `cursor` in the body if there is one, or else in the query.
    pub fn with_cursor(&self, parameter: &str, cursor: Json) -> Result<Self> {
        let mut next = self.clone();
        if let Some(body) = self.body.as_deref().and_then(Json::parse) {
            let mut object = ObjectBuilder::default();
            body.iter_members().filter(|(key, _)| key != parameter).for_each(|(key, value)| object.push(&key, value));
            object.push(parameter, cursor);
            next.body = Some(object.finish());
            return Ok(next);
        }
        next.url.remove_fields(|name| name == parameter);
        let mut query = form_urlencoded::Serializer::new(next.url.query().unwrap_or_default().to_owned());
        let query = query.append_pair(parameter, &cursor.decode_scalar().unwrap_or_default()).finish();
        next.url = next.url.follow(&format!("?{query}")).cause(|| "can't follow the link to the next page")?;
        Ok(next)
    }
}

pub struct Page {
    /// After any redirect.
    pub url: Url,
    pub headers: HeaderMap,
    body: Box<RawValue>,
}

impl Page {
    pub fn json(&self) -> Json<'_> {
        Json::from(&*self.body)
    }

    pub fn iter_items(&self, feed: &Feed) -> Result<impl Iterator<Item = Json<'_>>> {
        let pointer = &feed.items;
        let found = self.json().resolve(pointer);
        if found.is_some_and(Json::is_array) {
            return Ok(found.into_iter().flat_map(Json::iter_elements));
        }
        let mut arrays = Vec::new();
        find_arrays(self.json(), String::new(), MAX_SUGGESTION_DEPTH, &mut arrays);
        let has_objects = |array: &Json| array.iter_elements().next().is_some_and(Json::is_object);
        let is_empty_list = match found {
            // Google's services leave an empty list out, and every other empty array too.
            None => arrays.is_empty(),
            Some(value) => value.is_null() && !arrays.iter().any(|(_, array)| has_objects(array)),
        };
        if is_empty_list {
            return Ok(found.into_iter().flat_map(Json::iter_elements));
        }
        arrays.sort_by_key(|(_, array)| !has_objects(array));
        let pointers: Vec<_> = arrays.iter().take(MAX_SUGGESTIONS).map(|(pointer, _)| format!("{pointer:?}")).collect();
        let advice = match &pointers[..] {
            [] => "set `items` to the JSON pointer of the list".into(),
            [only] => format!("there is one at {only}: set `items` to that"),
            several => format!("there are arrays at {}: set `items` to one of them", several.join(", ")),
        };
        Err(Error::failed(format!("the reply has no array at {pointer:?}; {advice}"))
            .help("`muse run` shows the reply"))
    }

    /// As Notion's queries, Drive's and GitHub's searches say that following the pages won't show every item.
    pub fn find_gap(&self) -> Option<GapKind> {
        let get = |pointer| self.json().resolve(pointer).map(Json::as_str);
        let is_capped = || get("/total_count").and_then(|count| count.parse().ok()) > Some(MAX_SEARCH_RESULTS);
        match get("/incomplete_results") {
            Some("true") => Some(GapKind::SearchTimeout),
            Some("false") if is_capped() => Some(GapKind::ServiceLimit),
            _ if get("/incompleteSearch") == Some("true") => Some(GapKind::SearchTimeout),
            _ => (get("/request_status/type") == Some("\"incomplete\"")).then_some(GapKind::ServiceLimit),
        }
    }

    /// GraphQL fails with status 200, beside whatever `data` it could get. Others do so in place of the list.
    fn find_reported_error(&self, feed: &Feed) -> Option<Json<'_>> {
        let json = self.json();
        let is_graphql = feed.items.split('/').nth(1) == Some("data");
        let has_list = || json.resolve(&feed.items).is_some_and(Json::is_array);
        let other = json.resolve("/error").filter(|error| error.is_object() || error.decode_scalar().is_some());
        let listed = json.resolve("/errors").and_then(|errors| errors.iter_elements().next());
        listed.filter(|_| is_graphql).or_else(|| other.or(listed).filter(|_| !has_list()))
    }
}

pub enum DetailError {
    /// The item has been deleted since it was listed.
    Gone(Error),
    Failed(Error),
    /// The service has asked for no more requests.
    Paused(Error),
}

pub struct Pages<'a> {
    pub run: &'a Run<'a>,
    pub feed: &'a Feed,
    pub client: &'a Client,
}

impl Pages<'_> {
    pub fn first(&self) -> Result<PageRequest> {
        let body = self.feed.body.as_deref().and_then(Json::parse).map(Json::to_compact);
        Ok(PageRequest {
            url: self.client.access(&Integration::get_service_name(self.run.name), &self.feed.path)?.url,
            body,
        })
    }

    pub fn read(&self, request: &PageRequest) -> Result<Page> {
        let mut reply =
            self.call(&request.url.to_string(), request.body.as_deref(), self.run.deadline.get_remaining()?)?;
        self.honor_pause(&mut reply)?;
        let page = Page { body: read_json(&mut reply)?, url: reply.url, headers: reply.headers };
        if let Some(error) = page.find_reported_error(self.feed) {
            let host = page.url.origin().authority();
            return Err(Error::failed(format!("{host} reported a failure: {}", clip(&error.to_compact(), 200))));
        }
        Ok(page)
    }

    pub fn read_detail(&self, target: &str) -> Result<Box<RawValue>, DetailError> {
        // A request that hangs leaves time for the other items.
        let timeout = self.run.deadline.get_remaining().map_err(DetailError::Paused)? / 2;
        let mut reply = self.call(target, None, timeout).map_err(DetailError::Failed)?;
        if !(reply.status.is_server_error() && reply.pause.is_some_and(|pause| pause <= MAX_ITEM_PAUSE)) {
            self.honor_pause(&mut reply).map_err(DetailError::Paused)?;
        }
        let is_gone = matches!(reply.status, StatusCode::NOT_FOUND | StatusCode::GONE);
        read_json(&mut reply).map_err(if is_gone { DetailError::Gone } else { DetailError::Failed })
    }

    fn call(&self, target: &str, body: Option<&str>, timeout: Duration) -> Result<Reply> {
        let mut call = Call::new(&Integration::get_service_name(self.run.name), Method::GET, target);
        call.timeout = Some(timeout);
        if let Some(body) = body {
            (call.method, call.body) = (Method::POST, Payload::Bytes(body.into()));
            call.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        Ok(call.send(self.client)?)
    }

    /// GitHub bans a client that goes on while it is limited.
    fn honor_pause(&self, reply: &mut Reply) -> Result<()> {
        let Some(pause) = reply.pause else { return Ok(()) };
        let (pause, body) = (self.run.postpone_next_run(pause)?, reply.bytes(response::MAX_BYTES).unwrap_or_default());
        Err(response::describe_unexpected(reply, &body).help(format!(
            "no poll is due until after a pause of {pause}; if every run ends so, raise `timeout` or lower `max_pages`"
        )))
    }
}

/// A successful reply's JSON.
fn read_json(reply: &mut Reply) -> Result<Box<RawValue>> {
    let body = reply.bytes(response::MAX_BYTES)?;
    if let Some(failure) = reply.kind.as_ref().and_then(|kind| kind.find_failure(&body)) {
        return Err(Error::failed(format!("{} answered {failure}", reply.url.origin().authority())));
    }
    // The boundary doesn't scrub UTF-16, so only UTF-8 is read.
    match serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body)) {
        _ if reply.status == StatusCode::NO_CONTENT => Ok(Box::default()),
        Ok(json) if reply.status.is_success() => Ok(json),
        _ => Err(response::describe_unexpected(reply, &body)),
    }
}

/// Collects the first arrays that aren't inside another.
fn find_arrays<'a>(value: Json<'a>, pointer: String, depth: usize, arrays: &mut Vec<(String, Json<'a>)>) {
    if value.is_array() && arrays.len() < MAX_SUGGESTIONS * 10 {
        return arrays.push((pointer, value));
    }
    for (key, member) in value.iter_members().filter(|(key, _)| depth > 0 && !ANCILLARY_ARRAYS.contains(&&**key)) {
        if let Some(pointer) = append_segment(&pointer, &key) {
            find_arrays(member, pointer, depth - 1, arrays);
        }
    }
}

/// The JSON pointer to the member `key`, unless it is too long to suggest.
pub fn append_segment(pointer: &str, key: &str) -> Option<String> {
    let fits = pointer.len() + key.len() < MAX_POINTER_BYTES;
    fits.then(|| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")))
}
