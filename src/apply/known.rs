//! Where a secret that muse already knows has been allowed to go.

use std::collections::{BTreeMap, BTreeSet};

use crate::catalog::Catalog;
use crate::connector::exclude_catalog_additions;
use crate::credential::provider::Reference;
use crate::credential::{Credential, Destination};
use crate::vault::{AppliedState, Binding, Slot};

/// The applied state, with its vault services indexed by the source, digest and values of their secrets.
pub struct SecretIndex<'a> {
    pub applied: &'a AppliedState,
    services: BTreeMap<IndexKey<'a>, Vec<&'a str>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum IndexKey<'a> {
    Source(&'a Reference),
    SourceDigest(&'a str),
    Value(&'a str),
}

fn list_index_keys<'a>(credential: Option<&'a Credential>, binding: &'a Binding) -> impl Iterator<Item = IndexKey<'a>> {
    let values =
        credential.into_iter().flat_map(Credential::list_secrets).map(|secret| IndexKey::Value(secret.expose()));
    let source = binding.source.as_ref().map(IndexKey::Source);
    values.chain(source).chain(binding.source_digest.as_deref().map(IndexKey::SourceDigest))
}

impl<'a> SecretIndex<'a> {
    pub fn new(applied: &'a AppliedState) -> Self {
        let mut services = BTreeMap::<_, Vec<_>>::new();
        for (service, binding) in &applied.bindings {
            for key in list_index_keys(applied.credentials.get(service), binding) {
                services.entry(key).or_default().push(service.as_str());
            }
        }
        Self { applied, services }
    }
}

/// A secret is known by its slot, and also by its source and its value: renaming its table doesn't bypass the binding.
pub struct KnownDestinations<'a> {
    own: Option<&'a Destination>,
    /// The same secret's other destinations, each with whose it is. One that covers a new destination is enough.
    others: Vec<(String, &'a Destination)>,
}

impl<'a> KnownDestinations<'a> {
    pub fn find(
        stored: &SecretIndex<'a>,
        slot: &Slot,
        credential: &Credential,
        requested: &Binding,
        bound_destination: Option<&'a Destination>,
    ) -> Self {
        let alike = list_index_keys(Some(credential), requested).filter_map(|key| stored.services.get(&key));
        let (duplicates, bindings): (BTreeSet<_>, _) = (alike.flatten().collect(), &stored.applied.bindings);
        let describe_duplicate =
            |service: &&str| (format!("the same secret, stored for {service},"), &bindings[*service].destination);
        let duplicates = duplicates.into_iter().map(describe_duplicate);
        let others =
            duplicates.chain(bound_destination.map(|sealed| ("its `enc:` value".to_owned(), sealed))).collect();
        Self { own: bindings.get(&slot.service).map(|own| &own.destination), others }
    }

    /// Leaves out the routes that only an upgrade has added, so that they neither get the secret nor stop the apply.
    pub fn withhold_new_routes(&self, catalog: &Catalog, requested: Destination) -> Destination {
        let requested = self.own.into_iter().fold(requested, |all, own| exclude_catalog_additions(catalog, all, own));
        if self.others.iter().any(|(_, other)| other.covers_destination(&requested)) {
            return requested;
        }
        let fitted = |other: &Destination| {
            Some(exclude_catalog_additions(catalog, requested.clone(), other))
                .filter(|part| other.covers_destination(part))
        };
        self.others.iter().find_map(|(_, other)| fitted(other)).unwrap_or(requested)
    }

    /// Says how `requested` would send the secret to somewhere new.
    pub fn describe_redirection(&self, requested: &Destination) -> Option<String> {
        let gain = |whose: &str, known: &Destination| {
            let gains = known.list_additions(requested);
            (!gains.is_empty())
                .then(|| format!("{whose} is bound to {known}, and would now reach {}", gains.join(", ")))
        };
        self.own.and_then(|own| gain("its credential", own)).or_else(|| {
            let gains: Option<Vec<_>> = self.others.iter().map(|(whose, other)| gain(whose, other)).collect();
            gains?.into_iter().next()
        })
    }
}
