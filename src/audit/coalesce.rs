//! Rate-limits the records that an agent can cause at no cost, and counts those above the limit.

use std::collections::HashSet;
use std::time::Instant;

use jiff::Timestamp;

use super::line::Draft;

/// The capacity of each token bucket.
const BURST_TOKENS: f64 = 200.0;
const TOKENS_PER_SECOND: f64 = 0.2;
/// A record costs one token, and one more for each multiple of this size.
const BYTES_PER_TOKEN: usize = 256;
/// Counters of identical records. The other counters are bounded by the number of connectors and event kinds.
const MAX_EXACT_COUNTERS: usize = 16;
const MAX_RECENT_RECORDS: usize = 256;

/// The content of a record, with each value already truncated.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Fields {
    pub event: String,
    pub values: Vec<(&'static str, String)>,
}

/// Which records may share a counter.
#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    /// Only duplicates of a record that is in the log, so that no value is lost.
    Duplicates,
    /// All that have the same event and the same values for these field names.
    ByFields(&'static [&'static str]),
}

pub struct Coalescer {
    denial_budget: TokenBucket,
    /// For [`Grouping::Duplicates`], so that allowed events don't use up `denial_budget`.
    event_budget: TokenBucket,
    counter_budget: TokenBucket,
    counters: Vec<Counter>,
    /// Written records of [`Grouping::Duplicates`].
    recent_records: HashSet<Fields>,
}

struct Counter {
    /// Only the values that all counted records share.
    fields: Fields,
    grouping: Grouping,
    count: u64,
    first_time: Timestamp,
}

impl Coalescer {
    pub fn new() -> Self {
        Self {
            denial_budget: TokenBucket::new(),
            event_budget: TokenBucket::new(),
            counter_budget: TokenBucket::new(),
            counters: Vec::new(),
            recent_records: HashSet::new(),
        }
    }

    /// Counts the record, or returns `false` if the caller must write it.
    pub fn try_count(&mut self, fields: &Fields, grouping: Grouping) -> bool {
        if self.get_record_budget(grouping).refill() > 0.0
            || (grouping == Grouping::Duplicates && !self.recent_records.contains(fields))
        {
            return false;
        }
        // Half of the budget is reserved for grouped counters, so that a flood of distinct records can't delay them.
        let may_add_exact = self.counters.len() < MAX_EXACT_COUNTERS
            && (grouping == Grouping::Duplicates || self.counter_budget.refill() > BURST_TOKENS / 2.0);
        self.increment(fields, Grouping::Duplicates, may_add_exact)
            || (grouping != Grouping::Duplicates && self.increment(fields, grouping, true))
    }

    /// Charges a record that the caller has written.
    pub fn charge_record(&mut self, fields: Fields, grouping: Grouping) {
        self.get_record_budget(grouping).charge(&fields);
        if grouping == Grouping::Duplicates {
            if self.recent_records.len() == MAX_RECENT_RECORDS {
                self.recent_records.clear();
            }
            self.recent_records.insert(fields);
        }
    }

    pub fn has_counters(&self) -> bool {
        !self.counters.is_empty()
    }

    pub fn has_counter_budget(&mut self) -> bool {
        self.counter_budget.refill() > 0.0
    }

    /// Returns one record for each counter. Call [`Coalescer::reset_counters`] once they are written.
    pub fn draft_counters(&self, session: &str) -> Draft {
        let mut draft = Draft::default();
        for Counter { fields, count, first_time, .. } in &self.counters {
            fields.write_values(draft.begin(&fields.event).value("session", session));
            draft.value("count", count).value("first_time", format!("{first_time:.3}"));
        }
        draft
    }

    pub fn reset_counters(&mut self) {
        self.counters.drain(..).for_each(|counter| self.counter_budget.charge(&counter.fields));
    }

    fn get_record_budget(&mut self, grouping: Grouping) -> &mut TokenBucket {
        match grouping {
            Grouping::Duplicates => &mut self.event_budget,
            Grouping::ByFields(_) => &mut self.denial_budget,
        }
    }

    /// Returns `false` if no counter matches and `may_add` is `false`.
    fn increment(&mut self, fields: &Fields, grouping: Grouping, may_add: bool) -> bool {
        match self.counters.iter_mut().find(|counter| counter.grouping == grouping && counter.matches(fields)) {
            Some(counter) => {
                counter.fields.values.retain(|value| fields.values.contains(value));
                counter.count += 1;
            }
            None if may_add => {
                self.counters.push(Counter { fields: fields.clone(), grouping, count: 1, first_time: Timestamp::now() })
            }
            None => return false,
        }
        true
    }
}

impl Counter {
    fn matches(&self, fields: &Fields) -> bool {
        let Grouping::ByFields(names) = self.grouping else { return self.fields == *fields };
        let mut key_values = fields.values.iter().filter(|(name, _)| names.contains(name));
        self.fields.event == fields.event && key_values.all(|value| self.fields.values.contains(value))
    }
}

impl Fields {
    pub fn new<T: Into<String>>(event: &str, values: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        Self { event: event.to_owned(), values: values.into_iter().map(|(name, value)| (name, value.into())).collect() }
    }

    pub fn write_values(&self, draft: &mut Draft) {
        for (name, value) in &self.values {
            draft.value(name, value);
        }
    }
}

/// The balance can be negative, so a record of any size is admitted while it is positive.
struct TokenBucket {
    balance: f64,
    refilled_at: Instant,
}

impl TokenBucket {
    fn new() -> Self {
        Self { balance: BURST_TOKENS, refilled_at: Instant::now() }
    }

    /// Returns the number of whole tokens.
    fn refill(&mut self) -> f64 {
        let now = Instant::now();
        let elapsed = now - std::mem::replace(&mut self.refilled_at, now);
        self.balance = BURST_TOKENS.min(self.balance + elapsed.as_secs_f64() * TOKENS_PER_SECOND);
        self.balance.floor()
    }

    fn charge(&mut self, fields: &Fields) {
        let encoded_length = serde_json::to_vec(&fields.values).map_or(0, |json| json.len());
        self.balance = self.balance.max(0.0) - (1 + encoded_length / BYTES_PER_TOKEN) as f64;
    }
}
