//! Puts deliveries on disk. Those that arrive during one commit share the next, and its `fsync`.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::denial::Denial;
use crate::config::Trust;
use crate::error::{Error, Result};
use crate::integrations::draft::Scrubbed;
use crate::store;
use crate::store::inbound::{DeliveryIdentity, DeliveryOutcome, NewDelivery, ObservationStore};

const MAX_GROUP_SIZE: usize = 256;
/// An idle writer closes its connection, so that it detects an import or a newer format when it next opens it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Delivery {
    pub name: String,
    pub trust: Trust,
    pub identity: DeliveryIdentity,
    pub item: Scrubbed,
    /// Held until `item` is freed, even if its sender has disconnected.
    pub memory_permit: Option<OwnedSemaphorePermit>,
}

/// The new observation's id.
type Receipt = Result<i64, Denial>;
type Queued = (Delivery, oneshot::Sender<Receipt>);

pub struct Writer(Sender<Queued>);

impl Writer {
    pub fn start(state_dir: PathBuf, report: impl Fn(&Error) + Send + 'static) -> Self {
        let (queue, queued) = mpsc::channel();
        std::thread::spawn(move || {
            while let Ok(first) = queued.recv() {
                write_until_idle(first, &queued, &state_dir).unwrap_or_else(|error| report(&error));
            }
        });
        Self(queue)
    }

    /// Resolves once the delivery is on disk.
    pub async fn store_delivery(&self, delivery: Delivery) -> Receipt {
        let (responder, receipt) = oneshot::channel();
        self.0.send((delivery, responder)).map_err(|_| Denial::Unavailable)?;
        // A group that fails is dropped, with its responders.
        receipt.await.unwrap_or(Err(Denial::Unavailable))
    }
}

fn write_until_idle(first: Queued, queued: &Receiver<Queued>, state_dir: &Path) -> Result<()> {
    let store = store::open_inbound_store(state_dir)?;
    for first in std::iter::once(first).chain(std::iter::from_fn(|| queued.recv_timeout(IDLE_TIMEOUT).ok())) {
        commit_group(&*store, std::iter::once(first).chain(queued.try_iter()).take(MAX_GROUP_SIZE))?;
    }
    Ok(())
}

fn commit_group(store: &dyn ObservationStore, mut group: impl Iterator<Item = Queued>) -> Result<()> {
    let (mut responders, mut current_permit) = (Vec::new(), None);
    let outcomes = store.commit_deliveries(&mut std::iter::from_fn(|| {
        // The store has freed the previous delivery.
        drop(current_permit.take());
        let (Delivery { name, trust, identity, item, memory_permit }, responder) = group.next()?;
        current_permit = memory_permit;
        responders.push(responder);
        Some(NewDelivery { integration: name, trust, identity, observation: item.into() })
    }))?;
    for (outcome, responder) in outcomes.into_iter().zip(responders) {
        // A sender that has disconnected will retry, and be told that the delivery was accepted already.
        let _ = responder.send(match outcome {
            DeliveryOutcome::Stored(id) => Ok(id),
            DeliveryOutcome::DuplicateSignature => Err(Denial::Replayed),
            DeliveryOutcome::DuplicateMessage => Err(Denial::Repeated),
            DeliveryOutcome::Expired => Err(Denial::Stale),
        });
    }
    Ok(())
}
