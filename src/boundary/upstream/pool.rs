//! Keeps connections to services open between requests.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, SystemTime};

use super::address::AddressPolicy;
use super::connection::{Connection, Sender};
use crate::boundary::body::Recall;
use crate::sync::lock;
use crate::url::Origin;

/// Below the minute after which many servers and load balancers close an idle connection.
const MAX_IDLE: Duration = Duration::from_secs(50);
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);
const MAX_IDLE_PER_ORIGIN: usize = 256;
const MAX_ORIGINS: usize = 512;

/// A connection that was dialled without the address check must not serve a request that needs it.
pub type Key = (Origin, AddressPolicy);

struct Entry {
    connection: Connection,
    /// Wall-clock time, because the monotonic clock stops during a suspend, which connections rarely survive.
    used_at: SystemTime,
}

impl Entry {
    fn is_expired(&mut self, now: SystemTime) -> bool {
        self.connection.is_closed() || !now.duration_since(self.used_at).is_ok_and(|idle_time| idle_time <= MAX_IDLE)
    }
}

#[derive(Default)]
pub struct Pool(Mutex<HashMap<Key, Vec<Entry>>>);

impl Pool {
    /// The newest connection that can send a request at once.
    pub fn take_connection(&self, key: &Key, prefers_http1: bool) -> Option<Connection> {
        let mut pool = lock(&self.0);
        let entries = pool.get_mut(key)?;
        let now = SystemTime::now();
        for index in (0..entries.len()).rev() {
            let entry = &mut entries[index];
            if entry.is_expired(now) {
                entries.remove(index);
                continue;
            }
            match &entry.connection.sender {
                Sender::Http1(sender) if sender.is_ready() && (prefers_http1 || !entry.connection.is_http1_forced) => {
                    return Some(entries.remove(index).connection);
                }
                Sender::Http2(sender) if !prefers_http1 => {
                    if let Some(sender) = sender.reserve_stream() {
                        entry.used_at = now;
                        return Some(entry.connection.with_sender(sender));
                    }
                }
                _ => {}
            }
        }
        None
    }

    /// Closes the connections that no request came back for, for as long as the pool lasts.
    pub async fn sweep(pool: Weak<Self>) {
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            let (Some(pool), now) = (pool.upgrade(), SystemTime::now()) else { return };
            lock(&pool.0).retain(|_, entries| {
                entries.retain_mut(|entry| !entry.is_expired(now));
                !entries.is_empty()
            });
        }
    }

    /// Offers a new HTTP/2 connection to other requests at once.
    pub fn share_connection(&self, key: &Key, connection: &Connection) {
        if let Sender::Http2(sender) = &connection.sender {
            self.insert_connection(key.clone(), connection.with_sender(sender.share()));
        }
    }

    pub fn create_lease(self: &Arc<Self>, key: Key, connection: Connection, refused: Option<Recall>) -> Lease {
        Lease { busy: (!connection.is_http2()).then(|| (self.clone(), key, connection)), refused }
    }

    fn insert_connection(&self, key: Key, connection: Connection) {
        let mut pool = lock(&self.0);
        if pool.len() >= MAX_ORIGINS && !pool.contains_key(&key) {
            pool.clear();
        }
        let entries = pool.entry(key).or_default();
        if entries.len() >= MAX_IDLE_PER_ORIGIN {
            entries.remove(0);
        }
        entries.push(Entry { connection, used_at: SystemTime::now() });
    }
}

/// Held for as long as a response lasts.
pub struct Lease {
    /// An HTTP/1.1 connection. hyper closes it if the response isn't read to its end.
    busy: Option<(Arc<Pool>, Key, Connection)>,
    /// An upload that the service has refused. Many clients see that only once they have sent all of it.
    refused: Option<Recall>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.refused.iter().for_each(Recall::take_back);
        if let Some((pool, key, connection)) = self.busy.take() {
            pool.insert_connection(key, connection);
        }
    }
}
