//! Turns the widened range that a service returned into the ranges that the client requested.

use std::ops::Range;

use http::header::{CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE};
use http::response::Parts;
use http::{HeaderMap, HeaderValue, StatusCode};

use super::part::{ContentRange, PartHeader};
use super::request::RangeRequest;
use super::trim::Trimmer;
use crate::secret::random_hex;

/// The most that is buffered to return overlapping or descending ranges in their order.
const MAX_REORDERED_BYTES: u64 = 1 << 20;
const RANGE_DIGEST_HEADERS: [&str; 3] = ["content-md5", "content-digest", "x-ms-content-crc64"];

const UNREQUESTED: &str =
    "the response is a byte range that can't be scrubbed; request it with `Range: bytes=FIRST-LAST`";
const TOO_NARROW: &str = "the service returned too narrow a range, so its edges can't be scrubbed";
const ENCODED: &str = "the response is a range of a compressed body, which can be scrubbed only from its start";

pub struct RangeError {
    pub reason: &'static str,
    /// The requested ranges could be delivered from a response that starts at offset 0.
    pub needs_whole_fetch: bool,
}

impl From<&'static str> for RangeError {
    fn from(reason: &'static str) -> Self {
        Self { reason, needs_whole_fetch: false }
    }
}

/// Rewrites the `head` of a partial response for the client, and returns what trims its body.
pub fn prepare_response(
    request: &RangeRequest,
    head: &mut Parts,
    is_encoded: bool,
) -> Result<Option<Trimmer>, RangeError> {
    let is_partial = head.status == StatusCode::PARTIAL_CONTENT;
    // Some servers send a range with status 200.
    let may_be_partial = is_partial || (head.status == StatusCode::OK && !request.specs.is_empty());
    if !may_be_partial || (request.is_exempt && !is_encoded) {
        return Ok(None);
    }
    let may_fetch_whole = !request.specs.is_empty() && !request.is_whole_fetch;
    let Some(content_range) = get_byte_range_text(&head.headers) else {
        // Other units, such as PostgREST's rows, don't split a value.
        let is_multipart = || get_text(&head.headers, CONTENT_TYPE).is_some_and(|text| text.contains("byteranges"));
        if is_partial && (!request.specs.is_empty() || is_multipart()) {
            return Err(RangeError { reason: UNREQUESTED, needs_whole_fetch: request.is_multipart });
        }
        return Ok(None);
    };
    let Some(returned) = ContentRange::parse(&content_range) else {
        return if is_partial { Err("the response has an invalid Content-Range".into()) } else { Ok(None) };
    };
    if returned.is_whole_object() && (!is_partial || request.specs.is_empty()) {
        return Ok(None);
    }
    if is_encoded && !returned.is_whole_object() {
        return Err(RangeError { reason: ENCODED, needs_whole_fetch: may_fetch_whole });
    }
    if request.specs.is_empty() {
        return Err(UNREQUESTED.into());
    }
    let size = returned.size;
    let returned = ContentRange { size: size.or(request.is_suffix().then_some(returned.range.end)), ..returned };
    // Some servers return only the first of several ranges.
    let ranges = select_ranges(request, returned.get_scrubbable_range(request.margin), returned.size)
        .ok_or(RangeError { reason: TOO_NARROW, needs_whole_fetch: request.is_multipart })?;
    Ok(Some(frame_ranges(head, ranges, size, Trimmer::new(Some(&returned), request.margin))))
}

/// Like [`prepare_response`], for a `multipart/byteranges` body that starts with `first_part`.
pub fn prepare_multipart(
    request: &RangeRequest,
    head: &mut Parts,
    first_part: PartHeader,
) -> Result<Trimmer, RangeError> {
    let size = first_part.content_range.size;
    let ranges = size.and_then(|size| select_ranges(request, 0..size, Some(size)));
    let ranges = ranges.ok_or("the parts of the response don't state the object's size")?;
    head.headers.remove(CONTENT_TYPE);
    head.headers.extend(first_part.content_type.map(|value| (CONTENT_TYPE, value)));
    Ok(frame_ranges(head, ranges, size, Trimmer::new(None, request.margin)))
}

