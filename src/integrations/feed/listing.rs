//! Reads the pages of a list, and collects the items that are new.

use std::collections::HashSet;
use std::io::{Read, Seek, SeekFrom, Write};

use tempfile::SpooledTempFile;

use super::gap::{Cursor, Gap, GapKind};
use super::identity::{self, Key, RoundedMatch};
use super::item::Item;
use super::pages::Pages;
use super::pagination::{self, Next};
use crate::config::Feed;
use crate::error::{Cause, Result};
use crate::integrations::json::Json;
use crate::url::Url;

/// Past either, a run stops paging as it does at `max_pages`.
const MAX_RUN_BYTES: usize = 256 << 20;
const MAX_NEW_ITEMS: usize = 100_000;
const MAX_ID_BYTES: usize = 2048;
/// Beyond this, new items wait in a temporary file.
const MAX_MEMORY_BYTES: usize = 8 << 20;

pub struct NewItem {
    id: String,
    keys: [Key; 2],
    /// Where its JSON is in the spool.
    offset: u64,
    length: usize,
}

pub struct Listing {
    pub new: Vec<NewItem>,
    /// More keys for items that are known under another.
    pub aliases: Vec<Key>,
    pub without_id: usize,
    /// Why the list wasn't read whole, whether or not anything new can be missing.
    pub stopped_by: Option<GapKind>,
    /// Set if new items can be missing.
    pub gap: Option<Gap>,
    pub has_reached_end: bool,
    spool: SpooledTempFile,
    ids: HashSet<String>,
    /// With their indices in `new`.
    rounded_matches: Vec<(usize, RoundedMatch)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Novelty {
    New,
    Known,
    /// Its id rounds to a known one.
    Undecided,
}

impl Listing {
    pub fn read(pages: &Pages, previous: Option<&Cursor>) -> Result<Self> {
        let mut listing = Self {
            new: Vec::new(),
            aliases: Vec::new(),
            without_id: 0,
            stopped_by: None,
            gap: None,
            has_reached_end: false,
            spool: tempfile::spooled_tempfile_in(MAX_MEMORY_BYTES, &pages.run.project.state_dir),
            ids: HashSet::new(),
            rounded_matches: Vec::new(),
        };
        let (gap, ends_known) = listing.read_pages(pages, previous)?;
        listing.stopped_by = gap.as_ref().map(Gap::kind);
        listing.gap = gap.filter(|gap| !(pages.feed.newest_first && ends_known && gap.kind().is_at_end()));

        let reported = identity::identify_reported(pages.run, &listing.rounded_matches)?;
        listing.aliases.extend(reported.keys());
        let reported: HashSet<_> = reported.into_values().collect();
        for (index, item) in std::mem::take(&mut listing.new).into_iter().enumerate() {
            if reported.contains(&index) { listing.aliases.extend(item.keys) } else { listing.new.push(item) }
        }
        Ok(listing)
    }

    /// The cursor to save once the new items are stored.
    pub fn compute_cursor(&self, feed: &Feed, previous: Option<&Cursor>) -> Cursor {
        match self.stopped_by {
            Some(kind) => Cursor::with_open_gap(feed, kind),
            None if self.has_reached_end => Cursor::default(),
            None => previous.cloned().unwrap_or_default(),
        }
    }

    pub fn load_item(&mut self, index: usize) -> Result<(Item, [Key; 2])> {
        let NewItem { id, keys, offset, length } = &self.new[index];
        let mut json = String::with_capacity(*length);
        let position = self.spool.seek(SeekFrom::Start(*offset));
        let read = position.and_then(|_| (&mut self.spool).take(*length as u64).read_to_string(&mut json));
        read.cause(|| "can't read an item from its temporary file")?;
        Ok((Item { id: id.clone(), fingerprint: hex::encode(keys[0]), json, attempts: None }, *keys))
    }

