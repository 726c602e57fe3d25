//! One record as a line of JSON, and its keyed hash.

use std::io::{self, BufRead, Read};
use std::time::{SystemTime, UNIX_EPOCH};

use ring::hmac;
use serde::Serialize;

use crate::secret::Secret;

/// How every record starts. It can't occur inside one, where quotes are escaped.
pub const START: &[u8] = br#"{"time":""#;
/// Well above any record, so a longer line is damage.
pub const MAX_BYTES: usize = 16 << 20;
const MAC_FIELD: &[u8] = br#","mac":""#;
const MAC_DIGITS: usize = 32;
const END: &[u8] = br#""}"#;

/// Records that have no number or hash yet. They get both as they are written, so a failed write leaves no gap.
#[derive(Default)]
pub struct Draft {
    bytes: Vec<u8>,
    starts: Vec<usize>,
    second: i64,
    second_text: String,
}

impl Draft {
    pub fn begin(&mut self, event: &str) -> &mut Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        if self.second != now.as_secs() as i64 || self.second_text.is_empty() {
            self.second = now.as_secs() as i64;
            let second = jiff::Timestamp::from_second(self.second).unwrap_or(jiff::Timestamp::MAX);
            self.second_text = second.strftime("%Y-%m-%dT%H:%M:%S.").to_string();
        }
        self.starts.push(self.bytes.len());
        self.bytes.extend_from_slice(START);
        self.bytes.extend_from_slice(self.second_text.as_bytes());
        self.bytes.extend([100, 10, 1].map(|unit| b'0' + (now.subsec_millis() / unit % 10) as u8));
        self.bytes.extend_from_slice(b"Z\"");
        self.value("event", event)
    }

    #[inline]
    pub fn value(&mut self, name: &str, value: impl Serialize) -> &mut Self {
        field(&mut self.bytes, name, value);
        self
    }

    /// When the last record was begun, in seconds since 1970.
    pub fn second(&self) -> i64 {
        self.second
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn records(&self) -> impl Iterator<Item = &[u8]> {
        let ends = self.starts.iter().copied().skip(1).chain([self.bytes.len()]);
        self.starts.iter().zip(ends).map(|(&start, end)| &self.bytes[start..end])
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// Keeps the first `count` records.
    pub fn truncate(&mut self, count: usize) {
        self.bytes.truncate(self.starts.get(count).copied().unwrap_or(self.size()));
        self.starts.truncate(count);
    }

    pub fn retain_outcomes(&mut self) {
        let outcomes: Vec<_> = self.records().filter(|record| is_outcome(record)).map(<[u8]>::to_vec).collect();
        self.clear();
        for outcome in outcomes {
            self.starts.push(self.bytes.len());
            self.bytes.extend(outcome);
        }
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.starts.clear();
    }
}

#[inline]
pub fn field(line: &mut Vec<u8>, name: &str, value: impl Serialize) {
    line.extend_from_slice(b",\"");
    line.extend_from_slice(name.as_bytes());
    line.extend_from_slice(b"\":");
    serde_json::to_writer(line, &value).expect("strings and numbers always fit in a Vec");
}

pub fn is_outcome(record: &[u8]) -> bool {
    const EVENT: &[u8] = br#""event":"outcome""#;
    record.get(..64).is_some_and(|start| start.windows(EVENT.len()).any(|text| text == EVENT))
}

pub struct Key(hmac::Key);

impl Key {
    pub fn new(secret: &Secret) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret.expose().as_bytes()))
    }

    /// Ends the record at `lines[start..]`. The hash covers the file's number, so a record can't be moved to another.
    pub fn seal(&self, lines: &mut Vec<u8>, start: usize, file: u64) {
        let end = lines.len();
        lines.extend_from_slice(&file.to_be_bytes());
        let tag = hmac::sign(&self.0, &lines[start..]);
        lines.truncate(end);
        let mut digits = [0; MAC_DIGITS];
        hex::encode_to_slice(&tag.as_ref()[..MAC_DIGITS / 2], &mut digits).expect("two digits for each byte");
        for part in [MAC_FIELD, &digits, END, b"\n"] {
            lines.extend_from_slice(part);
        }
    }

    /// Whether `line`, without its line break, is as it was sealed.
    pub fn sealed(&self, line: &[u8], file: u64) -> bool {
        let mut expected = line[..line.len().saturating_sub(MAC_FIELD.len() + MAC_DIGITS + END.len())].to_vec();
        self.seal(&mut expected, 0, file);
        crate::secret::same(expected.trim_ascii_end(), line)
    }
}

/// Splits a line into what a write that never finished left at its start, and the record after that.
pub fn split(line: &[u8]) -> (&[u8], &[u8]) {
    let line = line.trim_ascii();
    line.split_at(memchr::memmem::rfind(line, START).unwrap_or(0))
}

/// Reads the next line into `line`, and returns its length. Of an overlong one only the end is kept, where a record
/// may have been written after the damage.
pub fn read(file: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<u64> {
    let mut length = 0;
    line.clear();
    loop {
        let piece = file.take(MAX_BYTES as u64).read_until(b'\n', line)?;
        length += piece as u64;
        if piece < MAX_BYTES || line.ends_with(b"\n") {
            return Ok(length);
        }
        line.drain(..line.len() - MAX_BYTES);
    }
}
