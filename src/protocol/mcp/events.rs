//! Splits a stream of server-sent events, keeping the bytes of each event.

use bytes::{Bytes, BytesMut};
use http::HeaderMap;
use http::header::CONTENT_TYPE;

use crate::protocol::headers::has_item;

/// The limit of a JSON response and of one event, each of which is buffered whole.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub fn is_event_stream(headers: &HeaderMap) -> bool {
    has_item(headers, CONTENT_TYPE, "text/event-stream")
}

#[derive(Default)]
pub struct EventSplitter {
    buffer: BytesMut,
    /// The offset in `buffer` up to which no event ends.
    scan_offset: usize,
    line_start: usize,
    /// The last byte that was scanned is a CR, so an LF after it ends no further line.
    is_after_cr: bool,
    has_data: bool,
}

/// Whole lines of a stream: up to a blank line, or a comment outside an event's data.
pub struct Event(pub Bytes);

impl EventSplitter {
    pub fn push_chunk(&mut self, chunk: &[u8]) {
        self.buffer.extend_from_slice(chunk);
    }

    pub fn get_buffered_length(&self) -> usize {
        self.buffer.len()
    }

    pub fn take_event(&mut self) -> Option<Event> {
        while let Some(distance) = memchr::memchr2(b'\r', b'\n', &self.buffer[self.scan_offset..]) {
            let line_end = self.scan_offset + distance;
            let completes_crlf = self.is_after_cr && distance == 0 && self.buffer[line_end] == b'\n';
            let terminator_length = if self.buffer[line_end..].starts_with(b"\r\n") { 2 } else { 1 };
            let line = &self.buffer[self.line_start..line_end];
            self.has_data |= parse_data_line(line).is_some();
            // A keep-alive comment must not wait for a blank line.
            let ends_event = if completes_crlf || line.starts_with(b":") { !self.has_data } else { line.is_empty() };
            self.scan_offset = line_end + terminator_length;
            (self.line_start, self.is_after_cr) = (self.scan_offset, self.buffer[self.scan_offset - 1] == b'\r');
            if ends_event {
                return Some(self.split_event(self.scan_offset));
            }
        }
        self.is_after_cr &= self.scan_offset == self.buffer.len();
        self.scan_offset = self.buffer.len();
        None
    }

    /// What follows the last event, once the stream has ended.
    pub fn take_remainder(&mut self) -> Event {
        self.split_event(self.buffer.len())
    }

    fn split_event(&mut self, length: usize) -> Event {
        (self.scan_offset, self.line_start, self.has_data) = (0, 0, false);
        Event(self.buffer.split_to(length).freeze())
    }
}

impl Event {
    /// The values of the `data` lines, joined by line feeds.
    pub fn join_data(&self) -> Vec<u8> {
        self.list_lines().filter_map(parse_data_line).collect::<Vec<_>>().join(&b'\n')
    }

    /// The event with its other fields unchanged. `json` has no line break inside a string.
    pub fn replace_data(&self, json: &str) -> Bytes {
        let mut output = Vec::new();
        for line in self.list_lines().filter(|line| parse_data_line(line).is_none()) {
            output.extend_from_slice(line);
            output.push(b'\n');
        }
        output.extend_from_slice(format!("data: {}\n\n", json.replace(['\r', '\n'], " ")).as_bytes());
        output.into()
    }

    fn list_lines(&self) -> impl Iterator<Item = &[u8]> {
        let mut line_start = 0;
        let line_ends = memchr::memchr2_iter(b'\r', b'\n', &self.0).chain([self.0.len()]);
        let lines = line_ends.map(move |end| &self.0[std::mem::replace(&mut line_start, end + 1)..end]);
        lines.filter(|line| !line.is_empty())
    }
}

fn parse_data_line(line: &[u8]) -> Option<&[u8]> {
    match line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).strip_prefix(b"data")? {
        [] => Some(b""),
        [b':', b' ', value @ ..] | [b':', value @ ..] => Some(value),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_and_chunk_size_gives_the_same_data_and_bytes() {
        for line_ending in ["\n", "\r\n", "\r"] {
            let stream =
                "\u{feff}data: a\n: comment\ndata:b\n\n: ping\nid: 1\ndata\n\nevent: message\ndata: c\n\ndata: d"
                    .replace('\n', line_ending);
            for chunk_size in 1..=stream.len() {
                let (mut splitter, mut events) = (EventSplitter::default(), Vec::new());
                for chunk in stream.as_bytes().chunks(chunk_size) {
                    splitter.push_chunk(chunk);
                    events.extend(std::iter::from_fn(|| splitter.take_event()));
                }
                events.push(splitter.take_remainder());
                let data: Vec<_> = events.iter().map(Event::join_data).filter(|data| !data.is_empty()).collect();
                assert_eq!(data, [&b"a\nb"[..], b"c", b"d"], "{line_ending:?} {chunk_size}");
                assert_eq!(events.iter().flat_map(|event| event.0.to_vec()).collect::<Vec<_>>(), stream.as_bytes());
            }
        }
    }

    #[test]
    fn a_comment_is_released_without_a_blank_line() {
        let mut splitter = EventSplitter::default();
        splitter.push_chunk(b": ping\n");
        assert_eq!(splitter.take_event().unwrap().0, ": ping\n");
    }

    #[test]
    fn replacing_data_keeps_the_event_id() {
        let event = Event(Bytes::from_static(b"id: 7\r\ndata: [1,\r\ndata: 2]\r\n\r\n"));
        assert_eq!(event.replace_data("[\n1]"), "id: 7\ndata: [ 1]\n\n");
    }
}
