//! Line breaks inside base64 and hex, which matching skips.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

/// Each as itself, JSON-escaped once and twice, and percent-encoded.
const LINE_FEEDS: [&[u8]; 5] = [b"\n", br"\\n", br"\n", b"%0A", b"%0a"];
/// Likewise, and as the XML character references that signature libraries write.
const CARRIAGE_RETURNS: [&[u8]; 7] = [b"\r", br"\\r", br"\r", b"%0D", b"%0d", b"&#13;", b"&#xD;"];
const MAX_BREAK_LENGTH: usize = 8;
/// Encoders wrap at 60 columns or more. A shorter line is probably text, whose end must not be held back.
pub const MIN_WRAPPED_WIDTH: usize = 48;
/// The longest prefix that decides hold-back: three bytes of a secret in hex.
pub const MAX_PREFIX_LENGTH: usize = 6;

/// The alphabets of base64 and hex.
const DIGIT: u8 = 1;
/// Starts an escaped digit.
const ESCAPE: u8 = 2;
const BREAK_START: u8 = 4;

static BYTE_CLASSES: [u8; 256] = {
    let (mut classes, mut index) = ([0; 256], 0);
    while index < classes.len() {
        classes[index] = match index as u8 {
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'+' | b'/' | b'-' | b'_' => DIGIT,
            b'\\' | b'%' => ESCAPE | BREAK_START,
            b'\n' | b'\r' | b'&' => BREAK_START,
            _ => 0,
        };
        index += 1;
    }
    classes
};

/// The most bytes that `length` encoded characters may occupy, line breaks included.
pub fn get_max_span(length: usize) -> usize {
    length * 4 + 64
}

