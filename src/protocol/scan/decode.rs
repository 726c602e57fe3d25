//! Content encodings and charsets, as streaming readers.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use flate2::bufread::{GzDecoder, ZlibDecoder};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;

use super::result::create_parse_error;
use crate::protocol::headers::MAX_ZSTD_WINDOW_LOG;

const BUFFER_BYTES: usize = 64 * 1024;
/// A body may decompress to this size, or to [`MAX_COMPRESSION_RATIO`] times its own if that is more.
const MAX_DECOMPRESSED_BYTES: u64 = 64 << 20;
const MAX_COMPRESSION_RATIO: u64 = 100;

pub fn is_compressed(headers: &HeaderMap) -> bool {
    headers.get_all(CONTENT_ENCODING).iter().any(|value| !value.as_bytes().eq_ignore_ascii_case(b"identity"))
}

/// `length` is that of `body` as sent.
pub fn decompress<'a>(headers: &HeaderMap, body: impl BufRead + 'a, length: u64) -> io::Result<Box<dyn BufRead + 'a>> {
    if !is_compressed(headers) {
        return Ok(Box::new(body));
    }
    let encodings = headers.get_all(CONTENT_ENCODING).iter().map(|value| value.as_bytes().to_ascii_lowercase());
    let codec = match &*encodings.collect::<Vec<_>>().join(&b',') {
        b"gzip" | b"x-gzip" => Codec::Gzip(GzDecoder::new(body)),
        b"deflate" => Codec::Zlib(ZlibDecoder::new(body)),
        b"zstd" => {
            let mut decoder = zstd::Decoder::with_buffer(body)?.single_frame();
            decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
            Codec::Zstd(decoder)
        }
        _ => return Err(create_parse_error()),
    };
    let remaining_bytes = MAX_DECOMPRESSED_BYTES.max(length.saturating_mul(MAX_COMPRESSION_RATIO));
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, Decompressor { codec, remaining_bytes })))
}

/// The decompressed `body`, unless it is invalid or longer than `max_length`.
pub fn decompress_whole(headers: &HeaderMap, body: &[u8], max_length: usize) -> Option<Vec<u8>> {
    let mut output = Vec::new();
    decompress(headers, body, body.len() as u64).ok()?.take(max_length as u64 + 1).read_to_end(&mut output).ok()?;
    (output.len() <= max_length).then_some(output)
}

enum Codec<R: BufRead> {
    Gzip(GzDecoder<R>),
    Zlib(ZlibDecoder<R>),
    Zstd(zstd::Decoder<'static, R>),
}

struct Decompressor<R: BufRead> {
    codec: Codec<R>,
    remaining_bytes: u64,
}

impl<R: BufRead> Read for Decompressor<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let (length, input) = match &mut self.codec {
            Codec::Gzip(decoder) => (decoder.read(output)?, decoder.get_mut()),
            Codec::Zlib(decoder) => (decoder.read(output)?, decoder.get_mut()),
            Codec::Zstd(decoder) => (decoder.read(output)?, decoder.get_mut()),
        };
        // Servers differ on whether they decode a second gzip member or zstd frame.
        if length == 0 && !input.fill_buf()?.is_empty() {
            return Err(create_parse_error());
        }
        self.remaining_bytes = self.remaining_bytes.checked_sub(length as u64).ok_or_else(create_parse_error)?;
        Ok(length)
    }
}

/// No charset means UTF-8. `None` for an unknown label, such as UTF-7 or EBCDIC.
fn find_encoding(charset: Option<&str>) -> Option<&'static Encoding> {
    charset.map_or(Some(UTF_8), |label| Encoding::for_label(label.as_bytes()))
}

pub fn is_ascii_compatible(charset: Option<&str>) -> bool {
    find_encoding(charset).is_some_and(Encoding::is_ascii_compatible)
}

pub fn is_utf16(charset: Option<&str>) -> bool {
    find_encoding(charset).is_some_and(|encoding| encoding == UTF_16LE || encoding == UTF_16BE)
}

/// JSON without its byte order mark, in an encoding in which each ASCII byte is that character.
///
/// JSON parsers detect UTF-16 from the first bytes, whatever `charset` says.
pub fn decode_charset<'a>(mut json: impl BufRead + 'a, charset: Option<&str>) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut prefix = Vec::with_capacity(3);
    json.by_ref().take(3).read_to_end(&mut prefix)?;
    let (encoding, bom_length) = Encoding::for_bom(&prefix).unwrap_or(match prefix[..] {
        [0, ..] => (UTF_16BE, 0),
        [_, 0, ..] => (UTF_16LE, 0),
        _ => (UTF_8, 0),
    });
    // In Shift JIS and GBK the second byte of a character can be a backslash.
    let is_transparent = |declared: &'static Encoding| declared == UTF_8 || declared.is_single_byte();
    if !find_encoding(charset).is_some_and(is_transparent) && !(is_utf16(charset) && encoding != UTF_8) {
        return Err(create_parse_error());
    }
    let input = Cursor::new(prefix.split_off(bom_length)).chain(json);
    if encoding == UTF_8 {
        return Ok(Box::new(input));
    }
    let transcoder = Transcoder { input, decoder: encoding.new_decoder_without_bom_handling() };
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, transcoder)))
}

struct Transcoder<R> {
    input: R,
    decoder: Decoder,
}

impl<R: BufRead> Read for Transcoder<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.input.fill_buf()?;
            if input.is_empty() {
                return Ok(0);
            }
            let (_, consumed, written, has_errors) = self.decoder.decode_to_utf8(input, output, false);
            self.input.consume(consumed);
            // Decoders differ on whether an unpaired surrogate consumes the quote after it.
            if has_errors {
                return Err(create_parse_error());
            }
            if written > 0 {
                return Ok(written);
            }
        }
    }
}
