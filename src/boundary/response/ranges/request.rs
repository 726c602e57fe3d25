//! Parses the byte ranges of a request, and replaces them with wider ones.

use std::ops::Range;

use http::header::{CONTENT_RANGE, RANGE};
use http::response::Parts;
use http::{HeaderName, HeaderValue, Method, StatusCode};

use crate::protocol::headers::{get_range_precedence, is_range_header};
use crate::protocol::{Class, Head};
use crate::secret::{Scrubber, merge_ranges};

/// They ask Azure for a digest of the range, which it refuses above 4 MiB.
const DIGEST_REQUEST_HEADERS: [&str; 2] = ["x-ms-range-get-content-md5", "x-ms-range-get-content-crc64"];
/// Covers a masked JSON field with its name.
const MIN_MARGIN: usize = 1024;
const MAX_RANGE_COUNT: usize = 200;
/// Ranges that are this close are fetched as one.
const MAX_FETCHED_GAP: u64 = 16 * 1024;

#[derive(Default)]
pub struct RangeRequest {
    /// Empty unless the client requested byte ranges.
    pub(super) specs: Vec<RangeSpec>,
    /// The number of bytes added on each side.
    pub(super) margin: u64,
    /// The response has no body, or the client didn't choose its edges.
    pub(super) is_exempt: bool,
    /// The service is asked for more than one range.
    pub(super) is_multipart: bool,
    /// The service is asked for the whole object.
    pub(super) is_whole_fetch: bool,
}

#[derive(Clone)]
pub(super) enum RangeSpec {
    /// An open range ends at `u64::MAX`.
    Absolute(Range<u64>),
    Suffix(u64),
}

impl RangeSpec {
    fn parse(text: &str) -> Option<Self> {
        let parse_position = |digits: &str| {
            let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
            is_number.then(|| digits.parse().unwrap_or(u64::MAX))
        };
        match text.split_once('-')? {
            ("", length) => parse_position(length).map(Self::Suffix),
            (first, "") => Some(Self::Absolute(parse_position(first)?..u64::MAX)),
            (first, last) => {
                let (first, last) = (parse_position(first)?, parse_position(last)?);
                (first <= last).then(|| Self::Absolute(first..last.saturating_add(1)))
            }
        }
    }

    /// The range in an object of `size` bytes, which is empty if it is unsatisfiable.
    pub fn resolve(&self, size: u64) -> Range<u64> {
        match self {
            Self::Absolute(range) => range.start..range.end.min(size),
            Self::Suffix(length) => size.saturating_sub(*length)..size,
        }
    }
}

impl RangeRequest {
    /// Widens the range headers of `head`. Invalid byte ranges are removed, as a server may ignore them.
    pub fn widen(head: &mut Head, class: Class, scrubber: &Scrubber) -> Self {
        if head.method == Method::HEAD {
            return Self { is_exempt: true, ..Self::default() };
        }
        // In a write, these headers say where the request's body is stored.
        let is_download = class == Class::Read || head.method == Method::GET;
        let is_selected = |name: &HeaderName| match is_download {
            true => is_range_header(name),
            false => name == RANGE && head.method == Method::POST,
        };
        let has_byte_unit = |value: &HeaderValue| normalize_value(value).contains("bytes");
        let byte_ranges = head.headers.iter().filter(|(name, value)| is_selected(name) && has_byte_unit(value));
        let mut names: Vec<_> = byte_ranges.map(|(name, _)| name.clone()).collect();
        names.sort_by_key(get_range_precedence);
        let Some(preferred_name) = names.first() else {
            // The uploader chose the edges of an S3 part.
            let is_part = head.url.query().is_some_and(|query| query.contains("partNumber="))
                && head.url.fields().any(|(name, _)| name == "partNumber")
                && !head.headers.keys().any(is_range_header);
            return Self { is_exempt: is_part, ..Self::default() };
        };
        let specs = parse_specs(head.headers.get_all(preferred_name).iter()).unwrap_or_default();
        // Rounded, so that the service doesn't learn the length of the longest secret.
        let margin = scrubber.get_context_length().max(MIN_MARGIN).next_power_of_two() as u64;
        let mut request = Self { specs, margin, ..Self::default() };
        let ranges = request.format_widened_ranges();
        request.is_multipart = ranges.len() > 1;
        let widened = HeaderValue::try_from(format!("bytes={}", ranges.join(","))).ok().filter(|_| !ranges.is_empty());
        for name in names {
            head.headers.remove(&name);
            head.headers.extend(widened.clone().map(|value| (name, value)));
        }
        DIGEST_REQUEST_HEADERS.into_iter().for_each(|name| drop(head.headers.remove(name)));
        request
    }

    /// Like [`Self::widen`] for a GET, with one range that is the whole object. If-Range still applies to it.
    pub fn widen_to_object(head: &mut Head, scrubber: &Scrubber) -> Self {
        let request = Self::widen(head, Class::Read, scrubber);
        for (_, value) in head.headers.iter_mut().filter(|(name, _)| is_range_header(name) && !request.specs.is_empty())
        {
            *value = HeaderValue::from_static("bytes=0-");
        }
        Self { is_multipart: false, is_whole_fetch: true, ..request }
    }

    /// Whether the body of `response` has the requested ranges as parts.
    pub fn expects_multipart(&self, response: &Parts) -> bool {
        self.is_multipart
            && response.status == StatusCode::PARTIAL_CONTENT
            && !response.headers.contains_key(CONTENT_RANGE)
    }

    pub(super) fn is_suffix(&self) -> bool {
        self.specs.iter().all(|spec| matches!(spec, RangeSpec::Suffix(_)))
    }

    /// Ranges that cover every spec with its margins, in ascending order.
    fn format_widened_ranges(&self) -> Vec<String> {
        // Servers parse positions as signed 64-bit integers.
        const MAX_POSITION: u64 = i64::MAX as u64;
        let (mut ranges, mut suffix_length) = (Vec::new(), None);
        for spec in &self.specs {
            match spec {
                RangeSpec::Absolute(range) => {
                    let end = range.end.saturating_add(self.margin + MAX_FETCHED_GAP);
                    ranges.push(range.start.saturating_sub(self.margin).min(MAX_POSITION)..end);
                }
                RangeSpec::Suffix(length) => {
                    suffix_length = suffix_length.max(Some(length.saturating_add(self.margin)))
                }
            }
        }
        let format_range = |range: Range<u64>| match range.end {
            ..=MAX_POSITION => format!("{}-{}", range.start, range.end - MAX_FETCHED_GAP - 1),
            _ => format!("{}-", range.start),
        };
        let suffix = suffix_length.map(|length| format!("-{}", length.min(MAX_POSITION)));
        merge_ranges(ranges).into_iter().map(format_range).chain(suffix).collect()
    }
}

fn parse_specs<'a>(values: impl Iterator<Item = &'a HeaderValue>) -> Option<Vec<RangeSpec>> {
    let mut specs = Vec::new();
    for value in values.map(normalize_value) {
        for text in value.strip_prefix("bytes=")?.split(',').filter(|text| !text.is_empty()) {
            specs.push(RangeSpec::parse(text).filter(|_| specs.len() < MAX_RANGE_COUNT)?);
        }
    }
    Some(specs)
}

fn normalize_value(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).replace([' ', '\t'], "").to_ascii_lowercase()
}
