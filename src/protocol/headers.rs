//! The headers that belong to one connection, or to muse, and so don't cross the boundary.

use http::header::{self, CONNECTION, UPGRADE};
use http::{HeaderMap, HeaderName, HeaderValue};

use crate::secret::Scrubber;

/// In order of precedence: Azure prefers its own header to `Range`.
const RANGE_HEADERS: [&str; 4] = ["x-ms-range", "range", "x-goog-range", "request-range"];
/// A browser can't set a header on a WebSocket, so it sends its key as a subprotocol with this prefix.
const KEY_SUBPROTOCOL_PREFIX: &[u8] = b"openai-insecure-api-key.";
/// Content-Encoding values of bodies that aren't compressed. Object stores return whatever label an uploader set.
const IDENTITY_LABELS: [&str; 8] = ["identity", "aws-chunked", "none", "binary", "7bit", "8bit", "utf-8", "utf8"];
/// 8 MiB, the limit for HTTP in RFC 9659.
pub const MAX_ZSTD_WINDOW_LOG: u32 = 23;

/// A content coding that can be decoded, and so scrubbed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Coding {
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let name = if name.eq_ignore_ascii_case(b"x-gzip") { b"gzip" } else { name };
        let mut codings = [Self::Gzip, Self::Deflate, Self::Brotli, Self::Zstd].into_iter();
        codings.find(|coding| name.eq_ignore_ascii_case(coding.get_name().as_bytes()))
    }

    pub fn get_name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Deflate => "deflate",
            Self::Brotli => "br",
            Self::Zstd => "zstd",
        }
    }
}

/// The coding of a response's body, or `None` if it isn't compressed. The error says why it can't be decoded.
pub fn parse_coding(headers: &HeaderMap) -> Result<Option<Coding>, &'static str> {
    let is_chunked = |item: &[u8]| item.eq_ignore_ascii_case(b"chunked");
    let is_identity = |item: &[u8]| IDENTITY_LABELS.iter().any(|label| item.eq_ignore_ascii_case(label.as_bytes()));
    let mut codings = list_items(headers, header::CONTENT_ENCODING).filter(|item| !is_identity(item));
    match (list_items(headers, header::TRANSFER_ENCODING).all(is_chunked), codings.next().map(Coding::from_name)) {
        (true, None) => Ok(None),
        (true, Some(Some(coding))) if codings.next().is_none() => Ok(Some(coding)),
        _ => Err("the response's encoding is not one of gzip, deflate, br and zstd, so it can't be scrubbed"),
    }
}

/// Cleans a request's headers before it is classified. A WebSocket handshake keeps its `Upgrade`.
pub fn sanitize_request(headers: &mut HeaderMap) {
    let (is_websocket, accepts_trailers) = (is_websocket(headers), has_item(headers, header::TE, "trailers"));
    remove_hop_by_hop(headers, |name| {
        matches!(*name, header::HOST | header::EXPECT | header::SEC_WEBSOCKET_EXTENSIONS) || steers_routing(name)
    });
    if is_websocket {
        mark_websocket(headers);
    }
    // gRPC servers require it.
    if accepts_trailers {
        headers.insert(header::TE, HeaderValue::from_static("trailers"));
    }
    move_subprotocol_keys(headers);
    for name in [header::ACCEPT_ENCODING, HeaderName::from_static("grpc-accept-encoding")] {
        let is_unreadable = |item: &[u8]| {
            let coding = strip_parameters(item);
            Coding::from_name(coding).is_none() && !coding.eq_ignore_ascii_case(b"identity")
        };
        if remove_items(headers, &name, is_unreadable) && !headers.contains_key(&name) {
            headers.insert(name, HeaderValue::from_static("identity"));
        }
    }
}

/// Turns each key among the subprotocols into an Authorization header, where it is treated like any other credential.
fn move_subprotocol_keys(headers: &mut HeaderMap) {
    fn parse_key(item: &[u8]) -> Option<&[u8]> {
        let (prefix, key) = item.split_at_checked(KEY_SUBPROTOCOL_PREFIX.len())?;
        prefix.eq_ignore_ascii_case(KEY_SUBPROTOCOL_PREFIX).then_some(key)
    }
    let keys = list_items(headers, header::SEC_WEBSOCKET_PROTOCOL).filter_map(parse_key);
    let values: Vec<_> = keys.filter_map(|key| HeaderValue::try_from([b"Bearer ", key].concat()).ok()).collect();
    remove_items(headers, &header::SEC_WEBSOCKET_PROTOCOL, |item| {
        let prefix_length = KEY_SUBPROTOCOL_PREFIX.len();
        item.windows(prefix_length).any(|window| window.eq_ignore_ascii_case(KEY_SUBPROTOCOL_PREFIX))
    });
    for value in values {
        headers.append(header::AUTHORIZATION, value);
    }
}

