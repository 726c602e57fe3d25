//! A summary of each kind, for `muse connectors list` and the manual.

use serde::Serialize;

use super::Catalog;

#[derive(Serialize)]
pub struct KindSummary {
    pub kind: String,
    pub title: String,
    /// What paths are relative to. `None` if the connector needs a `base_url`.
    pub base_url: Option<String>,
    pub env: Vec<String>,
    /// The published list that its classes were checked against.
    pub checked_against: Option<String>,
}

pub fn list_kind_summaries(catalog: &Catalog) -> Vec<KindSummary> {
    let kinds = catalog.list_kind_names().filter_map(|name| catalog.get_kind(name));
    let summaries = kinds.map(|kind| KindSummary {
        kind: kind.name.clone(),
        title: kind.title.clone(),
        base_url: kind.routes[0].url.as_ref().map(|url| url.to_string().trim_end_matches('/').to_owned()),
        env: kind.env.clone(),
        checked_against: kind.checked_against.clone(),
    });
    summaries.collect()
}
