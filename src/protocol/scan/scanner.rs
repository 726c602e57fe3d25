//! Chooses the scanners for a body's format.

use std::io::{self, BufRead, Read};

use http::HeaderMap;

use super::decode::{self, decode_charset, decompress, is_compressed};
use super::json::JsonReader;
use super::result::{ScanResult, ScanTarget, create_parse_error};
use super::{form, gemini, inference, multipart};
use crate::protocol::format::Format;
use crate::protocol::overrides::is_field;

const SNIFFED_BYTES: u64 = 64;

/// `open_body` returns a new reader of the `length` bytes as sent, at each call.
pub fn scan_body<R: BufRead>(
    target: ScanTarget,
    headers: &HeaderMap,
    length: u64,
    open_body: impl Fn() -> R,
) -> ScanResult {
    let mut result = ScanResult::default();
    if length > 0 {
        let (format, charset) = Format::parse_content_type(headers);
        let (charset, open_decompressed) = (charset.as_deref(), || decompress(headers, open_body(), length));
        let outcome = match target {
            ScanTarget::Inference => {
                open_decompressed().and_then(|body| inference::scan_request(body, &format, charset, &mut result))
            }
            ScanTarget::GeminiInference => {
                open_decompressed().and_then(|body| gemini::scan_request(body, &format, charset, &mut result))
            }
            ScanTarget::MethodOverride => (|| {
                // PHP and Rack ignore Content-Encoding, and find fields in a gzip header or a stored block.
                if is_compressed(headers) && format != Format::Json {
                    scan_overrides(open_body(), &format, charset, &mut result)?;
                }
                let mut prefix = Vec::new();
                open_decompressed()?.take(SNIFFED_BYTES).read_to_end(&mut prefix)?;
                // `curl -d '{…}'` declares a form.
                if format == Format::Form && may_start_object(&prefix) {
                    scan_overrides(open_decompressed()?, &Format::Json, charset, &mut result)?;
                }
                // A JSON sequence, or the envelope of Connect and gRPC. No JSON parser accepts such a start.
                if format == Format::Json
                    && matches!(prefix[..], [0x1e, b'{' | b'[', ..] | [0 | 1, 0, _, _, _, b'{', ..])
                {
                    return Ok(());
                }
                scan_overrides(open_decompressed()?, &format, charset, &mut result)
            })(),
        };
        result.is_unreadable = outcome.is_err();
    }
    result
}

/// In any Unicode encoding, with or without a byte order mark.
fn may_start_object(prefix: &[u8]) -> bool {
    prefix
        .iter()
        .find(|byte| byte.is_ascii_graphic())
        .map_or(prefix.len() as u64 == SNIFFED_BYTES, |byte| *byte == b'{')
}

fn scan_overrides(
    body: impl BufRead,
    format: &Format,
    charset: Option<&str>,
    result: &mut ScanResult,
) -> io::Result<()> {
    match format {
        Format::Json => JsonReader::new(decode_charset(body, charset)?).read_documents(|reader| {
            if reader.peek_token()? != b'{' {
                return reader.skip_value();
            }
            reader.read_object(|reader, key| {
                if !is_field(key) {
                    return reader.skip_value();
                }
                result.add_method(&reader.read_text()?.unwrap_or_default());
                Ok(())
            })
        }),
        Format::Form if decode::is_ascii_compatible(charset) || decode::is_utf16(charset) => {
            form::scan_fields(body, is_field, |value| result.add_method(value))
        }
        Format::Multipart { boundary } if decode::is_ascii_compatible(charset) => {
            multipart::scan_parts(body, boundary, is_field, |value| result.add_method(value))
        }
        _ => Err(create_parse_error()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_that_is_declared_as_a_form_must_parse_and_other_framings_need_not() {
        let utf32: Vec<u8> = r#"{"_method":"DELETE"}"#.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
        for (content_type, body, is_clean) in [
            ("application/x-www-form-urlencoded", &utf32[..], false),
            ("application/x-www-form-urlencoded; charset=shift_jis", br#"{"_method":"DELETE"}"#, false),
            ("application/x-www-form-urlencoded", b"a={", true),
            ("application/json-seq", b"\x1e{}\n", true),
            ("application/connect+json", b"\0\0\0\0\x02{}", true),
        ] {
            let headers = HeaderMap::from_iter([(http::header::CONTENT_TYPE, content_type.parse().unwrap())]);
            let result = scan_body(ScanTarget::MethodOverride, &headers, body.len() as u64, || body);
            assert_eq!(result.is_empty(), is_clean, "{content_type}");
        }
    }
}
