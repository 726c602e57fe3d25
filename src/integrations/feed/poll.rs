//! One run over a feed: reads the list, then stores its new items in batches.

use std::time::{Duration, Instant};

use super::details::{Details, Disposition};
use super::gap::Cursor;
use super::identity::Key;
use super::item::Item;
use super::listing::Listing;
use super::pages::Pages;
use crate::client::Client;
use crate::config::Feed;
use crate::error::{Error, Result};
use crate::integrations::run::Run;

/// A batch is committed at either limit, so memory is bounded and an interrupted run keeps most of its work.
const BATCH_BYTES: usize = 4 << 20;
const BATCH_TIME: Duration = Duration::from_secs(1);

pub(in crate::integrations) fn poll_feed(run: &Run, feed: &Feed, client: &Client) -> Result<()> {
    let pages = Pages { run, feed, client };
    let previous = run.load_cursor::<Cursor>()?;
    let mut listing = Listing::read(&pages, previous.as_ref())?;
    if feed.newest_first {
        // Oldest first also means that a run cut short leaves nothing unread behind a page of known items.
        listing.new.reverse();
    }
    let cursor = listing.compute_cursor(feed, previous.as_ref());
    let gap =
        listing.gap.as_ref().filter(|gap| gap.needs_observation(feed, !listing.new.is_empty(), previous.as_ref()));
    let has_open_gap = listing.gap.is_some() && previous.as_ref() != Some(&cursor);
    // A gap is saved before the items that would hide it, and cleared only after the items that fill it.
    if has_open_gap || gap.is_some() || !listing.aliases.is_empty() {
        run.commit_batch(|batch| {
            batch.observations.extend(gap.map(|gap| gap.to_observation(run, feed)));
            listing.aliases.iter().for_each(|key| batch.mark_seen(key));
            if listing.gap.is_some() { batch.set_cursor(&cursor) } else { Ok(()) }
        })?;
    }
    let mut details = Details::load(&pages)?;
    store_items(run, &mut listing, &mut details)?;
    if listing.gap.is_none() && previous.as_ref() != Some(&cursor) {
        run.commit_batch(|batch| batch.set_cursor(&cursor))?;
    }

    let without_id = (listing.without_id > 0).then(|| {
        Error::failed(format!("{} of the items have no id at {:?}", listing.without_id, feed.id))
            .help("set `id` to the JSON pointer of a number, or a string of at most 2 KiB, that every item has")
    });
    let errors = [without_id, listing.gap.and_then(|gap| gap.report(run, feed)), details.report()];
    let join = |first: Error, second: Error| Error { message: format!("{first}; {second}"), ..first };
    errors.into_iter().flatten().reduce(join).map_or(Ok(()), Err)
}

/// Stores the new items, and then those that earlier runs deferred.
fn store_items(run: &Run, listing: &mut Listing, details: &mut Details) -> Result<()> {
    let total = listing.new.len() + details.deferred_count();
    let (mut pending, mut byte_count, mut started) = (Vec::new(), 0, Instant::now());
    for index in 0..total {
        run.report_progress(index, total);
        let (item, keys) = if index < listing.new.len() {
            listing.load_item(index).map(|(item, keys)| (item, Some(keys)))?
        } else {
            (details.load_deferred(index - listing.new.len())?, None)
        };
        let disposition = details.fetch(&item);
        byte_count += item.json.len() + disposition.byte_count();
        pending.push((item, keys, disposition));
        if index + 1 == total || details.is_paused() || byte_count > BATCH_BYTES || started.elapsed() > BATCH_TIME {
            commit_items(run, details, std::mem::take(&mut pending))?;
            (byte_count, started) = (0, Instant::now());
        }
        if details.is_paused() {
            return Err(details.report().expect("a pause is a failure"));
        }
    }
    Ok(())
}

/// An item without keys is a deferred one, which is in `seen` already.
fn commit_items(run: &Run, details: &Details, items: Vec<(Item, Option<[Key; 2]>, Disposition)>) -> Result<()> {
    run.commit_batch(|batch| {
        for (item, keys, disposition) in items {
            keys.iter().flatten().for_each(|key| batch.mark_seen(key));
            batch.item_count += u32::from(keys.is_some());
            details.record_item(batch, item, disposition);
        }
        Ok(())
    })
}
