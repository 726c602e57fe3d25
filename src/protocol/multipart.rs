//! Multipart bodies, read strictly: whatever two servers might split differently is not understood.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;

const MAX_PARTS: usize = 1000;
const MAX_HEADERS: usize = 16;

pub struct Part<'a> {
    headers: Vec<httparse::Header<'a>>,
    pub body: &'a [u8],
    /// Where it lies in the whole, from its delimiter up to the next.
    pub span: Range<usize>,
    /// Where `body` starts in the whole.
    pub body_start: usize,
}

impl<'a> Part<'a> {
    /// `bytes` follow a delimiter, and may end anywhere in the part's body.
    pub(super) fn parse_start(bytes: &'a [u8]) -> Option<Self> {
        let newline: &[u8] = if bytes.starts_with(b"\r") { b"\r\n" } else { b"\n" };
        Self::parse(bytes.strip_prefix(newline)?, newline)
    }

    /// `content` is the headers and the body. The offsets of the result are relative to it.
    fn parse(content: &'a [u8], newline: &[u8]) -> Option<Self> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let httparse::Status::Complete((length, headers)) = httparse::parse_headers(content, &mut headers).ok()? else {
            return None;
        };
        let is_repeated = |(at, header): (usize, &httparse::Header)| {
            headers[..at].iter().any(|earlier| earlier.name.eq_ignore_ascii_case(header.name))
        };
        let count = |ending: &[u8]| memmem::find_iter(&content[..length], ending).count();
        let is_clear = !headers.iter().enumerate().any(is_repeated) && count(newline) == count(b"\n");
        let (body, span) = (&content[length..], 0..content.len());
        is_clear.then(|| Part { headers: headers.to_vec(), body, span, body_start: length })
    }

    /// The name under which a server might store the part, which may be empty. `None` if servers could disagree.
    pub(super) fn find_field_name(&self) -> Option<String> {
        // Rack searches all the headers for `name=`, and falls back to Content-ID.
        let is_disposition = |header: &&httparse::Header| header.name.eq_ignore_ascii_case("content-disposition");
        let contains =
            |header: &httparse::Header, text: &[u8]| memmem::find(&header.value.to_ascii_lowercase(), text).is_some();
        let has_name_elsewhere = |header: &httparse::Header| {
            contains(header, b"content-disposition") || (!is_disposition(&header) && contains(header, b"method"))
        };
        if self.headers.iter().any(has_name_elsewhere) {
            return None;
        }
        match self.headers.iter().find(is_disposition) {
            Some(header) if contains(header, b"name") => {
                parse_disposition(&String::from_utf8_lossy(header.value)).map(|(name, _)| name)
            }
            _ => Some(String::new()),
        }
    }

    pub fn header(&self, name: &str) -> Option<&'a str> {
        str::from_utf8(self.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?.value).ok()
    }

    /// Whether a server might decode the body into other bytes.
    pub fn is_encoded(&self) -> bool {
        let is_identity = |name: &str| ["binary", "8bit", "7bit"].iter().any(|it| it.eq_ignore_ascii_case(name.trim()));
        let has_other_charset = |value: &str| {
            parameters(value)
                .is_none_or(|(_, all)| all.get("charset").is_some_and(|it| !it.eq_ignore_ascii_case("utf-8")))
        };
        !self.header("content-transfer-encoding").is_none_or(is_identity)
            || self.header("content-type").is_some_and(has_other_charset)
    }

    /// The name of a form's field, and whether it is a file.
    pub fn disposition(&self) -> Option<(String, bool)> {
        parse_disposition(self.header("content-disposition")?)
    }
}

fn parse_disposition(header: &str) -> Option<(String, bool)> {
    let (_, mut parameters) = parameters(header)?;
    let name = parameters.remove("name").filter(|name| !name.contains(['%', '\\']) && !name.contains("=?"))?;
    // A lax parser finds `name=` inside another parameter's quotes.
    let is_plain = |(key, value): (&String, &String)| {
        matches!(key.as_str(), "filename" | "filename*") && !value.to_ascii_lowercase().contains("name=")
    };
    parameters.iter().all(is_plain).then_some((name, !parameters.is_empty()))
}

/// The parts of a whole body. Lines end in CRLF or, as Python's `email` writes them, all in LF.
pub fn parts<'a>(bytes: &'a [u8], boundary: &str) -> Option<Vec<Part<'a>>> {
    let delimiter = format!("--{boundary}");
    let starts: Vec<_> = memmem::find_iter(bytes, &delimiter).take(MAX_PARTS + 2).collect();
    let (first, last) = (*starts.first()?, *starts.last()?);
    let is_closed = bytes[last + delimiter.len()..].trim_ascii_end() == b"--";
    if boundary.is_empty() || starts.len() > MAX_PARTS + 1 || !is_closed || !bytes[..first].trim_ascii().is_empty() {
        return None;
    }
    let newline: &[u8] = if bytes[first + delimiter.len()] == b'\r' { b"\r\n" } else { b"\n" };
    let part = |span: Range<usize>| {
        let content = bytes[span.start + delimiter.len()..span.end].strip_prefix(newline)?.strip_suffix(newline)?;
        let part = Part::parse(content, newline)?;
        let body_start = span.start + delimiter.len() + newline.len() + part.body_start;
        Some(Part { span, body_start, ..part })
    };
    starts.windows(2).map(|pair| part(pair[0]..pair[1])).collect()
}

/// `bytes` with `spans`, which are in order, cut out.
pub fn without(bytes: &[u8], spans: impl Iterator<Item = Range<usize>>) -> Vec<u8> {
    let (mut kept, mut at) = (Vec::with_capacity(bytes.len()), 0);
    for span in spans {
        kept.extend_from_slice(&bytes[at..span.start]);
        at = span.end;
    }
    kept.extend_from_slice(&bytes[at..]);
    kept
}

/// Splits `type; key=value; key="value"`, with the type and keys in lower case. A key may not repeat.
pub fn parameters(header: &str) -> Option<(String, HashMap<String, String>)> {
    let (essence, mut rest) = header.split_once(';').unwrap_or((header, ""));
    let mut parameters = HashMap::new();
    while !rest.trim().is_empty() {
        let (key, after) = rest.split_once('=')?;
        let (value, after) = match after.strip_prefix('"') {
            Some(quoted) => {
                let (value, after) = quoted.split_once('"').filter(|(value, _)| !value.ends_with('\\'))?;
                (value, if after.trim().is_empty() { "" } else { after.trim_start().strip_prefix(';')? })
            }
            None => after.split_once(';').or(Some((after, ""))).filter(|(value, _)| !value.contains([',', '"']))?,
        };
        let key = key.trim().to_ascii_lowercase();
        if key.contains([';', '"'])
            || key.starts_with("boundary*")
            || parameters.insert(key, value.trim().to_owned()).is_some()
        {
            return None;
        }
        rest = after;
    }
    (!essence.contains(',')).then(|| (essence.trim().to_ascii_lowercase(), parameters))
}