/// Makes `head` describe a whole object, for a body whose offsets are not those of its Content-Range.
pub fn remove_byte_range(head: &mut Parts) {
    if head.status.is_success() && get_byte_range_text(&head.headers).is_some() {
        head.status = StatusCode::OK;
        head.headers.remove(CONTENT_RANGE);
    }
}

/// The satisfiable ranges of `request`, if they lie in `scrubbable`. A single one is shortened to fit.
fn select_ranges(request: &RangeRequest, scrubbable: Range<u64>, size: Option<u64>) -> Option<Vec<Range<u64>>> {
    let mut ranges: Vec<_> = request.specs.iter().map(|spec| spec.resolve(size.unwrap_or(u64::MAX))).collect();
    ranges.retain(|range| !range.is_empty());
    if let [range] = &mut ranges[..] {
        range.end = range.end.min(scrubbable.end);
    }
    if ranges.iter().any(|range| range.is_empty() || range.start < scrubbable.start || range.end > scrubbable.end) {
        return None;
    }
    let total_length = ranges.iter().fold(0, |sum: u64, range| sum.saturating_add(range.end - range.start));
    if total_length > MAX_REORDERED_BYTES && !ranges.is_sorted_by(|first, second| first.end <= second.start) {
        ranges = crate::secret::merge_ranges(ranges);
    }
    Some(ranges)
}

/// Sets the status and the headers that describe `ranges`, and adds them to `trimmer`.
fn frame_ranges(head: &mut Parts, ranges: Vec<Range<u64>>, size: Option<u64>, mut trimmer: Trimmer) -> Trimmer {
    let mut stale_headers: Vec<_> = head.headers.keys().cloned().collect();
    stale_headers
        .retain(|name| RANGE_DIGEST_HEADERS.contains(&name.as_str()) || name.as_str().starts_with("x-amz-checksum-"));
    stale_headers.into_iter().chain([CONTENT_RANGE]).for_each(|name| drop(head.headers.remove(name)));
    let size = size.map_or("*".into(), |size| size.to_string());
    let format_range = |range: &Range<u64>| format!("bytes {}-{}/{size}", range.start, range.end - 1);
    head.status = if ranges.is_empty() { StatusCode::RANGE_NOT_SATISFIABLE } else { StatusCode::PARTIAL_CONTENT };
    let (name, value) = match &ranges[..] {
        [] => (CONTENT_RANGE, format!("bytes */{size}")),
        [range] => {
            trimmer.add_part(Vec::new(), range.clone());
            (CONTENT_RANGE, format_range(range))
        }
        _ => {
            let delimiter = random_hex(16);
            let content_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
            let content_type = content_type.map(|text| format!("Content-Type: {text}\r\n")).unwrap_or_default();
            for (index, range) in ranges.iter().enumerate() {
                let (separator, content_range) = (if index == 0 { "" } else { "\r\n" }, format_range(range));
                let prefix =
                    format!("{separator}--{delimiter}\r\n{content_type}Content-Range: {content_range}\r\n\r\n");
                trimmer.add_part(prefix.into(), range.clone());
            }
            trimmer.add_part(format!("\r\n--{delimiter}--\r\n").into(), 0..0);
            (CONTENT_TYPE, format!("multipart/byteranges; boundary={delimiter}"))
        }
    };
    head.headers.insert(name, HeaderValue::try_from(value).expect("the value is printable ASCII"));
    head.headers.insert(CONTENT_LENGTH, trimmer.get_output_length().into());
    trimmer
}

fn get_byte_range_text(headers: &HeaderMap) -> Option<String> {
    get_text(headers, CONTENT_RANGE).filter(|text| text.starts_with("bytes"))
}

fn get_text(headers: &HeaderMap, name: http::HeaderName) -> Option<String> {
    Some(String::from_utf8_lossy(headers.get(name)?.as_bytes()).to_ascii_lowercase())
}
