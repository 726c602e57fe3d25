//! Finds secrets in a stream and overwrites them with asterisks.
//!
//! The mask has the length of what it hides, so Content-Length, ranges and WebSocket frames stay valid.
//!
//! Secrets are long, which makes the search cheap: every occurrence of a spelling covers one of a few
//! evenly spaced windows of the text, so only those windows are looked up. A wrapped occurrence whose first line is too
//! short for that covers one of the two windows beside its first line break, which are looked up as well.

use std::borrow::Cow;
use std::ops::Range;

use bytes::{Buf, Bytes, BytesMut};

use super::{Secret, spellings, wrapping};

pub(super) const MASK: u8 = b'*';
const WINDOW: usize = 8;
/// Bounds the index: each spelling contributes one window for each offset in a stride.
const MAX_STRIDE: usize = 32;
/// Bits of filter for each known window, and so how rarely other text gets past it.
const FILTER_SPARSENESS: usize = 64;
/// How many of a spelling's first bytes decide whether text is held back.
const OPENING: usize = 3;
const NONE: u32 = u32::MAX;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Spelling {
    bytes: Box<[u8]>,
    /// For base64 and hex, which may be wrapped: how many of its first bytes decide whether text is held back.
    wrapped_prefix_length: Option<usize>,
}

pub struct Scrubber {
    /// Sorted, so that those with a given start are adjacent.
    spellings: Vec<Spelling>,
    /// Spellings too short to hold a window, which are searched for one by one.
    short: Vec<usize>,
    /// Wrappable spellings too short to hold a window on either side of every line break.
    short_wrappable: Vec<usize>,
    stride: usize,
    /// The number of windows that are indexed for each spelling.
    window_count: usize,
    /// One bit for each hash of a known window. It is small enough to stay in cache, and rejects nearly all text.
    filter: Vec<u64>,
    /// Known windows are numbered by spelling, then offset. For each word of the filter, the first that hashes there.
    first_window: Vec<u32>,
    /// For each known window, the next that hashes to the same word.
    next_window: Vec<u32>,
    /// One bit for each pair of bytes that starts a spelling.
    openings: Box<[u64; 1 << 10]>,
    /// The bytes that end a word: spaces, controls and the double quote, unless a secret holds them.
    separators: [bool; 256],
    longest: usize,
    max_wrappable_length: usize,
}

impl Scrubber {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a Secret>) -> Self {
        let mut spellings = Vec::new();
        for secret in secrets.into_iter().map(Secret::expose) {
            let encodings = spellings::list_encodings(secret).map(|(text, prefix_length)| (text, Some(prefix_length)));
            let texts = encodings.chain(spellings::of(secret).into_iter().map(|text| (text, None)));
            spellings.extend(texts.filter(|(text, _)| !text.is_empty()).map(|(text, wrapped_prefix_length)| {
                Spelling { bytes: text.into_bytes().into(), wrapped_prefix_length }
            }));
        }
        spellings.sort_unstable();
        spellings.dedup();

        let lengths = || spellings.iter().map(|spelling| spelling.bytes.len());
        let shortest_indexed = lengths().filter(|length| *length >= WINDOW).min();
        let stride = shortest_indexed.map_or(MAX_STRIDE, |length| MAX_STRIDE.min(length - WINDOW + 1));
        let longest = lengths().max().unwrap_or(0);

        let (window_count, mut max_wrappable_length) = (stride.max(WINDOW), 0);

