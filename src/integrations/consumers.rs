//! Named readers of the observations, each with its offset.

use std::cell::RefCell;
use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::OnceLock;

use serde_json::value::RawValue;

use super::draft::scrub_field;
use super::json::Json;
use crate::config::Trust;
use crate::error::{Error, Exit, Result};
use crate::secret::Scrubber;
use crate::store::inbound::{Actor, ConsumerStore, ExclusiveLock, Filter, InboundStore, Observation};
use crate::{serde_as_text, store};

const MAX_NAME_CHARS: usize = 64;
/// An agent can name consumers, and each one is a row for good.
const MAX_CONSUMERS: i64 = 1000;
const MAX_BATCH: u32 = 100;
/// A batch ends with the observation that takes it past this.
const MAX_BATCH_BYTES: usize = 16 << 20;

/// The consumer whose batch this process holds. `exec --on-new` claims one, and then serves one session.
static CLAIMED: OnceLock<Consumer> = OnceLock::new();

/// A consumer's name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Consumer(String);

impl FromStr for Consumer {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_valid = name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
            && name.len() <= MAX_NAME_CHARS;
        is_valid.then(|| Self(name.into())).ok_or_else(|| {
            format!(
                "a consumer's name is up to {MAX_NAME_CHARS} bytes of letters, digits, `-`, `_` and `.`, as in `triage`"
            )
        })
    }
}

impl fmt::Display for Consumer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

serde_as_text!(Consumer);

impl Consumer {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the last acknowledged id. A new name starts at 0, and retention waits for it from then on.
    pub fn ensure_registered(&self, store: &dyn ConsumerStore) -> Result<i64> {
        store.register_consumer(&self.0, MAX_CONSUMERS)?.ok_or_else(|| {
            Error::failed(format!("there are {MAX_CONSUMERS} consumers already"))
                .help("`muse observations consumers` lists them, and `muse ack --forget NAME` removes one")
        })
    }

    /// A consumer that the user is the first to advance is reserved from then on.
    pub fn acknowledge_as_user(&self, store: &dyn InboundStore, id: i64) -> Result<()> {
        self.advance_offset(store, id, Actor::User)
    }

    /// An agent must not be able to make another reader miss observations.
    pub fn acknowledge_in_session(&self, store: &dyn InboundStore, id: i64) -> Result<()> {
        match CLAIMED.get() {
            Some(own) if own != self => Err(Error::new(Exit::DENIED, format!("this run acknowledges only for {own}"))),
            None if store.is_consumer_reserved(&self.0)? => {
                Err(Error::new(Exit::DENIED, format!("{self} is the user's consumer, or that of `muse exec --on-new`"))
                    .help(format!("read and acknowledge under another name, or the user runs `muse ack {self} {id}`")))
            }
            _ => self.advance_offset(store, id, Actor::Session),
        }
    }

    /// Marks `id` and everything before it as done. An offset never decreases, so a late or repeated call is harmless.
    fn advance_offset(&self, store: &dyn InboundStore, id: i64, actor: Actor) -> Result<()> {
        let last = store.get_last_observation_id()?;
        if !(0..=last).contains(&id) {
            return Err(Error::usage(format!("there is no observation {id} yet: the last is {last}"))
                .help(format!("`muse observations --consumer {self}` lists what is pending")));
        }
        self.ensure_registered(store)?;
        store.advance_consumer(&self.0, id, actor)
    }

    pub fn delete_offset(&self, store: &dyn ConsumerStore) -> Result<()> {
        if store.delete_consumer(&self.0)? {
            return Ok(());
        }
        Err(Error::usage(format!("there is no consumer named `{self}`"))
            .help("`muse observations consumers` lists them"))
    }

