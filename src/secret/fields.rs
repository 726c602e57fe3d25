//! Masks the values of named JSON fields in a stream, for credentials that a service issues and muse doesn't store.

use std::sync::Arc;

use bytes::{Bytes, BytesMut};

use super::scrub::MASK;

/// Masks a string value, or each string inside an array or object. Lengths are preserved and nothing is held back.
pub struct FieldMasker {
    names: Arc<[String]>,
    state: State,
    /// The end of the previous input, in which a key may have started.
    tail: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Searching,
    AfterKey,
    /// `depth` counts the open arrays and objects.
    BeforeValue {
        depth: usize,
    },
    InString {
        depth: usize,
        is_escaped: bool,
    },
}

impl FieldMasker {
    pub fn new(names: Arc<[String]>) -> Self {
        Self { names, state: State::Searching, tail: Vec::new() }
    }

    /// A masker for the same names, at the start of a stream.
    pub fn reset_state(self) -> Self {
        Self::new(self.names)
    }

    /// Returns the masked chunk and the number of values that start in it. A clean chunk isn't copied.
    pub fn mask_chunk(&mut self, chunk: Bytes) -> (Bytes, usize) {
        let key_ends = self.find_key_ends(&chunk);
        if key_ends.is_empty() && self.state == State::Searching {
            return (chunk, 0);
        }
        let (mut chunk, mut value_count) = (BytesMut::from(chunk), 0);
        let mut index = self.mask_value(&mut chunk, &mut value_count);
        for key_end in key_ends {
            if key_end > index {
                self.state = State::AfterKey;
                index = key_end + self.mask_value(&mut chunk[key_end..], &mut value_count);
            }
        }
        (chunk.freeze(), value_count)
    }

    /// The index after the closing quote of each key that ends in `chunk`, in ascending order.
    fn find_key_ends(&mut self, chunk: &[u8]) -> Vec<usize> {
        let max_key_length = self.names.iter().map(|name| name.len() + 2).max().unwrap_or(0);
        let tail_length = self.tail.len();
        self.tail.extend(chunk.iter().take(max_key_length));
        let mut key_ends = Vec::new();
        for (text, offset) in [(&self.tail[..], tail_length), (chunk, 0)] {
            for name in self.names.iter() {
                let is_quoted =
                    |start: &usize| text[..*start].ends_with(b"\"") && text[start + name.len()..].starts_with(b"\"");
                let starts = memchr::memmem::find_iter(text, name).filter(is_quoted);
                key_ends.extend(starts.filter_map(|start| (start + name.len() + 1).checked_sub(offset)));
            }
        }
        self.tail.truncate(tail_length);
        self.tail.extend_from_slice(&chunk[chunk.len().saturating_sub(max_key_length)..]);
        self.tail.drain(..self.tail.len().saturating_sub(max_key_length));
        key_ends.sort_unstable();
        key_ends
    }

    /// Advances until the value or `text` ends, and returns the number of bytes consumed.
    fn mask_value(&mut self, text: &mut [u8], value_count: &mut usize) -> usize {
        for (index, byte) in text.iter_mut().enumerate() {
            self.state = match (self.state, *byte) {
                (State::Searching, _) => return index,
                (State::InString { depth: 0, is_escaped: false }, b'"') => State::Searching,
                (State::InString { depth, is_escaped: false }, b'"') => State::BeforeValue { depth },
                (State::InString { depth, is_escaped }, original) => {
                    *byte = MASK;
                    State::InString { depth, is_escaped: !is_escaped && original == b'\\' }
                }
                (state, b' ' | b'\t' | b'\r' | b'\n') => state,
                (State::AfterKey, b':') => State::BeforeValue { depth: 0 },
                (State::BeforeValue { depth }, b'[' | b'{') => State::BeforeValue { depth: depth + 1 },
                (State::BeforeValue { depth }, b'"') => {
                    *value_count += 1;
                    State::InString { depth, is_escaped: false }
                }
                (State::BeforeValue { depth: 1 }, b']' | b'}') => State::Searching,
                (State::BeforeValue { depth: depth @ 2.. }, b']' | b'}') => State::BeforeValue { depth: depth - 1 },
                (state @ State::BeforeValue { depth: 1.. }, _) => state,
                _ => State::Searching,
            };
        }
        text.len()
    }
}