        let (mut short, mut short_wrappable) = (Vec::new(), Vec::new());
        let words = (spellings.len() * window_count * FILTER_SPARSENESS / 64).next_power_of_two();
        let (mut filter, mut first_window) = (vec![0; words], vec![NONE; words]);
        let mut next_window = vec![NONE; spellings.len() * window_count];
        let mut openings = Box::new([0; 1 << 10]);
        let mut separators = std::array::from_fn(|byte| byte <= 0x20 || byte == usize::from(b'"'));
        for (index, Spelling { bytes: spelling, wrapped_prefix_length }) in spellings.iter().enumerate() {
            if wrapped_prefix_length.is_some() {
                max_wrappable_length = max_wrappable_length.max(spelling.len());
                short_wrappable.extend((spelling.len() < 2 * WINDOW - 1).then_some(index));
            } else {
                spelling.iter().for_each(|byte| separators[usize::from(*byte)] = false);
            }
            if let [first, second, ..] = **spelling {
                set(&mut *openings, pair(first, second));
            }
            if spelling.len() < WINDOW {
                short.push(index);
                continue;
            }
            for offset in 0..window_count.min(spelling.len() - WINDOW + 1) {
                let (bit, number) = (hash(window_at(spelling, offset), words), index * window_count + offset);
                set(&mut filter, bit);
                next_window[number] = std::mem::replace(&mut first_window[bit / 64], number as u32);
            }
        }
        Self {
            spellings,
            short,
            short_wrappable,
            stride,
            window_count,
            filter,
            first_window,
            next_window,
            openings,
            separators,
            longest,
            max_wrappable_length,
        }
    }

    /// How many bytes before and after a position determine whether it is masked.
    pub fn get_context_length(&self) -> usize {
        self.longest.max(wrapping::get_max_span(self.max_wrappable_length)) + wrapping::MIN_WRAPPED_WIDTH
    }

    pub fn finds(&self, text: &[u8]) -> bool {
        !self.find(text, 0).is_empty()
    }

    /// Masks a complete text and returns how many secrets were in it.
    pub fn scrub(&self, text: &mut [u8]) -> usize {
        let found = merge_ranges(self.find(text, 0));
        for range in &found {
            text[range.clone()].fill(MASK);
        }
        found.len()
    }

    pub fn scrub_text(&self, text: String) -> String {
        let mut bytes = text.into_bytes();
        self.scrub(&mut bytes);
        String::from_utf8(bytes).expect("a spelling is whole characters, and so is its mask")
    }

    pub fn scrubbed<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.finds(text.as_bytes()) { self.scrub_text(text.to_owned()).into() } else { text.into() }
    }

    /// Every occurrence of every spelling, overlapping ones too, in no order. `initial_width` encoded bytes precede `text`.
    fn find(&self, text: &[u8], initial_width: usize) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if self.spellings.is_empty() {
            return found;
        }
        let mut look_up = |window: u64, at: usize| {
            let bit = hash(window, self.filter.len());
            if is_set(&self.filter, bit) {
                self.confirm(text, at, window, initial_width, &mut found);
            }
        };
        let mut from = 0;
        while let Some(at) = self.find_filtered_window(text, from) {
            look_up(window_at(text, at), at);
            from = at + self.stride;
        }
        let mut found_short = Vec::new();
        wrapping::visit_breaks(text, |line_break| {
            if let Some(at) = line_break.start.checked_sub(WINDOW) {
                look_up(window_at(text, at), at);
            }
            if let Some(window) = wrapping::read_window(&text[line_break.end..]) {
                look_up(u64::from_le_bytes(window), line_break.start);
            }
            for spelling in self.short_wrappable.iter().map(|index| &self.spellings[*index]) {
                let starts = line_break.start.saturating_sub(WINDOW - 1)..line_break.start;
                let starts = starts.filter(|start| text[*start] == spelling.bytes[0]);
                found_short.extend(starts.filter_map(|start| spelling.match_at(text, start, initial_width)));
            }
        });
        found.append(&mut found_short);
        for spelling in self.short.iter().map(|index| &self.spellings[*index].bytes) {
            let finder = memchr::memmem::Finder::new(spelling);
            let mut from = 0;
            while let Some(start) = finder.find(&text[from..]).map(|start| from + start) {
                found.push(start..start + spelling.len());
                from = start + 1;
            }
        }
        found
    }

    /// The next sampled window that passes the filter. Not inlined, so that the loop's state stays in registers.
    #[inline(never)]
    fn find_filtered_window(&self, text: &[u8], mut at: usize) -> Option<usize> {
        while !is_set(&self.filter, hash(u64::from_le_bytes(*text.get(at..)?.first_chunk()?), self.filter.len())) {
            at += self.stride;
        }
        Some(at)
    }

    #[cold]
    fn confirm(&self, text: &[u8], at: usize, window: u64, initial_width: usize, found: &mut Vec<Range<usize>>) {
        let mut number = self.first_window[hash(window, self.filter.len()) / 64];
        while number != NONE {
            let (index, offset) = (number as usize / self.window_count, number as usize % self.window_count);
            let start = at.checked_sub(offset).filter(|_| window_at(&self.spellings[index].bytes, offset) == window);
            found.extend(start.and_then(|start| self.spellings[index].match_at(text, start, initial_width)));
            number = self.next_window[number as usize];
        }
    }

    /// The start of the first occurrence that more text could complete, and the first index that one would mask.
    fn find_undecided(&self, text: &[u8], initial_width: usize) -> (usize, usize) {
        let unwrapped_start = self.undecided_from(text);
        let (mut first_start, mut first_masked) = (unwrapped_start, unwrapped_start);
        if wrapping::ends_unwrapped(text, self.max_wrappable_length) {
            return (first_start, first_masked);
        }
        let max_span = wrapping::get_max_span(self.max_wrappable_length);
        let suffix_length = wrapping::measure_encoded_suffix(&text[text.len().saturating_sub(max_span)..]);
        for start in text.len() - suffix_length..unwrapped_start {
            if start >= first_masked {
                break;
            }
            if let Some(prefix_length) = self.match_wrapped_prefix(&text[start..]) {
                first_start = first_start.min(start);
                first_masked = first_masked.min(wrapping::find_mask_start(text, start, prefix_length, initial_width));
            }
        }
        (first_start, first_masked)
    }

    /// Like [`Self::could_begin_a_secret`], across line breaks. Returns the shortest prefix length that applies.
    fn match_wrapped_prefix(&self, suffix: &[u8]) -> Option<usize> {
        if let [first, second, ..] = *suffix
            && !wrapping::may_start_break(second)
            && !is_set(&*self.openings, pair(first, second))
        {
            return None;
        }
        let mut buffer = [0; wrapping::MAX_PREFIX_LENGTH - 1];
        let following = wrapping::copy_unwrapped(&suffix[1..], &mut buffer);
        let prefix_lengths = self.list_with_prefix(&suffix[..1]).filter_map(|spelling| {
            let prefix_length = spelling.wrapped_prefix_length?;
            let is_equal = spelling.bytes[1..].iter().zip(following).take(prefix_length - 1).all(|(a, b)| a == b);
            (is_equal && suffix.len() < wrapping::get_max_span(spelling.bytes.len())).then_some(prefix_length)
        });
        prefix_lengths.min()
    }

    fn list_with_prefix(&self, prefix: &[u8]) -> impl Iterator<Item = &Spelling> {
        let from = self.spellings.partition_point(|spelling| *spelling.bytes < *prefix);
        self.spellings[from..].iter().take_while(move |spelling| spelling.bytes.starts_with(prefix))
    }

    /// Where the longest end of `text` that could still grow into a secret starts.
    fn undecided_from(&self, text: &[u8]) -> usize {
        let last_word = text.iter().rev().take(self.longest).take_while(|byte| !self.separators[usize::from(**byte)]);
        let mut starts = text.len() - last_word.count()..text.len();
        starts.find(|start| self.could_begin_a_secret(&text[*start..])).unwrap_or(text.len())
    }

    /// Only the opening is compared. Whoever can have guesses streamed back sees what is held, and could
    /// otherwise read a secret a byte at a time.
    fn could_begin_a_secret(&self, end: &[u8]) -> bool {
        if let [first, second, ..] = *end
            && !is_set(&*self.openings, pair(first, second))
        {
            return false;
        }
        self.list_with_prefix(&end[..end.len().min(OPENING)]).any(|spelling| spelling.bytes.len() > end.len())
    }
}

