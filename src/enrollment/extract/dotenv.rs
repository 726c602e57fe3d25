//! The syntax of `.env` files. It works on bytes, so that comments in a legacy encoding survive.

use std::ops::Range;

use crate::credential::provider::is_variable_name;

/// `[export] NAME=VALUE [# comment]`, with ranges that index its line.
pub struct Assignment<'a> {
    pub name: &'a str,
    /// Without the quotes.
    pub value: Range<usize>,
    pub quote: Option<u8>,
    /// What follows the value, without leading whitespace, to the end of the line.
    pub suffix: &'a [u8],
}

/// Splits `text` into lines that include their terminators. A quoted multi-line value stays in one line.
pub fn split_lines(mut text: &[u8], is_dotenv: bool) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let value_end = parse_assignment(text).filter(|_| is_dotenv).map_or(0, |assignment| assignment.value.end);
        let end = find_line_end(text, value_end);
        let terminator_length = if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        text.split_off(..text.len().min(end + terminator_length)).filter(|line| !line.is_empty())
    })
}

/// The assignment at the start of `text`.
pub fn parse_assignment(text: &[u8]) -> Option<Assignment<'_>> {
    let first_line = &text[..find_line_end(text, 0)];
    let equals_index = memchr::memchr(b'=', first_line)?;
    let mut words = str::from_utf8(&text[..equals_index]).ok()?.split_whitespace();
    let name = words.next_back().filter(|name| is_variable_name(name) && words.all(|word| word == "export"))?;
    let start = first_line.len() - first_line[equals_index + 1..].trim_ascii_start().len();
    let quote = first_line.get(start).copied().filter(|byte| b"\"'`".contains(byte));
    let value = match quote {
        Some(quote) => start + 1..find_closing_quote(text, start + 1, quote)?,
        None => {
            let is_comment = |index: &usize| text[*index] == b'#' && text[index - 1].is_ascii_whitespace();
            let end = (start..first_line.len()).find(is_comment).unwrap_or(first_line.len());
            start..start + text[start..end].trim_ascii_end().len()
        }
    };
    let rest = &text[value.end + usize::from(quote.is_some())..];
    let blank_count = rest.iter().take_while(|byte| b" \t".contains(byte)).count();
    Some(Assignment { name, value, quote, suffix: &rest[blank_count..] })
}

fn find_line_end(text: &[u8], start: usize) -> usize {
    memchr::memchr2(b'\r', b'\n', &text[start..]).map_or(text.len(), |offset| start + offset)
}

fn find_closing_quote(text: &[u8], mut index: usize, quote: u8) -> Option<usize> {
    while *text.get(index)? != quote {
        index += if quote == b'"' && text[index] == b'\\' { 2 } else { 1 };
    }
    Some(index)
}
