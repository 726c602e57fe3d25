//! Reading and acknowledging observations: in a session through its endpoint, and outside from the database.

use serde::{Deserialize, Serialize};

use super::audit::{record_denial, record_operation};
use super::operation::Operation;
use crate::boundary::Caller;
use crate::client::Client;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::integrations::consumers::{Consumer, prepare_for_agent, summarize_observations};
use crate::integrations::get_integration;
use crate::secret::Scrubber;
use crate::store;
use crate::store::inbound::{ConsumerOffset, Filter, InboundStore, Observation};
use crate::vault::{AppliedState, Project};

/// The most that one [`List`] gives.
pub const PAGE: u32 = 500;
const MAX_SEARCH_BYTES: usize = 1024;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct List {
    #[serde(flatten)]
    pub filter: Filter,
    /// Only what it has not acknowledged.
    pub consumer: Option<Consumer>,
}

#[derive(Serialize, Deserialize)]
pub struct Show {
    pub id: i64,
}

#[derive(Serialize, Deserialize)]
pub struct Ack {
    pub consumer: Consumer,
    pub id: i64,
}

impl List {
    fn read_observations(&self, store: &dyn InboundStore, config: &Config) -> Result<Vec<Observation>> {
        let Filter { after, limit, search, integration, .. } = &self.filter;
        if search.as_ref().is_some_and(|search| search.len() > MAX_SEARCH_BYTES) {
            return Err(Error::usage(format!("a search is at most {MAX_SEARCH_BYTES} bytes")).help("use fewer words"));
        }
        // One that has left the config keeps its observations until it is pruned.
        if let Some(name) = integration
            && store.list_integrations()?.iter().all(|stored| stored.name != *name)
        {
            get_integration(config, name)?;
        }
        let acknowledged = self.consumer.as_ref().map_or(Ok(0), |consumer| consumer.ensure_registered(store))?;
        let (after, limit) = (acknowledged.max(*after), Some(limit.unwrap_or(PAGE).min(PAGE)));
        store.list_observations(&Filter { after, limit, ..self.filter.clone() })
    }
}

impl Show {
    fn read_observations(&self, store: &dyn InboundStore) -> Result<Vec<Observation>> {
        let missing =
            || Error::failed(format!("there is no observation {}", self.id)).help("`muse observations` lists them");
        let mut observation = store.get_observation(self.id)?.ok_or_else(missing)?;
        store.load_full_fields(&mut observation)?;
        Ok(vec![observation])
    }
}

impl Operation for List {
    const NAME: &str = "observations";
    type Output = Vec<Observation>;

    fn answer(self, caller: &Caller) -> Result<Vec<Observation>> {
        read_for_session(caller, |store| {
            self.read_observations(store, &caller.get_boundary().load_snapshot()?.applied.config)
        })
    }
}

impl Operation for Show {
    const NAME: &str = "observations/show";
    type Output = Observation;

    fn answer(self, caller: &Caller) -> Result<Observation> {
        Ok(read_for_session(caller, |store| self.read_observations(store))?.remove(0))
    }
}

impl Operation for Ack {
    const NAME: &str = "ack";
    type Output = ConsumerOffset;

    fn answer(self, caller: &Caller) -> Result<ConsumerOffset> {
        let asked = format!("{} up to {}", self.consumer, self.id);
        record_operation(caller.get_boundary(), Self::NAME, "", &asked)?;
        let store = store::open_inbound_store(&caller.get_boundary().project.state_dir)?;
        if let Err(error) = self.consumer.acknowledge_in_session(&*store, self.id) {
            record_denial(caller.get_boundary(), Self::NAME, "", &format!("not done: {asked}: {error}"))?;
            return Err(error);
        }
        store.get_consumer_offset(self.consumer.as_str())
    }
}

/// The one way by which the endpoint gives out observations.
fn read_for_session(
    caller: &Caller,
    read: impl FnOnce(&dyn InboundStore) -> Result<Vec<Observation>>,
) -> Result<Vec<Observation>> {
    let boundary = caller.get_boundary();
    let observations = read(&*store::open_inbound_store(&boundary.project.state_dir)?)?;
    if let Some(detail) = summarize_observations(&observations) {
        record_operation(boundary, List::NAME, "", &detail)?;
    }
    Ok(prepare_for_agent(observations, boundary.load_snapshot()?.get_scrubber(), |id| {
        boundary.sentinel.note_low_trust(id)
    }))
}

/// A command's access to the observations.
pub enum Inbox {
    Session(Client),
    Stored(Box<Stored>),
}

pub struct Stored {
    store: Box<dyn InboundStore>,
    scrubber: Scrubber,
    config: Config,
}

impl Inbox {
    pub fn open(applied: impl FnOnce() -> Result<(Project, AppliedState)>) -> Result<Self> {
        if let Some(client) = Client::of_session()? {
            return Ok(Self::Session(client));
        }
        let (project, applied) = applied()?;
        let (store, scrubber) = (store::open_inbound_store(&project.state_dir)?, Scrubber::new(applied.list_secrets()));
        Ok(Self::Stored(Box::new(Stored { store, scrubber, config: applied.config })))
    }

    pub fn list_page(&self, list: &List) -> Result<Vec<Observation>> {
        match self {
            Self::Session(client) => list.ask(client),
            Self::Stored(stored) => {
                Ok(prepare_for_agent(list.read_observations(&*stored.store, &stored.config)?, &stored.scrubber, drop))
            }
        }
    }

    /// Oldest first, up to the filter's limit if it has one, with one page in memory at a time.
    pub fn stream_observations(&self, mut list: List) -> impl Iterator<Item = Result<Observation>> {
        let pages = std::iter::from_fn(move || {
            let remaining = Some(list.filter.limit).filter(|limit| *limit != Some(0))?;
            let page = self.list_page(&list);
            list.filter.limit = Some(0);
            if let Some(last) = page.as_ref().ok().and_then(|page| page.get(PAGE as usize - 1)) {
                (list.filter.after, list.filter.limit) = (last.id, remaining.map(|remaining| remaining - PAGE));
            }
            Some(page.map_or_else(|error| vec![Err(error)], |page| page.into_iter().map(Ok).collect()))
        });
        pages.flatten()
    }

    pub fn get_observation(&self, show: &Show) -> Result<Observation> {
        match self {
            Self::Session(client) => show.ask(client),
            Self::Stored(stored) => {
                Ok(prepare_for_agent(show.read_observations(&*stored.store)?, &stored.scrubber, drop).remove(0))
            }
        }
    }

    pub fn acknowledge_observations(&self, ack: &Ack) -> Result<ConsumerOffset> {
        match self {
            Self::Session(client) => ack.ask(client),
            Self::Stored(stored) => {
                ack.consumer.acknowledge_as_user(&*stored.store, ack.id)?;
                stored.store.get_consumer_offset(ack.consumer.as_str())
            }
        }
    }
}
