//! A JSON pull parser that retains only the start of each string. serde_json buffers whole keys and strings.

use std::io::{self, BufRead};

use super::result::create_parse_error;

const MAX_STRING_BYTES: usize = 256;
/// Of the containers that are read. Skipped ones may have any depth.
const MAX_DEPTH: usize = 128;

pub struct JsonReader<R> {
    input: R,
    depth: usize,
}

impl<R: BufRead> JsonReader<R> {
    pub fn new(input: R) -> Self {
        Self { input, depth: 0 }
    }

    /// Calls `read_value` for each top-level value, of which JSON Lines has many.
    pub fn read_documents(mut self, mut read_value: impl FnMut(&mut Self) -> io::Result<()>) -> io::Result<()> {
        while self.skip_while(|byte| byte.is_ascii_whitespace())?.is_some() {
            read_value(&mut self)?;
        }
        Ok(())
    }

    /// The first byte of the next token, which stays unread.
    pub fn peek_token(&mut self) -> io::Result<u8> {
        self.skip_while(|byte| byte.is_ascii_whitespace())?.ok_or_else(create_parse_error)
    }

    /// `read_value` gets each key, duplicates included, and has to consume its value.
    pub fn read_object(&mut self, mut read_value: impl FnMut(&mut Self, &str) -> io::Result<()>) -> io::Result<()> {
        self.read_container(b'{', b'}', |reader| {
            let key = reader.read_string(MAX_STRING_BYTES)?;
            reader.expect_token(b':')?;
            read_value(reader, &key)
        })
    }

    pub fn read_array(&mut self, read_element: impl FnMut(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.read_container(b'[', b']', read_element)
    }

    /// Consumes any value, and returns its start if it is a string.
    pub fn read_text(&mut self) -> io::Result<Option<String>> {
        match self.peek_token()? {
            b'"' => self.read_string(MAX_STRING_BYTES).map(Some),
            _ => self.skip_value().map(|()| None),
        }
    }

    /// Rejects comments and single quotes, with which a lenient parser would end the value elsewhere.
    pub fn skip_value(&mut self) -> io::Result<()> {
        let is_literal = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        let mut depth = 0_u64;
        loop {
            match self.peek_token()? {
                b'"' => _ = self.read_string(0)?,
                byte if is_literal(byte) => _ = self.skip_while(is_literal)?,
                byte => {
                    match byte {
                        b'{' | b'[' => depth += 1,
                        b'}' | b']' if depth > 0 => depth -= 1,
                        b',' | b':' if depth > 0 => {}
                        _ => return Err(create_parse_error()),
                    }
                    self.input.consume(1);
                }
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn read_container(
        &mut self,
        opening: u8,
        closing: u8,
        mut read_entry: impl FnMut(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.expect_token(opening)?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(create_parse_error());
        }
        while self.peek_token()? != closing {
            read_entry(self)?;
            if self.peek_token()? != closing {
                self.expect_token(b',')?;
            }
        }
        self.depth -= 1;
        self.expect_token(closing)
    }

    /// Unescapes about the first `limit` bytes, and skips the rest.
    fn read_string(&mut self, limit: usize) -> io::Result<String> {
        self.expect_token(b'"')?;
        let mut text = Vec::new();
        loop {
            let available = self.input.fill_buf()?;
            let delimiter_index = memchr::memchr2(b'"', b'\\', available);
            let length = delimiter_index.unwrap_or(available.len());
            text.extend_from_slice(&available[..length.min(limit.saturating_sub(text.len()))]);
            self.input.consume(length);
            if delimiter_index.is_none() && length > 0 {
                continue;
            }
            if self.read_byte()? == b'"' {
                return Ok(String::from_utf8_lossy(&text).into_owned());
            }
            let character = self.read_escape()?;
            if text.len() < limit {
                text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
    }

    fn read_escape(&mut self) -> io::Result<char> {
        Ok(match self.read_byte()? {
            byte @ (b'"' | b'\\' | b'/') => byte.into(),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => {
                let mut code_unit = 0;
                for _ in 0..4 {
                    code_unit =
                        code_unit * 16 + char::from(self.read_byte()?).to_digit(16).ok_or_else(create_parse_error)?;
                }
                // No key or value that a scan looks for has a surrogate pair.
                char::from_u32(code_unit).unwrap_or(char::REPLACEMENT_CHARACTER)
            }
            _ => return Err(create_parse_error()),
        })
    }

    fn expect_token(&mut self, expected: u8) -> io::Result<()> {
        if self.peek_token()? != expected {
            return Err(create_parse_error());
        }
        self.input.consume(1);
        Ok(())
    }

    fn read_byte(&mut self) -> io::Result<u8> {
        let byte = *self.input.fill_buf()?.first().ok_or_else(create_parse_error)?;
        self.input.consume(1);
        Ok(byte)
    }

    /// Returns the first other byte, which stays unread, or `None` at the end of the input.
    fn skip_while(&mut self, predicate: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        loop {
            let available = self.input.fill_buf()?;
            let length = available.iter().position(|byte| !predicate(*byte)).unwrap_or(available.len());
            let next = available.get(length).copied();
            self.input.consume(length);
            if next.is_some() || length == 0 {
                return Ok(next);
            }
        }
    }
}