impl Spelling {
    /// The range to mask, if this spelling occurs at `start`.
    fn match_at(&self, text: &[u8], start: usize, initial_width: usize) -> Option<Range<usize>> {
        let Some(prefix_length) = self.wrapped_prefix_length else {
            return text[start..].starts_with(&self.bytes).then(|| start..start + self.bytes.len());
        };
        let end = start + wrapping::match_wrapped(&text[start..], &self.bytes)?;
        Some(wrapping::find_mask_start(&text[..end], start, prefix_length, initial_width)..end)
    }
}

/// The progress of one stream through a [`Scrubber`]. Its output doesn't depend on how the input is cut.
#[derive(Default)]
pub struct Scrubbing {
    /// Bytes that could begin a secret, as they arrived.
    held: Vec<u8>,
    /// How many of them were released already, and are kept only for matching.
    released_count: usize,
    /// The ranges of them that belong to a complete occurrence.
    held_masks: Vec<Range<usize>>,
    /// The number of encoded bytes before them on their line.
    initial_width: usize,
    /// Whether the last byte released was masked, so that a mask cut in two counts once.
    in_mask: bool,
    found: usize,
}

impl Scrubbing {
    /// Takes the next chunk and returns what is now safe to pass on. A clean chunk isn't copied.
    pub fn push(&mut self, scrubber: &Scrubber, chunk: Bytes) -> Bytes {
        let text = self.after_held(chunk);
        let (held_from, decided) = scrubber.find_undecided(&text, self.initial_width);
        self.release(scrubber, text, held_from, decided)
    }

