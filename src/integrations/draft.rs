//! An item on its way into the store: scrubbed, then split into a bounded excerpt and its full content.

use super::json::{Json, ObjectBuilder};
use crate::secret::Scrubber;
use crate::store::inbound::NewObservation;
use crate::text::clip;

const MAX_TITLE_CHARS: usize = 300;
const MAX_TEXT_CHARS: usize = 8000;
const MAX_REFERENCE_CHARS: usize = 4096;
/// For each member of `data` in an excerpt.
const MAX_MEMBER_BYTES: usize = 16 << 10;
const MAX_MEMBER_DEPTH: usize = 32;
/// The salience of an item whose source states none.
pub const DEFAULT_SALIENCE: f64 = 0.5;

/// An item as its source gave it: whole, since a cut could hide a secret from the scrubber.
pub struct Draft {
    pub title: String,
    pub text: String,
    pub reference: String,
    pub salience: f64,
    pub fingerprint: String,
    /// The text of a JSON object, on one line.
    pub data: String,
}

/// An item that is scrubbed. A poll and the webhook writer accept nothing else.
pub struct Scrubbed(NewObservation);

impl Draft {
    pub fn scrub(self, scrubber: &Scrubber) -> Scrubbed {
        let mut full_fields = Vec::new();
        let mut split = |name, full: String, shortened: Option<String>| match shortened {
            Some(shortened) => {
                full_fields.push((name, full));
                shortened
            }
            None => full,
        };
        let mut split_text = |name, text, max_chars| {
            let full = scrub_field(text, scrubber);
            let shortened = (full.len() > max_chars).then(|| clip(&full, max_chars)).filter(|clipped| *clipped != full);
            let shortened = shortened.map(String::from);
            split(name, full, shortened)
        };
        let title = split_text("title", self.title, MAX_TITLE_CHARS);
        let text = split_text("text", self.text, MAX_TEXT_CHARS);
        let reference = split_text("reference", self.reference, MAX_REFERENCE_CHARS);
        let json = Json::parse(&self.data).expect("each source builds `data` from valid JSON");
        let (scrubbed, shortened) = match json.scrub(scrubber) {
            Some(scrubbed) => {
                let shortened = Json::parse(&scrubbed).and_then(shorten_data);
                (Some(scrubbed), shortened)
            }
            None => (None, shorten_data(json)),
        };
        let data = split("data", scrubbed.unwrap_or(self.data), shortened);
        let salience = if self.salience.is_nan() { DEFAULT_SALIENCE } else { self.salience.clamp(0.0, 1.0) };
        let (fingerprint, is_truncated) = (self.fingerprint, !full_fields.is_empty());
        Scrubbed(NewObservation { title, text, reference, salience, fingerprint, data, is_truncated, full_fields })
    }
}

impl Scrubbed {
    /// For a source whose items stay readable where they are. The observation is marked `truncated` everywhere.
    pub fn keep_only_excerpt(self) -> Self {
        Self(NewObservation { full_fields: Vec::new(), ..self.0 })
    }
}

impl From<Scrubbed> for NewObservation {
    fn from(scrubbed: Scrubbed) -> Self {
        scrubbed.0
    }
}

/// Truncating first could hide a secret from the scrubber.
pub fn scrub_and_truncate(text: String, max_chars: usize, scrubber: &Scrubber) -> String {
    let text = scrubber.scrub_text(text);
    if text.len() <= max_chars { text } else { clip(&text, max_chars).into_owned() }
}

/// Where `text` is JSON, an escape sequence doesn't hide a secret.
pub(super) fn scrub_field(text: String, scrubber: &Scrubber) -> String {
    let json = text.contains('\\').then(|| Json::parse(&text)).flatten();
    let mut bytes = json.and_then(|json| json.scrub(scrubber)).unwrap_or(text).into_bytes();
    scrub_bytes(&mut bytes, scrubber);
    String::from_utf8(bytes).expect("a secret is whole characters, and so is its mask")
}

/// Also masks a secret with NULs between its characters, as UTF-16 has when it isn't decoded.
pub(super) fn scrub_bytes(bytes: &mut [u8], scrubber: &Scrubber) {
    scrubber.scrub(bytes);
    if bytes.contains(&0) {
        let mut without_nul: Vec<u8> = bytes.iter().copied().filter(|byte| *byte != 0).collect();
        scrubber.scrub(&mut without_nul);
        bytes.iter_mut().filter(|byte| **byte != 0).zip(without_nul).for_each(|(byte, masked)| *byte = masked);
    }
}

/// Leaves out the members that are too large or too deep, except for the start of an array. `None` if all fit.
fn shorten_data(data: Json) -> Option<String> {
    let fits = |value: Json| value.as_str().len() <= MAX_MEMBER_BYTES && !value.is_deeper_than(MAX_MEMBER_DEPTH);
    if fits(data) {
        return None;
    }
    let (mut shortened, mut is_truncated) = (ObjectBuilder::default(), false);
    for (key, value) in data.iter_members() {
        if fits(value) {
            shortened.push(&key, value);
            continue;
        }
        is_truncated = true;
        let mut total_bytes = 1;
        let first_elements = value.iter_elements().take_while(|element| {
            total_bytes += element.as_str().len() + 1;
            total_bytes <= MAX_MEMBER_BYTES && !element.is_deeper_than(MAX_MEMBER_DEPTH - 1)
        });
        let array = format!("[{}]", first_elements.map(Json::as_str).collect::<Vec<_>>().join(","));
        if let Some(array) = Json::parse(&array).filter(|_| value.is_array()) {
            shortened.push(&key, array);
        }
    }
    is_truncated.then(|| shortened.finish())
}
