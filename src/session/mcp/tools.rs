//! Each tool's arguments, whose doc comments the model reads, and what it does.

use std::collections::BTreeMap;
use std::io::Read;

use http::Method;
use http::header::CONTENT_TYPE;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::output::{MAX_CONTENT_BYTES, Outcome, Output};
use super::parts;
use crate::boundary::wire;
use crate::client::{Call, Client, Payload};
use crate::config::Trust;
use crate::error::{Cause, Error};
use crate::session::capabilities::inbox::{Ack, List};
use crate::session::capabilities::sources::{Content, ReadFile, ReadMetrics};
use crate::session::capabilities::{Offer, Operation, parse_input, serialize_output};
use crate::store::inbound::Filter;

const DEFAULT_OBSERVATIONS: u32 = 10;
const MAX_OBSERVATIONS: u32 = 100;
/// The headers that say what a reply is, and where the rest of it is.
const SHOWN_HEADERS: [&str; 5] = ["content-type", "link", "location", "retry-after", "etag"];

pub fn find_tool(name: &str) -> Option<fn(&Client, Value) -> Outcome> {
    Some(match name {
        "observations" => |client, arguments| observations(client, parse_input(arguments)?),
        "request" => |client, arguments| request(client, parse_input(arguments)?),
        "repository_read" => |client, arguments| repository_read(client, parse_input(arguments)?),
        "read_metrics" => |client, arguments| read_metrics(client, parse_input(arguments)?),
        _ => return None,
    })
}

/// A tool with no name to take isn't listed.
pub fn list_tools(offer: &Offer) -> Vec<Tool> {
    let only_reads = ToolAnnotations::new().read_only(true);
    let observations = tool::<Observations>("observations").annotate(ToolAnnotations::new().destructive(false));
    let by_name = [
        (tool::<Request>("request"), "connector", &offer.connectors),
        (tool::<RepositoryRead>("repository_read").annotate(only_reads.clone()), "name", &offer.repositories),
        (tool::<ReadMetrics>("read_metrics").annotate(only_reads), "name", &offer.metrics),
    ];
    let by_name = by_name.into_iter().filter(|(.., names)| !names.is_empty()).map(|(mut tool, argument, names)| {
        std::sync::Arc::make_mut(&mut tool.input_schema)["properties"][argument]["enum"] = json!(names);
        tool
    });
    std::iter::once(observations).chain(by_name).collect()
}

fn tool<Arguments: JsonSchema>(name: &'static str) -> Tool {
    let mut schema: JsonObject = std::mem::take(schemars::schema_for!(Arguments).ensure_object());
    schema.remove("title");
    // Gemini refuses every tool if one has a list of types, and an argument that is left out needs no `null`.
    let arguments = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for argument in arguments.filter_map(|(_, argument)| argument.as_object_mut()) {
        argument.remove("format");
        if let Some(first) = argument.get("type").and_then(|types| types.get(0)).cloned() {
            argument["type"] = first;
        }
    }
    let description = schema.remove("description").unwrap_or_default();
    Tool::new(name, description.as_str().unwrap_or_default().to_owned(), schema)
}

/// Read what the user's sources have reported: documents, commits, metrics and webhooks. Gives the newest, or with
/// `after` or `consumer` the oldest that match. After one of low trust, writes may need the user's approval.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Observations {
    /// Only the observation with this id, whole. Use it for one that a list marks `truncated`.
    id: Option<i64>,
    /// With `id`: only the value at this JSON pointer, as in `/data/fields/commits/0`.
    pointer: Option<String>,
    /// With `id`: the `next_offset` of the previous part. A long observation comes as parts of its JSON text.
    offset: Option<usize>,
    /// Only those with a greater id.
    after: Option<i64>,
    /// Only those with all of these words. "A phrase" and prefix* work too.
    search: Option<String>,
    /// Only those of this integration.
    integration: Option<String>,
    /// Only those that the reader of this name has not acknowledged.
    consumer: Option<String>,
    /// First mark this id, and all before it, as done for `consumer`.
    ack: Option<i64>,
    /// How many to give: 10 by default, and at most 100.
    limit: Option<u32>,
}

fn observations(client: &Client, arguments: Observations) -> Outcome {
    let Observations { id, pointer, offset, after, search, integration, consumer, ack, limit } = arguments;
    let consumer = consumer.map(|name| name.parse()).transpose().map_err(Error::usage)?;
    if let Some(id) = ack {
        Ack { consumer: consumer.clone().ok_or_else(|| Error::usage("`ack` needs a `consumer`"))?, id }.ask(client)?;
    }
    match id {
        Some(id) => return parts::read_observation(client, id, pointer, offset.unwrap_or(0)),
        None if pointer.is_some() || offset.is_some() => {
            return Err(Error::usage("`pointer` and `offset` need an `id`").into());
        }
        None => {}
    }
    let limit = limit.unwrap_or(DEFAULT_OBSERVATIONS).min(MAX_OBSERVATIONS);
    let newest = after.is_none() && consumer.is_none();
    let filter = Filter { after: after.unwrap_or(0), integration, search, limit: Some(limit), newest };
    let mut found = List { filter, consumer }.ask(client)?;
    let (count, fitting) = (found.len(), if newest { fitting(found.iter().rev()) } else { fitting(&found) });
    found.drain(if newest { 0..count - fitting } else { fitting..count });
    let trust = if found.iter().any(|found| found.trust == Trust::Low) { Trust::Low } else { Trust::Source };
    let may_be_more = count == limit as usize || fitting < count;
    Ok(Output { fields: json!({ "trust": trust, "may_be_more": may_be_more }), observations: Some(found) })
}