    /// Takes the last chunk of a stream that ended whole, and returns all that is left.
    pub fn finish(&mut self, scrubber: &Scrubber, chunk: Bytes) -> Bytes {
        let text = self.after_held(chunk);
        let all = text.len();
        let rest = self.release(scrubber, text, all, all);
        (self.in_mask, self.initial_width) = (false, 0);
        rest
    }

    /// [`Self::finish`] if `is_last` is set, and otherwise [`Self::push`]. Also returns how many secrets that masked.
    pub fn scrub_chunk(&mut self, scrubber: &Scrubber, chunk: Bytes, is_last: bool) -> (Bytes, usize) {
        let earlier_count = self.found;
        let output = if is_last { self.finish(scrubber, chunk) } else { self.push(scrubber, chunk) };
        (output, self.found - earlier_count)
    }

    /// How many secrets have been masked.
    pub fn found(&self) -> usize {
        self.found
    }

    fn after_held(&self, chunk: Bytes) -> Bytes {
        if self.held.is_empty() { chunk } else { [&self.held[..], &chunk].concat().into() }
    }

    /// Returns `text` up to `decided`, and keeps it from `held_from` on.
    fn release(&mut self, scrubber: &Scrubber, text: Bytes, held_from: usize, decided: usize) -> Bytes {
        let output_range = self.released_count..decided.max(self.released_count);
        let mut found = scrubber.find(&text, self.initial_width);
        found.append(&mut self.held_masks);
        let found = merge_ranges(found);
        let clip_masks = |bounds: Range<usize>, origin: usize| -> Vec<_> {
            let clipped = found.iter().map(|range| range.start.max(bounds.start)..range.end.min(bounds.end));
            clipped.filter(|range| !range.is_empty()).map(|range| range.start - origin..range.end - origin).collect()
        };
        self.held_masks = clip_masks(output_range.end..text.len(), held_from);
        self.released_count = output_range.end - held_from;
        self.initial_width = wrapping::measure_width(&text[..held_from], self.initial_width);
        self.held.clear();
        self.held.extend_from_slice(&text[held_from..]);

        let masks = clip_masks(output_range.clone(), output_range.start);
        let mut output = text;
        output.truncate(output_range.end);
        output.advance(output_range.start);
        if output.is_empty() {
            return output;
        }
        let continued = self.in_mask && masks.first().is_some_and(|first| first.start == 0);
        self.found += masks.len() - usize::from(continued);
        self.in_mask = masks.last().is_some_and(|last| last.end == output.len());
        if masks.is_empty() {
            return output;
        }
        let mut masked = BytesMut::from(output);
        for range in masks {
            masked[range].fill(MASK);
        }
        masked.freeze()
    }
}

/// Sorts `ranges`, and joins those that overlap or touch.
pub fn merge_ranges<T: Copy + Ord>(mut ranges: Vec<Range<T>>) -> Vec<Range<T>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}

fn window_at(text: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(text[at..at + WINDOW].try_into().expect("a window is eight bytes"))
}

/// A bit of a filter whose number of words is a power of two.
fn hash(window: u64, words: usize) -> usize {
    (window.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (58 - words.trailing_zeros())) as usize
}

fn pair(first: u8, second: u8) -> usize {
    u16::from_le_bytes([first, second]).into()
}

fn set(bits: &mut [u64], bit: usize) {
    bits[bit / 64] |= 1 << (bit % 64);
}

fn is_set(bits: &[u64], bit: usize) -> bool {
    bits[bit / 64] & (1 << (bit % 64)) != 0
}