/// Removes the items of the comma-separated header `name` that `is_removed` selects, and returns whether there was one.
fn remove_items(headers: &mut HeaderMap, name: &HeaderName, is_removed: impl Fn(&[u8]) -> bool) -> bool {
    let list_all = || headers.get_all(name).into_iter().flat_map(split_items);
    if !list_all().any(&is_removed) {
        return false;
    }
    let kept = list_all().filter(|item| !is_removed(item)).collect::<Vec<_>>().join(&b", "[..]);
    match HeaderValue::try_from(kept).ok().filter(|value| !value.is_empty()) {
        Some(value) => headers.insert(name, value),
        None => headers.remove(name),
    };
    true
}

fn split_items(value: &HeaderValue) -> impl Iterator<Item = &[u8]> {
    value.as_bytes().split(|byte| *byte == b',').map(<[u8]>::trim_ascii).filter(|item| !item.is_empty())
}

fn strip_parameters(item: &[u8]) -> &[u8] {
    item.split(|byte| *byte == b';').next().unwrap_or_default().trim_ascii()
}

/// Cleans and scrubs a response's headers or trailers, and returns how many secrets were in them.
pub fn sanitize_response(headers: &mut HeaderMap, scrubber: &Scrubber) -> usize {
    // A cookie that the real credential earned is a credential too.
    remove_hop_by_hop(headers, |name| {
        matches!(*name, header::SET_COOKIE | header::ALT_SVC) || scrubber.finds(name.as_ref())
    });
    scrub_values(headers, scrubber)
}

/// Masks the secrets in the headers' values, and returns how many there were.
pub fn scrub_values(headers: &mut HeaderMap, scrubber: &Scrubber) -> usize {
    let mut found = 0;
    for value in headers.values_mut().filter(|value| scrubber.finds(value.as_bytes())) {
        let mut bytes = value.as_bytes().to_vec();
        found += scrubber.scrub(&mut bytes);
        *value = HeaderValue::try_from(bytes).expect("asterisks keep a header valid");
    }
    found
}

pub fn is_websocket(headers: &HeaderMap) -> bool {
    has_item(headers, UPGRADE, "websocket")
}

pub fn mark_websocket(headers: &mut HeaderMap) {
    headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
    headers.insert(UPGRADE, HeaderValue::from_static("websocket"));
}

/// The items of a comma-separated header, without their parameters.
pub fn list_items(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &[u8]> {
    headers.get_all(name).into_iter().flat_map(split_items).map(strip_parameters).filter(|item| !item.is_empty())
}

pub fn has_item(headers: &HeaderMap, name: HeaderName, expected: &str) -> bool {
    list_items(headers, name).any(|item| item.eq_ignore_ascii_case(expected.as_bytes()))
}

/// Frameworks and front ends let these replace the host or path that was classified.
fn steers_routing(name: &HeaderName) -> bool {
    const STEERING: [&str; 10] = [
        "forwarded",
        "x-forwarded-host",
        "x-forwarded-prefix",
        "x-forwarded-uri",
        "x-host",
        "x-http-host-override",
        "x-original-host",
        "x-original-uri",
        "x-original-url",
        "x-rewrite-url",
    ];
    let name = name.as_str();
    // CGI-style servers read `_` in a name as `-`.
    let same =
        |own: &&str| own.len() == name.len() && own.bytes().eq(name.bytes().map(|b| if b == b'_' { b'-' } else { b }));
    STEERING.iter().any(same)
}

fn remove_hop_by_hop(headers: &mut HeaderMap, also: impl Fn(&HeaderName) -> bool) {
    let is_hop_by_hop = |name: &HeaderName| {
        matches!(*name, CONNECTION | UPGRADE | header::TE | header::TRANSFER_ENCODING)
            || name == "keep-alive"
            || name.as_str().starts_with("proxy-")
            || name.as_str().starts_with("muse-")
    };
    let mut removed_names: Vec<_> = headers.keys().filter(|name| is_hop_by_hop(name) || also(name)).cloned().collect();
    if removed_names.contains(&CONNECTION) {
        let named = list_items(headers, CONNECTION).filter(|item| !item.eq_ignore_ascii_case(b"keep-alive"));
        removed_names.extend(named.filter_map(|name| HeaderName::from_bytes(name).ok()));
    }
    for name in removed_names {
        headers.remove(name);
    }
}

pub fn is_range_header(name: &HeaderName) -> bool {
    get_range_precedence(name).is_some()
}

pub fn get_range_precedence(name: &HeaderName) -> Option<usize> {
    let name = Some(name.as_str()).filter(|name| name.ends_with("range"))?;
    // CGI-style servers read `_` in a name as `-`.
    RANGE_HEADERS.iter().position(|known| *known == name.replace('_', "-"))
}

/// Adds `item` to the comma-separated header `name`, once.
pub fn add_item(headers: &mut HeaderMap, name: &str, item: &str) {
    let name = HeaderName::try_from(name).expect("the catalog names a header");
    let mut items: Vec<_> = list_items(headers, name.clone()).filter(|other| *other != item.as_bytes()).collect();
    items.push(item.as_bytes());
    headers.insert(name, HeaderValue::try_from(items.join(&b',')).expect("its items were parts of a header"));
}
