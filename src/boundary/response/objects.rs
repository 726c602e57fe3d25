//! What earlier responses showed about an object, which decides how it is fetched and delivered the next time.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};

use crate::sync::lock;
use crate::url::Url;

const MAX_ENTRY_COUNT: usize = 4096;

#[derive(Clone, Copy, Hash)]
pub enum ObjectFlag {
    /// Its ranges can be scrubbed only if it is fetched from offset 0. That may hold only for several ranges at once.
    NeedsWholeFetch { is_multi_range: bool },
    /// Its compressed body contains a secret.
    NeedsDecoding,
}

/// A missing or stale entry costs a request or the original encoding, and never exposes a secret.
#[derive(Default)]
pub struct ObjectTable {
    hasher: RandomState,
    keys: Mutex<HashSet<u64>>,
}

/// One flag of one URL.
pub struct ObjectEntry {
    table: Arc<ObjectTable>,
    key: u64,
}

impl ObjectTable {
    pub fn get_entry(self: &Arc<Self>, url: &Url, flag: ObjectFlag) -> ObjectEntry {
        ObjectEntry { table: self.clone(), key: self.hasher.hash_one((url, flag)) }
    }
}

impl ObjectEntry {
    pub fn is_set(&self) -> bool {
        lock(&self.table.keys).contains(&self.key)
    }

    pub fn set_flag(&self) {
        let mut keys = lock(&self.table.keys);
        if keys.len() >= MAX_ENTRY_COUNT {
            keys.clear();
        }
        keys.insert(self.key);
    }
}