/// Calls `visit` with each line break between two encoded bytes, indentation included, in no order.
pub fn visit_breaks(text: &[u8], mut visit: impl FnMut(Range<usize>)) {
    // One pass for each form is faster than one for all: a lone `\` or `%` is common in binary data.
    static ESCAPED_FINDERS: LazyLock<[Finder; 2]> = LazyLock::new(|| [br"\n", b"%0"].map(Finder::new));
    if memchr::memchr3(b'\n', b'\\', b'%', text).is_none() {
        return;
    }
    let mut visit_line_feed = |index: usize| {
        let (before, rest) = text.split_at(index);
        let before = match before {
            [before @ .., b'\r'] => before,
            [.., b'\\', b'r'] | [.., b'%', b'0', _] | [.., b';'] => {
                CARRIAGE_RETURNS.iter().find_map(|token| before.strip_suffix(*token)).unwrap_or(before)
            }
            _ => before,
        };
        if before.last().is_some_and(|byte| has_class(*byte, DIGIT))
            && let Some(after @ [next, ..]) = strip_line_feed(rest)
            && is_encoded(*next)
        {
            visit(before.len()..text.len() - after.len());
        }
    };
    memchr::memchr_iter(b'\n', text).for_each(&mut visit_line_feed);
    for index in ESCAPED_FINDERS.iter().flat_map(|finder| finder.find_iter(text)) {
        visit_line_feed(index - usize::from(text[..index].ends_with(br"\")));
    }
}

/// Whether the last `length` bytes of `text` are on one line of encoded data.
pub fn ends_unwrapped(text: &[u8], length: usize) -> bool {
    text.iter().rev().take(length + MAX_BREAK_LENGTH).all(|byte| has_class(*byte, DIGIT))
}

/// The length of `spelling` at the start of `text`, line breaks included.
pub fn match_wrapped(text: &[u8], spelling: &[u8]) -> Option<usize> {
    let text = &text[..text.len().min(get_max_span(spelling.len()))];
    let mut rest = text.strip_prefix(&spelling[..1])?;
    for expected in spelling[1..].chunks(1) {
        rest = strip_break(rest).unwrap_or(rest).strip_prefix(expected)?;
    }
    Some(text.len() - rest.len())
}

/// The first `N` bytes of `text` without line breaks.
#[inline]
pub fn read_window<const N: usize>(mut text: &[u8]) -> Option<[u8; N]> {
    let mut window = *text.first_chunk()?;
    if window.iter().fold(0, |classes, byte| classes | BYTE_CLASSES[usize::from(*byte)]) & BREAK_START != 0 {
        for byte in &mut window {
            *byte = *text.split_off_first()?;
            text = strip_break(text).unwrap_or(text);
        }
    }
    Some(window)
}

/// Copies the start of `text` without line breaks. It stops where `text` ends in what may be an incomplete break.
pub fn copy_unwrapped<'a>(mut text: &[u8], buffer: &'a mut [u8]) -> &'a [u8] {
    let mut length = 0;
    while length < buffer.len() {
        text = strip_break(text).unwrap_or(text);
        let Some((byte, rest)) = text.split_first() else { break };
        if text.len() < MAX_BREAK_LENGTH && may_start_break(*byte) {
            break;
        }
        (buffer[length], text) = (*byte, rest);
        length += 1;
    }
    &buffer[..length]
}

/// Where the mask of an occurrence at `start` begins. Fewer than `prefix_length` characters at the end of a short line
/// stay unmasked, because they have been released already. `initial_width` counts the encoded bytes before `text`.
pub fn find_mask_start(text: &[u8], start: usize, prefix_length: usize, initial_width: usize) -> usize {
    let mut candidates = start + 1..text.len().min(start + prefix_length);
    match candidates.find_map(|index| Some((index, strip_break(&text[index..])?))) {
        Some((index, rest)) if measure_width(&text[..index], initial_width) < MIN_WRAPPED_WIDTH => {
            text.len() - rest.len()
        }
        _ => start,
    }
}

/// The number of encoded bytes at the end of `text`, up to [`MIN_WRAPPED_WIDTH`]. `initial_width` more precede it.
pub fn measure_width(text: &[u8], initial_width: usize) -> usize {
    let width = text.iter().rev().take(MIN_WRAPPED_WIDTH).take_while(|byte| is_encoded(**byte)).count();
    MIN_WRAPPED_WIDTH.min(if width == text.len() { width + initial_width } else { width })
}

/// The length of the suffix of `text` that may be wrapped encoded data. A blank line ends such data.
pub fn measure_encoded_suffix(text: &[u8]) -> usize {
    let mut rest = text;
    loop {
        rest = match rest {
            [.., b'\n', b'\n'] | [.., b'\n', b'\r', b'\n'] => break,
            [.., b' ' | b'\t'] => {
                let line = &rest[..rest.len() - rest.iter().rev().take_while(|byte| is_indentation(**byte)).count()];
                if !LINE_FEEDS.iter().any(|token| line.ends_with(token)) {
                    break;
                }
                line
            }
            [before @ .., byte] if is_encoded(*byte) || may_start_break(*byte) || matches!(byte, b'#' | b';') => before,
            _ => break,
        };
    }
    text.len() - rest.len()
}

pub fn may_start_break(byte: u8) -> bool {
    has_class(byte, BREAK_START)
}

fn strip_break(text: &[u8]) -> Option<&[u8]> {
    if !may_start_break(*text.first()?) {
        return None;
    }
    strip_line_feed(CARRIAGE_RETURNS.iter().find_map(|token| text.strip_prefix(*token)).unwrap_or(text))
}

/// Strips the indentation after it too.
#[inline]
fn strip_line_feed(text: &[u8]) -> Option<&[u8]> {
    let ([b'\n', rest @ ..]
    | [b'\\', b'n', rest @ ..]
    | [b'\\', b'\\', b'n', rest @ ..]
    | [b'%', b'0', b'A' | b'a', rest @ ..]) = text
    else {
        return None;
    };
    Some(&rest[rest.iter().take_while(|byte| is_indentation(**byte)).count()..])
}

fn is_encoded(byte: u8) -> bool {
    has_class(byte, DIGIT | ESCAPE)
}

fn has_class(byte: u8, classes: u8) -> bool {
    BYTE_CLASSES[usize::from(byte)] & classes != 0
}

fn is_indentation(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}
