//! The ways in which a service may write a secret back.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::wrapping::MAX_PREFIX_LENGTH;

const BASE64_PREFIX_LENGTH: usize = 3;

/// Punctuation that common encoders leave alone: RFC 3986, Python, JavaScript, forms, and none.
const KEPT_IN_URLS: [&str; 6] = ["-._~", "-._~/", "-._~!*'()", "-._*", "-._~!*'();/?:@&=+$,#", ""];

/// Punctuation that common JSON encoders write as `\u00XX`: none, Go, Gson, .NET.
const ESCAPED_IN_JSON: [&str; 4] = ["", "<>&", "<>&='", "<>&'+`\""];

/// The base64 and hex spellings of `secret`, which may be wrapped, with repeats. Each comes with the length of its
/// prefix that reveals at most three bytes of `secret`.
pub fn list_encodings(secret: &str) -> impl Iterator<Item = (String, usize)> {
    let in_hex = [true, false].map(|upper| (hex_digits(secret.as_bytes(), upper).collect(), MAX_PREFIX_LENGTH));
    in_base64(secret.as_bytes()).into_iter().map(|spelling| (spelling, BASE64_PREFIX_LENGTH)).chain(in_hex)
}

/// Every other spelling of `secret`, with repeats.
pub fn of(secret: &str) -> Vec<String> {
    let mut spellings = vec![secret.to_owned()];
    // Most encoders leave most secrets as they are, and this runs for every secret as a session starts.
    let unusual: String = secret.chars().filter(|c| !c.is_ascii_alphanumeric()).collect();
    let is_plain_in_json = unusual.chars().all(|c| matches!(c, '-' | '_' | '.'));
    for upper in [true, false] {
        for kept in KEPT_IN_URLS.iter().filter(|kept| !unusual.chars().all(|c| kept.contains(c))) {
            let encoded = percent_encoded(secret, |c| c.is_ascii_alphanumeric() || kept.contains(c), upper);
            spellings.push(encoded.replace("%20", "+"));
            spellings.push(encoded);
        }
        spellings.push(percent_encoded(secret, |_| false, upper));
        for escaped in ESCAPED_IN_JSON.iter().filter(|_| !is_plain_in_json) {
            spellings.push(json_escaped(secret, |c| escaped.contains(c), upper));
            let ascii = json_escaped(secret, |c| escaped.contains(c) || !c.is_ascii(), upper);
            spellings.push(ascii.replace('/', "\\/"));
            spellings.push(ascii);
        }
        spellings.push(json_escaped(secret, |_| true, upper));
    }
    spellings
}

/// The characters that the secret alone decides, at each of its three possible offsets in a longer text.
fn in_base64(secret: &[u8]) -> Vec<String> {
    let mut spellings = Vec::new();
    for offset in 0..3 {
        let shifted = [&[0; 2][..offset], secret].concat();
        let decided = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
            let encoded = engine.encode(&shifted);
            let Some(spelling) = encoded.get(decided.clone()) else { continue };
            if spelling.contains(['/', '+']) {
                spellings.push(spelling.replace('/', "\\/"));
                spellings.push(spelling.replace('+', "\\u002B"));
                spellings.push(spelling.replace('/', "%2F").replace('+', "%2B"));
            }
            spellings.push(spelling.to_owned());
        }
    }
    spellings
}

fn percent_encoded(secret: &str, keep: impl Fn(char) -> bool, upper: bool) -> String {
    let mut encoded = String::with_capacity(secret.len());
    for byte in secret.bytes() {
        if byte.is_ascii() && keep(byte.into()) {
            encoded.push(byte.into());
        } else {
            encoded.push('%');
            encoded.extend(hex_digits(&[byte], upper));
        }
    }
    encoded
}

fn json_escaped(secret: &str, as_unicode: impl Fn(char) -> bool, upper: bool) -> String {
    let mut escaped = String::with_capacity(secret.len());
    for c in secret.chars() {
        if as_unicode(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                escaped.push_str("\\u");
                escaped.extend(hex_digits(&unit.to_be_bytes(), upper));
            }
        } else if matches!(c, '"' | '\\' | '\n' | '\r' | '\t') {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn hex_digits(bytes: &[u8], upper: bool) -> impl Iterator<Item = char> {
    let digits = if upper { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|digit| digits[usize::from(digit)].into())
}
