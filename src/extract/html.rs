//! A page's title and text, without its scripts, styles and markup.

use std::convert::Infallible;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Emitter, ForwardingEmitter, Span, Tokenizer};

use super::binary::is_binary;
use super::content::Content;
use super::extractor::{ExtractError, ExtractedText, Extractor};

/// Tags that make markup a page, even when it doesn't start like one.
const PAGE_TAGS: [&str; 7] = ["<!doctype html", "<html", "<head>", "<body", "<meta ", "<script", "<style"];

pub struct Html;

impl Extractor for Html {
    fn get_format_name(&self) -> &'static str {
        "HTML page"
    }

    fn get_media_type(&self) -> &'static str {
        "text/html"
    }

    fn accepts_prefix(&self, prefix: &[u8]) -> bool {
        !is_binary(prefix)
    }

    fn matches_content(&self, content: &Content) -> bool {
        content.get_text().is_some_and(is_html)
    }

    fn requires_subprocess(&self) -> bool {
        false
    }

    fn extract_text(&self, content: Content) -> Result<ExtractedText, ExtractError> {
        Ok(strip_markup(content.get_text().unwrap_or_default()))
    }
}

fn is_html(text: &str) -> bool {
    let text = text.trim();
    let start = text[..text.floor_char_boundary(1024)].to_ascii_lowercase();
    let is_page = start.starts_with('<') && PAGE_TAGS.iter().any(|tag| start.contains(tag));
    // Markdown often opens with a tag or a comment too, but seldom ends with one.
    is_page || (infer::text::is_html(start.as_bytes()) && text.ends_with('>'))
}

fn strip_markup(html: &str) -> ExtractedText {
    let mut page = Page::default();
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| {
        page.handle_event(event);
        None::<Infallible>
    });
    emitter.naively_switch_states(true);
    let Ok(()) = Tokenizer::new_with_emitter(html, Lenient(emitter)).finish();
    let to_text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    ExtractedText { title: Some(to_text(&page.title)).filter(|title| !title.is_empty()), text: to_text(&page.text) }
}

/// Disables the detection of parse errors, which costs time and doesn't affect the text.
struct Lenient<E>(E);

impl<E: Emitter> ForwardingEmitter for Lenient<E> {
    type Token = E::Token;

    fn inner(&mut self) -> &mut impl Emitter<Token = E::Token> {
        &mut self.0
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }
}

#[derive(Default)]
struct Page {
    title: Vec<u8>,
    text: Vec<u8>,
    /// Inside an element whose content the tokenizer passes on raw, so that the next tag is its end.
    raw: Option<Raw>,
    open_templates: usize,
    open_preformatted: usize,
}

enum Raw {
    Title,
    Hidden,
}

impl Page {
    fn handle_event(&mut self, event: CallbackEvent<'_>) {
        match event {
            CallbackEvent::OpenStartTag { name } => self.handle_tag(name, 1),
            CallbackEvent::EndTag { name } => self.handle_tag(name, -1),
            CallbackEvent::String { value } => match self.raw {
                Some(Raw::Title) => push_words(&mut self.title, value),
                Some(Raw::Hidden) => {}
                None if self.open_templates > 0 => {}
                None if self.open_preformatted > 0 => self.text.extend(value),
                None => push_words(&mut self.text, value),
            },
            _ => {}
        }
    }

    /// `step` is 1 for a start tag and -1 for an end tag.
    fn handle_tag(&mut self, name: &[u8], step: isize) {
        self.raw = None;
        match name {
            b"title" if step > 0 && self.title.is_empty() => self.raw = Some(Raw::Title),
            b"title" | b"script" | b"style" | b"noscript" | b"iframe" | b"noembed" if step > 0 => {
                self.raw = Some(Raw::Hidden);
            }
            b"template" => self.open_templates = self.open_templates.saturating_add_signed(step),
            b"pre" => {
                self.open_preformatted = self.open_preformatted.saturating_add_signed(step);
                self.end_line();
            }
            b"td" | b"th" | b"option" | b"button" | b"label" => push_words(&mut self.text, b" "),
            b"p"
            | b"div"
            | b"br"
            | b"hr"
            | b"li"
            | b"ul"
            | b"ol"
            | b"dl"
            | b"dt"
            | b"dd"
            | b"tr"
            | b"table"
            | b"caption"
            | b"section"
            | b"article"
            | b"aside"
            | b"nav"
            | b"main"
            | b"header"
            | b"footer"
            | b"blockquote"
            | b"figure"
            | b"figcaption"
            | b"details"
            | b"summary"
            | b"form"
            | b"address"
            | [b'h', b'1'..=b'6'] => self.end_line(),
            _ => {}
        }
    }

    fn end_line(&mut self) {
        self.text.pop_if(|last| *last == b' ');
        if self.text.last().is_some_and(|last| *last != b'\n') {
            self.text.push(b'\n');
        }
    }
}

/// Appends `words` with each run of white space as one space.
fn push_words(text: &mut Vec<u8>, words: &[u8]) {
    for (index, word) in words.split(u8::is_ascii_whitespace).enumerate() {
        if index > 0 && text.last().is_some_and(|last| !last.is_ascii_whitespace()) {
            text.push(b' ');
        }
        text.extend_from_slice(word);
    }
}