    /// Returns why it stopped before the end, and whether the last item that it read is known.
    fn read_pages(&mut self, pages: &Pages, previous: Option<&Cursor>) -> Result<(Option<Gap>, bool)> {
        let feed = pages.feed;
        let first = pages.first()?;
        let mut stops_at_known = feed.newest_first && !previous.is_some_and(|cursor| cursor.needs_backfill(feed));
        let (mut request, mut requested) = (first.clone(), HashSet::new());
        let (mut byte_count, mut ends_known, mut service_gap, mut inference) = (0, false, None, None);
        let gap = loop {
            let page = match (pages.read(&request), inference.take()) {
                (Ok(page), _) => page,
                // The guess may have been wrong, and must not cost the pages before it.
                (Err(error), Some(hint)) => {
                    break Some(Gap::unresolved(format!("{hint}; following it failed: {error}")));
                }
                (Err(error), None) => return Err(error),
            };
            let (mut item_count, mut is_all_known) = (0, true);
            for item in page.iter_items(feed)? {
                let novelty = self.add_item(pages, &first.url, item)?;
                (item_count, ends_known) = (item_count + 1, novelty != Novelty::New);
                is_all_known &= novelty == Novelty::Known;
            }
            byte_count += page.json().as_str().len();
            // A timeout takes precedence, since it isn't confined to the end of the list.
            service_gap = service_gap.filter(|kind: &GapKind| !kind.is_at_end()).or(page.find_gap()).or(service_gap);
            let total_applies = requested.is_empty() && service_gap.is_none();
            let next = pagination::find_next(feed, &request, &page, total_applies.then_some(item_count))?;
            requested.insert(request);
            // Without a cursor this may be the first run that follows such a page.
            stops_at_known &= previous.is_some() || !matches!(next, Next::Inferred(..));
            let is_caught_up = stops_at_known && item_count > 0 && is_all_known;
            let is_full = requested.len() >= feed.max_pages as usize
                || byte_count > MAX_RUN_BYTES
                || self.new.len() >= MAX_NEW_ITEMS;
            let next = match next {
                Next::End => {
                    self.has_reached_end = true;
                    break None;
                }
                _ if is_full => break Some(Gap::new(GapKind::PageLimit)),
                Next::Unresolved(explanation) => break Some(Gap::unresolved(explanation)),
                _ if is_caught_up => break None,
                Next::Stated(next) => next,
                Next::Inferred(next, hint) => {
                    inference = Some(hint);
                    next
                }
            };
            if requested.contains(&next) {
                let explanation = "the next page is one that was just read: check `next` and `next_param`";
                break Some(Gap::unresolved(explanation.into()));
            }
            request = next;
        };
        let gap = match (gap, service_gap.map(Gap::new)) {
            (Some(own), Some(service)) if own.kind().is_at_end() && !service.kind().is_at_end() => Some(service),
            (own, service) => own.or(service),
        };
        Ok((gap, ends_known))
    }

    fn add_item(&mut self, Pages { run, feed, .. }: &Pages, list: &Url, item: Json) -> Result<Novelty> {
        let raw_id = item.resolve(&feed.id);
        let id = raw_id.and_then(Json::decode_scalar).filter(|id| id.len() <= MAX_ID_BYTES);
        let Some((raw_id, id)) = raw_id.zip(id) else {
            self.without_id += 1;
            return Ok(Novelty::New);
        };
        let keys = identity::compute_keys(feed, list, &id, item);
        if run.has_seen(&keys[0])? {
            return Ok(Novelty::Known);
        }
        if run.has_seen(&keys[1])? {
            self.aliases.push(keys[0]);
            return Ok(Novelty::Known);
        }
        // An item that arrives between two requests pushes another onto both pages.
        if !self.ids.insert(id.to_string()) {
            return Ok(Novelty::New);
        }
        let scrubbed = item.scrub(run.scrubber);
        let json = scrubbed.as_deref().unwrap_or(item.as_str());
        let offset = self.new.last().map_or(0, |last| last.offset + last.length as u64);
        let written = self.spool.write_all(json.as_bytes());
        written.cause(|| "can't write an item to a temporary file in the state directory")?;
        self.new.push(NewItem { id: id.into_owned(), keys, offset, length: json.len() });
        let Some(rounded) = RoundedMatch::find(run, feed, list, raw_id, item)? else { return Ok(Novelty::New) };
        self.rounded_matches.push((self.new.len() - 1, rounded));
        Ok(Novelty::Undecided)
    }
}