fn read_metrics(client: &Client, arguments: ReadMetrics) -> Outcome {
    let mut metrics = arguments.ask(client)?;
    let fitting = fitting(&metrics.answer.series);
    metrics.answer.keep(fitting);
    Ok(json!(metrics).into())
}

/// How many of the first items fit one result. One always does.
fn fitting(items: impl IntoIterator<Item: Serialize>) -> usize {
    let mut bytes = 0;
    let fits = |(index, item): &(usize, _)| {
        bytes += serialize_output(item).map_or(0, |json| json.len()) + 1;
        *index == 0 || bytes <= MAX_CONTENT_BYTES
    };
    items.into_iter().enumerate().take_while(fits).count()
}

/// Read one file of a followed git repository, as it was at one commit. A long file comes in parts.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RepositoryRead {
    /// The git integration.
    name: String,
    /// HEAD (the default), the followed branch, a tag or a commit's hash.
    r#ref: Option<String>,
    /// From the repository's root.
    path: String,
    /// Where to go on: the `next_offset` of the part before.
    #[serde(default)]
    offset: usize,
}

fn repository_read(client: &Client, RepositoryRead { name, r#ref, path, offset }: RepositoryRead) -> Outcome {
    let mut file = ReadFile { name, revision: r#ref.unwrap_or_else(|| "HEAD".into()), path }.ask(client)?;
    let bytes = file.content.into_bytes()?;
    let (content, length) = first_part(bytes.get(offset..).unwrap_or_default());
    file.content = content;
    let mut result = json!(file);
    result["next_offset"] = json!(offset.checked_add(length).filter(|end| *end < bytes.len()));
    Ok(result.into())
}

/// Call one of the user's accounts. muse adds the credential. If the result has an `approval`, nothing was sent: ask the
/// user to run `muse approve` with it, then repeat the same call.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Request {
    /// The account.
    connector: String,
    /// GET by default, or POST if there is a body.
    method: Option<String>,
    /// Below the service's base URL, with any query, as in `/user` or `chat.postMessage`. A whole URL works too.
    path: String,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// An object is sent as JSON. A string is sent as it is: unless it is JSON, give a Content-Type header.
    #[schemars(extend("anyOf" = [{ "type": "object" }, { "type": "string" }]))]
    body: Option<Value>,
}

fn request(client: &Client, Request { connector, method, path, headers, body }: Request) -> Outcome {
    let method = method.unwrap_or_else(|| if body.is_some() { "POST" } else { "GET" }.into());
    let method: Method = method.to_uppercase().parse().map_err(|_| Error::usage("`method` is no HTTP method"))?;
    let mut call = Call::new(&connector, method, &path);
    call.headers = wire::parse_headers(&Vec::from_iter(headers))?;
    if let Some(body) = body {
        call.headers.entry(CONTENT_TYPE).or_insert(http::HeaderValue::from_static("application/json"));
        call.body = Payload::Bytes(body.as_str().map_or_else(|| body.to_string(), String::from).into_bytes());
    }
    let mut reply = call.send(client)?;
    let mut bytes = Vec::new();
    reply.by_ref().take(MAX_CONTENT_BYTES as u64 + 1).read_to_end(&mut bytes).cause(|| "can't read the reply")?;
    let (content, length) = first_part(&bytes);
    let header = |name| Some((name, reply.headers.get(name)?.to_str().ok()?));
    let has_failed = reply.status.as_u16() >= 400 || reply.kind.is_some_and(|kind| kind.find_failure(&bytes).is_some());
    let mut result = json!({
        "connector": connector,
        "url": reply.url,
        "trust": Trust::Low,
        "error": has_failed.then_some("service"),
        "status": reply.status.as_u16(),
        "headers": SHOWN_HEADERS.into_iter().filter_map(header).collect::<BTreeMap<_, _>>(),
        "truncated": length < bytes.len(),
    });
    match content {
        Content::Text(text) => result["text"] = text.into(),
        Content::Base64(encoded) => result["base64"] = encoded.into(),
    }
    Ok(result.into())
}

/// As much as fits one result, without cutting a character in two, and how many bytes that is.
fn first_part(bytes: &[u8]) -> (Content, usize) {
    let mut part = &bytes[..bytes.len().min(MAX_CONTENT_BYTES)];
    if let Err(invalid) = str::from_utf8(part)
        && invalid.error_len().is_none()
        && part.len() < bytes.len()
    {
        part = &part[..invalid.valid_up_to()];
    }
    (Content::new(part.to_vec()), part.len())
}