    /// Takes the oldest pending observations for one run. It keeps no connection open, so the caller may fork.
    pub fn claim_batch(&self, state_dir: &Path) -> Result<Claim> {
        let store = store::open_inbound_store(state_dir)?;
        let Some(lock) = store.try_lock_consumer(&self.0)? else { return Ok(Claim::Busy) };
        self.ensure_registered(&*store)?;
        // A session that used this name earlier must not make the job skip observations.
        store.reserve_consumer(&self.0)?;
        let pending = Filter { after: self.ensure_registered(&*store)?, limit: Some(MAX_BATCH), ..Filter::default() };
        let (mut observations, mut byte_count) = (Vec::new(), 0);
        for mut observation in store.list_observations(&pending)? {
            store.load_full_fields(&mut observation)?;
            byte_count += observation.count_bytes();
            observations.push(observation);
            if byte_count > MAX_BATCH_BYTES {
                break;
            }
        }
        let Some(last) = observations.last().map(|last| last.id) else { return Ok(Claim::Nothing) };
        CLAIMED.get_or_init(|| self.clone());
        Ok(Claim::Batch(Batch { consumer: self.clone(), observations: observations.into(), last, _lock: lock }))
    }
}

pub enum Claim {
    Nothing,
    /// Another run of this consumer holds a batch.
    Busy,
    Batch(Batch),
}

/// Observations that one run is working on. Dropped or killed, it leaves them pending.
pub struct Batch {
    consumer: Consumer,
    /// Whole, and so scrubbed in place rather than copied.
    observations: RefCell<Vec<Observation>>,
    last: i64,
    _lock: ExclusiveLock,
}

impl Batch {
    /// The JSON lines for the agent. See [`prepare_for_agent`].
    pub fn render_json_lines(&self, scrubber: &Scrubber, note_low_trust: impl Fn(i64)) -> String {
        let prepared = prepare_for_agent(self.observations.take(), scrubber, note_low_trust);
        // Growing by doubling would take twice the batch's size again.
        let byte_count: usize = prepared.iter().map(|observation| observation.count_bytes() + 1024).sum();
        let mut lines = Vec::with_capacity(byte_count + byte_count / 16);
        for observation in &prepared {
            serde_json::to_writer(&mut lines, observation).expect("an observation serializes, and a `Vec` takes it");
            lines.push(b'\n');
        }
        self.observations.replace(prepared);
        String::from_utf8(lines).expect("JSON is UTF-8")
    }

    /// For the audit log.
    pub fn format_summary(&self) -> String {
        format!("{}, for {}", summarize_observations(&self.observations.borrow()).unwrap_or_default(), self.consumer)
    }

    pub fn acknowledge_all(self, state_dir: &Path) -> Result<()> {
        self.consumer.acknowledge_as_user(&*store::open_inbound_store(state_dir)?, self.last)
    }
}

/// What the audit log says of observations that a session is handed, unless there are none.
pub fn summarize_observations(observations: &[Observation]) -> Option<String> {
    let (first, last) = (observations.first()?.id, observations.last()?.id);
    let low = observations.iter().filter(|observation| observation.trust == Trust::Low).count();
    Some(format!("ids {first} to {last}: {} in all, {low} of low trust", observations.len()))
}

/// Readies observations for a session, which is told of each low-trust one before it can read it.
///
/// They are scrubbed again, since a credential may have been enrolled after they were stored.
pub fn prepare_for_agent(
    mut observations: Vec<Observation>,
    scrubber: &Scrubber,
    note_low_trust: impl Fn(i64),
) -> Vec<Observation> {
    for observation in &mut observations {
        if observation.trust == Trust::Low {
            note_low_trust(observation.id);
        }
        for text in [&mut observation.title, &mut observation.text, &mut observation.reference] {
            *text = scrub_field(std::mem::take(text), scrubber);
        }
        if let Some(scrubbed) = Json::from(&*observation.data).scrub(scrubber) {
            observation.data = RawValue::from_string(scrubbed).unwrap_or_default();
        }
    }
    observations
}
